"""A file that repeats deals: every row is played, and intervals rest on the distinct deals."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import sim
from sim.charts import queen, scoring
from sim.runs.dealers import copies_among
from sim.runs.job import Job
from tests.studies.players import dial, write_deals
from tests.studies.test_coverage import NO_PASS, covered, students

pytestmark = pytest.mark.filterwarnings("ignore:The file repeats deals")
PAIR = "hearts", "careful", "lowest"
# Nothing is left to chance, so the copies of a deal all end alike.
FIXED = {"rules": NO_PASS, "seed": 1}


@pytest.fixture
def once(tmp_path):
    return write_deals(tmp_path / "once.pbn", 30)


@pytest.fixture
def club(tmp_path):
    return write_deals(tmp_path / "club.pbn", 30, times=16)


def test_a_clubs_file_is_covered(tmp_path):
    truth = sim.compare(*PAIR, deals=100_000, seed=10**6).advantage
    files = (write_deals(tmp_path / "club.pbn", 30, times=16, seed=s) for s in range(60))
    found = [sim.compare(*PAIR, given=file, seed=1, threads=1) for file in files]
    assert covered(truth, [(each.low, each.high) for each in found]) >= 0.93
    assert covered(truth, [students(each.advantage, each.se / 4, 480) for each in found]) < 0.8


def _summary(**how):
    return sim.summarize("hearts", seats="lowest", **how).drop(columns="n")


def _comparison(**how):
    return sim.compare(*PAIR, **how).measures


def _tournament(**how):
    return sim.tournament("hearts", ["careful", "lowest", "highest"], **how).pairs


def _sweep(**how):
    return sim.sweep("hearts", {"moon": ["others", "none"]}, "lowest", **how).frame


def _chart(chart):
    return lambda **how: chart(sim.simulate("hearts", seats="lowest", **how)).data.drop(columns="n")


CHARTS = scoring.scores, scoring.moons, scoring.seat_advantage, queen.queen_timing


@pytest.mark.parametrize(
    "study",
    [_summary, _comparison, _tournament, _sweep, *map(_chart, (*CHARTS, queen.queen_capture))],
)
def test_copies_that_end_alike_add_nothing_and_warn_once(study, once, club):
    with pytest.warns(UserWarning, match="480 rows.* 30 distinct") as heard:
        repeated = study(given=club, **FIXED)
    assert len(heard) == 1
    with warnings.catch_warnings(action="error"):
        plain = study(given=once, **FIXED)
    pd.testing.assert_frame_equal(repeated, plain)
    assert "repeats" not in plain.attrs


def _score_by_black_ace(given, **how):
    by = {"ace": 'cards("AS") in dealt'}
    found = sim.measure("hearts", "score", per="seat", by=by, seats="lowest", given=given, **how)
    return found[["estimate", "se", "low", "high"]]


def test_copies_of_several_records_add_nothing_to_a_measure(once, club):
    pd.testing.assert_frame_equal(
        _score_by_black_ace(club, **FIXED), _score_by_black_ace(once, **FIXED)
    )


def test_a_group_counts_its_own_repeats(tmp_path, monkeypatch):
    """The boards in which seat 0 holds the ace of spades are listed 16 times, the others once."""
    boards = write_deals(tmp_path / "once.pbn", 200)
    lines = boards.read_text().splitlines()
    with_ace = [line for line in lines if "A" in line.split(".")[0]]
    mixed = tmp_path / "mixed.pbn"
    mixed.write_text("\n".join(lines + with_ace * 15))
    monkeypatch.setattr(Job, "chunk_size", 300)  # A board's copies lie in several chunks.
    for where in ("seat == 0", 'seat == 0 and cards("AS") in dealt'):
        found, plain = (_score_by_black_ace(each, where=where, **FIXED) for each in (mixed, boards))
        pd.testing.assert_frame_equal(found, plain)


def test_copies_in_different_groups_are_no_repeats(tmp_path):
    given = write_deals(tmp_path / "four.pbn", 50, times=4)  # Once with each pass.
    how = {"seats": "lowest", "given": given, "seed": 1}
    found = sim.measure("hearts", "seats[0].score", by="pass_to", **how)
    by_pass = sim.simulate("hearts", **how).groupby("passing")["score_0"]
    assert sorted(found["se"]) == pytest.approx(sorted(by_pass.sem()))


def test_two_boards_decide_nothing_however_often_they_are_listed(tmp_path):
    given = write_deals(tmp_path / "two.pbn", 2, times=200)
    for options in ({}, {"until": "decided"}):
        found = sim.compare(*PAIR, given=given, seed=1, **options)
        assert (found.deals, found.verdict) == (400, "undecided")
        assert found.attrs["repeats"] == {"distinct": 2, "copies": 200}
        assert "2 distinct deals" in str(found)
    luck = sim.luck(*PAIR, given=given, seed=1)
    assert luck.needed is None
    assert (luck.shares["high"] - luck.shares["low"] > 0.5).all()


def test_only_the_rows_that_are_played_count(once, tmp_path):
    rounds = tmp_path / "rounds.pbn"
    rounds.write_text("\n".join([once.read_text()] * 2))
    with warnings.catch_warnings(action="error"):
        assert "repeats" not in sim.summarize("hearts", 30, given=rounds).attrs
    found = sim.summarize("hearts", 40, given=rounds).attrs["repeats"]
    assert found == {"distinct": 30, "copies": (20 * 2 + 20 * 1) / 40}


def test_a_part_of_a_run_may_be_its_most_repeated_boards():
    evenly = {"repeats": {"distinct": 30, "copies": 16}}
    assert copies_among(evenly, 100, of=480) == 16
    times = np.array([1] * 1000 + [16] * 20)
    unevenly = {"repeats": {"distinct": 1020, "copies": times @ times / 1320}}
    assert copies_among(unevenly, 320, of=1320) == pytest.approx(16)
    assert copies_among(unevenly, 1320, of=1320) == unevenly["repeats"]["copies"]


@pytest.mark.filterwarnings("ignore:The file repeats")
def test_a_sweep_confirms_on_deals_that_did_not_choose(tmp_path):
    file = write_deals(tmp_path / "rounds.pbn", 100)
    boards, grid = file.read_text().splitlines(), {"x": [70], "y": [200]}
    file.write_text("\n".join(boards * 2))
    with pytest.raises(sim.SimError, match="no fresh deals are left"):
        sim.sweep("hearts", grid, dial, given=file, seed=1)
    file.write_text("\n".join(board for board in boards for _ in range(7)))
    confirmation = sim.sweep("hearts", grid, dial, given=file, seed=1).confirmation
    assert (confirmation.attrs["first"], confirmation.deals) == (352, 348)  # Not from 348 on.


@pytest.mark.parametrize("name", ["run", "run.parquet"])
def test_a_stored_run_remembers_its_repeats_as_it_grows(name, club, tmp_path):
    how, out = {"seats": "lowest", "given": club, "seed": 1}, tmp_path / name
    for deals in (1, 40, 480):
        expected = sim.summarize("hearts", deals, **how)
        for found in (sim.store("hearts", out, deals=deals, **how), sim.load(out, summary=True)):
            pd.testing.assert_frame_equal(found, expected)
            assert found.attrs == expected.attrs == sim.load(out).attrs


def test_a_stored_run_without_repeats_says_nothing_of_them(once, tmp_path):
    sim.store("hearts", tmp_path / "run", given=once)
    assert "repeats" not in json.loads((tmp_path / "run/_manifest.json").read_text())
