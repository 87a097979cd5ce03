"""A chart's numbers against plain pandas, and its sentences against its intervals."""

import numpy as np
import pandas as pd
import pytest

import sim
from sim.charts import find_queen, passing, queen, rivals, scoring, tuning
from sim.charts.card_values import card_values
from sim.charts.chart import BLUE, GREY, RED
from sim.charts.wording import apart, points, share, with_interval, within
from sim.stats.estimates import Estimate, rate_of
from tests.report.support import (
    DEALS,
    deals,
    in_seat_0,
    pile,
    queen_arms,
    random_passer,
    tournament,
)

SIGNS = [("hearts", -1), pytest.param("fekete-dama", 1, marks=pytest.mark.slow)]


def around(value, margin):
    return Estimate(value, margin / 2, value - margin, value + margin, 1000)


@pytest.mark.parametrize(
    ("row", "options", "text"),
    [
        (around(0.54123, 0.0021), {"percent": True}, "54.12% (53.91 to 54.34%)"),
        (around(0.54123, 0.0031), {"percent": True}, "54.1% (53.8 to 54.5%)"),
        (around(2.27, 1.18), {"signed": True}, "+2.3 (+1.0 to +3.5)"),
        (around(9.48, 0.1), {}, "9.48 (9.38 to 9.58)"),
        (around(0.44, 0.41), {}, "0.4 (0.0 to 0.9)"),
        (around(0.9656, 0.0331), {"percent": True}, "97% (93 to 100%)"),
        (rate_of(0, 400), {"percent": True}, "0.0% (0.0 to 1.0%)"),
        (around(-1.234, 0.04), {}, "−1.23 (−1.28 to −1.19)"),
        (around(-0.001, 0.4), {"signed": True}, "0.0 (−0.5 to +0.4)"),
        (around(1234.5, 0.07), {}, "1,234.50 (1,234.43 to 1,234.57)"),
        (around(3, float("inf")), {}, "3.0 (−∞ to ∞)"),
    ],
)
def test_an_interval_is_rounded_outward(row, options, text):
    assert with_interval(row, **options) == text


def test_a_sentence_rounds_as_a_person_would_and_a_margin_is_rounded_up():
    assert [share(each) for each in (0.484, 0.0271, 0.00043)] == ["48%", "2.7%", "0.04%"]
    assert [points(each) for each in (36.2, -9.48, 0.123)] == ["36", "9.5", "0.12"]
    assert "at most 0.3 points" in within(pd.DataFrame([around(1, 0.05), around(2, 0.21)]))


def test_two_equal_deals_decide_nothing():
    same = {"dealt_spades": 7, "score_0": 0, "passing": "left", "queen_dealt": 0, "queen_holder": 0}
    kept = deals()[:2].assign(**same)
    arms = kept.assign(score_0=13, queen_holder=1), kept
    chart, unmet = passing.queen_passing(*arms), 1 - 0.025**0.5
    gain = chart.data.iloc[-1][["estimate", "low", "high"]]
    assert list(gain) == pytest.approx([-13, -13 - 13 * unmet, -13 + 39 * unmet])
    assert chart.title == chart.question
    assert passing.passing_value(*arms).title == "What is a good pass worth?"


def test_every_mean_allows_for_what_few_deals_have_not_met():
    frame = deals()[:3].assign(score_0=26, score_1=0, score_2=0, score_3=0, queen_trick=5)
    plays, unmet = sim.plays("hearts", 3, seats="careful", seed=5), 1 - 0.025 ** (1 / 3)
    assert scoring.seat_advantage(frame).data["high"][0] == pytest.approx(-19.5 + 39 * unmet)
    assert queen.queen_timing(frame).title == "When does the queen fall?"
    cards = card_values(plays, frame)
    assert (cards.data["high"] > 0).all() and (cards.data["low"] < 0).all()
    level = scoring.scores(deals()[:100].assign(score_0=26, score_1=0, score_2=0, score_3=0))
    assert level.data["low"][0] == pytest.approx(0.75 * 0.025 ** (1 / 100))


def test_one_game_is_singular():
    chart = find_queen.convergence(pile(size=1))
    assert "After 1 game," in chart.sentence and "simulated 1 game." in chart.note


def test_the_extremes_of_many_need_a_wider_gap():
    assert not apart(around(0, 1), around(1.9, 1))
    assert apart(around(0, 1), around(2.1, 1))
    assert not apart(around(0, 1), around(2.1, 1), among=7)


