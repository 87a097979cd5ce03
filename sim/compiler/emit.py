"""A program as LLVM instructions, on a vector of deals."""

import functools

from llvmlite import ir

from sim.compiler.cache import processor
from sim.compiler.graph import REAL, SELDOM, TRUTH
from sim.compiler.program import Instruction, Program, Row
from sim.compiler.record import LANES

I16, I32, I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
POINTER = ir.PointerType()
DOUBLE = 0  # Stands in for a width in bits.

# The low bits of these depend only on the low bits of their arguments, so they are computed at
# the width that their user needs. That is how `a * b & 0xFFFF` stays in 16-bit lanes.
_LOW_BITS = {"add", "sub", "mul", "and", "or", "xor", "not", "select", "same"}
_SPELLINGS = {"and": "and_", "or": "or_", "not": "not_", "div": "fdiv"}
_FEATURES = processor()[2].split(",")
# Where no instruction counts bits, LLVM's own way takes nine, and ours seven.
_COUNTS_BY_TABLE = {"+avx2", "+avx512bitalg"}.intersection(_FEATURES) == {"+avx2"}
_BYTE_OPS = {
    16: ("avx2.pshuf.b", "avx2.pmadd.ub.sw"),
    32: ("avx512.pshuf.b.512", "avx512.pmaddubs.w.512"),
}


def _fits_signed(low: int, high: int, bits: int) -> bool:
    return -(1 << (bits - 1)) <= low and high < (1 << (bits - 1))


def _width(*values: Instruction) -> int:
    """The narrowest lanes that hold all these values."""
    if any(value.kind == REAL for value in values):
        return DOUBLE
    low, high = min(value.low for value in values), max(value.high for value in values)
    fitting = (n for n in (16, 32) if _fits_signed(low, high, n) or 0 <= low <= high < (1 << n))
    return next(fitting, 64)


@functools.cache
def _vector_type(bits: int, lanes: int) -> ir.Type:
    """llvmlite spells a type out once for each object."""
    return ir.VectorType(ir.DoubleType() if bits == DOUBLE else ir.IntType(bits), lanes)


class _Splat(ir.Value):
    """A constant in every lane, in LLVM's short spelling, which llvmlite lacks."""

    def __init__(self, vector: ir.VectorType, number: float) -> None:
        self.type, self._text = vector, f"splat ({ir.Constant(vector.element, number)})"

    def get_reference(self) -> str:
        return self._text

    def __str__(self) -> str:
        return f"{self.type} {self._text}"


@functools.cache
def _lanes_in_turn(first: int, count: int) -> ir.Value:
    """For a shuffle that joins two vectors, or takes one of them."""
    return ir.Constant(_vector_type(32, count), list(range(first, first + count)))


def spread(builder: ir.IRBuilder, scalar: ir.Value, vector: ir.VectorType) -> ir.Value:
    """A number in every lane."""
    blank = ir.Constant(vector, ir.Undefined)
    lane_0 = ir.Constant(_vector_type(32, vector.count), None)
    return builder.shuffle_vector(builder.insert_element(blank, scalar, I32(0)), blank, lane_0)


