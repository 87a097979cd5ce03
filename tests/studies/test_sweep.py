import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import sim
from sim.games.presets import read_rules
from sim.kit import Param, lowest, strategy
from sim.studies.paired.grid import read_grid
from tests.stats.support import is_at_most
from tests.studies.players import by_least_squares, dial, in_field, scores, write_deals


def test_each_point_is_paired_with_the_strategy_as_given():
    grid = {"x": "20..70:50", "Y": np.array([-300, 200])}
    found = sim.sweep("hearts", grid, dial, "lowest", deals=1002, relative=False, seed=1)
    frame = found.frame
    assert frame[["x", "y"]].to_numpy().tolist() == [[20, -300], [20, 200], [70, -300], [70, 200]]
    assert frame.loc[0, "advantage":].tolist() == [0, 0, 0, 0, 1, 1]
    for row in frame[1:].itertuples():
        point = dial.with_params(x=row.x, y=row.y)
        duel = sim.compare("hearts", point, dial, "lowest", deals=1002, relative=False, seed=1)
        assert (row.advantage, row.low, row.p_value) == (duel.advantage, duel.low, duel.p_value)
        assert row.estimate == duel.measures["a"]["score"]
    assert list(frame["p_holm"][1:]) == pytest.approx(
        multipletests(frame["p_value"][1:], method="holm")[1]
    )

    assert (found.kind, found.best, found.confirmation.verdict) == (
        "params",
        "dial:x=70,y=200",
        "a",
    )
    best, start = (in_field("hearts", s, ["lowest"], 2006, seed=1) for s in (found.best, dial))
    assert found.confirmation.advantage == pytest.approx((start - best)[1004:].mean())


@pytest.mark.slow
def test_the_luckiest_of_equals_is_not_confirmed():
    grid, options = {"mistakes": "0.1..1:0.1"}, {"deals": 100, "threads": 1}
    found = [sim.sweep("pikk-dama", grid, "random", seed=s, **options) for s in range(60)]
    confirmed = [each.confirmation for each in found if each.confirmation]
    assert is_at_most([each.verdict == "a" for each in confirmed], 0.025)
    assert stats.ttest_1samp([each.advantage for each in confirmed], 0).pvalue > 0.001
    # Judged on the deals that chose it, it would seem better.
    assert stats.ttest_1samp([each.frame["advantage"].max() for each in found], 0).pvalue < 1e-6


def test_when_nothing_beats_the_baseline_it_stays():
    found = sim.sweep("hearts", {"mistakes": [0.5, 1]}, "lowest", deals=2000, seed=1)
    assert (found.best, found.confirmation) == ("lowest", None)
    assert str(found).startswith("No point")


def test_a_rule_changes_what_the_frames_say_it_does():
    seats, options = ["lowest", "random", "highest", "random"], {"deals": 4000, "seed": 2}
    grid = {"passing": [None, ["left", "right", "across", "none"]]}
    found = sim.sweep("hearts", grid, seats, **options)
    old, new = (
        sim.simulate("hearts", seats=seats, rules=rules, **options)
        for rules in ({}, {"passing": "none"})
    )
    measures = {
        "score": lambda frame: scores(frame).mean(axis=1),
        **{f"score_{seat}": lambda frame, s=seat: scores(frame)[:, s] for seat in range(4)},
        "spread": lambda frame: np.ptp(scores(frame), axis=1),
        "moon": lambda frame: frame["shooter"].notna() * 1.0,
        "holder_takes_queen": lambda frame: (frame["queen_holder"] == frame["queen_taker"]) * 1.0,
        "queen_trick": lambda frame: frame["queen_trick"] * 1.0,
    }
    changed = found.frame.query("passing == 'none'")
    assert changed["measure"].tolist() == list(measures)
    for row in changed.itertuples():
        after, before = measures[row.measure](new), measures[row.measure](old)
        assert row[6:8] == by_least_squares(after - before)
        assert row.estimate == pytest.approx(after.mean())
        assert row.estimate_low < row.estimate < row.estimate_high
    assert not found.frame.query("passing == 'left,right,across,none'")["high"].any()
    assert (found.kind, found.best, found.names) == ("rules", None, ("passing",))


def test_a_cards_points_go_over_the_users_own_rules():
    rules = {"card_points.QS": 5, "Moon": "none"}
    found = sim.sweep("hearts", {"card_points.j♦": -10}, "lowest", rules=rules, deals=400)
    row = found.frame.set_index("measure").loc["score"]
    assert (row["card_points.JD"], row["estimate"], row["difference"]) == (-10, 2, -2.5)


def test_find_queen_agrees_with_the_exact_odds():
    frame = sim.sweep("find-queen", {"players": [2, 4]}, deals=50_000, seed=3).frame
    assert not frame.isna().any(axis=None)
    two, four = (sim.exact("find-queen", rules={"players": n})["eliminated"] for n in (2, 4))
    rows = frame.query("players == 2").set_index("measure")
    for measure, at in ("eliminated_0", 0), ("eliminated_1", 1), ("eliminated_last", -1):
        error = rows["difference"][measure] - (two.iloc[at] - four.iloc[at])
        assert abs(error) < 4 * rows["se"][measure]
    assert rows["estimate"]["sole_winner"] == rows["estimate"]["survivors"] == 1


