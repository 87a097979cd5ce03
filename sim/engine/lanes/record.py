"""The memory that kernels work on: a row of 16-bit lanes for each named number."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Self

from sim.engine.lanes.cache import processor
from sim.engine.lanes.graph import WHOLE, Lanes, Value, assume, lift, select
from sim.engine.lanes.plain import plain

# A row fills one register where there is AVX-512. No result depends on the width.
LANES = 32 if "+avx512bw" in processor()[2].split(",") else 16
FULL_ROW = (0, 0xFFFF)


class Field:
    """A number from `low` to `high` in each deal, or a tuple of `count` such numbers."""

    width = 1

    def __init__(self, low: int, high: int, count: int | None = None) -> None:
        self.low, self.high, self.count = low, high, count

    def __set_name__(self, owner: type["Record"], name: str) -> None:
        self.row = owner.size
        owner.size += self.width * (self.count or 1)
        self.rows = range(self.row, owner.size)

    def __get__(self, record: "Record | None", owner: type) -> Any:
        if record is None:
            return self
        if self.count is None:
            return self.read(record, self.row)
        return tuple([self.read(record, row) for row in self.rows[:: self.width]])

    def __set__(self, record: "Record", value: Any) -> None:
        values = [value] if self.count is None else value
        for row, each in zip(self.rows[:: self.width], values, strict=True):
            self.write(record, row, each)

    def read(self, record: "Record", row: int) -> Any:
        return plain(record.read(row, self.low, self.high))

    def write(self, record: "Record", row: int, value: Any) -> None:
        record.write(row, assume(value, self.low, self.high))


class Flag(Field):
    """A condition in each deal, kept as −1 or 0."""

    def __init__(self, count: int | None = None) -> None:
        super().__init__(-1, 0, count)

    def read(self, record: "Record", row: int) -> Any:
        return super().read(record, row) < 0

    def write(self, record: "Record", row: int, value: Any) -> None:
        record.write(row, select(value, -1, 0))


class WideField(Field):
    """A 32-bit number, kept in two rows: the low half and then the high."""

    width = 2

    def read(self, record: "Record", row: int) -> Any:
        upper = record.read(row + 1, self.low >> 16, self.high >> 16)
        return plain(assume(record.read(row, *FULL_ROW) | upper << 16, self.low, self.high))

    def write(self, record: "Record", row: int, value: Any) -> None:
        value = assume(value, self.low, self.high)
        record.write(row, value & 0xFFFF)
        record.write(row + 1, value >> 16)


class Record:
    """The state of one deal as plain numbers, or of many as `Lanes`. Subclasses add fields."""

    size: ClassVar[int] = 0

    def __init__(self, cells: Iterable[int] | None = None, constants: Iterable[int] = ()) -> None:
        self.cells: Any = [0] * self.size if cells is None else list(cells)
        self.constants = list(constants)
        self.step: Value = 0
        self.loads: dict[int, Lanes] | None = None

    @classmethod
    def traced(cls, last_step: int = 0) -> Self:
        """A record whose every number is `Lanes`, to learn what a function does to it."""
        record = cls(())
        record.cells, record.loads = {}, {}
        record.step = Lanes("step", (), 0, last_step, WHOLE)
        return record

    def read(self, row: int, low: int, high: int) -> Value:
        if self.loads is None:
            cell = self.cells[row]
            return cell & 0xFFFF if low >= 0 else (cell + 0x8000 & 0xFFFF) - 0x8000
        if row not in self.cells:
            self.cells[row] = self.loads[row] = Lanes("row", (), low, high, WHOLE, row)
        return self.cells[row]

    def write(self, row: int, value: Value) -> None:
        self.cells[row] = value if self.loads is not None else int(value)

    def read_at_step(self, field: Field) -> Value:
        """The entry of a field that has one for each step."""
        if self.loads is None:
            return field.read(self, field.row + self.step)
        return Lanes("row at step", (), field.low, field.high, WHOLE, field.row)

    def write_at_step(self, field: Field, value: Value, later: int = 0) -> None:
        if self.loads is None:
            field.write(self, field.row + later + self.step, value)
        else:
            self.cells["at step", field.row + later] = value

    def constant(self, index: int, low: Any, high: Any, kind: str = WHOLE) -> Value:
        """A number that is the same in every deal, but may change without compiling again."""
        if self.loads is None:
            return plain(self.constants[index])
        return Lanes("constant", (), low, high, kind, index)

    def discard(self, *fields: Field) -> None:
        """Do not store these fields of a traced record, nor compute what only they need."""
        for row in (row for field in fields for row in field.rows):
            self.cells.pop(row, None)

    def changes(self) -> Iterator[tuple[Any, Lanes]]:
        """The rows of a traced record that were given new values."""
        assert self.loads is not None
        for row, value in self.cells.items():
            source = value
            while isinstance(source, Lanes) and source.op == "same":
                source = source.args[0]
            if source is not self.loads.get(row):
                yield row, lift(value)


# One pass over a block of deals. It may return a condition, to flag lanes to the driver.
Step = Callable[[Any], Value]
