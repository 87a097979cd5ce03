"""Runs statements, and with them the body of a function."""

import ast
import functools
import itertools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from sim.compiler.graph import NotBranchFree, TooManyPaths, Value, negated
from sim.engine.cards import Cards
from sim.strategies.interpreter.containers import Generator, Visit
from sim.strategies.interpreter.expressions import Expressions, changes_outside, not_interpreted
from sim.strategies.interpreter.masks import NO, YES, any_of
from sim.strategies.interpreter.operators import OPERATORS
from sim.strategies.interpreter.scopes import Function, Scope, own_nodes
from sim.strategies.interpreter.values import UNSET, Container, OneOf, is_number

_MOST_TURNS = 64  # Of a `while` that some deals leave before others.


class Statements(Expressions):
    def run(self, function: Function, arguments: tuple[Any, ...], named: Mapping[str, Any]) -> Any:
        node, scope = function.node, Scope(function.names, function.scope)
        for name, value in function.bind(arguments, named).items():
            scope.variables[name].write(self.mask, value)
        if isinstance(node, ast.Lambda):
            self.place = self.place or (scope.file, node.lineno) if scope.file else self.place
            return self.value(node.body, scope)

        def run_body(visit: Visit | None = None) -> Any:
            scope.on_yield, place = visit, self.place
            result = self.until(scope, lambda: self.block(node.body, scope))
            self.place = place
            return result

        if not function.is_generator:
            return run_body()
        if any(isinstance(each, ast.Try) for each in own_nodes(node.body)):
            raise NotBranchFree("has a generator with `try`")  # It would catch its user's errors.
        return Generator(run_body)

    def block(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        for node in body:
            if scope.file:
                self.place = scope.file, node.lineno
            self._statement(node, scope)

    def _statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.If():
                self.either(
                    self.condition(node.test, scope),
                    lambda: self.block(node.body, scope),
                    lambda: self.block(node.orelse, scope),
                )
            case ast.Assign():
                value = self.value(node.value, scope)
                for target in node.targets:
                    self.assign(target, value, scope)
            case ast.Return():
                self.jump(scope, node.value and self.value(node.value, scope))
            case ast.AugAssign():
                self._update(node, scope)
            case ast.Expr(value=ast.Yield(value=item)) if scope.on_yield:
                scope.on_yield(item and self.value(item, scope))
            case ast.Expr(value=ast.YieldFrom(value=things)) if scope.on_yield:
                self.each(self.value(things, scope), scope.on_yield)
            case ast.Expr():
                self.value(node.value, scope)
            case ast.For() | ast.While():
                self._loop(node, scope)
            case ast.Break():
                self.jump(scope.loops[-1][0])
            case ast.Continue():
                self.jump(scope.loops[-1][1])
            case ast.AnnAssign():
                if node.value:
                    self.assign(node.target, self.value(node.value, scope), scope)
            case ast.FunctionDef(decorator_list=[]):
                self.assign(ast.Name(node.name), self.define(node, scope), scope)
            case ast.Match():
                subject = self.value(node.subject, scope)
                self.split(lambda one: self._match(one, node.cases, scope), subject)
            case ast.Try(finalbody=[]):
                error = self.attempt(lambda: self.block(node.body, scope))
                self.split(lambda one: self._handle(one, node, scope), error)
            case ast.Raise(exc=ast.expr() as error):
                self.split(self.fail, self._exception(error, scope))
            case ast.Assert():
                self.raise_if(negated(self.condition(node.test, scope)), AssertionError())
            case ast.Delete(targets=[ast.Subscript() as item]):
                self.split(
                    self._delete, self.value(item.value, scope), self.value(item.slice, scope)
                )
            case ast.Delete(targets=[ast.Name() as name]):
                self.assign(name, UNSET, scope)
            case ast.Pass() | ast.Nonlocal():
                pass
            case _:
                not_interpreted(node)

    def _delete(self, container: Any, key: Any) -> None:
        self.delete(container if isinstance(container, Container) else changes_outside(), key)

    def _update(self, node: ast.AugAssign, scope: Scope) -> None:
        op, target = OPERATORS[type(node.op)], node.target

        def updated(old: Any, other: Any) -> Any:
            if isinstance(old, Container) and old.kind is list and op is operator.add:
                more = self.listed(other) if isinstance(other, Container) else other
                self.each(more, lambda each: self.append(old, each))
                return old
            if isinstance(old, Container) and old.kind in (set, dict) and op is operator.or_:
                self.call(self.attribute(old, "update"), other)
                return old
            if is_number(old) or old is None or isinstance(old, Cards | tuple | str):
                return self.operate(op, old, other)
            changes_outside()

        if isinstance(target, ast.Subscript):
            things, key = self.value(target.value, scope), self.value(target.slice, scope)
            old = self.subscript(things, key)
            self.store(things, key, self.split(updated, old, self.value(node.value, scope)))
        else:
            old = self.value(target, scope)
            self.assign(target, self.split(updated, old, self.value(node.value, scope)), scope)

    def _loop(self, node: ast.For | ast.While, scope: Scope) -> None:
        loop, turn, ended = object(), object(), object()

        def take_turn() -> None:
            scope.loops.append((loop, turn))
            try:
                self.until(turn, lambda: self.block(node.body, scope))
            finally:
                scope.loops.pop()

        def visit(thing: Any) -> None:
            assert isinstance(node, ast.For)
            self.assign(node.target, thing, scope)
            take_turn()

        def repeat() -> None:
            assert isinstance(node, ast.While)
            start = self.mask
            for turns in itertools.count():
                self.either(negated(self.condition(node.test, scope)), lambda: self.jump(ended))
                if turns > _MOST_TURNS and self.mask is not start:
                    self.place = (scope.file, node.lineno) if scope.file else self.place
                    raise TooManyPaths(
                        "has a `while` without a small bound",
                        "Write `for _ in range(13)` with a `break`.",
                    )
                take_turn()

        def run() -> None:
            if isinstance(node, ast.For):
                self.each(self.value(node.iter, scope), visit)
            else:
                self.until(ended, repeat)
            self.block(node.orelse, scope)

        self.until(loop, run)

    def _exception(self, node: ast.expr, scope: Scope) -> Any:
        if isinstance(node, ast.Call) and any(isinstance(n, ast.JoinedStr) for n in ast.walk(node)):
            node = node.func  # The deal is played again as Python, which has the message.
        error = self.value(node, scope)
        return self.call(error) if isinstance(error, type) else error

    def _handle(self, error: Exception | None, node: ast.Try, scope: Scope) -> None:
        if error is None:
            return self.block(node.orelse, scope)
        for handler in node.handlers:
            # Exceptions of one type are merged, so only their type can be asked for.
            names = {each.id for each in ast.walk(handler) if isinstance(each, ast.Name)}
            if handler.name in names | scope.variables.keys():
                self.place = (scope.file, handler.lineno) if scope.file else self.place
                raise NotBranchFree("looks into an exception", "Leave out `as`.")
            if not handler.type or isinstance(error, self.value(handler.type, scope)):
                return self.block(handler.body, scope)
        self.fail(error)

    def _match(self, subject: Any, cases: Sequence[ast.match_case], scope: Scope) -> None:
        if not cases:
            return
        case, captured = cases[0], dict[str, Any]()

        def capture_and_guard() -> Value:
            for name, value in captured.items():
                self.assign(ast.Name(name), value, scope)
            return self.condition(case.guard, scope) if case.guard else YES

        fits = functools.partial(self._fits, subject, case.pattern, scope, captured)
        self.either(
            self.all_hold([fits, capture_and_guard]),
            lambda: self.block(case.body, scope),
            lambda: self._match(subject, cases[1:], scope),
        )

    def _fits(
        self, subject: Any, pattern: ast.pattern, scope: Scope, captured: dict[str, Any]
    ) -> Value:
        match pattern:
            case ast.MatchValue():
                return self.truth(
                    self.operate(operator.eq, subject, self.value(pattern.value, scope))
                )
            case ast.MatchSingleton():
                return self.truth(self.operate(operator.is_, subject, pattern.value))
            case ast.MatchAs():
                captured |= {pattern.name: subject} if pattern.name else {}
                return (
                    self._fits(subject, pattern.pattern, scope, captured)
                    if pattern.pattern
                    else YES
                )
            case ast.MatchOr():
                inner: dict[str, Any] = {}
                fits = any_of(self._fits(subject, each, scope, inner) for each in pattern.patterns)
                return not_interpreted(pattern) if inner else fits
            case ast.MatchSequence(patterns=parts) if not isinstance(subject, OneOf):
                if subject is None or is_number(subject) or isinstance(subject, Cards | str):
                    return NO
                starred = any(isinstance(part, ast.MatchStar) for part in parts)
                if isinstance(subject, tuple) and not starred:
                    if len(subject) != len(parts):
                        return NO
                    pairs = zip(subject, parts, strict=True)
                    return self.all_hold(
                        functools.partial(self._fits, item, part, scope, captured)
                        for item, part in pairs
                    )
        not_interpreted(pattern)
