import numpy as np
import pytest

import sim
from tests.stats.support import is_about
from tests.studies.players import ALSO_RANDOM, gaps, scores, six_seatings, write_deals


def test_without_chance_the_shares_are_those_of_the_frames():
    found = sim.luck("hearts", "lowest", "highest", deals=2000, seed=1)
    seatings = list(six_seatings("hearts", "lowest", "highest", 2000, seed=1))
    every = np.array([scores(frame) for frame, _ in seatings])
    cards, skill = every.mean(axis=0).var(ddof=1), (gaps(seatings).mean() / 2) ** 2
    expected = np.array([cards, skill, every.var(ddof=1) - cards - skill]) / every.var(ddof=1)
    assert found.shares["estimate"].tolist() == pytest.approx(expected)
    assert found.cards == found.shares["estimate"]["cards"]
    assert found.advantage == pytest.approx(-gaps(seatings).mean())


@pytest.mark.filterwarnings("ignore:The file repeats deals")
def test_random_choices_are_not_put_down_to_the_cards(tmp_path):
    """Against an analysis of variance of 300 deals, each played 50 times."""
    given = write_deals(tmp_path / "deals.pbn", 300, times=50)
    played = sim.simulate("pikk-dama", seats="random", given=given, seed=1)
    every = scores(played).reshape(300, 50, 4)
    expected = 1 - every.var(axis=1, ddof=1).mean() / every.var()
    found = sim.luck("pikk-dama", "random", "random", given=given, seed=2)
    assert found.cards == pytest.approx(expected, abs=0.015)
    assert expected < 0.5  # The six seatings alone, with their shared random numbers, say 100%.


def test_the_cards_explain_all_for_one_strategy_that_never_varies():
    found = sim.luck("hearts", "lowest", "lowest", deals=400)
    assert found.shares["estimate"].tolist() == pytest.approx([1, 0, 0], abs=0.001)


@pytest.mark.slow
def test_the_interval_of_the_cards_share_covers():
    pair = "pikk-dama", "lowest", "random"
    truth = sim.luck(*pair, deals=50_000, seed=10**6).cards
    found = [sim.luck(*pair, deals=400, seed=s).shares.loc["cards"] for s in range(30)]
    assert is_about([not each["low"] <= truth <= each["high"] for each in found], 0.05)
    errors = [(each["estimate"] - truth) / each["se"] for each in found]
    assert 0.7 < np.std(errors) < 1.4


@pytest.mark.parametrize("pair", [("highest", "lowest"), ("lowest", "lowest:mistakes=0.3")])
def test_the_better_pair_is_ahead_as_often_as_it_says(pair):
    found = sim.luck("hearts", *pair, deals=40_000, seed=1)
    leads = gaps(six_seatings("hearts", *pair, 40_000, seed=1)).ravel()
    leads *= np.sign(leads.mean())
    walks = np.random.default_rng(0).choice(leads, (20_000, found.needed)).cumsum(axis=1)
    ahead = (walks > 0).mean(axis=0)
    curve = found.ahead[found.ahead["deals"] <= found.needed]
    assert curve["chance"].tolist() == pytest.approx(ahead[curve["deals"] - 1], abs=0.012)
    assert curve["chance"].iloc[-1] >= 0.95 > ahead[found.needed * 3 // 4 - 1]
    assert found.needed_low <= found.needed <= found.needed_high
    assert "lowest is ahead of" in str(found)


def test_equals_get_no_number_of_deals():
    found = sim.luck("hearts", "random", ALSO_RANDOM, deals=201, seed=1)
    assert (found.verdict, found.needed, found.needed_high) == ("undecided", None, None)
    assert found.ahead.empty
    assert found.shares["low"]["skill"] == 0 < found.shares["high"]["skill"]
    assert "do not show" in str(found)


def test_too_few_deals_and_no_variance_are_refused():
    with pytest.raises(sim.SimError, match="at least 200 deals, not 1"):
        sim.luck("hearts", "lowest", "random", deals=1)
    points = dict.fromkeys([rank + "H" for rank in "23456789TJQKA"] + ["QS"], 0)
    rules = {"card_points": points, "trick_points": 0}
    with pytest.raises(sim.SimError, match="Every score was the same"):
        sim.luck("pikk-dama", "lowest", "highest", deals=200, rules=rules)
