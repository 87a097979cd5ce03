"""The drivers: Numba loops that take blocks of deals through a schedule of kernels.

A block is vectors × rows × `LANES` numbers, usually with `VECTORS` vectors. A schedule has a row
for each kernel call: its address, the address of its constants, the step, and its mode.
"""

from typing import NamedTuple

import numpy as np

from sim.compiler.jit import call_kernel, compiled, copy_lanes, inlined
from sim.compiler.record import LANES, Array
from sim.engine.schedule import AT_ONCE, REPORT, Schedule
from sim.engine.streams import EVERY_SEAT, Stream
from sim.engine.tricks.state import Deal

# Narrow vectors make for long kernels, and it takes more deals to pay for fetching their code.
VECTORS = 4 if LANES == 32 else 16
DONE, STOPPED = -1, -2  # Any other outcome is the number of the deal or match at fault.

_NUMBER, _ROUND, _CYCLE, _LIVE = (
    field.row for field in (Stream.number, Stream.round, Stream.cycle, Stream.live)
)
_HANDS, _CARD, _FAULT = Deal.hands.row, Deal.card.row, Deal.fault.row
_TOTALS, _DUE, _OVER = Deal.totals.row, Deal.due.row, Deal.over.row
_FINISHED, _WINNERS = Deal.finished.row, Deal.winners.row


class Destination(NamedTuple):
    """Where a driver writes: some rows of each deal go to the columns of two arrays."""

    wide_rows: Array
    wide: Array
    small_rows: Array
    small: Array
    place: int  # The column of the first deal.


@inlined
def _wide(number: int) -> int:
    """In Numba, `int` would leave a 16-bit number 16 bits wide."""
    return np.int64(number)  # type: ignore[return-value]


def new_block(rows: int, vectors: int = VECTORS) -> Array:
    """A block of zeros that starts on a cache line."""
    size = vectors * rows * LANES
    memory = np.zeros(size + 32, np.int16)
    skip = -memory.ctypes.data % 64 // 2
    return memory[skip : skip + size].reshape(vectors, rows, LANES)


