"""Makes per-deal code behave as its Python does, by rewriting Numba's reading of it.

Where Python raises or gives a fraction, Numba often goes on with a wrong number. Here such code
raises too, and the interpreter then says what happened.
"""

import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import analysis, compiler, errors, ir, ir_utils, typed_passes, untyped_passes
from numba.core.compiler import StateDict
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.inline_closurecall import inline_closure_call
from numba.core.ir import FunctionIR
from numba.core.ir_utils import next_label
from numba.core.postproc import PostProcessor
from numba.extending import overload

from sim.compiler.jit import inlined
from sim.strategies.backends.per_deal.constants import Constants
from sim.strategies.backends.per_deal.idioms import (
    BUILT_INS,
    FOLDS,
    KEYED,
    Fold,
    Function,
    sort_in_place,
)
from sim.strategies.branching import best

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


@overload(_check_identity, strict=False)
def _identity(one: types.Type, other: types.Type) -> Callable[..., None]:
    if not any(isinstance(each, types.NoneType | types.EnumMember) for each in (one, other)):
        raise errors.TypingError("queensim: it compares with `is`. Write ==")
    return lambda one, other: None


def _constant(value: ir.AbstractRHS) -> Any:
    return value.value if isinstance(value, ir.Const | ir.Global | ir.FreeVar) else None


def _callee(code: FunctionIR, value: ir.AbstractRHS) -> Any:
    """The global function that an expression calls, if it calls one."""
    if not isinstance(value, ir.Expr) or value.op != "call":
        return None
    found = ir_utils.guard(ir_utils.get_definition, code, value.func)
    if isinstance(found, ir.Expr) and found.op == "getattr":
        owner = ir_utils.guard(ir_utils.get_definition, code, found.value)
        return getattr(_constant(owner), found.attr, None)
    return _constant(found)


def _may_be_plain(code: FunctionIR, variable: ir.Var, seen: frozenset[str] = frozenset()) -> bool:
    """Whether Python may hold a bare bool or number here, and not one of the kit's."""

    def plain(value: ir.AbstractRHS) -> bool:
        if isinstance(value, ir.Var):
            return _may_be_plain(code, value, seen | {variable.name})
        if not isinstance(value, ir.Expr):
            return isinstance(_constant(value), int | float)
        if value.op in ("binop", "inplace_binop"):
            return value.fn in (operator.contains, operator.is_) or (
                plain(value.lhs) and plain(value.rhs)
            )
        if value.op == "unary":
            return value.fn is operator.not_ or plain(value.value)
        return _callee(code, value) in _GIVE_PLAIN_VALUES

    return variable.name not in seen and any(map(plain, code._definitions[variable.name]))


def _check_after(code: FunctionIR, assignment: ir.Assign) -> tuple[Any, ...] | None:
    """The check that it needs, as a function and its arguments."""
    value, result = assignment.value, assignment.target
    operates = isinstance(value, ir.Expr) and value.op in ("unary", "binop", "inplace_binop")
    operation, callee = value.fn if operates else None, _callee(code, value)
    if operation in (operator.pow, operator.ipow):
        return _check_power, result, value.rhs
    if operation in (operator.lshift, operator.ilshift, operator.rshift, operator.irshift):
        return _check_shift, value.rhs
    if operation is operator.invert and _may_be_plain(code, value.value):
        return _check_inverted, value.value
    if operation in (operator.is_, operator.is_not):
        return _check_identity, value.lhs, value.rhs
    if callee is pow and len(value.args) == 2:
        return _check_power, result, value.args[1]
    if getattr(callee, "__module__", None) == "math":
        return _check_finite, result
    return None


def _call(
    block: ir.Block, place: ir.Loc, function: Callable[..., None], *arguments: ir.Var
) -> list[ir.Assign]:
    name, result = block.scope.make_temp(place), block.scope.make_temp(place)
    return [
        ir.Assign(ir.Global(function.__name__, function, place), name, place),
        ir.Assign(ir.Expr.call(name, list(arguments), (), place), result, place),
    ]


def _check_arithmetic(code: FunctionIR) -> None:
    for block in code.blocks.values():
        statements, block.body = block.body, []
        for statement in statements:
            block.body.append(statement)
            if isinstance(statement, ir.Assign) and (check := _check_after(code, statement)):
                block.body += _call(block, statement.loc, *check)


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
                block.body += _call(block, statement.loc, _require, flags[name])
            block.body += [statement, mark(target, True)] if target in flags else [statement]


