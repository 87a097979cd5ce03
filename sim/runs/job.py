"""A job is a run without its size: the rules, the seats, the seed and where the cards come from.

Any range of its deals can be played anywhere, in any order, with the same result.
"""

import dataclasses
import functools
import warnings
from typing import NoReturn

import numpy as np

from sim.common.errors import SimError
from sim.common.inputs import Attrs, read_count, read_seed
from sim.common.text import command_line, counted
from sim.engine import drivers
from sim.engine.cancel import Stopped
from sim.engine.schedule import Schedule
from sim.engine.streams import keys_of
from sim.engine.tricks.scoring import Game, game_of
from sim.games.in_words import changed_options
from sim.games.presets import read_rules, read_trick_rules
from sim.games.rules import Rules, TrickRules
from sim.measuring.question import Question, read_measures
from sim.measuring.sheet import COUNTED
from sim.players.about import attrs_of
from sim.players.loading import read_seats
from sim.runs.dealers import Dealer, Repeats, read_given
from sim.runs.kinds import kind_of
from sim.runs.kinds.kind import STATUS, Kind
from sim.runs.kinds.matches import Totals, read_totals
from sim.runs.outputs import Outputs
from sim.strategies.backends.agreement import CORNERS
from sim.strategies.backends.python import Fault, raise_waiting
from sim.strategies.backends.select import (
    deal_by_deal,
    in_python,
    line_up,
    needs_one_thread,
)
from sim.strategies.strategy import Strategy, code_of, command_text
from sim.version import __version__

