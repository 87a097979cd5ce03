"""Error rates on made-up data. Each check runs on our method, and fails on a wrong one."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from sim.stats.estimates import ALPHA, Bounds, Sample, Sums, rate_of
from sim.stats.paired import ends, holm, judge, side_of
from sim.stats.sequential import Stopping
from tests.stats.support import SCORES, is_about, is_at_most, sample_of

# Like a difference of scores: mostly nothing, and now and then a queen or a moon. Its mean is 0.
STEPS = np.array([0, 1, -1, 4, -4, 13, -13, 26])
ODDS = np.array([0.55, 0.1, 0.1, 0.05, 0.05, 0.06, 0.08, 0.01])


def _sample(counts):
    sums = int(counts.sum()), int(counts @ STEPS), int(counts @ STEPS**2)
    return Sample(Sums(*sums), SCORES, histogram=tuple(counts.tolist()))


def _every_observation_counted_twice(sample):
    return ends(sample + sample)


def _twice_as_wide(sample):
    return sample.mean - 4 * sample.se, sample.mean + 4 * sample.se


def _students_alone(sample):
    margin = stats.t.ppf(0.975, sample.sums.n - 1) * sample.se
    return sample.mean - margin, sample.mean + margin


def _misses(estimator, samples, truth=0.0):
    return [not low <= truth <= high for low, high in map(estimator, samples)]


@pytest.mark.parametrize("n", [1000, 5000])
@pytest.mark.parametrize(
    ("estimator", "right"),
    [(ends, True), (_every_observation_counted_twice, False), (_twice_as_wide, False)],
)
def test_intervals_cover_at_95(estimator, right, n):
    counts = np.random.default_rng(1).multinomial(n, ODDS, 4000)
    assert is_about(_misses(estimator, map(_sample, counts)), ALPHA) == right


def _least_coverage(interval, n, worth=1):
    """The exact coverage of a rare outcome's mean, at the worst of many rates."""
    counts, rates = np.arange(min(n, 200) + 1), np.geomspace(0.01 / n, min(0.5, 100 / n), 400)
    low, high = np.array([interval(k) for k in counts.tolist()]).T[:, :, None]
    inside = (low <= worth * rates) & (worth * rates <= high)
    return (stats.binom.pmf(counts[:, None], n, rates) * inside).sum(axis=0).min()


@pytest.mark.parametrize("n", [3, 20, 40, 300, 10**6])
@pytest.mark.parametrize(
    ("estimator", "right"), [(ends, True), (Sample.interval, True), (_students_alone, False)]
)
def test_a_rare_26_is_covered_however_rare(estimator, right, n):
    def interval(k):  # Among scores of 1, so that no count of zeros gives the rarity away.
        sample = Sample(Sums(n, n + 25 * k, n + 675 * k), Bounds(0, 26), histogram=(n - k, k))
        return [end - 1 for end in estimator(sample)]

    assert (_least_coverage(interval, n, 25) >= 0.93) == right


@pytest.mark.parametrize("n", [40, 300, 10**6])
def test_a_rate_is_covered_where_plain_wilsons_dips(n):
    assert _least_coverage(lambda k: rate_of(k, n)[2:4], n) >= 0.93
    assert _least_coverage(lambda k: proportion_confint(k, n, method="wilson"), n) < 0.87


def _walks(stopping, runs, seed):
    """For each run, its samples at the looks."""
    sizes = np.diff([0, *stopping.looks()])
    counts = np.random.default_rng(seed).multinomial(sizes, ODDS, (runs, len(sizes)))
    return [map(_sample, run) for run in counts.cumsum(axis=1)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stops", "right"),
    [
        (Stopping(10**6, peeking=True).reason, True),
        (lambda sample: side_of(*sample.interval()) != "undecided", False),
    ],
)
def test_stopping_when_decided_keeps_its_error_rate(stops, right):
    fooled = [any(map(stops, run)) for run in _walks(Stopping(10**6, peeking=True), 800, 4)]
    assert is_at_most(fooled, ALPHA) == right
    assert sum(fooled) > 4  # Nor is it safe by never deciding.


@pytest.mark.slow
def test_stopping_at_a_precision_keeps_its_coverage():
    stopping = Stopping(10**6, precision=0.4)
    last = [next(filter(stopping.reason, run)) for run in _walks(stopping, 1500, 5)]
    assert is_about(_misses(ends, last), ALPHA)
    assert not is_about(_misses(_every_observation_counted_twice, last), ALPHA)


def _benjamini_hochberg(p_values):
    return stats.false_discovery_control(p_values)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("correct", "right"), [(holm, True), (list, False), (_benjamini_hochberg, False)]
)
def test_holm_holds_the_family_wise_rate(correct, right):
    """Ten true nulls that share a baseline, beside ten plain effects."""
    rng, errors = np.random.default_rng(6), []
    for _ in range(400):
        baseline, *others = rng.choice(STEPS, (11, 3000), p=ODDS)
        nulls = [judge(sample_of(each - baseline, SCORES * 2)).p_value for each in others]
        errors.append(min(correct([*nulls, *[1e-9] * 10])[:10]) < ALPHA)
    assert is_at_most(errors, ALPHA) == right
