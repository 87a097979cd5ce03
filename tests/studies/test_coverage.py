"""On real deals, intervals hold the truth, and are no wider than they need be for that."""

import itertools

import numpy as np
import pytest
from scipy import stats

import sim
from sim.games.presets import read_rules
from sim.players.loading import read_strategy
from sim.runs.kinds.deals import score_bounds
from sim.runs.setup import read_setup
from sim.stats.paired import ends
from sim.studies.compare import Duel
from sim.studies.paired import seatings
from tests.stats.support import is_about
from tests.studies.players import gaps, scores, six_seatings

GAMES = "hearts", "fekete-dama", "pikk-dama", "pikk-dama-trump"


# It takes nothing, unless another seat shoots the moon.
LOW_HAND = "2C 3C 4C 5C 6C 2D 3D 4D 5D 2S 3S 4S 5S"
NO_PASS = {"passing": "none"}


def covered(truth, intervals):
    return np.mean([low <= truth <= high for low, high in intervals])


def students(estimate, se, n):
    margin = stats.t.ppf(0.975, n - 1) * se
    return estimate - margin, estimate + margin


def calibration(game, a, b, field, relative, deals, runs):
    """The coverage of so many comparisons, and the widest as a multiple of Student's interval."""
    setup = read_setup(game, seed=1, relative=relative)
    players = read_strategy(a), read_strategy(b), seatings.read_field(field)
    design = Duel(setup, *players).design
    samples = [design.play(run * deals, deals)["advantage"] for run in range(runs)]
    truth, intervals = np.mean([each.mean for each in samples]), list(map(ends, samples))
    usual = students(0, np.array([each.se for each in samples]), deals)
    return covered(truth, intervals), np.max(np.ptp(intervals, axis=1) / np.ptp(usual, axis=0))


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("a", "b"), [("careful", "random"), ("expert", "careful")])
@pytest.mark.parametrize(
    ("field", "relative"), [(None, True), ("careful", True), ("careful", False)]
)
def test_200_deals_are_covered_at_little_more_than_students_width(game, a, b, field, relative):
    coverage, widest = calibration(game, a, b, field, relative, deals=200, runs=1000)
    assert 0.93 <= coverage <= 0.985
    assert widest <= 1.3


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_1000_deals_are_covered_at_students_width(game):
    coverage, widest = calibration(game, "careful", "random", None, True, deals=1000, runs=1000)
    assert 0.93 <= coverage <= 0.985
    assert widest == pytest.approx(1, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("deals", [200, 800])
def test_players_who_seldom_differ_are_covered(game, deals):
    pair = "careful:mistakes=0.01", "careful"
    assert calibration(game, *pair, None, True, deals, runs=1000)[0] >= 0.93


def test_200_deals_of_pikk_dama_get_nearly_students_interval_and_p_value():
    found = sim.compare(
        "pikk-dama", "careful:mistakes=0.1", "careful", deals=200, seed=1, threads=1
    )
    assert found.high - found.low < 1.1 * 2 * 1.972 * found.se
    assert (found.verdict, found.p_value < 0.05) == ("b", True)


def _each_score_on_its_own(tables, runs):
    a, b = (
        np.hstack([scores(frame)[:, mask == side].reshape(runs, -1) for frame, mask in tables])
        for side in (True, False)
    )
    return stats.ttest_ind(b, a, axis=1, equal_var=False)


def _as_if_the_pass_were_random(tables, runs):
    return stats.ttest_1samp(-gaps(tables).mean(axis=0).reshape(runs, -1), 0, axis=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "wrong"),
    [
        ("pikk-dama", _each_score_on_its_own),
        ("hearts", _as_if_the_pass_were_random),  # The pass decides which is better.
    ],
)
def test_a_wrong_unit_of_observation_does_not_cover_at_95(game, wrong):
    a, b, runs = "lowest", "highest", 2000
    assert 0.93 <= calibration(game, a, b, None, True, deals=400, runs=1000)[0] <= 0.97
    tables = list(six_seatings(game, a, b, runs * 100, seed=1, threads=1))
    found = wrong(tables, runs).confidence_interval()
    truth = np.mean(found)
    assert not is_about((truth < found.low) | (found.high < truth), 0.05)


