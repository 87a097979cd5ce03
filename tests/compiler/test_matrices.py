"""The products on vectors agree with NumPy's, also at the ends of their ranges."""

import numpy as np
import pytest

from sim.compiler import matrices
from sim.compiler.jit import compiled
from sim.compiler.matrices import interleave, layer_on_features, layer_on_units
from sim.compiler.record import LANES


@compiled
def both_layers(table, rows, lanes, fours, units, starts, in_turn, sums, owners, one, other):
    interleave(lanes, 48, fours)
    layer_on_features(table, rows, fours, starts, sums, owners, one)
    layer_on_units(table, rows, units, in_turn, sums, owners, other)


@pytest.mark.parametrize("rows", [1, 7, 16])
@pytest.mark.parametrize("extreme", [False, True])
def test_a_layer_in_bytes(rows, extreme):
    chance = np.random.default_rng(rows)
    weights = chance.integers(-128, 128, (48, 64)).astype(np.int8)
    features = chance.integers(0, matrices.MOST_INPUT + 1, (48, LANES)).astype(np.int16)
    units = chance.integers(0, matrices.MOST_ACTIVE + 1, (rows, 48)).astype(np.uint8)
    shifts = chance.integers(6, 11, 64).astype(np.int32)
    sums = chance.integers(-5000, 5000, (3, 64)).astype(np.int32)
    if extreme:  # Here a sum in 16 bits would overflow first.
        weights[:, :32], weights[:, 32:], shifts[:] = -128, 127, 14
        features[:], units[:] = matrices.MOST_INPUT, matrices.MOST_ACTIVE
        sums += 2**20
    lanes, owners = chance.permutation(LANES)[:rows], chance.integers(0, 3, rows)
    packed = weights.reshape(-1, 4, 64).transpose(0, 2, 1).copy()
    table = np.array([48, 64, packed.ctypes.data, shifts.ctypes.data])
    one, other = np.zeros((2, rows, 64), np.uint8)
    memory = [features, np.zeros(48 * LANES, np.uint8), units, 4 * lanes, 48 * np.arange(rows)]
    memory += [sums, owners, one, other]
    both_layers(table.ctypes.data, rows, *(each.ctypes.data for each in memory))
    for found, inputs in ((one, features.T[lanes]), (other, units)):
        expected = (inputs.astype(int) @ weights + sums[owners] >> shifts).clip(0, 127)
        assert ((expected > 0) & (expected < 127)).mean() > 0.2
        assert (found == expected).all()
