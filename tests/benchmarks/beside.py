"""This checkout beside another, such as the last release. They take turns, round by round."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.worker import HERE, Seconds, Worker, running_in

RUNS = {
    "Hearts, random": {"game": "hearts", "deals": 6 * 10**6, "seats": "random"},
    "Hearts, expert": {"game": "hearts", "deals": 2 * 10**6, "seats": "expert"},
    "Hearts, learned": {"game": "hearts", "deals": 300_000, "seats": "learned"},
    "Find Queen": {"game": "find-queen", "deals": 10**7},
}
COMMAND = "run hearts --seats expert --deals 1000"
ROUNDS, FIRST_USES = 7, 3


def _row(work: str, rounds: list[list[Seconds]]) -> dict:
    ratios = sorted(theirs.wall / ours.wall for ours, theirs in rounds)
    return {
        "work": work,
        "seconds": statistics.median(ours.wall for ours, _ in rounds),
        "theirs": statistics.median(theirs.wall for _, theirs in rounds),
        "times as fast": statistics.median(ratios),
        "least": ratios[0],
        "most": ratios[-1],
        "by processor time": statistics.median(theirs.cpu / ours.cpu for ours, theirs in rounds),
    }


def rates(other: Path):
    with Worker() as ours, Worker(other) as theirs:
        for name, run in RUNS.items():
            arguments = run | {"seed": 1, "threads": 1}
            _warming, *rounds = (
                [each.call("summarize", arguments) for each in (ours, theirs)]
                for _ in range(1 + ROUNDS)
            )
            yield _row(f"summarize, {name}, {run['deals']:,} deals, one thread", rounds)


def _command(checkout: Path, cache: str) -> Seconds:
    words = [sys.executable, "-m", "sim", *COMMAND.split()]
    options = running_in(checkout, QUEENSIM_CACHE=cache)
    before, start = os.times(), time.perf_counter()
    subprocess.run(words, capture_output=True, check=True, **options)
    wall, after = time.perf_counter() - start, os.times()
    spent = [each.children_user + each.children_system for each in (before, after)]
    return Seconds(wall, spent[1] - spent[0])


def waits(other: Path):
    first, warm = [], []
    for _ in range(FIRST_USES):
        with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
            for rounds in (first, warm, warm):
                rounds.append([_command(HERE, ours), _command(other, theirs)])
    yield _row(f"queensim {COMMAND}, first use", first)
    yield _row("the same, warm", warm)
