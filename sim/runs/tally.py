"""The sums from which a run's summary is made."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sim.common.inputs import Attrs
from sim.compiler.record import Array
from sim.compiler.stages import Work, in_batches, stage
from sim.runs.accumulator import RECORD_LIMIT, Accumulator, Exact, make_codes, sums_in
from sim.runs.dealers import copies_among
from sim.runs.job import Job
from sim.runs.kinds.kind import RunKind
from sim.runs.measures import Listed
from sim.runs.outputs import Arrays, Outputs, new_values
from sim.runs.runners import chunks_of, kept
from sim.stats.estimates import Sample, Sums, mean_of

_BATCH = 2**12  # Of deals that were played earlier.


@stage
def _count(_first: int, count: int, codes: Array, cells: Array) -> None:
    for deal in range(count):
        cells[np.uint32(codes[deal])] += 1


@dataclass(frozen=True)
class Tally:
    """The sums of the arrays with these names, and the joint counts of others. Tallies add."""

    names: Sequence[str] = ()
    exact: Exact = field(default_factory=lambda: np.zeros((), object))
    cells: Array = field(default_factory=lambda: np.zeros((), np.int64))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.names or other.names, self.exact + other.exact, self.cells + other.cells)

    def sums(self, name: str) -> Sums:
        return sums_in(self.exact[self.names.index(name)]) if name in self.names else Sums()

    @property
    def unfinished(self) -> int:
        """How many of its matches were cut off; none, in a tally of deals."""
        finished = self.sums("finished")
        return finished.n - finished.total


class Tallier:
    """Makes and reads the tallies of one kind of run."""

    def __init__(self, kind: RunKind) -> None:
        self._kind, layout = kind, kind.layout
        grouped = dict.fromkeys(name for listed in kind.summary for name in listed.grouping)
        self._axes = {name: layout.ranges[name] for name in grouped}
        self._shape = tuple(map(len, self._axes.values()))
        axes = zip(self._axes.items(), np.empty(self._shape, np.int8).strides, strict=True)
        digits = [(layout.places[name], axis.start, stride) for (name, axis), stride in axes]
        self._digits = np.array(digits, np.int64).reshape(-1, 3)
        own = (each.measure for each in kind.summary if not each.grouping)
        arrays = (each.array_name(seat) for each in own for seat in range(kind.seats))
        self._summed = list(dict.fromkeys(arrays))

    def after(self, filling: Sequence[Work], values: Array, batch: int) -> Callable[..., Tally]:
        """What tallies a chunk, whose batches these stages put into `values`."""
        accumulator, cells = Accumulator(len(self._summed)), np.zeros(self._shape, np.int64)
        rows, codes = [self._kind.layout.places[n] for n in self._summed], new_values(1, batch)
        counting = make_codes(values, self._digits, codes), _count(codes[0], cells.reshape(-1))
        work = in_batches(batch, [*filling, *counting, accumulator.adding_rows(values, rows)])

        def tally(first: int, count: int) -> Tally:
            accumulator.clear()
            cells.fill(0)
            work(first, count)
            return Tally(self._summed, accumulator.exact()[:, 0], cells.copy())

        return tally

    def tally(self, outputs: Outputs) -> Tally:
        values = outputs.layout.values(_BATCH)
        tally = self.after(outputs.fetching(values), values, _BATCH)
        return sum((tally(*part) for part in chunks_of(outputs.size, RECORD_LIMIT - 1)), Tally())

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
                yield name, tally.sums(measure.array_name(seat))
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


def _tallying(job: Job, batch: int) -> Callable[..., Tally]:
    values = job.kind.layout.values(batch)
    return tallier_of(job.kind).after(job.playing(values, batch), values, batch)


def tally_chunk(job: Job, first: int, count: int) -> Tally:
    """Play these deals or matches, and keep only their tally."""
    return kept(_tallying, job, min(count, job.batch_size))(first, count)
