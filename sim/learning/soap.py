"""SOAP: Adam in the eigenbasis of a layer's gradients (Vyas et al. 2024).

It learns about twice as much from a deal as Adam does.
"""

import numpy as np

from sim.compiler.jit import compiled
from sim.compiler.matrices import aligned, multiply_row
from sim.learning.gradients import product
from sim.learning.notes import Floats

_MOMENTUM, _MEMORY, _DECAY = 0.9, 0.99, 0.02
_NOTING, _RENEWING = 2, 40  # Steps between looks at the gradient's spread, and between bases.


@compiled
def _make_orthonormal(rows: Floats, columns: Floats, shares: Floats, first: np.ndarray) -> None:
    """By Gram and Schmidt, twice over for float32's sake. `columns` become their transpose.

    `columns`, the two rows of `shares` and `first` start as zeros.
    """
    for at in range(len(rows)):
        row, square = rows[at : at + 1], 0.0
        for _ in range(2):
            multiply_row(shares[:1], row, columns, shares[1:], first)
            for earlier in range(at):
                shares[0, earlier] = -shares[0, earlier]
            multiply_row(row, shares[:1, :at], rows, row, first)
        for place in range(len(rows)):
            square += rows[at, place] ** 2
        for place in range(len(rows)):
            rows[at, place] = columns[place, at] = rows[at, place] / np.sqrt(square)


@compiled
def _adam(gradient: Floats, mean: Floats, square: Floats, steps: int) -> Floats:
    """Update the moments, and put the direction in the gradient's place."""
    slopes, means, squares = gradient.reshape(-1), mean.reshape(-1), square.reshape(-1)
    scale = np.float32(np.sqrt(1 - _MEMORY**steps) / (1 - _MOMENTUM**steps))
    for at in range(len(slopes)):
        means[at] += np.float32(1 - _MOMENTUM) * (slopes[at] - means[at])
        # The floor keeps an idle weight's moments out of the slow, denormal numbers.
        squares[at] += np.float32(1 - _MEMORY) * (slopes[at] ** 2 + np.float32(1e-8) - squares[at])
        means[at] = means[at] if abs(means[at]) > np.float32(1e-20) else np.float32(0)
        slopes[at] = scale * means[at] / np.sqrt(squares[at])
    return gradient


class _Side:
    """The directions in which the gradient varies, among a layer's inputs or among its units."""

    def __init__(self, size: int) -> None:
        self.spread = np.zeros((size, size), np.float32)
        self.basis = self.inverse = aligned(np.eye(size, dtype=np.float32))

    def note(self, slopes: Floats) -> None:
        self.spread *= _MEMORY**_NOTING
        self.spread += product(slopes.T, slopes)
        self.spread[np.abs(self.spread) < 1e-20] = 0

    def renew(self) -> np.ndarray:
        """One round of the power method. Returns the old place of each direction."""
        images = product(self.inverse, self.spread)
        sizes = (images * self.inverse).sum(axis=1)
        order = np.argsort(-sizes, kind="stable")
        images += (1e-4 * sizes.max() + 1e-9) * self.inverse  # None may vanish.
        self.inverse, self.basis = aligned(images[order]), aligned(np.zeros_like(images))
        _make_orthonormal(self.inverse, self.basis, np.zeros_like(images[:2]), np.zeros(1, int))
        return order


class Soap:
    """For one layer. Its biases get plain Adam."""

    def __init__(self, layer: Floats) -> None:
        self._layer, self._steps = layer, 0
        self._inputs, self._units = _Side(len(layer) - 1), _Side(layer.shape[1])
        self._mean, self._square = np.zeros((2, *layer.shape), np.float32)

    def _turned(self, matrix: Floats) -> Floats:
        return product(product(self._inputs.inverse, matrix), self._units.basis)

    def _turned_back(self, matrix: Floats) -> Floats:
        return product(product(self._inputs.basis, matrix), self._units.inverse)

    def _renew(self) -> None:
        mean = self._turned_back(self._mean[:-1])
        self._square[:-1] = self._square[self._inputs.renew()][:, self._units.renew()]
        self._mean[:-1] = self._turned(mean)

    def step(self, gradient: Floats, rate: float) -> None:
        """It overwrites the gradient."""
        slopes = gradient[:-1]
        if self._steps % _NOTING == 0:
            self._inputs.note(np.ascontiguousarray(slopes.T))
            self._units.note(slopes)
        if self._steps % _RENEWING == 0 or self._steps in (2, 4, 8, 16):
            self._renew()
        self._steps += 1
        slopes[:] = self._turned(slopes)
        _adam(gradient, self._mean, self._square, self._steps)
        slopes[:] = self._turned_back(slopes)
        self._layer[:-1] *= 1 - rate * _DECAY
        gradient *= rate
        self._layer -= gradient
