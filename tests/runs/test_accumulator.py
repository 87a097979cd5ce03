"""The accumulator against Python's own integers, up to its limits."""

import collections

import numpy as np
import pytest

from sim.runs.accumulator import (
    VALUE_LIMIT,
    Accumulator,
    clusters_in,
    sums_by_row,
    sums_in,
    sums_of,
)
from sim.stats.estimates import Clusters, Sums


def by_hand(values):
    return Sums(len(values), sum(values), sum(value**2 for value in values))


@pytest.mark.parametrize("most", [3, 2**31, VALUE_LIMIT - 1])
def test_deals_fall_in_the_groups_in_turn(most):
    values, accumulator = (
        np.random.default_rng(1).integers(-most, most, (2, 5000)),
        Accumulator(2, 3),
    )
    accumulator.adding_in_turn(values)(7, 1001)
    accumulator.adding_in_turn(values[:, 1001:].copy())(1008, 3999)
    assert sums_in(accumulator.exact()[1, 1]) == by_hand(values[1, ::3].tolist())
    assert sums_in(accumulator.exact()[0, 0]) == by_hand(values[0, 2::3].tolist())


@pytest.mark.parametrize("most", [3, 2**16, 2**31])
def test_rows_of_32_bits(most):
    values = np.random.default_rng(3).integers(-most, most, (3, 5001))
    values[2] = -most
    assert sums_by_row(values) == list(map(by_hand, values.tolist()))


def test_the_most_values_of_the_largest_size():
    count, value = 2**23 + 5, VALUE_LIMIT - 1
    assert sums_of(np.full(count, -value)) == Sums(count, -count * value, count * value**2)


def test_the_records_of_a_deal_count_together():
    random, accumulator = np.random.default_rng(2), Accumulator(1, 4)
    values, groups = random.integers(-(2**30), 2**30, 3000), random.integers(1, 4, 3000)
    deals = np.sort(random.integers(0, 400, 3000))
    records = np.stack([groups, deals, np.arange(3000)], axis=1).astype(np.int32)
    add = accumulator.adding_records(values[None], [0], records, np.array([3000]))
    for first in (0, 400):
        add(first, 400)
    by_deal = collections.defaultdict(list)
    for deal, value in zip(deals[groups == 2], values[groups == 2].tolist(), strict=True):
        by_deal[deal].append(value)
    counts, totals = ([of(each) for each in by_deal.values()] for of in (len, sum))
    once = Clusters(by_hand(counts), by_hand(totals), int(np.dot(counts, totals)))
    assert clusters_in(accumulator.exact()[0, 2]) == once + once
    assert accumulator.groups_met().tolist() == [1, 2, 3]
