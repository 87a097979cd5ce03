"""The columns of each stored format. They are spelled out, since old files outlast the engine."""

import functools
import itertools

import pandas as pd
import pyarrow as pa

from sim.common.errors import SimError, shown
from sim.games.rules import TrickRules
from sim.measuring.compiled_query import QueryColumn
from sim.runs.kinds import kind_of
from sim.runs.kinds.kind import RunKind
from sim.runs.tally import Tally, tallier_of
from sim.storage.label import Label

MAY_BE_NULL = {"shooter"}
SEAT_COLUMNS = {"queen_dealt", "queen_holder", "queen_taker", "shooter", "opener"}
_FACTS = ["queen_dealt", "queen_holder", "queen_taker", "holder_spades", "shooter"]
_FACTS += ["dealt_spades", "queen_trick", "opener"]
_TYPES_OF_MEASURES = {"truth": "bool", "whole": "int32", "fraction": "double"}


def _by_seat(name: str, type: str, label: Label) -> dict[str, str]:
    return {f"{name}_{seat}": type for seat in range(label.rules.options()["players"])}


def _own_columns(label: Label) -> dict[str, str]:
    count = "int32" if label.format_version >= 3 else "int8"
    if label.unit == "matches":
        start = {"match": "int64", "deals": "int32", "finished": "bool"}
        return start | _by_seat("total", "int32", label) | _by_seat("won", "double", label)
    if not isinstance(label.rules, TrickRules):
        ends = {"survivors": count, "turns": "int32", "draws": "int32", "revivals": "int32"}
        return {"deal": "int64"} | _by_seat("eliminated", "bool", label) | ends
    seated = _by_seat("score", "int32", label) | _by_seat("tricks", count, label)
    facts = {name: "int8" if name in SEAT_COLUMNS else count for name in _FACTS}
    return {"deal": "int64", "passing": "coded string"} | seated | facts


def column_types(label: Label) -> dict[str, str]:
    """The name and the type of each column of this run, in order."""
    types = _own_columns(label)
    for each in label.measures:
        types |= _by_seat(each.name, _TYPES_OF_MEASURES[each.type], label)
    return types


@functools.lru_cache(maxsize=64)
def _narrowed(kind: RunKind, columns: frozenset[str], measures: tuple[QueryColumn, ...]) -> RunKind:
    return kind.with_only(columns).with_measures(measures)


def stored_kind(label: Label) -> RunKind:
    """What reads the run's rows. It expects no column that is newer than they are."""
    totals = label.attrs["totals"]
    kind = kind_of(label.rules, label.unit, totals and tuple(totals))
    return _narrowed(kind, frozenset(_own_columns(label)), label.measures)


def stored_summary(label: Label, tally: Tally) -> pd.DataFrame:
    return tallier_of(stored_kind(label)).summary(tally, label.attrs, label.size)


def _type_name(type: pa.DataType) -> str:
    """Versions of pandas and Arrow differ in the width of a dictionary's codes and offsets."""
    coded = pa.types.is_dictionary(type)
    return f"coded {str(type.value_type).removeprefix('large_')}" if coded else str(type)


def check_columns(schema: pa.Schema, label: Label, name: object) -> None:
    """Refuse a file whose columns have other names or types than its run's."""
    found = [f"{field.name}: {_type_name(field.type)}" for field in schema]
    expected = [f"{column}: {type}" for column, type in column_types(label).items()]
    for has, needs in itertools.zip_longest(found, expected, fillvalue="nothing"):
        if has != needs:
            raise SimError(f"{name} is damaged: it has {shown(has)} for the column {shown(needs)}.")
