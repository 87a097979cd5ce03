"""The estimators against SciPy, statsmodels and brute force."""

import collections
import dataclasses
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from sim.stats import paired
from sim.stats.chance import Walk, jackknife
from sim.stats.estimates import Bounds, Sample, Sums, mean_of, rate_of, t_critical
from sim.stats.paired import Finding, holm, judge, peeking_alpha, verdict_of
from sim.stats.sequential import Stopping
from tests.stats.support import SCORES, differences_of, sample_of

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
NO_SURPRISES = Bounds(-math.inf, math.inf, swing=0)


def _with_normal_quantile(sample):
    found = judge(sample)
    return found._replace(low=found.estimate - 1.96 * found.se)


def _with_one_sided_p(sample):
    return judge(sample)._replace(p_value=judge(sample).p_value / 2)


@pytest.mark.parametrize(
    ("estimator", "right"),
    [(judge, True), (_with_normal_quantile, False), (_with_one_sided_p, False)],
)
@pytest.mark.parametrize("n", [40, 500])
def test_a_paired_difference_without_surprises_is_scipys(estimator, right, n):
    a, b = np.random.default_rng(n).integers(0, 27, (2, n))
    test = stats.ttest_rel(a / 4, b / 4)
    mean = np.mean(a - b) / 4
    expected = (mean, mean / test.statistic, *test.confidence_interval(), test.pvalue)
    assert (
        estimator(sample_of(a - b, NO_SURPRISES, 4)) == pytest.approx(expected, rel=1e-9)
    ) == right


@pytest.mark.parametrize(
    ("n", "bounds"), [(2, NO_SURPRISES), (30, NO_SURPRISES), (20_000, Bounds(-260, 260))]
)
def test_a_mean_is_statsmodels_once_surprises_cannot_matter(n, bounds):
    values = np.random.default_rng(n).integers(-260, 260, n)
    other, found = DescrStatsW(values), mean_of(sample_of(values, bounds))
    assert (found.estimate, found.se, found.n) == pytest.approx((other.mean, other.std_mean, n))
    assert found[2:4] == pytest.approx(other.tconfint_mean(), rel=1e-9)


def test_copies_of_some_values_tell_no_more_than_the_values():
    values = np.random.default_rng(0).integers(0, 27, 30)
    copied = dataclasses.replace(differences_of(values.repeat(16)), copies=16)
    for peeking in (False, True):
        assert judge(copied, peeking=peeking) == pytest.approx(
            judge(differences_of(values), peeking=peeking)
        )
    assert rate_of(7 * 16, 30 * 16, copies=16)[:4] == pytest.approx(rate_of(7, 30)[:4])


@pytest.mark.parametrize("degrees_of_freedom", [1, 9_999, 10_001, 10**9])
def test_students_quantile_is_scipys(degrees_of_freedom):
    assert t_critical(0.05, degrees_of_freedom) == pytest.approx(
        stats.t.ppf(0.975, degrees_of_freedom), rel=1e-11
    )


@pytest.mark.parametrize(("events", "n"), [(0, 1000), (20, 45), (30, 30), (70, 10**9)])
def test_a_rate_has_wilsons_interval(events, n):
    expected = proportion_confint(events, n, method="wilson")
    assert rate_of(events, n)[2:4] == pytest.approx(expected, rel=1e-7, abs=1e-15)


@pytest.mark.parametrize(
    "p_values", [[0.3], [0.01, 0.01, 1.0, 0.0], np.random.default_rng(0).random(20) ** 4]
)
def test_holm_is_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("n", [2, 100, 10**9])
def test_all_zeros_get_the_clopper_pearson_bound(n):
    sample = Sample(Sums(n, 0, 0), SCORES)
    bound = 26 * proportion_confint(0, n, method="beta")[1]
    assert judge(sample) == pytest.approx((0, 0, -bound, bound, 1), rel=1e-6)


@pytest.mark.parametrize("n", [100, 1000, 50_000])
def test_the_peeking_boundary_is_where_the_mixtures_ratio_reaches_twenty(n):
    total = stats.norm.isf(peeking_alpha(n) / 2) * math.sqrt(n)
    prior, peak = stats.norm(0, math.sqrt(paired._MIXTURE)), total / n

    def weighted(mean):
        return math.exp(mean * total - n * mean**2 / 2) * prior.pdf(mean)

    assert integrate.quad(weighted, -1, 2, points=[peak, 2 * peak, 0])[0] == pytest.approx(20)


