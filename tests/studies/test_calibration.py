"""How often verdicts err on real deals. Each check runs on our method, and fails on a wrong one."""

import pytest

import sim
from sim.stats import paired
from tests.stats.support import is_at_most
from tests.studies.players import ALSO_RANDOM, TRICKS_ONLY


@pytest.mark.slow
@pytest.mark.parametrize("right", [True, False])
def test_until_decided_seldom_parts_two_equals(right, monkeypatch):
    if not right:
        monkeypatch.setattr(paired, "peeking_alpha", lambda n: 0.05)
    options = {"until": "decided", "deals": 8000, "threads": 1}
    found = [sim.compare("hearts", "random", ALSO_RANDOM, seed=s, **options) for s in range(60)]
    assert is_at_most([each.verdict != "undecided" for each in found], 0.05) == right


@pytest.mark.slow
def test_a_tournament_of_equals_seldom_names_a_winner():
    equals = [f"random:mistakes={rate}" for rate in (0, 0.25, 0.5, 0.75, 1)]
    found = [sim.tournament("hearts", equals, deals=1000, seed=s).pairs for s in range(50)]
    assert is_at_most([(pairs["verdict"] != "undecided").any() for pairs in found], 0.05)
    assert not is_at_most([(pairs["p_value"] < 0.05).any() for pairs in found], 0.05)


@pytest.mark.parametrize("field", [None, "random"])
def test_a_planted_effect_has_the_right_sign_whichever_way_the_game_counts(field):
    """Where only tricks count, whoever takes more is better or worse by exactly that many."""

    def as_planted(goal, sign):
        options = {"rules": TRICKS_ONLY | {"goal": goal}, "deals": 2000, "seed": 1}
        found = sim.compare("pikk-dama", "highest", "random", field, **options)
        more = found.measures["difference"]["tricks"]
        assert abs(more) > 10 * found.se
        verdict = "a" if sign * more > 0 else "b"
        return (found.verdict, found.advantage) == (verdict, pytest.approx(sign * more))

    assert as_planted("high", 1)
    assert as_planted("low", -1)
    assert not as_planted("low", 1)


@pytest.mark.parametrize("game", ["hearts", "fekete-dama", "pikk-dama", "pikk-dama-trump"])
def test_planted_mistakes_are_found_in_every_game(game):
    found = sim.compare(game, "careful:mistakes=0.5", "careful", deals=2000, seed=1)
    assert (found.verdict, found.high < 0) == ("b", True)
    assert (found.measures["difference"]["score"] > 0) == (game == "hearts")
