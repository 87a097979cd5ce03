"""The drivers: Numba loops that take blocks of deals through a schedule of kernels.

A block is vectors × rows × `LANES` numbers, usually with `VECTORS` vectors. A schedule has a row
for each kernel call: its address, the address of its constants, the step, its mode, and where
its stretch ends. That is a run of calls that all want a wide block at once, or all in parts.
"""

import math

import numpy as np

from sim.compiler.jit import call_kernel, compiled, copy_lanes, count_lanes, helper
from sim.compiler.record import LANES, Array
from sim.compiler.stages import DONE, stage
from sim.engine.schedule import AT_ONCE, REPORT, Schedule
from sim.engine.streams import EVERY_SEAT, HALF, Stream
from sim.engine.tricks.state import Deal

VECTORS = 256 // LANES  # Enough deals to pay for fetching a long kernel's code.
STOPPED, FAULT = -2, -3  # The outcomes other than `DONE`.
SHUFFLED = np.empty((0, 0), np.int64)  # In place of hands.

_NUMBER, _ROUND, _CYCLE, _LIVE = (
    field.row for field in (Stream.number, Stream.round, Stream.cycle, Stream.live)
)
_HANDS, _CARD, _FAULT = Deal.hands.row, Deal.card.row, Deal.fault.row
_TOTALS, _DUE, _OVER = Deal.totals.row, Deal.due.row, Deal.over.row
_WINNERS = Deal.winners.row
_LIVE_THEN_IDLE = np.repeat([EVERY_SEAT, 0], LANES).astype(np.int16)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    """They start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.int8)
    skip = -memory.ctypes.data % 64
    return memory[skip : skip + size].view(dtype).reshape(shape)


def whole_vectors(count: int) -> int:
    """The lanes that so many deals take."""
    return -(-count // LANES) * LANES


def new_block(rows: int, vectors: int = VECTORS) -> Array:
    return aligned_zeros((vectors, rows, LANES), np.int16)


def block_for(schedule: Schedule, count: int) -> Array:
    """A block as wide as the schedule's players want it, in which to play `count` deals."""
    lanes = min(max(schedule.lanes, VECTORS * LANES), 1 if schedule.alone else count)
    return new_block(schedule.size, max(-(-lanes // LANES), 1))


def number_at_fault(block: Array) -> int:
    """After a `FAULT`, the first deal or match that has one. A kernel in Python marks none."""
    marked = np.argwhere((block[:, _FAULT] != 0) & (block[:, _LIVE] != 0))
    vector, lane = marked[0] if len(marked) else (0, 0)
    halves = block[vector, _NUMBER : _NUMBER + 4, lane].tolist()
    return sum((half & HALF) << (16 * at) for at, half in enumerate(halves))


def turns_of(cycle: int, block: Array) -> Array:
    """Places in a cycle of passes, one after another, enough to fill the block from any of them."""
    return (np.arange(cycle + len(block) * LANES) % cycle).astype(np.int16)


@helper
def _follow(schedule: Array, block: Array, vectors: int) -> bool:
    """False after a fault."""
    address, start = np.int64(block.ctypes.data), 0
    while start < len(schedule):
        stop, width = schedule[start, 4], vectors if schedule[start, 3] == AT_ONCE else VECTORS
        for first in range(0, vectors, width):
            part, size = address + first * block.strides[0], min(width, vectors - first)
            for call in range(start, stop):
                flagged = call_kernel(
                    schedule[call, 0], part, size, schedule[call, 1], schedule[call, 2]
                )
                if flagged and schedule[call, 3] != REPORT:
                    return False
        start = stop
    return True


@helper
def _put(block: Array, vector: int, row: int, lane: int, number: int) -> None:
    """Spread 64 bits over four rows: a deal's number, or the four suits of a set of cards."""
    for half in range(4):
        block[vector, row + half, lane] = number >> (16 * half)


@helper
def _seat_deals(block: Array, first: int, size: int, hands: Array, done: int) -> int:
    """Put `size` deals in the block, with their hands if given. Returns the vectors in use."""
    vectors = (size + LANES - 1) // LANES
    for vector in range(vectors):
        start, at = vector * LANES, vector * block.shape[1] * LANES
        for half in range(4):
            count_lanes(first + start, 16 * half, block, at + (_NUMBER + half) * LANES)
        copy_lanes(_LIVE_THEN_IDLE, LANES - min(size - start, LANES), block, at + _LIVE * LANES)
    for at in range(vectors * LANES * (len(hands) > 0)):
        for seat in range(hands.shape[1]):
            hand = hands[done + min(at, size - 1), seat]
            _put(block, at // LANES, _HANDS + 4 * seat, at % LANES, hand)
    return vectors


@helper
def _collect(block: Array, vectors: int, rows: Array, columns: Array, done: int) -> None:
    """Copy these rows of the block into the rows of `columns`, which has room for whole vectors."""
    for at in range(len(rows)):
        for vector in range(vectors):
            source = (vector * block.shape[1] + rows[at]) * LANES
            copy_lanes(block, source, columns, at * columns.shape[1] + done + vector * LANES)


@helper
def _load(block: Array, vector: int, rows: Array, columns: Array, place: int) -> None:
    """Fill these rows of one vector from the rows of `columns`, from this place on."""
    for at in range(len(rows)):
        row = vector * block.shape[1] + rows[at]
        copy_lanes(columns, at * columns.shape[1] + place, block, row * LANES)


@stage
def play_deals(
    first: int,
    count: int,
    schedule: Array,
    block: Array,
    rows: Array,
    values: Array,
    stop: Array,
    turns: Array,
    hands: Array,
) -> int:
    """Play `count` deals from number `first` on. Their `rows` go to the rows of `values`."""
    width = len(block) * LANES
    for done in range(0, count, width):
        if stop[0]:
            return STOPPED
        size = min(count - done, width)
        vectors = _seat_deals(block, first + done, size, hands, done)
        turn = (first + done) % (len(turns) - width)
        for vector in range(vectors):
            at = (vector * block.shape[1] + _CYCLE) * LANES
            copy_lanes(turns, turn + vector * LANES, block, at)
        if not _follow(schedule, block, vectors):
            return FAULT
        _collect(block, vectors, rows, values, done)
    return DONE


@stage
def play_wanted(
    first: int,
    count: int,
    schedule: Array,
    block: Array,
    rows: Array,
    values: Array,
    stop: Array,
    cycle: int,
    hands: Array,
    wanted: Array,
    places: Array,
) -> int:
    """As `play_deals`, but only the deals that are `wanted`. `places` is room to list them."""
    width, listed = len(block) * LANES, 0
    for place in range(count):
        places[listed] = place
        listed += wanted[place] != 0
    for done in range(0, listed, width):
        if stop[0]:
            return STOPPED
        size = min(listed - done, width)
        vectors = (size + LANES - 1) // LANES
        for at in range(vectors * LANES):
            vector, lane, place = at // LANES, at % LANES, places[done + min(at, size - 1)]
            _put(block, vector, _NUMBER, lane, first + place)
            block[vector, _CYCLE, lane] = (first + place) % cycle
            block[vector, _LIVE, lane] = EVERY_SEAT * (at < size)
            for seat in range(hands.shape[1]):
                _put(block, vector, _HANDS + 4 * seat, lane, hands[place, seat])
        if not _follow(schedule, block, vectors):
            return FAULT
        for column in range(len(rows)):
            for at in range(size):
                values[column, places[done + at]] = block[at // LANES, rows[column], at % LANES]
    return DONE


@compiled
def _play_on(schedule: Array, block: Array) -> bool:
    return _follow(schedule, block, len(block))


def play_on(schedule: Array, block: Array) -> int:
    """Take the deals that are in a block through a schedule. Gives `DONE`, or one at fault."""
    return DONE if _play_on(schedule, block) else number_at_fault(block)


@helper
def _start_match(block: Array, at: int, number: int, live: bool, totals: Array) -> None:
    vector, lane = at // LANES, at % LANES
    _put(block, vector, _NUMBER, lane, number)
    for seat in range(len(totals)):
        block[vector, _TOTALS + 2 * seat, lane] = totals[seat]
        block[vector, _TOTALS + 2 * seat + 1, lane] = totals[seat] >> 16
    block[vector, _ROUND, lane] = block[vector, _CYCLE, lane] = block[vector, _DUE, lane] = 0
    block[vector, _LIVE, lane] = EVERY_SEAT * live


@stage
def play_matches(
    first: int,
    count: int,
    schedule: Array,
    block: Array,
    rows: Array,
    values: Array,
    stop: Array,
    totals: Array,
    playing: Array,
) -> int:
    """Play `count` matches from these totals. A lane whose match is over starts the next.

    `playing` is room to note each lane's match.
    """
    lanes = min(len(block), (count + LANES - 1) // LANES) * LANES
    for at in range(lanes):
        _start_match(block, at, first + at, at < count, totals)
        playing[at] = at
    started, ended = lanes, 0
    while ended < count:
        if stop[0]:
            return STOPPED
        if not _follow(schedule, block, lanes // LANES):
            return FAULT
        for at in range(lanes):
            if block[at // LANES, _OVER, at % LANES]:
                for column in range(len(rows)):
                    values[column, playing[at]] = block[at // LANES, rows[column], at % LANES]
                _start_match(block, at, first + started, started < count, totals)
                playing[at] = started
                started += 1
                ended += 1
    return DONE


@compiled
def finish_matches(
    kernel: int,
    block: Array,
    start_rows: Array,
    start: Array,
    rows: Array,
    ends: Array,
    samples: Array,
    turns: Array,
    draws: Array,
    numbers: Array,
    shares: Array,
    chances: Array,
    stop: Array,
) -> int:
    """Score each deal of `ends`, and then later deals until its match is over.

    `kernel` scores a deal from these `rows`. The later deals come from the `samples` that `turns`
    lists. Each row of `draws` picks one future's, and the `shares` of its winners are added to
    `chances`. `ends` fills whole vectors, and `numbers` has that of each vector's first deal.
    """
    address, size = np.int64(block.ctypes.data), samples.shape[2] - LANES
    for done in range(0, ends.shape[1], len(block) * LANES):
        vectors = min(len(block), (ends.shape[1] - done) // LANES)
        for future in draws:
            if stop[0]:
                return STOPPED
            for vector in range(vectors):
                for at, row in enumerate(start_rows):
                    for lane in range(LANES):
                        block[vector, row, lane] = start[at]
                _load(block, vector, rows, ends, done + vector * LANES)
            deal = 0
            while call_kernel(kernel, address, vectors, 0, 0):
                sample = samples[turns[deal % len(turns)]]
                for vector in range(vectors):
                    number = numbers[done // LANES + vector]
                    _load(block, vector, rows, sample, (number + future[deal]) % size)
                deal += 1
            for at in range(vectors * LANES):
                winners = block[at // LANES, _WINNERS, at % LANES]
                for seat in range(shares.shape[1]):
                    chances[done + at, seat] += shares[winners, seat]
    return DONE


@compiled
def play_options(
    opening: Array,
    schedule: Array,
    block: Array,
    position: Array,
    changing: Array,
    first: int,
    hands: Array,
    options: Array,
    rows: Array,
    results: Array,
    stop: Array,
) -> int:
    """Play out each option in each world.

    Every lane starts from `position` with a world's `hands` and goes through `opening`. Then, for
    each option in turn, it restores the `changing` rows, makes that choice and goes through
    `schedule`. `results` is by option, then by each of `rows`, then by world, with room for
    whole vectors.
    """
    saved = np.empty(block.size, np.int16)
    for done in range(0, len(hands), len(block) * LANES):
        size = min(len(hands) - done, len(block) * LANES)
        for vector in range((size + LANES - 1) // LANES):
            for row in range(len(position)):
                for lane in range(LANES):
                    block[vector, row, lane] = position[row]
        vectors = _seat_deals(block, first + done, size, hands, done)
        if not _follow(opening, block, vectors):
            return FAULT
        for vector in range(vectors):
            for row in changing:
                at = (vector * block.shape[1] + row) * LANES
                copy_lanes(block, at, saved, at)
        for option in range(len(options)):
            if stop[0]:
                return STOPPED
            for vector in range(vectors):
                for row in changing:
                    at = (vector * block.shape[1] + row) * LANES
                    copy_lanes(saved, at, block, at)
                for lane in range(LANES):
                    _put(block, vector, _CARD, lane, options[option])
            if not _follow(schedule, block, vectors):
                return FAULT
            _collect(block, vectors, rows, results[option], done)
    return DONE
