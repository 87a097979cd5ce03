"""Works out a checked expression for a record of many deals.

It means what Python means, and the strategies' interpreter runs it. But `~` is always "not", and
a slip that Python would take for a test of two sets is refused.
"""

import ast
import builtins
import functools
import operator
from collections.abc import Sequence
from typing import Any

from sim.compiler.graph import REAL, Lanes, Value, is_truth, lift, marked
from sim.compiler.plain import Number
from sim.engine.cards import Cards, by_suit, is_single, some
from sim.games.cards import WHOLE_SUIT
from sim.measuring.records import Subject
from sim.measuring.text import METHODS, OF_A_CARD, SETS, WORDS
from sim.strategies.branching import best
from sim.strategies.interpreter.calls import Interpreter
from sim.strategies.interpreter.masks import NO
from sim.strategies.interpreter.operators import Operator
from sim.strategies.interpreter.scopes import Scope
from sim.strategies.interpreter.values import Container, OneOf, is_number, options_of, varies
from sim.strategies.view import View

SET_AS_NUMBER = (
    "it uses a set of cards as a number. Write count(...) for how many cards it has, some(...) for "
    "whether it has any, or rank(...) for a card's rank"
)
_CARD_OR_SET = (
    "it asks whether one card is a whole set. Write `card in cards`, and join sets with |"
)
_EQUALITIES = operator.eq, operator.ne
_OF_SETS = operator.and_, operator.or_, operator.xor, operator.sub, operator.invert, *_EQUALITIES
_LONGEST_RANGE = 99


def truth_of(value: Any) -> Value:
    if isinstance(value, Cards):
        return some(value)
    return value if is_truth(value) else marked(_number(value), None) != 0


def _is_whole_or_empty(suit: Any) -> bool:
    if isinstance(suit, Lanes) and suit.op in ("select", "same"):
        return all(map(_is_whole_or_empty, suit.args[-2:]))
    return lift(suit).low == lift(suit).high in (0, WHOLE_SUIT)


def is_whole_suits(cards: Cards) -> bool:
    """Whether the set is known, in every deal, to have all of each suit or none of it."""
    return all(map(_is_whole_or_empty, by_suit(cards)))


def _number(value: Any) -> Any:
    if isinstance(value, Cards):
        raise TypeError(SET_AS_NUMBER)
    if isinstance(value, Subject):
        raise TypeError(f"it uses the record of {value.noun} as a number. Add one of its names")
    if not is_number(value):
        raise TypeError("it uses several things as one number. Choose one, as in others[0]")
    if not isinstance(value, Lanes) and not abs(value) < 2**63:
        raise TypeError("it computes a number that could pass 64 bits")
    return value


def _unmarked(value: Any) -> Any:
    if isinstance(value, OneOf):
        return OneOf([(when, _unmarked(each)) for when, each in value.options])
    return marked(_number(value), None) if is_number(value) else value


class Evaluator(Interpreter):
    def work_out(self, node: ast.expr, record: Subject, *, as_truth: bool) -> Any:
        def value_of(name: str) -> Any:
            known = {**SETS, **WORDS, "best": best}
            if name in known:
                return known[name]
            is_fact = name in METHODS or name in record.names()
            return self.attribute(record, name) if is_fact else getattr(builtins, name)

        return (self.condition if as_truth else self.value)(node, Scope((), value_of))

    def value(self, node: ast.expr, scope: Scope) -> Any:
        return _unmarked(super().value(node, scope))

    def truth(self, value: Any) -> Value:
        return super().truth(_number(value) if isinstance(value, Subject) else value)

    def comprehension(self, node: Any, scope: Scope) -> Container:
        """A list for a generator too, so that it has a length."""
        return self.listed(super().comprehension(node, scope))

    def and_or(self, is_and: bool, nodes: Sequence[ast.expr], scope: Scope) -> Any:
        """One that joins a set with a truth gives a truth, as in `trick & HEARTS and shot`."""
        result = super().and_or(is_and, nodes, scope)
        options = [value for _, value in options_of(result)]
        if len(options) == 1 or not any(isinstance(each, Cards) for each in options):
            return result
        if all(isinstance(each, Cards) or is_truth(each) for each in options):
            return self.truth(result)
        if is_and:  # The set is the empty one, as in `hand & QS and score`.
            return self.split(lambda each: NO if isinstance(each, Cards) else each, result)
        return result

    def attribute(self, owner: Any, name: str) -> Any:
        of_a_card = isinstance(owner, Cards) and name in OF_A_CARD
        if not (of_a_card or isinstance(owner, Subject | View | OneOf)):
            raise TypeError(f"it asks for .{name} of something that is not a record")
        return super().attribute(owner, name)

    def operate_on(self, op: Operator, *operands: Any) -> Any:
        left, right = operands[0], operands[-1]
        if op is operator.contains:
            if isinstance(left, Cards) and is_single(left) and not isinstance(right, Cards):
                sets = [each for _, each in self.items(right) if isinstance(each, Cards)]
                if not all(map(is_single, sets)):
                    raise TypeError(_CARD_OR_SET)
        elif op in _OF_SETS and all(isinstance(each, Cards) for each in operands):
            card, other = (left, right) if is_single(left) else (right, left)
            card_and_suit = is_single(card) and not is_single(other) and is_whole_suits(other)
            if op in _EQUALITIES and card_and_suit:
                raise TypeError(_CARD_OR_SET)
        elif op in _EQUALITIES and isinstance(left, Subject):
            return op(left, right)
        elif not (isinstance(left, tuple) and isinstance(right, tuple) and op is not operator.add):
            operands = tuple(map(_number, operands))
            if op is operator.pow:
                return self._power(*operands)
        return super().operate_on(op, *operands)

    def _power(self, base: Value, exponent: Value) -> Value:
        if not 0 <= lift(exponent).low <= lift(exponent).high < 64:
            raise TypeError("it has a power that is not from 0 to 63")
        if varies(base) and not varies(exponent) and isinstance(exponent, int):
            return functools.reduce(operator.mul, [base] * exponent, Number(1))
        return super().operate_on(operator.pow, base, exponent)

    def call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        if function is range and not all(
            isinstance(each, int) and abs(each) < _LONGEST_RANGE for each in arguments
        ):
            raise TypeError(f"it has a range whose ends are not fixed and below {_LONGEST_RANGE}")
        if function is int and any(is_number(n) and lift(n).kind == REAL for n in arguments):
            raise TypeError("it rounds a fraction. Divide whole numbers with // instead")
        if function is WORDS["where"] and len(arguments) == 3:
            condition, yes, no = arguments
            return self.either(self.truth(condition), lambda: yes, lambda: no)
        return super().call(function, *arguments, **named)
