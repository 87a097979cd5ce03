"""Works out expressions."""

import ast
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from sim.compiler.graph import BARE, NotBranchFree, Value, is_truth, marked, negated
from sim.strategies.interpreter.containers import Generator, Visit
from sim.strategies.interpreter.masks import NO, YES, as_condition
from sim.strategies.interpreter.operators import OPERATORS, Operators
from sim.strategies.interpreter.scopes import (
    Function,
    Scope,
    assigned_names,
    defaults_by_name,
)
from sim.strategies.interpreter.values import UNSET, Container, OneOf, options_of
from sim.strategies.sources import Definition

_OPPOSITES: dict[type, type] = {ast.NotIn: ast.In, ast.IsNot: ast.Is}
_Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


def not_interpreted(node: ast.AST) -> NoReturn:
    shown = ast.unparse(node).splitlines()[0][:40]
    raise NotBranchFree(f"has `{shown}`, which cannot be compiled")


def changes_outside() -> NoReturn:
    raise NotBranchFree(
        "changes an object that it did not make as a list or a dict",
        "Make one inside the function, and work out the past from the view.",
    )


class Expressions(Operators):
    def attribute(self, owner: Any, name: str) -> Any:
        raise NotImplementedError

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.step()
        match node:
            case ast.Name():
                return self._read(node.id, scope)
            case ast.Constant():
                return node.value
            case ast.Call():
                function = self.value(node.func, scope)
                arguments = self._values(node.args, scope)
                return self.call(function, *arguments, **self._keywords(node.keywords, scope))
            case ast.Attribute():
                return self.attribute(self.value(node.value, scope), node.attr)
            case ast.Compare():
                return self._compare(self.value(node.left, scope), node, 0, scope)
            case ast.BinOp():
                left, right = self.value(node.left, scope), self.value(node.right, scope)
                return self.operate(OPERATORS[type(node.op)], left, right)
            case ast.Subscript():
                return self.subscript(self.value(node.value, scope), self.value(node.slice, scope))
            case ast.BoolOp():
                return self.and_or(isinstance(node.op, ast.And), node.values, scope)
            case ast.UnaryOp(op=ast.Not()):
                return marked(negated(self.condition(node.operand, scope)), BARE)
            case ast.UnaryOp():
                return self.operate(OPERATORS[type(node.op)], self.value(node.operand, scope))
            case ast.IfExp():
                return self.either(
                    self.condition(node.test, scope),
                    lambda: self.value(node.body, scope),
                    lambda: self.value(node.orelse, scope),
                )
            case ast.Tuple():
                return tuple(self._values(node.elts, scope))
            case ast.Slice():
                ends = node.lower, node.upper, node.step
                return slice(*(end and self.value(end, scope) for end in ends))
            case ast.List() | ast.Set() | ast.Dict():
                return self._display(node, scope)
            case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self.comprehension(node, scope)
            case ast.Lambda():
                return self.define(node, scope)
            case ast.NamedExpr():
                self.assign(node.target, found := self.value(node.value, scope), scope)
                return found
            case ast.JoinedStr():
                return "".join(self._text(part, scope) for part in node.values)
        not_interpreted(node)

    def _read(self, name: str, scope: Scope) -> Any:
        variable = scope.variables.get(name)
        found = variable.read(self.mask) if variable else scope.outside(name)
        if found is UNSET or (isinstance(found, OneOf) and found.may_be_unset):
            error = UnboundLocalError(name) if variable else NameError(name)
            return self.split(lambda one: self.fail(error) if one is UNSET else one, found)
        return found

    def condition(self, node: ast.expr, scope: Scope) -> Value:
        """Whether it holds. That spares merging the values of an `and` or an `or`."""
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return negated(self.condition(node.operand, scope))
            case ast.BoolOp(op=ast.And()):
                return self.all_hold(
                    functools.partial(self.condition, n, scope) for n in node.values
                )
            case ast.BoolOp():
                fail = (lambda n=n: negated(self.condition(n, scope)) for n in node.values)
                return negated(self.all_hold(fail))
        return self.truth(self.value(node, scope))

    def all_hold(self, tests: Iterable[Callable[[], Value]]) -> Value:
        """Each test is made only in the deals that have passed the earlier ones."""
        passed: Value = YES
        for test in tests:
            passed = as_condition(self.either(passed, test, lambda: NO))
        return passed

    def and_or(self, is_and: bool, nodes: Sequence[ast.expr], scope: Scope) -> Any:
        first = self.value(nodes[0], scope)
        if len(nodes) == 1:
            return first
        goes_on = self.truth(first) if is_and else negated(self.truth(first))
        return self.either(goes_on, lambda: self.and_or(is_and, nodes[1:], scope), lambda: first)

    def _compare(self, left: Any, node: ast.Compare, at: int, scope: Scope) -> Any:
        op, right = type(node.ops[at]), self.value(node.comparators[at], scope)
        # For plain Python, `is` is mended only where a constant follows it.
        unmended = op in (ast.Is, ast.IsNot) and not isinstance(node.comparators[at], ast.Constant)
        if unmended and any(is_truth(n) for side in (left, right) for _, n in options_of(side)):
            raise NotBranchFree("compares truths with `is`", "Write == instead.")
        result = self.operate(OPERATORS[_OPPOSITES.get(op, op)], left, right)
        if op in _OPPOSITES:
            result = marked(negated(as_condition(result)), BARE)
        if at == len(node.ops) - 1:
            return result
        rest = functools.partial(self._compare, right, node, at + 1, scope)
        return self.either(self.truth(result), rest, lambda: result)

    def _values(self, nodes: Iterable[ast.expr], scope: Scope) -> list[Any]:
        values = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self.fixed_items(self.value(node.value, scope))
            else:
                values.append(self.value(node, scope))
        return values

    def _keywords(self, keywords: Iterable[ast.keyword], scope: Scope) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for keyword in keywords:
            value = self.value(keyword.value, scope)
            named |= {keyword.arg: value} if keyword.arg else self.as_python(value)
        return named

    def _text(self, part: ast.expr, scope: Scope) -> str:
        if isinstance(part, ast.Constant):
            return str(part.value)
        if not isinstance(part, ast.FormattedValue) or part.conversion != -1 or part.format_spec:
            not_interpreted(part)
        return format(self.as_python(self.value(part.value, scope)))

    def _display(self, node: ast.List | ast.Set | ast.Dict, scope: Scope) -> Container:
        if isinstance(node, ast.List):
            made = self.new(list)
            for item in node.elts:
                if isinstance(item, ast.Starred):
                    self.each(self.value(item.value, scope), lambda each: self.append(made, each))
                else:
                    self.append(made, self.value(item, scope))
        elif isinstance(node, ast.Set):
            made = self.new(set)
            for key in self._values(node.elts, scope):
                self.put(made, key, None)
        else:
            made = self.new(dict)
            for key, value in zip(node.keys, node.values, strict=True):
                self.put(
                    made, self.value(key or not_interpreted(node), scope), self.value(value, scope)
                )
        return made

    def comprehension(self, node: _Comprehension, scope: Scope) -> Container | Generator:
        things = self.value(node.generators[0].iter, scope)  # Python works this out at once.
        inner = Scope(assigned_names(loop.target for loop in node.generators), scope)
        if isinstance(node, ast.GeneratorExp):

            def run(visit: Visit) -> None:
                self._nest(
                    node.generators, things, inner, lambda: visit(self.value(node.elt, inner))
                )

            return Generator(run)
        made = self.new({ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}[type(node)])

        def add() -> None:
            if isinstance(node, ast.DictComp):
                self.put(made, self.value(node.key, inner), self.value(node.value, inner))
            elif isinstance(node, ast.SetComp):
                self.put(made, self.value(node.elt, inner), None)
            else:
                self.append(made, self.value(node.elt, inner))

        self._nest(node.generators, things, inner, add)
        return made

    def _nest(
        self, loops: list[ast.comprehension], things: Any, scope: Scope, work: Callable[[], object]
    ) -> None:
        loop, *inner = loops

        def go_on() -> None:
            if inner:
                self._nest(inner, self.value(inner[0].iter, scope), scope, work)
            else:
                work()

        def visit(thing: Any) -> None:
            self.assign(loop.target, thing, scope)
            tests = (functools.partial(self.condition, test, scope) for test in loop.ifs)
            self.either(self.all_hold(tests), go_on)

        self.each(things, visit)

    def define(self, node: Definition, scope: Scope) -> Function:
        defaults = defaults_by_name(node, self._values(node.args.defaults, scope))
        for arg, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True):
            defaults |= {arg.arg: self.value(default, scope)} if default else {}
        return Function(node, scope, defaults)

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(id=name) if name in scope.variables:
                scope.variables[name].write(self.mask, value)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                self.split(lambda one: self._unpack(targets, one, scope), value)
            case ast.Subscript():
                self.store(self.value(target.value, scope), self.value(target.slice, scope), value)
            case _:
                changes_outside()

    def store(self, things: Any, key: Any, value: Any) -> None:
        def put(container: Any, key: Any) -> None:
            self.put(
                container if isinstance(container, Container) else changes_outside(), key, value
            )

        self.split(put, things, key)

    def _unpack(self, targets: list[ast.expr], things: Any, scope: Scope) -> None:
        stars = [at for at, each in enumerate(targets) if isinstance(each, ast.Starred)]
        if isinstance(things, tuple) and len(things) == len(targets) and not stars:
            for target, thing in zip(targets, things, strict=True):
                self.assign(target, thing, scope)
            return
        items = self.listed(things)
        first, length = (stars or [len(targets)])[0], self.length(items)
        wrong = length < len(targets) - 1 if stars else length != len(targets)
        self.raise_if(as_condition(wrong), ValueError("wrong number of values to unpack"))
        for at, target in enumerate(targets):
            from_end = at - len(targets)
            if isinstance(target, ast.Starred):
                self.assign(target.value, self.get(items, slice(at, from_end + 1 or None)), scope)
            else:
                self.assign(target, self.get(items, at if at < first else from_end), scope)
