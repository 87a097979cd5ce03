"""A measure is a whole number in each deal or match, of the table or of each seat."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.runs.outputs import Arrays, Outputs
from sim.stats.estimates import RATE, Bounds

Weights = tuple[int, ...]  # One for each seat, or just one for a measure of the whole table.
Formula = Callable[..., np.ndarray]


@compiled
def _add_rows(rows: Array, first: int, weights: Array, size: int, array: Array) -> None:
    for at in range(len(weights)):
        row, weight = rows[first + at], np.int32(weights[at])
        if weight:
            for deal in range(size):
                array[deal] += np.int32(row[deal]) * weight


@compiled
def _add_looked_up(row: Array, lookup: Array, size: int, array: Array) -> None:
    for deal in range(size):
        array[deal] += lookup[np.uint8(row[deal])]


_as_array = functools.lru_cache(maxsize=1024)(np.array)
_BYTES = np.arange(256).astype(np.int8)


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

    def add(self, outputs: Outputs, size: int, weights: Weights, array: Array) -> None:
        """Add the weighted measure of so many deals to an array of numbers."""
        if self.formula is None:
            _add_rows(*outputs.find(self.array_name(0)), _as_array(weights), size, array)
        elif self.reads in outputs.layout.small:
            rows, at = outputs.find(self.reads)
            _add_looked_up(rows[at], self._lookup(weights), size, array)
        else:
            array[:size] += self._weighted(outputs.named(size), weights)

    @functools.lru_cache(maxsize=1024)  # noqa: B019  Measures last as long as their kinds.
    def _lookup(self, weights: Weights) -> Array:
        return self._weighted({self.reads: _BYTES}, weights)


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
