"""The order of a deal's steps, as the list of kernel calls that a driver follows."""

import enum
import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from sim.engine import dealing, find_queen, luck, notes, passing, scoring, tricks
from sim.engine.cards import Cards, where
from sim.engine.lanes import native
from sim.engine.lanes.graph import REAL, Value
from sim.engine.lockstep import ONCE, REPEAT, REPORT, Array
from sim.engine.scoring import Game
from sim.engine.state import PLIES, STEPS, Deal, pass_step
from sim.engine.streams import KEY_WORDS
from sim.games.cards import SEATS
from sim.games.rules import FindQueenRules

# A player's constants: the keys, a bit for each of its seats, its mistakes, its parameters.
SEATS_AT, MISTAKES_AT, PARAMS_AT = range(KEY_WORDS, KEY_WORDS + 3)
PASSING = SEATS  # The phase after the four positions in a trick.
LAST_TRICK = PLIES - SEATS


class Needs(enum.Flag):
    """Work that the engine skips unless some player at the table needs it."""

    NOTHING = 0
    LUCK = enum.auto()  # Random numbers.
    VOIDS = enum.auto()
    COUNTING = enum.auto()  # Its answer might be more than one card.
    RECORD = enum.auto()  # Every card played, in order: only the interpreter can read that.


@dataclass(frozen=True)
class Player:
    """A strategy, ready to be called: a kernel for each phase, and its parameters' values."""

    kernels: tuple[int, ...]
    values: tuple[int | float, ...]
    mistakes: float
    needs: Needs = Needs.NOTHING
    owner: object = field(default=None, compare=False)  # Keeps the kernels in memory.


def is_my_turn(deal: Deal) -> Value:
    """Whether the seat that must choose is one of the calling player's."""
    return deal.turn & deal.constant(SEATS_AT, 0, 15) != 0


def choose(deal: Deal, choice: Cards) -> None:
    """Make this the choice, in the lanes where it is the calling player's turn."""
    deal.card = where(is_my_turn(deal), choice, deal.card)


def _play_card(deal: Deal, game: Game, position: int, first_trick: bool, needs: Needs) -> None:
    tricks.play_card(deal, game, position, first_trick, single=Needs.COUNTING not in needs)
    if Needs.VOIDS not in needs:
        deal.discard(Deal.voids, Deal.led_flag)


def _choose_only_card(deal: Deal) -> None:
    deal.card = deal.legal


def _blunder(deal: Deal) -> None:
    luck.blunder(deal, deal.constant(MISTAKES_AT, 0.0, 1.0, REAL), is_my_turn(deal))


@functools.lru_cache(maxsize=8192)
def _kernel(record: Any, step: Callable[..., Value], *fixed: Any) -> int:
    program = native.trace(lambda state: step(state, *fixed), record.traced(STEPS - 1))
    return native.address_of(program, record.size)


def _as_constants(numbers: Sequence[int | float]) -> Array:
    bits = [np.float64(n).view(np.int64) if isinstance(n, float) else n for n in numbers]
    return np.array(bits, np.int64)


class Schedule:
    """Kernel calls in order, and the memory that they point to."""

    record: Any  # The kind of `Record` that its kernels work on.

    def __init__(self, keys: Sequence[int]) -> None:
        self._keys = _as_constants(keys)
        self._at_keys = self._keys.ctypes.data
        self._lines: list[tuple[int, int, int, int]] = []
        self.names: list[str] = []  # Of the lines, for a profile.

    def add(self, step: Callable[..., Value], *fixed: Any, at: int = 0, mode: int = ONCE) -> Self:
        """Call `step(state, *fixed)`, compiled for these fixed arguments."""
        self._lines.append((_kernel(self.record, step, *fixed), self._at_keys, at, mode))
        self.names.append(step.__name__.lstrip("_"))
        return self

    @functools.cached_property
    def lines(self) -> Array:
        """For a driver. Valid as long as this schedule lives."""
        return np.array(self._lines, np.int64).reshape(-1, 4)


class FindQueenSchedule(Schedule):
    record = find_queen.Pile

    def __init__(self, keys: Sequence[int], rules: FindQueenRules) -> None:
        super().__init__(keys)
        self.add(find_queen.open_game, rules)
        self.add(find_queen.draw_cards, rules, mode=REPEAT)
        self.add(find_queen.close_game)


