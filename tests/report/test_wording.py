"""What a report says: one run for all charts, other players, and a user's own words."""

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
from sim.charts.card_values import card_values
from sim.runs.job import Job
from tests.cli.command import output, queensim, refusal
from tests.report.support import deals, svg, words

HEAD = 'seed = 4\ndeals = 400\ngames = "hearts"\nstrategies = ["careful", "random"]\n'
MOONS = HEAD + '[[chart]]\nkind = "moons"\n'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(text, more="--out out"):
    Path("mine.toml").write_text(text, "utf-8")
    return queensim(f"report mine.toml {more}")


SHARED = "queen-capture", "guards", "queen-timing", "card-values", "moons", "seat-advantage"


def test_the_charts_share_one_run_and_count_as_plain_pandas_does(monkeypatch):
    made, start = [], Job.__init__
    with monkeypatch.context() as patch:
        patch.setattr(Job, "__init__", lambda *a, **k: made.append(1) or start(*a, **k))
        text = (
            f'seed = 5\ndeals = 500\ngames = "hearts"\nstrategies = "careful"\nchart = {[*SHARED]}'
        )
        assert report(text).code == 0
    assert len(made) == 1
    frame, plays = deals()[:500], sim.plays("hearts", 500, seats="careful", seed=5)
    expected = card_values(plays, frame).data["estimate"]
    assert list(pd.read_csv("out/card-values.csv")["estimate"]) == pytest.approx(list(expected))

    spades = plays[plays["card"].str[1] == "S"].astype({"card": str})
    hands = spades.groupby(["deal", "seat"])["card"].agg(lambda cards: {card[0] for card in cards})
    stuck = frame["queen_taker"].where(frame["shooter"].isna(), -1)
    cases = [
        seat == stuck[deal]
        for (deal, seat), ranks in hands.items()
        if ranks & {*"AK"} and "Q" not in ranks and len(ranks - {*"AK"}) == 2
    ]
    found = pd.read_csv("out/guards.csv").set_index("guards").loc["2"]
    assert (found["estimate"], found["n"]) == pytest.approx((sum(cases) / len(cases), len(cases)))


@pytest.mark.slow
def test_without_strategies_the_default_plays():
    report('seed = 4\ndeals = 50\ngames = "hearts"\nchart = ["moons"]')
    assert [*pd.read_csv("out/moons.csv")["players"]] == sim.simulate("hearts", 1).attrs["seats"][
        :1
    ]


@pytest.mark.slow
def test_a_cross_check_stands_in_the_data_and_is_said_where_it_matters():
    text = HEAD.replace("400", "3000") + 'cross_check = ["careful", "expert", "lowest"]\n'
    report(text.replace(', "random"', "") + 'chart = ["moons", "scores"]')
    assert [*pd.read_csv("out/moons.csv")["players"]] == ["careful", "expert", "lowest"]
    assert "expert" not in Path("out/moons.svg").read_text("utf-8")
    (remark,) = re.findall(".*expert.*", Path("out/findings.md").read_text("utf-8"))
    assert remark.startswith("That depends on who plays") and "lowest" not in remark


@pytest.mark.slow
def test_true_checks_with_the_experiments_own_strategies():
    report(HEAD + 'cross_check = true\nchart = ["scores"]')
    assert set(pd.read_csv("out/scores.csv")["players"]) == {"careful", "random"}
    assert "random" not in Path("out/scores.svg").read_text("utf-8")


@pytest.mark.parametrize("key", ["", pytest.param("without_moons = false", marks=pytest.mark.slow)])
def test_a_moon_is_kept_apart_from_being_caught(key):
    assert report(HEAD + f'[[chart]]\nkind = "queen-capture"\nby = "passing"\n{key}\n').code == 0
    found = pd.read_csv("out/queen-capture.csv").query("players == 'careful'")
    found = found[found["outcome"] == ("takes" if key else "stuck")].set_index("value")
    frame = sim.simulate("hearts", 400, seats="careful", seed=4)
    takes = frame["queen_taker"] == frame["queen_holder"]
    caught = takes & frame["shooter"].isna()
    assert caught.sum() < takes.sum()
    expected = (takes if key else caught).groupby(frame["passing"], observed=True).mean()
    assert found["estimate"].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.slow
def test_a_run_too_large_for_a_frame_gives_the_same_data(monkeypatch):
    text = MOONS + '[[chart]]\nkind = "queen-capture"\nby = ["spades", "passing", "seat"]'
    report(text, "--out framed")
    monkeypatch.setattr("sim.report.experiments.kinds.MOST_IN_A_FRAME", 10)
    monkeypatch.delattr("sim.report.experiments.request.Played.frame")
    assert report(text).code == 0
    for name in ("moons.csv", "queen-capture.csv"):
        assert Path("out", name).read_text() == Path("framed", name).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["86fb867", "3a26c03"])
def test_an_earlier_experiment_is_drawn(name):
    file = Path(__file__).parents[1] / f"release/experiments/{name}.toml"
    assert report(file.read_text("utf-8"), "--out out --deals 200").code == 0


def test_a_report_in_hungarian():
    report('language = "pt-BR"\n' + MOONS.replace("400", "2000"), "--out out --language hu")
    page = Path("out/index.html").read_text("utf-8")
    assert '<html lang="hu">' in page and "nyelvi modell" in page and "--language hu" in page
    assert "2\u00a0000 parti" in page and re.search(r">\d,\d% careful<", page)


@pytest.mark.slow
def test_the_words_translate_the_whole_report():
    text = 'title = "Ours"\n' + MOONS.replace(', "random"', "") + 'opening = "answer"\n'
    assert report(text, "--words words.toml").code == 0
    labels = tomllib.loads(Path("words.toml").read_text("utf-8"))["labels"]
    assert "exists already" in refusal("report mine.toml --words words.toml")
    loud = "".join(f'"{old}" = "{old.upper()}"\n' for old in labels)
    assert "SOMEBODY SHOOTS THE MOON IN " in report(f"{text}[labels]\n{loud}").out
    page = Path("out/index.html").read_text("utf-8").partition("<body>")[2]
    page = re.sub(r"<(pre|code|style)\b.*?</\1>|&\w+;|careful|queensim", "", page, flags=re.DOTALL)
    assert not re.findall("[a-z]+", re.sub("<[^>]*>", "", page)) and "<svg" in page
    assert "careful" in Path("out/moons.csv").read_text("utf-8")


def test_labels_in_a_call_replace_phrases_and_stay_text():
    labels = {"Hearts": r"$Copas\1$", "Hearts at": "<At>", "care": "x", "{0} deals": "{0} mãos"}
    text = words(sim.plots.moons(deals(), labels=labels, title="Hearts at home"))
    assert r"<At> home $Copas\1$:" in text
    assert "4,000 mãos between four “careful”" in text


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


@pytest.mark.slow
def test_another_process_writes_the_same_bytes():
    Path("mine.toml").write_text(f"{HEAD}chart = {[*SHARED, 'ranking']}", "utf-8")
    output("report mine.toml --out a")
    command = [sys.executable, "-m", "sim", "report", "mine.toml", "--out", "b"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    a, b = ({file.name: file.read_bytes() for file in Path(each).iterdir()} for each in "ab")
    assert a == b
