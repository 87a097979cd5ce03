"""Tuples and dicts of constants in per-deal code."""

import hashlib
import operator
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from numba import types
from numba.core import imputils
from numba.core.typeconv import Conversion
from numba.extending import (
    box,
    intrinsic,
    models,
    overload,
    overload_method,
    register_model,
    typeof_impl,
)

from sim.compiler.emit import I64
from sim.compiler.jit import inlined
from sim.strategies.backends.per_deal.idioms import Function
from sim.strategies.backends.per_deal.words import CardsType, teach_on_masks


class Key:
    """A dict's key of text, as a number: Numba's text is a hundred times as slow."""

    def __init__(self, text: str) -> None:
        self.number = int.from_bytes(hashlib.sha256(ascii(text).encode()).digest()[:7])


class KeyType(types.Hashable):
    def can_convert_from(self, _: object, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.StringLiteral) else None


KEY = KeyType("key of a dict")
register_model(KeyType)(lambda manager, kind: models.PrimitiveModel(manager, kind, I64))
typeof_impl.register(Key)(lambda value, context: KEY)
imputils.lower_constant(KeyType)(lambda context, builder, kind, key: I64(key.number))
imputils.lower_cast(types.StringLiteral, KeyType)(
    lambda context, builder, text, kind, value: I64(Key(text.literal_value).number)
)
teach_on_masks([operator.eq], types.boolean, (KEY, KEY), lambda b, *k: b.icmp_signed("==", *k))
teach_on_masks([operator.ne], types.boolean, (KEY, KEY), lambda b, *k: b.icmp_signed("!=", *k))
_number = intrinsic(lambda _, key: (types.int64(key), lambda context, b, sig, given: given[0]))
for _kind in (KeyType, CardsType):  # So that both can be the keys of a strategy's own dict.
    overload_method(_kind, "__hash__")(lambda key: lambda key: hash(_number(key)))
    box(_kind)(lambda kind, key, c: c.pyapi.long_from_longlong(key))  # For a KeyError.


def constant_tuple(items: Iterable[object]) -> tuple[Any, ...]:
    """Numba can index or loop over a tuple only if its items have one type."""
    found: tuple[Any, ...] = tuple(items)
    return tuple(map(float, found)) if {type(each) for each in found} == {int, float} else found


class Constants(types.Dummy):
    """A dict of constants. It is its own type, so it takes no memory at run time."""

    def __init__(self, name: str, entries: dict[Hashable, object]) -> None:
        self.entries = entries
        self.keys = tuple(Key(key) if isinstance(key, str) else key for key in entries)
        self.values = constant_tuple(entries.values())
        super().__init__(f"dict({name})")

    def keys_like(self, key: types.Type) -> tuple[object, ...]:
        return tuple(self.entries) if key == types.unicode_type else self.keys


register_model(Constants)(models.OpaqueModel)
typeof_impl.register(Constants)(lambda value, context: value)
imputils.lower_constant(Constants)(lambda context, *_: context.get_dummy_value())


@inlined
def _place(keys: Sequence[object], wanted: object) -> int:
    for at, key in enumerate(keys):
        if key == wanted:
            return at
    return len(keys)


def _giving(value: object) -> Function:
    return lambda table: value


@overload(operator.getitem, prefer_literal=True, strict=False)
def _look_up(table: types.Type, key: types.Type) -> Function | None:
    if not isinstance(table, Constants):
        return None
    if isinstance(key, types.Literal) and key.literal_value in table.entries:
        value = table.entries[key.literal_value]
        return lambda table, key: value
    keys, values = table.keys_like(key), table.values
    return lambda table, key: values[_place(keys, key)]  # Past the end, it raises.


@overload_method(Constants, "get", prefer_literal=True, strict=False)
def _get(table: Constants, key: types.Type, default: types.Type | None = None) -> Function:
    return lambda table, key, default=None: table[key] if key in table else default  # noqa: SIM401


@overload(operator.contains, prefer_literal=True, strict=False)
def _contains(table: types.Type, key: types.Type) -> Function | None:
    if not isinstance(table, Constants):
        return None
    keys = table.keys_like(key)
    return lambda table, key: _place(keys, key) < len(keys)


overload(len, strict=False)(
    lambda table: _giving(len(table.keys)) if isinstance(table, Constants) else None
)
for _name, _part in {
    "keys": lambda table: table.keys,
    "values": lambda table: table.values,
    "items": lambda table: tuple(zip(table.keys, table.values, strict=True)),
}.items():
    overload_method(Constants, _name, strict=False)(
        (lambda part: lambda table: _giving(part(table)))(_part)
    )
