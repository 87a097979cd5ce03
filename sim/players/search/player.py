"""`search`: plays each choice out with `expert` in many deals of the unseen cards."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.compiler.record import Array
from sim.engine.cards import Cards, from_mask, to_mask
from sim.engine.streams import keys_of
from sim.engine.tricks.choices import draw
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import LineUp
from sim.engine.tricks.state import FIRST_PASS
from sim.engine.tricks.utility import Utility
from sim.games.cards import cards_in
from sim.players.equals import distinct
from sim.players.expert import expert
from sim.players.search.chances import CERTAIN, WinUtility, standing_of
from sim.players.search.position import Position
from sim.players.search.rollouts import Rung, SuccessiveHalving
from sim.strategies.backends.select import prepare
from sim.strategies.strategy import (
    Param,
    built_in,
    values_of,
)
from sim.strategies.view import View, moment_of

WORLDS = Param(2000, 16, 1_000_000, "effort: the most deals of the unseen cards for one choice")
DOUBT = Param(0.2, 0.0, 1.0, "share of the other players' cards that it expects to be random")
SLIP = Param(0.7, 0.01, 1.0, "weight of a deal for each past card that expert would not play")
_POOL = 2  # Worlds weighed for each one that counts.
_KEYS = tuple(keys_of(0))  # The worlds' numbers are random instead, so schedules can be kept.
_PASS_RUNGS = Rung(32, 64), Rung(8, 12), Rung(1, 1)
_PLAY_RUNGS = Rung(32, 14), Rung(8, 7), Rung(3, 4), Rung(1, 1)
_CLEARLY_BEHIND = 2.5  # Standard errors.
_TIE_BREAK = CERTAIN // 64  # In a match, what the most points of a deal add to a chance to win.
_BOLDNESS = 70  # More hope of a moon, for the plan that tries for one but can still give up.
_ALL_OUT = {
    **{"moon_pass": 200, "moon_hope": 160, "moon_late": 0, "moon_taken": 0, "moon_lead": 0},
    **{"moon_loser": 0, "moon_penalty_loser": 0, "moon_masters": 0, "moon_unproven": 0},
    **{"moon_penalty_length": 0, "moon_penalty_gap": 0, "moon_queen_taken": 0},
    **{"moon_queen_price": 0, "moon_queen_chance": 0},
}


@functools.lru_cache(maxsize=64)
def _plans(game: Game, seat: int, doubt: float) -> tuple[LineUp, ...]:
    """The tables for the rollouts: this seat as usual, bold for the moon, and all out for it."""
    others = prepare(expert.with_params(mistakes=doubt), game)
    hope = values_of(expert, game.rules.game)["moon_hope"] + _BOLDNESS
    bold = {"moon_hope": min(hope, expert.params["moon_hope"].high)}
    mine = [prepare(expert.with_params(**plan), game) for plan in ({}, bold, _ALL_OUT)]
    return tuple(tuple(me if each == seat else others for each in range(game.seats)) for me in mine)


@functools.lru_cache(maxsize=64)
def _utility_in(game: Game) -> Utility:
    return Utility(game.rules)


def _distinct_cards(view: View) -> list[int]:
    """Of cards that touch in rank and count the same, one stands for all."""
    cards = distinct(moment_of(view).game, view.legal, view.unseen | view.hand | view.winning)
    return [1 << card for card in cards_in(to_mask(cards))]


class Trial(NamedTuple):
    """A choice, and the plan by which the seat plays on after it."""

    plan: int
    choice: int


class Search(SuccessiveHalving[Trial]):
    """Finds the best trial, in worlds that make sense of the others' cards so far.

    A trial's handicap is in standard deviations of one world's result, so it counts for less as
    the worlds add up.
    """

    def __init__(
        self,
        position: Position,
        plans: Sequence[LineUp],
        handicaps: Mapping[Trial, float],
        slip: float,
        pool: int = _POOL,
    ) -> None:
        super().__init__(list(handicaps))
        self._position, self._plans, self._handicaps = position, plans, handicaps
        self._pool, self._utility = pool, _utility_in(position.game)
        self._weighing = slip < 1 and position.view.trick_number > 1
        self._weights = np.cumprod([1.0, *[slip] * FIRST_PASS])  # By a world's slips.
        self._next_world, self._worlds = _random_world_number(position), 0
        self._standing = standing_of(position.deal, position.game)

    def _worth(self, results: Array) -> Array:
        """In a match it is the chance to win. Points still decide where that is settled."""
        seat = self._position.seat
        points = self._utility.of(results, seat)
        if self._standing is None:
            return points
        chances = WinUtility(self._standing).of(results, seat, self._next_world)
        whole = max(self._utility.largest, 1)
        return chances.astype(np.int64) * whole + points.astype(np.int64) * _TIE_BREAK

    def _likely_worlds(self, count: int) -> tuple[Array, Array]:
        """Worlds in which the others' cards so far make sense, and how often each counts."""
        position = self._position
        if not self._weighing:
            return position.worlds.hands(_KEYS, self._next_world, count), np.ones(count, np.int32)
        pool = position.worlds.hands(_KEYS, self._next_world, self._pool * count)
        slips = position.slips(self._plans[0][position.seat], pool, _KEYS)
        # Systematic resampling: evenly spaced marks pick each world in proportion to its weight.
        running = self._weights.take(slips - slips.min()).cumsum()
        marks = np.rint(running * (count / running[-1])).astype(np.int32)
        marks[1:] -= marks[:-1]
        (picked,) = marks.nonzero()
        return pool.take(picked, axis=0), marks.take(picked)

    def play(self, first: int, count: int) -> Array:
        position, utilities = self._position, []
        hands, times = self._likely_worlds(count)
        for plan, players in enumerate(self._plans):
            if choices := [trial.choice for trial in self.arms if trial.plan == plan]:
                results = position.play_out(choices, players, hands, _KEYS, self._next_world)
                utilities.append(self._worth(results))
        self._next_world += self._pool * count
        self._worlds = first + count
        return np.concatenate(utilities) * times

    def needs(self, rung: Rung) -> bool:
        return len({trial.choice for trial in self.arms}) > 1

    def survivors(self, most: int) -> Sequence[int]:
        """The best few, without those that are clearly behind the leader."""
        utilities = self.utilities
        squared_gaps = np.square(utilities[1:] - utilities[0], dtype=np.float64).sum(axis=1)
        deviation = np.sqrt(squared_gaps.mean() / self._worlds)
        handicaps = np.array([self._handicaps[trial] for trial in self.arms])
        totals = utilities.sum(axis=1, dtype=np.int64) - handicaps * deviation
        best = np.argsort(-totals, kind="stable")[:most]
        gaps = utilities[best[0]] - utilities[best]
        errors = np.sqrt(np.square(gaps, dtype=np.float64).sum(axis=1))
        return best[totals[best[0]] - totals[best] <= _CLEARLY_BEHIND * errors].tolist()

    def best_cards(self, worlds: int, rungs: Sequence[Rung]) -> Cards:
        return from_mask(self.run(worlds, rungs)[0].choice) & self._position.view.legal


