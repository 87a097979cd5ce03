"""The routine that answers for a net: features on vectors, then the net in the lanes that ask."""

import functools
from typing import Any

import numpy as np

from sim.common.files import source_hash
from sim.compiler import cache
from sim.compiler.graph import larger
from sim.compiler.internals import Kernel, compile_kernel
from sim.compiler.jit import call_kernel, helper
from sim.compiler.matrices import aligned, empty_aligned
from sim.compiler.matrices.byte_layers import (
    MOST_UNITS,
    PRODUCT,
    byte_layer,
    interleave,
    last_layers,
    place_of_best,
    write_ramp,
)
from sim.compiler.record import LANES
from sim.compiler.routines import Routine, address_of, numbers_at, on_stack, record_at
from sim.engine.cards import NO_CARDS, Cards, none, where
from sim.engine.schedule import kernel_of
from sim.engine.tricks.scoring import Game
from sim.games.cards import LONGEST_HAND, WHOLE_SUIT
from sim.players.learned.features import constants_of, describe_candidate, describe_context, padded
from sim.players.learned.house import WatchedPassRules
from sim.players.learned.net import Layer, Layers
from sim.players.learned.observation import MOST_FEATURES, FeatureRecord, Observation
from sim.strategies.view import View, is_delegated, moment_of

# The joint layer is two products: one that a decision's candidates share, and each one's own.
HEADER = np.dtype(
    [(name, np.int64) for name in ("routine", "describe_context", "describe_candidate")]
    + [(name, PRODUCT) for name in ("summary", "shared", "own", "mixed", "worth")]
)
_BATCH, _MOST_CANDIDATES, _MOST_OWN_INPUTS = LANES, LONGEST_HAND * LANES, 64
# All that one call works in.
WORK = np.dtype(
    [
        ("rows", np.int16, FeatureRecord.size * LANES),
        ("contexts", np.uint8, MOST_FEATURES * LANES),
        ("candidates", np.uint8, _MOST_OWN_INPUTS * _MOST_CANDIDATES),
        ("shared", np.int32, LANES * MOST_UNITS),
        ("units", np.uint8, _BATCH * MOST_UNITS),
        # For each decision: where its features start, which is four times its lane.
        ("places", np.uint32, 32),
        # For each candidate, decision by decision: where its features start, and its decision.
        *((name, np.uint32, _MOST_CANDIDATES + 32) for name in ("starts", "owners")),
        ("logits", np.int32, _MOST_CANDIDATES + 32),
        ("decisions", np.int64),
        ("count", np.int64),
    ]
)
_FEATURES, NUMBERS, CANDIDATES, _PICKS, _ANSWER = (
    getattr(FeatureRecord, name).row * LANES
    for name in ("features", "numbers", "candidates", "picks", "answer")
)
_INPUT_ROWS, _PICKED = Observation.size, -(2**25)  # No logit is as low.
SOURCE = source_hash("players/learned")


@helper
def copy_rows(rows: int, lanes: int, count: int, own: np.ndarray) -> None:
    """Copy so many rows, and pad a single deal's to whole vectors."""
    given = numbers_at(rows, np.int16)
    if lanes == LANES:
        for at in range(count * LANES):
            own[at] = given[at]
    else:
        for at in range(count * LANES):
            own[at] = 0
        for row in range(count):
            own[row * LANES] = given[row]


@helper
def _describe(net: Any, work: Any) -> None:
    """Work out the features of the candidates, one in each lane at a time."""
    rows, features = work.rows, address_of(work.rows) + 2 * _FEATURES
    interleave(features, net.summary.inputs, address_of(work.contexts))
    for turn in range(LONGEST_HAND):
        more = call_kernel(net.describe_candidate, address_of(rows), 1, 0, turn)
        start = turn * net.own.inputs * LANES
        interleave(features, net.own.inputs, address_of(work.candidates) + start)
        if not more:
            break


@helper
def _list_candidates(net: Any, work: Any) -> None:
    """Each lane writes more than it can have, which is quicker, and keeps those that it has."""
    starts, owners, places = address_of(work.starts), address_of(work.owners), work.places
    decisions = count = 0
    write_ramp(address_of(places), 0, 0)  # What a tile reads past the end must be valid too.
    for lane in range(LANES):
        places[decisions] = 4 * lane
        write_ramp(starts + 4 * count, 4 * lane, net.own.inputs * LANES)
        write_ramp(owners + 4 * count, decisions, 0)
        count += work.rows[CANDIDATES + lane]
        decisions += work.rows[CANDIDATES + lane] > 0
    write_ramp(starts + 4 * count, 0, 0)
    write_ramp(owners + 4 * count, 0, 0)
    work.decisions, work.count = decisions, count


@helper
def _forward(net: Any, work: Any) -> None:
    """Run the net, and leave each candidate's logit in `work`."""
    units, shared, places = work.units, work.shared, address_of(work.places)
    byte_layer(units, net.summary, work.contexts, work.decisions, places, None, None)
    byte_layer(shared, net.shared, units, work.decisions, None, None, None)
    for first in range(0, work.count, _BATCH):
        count, logits = min(work.count - first, _BATCH), address_of(work.logits) + 4 * first
        starts, owners = address_of(work.starts) + 4 * first, address_of(work.owners) + 4 * first
        byte_layer(units, net.own, work.candidates, count, starts, shared, owners)
        last_layers(logits, net.mixed, units, count, net.worth.weights)