class Emitter:
    """Writes one program. A condition is a 16-bit mask of all ones or all zeros.

    It works on one vector, or on two at once. `starts` points at the first row of each. `inputs`
    are a caller's own LLVM values.
    """

    def __init__(
        self, builder: ir.IRBuilder, program: Program, vectors: int, **inputs: ir.Value
    ) -> None:
        self.builder, self.program, self.inputs = builder, program, inputs
        self.lanes, self.starts = vectors * LANES, list[ir.Value]()
        self._tables: dict[tuple[float, ...], ir.GlobalVariable] = {}
        self.code = program.instructions
        self.own_widths = [_width(value) for value in self.code]
        self.done: dict[tuple[int, int], ir.Value] = {}
        self.widths: list[set[int]] = [set() for _ in self.code]
        for _, at in program.stores:
            self._want(at, 16)
        for at in program.results:
            self._want(at, _width(self.code[at]))
        for at in reversed(range(len(self.code))):
            self._drop_narrow_copies(at)
            for bits in self.widths[at]:
                for arg in self.code[at].args:
                    self._want(arg, self._working_width(self.code[at], bits))

    def _drop_narrow_copies(self, at: int) -> None:
        """Narrow users cut the wide result, unless the arguments are that narrow anyway."""
        if len(widths := self.widths[at]) > 1:
            widest = max((self.own_widths[arg] for arg in self.code[at].args), default=0)
            widths -= {bits for bits in widths if bits < widest} - {max(widths)}

    def _computed_width(self, at: int, bits: int) -> int:
        own = self.own_widths[at]
        return min(own, bits) if self.code[at].op in _LOW_BITS and bits != DOUBLE else own

    def _want(self, at: int, bits: int) -> None:
        self.widths[at].add(self._computed_width(at, bits))

    def _working_width(self, value: Instruction, bits: int) -> int:
        if value.op in ("call", "answer"):
            return 16
        if value.op == "table":
            return 32
        if value.op in _LOW_BITS or value.kind == REAL:
            return bits
        return _width(*(self.code[arg] for arg in value.args))

    def _type(self, bits: int) -> ir.Type:
        return _vector_type(bits, self.lanes)

    def _fixed(self, number: float, bits: int) -> ir.Value:
        if bits != DOUBLE:
            number = (number + (1 << (bits - 1))) % (1 << bits) - (1 << (bits - 1))
        return _Splat(self._type(bits), number)

    def _spread(self, scalar: ir.Value, bits: int) -> ir.Value:
        if bits == DOUBLE:
            scalar = self.builder.bitcast(scalar, ir.DoubleType())
        elif bits < 64:
            scalar = self.builder.trunc(scalar, ir.IntType(bits))
        return spread(self.builder, scalar, self._type(bits))

    def _call(self, name: str, bits: int, *args: ir.Value) -> ir.Value:
        return self._intrinsic(f"llvm.{name}.v{self.lanes}i{bits}", self._type(bits), *args)

    def _intrinsic(self, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
        module, signature = self.builder.module, ir.FunctionType(result, [a.type for a in args])
        function = module.globals.get(name) or ir.Function(module, signature, name)
        return self.builder.call(function, args)

    def _addresses(self, row: int, at_step: bool) -> list[ir.Value]:
        offset = I64(row * LANES)
        if at_step:
            offset = self.builder.add(self.builder.mul(self.inputs["step"], I64(LANES)), offset)
        return [
            self.builder.gep(at, [offset], inbounds=True, source_etype=I16) for at in self.starts
        ]

    def _load(self, row: int, at_step: bool) -> ir.Value:
        one = _vector_type(16, LANES)
        parts = [self.builder.load(at, typ=one, align=2) for at in self._addresses(row, at_step)]
        if len(parts) == 1:
            return parts[0]
        return self.builder.shuffle_vector(*parts, _lanes_in_turn(0, self.lanes))

    def _store(self, value: ir.Value, row: int, at_step: bool) -> None:
        for part, at in enumerate(self._addresses(row, at_step)):
            own = value
            if self.lanes > LANES:
                own = self.builder.shuffle_vector(value, value, _lanes_in_turn(part * LANES, LANES))
            self.builder.store(own, at, align=2)

    def number(self, at: int, bits: int) -> ir.Value:
        """An instruction's value as a number of this width."""
        value, builder = self.code[at], self.builder
        if value.op == "const":
            return self._fixed(float(value.low) if bits == DOUBLE else value.low, bits)
        wanted = self._computed_width(at, bits)
        had = min(width for width in self.widths[at] if width >= wanted)
        found = self.done[at, had]
        if value.kind == TRUTH:
            found = builder.sub(self._fixed(0, 16), found)
        if had == bits:
            return found
        if bits == DOUBLE:
            return (builder.sitofp if value.low < 0 else builder.uitofp)(found, self._type(bits))
        resize = builder.trunc if bits < had else builder.sext if value.low < 0 else builder.zext
        return resize(found, self._type(bits))

    def mask(self, at: int) -> ir.Value:
        """A condition's value."""
        value = self.code[at]
        return self._fixed(-value.low, 16) if value.op == "const" else self.done[at, 16]

    def holds(self, at: int) -> ir.Value:
        """A condition's value as LLVM's one-bit type."""
        return self.builder.icmp_signed("<", self.mask(at), self._fixed(0, 16))

    def in_any_lane(self, mask: ir.Value) -> ir.Value:
        holds = self.builder.icmp_signed("<", mask, self._fixed(0, 16))
        bits = self.builder.bitcast(holds, ir.IntType(self.lanes))
        return self.builder.icmp_unsigned("!=", bits, bits.type(0))

    def _leaf(self, value: Instruction, bits: int) -> ir.Value:
        builder = self.builder
        if value.op.startswith("row"):
            return self._load(value.data, value.op == "row at step")
        if value.op == "constant":
            address = builder.gep(self.inputs["constants"], [I64(value.data)], source_etype=I64)
            return self._spread(builder.load(address, typ=I64), bits)
        return self._spread(self.inputs[value.data or value.op], bits)

    def _compare(
        self, relation: str, value: Instruction, args: list[ir.Value], bits: int
    ) -> ir.Value:
        if bits == DOUBLE:
            return self.builder.fcmp_ordered(relation, *args)
        compare = (
            self.builder.icmp_signed if self._signed(value, bits) else self.builder.icmp_unsigned
        )
        return compare(relation, *args)

    def _signed(self, value: Instruction, bits: int) -> bool:
        return all(_fits_signed(self.code[at].low, self.code[at].high, bits) for at in value.args)

    def _select(self, value: Instruction, bits: int) -> ir.Value:
        condition, *options = value.args
        yes, no = (self.number(at, bits) for at in options)
        zero = [self.code[at].low == self.code[at].high == 0 for at in options]
        if bits == 16 and zero[1]:
            return self.builder.and_(self.mask(condition), yes)
        if bits == 16 and zero[0]:
            return self.builder.and_(
                self.builder.xor(self.mask(condition), self._fixed(-1, 16)), no
            )
        return self.builder.select(self.holds(condition), yes, no)

    def _fill(self, value: Instruction, filled: ir.Value, bits: int) -> ir.Value:
        builder, reach = self.builder, 1
        while reach < value.high.bit_length():
            filled = builder.or_(filled, builder.lshr(filled, self._fixed(reach, bits)))
            reach *= 2
        return filled

    def _count(self, number: ir.Value, bits: int) -> ir.Value:
        if not _COUNTS_BY_TABLE or bits != 16:
            return self._call("ctpop", bits, number)
        builder, as_bytes = self.builder, ir.VectorType(ir.IntType(8), 2 * LANES)
        look_up, add_pairs = (f"llvm.x86.{name}" for name in _BYTE_OPS[LANES])
        table = ir.Constant(as_bytes, [(at % 16).bit_count() for at in range(as_bytes.count)])
        counts = []
        for shifted in (number, builder.lshr(number, self._fixed(4, 16))):
            nibbles = builder.bitcast(builder.and_(shifted, self._fixed(0x0F0F, 16)), as_bytes)
            counts.append(self._intrinsic(look_up, as_bytes, table, nibbles))
        ones = builder.bitcast(self._fixed(0x0101, 16), as_bytes)
        return self._intrinsic(add_pairs, self._type(16), builder.add(*counts), ones)

    def _select_seldom(self, value: Instruction, bits: int) -> ir.Value:
        (condition, yes, no), builder, known = value.args, self.builder, dict(self.done)
        usual, start = self.number(no, bits), builder.block
        with builder.if_then(self.in_any_lane(self.mask(condition)), likely=False):
            for at in sorted(self._needed_by([yes], all_of_it=True)):
                self._compute(at)
            chosen, end = self._select(value, bits), builder.block
        self.done, joined = known, builder.phi(chosen.type)
        joined.add_incoming(usual, start)
        joined.add_incoming(chosen, end)
        return joined

    def _needed_by(self, roots: list[int], *, all_of_it: bool) -> set[int]:
        needed = set(roots)
        for at in reversed(range(len(self.code))):
            args = self.code[at].args if at in needed else ()
            needed.update(args if all_of_it or self.code[at].data != SELDOM else args[::2])
        return needed

    def _call_routine(self, value: Instruction) -> ir.Value:
        """See `routines`. Its value is the address of its rows, which only "answer" reads."""
        builder, module, row = self.builder, self.builder.module, self._type(16)
        with builder.goto_entry_block():
            rows = builder.alloca(row, len(value.args))
        for place, at in enumerate(value.args):
            builder.store(self.number(at, 16), builder.gep(rows, [I64(place)]), align=2)
        table = module.globals.get(value.data) or ir.GlobalVariable(module, I64, value.data)
        routine = builder.inttoptr(
            builder.load(table), ir.FunctionType(I64, [I64] * 4).as_pointer()
        )
        given = builder.ptrtoint(rows, I64), I64(LANES), builder.ptrtoint(table, I64), I64(0)
        builder.call(routine, given)
        return rows

    def _look_up(self, value: Instruction, bits: int) -> ir.Value:
        """Lane by lane, which is as quick as a gather, and alike on every processor."""
        builder, found = self.builder, ir.Constant(self._type(bits), ir.Undefined)
        entry = found.type.element
        if value.data not in self._tables or self._tables[value.data].value_type.element != entry:
            entries = ir.Constant(ir.ArrayType(entry, len(value.data)), list(value.data))
            table = ir.GlobalVariable(
                builder.module, entries.type, builder.module.get_unique_name("table")
            )
            table.initializer, table.linkage, table.global_constant = entries, "private", True
            self._tables[value.data] = table
        last = self._fixed(len(value.data) - 1, 32)  # Idle lanes hold anything.
        places = self._call("umin", 32, self.number(value.args[0], 32), last)
        for lane in map(I32, range(self.lanes)):
            place = builder.extract_element(places, lane)
            address = builder.gep(self._tables[value.data], [I32(0), place], inbounds=True)
            found = builder.insert_element(found, builder.load(address, typ=entry), lane)
        return found

    def _operate(self, value: Instruction, wanted: int) -> ir.Value:
        builder, op = self.builder, value.op
        bits = self._working_width(value, wanted)
        if op == "select":
            return (self._select_seldom if value.data == SELDOM else self._select)(value, bits)
        if op == "call":
            return self._call_routine(value)
        if op == "answer":
            return builder.load(
                builder.gep(self.done[value.args[0], 16], [I64(value.data)]), align=2
            )
        if op == "table":
            return self._look_up(value, wanted)
        logical = value.kind == TRUTH and op in _LOW_BITS
        args = [self.mask(at) if logical else self.number(at, bits) for at in value.args]
        match op:
            case "less" | "equal":
                holds = self._compare("<" if op == "less" else "==", value, args, bits)
                return builder.sext(holds, self._type(16))
            case "floor":
                return builder.fptoui(args[0], self._type(wanted))
            case "same":
                result = args[0]
            case "not":
                result = builder.xor(args[0], self._fixed(-1, bits))
            case "min" | "max" if bits == DOUBLE:
                beaten = self._compare(">" if op == "min" else "<", value, args, bits)
                result = builder.select(beaten, args[1], args[0])
            case "min" | "max":
                result = self._call(("s" if self._signed(value, bits) else "u") + op, bits, *args)
            case "shr":
                result = (builder.ashr if self.code[value.args[0]].low < 0 else builder.lshr)(*args)
            case "quotient":  # Idle lanes hold anything, and must not divide by zero.
                result = builder.udiv(
                    args[0], self._call("umax", bits, args[1], self._fixed(1, bits))
                )
            case "count":
                result = self._count(args[0], bits)
            case "fill":
                result = self._fill(value, args[0], bits)
            case _:
                name = _SPELLINGS.get(op, f"f{op}" if bits == DOUBLE else op)
                result = getattr(builder, name)(*args)
        return builder.trunc(result, self._type(wanted)) if wanted < bits else result

    def _compute(self, at: int) -> None:
        value = self.code[at]
        for bits in sorted(self.widths[at]):
            if value.op != "const" and (at, bits) not in self.done:
                self.done[at, bits] = (self._operate if value.args else self._leaf)(value, bits)

    def hoist(self) -> None:
        """Write what is the same in every deal; a caller does so ahead of its loop."""
        shared: set[int] = set()
        for at, value in enumerate(self.code):
            if not value.op.startswith("row") and shared.issuperset(value.args):
                shared.add(at)
                self._compute(at)

    def run(self) -> None:
        """Write the program. A row is stored as soon as it is ready and its old value loaded."""
        loaded = {value.data: at for at, value in enumerate(self.code) if value.op == "row"}
        due: dict[int, list[tuple[Row, int]]] = {}
        for row, at in self.program.stores:
            due.setdefault(max(at, loaded.get(row, 0)), []).append((row, at))
        roots = [*self.program.results, *(at for _, at in self.program.stores)]
        always = self._needed_by(roots, all_of_it=False)
        for now, value in enumerate(self.code):
            if now in always or not value.args:  # No load may wait until after its row's store.
                self._compute(now)
            for row, at in due.get(now, ()):
                place = (row[1], True) if isinstance(row, tuple) else (row, False)
                self._store(self.number(at, 16), *place)