def test_a_rule_that_acts_at_some_point_may_be_swept_and_any_may_be_set():
    grid, rules = {"moon": ["none", "others"], "moon_points": [26]}, {"target": 50}
    found = sim.sweep("hearts", grid, "lowest", rules=rules, deals=8, seed=1)
    assert set(found.frame["moon"]) == {"none", "others"}


def test_the_ending_of_a_match():
    found = sim.sweep("hearts", {"match_deals": [3]}, "random", matches=200, seed=4)
    usual = sim.matches("hearts", 200, seats="random", seed=4)["deals"].mean()
    row = found.frame.set_index("measure").loc["deals"]
    assert (row["estimate"], row["difference"]) == pytest.approx((3, 3 - usual))


def test_a_file_keeps_half_its_deals_for_the_confirmation(tmp_path):
    given = write_deals(tmp_path / "deals.pbn", 250)
    found = sim.sweep("hearts", {"x": [70]}, dial, given=given, seed=1)
    assert found.deals == found.confirmation.deals == found.confirmation.attrs["first"] == 124
    with pytest.raises(sim.SimError, match="allows a sweep of 124"):
        sim.sweep("hearts", {"x": [70]}, dial, given=given, deals=125)


def test_a_parameter_may_be_named_like_a_rule_or_a_column():
    @strategy
    def clash(view, target=Param(0, 0, 1), low=Param(0, 0, 1)):
        return lowest(view.legal)

    with pytest.raises(sim.SimError, match=r"rules\.target or params\.target"):
        sim.sweep("pikk-dama", {"target": [1]}, clash)
    found = sim.sweep("pikk-dama", {"params.target": [1], "low": [1]}, clash, deals=1)
    assert found.names == ("target", "params.low")
    assert found.frame.columns.is_unique
    assert not found.frame.isna().any(axis=None)


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("0..3", ["0", "1", "2", "3"]),
        ("−2 .. 3 : 2, 9,", ["-2", "0", "2", "9"]),
        ("0..0.3:0.1", ["0.0", "0.1", "0.2", "0.3"]),
        (range(2), [0, 1]),
        (5, [5]),
    ],
)
def test_values_as_typed(typed, values):
    grid = read_grid({"x": typed}, read_rules("hearts"), dial)
    assert [point["x"] for point in grid.points] == values


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({}, {}, "must give names their values"),
        ({"x": []}, {}, "gives x no values"),
        ({"x": [1, "1"]}, {}, "has x=1 twice"),
        ({"x": [1], "X": [2]}, {}, "has x twice"),
        ({"x": [101]}, {}, "dial's x must be a whole number from 0 to 100, not 101"),
        ({"x": "5..1"}, {}, "must rise"),
        ({"x": "0..999999999"}, {}, "over 1,000 points"),
        ({"x": range(10**12)}, {}, "over 1,000 points"),
        ({"x": range(40), "y": range(40)}, {}, "over 1,000 points"),
        ({"pasing": ["none"]}, {}, "Did you mean 'passing'"),
        ({"x": [1], "moon": ["none"]}, {}, "one kind at a time"),
        ({"moon": ["none"]}, {"field": "random"}, "has no field"),
        ({"moon": ["none", "of"]}, {}, "Unknown value for moon"),
        ({"target": [50]}, {}, "Give matches"),
        ({"moon": ["flip", "choose"]}, {}, "in a single deal it is moon=others"),
        ({"moon_points": [200]}, {"game": "pikk-dama"}, "changes nothing while moon is none"),
        ({"pass_cards": [2], "passing": ["none"]}, {}, "pass_cards changes nothing without a"),
        ({"direction": ["clockwise"]}, {"game": "pikk-dama"}, "to the left or right"),
        ({"queen_breaks_hearts": [True]}, {"game": "fekete-dama"}, "unless hearts_must_break"),
        ({"must_trump": [False]}, {}, "without a trump suit"),
        ({"card_points.2D": [5]}, {"rules": {"players": 3}}, "once that card is removed"),
        ({"max_deals": [50]}, {"game": "pikk-dama", "matches": 10}, "ends every match first"),
        ({"draws.queen": [4], "players": [5]}, {"game": "find-queen", "strategy": None}, "spare"),
        (
            {"guards": [2]},
            {"game": "pikk-dama", "strategy": "careful"},
            "guards .* nothing",
        ),
        ({"lead_trump": [9]}, {"strategy": "expert"}, "lead_trump .* changes nothing in Hearts"),
        ({"moon": ["none"]}, {"relative": True}, "a sweep of rules describes the table"),
        ({"x": [1]}, {"relative": True, "matches": 10}, "relative is for deals"),
        ({"target": [None]}, {"matches": 10}, "no ending"),
        ({"x": [1]}, {"strategy": [dial, dial, dial, "random"]}, "takes one strategy"),
        ({"jokers": [0]}, {"game": "find-queen"}, "takes no strategies"),
    ],
)
def test_bad_input(grid, options, message):
    with pytest.raises(sim.SimError, match=message):
        sim.sweep(**{"game": "hearts", "grid": grid, "strategy": dial} | options)
