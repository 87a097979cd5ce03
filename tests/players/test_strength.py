"""The built-in players are as strong as the manual says."""

import pytest

import sim
from tests.strategies.tables import GAMES


def test_expert_against_three_random_players():
    seats = ["expert", "random", "random", "random"]
    summary = sim.summarize("hearts", 400_000, seats=seats, rules={"passing": "none"}, seed=1)
    assert summary.high["score_0"] <= 2.4


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("better", "worse"), [("expert", "careful"), ("careful", "random")])
def test_the_order_of_strength(game, better, worse):
    assert sim.compare(game, better, worse, deals=20_000, seed=1).low > 0


@pytest.mark.slow
def test_search_beats_expert():
    result = sim.compare("pikk-dama-trump", "search:worlds=256", "expert", deals=16, seed=1)
    assert result.advantage > 2 * result.se


def test_expert_hunts_a_jack_of_diamonds_that_pays():
    def share_of_jacks(rules):
        plays = sim.plays("hearts", 8000, seats=["expert", *["lowest"] * 3], rules=rules, seed=1)
        return (plays.winner[plays.card == "JD"] == 0).mean()

    assert share_of_jacks({"card_points": {"JD": -10}}) > share_of_jacks({}) + 0.05


def test_expert_shoots_the_moon():
    given = {0: "AK.AKQJT9.AKQ.AK"}
    summary = sim.summarize(
        "hearts", 4000, seats="expert", rules={"passing": "none"}, given=given, seed=1
    )
    assert summary.estimate["moon_0"] > 0.9


@pytest.mark.parametrize("game", ["hearts", "fekete-dama"])
def test_expert_stops_moons(game):
    def moons_allowed(defender):
        seats = ["expert:moon_hope=160", *[defender] * 3]
        return sim.summarize(game, 100_000, seats=seats, seed=1).loc["moon_0"]

    allowed = moons_allowed("expert").high
    assert allowed < 0.9 * moons_allowed("expert:stop_after=12,stop_keep_after=17").low
