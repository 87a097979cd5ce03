"""`measures=` in matches: each is summed over a match's deals."""

import pandas as pd
import pytest

import sim
from sim.runs.job import make_job
from sim.stepwise.replay import replay_deals
from tests.cli.command import as_json

RUN = {"seats": "careful", "seed": 4}
MINE = {"queens": "QS in captured", "again": "score", "part": "score / 4", "behind": "total > 50"}


def by_seat(frame, name):
    return frame[[f"{name}_{seat}" for seat in range(4)]].to_numpy()


def test_sums_agree_with_the_match():
    """More matches than a block has lanes, so each lane has to start its sums afresh."""
    start = [30, 0, 60, -5]
    frame = sim.matches("hearts", 700, totals=start, measures=MINE, **RUN)
    plain = sim.matches("hearts", 700, totals=start, **RUN)
    pd.testing.assert_frame_equal(frame[list(plain)], plain)
    assert [str(frame[f"{n}_1"].dtype) for n in MINE] == ["int32", "int32", "float64", "int32"]
    assert (by_seat(frame, "queens").sum(axis=1) == frame["deals"]).all()
    assert (by_seat(frame, "again") + start == by_seat(frame, "total")).all()
    assert (by_seat(frame, "part") * 4 == by_seat(frame, "again")).all()
    assert frame["behind_2"].equals(frame["deals"])


def test_total_is_the_one_before_the_deal():
    frame = sim.matches("hearts", 1, measures={"before": "total", "next": "others[0].total"}, **RUN)
    job = make_job("hearts", unit="matches", **RUN)
    for match, sums in enumerate(by_seat(frame, "before")):
        after = [deal.totals for deal in replay_deals(job, match)]
        assert sums.tolist() == [sum(each) for each in zip(*after[:-1], strict=True)]
    assert frame["next_3"].equals(frame["before_0"])
    assert sim.measure("hearts", "total", per="seat", deals=10, **RUN)["estimate"].item() == 0


@pytest.mark.slow
def test_a_score_is_the_one_that_the_shooter_chose():
    rules, start = {"moon": "choose"}, [90, 95, 20, 0]
    frame = sim.matches("hearts", 2000, rules=rules, totals=start, measures=MINE, **RUN)
    assert (by_seat(frame, "again") < 0).any()
    assert (by_seat(frame, "again") + start == by_seat(frame, "total")).all()


def test_a_fault_in_an_early_deal_is_not_forgotten():
    with pytest.raises(sim.SimError, match=r"(?s)ZeroDivisionError.*seat 0 of match 0.*--match 0"):
        sim.matches("hearts", 1, measures={"odd": "1 // (total + others[0].total)"}, **RUN)


def test_a_sum_that_could_overflow_is_refused():
    with pytest.raises(sim.SimError, match="in 1,000 deals"):
        sim.matches("hearts", 1, measures={"big": "score * 10**6"})


def test_stored_matches_keep_their_measures(tmp_path):
    sim.store("hearts", tmp_path, matches=20, measures=MINE, **RUN)
    summary = sim.store("hearts", tmp_path, matches=50, measures=MINE, **RUN)
    frame = sim.matches("hearts", 50, measures=MINE, **RUN)
    pd.testing.assert_frame_equal(sim.load(tmp_path), frame)
    assert summary.loc["queens_1", "estimate"] == pytest.approx(frame["queens_1"].mean())
    assert summary.loc["queens_1", "high"] - summary.loc["queens_1", "low"] < 2


def test_a_measure_of_deals_may_be_called_total(tmp_path):
    as_json(f"run hearts --deals 9 --seats careful --measure total=score --out '{tmp_path}'")
    frame = sim.load(tmp_path)
    assert frame["total_2"].equals(frame["score_2"])


def test_studies_of_matches_pair_them():
    asked = {"matches": 40, "seed": 1, "measures": MINE}
    rows = sim.compare("hearts", "careful", "lowest", **asked).measures
    assert rows.loc["again"][:4].tolist() == rows.loc["total"][:4].tolist()
    rows = sim.sweep("hearts", {"mistakes": [0, 1]}, "careful", **asked).frame
    assert rows[rows["measure"] == "queens"]["advantage"].max() > 0.5
