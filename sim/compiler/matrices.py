"""Products of small matrices for Numba, in bytes and in floats.

BLAS has none in bytes, and its threads would fight ours. Each product keeps a tile of the result
in registers: a few rows by one or two vectors.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import llvmlite.binding as llvm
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
from sim.compiler.routines import Lowered

Type: TypeAlias = types.Type
I8 = ir.IntType(8)
MOST_ACTIVE = 127  # Two products of this and a weight still fit in 16 bits.
MOST_INPUT = 31  # And eight of this.
STEP = 16  # A layer's inputs and its width are multiples of this,
WIDE_STEP = 32  # and the width of a `byte_layer` of this.
MOST_UNITS, MOST_ROWS = 256, 8  # Of a layer, and of a tile.
_WORDS = LANES // 2  # Numbers of 32 bits in a vector.
_FEATURES = processor()[2].split(",")
_HAS_AVX2 = "+avx2" in _FEATURES
_HAS_VNNI = "+avx512vnni" in _FEATURES if LANES == 32 else "+avxvnni" in _FEATURES
_HAS_ARM_DOT = "+dotprod" in _FEATURES
_SUMS, _BYTES = ir.VectorType(I32, _WORDS), ir.VectorType(I8, 4 * _WORDS)


# A layer in bytes. The last three are addresses. Weights go four inputs at a time, by unit.
PRODUCT = np.dtype(
    [(name, np.int64) for name in ("inputs", "width", "weights", "shifts", "biases")]
)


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

    def half(self, vector: ir.Value, which: int) -> ir.Value:
        size = vector.type.count // 2
        return self.pick(vector, vector, range(which * size, (which + 1) * size))

    def add_up_each(self, vectors: Sequence[ir.Value]) -> ir.Value:
        """One vector of these vectors' totals. Each round folds every total's terms in half."""
        terms = vectors[0].type.count
        while terms > 1:
            pairs = zip(vectors[::2], vectors[1::2] or [None], strict=True)
            places = range(vectors[0].type.count * min(len(vectors), 2))
            low = [at for at in places if at % terms < terms // 2]
            high, terms = [at + terms // 2 for at in low], terms // 2
            vectors = [
                self.add(self.pick(one, other or one, low), self.pick(one, other or one, high))
                for one, other in pairs
            ]
        return vectors[0]

    def spread(self, scalar: ir.Value, count: int = _WORDS) -> ir.Value:
        first = self.insert_element(ir.VectorType(scalar.type, count)(None), scalar, I32(0))
        return self.pick(first, first, [0] * count)

    def bound(self, how: str, vector: ir.Value, limit: int) -> ir.Value:
        kind = vector.type
        name = f"{how}.v{kind.count}{kind.element}"
        return self.named(name, kind, vector, kind([limit] * kind.count))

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

    def arm_dot(self, *vectors: ir.Value) -> ir.Value:
        """In assembly, because Numba's code generator may not know that the processor has it."""
        llvm.initialize_native_asmparser()
        kind = ir.FunctionType(vectors[0].type, [each.type for each in vectors])
        code = ".arch_extension dotprod\\0Asdot $0.4s, $2.16b, $3.16b"
        return self.asm(kind, code, "=w,0,w,w", vectors, side_effect=False)

    def add_dots(self, sums: ir.Value, pairs: Sequence[tuple[ir.Value, ir.Value]]) -> ir.Value:
        """To each sum, add four inputs times its four weights, for each pair of vectors."""
        if _HAS_VNNI:
            for inputs, weights in pairs:
                words = self.bitcast(inputs, _SUMS), self.bitcast(weights, _SUMS)
                sums = self.named(f"x86.avx512.vpdpbusd.{32 * _WORDS}", _SUMS, sums, *words)
            return sums
        if _HAS_ARM_DOT:  # Its registers hold half a vector. Inputs below 128 may count as signed.
            halves = [self.half(sums, at) for at in range(2)]
            for at, pair in itertools.product(range(2), pairs):
                parts = halves[at], *(self.half(each, at) for each in pair)
                halves[at] = self.arm_dot(*parts)
            return self.pick(halves[0], halves[1], range(_WORDS))
        if _HAS_AVX2:
            name = "x86.avx512.{}.512" if LANES == 32 else "x86.avx2.{}"
            twos, fours = ("pmaddubs.w", "pmaddw.d") if LANES == 32 else ("pmadd.ub.sw", "pmadd.wd")
            shorts = ir.VectorType(I16, LANES)
            total = functools.reduce(
                self.add, (self.named(name.format(twos), shorts, *pair) for pair in pairs)
            )
            return self.add(sums, self.named(name.format(fours), _SUMS, total, shorts([1] * LANES)))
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
    """An intrinsic. `write` gets arrays and records as their addresses, and None as it is."""

    def bare(context: Context, w: _Writer, kind: Type, value: ir.Value) -> ir.Value | None:
        if isinstance(kind, types.Array):
            return w.ptrtoint(context.make_array(kind)(context, w, value).data, I64)
        if isinstance(kind, types.Record):
            return w.ptrtoint(value, I64)
        return None if kind == types.none else value

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value | None:
        with _Writer.after(builder) as w:
            return write(w, *(bare(context, w, *each) for each in zip(kinds, args, strict=True)))

    return result(*kinds), generate