def test_equal_seats_are_not_called_different():
    """Whoever holds 2♣ starts, so the seats of Hearts are alike."""
    for seed in range(5):
        frame = sim.simulate("hearts", 400, seats="random", seed=seed)
        chart = scoring.seat_advantage(frame)
        assert chart.title == "Seats do not matter" and set(chart.panels[0].rows["colour"]) == {
            GREY
        }
        assert scoring.seat_advantage(frame[frame["opener"] < 3]).title != chart.title
        frame.attrs["rules"] = frame.attrs["rules"] | {"opening": "after-dealer"}
        assert scoring.seat_advantage(frame).title == chart.question


@pytest.mark.parametrize(("game", "sign"), SIGNS)
def test_a_strong_seat_is_ahead_whichever_way_the_game_counts(game, sign):
    frame = deals(("random", "random", "careful", "random"), game)
    scores, chart = frame.filter(like="score_"), scoring.seat_advantage(frame)
    lead = sign * scores.sub(scores.mean(axis=1), axis=0)
    assert list(chart.data["estimate"]) == pytest.approx(list(lead.mean()))
    assert list(chart.data["se"]) == pytest.approx(list(lead.sem()))
    assert chart.title == "The 3rd seat does best"


@pytest.mark.slow
def test_summaries_and_frames_give_the_same_numbers():
    summary = sim.summarize("hearts", DEALS, seats="careful", seed=5)
    of_pile, by = sim.summarize("find-queen", DEALS, seed=5), ["spades", "passing", "seat"]
    for one, other in [
        (queen.captures(summary, by), queen.captures(deals(), by, False)),
        (scoring.moons(summary), scoring.moons(deals())),
        (find_queen.elimination(of_pile), find_queen.elimination(pile())),
        (find_queen.revival(of_pile), find_queen.revival(pile())),
    ]:
        pd.testing.assert_frame_equal(one.data, other.data)
        assert (one.title, one.sentence, one.note) == (other.title, other.sentence, other.note)


def test_find_queen_stands_beside_its_exact_odds():
    chart = find_queen.elimination(pile(5))
    assert list(chart.data["estimate"]) == list(pile(5).filter(like="eliminated").mean())
    odds = sim.exact("find-queen", rules={"players": 5})
    assert list(chart.data["exact"]) == list(odds["eliminated"])
    assert (
        "further off" not in chart.note and chart.title == "With five players, it pays to draw last"
    )
    assert "1st is knocked out 77.5% of the time" in chart.sentence
    shared = find_queen.revival([pile(5), pile(3, "both-return")])
    assert list(shared.data["exact"]) == pytest.approx([0.189, 0], abs=0.0005)
    assert shared.data["estimate"][0] == (pile(5)["survivors"] > 1).mean()
    assert list(shared.panels[1].rows["text"]) == ["never"]
    assert shared.title == "With five players, 19% of games end in a shared win"
    assert find_queen.revival(pile(3, "both-return")).title == "The game always has one winner"


def test_the_safest_seat_turns_with_the_size_of_the_table():
    chart = find_queen.elimination([pile(players) for players in (2, 3, 4, 5)])
    assert chart.title.endswith("safest with 2 or 3 players, last with 4 or 5")
    colours = [list(panel.rows["colour"]) for panel in chart.panels[1:3]]
    assert colours == [[BLUE, GREY, RED], [RED, GREY, GREY, BLUE]]
    assert find_queen.elimination([pile(2), pile(3)]).title.endswith("it pays to draw first")


def test_a_simulation_that_misses_the_exact_odds_is_reported():
    assert "further off" in find_queen.elimination(pile().assign(eliminated_0=False)).note
    assert "misses" in find_queen.convergence(pile().assign(eliminated_0=False)).title


def test_convergence_follows_the_first_games():
    data = find_queen.convergence(pile()).data
    running = pile()["eliminated_0"].expanding().mean()
    assert list(data["estimate"]) == pytest.approx(list(running[data["n"] - 1]))
    assert data["n"].iloc[-1] == DEALS


@pytest.mark.parametrize(("game", "_"), SIGNS)
def test_a_scores_error_counts_deals_and_not_seats(game, _):
    scores, data = deals(game=game).filter(like="score_"), scoring.scores(deals(game=game)).data
    assert data["estimate"].sum() == pytest.approx(1)
    for row in data[data["estimate"] > 0.01].itertuples():
        in_bar = ((scores >= row.score) & (scores < row.score + row.width)).mean(axis=1)
        assert (row.estimate, row.se) == pytest.approx((in_bar.mean(), in_bar.sem()))


