"""The LLVM instructions that the products are written in, for each kind of processor."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils

from sim.compiler.cache import processor
from sim.compiler.emit import I16, I32, I64, POINTER
from sim.compiler.record import LANES

Type: TypeAlias = types.Type
I8 = ir.IntType(8)
WORDS = LANES // 2  # Numbers of 32 bits in a vector.
_FEATURES = processor()[2].split(",")
_HAS_AVX2 = "+avx2" in _FEATURES
_HAS_VNNI = "+avx512vnni" in _FEATURES if LANES == 32 else "+avxvnni" in _FEATURES
_HAS_ARM_DOT = "+dotprod" in _FEATURES
SUMS, BYTES = ir.VectorType(I32, WORDS), ir.VectorType(I8, 4 * WORDS)


class Writer(ir.IRBuilder):
    """A builder for memory that is known by its address."""

    @classmethod
    @contextlib.contextmanager
    def after(cls, builder: ir.IRBuilder) -> Iterator["Writer"]:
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

    def spread(self, scalar: ir.Value, count: int = WORDS) -> ir.Value:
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
                words = self.bitcast(inputs, SUMS), self.bitcast(weights, SUMS)
                sums = self.named(f"x86.avx512.vpdpbusd.{32 * WORDS}", SUMS, sums, *words)
            return sums
        if _HAS_ARM_DOT:  # Its registers hold half a vector. Inputs below 128 may count as signed.
            halves = [self.half(sums, at) for at in range(2)]
            for at, pair in itertools.product(range(2), pairs):
                parts = halves[at], *(self.half(each, at) for each in pair)
                halves[at] = self.arm_dot(*parts)
            return self.pick(halves[0], halves[1], range(WORDS))
        if _HAS_AVX2:
            name = "x86.avx512.{}.512" if LANES == 32 else "x86.avx2.{}"
            twos, fours = ("pmaddubs.w", "pmaddw.d") if LANES == 32 else ("pmadd.ub.sw", "pmadd.wd")
            shorts = ir.VectorType(I16, LANES)
            total = functools.reduce(
                self.add, (self.named(name.format(twos), shorts, *pair) for pair in pairs)
            )
            return self.add(sums, self.named(name.format(fours), SUMS, total, shorts([1] * LANES)))
        wide = ir.VectorType(I16, 4 * WORDS)
        total = functools.reduce(
            self.add, (self.mul(self.zext(x, wide), self.sext(w, wide)) for x, w in pairs)
        )
        for at in range(4):
            sums = self.add(sums, self.sext(self.pick(total, total, range(at, 4 * WORDS, 4)), SUMS))
        return sums
