"""Uniform deals under conditions that may keep cards out of hands.

Cards that the same seats may hold form a group of the sampler. Where a bound on a suit's length
spans several groups, each way to share it out is a case with a sampler of its own, and a deal
picks its case by the number of deals in it.
"""

import collections
import itertools
import math
from collections.abc import Sequence

import numpy as np

from sim.common.errors import SimError
from sim.compiler.record import Array
from sim.engine.sampling import CardGroup, Sampler
from sim.engine.streams import CASES, WORD, philox
from sim.games.cards import SUITS, WHOLE_SUIT, cards_in
from sim.games.conditions import Conditions

_MOST_CASES, _MOST_STATES = 100, 300_000
_Limits = list[tuple[int, int]]  # The least and the most, by seat or by group.


def _too_intricate() -> SimError:
    return SimError(
        "These conditions bar too many different cards to be counted. Keep the rarest of them, "
        "and put the rest into the where of a measure."
    )


def _alike(cards: int, barred: Sequence[int]) -> list[int]:
    """The cards, split by the seats that they are kept from."""
    groups: dict[tuple[int, ...], int] = collections.defaultdict(int)
    for card in cards_in(cards):
        groups[tuple((each >> card) & 1 for each in barred)] |= 1 << card
    return sorted(groups.values(), key=int.bit_count) or [0]


def _shares(sizes: list[int], low: int, high: int) -> list[_Limits]:
    """The ways for one seat to take from `low` to `high` cards from groups of these sizes."""
    if low <= 0 and high >= sum(sizes):
        return [[(0, size) for size in sizes]]
    if math.prod(size + 1 for size in sizes[:-1]) > _MOST_CASES:
        raise _too_intricate()
    return [
        [*((n, n) for n in firsts), (max(low - sum(firsts), 0), high - sum(firsts))]
        for firsts in itertools.product(*(range(size + 1) for size in sizes[:-1]))
        if low - sizes[-1] <= sum(firsts) <= high
    ]


def _cases(cards: int, limits: _Limits, barred: Sequence[int]) -> list[list[CardGroup]]:
    groups = _alike(cards, barred)
    by_seat = [
        _shares([(group & ~own).bit_count() for group in groups], *limit)
        for own, limit in zip(barred, limits, strict=True)
    ]
    if math.prod(map(len, by_seat)) > _MOST_CASES:
        raise _too_intricate()

    def group(at: int, shares: Sequence[_Limits]) -> CardGroup:
        low, high = zip(*(share[at] for share in shares), strict=True)
        most = (0 if groups[at] & own else n for own, n in zip(barred, high, strict=True))
        return CardGroup(groups[at], low, tuple(most))

    return [
        [group(at, shares) for at in range(len(groups))] for shares in itertools.product(*by_seat)
    ]


class Mixture:
    """Like a `Sampler`, for all the deals that fit some conditions."""

    def __init__(self, conditions: Conditions) -> None:
        shape, known = conditions.shape, conditions.cards
        barred = conditions.barred or (0,) * shape.seats
        parts, loose = [], 0
        for suit in range(len(SUITS)):
            whole = (WHOLE_SUIT << (16 * suit)) & shape.pack
            free, fixed = whole & ~sum(known), [(own & whole).bit_count() for own in known]
            limits = [
                (low[suit] - n, high[suit] - n)
                for low, high, n in zip(conditions.low, conditions.high, fixed, strict=True)
            ]
            if any(barred) and all(low <= 0 and high >= free.bit_count() for low, high in limits):
                loose |= free  # Suits without bounds can share their groups.
            else:
                parts.append(_cases(free, limits, barred))
        parts += [_cases(loose, [(0, shape.plies)] * shape.seats, barred)] if loose else []
        if math.prod(map(len, parts)) > _MOST_CASES:
            raise _too_intricate()
        cases = [list(itertools.chain(*case)) for case in itertools.product(*parts)]
        states = (math.prod(g.cards.bit_count() + 1 for g in case[:-1]) for case in cases)
        if shape.seats > 4 and sum(states) > _MOST_STATES:
            raise _too_intricate()
        room = [shape.hand - own.bit_count() for own in known]
        self._samplers = [each for case in cases if (each := Sampler(known, room, case)).ways]
        self._running, self._seats = np.cumsum([each.ways for each in self._samplers]), shape.seats
        self.ways = sum(each.ways for each in self._samplers)

    def hands(self, key: Sequence[int], first: int, count: int) -> Array:
        """The masks of the hands for each of these deal numbers."""
        if len(self._samplers) == 1:
            return self._samplers[0].hands(key, first, count)
        numbers = np.arange(first, first + count, dtype=np.uint64)
        upper, lower, *_ = philox(numbers & WORD, numbers >> 32, CASES << 16, 0, *key[:2])
        targets = (upper + lower / 2**32) / 2**32 * self._running[-1]
        cases = np.searchsorted(self._running[:-1], targets, side="right")
        hands = np.empty((count, self._seats), np.int64)
        for case, sampler in enumerate(self._samplers):
            hands[cases == case] = sampler.hands_of(key, numbers[cases == case].astype(np.int64))
        return hands
