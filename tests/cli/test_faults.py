"""Faults of the machine, and signals, end in one clear line with nothing lost."""

import os
import signal
import subprocess
import sys

import pytest

import sim
from sim.runs.outputs import Layout
from tests.cli.command import refusal
from tests.storage.support import command, wait_until

posix = pytest.mark.skipif(os.name != "posix", reason="It sends signals.")
WAITING = """
import pathlib, time
from sim.kit import *
@strategy(compile=False)
def waiting(view):
    pathlib.Path("started").touch()
    while True:
        time.sleep(0.01)
"""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="It needs a full disk.")
def test_a_full_disk_behind_standard_output():
    with open("/dev/full", "w") as full:
        words = [sys.executable, "-m", "sim", "games"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "No space left" in line


@pytest.mark.slow
@pytest.mark.parametrize("words", ["run hearts --given 0:QS", "run find-queen"])
def test_numba_switched_off(words):
    with command(*words.split(), env=os.environ | {"NUMBA_DISABLE_JIT": "1"}) as process:
        [line] = process.communicate()[1].splitlines()
    assert process.returncode == 2
    assert "NUMBA_DISABLE_JIT" in line


def test_a_missing_argument_is_named():
    assert "Missing argument" in refusal("run")


def test_memory_that_runs_out_unforeseen(monkeypatch):
    def refuse(*_):
        raise MemoryError

    monkeypatch.setattr(Layout, "empty", refuse)
    with pytest.raises(sim.SimError, match=r"memory.*sim\.summarize.*sim\.store"):
        sim.simulate("hearts", 10)


@posix
@pytest.mark.parametrize(
    ("out", "name"), [("run.csv", "SIGKILL"), ("run", "SIGTERM"), ("run", "SIGKILL")]
)
@pytest.mark.slow
def test_a_run_stopped_before_its_first_row_leaves_nothing_in_the_way(tmp_path, out, name):
    (tmp_path / "waiting.py").write_text(WAITING)
    words = f"run hearts --seats waiting.py --out stored/{out}".split()
    with command(*words, cwd=tmp_path) as process:
        wait_until((tmp_path / "started").exists, process)
        process.send_signal(getattr(signal, name))
        assert process.wait(60) == -getattr(signal, name)
    left = {path.name for path in (tmp_path / "stored").rglob("*") if path.is_file()}
    assert left <= {"_lock"} or (out, name) == ("run", "SIGKILL")
    summary = sim.store("pikk-dama", tmp_path / "stored" / out, deals=5, seats="random")
    assert summary["n"].max() == 5
