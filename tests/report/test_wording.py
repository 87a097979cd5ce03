"""What a report says: ranges by player, moons apart, and a user's own words."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import matplotlib as mpl
import pandas as pd
import pytest

import sim
from sim.charts.by_player import figure, reversal
from tests.cli.command import output, queensim, refusal
from tests.report.support import deals, svg, words

HEAD = 'seed = 4\ndeals = 400\ngames = "hearts"\nstrategies = ["careful", "expert", "random"]\n'
MOONS = HEAD + '[[chart]]\nkind = "moons"\n'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(text, more="--out out"):
    Path("mine.toml").write_text(text, "utf-8")
    return queensim(f"report mine.toml {more}")


def rows(error=0.014, **estimates):
    found = pd.DataFrame({"players": list(estimates), "estimate": estimates.values(), "se": 0.0})
    return found.assign(low=found["estimate"] - error, high=found["estimate"] + error)


def test_a_figure_keeps_the_digits_that_survive_the_players():
    assert figure(rows(learned=7.078, random=2)) == "7.078 ± 0.014"
    assert figure(rows(learned=7.078, expert=5.4, careful=7.6, random=2)) == (
        "7 (± 0.02; 5 to 8 by player)"
    )
    assert figure(rows(learned=7.078, expert=7.3)) == "7.1 (± 0.02; 7.1 to 7.3 by player)"


def test_only_a_clear_reversal_is_flagged():
    assert "reverses" in figure(rows(learned=0.5, expert=-0.1), signed=True)
    assert "reverses" not in figure(rows(learned=0.5, expert=-0.01, random=-3), signed=True)
    lower, higher = rows(learned=1, expert=5, careful=2.01), rows(learned=2, expert=2, careful=2)
    assert "Among expert players" in reversal(lower, higher)


def test_a_cross_check_plays_the_others_and_draws_the_first():
    chart = '[[chart]]\nkind = "scores"\n'
    assert "by player" not in report(HEAD + chart).out
    assert "by player" in report(HEAD + "cross_check = true\n" + chart).out
    assert set(pd.read_csv("out/scores.csv")["players"]) == {"careful", "expert", "random"}
    drawn = Path("out/scores.svg").read_text("utf-8")
    assert "): careful" in drawn
    assert "): expert" not in drawn


@pytest.mark.parametrize("key", ["", "without_moons = true", "without_moons = false"])
def test_a_moon_is_kept_apart_from_being_caught(key):
    printed = report(HEAD + f'[[chart]]\nkind = "queen-capture"\nby = "passing"\n{key}\n')
    assert printed.code == 0
    found = pd.read_csv("out/queen-capture.csv").query("players == 'expert'").set_index("value")
    frame = sim.simulate("hearts", 400, seed=4)
    takes = frame["queen_taker"] == frame["queen_holder"]
    caught = takes & frame["shooter"].isna()
    assert caught.sum() < takes.sum()
    counted = takes if "false" in key else caught
    expected = counted.groupby(frame["passing"], observed=True).mean().to_dict()
    assert found["estimate"].to_dict() == pytest.approx(expected)


def test_the_words_translate_the_whole_report():
    text = 'title = "Ours"\n' + MOONS + 'opening = "answer"\n'
    assert report(text, "--words words.toml").code == 0
    labels = tomllib.loads(Path("words.toml").read_text("utf-8"))["labels"]
    assert "exists already" in refusal("report mine.toml --words words.toml")
    loud = "".join(f'"{old}" = "{old.upper()}"\n' for old in labels)
    assert "SOMEBODY SHOOTS THE MOON IN " in report(f"{text}[labels]\n{loud}").out
    page = Path("out/index.html").read_text("utf-8").partition("<body>")[2]
    page = re.sub(r"<(pre|code)>.*?</\1>|moons\.png.*?\n|&\w+;", "", page, flags=re.DOTALL)
    drawn = re.findall(r"<text[^>]*>([^<]*)", Path("out/moons.svg").read_text("utf-8"))
    assert not re.findall("[a-z]+", re.sub("<[^>]*>", "", page) + "".join(drawn))
    assert "careful" in Path("out/moons.csv").read_text("utf-8")


def test_labels_in_a_call_replace_phrases_and_stay_text():
    labels = {"Hearts": r"$Copas\1$", "Hearts (Fekete macska)": "<Fekete>", "care": "x"}
    text = words(sim.plots.moons(deals(), labels=labels, title="Hearts at home"))
    assert r"$Copas\1$ at home" in text
    assert "<Fekete>" in text
    assert "macska" not in text
    assert "four careful" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('labels = { "a {0}" = "b {1}" }', "has a number"),
        ("labels = { a = 1 }", "replacements"),
        ('font = "No Such Font"', "cannot be found"),
        ('language = "<b>"', "such as"),
        ('cross_check = "yes"', "True or False"),
    ],
)
def test_bad_wording_is_refused(line, message):
    assert re.search(f"line 1, .*{message}", report(f"{line}\n{MOONS}").err)


def test_letters_that_the_font_lacks_get_one_warning():
    with pytest.warns(UserWarning, match="lacks '女王'.*font =") as caught:
        sim.plots.moons(deals(), title="女王").savefig("moons.png")
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
def test_a_named_font_supplies_them():
    file = Path(mpl.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf")
    chart = sim.plots.moons(deals(), title="\N{CIRCLED LATIN CAPITAL LETTER Q}", font=str(file))
    chart.savefig("moons.png")
    assert "STIXGeneral" in svg(chart)


def test_another_process_writes_the_same_bytes():
    Path("mine.toml").write_text(MOONS, "utf-8")
    output("report mine.toml --out a")
    command = [sys.executable, "-m", "sim", "report", "mine.toml", "--out", "b"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    a, b = ({file.name: file.read_bytes() for file in Path(each).iterdir()} for each in "ab")
    assert a == b
