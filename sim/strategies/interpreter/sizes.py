"""How many cards a set can hold at most. That ends a loop over a hand, or over a shrinking set."""

import collections

from sim.compiler.graph import Lanes, Value, count_bits, lift, select
from sim.engine.cards import NO_CARDS, Cards, by_suit, is_single, some
from sim.engine.tricks.state import Deal
from sim.games.cards import Shape
from sim.strategies.interpreter.flow import Flow
from sim.strategies.interpreter.masks import NO
from sim.strategies.interpreter.values import KnownCards

_DEEPEST = 10  # How far back to look. Less only gives a looser bound.


def _supersets(suit: Value, depth: int = _DEEPEST) -> dict[int, Lanes] | None:
    """The numbers that are sure to have every bit of this one. None stands for all numbers."""
    if not isinstance(suit, Lanes) or suit.op == "const":
        return {} if lift(suit).high else None
    found = {suit.serial: suit}
    if depth and suit.op in ("and", "or", "select", "same"):
        parts = [_supersets(arg, depth - 1) for arg in suit.args[-2:]]
        known = [each for each in parts if each is not None]
        for part in known:
            for serial, number in part.items():
                if suit.op == "and" or all(serial in each for each in known):
                    found[serial] = number
    return found


def _sizes_by_row(shape: Shape) -> dict[int, int]:
    """For the sets of a deal that are known to be small, by their first row."""
    hands = (Deal.legal, Deal.hands, Deal.dealt, Deal.held)
    sizes = {row: shape.hand for field in hands for row in field.rows[::4]}
    return sizes | {Deal.trick.row: shape.seats}


def most_cards(cards: Cards, shape: Shape) -> int:
    if is_single(cards):
        return 1
    if isinstance(cards, KnownCards) and cards.most is not None:
        return cards.most
    holders: collections.Counter[int] = collections.Counter()
    suits = [(at, _supersets(suit)) for at, suit in enumerate(by_suit(cards))]
    held = [(at, supersets) for at, supersets in suits if supersets is not None]
    for at, supersets in held:
        holders.update(each.data - at for each in supersets.values() if each.op == "row")
    sizes = [size for row, size in _sizes_by_row(shape).items() if holders[row] == len(held)]
    return min([*sizes, sum(lift(count_bits(suit)).high for suit in by_suit(cards))])


def _is_within(part: Cards, whole: Cards) -> bool:
    for suit, other in zip(by_suit(part), by_suit(whole), strict=True):
        supersets = _supersets(suit)
        if supersets is not None and not (isinstance(other, Lanes) and other.serial in supersets):
            return False
    return True


def without(flow: Flow, cards: Cards, removed: Cards) -> Cards:
    """`cards - removed`. If that is sure to take a card away, the result is known to be smaller."""
    among = removed.among if isinstance(removed, KnownCards) else None
    if among is None and removed._end_of:
        among = removed._end_of[0]
    shrinks = among is cards
    if among is not None and not shrinks:
        shrinks = _is_within(among, cards) and bool(flow.mask.decides(some(among)))
    if not shrinks:
        most = cards.most if isinstance(cards, KnownCards) else None
        return KnownCards(cards - removed, most=most) if most else cards - removed
    most = most_cards(cards, flow.trace.deal.shape) - 1
    return KnownCards(cards - removed, most=most) if most > 0 else NO_CARDS


def first_card(cards: Cards) -> Cards:
    """The one with which `for card in cards` begins."""
    found: Value = NO
    suits = []
    for suit in by_suit(cards):
        suits.append(select(found, 0, suit & -suit))
        found = found | (suit != 0)
    return Cards(suits, single=True)
