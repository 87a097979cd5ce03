"""The numbers that the engine writes for each deal or match, and how a frame shows them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from sim.compiler.record import Array, Field, Several, Wide
from sim.compiler.stages import Stage, stage
from sim.engine.drivers import aligned_zeros, whole_vectors

_PADDING = 32  # Rows whose length is a power of two would crowd each other out of the cache.
Arrays = Mapping[str, Array]
Shown: TypeAlias = np.ndarray | pd.Categorical | pd.arrays.IntegerArray


def new_values(rows: int, batch: int, dtype: type = np.int32) -> Array:
    """Room for some values of each deal of a batch."""
    return aligned_zeros((rows, whole_vectors(batch) + _PADDING), dtype)


@dataclass(frozen=True)
class Column:
    """A field of the engine's state. One with several entries gives `name_0`, `name_1`, ..."""

    name: str
    field: Field
    entries: int | None = None  # Default: all.
    most: int | None = None  # The highest value at this table. Default: the field's.

    @property
    def values(self) -> range:
        return range(self.field.low, (self.most or self.field.high) + 1)

    @property
    def has_halves(self) -> bool:
        """Whether the engine keeps a value's upper 16 bits in the next row."""
        return isinstance(self.field, Several) and isinstance(self.field.one, Wide)

    @property
    def is_wide(self) -> bool:
        return self.values[-1] > 255

    @functools.cached_property
    def rows(self) -> dict[str, int]:
        if not isinstance(self.field, Several):
            return {self.name: self.field.row}
        rows = self.field.rows[:: 1 + self.has_halves][: self.entries]
        return {f"{self.name}_{at}": row for at, row in enumerate(rows)}

    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        """Its columns in a frame, without a copy where that can be."""
        is_truth = self.field.high - self.field.low == 1
        return {name: arrays[name].view(bool) if is_truth else arrays[name] for name in self.rows}

    def restore(self, shown: Mapping[str, Shown]) -> Arrays:
        """The reverse of `show`."""
        return {name: np.asarray(shown[name]) for name in self.rows}


class Counts(Column):
    """A byte would hold them, but would wrap round in a user's arithmetic."""

    @property
    def is_wide(self) -> bool:
        return True

    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        return {name: arrays[name] for name in self.rows}


@dataclass(frozen=True)
class Labelled(Column):
    """A number that stands for one of some words."""

    labels: Sequence[str] = ()

    @functools.cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(list(self.labels))

    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        codes = arrays[self.name]
        return {self.name: pd.Categorical.from_codes(codes, dtype=self._dtype, validate=False)}

    def restore(self, shown: Mapping[str, Shown]) -> Arrays:
        return {self.name: pd.Categorical(shown[self.name]).set_categories(self.labels).codes}


class SeatOrNobody(Column):
    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        return {self.name: pd.arrays.IntegerArray(arrays[self.name], arrays[self.name] < 0)}

    def restore(self, shown: Mapping[str, Shown]) -> Arrays:
        return {self.name: pd.array(shown[self.name]).to_numpy(np.int8, na_value=self.field.low)}


class Unshown(Column):
    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        return {}

    def restore(self, shown: Mapping[str, Shown]) -> Arrays:
        return {}


@dataclass(frozen=True)
class MeasureColumn(Column):
    """A measure of each record."""

    type: str = "whole"
    divisor: int = 1

    @property
    def is_wide(self) -> bool:
        return self.type != "truth"

    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        if self.type == "fraction":
            return {name: arrays[name] / float(self.divisor) for name in self.rows}
        return {n: arrays[n] if self.is_wide else arrays[n].view(bool) for n in self.rows}

    def restore(self, shown: Mapping[str, Shown]) -> Arrays:
        return {n: np.rint(np.asarray(shown[n]) * float(self.divisor)) for n in self.rows}


@stage
def _join_halves(_first: int, count: int, values: Array, lowers: Array) -> None:
    for at in range(len(lowers)):
        lower, upper = values[lowers[at]], values[len(values) - len(lowers) + at]
        for deal in range(count):
            lower[deal] = (lower[deal] & 0xFFFF) | (upper[deal] << 16)


@stage
def _keep(first: int, count: int, values: Array, arrays: Array, origin: Array) -> None:
    for at in range(len(arrays)):
        source, target = values[at], arrays[at, first - origin[0] :]
        for deal in range(count):
            target[deal] = source[deal]


@stage
def _fetch(first: int, count: int, values: Array, arrays: Array) -> None:
    for at in range(len(arrays)):
        source, target = arrays[at, first:], values[at]
        for deal in range(count):
            target[deal] = source[deal]


class Layout:
    """Where each column's arrays are kept.

    The *values* of a batch are `int32`, with a row for each array, and then any upper halves.
    `Outputs` keep those that a byte holds as `int8`.
    """

    def __init__(self, index: str, columns: Sequence[Column]) -> None:
        self.index, self.columns = index, columns
        self.ranges = {name: column.values for column in columns for name in column.rows}
        rows = {name: row for column in columns for name, row in column.rows.items()}
        self.wide = [name for column in columns if column.is_wide for name in column.rows]
        self.small = [name for name in rows if name not in self.wide]
        self.places = {name: at for at, name in enumerate(self.wide + self.small)}
        self._halved = [name for column in columns if column.has_halves for name in column.rows]
        uppers = [rows[name] + 1 for name in self._halved]
        self.rows = np.array([*map(rows.get, self.places), *uppers], np.int64)  # Of the engine.

    def values(self, batch: int) -> Array:
        return new_values(len(self.rows), batch)

    def joining(self, values: Array) -> list[Stage]:
        """What completes the values that the engine wrote in two halves."""
        lowers = np.array([self.places[name] for name in self._halved], np.int64)
        return [_join_halves(values, lowers)] if self._halved else []

    def empty(self, size: int) -> "Outputs":
        wide, small = (len(self.wide), size), (len(self.small), size)
        return Outputs(self, np.empty(wide, np.int32), np.empty(small, np.int8))

    def restore(self, shown: Mapping[str, Shown]) -> "Outputs":
        """What the engine wrote for the rows of a frame."""
        outputs = self.empty(len(shown[self.index]))
        arrays = outputs.named()
        for column in self.columns:
            for name, array in column.restore(shown).items():
                arrays[name][:] = array
        return outputs


class Outputs(NamedTuple):
    """Two arrays, each with an array for a named column."""

    layout: Layout
    wide: Array
    small: Array

    @property
    def size(self) -> int:
        return self.wide.shape[1]

    def named(self) -> dict[str, Array]:
        """Each array by name, without a copy."""
        return dict(zip(self.layout.places, [*self.wide, *self.small], strict=True))

    def keeping(self, values: Array, origin: Array) -> list[Stage]:
        """What copies a batch's values here. `origin[0]` is the number of the first deal here."""
        small = values[len(self.wide) :]
        return [_keep(values, self.wide, origin), _keep(small, self.small, origin)]

    def fetching(self, values: Array) -> list[Stage]:
        """The reverse, with the deals here numbered from 0."""
        return [_fetch(values, self.wide), _fetch(values[len(self.wide) :], self.small)]

    def shown(self, first: int) -> dict[str, Shown]:
        """The columns of deals or matches from number `first` on, in the same memory."""
        arrays, numbers = self.named(), np.arange(first, first + self.size, dtype=np.int64)
        shown = {name: each for c in self.layout.columns for name, each in c.show(arrays).items()}
        return {self.layout.index: numbers, **shown}

    def frame(self, first: int) -> pd.DataFrame:
        return pd.DataFrame(self.shown(first), copy=False)