@quick
@given(st.lists(st.integers(-26, 26), min_size=1, max_size=8), st.integers(1, 60), st.booleans())
def test_interval_p_value_and_verdict_tell_one_story(values, times, peeking):
    sample = differences_of(values * times)
    found, mirror = judge(sample, peeking=peeking), judge(-sample, peeking=peeking)
    assert all(map(math.isfinite, found))
    assert -26 <= found.low <= found.estimate <= found.high <= 26
    assert found.low < found.high
    assert (found.p_value < 0.05) == (verdict_of(found) != "undecided")
    assert (mirror.low, mirror.p_value) == pytest.approx((-found.high, found.p_value))


def _times_students(sample):
    found = judge(sample)
    return (found.high - found.low) / (2 * t_critical(0.05, sample.degrees_of_freedom) * found.se)


def test_far_bounds_widen_a_difference_only_while_few_values_are_untied():
    far, varied = SCORES * 20, np.random.default_rng(0).integers(-26, 27, 200)
    widths = [
        _times_students(differences_of(np.where(np.arange(200) < untied, varied, 7), far))
        for untied in (20, 40, 60, 100, 200)
    ]
    assert widths[0] > widths[1] > widths[2] > 2
    assert widths[3:] == pytest.approx([1.08, 1.08], abs=0.005)
    few = differences_of(varied[:20], far)
    assert judge(few)[2:4] == few.interval()


def test_swapping_the_players_mirrors_the_interval():
    values = np.random.default_rng(0).integers(-26, 27, 60)
    found, mirror = (judge(differences_of(each, SCORES * 20)) for each in (values, -values))
    assert (mirror.low, mirror.high, mirror.p_value) == (-found.high, -found.low, found.p_value)


def test_one_observation_says_nothing():
    assert judge(sample_of([26])) == (26, 26, -26, 26, 1)


def test_only_a_margin_makes_two_things_equal():
    level = Finding(0.01, 0.02, -0.03, 0.05, 0.6)
    assert [verdict_of(level, m) for m in (None, 0.04, 0.05)] == ["undecided", "undecided", "equal"]
    assert verdict_of(Finding(0.02, 0.005, 0.01, 0.03, 0.0), 0.05) == "equal"


def test_samples_merge_exactly():
    values = np.random.default_rng(0).integers(-26, 27, 1000)
    assert differences_of(values[:333]) + differences_of(values[333:]) == differences_of(values)
    far = Sample(Sums(10**15, 10**24 + 1, 10**33 + 2 * 10**9 + 1), Bounds(0, 2e9))
    assert far.variance == pytest.approx(1e-15)  # Floats would lose the one that differs.
    assert far.interval() == pytest.approx((1e9, 1e9))


def test_looks_fall_on_whole_cycles_and_end_at_the_most():
    looks = Stopping(100_001, peeking=True).looks(3)
    assert looks == sorted(set(looks))
    assert (looks[0], looks[-1]) == (102, 100_001)
    assert all(look % 3 == 0 for look in looks[:-1])
    assert Stopping(100_001).looks(3) == [100_001]
    assert Stopping(7, peeking=True).looks(4) == [7]


def test_the_jackknife_of_a_mean_is_the_means_interval():
    values = np.random.default_rng(0).integers(0, 27, 40)
    without = [np.delete(values, at).mean() for at in range(40)]
    assert jackknife(values.mean(), without, 40, SCORES) == pytest.approx(
        mean_of(sample_of(values))
    )


def test_a_walk_is_exact_for_few_steps_and_a_tie_is_not_ahead():
    steps = [-26, -2, 0, 0, 2, 8, 26]
    walk = Walk(collections.Counter(steps))
    for n in range(1, 5):
        sums = [sum(each) for each in itertools.product(steps, repeat=n)]
        assert walk.chance(n) == pytest.approx(np.mean(np.array(sums) > 0))


@pytest.mark.parametrize("wins", [80, 65, 55])
def test_a_walk_of_coins_needs_what_the_binomial_says(wins):
    n = np.arange(1, 1000)
    expected = n[stats.binom.sf(n // 2, n, wins / 100) < 0.95].max() + 1
    walk = Walk({1: wins, -1: 100 - wins})
    # Coins tie as often as anything can, which the normal curve of a long walk does not know.
    assert walk.needed() == (expected if expected < 60 else pytest.approx(expected, rel=0.08))
    assert walk.needed(1.1) < walk.needed() < walk.needed(0.9)


def test_a_walk_that_only_rises_needs_one_step():
    assert (Walk({13: 5}).needed(), Walk({13: 5}).chance(1000)) == (1, 1)
    assert Walk({-119_999: 1, 120_000: 99}).needed() == 1
