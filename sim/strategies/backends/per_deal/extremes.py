"""`min`, `max` and `sorted` with a `key`, for per-deal code: that is how people pick a card."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload

from sim.compiler.jit import inlined


def _best_by(greatest: bool) -> Any:
    def by_key(among: Any, key: Any) -> Any:
        items = iter(among)
        best = next(items)
        mark = key(best)
        for item in items:
            value = key(item)
            if value > mark if greatest else value < mark:
                best, mark = item, value
        return best

    return by_key


def _sorted_by(among: Any, key: Any, reverse: bool = False) -> Any:
    items: Any = []
    marks: Any = []
    for item in among:
        at, mark = len(items), key(item)
        items.append(item)
        marks.append(mark)
        while at and (marks[at - 1] < mark if reverse else marks[at - 1] > mark):
            items[at], marks[at] = items[at - 1], marks[at - 1]
            at -= 1
        items[at], marks[at] = item, mark
    return items


def _stand_in(builtin: Callable[..., Any], by_key: Any) -> Any:
    def extreme(a: Any, b: Any = None, c: Any = None, d: Any = None, key: Any = None) -> None: ...

    @overload(extreme, strict=False)
    def _choose(a: Any, b: Any = None, c: Any = None, d: Any = None, key: Any = None) -> Any:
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
KEYED: dict[Any, Any] = {least: _least_by, most: _most_by, sorted: _sorted_by}
