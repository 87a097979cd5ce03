"""`Lanes`: a number in each of many deals, which records the arithmetic done to it."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Protocol, TypeAlias, TypeVar, Union

import numpy as np

from sim.compiler.plain import Number, Truth, plain

# A whole number or a truth in one deal, or `Lanes` for many. `Quantity` may be a fraction too.
Value: TypeAlias = Union[int, "Lanes"]
Quantity: TypeAlias = Union[float, "Lanes"]
Amount = TypeVar("Amount", Value, Quantity)

TRUTH, WHOLE, REAL = "truth", "whole", "real"
SELDOM = "seldom"
# In plain Python a value is one of `plain`'s twins, unless it has one of these marks.
BARE, MAYBE_BARE, MAYBE_NUMPY = "bare", "maybe bare", "maybe NumPy's"
INT64 = (-(2**63), 2**63 - 1)
_TRUTHS, _INTEGERS = (bool, Truth, np.bool_), (int, np.integer)
_serials = itertools.count()


class NotBranchFree(TypeError):
    """The code does something that lanes cannot. The message says what, and `advice` what can."""

    latest: ClassVar[ContextVar[Exception | None]] = ContextVar("latest", default=None)

    def __init__(self, what: str, advice: str = "") -> None:
        super().__init__(what)
        self.advice = advice
        self.latest.set(self)


class NeedsNumber(NotBranchFree):
    """It needs the number of one deal, and there are too many to try each."""

    def __init__(self, what: str = "needs one deal's number") -> None:
        super().__init__(what)


class TooManyPaths(NotBranchFree):
    """Its loops or branches cannot all be followed."""


class NotANumber(NotBranchFree):
    def __init__(self, value: object) -> None:
        super().__init__(f"uses a {type(value).__name__} as a number")
        self.value = value


class Oracle(Protocol):
    """Answers Python's questions about lanes, for one path through a function."""

    def holds(self, condition: "Lanes") -> bool: ...
    def value(self, number: "Lanes") -> int: ...


oracle: ContextVar[Oracle | None] = ContextVar("oracle", default=None)


def _oracle() -> Oracle:
    if (found := oracle.get()) is None:
        raise NotBranchFree("branches on a value that differs from deal to deal")
    return found


class Lanes:
    """The result of `op` on `args`, known to lie from `low` to `high`."""

    __slots__ = ("args", "data", "high", "kind", "low", "op", "serial")
    __array_ufunc__ = None  # A NumPy number on the left defers to the operators below.

    def __init__(
        self,
        op: str,
        args: tuple["Lanes", ...],
        low: Any,  # A whole number, unless `kind` is REAL.
        high: Any,
        kind: str,
        data: Any = None,  # Which row, constant, routine or table it is, or its mark.
    ) -> None:
        self.op, self.args, self.data = op, args, data
        self.low, self.high, self.kind = low, high, kind
        self.serial = next(_serials)

    if TYPE_CHECKING:  # These operators are attached further down.

        def _operator(self, other: Quantity) -> "Lanes": ...

        __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _operator
        __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _operator
        __pow__ = __rpow__ = __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _operator
        __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _operator
        __lt__ = __le__ = __gt__ = __ge__ = _operator

    def __format__(self, _: str = "") -> NoReturn:
        raise NeedsNumber("writes out one deal's number")

    __str__ = __repr__ = __format__

    def __bool__(self) -> bool:
        condition: Value = self if self.kind == TRUTH else self != 0
        return _oracle().holds(condition) if isinstance(condition, Lanes) else bool(condition)

    def __index__(self) -> int:
        return _oracle().value(self)

    def __float__(self) -> float:
        return float(self.__index__())

    def __hash__(self) -> int:
        return hash(self.__index__())

    def __round__(self, digits: Value | None = None) -> Value:
        places = 0 if digits is None else operator.index(digits)
        if self.kind == REAL:
            raise NeedsNumber
        return marked(_nearest_multiple(_number(self), 10 ** max(-places, 0)), BARE)

    def __invert__(self) -> Value:
        if self.kind == TRUTH and mark_of(self) in (BARE, MAYBE_BARE):
            raise NotBranchFree("takes `~` of what may be Python's own bool", "Write `not`.")
        return marked(negated(self), mark_of(self))

    def __neg__(self) -> Value:
        opposite = _subtract(lift(0), self) if self.kind != REAL else _multiply(self, lift(-1))
        return marked(opposite, mark_of(self))

    def __pos__(self) -> Value:
        return marked(_number(self), mark_of(self))

    def __abs__(self) -> Value:
        if self.low >= 0:
            return +self
        size = assume(larger(self, -self), 0, max(-self.low, self.high))
        return marked(size, mark_of(self))


