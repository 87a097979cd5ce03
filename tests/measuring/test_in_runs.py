"""`measures=` in runs, stored runs, studies, commands, charts and experiment files."""

import pandas as pd
import pytest

import sim
from sim.kit import QS
from tests.cli.command import as_json, output, refusal

MINE = {"caught": "QS in captured", "again": "score", "part": "score / 26", "big": "score * 10**6"}
RUN = {"seats": "careful", "seed": 4}


def test_measures_are_columns_and_rows_as_the_score_is():
    frame = sim.simulate("fekete-dama", 500, measures=MINE, **RUN)
    plain = sim.simulate("fekete-dama", 500, **RUN)
    pd.testing.assert_frame_equal(frame[list(plain)], plain)
    assert list(frame)[plain.shape[1] :] == [f"{n}_{seat}" for n in MINE for seat in range(4)]
    assert [str(frame[f"{n}_1"].dtype) for n in MINE] == ["bool", "int32", "float64", "int32"]
    assert frame["caught_1"].equals(frame["queen_taker"] == 1)
    assert frame["part_2"].tolist() == (frame["score_2"] / 26).tolist()
    assert frame["big_3"].tolist() == (frame["score_3"] * 10**6).tolist()
    summary = sim.summarize("fekete-dama", 500, measures=MINE, **RUN)
    assert summary.loc["caught_1"].tolist() == summary.loc["takes_queen_1"].tolist()
    assert summary.loc["again_0"].tolist() == summary.loc["score_0"].tolist()
    assert summary.loc["part_0"][:4].tolist() == pytest.approx(summary.loc["score_0"][:4] / 26)
    assert summary.loc["big_0"][:4].tolist() == pytest.approx(summary.loc["score_0"][:4] * 10**6)


@pytest.mark.parametrize(
    "measures",
    [
        "score",
        ["score"],
        {"score": "1"},
        {"Takes queen": "1"},
        {"=a,b": "1"},
        {1: "1"},
        {"score_0": "1"},
        {"a": "1", "a_1": "1"},
    ],
)
def test_measures_need_names_of_their_own(measures):
    with pytest.raises(sim.SimError, match="name"):
        sim.simulate("hearts", 10, measures=measures)


@pytest.mark.parametrize("name", ["run", "run.parquet"])
def test_a_stored_run_keeps_its_measures(tmp_path, name):
    out, run = tmp_path / name, RUN | {"measures": MINE | {"own": lambda s: QS in s.hand}}
    sim.store("fekete-dama", out, deals=100, **run)
    stored = sim.store("fekete-dama", out, deals=300, **run)
    pd.testing.assert_frame_equal(sim.load(out), sim.simulate("fekete-dama", 300, **run))
    pd.testing.assert_frame_equal(stored, sim.summarize("fekete-dama", 300, **run))
    pd.testing.assert_frame_equal(sim.load(out, summary=True), stored)
    respelt = run["measures"] | {"caught": "(QS  in captured)"}
    assert sim.store("fekete-dama", out, measures=respelt, **RUN).equals(stored)
    for other in (
        None,
        MINE,
        respelt | {"part": "score / 13"},
        respelt | {"own": lambda s: s.shot},
    ):
        with pytest.raises(sim.SimError, match="another run: the measure"):
            sim.store("fekete-dama", out, deals=400, measures=other, **RUN)


def test_a_run_with_measures_is_replayed(tmp_path):
    sim.store("hearts", tmp_path, deals=5, measures=MINE, **RUN)
    assert "Trick" in output(f"replay --from '{tmp_path}' --deal 3").title()


def test_a_comparison_pairs_them():
    found = sim.compare("hearts", "careful", "lowest", deals=400, seed=1, measures=MINE)
    rows = found.measures
    assert rows.loc["caught"].tolist() == pytest.approx(rows.loc["queens"].tolist(), abs=0.01)
    assert rows.loc["again"][:4].tolist() == rows.loc["score"][:4].tolist()
    assert rows.loc["part"][:4].tolist() == pytest.approx(rows.loc["score"][:4] / 26)
    (ax,) = (ax for ax in sim.plots.comparison(found).axes if ax.get_title("left") == "caught")
    shown = [float(text.get_text().rstrip("%")) for text in ax.texts]
    assert shown == pytest.approx([100 * rows.a["caught"], 100 * rows.b["caught"]], abs=0.5)