DEFAULT_DEALS = 1_000_000
_SHUFFLED = np.empty((0, 4), np.int64)


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    rules: Rules
    seats: tuple[Strategy, ...]  # Empty in Find Queen.
    seed: int
    unit: str = "deals"  # Or "matches", or "plays": deals with every card recorded.
    dealer: Dealer | None = None
    totals: Totals = None
    question: Question | None = None  # A user's measures.
    interpret: bool = False  # Run users' strategies as Python, to explain a fault.
    fuse: bool = False  # Compile for longer, to play faster. The cards are the same.

    def __getstate__(self) -> Attrs:
        """Addresses of compiled code mean nothing in another process."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @functools.cached_property
    def kind(self) -> Kind:
        return kind_of(self.rules, self.unit, self.totals, self.question)

    @functools.cached_property
    def game(self) -> Game:
        """Of a trick game."""
        assert isinstance(self.rules, TrickRules)
        return game_of(self.rules)

    def compile(self) -> Schedule:
        """Compiles what is not compiled yet, and refuses a strategy that cannot be."""
        if "schedule" not in vars(self):
            players = line_up(self.seats, self.game, interpret=self.interpret) if self.seats else ()
            keys, shuffled = keys_of(self.seed), self.dealer is None
            made = self.kind.schedule(keys, players, shuffled=shuffled, fuse=self.fuse)
            # If two threads make one each, both must use the one that stays: it owns their memory.
            vars(self).setdefault("schedule", made)
        return vars(self)["schedule"]

    def suited_to(self, count: int) -> "Job":
        """The job that plays this many soonest."""
        long = count * self.kind.cost > DEFAULT_DEALS
        return dataclasses.replace(self, fuse=True) if long else self

    @functools.cached_property
    def one_thread(self) -> bool:
        return needs_one_thread(self.seats)

    @functools.cached_property
    def pace(self) -> int:
        """A good size for a chunk: very roughly a tenth of a second's work."""
        if in_python(self.seats):
            return max(64 // self.kind.cost**2, 2) if self.one_thread else 2
        if self.one_thread:  # A batch strategy wants whole blocks, of matches too.
            return 2**16 // self.kind.cost
        if any(code_of(seat).is_net for seat in self.seats):
            return 2**11 // self.kind.cost
        looping = self.seats and deal_by_deal(self.seats, self.game)
        return (2**14 if looping else 2**18) // self.kind.cost

    def repeats(self, count: int, first: int = 0) -> dict[str, Repeats]:
        """What `attrs` add about these deals: nothing, unless some are the same."""
        found = None if self.dealer is None else self.dealer.repeats(first, count)
        return {"repeats": found} if found else {}

    def attrs(self) -> Attrs:
        """What `frame.attrs` records, as plain data."""
        described = {seat: attrs_of(seat, self.game.rules) for seat in set(self.seats)}
        return {
            "game": self.rules.game,
            "rules": self.rules.options(),
            "seats": [str(seat) for seat in self.seats],
            "strategies": [described[seat] for seat in self.seats],
            "given": None if self.dealer is None else self.dealer.text(),
            "totals": None if self.totals is None else list(self.totals),
            "measures": [each.attrs() for each in self.kind.added],
            "seed": self.seed,
            "version": __version__,
        }

    def count(self, size: object) -> int:
        """How many to play, checked. Without a size: a file's deals, or a million."""
        most = None if self.dealer is None else self.dealer.size
        count = (most or DEFAULT_DEALS) if size is None else read_count(size, self.kind.unit)
        if most is not None and count > most:
            raise SimError(f"The file has {most:,} deals, so {count:,} cannot be played from it.")
        if repeats := self.repeats(count).get("repeats"):
            warnings.warn(
                f"The file repeats deals: its {'' if count == most else 'first '}{count:,} rows "
                f"hold only {counted(repeats['distinct'], 'distinct deals')}. Every row is played, "
                "but intervals rest on the distinct deals.",
                stacklevel=4,
            )
        return count

    def play(self, first: int, count: int, into: Outputs | None = None, place: int = 0) -> Outputs:
        """Play `count` deals or matches from number `first` on, into outputs from `place` on."""
        outputs, dealer = self.kind.layout.empty(count) if into is None else into, self.dealer
        assert 0 <= place <= place + count <= outputs.size
        hands = _SHUFFLED if dealer is None else dealer.hands(keys_of(self.seed), first, count)
        rows = range(first, first + count)
        outcome = self.kind.drive(self.compile(), rows, hands, outputs, place)
        if outcome == drivers.STOPPED:
            raise Stopped
        if outcome != drivers.DONE:
            self._explain_fault(outcome)
        if self.question:
            outputs.join_halves(span := slice(place, place + count))
            self._check_measures(outputs, span, first)
        return outputs

    def _check_measures(self, outputs: Outputs, span: slice, first: int) -> None:
        sheet = self.kind.sheets[-1]
        if not sheet.faults:
            return
        lines, at = outputs.find(f"{STATUS}_0")
        if (statuses := lines[at : at + sheet.entries, span]).max(initial=0) > COUNTED:
            deal, entry = np.argwhere(statuses.T > COUNTED)[0].tolist()
            expression, problem = sheet.faults[statuses[entry, deal] - COUNTED - 1]
            part = {"seat": f"seat {entry} of ", "trick": f"trick {entry + 1} of ", "deal": ""}
            raise SimError(
                f"{expression.error(problem)} That was {part[sheet.question.per]}deal "
                f"{first + deal} with seed {self.seed}. Leave such cases out, as in "
                f"`x / y if y else 0`. To see it:\n  {self.replay_command(first + deal)}"
            )

    def _explain_fault(self, number: int) -> NoReturn:
        try:
            raise_waiting()
        except Fault as fault:
            where = self.kind.place.format(number=fault.number, round=fault.round)
            command = self.replay_command(fault.number)
            if "FILE.py:" in command:
                command += "\nafter saving the strategy as FILE.py."
            message = f"{fault} That was {where} with seed {self.seed}. To see it:\n  {command}"
            raise SimError(message) from fault.__cause__
        if not self.interpret:
            dataclasses.replace(self, interpret=True).play(number, 1)
        raise SimError(
            f"A strategy among {', '.join(dict.fromkeys(map(str, self.seats)))} made an illegal "
            f"choice or raised in number {number} of the {self.kind.unit} with seed {self.seed}, "
            f"but only when compiled. {CORNERS} With compile=False it runs as plain Python."
        )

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


def make_job(
    game: object,
    *,
    seats: object = None,
    rules: object = None,
    seed: object = None,
    given: object = None,
    totals: object = None,
    measures: object = None,
    unit: str = "deals",
) -> Job:
    """A job from a user's arguments, every one of them checked."""
    if totals is not None and unit != "matches":
        raise SimError("totals are where a match starts, so they need matches, not deals.")
    if given is not None and unit == "matches":
        raise SimError("Cards can be given for single deals only. Leave out given, or matches.")
    if unit != "deals" or given is not None:
        purpose = {"matches": "A match", "plays": "A frame of plays"}.get(unit, "Giving cards")
        found: Rules = read_trick_rules(game, rules, purpose=purpose)
    else:
        found = read_rules(game, rules)
    if (question := read_measures(found, measures)) and unit == "matches":
        raise SimError("measures describe single deals, so they need deals, not matches.")
    if not isinstance(found, TrickRules):
        if seats is not None:
            raise SimError(f"{found.game} has no decisions, so it takes no strategies.")
        return Job(found, (), read_seed(seed), question=question)
    start = read_totals(totals, found.players)
    kind_of(found, unit, start)  # Refuses a match that has no ending, or is over.
    dealer = None if given is None else read_given(given, found.shape)
    players = read_seats(seats, found.players)
    return Job(found, players, read_seed(seed), unit, dealer, start, question)
