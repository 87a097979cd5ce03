"""Values by suit, other moons, resets, and matches from a position, as users ask for them."""

import pytest

import sim
from tests.cli.command import as_json, output, refusal
from tests.naive.tricks import RANKS

SUITED = [" ".join(rank + suit for rank in RANKS) for suit in "CDHS"]
FROM = [80, 60, 55, 40]


def sun_scores(**rules):
    """Seat 0 has all the clubs, and takes every trick."""
    table = sim.Table("hearts", SUITED, rules={"passing": "none"} | rules)
    while table.legal():
        table.play(table.legal()[0])
    return table.scores()


@pytest.mark.parametrize(
    ("rules", "scores"),
    [
        ({"moon_points": 50}, [0, 50, 50, 50]),
        ({"moon_points": 50, "moon": "flip"}, [-50, 0, 0, 0]),
        ({"moon_points": 50, "sun_points": 52, "moon": "choose"}, [0, 52, 52, 52]),
        ({"moon_points": 50, "sun_points": 52, "moon": "none"}, [26, 0, 0, 0]),
        ({"card_points": {"AH": 5, "Hearts": 2}, "moon": "none"}, [42, 0, 0, 0]),
        ({"card_points": "♥:0, diamond:-1", "moon": "none"}, [0, 0, 0, 0]),
    ],
)
def test_scores(rules, scores):
    assert sun_scores(**rules) == scores


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("run pikk-dama --rule reset_to=50", "needs a target"),
        ("run hearts --rule moon_points=0", "from 1 to"),
        ("run fekete-dama --rule sun_points=30000", "could pass 30,000"),
        ("run hearts --rule card_points.harts=2", "Did you mean 'hearts'"),
        ("run hearts --rule card_points=H:1,hearts:2", "hearts twice"),
        ("run hearts --totals 1,2,3,4", "need matches"),
        ("run hearts --matches 5 --totals 1,2,3", "totals, one for each seat"),
        ("run hearts --matches 5 --totals 100 2 3 4", "is over"),
    ],
)
def test_what_cannot_be_is_refused(words, reason):
    assert reason in refusal(words)


def test_a_moons_points_in_words():
    assert "+50 for each" in " ".join(output("games hearts --rule moon_points=50").split())


def test_a_swept_suit_leaves_a_card_that_is_named_singly():
    how = {"deals": 200, "seed": 1, "rules": {"card_points": {"AH": 7}, "moon": "none"}}
    found = sim.sweep("hearts", {"card_points.hearts": [0, 2]}, "lowest", **how).frame
    assert list(found[found["measure"] == "score"]["estimate"]) == [20 / 4, 44 / 4]


def test_a_position_in_a_comparison():
    how = {"matches": 300, "seed": 1, "totals": FROM}
    behind, ahead = (
        sim.compare("hearts", "careful", "careful", "careful", seat=s, **how) for s in (0, 3)
    )
    assert behind.advantage == ahead.advantage == 0
    assert behind.measures["a"]["won"] < 0.1 < 0.5 < ahead.measures["a"]["won"]
    assert "80, 60, 55, 40" in str(ahead)


def test_a_position_is_stored_and_replayed(tmp_path):
    run = {"matches": 5, "seats": "careful", "seed": 1}
    sim.store("hearts", tmp_path, totals=FROM, **run)
    frame = sim.load(tmp_path)
    assert frame.equals(sim.matches("hearts", totals="80 60 55 40", **run))
    typed = "hearts --seed 1 --seats careful --totals 80 60 55 40"
    for source in (f"--from '{tmp_path}'", typed):
        last = as_json(f"replay {source} --match 3")["deals"][-1]
        assert last["totals"] == list(frame.filter(like="total_").iloc[3])
    with pytest.raises(sim.SimError, match="totals is"):
        sim.store("hearts", tmp_path, **run)
