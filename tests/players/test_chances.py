"""The chance to win from a standing is what played matches give."""

import numpy as np
import pytest

import sim
from sim.games.presets import read_rules
from sim.kit import named
from sim.players.search.chances import CERTAIN, win_chances
from sim.runs.kinds.matches import read_standing

SLOW = pytest.mark.slow
HOUSE = {"moon": "choose", "sun_points": 52, "reset_to": 50, "ties": "play-on"}


def standing(totals, deals_played=None, game="hearts", rules=None):
    return read_standing(read_rules(game, rules), totals, deals_played)


def ends_of(game, deals, rules=None):
    """Of deals with the pass that a match starts with."""
    frame = sim.simulate(game, 4 * deals, seats="expert", rules=rules, seed=2, threads=1)
    frame = frame[frame["passing"] == frame["passing"][0]].head(deals)
    columns = [frame.filter(regex=f"^{name}_") for name in ("score", "tricks")]
    return np.column_stack([*columns, frame["shooter"].fillna(-1)]).astype(np.int16).T


@pytest.mark.parametrize(
    ("game", "rules", "totals"),
    [
        ("hearts", {}, [20, 45, 30, 60]),
        ("hearts", {}, [99, 98, 80, 85]),
        ("pikk-dama", {}, [120, 0, -40, -80]),
        pytest.param("hearts", HOUSE, [87, 74, 99, 96], marks=SLOW),
        pytest.param("hearts", HOUSE, [105, 80, 80, 90], marks=SLOW),
        pytest.param("hearts", {"players": 3, "max_deals": 4}, [60, 50, 40], marks=SLOW),
        pytest.param(
            "pikk-dama", {"target": -300, "match_deals": 20}, [0, 50, 90, -200], marks=SLOW
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*unfinished")
def test_chances_agree_with_played_matches(game, rules, totals):
    played = sim.matches(
        game, 40_000, seats="expert", rules=rules, totals=totals, seed=1, threads=1
    )
    ends = ends_of(game, 20_000, rules)
    chances = win_chances(standing(totals, 0, game, rules), ends, 0) / CERTAIN
    assert chances.mean(axis=1) == pytest.approx(played.filter(like="won_").mean(), abs=0.012)


def test_the_later_deals_have_their_own_leaders():
    """After 11 of 12 deals seat 3 leads. Counted from it, the rest is a match of one deal."""
    no_scores, totals = np.zeros((9, 4000), np.int16), [9, 0, -5, 3]
    chances = win_chances(standing(totals, 10, "pikk-dama"), no_scores, 0).mean(axis=1) / CERTAIN
    last = ends_of("pikk-dama", 40_000)[:4].T + np.roll(totals, 1)
    won = last == last.max(axis=1, keepdims=True)
    shares = (won / won.sum(axis=1, keepdims=True)).mean(axis=0)
    assert np.roll(chances, 1) == pytest.approx(shares, abs=0.008)


def test_a_deal_that_ends_the_match_gives_exact_shares():
    ends = np.zeros((9, 3), np.int16)
    ends[:4] = np.transpose([[0, 0, 13, 13], [10, 0, 3, 13], [13, 0, 0, 13]])
    chances = win_chances(standing([50, 60, 70, 90]), ends, 0) / CERTAIN
    assert chances.T.tolist() == [[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0]]
    last = win_chances(standing([0, 5, 0, -5], 11, "pikk-dama"), ends, 0) / CERTAIN
    assert last.T.tolist() == [[0, 0, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0]]


def test_chunks_change_no_chance():
    match, ends, first = standing([20, 45, 30, 60]), ends_of("hearts", 700), 2**17 - 300
    parts = [win_chances(match, ends[:, at : at + 77], first + at) for at in range(0, 700, 77)]
    whole = win_chances(match, ends, first)
    assert (np.hstack(parts) == whole).all()
    assert (win_chances(match, np.stack([ends[:, ::-1], ends]), first)[1] == whole).all()
    assert (whole.sum(axis=0) == CERTAIN).all()


@pytest.mark.parametrize(
    ("game", "totals", "deals_played", "cause"),
    [
        ("hearts", None, 3, "needs totals"),
        ("hearts", [100, 0, 0, 4], None, "is over"),
        ("hearts", [1, 2, 3], None, "totals"),
        ("pikk-dama", [0, 0, 0, 0], None, "need deals_played"),
        ("pikk-dama", [0, 0, 0, 0], 12, "is over"),
        ("pikk-dama", [0, 0, 0, 0], -1, "deals_played"),
    ],
)
def test_a_standing_that_cannot_be_is_refused(game, totals, deals_played, cause):
    with pytest.raises(sim.SimError, match=cause):
        standing(totals, deals_played, game)


@pytest.mark.parametrize("player", [pytest.param("search", marks=SLOW), "learned-search"])
def test_a_search_plays_to_the_totals(player):
    def scores(totals):
        seats = [named(player).with_params(worlds=64), *["expert"] * 3]
        run = {"seats": seats, "rules": {"match_deals": 1}, "seed": 1, "threads": 1}
        return sim.matches("hearts", 3, totals=totals, **run).filter(like="total") - totals

    by_points = scores([0, 0, 0, 0])
    assert scores([0, 90, 90, 90]).equals(by_points)  # It has won, so only points are left.
    assert not scores([20, 0, 9, 9]).equals(by_points)
