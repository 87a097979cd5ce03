"""Exact sums by group, with the deal as the unit: the tally of `measure`."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from sim.common.errors import SimError
from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.measuring.sheet import Answer, Sheet
from sim.runs.dealers import FromFile
from sim.runs.job import Job
from sim.runs.kinds.kind import STATUS
from sim.runs.outputs import Outputs
from sim.runs.runners import chunks_of
from sim.stats.estimates import Clusters, Sums

MOST_GROUPS = 10_000
_SLOTS = 2**15  # Of the hash table, which so stays under a third full.
_BATCH = 2**12
_MOST_AT_ONCE = 7 * _BATCH  # Deals whose sums fit the bits that they are given.
_PADDING = 32  # Lines whose length is a power of two would crowd each other out of the cache.
_DEAL, _COUNT, _TOTAL, _COUNTS, _SUM, _PRODUCTS, _SQUARES, _ROUGH = range(8)


@dataclass
class Group:
    """What is kept of the records that share their keys."""

    # A line for each measure: deals, records, and the four sums of `Clusters`.
    sums: np.ndarray = field(default_factory=lambda: np.zeros((), object))
    # Of the boards that a file repeats: the records of each, and the part of the sum of squared
    # counts that their rows gave.
    records_by_board: Counter[int] = field(default_factory=Counter)
    repeated_squares: int = 0

    def add(self, other: "Group") -> None:
        self.sums = self.sums + other.sums
        self.records_by_board.update(other.records_by_board)
        self.repeated_squares += other.repeated_squares

    @property
    def copies(self) -> float:
        """How many of its own rows count as one, because they are the same board."""
        by_row = clusters_of(self, 0).records.squares
        repeated = sum(count**2 for count in self.records_by_board.values())
        return (by_row - self.repeated_squares + repeated) / by_row


Groups: TypeAlias = dict[int, Group]  # By their codes.


@compiled
def _add_digits(lines: Array, size: int, least: int, stride: int, codes: Array) -> None:
    for entry in range(len(codes)):
        line, code = lines[entry], codes[entry]
        for deal in range(size):
            code[deal] += codes.dtype.type(line[deal] - least) * codes.dtype.type(stride)


@compiled
def _find_groups(codes: Array, size: int, slots: Array, found: Array, groups: Array) -> bool:
    """Number the codes from 1, as they turn up; 0 stays 0. False if there are too many.

    `slots` is a hash table of places in `found`, which lists the codes after how many they are.
    """
    for entry in range(len(codes)):
        for deal in range(size):
            code = codes[entry, deal]
            slot = np.uint64(code) * np.uint64(0x9E37_79B9_7F4A_7C15) >> np.uint64(49)
            while slots[slot] and found[slots[slot]] != code:
                slot = slot + np.uint64(1) & np.uint64(_SLOTS - 1)
            if code and not slots[slot]:
                if found[0] == MOST_GROUPS:
                    return False
                found[0] += 1
                slots[slot], found[found[0]] = found[0], code
            groups[entry, deal] = slots[slot]
    return True


@compiled
def _list_counted(groups: Array, size: int, places: Array, deals: Array) -> int:
    """Where the records that have a group are, deal by deal. No branch can be mispredicted."""
    flat, (entries, room), n = groups.reshape(-1), groups.shape, np.uint64(0)
    for deal in range(size):
        for entry in range(entries):
            place = np.uint32(entry * room + deal)
            places[n], deals[n] = place, deal
            n += np.uint64(flat[place] != 0)
    return int(n)


@compiled
def _add_records(groups: Array, values: Array, places: Array, deals: Array, sums: Array) -> None:
    """A group keeps its count and total in the deal at hand, and each record adds what it changes.

    The deals, the records and the counts' squares share one number, with 20 bits for the first two.
    The totals' squares may wrap round. A rough sum of them then tells how often they did.
    """
    flat = sums.reshape(-1)
    for at in range(len(places)):
        own = flat[np.uint64(groups[places[at]]) * np.uint64(8) :]
        value, deal = np.int64(values[places[at]]), np.int64(deals[at]) + 1
        again = -np.int64(own[_DEAL] == deal)
        count, total = (own[_COUNT] & again) + 1, (own[_TOTAL] & again) + value
        own[_DEAL], own[_COUNT], own[_TOTAL] = deal, count, total
        own[_COUNTS] += (2 * count - 1 << 40) + (1 << 20) + 1 + again
        own[_SUM] += value
        own[_PRODUCTS] += total + value * (count - 1)
        wrapping = np.uint64(value) * np.uint64(2 * total - value)
        own[_SQUARES] = np.uint64(own[_SQUARES]) + wrapping
        own[_ROUGH] += np.int64(float(value) * float(2 * total - value) * 2.0**-24)


def _unpacked(sums: Array) -> np.ndarray:
    counts, plain = sums[..., _COUNTS], sums[..., _SUM:_ROUGH]
    wraps = np.rint(sums[..., _ROUGH] / 2.0**40 - sums[..., _SQUARES] / 2.0**64).astype(np.int64)
    exact = np.dstack([counts % 2**20, (counts >> 20) % 2**20, counts >> 40, plain]).astype(object)
    exact[..., -1] += wraps.astype(object) << 64
    return exact


def _too_many() -> SimError:
    return SimError(
        f"by gives too many groups; {MOST_GROUPS:,} is the most. Take fewer keys or coarser ones, "
        "such as score // 5."
    )


def keys_of(sheet: Sheet) -> list[Answer]:
    return [sheet.answers[each] for each in sheet.question.by]


def _strides(keys: Sequence[Answer]) -> list[int]:
    """A group's code has a digit for each key, the first key's first."""
    sizes = [key.most - key.least + 1 for key in keys]
    if math.prod(sizes) >= 2**63:
        raise SimError("by could give too many groups. Take fewer keys, or small whole numbers.")
    return [math.prod(sizes[at + 1 :]) for at in range(len(keys))]


def values_in(code: int, keys: Sequence[Answer]) -> list[int]:
    pairs = zip(keys, _strides(keys), strict=True)
    return [code // stride % (key.most - key.least + 1) + key.least for key, stride in pairs]


def _lines(outputs: Outputs, name: object, entries: int) -> Array:
    lines, at = outputs.find(f"{name}_0")
    return lines[at : at + entries]


def _count_repeats(codes: Array, deals: Array, boards: Array, total: Groups) -> None:
    """Note the records of repeated boards. Each record has its group's code and its row."""
    repeated = boards[deals] >= 0
    rows, counts = np.unique([codes[repeated], deals[repeated]], axis=1, return_counts=True)
    pairs = zip(rows[0].tolist(), boards[rows[1]].tolist(), strict=True)
    for (code, board), count in zip(pairs, counts.tolist(), strict=True):
        if code not in total:
            total[code] = Group()
        total[code].records_by_board[board] += count
        total[code].repeated_squares += count**2


