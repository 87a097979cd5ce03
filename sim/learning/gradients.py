"""The net and its critic in floats, and which way their weights should move after some deals.

A layer is a matrix with a row for each input, and a last one for the biases.
"""

from typing import NamedTuple

import numpy as np

from sim.compiler.jit import compiled, inlined
from sim.compiler.matrices import add_product

# A step's line in the notes. The scores so far follow, from the chooser on.
SEAT, OPTIONS, CHOSEN, SCORES = range(4)
Floats = np.ndarray


class Weights(NamedTuple):
    """Of the last layers' units, the net uses the first, and the critic one for each player."""

    summary: Floats
    shared: Floats  # From the summary to the joint layer,
    own: Floats  # and from the candidate.
    mixed: Floats
    worth: Floats
    critic_first: Floats
    critic_second: Floats
    critic_last: Floats


@inlined
def _matrix(rows: int, width: int) -> Floats:
    memory = np.empty(rows * width + 16, np.float32)
    skip = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


@compiled
def product(left: Floats, right: Floats) -> Floats:
    out = _matrix(len(left), right.shape[1])
    flat = out.reshape(-1)
    for at in range(len(flat)):
        flat[at] = 0
    add_product(out, left, right)
    return out


@compiled
def _centred(features: np.ndarray, centre: Floats, unit: float) -> Floats:
    out, times = _matrix(*features.shape), np.float32(1 / unit)
    for row in range(len(out)):
        given, made = features[row], out[row]
        for at in range(len(made)):
            made[at] = (np.float32(given[at]) - centre[at]) * times
    return out


@compiled
def _sums(inputs: Floats, layer: Floats) -> Floats:
    out, biases = _matrix(len(inputs), layer.shape[1]), layer[-1]
    for row in range(len(out)):
        made = out[row]
        for at in range(len(made)):
            made[at] = biases[at]
    add_product(out, inputs, layer)
    return out


@compiled
def _rectified(sums: Floats, peaks: Floats) -> Floats:
    for row in range(len(sums)):
        units = sums[row]
        for at in range(len(units)):
            unit = units[at] if units[at] > 0 else np.float32(0)
            units[at], peaks[at] = unit, unit if unit > peaks[at] else peaks[at]
    return sums


@compiled
def _blame(inputs: Floats, slopes: Floats, gradient: Floats) -> None:
    """Add a layer's gradient, given the loss's slope in each of its sums."""
    add_product(gradient, inputs.T, slopes)
    biases = gradient[-1]
    for row in range(len(slopes)):
        each = slopes[row]
        for at in range(len(each)):
            biases[at] += each[at]


@compiled
def _back(units: Floats, slopes: Floats, turned: Floats, gradient: Floats) -> Floats:
    """The same, and the slopes in the layer before. `turned` is the layer transposed."""
    _blame(units, slopes, gradient)
    before = product(slopes, turned)
    flat, active = before.reshape(-1), units.reshape(-1)
    for at in range(len(flat)):
        flat[at] = flat[at] if active[at] > 0 else np.float32(0)
    return before


@compiled
def _judge(
    weights: Weights,
    turned: Weights,
    gradient: Weights,
    overviews: Floats,
    steps: np.ndarray,
    scores: Floats,
    point: float,
    decays: tuple[float, float],
) -> Floats:
    """The critic's gradient for one deal, and how much better than expected each choice did.

    It predicts what each player has yet to gain on the table's mean, where a point is worth
    `point`. Both its targets and the advantages are generalized (Schulman et al. 2016).
    """
    unused = np.zeros(max(weights.critic_first.shape[1], weights.critic_second.shape[1]), np.float32)
    first = _rectified(_sums(overviews, weights.critic_first), unused)
    second = _rectified(_sums(first, weights.critic_second), unused)
    slopes, seats = _sums(second, weights.critic_last), len(scores)
    advantages, ahead = np.empty(len(steps), np.float32), np.zeros((2, seats))
    later = (scores - scores.mean()) * point
    for step in range(len(steps) - 1, -1, -1):
        so_far, chooser = steps[step, SCORES : SCORES + seats], steps[step, SEAT]
        mean = so_far.sum() / seats
        for player in range(seats):
            seat = (chooser + player) % seats
            expected = (so_far[player] - mean) * point + slopes[step, player]
            for use in range(2):
                ahead[use, seat] = later[seat] - expected + decays[use] * ahead[use, seat]
            later[seat], slopes[step, player] = expected, -ahead[1, seat]
        slopes[step, seats:] = 0
        advantages[step] = ahead[0, chooser]
    slopes = _back(second, slopes, turned.critic_last, gradient.critic_last)
    slopes = _back(first, slopes, turned.critic_second, gradient.critic_second)
    _blame(overviews, slopes, gradient.critic_first)
    return advantages


