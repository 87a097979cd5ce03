"""Judges a seat's choices by playing each to the end of the deal in the same sampled worlds."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from sim.compiler.record import Array
from sim.engine.tricks.seating import LineUp
from sim.engine.tricks.state import Held
from sim.engine.tricks.utility import Utility
from sim.players.search.chances import WinUtility
from sim.players.search.position import Position
from sim.strategies.backends.select import line_up, needs_one_thread
from sim.strategies.strategy import Strategy

Arm = TypeVar("Arm")
WORLDS_AT_ONCE = 4096
_FEWEST_WORLDS = 16  # On which an arm is dropped.


def seated(from_me: tuple[Held, ...], seat: int) -> tuple[Held, ...]:
    """By seat, with the first of them in this one."""
    return from_me[-seat:] + from_me[:-seat]


@dataclass
class Rollouts:
    """A position, and who plays on from it, in worlds that are all equally likely."""

    position: Position
    seats: tuple[Strategy, ...]
    keys: tuple[int, ...]
    utility: Utility | WinUtility

    @property
    def one_thread(self) -> bool:
        return needs_one_thread(self.seats, self.position.game)

    @functools.cached_property
    def players(self) -> LineUp:
        return line_up(self.seats, self.position.game)

    def results(self, choices: Sequence[int], first: int, count: int) -> Array:
        """As `Position.play_out` gives them, in `count` worlds from number `first` on."""
        position = self.position
        hands = position.worlds.hands(self.keys, first, count)

        def in_python() -> None:
            players = line_up(self.seats, position.game, interpret=True)
            position.play_out(choices, players, hands, self.keys, first)

        return position.play_out(choices, self.players, hands, self.keys, first, in_python)

    def utilities(self, choices: Sequence[int], first: int, count: int) -> Array:
        """By choice and world."""
        return self.utility.of(self.results(choices, first, count), self.position.seat, first)


class Rung(NamedTuple):
    """One round of successive halving."""

    part: int  # By its end, one in so many of all the worlds have been played.
    survivors: int  # The most arms that go on.


class SuccessiveHalving(Generic[Arm]):
    """Plays all the arms in a few worlds, and ever fewer of them in ever more.

    `utilities` has a row for each of the `arms` that are left, and a column for each world played.
    """

    def __init__(self, arms: Sequence[Arm]) -> None:
        self.arms = list(arms)
        self.utilities: Array = np.empty((len(self.arms), 0), np.int32)

    def play(self, first: int, count: int) -> Array:
        """The arms' utilities in more worlds."""
        raise NotImplementedError

    def needs(self, rung: Rung) -> bool:
        """Whether the rung could change anything."""
        raise NotImplementedError

    def survivors(self, most: int) -> Sequence[int]:
        """The places of the arms that go on."""
        raise NotImplementedError

    def run(self, worlds: int, rungs: Sequence[Rung]) -> list[Arm]:
        """The arms that are left in the end, in their first order."""
        done = 0
        for rung in rungs:
            if not self.needs(rung):
                continue
            end = max(worlds // rung.part, min(worlds, _FEWEST_WORLDS))
            batches = range(done, end, WORLDS_AT_ONCE)
            more = [self.play(first, min(WORLDS_AT_ONCE, end - first)) for first in batches]
            self.utilities, done = np.concatenate([self.utilities, *more], axis=1), end
            kept = sorted(self.survivors(rung.survivors))
            self.arms, self.utilities = [self.arms[at] for at in kept], self.utilities[kept]
        return self.arms