def block_for(schedule: Schedule, count: int) -> Array:
    """A block as wide as the schedule's players want it, in which to play `count` deals."""
    lanes = min(max(schedule.lanes, VECTORS * LANES), count)
    return new_block(schedule.size, max(-(-lanes // LANES), 1))


@inlined
def _call(schedule: Array, start: int, stop: int, address: int, vectors: int) -> bool:
    for call in range(start, stop):
        kernel, constants, step = schedule[call, 0], schedule[call, 1], schedule[call, 2]
        if call_kernel(kernel, address, vectors, constants, step) and schedule[call, 3] != REPORT:
            return False
    return True


@inlined
def _follow(schedule: Array, block: Array, vectors: int) -> bool:
    """False after a fault. Between the calls that want all of it, a wide block goes in parts."""
    address, start = _wide(block.ctypes.data), 0
    while start < len(schedule):
        stop, width = len(schedule), vectors
        if vectors > VECTORS:
            stop = start + 1
            if schedule[start, 3] != AT_ONCE:
                width = VECTORS
                while stop < len(schedule) and schedule[stop, 3] != AT_ONCE:
                    stop += 1
        for first in range(0, vectors, width):
            part = address + first * block.strides[0]
            if not _call(schedule, start, stop, part, min(width, vectors - first)):
                return False
        start = stop
    return True


@inlined
def _number_at_fault(block: Array) -> int:
    for vector in range(len(block)):
        for lane in range(LANES):
            if block[vector, _FAULT, lane] and block[vector, _LIVE, lane]:
                number = 0
                for half in range(4):
                    number |= (_wide(block[vector, _NUMBER + half, lane]) & 0xFFFF) << (16 * half)
                return number
    return 0


@inlined
def _put(block: Array, vector: int, row: int, lane: int, number: int) -> None:
    """Spread 64 bits over four rows: a deal's number, or the four suits of a set of cards."""
    for half in range(4):
        block[vector, row + half, lane] = number >> (16 * half)


@inlined
def _seat_deals(block: Array, first: int, size: int, hands: Array, done: int) -> int:
    """Put `size` deals in the block, with their hands if given. Returns the vectors in use."""
    vectors = (size + LANES - 1) // LANES
    for vector in range(vectors):
        start, rows = first + vector * LANES, block[vector].reshape(-1)
        for lane in range(LANES):  # With fixed places in a flat array, this runs on vectors.
            for half in range(4):
                rows[(_NUMBER + half) * LANES + lane] = (start + lane) >> (16 * half)
            rows[_LIVE * LANES + lane] = EVERY_SEAT if vector * LANES + lane < size else 0
    if len(hands):
        for at in range(vectors * LANES):
            for seat in range(hands.shape[1]):
                hand = hands[done + min(at, size - 1), seat]
                _put(block, at // LANES, _HANDS + 4 * seat, at % LANES, hand)
    return vectors


@inlined
def _collect(block: Array, size: int, rows: Array, columns: Array, done: int) -> None:
    """Copy these rows of the block into the rows of `columns`, from place `done` on."""
    whole = size // LANES
    for at in range(len(rows)):
        row, start = rows[at], at * columns.shape[1] + done
        for vector in range(whole):
            copy_lanes(
                block, (vector * block.shape[1] + row) * LANES, columns, start + vector * LANES
            )
        for lane in range(size - whole * LANES):
            columns[at, done + whole * LANES + lane] = block[whole, row, lane]


@inlined
def _load(block: Array, vector: int, rows: Array, columns: Array, place: int) -> None:
    """Fill these rows of one vector from the rows of `columns`, from this place on."""
    for at in range(len(rows)):
        row = vector * block.shape[1] + rows[at]
        copy_lanes(columns, at * columns.shape[1] + place, block, row * LANES)


@compiled
def play_deals(
    schedule: Array,
    block: Array,
    first: int,
    count: int,
    cycle: int,
    hands: Array,
    into: Destination,
    stop: Array,
) -> int:
    """Play `count` deals from number `first` on. `hands` is empty if they are to be shuffled."""
    width = len(block) * LANES
    turns = np.arange(cycle + width).astype(np.int16) % np.int16(cycle)
    for done in range(0, count, width):
        if stop[0]:
            return STOPPED
        size = min(count - done, width)
        vectors = _seat_deals(block, first + done, size, hands, done)
        turn = (first + done) % cycle
        for vector in range(vectors):
            at = (vector * block.shape[1] + _CYCLE) * LANES
            copy_lanes(turns, turn + vector * LANES, block, at)
        if not _follow(schedule, block, vectors):
            return _number_at_fault(block)
        _collect(block, size, into.wide_rows, into.wide, into.place + done)
        _collect(block, size, into.small_rows, into.small, into.place + done)
    return DONE


@compiled
def play_listed(
    schedule: Array,
    block: Array,
    numbers: Array,
    cycle: int,
    hands: Array,
    into: Destination,
    stop: Array,
) -> int:
    """As `play_deals`, for deals whose numbers do not follow each other."""
    for done in range(0, len(numbers), len(block) * LANES):
        if stop[0]:
            return STOPPED
        size = min(len(numbers) - done, len(block) * LANES)
        vectors = _seat_deals(block, 0, size, hands, done)
        for at in range(size):
            _put(block, at // LANES, _NUMBER, at % LANES, numbers[done + at])
            block[at // LANES, _CYCLE, at % LANES] = numbers[done + at] % cycle
        if not _follow(schedule, block, vectors):
            return _number_at_fault(block)
        _collect(block, size, into.wide_rows, into.wide, into.place + done)
        _collect(block, size, into.small_rows, into.small, into.place + done)
    return DONE


@compiled
def play_on(schedule: Array, block: Array) -> int:
    """Take the deals that are in a block through a schedule."""
    return DONE if _follow(schedule, block, len(block)) else _number_at_fault(block)


@inlined
def _start_match(
    block: Array, vector: int, lane: int, number: int, live: bool, totals: Array
) -> None:
    _put(block, vector, _NUMBER, lane, number)
    for seat, total in enumerate(totals):
        block[vector, _TOTALS + 2 * seat, lane] = total
        block[vector, _TOTALS + 2 * seat + 1, lane] = total >> 16
    block[vector, _ROUND, lane] = block[vector, _CYCLE, lane] = block[vector, _DUE, lane] = 0
    block[vector, _LIVE, lane] = EVERY_SEAT if live else 0


@compiled
def play_matches(
    schedule: Array,
    block: Array,
    first: int,
    count: int,
    totals: Array,
    into: Destination,
    stop: Array,
) -> int:
    """Play `count` matches from these totals. A lane whose match is over starts the next.

    `into.wide` gets the deals and the totals, and `into.small` the flag `finished` and the winners.
    The rows of any measures follow them.
    """
    wide, small = into.wide, into.small
    lanes = min(len(block), (count + LANES - 1) // LANES) * LANES
    playing = np.arange(lanes)
    for at in range(lanes):
        _start_match(block, at // LANES, at % LANES, first + at, at < count, totals)
    started, ended = lanes, 0
    while ended < count:
        if stop[0]:
            return STOPPED
        if not _follow(schedule, block, lanes // LANES):
            return _number_at_fault(block)
        for at in range(lanes):
            vector, lane = at // LANES, at % LANES
            if block[vector, _OVER, lane]:
                row = into.place + playing[at]
                for seat in range(len(totals)):
                    lower = _wide(block[vector, _TOTALS + 2 * seat, lane]) & 0xFFFF
                    wide[1 + seat, row] = lower | (
                        _wide(block[vector, _TOTALS + 2 * seat + 1, lane]) << 16
                    )
                wide[0, row] = block[vector, _ROUND, lane]
                small[0, row] = -block[vector, _FINISHED, lane]
                for column in range(1 + len(totals), len(wide)):
                    wide[column, row] = block[vector, into.wide_rows[column], lane]
                for column in range(1, len(small)):
                    small[column, row] = block[vector, into.small_rows[column], lane]
                _start_match(block, vector, lane, first + started, started < count, totals)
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
    address, size = _wide(block.ctypes.data), samples.shape[2] - LANES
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
    `schedule`. `results` is by option, then by each of `rows`, then by world.
    """
    saved = np.empty_like(block)
    flat, flat_saved = block.reshape(-1), saved.reshape(-1)
    for done in range(0, len(hands), len(block) * LANES):
        size = min(len(hands) - done, len(block) * LANES)
        for vector in range(len(block)):
            for row in range(len(position)):
                for lane in range(LANES):
                    block[vector, row, lane] = position[row]
        vectors = _seat_deals(block, first + done, size, hands, done)
        if not _follow(opening, block, vectors):
            return _number_at_fault(block)
        for vector in range(vectors):
            for row in changing:
                at = (vector * block.shape[1] + row) * LANES
                copy_lanes(flat, at, flat_saved, at)
        for option in range(len(options)):
            if stop[0]:
                return STOPPED
            for vector in range(vectors):
                for row in changing:
                    at = (vector * block.shape[1] + row) * LANES
                    copy_lanes(flat_saved, at, flat, at)
                for lane in range(LANES):
                    _put(block, vector, _CARD, lane, options[option])
            if not _follow(schedule, block, vectors):
                return _number_at_fault(block)
            _collect(block, size, rows, results[option], done)
    return DONE
