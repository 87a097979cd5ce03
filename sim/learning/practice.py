"""The pupil at the table: it draws each card by the net's worths, and notes what it saw and did."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Iterator

import numpy as np

from sim.common.files import source_hash
from sim.compiler import cache
from sim.compiler.internals import Kernel, compile_kernel
from sim.compiler.jit import call_kernel, helper
from sim.compiler.matrices import allocate, interleave, numbers_at, release
from sim.compiler.record import LANES
from sim.compiler.routines import Routine
from sim.engine.cards import Cards, card_numbered
from sim.engine.schedule import kernel_of
from sim.engine.tricks.scoring import Game
from sim.games.cards import MOST_SEATS
from sim.learning import overview
from sim.learning.notes import CHOSEN, LINE, OPTIONS, SCORES, SEAT, Notes
from sim.learning.overview import Overview, overview_of
from sim.players.learned import choosing
from sim.players.learned.choosing import (
    BEST,
    CANDIDATES,
    CARDS,
    CONTEXTS,
    COUNTS,
    HEADER_END,
    LANES_AT,
    OWN,
    OWNERS,
    ROOM,
    STARTS,
    SUMMARY,
    WORTHS,
    take_in,
)
from sim.players.learned.net import Layers
from sim.players.learned.sight import MOST_FEATURES
from sim.strategies.strategy import Strategy, built_in
from sim.strategies.view import View

# What the routine's header has after the net's part, ending with the addresses of the notes.
(
    _CHOOSE,
    _DESCRIBE,
    _CRITIC_SIZE,
    _SCALE,
    _MOST_DEALS,
    _MOST_STEPS,
    _MOST_OPTIONS,
    _DECISIONS,
    _OPTIONS,
    _STEPS,
    _CONTEXTS,
    _OVERVIEWS,
    _CANDIDATES,
    _STANDS_FOR,
) = range(HEADER_END, HEADER_END + 14)
_TOLD = Overview.features.row
_DEAL, _SEAT, _LUCK, _SCORES = (
    field.row * LANES for field in (Overview.deal, Overview.seat, Overview.luck, Overview.scores)
)
# A call's memory: the overview, its bytes, the chances and the candidates of each decision, and
# what the net works in.
_LIST, _LENGTH = 32, 31  # A decision's list of candidates ends with its length.
_CRITIC = 2 * LANES * Overview.size
_CHANCES = _CRITIC + LANES * MOST_FEATURES
_LISTS = _CHANCES + 8 * _LIST
_NET = _LISTS + 8 * _LIST * LANES
_UNLIKELY = 0.1  # Below this chance, a candidate is noted less often, in proportion.
_SOURCE = source_hash("learning")


@helper
def _note_bytes(source: int, size: int, target: int, place: int) -> None:
    """One lane's, from where `interleave` left them."""
    fours, noted = numbers_at(source, np.int32), numbers_at(target + place * size, np.int32)
    for four in range(size >> 2):
        noted[four] = fours[four * LANES]


@helper
def _draw(header: int, memory: int, decision: int, luck: int) -> int:
    """Work out the candidates' chances, and draw the place of one."""
    own = numbers_at(memory + _LISTS + 8 * _LIST * decision, np.int64)
    chances = numbers_at(memory + _CHANCES, np.float64)
    worths = numbers_at(memory + _NET + WORTHS, np.int64)
    best, total = numbers_at(memory + _NET + BEST, np.int64)[decision] >> 6, 0.0
    for at in range(own[_LENGTH]):
        chances[at] = np.exp((worths[own[at]] - best) / numbers_at(header, np.float64)[_SCALE])
        total += chances[at]
    chosen, left = 0, (luck + 0.5) / 0x10000
    for at in range(own[_LENGTH]):
        chances[at] /= total
        chosen = at if left > 0 else chosen
        left -= chances[at]
    return chosen


