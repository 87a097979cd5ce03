"""Makes per-deal code behave as its Python does, by rewriting Numba's reading of it.

Where Python raises or gives a fraction, Numba often goes on with a wrong number. Here such code
raises too, and the interpreter then says what happened.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import analysis, compiler, errors, ir, ir_utils, typed_passes, untyped_passes
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.ir import FunctionIR
from numba.core.postproc import PostProcessor
from numba.extending import overload

from sim.compiler.jit import inlined
from sim.engine.cards import NO_TEXT
from sim.strategies.backends.per_deal.closures import (
    callee_of,
    calling,
    constant_in,
    loop_over_keys,
    write_out_closures,
)
from sim.strategies.backends.per_deal.idioms import (
    BUILT_INS,
    FOLDS,
    Function,
)

_GIVE_PLAIN_VALUES: list[Function] = [
    len,
    bool,
    int,
    float,
    round,
    BUILT_INS["any"],
    BUILT_INS["all"],
]
_GIVE_PLAIN_VALUES += [FOLDS[BUILT_INS["any"]].finish]


@inlined
def _require(holds: bool) -> None:
    if not holds:
        raise ArithmeticError


@inlined
def _check_shift(steps: int) -> None:
    _require(0 <= steps < 64)


def _check_power(result: float, exponent: float) -> None: ...
def _check_finite(result: float) -> None: ...
def _check_identity(one: object, other: object) -> None: ...
def _check_text(value: object) -> None: ...
def _check_inverted(value: float) -> None: ...


@overload(_check_power, strict=False)
def _power(result: types.Type, exponent: types.Type) -> Callable[..., None]:
    if isinstance(result, types.Integer):
        return lambda result, exponent: _require(exponent >= 0)
    return lambda result, exponent: _check_finite(result)


@overload(_check_finite, strict=False)
def _finite(result: types.Type) -> Callable[..., None]:
    if isinstance(result, types.Float):
        return lambda result: _require(math.isfinite(result))
    return lambda result: None


@overload(_check_inverted, strict=False)
def _inverted(value: types.Type) -> Callable[..., None]:
    if isinstance(value, types.Boolean):
        raise errors.TypingError("queensim: `~` of Python's own bool is −1 or −2. Write `not`")
    return lambda value: None


@overload(_check_text, strict=False)
def _text(value: types.Type) -> Callable[..., None]:
    if not isinstance(types.unliteral(value), types.Integer | types.UnicodeType):
        raise errors.TypingError(f"queensim: it {NO_TEXT}")
    return lambda value: None


@overload(_check_identity, strict=False)
def _identity(one: types.Type, other: types.Type) -> Callable[..., None]:
    if not any(isinstance(each, types.NoneType | types.EnumMember) for each in (one, other)):
        raise errors.TypingError("queensim: it compares with `is`. Write ==")
    return lambda one, other: None


def _may_be_plain(code: FunctionIR, variable: ir.Var, seen: frozenset[str] = frozenset()) -> bool:
    """Whether Python may hold a bare bool or number here, and not one of the kit's."""

    def plain(value: ir.AbstractRHS) -> bool:
        if isinstance(value, ir.Var):
            return _may_be_plain(code, value, seen | {variable.name})
        if not isinstance(value, ir.Expr):
            return isinstance(constant_in(value), int | float)
        if value.op in ("binop", "inplace_binop"):
            return value.fn in (operator.contains, operator.is_) or (
                plain(value.lhs) and plain(value.rhs)
            )
        if value.op == "unary":
            return value.fn is operator.not_ or plain(value.value)
        return callee_of(code, value) in _GIVE_PLAIN_VALUES

    return variable.name not in seen and any(map(plain, code._definitions[variable.name]))


