"""A measure is a whole number in each deal or match, of the table or of each seat."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from sim.compiler.record import Array
from sim.compiler.stages import Work, stage
from sim.runs.outputs import Arrays, Layout
from sim.stats.estimates import RATE, Bounds

Weights = tuple[int, ...]  # One for each seat, or just one for a measure of the whole table.
Formula = Callable[..., np.ndarray]

_MOST_TABULATED = 256


@stage
def _add_rows(_first: int, count: int, rows: Array, weights: Array, totals: Array) -> None:
    for at in range(len(weights)):
        weight = np.int32(weights[at])
        for deal in range(count if weight else 0):
            totals[deal] += rows[at, deal] * weight


@stage
def _add_looked_up(
    _first: int, count: int, row: Array, least: int, table: Array, totals: Array
) -> None:
    for deal in range(count):
        totals[deal] += table[np.uint32(row[deal] - least)]


def shared_out(most: int) -> Callable[[Weights], Bounds]:
    """The bounds of something of which the seats together get at most this much."""
    return lambda weights: Bounds(min(0, *weights), max(0, *weights)) * most


@dataclass(frozen=True, eq=False)
class Measure:
    """Without a `formula` it is the column `reads`.

    A formula takes the arrays that it `reads`, and for a measure `by_seat`, the seat after them.
    """

    reads: str  # Names, with spaces between.
    limits: Bounds | Callable[[Weights], Bounds] = RATE  # Of one, or of a weighted sum over seats.
    formula: Formula | None = None
    _: KW_ONLY
    by_seat: bool = False
    divisor: int = 1

    def bounds(self, weights: Weights = (1,)) -> Bounds:
        """What the rules allow. Intervals use it for outcomes that a sample has not met."""
        if callable(self.limits):
            return self.limits(weights)
        return sum((self.limits * weight for weight in weights), Bounds(0, 0, 0))

    def array_name(self, seat: int) -> str:
        """The array that it is, if it has no formula."""
        return f"{self.reads}_{seat}" if self.by_seat else self.reads

    def values(self, arrays: Arrays, seat: int) -> Array:
        if self.formula is None:
            return arrays[self.array_name(seat)]
        read = [arrays[name] for name in self.reads.split()]
        return self.formula(*read, *[seat] * self.by_seat).astype(np.int64)

    def _weighted(self, arrays: Arrays, weights: Weights) -> Array:
        return sum(
            (w * self.values(arrays, seat) for seat, w in enumerate(weights)), np.zeros(1, int)
        )

    def adding(self, layout: Layout, values: Array, weights: Weights, totals: Array) -> Work:
        """What adds the weighted measure of each deal in a batch's values to its total."""
        if self.formula is None:
            rows = values[layout.places[self.array_name(0)] :]
            return _add_rows(rows, np.array(weights, np.int64), totals)
        read = {name: values[layout.places[name]] for name in self.reads.split()}
        if (possible := layout.ranges.get(self.reads)) and len(possible) <= _MOST_TABULATED:
            table = self._weighted({self.reads: np.array(possible)}, weights)
            return _add_looked_up(read[self.reads], possible.start, table, totals)

        def add(_first: int, count: int) -> None:
            totals[:count] += self._weighted({n: row[:count] for n, row in read.items()}, weights)

        return add


@dataclass(frozen=True)
class Listed:
    """A measure as a summary lists it: a row for each seat, or for each value of the column `by`.

    `among` is a measure that says which deals count.
    """

    name: str
    measure: Measure
    by: str = ""
    labels: Sequence[str] = ()
    among: Measure | None = None

    @property
    def grouping(self) -> list[str]:
        """The arrays whose joint counts give it; none if an array's own sums do."""
        return [] if self.measure.formula is None else self.reads

    @property
    def reads(self) -> list[str]:
        return f"{self.measure.reads} {self.by} {self.among.reads if self.among else ''}".split()
