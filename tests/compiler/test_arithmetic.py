"""Lanes of 16 bits must give what Python's integers give."""

import ctypes
import functools
import operator

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from sim.compiler import native
from sim.compiler.graph import NotBranchFree, count_bits, larger, seldom, smaller
from sim.compiler.plain import plain
from sim.compiler.record import LANES, Record, Several, Whole
from sim.engine.cards import where
from sim.strategies.interpreter.bit_tests import with_tests_joined

RANGES = [(0, 13), (-5, 300), (0, 65535), (-32768, 32767), (1, 7)]


class Sums(Record):
    a, b, c, d, e = (Whole(*each) for each in RANGES)
    answer = Several(4, Whole(0, 0xFFFF))


OPERATORS = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "floordiv", "mod")},
    **{name: getattr(operator, name) for name in ("and_", "or_", "xor", "lt", "ge", "eq", "ne")},
    "larger": larger,
    "smaller": smaller,
    "not": lambda x, y: ~x,
    "abs": lambda x, y: abs(-x),
    "shifts": lambda x, y: (x << 3) - (y >> 2),
    "round": lambda x, y: plain(round(x, -1)) + plain(round(y, -3)) + plain(round(y)),
    "square": lambda x, y: x**2,
    "where": lambda x, y: where(x > y, x, 3 * y),
    "where a number": lambda x, y: where(x, y, 0),
    "seldom": lambda x, y: seldom(x == 3, x * y + 1, y + 0) + seldom(y > 300, y - x, x * y),
    "count": lambda x, y: count_bits(x & y & 0xFFFF),
    "masks": lambda x, y: x & 0x7F0 & 0x3C | y & -9 & 255,
    "fractions": lambda x, y: x * 0.3 + 1 < smaller(y / 7, 50.5),
}
leaves = st.sampled_from("abcde") | st.sampled_from([0, 1, -1, 3, 8, 255, 3000, 99999, -40000])
BIT_TESTS = {"has": lambda x, y: (x & y) != 0, "lacks": lambda x, y: (x & y) == 0}
formulas = st.recursive(
    leaves, lambda parts: st.tuples(st.sampled_from(sorted(OPERATORS)), parts, parts), max_leaves=10
)


def work_out(formula, record):
    if isinstance(formula, tuple):
        return (OPERATORS | BIT_TESTS)[formula[0]](
            *(work_out(part, record) for part in formula[1:])
        )
    return getattr(record, formula) if isinstance(formula, str) else plain(formula)


def step_for(formula):
    def step(record):
        value = work_out(formula, record)
        record.answer = [value >> 16 * half & 0xFFFF for half in range(4)]

    return step


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(formulas)
@example(("mul", "a", 3000))
@example(("lt", "a", 99999))
@example(("lt", "c", "d"))
@example(("not", ("where a number", "a", ("eq", "a", "e")), 0))
@example(("seldom", ("seldom", "c", "e"), "b"))
@example(("count", "c", "d"))
@example(("round", "a", "c"))
@example(("round", "d", "b"))
@example(("floordiv", "d", "e"))
@example(("not", ("lt", "a", 3), 0))
def test_vectors_agree_with_python(formula):
    step = step_for(formula)
    try:
        program = native.trace(step, Sums.traced())
    except (NotBranchFree, ZeroDivisionError):
        assume(False)
    assert_agrees(step, program)


def assert_agrees(step, program, **options):
    """The kernel visits three vectors, and must leave a fourth alone."""
    chance = np.random.default_rng(0)
    block = np.zeros((4, Sums.size, LANES), np.int16)
    for row, (low, high) in enumerate(RANGES):
        block[:, row] = chance.integers(low, high + 1, (4, LANES)).astype(np.int16)
        block[0, row] = chance.choice([low, high], LANES).astype(np.int16)
    lanes = [Sums(cells) for cells in block.transpose(0, 2, 1).reshape(-1, Sums.size).tolist()]
    address = native.address_of(program, Sums.size, **options)
    ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(address)(block.ctypes.data, 3, 0, 0)
    for lane in lanes[: 3 * LANES]:
        while step(lane):
            pass
    found = block.transpose(0, 2, 1).reshape(-1, Sums.size).tolist()
    assert [Sums(cells).answer for cells in found] == [lane.answer for lane in lanes]


@pytest.mark.parametrize("repeats", [False, True])
def test_two_vectors_at_once(repeats, monkeypatch):
    def step(record):
        more = record.answer[0] < record.a
        steps = 1, record.e, 2 * record.e, record.a
        record.answer = [
            old + where(more, n, 0) for old, n in zip(record.answer, steps, strict=True)
        ]
        return more & repeats

    monkeypatch.setattr(native, "MOST_PAIRED", 1000)
    program = native.trace(step, Sums.traced())
    assert native.address_of(program, Sums.size, paired=True) != native.address_of(
        program, Sums.size
    )
    assert_agrees(step, program, repeats=repeats, paired=True)


bit_tests = st.recursive(
    st.tuples(
        st.sampled_from(["has", "lacks"]), st.sampled_from("bcd"), st.sampled_from([1, 4, 6])
    ),
    lambda parts: st.tuples(st.sampled_from(["and_", "or_", "or_", "not"]), parts, parts),
    max_leaves=12,
)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(bit_tests)
def test_joined_tests_of_bits_agree_with_python(formula):
    step = step_for(formula)
    assert_agrees(step, with_tests_joined(native.trace(step, Sums.traced())))


def test_a_test_of_each_member_becomes_one():
    both = [("and_", ("has", "c", 1 << bit), ("lacks", "d", 1 << bit)) for bit in range(13)]
    step = step_for(functools.reduce(lambda *pair: ("or_", *pair), both))
    program = native.trace(step, Sums.traced())
    joined = with_tests_joined(program)
    assert len(joined.instructions) < 20 and len(program.instructions) > 80
    assert_agrees(step, joined)


@pytest.mark.parametrize(
    "formula",
    [("floordiv", 9, "a"), ("square", ("square", ("square", "c", 0), 0), 0)],
    ids=["could divide by zero", "could pass 64 bits"],
)
def test_what_lanes_cannot_do_exactly_is_refused(formula):
    with pytest.raises(NotBranchFree):
        native.trace(step_for(formula), Sums.traced())


def test_not_of_a_condition_is_false_in_plain_python():
    assert not ~(plain(3) > 2)
    assert ~((plain(3) < 2.5) | (plain(0.5) > 1))
    assert (plain(3) > 2) + (plain(3) > 1) == 2
