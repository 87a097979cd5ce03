"""Shooting the moon. The choice is made afresh at each card, from what is left of the hand."""

from sim.compiler.graph import Value, larger, smaller
from sim.engine.cards import NO_CARDS, Cards, below, count, highest, prefer, some
from sim.players.expert.counting import Counted, Suit


def _losers(suit: Suit) -> Value:
    """The tricks that I may lose in a suit. Each master that I lead draws two of their cards."""
    masters = count(suit.masters)
    return larger(smaller(suit.length - masters, suit.over_bottom - 2 * masters), 0)


def is_on(seen: Counted) -> Value:
    """Whether to play for every penalty card."""
    view, p = seen.view, seen.p
    if not view.rules.moon_scores:
        return some(NO_CARDS)
    if view.passing:
        hope = p.moon_pass
    else:
        hope = p.moon_hope + p.moon_taken * seen.penalties_gone - p.moon_late * view.trick_number
        hope += p.moon_lead if view.leading else 0
    for suit in seen.suits:
        penalties = bool(suit.whole & seen.penalty_suits)
        hope -= _losers(suit) * (p.moon_penalty_loser if penalties else p.moon_loser)
        hope += some(suit.masters) * (p.moon_penalty_stopper if penalties else p.moon_stopper)
    return (hope > 0) if view.passing else (hope > 0) & seen.others_clean


def lead(seen: Counted) -> Cards:
    """Cash the masters, and the penalty cards last, so that nobody is warned."""
    legal = seen.view.legal
    return highest(prefer(prefer(legal, ~below(seen.unseen)), ~seen.view.rules.penalties))


def spare_cards(seen: Counted) -> Cards:
    """The cards of which a moon needs the lowest least. In play it needs every penalty card."""
    view = seen.view
    return view.legal & below(seen.unseen) if view.passing else view.legal - view.rules.penalties