def _written_out(code: FunctionIR, call: ir.Expr) -> ir.Expr | Function | None:
    """The function to write in place of a call. A method's owner becomes its first argument."""
    called, keyed = (
        ir_utils.guard(ir_utils.get_definition, code, call.func),
        "key" in dict(call.kws),
    )
    if isinstance(called, ir.Expr) and called.op == "make_function":
        return called
    if isinstance(called, ir.Expr) and called.op == "getattr" and called.attr == "sort" and keyed:
        call.args = [called.value]
        return sort_in_place
    callee = _callee(code, call)
    wanted = len(call.args) == 1 if keyed else callee is best
    return next((KEYED[each] for each in KEYED if each is callee and wanted), None)


def _fold_for(code: FunctionIR, items: ir.Var) -> Fold | None:
    """If a generator goes straight to a function that folds it, that call is left to finish."""
    for block in code.blocks.values():
        for at, step in enumerate(block.body):
            call = step.value if isinstance(step, ir.Assign) else None
            fold = next((FOLDS[each] for each in FOLDS if each is _callee(code, call)), None)
            if call and fold and items in call.args[:1] and not call.kws:
                if len(call.args) > 1 and _callee(code, call) is not next:
                    return None
                *first, last = _call(block, step.loc, fold.finish, *call.args)
                block.body[at : at + 1] = [*first, ir.Assign(last.value, step.target, step.loc)]
                return fold
    return None


def _collect(code: FunctionIR, caller: ir.Block, body: dict[int, ir.Block], items: ir.Var) -> None:
    """Make a generator that has been written in place fold into `items`, or list them there."""
    fold, place = _fold_for(code, items), items.loc
    start = ir.Const(fold.start, place) if fold else ir.Expr.build_list([], place)
    caller.body.insert(-1, ir.Assign(start, items, place))
    [end] = {to for block in body.values() for to in block.terminator.get_targets()} - set(body)
    for block in body.values():
        statements, block.body = block.body, []
        for step in statements:
            value = step.value if isinstance(step, ir.Assign) else None
            if not isinstance(value, ir.Yield):
                block.body += [] if value and step.target is items else [step]  # Not its `return`.
            elif fold:
                block.body += _call(block, place, fold.step, items, value.value)
                block.body.append(ir.Assign(block.body[-1].target, items, place))
                block.body += _call(block, place, fold.done, items)
                block.body.append(ir.Branch(block.body[-1].target, end, to := next_label(), place))
                block = code.blocks[to] = ir.Block(block.scope, place)
            else:
                add = block.scope.make_temp(place)
                block.body.append(ir.Assign(ir.Expr.getattr(items, "append", place), add, place))
                call = ir.Expr.call(add, [value.value], (), place)
                block.body.append(ir.Assign(call, step.target, place))


def _write_out_closures(code: FunctionIR) -> None:
    """Numba cannot pass on a lambda that reads `view`, so each loop is brought to its lambda."""
    space, changed = code.func_id.func.__globals__, False
    while True:
        calls = (
            (block, at, found)
            for block in code.blocks.values()
            for at, statement in enumerate(block.body)
            if isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)
            if statement.value.op == "call" and (found := _written_out(code, statement.value))
        )
        block, at, function = next(calls, (None, 0, None))
        if block is None:
            break
        result, changed = block.body[at].target, True
        body, _ = inline_closure_call(code, space, block, at, function)
        if isinstance(function, ir.Expr) and function.code.co_flags & inspect.CO_GENERATOR:
            _collect(code, block, body, result)
        code._definitions = ir_utils.build_definitions(code.blocks)
    if changed:  # The closures themselves are no longer needed.
        ir_utils.dead_code_elimination(code)
        code.blocks = ir_utils.rename_labels(code.blocks)


def _loop_over_keys(code: FunctionIR) -> None:
    """A loop over a dict of constants is one over its keys."""
    for block in code.blocks.values():
        for step in list(block.find_insts(ir.Assign)):
            if isinstance(step.value, ir.Expr) and step.value.op == "getiter":
                table = _constant(ir_utils.guard(ir_utils.get_definition, code, step.value.value))
                if isinstance(table, Constants):
                    keys = step.value.value = block.scope.make_temp(step.loc)
                    named = ir.Assign(ir.Global("keys", table.keys, step.loc), keys, step.loc)
                    block.body.insert(block.body.index(step), named)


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
    _name, rewrites = "queensim_keys", (_write_out_closures, _loop_over_keys)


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
