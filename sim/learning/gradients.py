"""The net and its critic in floats, and which way their weights should move after some deals.

A layer is a matrix with a row for each input, and a last one for the biases.
"""

from typing import NamedTuple

import numpy as np

from sim.compiler.jit import compiled
from sim.compiler.matrices import (
    empty_aligned,
    multiply,
    multiply_gated,
    multiply_rectified,
    multiply_row,
)
from sim.learning.notes import CHOSEN, OPTIONS, SCORES, SEAT, Floats, Notes
from sim.players.learned.net import MOST_UNITS

_MOST_ROWS = 8192  # More than the candidates in the deals of one call.
_ROOM = _MOST_ROWS * MOST_UNITS
MOST_DEALS = 8  # In one call. With more, the matrices would not stay in the processor's cache.
_FIRST, _IN_TURN = np.zeros(_MOST_ROWS, np.int64), np.arange(_MOST_ROWS, dtype=np.int64)
_ONES, _ZEROS = np.ones((1, _MOST_ROWS), np.float32), np.zeros((1, _MOST_ROWS), np.float32)


class Weights(NamedTuple):
    """Of the last layers' units, the net uses one, and the critic one for each player.

    The others' weights must be zero. The biases of `own` are not used.
    """

    summary: Floats
    shared: Floats  # From the summary to the joint layer,
    own: Floats  # and from the candidate.
    mixed: Floats
    worth: Floats
    critic_first: Floats
    critic_second: Floats
    critic_last: Floats


class Lesson(NamedTuple):
    """What is the same for every deal of a step."""

    centres: tuple[Floats, Floats, Floats]  # Of a context, an overview and a candidate.
    unit: float  # The byte that counts as one.
    point: float  # What a point is worth.
    decays: tuple[float, float]  # λ, for the advantages and for the critic's targets.
    spread: float  # Of the advantages.
    bonus: float  # For entropy.


@compiled
def _sums(out: Floats, inputs: Floats, layer: Floats, base: Floats, owners: np.ndarray) -> None:
    multiply(out, inputs, layer, base, owners)


@compiled
def _units(out: Floats, inputs: Floats, layer: Floats, base: Floats, owners: np.ndarray) -> None:
    multiply_rectified(out, inputs, layer, base, owners)


@compiled
def _gated(out: Floats, slopes: Floats, turned: Floats, units: Floats, rows: np.ndarray) -> None:
    multiply_gated(out, slopes, turned, units, rows)


@compiled
def _add_runs(out: Floats, rows: Floats, ends: np.ndarray, ones: Floats, first: np.ndarray) -> None:
    """To each row of `out`, add the rows up to the next of `ends`."""
    start = 0
    for at in range(len(ends)):
        total, run = out[at : at + 1], rows[start : ends[at]]
        multiply_row(total, ones[:, : len(run)], run, total, first)
        start = ends[at]


def product(left: Floats, right: Floats) -> Floats:
    _sums(out := np.empty((len(left), right.shape[1]), np.float32), left, right, _ZEROS, _FIRST)
    return out


def _blame(inputs: Floats, slopes: Floats, gradient: Floats) -> None:
    """Add a layer's gradient, given the loss's slope in each of its sums."""
    _sums(gradient, inputs.T, slopes, gradient, _IN_TURN)
    _add_runs(gradient[-1:], slopes, _IN_TURN[len(slopes) :][:1], _ONES, _FIRST)


@compiled
def _centre(
    out: Floats, noted: np.ndarray, counts: np.ndarray, centre: Floats, times: float
) -> None:
    row = np.uint64(0)  # Without a sign, an index needs no check, and the loop runs on vectors.
    for deal in range(len(counts)):
        for place in range(counts[deal]):
            for at in range(np.uint64(len(centre))):
                out[row, at] = (noted[deal, place, at] - centre[at]) * np.float32(times)
            row += np.uint64(1)


@compiled
def _surprises(
    guesses: Floats,
    advantages: Floats,
    steps: np.ndarray,
    counts: np.ndarray,
    later: Floats,
    ahead: Floats,
    point: float,
    decays: tuple[float, float],
) -> None:
    """Replace the critic's guesses with its errors, and fill in each choice's advantage.

    It guesses what each player has yet to gain on the table's mean. `later` starts as what they
    gained in all, and `ahead` as zeros. Both results are generalized (Schulman et al. 2016).
    """
    step, seats = len(steps), later.shape[1]
    for deal in range(len(counts) - 1, -1, -1):
        for _ in range(counts[deal]):
            step, mean = step - 1, 0.0
            for player in range(seats):
                mean += steps[step, SCORES + player] / seats
            for player in range(seats):
                seat = (steps[step, SEAT] + player) % seats
                expected = (steps[step, SCORES + player] - mean) * point + guesses[step, player]
                for use in range(2):
                    ahead[use, deal, seat] *= decays[use]
                    ahead[use, deal, seat] += later[deal, seat] - expected
                later[deal, seat], guesses[step, player] = expected, -ahead[1, deal, seat]
            advantages[step] = ahead[0, deal, steps[step, SEAT]]


