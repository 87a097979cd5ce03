"""Works out a checked expression for a record of many deals.

It means what Python means. But a branch or a loop only masks the deals that it leaves out, so
paths do not multiply, and a loop may run over cards.
"""

import ast
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sim.compiler.graph import REAL, TRUTH, Lanes, lift, select
from sim.compiler.plain import Truth, plain
from sim.engine.cards import (
    ALL_CARDS,
    NO_CARDS,
    Cards,
    by_suit,
    count,
    is_single,
    none,
    some,
    where,
)
from sim.games.cards import WHOLE_SUIT
from sim.measuring.records import Subject
from sim.measuring.text import OPERATORS, SETS, WORDS, arguments_of
from sim.strategies.branching import NO_VALUE, beats, only_if

Scope = Mapping[str, Any]
SET_AS_NUMBER = (
    "it uses a set of cards as a number. Write count(...) for how many cards it has, some(...) for "
    "whether it has any, or rank(...) for a card's rank"
)
TOO_MANY_LOOPS = "it has too many loops within loops"
_CARD_OR_SET = (
    "it asks whether one card is a whole set. Write `card in cards`, and join sets with |"
)
_YES, _NO = Truth(True), Truth(False)
_EACH_CARD = tuple(ALL_CARDS)
_OF_SETS = ast.BitAnd, ast.BitOr, ast.BitXor, ast.Sub, ast.Invert, ast.Eq, ast.NotEq


@dataclass(frozen=True, eq=False)
class _Loop:
    """What a comprehension gives: each item, with the deals in which it is there."""

    items: list[tuple[Any, Any]]


class _OneOf(Subject):
    """One record in some deals, and another in the rest."""

    def __init__(self, condition: Lanes, yes: Subject, no: Subject) -> None:
        self._condition, self._both, self.noun = condition, (yes, no), yes.noun

    def parts(self) -> tuple[Any, ...]:
        yes, no = (each.parts() for each in self._both)
        places: tuple[Any, Any] = yes[-1], no[-1]
        return *yes[:-1], select(self._condition, *places)

    def __getattr__(self, name: str) -> Any:
        if name == "points":  # All records of a deal count them alike.
            return self._both[0].points
        found = _either(self._condition, *(getattr(each, name) for each in self._both))
        return vars(self).setdefault(name, found)


def truth_of(value: Any) -> Any:
    if isinstance(value, _Loop | tuple):
        return functools.reduce(operator.or_, (there for there, _ in _items(value)), _NO)
    return some(value) if isinstance(value, Cards) else _as_truth(_number(value))


def _is_whole_or_empty(suit: Any) -> bool:
    if isinstance(suit, Lanes) and suit.op in ("select", "same"):
        return all(map(_is_whole_or_empty, suit.args[-2:]))
    return lift(suit).low == lift(suit).high in (0, WHOLE_SUIT)


def is_whole_suits(cards: Cards) -> bool:
    """Whether the set is known, in every deal, to have all of each suit or none of it."""
    return all(map(_is_whole_or_empty, by_suit(cards)))


def _as_truth(number: Any) -> Any:
    return number if lift(number).kind == TRUTH else plain(number != 0)


def _number(value: Any) -> Any:
    if isinstance(value, Cards):
        raise TypeError(SET_AS_NUMBER)
    if isinstance(value, Subject):
        raise TypeError(f"it uses the record of {value.noun} as a number. Add one of its names")
    if not isinstance(value, Lanes | int | float):
        raise TypeError("it uses several things as one number. Choose one, as in others[0]")
    if not isinstance(value, Lanes) and not abs(value) < 2**63:
        raise TypeError("it computes a number that could pass 64 bits")
    return plain(value)


def _one_thing(value: Any) -> Any:
    """Lists are flat, so that none can grow beyond the text that spells it."""
    return value if isinstance(value, Cards | Subject) else _number(value)


def _either(condition: Any, yes: Any, no: Any) -> Any:
    if yes is NO_VALUE or no is NO_VALUE:
        return no if yes is NO_VALUE else yes
    if isinstance(yes, Cards) and isinstance(no, Cards):
        return where(condition, yes, no)
    if not isinstance(condition, Lanes) or yes is no:
        return yes if yes is no or condition else no
    if isinstance(yes, Subject) and isinstance(no, Subject) and yes.noun == no.noun:
        return _OneOf(condition, yes, no)
    if any(isinstance(each, Subject | tuple | _Loop) for each in (yes, no)):
        if isinstance(yes, tuple) and isinstance(no, tuple) and len(yes) == len(no):
            return tuple(_either(condition, *pair) for pair in zip(yes, no, strict=True))
        return yes if condition else no
    return plain(select(condition, _number(yes), _number(no)))


def _items(things: Any) -> list[tuple[Any, Any]]:
    if isinstance(things, _Loop):
        return things.items
    if isinstance(things, Cards):
        return [(some(things & card), card) for card in _EACH_CARD]
    if not isinstance(things, tuple):
        raise TypeError("it loops over something that is neither a set of cards nor a list")
    return [(_YES, thing) for thing in things]