@helper
def _pick_best(work: Any) -> None:
    rows, first = work.rows, address_of(work.logits)
    for decision in range(work.decisions):
        lane = work.places[decision] >> 2
        for left in range(rows[_PICKS + lane], 0, -1):
            turn = place_of_best(first, rows[CANDIDATES + lane])
            if left > 1:  # The next decision's read would have to wait for a needless write.
                numbers_at(first, np.int32)[turn] = _PICKED
            card = rows[NUMBERS + turn * LANES + lane]
            rows[_ANSWER + (card >> 4) * LANES + lane] |= 1 << (card & 15)
        first += 4 * rows[CANDIDATES + lane]


def _choose_best(rows: int, lanes: int, header: int, lent: int) -> int:
    """Returns whether the net was needed.

    A caller that would choose for itself lends a `WORK`, and finds the logits there.
    """
    given, asked = numbers_at(rows, np.int16), 0
    for lane in range(lanes):
        asked |= given[lane]
    if not asked:
        return 0
    net, work = record_at(header, HEADER), record_at(lent or on_stack(WORK), WORK)
    copy_rows(rows, lanes, _INPUT_ROWS, work.rows)
    any_choice = call_kernel(net.describe_context, address_of(work.rows), 1, 0, 0)
    if any_choice:
        _describe(net, work)
        _list_candidates(net, work)
        _forward(net, work)
        if not lent:
            _pick_best(work)
    for suit in range(4):
        for lane in range(lanes):
            given[suit * lanes + lane] = work.rows[_ANSWER + suit * LANES + lane]
    return any_choice


@functools.cache
def _kernel() -> Kernel:
    return compile_kernel(_choose_best, ("best card", SOURCE, cache.ENGINE))


def answer_of(routine: Routine, arguments: Any, *, single: bool) -> Cards:
    return Cards(routine(arguments, 4, WHOLE_SUIT), single=single)


def choice_of(routine: Routine, view: View, *, whole_pass: bool = False) -> Cards:
    """The cards that a net's routine chooses."""
    if whole_pass and view.passing:
        return _of_whole_pass(routine, view)
    return answer_of(routine, Observation.of(view).rows(_INPUT_ROWS), single=True)


def _of_whole_pass(routine: Routine, view: View) -> Cards:
    """All at one look. Whoever wants to see each card gets the same ones, one at a time."""
    seen, rules = Observation.of(view), moment_of(view).game.rules
    if not is_delegated(view) and not isinstance(rules, WatchedPassRules):
        seen.picks = larger(view.to_pass, 1)
        return answer_of(routine, seen.rows(_INPUT_ROWS), single=False)
    first = Observation.of(view)
    first.legal, first.passed = view.hand, NO_CARDS
    first.picks = first.to_pass = rules.pass_cards
    own_pass = answer_of(routine, first.rows(_INPUT_ROWS), single=False)
    # It takes a second look only after a card that it would not have passed.
    on_course = none(view.passed - own_pass)
    seen.passed = where(on_course, NO_CARDS, view.passed)
    seen.to_pass = where(on_course, rules.pass_cards, view.to_pass)
    return answer_of(routine, seen.rows(_INPUT_ROWS), single=True)


def logits_of(routine: Routine, seen: Observation) -> dict[int, int]:
    """In one deal, each candidate's logit, by its mask. An only candidate's is 0."""
    rows, work = np.array(seen.rows(_INPUT_ROWS)).astype(np.int16), empty_aligned((), WORK)
    if not routine.run(rows, work.ctypes.data):
        return {int(rows[:4].view("<u8")[0]): 0}
    count = work["count"]
    cards, logits = work["rows"][NUMBERS::LANES][:count].tolist(), work["logits"][:count].tolist()
    return {1 << card: logit for card, logit in zip(cards, logits, strict=True)}


def _pruned(layer: Layer, constants: list[int | None]) -> tuple[Layer, tuple[int, ...]]:
    """The same layer on only the features that have weights and can vary, and their places."""
    weights = layer.weights[: len(constants)]
    places = [at for at, fixed in enumerate(constants) if fixed is None and weights[at].any()]
    biases = layer.biases + np.array([fixed or 0 for fixed in constants], np.int32) @ weights
    kept = np.pad(weights[places], [(0, padded(len(places)) - len(places)), (0, 0)])
    return layer._replace(weights=kept, biases=biases), tuple(places)


def header_of(
    layers: Layers, game: Game, *, prune: bool = True
) -> tuple[list[int], list[np.ndarray]]:
    """The numbers of a `HEADER`, and the memory that they point to."""
    summary, joint, mixed, worth = layers
    split = len(summary.biases)
    shared, own = (joint._replace(weights=w) for w in np.split(joint.weights, [split]))
    of_context, of_candidate = constants = constants_of(game)
    context, candidate = (tuple(range(len(each))) for each in constants)
    if prune:
        summary, context = _pruned(summary, of_context)
        own, candidate = _pruned(own, of_candidate)
    shared = shared._replace(biases=own.biases)
    header, memory = [_kernel().address or 0], list[np.ndarray]()
    header.append(kernel_of(FeatureRecord.traced, describe_context, game, context))
    header.append(kernel_of(FeatureRecord.traced, describe_candidate, game, candidate))
    for weights, biases, shifts, _ in (summary, shared, own, mixed, worth):
        inputs, width = weights.shape
        in_fours = weights.reshape(-1, 4, width).transpose(0, 2, 1)
        memory += [aligned(in_fours), aligned(shifts), aligned(biases)]
        header += [inputs, width, *(each.ctypes.data for each in memory[-3:])]
    return header, memory
