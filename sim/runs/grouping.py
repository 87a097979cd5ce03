"""Sorts the records of `measure` into their groups, and adds each group up.

A group's *code* has a digit for each key, the first key's first.
"""

import collections
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from sim.common.errors import SimError
from sim.compiler.record import Array
from sim.compiler.stages import DONE, Work, in_batches, stage
from sim.measuring.compiled_query import QueryColumn
from sim.runs.accumulator import DEAL, GROUP, PLACE, Accumulator, Exact, clusters_in, make_codes
from sim.runs.dealers import FromFile
from sim.runs.job import Job
from sim.runs.kinds.kind import STATUS, RunKind
from sim.runs.outputs import new_values
from sim.runs.runners import kept
from sim.stats.estimates import Clusters

MOST_GROUPS = 10_000
_SLOT_BITS = 15  # The hash table then stays under a third full.


class Group(NamedTuple):
    """What is known of the records that share their keys."""

    sums: list[Clusters]  # For each measure.
    copies: float  # How many of its own rows count as one, because they are the same board.


Groups: TypeAlias = dict[int, Group]  # By their codes.


@dataclass
class Grouped:
    """The sums of some deals, by group."""

    codes: Array  # In order.
    exact: Exact  # By series and group.
    # Of the boards that a file repeats: the records by code and board, and by code the part of the
    # sum of squared counts that their rows gave.
    repeated: collections.Counter[tuple[int, int]]
    repeated_squares: collections.Counter[int]

    def add(self, more: "Grouped") -> "Grouped":
        """Add another chunk's to these."""
        codes = np.union1d(self.codes, more.codes)
        if len(codes) > MOST_GROUPS:
            _too_many()
        exact = np.zeros((len(self.exact), len(codes), self.exact.shape[2]), object)
        exact[:, codes.searchsorted(self.codes)] = self.exact
        exact[:, codes.searchsorted(more.codes)] += more.exact
        self.codes, self.exact = codes, exact
        self.repeated.update(more.repeated)
        self.repeated_squares.update(more.repeated_squares)
        return self

    def groups(self) -> Groups:
        by_board, groups = collections.Counter[int](), Groups()
        for (code, _), count in self.repeated.items():
            by_board[code] += count**2
        for at, code in enumerate(self.codes.tolist()):
            sums = list(map(clusters_in, self.exact[:, at]))
            by_row = sums[0].records.squares
            copies = (by_row - self.repeated_squares[code] + by_board[code]) / by_row
            groups[code] = Group(sums, copies)
        return groups


Grouper: TypeAlias = Callable[[int, int], Grouped]  # Of a chunk.


def _strides(keys: list[QueryColumn]) -> list[int]:
    sizes = [len(key.values) for key in keys]
    return [math.prod(sizes[at + 1 :]) for at in range(len(keys))]