@inlined
def _softmax_slopes(worths: Floats, chosen: int, advantage: float, bonus: float) -> float:
    """Replace the first column with the slopes of −advantage × log p − bonus × entropy."""
    best, total, entropy = worths[:, 0].max(), 0.0, 0.0
    for each in worths:
        each[1] = np.exp(each[0] - best)
        total += each[1]
    log_total = best + np.log(total)
    for each in worths:
        entropy -= each[1] / total * (each[0] - log_total)
    for at, each in enumerate(worths):
        share, log_share = each[1] / total, each[0] - log_total
        each[:] = 0
        each[0] = advantage * (share - (at == chosen)) + bonus * share * (log_share + entropy)
    return entropy


@compiled
def _improve(
    weights: Weights,
    turned: Weights,
    gradient: Weights,
    contexts: Floats,
    candidates: Floats,
    steps: np.ndarray,
    advantages: Floats,
    bonus: float,
    peaks: Floats,
) -> float:
    """The net's gradient for one deal, and the sum of its decisions' entropies."""
    summaries = _rectified(_sums(contexts, weights.summary), peaks[0])
    shared, joint = _sums(summaries, weights.shared), _sums(candidates, weights.own)
    owners, starts = np.empty(len(joint), np.int64), np.zeros(len(steps) + 1, np.int64)
    for step in range(len(steps)):
        starts[step + 1] = starts[step] + steps[step, OPTIONS]
        owners[starts[step] : starts[step + 1]] = step
    for row in range(len(joint)):
        own, common = joint[row], shared[owners[row]]
        for at in range(len(own)):
            own[at] += common[at]
    mixed = _rectified(_sums(_rectified(joint, peaks[1]), weights.mixed), peaks[2])
    slopes, entropy = _sums(mixed, weights.worth), 0.0
    for step in range(len(steps)):
        options = slopes[starts[step] : starts[step + 1]]
        entropy += _softmax_slopes(options, steps[step, CHOSEN], advantages[step], bonus)

    slopes = _back(mixed, slopes, turned.worth, gradient.worth)
    slopes = _back(joint, slopes, turned.mixed, gradient.mixed)
    _blame(candidates, slopes, gradient.own)
    shared.reshape(-1)[:] = 0
    for row in range(len(joint)):
        own, common = slopes[row], shared[owners[row]]
        for at in range(len(own)):
            common[at] += own[at]
    _blame(contexts, _back(summaries, shared, turned.shared, gradient.shared), gradient.summary)
    return entropy


class Lesson(NamedTuple):
    """What is the same for every deal of a step."""

    centres: tuple[Floats, Floats, Floats]  # Of a context, an overview and a candidate.
    unit: float  # The byte that counts as one.
    point: float
    decays: tuple[float, float]  # λ, for the advantages and for the critic's targets.
    spread: float  # Of the advantages.
    bonus: float  # For entropy.


@compiled
def add_gradient(
    weights: Weights,
    turned: Weights,
    gradient: Weights,
    notes: tuple[np.ndarray, ...],
    scores: Floats,
    lesson: Lesson,
    peaks: Floats,
) -> tuple[int, float, float]:
    """Returns the number of decisions, and their sums of squared advantages and of entropies.

    `peaks` rise to the largest value of each unit in the net's three hidden layers.
    """
    counts, lines, contexts, overviews, candidates = notes
    decisions, squares, entropy = 0, 0.0, 0.0
    for deal in range(len(counts)):
        size, options = counts[deal]
        steps = lines[deal, :size]
        seen = _centred(overviews[deal, :size], lesson.centres[1], lesson.unit)
        advantages = _judge(
            weights, turned, gradient, seen, steps, scores[deal], lesson.point, lesson.decays
        )
        for step in range(size):
            squares += advantages[step] ** 2
            advantages[step] /= lesson.spread
        seen = _centred(contexts[deal, :size], lesson.centres[0], lesson.unit)
        cards = _centred(candidates[deal, :options], lesson.centres[2], lesson.unit)
        entropy += _improve(
            weights, turned, gradient, seen, cards, steps, advantages, lesson.bonus, peaks
        )
        decisions += size
    return decisions, squares, entropy
