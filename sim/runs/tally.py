"""Exact sums. Compiled code adds up each chunk, and chunks merge as Python's integers."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sim.common.inputs import Attrs
from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.runs.dealers import copies_in
from sim.runs.job import Job
from sim.runs.kinds.kind import Kind
from sim.runs.measures import Listed
from sim.runs.outputs import Lines, Outputs
from sim.runs.runners import chunks_of
from sim.stats.estimates import Sample, Sums, mean_of

_BATCH = 2**15  # Deals played between tallies; their columns stay in the processor's cache.
_HALF = 20  # Bits. Numbers of up to 40 are squared in two halves, and nothing overflows.
MOST_IN_LINE, MOST_AT_ONCE = 2 ** (2 * _HALF), 2 ** (62 - 2 * _HALF)
_BIN_BITS = 5  # A histogram has 32 bins.


@compiled
def _add_to_histograms(lines: Array, size: int, histograms: Array) -> None:
    """A value's bin is a hash of its magnitude, so that swapping two players changes no count."""
    for at in range(len(lines)):
        line, histogram = lines[at], histograms[at]
        for deal in range(size):
            hashed = np.uint64(abs(line[deal])) * np.uint64(0x9E37_79B9_7F4A_7C15)
            histogram[hashed >> np.uint64(64 - _BIN_BITS)] += 1


@compiled
def _add_up_large(lines: Array, first: int, size: int, parts: Array, totals: Array) -> None:
    cycle = totals.shape[1]
    for at in range(len(lines)):
        line, uppers, mixed, lowers = lines[at], 0, 0, 0
        for place in range(cycle):
            totals[at, (first + place) % cycle] += line[place:size:cycle].sum()
        for deal in range(size):
            value = line[deal]
            upper, lower = abs(value) >> _HALF & 2**_HALF - 1, abs(value) & 2**_HALF - 1
            uppers += upper * upper
            mixed += upper * lower
            lowers += lower * lower
            line[deal] = 0
        for part, found in enumerate((uppers, mixed, lowers)):
            parts[at, part] += found


class Adder:
    """The sums of lines of large numbers, `MOST_AT_ONCE` of each, by place in a cycle."""

    def __init__(self, lines: int, cycle: int = 1, *, histograms: bool = True) -> None:
        self._histograms = np.zeros((lines, 2**_BIN_BITS if histograms else 0), np.int64)
        self._parts, self.totals = (np.zeros((lines, n), np.int64) for n in (3, cycle))
        self._n = 0

    def take(self, lines: Array, size: int, first: int = 0) -> None:
        """Add the first `size` numbers of each line, and clear them."""
        self._n += size
        assert self._n <= MOST_AT_ONCE
        if self._histograms.size:
            _add_to_histograms(lines, size, self._histograms)
        _add_up_large(lines, first, size, self._parts, self.totals)

    def sums(self, at: int) -> Sums:
        uppers, mixed, lowers = self._parts[at].tolist()
        squares = (uppers << 2 * _HALF) + (mixed << _HALF + 1) + lowers
        histogram = tuple(self._histograms[at].tolist())
        return Sums(self._n, sum(self.totals[at].tolist()), squares, histogram)


@compiled
def _add_up_small(line: Array, size: int) -> tuple[np.int64, np.int64]:
    """Several times as fast, for numbers of 16 bits."""
    total, squares = np.int64(0), np.int64(0)
    for deal in range(size):
        total += line[deal]
        squares += np.int32(np.int32(line[deal]) * np.int32(line[deal]))
    return total, squares


def sums_of(line: Array, *, small: bool = False) -> Sums:
    """Of whole numbers, which are `small` if 16 bits hold them."""
    if small:
        plain, squares = _add_up_small(line, len(line))
        return Sums(len(line), int(plain), int(squares))
    total = Sums()
    for start in range(0, len(line), MOST_AT_ONCE):
        adder = Adder(1, histograms=False)
        part = line[None, start : start + MOST_AT_ONCE].astype(np.int64)
        adder.take(part, part.shape[1])
        total += adder.sums(0)
    return total


@compiled
def _add_axis(line: Array, weight: int, cell: Array) -> None:
    """Move each deal's cell along one axis of a table."""
    for deal in range(len(cell)):
        cell[deal] += cell.dtype.type(line[deal]) * cell.dtype.type(weight)


