"""Which calls go on with a folder's run, and which are refused without a trace."""

import json
import multiprocessing
import os

import pandas as pd
import pytest

import sim
from sim.kit import highest, lowest, strategy
from sim.storage.disk import locked
from tests.storage.support import RUN, assert_same, parts_in, snapshot, three_parts
from tests.studies.players import write_deals

OWN = """
from sim.kit import *

@strategy
def mine(view, unused=Param(1, 0, 9)):
    return lowest(view.legal)
"""


def assert_refused(folder, message, game="hearts", **run):
    before = snapshot(folder)
    with pytest.raises(sim.SimError, match=message):
        sim.store(game, folder, **{"deals": 400} | RUN | run)
    assert snapshot(folder) == before


def test_a_larger_number_extends_and_rewrites_no_part(tmp_path):
    sim.store("hearts", tmp_path, deals=101, **RUN)
    [first] = parts_in(tmp_path)
    before = first.stat()
    summary = sim.store("Fekete macska", tmp_path, deals=300_000, **RUN)
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert_same(sim.load(tmp_path), sim.simulate("hearts", 300_000, **RUN))
    assert_same(summary, sim.summarize("hearts", 300_000, **RUN))


def test_the_seats_the_seed_and_the_number_default_to_the_stored_ones(tmp_path):
    seed = sim.store("hearts", tmp_path, matches=10, seats="random").attrs["seed"]
    sim.store("hearts", tmp_path, matches=30)
    before = snapshot(tmp_path)
    assert sim.store("hearts", tmp_path).loc["deals", "n"] == 30
    assert snapshot(tmp_path) == before
    assert_same(sim.load(tmp_path), sim.matches("hearts", 30, seats="random", seed=seed))


@pytest.mark.parametrize("has_lock", [True, False])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"game": "pikk-dama"}, "game is fekete-macska there and pikk-dama here"),
        ({"seed": 6}, "seed is 5 there and 6 here"),
        ({"rules": {"moon": "none"}}, "rule moon is 'others' there and 'none' here"),
        (
            {"seats": ["random"] * 3 + ["lowest"]},
            "random there and random random random lowest here",
        ),
        ({"seats": "random:mistakes=0.5"}, "random's mistakes is 0.0 there and 0.5 here"),
        ({"given": ["0: QS"]}, "given is None there"),
        ({"deals": None, "matches": 400}, "has deals, not matches"),
        ({"deals": 99}, "already holds 100 deals"),
        ({"matches": 5}, "not both"),
        ({"deals": None, "matches": 400, "given": "0: QS"}, "single deals only"),
    ],
)
def test_another_run_is_refused(tmp_path, change, message, has_lock):
    sim.store("hearts", tmp_path, deals=100, **RUN)
    if not has_lock:
        (tmp_path / "_lock").unlink()
    assert_refused(tmp_path, message, **change)


@pytest.mark.parametrize(
    "name", ["notes.txt", ".env", "_draft", "_lock", "part-000000000000000.parquet"]
)
def test_somebody_elses_folder_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert_refused(tmp_path, f"other files.*{name}")


def test_somebody_elses_manifest_is_refused(tmp_path):
    (tmp_path / "_manifest.json").write_text('{"name": "my app"}')
    assert_refused(tmp_path, "not queensim's")


def test_a_file_added_to_a_run_is_never_overwritten(tmp_path):
    sim.store("hearts", tmp_path / "a", deals=100, **RUN)
    other = parts_in(three_parts(tmp_path / "b", seed=6))[1]
    other.rename(tmp_path / "a" / other.name)
    assert_refused(tmp_path / "a", f"other files.*{other.name}")


def test_litter_is_no_obstacle(tmp_path):
    (tmp_path / ".DS_Store").write_text("litter")
    assert len(sim.load(three_parts(tmp_path))) == 300


def test_a_second_writer_is_refused(tmp_path):
    with locked(three_parts(tmp_path)):
        assert_refused(tmp_path, "Another process is writing")
        assert len(sim.load(tmp_path)) == 300


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Only a forked child shares a lock.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_bots_worker_does_not_keep_the_lock(tmp_path):
    with locked(three_parts(tmp_path)):
        pool = multiprocessing.get_context("fork").Pool(1)
        assert pool.apply(abs, [-1]) == 1
        assert_refused(tmp_path, "Another process is writing")
    with pool:
        assert sim.store("hearts", tmp_path, deals=400).loc["moon", "n"] == 400


