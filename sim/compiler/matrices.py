"""Products of small matrices for Numba, in bytes and in floats.

BLAS has none in bytes, and its threads would fight ours. Each product keeps a tile of the result
in registers: a few rows by two vectors.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from sim.compiler.cache import processor
from sim.compiler.emit import I16, I32, I64, POINTER
from sim.compiler.internals import Context, Signature
from sim.compiler.record import LANES

Type: TypeAlias = types.Type
Lowered = tuple[Signature, object]
I8 = ir.IntType(8)
MOST_ACTIVE = 127  # Two products of this and a weight still fit in 16 bits.
MOST_INPUT = 31  # And eight of this.
WIDTH_STEP = 32  # In bytes, a layer's width is a multiple of this.
INPUT_STEP = 16  # The number of its inputs is a multiple of this, and so is any width in floats.
_WORDS = LANES // 2  # Numbers of 32 bits in a vector.
_FEATURES = processor()[2].split(",")
_HAS_AVX2 = "+avx2" in _FEATURES
_HAS_VNNI = "+avx512vnni" in _FEATURES if LANES == 32 else "+avxvnni" in _FEATURES
_SUMS, _BYTES = ir.VectorType(I32, _WORDS), ir.VectorType(I8, 4 * _WORDS)


def empty_aligned(shape: tuple[int, ...], kind: DTypeLike) -> np.ndarray:
    """An array that starts on a cache line."""
    memory = np.empty(math.prod(shape) * np.dtype(kind).itemsize + 64, np.uint8)
    return np.ndarray(shape, kind, memory, -memory.ctypes.data % 64)


def aligned(array: np.ndarray) -> np.ndarray:
    copy = empty_aligned(array.shape, array.dtype)
    copy[...] = array
    return copy


class _Writer(ir.IRBuilder):
    """A builder for memory that is known by its address."""

    @classmethod
    @contextlib.contextmanager
    def after(cls, builder: ir.IRBuilder) -> Iterator["_Writer"]:
        writer = cls(builder.block)
        yield writer
        builder.position_at_end(writer.block)

    def at(self, address: ir.Value, *steps: tuple[ir.Value, ir.Value | int]) -> ir.Value:
        """The address so many steps of so many bytes on."""
        for count, size in steps:
            address = self.add(address, self.mul(count, I64(size) if type(size) is int else size))
        return address

    def get(self, kind: ir.Type, address: ir.Value) -> ir.Value:
        return self.load(self.inttoptr(address, POINTER), typ=kind, align=1)

    def put(self, value: ir.Value, address: ir.Value) -> None:
        self.store(value, self.inttoptr(address, POINTER), align=1)

    def named(self, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
        kind = ir.FunctionType(result, [each.type for each in args])
        return self.call(cgutils.get_or_insert_function(self.module, kind, f"llvm.{name}"), args)

    def pick(self, one: ir.Value, other: ir.Value, places: Sequence[int]) -> ir.Value:
        return self.shuffle_vector(one, other, ir.VectorType(I32, len(places))(list(places)))

    def spread(self, scalar: ir.Value) -> ir.Value:
        first = self.insert_element(ir.VectorType(scalar.type, _WORDS)(None), scalar, I32(0))
        return self.pick(first, first, [0] * _WORDS)

    def least(self, one: ir.Value, other: ir.Value) -> ir.Value:
        return self.select(self.icmp_signed("<", one, other), one, other)

    @contextlib.contextmanager
    def loop(self, stop: ir.Value, step: int, start: ir.Value | None = None) -> Iterator[ir.Value]:
        with cgutils.for_range_slice(self, start or I64(0), stop, I64(step), I64) as (index, _):
            yield index

    def tile_rows(self, first: ir.Value, size: int, rows: ir.Value) -> list[ir.Value]:
        """Past the end, the last row is done again."""
        last = self.sub(rows, I64(1))
        return [self.least(self.add(first, I64(at)), last) for at in range(size)]

    def add_dots(self, sums: ir.Value, pairs: Sequence[tuple[ir.Value, ir.Value]]) -> ir.Value:
        """To each sum, add four inputs times its four weights, for each pair of vectors."""
        if _HAS_VNNI:
            for inputs, weights in pairs:
                words = self.bitcast(inputs, _SUMS), self.bitcast(weights, _SUMS)
                sums = self.named(f"x86.avx512.vpdpbusd.{32 * _WORDS}", _SUMS, sums, *words)
            return sums
        if _HAS_AVX2:
            name = "x86.avx512.{}.512" if LANES == 32 else "x86.avx2.{}"
            twos, fours = ("pmaddubs.w", "pmaddw.d") if LANES == 32 else ("pmadd.ub.sw", "pmadd.wd")
            halves = ir.VectorType(I16, LANES)
            total = functools.reduce(
                self.add, (self.named(name.format(twos), halves, *pair) for pair in pairs)
            )
            return self.add(sums, self.named(name.format(fours), _SUMS, total, halves([1] * LANES)))
        wide = ir.VectorType(I16, 4 * _WORDS)
        total = functools.reduce(
            self.add, (self.mul(self.zext(x, wide), self.sext(w, wide)) for x, w in pairs)
        )
        for at in range(4):
            sums = self.add(
                sums, self.sext(self.pick(total, total, range(at, 4 * _WORDS, 4)), _SUMS)
            )
        return sums


def _lowering(
    write: Callable[..., ir.Value | None], *kinds: Type, result: Type = types.void
) -> Lowered:
    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value | None:
        with _Writer.after(builder) as writer:
            return write(writer, *args)

    return result(*kinds), generate


def _byte_layer(*, from_lanes: bool, finished: bool) -> Callable[..., None]:
    """`layer(table, rows, inputs, starts, sums, owners, out)`: all but `rows` are addresses.

    The table has the number of inputs, the width, and where the weights and the shifts are.
    Weights go four inputs at a time, by unit. Row r reads its inputs at `inputs + starts[r]`: with
    `from_lanes`, features as `interleave` leaves them. It adds them to row `owners[r]` of `sums`,
    and if `finished`, shifts and clips that to bytes.
    """
    together, stride = (4, 4 * LANES) if from_lanes else (1, 4)

    def write(w: _Writer, table: ir.Value, rows: ir.Value, *addresses: ir.Value) -> None:
        inputs, starts, sums, owners, out = addresses
        size, width, weights, shifts = (w.get(I64, w.at(table, (I64(n), 8))) for n in range(4))
        tile = [[cgutils.alloca_once(w, _SUMS) for _ in range(2)] for _ in range(4)]
        with w.loop(rows, 4) as first, w.loop(width, 2 * _WORDS) as unit:
            units, mine = (unit, w.add(unit, I64(_WORDS))), w.tile_rows(first, 4, rows)
            reading = [w.add(inputs, w.get(I64, w.at(starts, (row, 8)))) for row in mine]
            for row, cells in zip(mine, tile, strict=True):
                owner = w.mul(w.get(I64, w.at(owners, (row, 8))), width)
                for at, cell in zip(units, cells, strict=True):
                    w.store(w.get(_SUMS, w.at(sums, (owner, 4), (at, 4))), cell)
            with w.loop(w.lshr(size, I64(2)), together) as start:
                fours = [w.add(start, I64(at)) for at in range(together)]
                columns = [
                    [w.get(_BYTES, w.at(weights, (w.mul(n, width), 4), (at, 4))) for n in fours]
                    for at in units
                ]
                for place, cells in zip(reading, tile, strict=True):
                    words = (w.spread(w.get(I32, w.at(place, (n, stride)))) for n in fours)
                    given = [w.bitcast(each, _BYTES) for each in words]
                    for column, cell in zip(columns, cells, strict=True):
                        pairs = list(zip(given, column, strict=True))
                        w.store(w.add_dots(w.load(cell), pairs), cell)
            for row, cells in zip(mine, tile, strict=True):
                for at, cell in zip(units, cells, strict=True):
                    total, place = w.load(cell), w.add(w.mul(row, width), at)
                    if finished:
                        total = w.ashr(total, w.get(_SUMS, w.at(shifts, (at, 4))))
                        total = w.named(f"smax.v{_WORDS}i32", _SUMS, total, _SUMS(None))
                        total = w.least(total, _SUMS([MOST_ACTIVE] * _WORDS))
                        total = w.trunc(total, ir.VectorType(I8, _WORDS))
                    w.put(total, w.at(out, (place, 1 if finished else 4)))

    @intrinsic
    def layer(_: object, a: Type, b: Type, c: Type, d: Type, e: Type, f: Type, g: Type) -> Lowered:
        return _lowering(write, *[types.int64] * 7)

    return layer


layer_on_features = _byte_layer(from_lanes=True, finished=True)
layer_on_units = _byte_layer(from_lanes=False, finished=True)
sums_of_units = _byte_layer(from_lanes=False, finished=False)


@intrinsic
def byte_dot(_: object, inputs: Type, weights: Type) -> Lowered:
    """The dot product of the `WIDTH_STEP` bytes at each address."""

    def write(w: _Writer, *addresses: ir.Value) -> ir.Value:
        narrow, wide = (ir.VectorType(kind, WIDTH_STEP) for kind in (I8, I32))
        one, other = (w.sext(w.get(narrow, each), wide) for each in addresses)
        return w.named(f"vector.reduce.add.v{WIDTH_STEP}i32", I32, w.mul(one, other))

    return _lowering(write, types.int64, types.int64, result=types.int32)


@intrinsic
def interleave(_: object, rows: Type, count: Type, out: Type) -> Lowered:
    """Turn rows of lanes into bytes: for each four rows, four bytes of each lane in turn."""

    def write(w: _Writer, rows: ir.Value, count: ir.Value, out: ir.Value) -> None:
        row = ir.VectorType(I16, LANES)
        with w.loop(count, 4) as first:
            a, b, c, d = (
                w.get(row, w.at(rows, (w.add(first, I64(at)), 2 * LANES))) for at in range(4)
            )
            low, high = (w.or_(x, w.shl(y, row([8] * LANES))) for x, y in ((a, b), (c, d)))
            places = [lane + half for lane in range(LANES) for half in (0, LANES)]
            w.put(w.pick(low, high, places), w.at(out, (first, LANES)))

    return _lowering(write, *[types.int64] * 3)


class _Matrix:
    """A Numba array of floats with two dimensions."""

    def __init__(self, context: Context, w: _Writer, kind: Type, value: ir.Value) -> None:
        array = context.make_array(kind)(context, w, value)
        self._w, self._start = w, w.ptrtoint(array.data, I64)
        self._strides = cgutils.unpack_tuple(w, array.strides)
        self.shape = cgutils.unpack_tuple(w, array.shape)
        if kind.layout != "A":
            self._strides[-1 if kind.layout == "C" else 0] = kind.dtype.bitwidth // 8

    def at(self, *place: ir.Value) -> ir.Value:
        return self._w.at(self._start, *zip(place, self._strides, strict=True))


def _float_product(finish: str = "", height: int = 8 if LANES == 32 else 4) -> Callable[..., None]:
    """`product(out, left, right, base, owners)` is `out = base[owners] + left @ right` in float32.

    Only `left` may have gaps within its rows. With `finish="rectify"` nothing falls below zero.
    With "gate" the base is not added: the result is zero wherever the base is.
    """
    floats = ir.VectorType(ir.FloatType(), _WORDS)

    def tiles(
        w: _Writer, arrays: Sequence[_Matrix], start: ir.Value, stop: ir.Value, n: int
    ) -> None:
        out, left, right, base, owners = arrays
        rows, depth = left.shape
        tile = [[cgutils.alloca_once(w, floats) for _ in range(n)] for _ in range(height)]
        with w.loop(stop, n * _WORDS, start) as unit, w.loop(rows, height) as first:
            units = [w.add(unit, I64(at * _WORDS)) for at in range(n)]
            mine = w.tile_rows(first, height, rows)
            places = [
                (cell, base.at(w.get(I64, owners.at(row)), at), out.at(row, at))
                for row, cells in zip(mine, tile, strict=True)
                for at, cell in zip(units, cells, strict=True)
            ]
            for cell, given, _ in places:
                w.store(floats(None) if finish == "gate" else w.get(floats, given), cell)
            with w.loop(depth, 1) as k:
                columns = [w.get(floats, right.at(k, at)) for at in units]
                for row, cells in zip(mine, tile, strict=True):
                    factor = w.spread(w.get(floats.element, left.at(row, k)))
                    for column, cell in zip(columns, cells, strict=True):
                        more = factor, column, w.load(cell)
                        w.store(w.named(f"fmuladd.v{_WORDS}f32", floats, *more), cell)
            for cell, given, home in places:
                total = w.load(cell)
                if finish:
                    gate = w.get(floats, given) if finish == "gate" else total
                    total = w.select(w.fcmp_ordered(">", gate, floats(None)), total, floats(None))
                w.put(total, home)

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        with _Writer.after(builder) as w:
            arrays = [_Matrix(context, w, *each) for each in zip(signature.args, args, strict=True)]
            width = arrays[0].shape[1]
            paired = w.and_(width, I64(-2 * _WORDS))
            tiles(w, arrays, I64(0), paired, 2)
            tiles(w, arrays, paired, width, 1)

    @intrinsic
    def product(_: object, out: Type, left: Type, right: Type, base: Type, owners: Type) -> Lowered:
        return types.void(out, left, right, base, owners), generate

    return product


multiply, multiply_row = _float_product(), _float_product(height=1)
multiply_rectified, multiply_gated = _float_product("rectify"), _float_product("gate")


@intrinsic
def numbers_at(_: object, address: Type, kind: Type) -> Lowered:
    """The memory at an address, to be indexed as numbers of a NumPy type."""
    pointer = types.CPointer(kind.instance_type)
    return pointer(types.int64, kind), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(pointer)
    )


allocate = types.ExternalFunction("malloc", types.int64(types.int64))
release = types.ExternalFunction("free", types.void(types.int64))
