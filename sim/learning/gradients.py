"""The policy and its critic in floats, and the gradient of their loss over some deals.

A layer is a matrix with a row for each input, and a last one for the biases. A *delta* is the
loss's gradient with respect to a layer's sums, with a row for each example.
"""

from typing import NamedTuple

import numpy as np

from sim.compiler.jit import compiled
from sim.compiler.matrices import empty_aligned
from sim.compiler.matrices.byte_layers import MOST_UNITS
from sim.compiler.matrices.float_products import (
    multiply,
    multiply_gated,
    multiply_rectified,
    multiply_row,
)
from sim.learning.buffer import CHOSEN, OPTIONS, SCORES, SEAT, Floats, RolloutBuffer

DEALS_AT_ONCE = 8  # With more, the matrices would not stay in the processor's cache.
_MOST_ROWS = 8192  # More than the candidates in so many deals.
# A product adds a row of `base` to each of its own. These say which: the first, or the same.
_FIRST_ROW, _SAME_ROW = np.zeros(_MOST_ROWS, np.int64), np.arange(_MOST_ROWS, dtype=np.int64)
_ONES, _ZEROS = np.ones((1, _MOST_ROWS), np.float32), np.zeros((1, _MOST_ROWS), np.float32)
_FOR_ADVANTAGES, _FOR_TARGETS = range(2)


class Weights(NamedTuple):
    """Of the last layers' units, the policy uses one, and the critic one for each player.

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


class Means(NamedTuple):
    """The usual value of each feature, which is taken off it."""

    context: Floats
    critic_input: Floats
    candidate: Floats


class LossSettings(NamedTuple):
    """What is the same for every deal of a step."""

    means: Means
    feature_unit: float  # The byte that counts as one.
    reward_scale: float  # What a point is worth, with the sign that makes more better.
    lambdas: tuple[float, float]  # For the advantages, and for the critic's targets.
    advantage_scale: float  # Their standard deviation.
    entropy_bonus: float


@compiled
def _linear(out: Floats, inputs: Floats, layer: Floats, base: Floats, rows: np.ndarray) -> None:
    """`out = inputs @ layer + base[rows]`"""
    multiply(out, inputs, layer, base, rows)


@compiled
def _relu(out: Floats, inputs: Floats, layer: Floats, base: Floats, rows: np.ndarray) -> None:
    """`out = max(inputs @ layer + base[rows], 0)`"""
    multiply_rectified(out, inputs, layer, base, rows)


@compiled
def _relu_backward(
    out: Floats, deltas: Floats, transposed: Floats, units: Floats, rows: np.ndarray
) -> None:
    """`out = deltas @ transposed` where `units[rows]` is above zero, and 0 elsewhere."""
    multiply_gated(out, deltas, transposed, units, rows)


@compiled
def _add_segment_sums(
    out: Floats, rows: Floats, ends: np.ndarray, ones: Floats, first_row: np.ndarray
) -> None:
    """To each row of `out`, add the `rows` up to the next of `ends`."""
    start = 0
    for at in range(len(ends)):
        total, segment = out[at : at + 1], rows[start : ends[at]]
        multiply_row(total, ones[:, : len(segment)], segment, total, first_row)
        start = ends[at]


def product(left: Floats, right: Floats) -> Floats:
    out = np.empty((len(left), right.shape[1]), np.float32)
    _linear(out, left, right, _ZEROS, _FIRST_ROW)
    return out


def _add_gradient(inputs: Floats, deltas: Floats, gradient: Floats) -> None:
    """Of one layer: its weights' is `inputs.T @ deltas`, and its biases' the deltas' sum."""
    _linear(gradient, inputs.T, deltas, gradient, _SAME_ROW)
    _add_segment_sums(gradient[-1:], deltas, np.array([len(deltas)], np.int64), _ONES, _FIRST_ROW)


@compiled
def _normalize(
    out: Floats, features: np.ndarray, counts: np.ndarray, means: Floats, scale: float
) -> None:
    """Gather the first `counts` rows of each deal's features, centred and scaled."""
    row = np.uint64(0)  # Without a sign, an index needs no check, and the loop runs on vectors.
    for deal in range(len(counts)):
        for place in range(counts[deal]):
            for at in range(np.uint64(len(means))):
                out[row, at] = (features[deal, place, at] - means[at]) * np.float32(scale)
            row += np.uint64(1)


