"""Everyday Python that Numba lacks: a `key`, and generators."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from numba import types
from numba.core import imputils
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, overload

from sim.compiler.jit import inlined
from sim.engine.cards import NO_CARDS, Cards
from sim.strategies.branching import best

Function = Callable[..., Any]


def _best_by(greatest: bool) -> Function:
    def by_key(among: Iterable[Any], key: Function) -> Any:
        items = iter(among)
        best = next(items)
        mark = key(best)
        for item in items:
            value = key(item)
            if value > mark if greatest else value < mark:
                best, mark = item, value
        return best

    return by_key


def _best_card(among: Cards, key: Function) -> Cards:
    return most(among, key=key) if among else NO_CARDS


def _sorted_by(among: Iterable[Any], key: Function, reverse: bool = False) -> list[Any]:
    items: list[Any] = []
    marks: list[Any] = []
    for item in among:
        at, mark = len(items), key(item)
        items.append(item)
        marks.append(mark)
        while at and (marks[at - 1] < mark if reverse else marks[at - 1] > mark):
            items[at], marks[at] = items[at - 1], marks[at - 1]
            at -= 1
        items[at], marks[at] = item, mark
    return items


def sort_in_place(items: list[Any], key: Function, reverse: bool = False) -> None:
    """Numba's own does not keep equals in their order."""
    for at, item in enumerate(sorted(items, key=key, reverse=reverse)):
        items[at] = item


def _stand_in(builtin: Function, by_key: Function) -> Function:
    def extreme(a: Any, b: Any = None, c: Any = None, d: Any = None, key: Any = None) -> Any: ...

    @overload(extreme, strict=False)
    def _choose(a: Any, b: Any = None, c: Any = None, d: Any = None, key: Any = None) -> Function:
        more, keyed = (sum(isinstance(x, types.Type) for x in xs) for xs in ((b, c, d), (key,)))
        plain = [
            lambda a, b=None, c=None, d=None, key=None: builtin(a),
            lambda a, b=None, c=None, d=None, key=None: builtin(a, b),
            lambda a, b=None, c=None, d=None, key=None: builtin(a, b, c),
            lambda a, b=None, c=None, d=None, key=None: builtin(a, b, c, d),
        ]
        with_key = [
            lambda a, b=None, c=None, d=None, key=None: by_key(a, key),
            lambda a, b=None, c=None, d=None, key=None: by_key((a, b), key),
            lambda a, b=None, c=None, d=None, key=None: by_key((a, b, c), key),
            lambda a, b=None, c=None, d=None, key=None: by_key((a, b, c, d), key),
        ]
        return (with_key if keyed else plain)[more]

    extreme.__name__ = extreme.__qualname__ = builtin.__name__
    return extreme


_least_by, _most_by = _best_by(greatest=False), _best_by(greatest=True)
least, most = _stand_in(min, inlined(_least_by)), _stand_in(max, inlined(_most_by))
# Where one of these is given a key, its loop is written out in place.
KEYED: dict[Function, Function] = {
    least: _least_by,
    most: _most_by,
    best: _best_card,
    sorted: _sorted_by,
}


@inlined
def _any(items: Iterable[object]) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@inlined
def _all(items: Iterable[object]) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _found(item: Any, *default: Any) -> Any: ...


@overload(_found, strict=False)
def _or_default(item: types.Type, *default: types.Type) -> Function:
    if default:
        return lambda item, *default: default[0] if item is None else _found(item)
    return lambda item, *default: _unwrapped(item)


@intrinsic
def _unwrapped(_: Any, item: types.Type) -> tuple[Signature, Function]:
    """None raises on the way in."""
    kind = types.unliteral(item.type if isinstance(item, types.Optional) else item)
    return kind(kind), lambda context, builder, _, given: imputils.impl_ret_borrowed(
        context, builder, kind, given[0]
    )


class Fold(NamedTuple):
    """How a function takes in a generator's items, one by one, so that no list is needed."""

    start: object
    step: Function  # From what it has so far and an item, to what it has then.
    done: Function
    finish: Function  # Takes the call's other arguments too.


_NEVER, _SAME = inlined(lambda _: False), inlined(lambda result: result)
BUILT_INS = {"min": least, "max": most, "any": _any, "all": _all}
FOLDS: dict[Function, Fold] = {
    sum: Fold(0, operator.add, _NEVER, inlined(lambda total: total)),
    _any: Fold(False, inlined(lambda _, item: bool(item)), _SAME, _SAME),
    _all: Fold(True, inlined(lambda _, item: bool(item)), operator.not_, _SAME),
    next: Fold(None, inlined(lambda _, item: item), inlined(lambda _: True), _found),
}
