"""The actor: it samples each card from the policy, and records the decision in the buffer."""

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
from sim.learning import critic_input
from sim.learning.buffer import CHOSEN, OPTIONS, SCORES, SEAT, STEP_SIZE, RolloutBuffer
from sim.learning.critic_input import CriticInput, critic_input_of
from sim.players.learned import choosing
from sim.players.learned.choosing import (
    BEST,
    CANDIDATES,
    CARD_BITS,
    CARDS,
    CONTEXTS,
    COUNTS,
    HEADER_END,
    LANES_AT,
    LOGITS,
    OWN,
    OWNERS,
    ROOM,
    STARTS,
    SUMMARY,
    copy_rows,
    on_cache_line,
)
from sim.players.learned.net import Layers
from sim.players.learned.observation import MOST_FEATURES
from sim.strategies.strategy import Strategy, built_in
from sim.strategies.view import View

# What the routine's header has after the net's part, ending with the addresses of the buffer.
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
    _CRITIC_INPUTS,
    _CANDIDATES,
    _SAMPLE_WEIGHTS,
) = range(HEADER_END, HEADER_END + 14)
_INPUT_ROWS = CriticInput.features.row
_DEAL, _SEAT, _RANDOM_BITS, _SCORES = (
    field.row * LANES
    for field in (CriticInput.deal, CriticInput.seat, CriticInput.random_bits, CriticInput.scores)
)
# A call's memory: the critic's input, its bytes, each decision's chances and candidates, and
# what the net works in.
_LIST, _LENGTH = 32, 31  # A decision's list of candidates ends with its length.
_CRITIC = 2 * LANES * CriticInput.size
_CHANCES = _CRITIC + LANES * MOST_FEATURES
_LISTS = _CHANCES + 8 * _LIST
_NET = _LISTS + 8 * _LIST * LANES
_UNLIKELY = 0.1  # Below this chance, a candidate is recorded less often, in proportion.
_SOURCE = source_hash("learning")


@helper
def _record_bytes(source: int, size: int, target: int, place: int) -> None:
    """One lane's, from where `interleave` left them."""
    fours, recorded = numbers_at(source, np.int32), numbers_at(target + place * size, np.int32)
    for four in range(size >> 2):
        recorded[four] = fours[four * LANES]


@helper
def _sample(header: int, memory: int, decision: int, random_bits: int) -> int:
    """Work out the candidates' chances, and draw the place of one."""
    own = numbers_at(memory + _LISTS + 8 * _LIST * decision, np.int64)
    chances = numbers_at(memory + _CHANCES, np.float64)
    logits = numbers_at(memory + _NET + LOGITS, np.int64)
    best, total = numbers_at(memory + _NET + BEST, np.int64)[decision] >> CARD_BITS, 0.0
    for at in range(own[_LENGTH]):
        chances[at] = np.exp((logits[own[at]] - best) / numbers_at(header, np.float64)[_SCALE])
        total += chances[at]
    chosen, left = 0, (random_bits + 0.5) / 0x10000
    for at in range(own[_LENGTH]):
        chances[at] /= total
        chosen = at if left > 0 else chosen
        left -= chances[at]
    return chosen


@helper
def _another_fraction(random_bits: int, candidate: int) -> float:
    """A second random number for each candidate, from 0 to 1, by Fibonacci hashing."""
    prime, golden_ratio = 7919, 40503  # The second is in units of 2⁻¹⁶.
    return (((random_bits + prime * candidate) * golden_ratio) & 0xFFFF) / 0x10000


@helper
def _record_decision(header: int, memory: int, decision: int, lane: int, chosen: int) -> None:
    fields, seen = numbers_at(header, np.int64), numbers_at(memory, np.int16)
    own = numbers_at(memory + _LISTS + 8 * _LIST * decision, np.int64)
    deal = seen[_DEAL + lane] & (fields[_MOST_DEALS] - 1)
    decisions, options = (
        numbers_at(fields[_DECISIONS], np.int64),
        numbers_at(fields[_OPTIONS], np.int64),
    )
    if (
        decisions[deal] == fields[_MOST_STEPS]
        or options[deal] + own[_LENGTH] > fields[_MOST_OPTIONS]
    ):
        return  # An opponent has broken a rule, and the deal is being played again to say how.
    step = deal * fields[_MOST_STEPS] + decisions[deal]
    first = deal * fields[_MOST_OPTIONS] + options[deal]
    row, recorded = numbers_at(fields[_STEPS] + 4 * STEP_SIZE * step, np.int32), 0
    for at in range(own[_LENGTH]):
        keep_chance = numbers_at(memory + _CHANCES, np.float64)[at] / _UNLIKELY
        if at == chosen or _another_fraction(seen[_RANDOM_BITS + lane], at) < keep_chance:
            start = numbers_at(memory + _NET + STARTS, np.int64)[own[at]]
            _record_bytes(
                memory + _NET + CANDIDATES + start,
                fields[OWN],
                fields[_CANDIDATES],
                first + recorded,
            )
            numbers_at(fields[_SAMPLE_WEIGHTS], np.float32)[first + recorded] = (
                1 / keep_chance if keep_chance < 1 else 1
            )
            row[CHOSEN] = recorded if at == chosen else row[CHOSEN]
            recorded += 1
    if recorded > 1:
        _record_bytes(memory + _NET + CONTEXTS + 4 * lane, fields[SUMMARY], fields[_CONTEXTS], step)
        _record_bytes(
            memory + _CRITIC + 4 * lane, fields[_CRITIC_SIZE], fields[_CRITIC_INPUTS], step
        )
        row[SEAT], row[OPTIONS] = seen[_SEAT + lane], recorded
        for player in range(MOST_SEATS):
            row[SCORES + player] = seen[_SCORES + player * LANES + lane]
        decisions[deal] += 1
        options[deal] += recorded


