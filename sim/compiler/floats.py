"""Python's functions of fractions, on lanes. Each gives Python's result to the last bit."""

import functools
import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.compiler.graph import (
    BARE,
    MAYBE_BARE,
    MAYBE_NUMPY,
    REAL,
    Lanes,
    NotBranchFree,
    Quantity,
    Value,
    assume,
    lift,
    look_up,
    mark_of,
    marked,
    round_down,
    select,
    shared_mark,
)
from sim.compiler.plain import Number

LARGEST_TABLE = 8192
_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide,
    "min": np.minimum, "max": np.maximum, "select": np.where, "same": np.positive,
}  # fmt: skip
_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)


def truncated(number: Lanes) -> Value:
    """`int(number)`."""
    size = round_down(abs(number))
    return marked(select(number < 0, -size, size), BARE)


def _rounding_error(number: Lanes, scale: float) -> Lanes:
    """What `number * scale` loses, by Dekker's method. The scale has at most 26 bits."""
    spread = number * float(2**27 + 1)
    upper = spread - (spread - number)
    return (upper * scale - number * scale) + (number - upper) * scale


def rounded(number: Lanes, digits: int | None = None) -> Quantity:
    """`round(number, digits)`. Only what is exactly halfway goes to the even neighbour."""
    if digits is not None and mark_of(number) == MAYBE_NUMPY:
        raise NotBranchFree("rounds a NumPy number to digits", "Use float(...) first.")
    if digits is not None and not 0 <= digits <= 11:
        raise NotBranchFree("rounds to digits that are not from 0 to 11")
    size, scale = marked(abs(number), None), float(10 ** (digits or 0))
    below = round_down(size * scale)
    rest, error = size * scale - below, _rounding_error(size, scale)
    tie_goes_up = (error > 0) | ((error == 0) & (below % 2 == 1))
    units = below + ((rest > 0.5) | ((rest == 0.5) & tie_goes_up))
    units = select(number < 0, -units, units)
    return marked(units if digits is None else units / scale, BARE)


def total(terms: Sequence[Quantity], start: Quantity) -> Quantity:
    """`sum(terms, start)`. From 3.12 on, Python adds its own floats by Neumaier's method."""
    fractions = [each for each in (start, *terms) if lift(each).kind == REAL]
    simply = functools.reduce(operator.add, terms, start)
    has_own_floats = any(mark_of(each) in (BARE, MAYBE_BARE) for each in fractions)
    if not _SUM_IS_COMPENSATED or len(terms) < 2 or not has_own_floats:
        return simply
    if mark_of(start) != BARE or any(lift(n).kind != REAL or mark_of(n) != BARE for n in terms):
        raise NotBranchFree(
            "takes the sum of fractions of several types, which Python rounds in several ways",
            "Put float(...) round each term.",
        )
    result: Any = start
    lost: Any = 0.0
    for term in terms:
        before, result = result, result + term
        of_term, of_before = (before - result) + term, (term - result) + before
        lost += select(abs(before) >= abs(term), of_term, of_before)
    slack = 1e-9 * max(-lift(simply).low, lift(simply).high)
    least = lift(simply).low - (slack if lift(simply).low else 0)
    return marked(assume(result + lost, least, lift(simply).high + slack), BARE)


class Tabulated(NamedTuple):
    value: Quantity
    raised: list[tuple[Value, Exception]]  # Each with the deals in which it is raised instead.


def _inputs_of(numbers: Sequence[Lanes]) -> list[Lanes]:
    """The whole numbers from which these are computed."""
    inputs: dict[int, Lanes] = {}
    waiting, seen = list(numbers), set()
    while waiting:
        number = waiting.pop()
        if number.op == "const" or number.serial in seen:
            continue
        seen.add(number.serial)
        if number.kind != REAL:
            inputs[number.serial] = number
        elif number.op in _ON_ARRAYS or number.op == "table":
            waiting += number.args
        else:
            raise LookupError("It depends on a parameter that is a fraction.")
    return list(inputs.values())


def _on_grid(number: Lanes, known: dict[int, Any]) -> Any:
    if number.op == "const":
        return number.low
    if number.serial not in known:
        args = [_on_grid(arg, known) for arg in number.args]
        table = number.op == "table"
        known[number.serial] = (
            np.take(number.data, *args) if table else _ON_ARRAYS[number.op](*args)
        )
    return known[number.serial]


def tabulated(function: Callable[..., Any], arguments: Sequence[Quantity]) -> Tabulated | None:
    """Let Python work out a function of numbers beforehand, for each case that can arise.

    There is no table if the cases are too many, or if a result is not an ordinary number.
    """
    try:
        inputs = _inputs_of([each for each in arguments if isinstance(each, Lanes)])
    except LookupError:
        return None
    sizes = [each.high - each.low + 1 for each in inputs]
    if not 1 < math.prod(sizes) <= LARGEST_TABLE:
        return None
    index: Any = Number(0)
    grids = {}
    for each, size, grid in zip(inputs, sizes, np.indices(sizes), strict=True):
        index = index * size + (marked(each, None) - each.low)
        grids[each.serial] = grid.ravel() + each.low
    columns = [
        np.broadcast_to(_on_grid(each, grids), math.prod(sizes)).tolist()
        if isinstance(each, Lanes)
        else [each] * math.prod(sizes)
        for each in arguments
    ]
    results = [_result_or_error(function, case) for case in zip(*columns, strict=True)]
    numbers = [each for each in results if not isinstance(each, Exception)]
    if not numbers or any(type(each) not in (int, float, np.int64, np.float64) for each in numbers):
        return None
    table = [numbers[0] if isinstance(each, Exception) else each for each in results]
    errors = {type(each): each for each in results if isinstance(each, Exception)}
    raised: list[tuple[Value, Exception]] = [
        (look_up([type(each) is kind for each in results], index) != 0, error)
        for kind, error in errors.items()
    ]
    return Tabulated(marked(look_up(table, index), shared_mark(*numbers)), raised)


def _result_or_error(function: Callable[..., Any], arguments: Sequence[float]) -> Any:
    try:
        return function(*arguments)
    except (ArithmeticError, LookupError, ValueError) as error:
        return error
