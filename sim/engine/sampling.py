"""Uniform deals among those that fit conditions, with no rejection of deals.

The cards still to place come in groups, and each seat takes from `low` to `high` cards of a
group. Counting the deals behind every way to split each group lets us choose splits with the
right odds, and then shuffle within groups. A rare condition costs no more than a common one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.compiler.jit import compiled, inlined
from sim.compiler.record import Array
from sim.engine.streams import HALF, SAMPLING, WORD, philox
from sim.games.cards import HAND_SIZE, SEATS

_SIDE = HAND_SIZE + 1
_FACTORIALS = np.array([math.factorial(n) for n in range(53)], np.float64)
_philox = inlined(philox)


class Group(NamedTuple):
    cards: int  # A mask.
    low: tuple[int, ...]  # By seat.
    high: tuple[int, ...]


@inlined
def _code(a: int, b: int, c: int) -> int:
    """Three seats' numbers of cards as one; the fourth seat's follows from the total."""
    return (a * _SIDE + b) * _SIDE + c


@compiled
def _count(sizes: Array, low: Array, high: Array, room: Array) -> tuple:
    """For each group and each room left: the splits, and the running count of their deals."""
    ways = np.zeros((len(sizes) + 1, _SIDE**3))
    ways[-1, 0] = 1.0
    spans = np.zeros((len(sizes), _SIDE**3, 2), np.int32)
    splits, running = [0], [0.0]
    left = 0
    for group in range(len(sizes) - 1, -1, -1):
        size, least, most = sizes[group], low[group], high[group]
        left += size
        for a, b, c in np.ndindex(room[0] + 1, room[1] + 1, room[2] + 1):
            d, state, total = left - a - b - c, _code(a, b, c), 0.0
            if not 0 <= d <= room[3]:
                continue
            spans[group, state, 0] = len(splits)
            for i in range(least[0], min(a, most[0]) + 1):
                for j in range(least[1], min(b, most[1]) + 1):
                    rest = size - i - j
                    for k in range(max(least[2], rest - min(d, most[3])), min(c, most[2]) + 1):
                        if rest - k >= least[3] and ways[group + 1, state - _code(i, j, k)]:
                            orders = _FACTORIALS[i] * _FACTORIALS[j] * _FACTORIALS[k]
                            here = _FACTORIALS[size] / (orders * _FACTORIALS[rest - k])
                            total += here * ways[group + 1, state - _code(i, j, k)]
                            splits.append(_code(i, j, k))
                            running.append(total)
            spans[group, state, 1] = len(splits)
            ways[group, state] = total
    return ways[0, _code(room[0], room[1], room[2])], spans, np.array(splits), np.array(running)


@inlined
def _next_half(stream: tuple[int, ...], number: int, k0: int, k1: int) -> tuple:
    """Sixteen random bits, and the stream after them: (halves used, bits, more bits)."""
    used, bits, more = stream
    if used & 7 == 0:
        w0, w1, w2, w3 = _philox(number & WORD, number >> 32 & WORD, SAMPLING << 16, used, k0, k1)
        bits, more = w0 | w1 << 32, w2 | w3 << 32
    elif used & 7 == 4:
        bits = more
    return bits & HALF, (used + 1, bits >> 16, more)


@compiled
def _sample(
    table: tuple, cards: Array, known: Array, start: int, key: tuple, first: int, hands: Array
) -> None:
    spans, splits, running = table
    for deal in range(len(hands)):
        stream, state = (0, 0, 0), start
        one = two = three = everyone = 0  # What seats 0, 0 to 1, 0 to 2 and all four hold.
        for group in range(len(cards)):
            at, end = spans[group, state, 0], spans[group, state, 1] - 1
            if at < end:
                fraction = 0.0
                for _ in range(4):
                    half, stream = _next_half(stream, first + deal, key[0], key[1])
                    fraction = (fraction + half) / 65536.0
                target = fraction * running[end]
                while at < end:
                    middle = (at + end) >> 1
                    at, end = (middle + 1, end) if running[middle] <= target else (at, middle)
            split = splits[at]
            state -= split
            free_one = split // _SIDE**2
            free_two = free_one + split // _SIDE % _SIDE
            free_three = free_two + split % _SIDE
            rest = cards[group, 0]
            everyone |= rest
            for size in range(cards[group, 1], 0, -1):
                while True:  # Lemire's rejection makes the place exactly uniform.
                    half, stream = _next_half(stream, first + deal, key[0], key[1])
                    if half * size & HALF >= size or half * size & HALF >= 65536 % size:
                        break
                place, card = half * size >> 16, rest & -rest
                rest ^= card
                a, b, c = place - free_one >> 63, place - free_two >> 63, place - free_three >> 63
                one, two, three = one | card & a, two | card & b, three | card & c
                free_one, free_two, free_three = free_one + a, free_two + b, free_three + c
        hands[deal, 0], hands[deal, 1] = known[0] | one, known[1] | two ^ one
        hands[deal, 2], hands[deal, 3] = known[2] | three ^ two, known[3] | everyone ^ three


class Sampler:
    """Deals in which each seat has its `known` cards and fills its `room` from the groups."""

    def __init__(self, known: Sequence[int], room: Sequence[int], groups: Sequence[Group]) -> None:
        cards = [(group.cards, group.cards.bit_count()) for group in groups]
        self._cards = np.array(cards, np.int64).reshape(-1, 2)
        self._known = np.array(known, np.int64)
        self._start = (room[0] * _SIDE + room[1]) * _SIDE + room[2]
        low, high = (
            np.array([g[at] for g in groups], np.int64).reshape(-1, SEATS) for at in (1, 2)
        )
        counted = _count(self._cards[:, 1].copy(), low, high, np.array(room, np.int64))
        self.ways: float = counted[0]  # How many deals fit.
        self._table = counted[1:]

    def hands(self, key: Sequence[int], first: int, count: int) -> Array:
        """The masks of four hands for each of these deal numbers."""
        assert self.ways, "no deal fits"
        hands = np.empty((count, SEATS), np.int64)
        _sample(self._table, self._cards, self._known, self._start, tuple(key[:2]), first, hands)
        return hands
