"""Products in floats, for training."""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sim.compiler.emit import I64
from sim.compiler.internals import Context, Signature
from sim.compiler.matrices.writer import WORDS, Type, Writer
from sim.compiler.record import LANES
from sim.compiler.routines import Lowered


class _Matrix:
    """A Numba array of floats with two dimensions."""

    def __init__(self, context: Context, w: Writer, kind: Type, value: ir.Value) -> None:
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
    floats = ir.VectorType(ir.FloatType(), WORDS)

    def tiles(
        w: Writer, arrays: Sequence[_Matrix], start: ir.Value, stop: ir.Value, n: int
    ) -> None:
        out, left, right, base, owners = arrays
        rows, depth = left.shape
        tile = [[cgutils.alloca_once(w, floats) for _ in range(n)] for _ in range(height)]
        with w.loop(stop, n * WORDS, start) as unit, w.loop(rows, height) as first:
            units = [w.add(unit, I64(at * WORDS)) for at in range(n)]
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
                        w.store(w.named(f"fmuladd.v{WORDS}f32", floats, *more), cell)
            for cell, given, home in places:
                total = w.load(cell)
                if finish:
                    gate = w.get(floats, given) if finish == "gate" else total
                    total = w.select(w.fcmp_ordered(">", gate, floats(None)), total, floats(None))
                w.put(total, home)

    def generate(
        context: Context, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]
    ) -> None:
        with Writer.after(builder) as w:
            arrays = [_Matrix(context, w, *each) for each in zip(signature.args, args, strict=True)]
            width = arrays[0].shape[1]
            paired = w.and_(width, I64(-2 * WORDS))
            tiles(w, arrays, I64(0), paired, 2)
            tiles(w, arrays, paired, width, 1)

    @intrinsic
    def product(_: object, out: Type, left: Type, right: Type, base: Type, owners: Type) -> Lowered:
        return types.void(out, left, right, base, owners), generate

    return product


multiply, multiply_row = _float_product(), _float_product(height=1)
multiply_rectified, multiply_gated = _float_product("rectify"), _float_product("gate")
