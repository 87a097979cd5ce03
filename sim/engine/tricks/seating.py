"""A schedule with players at the table. Each distinct one is asked once for a whole block."""

import functools
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from sim.compiler.graph import REAL, Value
from sim.engine.cards import Cards, where
from sim.engine.schedule import AT_ONCE, ONCE, Ask, Schedule, Step, as_constants, kernel_of
from sim.engine.streams import EVERY_SEAT, KEY_WORDS
from sim.engine.tricks import choices
from sim.engine.tricks.fusing import Choices, fused
from sim.engine.tricks.order import Needs
from sim.engine.tricks.state import PASSING, Deal, tracer_of
from sim.games.cards import Shape

# A chooser's constants: the keys, a bit for each of its seats, its mistakes, its parameters.
SEATS_AT, MISTAKES_AT, PARAMS_AT = range(KEY_WORDS, KEY_WORDS + 3)


@dataclass(frozen=True)
class Chooser:
    """A strategy, ready to be called: a kernel for each phase, and its parameters' values."""

    kernels: tuple[int, ...]
    values: tuple[int | float, ...]
    mistakes: float
    needs: Needs = Needs.NOTHING
    owner: object = field(default=None, compare=False)  # Keeps the kernels in memory.
    lanes: int = 0  # How many deals it wants in a block, if more than usual.
    choices: Choices | None = field(default=None, compare=False)  # See `fusing`.
    alone: bool = False  # It may keep notes, so it wants one deal to end before the next begins.


LineUp = tuple[Chooser, ...]  # By seat.


def needs_of(choosers: Iterable[Chooser]) -> Needs:
    return functools.reduce(operator.or_, (each.needs for each in choosers))


def is_my_turn(deal: Deal) -> Value:
    """Whether the seat that must choose is one of the calling chooser's."""
    return (deal.turn & deal.constant(SEATS_AT, 0, EVERY_SEAT)) != 0


def choose(deal: Deal, choice: Cards) -> None:
    """Make this the choice, in the lanes where it is the calling chooser's turn."""
    deal.card = where(is_my_turn(deal), choice, deal.card)


def _blunder(deal: Deal) -> None:
    choices.blunder(deal, deal.constant(MISTAKES_AT, 0.0, 1.0, REAL), is_my_turn(deal))


class TrickSchedule(Schedule):
    def __init__(
        self,
        keys: Sequence[int],
        shape: Shape,
        choosers: LineUp,
        steps: Iterable[Step | Ask],
        *,
        fuse: bool = False,
    ) -> None:
        # Mistakes come from a caller of their own, so seats that differ only in them share a call.
        callers = [(replace(each, mistakes=0.0), seat) for seat, each in enumerate(choosers)]
        callers += [
            (
                Chooser(
                    (kernel_of(tracer_of(shape), _blunder),) * (PASSING + 1), (), each.mistakes
                ),
                seat,
            )
            for seat, each in enumerate(choosers)
            if each.mistakes
        ]
        seats: dict[Chooser, int] = {}
        for caller, seat in callers:
            seats[caller] = seats.get(caller, 0) | (1 << seat)
        self.constants = [
            as_constants([*keys, bits, caller.mistakes, *caller.values])
            for caller, bits in seats.items()
        ]
        self._callers = [
            (caller, bits, constants.ctypes.data)
            for (caller, bits), constants in zip(seats.items(), self.constants, strict=True)
        ]
        self.lanes = max((each.lanes for each in choosers), default=0)
        self.alone = any(each.alone for each in choosers)
        choices = choosers[0].choices if fuse and len(seats) == 1 else None
        keys = [*keys, EVERY_SEAT]  # A step that asks a net for its card does so in every seat.
        paired = False  # With a kernel for each card, longer ones would crowd each other out.
        if choices and choices.worth_fusing():
            keys, steps, paired = self.constants[0].tolist(), fused(steps, choices), True
        super().__init__(tracer_of(shape), keys, steps, paired=paired)

    def _answering(self, ask: Ask) -> Iterator[tuple[int, int, int]]:
        for caller, seats, constants in self._callers:
            if seats & ask.seats:
                yield caller.kernels[ask.phase], constants, AT_ONCE if caller.lanes else ONCE
