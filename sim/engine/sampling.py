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
from sim.games.cards import MOST_SEATS

_FACTORIALS = np.array([math.factorial(n) for n in range(53)], np.float64)
_BYTES = 0x0101_0101_0101  # A one in the byte of each seat.
_philox = inlined(philox)


class CardGroup(NamedTuple):
    cards: int  # A mask.
    low: tuple[int, ...]  # By seat.
    high: tuple[int, ...]


@inlined
def _fill(split: Array, start: int, rest: int, least: Array, most: Array) -> bool:
    """Share `rest` among the columns from `start` on, each as late as it can go, if that can be."""
    for column in range(start, len(split)):
        if least[column] > most[column]:
            return False
        rest -= least[column]
    for column in range(len(split) - 1, start - 1, -1):
        extra = max(min(rest, most[column] - least[column]), 0)
        split[column], rest = least[column] + extra, rest - extra
    return rest == 0


@inlined
def _next_split(split: Array, least: Array, most: Array) -> bool:
    """Move on to the next split of the same total, in the order of a dictionary."""
    rest, spare = 0, 0
    for column in range(len(split) - 1, -1, -1):
        if spare and split[column] < most[column]:
            split[column] += 1
            return _fill(split, column + 1, rest - 1, least, most)
        rest, spare = rest + split[column], spare + split[column] - least[column]
    return False


@compiled
def _count(sizes: Array, low: Array, high: Array, room: Array) -> tuple:
    """Count the tables of numbers whose rows add up to `sizes` and whose columns to `room`.

    A state is the room left in the columns, as one number; the last one's follows from the rest.
    For each row and state, this gives its ways to be split, and the running count of their deals.
    """
    columns = len(room)
    steps = np.zeros(columns, np.int64)
    states = 1
    for column in range(columns - 2, -1, -1):
        steps[column], states = states, states * (room[column] + 1)
    ways = np.zeros((len(sizes) + 1, states))
    ways[-1, 0] = 1.0
    spans = np.zeros((len(sizes), states, 2), np.int32)
    codes, cells, running = [0], [np.int8(0)] * columns, [0.0]
    free, split, most = np.zeros_like(steps), np.zeros_like(steps), np.zeros_like(steps)
    left = 0
    for row in range(len(sizes) - 1, -1, -1):
        left += sizes[row]
        free[:] = 0
        free[-1] = left
        for state in range(states):
            if 0 <= free[-1] <= room[-1]:
                for column in range(columns):
                    most[column] = min(free[column], high[row, column])
                spans[row, state, 0], total = len(codes), 0.0
                more = _fill(split, 0, sizes[row], low[row], most)
                while more:
                    code, orders = 0, 1.0
                    for column in range(columns):
                        code += split[column] * steps[column]
                        orders *= _FACTORIALS[split[column]]
                    if ways[row + 1, state - code]:
                        total += _FACTORIALS[sizes[row]] / orders * ways[row + 1, state - code]
                        codes.append(code)
                        running.append(total)
                        for column in range(columns):
                            cells.append(np.int8(split[column]))
                    more = _next_split(split, low[row], most)
                spans[row, state, 1], ways[row, state] = len(codes), total
            for column in range(columns - 2, -1, -1):  # Count up, as an odometer does.
                change = 1 if free[column] < room[column] else -free[column]
                free[column], free[-1] = free[column] + change, free[-1] - change
                if change > 0:
                    break
    splits = np.array(cells).reshape(-1, columns)
    return ways[0, -1], spans, np.array(codes), splits, np.array(running)


@inlined
def _next_half(stream: tuple[int, ...], number: int, k0: int, k1: int) -> tuple:
    """Sixteen random bits, and the stream after them: (halves used, bits, more bits)."""
    used, bits, more = stream
    if (used & 7) == 0:
        w0, w1, w2, w3 = _philox(number & WORD, (number >> 32) & WORD, SAMPLING << 16, used, k0, k1)
        bits, more = w0 | (w1 << 32), w2 | (w3 << 32)
    elif (used & 7) == 4:
        bits = more
    return bits & HALF, (used + 1, bits >> 16, more)


