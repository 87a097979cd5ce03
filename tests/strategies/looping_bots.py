"""Strategies that loop over cards, each in a style of its own. All of them run on vectors."""

import collections
import enum
import functools
import math
import operator
from typing import NamedTuple

import numpy as np

from sim.kit import (
    CLUBS,
    HEARTS,
    QS,
    SPADES,
    SUITS,
    above,
    below,
    best,
    cards,
    highest,
    lowest,
    rank,
    suit_of,
)

NAMES = dict(zip(["clubs", "diamonds", "hearts", "spades"], SUITS, strict=True))
WORTH = {QS: 9, cards("AS"): 5}
TABLE = np.sin(np.arange(18 * 15)).reshape(18, 15)


def sorted_lists(view):
    hand = sorted(view.legal, key=lambda card: card.rank)
    if view.passing:
        return hand[::-1][: view.to_pass]
    under = [card for card in hand if card in view.led and card not in view.beating]
    if under:
        return under[-1]
    first, *rest = [card for card in hand if card != QS] or hand
    return rest[len(rest) // 2] if rest and view.last else first


def grouped(view):
    groups = {}
    for card in view.legal & (HEARTS | SPADES):
        name = next(name for name, suit in NAMES.items() if card in suit)
        groups.setdefault(name, []).append(card)
    counts = collections.Counter(card.suit for card in view.trick)
    if not groups or counts[CLUBS] > 1:
        return lowest(view.legal)
    return max(groups.values(), key=len)[0]


class Mode(enum.Enum):
    LEAD, FOLLOW, DISCARD = range(3)


def matching(view):
    mode = Mode.LEAD if view.leading else Mode.FOLLOW if view.legal & view.led else Mode.DISCARD
    match mode, view.trick_number > 4:
        case ((Mode.LEAD | Mode.DISCARD), True) if QS not in view.legal:
            return highest(view.legal)
        case Mode.FOLLOW, late:
            left = view.legal
            while len(left) > 1 + late and highest(left) in view.beating:
                left -= highest(left)
            return highest(left)
    return lowest(view.legal) if (view.trick_number > 8) is not False else highest(view.legal)


def fractions(view):
    """The last bit of a float decides, since the scores are rounded and often tie."""
    chosen, top = None, float("-inf")
    for card in view.legal & SPADES or lowest(view.legal):
        higher, lower = (len(view.unseen & side(card) & SPADES) for side in (above, below))
        score = round(0.15 * card.rank + (lower / (1 + lower + higher)) ** 3 * 0.05, 1)
        score += math.floor(TABLE[view.trick_number, card.rank] * 3) + math.log(1 + higher) / 9
        if score > top:
            chosen, top = card, score
    return chosen


class Option(NamedTuple):
    risk: int
    card: object


def options(view):
    found = []
    for suit in SUITS:
        if held := view.legal & suit:
            found.append(Option(len(view.unseen & below(lowest(held))), lowest(held)))
    found.sort(key=operator.itemgetter(0), reverse=view.last)
    if len(found) > 2:
        found.insert(1, found.pop())
        found.remove(found[0])
    total = functools.reduce(lambda total, each: total + each.risk, found, 0)
    return found[total % len(found)].card


def two_loops(view):
    def higher(card):
        return sum(1 for other in view.hand & suit_of(card) if rank(other) > rank(card))

    return max(view.legal, key=lambda card: (WORTH.get(card, 0), higher(card)))


def lazy_draws(view):
    def picks():
        for card in view.legal & CLUBS:
            if view.chance(0.5):
                yield card

    for card in picks():
        return card if view.chance(0.5) else highest(view.legal)
    return view.random_card(view.legal)


def a_key_that_takes_notes(view):
    seen, calls = [], 0

    def score(card):
        nonlocal calls
        seen.append(card)
        calls += 1
        return rank(card)

    if not view.legal:
        raise ValueError(f"no card in {view.hand}")
    top = best(view.legal, key=score)
    return lowest(view.legal) if QS in seen or calls == 3 else top


def errors_that_are_caught(view):
    try:
        wanted = [card for card in view.legal if card.rank > 9][1]
    except IndexError:
        for at in range(len(view.trick)):
            if view.scores[at]:
                break
        else:
            return highest(view.legal)
        return lowest(view.legal)
    return wanted


RANKS = tuple(cards(f"{rank}C {rank}H") for rank in "23456789T")


def many_paths(view):
    total = 0
    for place, both in enumerate(RANKS):
        if view.hand & both:
            total += place
    return highest(view.legal) if total % 2 else lowest(view.legal)


ALL = [
    *(grouped, matching, fractions, options, two_loops, lazy_draws, a_key_that_takes_notes),
    *(errors_that_are_caught, many_paths),
]