@compiled
def _softmax_slopes(
    worths: Floats, steps: np.ndarray, stands_for: Floats, advantages: Floats, bonus: float
) -> float:
    """Replace the worths with the slopes of −advantage × log p − bonus × entropy.

    Returns the sum of the entropies.
    """
    stop, entropies = 0, 0.0
    for step in range(len(steps)):
        start, stop = stop, stop + steps[step, OPTIONS]
        best, total, entropy = -np.inf, 0.0, 0.0
        for at in range(start, stop):
            best = worths[at, 0] if worths[at, 0] > best else best
        for at in range(start, stop):
            worths[at, 0] -= best
            worths[at, 1] = np.exp(worths[at, 0]) * stands_for[at]
            total += worths[at, 1]
        for at in range(start, stop):
            worths[at, 0] -= np.log(total)
            worths[at, 1] /= total
            entropy -= worths[at, 1] * worths[at, 0]
        for at in range(start, stop):
            share, chosen = worths[at, 1], at - start == steps[step, CHOSEN]
            slope = advantages[step] * (share - chosen) + bonus * share * (worths[at, 0] + entropy)
            worths[at, 0], worths[at, 1] = slope, 0
        entropies += entropy
    return entropies


class Gradient:
    """It sums over the deals that it is given. `turned` has each layer's weights transposed."""

    def __init__(self, weights: Weights, turned: Weights, into: Weights, lesson: Lesson) -> None:
        self._weights, self._turned, self._into, self._lesson = weights, turned, into, lesson
        self.decisions, self.squares, self.entropy = 0, 0.0, 0.0  # Of advantages, and of choices.
        self.units: tuple[Floats, ...] = ()  # The net's hidden layers in the latest deals.
        self._memory, self._used = np.empty(0, np.float32), 0

    def _matrix(self, rows: int, width: int) -> Floats:
        """From memory that is used again and again, and so is in the cache."""
        if self._used + rows * width > len(self._memory):
            self._memory, self._used = empty_aligned((_ROOM,), np.float32), 0
        self._used += rows * width
        return self._memory[self._used - rows * width : self._used].reshape(rows, width)

    def _inputs(self, noted: np.ndarray, counts: np.ndarray, centre: Floats) -> Floats:
        out = self._matrix(int(counts.sum()), len(centre))
        _centre(out, noted, counts, centre, 1 / self._lesson.unit)
        return out

    def _forward(self, inputs: Floats, layer: Floats, *, rectified: bool = True) -> Floats:
        out = self._matrix(len(inputs), layer.shape[1])
        (_units if rectified else _sums)(out, inputs, layer, layer[-1:], _FIRST)
        return out

    def _back(self, units: Floats, slopes: Floats, turned: Floats, gradient: Floats) -> Floats:
        """Add a layer's gradient, and give the slopes in the layer before."""
        _blame(units, slopes, gradient)
        _gated(before := self._matrix(*units.shape), slopes, turned, units, _IN_TURN)
        return before

    def add(self, notes: Notes, scores: Floats) -> None:
        """Up to `MOST_DEALS` deals, with each seat's score."""
        steps = notes.steps[np.arange(notes.steps.shape[1]) < notes.decisions[:, None]]
        if len(steps):
            advantages = self._judge(notes, steps, scores)
            self.decisions += len(steps)
            self.squares += float(np.square(advantages).sum())
            self._improve(notes, steps, advantages / np.float32(self._lesson.spread))

    def _judge(self, notes: Notes, steps: np.ndarray, scores: Floats) -> Floats:
        """The critic's part. Returns how much better than expected each choice did."""
        weights, turned, into, lesson = self._weights, self._turned, self._into, self._lesson
        self._used = 0
        overviews = self._inputs(notes.overviews, notes.decisions, lesson.centres[1])
        first = self._forward(overviews, weights.critic_first)
        second = self._forward(first, weights.critic_second)
        slopes = self._forward(second, weights.critic_last, rectified=False)
        gains = (scores - scores.mean(axis=1, keepdims=True)) * lesson.point
        advantages, ahead = np.empty(len(steps), np.float32), np.zeros((2, *scores.shape))
        _surprises(
            slopes, advantages, steps, notes.decisions, gains, ahead, lesson.point, lesson.decays
        )
        slopes = self._back(second, slopes, turned.critic_last, into.critic_last)
        slopes = self._back(first, slopes, turned.critic_second, into.critic_second)
        _blame(overviews, slopes, into.critic_first)
        return advantages

    def _improve(self, notes: Notes, steps: np.ndarray, advantages: Floats) -> None:
        weights, turned, into, lesson = self._weights, self._turned, self._into, self._lesson
        self._used = 0
        contexts = self._inputs(notes.contexts, notes.decisions, lesson.centres[0])
        cards = self._inputs(notes.candidates, notes.options, lesson.centres[2])
        summaries = self._forward(contexts, weights.summary)
        shared = self._forward(summaries, weights.shared, rectified=False)
        owners = _IN_TURN[: len(steps)].repeat(steps[:, OPTIONS])
        joint = self._matrix(len(cards), shared.shape[1])
        _units(joint, cards, weights.own, shared, owners)
        mixed = self._forward(joint, weights.mixed)
        slopes = self._forward(mixed, weights.worth, rectified=False)
        stands_for = notes.stands_for[np.arange(notes.stands_for.shape[1]) < notes.options[:, None]]
        self.entropy += _softmax_slopes(slopes, steps, stands_for, advantages, lesson.bonus)
        self.units = summaries, joint, mixed

        slopes = self._back(mixed, slopes, turned.worth, into.worth)
        slopes = self._back(joint, slopes, turned.mixed, into.mixed)
        _sums(into.own, cards.T, slopes, into.own, _IN_TURN)
        shared[:] = 0
        _add_runs(shared, slopes, steps[:, OPTIONS].cumsum(), _ONES, _FIRST)
        _blame(contexts, self._back(summaries, shared, turned.shared, into.shared), into.summary)