@compiled
def _count(cell: Array, cells: Array) -> None:
    for deal in range(len(cell)):
        cells[cell[deal]] += 1


@dataclass(frozen=True)
class Tally:
    """The sums of some lines, and the joint counts of others. Tallies add."""

    sums: Mapping[str, Sums] = field(default_factory=dict)
    cells: Array = field(default_factory=lambda: np.zeros((), np.int64))

    def __add__(self, other: "Tally") -> "Tally":
        sums = {name: self.sums.get(name, Sums()) + each for name, each in other.sums.items()}
        return Tally({**self.sums, **sums}, self.cells + other.cells)

    @property
    def unfinished(self) -> int:
        """How many of its matches were cut off; none, in a tally of deals."""
        finished = self.sums.get("finished", Sums())
        return finished.n - finished.total


class Tallier:
    """Makes and reads the tallies of one kind of run."""

    def __init__(self, kind: Kind) -> None:
        self._kind, layout = kind, kind.layout
        grouped = dict.fromkeys(name for listed in kind.summary for name in listed.grouping)
        self._axes = {name: layout.values[name] for name in grouped}
        self._shape = tuple(map(len, self._axes.values()))
        self._weights = np.array(np.empty(self._shape, np.int8).strides)
        self._offset = -int(self._weights @ [axis.start for axis in self._axes.values()])
        self._index = np.uint16 if np.prod(self._shape) <= 2**16 else np.uint32
        own = (each.measure for each in kind.summary if not each.grouping)
        lines = [each.line(seat) for each in own for seat in range(kind.seats)]
        self._summed = {
            name: -(2**15) <= layout.values[name][0] <= layout.values[name][-1] < 2**15
            for name in lines
        }

    def tally(self, outputs: Outputs, size: int | None = None) -> Tally:
        lines, cells = outputs.named(size), np.zeros(self._shape, np.int64)
        count = outputs.size if size is None else size
        cell = np.full(count, np.int64(self._offset).astype(self._index))
        for name, weight in zip(self._axes, self._weights, strict=True):
            _add_axis(lines[name], weight, cell)
        _count(cell, cells.reshape(-1))
        return Tally({n: sums_of(lines[n], small=is_) for n, is_ in self._summed.items()}, cells)

    def _rows(
        self, listed: Listed, tally: Tally, cells: Lines, times: Array
    ) -> Iterator[tuple[str, Sums]]:
        measure = listed.measure
        if listed.among:
            times = times * (listed.among.values(cells, 0) != 0)
        groups = {"": times}
        if listed.by:
            axis = self._axes[listed.by]
            labels = zip(listed.labels or axis, axis, strict=True)
            groups = {f"_{label}": times * (cells[listed.by] == at) for label, at in labels}
        for seat in range(self._kind.seats if measure.by_seat else 1):
            name = f"{listed.name}_{seat}" if measure.by_seat else listed.name
            if not listed.grouping:
                yield name, tally.sums[measure.line(seat)]
                continue
            values = measure.values(cells, seat)
            for label, n in groups.items():
                yield name + label, Sums(int(n.sum()), int(n @ values), int(n @ values**2))

    def summary(self, tally: Tally, attrs: Attrs) -> pd.DataFrame:
        """A row for each measure, but those that no deal could show."""
        places = np.nonzero(tally.cells)
        axes = zip(self._axes.items(), places, strict=True)
        cells = {name: place + axis.start for (name, axis), place in axes}
        rows = {
            name: mean_of(
                Sample(sums, each.measure.bounds(), each.measure.divisor, copies_in(attrs))
            )
            for each in self._kind.summary
            for name, sums in self._rows(each, tally, cells, tally.cells[places])
            if sums.n
        }
        frame = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="measure"))
        frame.attrs.update(attrs)
        return frame


tallier_of = functools.lru_cache(maxsize=64)(Tallier)


def tally_chunk(job: Job, first: int, count: int) -> Tally:
    """Play these deals or matches, and keep only their tally."""
    outputs, tallier = job.kind.layout.empty(min(count, _BATCH)), tallier_of(job.kind)
    batches = chunks_of(count, _BATCH, first)
    return sum((tallier.tally(job.play(at, size, outputs), size) for at, size in batches), Tally())
