"""Find Queen: the engine draw for draw, and the exact solver against three other answers."""

import collections
import functools
import itertools

import numpy as np
import pytest

import sim
from sim.games.pile import FindQueenRules
from tests.engine.support import rows_of
from tests.naive import chance, find_queen

REVIVALS = ["last-returns", "both-return", "none"]
# Every revival with every number of players, and each with several numbers of jokers.
RULE_SETS = [
    {"players": players, "jokers": at % 5, "revival": revival}
    for at, (revival, players) in enumerate(itertools.product(REVIVALS, range(2, 6)))
]
each_rule_set = pytest.mark.parametrize(
    "rules", RULE_SETS, ids=lambda r: "-".join(map(str, r.values()))
)


@each_rule_set
def test_the_engine_plays_the_written_rules(rules):
    frame = sim.simulate("find-queen", 150, rules=rules, seed=8)
    games = [chance.play_find_queen(rules, 8, number)[0] for number in range(150)]
    assert rows_of(frame) == [{"deal": number, **row} for number, row in enumerate(games)]
    assert frame.revivals.any() == (rules["revival"] != "none" and rules["players"] > 2)
    assert frame.draws.max() >= 52 + rules["jokers"]  # Some game emptied the pile.


def scripted(cards, **rules):
    """The slow game with these first draws; after them, each queen as soon as possible."""
    script = iter(cards.split())
    return find_queen.play(
        lambda pile: next(script, None) or min(pile, key=lambda card: card[0] != "Q"), **rules
    )


def test_the_slow_game_on_a_worked_example():
    # Seat 0 is doomed and saved; seat 1 draws the returned queen.
    row, draws = scripted("KC QS QH QH", players=5)
    assert [seat for seat, _ in draws] == [0, 0, 0, 1, 2, 3]
    assert [row[f"eliminated_{seat}"] for seat in range(5)] == [False, True, True, True, False]
    assert (row["survivors"], row["turns"], row["revivals"]) == (2, 4, 1)


def test_the_slow_game_on_the_example_of_its_description():
    # A king, then 8♠ with five draws to go: the first and fourth are queens, and the fifth is made.
    row, draws = scripted("KC 8S QS 2C 3C QH 4C", players=5)
    assert [seat for seat, _ in draws[:8]] == [0] * 7 + [1]
    assert (row["eliminated_0"], row["revivals"]) == (False, 1)


# From an independent recursion over the pile's counts: two jokers, `last-returns`.
@pytest.mark.parametrize(
    ("eliminated", "sole_winner"),
    [
        ([0.488204123785, 0.511795876215], 1.0),
        ([0.636622144499, 0.639805718157, 0.641828763217], 0.918256625873),
        ([0.71606359279, 0.714627497901, 0.711373296155, 0.708317895442], 0.854757213511),
        (
            [0.774507043463, 0.767995944291, 0.760758709972, 0.75300080405, 0.744855678638],
            0.810662083298,
        ),
    ],
)
def test_exact_odds_are_the_reference_figures(eliminated, sole_winner):
    odds = sim.exact("find-queen", rules={"players": len(eliminated)})
    assert odds.eliminated.tolist() == pytest.approx(eliminated, abs=1e-11)
    assert odds.wins_alone.sum() == pytest.approx(sole_winner, abs=1e-11)


class NeedsADraw(Exception):
    pass


def brute_force(cards, rules, drawn=()):
    """Each seat's odds over every possible order of further draws of the slow game."""
    odds = np.zeros((rules["players"], 3))

    def draw(script, pile):
        if (card := next(script, None)) is None:
            raise NeedsADraw(pile)
        return card

    def explore(script, probability):
        try:
            row, _ = find_queen.play(functools.partial(draw, iter(script)), cards=cards, **rules)
        except NeedsADraw as stop:
            pile = stop.args[0]
            kinds = [chance.kind_of(card, rules.get("draws", ())) for card in pile]
            examples = dict(zip(kinds, pile, strict=True))
            for kind, count in collections.Counter(kinds).items():
                explore([*script, examples[kind]], probability * count / len(pile))
            return
        for seat in range(rules["players"]):
            out, left = row[f"eliminated_{seat}"], row["survivors"]
            odds[seat] += probability * np.array([out, not out and left == 1, (not out) / left])

    explore(list(drawn), 1.0)
    return odds


@each_rule_set
def test_exact_odds_equal_brute_force_on_a_small_pile(rules, monkeypatch):
    others = [["9H", "JC", "2C"], ["8S", "2C"], ["KC", "2C"], ["JC"], ["2C"]][rules["jokers"]]
    cards = ["QC", "QD", "QH", "QS", *others]
    monkeypatch.setattr(FindQueenRules, "cards", [*cards, *["joker"] * rules["jokers"]])
    odds = sim.exact("find-queen", rules=rules)
    np.testing.assert_allclose(odds, brute_force(cards, rules), rtol=0, atol=1e-12)


@each_rule_set
def test_simulation_agrees_with_the_exact_odds(rules):
    odds = sim.exact("find-queen", rules=rules)
    summary = sim.summarize("find-queen", 1_000_000, rules=rules, seed=9, threads=1)
    expected = {f"eliminated_{seat}": odds.eliminated[seat] for seat in odds.index}
    for measure, value in (expected | {"sole_winner": odds.wins_alone.sum()}).items():
        assert abs(summary.estimate[measure] - value) <= 4 * summary.se[measure] + 1e-12
    assert odds.won.sum() == pytest.approx(1)
    if rules["revival"] != "last-returns":
        assert odds.wins_alone.sum() == pytest.approx(1)


def test_the_exact_frame():
    odds = sim.exact("Find Queen", rules={"players": "2"})
    assert (odds.index.name, list(odds.index)) == ("seat", [0, 1])
    assert list(odds) == ["eliminated", "wins_alone", "won"]
    rules = {"players": 2, "jokers": 2, "revival": "last-returns", "decks": 1, "draws": {}}
    assert odds.attrs == {
        "game": "find-queen",
        "rules": rules,
        "drawn": [],
        "version": sim.__version__,
    }


def test_a_trick_game_has_no_exact_odds():
    with pytest.raises(sim.SimError, match="Only find-queen has exact odds"):
        sim.exact("hearts")