@pytest.mark.slow
def test_a_summary_of_40_deals_covers_a_rare_26():
    how = {"seats": "lowest", "rules": NO_PASS, "given": f"0: {LOW_HAND}", "threads": 1}
    truth = sim.summarize("hearts", 100_000, seed=10**6, **how)["estimate"]["score_0"]
    rows = [sim.summarize("hearts", 40, seed=s, **how).loc["score_0"] for s in range(200)]
    assert covered(truth, [(row["low"], row["high"]) for row in rows]) >= 0.93
    assert covered(truth, [students(row["estimate"], row["se"], 40) for row in rows]) < 0.9


@pytest.mark.slow
def test_40_matches_of_very_unequal_players_are_covered():
    pair = "hearts", "careful", "random"
    truth = sim.compare(*pair, matches=10_000, seed=10**6).advantage
    found = [sim.compare(*pair, matches=40, seed=s, threads=1) for s in range(200)]
    assert covered(truth, [(each.low, each.high) for each in found]) >= 0.93
    assert covered(truth, [students(each.advantage, each.se, 40) for each in found]) < 0.93
    assert max(each.high for each in found) <= 0.5  # Two seats cannot win more than everything.


def test_every_measure_of_ten_games_of_find_queen_is_covered():
    truth = sim.summarize("find-queen", 300_000, seed=10**6)["estimate"]
    found = [sim.summarize("find-queen", 10, seed=s, threads=1) for s in range(300)]
    inside = [(each["low"] <= truth) & (truth <= each["high"]) for each in found]
    assert np.mean(inside, axis=0).min() >= 0.93


@pytest.mark.parametrize("deals", [1, 2, 40])
def test_a_summary_without_spread_has_width(deals):
    given = "0: " + " ".join(rank + "H" for rank in "23456789TJQKA")  # It never takes a trick.
    found = sim.summarize("hearts", deals, seats="lowest", rules=NO_PASS, given=given, seed=1)
    assert found["estimate"]["tricks_0"] == 0
    assert found["high"]["tricks_0"] > 13 * 3 / (deals + 3)
    assert (found["low"] < found["high"]).all()
    assert (found["low"] >= 0).all() and (found["high"] <= 26).all()


def test_shares_of_luck_without_spread_have_width():
    shares = sim.luck("hearts", "lowest", "lowest", deals=400, seed=1).shares
    assert (shares["high"] - shares["low"] > 0.001)[["cards", "play"]].all()


def test_advice_without_spread_has_width_and_still_reaches_its_precision():
    hand = "2C 3C 4C 5C 6C 7C 8C 9C TC JC QC KC AC"  # Whatever it leads, it takes every trick.
    how = {"played": "", "rules": NO_PASS | {"opening": "after-dealer"}, "seed": 1}
    few = sim.advise("hearts", hand, worlds=40, **how)[1:]
    assert (few["se"] == 0).all() and few["could_be_best"].all()
    assert (few["high"] > 26 * 3 / 40).all()
    assert 0 < sim.advise("hearts", hand, precision=0.005, **how)["high"].max() <= 0.005


@pytest.mark.parametrize("game", ["hearts", "pikk-dama"])
def test_large_samples_have_students_interval(game, tmp_path):
    found = sim.compare(game, "careful", "random", deals=100_000, seed=1)
    assert found.high - found.low == pytest.approx(2 * 1.96 * found.se, rel=1e-4)
    matches = sim.store(game, tmp_path / "run", matches=20_000, seats="random", seed=1)
    pile = sim.summarize("find-queen", 100_000, seed=1)
    for summary in (matches.query("se > 0"), pile):
        widths = (summary["high"] - summary["low"]) / (2 * 1.96 * summary["se"])
        assert widths.tolist() == pytest.approx([1] * len(widths), rel=1e-3)


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("hearts", {}),
        ("hearts", {"moon": "flip", "card_points": {"JD": -10}, "no_trick_bonus": -5}),
        ("fekete-dama", {}),
        ("pikk-dama", {}),
        ("pikk-dama", {"moon": "others"}),
    ],
)
def test_no_weighted_sum_of_scores_leaves_its_bounds(game, rules):
    seats = ["highest", "lowest", "lowest", "lowest"]  # Moons are common at this table.
    played = np.unique(scores(sim.simulate(game, 20_000, seats=seats, rules=rules, seed=1)), axis=0)
    for weights in itertools.product((-1, 0, 1, 3), repeat=4):
        bounds, sums = score_bounds(read_rules(game, rules), weights), played @ weights
        assert bounds.least <= sums.min() and sums.max() <= bounds.most, weights


def test_two_seats_of_hearts_lead_the_other_two_by_26_at_most():
    bounds = score_bounds(read_rules("hearts", {}), (1, 1, -1, -1))
    assert (bounds.least, bounds.most) == (-26, 26)
