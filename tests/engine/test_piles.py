"""Find Queen with other piles, and its exact odds in the middle of a game."""

import random

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import sim
from sim.charts import find_queen as charts
from sim.games.in_words import in_words
from sim.games.pile import FindQueenRules
from sim.games.presets import read_rules
from sim.runs.job import make_job
from sim.stepwise.replay import replay_draws
from tests.engine.support import rows_of
from tests.engine.test_find_queen import REVIVALS, brute_force
from tests.naive import chance, find_queen

NAMES = ["joker", "queen", "8S", "9H", "K", "J", "8", "9", "A", "T", "KS", "JD", "2C", "AH"]


def drawn_rules(seed):
    source, decks = random.Random(seed), 1 + seed % 3
    usual = {"joker": 5, "queen": 2, "8S": 4, "9H": 3, "K": 2, "J": 1}
    draws = {
        name: source.choice([n for n in range(10) if n != usual.get(name, 0)])
        for name in source.sample(NAMES, source.randint(0, 5))
    }
    table = {"players": source.randint(2, 4 * decks + 1), "jokers": source.randint(0, 8)}
    return table | {"decks": decks, "draws": draws, "revival": REVIVALS[seed // 3 % 3]}


LARGEST = {"players": 13, "decks": 3, "jokers": 8}
MOST_OWED = dict.fromkeys([*"23456789TJKA", "joker", "queen"], 9)
PILES = [*map(drawn_rules, (0, 2, 4, 7)), LARGEST, LARGEST | {"players": 2, "draws": MOST_OWED}]


@pytest.mark.parametrize("rules", PILES)
def test_the_engine_and_a_replay_play_the_written_rules(rules):
    frame = sim.simulate("find-queen", 20, rules=rules, seed=8)
    games = [chance.play_find_queen(rules, 8, number) for number in range(20)]
    assert rows_of(frame) == [{"deal": number, **row} for number, (row, _) in enumerate(games)]
    replayed = replay_draws(make_job("find-queen", rules=rules, seed=8), 3)
    assert [draw.seat for draw in replayed] == [seat for seat, _ in games[3][1]]
    summary = sim.summarize("find-queen", 20, rules=rules, seed=8)["estimate"]
    assert summary["survivors"] == pytest.approx(frame["survivors"].mean())


@pytest.mark.parametrize("seed", range(12))
def test_exact_odds_equal_brute_force_after_any_draws(seed, monkeypatch):
    rules = drawn_rules(seed)
    rules["jokers"] %= 3
    cards = ["QC", "QD", "QH", "QS", *random.Random(seed).sample(["8S", "KS", "JD", "AH", "3C"], 3)]
    pile = cards * rules["decks"] + ["joker"] * rules["jokers"]
    monkeypatch.setattr(FindQueenRules, "cards", pile)
    source, sizes = random.Random(seed), []

    def draw(left):
        sizes.append(len(left))
        return source.choice(left)

    drawn = [card for _, card in find_queen.play(draw, cards=cards, **rules)[1]]
    for count in [at for at, size in enumerate([*sizes, 0]) if size <= 4]:
        odds = sim.exact("find-queen", rules=rules, drawn=drawn[:count])
        np.testing.assert_allclose(odds, brute_force(cards, rules, drawn[:count]), atol=1e-12)
    with pytest.raises(sim.SimError, match=f"ended with draw {len(drawn)}"):
        sim.exact("find-queen", rules=rules, drawn=[*drawn, "3C"])


def test_the_odds_are_the_mean_of_those_after_the_next_draw():
    rules, drawn = {"players": 5, "jokers": 3, "draws": "K:3, queen:0"}, "5H KS QC"
    left = {"QD": 3, "KC": 3, "JC": 4, "8S": 1, "9H": 1, "joker": 3, "2C": 37}
    after = sum(
        count * sim.exact("find-queen", rules=rules, drawn=f"{drawn} {card}")
        for card, count in left.items()
    )
    np.testing.assert_allclose(after / 52, sim.exact("find-queen", rules=rules, drawn=drawn))


@pytest.mark.parametrize(
    "rules",
    [
        {"jokers": 8, "draws": "A:2, KS:0, 9H:7, queen:0"},
        {"players": 2, "draws": "joker:0, queen:9, K:1"},
        {"decks": 2, "players": 7, "draws": "K:0, J:0"},
        LARGEST | {"revival": "both-return", "draws": "K:0, J:0, 9H:0"},
    ],
)
def test_simulation_agrees_with_the_exact_odds(rules):
    odds = sim.exact("find-queen", rules=rules)
    summary = sim.summarize("find-queen", 500_000, rules=rules, seed=9, threads=1)
    expected = {f"eliminated_{seat}": odds.eliminated[seat] for seat in odds.index}
    for measure, value in (expected | {"sole_winner": odds.wins_alone.sum()}).items():
        assert abs(summary.estimate[measure] - value) <= 4 * summary.se[measure] + 1e-12


def test_a_pile_too_large_to_solve_points_to_summarize():
    with pytest.raises(sim.SimError, match=r"too large.*sim\.summarize"):
        sim.exact("find-queen", rules=LARGEST)


@pytest.mark.parametrize(
    "typed", ["10h, Joker, ♠K.", ["TH", "JOKER", "K♠"], "['th', 'joker', 'ks']"]
)
def test_draws_seen_are_read_as_typed(typed):
    odds = sim.exact("find-queen", drawn=typed)
    assert odds.attrs["drawn"] == ["TH", "joker", "KS"]


@pytest.mark.parametrize(
    ("drawn", "rules", "message"),
    [
        ("5H 5H", {}, "Draw 2 cannot be 5H"),
        ("5H 5H 5H", {"decks": 2}, "Draw 3 cannot be 5H"),
        ("joker", {"jokers": 0}, "the pile has none"),
        ("KS QC QD QD QC", {"players": 5}, "Draw 5 cannot be QC"),  # Only the second went back.
        ("QC QD QH QS 2C", {"players": 5}, "ended with draw 4"),
        ("5H 1X", {}, "Draw 2: '1X' is not a card"),
        ({"5H", "6H"}, {}, "in order"),
    ],
)
def test_draws_that_cannot_have_happened(drawn, rules, message):
    with pytest.raises(sim.SimError, match=message):
        sim.exact("find-queen", rules=rules, drawn=drawn)


@pytest.mark.parametrize(
    "typed",
    [
        {"draws": "K:3, 8S:0, T:1"},
        {"draws": "8♠ = 0; kings=3 10:1 J:1"},
        {"draws": {"k": "3", 10: 1.0}, "Draws.8s": 0},
    ],
)
def test_the_table_of_draws_is_read_as_typed(typed):
    assert read_rules("find-queen", typed).options()["draws"] == {"8S": 0, "K": 3, "T": 1}


def test_the_pile_in_words():
    rules = read_rules("find-queen", {"decks": 2, "draws": "KS:0, J:0, A:1"})
    text = " ".join(topic.text for topic in in_words(rules))
    assert all(words in text for words in ("2 decks", "KS 0", "an ace 1", "first 5 queens"))
    assert "jack" not in text


@pytest.mark.parametrize("grid", [{"draws.king": "0,2"}, {"draws": ["K:0", {"K": 2}]}])
def test_a_sweep_of_draws_keeps_the_other_changes(grid):
    frame = sim.sweep("find-queen", grid, rules={"draws": "A:1"}, deals=500, seed=1).frame
    turns = frame.query("measure == 'turns'")
    for kings, estimate in zip((0, 2), turns["estimate"], strict=True):
        run = sim.simulate("find-queen", 500, rules={"draws": {"A": 1, "K": kings}}, seed=1)
        assert estimate == pytest.approx(run["turns"].mean())
    assert list(turns.iloc[:, 0]) in ([0, 2], ["K:0", "K:2"])


@pytest.mark.parametrize("rules", [{"draws.K": 3}, LARGEST])
def test_a_stored_pile_resumes_and_opens(rules, tmp_path):
    for size in (50, 120):
        sim.store("find-queen", tmp_path / "run", deals=size, rules=rules, seed=3)
    played = sim.simulate("find-queen", 120, rules=rules, seed=3)
    assert_frame_equal(sim.load(tmp_path / "run"), played)
    with pytest.raises(sim.SimError, match="the rule draws"):
        sim.store("find-queen", tmp_path / "run", deals=200, rules=rules | {"draws.A": 1}, seed=3)


def test_charts_mark_only_the_exact_odds_that_are_quick():
    piles = [{"players": 3}, {"players": 3, "decks": 3}, {"players": 3, "draws": "K:3"}]
    frames = [sim.simulate("find-queen", 2000, rules=rules, seed=1) for rules in piles]
    for chart in (charts.elimination(frames), charts.revival(frames)):
        assert list(chart.data["exact"].isna()) == list(chart.data["decks"] == 3)
        assert "nan" not in chart.title + chart.sentence + chart.note
        assert "their odds are simulated" in chart.note
    assert ["decks=3" in panel.title for panel in charts.game_length(frames).panels] == [
        False,
        True,
        False,
    ]
