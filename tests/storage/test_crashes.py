"""Writers that are killed, interrupted or out of disk lose nothing that they finished."""

import errno
import itertools
import os
import shutil
import signal
import sys

import pandas as pd
import pytest

import sim
from sim.kit import lowest, strategy
from sim.runs.job import Job
from tests.storage.support import RUN, assert_same, command, parts_in, wait_until

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX signals and limits.")


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A job in the background inherits "ignore".


@posix
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
@pytest.mark.slow
def test_a_stopped_writer_is_resumed(tmp_path, ending):
    words = ["run", "hearts", "--deals", "1e10", "--seats", "random", "--threads", "1"]
    with command(*words, "--out", tmp_path, preexec_fn=hear_ctrl_c) as writer:
        wait_until(lambda: len(parts_in(tmp_path)) >= 2, writer)
        with pytest.raises(sim.SimError, match="Another process is writing"):
            sim.store("hearts", tmp_path, seats="random")
        writer.send_signal(getattr(signal, ending))
        _, said = writer.communicate(timeout=60)

    kept = {part: part.stat().st_mtime_ns for part in parts_in(tmp_path)}
    done = len(sim.load(tmp_path, columns=["deal"], partial=True))
    assert done == len(pd.read_parquet(tmp_path, columns=["deal"]))
    if ending == "SIGINT":
        assert writer.returncode == 130
        assert "of 10,000,000,000 deals are stored" in said
        assert "Traceback" not in said
    with pytest.raises(sim.SimError, match=f"unfinished: it has {done:,} of"):
        sim.load(tmp_path)

    seed = sim.store("hearts", tmp_path, deals=done + 1000, seats="random").attrs["seed"]
    assert_same(sim.load(tmp_path), sim.simulate("hearts", done + 1000, seats="random", seed=seed))
    assert {part: part.stat().st_mtime_ns for part in kept} == kept


@posix
@pytest.mark.slow
def test_a_disk_that_takes_no_more(tmp_path):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    sim.store("hearts", tmp_path, deals=1000, **RUN)
    words = ["run", "hearts", "--deals", "3e5", "--seats", "random", "--out", tmp_path]
    with command(*words, preexec_fn=limit_files) as writer:
        printed, said = writer.communicate(timeout=120)
    assert (writer.returncode, printed) == (2, "")
    assert "Writing failed: File too large. 1,000 of 300,000 deals are stored" in said
    assert not (tmp_path / "_draft").exists()
    sim.store("hearts", tmp_path, seats="random")
    assert_same(sim.load(tmp_path), sim.simulate("hearts", 300_000, **RUN))


@pytest.mark.slow
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_at_any_step_is_resumed(tmp_path, monkeypatch, failure):
    """From some step on, every sync and rename fails. A copy made there is what a kill leaves."""
    monkeypatch.setattr("sim.storage.folder.FEWEST_ROWS", 1)
    monkeypatch.setattr("sim.runs.job.Job.chunk_size", 100)
    expected = sim.simulate("hearts", 250, **RUN)

    def failing(call, steps, last, folder):
        def step(*arguments):
            if (now := next(steps)) == last:
                shutil.copytree(folder, f"{folder} killed")
            if now >= last:
                raise failure
            return call(*arguments)

        return step

    for last in itertools.count():
        folder, steps = tmp_path / str(last), itertools.count()
        with monkeypatch.context() as patch:
            for name in ("fsync", "replace", "rename"):
                patch.setattr(os, name, failing(getattr(os, name), steps, last, folder))
            try:
                sim.store("hearts", folder, deals=250, **RUN)
                break
            except (sim.SimError, KeyboardInterrupt):
                pass
        for left in (folder, tmp_path / f"{last} killed"):
            if len(parts_in(left)) < 3:
                with pytest.raises(sim.SimError):
                    sim.load(left)
            sim.store("hearts", left, deals=250, **RUN)
            assert_same(sim.load(left), expected)
            assert_same(pd.read_parquet(left), expected)
    assert last > 15


def test_ctrl_c_keeps_a_slow_strategys_finished_chunks(tmp_path, monkeypatch):
    @strategy(compile=False)
    def slow(view):
        return lowest(view.legal)

    def play(job, first, *rest):
        if first == 12:
            raise KeyboardInterrupt
        return real(job, first, *rest)

    real, run = Job.play, {"seats": [slow, "random", "random", "random"], "seed": 5}
    monkeypatch.setattr(Job, "chunk_size", 4)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="12 of 20 deals"):
        patch.setattr(Job, "play", play)
        sim.store("hearts", tmp_path, deals=20, **run)
    assert len(sim.load(tmp_path, partial=True)) == 12
    sim.store("hearts", tmp_path, **run)
    assert_same(sim.load(tmp_path), sim.simulate("hearts", 20, **run))
