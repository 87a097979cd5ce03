"""Built-ins and methods that are simplest to write as loops. They are only ever interpreted.

A method is named for its type, as `list_pop` is.
"""

import collections
import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any


def _any(things: Iterable[Any]) -> bool:
    for thing in things:  # noqa: SIM110
        if thing:
            return True
    return False


def _all(things: Iterable[Any]) -> bool:
    return not _any(not thing for thing in things)


def _iter(things: Iterable[Any]) -> Iterator[Any]:
    yield from things


def _next(things: Iterator[Any], *default: Any) -> Any:
    for thing in things:
        return thing
    if not default:
        raise StopIteration("there is nothing to choose from; give it a default")
    return default[0]


def _enumerate(things: Iterable[Any], start: int = 0) -> Iterator[tuple[int, Any]]:
    for thing in things:
        yield start, thing
        start += 1


def _filter(test: Callable[[Any], Any] | None, things: Iterable[Any]) -> Iterator[Any]:
    return (thing for thing in things if (thing if test is None else test(thing)))


def _map(function: Callable[[Any], Any], things: Iterable[Any]) -> Iterator[Any]:
    return (function(thing) for thing in things)


def _divmod(number: int, divisor: int) -> tuple[int, int]:
    return number // divisor, number % divisor


def _reduce(function: Callable[[Any, Any], Any], things: Iterable[Any], *start: Any) -> Any:
    for thing in things:
        start = (function(start[0], thing) if start else thing,)
    return start[0]


def _prod(numbers: Iterable[float], *, start: float = 1) -> float:
    return _reduce(operator.mul, numbers, start)


def _floor(number: float) -> int:
    return int(number) - int(number < int(number))


def _ceil(number: float) -> int:
    return -_floor(-number)


def _set(things: Iterable[Any] = ()) -> set[Any]:
    return {thing for thing in things}  # noqa: C416


def varying_range(start: int, stop: int | None = None, step: int = 1) -> tuple[int, ...]:
    if stop is None:
        start, stop = 0, start
    numbers = []
    while start < stop if step > 0 else start > stop:
        numbers.append(start)
        start += step
    return tuple(numbers)


def zipped(first: Iterable[Any], others: tuple[list[Any], ...], strict: bool) -> Iterator[Any]:
    sizes, at = [len(each) for each in others], 0
    for thing in first:
        if any([at >= size for size in sizes]):  # noqa: C419
            at = -1
            break
        yield thing, *[each[at] for each in others]
        at += 1
    if strict and any([at != size for size in sizes]):  # noqa: C419
        raise ValueError("zip() has arguments of several lengths")


def list_copy(things: list[Any]) -> list[Any]:
    return things[:]


def list_count(things: list[Any], wanted: Any) -> int:
    return len([thing for thing in things if thing == wanted])


def list_extend(things: list[Any], more: Iterable[Any]) -> None:
    things += more


def list_index(things: list[Any], wanted: Any) -> int:
    for at, thing in enumerate(things):
        if thing == wanted:
            return at
    raise ValueError("it is not in the list")


def list_insert(things: list[Any], at: int, thing: Any) -> None:
    _refill(things, [*things[:at], thing, *things[at:]])


def list_pop(things: list[Any], at: int = -1) -> Any:
    thing = things[at]
    del things[at]
    return thing


def list_remove(things: list[Any], unwanted: Any) -> None:
    del things[list_index(things, unwanted)]


def list_reverse(things: list[Any]) -> None:
    _refill(things, things[::-1])


def list_sort(things: list[Any], *, key: Any = None, reverse: bool = False) -> None:
    _refill(things, sorted(things, key=key, reverse=reverse))


def _refill(things: list[Any], new: list[Any]) -> None:
    things.clear()
    things += new


def dict_get(mapping: dict[Any, Any], key: Any, default: Any = None) -> Any:
    return mapping[key] if key in mapping else default  # noqa: SIM401


def dict_setdefault(mapping: dict[Any, Any], key: Any, default: Any = None) -> Any:
    if key not in mapping:
        mapping[key] = default
    return mapping[key]


def dict_pop(mapping: dict[Any, Any], key: Any, *default: Any) -> Any:
    if key in mapping:
        return list_pop(mapping, key)  # type: ignore[arg-type]
    if not default:
        raise KeyError
    return default[0]


def dict_keys(mapping: dict[Any, Any]) -> Iterator[Any]:
    return _iter(mapping)


def dict_values(mapping: dict[Any, Any]) -> Iterator[Any]:
    return (mapping[key] for key in mapping)


def dict_items(mapping: dict[Any, Any]) -> Iterator[tuple[Any, Any]]:
    return ((key, mapping[key]) for key in mapping)


def dict_copy(mapping: dict[Any, Any]) -> dict[Any, Any]:
    return dict(mapping)


def dict_update(mapping: dict[Any, Any], more: Any) -> None:
    for key, value in dict(more).items():
        mapping[key] = value


def dict_fromkeys(keys: Iterable[Any], value: Any = None) -> dict[Any, Any]:
    return {key: value for key in keys}  # noqa: C420


def counter_update(counts: dict[Any, int], things: Iterable[Any]) -> None:
    for thing in things:
        counts[thing] += 1


def counter_most_common(counts: dict[Any, int], most: int | None = None) -> list[Any]:
    return sorted(dict_items(counts), key=lambda pair: pair[1], reverse=True)[:most]


def set_add(things: dict[Any, None], thing: Any) -> None:
    things[thing] = None


def set_update(things: dict[Any, None], more: Iterable[Any]) -> None:
    for thing in more:
        things[thing] = None


def set_discard(things: dict[Any, None], thing: Any) -> None:
    dict_pop(things, thing, None)


FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    any: _any, all: _all, iter: _iter, next: _next, enumerate: _enumerate, filter: _filter,
    map: _map, divmod: _divmod, set: _set, functools.reduce: _reduce, math.prod: _prod,
    math.floor: _floor, math.ceil: _ceil, dict.fromkeys: dict_fromkeys,
}  # fmt: skip
VIEWS = dict_keys, dict_values, dict_items
_OF_DICTS = dict_get, dict_setdefault, dict_pop, *VIEWS
METHODS: dict[type, tuple[Callable[..., Any], ...]] = {
    list: (
        *(list_copy, list_count, list_extend, list_index, list_insert, list_pop),
        *(list_remove, list_reverse, list_sort),
    ),
    tuple: (list_count, list_index),
    dict: (*_OF_DICTS, dict_copy, dict_update),
    collections.defaultdict: _OF_DICTS,
    collections.Counter: (*_OF_DICTS, counter_most_common),
    set: (set_add, set_discard, set_update),
}