def mark_of(value: object) -> str | None:
    """Whether it is Python's own bool or number, or NumPy's. Each has corners of its own."""
    if isinstance(value, Lanes):
        return value.data if value.op == "same" and isinstance(value.data, str) else None
    if isinstance(value, np.generic):
        return MAYBE_NUMPY
    return BARE if type(value) in (bool, int, float) else None


def marked(value: Any, mark: str | None) -> Any:
    """The same number with this mark, or with none."""
    if mark_of(value) == mark:
        return value
    if isinstance(value, Lanes) or mark in (MAYBE_BARE, MAYBE_NUMPY):
        source = value.args[0] if isinstance(value, Lanes) and mark_of(value) else lift(value)
        if mark is None:
            return source
        return Lanes("same", (source,), source.low, source.high, source.kind, mark)
    own = {TRUTH: bool, WHOLE: int, REAL: float}[lift(value).kind](value)
    return own if mark else plain(own)


def shared_mark(*values: object) -> str | None:
    """That of a value which is one of these in each deal."""
    marks = set(map(mark_of, values))
    if MAYBE_NUMPY in marks:
        return MAYBE_NUMPY
    return marks.pop() if len(marks) == 1 else MAYBE_BARE


def mark_of_result(left: object, right: object) -> str | None:
    """The left operand computes, unless the right is of a subclass, or a float beside an int."""
    mark = mark_of(left)
    if MAYBE_NUMPY in (mark, mark_of(right)):
        return MAYBE_NUMPY
    if mark is None or (lift(left).kind != WHOLE and lift(right).kind != REAL):
        return mark
    return mark if mark_of(right) == BARE else mark_of(right)


def negated(value: Value) -> Value:
    if not isinstance(value, Lanes):
        return ~plain(value)
    if mark_of(value):
        return negated(value.args[0])
    if value.op == "not":
        return value.args[0]
    if value.kind == TRUTH:
        return _make("not", (value,), 0, 1, TRUTH)
    return _make("not", (_whole(value),), -value.high - 1, -value.low - 1)


def is_truth(value: object) -> bool:
    return value.kind == TRUTH if isinstance(value, Lanes) else isinstance(value, _TRUTHS)


@functools.lru_cache(maxsize=4096)
def _whole_constant(number: int) -> Lanes:
    return Lanes("const", (), number, number, WHOLE)


def lift(value: Any) -> Lanes:
    """Any number as `Lanes`."""
    if isinstance(value, Lanes):
        return value
    if is_truth(value):
        return Lanes("const", (), int(value), int(value), TRUTH)
    if isinstance(value, _INTEGERS):
        return _whole_constant(int(value))
    if isinstance(value, float):
        return Lanes("const", (), float(value), float(value), REAL)
    raise NotANumber(value)


def _make(op: str, args: tuple[Lanes, ...], low: Any, high: Any, kind: str = WHOLE) -> Any:
    if kind == WHOLE and REAL in [arg.kind for arg in args]:
        kind, low, high = REAL, float(low), float(high)
        if not -1e300 < low <= high < 1e300:
            raise NotBranchFree("computes a number that could be infinite")
    if kind != REAL and low == high:
        return Truth(low) if kind == TRUTH else Number(low)
    if kind == WHOLE and (low < INT64[0] or high > (INT64[1] if low < 0 else 2**64 - 1)):
        raise NotBranchFree("computes a number that could pass 64 bits")
    return Lanes(op, args, low, high, kind)


def _is(value: Lanes, constant: int) -> bool:
    return value.kind != REAL and value.low == value.high == constant


def _whole(value: Lanes) -> Lanes:
    if value.kind == REAL:
        raise NotBranchFree("needs a whole number but has a fraction")
    return value


def _number(value: Lanes) -> Value:
    """The value as a number, even if it was a condition or a constant."""
    if value.op == "const":
        return plain(value.low)
    return Lanes("same", (value,), 0, 1, WHOLE) if value.kind == TRUTH else value


def _add(a: Lanes, b: Lanes) -> Value:
    if _is(a, 0) or _is(b, 0):
        return _number(b if _is(a, 0) else a)
    return _make("add", (a, b), a.low + b.low, a.high + b.high)


