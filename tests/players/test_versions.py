"""Earlier versions of built-in players, and the stored runs that were played with them."""

import json
import pickle

import pandas as pd
import pytest

import sim
from sim.kit import explain, named
from tests.cli.command import as_json
from tests.release.results import as_released

FIRST = "expert:version=1"
ASKING = """
from sim.kit import *

EXPERT = named("expert")

@strategy
def on_vectors(view):
    return EXPERT(view)

@strategy
def looping(view):
    for _ in view.legal:
        return EXPERT(view)
    return view.legal

@strategy(compile=False)
def in_python(view):
    return on_vectors(view)

@strategy
def by_name(view):
    return named("expert")(view)
"""


def scores(seats, deals=40, game="hearts"):
    return sim.simulate(game, deals, seats=seats, seed=1)


def edit_manifest(folder, change):
    manifest = json.loads((folder / "_manifest.json").read_text())
    change(manifest)
    (folder / "_manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("name", ["expert", "search"])
def test_a_version_is_named_like_a_parameter_but_is_none(name):
    old = named(f"{name}: mistakes=0.5, Version = 1").with_params(mistakes=0.25)
    assert str(old) == str(pickle.loads(pickle.dumps(old))) == f"{name}:version=1,mistakes=0.25"
    assert "version" not in {*old.params, *named(name).params}
    assert set(old.params) <= set(named(name).params)
    seats = [name, str(old), f"{name}:version=2", "careful:version=1"]
    listed = as_json(f"strategies {' '.join(seats)}")["strategies"]
    assert [each["version"] for each in listed] == ["2", "1", "2", "1"]
    with pytest.raises(sim.SimError, match="version"):
        named(name).with_params(version=1)
    with pytest.raises(sim.SimError, match="version"):
        sim.sweep("hearts", {"version": [1, 2]}, name, deals=4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *((f"expert:version={bad}", "version .* 1 to 2") for bad in ("0", "3", "1.5", "old", "")),
        ("careful:version=2", "version .* 1 to 1"),
        ("expert:version=1,VERSION=2", "twice"),
        ("expert:version=1,take_queen=9", "Unknown parameter"),
    ],
)
def test_a_bad_version_is_refused(text, words):
    with pytest.raises(sim.SimError, match=words):
        named(text)


def test_tuning_keeps_the_version():
    tuned = sim.tune("hearts", FIRST, generations=1, deals=8, confirm=8, params="lead_out", seed=1)
    assert tuned.best.startswith(f"{FIRST},lead_out=")


@pytest.mark.parametrize("place", ["run", "run.parquet"])
def test_a_run_goes_on_with_each_seats_version(tmp_path, place):
    seats, out = [FIRST, "expert", FIRST, "careful"], tmp_path / place
    sim.store("hearts", out, deals=10, seats=seats, seed=1)
    sim.store("hearts", out, deals=40, seats=[named("expert")] * 3 + ["careful"])
    pd.testing.assert_frame_equal(sim.load(out), scores(seats))
    with pytest.raises(sim.SimError, match="version: 1 there, 2 here"):
        sim.store("hearts", out, seats=["expert:version=2", *seats[1:]])
    with pytest.raises(sim.SimError, match="version: 1 there, 2 here"):
        sim.store("hearts", out, seats=["expert:take_queen=9", *seats[1:]])


def test_a_run_of_an_unknown_version_is_refused(tmp_path):
    sim.store("hearts", tmp_path, deals=4, seed=1)
    edit_manifest(tmp_path, lambda manifest: manifest["run"]["strategies"][0].update(version="9"))
    with pytest.raises(sim.SimError, match="version: 9 there, 2 here"):
        sim.store("hearts", tmp_path, deals=8)


@pytest.mark.parametrize(
    ("name", "speed"),
    [("on_vectors", "vector"), ("by_name", "vector"), ("in_python", "python"), ("looping", "per")],
)
def test_a_users_strategy_asks_the_version_of_its_run(tmp_path, name, speed):
    (tmp_path / "mine.py").write_text(ASKING)
    others = ["careful"] * 3
    seats = [f"{tmp_path / 'mine.py'}:{name}", *others]
    first, newest = (scores([each, *others], 8, "pikk-dama") for each in (FIRST, "expert"))
    deal = (first["score_0"] != newest["score_0"]).tolist().index(True)

    released = list(map(as_released, seats))
    assert f"play: {speed}" in explain(released[0], "pikk-dama")
    runs = {"old": (released, first), "new": (seats, newest)}
    for run in ["old"] if name == "looping" else runs:  # That one is slow to compile.
        folder, (began, expected) = tmp_path / run, runs[run]
        sim.store("pikk-dama", folder, deals=1, seats=began, seed=1)
        assert ("built_ins" in (folder / "_manifest.json").read_text()) == (run == "new")
        sim.store("pikk-dama", folder, deals=8, seats=seats)
        pd.testing.assert_frame_equal(sim.load(folder), expected)
        shown = as_json(f"replay --from {folder} --deal {deal} --seats {' '.join(seats)}")
        assert shown["deals"][0]["scores"][0] == expected["score_0"][deal]