def values_in(code: int, keys: list[QueryColumn]) -> list[int]:
    """The value of each key in this group."""
    pairs = zip(keys, _strides(keys), strict=True)
    return [key.values[code // stride % len(key.values)] for key, stride in pairs]


def _too_many(_outcome: int = 0) -> NoReturn:
    raise SimError(
        f"by gives too many groups; {MOST_GROUPS:,} is the most. Take fewer keys or coarser ones, "
        "such as score // 5."
    )


@stage
def _list_counted(
    _first: int, count: int, statuses: Array, codes: Array, records: Array, size: Array
) -> None:
    """List the records that `where` keeps, deal by deal. No branch can be mispredicted."""
    listed = np.uint64(0)
    for deal in range(count):
        for entry in range(len(codes)):
            records[listed, GROUP] = codes[entry, deal]
            records[listed, DEAL] = deal
            records[listed, PLACE] = entry * codes.shape[1] + deal
            listed += np.uint64(statuses[entry, deal] != 0)
    size[0] = listed


@stage
def _number_groups(
    _first: int, _count: int, codes: Array, records: Array, size: Array, slots: Array, met: Array
) -> int:
    """Where too many codes are possible, number the groups from 1 as they turn up.

    `met` has how many have, and then their codes. `slots` is a hash table of their numbers, with
    linear probing, and 0 for an empty slot.
    """
    for record in range(size[0]):
        code = codes[records[record, PLACE]]
        hashed = np.uint64(code) * np.uint64(0x9E37_79B9_7F4A_7C15)  # Fibonacci hashing.
        slot = hashed >> np.uint64(64 - _SLOT_BITS)
        while slots[slot] and met[slots[slot]] != code:
            slot = (slot + np.uint64(1)) % np.uint64(2**_SLOT_BITS)
        if not slots[slot]:
            if met[0] == MOST_GROUPS:
                return MOST_GROUPS
            met[0] += 1
            slots[slot], met[met[0]] = met[0], code
        records[record, GROUP] = slots[slot]
    return DONE


def first_rows(kind: RunKind) -> list[int]:
    """Where each of the query's measures starts in a batch's values, with a row for each record."""
    query = kind.queries[-1]
    return [kind.layout.places[f"{at}_0"] for at in range(len(query.keys), len(query.columns))]


class Grouping:
    """Adds up some series by the keys of a job's query, which are in a batch's `values`."""

    def __init__(self, job: Job, values: Array, batch: int) -> None:
        self._job, self._values, self._batch = job, values, batch
        self._query = query = job.kind.queries[-1]
        self._hashing = query.possible_groups > MOST_GROUPS
        self._code_of = np.arange(min(query.possible_groups, MOST_GROUPS + 1))
        self._records = np.empty((query.entries * batch, 3), np.int32)
        self._size = np.zeros(1, np.int64)
        self._repeated = collections.Counter[tuple[int, int]]()
        self._repeated_squares = collections.Counter[int]()

    def _listing(self) -> Iterator[Work]:
        query, places = self._query, self._job.kind.layout.places
        keys = enumerate(zip(query.keys, _strides(query.keys), strict=True))
        digits = [(places[f"{at}_0"], key.least, stride) for at, (key, stride) in keys]
        codes = new_values(query.entries, self._batch, np.int64 if self._hashing else np.int32)
        yield make_codes(self._values, np.array(digits, np.int64).reshape(-1, 3), codes)
        listed = self._records, self._size
        yield _list_counted(self._values[places[f"{STATUS}_0"] :], codes, *listed)
        if self._hashing:
            table = np.zeros(2**_SLOT_BITS, np.uint16), self._code_of
            yield _number_groups(codes.reshape(-1), *listed, *table).explained_by(_too_many)
        if isinstance(self._job.dealer, FromFile):
            boards = self._job.dealer.repeated_boards
            yield lambda first, _count: self._note_repeats(boards[first:])

    def _note_repeats(self, boards: Array) -> None:
        records = self._records[: self._size[0]]
        repeated = records[boards[records[:, DEAL]] >= 0]
        pairs, counts = np.unique(repeated[:, [GROUP, DEAL]], axis=0, return_counts=True)
        for (number, deal), count in zip(pairs.tolist(), counts.tolist(), strict=True):
            code = int(self._code_of[number])
            self._repeated[code, int(boards[deal])] += count
            self._repeated_squares[code] += count**2

    def after(self, playing: Sequence[Work], series: Array, rows: Sequence[int]) -> Grouper:
        """These stages fill `values`, and `series`, in which each starts at one of `rows`."""
        accumulator = Accumulator(len(rows), len(self._code_of))
        adding = accumulator.adding_records(series, rows, self._records, self._size)
        work = in_batches(self._batch, [*playing, *self._listing(), adding])

        def group(first: int, count: int) -> Grouped:
            accumulator.clear()
            self._repeated, self._repeated_squares = collections.Counter(), collections.Counter()
            work(first, count)
            met = accumulator.groups_met()
            met = met[self._code_of[met].argsort()]
            exact = accumulator.exact(met)
            return Grouped(self._code_of[met], exact, self._repeated, self._repeated_squares)

        return group


def _grouper(job: Job, batch: int) -> Grouper:
    values = job.kind.layout.values(batch)
    playing = job.playing(values, batch)
    return Grouping(job, values, batch).after(playing, values, first_rows(job.kind))


def group_chunk(job: Job, first: int, count: int) -> Grouped:
    """Play these deals, and keep only the sums of the job's query."""
    return kept(_grouper, job, min(count, job.batch_size))(first, count)
