"""From the floats that learn to the whole numbers that play, and back."""

import numpy as np

from sim.compiler.matrices.byte_layers import MOST_ACTIVE
from sim.learning.buffer import Floats
from sim.learning.gradients import Weights
from sim.players.learned.features import FLAG
from sim.players.learned.net import MOST_BIAS, MOST_SHIFT, Layer, Layers

_MOST_WEIGHT, _FINEST = 127, 2.0**16


def _rounded(
    weights: Floats, biases: Floats, units: Floats, means: Floats, peaks: Floats | None
) -> Layer:
    """An input x comes as the byte x × `units` + `means`. Each sum gets the finest scale that fits.

    `peaks` are the largest outputs to allow for. The last layer has none, and is not shifted.
    """
    weights = weights / units[:, None]
    scales = _MOST_WEIGHT / np.maximum(np.abs(weights).max(axis=0), _MOST_WEIGHT / _FINEST)
    whole = np.rint(weights * scales)
    excess = np.ones(1) if peaks is None else np.maximum(peaks, 0.5) * scales / MOST_ACTIVE
    shifts = np.ceil(np.log2(excess)).clip(0, MOST_SHIFT).astype(np.int32)
    sums = biases * scales - (whole * means[:, None]).sum(axis=0) + _half_step(shifts)
    offsets = np.rint(sums).clip(-MOST_BIAS, MOST_BIAS).astype(np.int32)
    return Layer(whole.astype(np.int8), offsets, shifts, scales.astype(np.float32))


def _half_step(shifts: np.ndarray) -> np.ndarray:
    """Added to the biases, it makes the shift round to the nearest."""
    return (1 << shifts) // 2


def _inputs(before: Layer | None, means: Floats) -> tuple[Floats, Floats]:
    """The unit and the mean of each input: the layer before, and then any features."""
    units = np.empty(0) if before is None else before.scales / (1 << before.shifts)
    return np.append(units, np.full(len(means), FLAG)), np.append(np.zeros_like(units), means)


def rounded(weights: Weights, context: Floats, candidate: Floats, peaks: Floats) -> Layers:
    """`context` and `candidate` are the features' means, and `peaks` the units' peaks."""
    joint = np.vstack([weights.shared[:-1], weights.own[:-1], weights.shared[-1]])
    none, made = np.empty(0), list[Layer]()
    floats = weights.summary, joint, weights.mixed, weights.worth[:, :1]
    for at, (layer, means) in enumerate(zip(floats, (context, candidate, none, none), strict=True)):
        inputs = _inputs(made[-1] if made else None, means)
        top = peaks[at, : layer.shape[1]] if at < len(peaks) else None
        made.append(_rounded(layer[:-1], layer[-1], *inputs, top))
    return Layers(*made)


def restore(layers: Layers, context: Floats, candidate: Floats, weights: Weights) -> None:
    """Set the net's floats to what these whole numbers stand for."""
    none, made = np.empty(0), []
    pairs = zip(layers, (None, *layers), (context, candidate, none, none), strict=False)
    for layer, before, features in pairs:
        units, means = _inputs(before, features)
        sums = layer.biases - _half_step(layer.shifts) + (layer.weights * means[:, None]).sum(0)
        made.append(np.vstack([layer.weights * units[:, None], sums]) / layer.scales)
    weights.summary[:], joint, weights.mixed[:], weights.worth[:, :1] = made
    parts = np.split(joint, [len(weights.shared) - 1, -1])
    weights.shared[:-1], weights.own[:-1], weights.shared[-1:] = parts
