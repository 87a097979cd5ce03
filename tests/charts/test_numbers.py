"""A chart's numbers against plain pandas, and its sentences against its intervals."""

import numpy as np
import pandas as pd
import pytest

import sim
from sim.charts import choices, find_queen, passing, queen, rivals, scoring
from sim.charts.card_values import card_values
from sim.charts.wording import amount, apart, size
from sim.games.presets import read_rules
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

SIGNS = [("hearts", -1), ("fekete-dama", 1)]


def around(value, margin):
    return Estimate(value, margin / 2, value - margin, value + margin, 1000)


@pytest.mark.parametrize(
    ("row", "options", "text"),
    [
        (around(0.54123, 0.0021), {"percent": True}, "54.12 ± 0.21%"),
        (around(0.54123, 0.0031), {"percent": True}, "54.1 ± 0.4%"),
        (around(2.27, 1.18), {"signed": True}, "+2.3 ± 1.2"),
        (around(2.27, 0.118), {"places": 0}, "2.27 ± 0.12"),
        (around(0.44, 0.41), {}, "0.4 (0.0 to 0.9)"),
        (around(0.9656, 0.0331), {"percent": True}, "97% (93 to 100%)"),
        (rate_of(39, 40), {"percent": True}, "97.5% (87.1 to 99.9%)"),
        (rate_of(0, 400), {"percent": True}, "0.0% (0.0 to 1.0%)"),
        (around(-1.234, 0.04), {}, "−1.23 ± 0.04"),
        (around(-0.001, 0.4), {"signed": True}, "0.0 ± 0.4"),
        (around(1234.5, 0.07), {"signed": True}, "+1,234.50 ± 0.07"),
        (around(3, float("inf")), {}, "3.0 ± ∞"),
    ],
)
def test_an_estimate_is_rounded_by_its_margin(row, options, text):
    assert amount(row, **options) == text


def test_a_size_turns_its_range_round():
    assert size(Estimate(-5, 1, -14, -1, 9)) == "5 (1 to 14)"


def test_two_equal_deals_decide_nothing():
    passed, kept = queen_arms()
    tried = (passed["queen_dealt"] == 0) & (passed["passing"] != "none")
    passed, kept = passed[tried][:2], kept[tried][:2]
    same = {"dealt_spades": 7, "score_0": 0}
    arms = passed.assign(**same | {"score_0": 13}), kept.assign(**same)
    chart, unmet = passing.queen_passing(*arms), 1 - 0.025**0.5
    gain = chart.data.iloc[-1][["estimate", "low", "high"]]
    assert list(gain) == pytest.approx([-13, -13 - 13 * unmet, -13 + 39 * unmet])
    assert "makes no clear difference with 7+ spades" in chart.findings[0]
    assert "not clearly differ" in passing.passing_value(*arms).findings[0]


def test_every_mean_allows_for_what_few_deals_have_not_met():
    frame = deals()[:3].assign(score_0=26, score_1=0, score_2=0, score_3=0, queen_trick=5)
    plays, unmet = sim.plays("hearts", 3, seats="careful", seed=5), 1 - 0.025 ** (1 / 3)
    assert scoring.seat_advantage(frame).data["high"][0] == pytest.approx(-19.5 + 39 * unmet)
    assert "on trick 5.0 (2.1 to 10.7)" in queen.queen_timing(frame).findings[0]
    cards = card_values(plays, frame)
    assert (cards.data["high"] > 0).all() and (cards.data["low"] < 0).all()
    level = scoring.scores(deals()[:100].assign(score_0=26, score_1=0, score_2=0, score_3=0))
    assert level.data["low"][0] == pytest.approx(0.75 * 0.025 ** (1 / 100))


def test_one_game_is_singular():
    chart = find_queen.convergence(pile(size=1))
    assert "After 1 game of" in chart.findings[0] and "Sample: 1 game," in chart.caption


def test_the_extremes_of_many_need_a_wider_gap():
    assert not apart(around(0, 1), around(1.9, 1))
    assert apart(around(0, 1), around(2.1, 1))
    assert not apart(around(0, 1), around(2.1, 1), among=7)


def test_equal_seats_are_not_called_different():
    """Whoever holds 2♣ starts, so the seats of Hearts are alike."""
    for seed in range(30):
        chart = scoring.seat_advantage(sim.simulate("hearts", 400, seats="random", seed=seed))
        assert "no seat is clearly better" in chart.findings[0]


@pytest.mark.parametrize(("game", "sign"), SIGNS)
def test_a_strong_seat_is_ahead_whichever_way_the_game_counts(game, sign):
    frame = deals(("random", "random", "careful", "random"), game)
    scores, chart = frame.filter(like="score_"), scoring.seat_advantage(frame)
    lead = sign * scores.sub(scores.mean(axis=1), axis=0)
    assert list(chart.data["estimate"]) == pytest.approx(list(lead.mean()))
    assert list(chart.data["se"]) == pytest.approx(list(lead.sem()))
    assert "players, seat 2 is" in chart.findings[0]


