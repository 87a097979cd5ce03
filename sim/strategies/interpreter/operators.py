"""Python's operators, on every kind of value that the interpreter has."""

import ast
import collections
import enum
import functools
import operator
from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from types import MappingProxyType
from typing import Any

import numpy as np

from sim.compiler.floats import tabulated
from sim.compiler.graph import (
    BARE,
    MAYBE_BARE,
    MAYBE_NUMPY,
    REAL,
    Lanes,
    NotBranchFree,
    Value,
    is_truth,
    lift,
    mark_of,
    mark_of_result,
    marked,
    negated,
)
from sim.engine.cards import NO_ORDER, Cards, holds, some
from sim.strategies.branching import beats
from sim.strategies.interpreter.containers import SEQUENCES, Containers, Generator
from sim.strategies.interpreter.masks import NO, YES, any_of, as_condition
from sim.strategies.interpreter.sizes import without
from sim.strategies.interpreter.values import Container, OneOf, is_endless, is_number, varies

Operator = Callable[..., Any]
OPERATORS: dict[type, Operator] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.MatMult: operator.matmul,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: operator.contains, ast.Is: operator.is_,
}  # fmt: skip
_ORDERS = operator.lt, operator.le, operator.gt, operator.ge
_UNCHANGED_BY_READING = tuple, list, str, range, dict, MappingProxyType, np.ndarray


def _kind_of(value: Any) -> type:
    return value.kind if isinstance(value, Container) else type(value)


