"""Writes lambdas and generators out in place, since Numba can pass on none that reads `view`."""

import inspect
import operator
import sys
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from numba.core import analysis, compiler, errors, ir, ir_utils
from numba.core.inline_closurecall import InlineWorker, inline_closure_call
from numba.core.ir import FunctionIR
from numba.core.ir_utils import next_label

from sim.strategies.backends.bytecode import codes_in
from sim.strategies.backends.per_deal.constants import Constants
from sim.strategies.backends.per_deal.idioms import FOLDS, KEYED, Fold, Function, sort_in_place
from sim.strategies.branching import best


def constant_in(value: ir.AbstractRHS) -> Any:
    return value.value if isinstance(value, ir.Const | ir.Global | ir.FreeVar) else None


def callee_of(code: FunctionIR, value: ir.AbstractRHS) -> Any:
    """The global function that an expression calls, if it calls one."""
    if not isinstance(value, ir.Expr) or value.op != "call":
        return None
    found = ir_utils.guard(ir_utils.get_definition, code, value.func)
    if isinstance(found, ir.Expr) and found.op == "getattr":
        owner = ir_utils.guard(ir_utils.get_definition, code, found.value)
        return getattr(constant_in(owner), found.attr, None)
    return constant_in(found)


def calling(
    block: ir.Block, place: ir.Loc, function: Callable[..., None], *arguments: ir.Var
) -> list[ir.Assign]:
    name, result = block.scope.make_temp(place), block.scope.make_temp(place)
    return [
        ir.Assign(ir.Global(function.__name__, function, place), name, place),
        ir.Assign(ir.Expr.call(name, list(arguments), (), place), result, place),
    ]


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
    callee = callee_of(code, call)
    wanted = len(call.args) == 1 if keyed else callee is best
    return next((KEYED[each] for each in KEYED if each is callee and wanted), None)


def _fold_for(code: FunctionIR, generator: ir.Expr) -> Fold | None:
    """If a generator goes straight to a function that folds it, that call is left to finish."""
    for block in code.blocks.values():
        for at, step in enumerate(block.body):
            call = step.value if isinstance(step, ir.Assign) else None
            fold = next((FOLDS[each] for each in FOLDS if each is callee_of(code, call)), None)
            if not (call and fold and call.args) or call.kws:
                continue
            if ir_utils.guard(ir_utils.get_definition, code, call.args[0]) is generator:
                if len(call.args) > 1 and callee_of(code, call) is not next:
                    return None
                *first, last = calling(block, step.loc, fold.finish, *call.args)
                block.body[at : at + 1] = [*first, ir.Assign(last.value, step.target, step.loc)]
                return fold
    return None


def _refuse_early_draws(code: FunctionIR, generator: ir.Expr, function: ir.Expr) -> None:
    """As a list it runs to its end at once, which only a call that takes it is sure to do too."""
    space, names = code.func_id.func.__globals__, function.code.co_names
    may_draw = any(
        n in ("chance", "random_card") or hasattr(space.get(n), "py_func") for n in names
    )
    given = (call.args[:1] for block in code.blocks.values() for call in block.find_exprs("call"))
    taken = (
        ir_utils.guard(ir_utils.get_definition, code, each) for first in given for each in first
    )
    if may_draw and not any(each is generator for each in taken):
        raise errors.TypingError(
            "queensim: a generator that may draw random numbers must go straight into a function "
            "such as any, next or sum. Write a loop, or a list in square brackets",
            generator.loc,
        )


def _write_out_generator(code: FunctionIR, caller: ir.Block, at: int, function: ir.Expr) -> None:
    """Its items are folded into the variable that would hold it, or else listed there."""
    items, place = caller.body[at].target, caller.body[at].loc
    _refuse_early_draws(code, caller.body[at].value, function)
    fold = _fold_for(code, caller.body[at].value)
    body = _inline(code, caller, at, function)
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
                block.body += calling(block, place, fold.step, items, value.value)
                block.body.append(ir.Assign(block.body[-1].target, items, place))
                block.body += calling(block, place, fold.done, items)
                block.body.append(ir.Branch(block.body[-1].target, end, to := next_label(), place))
                block = code.blocks[to] = ir.Block(block.scope, place)
            else:
                add = block.scope.make_temp(place)
                block.body.append(ir.Assign(ir.Expr.getattr(items, "append", place), add, place))
                call = ir.Expr.call(add, [value.value], (), place)
                block.body.append(ir.Assign(call, step.target, place))


def _inline(
    code: FunctionIR, block: ir.Block, at: int, function: ir.Expr | Function
) -> dict[int, ir.Block]:
    space = code.func_id.func.__globals__
    inner = list(codes_in(function.code))[1:] if isinstance(function, ir.Expr) else []
    if not any(each.co_flags & inspect.CO_GENERATOR for each in inner):
        return inline_closure_call(code, space, block, at, function)[0]
    # That would inline the generators inside it too, and refuse them.
    assert isinstance(function, ir.Expr)
    free = function.code.co_freevars
    cells = tuple(CellType(None) for _ in free)
    read = compiler.run_frontend(FunctionType(function.code, space, closure=cells))
    body = InlineWorker(validator=None).inline_ir(code, block, at, read, free)[1]
    for step in (step for each in body.values() for step in each.find_insts(ir.Assign)):
        if isinstance(step.value, ir.FreeVar):
            step.value = code.get_definition(function.closure).items[step.value.index]
    return body


def _drop_shortcuts(code: FunctionIR) -> None:
    """Python 3.14 adds `if any is the built-in:` with a loop of its own. Keep the plain call."""
    for block in list(code.blocks.values()):
        for step in block.find_insts(ir.Assign):
            test = step.value
            if isinstance(test, ir.Expr) and test.op == "binop" and test.fn is operator.is_:
                other = constant_in(ir_utils.guard(ir_utils.get_definition, code, test.rhs))
                if any(other is each for each in (any, all, tuple, list, set)):
                    step.value = ir.Const(False, step.loc)
                    block.body[-1] = ir.Jump(block.terminator.falsebr, step.loc)
    for label in analysis.compute_cfg_from_blocks(code.blocks).dead_nodes():
        del code.blocks[label]
    code._definitions = ir_utils.build_definitions(code.blocks)


def write_out_closures(code: FunctionIR) -> None:
    changed = False
    while True:
        if sys.version_info >= (3, 14):
            _drop_shortcuts(code)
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
        changed = True
        if isinstance(function, ir.Expr) and function.code.co_flags & inspect.CO_GENERATOR:
            _write_out_generator(code, block, at, function)
        else:
            _inline(code, block, at, function)
        code._definitions = ir_utils.build_definitions(code.blocks)
    if changed:  # The closures themselves are no longer needed.
        ir_utils.dead_code_elimination(code)
        code.blocks = ir_utils.rename_labels(code.blocks)


def loop_over_keys(code: FunctionIR) -> None:
    """A loop over a dict of constants is one over its keys."""
    for block in code.blocks.values():
        for step in list(block.find_insts(ir.Assign)):
            if isinstance(step.value, ir.Expr) and step.value.op == "getiter":
                table = constant_in(ir_utils.guard(ir_utils.get_definition, code, step.value.value))
                if isinstance(table, Constants):
                    keys = step.value.value = block.scope.make_temp(step.loc)
                    named = ir.Assign(ir.Global("keys", table.keys, step.loc), keys, step.loc)
                    block.body.insert(block.body.index(step), named)