@inlined
def _choose_split(
    table: tuple, row: int, state: int, stream: tuple, number: int, key: tuple
) -> tuple:
    spans, running = table[0], table[3]
    at, end = np.int64(spans[row, state, 0]), np.int64(spans[row, state, 1]) - 1
    if at < end:
        fraction = 0.0
        for _ in range(4):
            half, stream = _next_half(stream, number, key[0], key[1])
            fraction = (fraction + half) / 65536.0
        target = fraction * running[end]
        while at < end:
            middle = (at + end) >> 1
            at, end = (middle + 1, end) if running[middle] <= target else (at, middle)
    return at, stream


@compiled
def _sample(
    table: tuple,
    by_seat: bool,
    cards: Array,
    known: Array,
    key: tuple,
    numbers: Array,
    hands: Array,
) -> None:
    spans, codes, splits, _ = table
    seats = len(known)
    chosen = np.zeros(seats, np.int64)
    for deal in range(len(hands)):
        stream, state, hand = (0, 0, 0), spans.shape[1] - 1, hands[deal]
        for seat in range(seats):
            hand[seat] = known[seat]
            if by_seat:
                chosen[seat], stream = _choose_split(table, seat, state, stream, numbers[deal], key)
                state -= codes[chosen[seat]]
        for group in range(len(cards)):
            at = 0
            if not by_seat:
                at, stream = _choose_split(table, group, state, stream, numbers[deal], key)
                state -= codes[at]
            free = np.int64(0)  # Each seat's byte counts the free places of the seats up to it.
            for seat in range(seats):
                taken = splits[chosen[seat], group] if by_seat else splits[at, seat]
                free += ((np.int64(taken) * _BYTES) << (8 * seat)) & (255 * _BYTES)
            rest = cards[group, 0]
            for size in range(cards[group, 1], 0, -1):
                while True:  # Lemire's rejection makes the place exactly uniform.
                    half, stream = _next_half(stream, numbers[deal], key[0], key[1])
                    if ((half * size) & HALF) >= size or ((half * size) & HALF) >= 65536 % size:
                        break
                place, card = (half * size) >> 16, rest & -rest
                within = (
                    (free + (127 - place) * _BYTES) >> 7
                ) & _BYTES  # Where it is a free place.
                hand[MOST_SEATS - (((within * _BYTES) >> (8 * (MOST_SEATS - 1))) & 255)] |= card
                rest, free = rest ^ card, free - within


class Sampler:
    """Deals in which each seat has its `known` cards and fills its `room` from the groups."""

    def __init__(
        self, known: Sequence[int], room: Sequence[int], groups: Sequence[CardGroup]
    ) -> None:
        groups = groups or [CardGroup(0, (0,) * len(room), (0,) * len(room))]
        self._cards = np.array([(g.cards, g.cards.bit_count()) for g in groups], np.int64)
        self._known, sizes = np.array(known, np.int64), self._cards[:, 1].copy()
        low, high = (np.array([g[at] for g in groups], np.int64) for at in (1, 2))
        places, self._by_seat = np.array(room, np.int64), len(room) > 4
        if self._by_seat:  # Many seats have too many states. Splitting each hand is as good.
            ways, *table = _count(places, low.T.copy(), high.T.copy(), sizes)
            ways *= _FACTORIALS[sizes].prod() / _FACTORIALS[places].prod()
        else:
            ways, *table = _count(sizes, low, high, places)
        self.ways: float = ways if sizes.sum() == places.sum() else 0.0  # How many deals fit.
        self._table = tuple(table)

    def hands(self, key: Sequence[int], first: int, count: int) -> Array:
        """The masks of the hands for each of these deal numbers."""
        return self.hands_of(key, np.arange(first, first + count, dtype=np.int64))

    def hands_of(self, key: Sequence[int], numbers: Array) -> Array:
        assert self.ways, "no deal fits"
        hands, cards = np.empty((len(numbers), len(self._known)), np.int64), self._cards
        _sample(self._table, self._by_seat, cards, self._known, tuple(key[:2]), numbers, hands)
        return hands