def _operate(op: ast.AST, *operands: Any) -> Any:
    if isinstance(op, ast.In | ast.NotIn):
        return _holds(*operands) ^ Truth(isinstance(op, ast.NotIn))
    sets = isinstance(op, _OF_SETS) and all(isinstance(each, Cards) for each in operands)
    records = isinstance(op, ast.Eq | ast.NotEq) and isinstance(operands[0], Subject)
    if sets and isinstance(op, ast.Eq | ast.NotEq):
        card, other = sorted(operands, key=is_single, reverse=True)
        if is_single(card) and not is_single(other) and is_whole_suits(other):
            raise TypeError(_CARD_OR_SET)
    if not sets and not records:
        operands = tuple(map(_number, operands))
        if (
            isinstance(op, ast.Pow)
            and not 0 <= lift(operands[1]).low <= lift(operands[1]).high < 64
        ):
            raise TypeError("it has a power that is not from 0 to 63")
    return _one_thing(OPERATORS[type(op)](*operands))


def _holds(part: Any, whole: Any) -> Any:
    if not isinstance(whole, Cards):
        sets = [each for _, each in _items(whole) if isinstance(each, Cards)]
        if isinstance(part, Cards) and is_single(part) and not all(map(is_single, sets)):
            raise TypeError(_CARD_OR_SET)
        equal = (there & _operate(ast.Eq(), part, each) for there, each in _items(whole))
        return functools.reduce(operator.or_, equal, _NO)
    return some(whole & part) & none(part - whole)


def _extreme(items: list[tuple[Any, Any, Any]], sign: int, otherwise: Any) -> Any:
    """The first item with the greatest key, of those that are there."""
    found, best, mark = _NO, NO_VALUE, None
    for there, item, key in items:
        parts = tuple(sign * _number(part) for part in (key if type(key) is tuple else (key,)))
        better = there if mark is None else there & (~found | beats(parts, mark))
        pairs = zip(parts, mark or parts, strict=False)
        mark = tuple(plain(select(better, new, old)) for new, old in pairs)
        best, found = _either(better, item, best), found | there
    if otherwise is NO_VALUE and not found:
        raise ValueError("there is nothing to choose from; give it a default")
    return _either(found, best, otherwise)


