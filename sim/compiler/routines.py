"""Compiled code that a traced program calls, for work with loops or with data of its own.

A routine is a header of 64-bit numbers, of which the first is the address of
`routine(int16 *rows, int64 lanes, int64 *header, int64 more)`. Each argument is a row of that many
lanes, and the answer replaces the first. Programs know it by its name alone, so they can be cached.
"""

import ctypes
from collections.abc import Sequence
from typing import ClassVar

import llvmlite.binding as llvm
import numpy as np

from sim.compiler.graph import WHOLE, Lanes, Value, lift
from sim.compiler.plain import Number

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

    def __call__(self, arguments: Sequence[Value], most: int) -> Value:
        """Its answer, from 0 to `most`, to arguments of 16 bits."""
        if any(isinstance(each, Lanes) for each in arguments):
            return Lanes("call", tuple(map(lift, arguments)), 0, most, WHOLE, self.name)
        rows = np.array(arguments).astype(np.int16)
        self.run(rows)
        return Number(rows[0])

    def run(self, rows: np.ndarray, more: int = 0) -> int:
        """Call it for one deal. What `more` and the result mean is the routine's own affair."""
        return KERNEL_TYPE(int(self.header[0]))(rows.ctypes.data, 1, self.header.ctypes.data, more)
