"""SOAP: Adam in the eigenbasis of a layer's gradients (Vyas et al. 2024).

It learns about twice as much from a deal as Adam does.
"""

import numpy as np

from sim.compiler.jit import compiled
from sim.compiler.matrices import aligned
from sim.compiler.matrices.float_products import multiply_row
from sim.learning.buffer import Floats
from sim.learning.gradients import product

_BETA_1, _BETA_2, _WEIGHT_DECAY = 0.9, 0.99, 0.02
_UPDATE_EVERY, _REFRESH_EVERY = 2, 40  # In steps: the covariances, and their eigenbases.


@compiled
def _make_orthonormal(
    rows: Floats, columns: Floats, projections: Floats, first: np.ndarray
) -> None:
    """By Gram and Schmidt, twice over for float32's sake. `columns` become their transpose.

    `columns`, the two rows of `projections` and `first` start as zeros.
    """
    for at in range(len(rows)):
        row, square = rows[at : at + 1], 0.0
        for _ in range(2):  # Take off the row its projection on each earlier one.
            multiply_row(projections[:1], row, columns, projections[1:], first)
            for earlier in range(at):
                projections[0, earlier] = -projections[0, earlier]
            multiply_row(row, projections[:1, :at], rows, row, first)
        for place in range(len(rows)):
            square += rows[at, place] ** 2
        for place in range(len(rows)):
            rows[at, place] = columns[place, at] = rows[at, place] / np.sqrt(square)


@compiled
def _adam(gradient: Floats, mean: Floats, square: Floats, steps: int) -> Floats:
    """Update the moments, and put the direction in the gradient's place."""
    flat, means, squares = gradient.reshape(-1), mean.reshape(-1), square.reshape(-1)
    scale = np.float32(np.sqrt(1 - _BETA_2**steps) / (1 - _BETA_1**steps))
    for at in range(len(flat)):
        means[at] += np.float32(1 - _BETA_1) * (flat[at] - means[at])
        # The floor keeps an idle weight's moments out of the slow, denormal numbers.
        squares[at] += np.float32(1 - _BETA_2) * (flat[at] ** 2 + np.float32(1e-8) - squares[at])
        means[at] = means[at] if abs(means[at]) > np.float32(1e-20) else np.float32(0)
        flat[at] = scale * means[at] / np.sqrt(squares[at])
    return gradient


class _Eigenbasis:
    """The directions in which the gradient varies, among a layer's inputs or among its units."""

    def __init__(self, size: int) -> None:
        self.covariance = np.zeros((size, size), np.float32)
        self.basis = self.inverse = aligned(np.eye(size, dtype=np.float32))

    def update(self, gradient: Floats) -> None:
        self.covariance *= _BETA_2**_UPDATE_EVERY
        self.covariance += product(gradient.T, gradient)
        self.covariance[np.abs(self.covariance) < 1e-20] = 0

    def refresh(self) -> np.ndarray:
        """One round of the power method. Returns the old place of each direction."""
        images = product(self.inverse, self.covariance)
        eigenvalues = (images * self.inverse).sum(axis=1)
        order = np.argsort(-eigenvalues, kind="stable")
        images += (1e-4 * eigenvalues.max() + 1e-9) * self.inverse  # No direction may vanish.
        self.inverse, self.basis = aligned(images[order]), aligned(np.zeros_like(images))
        _make_orthonormal(self.inverse, self.basis, np.zeros_like(images[:2]), np.zeros(1, int))
        return order


class Soap:
    """For one layer. Its biases get plain Adam."""

    def __init__(self, layer: Floats) -> None:
        self._layer, self._steps = layer, 0
        self._inputs, self._units = _Eigenbasis(len(layer) - 1), _Eigenbasis(layer.shape[1])
        self._mean, self._square = np.zeros((2, *layer.shape), np.float32)

    @property
    def covariances(self) -> tuple[Floats, Floats]:
        """Of the gradient, among the inputs and among the units."""
        return self._inputs.covariance, self._units.covariance

    def _rotated(self, matrix: Floats) -> Floats:
        return product(product(self._inputs.inverse, matrix), self._units.basis)

    def _unrotated(self, matrix: Floats) -> Floats:
        return product(product(self._inputs.basis, matrix), self._units.inverse)

    def _refresh(self) -> None:
        mean = self._unrotated(self._mean[:-1])
        self._square[:-1] = self._square[self._inputs.refresh()][:, self._units.refresh()]
        self._mean[:-1] = self._rotated(mean)

    def step(self, gradient: Floats, rate: float) -> None:
        """It overwrites the gradient."""
        of_weights = gradient[:-1]
        if self._steps % _UPDATE_EVERY == 0:
            self._inputs.update(np.ascontiguousarray(of_weights.T))
            self._units.update(of_weights)
        if self._steps % _REFRESH_EVERY == 0 or self._steps in (2, 4, 8, 16):
            self._refresh()
        self._steps += 1
        of_weights[:] = self._rotated(of_weights)
        _adam(gradient, self._mean, self._square, self._steps)
        of_weights[:] = self._unrotated(of_weights)
        self._layer[:-1] *= 1 - rate * _WEIGHT_DECAY
        gradient *= rate
        self._layer -= gradient