@helper
def _note(header: int, memory: int, decision: int, lane: int, chosen: int) -> None:
    net, seen = numbers_at(header, np.int64), numbers_at(memory, np.int16)
    own = numbers_at(memory + _LISTS + 8 * _LIST * decision, np.int64)
    deal = seen[_DEAL + lane] & net[_MOST_DEALS] - 1
    decisions, options = numbers_at(net[_DECISIONS], np.int64), numbers_at(net[_OPTIONS], np.int64)
    if decisions[deal] == net[_MOST_STEPS] or options[deal] + own[_LENGTH] > net[_MOST_OPTIONS]:
        return  # An opponent has broken a rule, and the deal is being played again to say how.
    step = deal * net[_MOST_STEPS] + decisions[deal]
    first = deal * net[_MOST_OPTIONS] + options[deal]
    line, noted = numbers_at(net[_STEPS] + 4 * LINE * step, np.int32), 0
    for at in range(own[_LENGTH]):
        often = numbers_at(memory + _CHANCES, np.float64)[at] / _UNLIKELY
        # Multiples of the golden ratio are as good as a second random number.
        if at == chosen or (seen[_LUCK + lane] + 7919 * at) * 40503 & 0xFFFF < often * 0x10000:
            start = numbers_at(memory + _NET + STARTS, np.int64)[own[at]]
            _note_bytes(
                memory + _NET + CANDIDATES + start, net[OWN], net[_CANDIDATES], first + noted
            )
            numbers_at(net[_STANDS_FOR], np.float32)[first + noted] = 1 / often if often < 1 else 1
            line[CHOSEN] = noted if at == chosen else line[CHOSEN]
            noted += 1
    if noted > 1:
        _note_bytes(memory + _NET + CONTEXTS + 4 * lane, net[SUMMARY], net[_CONTEXTS], step)
        _note_bytes(memory + _CRITIC + 4 * lane, net[_CRITIC_SIZE], net[_OVERVIEWS], step)
        line[SEAT], line[OPTIONS] = seen[_SEAT + lane], noted
        for player in range(MOST_SEATS):
            line[SCORES + player] = seen[_SCORES + player * LANES + lane]
        decisions[deal] += 1
        options[deal] += noted


def _explore(rows: int, lanes: int, header: int, _: int) -> int:
    room = allocate(_NET + ROOM)
    memory, net = room + 63 & -64, numbers_at(header, np.int64)
    take_in(rows, lanes, _TOLD, memory)
    both = call_kernel(net[_CHOOSE], rows, lanes, header, memory + _NET)
    decisions, candidates = divmod(both, COUNTS)
    if decisions:
        call_kernel(net[_DESCRIBE], memory, 1, 0, 0)
        interleave(memory + 2 * LANES * _TOLD, net[_CRITIC_SIZE], memory + _CRITIC)
    lists = numbers_at(memory + _LISTS, np.int64)
    for decision in range(decisions):
        lists[_LIST * decision + _LENGTH] = 0
    for at in range(candidates):
        start = _LIST * numbers_at(memory + _NET + OWNERS, np.int64)[at]
        lists[start + lists[start + _LENGTH]] = at
        lists[start + _LENGTH] += 1
    for decision in range(decisions):
        lane = numbers_at(memory + _NET + LANES_AT, np.int64)[decision] >> 2
        chosen = _draw(header, memory, decision, numbers_at(memory, np.uint16)[_LUCK + lane])
        card = numbers_at(memory + _NET + CARDS, np.int64)[lists[_LIST * decision + chosen]]
        numbers_at(rows, np.int16)[lane] = card
        _note(header, memory, decision, lane, chosen)
    release(room)
    return 0


@functools.cache
def _exploring_kernel() -> Kernel:
    return compile_kernel(_explore, ("explore", _SOURCE, choosing.SOURCE, cache.ENGINE))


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
        header, memory = choosing.header_of(layers, game)
        header = [_exploring_kernel().address or 0, *header[1:], header[0]]
        header += [kernel_of(Overview.traced, overview.describe, game), notes.overviews.shape[2]]
        header += [int(np.float64(layers.worth.scales[0]).view(np.int64))]
        header += [*notes.steps.shape[:2], notes.candidates.shape[1]]
        self._exploring.fill([*header, *(each.ctypes.data for each in notes)])
        self._memory[self._exploring] = memory, notes

    def play_with(self, layers: Layers, game: Game) -> None:
        header, memory = choosing.header_of(layers, game)
        self._playing.fill(header)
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
