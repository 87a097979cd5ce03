"""The routine that answers for a net: features on vectors, then the net in the lanes that ask."""

import functools

import numpy as np

from sim.common.files import source_hash
from sim.compiler import cache
from sim.compiler.internals import Kernel, compile_kernel
from sim.compiler.jit import call_kernel, helper
from sim.compiler.matrices import (
    WIDTH_STEP,
    aligned,
    allocate,
    byte_dot,
    empty_aligned,
    interleave,
    layer_on_features,
    layer_on_units,
    numbers_at,
    release,
    sums_of_units,
)
from sim.compiler.record import LANES
from sim.compiler.routines import Routine
from sim.engine.cards import Cards, card_numbered
from sim.engine.schedule import kernel_of
from sim.engine.tricks.scoring import Game
from sim.games.cards import LONGEST_HAND
from sim.players.learned.features import describe_candidate, describe_context
from sim.players.learned.net import MOST_UNITS, Layers
from sim.players.learned.observation import MOST_FEATURES, FeatureRecord, Observation
from sim.strategies.view import View

# The routine's header: itself, two kernels, and for each product its inputs, width, weights,
# shifts and biases.
_CONTEXT, _CANDIDATE = 1, 2
SUMMARY, _SHARED, OWN, _MIXED, _WORTH, HEADER_END = range(3, 33, 5)
_WIDTH, _WEIGHTS, _BIASES = 1, 2, 4

_ROW, _BATCH, _MOST_CANDIDATES = 2 * LANES, 64, LONGEST_HAND * LANES
_SIZES = {
    "workings": FeatureRecord.size * _ROW,
    "contexts": MOST_FEATURES * LANES,
    "candidates": 64 * _MOST_CANDIDATES,
    "units": _BATCH * MOST_UNITS,
    "mixed": _BATCH * MOST_UNITS,
    "shared": 4 * LANES * MOST_UNITS,
    **dict.fromkeys(["lanes", "best", "zeros", "in turn"], 8 * _BATCH),
    **dict.fromkeys(["starts", "owners", "cards", "logits"], 8 * _MOST_CANDIDATES),
}
# Places in a call's own memory. `LANES_AT` has four times the lane of each decision. The last
# four have an entry for each candidate: where its bytes are, its decision, its number, its logit.
(
    _,
    CONTEXTS,
    CANDIDATES,
    _UNITS,
    _MIXED_UNITS,
    _SHARED_SUMS,
    LANES_AT,
    BEST,
    _ZEROS,
    _IN_TURN,
    STARTS,
    OWNERS,
    CARDS,
    LOGITS,
    _MEMORY,
) = np.cumsum([0, *_SIZES.values()]).tolist()
CARD_BITS = 6
ROOM, COUNTS = _MEMORY + 64, 1024
FEATURES = FeatureRecord.features.row * _ROW
_NUMBER, _WAITING = FeatureRecord.number.row * LANES, FeatureRecord.waiting.row * LANES
_INPUT_ROWS = Observation.size
SOURCE = source_hash("players/learned")


@helper
def on_cache_line(address: int) -> int:
    """The address, rounded up to a multiple of 64."""
    return (address + 63) & -64


@helper
def copy_rows(rows: int, lanes: int, count: int, memory: int) -> None:
    """Copy so many rows to `memory`, and pad a single deal's to whole vectors."""
    given, own = numbers_at(rows, np.int16), numbers_at(memory, np.int16)
    if lanes == LANES:
        for at in range(count * LANES):
            own[at] = given[at]
    else:
        for at in range(count * LANES):
            own[at] = 0
        for row in range(count):
            own[row * LANES] = given[row]


@helper
def _describe(header: int, memory: int) -> tuple[int, int]:
    """List the decisions and their candidates, with their features. Returns how many of each."""
    fields, own = numbers_at(header, np.int64), numbers_at(memory, np.int16)
    lanes, starts = numbers_at(memory + LANES_AT, np.int64), numbers_at(memory + STARTS, np.int64)
    owners, cards = numbers_at(memory + OWNERS, np.int64), numbers_at(memory + CARDS, np.int64)
    interleave(memory + FEATURES, fields[SUMMARY], memory + CONTEXTS)
    decisions = candidates = start = 0
    for lane in range(LANES):
        at = _WAITING + lane
        lanes[decisions] = 4 * lane
        decisions += (own[at] | own[at + LANES] | own[at + 2 * LANES] | own[at + 3 * LANES]) != 0
    for _ in range(LONGEST_HAND):
        more = call_kernel(fields[_CANDIDATE], memory, 1, 0, 0)
        interleave(memory + FEATURES, fields[OWN], memory + CANDIDATES + start)
        for decision in range(decisions):
            number = own[_NUMBER + (lanes[decision] >> 2)]
            starts[candidates], owners[candidates] = start + lanes[decision], decision
            cards[candidates] = number
            candidates += number >= 0
        start += fields[OWN] * LANES
        if not more:
            break
    return decisions, candidates


