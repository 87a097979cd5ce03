"""A long run plays each trick in one kernel, and its cards are those of a short run."""

import dataclasses
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import sim
from sim.compiler.record import LANES
from sim.engine.tricks import fusing
from sim.kit import NO_CARDS, Param, highest, lowest, strategy
from sim.runs import job as jobs
from sim.runs.job import make_job
from tests.benchmarks.bots import tree
from tests.engine.support import examples, frame_of, games, other_tables, seeds


@strategy
def moody(view, until=Param(4, 1, 13)):
    """It draws in a branch, draws twice, and reads a parameter and the voids."""
    if view.trick_number > until and not view.voids[1]:
        return view.random_card(view.legal - view.random_card(view.legal) or view.legal)
    return highest(view.legal) if view.leading else lowest(view.legal)


@pytest.fixture
def every_run_is_long(monkeypatch):
    return lambda: monkeypatch.setattr(jobs, "USUAL_DEALS", 0)


def is_fused(job):
    return "whole_trick" in job.compile().names


@mock.patch.object(fusing, "MOST_INSTRUCTIONS", 10_000)
def assert_fuses_alike(job):
    fused = dataclasses.replace(job, fuse=True)
    assert is_fused(fused) and not is_fused(job)
    assert_frame_equal(frame_of(fused, 7, 500), frame_of(job, 7, 500))


@pytest.mark.parametrize(
    "player", ["random", "careful", "expert", tree, moody.with_params(until=6)], ids=str
)
def test_a_player(player):
    assert_fuses_alike(make_job("hearts", seats=player, seed=1))


@pytest.mark.slow
@examples(5, shrink=False)
@given(games, other_tables(), st.sampled_from(["random", moody]), seeds)
def test_any_rules_and_table(game, rules, player, seed):
    assert_fuses_alike(make_job(game, seats=player, rules=rules, seed=seed))


def test_only_a_long_run_of_one_strategy_is_fused():
    def fuses(seats, deals=10**7):
        return is_fused(make_job("hearts", seats=seats, seed=1).suited_to(deals))

    assert fuses("random")
    assert not fuses("random", 10**6)
    assert not fuses([moody, moody, moody, moody.with_params(until=6)])
    assert not fuses("random:mistakes=0.1")
    assert not fuses("learned")
    assert fuses("expert") == (LANES == 32)  # Without AVX-512, so large a kernel is slower.


@pytest.mark.parametrize(
    "run",
    [
        lambda **how: sim.matches("hearts", 200, **how),
        lambda **how: sim.plays("hearts", 50, **how),
        lambda **how: sim.measure(
            "hearts", "trick in led", deals=500, per="trick", by="led", **how
        ),
    ],
    ids=["matches", "plays", "measure"],
)
def test_other_kinds_of_run(run, every_run_is_long):
    with mock.patch("sim.engine.tricks.seating.fused", wraps=fusing.fused) as fused:
        short = run(seats="random", seed=1)
        assert not fused.called
        every_run_is_long()
        assert_frame_equal(run(seats="random", seed=1), short)
        assert fused.called


@pytest.mark.parametrize(
    "wrong", [lambda view: highest(view.hand), lambda view: view.legal, lambda view: NO_CARDS]
)
def test_an_illegal_choice_gets_the_same_message(wrong, every_run_is_long):
    @strategy
    def cheat(view):
        return wrong(view) if view.trick_number == 7 and view.last else lowest(view.legal)

    def message():
        with pytest.raises(sim.SimError, match="trick 7") as caught:
            sim.summarize("pikk-dama", 500, seats=cheat, seed=1)
        return str(caught.value)

    short = message()
    every_run_is_long()
    assert is_fused(make_job("pikk-dama", seats=cheat, seed=1).suited_to(500))
    assert message() == short
