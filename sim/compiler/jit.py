"""Numba's compilers with a cache that cannot go stale, and the calls that Numba lacks."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

from sim.compiler import cache
from sim.compiler.emit import I16, I32, I64, spread
from sim.compiler.internals import Context, Signature, use_cache
from sim.compiler.record import LANES

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def unjitted(value: Any) -> Any:
    """The Python function behind a user's `numba.njit`; anything else as it is."""
    return value.py_func if is_jitted(value) else value


def ingredients_of(function: Callable[..., Any]) -> str:
    """What its machine code depends on, if it calls only its own file, `games` and `engine`."""
    source = function.__globals__["__loader__"].get_data(function.__code__.co_filename)
    return f"{function.__qualname__} {hashlib.sha256(source).hexdigest()} {cache.ENGINE}"


def compiled(function: Function) -> Function:
    """Compile with Numba, without the GIL. It may call its own file, `games` and `engine`."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    use_cache(dispatcher, ingredients_of(function))
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A helper of compiled functions, which becomes part of each."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """The same for a long one. It is compiled only as part of its caller, which takes less time."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@intrinsic
def call_kernel(_: Any, kernel: Any, block: Any, vectors: Any, constants: Any, step: Any) -> Any:
    """Call the kernel at an address."""

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value:
        function = builder.inttoptr(args[0], ir.FunctionType(I64, [I64] * 4).as_pointer())
        return builder.call(function, args[1:])

    return types.int64(*[types.int64] * 5), generate


@intrinsic
def copy_lanes(_: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    """Copy one vector between two contiguous arrays, from and to flat positions."""

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        def address(array_type: types.Type, array: Any, position: Any) -> ir.Value:
            data = context.make_array(array_type)(context, builder, array).data
            vector = ir.VectorType(ir.IntType(array_type.dtype.bitwidth), LANES)
            return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())

        lanes = builder.load(address(source, *args[:2]), align=1)
        resize = builder.sext if target.dtype.bitwidth > source.dtype.bitwidth else builder.trunc
        if target.dtype.bitwidth != source.dtype.bitwidth:
            lanes = resize(lanes, ir.VectorType(ir.IntType(target.dtype.bitwidth), LANES))
        builder.store(lanes, address(target, *args[2:]), align=1)

    return types.void(source, types.int64, target, types.int64), generate


@intrinsic
def count_lanes(_: Any, first: Any, shift: Any, target: Any, at: Any) -> Any:
    """Write `(first + lane) >> shift` to one vector of 16 bits, from a flat position on."""

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        wide, narrow = ir.VectorType(I64, LANES), ir.VectorType(I16, LANES)
        firsts, shifts = (spread(builder, each, wide) for each in args[:2])
        numbers = builder.lshr(builder.add(firsts, wide(list(range(LANES)))), shifts)
        start = builder.gep(context.make_array(target)(context, builder, args[2]).data, [args[3]])
        place = builder.bitcast(start, narrow.as_pointer())
        builder.store(builder.trunc(numbers, narrow), place, align=2)

    return types.void(types.int64, types.int64, target, types.int64), generate


@intrinsic
def spread_bits(_: Any, word: Any, target: Any, at: Any) -> Any:
    """Write a 16-bit word as 16 bytes of 0 or 1, the lowest bit first, from a flat position on."""

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), 16))
        flags = builder.zext(bits, ir.VectorType(ir.IntType(8), 16))
        start = builder.gep(context.make_array(target)(context, builder, args[1]).data, [args[2]])
        builder.store(flags, builder.bitcast(start, flags.type.as_pointer()), align=1)

    return types.void(types.int16, target, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch a flat position that is about to be written. It may lie past the end."""

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        place = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        kind = ir.FunctionType(ir.VoidType(), [place.type, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, I32(1), I32(3), I32(1)])  # To write, to keep, as data.

    return types.void(array, types.int64), generate
