"""A net's layers in bytes, and the small steps around them."""

from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sim.compiler.emit import I16, I32, I64
from sim.compiler.internals import Context, Signature
from sim.compiler.matrices.writer import BYTES, I8, SUMS, WORDS, Type, Writer
from sim.compiler.record import LANES
from sim.compiler.routines import Lowered

MOST_ACTIVE = 127  # Two products of this and a weight still fit in 16 bits.
MOST_INPUT = 31  # And eight of this.
STEP = 16  # A layer's inputs and its width are multiples of this,
WIDE_STEP = 32  # and the width of a `byte_layer` of this.
MOST_UNITS, MOST_ROWS = 256, 8  # Of a layer, and of a tile.
# A layer in bytes. The last three are addresses. Weights go four inputs at a time, by unit.
PRODUCT = np.dtype(
    [(name, np.int64) for name in ("inputs", "width", "weights", "shifts", "biases")]
)


def _lowering(
    write: Callable[..., ir.Value | None], *kinds: Type, result: Type = types.void
) -> Lowered:
    """An intrinsic. `write` gets arrays and records as their addresses, and None as it is."""

    def bare(context: Context, w: Writer, kind: Type, value: ir.Value) -> ir.Value | None:
        if isinstance(kind, types.Array):
            return w.ptrtoint(context.make_array(kind)(context, w, value).data, I64)
        if isinstance(kind, types.Record):
            return w.ptrtoint(value, I64)
        return None if kind == types.none else value

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> ir.Value | None:
        with Writer.after(builder) as w:
            return write(w, *(bare(context, w, *each) for each in zip(kinds, args, strict=True)))

    return result(*kinds), generate


class _Tile:
    """Writes the code for some rows and some units of a `PRODUCT`."""

    def __init__(self, w: Writer, product: ir.Value, step: int) -> None:
        fields = (w.get(I64, w.at(product, (I64(at), 8))) for at in range(PRODUCT.itemsize // 8))
        self._inputs, self.width, self._weights, self._shifts, self.biases = fields
        self._w, self.step = w, min(step, 2 * WORDS)
        vectors = self.step // WORDS
        self.height = MOST_ROWS // vectors
        self._cells = [
            [cgutils.alloca_once(w, SUMS) for _ in range(vectors)] for _ in range(self.height)
        ]

    def rows_from(self, first: ir.Value) -> list[ir.Value]:
        return [self._w.add(first, I64(at)) for at in range(self.height)]

    def sums(
        self, rows: Sequence[ir.Value], bases: Sequence[ir.Value], unit: ir.Value, *, lanes: bool
    ) -> list[ir.Value]:
        """For each row of inputs, its base plus its products, in the units from this one on."""
        w = self._w
        units = [w.add(unit, I64(at)) for at in range(0, self.step, WORDS)]
        together, stride = (4, 4 * LANES) if lanes else (1, 4)
        for base, cells in zip(bases, self._cells, strict=True):
            for at, cell in zip(units, cells, strict=True):
                w.store(w.get(SUMS, w.at(base, (at, 4))), cell)
        with w.loop(w.lshr(self._inputs, I64(2)), together) as start:
            fours = [w.add(start, I64(at)) for at in range(together)]
            weights = [w.at(self._weights, (w.mul(four, self.width), 4)) for four in fours]
            columns = [[w.get(BYTES, w.at(each, (at, 4))) for each in weights] for at in units]
            for row, cells in zip(rows, self._cells, strict=True):
                words = (w.spread(w.get(I32, w.at(row, (four, stride)))) for four in fours)
                given = [w.bitcast(each, BYTES) for each in words]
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

    def write(w: Writer, *given: ir.Value) -> None:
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

    def write(w: Writer, *given: ir.Value) -> None:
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

    def write(w: Writer, address: ir.Value, *numbers: ir.Value) -> None:
        first, step = (w.spread(w.trunc(each, I32), 32) for each in numbers)
        w.put(w.add(first, w.mul(step, step.type(list(range(32))))), address)

    return _lowering(write, *[types.int64] * 3)


@intrinsic
def place_of_best(_: object, numbers: Type, count: Type) -> Lowered:
    """Of the first `count` 32-bit numbers at an address, the first that is greatest.

    They must be at most 32, and fit in 26 bits. All 32 are read.
    """

    def write(w: Writer, numbers: ir.Value, count: ir.Value) -> ir.Value:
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

    def write(w: Writer, rows: ir.Value, count: ir.Value, out: ir.Value) -> None:
        row = ir.VectorType(I16, LANES)
        with w.loop(count, 4) as first:
            a, b, c, d = (
                w.get(row, w.at(rows, (w.add(first, I64(at)), 2 * LANES))) for at in range(4)
            )
            low, high = (w.or_(x, w.shl(y, row([8] * LANES))) for x, y in ((a, b), (c, d)))
            places = [lane + half for lane in range(LANES) for half in (0, LANES)]
            w.put(w.pick(low, high, places), w.at(out, (first, LANES)))

    return _lowering(write, *[types.int64] * 3)
