"""A run's summary. Compiled code adds up each chunk, and chunks merge as exact integers."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sim.engine.lanes.jit import compiled
from sim.engine.lockstep import Array
from sim.games.cards import HAND_SIZE, SEATS
from sim.games.options import PASSES
from sim.games.presets import read_rules
from sim.runs.bounds import bounds_of
from sim.runs.columns import Columns
from sim.runs.job import Job, copies_in
from sim.stats.estimates import Estimate, Sample, Sums, mean_of, rate_of

_BATCH = 2**15  # Deals played between tallies; their columns stay in the processor's cache.
_WIN = 12  # A win shared by one to four seats is a whole number of twelfths.
_QUEEN_AXES = (len(PASSES), SEATS, SEATS, SEATS, 16)  # Pass, dealt, holder, taker, spades.


class Tally:
    """Exact sums for each measure, in the order of the summary. Tallies add."""

    def __init__(self, measures: Mapping[tuple[str, str], Sums] | None = None) -> None:
        self.measures = dict(measures or {})  # By name and kind: "mean", "rate" or "share".

    def __add__(self, other: "Tally") -> "Tally":
        names = {**self.measures, **other.measures}
        zero = Sums()
        return Tally({n: self.measures.get(n, zero) + other.measures.get(n, zero) for n in names})

    def rate(self, name: str, events: Any, n: Any) -> None:
        self.measures[name, "rate"] = Sums(int(n), int(events), int(events))

    def frame(self, attrs: Mapping[str, Any]) -> pd.DataFrame:
        """The summary. A measure that no deal could show has no row."""
        rules, copies = read_rules(attrs["game"], attrs["rules"]), copies_in(attrs)

        def estimate(name: str, kind: str, sums: Sums) -> Estimate:
            if kind == "rate":
                return rate_of(sums.total, sums.n, copies)
            bounds = bounds_of(rules, name.rstrip("_0123"))  # Without its seat.
            return mean_of(Sample(sums, bounds, _WIN if kind == "share" else 1, copies))

        rows = {key[0]: estimate(*key, sums) for key, sums in self.measures.items() if sums.n}
        frame = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="measure"))
        frame.attrs.update(attrs)
        return frame


@compiled
def _add_up(lines: Array, size: int, sums: Array) -> None:
    """Add each line's sum and sum of squares. Its numbers fit in 16 bits."""
    for at in range(len(lines)):
        line, total, squares = lines[at], np.int64(0), np.int64(0)
        for deal in range(size):
            total += line[deal]
            squares += np.int32(np.int32(line[deal]) * np.int32(line[deal]))
        sums[at, 0] += total
        sums[at, 1] += squares


@compiled
def _count(
    small: Array, size: int, lines: Array, weights: Array, offset: int, cells: Array
) -> None:
    """Count the deals in each cell of a table, whose axes are some of the lines."""
    cell = np.full(size, offset, np.uint16)
    for axis in range(len(lines)):
        line, weight = small[lines[axis]], np.int16(weights[axis])
        for deal in range(size):
            cell[deal] += line[deal] * weight
    for deal in range(size):
        cells[cell[deal]] += 1


class _Counter:
    """The running sums of up to 2³¹ deals with one layout."""

    def __init__(self, columns: Columns) -> None:
        self.layout, self.n = columns.layout, 0
        small = self.layout.small
        self.trick_game = "passing" in small
        if self.trick_game:
            axes = [
                "shooter",
                "passing",
                "queen_dealt",
                "queen_holder",
                "queen_taker",
                "holder_spades",
            ]
            self.cells = np.zeros((SEATS + 1, *_QUEEN_AXES), np.int64)
            self.summed = [*(f"tricks_{seat}" for seat in range(SEATS)), "queen_trick"]
        else:
            axes = [name for name in small if name.startswith("eliminated")]
            self.cells = np.zeros((2,) * len(axes), np.int64)
            self.summed = ["survivors"]
        self.axes = np.array([small.index(name) for name in axes])
        self.weights = np.array(self.cells.strides) // self.cells.itemsize
        self.offset = int(self.weights[0]) if self.trick_game else 0  # No shooter is −1.
        self.sums = np.zeros((len(self.layout.wide) + len(self.summed), 2), np.int64)

    def add(self, columns: Columns, size: int) -> None:
        self.n += size
        _add_up(columns.wide, size, self.sums)
        for at, name in enumerate(self.summed, len(columns.wide)):
            _add_up(columns.small[self.layout.small.index(name)][None], size, self.sums[at:])
        _count(columns.small, size, self.axes, self.weights, self.offset, self.cells.reshape(-1))

    def tally(self) -> Tally:
        names = self.layout.wide + self.summed
        means = {
            (n, "mean"): Sums(self.n, *s) for n, s in zip(names, self.sums.tolist(), strict=True)
        }
        if self.trick_game:
            return Tally(means) + _queen_rates(self.cells, self.n)
        return _elimination_rates(self.cells, self.n) + Tally(means)


