"""What is stored comes back as `simulate` gives it."""

import json

import pandas as pd
import pytest

import sim
from sim.cli import main
from sim.runs.job import make_job
from sim.runs.runners import Threads
from sim.runs.simulate import summary_of
from sim.runs.tally import Tally, tallier_of
from sim.storage.label import label_of
from sim.storage.manifest import Part
from sim.storage.parquet import opened
from sim.storage.pieces import play_gathered, play_piece
from tests.storage.support import RUN, assert_same, parts_in, three_parts

RUNS = {
    "several parts": ("hearts", 2**18 + 77, RUN),
    "one deal": ("hearts", 1, RUN),
    "no pass, no moon, scores below zero": ("pikk-dama", 500, RUN),
    "given cards": ("hearts", 500, RUN | {"given": ["0: QS spades=3"]}),
    "the largest seed": ("hearts", 50, RUN | {"seed": 2**64 - 1}),
    "find queen": ("find-queen", 5000, {"seed": 5, "rules": {"players": 5}}),
}


@pytest.mark.parametrize("name", ["run", "run.parquet"])
@pytest.mark.parametrize(("game", "deals", "run"), RUNS.values(), ids=RUNS)
def test_deals_come_back_equal(tmp_path, game, deals, run, name):
    out, expected = tmp_path / "new" / name, sim.simulate(game, deals, **run)
    summary = sim.store(game, out, deals=deals, **run)
    assert_same(sim.load(out), expected)
    assert_same(pd.read_parquet(out), expected)
    assert_same(summary, sim.summarize(game, deals, **run))
    assert_same(sim.load(out, summary=True), summary)


@pytest.mark.parametrize("name", ["run", "run.parquet"])
def test_matches_come_back_equal(tmp_path, name):
    out, expected = tmp_path / name, sim.matches("hearts", 3000, **RUN)
    assert (expected["won_0"] == 0.5).any()
    summary = sim.store("hearts", out, matches=3000, **RUN)
    assert_same(sim.load(out), expected)
    assert_same(pd.read_parquet(out), expected)
    assert_same(summary, summary_of(make_job("hearts", unit="matches", **RUN), 3000))
    assert_same(sim.load(out, summary=True), summary)


def test_unfinished_matches_are_warned_of(tmp_path):
    with pytest.warns(UserWarning, match="20 of 20 matches were unfinished"):
        sim.store("hearts", tmp_path, matches=20, rules={"max_deals": 2}, **RUN)


def test_threads_change_no_byte_and_a_deal_takes_under_20(tmp_path):
    for threads in (1, 3):
        sim.store("hearts", tmp_path / str(threads), deals=600_000, threads=threads, **RUN)
    one, three = ([part.read_bytes() for part in parts_in(tmp_path / n)] for n in "13")
    assert one == three
    assert sum(path.stat().st_size for path in (tmp_path / "1").iterdir()) < 20 * 600_000


def test_columns_and_batches(tmp_path):
    whole = sim.load(three_parts(tmp_path))
    assert_same(
        sim.load(tmp_path, columns=["shooter", "Score 0", "passing"]),
        whole[["shooter", "score_0", "passing"]],
    )
    assert_same(sim.load(tmp_path, columns="deal"), whole[["deal"]])
    for batch, sizes in [(70, [70] * 4 + [20]), (100, [100] * 3), ("1k", [300])]:
        frames = list(sim.load(tmp_path, batch=batch))
        assert list(map(len, frames)) == sizes
        assert_same(pd.concat(frames), whole)


def test_a_stored_run_is_charted_without_playing(tmp_path, monkeypatch):
    def drawn(frame, **options):
        axes = sim.plots.queen_capture(frame, **options).axes
        return [bar.vertices.tolist() for ax in axes for bar in ax.collections[0].get_paths()]

    expected = drawn(sim.simulate("hearts", 5000, **RUN))
    sim.store("hearts", tmp_path, deals=5000, **RUN)
    monkeypatch.delattr("sim.runs.job.Job.playing")
    assert expected
    assert drawn(sim.load(tmp_path)) == expected
    assert drawn(sim.load(tmp_path, summary=True)) == drawn(sim.load(tmp_path), without_moons=False)


