"""Sorts the records of `measure` into their groups, and adds each group up.

A group's *code* has a digit for each key, the first key's first, and counts from 1. A record that
`where` leaves out has the code 0.
"""

import collections
import functools
import math
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from sim.common.errors import SimError
from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.measuring.compiled_query import CompiledQuery, QueryColumn
from sim.runs.accumulator import Accumulator, add_digit
from sim.runs.dealers import FromFile
from sim.runs.job import Job
from sim.runs.kinds.kind import STATUS
from sim.runs.outputs import Outputs
from sim.runs.runners import chunks_of
from sim.stats.estimates import Clusters

MOST_GROUPS = 10_000
_SLOT_BITS = 15  # The hash table then stays under a third full.
_BATCH = 2**12
_PADDING = 32  # Rows whose length is a power of two would crowd each other out of the cache.


@dataclass
class Group:
    """What is kept of the records that share their keys."""

    sums: list[Clusters]  # For each measure.
    # Of the boards that a file repeats: the records of each, and the part of the sum of squared
    # counts that their rows gave.
    records_by_board: collections.Counter[int] = field(default_factory=collections.Counter)
    repeated_squares: int = 0

    def add(self, other: "Group") -> None:
        self.sums = [own + more for own, more in zip(self.sums, other.sums, strict=True)]
        self.records_by_board.update(other.records_by_board)
        self.repeated_squares += other.repeated_squares

    @property
    def copies(self) -> float:
        """How many of its own rows count as one, because they are the same board."""
        by_row = self.sums[0].records.squares
        repeated = sum(count**2 for count in self.records_by_board.values())
        return (by_row - self.repeated_squares + repeated) / by_row


Groups: TypeAlias = dict[int, Group]  # By their codes.


def _strides(keys: list[QueryColumn]) -> list[int]:
    sizes = [len(key.values) for key in keys]
    return [math.prod(sizes[at + 1 :]) for at in range(len(keys))]