@compiled
def _generalized_advantages(
    values: Floats,
    advantages: Floats,
    steps: np.ndarray,
    counts: np.ndarray,
    next_values: Floats,
    traces: Floats,
    reward_scale: float,
    lambdas: tuple[float, float],
) -> None:
    """Fill in each choice's advantage, and replace the critic's `values` with its deltas.

    A value is what a player has yet to gain on the table's mean. Each deal is walked backward, and
    its temporal-difference errors are added up with a decay of λ (Schulman et al. 2016).
    `next_values` starts as what each seat gained in all, and `traces` as zeros.
    """
    step, seats = len(steps), next_values.shape[1]
    for deal in range(len(counts) - 1, -1, -1):
        for _ in range(counts[deal]):
            step, mean_score = step - 1, 0.0
            for player in range(seats):
                mean_score += steps[step, SCORES + player] / seats
            for player in range(seats):
                seat = (steps[step, SEAT] + player) % seats
                gained = (steps[step, SCORES + player] - mean_score) * reward_scale
                expected = gained + values[step, player]
                for use in range(len(lambdas)):
                    traces[use, deal, seat] *= lambdas[use]
                    traces[use, deal, seat] += next_values[deal, seat] - expected
                next_values[deal, seat] = expected
                values[step, player] = -traces[_FOR_TARGETS, deal, seat]
            advantages[step] = traces[_FOR_ADVANTAGES, deal, steps[step, SEAT]]


@compiled
def _policy_deltas(
    outputs: Floats, steps: np.ndarray, sample_weights: Floats, advantages: Floats, bonus: float
) -> float:
    """Replace the logits with the gradient of −advantage × log p − bonus × entropy.

    They are the first column of `outputs`. Returns the sum of the entropies.
    """
    logs, chances = outputs[:, 0], outputs[:, 1]  # The second column is spare, and ends as zeros.
    stop, entropies = 0, 0.0
    for step in range(len(steps)):
        start, stop = stop, stop + steps[step, OPTIONS]
        best, total, entropy = -np.inf, 0.0, 0.0
        for at in range(start, stop):
            best = logs[at] if logs[at] > best else best
        for at in range(start, stop):
            logs[at] -= best
            chances[at] = np.exp(logs[at]) * sample_weights[at]
            total += chances[at]
        for at in range(start, stop):
            logs[at] -= np.log(total)
            chances[at] /= total
            entropy -= chances[at] * logs[at]
        for at in range(start, stop):
            chance, chosen = chances[at], at - start == steps[step, CHOSEN]
            delta = advantages[step] * (chance - chosen) + bonus * chance * (logs[at] + entropy)
            logs[at], chances[at] = delta, 0
        entropies += entropy
    return entropies


