"""The lanes of an environment, in cohorts that share a pass and the learner's seat.

A cohort's deals take equally many steps, so it moves in lockstep, as the engine needs.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from sim.compiler.record import LANES, Array
from sim.engine import drivers
from sim.engine.streams import EVERY_SEAT, HALF, keys_of
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game, game_of
from sim.engine.tricks.seating import Chooser, TrickSchedule, needs_of
from sim.engine.tricks.state import FIRST_PASS, Deal
from sim.engine.tricks.waiting import stages, waiting_phase
from sim.games.rules import TrickRules
from sim.strategies import arrays, observation
from sim.strategies.arrays import ALL_LEGAL, Bytes
from sim.strategies.backends.faults import explain_fault, placing_faults
from sim.strategies.backends.select import line_up
from sim.strategies.sitting import Sitting
from sim.strategies.strategy import Strategy

_SEEN = Needs.VOIDS | Needs.HOLDINGS  # What the observation needs.


class _Stage(NamedTuple):
    schedule: TrickSchedule
    at: int | None


class Opposition:
    """The learner's opponents, in order of play after it, with one seed."""

    def __init__(
        self, rules: TrickRules, players: Sequence[Strategy], seed: int, interpret: bool = False
    ) -> None:
        game = game_of(rules)
        self.game, self.players, self.seed, self.interpret = game, players, seed, interpret
        self._choosers = line_up(players, game, interpret=interpret)
        self.reader = arrays.reader_of(observation.observe, game, waiting_phase)
        self.stages = [self._stages(seat) for seat in range(game.seats)]  # By the learner's seat.

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Addresses of compiled code cannot be copied."""
        return Opposition, (self.game.rules, self.players, self.seed, self.interpret)

    def _stages(self, seat: int) -> list[_Stage]:
        game, keys = self.game, keys_of(self.seed)
        # The learner's seat never has the turn, so any chooser may stand in it.
        from_me: list[Chooser] = [self._choosers[0], *self._choosers]
        table = tuple(from_me[(each - seat) % game.seats] for each in range(game.seats))
        found = stages(game, needs_of(table) | _SEEN, seat)
        return [_Stage(TrickSchedule(keys, game.shape, table, steps), at) for steps, at in found]


class LockstepDeals:
    """Deals of one place in the pass cycle, with the learner in one seat, a stage at a time."""

    def __init__(self, opposition: Opposition, count: int) -> None:
        self._opposition, self._lanes = opposition, np.arange(count)
        self._block = drivers.new_block(Deal.size, -(-count // LANES))

    @property
    def _game(self) -> Game:
        return self._opposition.game

    def _set(self, row: int, values: Array | int) -> None:
        line = np.zeros(len(self._block) * LANES, np.int16)
        line[: len(self._lanes)] = values
        self._block[:, row] = line.reshape(-1, LANES)

    def start(self, numbers: Array, seat: int) -> None:
        """Deal, and play up to the learner's first choice."""
        self.numbers, self.seat, self._chosen = numbers, seat, list[Array]()
        for half, row in enumerate(Deal.number.rows):
            self._set(row, (numbers >> (16 * half)) & HALF)
        cycle = int(numbers[0]) % len(self._game.rules.passing)
        self._set(Deal.cycle.row, cycle)
        self._set(Deal.live.row, EVERY_SEAT - (1 << seat))
        self._passes = self._game.rules.pass_of(cycle) != "none"
        self._done = 0  # Stages.
        self._sitting = Sitting()
        self._play_on()

    @property
    def over(self) -> bool:
        return self._at is None

    def objection(self, cards: Array) -> tuple[int, str] | None:
        """The first of these choices that is illegal, and the legal cards there."""
        self._offered = cards
        if (lane := arrays.choose_cards(self._block, self._lanes, cards)) == ALL_LEGAL:
            return None
        return lane, str(arrays.deal_in(self._block, lane, self._game, 0).legal)

    def move(self) -> None:
        """Make the choices to which there was no objection, and play up to the next."""
        self._chosen.append(self._offered)
        self._play_on()

    def _play_on(self) -> None:
        for schedule, at in self._opposition.stages[self.seat][self._done :]:
            self._at, self._done = at, self._done + 1
            with self._sitting:
                number = drivers.play_on(schedule.calls, self._block)
            if number != drivers.DONE:
                self._explain_fault(number)
            if self._passes or at is None or at < FIRST_PASS:
                return

    def _play_in_python(self, number: int) -> None:
        """Take this one deal as far as it had come."""
        opposition, lane = self._opposition, self.numbers == number
        again = Opposition(self._game.rules, opposition.players, opposition.seed, interpret=True)
        alone = LockstepDeals(again, 1)
        alone.start(self.numbers[lane], self.seat)
        for cards in self._chosen:
            if not alone.objection(cards[lane]):
                alone.move()

    def _explain_fault(self, number: int) -> NoReturn:
        opposition, again = self._opposition, functools.partial(self._play_in_python, number)
        seed = opposition.seed
        with placing_faults(lambda fault: f"deal {fault.number} of the environment", seed):
            explain_fault(number, None if opposition.interpret else again)

    def observe(self, memory: Bytes, rows: range) -> None:
        assert self._at is not None
        self._opposition.reader.fill(self._block, self._lanes, self._at, memory, rows)

    def scores(self) -> Array:
        """A row for each deal, with the learner's score first."""
        rows = np.roll(Deal.scores.rows_of(0, self._game.seats), -self.seat)
        return self._block[:, rows].swapaxes(1, 2).reshape(-1, len(rows))[: len(self._lanes)]


class Cohort(LockstepDeals):
    """Evenly spaced lanes. In each round, the cohorts have all passes and seats between them."""

    def __init__(self, opposition: Opposition, rows: range) -> None:
        super().__init__(opposition, len(rows))
        self.rows, self.span = rows, slice(rows.start, rows.stop, rows.step)
        self.round = -1

    def start_round(self, number: int) -> None:
        """A lane meets each pass in turn, and then moves on a seat. No deal comes twice."""
        first, width, cohorts = self.rows.start, self.rows.stop, self.rows.step
        self.round, stride = number, -(-width // cohorts) * cohorts
        numbers = number * stride + self._lanes * cohorts + (first + number) % cohorts
        # With the seed, so that a learner who seeds every episode meets each pass in each seat.
        moves = number // len(self._game.rules.passing) + self._opposition.seed
        self.start(numbers, (first + moves) % self._game.seats)


def cohorts_of(opposition: Opposition, lanes: int) -> list[Cohort]:
    count = math.lcm(len(opposition.game.rules.passing), opposition.game.seats)
    return [Cohort(opposition, range(first, lanes, count)) for first in range(min(count, lanes))]
