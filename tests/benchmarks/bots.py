"""Strategies as people write them: with a few branches, with many, with a score and with loops."""

from sim.kit import (
    CLUBS,
    DIAMONDS,
    HEARTS,
    QS,
    SPADES,
    below,
    cards,
    count,
    highest,
    lowest,
    prefer,
    rank,
    shortest_suit,
    strategy,
    suit_of,
)
from sim.strategies.strategy import code_of

CATCHERS = cards("AS KS")
CONFIG = {"fresh": 7, "suits": [CLUBS, DIAMONDS]}


@strategy
def warming(view):
    return highest(view.legal)


@strategy
def ducker(view):
    """The README's."""
    if QS in view.legal and not view.legal & view.led and not view.leading:
        return QS
    under = view.legal & below(view.winning)
    return highest(under) if under else lowest(view.legal)


def lead(view):
    flush = view.legal & SPADES & below(QS)
    if QS in view.unseen and flush and not view.hand & CATCHERS:
        return highest(flush)
    short = shortest_suit(prefer(view.legal, ~SPADES))
    risky = any(view.voids[player] & suit_of(short) for player in (1, 2, 3))
    return lowest(view.legal) if risky else lowest(short)


def follow(view):
    under, safe = view.legal & below(view.winning), view.legal - QS or view.legal
    if QS in under:
        return QS
    fresh = count(view.unseen & view.led) >= CONFIG["fresh"] and not view.voids_after & view.led
    early = view.trick_number == 1 or (fresh and view.led in CONFIG["suits"])
    if view.points(view.trick) == 0 and (view.last or early):
        return highest(safe)
    if under:
        return highest(under)
    return highest(safe) if view.last else lowest(safe)


@strategy
def tree(view):
    if view.leading:
        return lead(view)
    if view.legal & view.led:
        return follow(view)
    for wanted in (QS, CATCHERS, HEARTS):
        if view.legal & wanted:
            return highest(view.legal & wanted)
    return highest(view.legal)


@strategy
def scorer(view):
    return max(view.legal, key=lambda card: rank(card) - 2 * len(view.hand & suit_of(card)))


@strategy
def looper(view):
    def higher(card):
        return sum(1 for other in view.unseen & suit_of(card) if rank(other) > rank(card))

    return max(view.legal, key=higher)


python_ducker = strategy(name="python-ducker", compile=False)(code_of(ducker).play)

DEALS = {ducker: 5 * 10**6, tree: 3 * 10**6, scorer: 10**6, looper: 2 * 10**5}
