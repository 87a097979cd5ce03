"""The memory that kernels work on: a row of 16-bit lanes for each named number."""

import enum
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from sim.compiler.cache import processor
from sim.compiler.graph import WHOLE, Lanes, Value, assume, lift, select
from sim.compiler.plain import plain
from sim.compiler.program import Program, Row

# A row fills one register where there is AVX-512. No result depends on the width.
LANES = 32 if "+avx512bw" in processor()[2].split(",") else 16
FULL_ROW = (0, 0xFFFF)
Array = NDArray[np.integer]
Held = TypeVar("Held")


class Lasts(enum.Enum):
    TRICK = enum.auto()  # It means nothing until a card is led.
    DEAL = enum.auto()  # It changes with play, so a rollout must restore it.
    SETTLED = enum.auto()  # No choice changes what is later read from it.


class Seen(enum.Enum):
    """Who may see a field; from `BY_POSITION` on, which of its entries."""

    NOBODY = enum.auto()
    ALL = enum.auto()
    BY_POSITION = enum.auto()
    BY_SEAT = enum.auto()  # Once all have passed.
    UP_TO_NOW = enum.auto()


class Field(Generic[Held]):
    """A value in each deal, in `width` rows of numbers from `low` to `high`."""

    width = 1

    def __init__(
        self, low: int, high: int, seen: Seen = Seen.NOBODY, lasts: Lasts = Lasts.DEAL
    ) -> None:
        self.low, self.high, self.seen, self.lasts = low, high, seen, lasts

    def __set_name__(self, owner: type["Record"], name: str) -> None:
        self.name = name
        self.at(owner.size)
        owner.size += self.width
        owner.fields = (*owner.fields, self)

    def at(self, row: int) -> Self:
        """Keep it from this row on."""
        self.row, self.rows = row, range(row, row + self.width)
        return self

    @overload
    def __get__(self, record: None, owner: type) -> Self: ...
    @overload
    def __get__(self, record: "Record", owner: type) -> Held: ...
    def __get__(self, record: "Record | None", owner: type) -> Self | Held:
        return self if record is None else self.read(record, self.row)

    def __set__(self, record: "Record", value: Held) -> None:
        self.write(record, self.row, value)

    def read(self, record: "Record", row: int) -> Held:
        raise NotImplementedError

    def write(self, record: "Record", row: int, value: Held) -> None:
        raise NotImplementedError


class Whole(Field[Value]):
    def read(self, record: "Record", row: int) -> Value:
        return plain(record.read(row, self.low, self.high))

    def write(self, record: "Record", row: int, value: Value) -> None:
        record.write(row, assume(value, self.low, self.high))


class Flag(Whole):
    """A condition, kept as −1 or 0."""

    def __init__(self, lasts: Lasts = Lasts.DEAL) -> None:
        super().__init__(-1, 0, lasts=lasts)

    def read(self, record: "Record", row: int) -> Value:
        return super().read(record, row) < 0

    def write(self, record: "Record", row: int, value: Value) -> None:
        record.write(row, select(value, -1, 0))


class Wide(Whole):
    """A 32-bit number, kept in two rows: the low half and then the high."""

    width = 2

    def read(self, record: "Record", row: int) -> Value:
        upper = record.read(row + 1, self.low >> 16, self.high >> 16)
        return plain(assume(record.read(row, *FULL_ROW) | (upper << 16), self.low, self.high))

    def write(self, record: "Record", row: int, value: Value) -> None:
        value = assume(value, self.low, self.high)
        record.write(row, value & 0xFFFF)
        record.write(row + 1, value >> 16)


class Several(Field[Sequence[Held]]):
    """`count` entries like `one`."""

    def __init__(
        self, count: int, one: Field[Held], seen: Seen = Seen.NOBODY, lasts: Lasts = Lasts.DEAL
    ) -> None:
        super().__init__(one.low, one.high, seen, lasts)
        self.one, self.width = one, count * one.width

    def _starts(self, record: "Record") -> range:
        return self.rows[:: self.one.width]

    def read(self, record: "Record", row: int) -> Sequence[Held]:
        return tuple([self.one.read(record, at) for at in self._starts(record)])

    def write(self, record: "Record", row: int, value: Sequence[Held]) -> None:
        for at, each in zip(self._starts(record), value, strict=True):
            self.one.write(record, at, each)

    def rows_of(self, start: int, stop: int) -> range:
        """The rows of these entries."""
        return self.rows[start * self.one.width : stop * self.one.width]


