"""Compiled code that a traced program calls, for work with loops or with data of its own.

A routine is a header of 64-bit numbers, of which the first is the address of
`routine(int16 *rows, int64 lanes, int64 *header, int64 more)`. Each argument is a row of that many
lanes, and the answers replace the first. Programs know it by its name alone, so they can be cached.

It allocates nothing: its arrays are the fields of a record on its thread's stack.
"""

import ctypes
from collections.abc import Sequence
from typing import Any, ClassVar

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sim.compiler.emit import I64
from sim.compiler.graph import WHOLE, Lanes, Value, lift
from sim.compiler.internals import Context, Signature
from sim.compiler.plain import Number

Lowered = tuple[Signature, object]  # What one of Numba's intrinsics returns.
KERNEL_TYPE = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)
_HEADER_SIZE = 64


class Routine:
    """Linked code keeps the header's address, so a name's header stays where it is for good."""

    _headers: ClassVar[dict[str, np.ndarray]] = {}

    def __init__(self, name: str) -> None:
        self.name = f"queensim_{name}"
        self.header = self._headers.setdefault(name, np.zeros(_HEADER_SIZE, np.int64))
        llvm.add_symbol(self.name, self.header.ctypes.data)

    def fill(self, numbers: Sequence[int]) -> None:
        """The caller keeps alive whatever they point to."""
        self.header[: len(numbers)] = numbers

    def __call__(self, arguments: Sequence[Value], answers: int, most: int) -> list[Value]:
        """So many answers, from 0 to `most`, to arguments of 16 bits."""
        if any(isinstance(each, Lanes) for each in arguments):
            call = Lanes("call", tuple(map(lift, arguments)), 0, most, WHOLE, self.name)
            return [Lanes("answer", (call,), 0, most, WHOLE, row) for row in range(answers)]
        rows = np.array(arguments).astype(np.int16)
        self.run(rows)
        return [Number(each) for each in rows[:answers]]

    def run(self, rows: np.ndarray, more: int = 0) -> int:
        """Call it for one deal. What `more` and the result mean is the routine's own affair."""
        return KERNEL_TYPE(int(self.header[0]))(rows.ctypes.data, 1, self.header.ctypes.data, more)


def _seen_as(kind: types.Type, given: types.Type) -> Lowered:
    return kind(types.int64, given), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(kind)
    )


@intrinsic
def numbers_at(_: object, address: Any, kind: Any) -> Lowered:
    """The memory at an address, to be indexed as numbers of a NumPy type."""
    return _seen_as(types.CPointer(kind.instance_type), kind)


@intrinsic
def record_at(_: object, address: Any, layout: Any) -> Lowered:
    """The memory at an address, as a record of a structured NumPy type."""
    return _seen_as(layout.dtype, layout)


@intrinsic
def on_stack(_: object, layout: Any) -> Lowered:
    """The address of room for such a record, on a cache line. It lasts until the caller returns."""

    def generate(context: Context, builder: ir.IRBuilder, *_: object) -> ir.Value:
        with builder.goto_entry_block():
            room = builder.alloca(ir.ArrayType(ir.IntType(8), layout.dtype.size))
        room.align = 64
        return builder.ptrtoint(room, I64)

    return types.int64(layout), generate


@intrinsic
def address_of(_: object, array: Any) -> Lowered:
    def generate(context: Context, builder: ir.IRBuilder, _: object, args: Any) -> ir.Value:
        return builder.ptrtoint(context.make_array(array)(context, builder, args[0]).data, I64)

    return types.int64(array), generate
