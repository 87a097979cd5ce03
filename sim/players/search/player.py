"""`search`: plays each choice out with `expert` in many deals of the unseen cards."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from sim.compiler.graph import Value
from sim.compiler.record import Array
from sim.engine.cards import Cards, from_mask, to_mask
from sim.engine.streams import keys_of
from sim.engine.tricks.choices import draw
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import LineUp
from sim.engine.tricks.state import FIRST_PASS
from sim.games.cards import cards_in
from sim.players.equals import distinct
from sim.players.expert import expert
from sim.players.search.rollouts import QUEEN_TAKER, Position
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
_BATCH = 4096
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


def _distinct_cards(view: View) -> list[int]:
    """Of cards that touch in rank and count the same, one stands for all."""
    cards = distinct(moment_of(view).game, view.legal, view.unseen | view.hand | view.winning)
    return [1 << card for card in cards_in(to_mask(cards))]


class Race:
    """Each choice under each plan, on shared worlds. Those clearly behind drop out.

    A runner is a plan's place and a choice. Its handicap is in standard deviations of one world's
    result, so it counts for less as the worlds add up.
    """

    def __init__(
        self,
        position: Position,
        plans: Sequence[LineUp],
        handicaps: Mapping[tuple[int, int], float],
        slip: float,
        pool: int = _POOL,
    ) -> None:
        self.position, self.plans, self.slip, self.pool = position, plans, slip, pool
        self.runners, self.handicaps = list(handicaps), handicaps
        self.gains, self.worlds = np.empty((len(self.runners), 0), np.int32), 0
        halves = [int(half) for _ in range(2) for half in draw(self.position.deal)]
        self.first = functools.reduce(lambda number, half: number << 16 | half, halves) >> 2

    def _likely_worlds(self, count: int) -> tuple[Array, Array]:
        """Worlds in which the others' cards so far make sense, and how often each counts."""
        position = self.position
        if self.slip == 1 or position.view.trick_number < 2:
            return position.worlds.hands(_KEYS, self.first, count), np.ones(count, np.int32)
        pool = position.worlds.hands(_KEYS, self.first, self.pool * count)
        slips = position.slips(self.plans[0][position.seat], pool, _KEYS)
        weights = np.cumprod([1.0, *[self.slip] * FIRST_PASS]).take(slips - slips.min())
        # Evenly spaced marks along the weights pick each world in proportion.
        running = np.cumsum(weights)
        marks = np.diff(np.rint(running * (count / running[-1])), prepend=0).astype(np.int32)
        return pool[marks > 0], marks[marks > 0]

    def _gains(self, count: int) -> Array:
        """My score against the others' mean, so that a moon counts for what it does to them."""
        position, gains = self.position, []
        hands, times = self._likely_worlds(count)
        for plan, players in enumerate(self.plans):
            if choices := [choice for under, choice in self.runners if under == plan]:
                scores = position.play_out(choices, players, hands, _KEYS, self.first)[
                    :, :QUEEN_TAKER
                ]
                mine = scores[:, position.seat].astype(np.int32)
                gains.append(position.game.seats * mine - scores.sum(axis=1, dtype=np.int32))
        self.first += self.pool * count
        return np.concatenate(gains) * (times * position.game.rules.sign)

    def run_to(self, worlds: int, most: int) -> None:
        """Play up to this many worlds, and keep at `most` this many runners."""
        more = [self._gains(min(_BATCH, worlds - at)) for at in range(self.worlds, worlds, _BATCH)]
        self.gains, self.worlds = np.concatenate([self.gains, *more], axis=1), worlds
        apart = np.square(self.gains[1:] - self.gains[0], dtype=np.float64).sum(axis=1)
        deviation = np.sqrt(apart.mean() / worlds)
        handicaps = np.array([self.handicaps[runner] for runner in self.runners])
        totals = self.gains.sum(axis=1, dtype=np.int64) - handicaps * deviation
        order = np.argsort(-totals, kind="stable")[:most]
        behind = self.gains[order[0]] - self.gains[order]
        noise = np.sqrt(np.square(behind, dtype=np.float64).sum(axis=1))
        kept = sorted(order[totals[order[0]] - totals[order] <= 2.5 * noise])
        self.runners, self.gains = [self.runners[at] for at in kept], self.gains[kept]

    def winner(self, worlds: int, stages: Sequence[tuple[int, int]]) -> Cards:
        """Each stage: the share of the effort spent by its end, and how many runners go on."""
        for share, most in stages:
            if len({choice for _, choice in self.runners}) > 1:
                self.run_to(max(worlds // share, 16), most)
        return from_mask(self.runners[0][1]) & self.position.view.legal


def search_for(
    view: View, worlds: Value = WORLDS, doubt: Value = DOUBT, slip: Value = SLIP
) -> Cards:
    """Deals the unseen cards many ways, plays each choice out with expert, and takes the best."""
    if not view.passing and len(cards := _distinct_cards(view)) == 1:
        return from_mask(cards[0])
    if view.passing and len(view.legal) <= view.to_pass:  # Another strategy has left it no choice.
        return view.legal
    position = Position(view)
    plans = _plans(position.game, position.seat, float(doubt))
    spoilt = any(cards & view.rules.penalties for cards in view.taken[1:])
    tried = range(len(plans) if view.rules.moon_scores and not spoilt else 1)
    choices = position.choices() if view.passing else _distinct_cards(view)
    race = Race(position, plans, {(plan, c): 0 for plan in tried for c in choices}, float(slip))
    stages = [(32, 64), (8, 12), (1, 1)] if view.passing else [(32, 14), (8, 7), (3, 4), (1, 1)]
    return race.winner(int(worlds), stages)


# Its version rises with that of `expert`, which plays its rollouts.
search = built_in("search", 3, search_for, search_for, compiled=False)
