"""A job is a run without its size: the rules, the seats, the seed and where the cards come from.

Any range of its deals can be played anywhere, in any order, with the same result.
"""

import dataclasses
import functools
import shlex
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, Protocol, TypedDict

import numpy as np

from sim.engine import lockstep
from sim.engine.lockstep import Array
from sim.engine.schedule import FindQueenSchedule, Schedule, TrickSchedule
from sim.engine.scoring import game_of
from sim.engine.stopping import Stopped, stop_flag
from sim.engine.streams import keys_of
from sim.errors import SimError
from sim.games.describe import changed_options
from sim.games.presets import read_rules, read_trick_rules
from sim.games.rules import FindQueenRules, Rules, TrickRules
from sim.inputs import read_count, read_seed
from sim.runs.columns import Columns, Layout, layout_of
from sim.strategies.about import describe
from sim.strategies.agreement import CORNERS
from sim.strategies.catalog import read_seats
from sim.strategies.interpreted import Fault, raise_waiting
from sim.strategies.speeds import PER_DEAL, prepare, speeds_of
from sim.strategies.strategy import Strategy, command_text
from sim.text import counted
from sim.version import __version__

DEFAULT_DEALS = 1_000_000
_SHUFFLED = np.empty((0, 4), np.int64)


class Repeats(TypedDict):
    """`attrs["repeats"]`, which a result has if some of its rows were the same deal."""

    distinct: int
    copies: float  # How often a row's deal was played, averaged over the rows.


def copies_in(attrs: Mapping[Any, Any]) -> float:
    """How many of a result's rows count as one observation."""
    return attrs["repeats"]["copies"] if "repeats" in attrs else 1


