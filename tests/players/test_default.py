"""Who plays where nobody is named, and the house nets of `learned`."""

import itertools
import logging
from types import SimpleNamespace

import numpy as np
import pytest

import sim
from sim.common import progress
from sim.games.presets import read_rules
from sim.kit import named, strategy
from sim.players.learned.house import within_house
from sim.runs.job import or_default
from tests.strategies.tables import GAMES, shuffled, table_after
from tests.tools.house_nets import draw_rules

HAND = "Q32.A94.K752.J86"
BACKWARDS = {"trick_points": -5}
pytestmark = pytest.mark.filterwarnings("error")


def test_learned_plays_wherever_nobody_is_named():
    maxim = {"during": "pass", "choose": "QS"}
    seated = [
        sim.simulate("hearts", 8).attrs["seats"],
        sim.matches("hearts", 2).attrs["seats"],
        sim.what_if("hearts", **maxim, deals=200, seed=1).attrs["seats"],
        sim.advise("hearts", HAND, played="2C 9C", worlds=8).attrs["seats"],
        sim.review("hearts", "lowest", deals=1, worlds=8).attrs["opponents"],
        [sim.sweep("hearts", {"target": [50]}, matches=4).attrs["strategies"][0]["name"]],
    ]
    assert set(itertools.chain(*seated)) == {"learned"}
    assert sim.simulate("hearts", 99, seed=1).equals(
        sim.simulate("hearts", 99, seats="learned", seed=1)
    )
    table, _ = table_after("hearts", shuffled(1), 5, player="learned")
    assert table.suggest() == table.suggest("learned")


def test_a_sweep_of_parameters_is_of_expert():
    found = sim.sweep("hearts", {"moon_hope": [0]}, deals=8, seed=1)
    assert found.attrs["strategies"][0]["name"] == "expert"


def test_under_unusual_rules_a_trial_picks_the_default():
    chosen = sim.simulate("hearts", 8, rules=BACKWARDS).attrs["seats"][0]
    assert chosen not in ("expert", "learned")
    assert sim.compare("hearts", chosen, "expert", rules=BACKWARDS, deals=500, seed=1).low > 0


def test_a_sweep_says_when_no_one_player_suits_all_its_points():
    with pytest.warns(UserWarning, match="No built-in player suits"):
        sim.sweep("hearts", {"trick_points": [-5]}, deals=8, seed=1)


def test_a_default_that_won_its_trial_gives_no_warning():
    rules = {"card_points.QS": 30}
    assert sim.simulate("hearts", 8, rules=rules).attrs["seats"][0] == "learned"
    with pytest.warns(UserWarning, match="common house rules"):
        sim.simulate("hearts", 8, rules=rules, seats="learned")


@pytest.mark.parametrize("through_another", [False, True])
def test_a_sweep_of_rules_keeps_to_one_net(through_another):
    """The net cannot see `hearts_instead_of_queen`, which seldom matters."""
    learned = named("learned")
    asker = strategy(name="asker", passes=lambda view: learned(view))(lambda view: learned(view))
    grid, player = {"hearts_instead_of_queen": [True]}, asker if through_another else None
    found = sim.sweep("hearts", grid, player, deals=400, seed=1).frame.set_index("measure")
    assert found.loc["score_0", "se"] < 0.1  # With two nets it is 0.4.


def test_a_long_run_of_the_default_says_so(monkeypatch, caplog):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(progress, "_LONG", 0)
    with caplog.at_level(logging.WARNING, "sim.progress"):
        sim.summarize("hearts", 100, seats="learned")
        assert not caplog.messages
        sim.summarize("hearts", 20_000)
    (message,) = caplog.messages
    assert message.startswith("This will take about") and "expert" in message


@pytest.mark.parametrize(
    ("chunks", "notices"), [(10, []), (51, ["This will take about 60 seconds."])]
)
def test_the_time_to_compile_is_not_taken_for_the_pace(monkeypatch, caplog, chunks, notices):
    clock = itertools.chain([0], itertools.count(10))  # Each chunk but the first takes a second.
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with progress.progress(chunks, "run", "Hint") as advance:
        for _ in range(chunks):
            advance(1)
    assert [message.removesuffix(" Hint") for message in caplog.messages] == notices


def test_a_stored_default_resumes_without_a_warning(tmp_path):
    for deals in (8, 16):
        found = sim.store("hearts", tmp_path / "run", deals=deals, rules={"card_points.QS": 31})
    assert found.attrs["seats"] == ["learned"] * 4 and found.loc["score_0", "n"] == 16


@pytest.mark.parametrize("when", ["none(passed & SPADES)", "to_pass == 1", "count(legal) == 13"])
def test_a_what_if_can_limit_one_card_of_the_pass(when):
    """The small nets would make one decision for all three, and so pass three spades."""
    limits = {"when": when, "choose": "SPADES", "measures": {"spades": "count(passed & SPADES)"}}
    found = sim.what_if("hearts", during="pass", **limits, deals=400, seed=1).set_index("measure")
    assert 0 < found.loc["spades", "estimate"] < 1


def lead_of_default(game, rules, rival):
    default = or_default(None, read_rules(game, rules))
    return sim.compare(game, default, rival, rules=rules, deals=600, seed=1)


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seats", [3, 4, 5, 6])
def test_learned_beats_expert_under_drawn_house_rules(game, seats):
    rules = draw_rules(game, seats, np.random.default_rng([seats, GAMES.index(game)]))
    assert within_house(read_rules(game, rules))
    assert lead_of_default(game, rules, "expert").low > 0


def unusual_rules(game, random):
    changes = [
        {"goal": "high" if game == GAMES[0] else "low"},
        {"trump": str(random.choice(["clubs", "spades"]))},
        {"trick_points": int(random.integers(-20, 0))},
        {
            "card_points": {
                "clubs": int(random.integers(-9, 9)),
                "QS": int(random.integers(-40, 40)),
            }
        },
        {"no_trick_bonus": int(random.choice([-200, 200]))},
        {"moon": "others", "moon_points": 1000},
    ]
    one, other = random.choice(len(changes), 2)
    return {"players": int(random.integers(3, 7))} | changes[one] | changes[other]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_default_is_never_clearly_worse_than_expert_or_careful(seed):
    game = GAMES[seed % len(GAMES)]
    rules = unusual_rules(game, np.random.default_rng(seed))
    assert all(lead_of_default(game, rules, rival).high >= 0 for rival in ("expert", "careful"))