def group_chunk(job: Job, first: int, count: int) -> Groups:
    """Play these deals, and keep only the sums of the job's question."""
    sheet, room = job.kind.sheets[-1], min(count, _BATCH) + _PADDING
    keys, measures, entries = keys_of(sheet), len(sheet.question.measures), sheet.entries
    outputs, total = job.kind.layout.empty(room), Groups()
    status, *answers = (
        _lines(outputs, name, entries) for name in (STATUS, *range(len(keys) + measures))
    )
    # A code counts from 1. Where few are possible, it is its group's number.
    possible = math.prod(key.most - key.least + 1 for key in keys)
    groups = np.empty((entries, room), np.uint16)
    codes = groups if possible <= MOST_GROUPS else np.empty(groups.shape, np.int64)
    slots, found = np.zeros(_SLOTS, np.uint16), np.arange(min(possible, MOST_GROUPS) + 1)
    places, deals = np.empty(groups.size, np.uint32), np.empty(groups.size, np.uint16)
    sums = np.zeros((measures, len(found), 8), np.int64)
    for part, length in chunks_of(count, _MOST_AT_ONCE, first):
        sums[:] = 0
        for start, size in chunks_of(length, _BATCH, part):
            job.play(start, size, outputs)
            codes[:], sums[..., _DEAL] = 1, 0
            for key, stride, lines in zip(keys, _strides(keys), answers, strict=False):
                _add_digits(lines, size, key.least, stride, codes)
            if sheet.question.where:
                codes *= status.view(np.uint8)
            if codes is not groups and not _find_groups(codes, size, slots, found, groups):
                raise _too_many()
            counted = places[: _list_counted(groups, size, places, deals)]
            for lines, own in zip(answers[len(keys) :], sums, strict=True):
                _add_records(groups.reshape(-1), lines.reshape(-1), counted, deals, own)
            if isinstance(job.dealer, FromFile):
                boards = job.dealer.repeated_boards[start : start + size]
                counted_codes = found[groups.reshape(-1)[counted]] - 1
                _count_repeats(counted_codes, deals[: len(counted)], boards, total)
        used = np.flatnonzero(sums[0, :, _COUNTS])
        exact = _unpacked(sums[:, used]).swapaxes(0, 1)
        merge(total, dict(zip((found[used] - 1).tolist(), map(Group, exact), strict=True)))
    return total


def merge(groups: Groups, more: Groups) -> None:
    for code, group in more.items():
        groups.setdefault(code, Group()).add(group)
    if len(groups) > MOST_GROUPS:
        raise _too_many()


def clusters_of(group: Group, measure: int) -> Clusters:
    deals, records, squares, total, products, squared = group.sums[measure]
    return Clusters(Sums(deals, records, squares), Sums(deals, total, squared), products)
