"""The products on vectors agree with NumPy's, also at the ends of their ranges."""

import numpy as np
import pytest

from sim.compiler.jit import compiled
from sim.compiler.matrices import byte_layers
from sim.compiler.matrices.byte_layers import (
    MOST_UNITS,
    byte_layer,
    interleave,
    last_layers,
    place_of_best,
)
from sim.compiler.record import LANES
from sim.compiler.routines import address_of


@compiled
def all_layers(product, rows, lanes, fours, units, starts, sums, owners, one, other, last, dots):
    interleave(address_of(lanes), 48, address_of(fours))
    byte_layer(one, product[0], fours, rows, address_of(starts), sums, address_of(owners))
    byte_layer(other, product[0], units, rows, None, None, None)
    last_layers(address_of(dots), product[0], units, rows, address_of(last))
    return place_of_best(address_of(dots), rows)


@pytest.mark.parametrize("rows", [1, 7, 16])
@pytest.mark.parametrize("extreme", [False, True])
def test_layers_in_bytes(rows, extreme):
    chance = np.random.default_rng(rows)
    weights = chance.integers(-128, 128, (48, 64)).astype(np.int8)
    last = chance.integers(-128, 128, 64).astype(np.int8)
    features = chance.integers(0, byte_layers.MOST_INPUT + 1, (48, LANES)).astype(np.int16)
    units = chance.integers(0, byte_layers.MOST_ACTIVE + 1, (16, MOST_UNITS)).astype(np.uint8)
    shifts = chance.integers(6, 11, 64).astype(np.int32)
    sums = chance.integers(-5000, 5000, (3, MOST_UNITS)).astype(np.int32)
    if extreme:  # Here a sum in 16 bits would overflow first, and all rows are level.
        weights[:, :32], weights[:, 32:], shifts[:] = -128, 127, 14
        features[:], units[:] = byte_layers.MOST_INPUT, byte_layers.MOST_ACTIVE
        sums += 2**20
    lanes = chance.permutation(LANES)[:16].astype(np.uint32)
    owners = chance.integers(0, 3, 16).astype(np.uint32)
    packed = weights.reshape(-1, 4, 64).transpose(0, 2, 1).copy()
    addresses = (each.ctypes.data for each in (packed, shifts, sums))
    product = np.array([(48, 64, *addresses)], byte_layers.PRODUCT)
    one, other = np.zeros((16, MOST_UNITS), np.uint8), np.zeros((16, MOST_UNITS), np.int32)
    fours, dots = np.zeros(48 * LANES, np.uint8), np.zeros(32, np.int32)
    best = all_layers(
        product, rows, features, fours, units, 4 * lanes, sums, owners, one, other, last, dots
    )
    expected = (features.T[lanes].astype(int) @ weights + sums[owners, :64] >> shifts).clip(0, 127)
    assert ((expected > 0) & (expected < 127)).mean() > 0.2
    assert (one[:rows, :64] == expected[:rows]).all()
    totals = units[:rows, :48].astype(int) @ weights + sums[0, :64]
    assert (other[:rows, :64] == totals).all()
    assert (dots[:rows] == (totals >> shifts).clip(0, 127) @ last).all()
    assert best == dots[:rows].argmax()
