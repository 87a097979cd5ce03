"""`min` and `max` for per-deal code. Numba's own take no `key`, which is how people pick a card."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload

from sim.engine.lanes.jit import inlined


def _stand_in(builtin: Callable[..., Any], greatest: bool) -> Any:
    def extreme(a: Any, b: Any = None, c: Any = None, d: Any = None, key: Any = None) -> None: ...

    @inlined
    def by_key(among: Any, key: Any) -> Any:
        items = iter(among)
        best = next(items)
        mark = key(best)
        for item in items:
            value = key(item)
            if value > mark if greatest else value < mark:
                best, mark = item, value
        return best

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


least, most = _stand_in(min, greatest=False), _stand_in(max, greatest=True)