def _queen_rates(cells: Array, n: int) -> Tally:
    tally = Tally()
    moons = cells.reshape(SEATS + 1, -1).sum(axis=1)[1:]
    tally.rate("moon", moons.sum(), n)
    for seat in range(SEATS):
        tally.rate(f"moon_{seat}", moons[seat], n)
    cells = cells.sum(axis=0)
    for seat, taken in enumerate(np.einsum("pdhts->t", cells)):
        tally.rate(f"takes_queen_{seat}", taken, n)

    held, caught = np.einsum("pdhts->phs", cells), np.einsum("pdhhs->phs", cells)
    tally.rate("holder_takes_queen", caught.sum(), n)
    for seat in range(SEATS):
        tally.rate(f"holder_takes_queen_seat_{seat}", caught[:, seat].sum(), held[:, seat].sum())
    for at, passing in enumerate(PASSES):
        tally.rate(f"holder_takes_queen_pass_{passing}", caught[at].sum(), held[at].sum())
    for spades in range(1, HAND_SIZE + 1):
        name = f"holder_takes_queen_spades_{spades}"
        tally.rate(name, caught[..., spades].sum(), held[..., spades].sum())
    with_pass = cells[1:]
    tally.rate("queen_passed", with_pass.sum() - np.einsum("phhts->", with_pass), with_pass.sum())
    return tally


def _elimination_rates(cells: Array, n: int) -> Tally:
    tally = Tally()
    out = np.indices(cells.shape)
    for seat in range(cells.ndim):
        tally.rate(f"eliminated_{seat}", cells[out[seat] == 1].sum(), n)
    tally.rate("sole_winner", cells[out.sum(axis=0) == cells.ndim - 1].sum(), n)
    return tally


def _exact_sums(values: Array) -> Sums:
    """A match's totals are too large to square in 64 bits, but take few values."""
    pairs: Iterable[tuple[int, int]] = zip(
        *(a.tolist() for a in np.unique(values, return_counts=True)), strict=True
    )
    return sum((Sums(times, times * v, times * v * v) for v, times in pairs), Sums())


def _tally_matches(columns: Mapping[str, Array]) -> Tally:
    tally = Tally()
    for seat in range(SEATS):
        twelfths = np.array([_WIN * (b >> seat & 1) // max(b.bit_count(), 1) for b in range(16)])
        tally.measures[f"won_{seat}", "share"] = _exact_sums(twelfths[columns["winners"]])
    for name in (*(f"total_{seat}" for seat in range(SEATS)), "deals"):
        tally.measures[name, "mean"] = _exact_sums(columns[name])
    tally.rate("finished", columns["finished"].sum(), len(columns["finished"]))
    return tally


def tally_columns(columns: Columns) -> Tally:
    """The tally of deals or matches already played."""
    if "winners" in columns.layout.small:
        return _tally_matches(columns.named())
    counter = _Counter(columns)
    counter.add(columns, columns.size)
    return counter.tally()


def tally_chunk(job: Job, first: int, count: int) -> Tally:
    """Play these deals or matches, and keep only their tally."""
    if job.unit == "matches":
        return tally_columns(job.play(first, count))
    columns = job.layout.empty(min(count, _BATCH))
    counter = _Counter(columns)
    for done in range(0, count, _BATCH):
        size = min(count - done, _BATCH)
        counter.add(job.play(first + done, size, columns), size)
    return counter.tally()
