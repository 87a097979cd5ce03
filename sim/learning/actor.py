"""The actor: it samples each card from the policy, and records the decision in the buffer."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.common.files import source_hash
from sim.compiler import cache
from sim.compiler.internals import Kernel, compile_kernel
from sim.compiler.jit import call_kernel, helper
from sim.compiler.matrices.byte_layers import interleave, place_of_best
from sim.compiler.record import LANES
from sim.compiler.routines import Routine, address_of, numbers_at, on_stack, record_at
from sim.engine.cards import Cards
from sim.engine.schedule import as_constants, kernel_of
from sim.engine.tricks.scoring import Game
from sim.games.cards import LONGEST_HAND, MOST_SEATS
from sim.learning import critic_input
from sim.learning.buffer import CHOSEN, OPTIONS, SCORES, SEAT, STEP_SIZE, UNLIKELY, RolloutBuffer
from sim.learning.critic_input import CriticInput, critic_input_of
from sim.players.learned import choosing
from sim.players.learned.choosing import CANDIDATES, HEADER, NUMBERS, WORK, answer_of, copy_rows
from sim.players.learned.net import Layers
from sim.players.learned.observation import MOST_FEATURES
from sim.strategies.strategy import Strategy, built_in
from sim.strategies.view import View

_HEADER = np.dtype(
    [("net", HEADER)]
    + [(name, np.int64) for name in ("choose", "describe", "critic_size")]
    + [(name, np.int64) for name in ("most_deals", "most_steps", "most_options")]
    + [(name, np.int64) for name in RolloutBuffer._fields]  # Their addresses.
    + [(name, np.float64) for name in ("scale", "unlikely")]
)
_WORK = np.dtype(
    [
        ("rows", np.int16, CriticInput.size * LANES),
        ("critic_inputs", np.uint8, MOST_FEATURES * LANES),
        ("chances", np.float64, LONGEST_HAND),  # Of one decision's candidates.
    ]
)
_INPUT_ROWS = CriticInput.features.row
_DEAL, _SEAT, _RANDOM_BITS, _SCORES = (
    field.row * LANES
    for field in (CriticInput.deal, CriticInput.seat, CriticInput.random_bits, CriticInput.scores)
)
_LEAST_CHANCE = 1e-30  # Of those recorded, which are not to be denormal.
_SOURCE = source_hash("learning")


@helper
def _record_bytes(source: int, size: int, target: int, place: int) -> None:
    """One lane's, from where `interleave` left them."""
    fours, recorded = numbers_at(source, np.int32), numbers_at(target + place * size, np.int32)
    for four in range(size >> 2):
        recorded[four] = fours[four * LANES]


@helper
def _sample(chances: np.ndarray, logits: int, length: int, scale: float, random_bits: int) -> int:
    """Work out the candidates' chances from the logits at an address, and draw the place of one."""
    own, total = numbers_at(logits, np.int32), 0.0
    best = own[place_of_best(logits, length)]
    for at in range(length):
        chances[at] = np.exp((own[at] - best) / scale)
        total += chances[at]
    chosen, left = 0, (random_bits + 0.5) / 0x10000
    for at in range(length):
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
def _record_decision(header: Any, work: Any, net: Any, lane: int, chosen: int) -> None:
    seen, length = work.rows, net.rows[CANDIDATES + lane]
    deal = seen[_DEAL + lane] & (header.most_deals - 1)
    decisions, options = (
        numbers_at(header.decisions, np.int64),
        numbers_at(header.options, np.int64),
    )
    if decisions[deal] == header.most_steps or options[deal] + length > header.most_options:
        return  # An opponent has broken a rule, and the deal is being played again to say how.
    step = deal * header.most_steps + decisions[deal]
    first = deal * header.most_options + options[deal]
    row, recorded = numbers_at(header.steps + 4 * STEP_SIZE * step, np.int32), 0
    for at in range(length):
        chance, fraction = work.chances[at], _another_fraction(seen[_RANDOM_BITS + lane], at)
        if at == chosen or fraction * header.unlikely <= chance:
            start = address_of(net.candidates) + at * header.net.own.inputs * LANES + 4 * lane
            _record_bytes(start, header.net.own.inputs, header.candidates, first + recorded)
            numbers_at(header.chances, np.float32)[first + recorded] = max(chance, _LEAST_CHANCE)
            row[CHOSEN] = recorded if at == chosen else row[CHOSEN]
            recorded += 1
    if recorded > 1:
        context, critic = address_of(net.contexts), address_of(work.critic_inputs)
        _record_bytes(context + 4 * lane, header.net.summary.inputs, header.contexts, step)
        _record_bytes(critic + 4 * lane, header.critic_size, header.critic_inputs, step)
        row[SEAT], row[OPTIONS] = seen[_SEAT + lane], recorded
        for player in range(MOST_SEATS):
            row[SCORES + player] = seen[_SCORES + player * LANES + lane]
        decisions[deal] += 1
        options[deal] += recorded


def _explore(rows: int, lanes: int, address: int, _: int) -> int:
    header, work, lent = (
        record_at(address, _HEADER),
        record_at(on_stack(_WORK), _WORK),
        on_stack(WORK),
    )
    copy_rows(rows, lanes, _INPUT_ROWS, work.rows)
    if not call_kernel(header.choose, rows, lanes, address, lent):
        return 0
    net, seen, answers = record_at(lent, WORK), address_of(work.rows), numbers_at(rows, np.int16)
    call_kernel(header.describe, seen, 1, 0, 0)
    interleave(seen + 2 * LANES * _INPUT_ROWS, header.critic_size, address_of(work.critic_inputs))
    logits = address_of(net.logits)
    for decision in range(net.decisions):
        lane = net.places[decision] >> 2
        length, random_bits = net.rows[CANDIDATES + lane], work.rows[_RANDOM_BITS + lane] & 0xFFFF
        chosen = _sample(work.chances, logits, length, header.scale, random_bits)
        card, logits = net.rows[NUMBERS + chosen * LANES + lane], logits + 4 * length
        for suit in range(4):
            answers[suit * lanes + lane] = (suit == card >> 4) << (card & 15)
        _record_decision(header, work, net, lane, chosen)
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
            return answer_of(self._exploring, critic_input_of(view).rows(_INPUT_ROWS), single=True)

        def play(view: View) -> Cards:
            return choosing.choice_of(self._playing, view)

        self.explorer: Strategy = built_in("explorer", 1, explore, explore)
        self.player: Strategy = built_in("policy", 1, play, play)

    def explore_with(
        self, layers: Layers, game: Game, buffer: RolloutBuffer, unlikely: float = UNLIKELY
    ) -> None:
        """The buffer holds a power of two of deals, each at the place of its number's low bits."""
        (choose, *net), memory = choosing.header_of(layers, game, prune=False)
        header = [_exploring_kernel().address or 0, *net, choose]
        header.append(kernel_of(CriticInput.traced, critic_input.describe, game))
        header += [buffer.critic_inputs.shape[2], *buffer.steps.shape[:2], buffer.chances.shape[1]]
        header += [each.ctypes.data for each in buffer]
        header += as_constants([float(layers.worth.scales[0]), float(unlikely)]).tolist()
        self._exploring.fill(header)
        self._memory[self._exploring] = memory, buffer

    def play_with(self, layers: Layers, game: Game) -> None:
        header, memory = choosing.header_of(layers, game, prune=False)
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