@pytest.mark.parametrize(("game", "sign"), SIGNS)
def test_a_cards_worth_in_batches(game, sign):
    frame = deals(game=game)
    batches = [sim.plays(game, 300, first=at, seats="careful", seed=5) for at in (300, 0)]
    data = card_values(iter(batches), frame).data.set_index("card")
    plays = pd.concat(batches)
    for card in ("QS", "2C", "AH"):
        dealt = plays[plays["card"] == card]
        scores = frame.filter(like="score_").to_numpy()[dealt["deal"]]
        own = scores[np.arange(600), dealt["dealt_to"]]
        worth = pd.Series(sign * (own - (scores.sum(axis=1) - own) / 3))
        found = data.loc[card, ["estimate", "se", "n"]]
        assert list(found) == pytest.approx([worth.mean(), worth.sem(), 600])
    with pytest.raises(sim.SimError, match="each of their deals once"):
        card_values([batches[0], batches[0]], frame)
    with pytest.raises(sim.SimError, match="No frame of deals goes with"):
        card_values(batches, deals("random", game))


@pytest.mark.parametrize(("game", "sign"), SIGNS)
@pytest.mark.slow
def test_the_queen_is_passed_and_kept_in_the_same_hands(game, sign):
    (passed, kept), usual = queen_arms(game), deals(game=game)
    tried = (usual["queen_dealt"] == 0) & (usual["passing"] != "none")
    assert (passed["queen_holder"][tried] != 0).all() and (kept["queen_holder"][tried] == 0).all()
    assert passed[~tried].equals(usual[~tried]) and kept[~tried].equals(usual[~tried])
    keeps_anyway = tried & (usual["queen_holder"] == 0)
    assert kept[keeps_anyway].equals(usual[keeps_anyway])

    data = passing.queen_passing(passed, kept).data.set_index(["spades", "passing"])
    cell = tried & (usual["dealt_spades"] == 2) & (usual["passing"] == "right")
    gain = sign * (passed["score_0"] - kept["score_0"])[cell]
    found = data.loc["2", "right"][["estimate", "se", "n"]]
    assert list(found) == pytest.approx([gain.mean(), gain.sem(), len(gain)])


@pytest.mark.slow
def test_a_reports_what_if_gives_the_rows_of_two_hand_written_passes():
    run = {"seat": 0, "relative": False, "deals": DEALS, "seats": "careful", "seed": 5}
    table = sim.what_if("hearts", **passing.QUEEN_PASS, **run)
    found, expected = (
        chart.data.set_index(["spades", "passing"]).sort_index()
        for chart in (passing.queen_what_ifs([table]), passing.queen_passing(*queen_arms()))
    )
    assert found["n"].equals(expected["n"])
    assert list(found["estimate"]) == pytest.approx(list(expected["estimate"]))


@pytest.mark.slow
def test_a_random_pass_changes_only_deals_with_a_pass():
    at_random, no_pass = in_seat_0(random_passer), deals()["passing"] == "none"
    assert at_random[no_pass].equals(deals()[no_pass])
    data = passing.passing_value(deals(), at_random).data.set_index("passing")
    gain = (at_random["score_0"] - deals()["score_0"])[~no_pass]
    assert data["estimate"]["any"] == pytest.approx(gain.mean()) and gain.any()
    assert passing.passing_value(deals(), deals()).title == "What is a good pass worth?"


def test_matchups_are_the_tournaments_matrix():
    data, result = rivals.matchups(tournament()).data, tournament()
    for row in data.itertuples():
        assert row.estimate == pytest.approx(result.matrix.loc[row.strategy, row.against])
        assert row.low < row.estimate < row.high
    assert len(data) == 6


def test_a_ranking_draws_the_top_strategy_head_to_head():
    chart, result = rivals.ranking(tournament()), tournament()
    drawn = chart.panels[0].rows.set_index("against")["estimate"]
    assert drawn.to_dict() == pytest.approx(result.matrix.loc["careful"].drop("careful").to_dict())
    assert list(chart.data["estimate"][:3]) == list(result.ranking["advantage"])


@pytest.mark.slow
def test_too_few_deals_crown_nobody():
    result = sim.tournament("hearts", ["careful", "careful:mistakes=0.001"], deals=4, seed=5)
    for chart in (rivals.ranking(result), rivals.matchups(result)):
        assert chart.title == chart.question
    assert rivals.ranking(tournament()).title == "The “careful” bot beats every rival"


@pytest.mark.slow
def test_a_sweep_of_rules_names_what_changed():
    result = sim.sweep("find-queen", {"jokers": [0, 2]}, deals=20_000, seed=5)
    changed = result.frame.query("p_holm < 0.05")["measure"].nunique()
    assert tuning.sweep(result).title == f"The rule jokers changes {changed} of these measures"