class TrickSchedule(Schedule):
    """Call the parts of a deal in order. Each distinct player is asked once for a whole block."""

    record = Deal

    def __init__(
        self, keys: Sequence[int], game: Game, players: Sequence[Player], *, noting: bool = False
    ) -> None:
        super().__init__(keys)
        self._game = game
        self._needs = functools.reduce(operator.or_, (player.needs for player in players))
        self._noting = noting or Needs.RECORD in self._needs
        self._callers: list[tuple[Player, int, int, Array]] = []
        # Mistakes come from a caller of their own, so seats that differ only in them share a call.
        self._add_callers(keys, [replace(player, mistakes=0.0) for player in players])
        if any(player.mistakes for player in players):
            kernels = (_kernel(Deal, _blunder),) * (PASSING + 1)
            self._add_callers(keys, [Player(kernels, (), each.mistakes) for each in players], True)

    def _add_callers(
        self, keys: Sequence[int], players: list[Player], erring: bool = False
    ) -> None:
        for player in dict.fromkeys(each for each in players if each.mistakes or not erring):
            seats = sum(1 << seat for seat in range(SEATS) if players[seat] == player)
            constants = _as_constants([*keys, seats, player.mistakes, *player.values])
            self._callers.append((player, seats, constants.ctypes.data, constants))

    def _ask(self, phase: int, step: int, seats: int = 15) -> None:
        for player, own_seats, constants, _ in self._callers:
            if own_seats & seats:
                self._lines.append((player.kernels[phase], constants, step, ONCE))
                self.names.append("player's pass" if phase == PASSING else "player's card")

    def _play_card(self, ply: int) -> None:
        needs = self._needs & (Needs.VOIDS | Needs.COUNTING)
        self.add(_play_card, self._game, ply % SEATS, ply < SEATS - 1, needs)

    def shuffle(self) -> Self:
        return self.add(dealing.ask_for_cards).add(dealing.shuffle, mode=REPEAT)

    def make_luck(self, first_step: int = 0, *, for_pass: bool = False) -> Self:
        """The random numbers of the steps from `first_step` on, if any player wants them."""
        if Needs.LUCK in self._needs:
            self.add(luck.fill_dither)
            steps = [*range(first_step, LAST_TRICK), *range(PLIES, STEPS if for_pass else PLIES)]
            for first in sorted({luck.block_of(step) for step in steps}):
                self.add(luck.fill_luck, at=first)
        return self

    def open_deal(self) -> Self:
        """From the hands dealt to the moment when all have chosen their pass."""
        rules = self._game.rules
        self.add(passing.open_deal, self._game).make_luck(for_pass=rules.has_pass)
        if self._noting:
            self.add(notes.note_deal)
        for seat in range(SEATS if rules.has_pass else 0):
            self.add(passing.open_pass, self._game, seat)
            for choice in range(rules.pass_cards):
                self._ask(PASSING, pass_step(seat, choice), 1 << seat)
                self.add(passing.choose_for_pass, seat, choice == rules.pass_cards - 1)
        return self

    def open_play(self) -> Self:
        if self._game.rules.has_pass:
            self.add(passing.exchange)
        return self.add(tricks.open_play, self._game)

    def play(self, first_ply: int = 0, *, chosen: bool = False) -> Self:
        """From `first_ply` to the scores. If its card is already `chosen`, nobody is asked."""
        if first_ply > LAST_TRICK:
            for ply in range(first_ply, PLIES):
                self.add(_choose_only_card).add(tricks.play_card, self._game, ply % SEATS, False)
            return self.add(scoring.score_deal, self._game)
        for ply in range(first_ply, LAST_TRICK):
            position = ply % SEATS
            if ply > first_ply or not chosen:
                self._ask(position, ply)
            if self._noting:
                self.add(notes.note_play, position, at=ply)
            self._play_card(ply)
        if self._noting:
            self.add(notes.note_last_trick)
        return self.add(tricks.play_last_trick, self._game)

    def follow_record(self, plies: int) -> Self:
        """From the hands after the pass, ask for each card but play the one in the record."""
        self.add(passing.open_deal, self._game).add(tricks.open_play, self._game)
        for ply in range(plies):
            self._ask(ply % SEATS, ply)
            self.add(notes.follow_record, at=ply)
            self._play_card(ply)
        return self

    def score_match(self) -> Self:
        return self.add(scoring.score_match, self._game, mode=REPORT)
