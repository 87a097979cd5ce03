"""One side of a what-if under one rule set: the steps that watch a seat's decisions and limit them.

A step narrows the legal cards before the seat is asked, so it works alike for every kind of player.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from sim.compiler.graph import Value, larger, lift, select
from sim.compiler.program import flatten
from sim.engine.cards import Cards, by_suit, is_one, prefer, where
from sim.engine.schedule import Step
from sim.engine.tricks.play import seat_bit
from sim.engine.tricks.scoring import game_of
from sim.engine.tricks.state import PASSING, Deal
from sim.games.rules import TrickRules
from sim.measuring.compiled_query import COUNTED, CompiledQuery, Reach
from sim.measuring.query import Expression, Situation
from sim.measuring.records import Decision, Subject

# Each expression has random numbers of its own, far beyond those that a strategy draws.
_FIRST_DRAW, _DRAWS_EACH = 0x4000, 0x100
_WHEN, _AMONG, _FIRST_KEY = range(3)
_PASS_SO_FAR = {*Deal.legal.rows, *Deal.chosen.rows, *Deal.owed.rows}


def _varies_within_a_pass(values: Iterable[Value]) -> bool:
    """Whether they read the cards chosen so far, or draw random numbers, which go by the step."""
    program = flatten([], list(map(lift, values)))
    return any(
        each.op == "step" or (each.op == "row" and each.data in _PASS_SO_FAR)
        for each in program.instructions
    )


class CompiledSituation(CompiledQuery):
    """Its one record is the tested seat, which counts if the situation arose."""

    source: Situation

    def __init__(self, situation: Situation, rules: TrickRules, reach: Reach) -> None:
        self._game = game_of(rules)
        self._phases = [PASSING] if situation.passing else range(rules.players)
        # What a decision changes, by phase: the status, the legal cards and each key.
        self._statuses: list[Value] = []
        self._legal: list[Cards] = []
        self._keys: dict[Expression, list[Value]] = {}
        self._possible: list[bool] = []
        self.watches_each_card = False  # Of a pass, so that one decision for all would not do.
        super().__init__(situation, rules, reach=reach)

    def _records(self, deal: Any) -> Sequence[Subject]:
        return [deal.seats[self._state.read(Deal.tested.row, 0, self._game.seats - 1)]]

    def _results(self) -> list[Value]:
        suits = itertools.chain(*map(by_suit, self._legal))
        return [
            *super()._results(),
            *self._statuses,
            *suits,
            *itertools.chain(*self._keys.values()),
        ]

    def _at_decisions(
        self, expression: Expression, place: int, statuses: list[Value]
    ) -> tuple[list[Any], list[Value]]:
        views = [Decision(self._state, self._game, phase) for phase in self._phases]
        self._state.draws = _FIRST_DRAW + _DRAWS_EACH * place
        return self._work_out(expression, views, statuses, self._state)

    def _watch_decisions(self) -> None:
        deal, situation = self._state, self.source
        assert situation.where
        own_turn = (deal.turn & seat_bit(deal.tested, self._game.seats)) != 0
        decides = select(own_turn & ~is_one(deal.legal), COUNTED, 0)
        limits, now = self._at_decisions(situation.where, _WHEN, [decides] * len(self._phases))
        self._possible = [lift(each).high > 0 for each in now]

        first = [select(deal.situation == 0, each, 0) for each in now]
        for place, key in enumerate(situation.by, _FIRST_KEY):
            values, first = self._at_decisions(key, place, first)
            (noted,) = self.fields[key].read(deal, self.fields[key].row)
            pairs = zip(first, values, strict=True)
            self._keys[key] = [select(status == COUNTED, new, noted) for status, new in pairs]

        if situation.among:
            sets, now = self._at_decisions(situation.among, _AMONG, now)
            self._legal = [
                where(status == COUNTED, prefer(deal.legal, among), deal.legal)
                for status, among in zip(now, sets, strict=True)
            ]
            limits += itertools.chain(*map(by_suit, sets))
        self.watches_each_card = situation.passing and _varies_within_a_pass(limits)
        pairs = zip(first, now, strict=True)  # A fault has a higher status, and so it stays.
        self._statuses = [larger(deal.situation, larger(*pair)) for pair in pairs]

    def _add_columns(self, records: Sequence[Subject]) -> list[Value]:
        self._watch_decisions()
        statuses = [self._state.situation]
        for each in self.source.measures:
            values, statuses = self._work_out(each, records, statuses)
            self._stores.append((self.fields[each], values))
        return statuses

    def before_choice(self, phase: int, at: int) -> list[Step]:
        """No step is needed where the condition cannot hold, as `leading` cannot after a lead."""
        watched = phase in self._phases and self._possible[self._phases.index(phase)]
        return [Step(_watch, (self, self._phases.index(phase)), at)] if watched else []

    def watch(self, deal: Deal, place: int) -> None:
        deal.situation = self._statuses[place]
        for key, values in self._keys.items():
            self.fields[key].write(deal, self.fields[key].row, [values[place]])
        if self._legal:
            deal.legal = self._legal[place]


def _watch(deal: Deal, situation: CompiledSituation, place: int) -> None:
    situation.watch(deal, place)
