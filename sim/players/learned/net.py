"""The net in whole numbers: weights of 8 bits, sums of 32, and units from 0 to 127.

    summary = layer(context)                    once for a decision
    joint   = layer(summary, candidate)         for each candidate
    worth   = layer(joint) · weights

A layer shifts each unit's sum and clips it. No step rounds, so all processors agree.
"""

import dataclasses
import functools
import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.common.inputs import Attrs
from sim.games.rules import TrickRules

MOST_SHIFT = 24
MOST_BIAS = 2**30  # With any weights and inputs, a sum still fits in 32 bits.


class Layer(NamedTuple):
    weights: NDArray[np.int8]  # By input, then by unit.
    biases: NDArray[np.int32]
    shifts: NDArray[np.int32]
    scales: NDArray[np.float32]  # What 1.0 became in each unit's sum.


class Layers(NamedTuple):
    summary: Layer
    joint: Layer
    mixed: Layer
    worth: Layer  # One unit, which is neither shifted nor clipped.


@dataclasses.dataclass(frozen=True, eq=False)
class Net:
    rules: TrickRules  # Those that it was trained for.
    layers: Layers
    training: Attrs  # How it was made.
    house: bool = False  # Whether it has also met the house rules of its game.
    whole_pass: bool = False  # Whether it passes its best cards at once, and not one by one.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Net) and (self.digest, self.rules) == (other.digest, other.rules)

    def __hash__(self) -> int:
        return hash(self.digest)

    @functools.cached_property
    def digest(self) -> str:
        """Equal for two nets only if they play alike."""
        parts = (part for layer in self.layers for part in layer)
        content = repr([(part.shape, part.astype("<f8").tobytes()) for part in parts])
        content += "whole pass" * self.whole_pass
        return hashlib.sha256(content.encode()).hexdigest()[:16]