class Operators(Containers):
    def truth(self, value: Any) -> Value:
        """Whether `if` takes it for true."""
        if isinstance(value, Lanes):
            return as_condition(value if is_truth(value) else value != 0)
        if isinstance(value, Cards):
            return as_condition(some(value))
        if isinstance(value, Container):
            return any_of(there for there, _ in self.present(value))
        if isinstance(value, OneOf):
            return as_condition(self.split(self.truth, value))
        if isinstance(value, Generator) and value.of_dict is not None:
            return self.truth(value.of_dict)
        return as_condition(self.directly(bool, value))

    def operate(self, op: Operator, *operands: Any) -> Any:
        return self.split(functools.partial(self.operate_on, op), *operands)

    def operate_on(self, op: Operator, *operands: Any) -> Any:
        """The same, where no operand is a `OneOf`."""
        left, right = operands[0], operands[-1]
        if op is operator.is_:
            return marked(self._is_same(left, right), BARE)
        if op is operator.contains:
            return marked(self._contains(right, left), BARE)
        if all(map(is_number, operands)):
            return self._of_numbers(op, *operands)
        if isinstance(left, Generator) or isinstance(right, Generator):
            raise NotBranchFree("computes with a generator or a dict's view", "Make a list of it.")
        if isinstance(left, Cards) and isinstance(right, Cards):
            if op is operator.sub:
                return without(self, left, right)
            if op in _ORDERS:  # Sorted tuples get this far only in a tie.
                self.fail(TypeError(NO_ORDER))
        if isinstance(left, Container | tuple) or isinstance(right, Container | tuple):
            return self._of_sequences(op, left, right)
        if op in (operator.eq, operator.ne) and Lanes in (type(left), type(right)):
            other = right if isinstance(left, Lanes) else left
            if other is None or type(other) is str:
                return op is operator.ne
        return self.directly(op, *map(self.as_python, operands))

    def _of_numbers(self, op: Operator, *numbers: Any) -> Any:
        if op in _ORDERS and varies(numbers) and any(map(is_endless, numbers)):
            # Lanes are finite, so any of their values compares as another does.
            finite = [lift(each).low if varies(each) else each for each in numbers]
            return marked(op(*finite), mark_of_result(*numbers))
        try:
            return self.directly(op, *numbers)
        except NotBranchFree as obstacle:
            # A table is worked out on Python's own numbers, which differ in `~` and from NumPy's.
            alike = op is operator.pow or mark_of_result(numbers[0], numbers[-1]) != MAYBE_NUMPY
            found = self.from_table(op, numbers) if alike and op is not operator.invert else None
            if found is None:
                raise obstacle
            return marked(found, mark_of_result(*numbers))

    def from_table(self, function: Callable[..., Any], numbers: tuple[Any, ...]) -> Any:
        """A pure function of numbers that take few values. None if they take too many."""
        if (found := tabulated(function, numbers)) is None:
            return None
        NotBranchFree.latest.set(None)
        for condition, error in found.raised:
            self.raise_if(as_condition(condition), error)
        return found.value

    def _is_same(self, one: Any, other: Any) -> Value:
        for value, constant in ((one, other), (other, one)):
            if type(constant) is bool and is_truth(value):
                if mark_of(value) == MAYBE_NUMPY:
                    raise NotBranchFree("compares NumPy's truth with `is`", "Test it with `if`.")
                return as_condition(value) if constant else negated(as_condition(value))
        for each in (one, other):
            if each is None or isinstance(each, bool | enum.Enum | type):
                return as_condition(one is other)
        raise NotBranchFree("compares with `is`", "Write == instead.")

    def _contains(self, things: Any, thing: Any) -> Value:
        if isinstance(things, Cards):
            return as_condition(self.directly(holds, things, thing))
        if isinstance(things, Mapping | AbstractSet) and varies(thing):
            things = self.as_container(things)
        if isinstance(things, Container) and things.kind not in SEQUENCES:
            return self.has(things, thing)
        if isinstance(things, Generator):  # It must stop at the first that is equal.
            found = object()

            def search() -> Value:
                self.each(things, lambda each: self._stop_if_equal(each, thing, found))
                return NO

            return self.until(found, search)
        if isinstance(things, Container | tuple | list | range):
            return any_of(there & same for there, same in self.items(things, self._equals(thing)))
        return self.truth(self.on_paths(operator.contains, things, self.as_python(thing)))

    def _equals(self, thing: Any) -> Callable[[Any], Value]:
        return lambda other: self.truth(self.operate(operator.eq, other, thing))

    def _stop_if_equal(self, one: Any, other: Any, target: object) -> None:
        self.either(self._equals(other)(one), lambda: self.jump(target, YES))

    def _of_sequences(self, op: Operator, left: Any, right: Any) -> Any:
        kinds = {_kind_of(left), _kind_of(right)}
        if (
            op is operator.add
            and kinds in ({list}, {tuple})
            and Container in map(type, (left, right))
        ):
            made = self.listed(left)
            self.each(right, lambda each: self.append(made, each))
            made.kind = kinds.pop()
            return made
        if op is operator.mul and list in kinds:
            things, count = (left, right) if _kind_of(left) is list else (right, left)
            return self.listed(self.fixed_items(things) * _as_fixed_count(count))
        if op in (operator.eq, operator.ne):
            if left is None or right is None:
                return op is operator.ne
            if kinds == {list} or all(issubclass(kind, tuple) for kind in kinds):
                equal = self._equal_sequences(left, right)
                return marked(equal if op is operator.eq else negated(equal), BARE)
        if op in _ORDERS and isinstance(left, tuple) and isinstance(right, tuple):
            return marked(self._in_order(op, left, right), MAYBE_BARE)
        return self.on_paths(op, self.as_python(left), self.as_python(right))

    def _equal_sequences(self, left: Any, right: Any) -> Value:
        sides = self.items(left), self.items(right)
        if not sides[0] or not sides[1]:
            return negated(any_of(there for there, _ in sides[0] + sides[1]))
        one, other = self.fixed_items(left), self.fixed_items(right)
        if len(one) != len(other):
            return NO
        pairs = zip(one, other, strict=True)
        return negated(any_of(negated(self._equals(b)(a)) for a, b in pairs))

    def _in_order(self, op: Operator, left: tuple[Any, ...], right: tuple[Any, ...]) -> Value:
        """Tuples compare as their first items that differ."""
        if not left or not right:
            return as_condition(op(len(left), len(right)))
        numbers = all(is_number(each) and not is_endless(each) for each in left + right)
        if numbers and len(left) == len(right) and op in (operator.gt, operator.lt):
            return as_condition(beats(left, right) if op is operator.gt else beats(right, left))
        return self.either(
            self._equals(right[0])(left[0]),
            lambda: self._in_order(op, left[1:], right[1:]),
            lambda: self.truth(self.operate(op, left[0], right[0])),
        )

    def subscript(self, things: Any, key: Any) -> Any:
        return self.split(self._subscript, things, key)

    def _subscript(self, things: Any, key: Any) -> Any:
        if isinstance(things, Container):
            return self._entry(things, key)
        if type(things) is dict and varies(key):
            return self.get(self.as_container(things), key)
        if type(things) in _UNCHANGED_BY_READING:
            indexes = key if type(key) is tuple else (key,)
            if not varies(key) and not isinstance(key, slice):
                return self.directly(operator.getitem, things, key)
            whole = all(is_number(each) and lift(each).kind != REAL for each in indexes)
            if whole and not isinstance(things, str) and not any(map(is_truth, indexes)):
                found = self.from_table(lambda *at: things[at if at[1:] else at[0]], indexes)
                if found is not None:
                    return found
        found = self.on_paths(operator.getitem, things, self.as_python(key))
        return self.listed(found) if type(things) is list and isinstance(key, slice) else found

    def _entry(self, container: Container, key: Any) -> Any:
        def make() -> None:
            self.put(container, key, self.call(container.factory))

        if container.kind is collections.Counter:
            return self.either(self.has(container, key), lambda: self.get(container, key), int)
        if container.factory is not None:
            self.either(negated(self.has(container, key)), make)
        return self.get(container, key)

    def call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        raise NotImplementedError


def _as_fixed_count(count: Any) -> int:
    if varies(count) or not isinstance(count, int) or count > 1000:
        raise NotBranchFree("repeats a list by a number that is large, or not fixed")
    return int(count)