def test_summaries_and_frames_give_the_same_numbers():
    summary = sim.summarize("hearts", DEALS, seats="careful", seed=5)
    of_pile, by = sim.summarize("find-queen", DEALS, seed=5), ["spades", "passing", "seat"]
    for one, other in [
        (queen.queen_capture(summary, by), queen.queen_capture(deals(), by, False)),
        (scoring.moons(summary), scoring.moons(deals())),
        (find_queen.elimination(of_pile), find_queen.elimination(pile())),
        (find_queen.revival(of_pile), find_queen.revival(pile())),
    ]:
        pd.testing.assert_frame_equal(one.data, other.data)
        assert (one.findings, one.caption) == (other.findings, other.caption)


def test_find_queen_stands_beside_its_exact_odds():
    chart = find_queen.elimination(pile(5))
    assert list(chart.data["estimate"]) == list(pile(5).filter(like="eliminated").mean())
    odds = sim.exact("find-queen", rules={"players": 5})
    assert list(chart.data["exact"]) == list(odds["eliminated"])
    assert "further off" not in chart.findings[-1]
    shared = find_queen.revival([pile(5), pile(3, "both-return")])
    assert list(shared.data["exact"]) == pytest.approx([0.189, 0], abs=0.0005)
    assert shared.data["estimate"][0] == (pile(5)["survivors"] > 1).mean()
    assert "always has one winner" in " ".join(shared.findings)


def test_a_simulation_that_misses_the_exact_odds_is_reported():
    assert "further off" in find_queen.elimination(pile().assign(eliminated_0=False)).findings[-1]


def test_convergence_follows_the_first_games():
    data = find_queen.convergence(pile()).data
    running = pile()["eliminated_0"].expanding().mean()
    assert list(data["estimate"]) == pytest.approx(list(running[data["n"] - 1]))
    assert data["n"].iloc[-1] == DEALS


@pytest.mark.parametrize("game", ["hearts", "fekete-dama"])
def test_a_scores_error_counts_deals_and_not_seats(game):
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
def test_the_queen_is_passed_and_kept_in_the_same_hands(game, sign):
    (passed, kept), usual = queen_arms(game), deals(game=game)
    tried = (usual["queen_dealt"] == 0) & (usual["passing"] != "none")
    assert (passed["queen_holder"][tried] != 0).all() and (kept["queen_holder"][tried] == 0).all()
    assert passed[~tried].equals(usual[~tried]) and kept[~tried].equals(usual[~tried])
    keeps_anyway = tried & (usual["queen_holder"] == 0)
    assert kept[keeps_anyway].equals(usual[keeps_anyway])

    data = passing.queen_passing(passed, kept).data.set_index(["spades", "measure"])
    gain = sign * (passed["score_0"] - kept["score_0"])[tried & (usual["dealt_spades"] == 2)]
    found = data.loc["2", "gain from passing her"][["estimate", "se", "n"]]
    assert list(found) == pytest.approx([gain.mean(), gain.sem(), len(gain)])
    moon_scores = kept.attrs["rules"]["moon"] != "none"
    caught = (kept["queen_taker"] == 0) & ~(kept["shooter"].notna() & moon_scores)
    assert data["estimate"]["any", "keeps her"] == caught[tried].mean()


def test_a_reports_what_if_gives_the_rows_of_two_hand_written_passes():
    maxim = passing.queen_maxim(read_rules("hearts", None))
    run = {"during": "pass", "seat": 0, "deals": DEALS, "seats": "careful", "seed": 5}
    tables = [sim.what_if("hearts", **maxim | run | by) for by in ({}, {"by": None})]
    found, expected = (
        chart.data.set_index(["spades", "measure"]).sort_index()
        for chart in (passing.queen_what_ifs([tables]), passing.queen_passing(*queen_arms()))
    )
    assert found["n"].equals(expected["n"])
    rates = found.index.get_level_values("measure") != "gain from passing her"
    assert found["estimate"][rates].tolist() == pytest.approx(expected["estimate"][rates].tolist())
    assert (found["low"] <= found["estimate"]).all() and (found["estimate"] < found["high"]).all()


def test_a_random_pass_changes_only_deals_with_a_pass():
    at_random, no_pass = in_seat_0(random_passer), deals()["passing"] == "none"
    assert at_random[no_pass].equals(deals()[no_pass])
    data = passing.passing_value(deals(), at_random).data.set_index("passing")
    gain = (at_random["score_0"] - deals()["score_0"])[~no_pass]
    assert data["estimate"]["any"] == pytest.approx(gain.mean()) and gain.any()
    assert "not clearly differ" in passing.passing_value(deals(), deals()).findings[0]


def test_matchups_are_the_tournaments_matrix():
    data, result = rivals.matchups(tournament()).data, tournament()
    for row in data.itertuples():
        assert row.estimate == pytest.approx(result.matrix.loc[row.strategy, row.against])
        assert row.low < row.estimate < row.high
    assert len(data) == 6


def test_too_few_deals_crown_nobody():
    result = sim.tournament("hearts", ["careful", "careful:mistakes=0.001"], deals=4, seed=5)
    assert "no clear winner" in rivals.ranking(result).findings[0]
    assert "decide 0 of 1 matchup." in rivals.matchups(result).findings[0]


def test_a_sweep_of_rules_names_what_changed():
    result = sim.sweep("find-queen", {"jokers": [0, 2]}, deals=20_000, seed=5)
    (finding,) = choices.sweep(result).findings
    assert "jokers=0 changes" in finding and "turns by +" in finding
