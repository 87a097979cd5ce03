"""The frames' shape, and the summary against what pandas makes of the deals."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sim
from sim.runs.job import make_job
from sim.runs.simulate import summary_of
from tests.engine.support import NO_HEARTS
from tests.naive.tricks import GAMES

SEATS = ["highest", "random", "lowest", "random"]


def each_seat(name, kind, seats=4):
    return {f"{name}_{seat}": kind for seat in range(seats)}


def types_of(frame):
    assert type(frame) is pd.DataFrame
    assert frame.index.equals(pd.RangeIndex(len(frame)))
    return frame.dtypes.astype(str).to_dict()


def test_the_columns_of_a_trick_game():
    assert types_of(sim.simulate("hearts", 5, seats="random")) == {
        "deal": "int64",
        "passing": "category",
        **each_seat("score", "int32"),
        **each_seat("tricks", "int32"),
        **dict.fromkeys(["holder_spades", "dealt_spades", "queen_trick"], "int32"),
        **dict.fromkeys(["queen_dealt", "queen_holder", "queen_taker", "opener"], "int8"),
        "shooter": "Int8",
    }


def test_the_columns_of_find_queen():
    assert types_of(sim.simulate("find-queen", 5, rules={"players": 3})) == {
        "deal": "int64",
        **each_seat("eliminated", "bool", 3),
        "survivors": "int32",
        **dict.fromkeys(["turns", "draws", "revivals"], "int32"),
    }


def test_the_columns_of_matches():
    assert types_of(sim.matches("hearts", 5, seats="random")) == {
        "match": "int64",
        "deals": "int32",
        "finished": "bool",
        **each_seat("total", "int32"),
        **each_seat("won", "float64"),
    }


@pytest.mark.parametrize("run", ["simulate", "summarize", "matches", "plays"])
def test_attrs_say_how_to_run_it_again(run):
    frame = getattr(sim, run)("Hearts", 9, seats=SEATS, rules={"passing": "none"})
    attrs = json.loads(json.dumps(frame.attrs))
    assert attrs == frame.attrs
    assert (attrs["game"], attrs["seats"]) == ("fekete-macska", SEATS)
    assert attrs["rules"] == GAMES["fekete-macska"] | {"passing": ["none"]}
    assert attrs["version"] == sim.__version__
    how = {name: attrs[name] for name in ("seats", "rules", "seed")}
    assert getattr(sim, run)(attrs["game"], 9, **how).equals(frame)


def test_a_frame_can_be_edited_without_touching_another():
    frame = sim.simulate("hearts", 300, seats="random", seed=1)
    before = frame.copy()
    frame.loc[:, ["score_0", "shooter", "queen_taker"]] = 1
    assert frame.score_1.equals(before.score_1)
    assert sim.simulate("hearts", 300, seats="random", seed=1).equals(before)


@pytest.mark.parametrize(
    ("game", "plain", "with_moon"),
    [
        ("hearts", 26, 78),
        ("fekete-dama", 0, 260),
        ("pikk-dama", 0, 0),
        ("pikk-dama-trump", -40, -40),
    ],
)
def test_the_scores_add_up(game, plain, with_moon):
    frame = sim.simulate(game, 200_000, seats="random", seed=19)
    assert frame.shooter.notna().any()
    totals = frame.filter(like="score").sum(axis=1)
    assert (totals == np.where(frame.shooter.isna(), plain, with_moon)).all()
    assert (frame.filter(like="tricks").sum(axis=1) == 13).all()


def check_summary(summary, measures):
    measures = {name: values for name, values in measures.items() if len(values)}
    assert set(summary.index) == set(measures)
    assert (summary.index.name, list(summary)) == (
        "measure",
        ["estimate", "se", "low", "high", "n"],
    )
    for name, values in measures.items():
        n, mean = len(values), values.astype(float).mean()
        if values.dtype == bool:
            se = values.std(ddof=0) / n**0.5
            low, high = stats.binomtest(int(values.sum()), n).proportion_ci(method="wilson")
        else:
            se = values.astype(float).sem()
            low, high = stats.t.interval(0.95, n - 1, mean, se)
        row = summary.loc[name]
        assert [row["estimate"], row["se"], row["n"]] == pytest.approx([mean, se, n], 1e-9), name
        # The room for unmet outcomes only ever widens, and is gone from a large sample.
        assert max(row["low"] - low, high - row["high"]) < 1e-9, name
        if n > 1000 and (values.dtype != bool or 20 <= values.sum() <= n - 20):
            assert [row["low"], row["high"]] == pytest.approx([low, high], 1e-9), name


@pytest.mark.parametrize(
    ("game", "rules", "deals"),
    [
        ("hearts", {}, 300_001),
        ("pikk-dama-trump", {}, 500),
        ("hearts", {"moon": "flip", "card_points": NO_HEARTS | {"QS": 30_000}}, 40_000),
    ],
)
def test_the_summary_of_a_trick_game(game, rules, deals):
    how = {"seats": SEATS, "rules": rules, "seed": 20}
    frame = sim.simulate(game, deals, **how)
    caught, shooter = frame.queen_holder == frame.queen_taker, frame.shooter.fillna(9).astype(int)
    measures = dict(frame.filter(regex="^score|^tricks|queen_trick"))
    measures |= {"moon": shooter != 9, "holder_takes_queen": caught}
    measures["queen_passed"] = (frame.queen_dealt != frame.queen_holder)[frame.passing != "none"]
    for seat in range(4):
        measures[f"moon_{seat}"] = shooter == seat
        measures[f"takes_queen_{seat}"] = frame.queen_taker == seat
    for name, by in {"seat": "queen_holder", "pass": "passing", "spades": "holder_spades"}.items():
        groups = caught.groupby(frame[by], observed=True)
        measures |= {f"holder_takes_queen_{name}_{key}": group for key, group in groups}
    check_summary(sim.summarize(game, deals, **how), measures)


def test_the_summary_of_find_queen():
    how = {"rules": {"players": 5}, "seed": 21}
    frame = sim.simulate("find-queen", 300_001, **how)
    measures = dict(frame.drop(columns="deal")) | {"sole_winner": frame.survivors == 1}
    check_summary(sim.summarize("find-queen", 300_001, **how), measures)


def test_the_summary_of_matches():
    frame = sim.matches("hearts", 3000, seats="random", seed=22)
    summary = summary_of(make_job("hearts", seats="random", seed=22, unit="matches"), 3000)
    check_summary(summary, dict(frame.drop(columns="match")))


def test_one_deal_claims_no_precision():
    summary = sim.summarize("hearts", 1, seats="random", seed=23)
    assert (summary.high - summary.low > 0.5).all()
