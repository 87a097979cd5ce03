"""The numbers that the engine writes for each deal or match, before they become a frame."""

import functools
from typing import NamedTuple

import numpy as np

from sim.engine.find_queen import Pile
from sim.engine.lanes.record import Field
from sim.engine.lockstep import Array
from sim.engine.state import Deal
from sim.games.rules import FindQueenRules, Rules


class Layout:
    """Which rows of the engine's state are kept: some as `int32`, the others as `int8`."""

    def __init__(self, wide: dict[str, int], small: dict[str, int]) -> None:
        self.wide, self.small = list(wide), list(small)
        self.wide_rows = np.array(list(wide.values()), np.int64)
        self.small_rows = np.array(list(small.values()), np.int64)

    def empty(self, size: int) -> "Columns":
        wide, small = (len(self.wide), size), (len(self.small), size)
        return Columns(self, np.empty(wide, np.int32), np.empty(small, np.int8))


class Columns(NamedTuple):
    """Two arrays, each with a line for a named column."""

    layout: Layout
    wide: Array
    small: Array

    @property
    def size(self) -> int:
        return self.wide.shape[1]

    def named(self, size: int | None = None) -> dict[str, Array]:
        """Each column by name, or the first `size` entries of each, without a copy."""
        names, lines = self.layout.wide + self.layout.small, [*self.wide, *self.small]
        return {name: line[:size] for name, line in zip(names, lines, strict=True)}


def _each(name: str, field: Field) -> dict[str, int]:
    return {f"{name}_{at}": row for at, row in enumerate(field.rows)}


def _rows(record: type, *names: str) -> dict[str, int]:
    return {name: getattr(record, name).row for name in names}


FACTS = (
    *("queen_dealt", "queen_holder", "queen_taker", "holder_spades", "shooter"),
    *("dealt_spades", "queen_trick", "opener"),
)


@functools.lru_cache(maxsize=64)
def layout_of(rules: Rules, unit: str) -> Layout:
    if isinstance(rules, FindQueenRules):
        seats = dict(list(_each("eliminated", Pile.eliminated).items())[: rules.players])
        return Layout(_rows(Pile, "turns", "draws", "revivals"), seats | _rows(Pile, "survivors"))
    if unit == "matches":  # The match driver fills these itself.
        wide = [*(f"total_{seat}" for seat in range(4)), "deals"]
        return Layout(dict.fromkeys(wide, 0), dict.fromkeys(["finished", "winners"], 0))
    scores = _each("score", Deal.scores)
    small = _rows(Deal, "passing") | _each("tricks", Deal.tricks) | _rows(Deal, *FACTS)
    if unit == "plays":
        return Layout(scores | _each("dealt", Deal.dealt), small | _each("play", Deal.plays))
    return Layout(scores, small)