def _explore(rows: int, lanes: int, header: int, _: int) -> int:
    room = allocate(_NET + ROOM)
    memory, fields = on_cache_line(room), numbers_at(header, np.int64)
    copy_rows(rows, lanes, _INPUT_ROWS, memory)
    both = call_kernel(fields[_CHOOSE], rows, lanes, header, memory + _NET)
    decisions, candidates = divmod(both, COUNTS)
    if decisions:
        call_kernel(fields[_DESCRIBE], memory, 1, 0, 0)
        interleave(memory + 2 * LANES * _INPUT_ROWS, fields[_CRITIC_SIZE], memory + _CRITIC)
    lists = numbers_at(memory + _LISTS, np.int64)
    for decision in range(decisions):
        lists[_LIST * decision + _LENGTH] = 0
    for at in range(candidates):
        start = _LIST * numbers_at(memory + _NET + OWNERS, np.int64)[at]
        lists[start + lists[start + _LENGTH]] = at
        lists[start + _LENGTH] += 1
    for decision in range(decisions):
        lane = numbers_at(memory + _NET + LANES_AT, np.int64)[decision] >> 2
        chosen = _sample(
            header, memory, decision, numbers_at(memory, np.uint16)[_RANDOM_BITS + lane]
        )
        card = numbers_at(memory + _NET + CARDS, np.int64)[lists[_LIST * decision + chosen]]
        numbers_at(rows, np.int16)[lane] = card
        _record_decision(header, memory, decision, lane, chosen)
    release(room)
    return 0


@functools.cache
def _exploring_kernel() -> Kernel:
    return compile_kernel(_explore, ("explore", _SOURCE, choosing.SOURCE, cache.ENGINE))


class Actor:
    """Two strategies whose weights can change without compiling again.

    `explorer` fills `buffer`, and `player` takes the best card.
    """

    def __init__(self, number: int) -> None:
        self._exploring, self._playing = Routine(f"explorer_{number}"), Routine(f"policy_{number}")
        self._memory: dict[Routine, object] = {}

        def explore(view: View) -> Cards:
            return card_numbered(self._exploring(critic_input_of(view).rows(_INPUT_ROWS), 63))

        def play(view: View) -> Cards:
            return choosing.choice_of(self._playing, view)

        self.explorer: Strategy = built_in("explorer", 1, explore, explore)
        self.player: Strategy = built_in("policy", 1, play, play)

    def explore_with(self, layers: Layers, game: Game, buffer: RolloutBuffer) -> None:
        """The buffer holds a power of two of deals, each at the place of its number's low bits."""
        header, memory = choosing.header_of(layers, game)
        header = [_exploring_kernel().address or 0, *header[1:], header[0]]
        header += [
            kernel_of(CriticInput.traced, critic_input.describe, game),
            buffer.critic_inputs.shape[2],
        ]
        header += [int(np.float64(layers.worth.scales[0]).view(np.int64))]
        header += [*buffer.steps.shape[:2], buffer.candidates.shape[1]]
        self._exploring.fill([*header, *(each.ctypes.data for each in buffer)])
        self._memory[self._exploring] = memory, buffer

    def play_with(self, layers: Layers, game: Game) -> None:
        header, memory = choosing.header_of(layers, game)
        self._playing.fill(header)
        self._memory[self._playing] = memory


_free_actors: list[Actor] = []
_numbers, _actors_lock = itertools.count(), threading.Lock()


@contextlib.contextmanager
def free_actor() -> Iterator[Actor]:
    """One that no other training in this process is using."""
    with _actors_lock:
        actor = _free_actors.pop() if _free_actors else Actor(next(_numbers))
    try:
        yield actor
    finally:
        _free_actors.append(actor)
