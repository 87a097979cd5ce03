"""A job is a setup with players in its seats.

Any range of its deals can be played anywhere, in any order, with the same result.
"""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from sim.common.errors import ReplayableError, SimError
from sim.common.inputs import Attrs
from sim.common.text import command_line
from sim.compiler.record import Array
from sim.compiler.stages import DONE, Stage, Work, in_batches, stage
from sim.engine import drivers
from sim.engine.cancel import Stopped
from sim.engine.schedule import Schedule
from sim.engine.streams import keys_of
from sim.games.in_words import changed_options
from sim.games.rules import TrickRules
from sim.measuring.compiled_query import COUNTED
from sim.players.about import attrs_of
from sim.players.loading import read_opponents, read_seats, read_strategy
from sim.runs.accumulator import RECORD_LIMIT
from sim.runs.kinds.kind import STATUS
from sim.runs.outputs import Outputs
from sim.runs.setup import USUAL_DEALS, Setup, read_setup
from sim.strategies.backends.faults import explain_fault, placing_faults
from sim.strategies.backends.python import Fault
from sim.strategies.backends.select import (
    has_long_program,
    in_python,
    line_up,
    needs_one_thread,
)
from sim.strategies.sitting import Sitting
from sim.strategies.strategy import Strategy, code_of, command_text, lacks_a_file

_TRIAL_DEALS = 1200  # For each seating.


