"""Single deals of a trick game."""

import functools
import operator
from collections.abc import Callable, Sequence

import numpy as np

from sim.compiler.graph import Value, assume
from sim.compiler.record import Array
from sim.engine.cards import NO_CARDS, QS, SPADES, Cards, count, none, some, where
from sim.engine.schedule import Steps
from sim.engine.tricks.order import Needs, whole_deal
from sim.engine.tricks.scoring import game_of, score_bounds, seat_with
from sim.engine.tricks.state import NOBODY, Deal
from sim.games.cards import SUIT_SIZE
from sim.games.options import PASSES
from sim.games.rules import TrickRules
from sim.measuring.compiled_query import CompiledQuery
from sim.measuring.query import Expression, Query
from sim.measuring.records import DealRecord
from sim.runs.kinds.kind import RunKind
from sim.runs.measures import Listed, Measure, shared_out
from sim.runs.outputs import Column, Counts, Labelled, SeatOrNobody
from sim.stats.estimates import RATE, Bounds


def _her_spades(hands: Sequence[Cards]) -> Value:
    spades = (where(some(hand & QS), hand & SPADES, NO_CARDS) for hand in hands)
    return assume(count(functools.reduce(operator.or_, spades)), 1, SUIT_SIZE)


# The columns that the rules do not need are measures of a deal, as a user's are.
_FACTS: dict[str, Callable[[DealRecord], Value]] = {
    "queen_dealt": lambda deal: seat_with(QS, [seat.dealt for seat in deal.seats]),
    "queen_holder": lambda deal: seat_with(QS, [seat.hand for seat in deal.seats]),
    "dealt_spades": lambda deal: _her_spades([seat.dealt for seat in deal.seats]),
    "holder_spades": lambda deal: _her_spades([seat.hand for seat in deal.seats]),
    "queen_trick": lambda deal: sum(none(trick.earlier & QS) for trick in deal.tricks),
}
_OWN = Query("deal", tuple(Expression(name, fact) for name, fact in _FACTS.items()))


def _columns(seats: int, facts: CompiledQuery) -> list[Column]:
    fields = {each.name: field.one.at(field.row) for each, field in facts.fields.items()}
    return [
        Labelled("passing", Deal.passing, labels=PASSES),
        Column("score", Deal.scores, seats),
        Counts("tricks", Deal.tricks, seats),
        Column("queen_dealt", fields["queen_dealt"]),
        Column("queen_holder", fields["queen_holder"]),
        Column("queen_taker", Deal.queen_taker, most=seats - 1),
        Counts("holder_spades", fields["holder_spades"]),
        SeatOrNobody("shooter", Deal.shooter, most=seats - 1),
        Counts("dealt_spades", fields["dealt_spades"]),
        Counts("queen_trick", fields["queen_trick"]),
        Column("opener", Deal.opener, most=seats - 1),
    ]


def _spread(*scores: Array) -> Array:
    return functools.reduce(np.maximum, scores) - functools.reduce(np.minimum, scores)


class Deals(RunKind):
    swept = "score", "spread", "moon", "holder_takes_queen", "queen_trick"
    compared = "score", "queens", "moons", "tricks"

    def __init__(self, rules: TrickRules) -> None:
        self.game, self.cycle = game_of(rules), len(rules.passing)
        self.rules, self.seats, hand = rules, rules.players, rules.shape.hand
        self.queries = [CompiledQuery(_OWN, rules)]
        self.columns = _columns(self.seats, self.queries[0])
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