@pytest.mark.filterwarnings("ignore:The file repeats")
def test_pandas_reads_the_repeats_even_after_an_extension(tmp_path):
    file = write_deals(tmp_path / "boards.pbn", 10)
    file.write_text(file.read_text() * 3)
    for deals in (10, 20, 30):
        summary = sim.store("hearts", tmp_path / "run", deals=deals, given=file, **RUN)
        assert pd.read_parquet(tmp_path / "run").attrs == sim.load(tmp_path / "run").attrs
    assert pd.read_parquet(tmp_path / "run").attrs["repeats"]["distinct"] == 10
    assert_same(summary, sim.summarize("hearts", given=file, **RUN))


def test_of_two_writers_that_start_together_one_is_refused(tmp_path, monkeypatch):
    def overtaken(*_):
        monkeypatch.undo()
        sim.store("hearts", tmp_path, deals=10, **RUN | {"seed": 6})

    monkeypatch.setattr("sim.storage.folder._check_plays_alike", overtaken)
    with pytest.raises(sim.SimError, match="Another process"):
        sim.store("hearts", tmp_path, deals=100, **RUN)
    assert_same(sim.load(tmp_path), sim.simulate("hearts", 10, seats="random", seed=6))


def test_a_strategy_may_move_and_gain_comments_but_not_change(tmp_path):
    folder, file, moved = tmp_path / "run", tmp_path / "a.py", tmp_path / "b.py"
    file.write_text(OWN)
    sim.store("hearts", folder, deals=100, seats=str(file), seed=5)
    moved.write_text("# A comment.\n" + OWN)
    sim.store("hearts", folder, deals=200, seats=str(moved))
    assert_same(sim.load(folder), sim.simulate("hearts", 200, seats=str(file), seed=5))
    assert_refused(folder, "unused is 1 there and 2 here", seats=f"{file}:unused=2")
    assert_refused(folder, "may not choose code to run", seats=None)
    file.write_text(OWN.replace("lowest", "highest"))
    assert_refused(folder, "strategy mine has changed", seats=str(file))


def test_a_change_that_no_hash_can_see_is_refused(tmp_path, monkeypatch):
    @strategy(compile=False)
    def moody(view):
        return (lowest if os.environ["MOOD"] == "low" else highest)(view.legal)

    monkeypatch.setenv("MOOD", "low")
    sim.store("hearts", tmp_path, deals=8, seats=moody, seed=5)
    monkeypatch.setenv("MOOD", "high")
    assert_refused(tmp_path, "now play differently", seats=moody)


def test_a_run_goes_on_after_an_upgrade_that_plays_alike(tmp_path, monkeypatch):
    sim.store("hearts", tmp_path, deals=100, **RUN)
    expected = sim.simulate("hearts", 200, **RUN)
    for module in ("runs.setup", "storage.pieces"):
        monkeypatch.setattr(f"sim.{module}.__version__", "99.0")
    sim.store("hearts", tmp_path, deals=200, **RUN)
    assert_same(sim.load(tmp_path), expected)
    lines = (tmp_path / "_parts.jsonl").read_text().splitlines()
    assert [json.loads(line)["version"] for line in lines] == [sim.__version__, "99.0"]


def test_a_strategy_that_fails_at_once_leaves_the_folder_free(tmp_path):
    @strategy(compile=False)
    def broken(view):
        raise KeyError

    with pytest.raises(sim.SimError, match="broken raised KeyError"):
        sim.store("hearts", tmp_path, deals=8, seats=broken)
    assert len(sim.load(three_parts(tmp_path))) == 300


@pytest.mark.parametrize(
    ("out", "run", "message"),
    [
        ("", {}, "must be the path"),
        (None, {}, "must be the path"),
        ("s3://bucket/run", {}, "is a URL"),
        ("run.xlsx", {}, "cannot be stored as .xlsx"),
        ("file", {}, "is a file"),
        ("file/run", {}, "cannot be stored in"),
        ("x" * 300, {}, "cannot be stored in"),
        ("run.csv", {"deals": 1e8}, "at most 10,000,000 deals"),
        ("run", {"deals": -1}, "deals must be"),
        ("run", {"seats": "rendom"}, "Did you mean 'random'"),
        ("run", {"threads": 0}, "threads must be"),
    ],
)
def test_bad_input_makes_nothing(tmp_path, monkeypatch, out, run, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(sim.SimError, match=message):
        sim.store("hearts", out, **{"deals": 10} | RUN | run)
    assert snapshot(tmp_path) == before
