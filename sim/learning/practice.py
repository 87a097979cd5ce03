"""The pupil at the table: it draws each card by the net's worths, and notes what it saw and did."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba.core.ccallback import CFunc

from sim.common.files import source_hash
from sim.compiler import cache
from sim.compiler.jit import call_kernel, compile_kernel, inlined
from sim.compiler.matrices import allocate, interleave, numbers_at, release
from sim.compiler.record import LANES
from sim.compiler.routines import Routine
from sim.engine.cards import Cards, card_numbered
from sim.engine.schedule import kernel_of
from sim.engine.tricks.scoring import Game
from sim.games.cards import MOST_SEATS
from sim.learning import overview
from sim.learning.gradients import CHOSEN, OPTIONS, SCORES, SEAT
from sim.learning.overview import Overview, overview_of
from sim.players.learned import choosing
from sim.players.learned.choosing import (
    CANDIDATES,
    CARDS,
    CONTEXTS,
    LANES_AT,
    OWN,
    OWNERS,
    ROOM,
    STARTS,
    SUMMARY,
    TABLE_END,
    WORTHS,
    take_in,
    weigh_all,
)
from sim.players.learned.features import sizes_of
from sim.players.learned.net import Layers
from sim.players.learned.sight import MOST_FEATURES, Sight
from sim.strategies.strategy import Strategy, built_in
from sim.strategies.view import View

_LINE = SCORES + MOST_SEATS
# What the routine's table has after the net's part. The notes' arrays follow.
_DESCRIBE, _CRITIC_SIZE, _SCALE, _DEALS, _STEPS, _OPTIONS, _NOTES = range(TABLE_END, TABLE_END + 7)
_SIGHT, _TOLD = Sight.size, Overview.features.row
_DEAL, _SEAT, _LUCK, _SCORES = (
    field.row * LANES for field in (Overview.deal, Overview.seat, Overview.luck, Overview.scores)
)
_OVERVIEW, _CRITIC_BYTES = 2 * LANES * Overview.size, LANES * MOST_FEATURES
_SOURCE = source_hash("learning")


class Notes(NamedTuple):
    """By deal, and then by decision or by candidate."""

    counts: np.ndarray  # Of decisions, and of candidates.
    steps: np.ndarray
    contexts: np.ndarray
    overviews: np.ndarray
    candidates: np.ndarray

    @classmethod
    def empty(cls, game: Game, deals: int) -> "Notes":
        hand, passed = game.shape.hand, game.rules.pass_cards
        steps = game.seats * (hand + passed)
        options = game.seats * hand * (hand + 1 + 2 * passed) // 2
        context, candidate = sizes_of(game)
        return cls(
            np.zeros((deals, 2), np.int32),
            np.zeros((deals, steps, _LINE), np.int32),
            np.zeros((deals, steps, context), np.uint8),
            np.zeros((deals, steps, overview.size_of(game)), np.uint8),
            np.zeros((deals, options, candidate), np.uint8),
        )

    def of_deals(self, first: int, count: int) -> "Notes":
        start = first % len(self.counts)
        return Notes(*(each[start : start + count] for each in self))


@inlined
def _note_bytes(source: int, size: int, target: int, place: int) -> None:
    """One lane's, from where `interleave` left them."""
    fours, noted = numbers_at(source, np.int32), numbers_at(target + place * size, np.int32)
    for four in range(size >> 2):
        noted[four] = fours[four * LANES]


@inlined
def _drawn(worths: np.ndarray, scale: float, luck: float) -> int:
    """A place by the softmax of the worths."""
    best, total = worths.max(), 0.0
    for at in range(len(worths)):
        total += np.exp((worths[at] - best) / scale)
        worths[at] = total
    for at in range(len(worths) - 1):
        if luck * total < worths[at]:
            return at
    return len(worths) - 1