def _subtract(a: Lanes, b: Lanes) -> Value:
    return _number(a) if _is(b, 0) else _make("sub", (a, b), a.low - b.high, a.high - b.low)


def _corners(combine: Callable[[float, float], float], a: Lanes, b: Lanes) -> tuple[float, float]:
    corners = [combine(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return min(corners), max(corners)


def _multiply(a: Lanes, b: Lanes) -> Value:
    for one, other in ((a, b), (b, a)):
        if _is(one, 1):
            return _number(other)
        if one.kind == TRUTH and other.kind != REAL:
            return select(one, _number(other), 0)
    return _make("mul", (a, b), *_corners(operator.mul, a, b))


def _over_positive(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """The same quotient. A whole divisor that may be zero is a branch: Python raises there."""
    if b.kind == REAL or b.low > 0:
        return a, b
    if not b:
        raise ZeroDivisionError("division by zero")
    return lift(select(b < 0, -a, a)), lift(larger(abs(b), 1))


def _check_exact(a: Lanes, b: Lanes) -> None:
    """Python divides and compares large integers without first rounding them to floats."""
    if any(each.kind == WHOLE and max(-each.low, each.high) > 2**53 for each in (a, b)):
        raise NotBranchFree("mixes fractions with a whole number that could pass 53 bits")


def _divide(a: Lanes, b: Lanes) -> Value:
    a, b = _over_positive(a, b)
    if b.low <= 0 <= b.high:
        raise NotBranchFree(
            "divides by a fraction that could be zero", "Divide by larger(x, 0.001) instead."
        )
    _check_exact(a, b)
    return _make("div", (a, b), *_corners(operator.truediv, a, b), REAL)


def _floor_divide(a: Lanes, b: Lanes) -> Value:
    a, b = _over_positive(a, _whole(b))
    if b.low == b.high and b.low.bit_count() == 1:
        return _shift_right(a, lift(b.low.bit_length() - 1))
    if _whole(a).low < 0:  # Python rounds down; the processor rounds toward zero.
        signed: Any = a
        return select(a < 0, ~(larger(~_number(a), 0) // b), larger(signed, 0) // b)
    return _make("quotient", (a, b), *_corners(operator.floordiv, a, b))


def _remainder(a: Lanes, b: Lanes) -> Value:
    if _whole(b).low == b.high > 0 and b.low.bit_count() == 1:
        return _and(_whole(a), lift(b.low - 1))
    return assume(a - _floor_divide(a, b) * b, min(b.low + 1, 0), max(b.high - 1, 0))


def _nearest_multiple(value: Value, unit: int) -> Value:
    """As in Python, a value halfway between two multiples goes to the even one."""
    if unit == 1:
        return value
    if unit >= 2 * max(-lift(value).low, lift(value).high):
        return Number(0)
    quotient, remainder = value // unit, value % unit
    return (quotient + (2 * remainder + quotient % 2 > unit)) * unit


def _steps(value: Lanes) -> int:
    if not 0 <= _whole(value).low == value.high < 64:
        raise NotBranchFree("shifts or raises to a power by an amount that is not fixed")
    return value.low


def _power(a: Lanes, b: Lanes) -> Value:
    if (
        a.kind == REAL and _steps(b) > 1
    ):  # Python's power can differ from a product in its last bit.
        raise NotBranchFree("raises a fraction to a power", "Multiply instead, as in x * x.")
    result: Value = Number(1)
    for _ in range(_steps(b)):
        result = result * a
    return result


def _shift_left(a: Lanes, b: Lanes) -> Value:
    return _multiply(_whole(a), lift(1 << _steps(b)))


def _shift_right(a: Lanes, b: Lanes) -> Value:
    # A shift by the lanes' whole width is undefined, and past the top bit nothing changes.
    steps = min(_steps(b), _all_ones(_whole(a)).bit_length())
    return _make("shr", (a, lift(steps)), a.low >> steps, a.high >> steps) if steps else _number(a)


def _all_ones(value: Lanes) -> int:
    return (1 << max(value.high, ~value.low, 0).bit_length()) - 1


def _bitwise(op: str, a: Lanes, b: Lanes) -> Value:
    if a.kind == b.kind == TRUTH:
        return _make(op, (a, b), 0, 1, TRUTH)
    ones = max(_all_ones(_whole(a)), _all_ones(_whole(b)))
    unsigned = [each.high for each in (a, b) if each.low >= 0]
    if op == "and" and unsigned:
        return _make(op, (a, b), 0, min(unsigned))
    return _make(op, (a, b), 0 if len(unsigned) == 2 else ~ones, ones)


def _covers(mask: Lanes, value: Lanes) -> bool:
    """Whether `mask` is a constant with every bit that `value` can have."""
    fixed = mask.op == "const" and REAL not in (mask.kind, value.kind)
    return fixed and value.low >= 0 and not _all_ones(value) & ~mask.low


def _like(value: Lanes, other: Lanes) -> Value:
    """`value`, of the kind that a bitwise operator gives it beside `other`."""
    if value.kind == other.kind == TRUTH:
        return Truth(value.low) if value.op == "const" else value
    return _number(value)


def _and(a: Lanes, b: Lanes) -> Value:
    for one, other in ((a, b), (b, a)):
        if _is(one, 0) or _covers(other, one) or one is other:
            return _like(one, other)
        if other.op == "const" and one.op == "and" and one.args[1].op == "const":
            return _and(one.args[0], lift(one.args[1].low & _whole(other).low)) + 0
        if other.op == "xor" and one.kind == WHOLE and _covers(other.args[1], one):
            return _bitwise("and", one, lift(~_number(other.args[0])))  # One instruction.
    return _bitwise("and", a, b)


def _or(a: Lanes, b: Lanes) -> Value:
    for one, other in ((a, b), (b, a)):
        if _is(other, 0) or _covers(one, other) or one is other:
            return _like(one, other)
    return _bitwise("or", a, b)


def _xor(a: Lanes, b: Lanes) -> Value:
    if _is(a, 0) or _is(b, 0):
        return _like(b, a) if _is(a, 0) else _like(a, b)
    return _bitwise("xor", a, b)


def _less(a: Lanes, b: Lanes) -> Value:
    if REAL in (a.kind, b.kind):
        _check_exact(a, b)
    return _make("less", (a, b), int(a.high < b.low), int(a.low < b.high), TRUTH)


def _equal(a: Lanes, b: Lanes) -> Value:
    if REAL in (a.kind, b.kind):
        _check_exact(a, b)
    if a.low == a.high == b.low == b.high:
        return Truth(True)
    return _make("equal", (a, b), 0, int(a.low <= b.high and b.low <= a.high), TRUTH)


def _check_as_in_numpy(name: str, left: Any, right: Any) -> None:
    """Refuse what NumPy's numbers do otherwise than Python's."""
    for one, other in ((left, right), (right, left)):
        narrow = isinstance(other, np.integer) and other.dtype != np.int64
        if narrow and mark_of(one):
            raise NotBranchFree("computes in a NumPy type that may wrap round")
    if name in ("add", "sub", "mul") and is_truth(left) and is_truth(right):
        raise NotBranchFree("computes with two of NumPy's truths", "Put int(...) round one.")
    if name in ("truediv", "floordiv", "mod") and lift(right).low <= 0 <= lift(right).high:
        raise NotBranchFree("divides a NumPy number by what could be zero", "Use float(...) first.")


def _define(name: str, combine: Callable[[Lanes, Lanes], Value], reflected: bool = True) -> None:
    def operate(left: Any, right: Any) -> Value:
        if not mark_of(left) and (type(right) is int or not mark_of(right)):
            return combine(lift(left), lift(right))
        if (mark := mark_of_result(left, right)) == MAYBE_NUMPY:
            _check_as_in_numpy(name, left, right)
        return marked(combine(marked(lift(left), None), marked(lift(right), None)), mark)

    setattr(Lanes, f"__{name}__", operate)
    if reflected:
        setattr(Lanes, f"__r{name}__", lambda right, left: operate(left, right))


for _name, _combine in {
    "add": _add,
    "sub": _subtract,
    "mul": _multiply,
    "truediv": _divide,
    "floordiv": _floor_divide,
    "mod": _remainder,
    "pow": _power,
    "lshift": _shift_left,
    "rshift": _shift_right,
    "and": _and,
    "or": _or,
    "xor": _xor,
}.items():
    _define(_name, _combine)
_define("lt", _less, False)
_define("gt", lambda a, b: _less(b, a), False)
_define("le", lambda a, b: negated(_less(b, a)), False)
_define("ge", lambda a, b: negated(_less(a, b)), False)
_define("eq", _equal, False)
_define("ne", lambda a, b: negated(_equal(a, b)), False)


def select(condition: Value, yes: Amount, no: Amount) -> Amount:
    """`yes` in the deals where the condition holds, `no` in the others."""
    if isinstance(condition, Lanes) and condition.kind != TRUTH:
        condition = condition != 0
    if not isinstance(condition, Lanes):
        return yes if condition else no
    if yes is no:
        return yes
    if condition.op == "same":
        return select(condition.args[0], yes, no)
    if condition.op == "const":
        return yes if condition.low else no
    if condition.op == "not":
        return select(condition.args[0], no, yes)
    a, b = lift(yes), lift(no)
    if a.kind == b.kind == TRUTH:
        if _is(a, 1) or _is(b, 1):
            return condition | b if _is(a, 1) else negated(condition) | a
        return (condition & a) | (negated(condition) & b)
    return _make("select", (condition, a, b), min(a.low, b.low), max(a.high, b.high))


def seldom(condition: Value, yes: Value, no: Value) -> Value:
    """`select` of numbers. A vector without such a lane skips the work that only `yes` needs."""
    chosen = select(condition, yes, no)
    if isinstance(condition, Lanes) and isinstance(chosen, Lanes) and chosen.op == "select":
        return Lanes(
            "select", (condition, lift(yes), lift(no)), chosen.low, chosen.high, chosen.kind, SELDOM
        )
    return chosen


def pick(index: Value, options: Sequence[Any], choose: Callable[..., Any] = select) -> Any:
    """`options[index]`, where the index may differ from deal to deal."""
    if not isinstance(index, Lanes):
        return options[index]
    picked = options[0]
    for at, option in enumerate(options[1:], 1):
        picked = choose(index == at, option, picked)
    return picked


def _extreme(op: str, best: Callable[[Any, Any], Any], first: Quantity, second: Quantity) -> Any:
    if not isinstance(first, Lanes) and not isinstance(second, Lanes):
        return plain(best(first, second))
    a, b = lift(first), lift(second)
    return _make(op, (a, b), best(a.low, b.low), best(a.high, b.high))


def larger(a: Amount, b: Amount) -> Amount:
    """Return the larger of the numbers `a` and `b`. It is `max` without a branch.

    >>> larger(3, 5)
    5
    """
    return _extreme("max", max, a, b)


def smaller(a: Amount, b: Amount) -> Amount:
    """Return the smaller of the numbers `a` and `b`. It is `min` without a branch.

    >>> smaller(3, 5)
    3
    """
    return _extreme("min", min, a, b)


def assume(value: Value, low: Any, high: Any) -> Value:
    """The value, promised to lie from `low` to `high`, so that it takes narrower lanes."""
    if not isinstance(value, Lanes) or value.kind == TRUTH:
        return value
    return _make("same", (value,), max(low, value.low), min(high, value.high))


def round_down(value: Quantity) -> Value:
    """The greatest whole number that is not above a value of zero or more."""
    if not isinstance(value, Lanes):
        return math.floor(value)
    if value.kind != REAL:
        return value
    if value.high >= 2**53:
        raise NotBranchFree("rounds a fraction that could pass 53 bits")
    return Lanes("floor", (value,), int(value.low), int(value.high), WHOLE)


def round_up(value: Quantity) -> Value:
    """The least whole number that is not below a value of zero or more."""
    if not isinstance(value, Lanes):
        return math.ceil(value)
    floor = round_down(value)
    return assume(floor + (floor < value), 0, math.ceil(value.high))


def look_up(table: Sequence[float], index: Lanes) -> Value:
    """`table[index]`, read from memory."""
    fractions = any(isinstance(each, float) for each in table)
    entries = tuple(map(float if fractions else int, table))
    if not all(abs(each) < (1e300 if fractions else 2**63) for each in entries):
        raise NotBranchFree("computes a number that could pass 64 bits, or be infinite")
    kind = REAL if fractions else WHOLE
    return Lanes("table", (index,), min(entries), max(entries), kind, entries)


def count_bits(bits: Value) -> Value:
    """How many bits are set."""
    if not isinstance(bits, Lanes):
        return int.bit_count(bits)
    return _make("count", (bits,), 0, bits.high.bit_length())


def fill_down(bits: Value) -> Value:
    """The highest set bit and every bit below it."""
    if not isinstance(bits, Lanes):
        return (1 << int.bit_length(bits)) - 1
    return _make("fill", (bits,), 0, _all_ones(bits))