class _Tile:
    """Writes the code for some rows and some units of a `PRODUCT`."""

    def __init__(self, w: _Writer, product: ir.Value, step: int) -> None:
        fields = (w.get(I64, w.at(product, (I64(at), 8))) for at in range(PRODUCT.itemsize // 8))
        self._inputs, self.width, self._weights, self._shifts, self.biases = fields
        self._w, self.step = w, min(step, 2 * _WORDS)
        vectors = self.step // _WORDS
        self.height = MOST_ROWS // vectors
        self._cells = [
            [cgutils.alloca_once(w, _SUMS) for _ in range(vectors)] for _ in range(self.height)
        ]

    def rows_from(self, first: ir.Value) -> list[ir.Value]:
        return [self._w.add(first, I64(at)) for at in range(self.height)]

    def sums(
        self, rows: Sequence[ir.Value], bases: Sequence[ir.Value], unit: ir.Value, *, lanes: bool
    ) -> list[ir.Value]:
        """For each row of inputs, its base plus its products, in the units from this one on."""
        w = self._w
        units = [w.add(unit, I64(at)) for at in range(0, self.step, _WORDS)]
        together, stride = (4, 4 * LANES) if lanes else (1, 4)
        for base, cells in zip(bases, self._cells, strict=True):
            for at, cell in zip(units, cells, strict=True):
                w.store(w.get(_SUMS, w.at(base, (at, 4))), cell)
        with w.loop(w.lshr(self._inputs, I64(2)), together) as start:
            fours = [w.add(start, I64(at)) for at in range(together)]
            weights = [w.at(self._weights, (w.mul(four, self.width), 4)) for four in fours]
            columns = [[w.get(_BYTES, w.at(each, (at, 4))) for each in weights] for at in units]
            for row, cells in zip(rows, self._cells, strict=True):
                words = (w.spread(w.get(I32, w.at(row, (four, stride)))) for four in fours)
                given = [w.bitcast(each, _BYTES) for each in words]
                for column, cell in zip(columns, cells, strict=True):
                    pairs = list(zip(given, column, strict=True))
                    w.store(w.add_dots(w.load(cell), pairs), cell)
        return [w.pick(w.load(row[0]), w.load(row[-1]), range(self.step)) for row in self._cells]

    def clipped(self, sums: ir.Value, unit: ir.Value, least: int) -> ir.Value:
        """The sums, shifted, from `least` to `MOST_ACTIVE`."""
        w, kind = self._w, sums.type
        shifted = w.ashr(sums, w.get(kind, w.at(self._shifts, (unit, 4))))
        return w.bound("smin", w.bound("smax", shifted, least), MOST_ACTIVE)

    def activations(self, sums: ir.Value, unit: ir.Value) -> ir.Value:
        """As bytes. Processors clip to a signed byte's range in one instruction."""
        signed = self._w.trunc(self.clipped(sums, unit, -128), ir.VectorType(I8, self.step))
        return self._w.bound("smax", signed, 0)


@intrinsic
def byte_layer(
    _: object,
    out: Type,
    product: Type,
    inputs: Type,
    count: Type,
    starts: Type,
    base: Type,
    owners: Type,
) -> Lowered:
    """`out[r] = base[owners[r]] + inputs[r] @ weights`, for `count` rows of a `PRODUCT`.

    If `out` holds bytes, the sums are shifted and clipped. Without a `base`, the biases stand for
    it. With `starts`, row r has the features that `interleave` left at `inputs[starts[r]]`.
    `starts` and `owners` are the addresses of 32-bit numbers. Rows have room for `MOST_UNITS`, and
    are done in whole tiles, so up to `MOST_ROWS` more must be valid.
    """

    def write(w: _Writer, *given: ir.Value) -> None:
        target, product, source, count, starts, base, owners = given
        tile, size = _Tile(w, product, WIDE_STEP), out.dtype.bitwidth // 8

        def entry(numbers: ir.Value, row: ir.Value) -> ir.Value:
            return w.zext(w.get(I32, w.at(numbers, (row, 4))), I64)

        with w.loop(count, tile.height) as first, w.loop(tile.width, tile.step) as unit:
            rows = tile.rows_from(first)
            inputs = [
                w.at(source, (entry(starts, row), 1) if starts else (row, MOST_UNITS))
                for row in rows
            ]
            bases = [
                w.at(base, (entry(owners, row), 4 * MOST_UNITS)) if base else tile.biases
                for row in rows
            ]
            results = tile.sums(inputs, bases, unit, lanes=starts is not None)
            if size == 1:
                results = [tile.activations(each, unit) for each in results]
            for row, result in zip(rows, results, strict=True):
                w.put(result, w.at(target, (row, size * MOST_UNITS), (unit, size)))

    return _lowering(write, out, product, inputs, types.int64, starts, base, owners)


@intrinsic
def last_layers(
    _: object, out: Type, product: Type, inputs: Type, count: Type, last: Type
) -> Lowered:
    """A `byte_layer`, and then the dot product of each row with the bytes at the address `last`.

    `out` is the address of 32-bit numbers, one for each row.
    """

    def write(w: _Writer, *given: ir.Value) -> None:
        target, product, source, count, last = given
        tile = _Tile(w, product, STEP)
        wide, totals = ir.VectorType(I32, STEP), ir.VectorType(I32, tile.height)
        with w.loop(count, tile.height) as first:
            inputs = [w.at(source, (row, MOST_UNITS)) for row in tile.rows_from(first)]
            w.put(totals(None), place := w.at(target, (first, 4)))
            with w.loop(tile.width, STEP) as unit:
                sums = tile.sums(inputs, [tile.biases] * tile.height, unit, lanes=False)
                weights = w.sext(w.get(ir.VectorType(I8, STEP), w.add(last, unit)), wide)
                terms = [w.mul(tile.clipped(each, unit, 0), weights) for each in sums]
                w.put(w.add(w.get(totals, place), w.add_up_each(terms)), place)

    return _lowering(write, types.int64, product, inputs, types.int64, types.int64)


@intrinsic
def write_ramp(_: object, address: Type, first: Type, step: Type) -> Lowered:
    """Write 32 numbers of 32 bits: `first`, `first + step`, and so on."""

    def write(w: _Writer, address: ir.Value, *numbers: ir.Value) -> None:
        first, step = (w.spread(w.trunc(each, I32), 32) for each in numbers)
        w.put(w.add(first, w.mul(step, step.type(list(range(32))))), address)

    return _lowering(write, *[types.int64] * 3)


@intrinsic
def place_of_best(_: object, numbers: Type, count: Type) -> Lowered:
    """Of the first `count` 32-bit numbers at an address, the first that is greatest.

    They must be at most 32, and fit in 26 bits. All 32 are read.
    """

    def write(w: _Writer, numbers: ir.Value, count: ir.Value) -> ir.Value:
        kind = ir.VectorType(I32, 32)
        places = kind(list(range(32)))
        # The place rides in the low bits, inverted, so that the first of equals wins.
        keys = w.add(w.shl(w.get(kind, numbers), kind([5] * 32)), kind(list(range(31, -1, -1))))
        wanted = w.icmp_signed("<", places, w.spread(w.trunc(count, I32), 32))
        best = w.named(
            "vector.reduce.smax.v32i32", I32, w.select(wanted, keys, kind([-(2**31)] * 32))
        )
        return w.zext(w.and_(w.not_(best), I32(31)), I64)

    return _lowering(write, types.int64, types.int64, result=types.int64)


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
