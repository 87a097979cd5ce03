"""The numbers that the engine writes for each deal or match, and how a frame shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from sim.compiler.record import Array, Field, Several
from sim.engine.drivers import Destination

UPPER = ", upper half"  # Ends the name of an array that is no column.
Arrays = Mapping[str, Array]
Shown: TypeAlias = np.ndarray | pd.Categorical | pd.arrays.IntegerArray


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
    def all_rows(self) -> range:
        return self.field.rows

    @property
    def is_wide(self) -> bool:
        return self.values[-1] > 255

    @property
    def rows(self) -> dict[str, int]:
        if not isinstance(self.field, Several):
            return {self.name: self.field.row}
        return {f"{self.name}_{at}": row for at, row in enumerate(self.field.rows[: self.entries])}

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

    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        kind = pd.CategoricalDtype(list(self.labels))
        return {self.name: pd.Categorical.from_codes(arrays[self.name], dtype=kind, validate=False)}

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
    """A measure of each record. A value of two rows is joined in the array of the first."""

    type: str = "whole"
    divisor: int = 1

    @property
    def is_wide(self) -> bool:
        return self.type != "truth"

    @property
    def names(self) -> list[str]:
        return [f"{self.name}_{at}" for at in range(self.entries or 0)]

    @property
    def rows(self) -> dict[str, int]:
        own = self.all_rows
        step = len(own) // len(self.names)
        uppers = [name + UPPER for name in self.names] if step > 1 else []
        rows = [*own[::step], *own[1::step]]
        return dict(zip(self.names + uppers, rows, strict=False))

    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        if self.type == "fraction":
            return {name: arrays[name] / float(self.divisor) for name in self.names}
        return {n: arrays[n] if self.is_wide else arrays[n].view(bool) for n in self.names}

    def restore(self, shown: Mapping[str, Shown]) -> Arrays:
        return {n: np.rint(np.asarray(shown[n]) * float(self.divisor)) for n in self.names}


class Layout:
    """Where each column's arrays are kept: as `int8` if a byte holds them, or else as `int32`."""

    def __init__(self, index: str, columns: Sequence[Column]) -> None:
        self.index, self.columns = index, columns
        self.values = {name: column.values for column in columns for name in column.rows}
        rows = {name: row for column in columns for name, row in column.rows.items()}
        self.wide = [name for column in columns if column.is_wide for name in column.rows]
        self.uppers = [name for name in self.wide if name.endswith(UPPER)]
        self.small = [name for name in rows if name not in self.wide]
        self.wide_rows = np.array([rows[name] for name in self.wide], np.int64)
        self.small_rows = np.array([rows[name] for name in self.small], np.int64)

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

    def named(self, size: int | None = None) -> dict[str, Array]:
        """Each array by name, or the first `size` entries of each, without a copy."""
        names, arrays = self.layout.wide + self.layout.small, [*self.wide, *self.small]
        return {name: array[:size] for name, array in zip(names, arrays, strict=True)}

    def join_halves(self, span: slice) -> None:
        """Complete the values that the engine wrote in two arrays."""
        arrays = self.named() if self.layout.uppers else {}
        for name in self.layout.uppers:
            lower = arrays[name.removesuffix(UPPER)][span]
            lower &= 0xFFFF
            lower |= arrays[name][span] << 16

    def destination(self, place: int) -> Destination:
        layout = self.layout
        return Destination(layout.wide_rows, self.wide, layout.small_rows, self.small, place)

    def find(self, name: str) -> tuple[Array, int]:
        """The array that has this array, and its place there."""
        if name in self.layout.wide:
            return self.wide, self.layout.wide.index(name)
        return self.small, self.layout.small.index(name)

    def frame(self, first: int) -> pd.DataFrame:
        """The rows of consecutive deals or matches from number `first` on, in the same memory."""
        arrays, numbers = self.named(), np.arange(first, first + self.size, dtype=np.int64)
        shown = {name: each for c in self.layout.columns for name, each in c.show(arrays).items()}
        return pd.DataFrame({self.layout.index: numbers, **shown}, copy=False)
