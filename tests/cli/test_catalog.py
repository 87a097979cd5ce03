"""`queensim games` and `queensim strategies`."""

import csv
from pathlib import Path

import pytest

from sim.games.presets import GAMES
from sim.kit import named
from sim.players.built_ins import BUILT_IN_NAMES
from sim.strategies.strategy import code_of, values_of
from tests.cli.command import as_json, output, refusal
from tests.naive import tricks

PLAYERS = '''
from sim.kit import *

@strategy
def steady(view, limit=Param(3, 0, 13, "=1+1 [bold]cards\\x1b[2J")):
    """Always
    low."""
    return lowest(view.legal)

@strategy(compile=False)
def chatty(view):
    return lowest(view.legal)
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLAYERS)


def words(line):
    return " ".join(output(line).split())


def test_all_five_games_are_listed():
    text = output("games")
    assert all(f"\n{game}" in f"\n{text}" for game in GAMES)
    listed = {each["game"]: each["rules"] for each in as_json("games")["games"]}
    assert listed == tricks.GAMES | {"find-queen": listed["find-queen"]}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("hearts", "Cards taken count: hearts +1 each; QS +13."),
        ("hearts", "0 for that player and +26 for each of the others"),
        ("hearts", "ends once a total is 100 or more, and the lowest total wins"),
        ("hearts", "Left is the seat that plays after you"),
        ("hearts --rule direction=counterclockwise", "Left is the seat that plays before you"),
        ("hearts --rule passing=across --rule pass_cards=1", "Everyone passes 1 card across."),
        ("hearts --rule passing=none", "Nobody passes. [passing=none"),
        ("hearts --rule card_points.JD=-10", "JD -10; hearts +1 each"),
        ("hearts --rule card_points.JD=-10", "Penalty cards: the hearts and QS."),
        ("hearts --rule queen_breaks_hearts=yes", "once a heart or QS has been played"),
        ("hearts --rule goal=high", "there is no moon"),
        ("hearts --rule target=none", "A match has no ending"),
        ("'Fekete dáma'", "they count +130 instead of -130"),
        ("pikk-dama --rule target=-50 --rule match_deals=3", "-50 or less or after 3 deals"),
        ("pikk-dama-trump", "Hearts are trumps; when you cannot follow, you must play one"),
        ("pikk-dama-trump", "TH to KH +10 each, AH +20"),
        ("find-queen --rule players=2", "The first 3 queens drawn are spare"),
        ("find-queen --rule players=5 --rule jokers=0", "8S 4, 9H 3, a king 2 and a jack 1."),
        ("find-queen --rule revival=both-return", "both queens are shuffled back"),
    ],
)
def test_the_rules_in_force_are_put_in_words(arguments, said):
    assert said in words(f"games {arguments}")


def test_rules_as_data():
    shown = as_json("games hearts --rule passing=none")
    assert shown["rules"] == tricks.GAMES["fekete-macska"] | {"passing": ["none"]}
    text = output("games hearts --rule passing=none --format csv")
    assert list(csv.DictReader(text.splitlines())) == shown["rows"]


def test_the_overview_names_every_built_in_player_and_parameter():
    text = output("strategies")
    for name in BUILT_IN_NAMES:
        assert f"\n{name} (version " in text
        assert all(f" {parameter}=" in text for parameter in named(name).params)
    assert all(each["about"] for each in as_json("strategies")["strategies"])


@pytest.mark.parametrize("game", ["fekete-macska", "pikk-dama-trump"])
def test_a_named_player_shows_that_games_defaults_with_ranges_and_help(game):
    expert, text = named("expert"), words(f"strategies expert --game {game}")
    values = values_of(expert, game)
    for name, p in code_of(expert).declared.items():
        assert f" {name} {values[name]:,} {p.low:,} {p.high:,} {p.help} " in text


def test_a_files_strategies_show_their_speed():
    text = words("strategies mine.py")
    assert "mine.py:steady Always low. play: vector, because" in text
    assert "mine.py:chatty play: python, because compile=False" in text
    assert "=1+1 [bold]cards\\x1b[2J" in text
    assert "pass:" not in words("strategies mine.py:steady --rule passing=none")

    rows = list(csv.reader(output("strategies mine.py:steady:limit=5 --format csv").splitlines()))
    assert rows[0] == ["strategy", "parameter", "default", "low", "high", "help"]
    assert [rows[1][1], *map(float, rows[1][2:5])] == ["limit", 5, 0, 13]
    assert rows[1][5].startswith("'=1+1")


def test_a_strategy_that_is_not_compiled_is_listed_with_the_cause():
    Path("mine.py").write_text(PLAYERS + "@strategy\ndef loud(view):\n    print(view)\n")
    out = " ".join(output("strategies mine.py").split())
    assert "mine.py:steady" in out
    assert "(`print(view)`) calls print" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("games harts", "Did you mean 'hearts'"),
        ("games --rule passing=none", "--rule needs a game"),
        ("games hearts --rule passing", "KEY=VALUE"),
        ("games find-queen --rule players=6", "from 2 to 5"),
        ("strategies exprt", "Did you mean 'expert'"),
        ("strategies absent.py", "cannot be read"),
        ("strategies --game find-queen", "needs a trick game"),
    ],
)
def test_bad_input(line, message):
    assert message in refusal(line)
