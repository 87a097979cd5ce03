"""Shooting the moon. The choice is made afresh at each card, from what is left of the hand."""

from sim.compiler.graph import Value, larger, smaller
from sim.engine.cards import NO_CARDS, Cards, below, count, highest, none, prefer, some
from sim.players.expert.counting import Counted, Suit

_HOPELESS = 4000


def _losers(suit: Suit) -> Value:
    """The tricks that I may lose in a suit. Each master that I lead draws two of their cards."""
    masters = count(suit.masters)
    return larger(smaller(suit.length - masters, suit.over_bottom - 2 * masters), 0)


def _at_this_trick(seen: Counted) -> Value:
    """The hope that what has been taken, and what lies on the table, add or take away."""
    view, p = seen.view, seen.p
    hope = p.moon_hope + p.moon_taken * seen.penalties_gone - p.moon_late * view.trick_number
    hope += some(seen.queen & (view.played - view.trick)) * p.moon_queen_taken
    hope -= (seen.penalties_gone == 0) * p.moon_unproven
    if view.leading:
        return hope + p.moon_lead
    # Taking the queen, or letting a chance to drop her go by, cannot be undone.
    hope -= some(view.trick & seen.queen) * p.moon_queen_price
    can_drop_her = some(view.legal & (seen.queen - view.beating))
    hope -= can_drop_her * p.moon_queen_chance
    lost = some(view.trick & view.rules.penalties) & none(view.legal & view.beating)
    lost |= can_drop_her & (seen.penalties_gone == 0)  # No moon is that sure before it has begun.
    return hope - lost * _HOPELESS


def is_on(seen: Counted) -> Value:
    """Whether to play for every penalty card."""
    view, p = seen.view, seen.p
    if not view.rules.moon_scores:
        return some(NO_CARDS)
    hope = (p.moon_pass if view.passing else _at_this_trick(seen)) + p.moon_masters * seen.masters
    for suit in seen.suits:
        penalties = bool(suit.whole & seen.penalty_suits)
        hope -= _losers(suit) * (p.moon_penalty_loser if penalties else p.moon_loser)
        hope += some(suit.masters) * (p.moon_penalty_stopper if penalties else p.moon_stopper)
        if penalties:
            hope += suit.length * p.moon_penalty_length - suit.over_bottom * p.moon_penalty_gap
    return (hope > 0) if view.passing else (hope > 0) & seen.others_clean


def lead(seen: Counted) -> Cards:
    """Cash the masters, and the penalty cards last, so that nobody is warned."""
    legal = seen.view.legal
    return highest(prefer(prefer(legal, ~below(seen.unseen)), ~seen.view.rules.penalties))


def spare_cards(seen: Counted) -> Cards:
    """The cards of which a moon needs the lowest least. In play it needs every penalty card."""
    view = seen.view
    if not view.passing:
        return view.legal - view.rules.penalties
    losers = view.legal & below(seen.unseen)
    return prefer(losers, ~view.rules.penalties)
