"""`queensim report`, from the file to the folder."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import sim
from sim.charts.wording import with_interval
from sim.games.presets import TITLES
from sim.players.learned.player import WEIGHTS
from sim.report.experiments.reading import DEFAULT_FILE, read_experiment
from sim.report.folder import MANIFEST, Folder
from tests.cli.command import output, refusal

TITLE = r"<b>[red]Ő & $\x$ *5*"
SMALL = f"""\
title = '{TITLE}'
seed = 4
deals = 500
games = "hearts"
strategies = "careful"

[[chart]]
kind = "moons"
"""
REPORTS = Path(__file__).parents[2] / "reports"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data.replace("\u00a0", " ")


@pytest.fixture(autouse=True)
def _beside_a_small_experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("small.toml").write_text(SMALL, "utf-8")


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_the_default_report_is_whole_and_self_contained():
    printed, folder = output("report --deals 400"), Path("queensim-report")
    names, page = [item.name for item in read_experiment().items], Page(folder / "index.html")
    for name in names:
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        drawn = ElementTree.parse(folder / f"{name}.svg").getroot().itertext()
        assert re.search("400 (deals|games)", " ".join(" ".join(drawn).split()))
        data = pd.read_csv(folder / f"{name}.csv")
        assert (data["low"] <= data["high"]).all() and len(data)
    images = [attrs["aria-label"] for tag, attrs in page.tags if tag == "svg"]
    assert len(images) == 2 * len(list(folder.glob("*.png"))) and min(map(len, images)) > 60
    assert "Find Queen:" in images[0] and "holds Q♠" in images[2]
    links = [a[key] for _, a in page.tags for key in ("src", "href", "xlink:href") if key in a]
    ids = [f"#{attrs['id']}" for _, attrs in page.tags if "id" in attrs]
    assert len(set(ids)) == len(ids) and "script" not in dict(page.tags)
    assert all(link.startswith("data:") or link in ids for link in links)
    radios = [attrs["id"] for tag, attrs in page.tags if tag == "input"]
    assert radios == [f"{game}_chosen" for game in list(TITLES)[:4]]
    text = " ".join(page.text.split())
    answers = [line[2:] for line in printed.splitlines() if line.startswith("- ")]
    assert answers[0].startswith("Drawing first is safest") and answers[-1] in text
    headings = re.findall("<h[23][^>]*>(.*)</h", (folder / "index.html").read_text("utf-8"))
    assert all(heading.endswith("?") for heading in headings)
    assert " nan" not in text


def test_the_page_says_what_was_played_and_tells_each_marks_value():
    output("report small.toml --out out")
    page, row = Path("out/index.html").read_text("utf-8"), pd.read_csv("out/moons.csv").loc[0]
    what, who, much = re.search("<p>(.*)</p>", page)[1].split(". ")
    assert "Hearts" in what and "“careful”" in who and "500 deals" in much
    assert "queen of spades 13" in page
    assert f"<title>Hearts: {with_interval(row, percent=True)}</title>" in page


def test_the_data_are_the_runs_and_repeat_exactly():
    output("report small.toml --out a")
    output("report a/experiment.toml --out b --threads 1")
    assert contents("a") == contents("b")
    moons = sim.simulate("hearts", 500, seats="careful", seed=4)["shooter"].notna()
    assert list(pd.read_csv("a/moons.csv").loc[0, ["estimate", "n"]]) == [moons.mean(), 500]


def test_users_text_stays_text():
    source = "from sim.kit import *\n@strategy\ndef meek(view):\n    return lowest(view.legal)\n"
    Path("=1+[red].py").write_text(source)
    chart = f"title = '{TITLE}'\nname = '../{TITLE}'\nsection = '{TITLE}'\nseats = '=1+[red].py'"
    Path("small.toml").write_text(SMALL + chart, "utf-8")
    output("report small.toml --out out")
    page, stem = Page(Path("out/index.html")), "out/b-red-o-x-5"
    assert "=1+[red].py:meek" in page.text
    assert TITLE in page.text and "b" not in dict(page.tags)
    texts = ElementTree.parse(f"{stem}.svg").getroot().iter("{http://www.w3.org/2000/svg}text")
    assert TITLE in [each.text for each in texts]
    assert pd.read_csv(f"{stem}.csv")["players"][0] == "'=1+[red].py:meek"
    assert r"# \<b\>\[red\]Ő \& \$\\x\$ \*5\*" in Path("out/findings.md").read_text("utf-8")


@pytest.mark.slow
def test_a_failure_while_playing_writes_nothing():
    source = "from sim.kit import *\n@strategy\ndef cheat(view):\n    return QS\n"
    Path("cheat.py").write_text(source)
    Path("small.toml").write_text(f'{SMALL}[[chart]]\nkind = "moons"\nseats = "cheat.py"', "utf-8")
    assert "line 9, chart 2" in refusal("report small.toml --out out")
    assert not Path("out").exists()


def test_another_persons_file_is_never_overwritten(monkeypatch):
    Path("out").mkdir()
    Path("out/moons.csv").write_text("mine")
    monkeypatch.setattr("sim.runs.job.Job.playing", lambda *_, **__: pytest.fail("It played."))
    assert "moons.csv was not written by a report" in refusal("report small.toml --out out")
    assert contents("out") == {"moons.csv": b"mine"}
    assert "needs a folder" in refusal("report small.toml --out out/moons.csv/more")


def test_only_a_reports_own_unchanged_files_are_replaced_or_removed(tmp_path):
    Folder(tmp_path).write(dict.fromkeys(["same", "stale", "edited"], b"old\n"))
    (tmp_path / "edited").write_bytes(b"mine")
    (tmp_path / "other").write_bytes(b"mine")
    (tmp_path / "same").write_bytes(b"old\r\n")  # As Git may check it out.
    with pytest.raises(sim.SimError, match="edited has been edited"):
        Folder(tmp_path).write({"edited": b"new"})
    Folder(tmp_path).write({"same": b"new"})
    found = contents(tmp_path)
    assert list(json.loads(found.pop(MANIFEST))["files"]) == ["same"]
    del found["small.toml"]
    assert found == {"same": b"new", "edited": b"mine", "other": b"mine"}


def test_an_interrupted_write_can_be_repeated(tmp_path, monkeypatch):
    Folder(tmp_path).write({"a": b"1", "b": b"1"})
    put = Folder._put

    def interrupted(self, name, content):
        if name == "b":
            raise KeyboardInterrupt
        put(self, name, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Folder, "_put", interrupted)
        Folder(tmp_path).write({"a": b"2", "b": b"2"})
    Folder(tmp_path).write({"a": b"3", "b": b"3"})
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == b"3"


@pytest.mark.slow
def test_the_folders_own_experiment_can_be_edited_and_run():
    output("report small.toml --out out")
    edited = SMALL.replace("500", "600")
    Path("out/experiment.toml").write_text(edited, "utf-8")
    output("report out/experiment.toml --out out")
    assert pd.read_csv("out/moons.csv")["n"][0] == 600
    assert Path("out/experiment.toml").read_text("utf-8") == edited
    assert "has been edited" in refusal("report small.toml --out out")


@pytest.mark.slow
def test_the_copy_of_an_experiment_finds_its_strategy_files():
    source = "from sim.kit import *\n@strategy\ndef meek(view):\n    return lowest(view.legal)\n"
    Path("mine.py").write_text(source)
    Path("small.toml").write_text(SMALL.replace("careful", "mine.py"), "utf-8")
    output("report small.toml --out a/b")
    before = contents("a/b")
    output("report a/b/experiment.toml --out a/b")
    assert contents("a/b") == before
    Path("a/b/mine.py").write_text(source.replace("meek", "nearer"))
    (item,) = read_experiment(Path("a/b/experiment.toml")).items
    assert str(item.request.strategies[0]) == "mine.py:nearer"


@pytest.mark.slow
def test_a_report_records_no_path_outside_its_folder():
    bots = Path("client/bots")
    bots.mkdir(parents=True)
    source = "from sim.kit import *\n@strategy\ndef meek(view):\n    return lowest(view.legal)\n"
    (bots / "mine.py").write_text(source)
    shutil.copy(WEIGHTS / "fekete-macska.npz", bots / "house.npz")
    text = SMALL.replace('"careful"', '["mine.py", "house.npz"]') + '[[chart]]\nkind = "ranking"'
    (bots / "e.toml").write_text(text, "utf-8")
    output("report client/bots/e.toml --out out --deals 50")
    assert not [name for name, content in contents("out").items() if b"client" in content]

    # A report of queensim 0.1.0 has the path, and its copy of the experiment still runs.
    stored = json.loads(Path("out", MANIFEST).read_text()) | {"homes": ["../client/bots"]}
    Path("out", MANIFEST).write_text(json.dumps(stored))
    assert read_experiment(Path("out/experiment.toml")).items


@pytest.mark.slow
def test_no_report_is_written_into_a_run_or_without_a_name():
    sim.store("hearts", "run", deals=10, seats="random")
    before = contents("run")
    for words in ("small.toml --out run", "small.toml --out run/charts", "--starter run/a.toml"):
        assert "inside the stored run" in refusal(f"report {words}")
    assert contents("run") == before
    Folder(Path("run/_charts")).check(["index.html"])
    assert "--out must be the path" in refusal("report small.toml --out ''")


def test_the_starter_overwrites_nothing():
    output("report --starter new.toml")
    assert read_experiment(Path("new.toml")).items
    assert "exists already" in refusal("report --starter small.toml")
    assert Path("small.toml").read_text("utf-8") == SMALL


def test_the_committed_report_is_that_of_the_default_experiment():
    assert (REPORTS / "experiment.toml").read_text("utf-8") == DEFAULT_FILE.read_text("utf-8")
    names = [f"{item.name}.{end}" for item in read_experiment().items for end in ("png", "csv")]
    assert all((REPORTS / name).is_file() for name in names)
    Folder(REPORTS).check([*names, "findings.md"])  # Nobody has edited them.


@pytest.mark.slow
def test_the_committed_report_was_played_by_todays_players():
    """If this fails, run `make publish`."""
    games = {title: game for game, title in TITLES.items()}
    rows = pd.read_csv(REPORTS / "moons.csv")
    assert rows["players"][0] == sim.simulate("hearts", 1).attrs["seats"][0]
    for row in rows.itertuples():
        now = sim.summarize(games[row.game], row.n, seats=row.players, seed=row.seed)
        assert now.estimate["moon"] == pytest.approx(row.estimate, abs=1e-7)