def _check_after(code: FunctionIR, assignment: ir.Assign) -> tuple[Any, ...] | None:
    """The check that it needs, as a function and its arguments."""
    value, result = assignment.value, assignment.target
    operates = isinstance(value, ir.Expr) and value.op in ("unary", "binop", "inplace_binop")
    operation, callee = value.fn if operates else None, callee_of(code, value)
    if operation in (operator.pow, operator.ipow):
        return _check_power, result, value.rhs
    if operation in (operator.lshift, operator.ilshift, operator.rshift, operator.irshift):
        return _check_shift, value.rhs
    if operation is operator.invert and _may_be_plain(code, value.value):
        return _check_inverted, value.value
    if operation in (operator.is_, operator.is_not):
        return _check_identity, value.lhs, value.rhs
    if callee in (str, repr) and value.args:  # F-strings come here too.
        return _check_text, value.args[0]
    if callee is pow and len(value.args) == 2:
        return _check_power, result, value.args[1]
    if getattr(callee, "__module__", None) == "math":
        return _check_finite, result
    return None


def _check_arithmetic(code: FunctionIR) -> None:
    for block in code.blocks.values():
        raises = isinstance(block.terminator, ir.Raise | ir.TryRaise)  # Python gives the message.
        statements, block.body = block.body, []
        for statement in statements:
            block.body.append(statement)
            check = isinstance(statement, ir.Assign) and _check_after(code, statement)
            if check and not (raises and check[0] is _check_text):
                block.body += calling(block, statement.loc, *check)


def _read_before_set(blocks: dict[int, ir.Block]) -> set[str]:
    """The variables that some path reads before it sets them."""
    wanted, given = analysis.compute_use_defs(blocks)
    size = None
    while size != (size := sum(map(len, wanted.values()))):
        for label, block in blocks.items():
            for following in block.terminator.get_targets():
                wanted[label] |= wanted[following] - given[label]
    return {name for name in wanted[min(blocks)] if "$" not in name}  # The rest are Numba's own.


def _check_locals(code: FunctionIR) -> None:
    """A variable that may be read before it is set gets a flag, which each reading checks."""
    first, doubtful = min(code.blocks), sorted(_read_before_set(code.blocks))
    scope, place = code.blocks[first].scope, code.loc
    flags = {name: scope.redefine(f"{name}_is_set", place) for name in doubtful}

    def mark(name: str, value: bool) -> ir.Assign:
        return ir.Assign(ir.Const(value, place), flags[name], place)

    for label, block in code.blocks.items():
        statements, block.body = block.body, [mark(name, False) for name in flags if label == first]
        for statement in statements:
            named = [variable.name for variable in statement.list_vars()]
            target = statement.target.name if isinstance(statement, ir.Assign) else None
            if target:
                named.remove(target)
            for name in filter(flags.__contains__, named):
                block.body += calling(block, statement.loc, _require, flags[name])
            block.body += [statement, mark(target, True)] if target in flags else [statement]


class _Rewriting(FunctionPass):
    rewrites: tuple[Callable[[FunctionIR], None], ...]

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        code = state.func_ir
        for rewrite in self.rewrites:
            rewrite(code)
            code._definitions = ir_utils.build_definitions(code.blocks)
        PostProcessor(code).run()
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Keys(_Rewriting):
    _name, rewrites = "queensim_keys", (write_out_closures, loop_over_keys)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Checks(_Rewriting):
    _name, rewrites = "queensim_checks", (_check_arithmetic, _check_locals)


@register_pass(mutates_CFG=False, analysis_only=True)
class _FullPrecision(FunctionPass):
    """NumPy rounds 0.7 to a float32 before it compares the two, and Numba does not."""

    _name = "queensim_precision"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: StateDict) -> bool:
        for block in state.func_ir.blocks.values():
            for step in block.find_insts(ir.Assign):
                kind = state.typemap.get(step.target.name)
                if getattr(kind, "dtype", kind) == types.float32:
                    raise errors.TypingError(
                        "queensim: compiled code rounds float32 in another way than NumPy. "
                        "Convert the table once, outside the function, with .astype(float)",
                        step.loc,
                    )
        return False


class AsPython(compiler.CompilerBase):
    """Numba's usual pipeline, with those rewrites."""

    def define_pipelines(self) -> list[PassManager]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Keys, untyped_passes.WithLifting)
        passes.add_pass_after(_Checks, untyped_passes.InlineClosureLikes)
        passes.add_pass_after(_FullPrecision, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]
