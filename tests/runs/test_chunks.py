"""Threads scale only if Python has little to do: few chunks, and one call for each."""

import itertools

import pytest

import sim
from sim.compiler.stages import Stage
from sim.runs.runners import Threads, tapering

RUN = {"deals": 40_000, "seed": 1, "threads": 1}
LOWEST = RUN | {"seats": "lowest"}
STUDIES = {
    "summarize": lambda _: sim.summarize("hearts", **LOWEST, measures={"x": "score / 3"}),
    "measure": lambda _: sim.measure(
        "hearts", "1 / (1 + score)", per="seat", by="tricks", **LOWEST
    ),
    "compare": lambda _: sim.compare("hearts", "lowest", "highest", **RUN),
    "what_if": lambda _: sim.what_if("hearts", choose="SPADES", measures="tricks", **LOWEST),
    "store": lambda folder: sim.store("hearts", folder, **LOWEST),
}


@pytest.mark.parametrize("study", STUDIES)
def test_a_chunk_is_played_and_added_up_in_one_call(study, monkeypatch, tmp_path):
    calls, outcome = [], Stage.outcome

    def noting(stage, *chunk):
        calls.append(chunk)
        return outcome(stage, *chunk)

    monkeypatch.setattr(Stage, "outcome", noting)
    STUDIES[study](tmp_path)
    assert calls == [(0, 40_000)]


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_chunks_start_large_and_end_small(threads):
    chunks = list(tapering(Threads(threads), 100_003, size=10, first=7, most=16))
    firsts, sizes = zip(*chunks, strict=True)
    assert [*firsts, 100_010] == list(itertools.accumulate(sizes, initial=7))
    assert list(sizes) == sorted(sizes, reverse=True) and sizes[0] == 160
    assert max(sizes[-2 * threads :]) == 10 and not any(size % 10 for size in sizes[:-1])
