"""Functions of fractions give Python's results to the last bit."""

import ctypes
import math

import numpy as np
import pytest

from sim.compiler import floats, native
from sim.compiler.graph import BARE, marked, select
from sim.compiler.record import LANES, Record, Whole

NUMBERS = np.arange(-2048, 2048)
# Each is a function on lanes, and Python's own.
CASES = {
    "round": (lambda n: floats.rounded(n * 0.25), lambda n: round(n * 0.25)),
    "one digit": (lambda n: floats.rounded(n * 0.15, 1), lambda n: round(n * 0.15, 1)),
    "two digits": (lambda n: floats.rounded(n / 200, 2), lambda n: round(n / 200, 2)),
    "int": (lambda n: floats.truncated(n / 7), lambda n: int(n / 7)),
    "power": (lambda n: floats.tabulated(pow, (n / 77, 3)).value, lambda n: (n / 77) ** 3),
    "sin": (lambda n: floats.tabulated(math.sin, (n * 0.1,)).value, lambda n: math.sin(n * 0.1)),
    "sum": (
        lambda n: floats.total([marked(n * w, BARE) for w in (0.1, 1e3, 0.7, -1e3)], 0),
        lambda n: sum(n * w for w in (0.1, 1e3, 0.7, -1e3)),
    ),
}


class Row(Record):
    number = Whole(-2048, 2047)
    agrees = Whole(0, 1)


@pytest.mark.parametrize("case", CASES)
def test_lanes_agree_with_python(case):
    on_lanes, in_python = CASES[case]

    def step(row):
        expected = floats.tabulated(in_python, (row.number,)).value
        row.agrees = select(on_lanes(row.number) == expected, 1, 0)

    block = np.zeros((len(NUMBERS) // LANES, Row.size, LANES), np.int16)
    block[:, Row.number.row] = NUMBERS.reshape(-1, LANES)
    address = native.address_of(native.trace(step, Row.traced()), Row.size)
    ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(address)(block.ctypes.data, len(block), 0, 0)
    assert block[:, Row.agrees.row].all()
