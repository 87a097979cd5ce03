"""Compiled work on a batch of deals. A list of stages takes a whole chunk in one call.

That call is without the GIL. So a batch can be small enough to stay in the processor's cache from
the stage that plays it to the one that adds it up, and threads never wait for each other.
"""

import ctypes
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, NoReturn, ParamSpec, Self, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic

from sim.compiler.emit import I64
from sim.compiler.internals import Context, Kernel, Signature, compile_kernel
from sim.compiler.jit import call_kernel, helper, ingredients_of
from sim.compiler.record import Array

DONE = -1  # Any other outcome of a stage ends the chunk.
Work: TypeAlias = Callable[[int, int], None]  # On the deals from a first number on, so many.
Own = ParamSpec("Own")
_Kind: TypeAlias = tuple[np.dtype, int] | None  # An array's type and dimensions; None is a number.
_ENTRY = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)


def _reader(kinds: tuple[_Kind, ...]) -> Any:
    """What reads arguments of these kinds from a table. An array is its address and its shape."""
    wanted = [types.Array(from_dtype(k[0]), k[1], "C") if k else types.int64 for k in kinds]

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        table = builder.inttoptr(args[0], I64.as_pointer())
        words = (builder.load(builder.gep(table, [I64(at)])) for at in itertools.count())

        def read(kind: types.Type) -> ir.Value:
            if not isinstance(kind, types.Array):
                return next(words)
            array = context.make_array(kind)(context, builder)
            data = builder.inttoptr(next(words), array.data.type)
            shape, item = [next(words) for _ in range(kind.ndim)], I64(kind.dtype.bitwidth // 8)
            strides = [*itertools.accumulate(shape[:0:-1], builder.mul, initial=item)][::-1]
            layout = {"shape": shape, "strides": strides, "itemsize": item}
            return context.populate_array(array, data=data, meminfo=None, **layout)._getvalue()

        return context.make_tuple(builder, signature.return_type, list(map(read, wanted)))

    return intrinsic(lambda _, table: (types.Tuple(wanted)(types.int64), generate))


@functools.cache
def _kernel(function: Callable[..., Any], ingredients: str, kinds: tuple[_Kind, ...]) -> Kernel:
    """Its source names each argument, since Numba cannot inline a call with `*arguments`."""
    own = "".join(f"own_{at}, " for at in range(len(kinds)))
    call = f"function(first, count, {own})"
    body = f"return {call}" if function.__annotations__["return"] else f"{call}; return {DONE}"
    space = {"__name__": __name__, "function": helper(function), "read": _reader(kinds)}
    exec(f"def kernel(table, first, count, _): {own} = read(table); {body}", space)
    return compile_kernel(space["kernel"], (ingredients, kinds))


class Stage:
    """A compiled function, with all its arguments but `first` and `count`."""

    def __init__(self, function: Callable[..., Any], ingredients: str, arguments: tuple) -> None:
        words: list[int] = []
        kinds: list[_Kind] = []
        for each in arguments:
            if isinstance(each, np.ndarray):
                assert each.flags.c_contiguous
                words += each.ctypes.data, *each.shape
                kinds.append((each.dtype, each.ndim))
            else:
                words.append(each)
                kinds.append(None)
        self._arguments = arguments  # The table points to their memory.
        self._table = (ctypes.c_int64 * len(words))(*words)
        self.table = ctypes.addressof(self._table)
        self._kernel = _kernel(function, ingredients, tuple(kinds))
        self.address = self._kernel.address or 0

    def explained_by(self, fail: Callable[[int], NoReturn]) -> Self:
        """With the function that raises the error for an outcome other than `DONE`."""
        self.fail = fail
        return self

    def outcome(self, first: int, count: int) -> int:
        return _ENTRY(self.address)(self.table, first, count, 0)

    def __call__(self, first: int, count: int) -> None:
        if (outcome := self.outcome(first, count)) != DONE:
            self.fail(outcome)


def stage(function: Callable[Concatenate[int, int, Own], int | None]) -> Callable[Own, Stage]:
    """Compile a function of `first`, `count`, and whole numbers and arrays of its own.

    Called with its own arguments, it gives a `Stage`. It may call what a `compiled` one may.
    """
    ingredients = ingredients_of(function)

    def bind(*arguments: Own.args, **_: Own.kwargs) -> Stage:
        return Stage(function, ingredients, arguments)

    return bind


@stage
def _each_batch(first: int, count: int, batch: int, calls: Array, outcome: Array) -> int:
    """Gives the place of the stage that failed, if one did, and leaves that stage's outcome."""
    for start in range(first, first + count, batch):
        size = min(batch, first + count - start)
        for at in range(len(calls)):
            outcome[0] = call_kernel(calls[at, 0], calls[at, 1], start, size, 0)
            if outcome[0] != DONE:
                return at
    return DONE


def in_batches(batch: int, stages: Sequence[Work]) -> Work:
    """Work that takes so many deals at a time through the stages. Some may be Python functions."""
    native = [each for each in stages if isinstance(each, Stage)]
    if len(native) == len(stages):
        calls = np.array([(each.address, each.table) for each in native], np.int64)
        outcome = np.zeros(1, np.int64)
        loop = _each_batch(batch, calls, outcome)
        return loop.explained_by(lambda at: native[at].fail(int(outcome[0])))

    def from_python(first: int, count: int) -> None:
        for start in range(first, first + count, batch):
            for each in stages:
                each(start, min(batch, first + count - start))

    return from_python
