"""What a study can measure of a deal or a match: a whole number, weighted by seat."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sim.engine.lanes.jit import compiled
from sim.engine.lockstep import Array
from sim.games.cards import SEATS
from sim.runs.bounds import Weights
from sim.runs.columns import Columns

Adder = Callable[[Columns, int, Weights, Array], None]
_TWELFTHS = 12  # A win shared by one to four seats is a whole number of them.


class Measure(NamedTuple):
    add: Adder  # Adds the weighted measure of so many deals to a line of numbers.
    divisor: int = 1


@compiled
def _add_rows(rows: Array, first: int, weights: Array, size: int, line: Array) -> None:
    for at in range(len(weights)):
        row, weight = rows[first + at], np.int32(weights[at])
        if weight:
            for deal in range(size):
                line[deal] += np.int32(row[deal]) * weight


@compiled
def _add_looked_up(row: Array, table: Array, size: int, line: Array) -> None:
    for deal in range(size):
        line[deal] += table[np.uint8(row[deal] & 15)]


_as_array = functools.lru_cache(maxsize=1024)(np.array)


def _find(columns: Columns, name: str) -> tuple[Array, int]:
    if name in columns.layout.wide:
        return columns.wide, columns.layout.wide.index(name)
    return columns.small, columns.layout.small.index(name)


def _rows(first: str) -> Adder:
    """The columns from this one on, one for each weight."""

    def add(columns: Columns, size: int, weights: Weights, line: Array) -> None:
        _add_rows(*_find(columns, first), _as_array(weights), size, line)

    return add


def _looked_up(name: str, worth: Callable[[int, int], int]) -> Adder:
    """A column of values under 16, each with a `worth` to each seat."""

    @functools.lru_cache(maxsize=256)
    def table(weights: Weights) -> Array:
        seats = list(enumerate(weights))
        return np.array([sum(w * worth(value, seat) for seat, w in seats) for value in range(16)])

    def add(columns: Columns, size: int, weights: Weights, line: Array) -> None:
        rows, at = _find(columns, name)
        _add_looked_up(rows[at], table(weights), size, line)

    return add


def _worked_out(formula: Callable[[dict[str, Array]], Any]) -> Adder:
    def add(columns: Columns, size: int, weights: Weights, line: Array) -> None:
        line[:size] += weights[0] * formula(columns.named(size)).astype(np.int64)

    return add


def _spread(name: str) -> Adder:
    def formula(columns: dict[str, Array]) -> Any:
        seats = [columns[f"{name}_{seat}"] for seat in range(SEATS)]
        return functools.reduce(np.maximum, seats) - functools.reduce(np.minimum, seats)

    return _worked_out(formula)


def _share(winners: int, seat: int) -> int:
    return _TWELFTHS * (winners >> seat & 1) // max(winners.bit_count(), 1)


MEASURES = {
    # A seat's, in a deal.
    "score": Measure(_rows("score_0")),
    "tricks": Measure(_rows("tricks_0")),
    "queens": Measure(_looked_up("queen_taker", int.__eq__)),
    "moons": Measure(_looked_up("shooter", int.__eq__)),
    # The table's, in a deal.
    "spread": Measure(_spread("score")),
    "moon": Measure(_looked_up("shooter", lambda seat, _: seat < SEATS)),
    "holder_takes_queen": Measure(
        _worked_out(lambda deal: deal["queen_holder"] == deal["queen_taker"])
    ),
    "queen_trick": Measure(_rows("queen_trick")),
    # A match.
    "won": Measure(_looked_up("winners", _share), _TWELFTHS),
    "total": Measure(_rows("total_0")),
    "deals": Measure(_rows("deals")),
    "finished": Measure(_rows("finished")),
    # Find Queen.
    "eliminated": Measure(_rows("eliminated_0")),
    "sole_winner": Measure(_looked_up("survivors", lambda left, _: left == 1)),
    "survivors": Measure(_rows("survivors")),
    **{name: Measure(_rows(name)) for name in ("turns", "draws", "revivals")},
}