def values_in(code: int, keys: list[QueryColumn]) -> list[int]:
    """The value of each key in this group."""
    pairs = zip(keys, _strides(keys), strict=True)
    return [key.values[(code - 1) // stride % len(key.values)] for key, stride in pairs]


def _too_many() -> SimError:
    return SimError(
        f"by gives too many groups; {MOST_GROUPS:,} is the most. Take fewer keys or coarser ones, "
        "such as score // 5."
    )


@compiled
def _number_groups(codes: Array, slots: Array, code_of: Array, met: int, groups: Array) -> int:
    """Number the codes from 1, as they turn up. Returns how many have, or −1 for too many.

    `slots` is a hash table of those numbers, with linear probing, and 0 for an empty slot.
    """
    for at in range(len(codes)):
        code = codes[at]
        hashed = np.uint64(code) * np.uint64(0x9E37_79B9_7F4A_7C15)  # Fibonacci hashing.
        slot = hashed >> np.uint64(64 - _SLOT_BITS)
        while slots[slot] and code_of[slots[slot]] != code:
            slot = (slot + np.uint64(1)) % np.uint64(2**_SLOT_BITS)
        if code and not slots[slot]:
            if met == MOST_GROUPS:
                return -1
            met += 1
            slots[slot], code_of[met] = met, code
        groups[at] = slots[slot]
    return met


@compiled
def _list_counted(groups: Array, size: int, places: Array, deals: Array) -> int:
    """List the records that have a group, deal by deal. No branch can be mispredicted."""
    flat, (records, width), listed = groups.reshape(-1), groups.shape, np.uint64(0)
    for deal in range(size):
        for record in range(records):
            place = np.uint32(record * width + deal)
            places[listed], deals[listed] = place, deal
            listed += np.uint64(flat[place] != 0)
    return int(listed)


def _rows(query: CompiledQuery, outputs: Outputs, column: object) -> Array:
    """A column's values, with a row for each record of a deal."""
    rows, first = outputs.find(f"{column}_0")
    return rows[first : first + query.entries]


class _Sorter:
    """Gives each record of a batch its group's number, which is the code if few are possible."""

    def __init__(self, query: CompiledQuery, outputs: Outputs) -> None:
        self._query, self._rows = query, functools.partial(_rows, query, outputs)
        self.groups = np.empty((query.entries, outputs.size), np.uint16)
        self._hashing = query.possible_groups > MOST_GROUPS
        self._codes = np.empty(self.groups.shape, np.int64) if self._hashing else self.groups
        self.code_of = np.arange(min(query.possible_groups, MOST_GROUPS) + 1)
        self._slots, self._met = np.zeros(2**_SLOT_BITS, np.uint16), 0

    def sort(self, size: int) -> None:
        keys, codes = self._query.keys, self._codes
        codes[:] = 1
        for at, (key, stride) in enumerate(zip(keys, _strides(keys), strict=True)):
            add_digit(self._rows(at).reshape(-1), key.least, stride, codes.reshape(-1))
        if self._query.source.where:
            codes *= self._rows(STATUS).view(np.uint8)
        if self._hashing:
            codes[:, size:] = 0
            table = self._slots, self.code_of, self._met
            self._met = _number_groups(codes.reshape(-1), *table, self.groups.reshape(-1))
            if self._met < 0:
                raise _too_many()


def _note_repeats(groups: Array, deals: Array, boards: Array, noted: dict[int, Group]) -> None:
    """Note the records of repeated boards. Each record has its group's number and its deal."""
    repeated = boards[deals] >= 0
    pairs, counts = np.unique([groups[repeated], deals[repeated]], axis=1, return_counts=True)
    for (number, deal), count in zip(pairs.T.tolist(), counts.tolist(), strict=True):
        noted[number].records_by_board[int(boards[deal])] += count
        noted[number].repeated_squares += count**2


class Grouper:
    """Adds up some series of values, by the keys of a job's query, a batch of deals at a time."""

    def __init__(self, job: Job, batch: int, series: int) -> None:
        self._dealer, self._series = job.dealer, range(series)
        self.outputs = job.kind.layout.empty(batch + _PADDING)  # To be played into.
        self._sorter = _Sorter(job.kind.queries[-1], self.outputs)
        records = self._sorter.groups.size
        self._places, self._deals = np.empty(records, np.uint32), np.empty(records, np.uint16)
        self._accumulator = Accumulator(series, len(self._sorter.code_of))
        self._found = collections.defaultdict[int, Group](lambda: Group([]))

    def add(self, values: list[Array], first: int, size: int) -> None:
        """The deals that are in `outputs`. Each series is laid out as a column's rows are there."""
        self._sorter.sort(size)
        counted = _list_counted(self._sorter.groups, size, self._places, self._deals)
        groups, places = self._sorter.groups.reshape(-1), self._places[:counted]
        self._accumulator.add_records(values, groups, places, self._deals[:counted])
        if isinstance(self._dealer, FromFile):
            boards = self._dealer.repeated_boards[first : first + size]
            _note_repeats(groups[places], self._deals[:counted], boards, self._found)

    def groups(self) -> Groups:
        for number in self._accumulator.groups_met():
            self._found[number].sums = [
                self._accumulator.clusters(at, number) for at in self._series
            ]
        return {int(self._sorter.code_of[number]): each for number, each in self._found.items()}


def measure_rows(query: CompiledQuery, outputs: Outputs) -> list[Array]:
    """The values of each of the query's measures, without a copy."""
    columns = range(len(query.keys), len(query.columns))
    return [_rows(query, outputs, column).reshape(-1) for column in columns]


def group_chunk(job: Job, first: int, count: int) -> Groups:
    """Play these deals, and keep only the sums of the job's query."""
    query = job.kind.queries[-1]
    grouper = Grouper(job, min(count, _BATCH), len(query.source.measures))
    values = measure_rows(query, grouper.outputs)
    for start, size in chunks_of(count, _BATCH, first):
        job.play(start, size, grouper.outputs)
        grouper.add(values, start, size)
    return grouper.groups()


def merge(groups: Groups, more: Groups) -> None:
    for code, group in more.items():
        if groups.setdefault(code, group) is not group:
            groups[code].add(group)
    if len(groups) > MOST_GROUPS:
        raise _too_many()