def test_a_loaded_frame_can_be_changed(tmp_path):
    frame = sim.load(three_parts(tmp_path))
    frame.loc[0, ["score_0", "shooter"]] = 3
    assert frame.loc[0, "score_0"] == frame.loc[0, "shooter"] == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["scor_0"]}, "Did you mean 'score_0'"),
        ({"columns": []}, "columns must list"),
        ({"batch": 0}, "batch must be"),
        ({"batch": 5, "summary": True}, "takes no columns or batch"),
    ],
)
def test_bad_ways_to_load(tmp_path, options, message):
    sim.store("hearts", tmp_path, deals=5, **RUN)
    with pytest.raises(sim.SimError, match=message):
        sim.load(tmp_path, **options)


def test_a_frame_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    sim.store("hearts", tmp_path, deals=2_000_000, **RUN)
    monkeypatch.setattr("sim.common.memory.free_memory", lambda: 10**7)
    with pytest.raises(sim.SimError, match="summary=True"):
        sim.load(tmp_path)
    assert len(sim.load(tmp_path, columns=["opener"])) == 2_000_000


def test_numbers_past_32_bits():
    job, first = make_job("hearts", **RUN), 2**32 - 50
    piece = play_piece(label_of(job, 10**10), job, first, 100)
    with opened(piece.data, "part") as (file, _):
        table = file.read()
    assert table["deal"].to_pylist() == list(range(first, first + 100))
    assert table["score_0"].to_pylist()[50:] == job.play(2**32, 50).named()["score_0"].tolist()
    assert (job.play(2**32, 50).wide != job.play(0, 50).wide).any()
    names = [
        Part(first=at, count=1, bytes=1, sha256="", version="").name
        for at in (0, 9, 10, 2**32, 10**15 - 1)
    ]
    assert names == sorted(names)


def test_sums_cannot_overflow():
    job = make_job("hearts", rules={"card_points": {"QS": 9000}}, **RUN)
    tallier = tallier_of(job.kind)
    tally = tallier.tally(job.play(0, 1000))
    small = tallier.summary(tally, job.attrs())
    for _ in range(40):  # Past the largest run.
        tally += tally
    large = tallier.summary(tally + Tally(), job.attrs())
    assert large["estimate"].equals(small["estimate"])
    assert large["n"].equals(small["n"] * 2**40)
    assert large["se"]["score_0"] * 2**20 == pytest.approx(small["se"]["score_0"], rel=1e-3)


def test_slow_chunks_are_gathered_without_gap_or_overlap(monkeypatch):
    monkeypatch.setattr("sim.runs.job.Job.chunk_size", 100_000)
    spans = []
    job = make_job("find-queen", seed=1)
    play_gathered(Threads(1), job, 7, 650_000, lambda rows, at: spans.append((at, at + rows.size)))
    assert len(spans) > 1
    assert [7, *(stop for _, stop in spans)] == [*(start for start, _ in spans), 650_007]


def output_of(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, words), "--format", "json"])
    assert ended.value.code == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("size", ["--deals", "--matches"])
def test_the_command_prints_one_summary_however_it_gets_it(tmp_path, capsys, monkeypatch, size):
    words = ["run", "hearts", size, "1k", "--seats", "random", "--seed", "5"]
    played = output_of(capsys, *words)
    assert played["rows"][0]["n"] == 1000
    assert output_of(capsys, *words, "--out", tmp_path) == played
    monkeypatch.delattr("sim.runs.job.Job.playing")
    assert output_of(capsys, *words, "--out", tmp_path) == played
    assert output_of(capsys, "summary", tmp_path) == played
