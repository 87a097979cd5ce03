"""Intervals hold what they should, though a deal's seats and tricks are not independent."""

import numpy as np
import pytest

from sim.runs import grouping
from sim.runs.job import make_job
from sim.stats.estimates import ratio_of
from sim.studies.measure import with_question

RUNS = 300


def _coverage(asked, per, where, by, size):
    """For each group, the share of small runs whose interval holds a large run's estimate."""
    job = with_question(make_job("hearts", seats="lowest", seed=1), asked, per, where, by)
    answer = job.kind.sheets[-1].answers[job.question.measures[0]]

    def estimates(first, count):
        found = grouping.group_chunk(job, first, count).items()
        return {
            code: ratio_of(grouping.clusters_of(sums, 0), answer.bounds, answer.divisor)
            for code, sums in found
        }

    truth, runs = estimates(10**9, 2**19), [estimates(at * size, size) for at in range(RUNS)]
    for code, true in truth.items():
        if len(seen := [run[code] for run in runs if code in run]) >= RUNS // 2:
            held = np.mean([each.low <= true.estimate <= each.high for each in seen])
            yield held, np.median([each.n for each in seen]), seen, true


@pytest.mark.parametrize(
    ("asked", "per", "where", "by", "size"),
    [
        ("score == 26", "seat", None, None, 3000),  # Three seats at once, in a moon.
        ("deal.moon", "trick", None, None, 3000),  # Thirteen copies of one observation.
        ("score / 3", "seat", "tricks > 1", None, 2000),
    ],
)
def test_large_groups_are_covered_and_no_wider_than_they_need(asked, per, where, by, size):
    ((held, _, seen, _),) = _coverage(asked, per, where, by, size)
    assert 0.92 <= held <= 0.985
    spread = np.std([each.estimate for each in seen])
    assert np.mean([each.se for each in seen]) == pytest.approx(spread, rel=0.12)


@pytest.mark.parametrize(
    ("asked", "per", "by"),
    [
        ("score == 26", "seat", "count(hand & SPADES)"),
        ("score", "seat", "count(hand & HEARTS)"),
        ("QS in trick", "trick", "times_led"),
    ],
)
def test_rare_groups_and_rare_events_are_covered(asked, per, by):
    found = list(_coverage(asked, per, None, by, 300))
    assert min(n for _, n, _, _ in found) < 20
    assert min(held for held, *_ in found) >= 0.915
