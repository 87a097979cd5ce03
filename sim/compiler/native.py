"""A step as machine code that visits every vector of a block.

A kernel is `int64 kernel(int16 *block, int64 vectors, int64 *constants, int64 step)`, and returns
whether the step flagged any lane. It goes straight to the code generator of Numba's LLVM: the
program is already folded and pruned, and LLVM's optimizer would only narrow its masks.
"""

import functools
from collections.abc import Callable
from typing import TypeVar

import llvmlite.binding as llvm
import numba
from llvmlite import ir

from sim.common.errors import SimError
from sim.compiler import cache
from sim.compiler.emit import I16, I64, POINTER, Emitter
from sim.compiler.graph import Value, lift
from sim.compiler.internals import llvm_lock
from sim.compiler.program import Program, flatten
from sim.compiler.record import LANES, Record

KERNEL = ir.FunctionType(I64, [POINTER, I64, POINTER, I64])
State = TypeVar("State", bound=Record)
# On Zen 5 every vector instruction takes two cycles or more, so a short kernel mostly waits for its
# own results. A second vector fills those waits. A longer kernel would run out of registers.
MOST_PAIRED = 1000 if cache.processor()[1] == "znver5" and LANES == 32 else 0
_addresses: dict[str, int] = {}


def trace(step: Callable[[State], Value | None], record: State) -> Program:
    """What `step` does to a traced record. It may return a condition, to flag lanes."""
    flag = step(record)
    return flatten(record.changes(), [lift(False if flag is None else flag)])


def _module(program: Program, rows: int, name: str, repeats: bool, at_once: int) -> ir.Module:
    module = ir.Module()
    module.triple = cache.processor()[0]
    function = ir.Function(module, KERNEL, name)
    function.attributes.add("nounwind")
    function.attributes.alignstack = 2 * LANES  # Else spilled vectors straddle two cache lines.
    block, vectors, constants, step = function.args
    entry, loop, end = (function.append_basic_block() for _ in range(3))
    builder = ir.IRBuilder(entry)
    emitter = Emitter(builder, program, at_once, constants=constants, step=step)
    emitter.hoist()
    builder.branch(loop)

    builder.position_at_end(loop)
    vector, flags = builder.phi(I64), builder.phi(ir.VectorType(I16, emitter.lanes))
    visited = [vector]
    if at_once == 2:  # An odd vector at the end is its own partner, and gets the same result twice.
        next_one = builder.add(vector, I64(1))
        visited.append(
            builder.select(builder.icmp_signed("<", next_one, vectors), next_one, vector)
        )
    offsets = (builder.mul(each, I64(rows * LANES)) for each in visited)
    emitter.starts = [builder.gep(block, [at], inbounds=True, source_etype=I16) for at in offsets]
    emitter.run()
    if repeats:
        again = emitter.in_any_lane(emitter.mask(program.results[0]))
        following, flagged = builder.add(vector, builder.select(again, I64(0), I64(at_once))), flags
    else:
        following = builder.add(vector, I64(at_once))
        flagged = builder.or_(flags, emitter.mask(program.results[0]))
    vector.add_incoming(I64(0), entry)
    vector.add_incoming(following, builder.block)
    flags.add_incoming(ir.Constant(flags.type, None), entry)
    flags.add_incoming(flagged, builder.block)
    builder.cbranch(builder.icmp_signed("<", following, vectors), loop, end)

    builder.position_at_end(end)
    builder.ret(builder.zext(emitter.in_any_lane(flagged), I64))
    return module


def _new_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()  # Numba may not have come to it yet.
    llvm.initialize_native_asmprinter()
    triple, cpu, features = cache.processor()
    target = llvm.Target.from_triple(triple)
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(cpu, features, opt=3, reloc=reloc, jit=True)


_machine = functools.cache(_new_machine)  # A new one takes as long to start as a short kernel.


@functools.cache
def _linker() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())  # It takes it over.


def address_of(program: Program, rows: int, *, repeats: bool = False, paired: bool = False) -> int:
    """The address of the program's kernel, for records of this many rows.

    One that `repeats` stays with each vector until it flags no lane there. One that may be
    `paired` takes two vectors at once if that is faster, and then takes longer to compile.
    """
    if numba.config.DISABLE_JIT:
        raise SimError("NUMBA_DISABLE_JIT is set, but deals are played by compiled code. Unset it.")
    ops = [each.op for each in program.instructions]
    at_once = 2 if paired and len(ops) <= MOST_PAIRED and "call" not in ops else 1
    key = cache.key_of(rows, repeats, at_once, list(map(tuple, program.instructions)), program[1:])
    name = f"kernel_{key}"
    with llvm_lock:
        if key not in _addresses:
            code = cache.load(key)
            if code is None:
                module = llvm.parse_assembly(str(_module(program, rows, name, repeats, at_once)))
                module.verify()
                code = _machine().emit_object(module)
                cache.save(key, code)
            _linker().add_object_file(llvm.ObjectFileRef.from_data(code))
            _linker().finalize_object()
            _addresses[key] = _linker().get_function_address(name)
        return _addresses[key]