def _random_world_number(position: Position) -> int:
    """62 of the seat's own random bits, from two draws of two halves each."""
    number = 0
    for half in (*draw(position.deal), *draw(position.deal)):
        number = (number << 16) | int(half)
    return number >> 2


def search_for(view: View, worlds: Any = WORLDS, doubt: Any = DOUBT, slip: Any = SLIP) -> Cards:
    """Deals the unseen cards many ways, plays each choice out with expert, and takes the best."""
    if not view.passing and len(cards := _distinct_cards(view)) == 1:
        return from_mask(cards[0])
    if view.passing and len(view.legal) <= view.to_pass:  # Another strategy has left it no choice.
        return view.legal
    position = Position(view)
    plans = _plans(position.game, position.seat, float(doubt))
    spoilt = any(cards & view.rules.penalties for cards in view.taken[1:])
    tried = range(len(plans) if view.rules.moon_scores and not spoilt else 1)
    choices = position.choices() if view.passing else cards
    trials = dict.fromkeys((Trial(plan, choice) for plan in tried for choice in choices), 0.0)
    rungs = _PASS_RUNGS if view.passing else _PLAY_RUNGS
    return Search(position, plans, trials, float(slip)).best_cards(int(worlds), rungs)


# Its version rises with that of `expert`, which plays its rollouts.
search = built_in("search", 3, search_for, search_for, compiled=False)