def _explore(rows: int, lanes: int, table: int, _: int) -> int:
    room = allocate(ROOM + _OVERVIEW + _CRITIC_BYTES)
    whole = room + 63 & -64
    critic, memory = whole + _OVERVIEW, whole + _OVERVIEW + _CRITIC_BYTES
    net, seen = numbers_at(table, np.int64), numbers_at(whole, np.int16)
    take_in(rows, lanes, _TOLD, whole)
    take_in(rows, lanes, _SIGHT, memory)
    decisions, candidates = weigh_all(rows, lanes, table, memory)
    if decisions:
        call_kernel(net[_DESCRIBE], whole, 1, 0, 0)
        interleave(whole + 2 * LANES * _TOLD, net[_CRITIC_SIZE], critic)
    owners, places, worths = numbers_at(memory + OWNERS, np.int64), np.empty(32, np.int64), np.empty(32)
    for decision in range(decisions):
        start = numbers_at(memory + LANES_AT, np.int64)[decision]
        lane, options = start >> 2, 0
        deal = seen[_DEAL + lane] & net[_DEALS] - 1
        counts = numbers_at(net[_NOTES] + 8 * deal, np.int32)
        for at in range(decision, candidates):
            if owners[at] == decision:
                source = memory + CANDIDATES + numbers_at(memory + STARTS, np.int64)[at]
                place = deal * net[_OPTIONS] + counts[1] + options
                _note_bytes(source, net[OWN], net[_NOTES + 4], place)
                places[options], worths[options] = at, numbers_at(memory + WORTHS, np.int64)[at]
                options += 1
        luck = ((seen[_LUCK + lane] & 0xFFFF) + 0.5) / 0x10000
        chosen = _drawn(worths[:options], numbers_at(table, np.float64)[_SCALE], luck)
        numbers_at(rows, np.int16)[lane] = numbers_at(memory + CARDS, np.int64)[places[chosen]]

        step = deal * net[_STEPS] + counts[0]
        _note_bytes(memory + CONTEXTS + start, net[SUMMARY], net[_NOTES + 2], step)
        _note_bytes(critic + start, net[_CRITIC_SIZE], net[_NOTES + 3], step)
        line = numbers_at(net[_NOTES + 1] + 4 * _LINE * step, np.int32)
        line[SEAT], line[OPTIONS], line[CHOSEN] = seen[_SEAT + lane], options, chosen
        for player in range(MOST_SEATS):
            line[SCORES + player] = seen[_SCORES + player * LANES + lane]
        counts[0] += 1
        counts[1] += options
    release(room)
    return 0


@functools.cache
def _exploring_kernel() -> CFunc:
    return compile_kernel(_explore, ("explore", _SOURCE, cache.KIT, cache.ENGINE))


class Desk:
    """Two strategies whose weights can change without compiling again.

    `explorer` fills `notes`, and `player` takes the best card.
    """

    def __init__(self, number: int) -> None:
        self._exploring, self._playing = Routine(f"explorer_{number}"), Routine(f"pupil_{number}")
        self._memory: dict[Routine, object] = {}

        def explore(view: View) -> Cards:
            return card_numbered(self._exploring(overview_of(view).rows(_TOLD), 63))

        def play(view: View) -> Cards:
            return choosing.choice_of(self._playing, view)

        self.explorer: Strategy = built_in("explorer", 1, explore, explore)
        self.player: Strategy = built_in("pupil", 1, play, play)

    def explore_with(self, layers: Layers, game: Game, notes: Notes) -> None:
        """The notes hold a power of two of deals, each at the place of its number's low bits."""
        table, memory = choosing.table_of(_exploring_kernel().address, layers, game)
        table += [kernel_of(Overview.traced, overview.describe, game), notes.overviews.shape[2]]
        table += [int(np.float64(layers.worth.scales[0]).view(np.int64))]
        table += [*notes.steps.shape[:2], notes.candidates.shape[1]]
        self._exploring.fill([*table, *(each.ctypes.data for each in notes)])
        self._memory[self._exploring] = memory, notes

    def play_with(self, layers: Layers, game: Game) -> None:
        table, memory = choosing.table_of(choosing.best_card_kernel().address, layers, game)
        self._playing.fill(table)
        self._memory[self._playing] = memory


_free_desks: list[Desk] = []
_numbers, _choosing_a_desk = itertools.count(), threading.Lock()


@contextlib.contextmanager
def free_desk() -> Iterator[Desk]:
    """One that no other training in this process is using."""
    with _choosing_a_desk:
        desk = _free_desks.pop() if _free_desks else Desk(next(_numbers))
    try:
        yield desk
    finally:
        _free_desks.append(desk)