class Record:
    """The state of one deal as plain numbers, or of many as `Lanes`. Subclasses add fields."""

    size: ClassVar[int] = 0
    fields: ClassVar[tuple[Field, ...]] = ()
    last_step: ClassVar[int] = 0

    def __init__(self, cells: Iterable[int] | None = None, constants: Iterable[int] = ()) -> None:
        self.cells: Any = [0] * self.size if cells is None else list(cells)  # Or by `Row`.
        self.constants = list(constants)
        self.step: Any = 0  # `Lanes` in a traced record.
        self.loads: dict[int, Lanes] | None = None

    @classmethod
    def traced(cls) -> Self:
        """A record whose every number is `Lanes`, to learn what a function does to it."""
        record = cls(())
        record.cells, record.loads = {}, {}
        record.step = Lanes("step", (), 0, cls.last_step, WHOLE)
        return record

    def read(self, row: int, low: int, high: int) -> Value:
        if self.loads is None:
            cell = self.cells[row]
            return cell & 0xFFFF if low >= 0 else ((cell + 0x8000) & 0xFFFF) - 0x8000
        if row not in self.cells:
            self.cells[row] = self.loads[row] = Lanes("row", (), low, high, WHOLE, row)
        return self.cells[row]

    def write(self, row: int, value: Value) -> None:
        self.cells[row] = value if self.loads is not None else int(value)

    def read_at_step(self, field: Several[Value]) -> Value:
        """The entry of a field that has one for each step."""
        if self.loads is None:
            return field.one.read(self, field.row + self.step)
        return Lanes("row at step", (), field.low, field.high, WHOLE, field.row)

    def write_at_step(self, field: Several[Value], value: Value, later: int = 0) -> None:
        if self.loads is None:
            field.one.write(self, field.row + later + self.step, value)
        else:
            self.cells["at step", field.row + later] = value

    def constant(self, index: int, low: float, high: float, kind: str = WHOLE) -> Value:
        """A number that is the same in every deal, but may change without compiling again."""
        if self.loads is None:
            return plain(self.constants[index])
        return Lanes("constant", (), low, high, kind, index)

    def evaluate(self, program: Program, later: int = 0) -> list[Lanes]:
        """The results of a program on this traced record as it now stands, so many steps on."""
        found: list[Lanes] = []
        for op, places, low, high, kind, data in program.instructions:
            args = tuple(found[at] for at in places)
            if op == "row":
                op, args, data = "same", (lift(self.read(data, low, high)),), None
            elif op == "step":
                op, args = "same", (self.step + later,)
            elif op == "row at step":
                data += later
            found.append(Lanes(op, args, low, high, kind, data))
        return [found[at] for at in program.results]

    def discard(self, *fields: Field) -> None:
        """Do not store these fields of a traced record, nor compute what only they need."""
        for row in (row for field in fields for row in field.rows):
            self.cells.pop(row, None)

    def keep(self, rows: Container[int]) -> None:
        """Store only these rows of a traced record. Rows by step go by the first step's."""
        for row in list(self.cells):
            if (row[1] if isinstance(row, tuple) else row) not in rows:
                del self.cells[row]

    def undo_unless(self, condition: Value) -> None:
        """Keep the changes to a traced record only in the lanes where the condition holds."""
        assert self.loads is not None
        for row, value in list(self.changes()):
            op, at = ("row at step", row[1]) if isinstance(row, tuple) else ("row", row)
            old = None if isinstance(row, tuple) else self.loads.get(row)
            old = Lanes(op, (), *FULL_ROW, WHOLE, at) if old is None else old
            self.cells[row] = select(condition, value, old)

    def changes(self) -> Iterator[tuple[Row, Lanes]]:
        """The rows of a traced record that were given new values."""
        assert self.loads is not None
        for row, value in self.cells.items():
            source = value
            while isinstance(source, Lanes) and source.op == "same":
                source = source.args[0]
            if source is not self.loads.get(row):
                yield row, lift(value)
