"""The studies as commands, and on a cluster."""

import io
import json

import pandas as pd
import pytest

import sim
from tests.cli.command import as_json, output, queensim, refusal
from tests.studies.players import dial

TUNING = {"generations": 2, "population": 4, "step": 0.3, "confirm": 100, "params": "x"}
STUDIES = {
    "compare hearts lowest random --field highest --seat 1 --until decided --margin 0.1": (
        lambda **options: sim.compare(
            "hearts", "lowest", "random", "highest", seat=1, until="decided", margin=0.1, **options
        )
    ),
    "tournament hearts lowest random highest": (
        lambda **options: sim.tournament("hearts", ["lowest", "random", "highest"], **options)
    ),
    "sweep hearts x=0..70:35 --strategy dial --field random": (
        lambda **options: sim.sweep("hearts", {"x": [0, 35, 70]}, dial, "random", **options)
    ),
    "sweep find-queen players=2,4": (
        lambda **options: sim.sweep("find-queen", {"players": [2, 4]}, **options)
    ),
    "tune hearts dial --generations 2 --population 4 --step 30% --confirm 100 --param x": (
        lambda **options: sim.tune("hearts", dial, **TUNING, **options)
    ),
    "luck hearts lowest random": (
        lambda **options: sim.luck("hearts", "lowest", "random", **options)
    ),
}


@pytest.mark.parametrize("line", STUDIES)
def test_a_command_gives_its_functions_result_in_every_format(line):
    found = STUDIES[line](deals=400, seed=9)
    line += " --deals 4e2 --seed 9"
    table = output(line).splitlines()
    assert table[0] == str(found)
    assert any(each.endswith("seed 9") for each in table[1:4])

    data = json.loads(output(f"{line} --format json"), parse_constant=pytest.fail)
    assert (data["summary"], data["rules"], data["seed"]) == (str(found), found.attrs["rules"], 9)
    assert data["rows"]

    printed = queensim(f"{line} --format csv")
    assert str(found) in printed.err
    assert len(pd.read_csv(io.StringIO(printed.out))) == (
        1 if "compare" in line else len(data["rows"])
    )
    assert "<table" in found._repr_html_()


def test_compare_has_its_numbers_in_json_and_csv():
    found = sim.compare("hearts", "lowest", "random", matches=50, seed=1)
    line = "compare hearts lowest random --matches 50 --seed 1 --format"
    row = pd.read_csv(io.StringIO(output(f"{line} csv"))).iloc[0]
    for data in row, json.loads(output(f"{line} json")):
        for name in "advantage", "se", "low", "high", "matches", "seed", "verdict", "design":
            assert data[name] == pytest.approx(getattr(found, name))


def test_compare_names_its_seat_and_a_precision_not_reached():
    line = "compare hearts lowest random --field highest --seat 0 --deals 200 --seed 1 --precision"
    assert "in seat 0 against highest). The precision of 0.001 was not" in output(f"{line} 0.001")
    assert "precision" not in output(f"{line} 9")


def test_a_tuned_text_from_a_file_pastes_into_another_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "from sim.kit import *\n"
        "@strategy\n"
        "def mine(view, bold=Param(0.5, 0.0, 1.0)):\n"
        "    return where(view.chance(bold), highest(view.legal), lowest(view.legal))\n"
    )
    options = "--field random --deals 200 --seed 1"
    line = f"tune pikk-dama mine.py --generations 2 --confirm 200 {options}"
    tuned = as_json(line)
    pasted = as_json(f"compare pikk-dama {tuned['best']} mine.py {options}")
    assert pasted["advantage"] == tuned["confirmation"]["advantage"] != 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tournament hearts lowest", "two strategies or more"),
        ("sweep hearts passing", "needs the form KEY=VALUE"),
        ("compare hearts lowest random --deals many", "deals must be a whole number"),
    ],
)
def test_bad_input_exits_with_2(line, message):
    assert message in refusal(line)


@pytest.mark.slow
def test_a_cluster_changes_no_result():
    distributed = pytest.importorskip("distributed")
    private = {"processes": False, "dashboard_address": None, "protocol": "inproc://"}
    with distributed.Client(n_workers=1, threads_per_worker=2, **private) as client:
        for study in STUDIES.values():
            there, here = (study(deals=400, seed=9, scheduler=each) for each in (client, None))
            assert there._repr_html_() == here._repr_html_()


def test_exact_odds():
    line = "exact find-queen --rule players=3 --drawn 5H 'K♠ 7d'"
    odds = sim.exact("find-queen", rules={"players": 3}, drawn="5H KS 7D")
    assert as_json(line)["rows"] == odds.reset_index().to_dict("records")
    text = output(line)
    assert "players=3" in text and "after 5H KS 7D" in text and f"{odds.loc[2, 'won']:.4g}" in text
    assert "queensim run" in refusal("exact hearts")
    assert "Draw 2 cannot be 5H" in refusal("exact find-queen --drawn 5H --drawn 5H")


@pytest.mark.parametrize(
    ("a", "b", "names"),
    [
        (":risk=0,mistakes=0.5", ":risk=9,mistakes=0.5", "careful:risk=0 and b is careful:risk=9"),
        (":risk=0,mistakes=0.5", ":risk=0", "careful:mistakes=0.5 and b is careful:mistakes=0"),
        (":risk=0", ":risk=0", "careful (a) and b is careful (b)"),
        (":risk=0", "", "careful:risk=0 and b is careful."),
    ],
)
def test_a_verdict_names_only_the_parameters_that_differ(a, b, names):
    line = f"compare hearts careful{a} careful{b} --deals 8 --seed 1"
    assert f"a is {names}" in output(line)
    found = as_json(line)
    assert all(name.rstrip(".") in found["summary"] for name in names.split(" and b is "))
    assert ("mistakes" in found["summary"]) == ("mistakes" in names)
    assert (found["a"], found["b"]) == (f"careful{a}", f"careful{b}")


def test_other_strategies_keep_the_settings_that_they_share():
    found = sim.compare("hearts", "careful:mistakes=0.5", "lowest:mistakes=0.5", deals=8)
    assert found.a in str(found) and found.b in str(found)
    swept = sim.sweep("hearts", {"mistakes": [0]}, "careful:risk=0,mistakes=1", deals=200, seed=1)
    assert "risk" in swept.best and "risk" not in str(swept)