class Evaluator:
    def __init__(self, record: Subject, steps: int) -> None:
        self._record, self._steps = record, steps

    def truth(self, node: ast.expr, scope: Scope) -> Any:
        """Whether it holds. Here `and` and `or` may join sets with numbers."""
        if not isinstance(node, ast.BoolOp):
            return truth_of(self.value(node, scope))
        both = isinstance(node.op, ast.And)
        held = self.truth(node.values[0], scope)
        for each in node.values[1:]:
            more = only_if(held if both else ~held, functools.partial(self.truth, each, scope))
            held = held if more is NO_VALUE else held & more if both else held | more
        return held

    def _where(self, condition: Any, node: ast.expr, scope: Scope) -> Any:
        return only_if(condition, functools.partial(self.value, node, scope))

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self._steps -= 1
        if self._steps < 0:
            raise TypeError(TOO_MANY_LOOPS)
        of = functools.partial(self.value, scope=scope)
        match node:
            case ast.Constant(value=number):
                return plain(number)
            case ast.Name(id=name):
                known = {**SETS, **scope}
                return known[name] if name in known else getattr(self._record, name)
            case ast.Attribute(attr=name):
                if not isinstance(record := of(node.value), Subject):
                    raise TypeError(f"it asks for .{name} of something that is not a record")
                return getattr(record, name)
            case ast.UnaryOp(op=ast.Not()):
                return ~self.truth(node.operand, scope)
            case ast.UnaryOp():
                return _operate(node.op, of(node.operand))
            case ast.BinOp():
                return _operate(node.op, of(node.left), of(node.right))
            case ast.BoolOp():
                return functools.reduce(
                    lambda left, right: self._and_or(node.op, left, right, scope),
                    node.values[1:],
                    of(node.values[0]),
                )
            case ast.Compare():
                return self._compare(node, scope)
            case ast.IfExp():
                test = self.truth(node.test, scope)
                yes, no = (
                    self._where(test, node.body, scope),
                    self._where(~test, node.orelse, scope),
                )
                return _either(test, yes, no)
            case ast.Tuple() | ast.List():
                return tuple(_one_thing(of(each)) for each in node.elts)
            case ast.Slice():
                return slice(*(end and of(end) for end in (node.lower, node.upper, node.step)))
            case ast.Subscript():
                things = of(node.value)
                if not isinstance(things, tuple):
                    raise TypeError("it has [...] after something that is not a fixed list")
                return things[of(node.slice)]
            case ast.GeneratorExp() | ast.ListComp():
                items = list(self._loop(node.elt, node.generators, scope, _YES))
                if items and all(not isinstance(there, Lanes) and there for there, _ in items):
                    return tuple(item for _, item in items)
                return _Loop(items)
        assert isinstance(node, ast.Call)
        return self._call(node, scope)

    def _and_or(self, op: ast.boolop, left: Any, node: ast.expr, scope: Scope) -> Any:
        held, both = truth_of(left), isinstance(op, ast.And)
        right = self._where(held if both else ~held, node, scope)
        if right is NO_VALUE:
            return left
        if isinstance(left, Cards) != isinstance(right, Cards):  # As in `trick & HEARTS and shot`.
            number = right if isinstance(left, Cards) else left
            if both and number is right:
                left = _NO
            elif lift(_number(number)).kind == TRUTH:
                left, right = held, truth_of(right)
        elif both and not isinstance(left, Cards):
            left = _NO
        return _either(held, right, left) if both else _either(held, left, right)

    def _compare(self, node: ast.Compare, scope: Scope) -> Any:
        held, left = _YES, self.value(node.left, scope)
        for op, each in zip(node.ops, node.comparators, strict=True):
            if (right := self._where(held, each, scope)) is NO_VALUE:
                return _NO
            held, left = held & _operate(op, left, right), right
        return held

    def _loop(
        self, item: ast.expr, loops: list[ast.comprehension], scope: Scope, there: Any
    ) -> Iterator[tuple[Any, Any]]:
        things = self._where(there, loops[0].iter if loops else item, scope)
        if things is NO_VALUE:
            return
        if not loops:
            yield there, _one_thing(things)
            return
        assert isinstance(loops[0].target, ast.Name)
        for present, thing in _items(things):
            inner, kept = {**scope, loops[0].target.id: thing}, there & present
            for condition in loops[0].ifs:
                holds = only_if(kept, functools.partial(self.truth, condition, inner))
                kept &= _NO if holds is NO_VALUE else holds
            yield from self._loop(item, loops[1:], inner, kept)

    def _key(self, key: ast.expr | None, scope: Scope) -> Callable[[Any], Any]:
        if isinstance(key, ast.Lambda):
            return lambda item: self.value(key.body, {**scope, key.args.args[0].arg: item})
        return WORDS[key.id] if isinstance(key, ast.Name) else _number

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        word = node.func.id if isinstance(node.func, ast.Name) else "points"
        arguments, key = arguments_of(node)
        given = [self.value(each, scope) for each in arguments]
        called: tuple[Any, ...] = word, *given
        match called:
            case ("points", Cards() as cards):
                if isinstance(node.func, ast.Attribute):
                    return self.value(node.func, scope)(cards)
                return self._record.points(cards)
            case ("gain" | "random_card", Cards() as cards):
                return getattr(self._record, word)(cards)
            case ("chance", probability):
                return self._record.chance(_number(probability))
            case ("abs", number):
                return plain(abs(_number(number))) + 0
            case ("bool", thing):
                return truth_of(thing)
            case ("range", *ends) if ends and all(isinstance(n, int) and abs(n) < 99 for n in ends):
                return tuple(map(plain, range(*ends)))
            case ("next", things, *last) if len(last) < 2:
                first = [(there, item, 0) for there, item in _items(things)]
                return _extreme(first, 1, _one_thing(last[0]) if last else NO_VALUE)
            case ("int", number):
                if lift(_number(number)).kind == REAL:
                    raise TypeError("it rounds a fraction. Divide whole numbers with // instead")
                return _number(number) + 0
            case ("len", Cards() as cards):
                return count(cards)
            case ("len", things):
                return plain(sum(there for there, _ in _items(things)))
            case ("sum", things):
                terms = (select(there, _number(each), 0) for there, each in _items(things))
                return _number(sum(terms))
            case ("any" | "all", things):
                flip = Truth(word == "all")
                found = (there & (truth_of(each) ^ flip) for there, each in _items(things))
                return functools.reduce(operator.or_, found, _NO) ^ flip
            case ("max" | "min", _, *_) | ("best", Cards()) if key or word != "best":
                rate = self._key(key, scope)
                rated = [
                    (there, item, only_if(there, functools.partial(rate, item)))
                    for there, item in _items(tuple(given) if given[1:] else given[0])
                ]
                default = [each.value for each in node.keywords if each.arg == "default"]
                otherwise = self.value(default[0], scope) if default else NO_VALUE
                return _extreme(
                    [each for each in rated if each[2] is not NO_VALUE],
                    -1 if word == "min" else 1,
                    NO_CARDS if word == "best" else otherwise,
                )
            case ("cards", names):
                return WORDS[word](names)
            case ("larger" | "smaller", first, second):
                return WORDS[word](_number(first), _number(second))
            case ("where", condition, yes, no):
                return _either(truth_of(condition), _one_thing(yes), _one_thing(no))
            case _ if word in WORDS and given and all(isinstance(each, Cards) for each in given):
                return _one_thing(WORDS[word](*given))
        raise TypeError(f"it calls {word} with arguments that it does not take")
