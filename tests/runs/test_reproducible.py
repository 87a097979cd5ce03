"""A seed gives one result, however the work is divided and whatever runs it."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import sim
from sim.runs.job import Job, make_job
from tests.engine.support import frame_of, hands_of

SEATS = ["careful", "random", "lowest:mistakes=0.2", "random"]
RUNS = {
    "deals": lambda **how: sim.simulate("hearts", 3001, seats=SEATS, seed=12, **how),
    "summary": lambda **how: sim.summarize("hearts", 20_001, seats=SEATS, seed=12, **how),
    "plays": lambda **how: sim.plays("hearts", 301, first=5, seats=SEATS, seed=12, **how),
    "matches": lambda **how: sim.matches("hearts", 301, seats=SEATS, seed=12, **how),
    "learned": lambda **how: sim.plays("pikk-dama", 101, seats="learned", seed=12, **how),
    "find-queen": lambda **how: sim.simulate("find-queen", 3001, seed=12, **how),
}


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize(("threads", "chunk"), [(1, 7), (2, 129), (7, 1000)])
def test_any_threads_and_chunks(run, threads, chunk, monkeypatch):
    expected = RUNS[run](threads=1)
    monkeypatch.setattr(Job, "chunk_size", chunk * (10 if run == "summary" else 1))
    assert_frame_equal(RUNS[run](threads=threads), expected, check_exact=True)


@pytest.mark.parametrize(
    ("game", "unit"), [("hearts", "deals"), ("hearts", "matches"), ("find-queen", "deals")]
)
def test_numbers_past_32_bits_are_new_deals_however_they_are_reached(game, unit):
    job = make_job(game, seats=SEATS if game == "hearts" else None, seed=13, unit=unit)
    first = 2**32 - 70
    across = frame_of(job, first, 200)
    apart = [frame_of(job, first, 70), frame_of(job, 2**32, 1), frame_of(job, 2**32 + 1, 129)]
    assert_frame_equal(across, pd.concat(apart, ignore_index=True))
    low, high = (frame_of(job, start, 100).iloc[:, 1:] for start in (0, 2**32))
    assert (low != high).any(axis=1).sum() >= 95


def test_a_shorter_run_is_the_start_of_a_longer_one():
    longer = RUNS["deals"]()
    for count in (1, 15, 16, 17, 128, 256, 257):
        assert_frame_equal(sim.simulate("hearts", count, seats=SEATS, seed=12), longer[:count])


def test_the_cards_depend_on_the_seed_and_the_number_alone():
    def cards(game, seats, seed=14, **how):
        plays = sim.plays(game, 20, seats=seats, seed=seed, **how)
        return [hands_of(deal) for _, deal in plays.groupby("deal")]

    expected = cards("hearts", "random", threads=1)
    assert cards("hearts", SEATS, threads=3) == expected
    assert cards("pikk-dama-trump", "lowest") == expected
    assert cards("hearts", "random", first=10)[:10] == expected[10:]
    assert not any(hands in expected for hands in cards("hearts", "random", seed=15))


def test_a_fresh_seed_is_recorded():
    one, other = (sim.simulate("find-queen", 100) for _ in range(2))
    assert one.attrs["seed"] != other.attrs["seed"]
    assert_frame_equal(sim.simulate("find-queen", 100, seed=one.attrs["seed"]), one)


@pytest.mark.slow
def test_a_processor_without_wide_vectors_gives_the_same_results():
    code = (
        "import json, runpy, sys; from sim.compiler.cache import processor\n"
        "runs = runpy.run_path(sys.argv[1])['RUNS']\n"
        "print(json.dumps([processor()[1], {n: run().to_csv() for n, run in runs.items()}]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, __file__],
        env=os.environ | {"NUMBA_CPU_NAME": "generic"},
        cwd=os.path.dirname(os.path.dirname(os.path.dirname(__file__))),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    processor, results = json.loads(done.stdout)
    assert processor == "generic"
    for name, run in RUNS.items():
        assert results[name].splitlines() == run().to_csv().splitlines(), name