@stage
def _find_fault(first: int, count: int, statuses: Array) -> int:
    """The number of the first deal in which a measure of some record failed."""
    worst = 0
    for entry in range(len(statuses)):  # Quick, since it runs on vectors.
        for deal in range(count):
            worst = max(worst, statuses[entry, deal])
    for deal in range(count if worst > COUNTED else 0):
        for entry in range(len(statuses)):
            if statuses[entry, deal] > COUNTED:
                return first + deal
    return DONE


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Job(Setup):
    seats: tuple[Strategy, ...]  # Empty in Find Queen.
    interpret: bool = False  # Run users' strategies as Python, to explain a fault.
    fuse: bool = False  # Compile for longer, to play faster. The cards are the same.

    @classmethod
    def of(cls, setup: Setup, seats: Iterable[Strategy], **own: Any) -> Self:
        shared = {field.name: getattr(setup, field.name) for field in dataclasses.fields(Setup)}
        return cls(**shared | own, seats=tuple(seats))

    def __getstate__(self) -> Attrs:
        """Addresses of compiled code and a cluster's client mean nothing in another process."""
        state = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return state | {"scheduler": None}

    def compile(self) -> Schedule:
        """Compiles what is not compiled yet."""
        if "schedule" not in vars(self):
            players = line_up(self.seats, self.game, interpret=self.interpret) if self.seats else ()
            keys, shuffled = keys_of(self.seed), self.dealer is None
            made = self.kind.schedule(keys, players, shuffled=shuffled, fuse=self.fuse)
            # If two threads make one each, both must use the one that stays: it owns their memory.
            vars(self).setdefault("schedule", made)
        return vars(self)["schedule"]

    def suited_to(self, count: int) -> "Job":
        """The job that plays this many soonest."""
        long = count * self.kind.cost > USUAL_DEALS
        return dataclasses.replace(self, fuse=True) if long else self

    @functools.cached_property
    def in_python(self) -> bool:
        return bool(self.seats) and in_python(self.seats, self.game)

    @functools.cached_property
    def one_thread(self) -> bool:
        return bool(self.seats) and needs_one_thread(self.seats, self.game)

    @functools.cached_property
    def chunk_size(self) -> int:
        """A good size for a chunk: very roughly a tenth of a second's work."""
        if self.in_python:
            return max(64 // self.kind.cost**2, 2) if self.one_thread else 2
        if self.one_thread:  # A batch strategy wants whole blocks, of matches too.
            return 2**16 // self.kind.cost
        return (2**14 if self._slow else 2**18) // self.kind.cost

    @property
    def _slow(self) -> bool:
        """Whether a net or a long program plays."""
        has_net = any(code_of(seat).is_net for seat in self.seats)
        return has_net or (bool(self.seats) and has_long_program(self.seats, self.game))

    @property
    def _through_python(self) -> bool:
        return bool(self.dealer) or self.in_python or self.one_thread

    @property
    def most_joined(self) -> int:
        """How many chunks may be played as one, if only their sums are kept."""
        records = self.chunk_size * max((each.entries for each in self.kind.queries), default=1)
        most = 1 if self._through_python else 4 if self._slow else 16
        return max(min(most, (RECORD_LIMIT - 1) // records), 1)

    @property
    def batch_size(self) -> int:
        """A batch's values should stay in the cache, unless there is more to pay for each batch."""
        # As a batch of matches runs out, more and more of the lanes are idle.
        return 2**15 if self._through_python or self.unit == "matches" else 2**10

    def attrs(self, count: int = 0, first: int = 0) -> Attrs:
        described = {seat: attrs_of(seat, self.game.rules) for seat in set(self.seats)}
        return super().attrs(count, first) | {
            "seats": [str(seat) for seat in self.seats],
            "strategies": [described[seat] for seat in self.seats],
        }

    def play(self, first: int, count: int, into: Outputs | None = None, place: int = 0) -> Outputs:
        """Play `count` deals or matches from number `first` on, into outputs from `place` on."""
        outputs = self.kind.layout.empty(count) if into is None else into
        assert 0 <= place <= place + count <= outputs.size
        batch = min(count, self.batch_size)
        values = self.kind.layout.values(batch)
        keeping = outputs.keeping(values, np.array([first - place], np.int64))
        in_batches(batch, [*self.playing(values, batch), *keeping])(first, count)
        return outputs

    def playing(
        self, values: Array, batch: int, *, wanted: Array | None = None, block: Array | None = None
    ) -> list[Work]:
        """The stages that play a batch into `values`: all its deals, or those that are `wanted`."""
        block = drivers.block_for(self.compile(), batch) if block is None else block
        stages: list[Work] = []
        hands, keys = drivers.SHUFFLED, keys_of(self.seed)
        if dealer := self.dealer:
            hands = np.empty((values.shape[1], self.kind.seats), np.int64)
            stages.append(lambda first, n: np.copyto(hands[:n], dealer.hands(keys, first, n)))
        driving = self._one_by_one if self.compile().alone else self._together
        stages += driving(block, values, hands, wanted), *self.kind.layout.joining(values)
        may_fail = self.query and self.kind.queries[-1].faults
        return [*stages, self._checking(values)] if may_fail else stages

    def _driver(self, block: Array, values: Array, hands: Array, wanted: Array | None) -> Stage:
        def fail(outcome: int) -> NoReturn:
            if outcome == drivers.STOPPED:
                raise Stopped
            self._explain_fault(drivers.number_at_fault(block))

        return self.kind.driver(self.compile(), block, values, hands, wanted).explained_by(fail)

    def _together(self, block: Array, values: Array, hands: Array, wanted: Array | None) -> Work:
        driver = self._driver(block, values, hands, wanted)

        def play(first: int, count: int) -> None:
            block.fill(0)  # Python sees all its rows, and must find no trace of an earlier batch.
            with Sitting():
                driver(first, count)

        return play if self.in_python or self.one_thread or self.interpret else driver

    def _one_by_one(self, block: Array, values: Array, hands: Array, wanted: Array | None) -> Work:
        own_values, own_hands = self.kind.layout.values(1), hands[:1].copy()
        driver = self._driver(block, own_values, own_hands, None)

        def play(first: int, count: int) -> None:
            with Sitting(whole=True) as sitting:
                for at in range(count) if wanted is None else np.flatnonzero(wanted[:count]):
                    sitting.start_anew()
                    block.fill(0)
                    own_hands[:] = hands[at : at + 1]
                    driver(first + int(at), 1)
                    values[:, at] = own_values[:, 0]

        return play

    def _checking(self, values: Array) -> Stage:
        query, at = self.kind.queries[-1], self.kind.layout.places[f"{STATUS}_0"]
        statuses = values[at : at + query.entries]

        def fail(number: int) -> NoReturn:
            deal, entry = np.argwhere(statuses.T > COUNTED)[0].tolist()
            expression, problem = query.faults[statuses[entry, deal] - COUNTED - 1]
            part = {"seat": f"seat {entry} of ", "trick": f"trick {entry + 1} of "}
            raise ReplayableError(
                f"{expression.error(problem)} That was {part.get(query.source.per, '')}"
                f"{self.kind.one} {number} with seed {self.seed}. Leave such cases out, as "
                "in `x / y if y else 0`.",
                self.replay_command(number),
            )

        return _find_fault(statuses).explained_by(fail)

    def _explain_fault(self, number: int) -> NoReturn:
        def place(fault: Fault) -> str:
            return self.kind.place.format(number=fault.number, round=fault.round)

        def command(number: int) -> str:
            unsaved = any(map(lacks_a_file, self.seats))
            return self.replay_command(number) + "\nafter saving the strategy as FILE.py." * unsaved

        again = functools.partial(dataclasses.replace(self, interpret=True).play, number, 1)
        with placing_faults(place, self.seed, command):
            explain_fault(number, None if self.interpret else again)

    def replay_command(self, number: int) -> str:
        """The command that prints this deal or match."""
        words = ["queensim", "replay", self.rules.game, "--seed", str(self.seed)]
        words += [f"--{self.kind.one}", str(number)]
        seats = list(map(command_text, self.seats))
        words += ["--seats", *(seats if len(set(seats)) > 1 else seats[:1])] if seats else []
        for name, text in changed_options(self.rules).items():
            words += ["--rule", f"{name}={text}"]
        words += [] if self.totals is None else [f"--totals={','.join(map(str, self.totals))}"]
        return command_line(words + ([] if self.dealer is None else self.dealer.arguments()))


def _trial_scores(rules: TrickRules, seats: Sequence[Strategy]) -> Array:
    played = Job(rules=rules, seed=0, seats=tuple(seats)).play(0, _TRIAL_DEALS).named()
    return np.stack([played[f"score_{seat}"] for seat in range(rules.players)])


def or_default(given: object, *rule_sets: TrickRules) -> object:
    """The players as a user gave them, or for None the one default player of all these rules."""
    if given is not None:
        return given
    from sim.players.default import best_built_in  # A run that names its players needs no net.

    return best_built_in(rule_sets, _trial_scores)


def read_players(player: object, opponents: object, rules: TrickRules) -> tuple[Strategy, ...]:
    """One seat's strategy, and then the others' in order of play."""
    others = read_opponents(or_default(opponents, rules), rules.players)
    return read_strategy(or_default(player, rules)), *others


def seated_job(setup: Setup, seats: object) -> Job:
    """The job with a user's `seats`."""
    if isinstance(setup.rules, TrickRules):
        return Job.of(setup, read_seats(or_default(seats, setup.rules), setup.rules.players))
    if seats is not None:
        raise SimError(f"{setup.rules.game} has no decisions, so it takes no strategies.")
    return Job.of(setup, ())


def make_job(game: object, *, seats: object = None, **arguments: Any) -> Job:
    """A run's job from a user's arguments, every one of them checked."""
    return seated_job(read_setup(game, **arguments), seats)
