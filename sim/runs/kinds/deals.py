"""Single deals of a trick game."""

import functools
import operator

import numpy as np

from sim.compiler.record import Array
from sim.engine.schedule import Steps
from sim.engine.tricks.order import Needs, whole_deal
from sim.engine.tricks.scoring import game_of
from sim.engine.tricks.state import NOBODY, Deal
from sim.games.options import PASSES
from sim.games.rules import TrickRules
from sim.runs.kinds.kind import Kind
from sim.runs.measures import Listed, Measure, Weights, shared_out
from sim.runs.outputs import Column, Labelled, SeatOrNobody
from sim.stats.estimates import RATE, Bounds


def _columns(seats: int) -> list[Column]:
    last = seats - 1
    return [
        Labelled("passing", Deal.passing, labels=PASSES),
        Column("score", Deal.scores, seats),
        Column("tricks", Deal.tricks, seats),
        Column("queen_dealt", Deal.queen_dealt, most=last),
        Column("queen_holder", Deal.queen_holder, most=last),
        Column("queen_taker", Deal.queen_taker, most=last),
        Column("holder_spades", Deal.holder_spades),
        SeatOrNobody("shooter", Deal.shooter, most=last),
        Column("dealt_spades", Deal.dealt_spades),
        Column("queen_trick", Deal.queen_trick),
        Column("opener", Deal.opener, most=last),
    ]


def _most_score(rules: TrickRules, weights: Weights) -> int:
    """A card or a trick goes to one seat only, so the scores cannot all be extreme at once."""

    def best(points: int) -> int:
        return max(points * weight for weight in weights)

    others, endings = sum(rules.points_in_pack.values()) - rules.stake, [best(rules.stake)]
    for stake in {rules.moon_stake(), rules.moon_stake(sun=True)}:
        if rules.moon in ("flip", "choose"):
            endings.append(best(-stake))
        if rules.moon in ("others", "choose"):
            endings.append(best(-stake) + stake * sum(weights))
    bonus = sum(max(rules.no_trick_bonus * weight, 0) for weight in weights)
    return max(endings) + best(others) + best(rules.shape.hand * rules.trick_points) + bonus


def score_bounds(rules: TrickRules, weights: Weights = (1,)) -> Bounds:
    seats = weights + (0,) * (rules.players - len(weights))
    return Bounds(-_most_score(rules, tuple(-w for w in seats)), _most_score(rules, seats))


def _spread(*scores: Array) -> Array:
    return functools.reduce(np.maximum, scores) - functools.reduce(np.minimum, scores)


class Deals(Kind):
    swept = "score", "spread", "moon", "holder_takes_queen", "queen_trick"
    compared = "score", "queens", "moons", "tricks"

    def __init__(self, rules: TrickRules) -> None:
        self.game, self.cycle, self.sign = game_of(rules), len(rules.passing), rules.sign
        self.seats, self.columns, hand = rules.players, _columns(rules.players), rules.shape.hand
        scores = " ".join(f"score_{seat}" for seat in range(self.seats))
        self.measures = measures = {
            "score": Measure("score", functools.partial(score_bounds, rules), by_seat=True),
            "tricks": Measure("tricks", shared_out(hand), by_seat=True),
            "queens": Measure("queen_taker", shared_out(1), operator.eq, by_seat=True),
            "moons": Measure("shooter", shared_out(1), operator.eq, by_seat=True),
            "spread": Measure(scores, Bounds(0, score_bounds(rules, (1, -1)).most), _spread),
            "moon": Measure("shooter", RATE, lambda shooter: shooter != NOBODY),
            "holder_takes_queen": Measure("queen_holder queen_taker", RATE, operator.eq),
            "queen_trick": Measure("queen_trick", Bounds(1, hand)),
        }
        caught, has_pass = measures["holder_takes_queen"], Measure("passing")
        passed = Measure("queen_dealt queen_holder", RATE, operator.ne)
        self.summary = [
            *self._listed("score", "tricks", "queen_trick", "moon"),
            Listed("moon", measures["moons"]),
            Listed("takes_queen", measures["queens"]),
            Listed("holder_takes_queen", caught),
            Listed("holder_takes_queen_seat", caught, "queen_holder"),
            Listed("holder_takes_queen_pass", caught, "passing", PASSES),
            Listed("holder_takes_queen_spades", caught, "holder_spades"),
            Listed("queen_passed", passed, among=has_pass),
        ]

    def steps(self, needs: Needs, *, shuffled: bool) -> Steps:
        return whole_deal(self.game, needs, shuffled=shuffled)


class Plays(Deals):
    """Deals with their history."""

    def __init__(self, rules: TrickRules) -> None:
        super().__init__(rules)
        plays = Column("play", Deal.plays, rules.shape.plies, most=64 * self.seats - 1)
        self.columns = [*self.columns, Column("dealt", Deal.dealt, 4 * self.seats), plays]

    def steps(self, needs: Needs, *, shuffled: bool) -> Steps:
        return super().steps(needs | Needs.HISTORY, shuffled=shuffled)
