"""`sim.train` and `queensim train`, for seconds."""

import functools

import pytest
from pandas.testing import assert_frame_equal

import sim
from sim.kit import lowest, strategy
from sim.learning.trainer import Trainer
from tests.cli.command import as_json, refusal
from tests.tools.nets import TEACHERS


@functools.cache
def briefly(threads=1, seed=1):
    return sim.train("hearts", deals=384, confirm=40, seed=seed, threads=threads)


@pytest.mark.slow
def test_it_learns_at_another_table():
    run = {"rules": {"players": 3}, "seed": 1, "threads": 1}
    found = sim.train("pikk-dama", deals=6000, confirm=600, **run)
    assert found.history.low.iloc[-1] > found.history.high.iloc[0]
    assert sim.compare("pikk-dama", found.strategy, "random", deals=600, **run).low > 5
    again = sim.compare("pikk-dama", found.strategy, "expert", deals=600, **run)
    assert found.confirmation.advantage == again.advantage
    assert found.history.index[-1] == found.attrs["deals"] == 6016


def test_the_seed_decides_and_the_threads_do_not(tmp_path):
    files = [
        briefly(*how).save(tmp_path / f"{at}.npz").read_bytes()
        for at, how in enumerate([(1, 1), (3, 1), (1, 2)])
    ]
    assert files[0] == files[1] != files[2]
    assert_frame_equal(briefly(1, 1).history, briefly(3, 1).history)


@pytest.mark.slow
def test_a_best_response_learns_and_is_judged_against_the_tables_mean():
    run = {"rules": {"players": 3}, "seed": 1, "threads": 1}
    found = sim.train("pikk-dama", against="random", deals=10_000, confirm=400, **run)
    leads = []
    for seat in range(3):
        seats = [found.strategy if each == seat else "random" for each in range(3)]
        scores = sim.simulate("pikk-dama", 400, seats=seats, **run).filter(like="score").mean()
        leads.append(scores.iloc[seat] - scores.mean())
    assert found.confirmation.advantage == pytest.approx(sum(leads) / 3)
    assert found.confirmation.low > 2


@pytest.mark.parametrize("how", [{"start": "learned"}, {"against": "careful"}])
def test_it_goes_on_from_a_net(how):
    found = sim.train("hearts", deals=512, confirm=40, seed=1, **how)
    assert sim.compare("hearts", found.strategy, "expert", deals=400, seed=1).low > 0


@pytest.mark.slow
def test_a_short_training_hardly_moves_a_net_that_knows_the_rules(monkeypatch):
    monkeypatch.setattr("sim.learning.trainer._CRITIC_HEAD_START", 1)
    lambdas, step = [], Trainer.step

    def noting(trainer, *given):
        step(trainer, *given)
        lambdas.append(trainer._settings.lambdas[0])

    monkeypatch.setattr(Trainer, "step", noting)
    start = TEACHERS / "fekete-macska.npz"
    found = sim.train("hearts", start=start, deals=4096, confirm=40, seed=1, threads=1)
    assert min(lambdas[1:]) > 0.999  # The new critic is only a baseline.
    assert found.against_start.se < 0.04  # The two nets nearly always play the same card.
    assert found.attrs["earlier_deals"] == 2_560_000


def test_a_start_that_is_clearly_beaten_is_replaced(monkeypatch):
    monkeypatch.setattr("sim.learning.trainer._CRITIC_HEAD_START", 1)
    start = briefly().strategy
    found = sim.train("hearts", start=start, deals=4096, confirm=40, seed=1, threads=1)
    assert found.against_start.verdict == "a" and not found.attrs["kept_start"]
    assert found.strategy.name != start.name and "new net is better than the start" in str(found)
    assert briefly().against_start is None


def test_the_command_overwrites_no_file_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trained.npz").write_text("mine")
    shown = as_json("train hearts --minutes 0.002 --confirm 40 --seed 1")
    assert (tmp_path / "trained.npz").read_text() == "mine"
    assert shown["stopped"] == "minutes" and shown["rows"][-1]["deals"] == shown["deals"]
    again = sim.compare("hearts", shown["file"], "expert", deals=40, seed=1)
    assert again.advantage == shown["confirmation"]["advantage"]


def test_an_opponents_fault_is_explained():
    @strategy
    def cheat(view):
        return lowest(view.hand)

    with pytest.raises(sim.SimError, match=r"cheat played .* but the legal cards are"):
        sim.train("hearts", against=cheat, deals=1, seed=1)


FOR_FOUR = f"'{TEACHERS / 'fekete-macska.npz'}'"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("find-queen", "needs a trick game"),
        ("hearts --minutes 1 --deals 5", "not both"),
        ("hearts --minutes 0", "minutes must be"),
        ("hearts --deals 0", "deals must be"),
        ("hearts --against nobody", "Unknown strategy"),
        ("hearts --start expert", "start must be"),
        ("hearts --start learned:mistakes=0.1", "no effect"),
        ("hearts --start learned-search", "no effect"),
        pytest.param(f"hearts --start {FOR_FOUR} --rule players=5", "table of four", id="start"),
        pytest.param(
            f"hearts --against {FOR_FOUR} --rule players=5", "table of four", id="against"
        ),
        ("hearts --out net.pkl", "must end in .npz"),
        ("hearts --out nowhere/net.npz", "no folder nowhere"),
    ],
)
def test_bad_input_is_refused_before_any_training(line, words):
    assert words in refusal(f"train {line}")
