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
_addresses: dict[str, int] = {}


def trace(step: Callable[[State], Value | None], record: State) -> Program:
    """What `step` does to a traced record. It may return a condition, to flag lanes."""
    flag = step(record)
    return flatten(record.changes(), [lift(False if flag is None else flag)])


def _module(program: Program, rows: int, name: str, repeats: bool = False) -> ir.Module:
    module = ir.Module()
    module.triple = cache.processor()[0]
    function = ir.Function(module, KERNEL, name)
    function.attributes.add("nounwind")
    function.attributes.alignstack = 2 * LANES  # Else spilled vectors straddle two cache lines.
    block, vectors, constants, step = function.args
    entry, loop, end = (function.append_basic_block() for _ in range(3))
    builder = ir.IRBuilder(entry)
    emitter = Emitter(builder, program, constants=constants, step=step)
    emitter.hoist()
    builder.branch(loop)

    builder.position_at_end(loop)
    vector, flags = builder.phi(I64), builder.phi(ir.VectorType(I16, LANES))
    offset = builder.mul(vector, I64(rows * LANES))
    emitter.inputs["rows"] = builder.gep(block, [offset], inbounds=True, source_etype=I16)
    emitter.run()
    if repeats:
        done = builder.not_(emitter.in_any_lane(emitter.mask(program.results[0])))
        following, flagged = builder.add(vector, builder.zext(done, I64)), flags
    else:
        following = builder.add(vector, I64(1))
        flagged = builder.or_(flags, emitter.mask(program.results[0]))
    vector.add_incoming(I64(0), entry)
    vector.add_incoming(following, builder.block)
    flags.add_incoming(ir.Constant(flags.type, None), entry)
    flags.add_incoming(flagged, builder.block)
    builder.cbranch(builder.icmp_signed("<", following, vectors), loop, end)

    builder.position_at_end(end)
    builder.ret(builder.zext(emitter.in_any_lane(flagged), I64))
    return module


def _machine() -> llvm.TargetMachine:
    triple, cpu, features = cache.processor()
    target = llvm.Target.from_triple(triple)
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(cpu, features, opt=3, reloc=reloc, jit=True)


@functools.cache
def _linker() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())


def address_of(program: Program, rows: int, *, repeats: bool = False) -> int:
    """The address of the program's kernel, for records of this many rows.

    One that `repeats` stays with each vector until it flags no lane there.
    """
    if numba.config.DISABLE_JIT:
        raise SimError("NUMBA_DISABLE_JIT is set, but deals are played by compiled code. Unset it.")
    key = cache.key_of(rows, repeats, list(map(tuple, program.instructions)), program[1:])
    name = f"kernel_{key}"
    with llvm_lock:
        if key not in _addresses:
            code = cache.load(key)
            if code is None:
                module = llvm.parse_assembly(str(_module(program, rows, name, repeats)))
                module.verify()
                code = _machine().emit_object(module)
                cache.save(key, code)
            _linker().add_object_file(llvm.ObjectFileRef.from_data(code))
            _linker().finalize_object()
            _addresses[key] = _linker().get_function_address(name)
        return _addresses[key]