def test_a_sweep_of_rules_pairs_them():
    grid, void = {"passing": ["none"]}, {"void": "none(hand & CLUBS)", "again": "score"}
    rows = sim.sweep("hearts", grid, deals=2000, seed=1, measures=void).frame.set_index("measure")
    assert rows.loc["again_2", "difference"] == rows.loc["score_2", "difference"]
    assert rows.loc["void", "estimate"] == pytest.approx(0.0128, abs=0.005)  # C(39,13) / C(52,13)
    assert rows.loc["void", "high"] < 0


def test_a_measures_name_changes_no_verdict():
    asked = {"measures": {"finished": "score"}, "margin": 0.05, "deals": 400, "seed": 1}
    assert str(sim.compare("hearts", "lowest", "highest", **asked)).startswith("lowest is better")


def test_fractions_of_other_sizes_can_be_swept():
    mine = {"square": "score * score / 13", "passed": "count(passed) / 3"}
    grid = {"card_points.QS": [50], "passing": ["none"]}
    rows = sim.sweep("hearts", grid, "lowest", deals=40, seed=1, measures=mine).frame
    assert rows.set_index("measure").loc["passed", "difference"] == -0.75


def test_a_sweep_of_parameters_still_judges_by_the_score():
    asked = "hearts", {"mistakes": [0, 0.2, 1]}, "careful:mistakes=0.5"
    found = sim.sweep(*asked, deals=400, seed=1, relative=False, measures={"again": "score"})
    assert str(found) == str(sim.sweep(*asked, deals=400, seed=1, relative=False))
    score, again = (found.frame[found.frame.measure == name] for name in ("score", "again"))
    assert again["advantage"].tolist() == (-score["advantage"]).tolist()


def test_the_commands():
    asked, mine = "hearts --deals 300 --seed 1", "'caught=QS in captured'"
    rows = as_json(f"measure {asked} {mine} 'score == 0' --per seat --by seat")["rows"]
    assert [row["measure"] for row in rows] == ["caught"] * 4 + ["score == 0"] * 4
    summary = as_json(f"run {asked} --measure {mine}")["rows"]
    assert [row["estimate"] for row in summary[-4:]] == [row["estimate"] for row in rows[:4]]
    assert "caught" in output(f"compare {asked} careful lowest --measure {mine}")
    assert "caught" in output(f"sweep {asked} mistakes=0,1 --measure {mine}")
    for slip in ("score=26", "spades=3", "score=tricks"):
        assert "write ==" in refusal(f"measure {asked} {slip} --per seat")


def test_the_chart_shows_the_table():
    by = {"moon": "deal.moon", "$spades$": "count(hand & SPADES)"}
    table = sim.measure("hearts", "QS in captured", per="seat", by=by, deals=2000, seed=1)
    (ax,) = sim.plots.estimates(table).axes
    solid = [line for line in ax.lines if line.get_markerfacecolor() != "white"]
    hollow = [y for line in ax.lines if line not in solid for y in line.get_ydata()]
    joined = [y for line in solid for y in line.get_ydata() if not pd.isna(y)]
    assert joined == table["estimate"][table["deals"] >= 100].tolist()
    assert hollow == table["estimate"][table["deals"] < 100].tolist()
    assert (ax.get_xlabel(), ax.yaxis.get_major_formatter()(0.5)) == ("$spades$", "50%")
    with pytest.raises(sim.SimError, match="needs a frame"):
        sim.plots.estimates(sim.summarize("hearts", 10))


def test_an_experiment_holds_a_measure_as_text(tmp_path):
    text = 'seed = 1\ndeals = 300\ngames = "hearts"\n[[chart]]\nkind = "measure"\nper = "seat"\n'
    file, out = tmp_path / "mine.toml", tmp_path / "out"
    file.write_text(text + 'measure = "score"\nwhere = "tricks"\nby = { place = "seat" }\n')
    output(f"report '{file}' --out '{out}'")
    asked = {"per": "seat", "where": "tricks", "by": {"place": "seat"}, "deals": 300, "seed": 1}
    expected = sim.measure("hearts", "score", **asked)
    pd.testing.assert_frame_equal(pd.read_csv(out / "measure.csv"), expected)
    file.write_text(text + "measure = \"open('x', 'w')\"\n")
    assert "Unknown function 'open'" in refusal(f"report '{file}' --out '{out}'")
