"""The observation: every fact of a `View` as one row of bytes, for a net.

A trained policy depends on each column's place and meaning, so version 1 never changes.
`docs/reference/arrays.md` has the table.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sim.compiler.graph import Value, larger, smaller
from sim.engine.cards import Cards, by_suit, where
from sim.engine.tricks.play import suit_flags
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import Deal
from sim.games.cards import LONGEST_HAND, MOST_SEATS, SUIT_SIZE, SUITS
from sim.strategies.view import View, moment_of

VERSION = 1
_MOST = 127


class Word(NamedTuple):
    """Some bytes of a row: one for each of the value's low `bits`, or without any, its low byte."""

    value: Value
    bits: int = 0

    @property
    def size(self) -> int:
        return self.bits or 1


def card_flags(cards: Cards) -> list[Word]:
    return [Word(suit, SUIT_SIZE) for suit in by_suit(cards)]


def _point_step(game: Game) -> int:
    """A quarter of all the points in a deal, so that scores are as small as the other columns."""
    cards = sum(map(abs, game.rules.points_in_pack.values()))
    return -(-(cards + game.shape.hand * abs(game.rules.trick_points)) // 4) or 1


def _in_steps(points: Value, game: Game) -> list[Word]:
    step = _point_step(game)
    steps = smaller((larger(larger(points, -points), 0) + step - 1) // step, _MOST)
    return [Word(where(points < 0, -steps, steps))]


class _Part(NamedTuple):
    """Facts that are written alike, and the range of their columns."""

    facts: str
    words: Callable[[Any, Game], list[Word]]
    low: int = 0
    high: int = 1


def _count(number: Value, _: Game) -> list[Word]:
    return [Word(smaller(number + 0, _MOST))]


_PARTS = (
    _Part(
        "hand legal trick winning beating played unseen passed received played_by taken",
        lambda cards, _: card_flags(cards),
    ),
    _Part("led voids_after voids", lambda cards, _: [Word(suit_flags(cards), len(SUITS))]),
    _Part("passing leading last", _count),
    _Part("seat position winner pass_to to_pass", _count, 0, MOST_SEATS - 1),
    _Part("trick_number tricks", _count, 0, LONGEST_HAND),
    _Part("deals_played", _count, 0, _MOST),
    _Part("scores totals", _in_steps, -_MOST, _MOST),
)


def each_of(fact: Any) -> Iterable[Any]:
    """A fact's value for each player, or its only one."""
    return fact if isinstance(fact, tuple) else (fact,)


def _by_fact(view: View) -> Iterable[tuple[str, _Part, list[Word]]]:
    game = moment_of(view).game
    for part in _PARTS:
        for name in part.facts.split():
            values = each_of(getattr(view, name))
            yield name, part, [word for value in values for word in part.words(value, game)]


def observe(view: View) -> list[Word]:
    return [word for *_, words in _by_fact(view) for word in words]


class ObservationLayout(NamedTuple):
    columns: dict[str, slice]  # By fact.
    low: list[int]  # By column.
    high: list[int]


def layout_of(game: Game) -> ObservationLayout:
    """It depends on the number of players alone."""
    names, parts, words = zip(*_by_fact(View(Deal().at(game.shape), game, 0)), strict=True)
    sizes = [sum(word.size for word in each) for each in words]
    spans = itertools.starmap(slice, itertools.pairwise([0, *itertools.accumulate(sizes)]))
    by_column = [part for part, size in zip(parts, sizes, strict=True) for _ in range(size)]
    return ObservationLayout(
        dict(zip(names, spans, strict=True)),
        [part.low for part in by_column],
        [part.high for part in by_column],
    )
