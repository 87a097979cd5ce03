"""What was released keeps working: its names, its seeded results and its stored runs."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import sim
from tests.cli.command import as_json
from tests.release.results import CALLS, as_released, fingerprint
from tests.release.stored import RUNS
from tests.release.surface import surface

RELEASE = Path(__file__).with_name("0.1.0")


def pinned(name):
    return json.loads((RELEASE / f"{name}.json").read_text("utf-8"))


def broken(was, now, place=""):
    """What is gone, has moved, has another default, or is newly required."""
    if not isinstance(was, dict) or not isinstance(now, dict):
        return [] if was == now else [f"{place}: {was} became {now}"]
    found = [each for key in was for each in broken(was[key], now.get(key), f"{place} {key}")]
    added = {key: now[key] for key in now.keys() - was.keys()}
    return found + [
        f"{place} {key} is new and required"
        for key, each in added.items()
        if each == {"required": True} or (isinstance(each, list) and each[1] is None)
    ]


def test_names_arguments_and_flags():
    assert broken(pinned("surface"), surface()) == []


def test_the_check_of_the_surface_sees_breaks():
    was = {"f": {"a": [0, None], "b": [1, "2"]}}
    assert not broken(was, {"f": was["f"] | {"c": [2, "3"]}, "g": {"x": [0, None]}})
    for now in ({"a": [0, None]}, was["f"] | {"b": [2, "2"]}, was["f"] | {"c": [None, None]}):
        assert len(broken(was, {"f": now})) == 1


@pytest.mark.parametrize("name", pinned("results"))
def test_seeded_results(name):
    assert fingerprint(CALLS[name]()) == pinned("results")[name]


@pytest.fixture(params=RUNS)
def stored(request, tmp_path):
    if request.param == "users" and sys.version_info[:2] != (3, 11):
        pytest.skip("A strategy's version rests on the bytecode of the Python that stored it.")
    return shutil.copytree(RELEASE / request.param, tmp_path / "run"), dict(RUNS[request.param])


def test_a_stored_run_resumes(stored):
    folder, run = stored
    unit = "matches" if "matches" in run else "deals"
    before = sim.load(folder)
    sim.store(out=folder, **run)
    run[unit] += 2
    sim.store(out=folder, **run)
    after = sim.load(folder)
    pd.testing.assert_frame_equal(after[:-2], before)
    play = sim.matches if unit == "matches" else sim.simulate
    run |= {"seats": list(map(as_released, run["seats"]))} if "seats" in run else {}
    pd.testing.assert_frame_equal(after, play(seed=7, **run))
    assert json.loads((folder / "_manifest.json").read_text())["format_version"] == 1


def test_a_stored_run_replays(stored):
    folder, run = stored
    unit = "match" if "matches" in run else "deal"
    seats = ["--seats", *run["seats"]] if ".py" in str(run.get("seats")) else []
    shown = as_json(shlex.join(["replay", "--from", str(folder), f"--{unit}", "2", *seats]))
    row = sim.load(folder).iloc[2]
    if run["game"] == "find-queen":
        assert len(shown["rows"]) == row["draws"]
    elif unit == "match":
        assert shown["deals"][-1]["totals"] == list(row.filter(like="total_"))
    else:
        assert shown["deals"][0]["scores"] == list(row.filter(like="score_"))


def test_an_option_that_is_newer_than_a_run_was_at_its_default(tmp_path):
    folder = shutil.copytree(RELEASE / "matches", tmp_path / "run")
    manifest = json.loads((folder / "_manifest.json").read_text())
    del manifest["run"]["rules"]["ties"]
    (folder / "_manifest.json").write_text(json.dumps(manifest))
    assert as_json(shlex.join(["replay", "--from", str(folder), "--match", "0"]))["deals"]
    with pytest.raises(sim.SimError, match="ties is 'share' there and 'play-on' here"):
        sim.store(out=folder, **RUNS["matches"], rules={"ties": "play-on"})