class Dealer(Protocol):
    """A source of hands other than the plain shuffle."""

    @property
    def size(self) -> int | None:
        """How many deals it has, if they can run out."""

    def hands(self, keys: Sequence[int], first: int, count: int) -> Array:
        """The masks of four hands for each of these deal numbers."""

    def repeats(self, first: int, count: int) -> Repeats | None:
        """How these deal numbers repeat each other, unless they are independent."""

    def describe(self) -> Any:
        """Plain data that identifies it."""

    def arguments(self) -> list[str]:
        """The command-line words that give it."""


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    rules: Rules
    seats: tuple[Strategy, ...]  # Empty in Find Queen.
    seed: int
    unit: str = "deals"  # Or "matches", or "plays": deals with every card recorded.
    dealer: Dealer | None = None
    interpret: bool = False  # Run users' strategies as Python, to explain a fault.

    def __getstate__(self) -> dict[str, Any]:
        """Addresses of compiled code mean nothing in another process."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @functools.cached_property
    def layout(self) -> Layout:
        return layout_of(self.rules, self.unit)

    @property
    def schedule(self) -> Schedule:
        """Compiles what is not compiled yet, and refuses a strategy that cannot be."""
        # If two threads make one each, both must use the one that stays: it owns their memory.
        return vars(self).get("made") or vars(self).setdefault("made", self._make_schedule())

    def _make_schedule(self) -> Schedule:
        keys = keys_of(self.seed)
        if isinstance(self.rules, FindQueenRules):
            return FindQueenSchedule(keys, self.rules)
        game = game_of(self.rules)
        ready = {
            seat: prepare(seat, game, interpret=self.interpret and not seat._version)
            for seat in set(self.seats)
        }
        players = [ready[seat] for seat in self.seats]
        schedule = TrickSchedule(keys, game, players, noting=self.unit == "plays")
        if self.dealer is None:
            schedule.shuffle()
        schedule.open_deal().open_play().play()
        return schedule.score_match() if self.unit == "matches" else schedule

    @property
    def one_thread(self) -> bool:
        """Plain Python gains nothing from threads, and a user's need not be safe on them."""
        return any(not seat._compile and not seat._version for seat in self.seats)

    @functools.cached_property
    def pace(self) -> int:
        """A good size for a chunk: very roughly a tenth of a second's work."""
        if any(not seat._compile for seat in self.seats):
            return 64 if self.one_thread and self.unit != "matches" else 2
        speeds = (speeds_of(seat, game_of(self.rules)) for seat in self.seats if not seat._version)
        looping = any(speed.name == PER_DEAL for each in speeds for speed in each.values())
        return (2**14 if looping else 2**18) // (8 if self.unit == "matches" else 1)

    def repeats(self, count: int, first: int = 0) -> dict[str, Repeats]:
        """What `attrs` say of these deals besides `describe`: nothing, unless some are the same."""
        found = None if self.dealer is None else self.dealer.repeats(first, count)
        return {"repeats": found} if found else {}

    def describe(self) -> dict[str, Any]:
        """What `frame.attrs` records, as plain data."""
        described = {}
        if isinstance(self.rules, TrickRules):
            described = {seat: describe(seat, self.rules) for seat in set(self.seats)}
        return {
            "game": self.rules.game,
            "rules": self.rules.options(),
            "seats": [str(seat) for seat in self.seats],
            "strategies": [described[seat] for seat in self.seats],
            "given": None if self.dealer is None else self.dealer.describe(),
            "seed": self.seed,
            "version": __version__,
        }

    def count(self, size: object) -> int:
        """How many to play, checked. Without a size: a file's deals, or a million."""
        most = None if self.dealer is None else self.dealer.size
        count = (most or DEFAULT_DEALS) if size is None else read_count(size, self._noun)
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

    @property
    def _noun(self) -> str:
        return "matches" if self.unit == "matches" else "deals"

    def play(self, first: int, count: int, into: Columns | None = None, place: int = 0) -> Columns:
        """Play `count` deals or matches from number `first` on, into columns from `place` on."""
        columns = self.layout.empty(count) if into is None else into
        assert 0 <= place <= place + count <= columns.size
        lines, block = self.schedule.lines, lockstep.new_block(self.schedule.record.size)
        if self.unit == "matches":
            outcome = lockstep.play_matches(
                lines, block, first, count, columns.wide, columns.small, place, stop_flag.get()
            )
        else:
            cycle = len(self.rules.passing) if isinstance(self.rules, TrickRules) else 1
            dealer, layout = self.dealer, self.layout
            hands = _SHUFFLED if dealer is None else dealer.hands(keys_of(self.seed), first, count)
            outputs = layout.wide_rows, columns.wide, layout.small_rows, columns.small
            outcome = lockstep.play_deals(
                lines, block, first, count, cycle, hands, *outputs, place, stop_flag.get()
            )
        if outcome == lockstep.STOPPED:
            raise Stopped
        if outcome != lockstep.DONE:
            self._explain_fault(outcome)
        return columns

    def _explain_fault(self, number: int) -> NoReturn:
        try:
            raise_waiting()
        except Fault as fault:
            where = f"deal {fault.number}"
            if self.unit == "matches":
                where = f"deal {fault.round} of match {fault.number}"
            command = self.replay_command(fault.number)
            if "FILE.py:" in command:
                command += "\nafter saving the strategy as FILE.py."
            message = f"{fault} That was {where} with seed {self.seed}. To see it:\n  {command}"
            raise SimError(message) from fault.__cause__
        if not self.interpret:
            dataclasses.replace(self, interpret=True).play(number, 1)
        raise SimError(
            f"A strategy among {', '.join(dict.fromkeys(map(str, self.seats)))} made an illegal "
            f"choice or raised in number {number} of the {self._noun} with seed {self.seed}, but "
            f"only when compiled. {CORNERS} With compile=False it runs as plain Python."
        )

    def replay_command(self, number: int) -> str:
        """The command that prints this deal or match."""
        words = ["queensim", "replay", self.rules.game, "--seed", str(self.seed)]
        words += ["--match" if self.unit == "matches" else "--deal", str(number)]
        seats = list(map(command_text, self.seats))
        words += ["--seats", *(seats if len(set(seats)) > 1 else seats[:1])] if seats else []
        for name, text in changed_options(self.rules).items():
            words += ["--rule", f"{name}={text}"]
        return shlex.join(words + ([] if self.dealer is None else self.dealer.arguments()))


def make_job(
    game: object,
    *,
    seats: object = None,
    rules: object = None,
    seed: object = None,
    given: object = None,
    unit: str = "deals",
) -> Job:
    """A job from a user's arguments, every one of them checked."""
    if unit != "deals" or given is not None:
        purpose = {"matches": "A match", "plays": "A frame of plays"}.get(unit, "Giving cards")
        found: Rules = read_trick_rules(game, rules, purpose=purpose)
    else:
        found = read_rules(game, rules)
    if not isinstance(found, TrickRules):
        if seats is not None:
            raise SimError(f"{found.game} has no decisions, so it takes no strategies.")
        return Job(found, (), read_seed(seed))
    if unit == "matches" and found.target is None:
        if found.match_deals is None:
            raise SimError("With target and match_deals both off, a match has no ending. Set one.")
        if found.match_deals > found.max_deals:
            raise SimError(
                f"No match of {found.match_deals:,} deals can finish within max_deals="
                f"{found.max_deals:,}. Raise max_deals too."
            )
    dealer = None
    if given is not None:
        from sim.runs.given import read_given

        dealer = read_given(given)
    return Job(found, read_seats(seats), read_seed(seed), unit, dealer)
