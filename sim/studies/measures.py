"""What a study can measure of a deal or a match: a whole number, weighted by seat."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sim.engine.lanes.jit import compiled
from sim.engine.lockstep import Array
from sim.games.cards import HAND_SIZE, SEATS
from sim.games.rules import TrickRules
from sim.runs.columns import Columns

Weights = tuple[int, ...]  # One for each seat, or just one for a measure of the whole table.
Adder = Callable[[Columns, int, Weights, Array], None]
_TWELFTHS = 12  # A win shared by one to four seats is a whole number of them.
_LONG_GAME = 120  # Draws of Find Queen, twice the pile. Only thin samples' intervals use it.


class Measure(NamedTuple):
    add: Adder  # Adds the weighted measure of so many deals to a line of numbers.
    bounds: Callable[[Any], tuple[int, int]]  # Its least and most under these rules.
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


def _score_bounds(rules: TrickRules) -> tuple[int, int]:
    parts = [*rules.card_points.values(), HAND_SIZE * rules.trick_points, rules.no_trick_bonus]
    if rules.moon == "flip":
        parts.append(-sum(rules.card_points[card] for card in rules.penalty_cards))
    return sum(part for part in parts if part < 0), sum(part for part in parts if part > 0)


def _longest(rules: TrickRules) -> int:
    fixed = rules.match_deals if rules.ties == "share" else None
    return min(fixed or rules.max_deals, rules.max_deals)


def _total_bounds(rules: TrickRules) -> tuple[int, int]:
    least, most = _score_bounds(rules)
    return least * _longest(rules), most * _longest(rules)


def _width(bounds: tuple[int, int]) -> tuple[int, int]:
    return 0, bounds[1] - bounds[0]


def _rate(_: object) -> tuple[int, int]:
    return 0, 1


def _share(winners: int, seat: int) -> int:
    return _TWELFTHS * (winners >> seat & 1) // max(winners.bit_count(), 1)


MEASURES = {
    # A seat's, in a deal.
    "score": Measure(_rows("score_0"), _score_bounds),
    "tricks": Measure(_rows("tricks_0"), lambda _: (0, HAND_SIZE)),
    "queens": Measure(_looked_up("queen_taker", int.__eq__), _rate),
    "moons": Measure(_looked_up("shooter", int.__eq__), _rate),
    # The table's, in a deal.
    "spread": Measure(_spread("score"), lambda rules: _width(_score_bounds(rules))),
    "moon": Measure(_looked_up("shooter", lambda seat, _: seat < SEATS), _rate),
    "holder_takes_queen": Measure(
        _worked_out(lambda deal: deal["queen_holder"] == deal["queen_taker"]), _rate
    ),
    "queen_trick": Measure(_rows("queen_trick"), lambda _: (1, HAND_SIZE)),
    # A match.
    "won": Measure(_looked_up("winners", _share), _rate, _TWELFTHS),
    "total": Measure(_rows("total_0"), _total_bounds),
    "deals": Measure(_rows("deals"), lambda rules: (1, _longest(rules))),
    "finished": Measure(_rows("finished"), _rate),
    # Find Queen.
    "eliminated": Measure(_rows("eliminated_0"), _rate),
    "sole_winner": Measure(_looked_up("survivors", lambda left, _: left == 1), _rate),
    "survivors": Measure(_rows("survivors"), lambda rules: (1, rules.players)),
    **{
        name: Measure(_rows(name), lambda _: (0, _LONG_GAME))
        for name in ("turns", "draws", "revivals")
    },
}
