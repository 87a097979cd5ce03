"""Python numbers that treat conditions as compiled code does.

In Python `~True` is −2, which is true. On lanes it is false. So every number that
a rule or a strategy receives is one of these, and comparing them gives a `Truth`.
"""

from collections.abc import Callable
from typing import Any


class Number(int):
    """An integer whose comparisons give a `Truth`."""

    __slots__ = ()


class Real(float):
    """A float whose comparisons give a `Truth`."""

    __slots__ = ()


class Truth(Number):
    """A condition: `~` is "not", `&` is "and", `|` is "or"; in sums it counts 1 or 0."""

    __slots__ = ()

    @property
    def as_bool(self) -> bool:
        return bool(self)

    def __invert__(self) -> "Truth":
        return FALSE if self else TRUE

    def __repr__(self) -> str:
        return repr(bool(self))


FALSE, TRUE = Truth(False), Truth(True)
_WRAPPERS: dict[type, Callable[[Any], Any]] = {
    bool: (FALSE, TRUE).__getitem__,
    int: Number,
    float: Real,
}


def plain(value: Any) -> Any:
    """A bool, int or float as its twin here; anything else as it is."""
    wrapper = _WRAPPERS.get(type(value))
    return value if wrapper is None else wrapper(value)


def _wrapping(method: Callable[..., Any], logical: bool) -> Callable[..., Any]:
    def operate(self: Any, *others: Any) -> Any:
        result = method(self, *others)
        if type(result) is int and not (logical and type(self) is Truth):  # By far the commonest.
            return Number(result)
        if type(result) is bool:
            return TRUE if result else FALSE
        if result is NotImplemented and type(others[0]) is float:
            result = getattr(float(self), method.__name__, lambda _: NotImplemented)(*others)
        if logical and isinstance(self, Truth) and isinstance(others[0], Truth | bool):
            return Truth(result)
        return plain(result)

    return operate


def _wrap_operators(twin: type, base: type) -> None:
    two_sided = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift"]
    logical = ["and", "or", "xor", "rand", "ror", "rxor"]
    others = ["lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert"]
    for name in [*two_sided, *(f"r{each}" for each in two_sided), *logical, *others]:
        if method := getattr(base, f"__{name}__", None):
            setattr(twin, f"__{name}__", _wrapping(method, name in logical))


_wrap_operators(Number, int)
_wrap_operators(Real, float)