@helper
def _forward(header: int, memory: int, decisions: int, candidates: int) -> None:
    """Run the net, and leave each candidate's logit in the memory."""
    fields, logits = numbers_at(header, np.int64), numbers_at(memory + LOGITS, np.int64)
    zeros, in_turn = memory + _ZEROS, memory + _IN_TURN
    units, mixed, shared = memory + _UNITS, memory + _MIXED_UNITS, memory + _SHARED_SUMS
    for row in range(_BATCH):
        numbers_at(zeros, np.int64)[row] = 0
        numbers_at(in_turn, np.int64)[row] = row * fields[_SHARED]
    contexts, lanes, biases = memory + CONTEXTS, memory + LANES_AT, fields[SUMMARY + _BIASES]
    layer_on_features(header + 8 * SUMMARY, decisions, contexts, lanes, biases, zeros, units)
    biases = fields[_SHARED + _BIASES]
    sums_of_units(header + 8 * _SHARED, decisions, units, in_turn, biases, zeros, shared)
    for row in range(_BATCH):
        numbers_at(in_turn, np.int64)[row] = row * fields[_MIXED]
    width, biases = fields[_MIXED + _WIDTH], fields[_MIXED + _BIASES]
    for first in range(0, candidates, _BATCH):
        rows = min(candidates - first, _BATCH)
        starts, owners = memory + STARTS + 8 * first, memory + OWNERS + 8 * first
        layer_on_features(
            header + 8 * OWN, rows, memory + CANDIDATES, starts, shared, owners, units
        )
        layer_on_units(header + 8 * _MIXED, rows, units, in_turn, biases, zeros, mixed)
        for row in range(rows):
            total = 0
            for unit in range(0, width, WIDTH_STEP):
                total += byte_dot(mixed + row * width + unit, fields[_WORTH + _WEIGHTS] + unit)
            logits[first + row] = total


def _choose_best(rows: int, lanes: int, header: int, lent: int) -> int:
    """A caller that wants to see the workings lends the memory.

    Returns `COUNTS` × the decisions + the candidates.
    """
    room = 0 if lent else allocate(ROOM)
    memory, answers = lent or on_cache_line(room), numbers_at(rows, np.int16)
    copy_rows(rows, lanes, _INPUT_ROWS, memory)
    decisions = candidates = 0
    any_choice = call_kernel(numbers_at(header, np.int64)[_CONTEXT], memory, 1, 0, 0)
    for lane in range(lanes):
        answers[lane] = numbers_at(memory, np.int16)[_NUMBER + lane] & 63
    if any_choice:
        decisions, candidates = _describe(header, memory)
        _forward(header, memory, decisions, candidates)
    best, owners = numbers_at(memory + BEST, np.int64), numbers_at(memory + OWNERS, np.int64)
    cards, logits = numbers_at(memory + CARDS, np.int64), numbers_at(memory + LOGITS, np.int64)
    for decision in range(decisions):
        best[decision] = -(2**62)
    # The card rides in the low bits, inverted, so that of equal logits the first card wins.
    for at in range(candidates):
        best[owners[at]] = max(best[owners[at]], (logits[at] << CARD_BITS) | (63 - cards[at]))
    for decision in range(decisions):
        answers[numbers_at(memory + LANES_AT, np.int64)[decision] >> 2] = ~best[decision] & 63
    release(room)
    return COUNTS * decisions + candidates


@functools.cache
def _kernel() -> Kernel:
    return compile_kernel(_choose_best, ("best card", SOURCE, cache.ENGINE))


def choice_of(routine: Routine, view: View) -> Cards:
    """The card that a net's routine chooses."""
    return card_numbered(routine(Observation.of(view).rows(_INPUT_ROWS), 63))


def logits_of(routine: Routine, seen: Observation) -> dict[int, int]:
    """In one deal, each candidate's logit, by its number. An only candidate's is 0."""
    rows, memory = (
        np.array(seen.rows(_INPUT_ROWS)).astype(np.int16),
        empty_aligned((ROOM // 8,), np.int64),
    )
    count = routine.run(rows, memory.ctypes.data) % COUNTS
    cards, logits = (memory[at // 8 :][:count].tolist() for at in (CARDS, LOGITS))
    return dict(zip(cards, logits, strict=True)) or {int(rows[0]): 0}


def header_of(layers: Layers, game: Game) -> tuple[list[int], list[np.ndarray]]:
    """The numbers of a routine's header, and the memory that they point to."""
    header, memory = [_kernel().address or 0], list[np.ndarray]()
    header += [
        kernel_of(FeatureRecord.traced, f, game) for f in (describe_context, describe_candidate)
    ]
    summary, joint, mixed, worth = layers
    split = len(summary.biases)
    shared, own = (joint._replace(weights=w) for w in np.split(joint.weights, [split]))
    for weights, biases, shifts, _ in (summary, shared, own, mixed, worth):
        inputs, width = weights.shape
        in_fours = weights.reshape(-1, 4, width).transpose(0, 2, 1)
        memory += [aligned(in_fours), aligned(shifts), aligned(biases)]
        header += [inputs, width, *(each.ctypes.data for each in memory[-3:])]
    return header, memory
