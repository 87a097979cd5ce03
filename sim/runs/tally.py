"""The sums from which a run's summary is made."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sim.common.inputs import Attrs
from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.runs.accumulator import add_digit, sums_of
from sim.runs.dealers import copies_among
from sim.runs.job import Job
from sim.runs.kinds.kind import RunKind
from sim.runs.measures import Listed
from sim.runs.outputs import Arrays, Outputs
from sim.runs.runners import chunks_of
from sim.stats.estimates import Sample, Sums, mean_of

_BATCH = 2**15  # Deals played between tallies; their columns stay in the processor's cache.


@compiled
def _count(codes: Array, cells: Array) -> None:
    for deal in range(len(codes)):
        cells[codes[deal]] += 1


def _fits_16_bits(values: range) -> bool:
    return values[0] >= -(2**15) and values[-1] < 2**15


@dataclass(frozen=True)
class Tally:
    """The sums of some arrays, and the joint counts of others. Tallies add."""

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

    def __init__(self, kind: RunKind) -> None:
        self._kind, layout = kind, kind.layout
        grouped = dict.fromkeys(name for listed in kind.summary for name in listed.grouping)
        self._axes = {name: layout.values[name] for name in grouped}
        self._shape = tuple(map(len, self._axes.values()))
        self._strides = np.empty(self._shape, np.int8).strides
        self._index = np.uint16 if np.prod(self._shape) <= 2**16 else np.uint32
        own = (each.measure for each in kind.summary if not each.grouping)
        arrays = [each.array_name(seat) for each in own for seat in range(kind.seats)]
        self._fit_16_bits = {name: _fits_16_bits(layout.values[name]) for name in arrays}

    def tally(self, outputs: Outputs, size: int | None = None) -> Tally:
        arrays, cells = outputs.named(size), np.zeros(self._shape, np.int64)
        codes: Array = np.zeros(outputs.size if size is None else size, self._index)
        for (name, axis), stride in zip(self._axes.items(), self._strides, strict=True):
            add_digit(arrays[name], axis.start, stride, codes)
        _count(codes, cells.reshape(-1))
        sums = {
            name: sums_of(arrays[name], fit_16_bits=fits)
            for name, fits in self._fit_16_bits.items()
        }
        return Tally(sums, cells)

    def _rows(
        self, listed: Listed, tally: Tally, cells: Arrays, times: Array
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
                yield name, tally.sums[measure.array_name(seat)]
                continue
            values = measure.values(cells, seat)
            for label, n in groups.items():
                yield name + label, Sums(int(n.sum()), int(n @ values), int(n @ values**2))

    def summary(self, tally: Tally, attrs: Attrs, whole: int = 0) -> pd.DataFrame:
        """A row for each measure that some deal showed. `whole` is an unfinished run's size."""
        places = np.nonzero(tally.cells)
        axes = zip(self._axes.items(), places, strict=True)
        cells = {name: place + axis.start for (name, axis), place in axes}
        rows, deals = {}, int(tally.cells.sum())
        for listed in self._kind.summary:
            bounds, divisor = listed.measure.bounds(), listed.measure.divisor
            for name, sums in self._rows(listed, tally, cells, tally.cells[places]):
                if sums.n:
                    copies = copies_among(attrs, sums.n, of=max(deals, whole))
                    rows[name] = mean_of(Sample(sums, bounds, divisor, copies))
        frame = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="measure"))
        frame.attrs.update(attrs)
        return frame


tallier_of = functools.lru_cache(maxsize=64)(Tallier)


def tally_chunk(job: Job, first: int, count: int) -> Tally:
    """Play these deals or matches, and keep only their tally."""
    outputs, tallier = job.kind.layout.empty(min(count, _BATCH)), tallier_of(job.kind)
    batches = chunks_of(count, _BATCH, first)
    return sum((tallier.tally(job.play(at, size, outputs), size) for at, size in batches), Tally())
