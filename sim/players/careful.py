"""`careful`: ducks bad tricks, takes good ones, and sheds its dangers. It counts no cards."""

from typing import Any

from sim.engine.cards import (
    NO_CARDS,
    QS,
    SPADES,
    Cards,
    cards,
    count,
    highest,
    lowest,
    prefer,
    some,
    where,
)
from sim.strategies.strategy import Param, built_in
from sim.strategies.view import View

QUEEN_CATCHERS = cards("AS KS")
ACES_AND_KINGS = cards("AC KC AD KD AH KH AS KS")
RISK = Param(3, 0, 50, "points that a trick must be worth, for each player still to play")
GUARDS = Param(5, 1, 14, "spades that make the queen, ace and king safe to keep")


def queen_in(view: View, among: Cards) -> Cards:
    """Q♠, if she is among these cards and costs points."""
    return among & view.rules.penalties & QS


def catchers(view: View) -> Cards:
    """A♠ and K♠, while the queen may still fall under them."""
    return where(some(queen_in(view, view.unseen)), QUEEN_CATCHERS, NO_CARDS)


def tricks_pay(view: View) -> bool:
    return bool(view.rules.trick_gain > 0 or view.rules.trump)


def lead(view: View) -> Cards:
    rules = view.rules
    safe = prefer(view.legal, ~(catchers(view) | queen_in(view, view.hand)))
    if not tricks_pay(view):
        return lowest(safe)
    winners = safe & (ACES_AND_KINGS - rules.penalties - view.voids_after)
    return where(some(winners), highest(winners), lowest(prefer(safe, ~rules.trump)))


def follow(view: View, risk: int) -> Cards:
    """Also when it must trump, or may."""
    rules, legal = view.rules, view.legal
    losers = legal - view.beating
    winners = legal & (view.beating - rules.penalties)
    if not view.last:
        winners -= catchers(view)
    worth = view.gain(view.trick) + rules.trick_gain - risk * (rules.players - 1 - view.position)
    if rules.trump:
        worth += where(some(winners & rules.trump & rules.bonuses), 2 * risk, 0)
    take = some(winners) & (worth >= 0)

    # One card does for both: the best to win with, or else the worst that still loses.
    dangers = prefer(prefer(losers, queen_in(view, losers)), catchers(view))
    if tricks_pay(view):
        dangers = prefer(dangers, rules.penalties)
        shed = some(dangers & (rules.penalties | catchers(view)))
        from_top = where(take, winners, where(shed, dangers, NO_CARDS))
        if view.last and not rules.trump:
            from_top = where(take, NO_CARDS, from_top)
        spare = where(take, winners, prefer(prefer(legal, losers), ~queen_in(view, legal)))
    else:
        from_top = where(take, winners, prefer(dangers, rules.penalties))
        spare = prefer(legal, ~queen_in(view, legal))
    return where(some(from_top), highest(from_top), lowest(spare))


def play_carefully(view: View, risk: Any = RISK) -> Cards:
    """Ducks bad tricks, takes good ones, and sheds its dangers. It counts no cards."""
    return lead(view) if view.leading else follow(view, risk)


def pass_carefully(view: View, guards: Any = GUARDS) -> Cards:
    rules, legal = view.rules, view.legal
    exposed = count(view.hand & SPADES) < guards
    top_spades = (QS | QUEEN_CATCHERS) if rules.penalties & QS else NO_CARDS
    dangers = where(exposed, legal & top_spades, NO_CARDS)
    others = prefer(legal, ~(rules.trump | rules.bonuses | (SPADES if top_spades else NO_CARDS)))
    if tricks_pay(view):  # High cards win tricks, unless they are penalties themselves.
        others = prefer(prefer(others, rules.penalties), ~ACES_AND_KINGS | rules.penalties)
    return highest(where(some(dangers), prefer(dangers, QS), others))


careful = built_in("careful", 1, play_carefully, passes=pass_carefully)