def in_use(by_deal: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The first `counts` entries of each deal, one deal after another."""
    return by_deal[np.arange(by_deal.shape[1]) < counts[:, None]]


class Backpropagation:
    """Adds to `gradient` for all the deals that it is given. `transposed` are the weights'."""

    def __init__(
        self, weights: Weights, transposed: Weights, gradient: Weights, settings: LossSettings
    ) -> None:
        self._weights, self._transposed, self._gradient = weights, transposed, gradient
        self._settings = settings
        self.decisions, self.squared_advantages, self.entropy = 0, 0.0, 0.0
        self.activations: tuple[Floats, ...] = ()  # The policy's hidden layers in the latest deals.
        self._memory, self._used = np.empty(0, np.float32), 0

    def _matrix(self, rows: int, width: int) -> Floats:
        """From memory that is used again and again, and so is in the cache."""
        if self._used + rows * width > len(self._memory):
            self._memory, self._used = empty_aligned((_MOST_ROWS * MOST_UNITS,), np.float32), 0
        start, self._used = self._used, self._used + rows * width
        return self._memory[start : self._used].reshape(rows, width)

    def _inputs(self, features: np.ndarray, counts: np.ndarray, means: Floats) -> Floats:
        out = self._matrix(int(counts.sum()), len(means))
        _normalize(out, features, counts, means, 1 / self._settings.feature_unit)
        return out

    def _forward(self, inputs: Floats, layer: Floats, *, relu: bool = True) -> Floats:
        out = self._matrix(len(inputs), layer.shape[1])
        (_relu if relu else _linear)(out, inputs, layer, layer[-1:], _FIRST_ROW)
        return out

    def _backward(self, layer: str, inputs: Floats, deltas: Floats) -> Floats:
        """Add this layer's gradient, and return the deltas of the layer that gave its inputs."""
        _add_gradient(inputs, deltas, getattr(self._gradient, layer))
        earlier = self._matrix(*inputs.shape)
        _relu_backward(earlier, deltas, getattr(self._transposed, layer), inputs, _SAME_ROW)
        return earlier

    def add(self, buffer: RolloutBuffer, scores: Floats) -> None:
        """Up to `DEALS_AT_ONCE` deals, with each seat's score."""
        steps = in_use(buffer.steps, buffer.decisions)
        if len(steps):
            advantages = self._critic_pass(buffer, steps, scores)
            self.decisions += len(steps)
            self.squared_advantages += float(np.square(advantages).sum())
            advantages /= np.float32(self._settings.advantage_scale)
            self._policy_pass(buffer, steps, advantages)

    def _critic_pass(self, buffer: RolloutBuffer, steps: np.ndarray, scores: Floats) -> Floats:
        """Returns how much better than expected each choice did."""
        weights, settings, self._used = self._weights, self._settings, 0
        inputs = self._inputs(buffer.critic_inputs, buffer.decisions, settings.means.critic_input)
        first = self._forward(inputs, weights.critic_first)
        second = self._forward(first, weights.critic_second)
        values = self._forward(second, weights.critic_last, relu=False)
        scale, lambdas = settings.reward_scale, settings.lambdas
        gains = (scores - scores.mean(axis=1, keepdims=True)) * scale
        advantages, traces = np.empty(len(steps), np.float32), np.zeros((2, *scores.shape))
        _generalized_advantages(
            values, advantages, steps, buffer.decisions, gains, traces, scale, lambdas
        )
        deltas = self._backward("critic_last", second, values)
        deltas = self._backward("critic_second", first, deltas)
        _add_gradient(inputs, deltas, self._gradient.critic_first)
        return advantages

    def _policy_pass(self, buffer: RolloutBuffer, steps: np.ndarray, advantages: Floats) -> None:
        outputs, bonus = self.policy_forward(buffer, steps), self._settings.entropy_bonus
        sample_weights = in_use(buffer.sample_weights, buffer.options)
        self.entropy += _policy_deltas(outputs, steps, sample_weights, advantages, bonus)
        self.policy_backward(steps, outputs)

    def policy_forward(self, buffer: RolloutBuffer, steps: np.ndarray) -> Floats:
        """The first column of the result has the logits."""
        weights, settings, self._used = self._weights, self._settings, 0
        contexts = self._inputs(buffer.contexts, buffer.decisions, settings.means.context)
        candidates = self._inputs(buffer.candidates, buffer.options, settings.means.candidate)
        summaries = self._forward(contexts, weights.summary)
        # A decision's part of the joint layer is worked out once, and added for each candidate.
        shared = self._forward(summaries, weights.shared, relu=False)
        decision_of = _SAME_ROW[: len(steps)].repeat(steps[:, OPTIONS])
        joint = self._matrix(len(candidates), shared.shape[1])
        _relu(joint, candidates, weights.own, shared, decision_of)
        mixed = self._forward(joint, weights.mixed)
        self._features, self.activations = (contexts, candidates), (summaries, joint, mixed)
        return self._forward(mixed, weights.worth, relu=False)

    def policy_backward(self, steps: np.ndarray, outputs: Floats) -> None:
        """After `policy_forward`, once its result has been replaced with the deltas."""
        (contexts, candidates), (summaries, joint, mixed) = self._features, self.activations
        deltas = self._backward("worth", mixed, outputs)
        deltas = self._backward("mixed", joint, deltas)
        _linear(self._gradient.own, candidates.T, deltas, self._gradient.own, _SAME_ROW)
        by_decision = self._matrix(len(steps), deltas.shape[1])
        by_decision[:] = 0
        _add_segment_sums(by_decision, deltas, steps[:, OPTIONS].cumsum(), _ONES, _FIRST_ROW)
        deltas = self._backward("shared", summaries, by_decision)
        _add_gradient(contexts, deltas, self._gradient.summary)
