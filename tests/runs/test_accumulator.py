"""The accumulator against Python's own integers, up to its limits."""

import collections

import numpy as np
import pytest

from sim.runs.accumulator import VALUE_LIMIT, Accumulator, sums_of
from sim.stats.estimates import Clusters, Sums


def by_hand(values):
    return Sums(len(values), sum(values), sum(value**2 for value in values))


@pytest.mark.parametrize("most", [3, 2**31, VALUE_LIMIT - 1])
def test_deals_fall_in_the_groups_in_turn(most):
    values, accumulator = (
        np.random.default_rng(1).integers(-most, most, (2, 5000)),
        Accumulator(2, 3),
    )
    accumulator.add(values, 1001, first=7)
    accumulator.add(values[:, 1001:].copy(), 3999, first=1008)
    assert accumulator.sums(1, 1) == by_hand(values[1, ::3].tolist())
    assert accumulator.sums(0, 0) == by_hand(values[0, 2::3].tolist())


def test_the_most_values_of_the_largest_size():
    count, value = 2**23 + 5, VALUE_LIMIT - 1
    assert sums_of(np.full(count, -value)) == Sums(count, -count * value, count * value**2)


def test_the_records_of_a_deal_count_together():
    random, accumulator = np.random.default_rng(2), Accumulator(1, 4)
    values, groups = random.integers(-(2**30), 2**30, 3000), random.integers(1, 4, 3000)
    deals = np.sort(random.integers(0, 400, 3000))
    for _ in range(2):  # The deals' numbers start again in each batch.
        accumulator.add_records([values], groups, np.arange(3000), deals)
    by_deal = collections.defaultdict(list)
    for deal, value in zip(deals[groups == 2], values[groups == 2].tolist(), strict=True):
        by_deal[deal].append(value)
    counts, totals = ([of(each) for each in by_deal.values()] for of in (len, sum))
    once = Clusters(by_hand(counts), by_hand(totals), int(np.dot(counts, totals)))
    assert accumulator.clusters(0, 2) == once + once
    assert accumulator.groups_met() == [1, 2, 3]
