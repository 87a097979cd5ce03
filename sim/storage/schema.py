"""The columns of the stored format. They are spelled out, since old files outlast the engine."""

import itertools

import pyarrow as pa

from sim.common.errors import SimError, shown
from sim.games.cards import MOST_SEATS
from sim.games.presets import FIND_QUEEN
from sim.storage.label import Label

_FACTS = ["queen_dealt", "queen_holder", "queen_taker", "holder_spades", "shooter"]
_FACTS += ["dealt_spades", "queen_trick", "opener"]
MAY_BE_NULL = {"shooter"}
_MOST_PLAYERS = 13


def _each(name: str, kind: str, seats: int) -> list[str]:
    return [f"{name}_{seat}: {kind}" for seat in range(seats)]


def _own(label: Label) -> list[str]:
    table = label.run["rules"].get("players", 4)
    table = table if isinstance(table, int) and table <= MOST_SEATS else 0
    if label.unit == "matches":
        start = ["match: int64", "deals: int32", "finished: bool"]
        return start + _each("total", "int32", table) + _each("won", "double", table)
    if label.run["game"] == FIND_QUEEN:
        players = label.run["rules"].get("players")
        seats = players if isinstance(players, int) and players <= _MOST_PLAYERS else 0
        counts = [f"{name}: int32" for name in ("turns", "draws", "revivals")]
        return ["deal: int64", *_each("eliminated", "bool", seats), "survivors: int8", *counts]
    seated = _each("score", "int32", table) + _each("tricks", "int8", table)
    facts = [f"{name}: int8" for name in _FACTS]
    return ["deal: int64", "passing: coded string", *seated, *facts]


def _expected(label: Label) -> list[str]:
    types = {"truth": "bool", "whole": "int32", "fraction": "double"}
    added = (_each(each.name, types[each.type], label.kind.seats) for each in label.measures)
    return [*_own(label), *itertools.chain(*added)]


def _kind_of(kind: pa.DataType) -> str:
    """Versions of pandas and Arrow differ in the width of a dictionary's codes and offsets."""
    coded = pa.types.is_dictionary(kind)
    return f"coded {str(kind.value_type).removeprefix('large_')}" if coded else str(kind)


def check_columns(schema: pa.Schema, label: Label, name: object) -> None:
    """Refuse a file whose columns have other names or types than its run's."""
    found = [f"{field.name}: {_kind_of(field.type)}" for field in schema]
    for has, needs in itertools.zip_longest(found, _expected(label), fillvalue="nothing"):
        if has != needs:
            raise SimError(f"{name} is damaged: it has {shown(has)} for the column {shown(needs)}.")
