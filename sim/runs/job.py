"""A job is a setup with players in its seats.

Any range of its deals can be played anywhere, in any order, with the same result.
"""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, NoReturn, Self

import numpy as np

from sim.common.errors import ReplayableError, SimError
from sim.common.inputs import Attrs
from sim.common.text import command_line
from sim.compiler.record import Array
from sim.engine import drivers
from sim.engine.cancel import Stopped
from sim.engine.schedule import Schedule
from sim.engine.streams import keys_of
from sim.games.in_words import changed_options
from sim.games.rules import TrickRules
from sim.measuring.compiled_query import COUNTED
from sim.players.about import attrs_of
from sim.players.loading import read_seats
from sim.runs.kinds.kind import STATUS, Numbers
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
from sim.strategies.sitting import Sitting, one_by_one
from sim.strategies.strategy import Strategy, code_of, command_text, lacks_a_file

_SHUFFLED = np.empty((0, 4), np.int64)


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
        if any(code_of(seat).is_net for seat in self.seats):
            return 2**11 // self.kind.cost
        looping = self.seats and has_long_program(self.seats, self.game)
        return (2**14 if looping else 2**18) // self.kind.cost

    def attrs(self, count: int = 0, first: int = 0) -> Attrs:
        described = {seat: attrs_of(seat, self.game.rules) for seat in set(self.seats)}
        return super().attrs(count, first) | {
            "seats": [str(seat) for seat in self.seats],
            "strategies": [described[seat] for seat in self.seats],
        }

    def play(
        self,
        first: int,
        count: int,
        into: Outputs | None = None,
        place: int = 0,
        only: Array | None = None,
    ) -> Outputs:
        """Play `count` deals or matches from number `first` on, into outputs from `place` on.

        `only` lists some of the deals, counted from `first`. The others then take no place.
        """
        outputs, dealer = self.kind.layout.empty(count) if into is None else into, self.dealer
        assert 0 <= place <= place + count <= outputs.size
        hands = _SHUFFLED if dealer is None else dealer.hands(keys_of(self.seed), first, count)
        numbers = range(first, first + count) if only is None else first + only
        if dealer and only is not None:
            hands = hands[only]
        schedule = self.compile()

        def drive(start: int, size: int = 1) -> int:
            part, into = slice(start, start + size), outputs.destination(place + start)
            return self.kind.drive(schedule, numbers[part], hands[part], into)

        with Sitting():
            outcome = one_by_one(drive, len(numbers)) if schedule.alone else drive(0, len(numbers))
        if outcome == drivers.STOPPED:
            raise Stopped
        if outcome != drivers.DONE:
            self._explain_fault(outcome)
        if self.query:
            span = slice(place, place + len(numbers))
            outputs.join_halves(span)
            self._check_measures(outputs, span, numbers)
        return outputs

    def _check_measures(self, outputs: Outputs, span: slice, numbers: Numbers) -> None:
        query = self.kind.queries[-1]
        if not query.faults:
            return
        arrays, at = outputs.find(f"{STATUS}_0")
        if (statuses := arrays[at : at + query.entries, span]).max(initial=0) > COUNTED:
            deal, entry = np.argwhere(statuses.T > COUNTED)[0].tolist()
            expression, problem = query.faults[statuses[entry, deal] - COUNTED - 1]
            part = {"seat": f"seat {entry} of ", "trick": f"trick {entry + 1} of "}
            raise ReplayableError(
                f"{expression.error(problem)} That was {part.get(query.source.per, '')}"
                f"{self.kind.one} {numbers[deal]} with seed {self.seed}. Leave such cases out, as "
                "in `x / y if y else 0`.",
                self.replay_command(numbers[deal]),
            )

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


def seated_job(setup: Setup, seats: object) -> Job:
    """The job with a user's `seats`."""
    if isinstance(setup.rules, TrickRules):
        return Job.of(setup, read_seats(seats, setup.rules.players))
    if seats is not None:
        raise SimError(f"{setup.rules.game} has no decisions, so it takes no strategies.")
    return Job.of(setup, ())


def make_job(game: object, *, seats: object = None, **arguments: Any) -> Job:
    """A run's job from a user's arguments, every one of them checked."""
    return seated_job(read_setup(game, **arguments), seats)
