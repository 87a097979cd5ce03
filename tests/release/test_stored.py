"""What users stored with a release opens, whole, in every later one. Never write these anew.

Beside each run is a CSV of the frame that was played, and `summaries.json` has each row's estimate
and size as the release gave them.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sim
from sim.engine.tricks.state import Deal
from sim.report.experiments.reading import read_experiment
from sim.runs.kinds import kind_of
from sim.runs.measures import Listed, Measure
from sim.runs.outputs import Counts
from sim.storage.label import FORMAT_VERSION
from tests.cli.command import as_json
from tests.storage.support import snapshot

HERE = Path(__file__).parent
SUMMARIES = {
    f"{file.parent.name}/{name}": summary
    for file in sorted(HERE.glob("*/summaries.json"))
    for name, summary in json.loads(file.read_text("utf-8")).items()
}
NETS = json.loads((HERE / "3a26c03/nets/cards.json").read_text("utf-8"))


def estimates_of(summary):
    return {name: [round(row.estimate, 9), row.n] for name, row in summary.iterrows()}


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_run_opens_with_its_summary(name):
    frame = sim.load(HERE / name)
    expected = pd.read_csv((HERE / name).with_suffix(".csv"), dtype=frame.dtypes.to_dict())
    pd.testing.assert_frame_equal(frame, expected)
    counts = frame.filter(regex="tricks_|_spades|queen_trick|survivors")
    assert set(map(str, counts.dtypes)) <= {"int32"}
    assert frame.attrs["seed"] == 7
    assert estimates_of(sim.load(HERE / name, summary=True)) == SUMMARIES[name]


def test_every_format_has_a_stored_run():
    manifests = (json.loads(file.read_text("utf-8")) for file in HERE.glob("*/*/_manifest.json"))
    assert {each["format_version"] for each in manifests} == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    ("name", "chart", "players"),
    [
        ("0.1.0/users", "scores", "in_python"),
        ("3a26c03/default", "seat_advantage", "four “expert”"),
        ("3a26c03/five-seats.parquet", "moons", "five “careful”"),
        ("3a26c03/matches.parquet", "match_length", "expert:version=1"),
        ("3a26c03/find-queen.parquet", "game_length", "decks=2"),
    ],
)
def test_a_run_can_be_charted(name, chart, players):
    figure = getattr(sim.plots, chart)(sim.load(HERE / name))
    texts = figure.findobj(lambda artist: hasattr(artist, "get_text"))
    assert players in " ".join(" ".join(each.get_text() for each in texts).split())


def test_a_column_or_a_name_that_is_newer_than_a_run_does_not_close_it(monkeypatch):
    def with_more(*arguments):
        kind = kind_of(*arguments)
        columns = Counts("caught", Deal.tricks, 5), Counts("new", Deal.owed)
        kind = kind._with([*kind.columns, *columns])
        added = [Listed("caught", Measure("caught", by_seat=True)), Listed("new", Measure("new"))]
        kind.summary = [*kind.summary, *added]
        return kind

    monkeypatch.setattr("sim.storage.schema.kind_of", with_more)
    name = "3a26c03/five-seats.parquet"
    assert estimates_of(sim.load(HERE / name, summary=True)) == SUMMARIES[name]


def test_an_old_run_whose_players_are_unchanged_goes_on_in_its_own_format(tmp_path):
    folder = shutil.copytree(HERE / "format-1/deals", tmp_path / "run")
    before = sim.load(folder)
    run = {name: before.attrs[name] for name in ("game", "rules")}
    sim.store(out=folder, deals=20, **run)
    again = sim.simulate(deals=20, seats=before.attrs["seats"], seed=7, **run)
    pd.testing.assert_frame_equal(sim.load(folder), again)
    types = {str(pd.read_parquet(part).dtypes["tricks_0"]) for part in folder.glob("part-*")}
    assert types == {"int8"}
    shown = as_json(f"replay --from {folder.as_posix()} --deal 2")
    assert shown["deals"][0]["scores"] == list(before.loc[2].filter(like="score_"))


def test_a_run_whose_player_has_changed_is_refused_with_the_commit_that_plays_it(tmp_path):
    folder = shutil.copytree(HERE / "3a26c03/default", tmp_path / "run")
    before = snapshot(folder)
    with pytest.raises(sim.SimError, match=r"has changed \(version: 2 there.*commit 3a26c03"):
        sim.store("hearts", folder, deals=20)
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", NETS)
def test_a_net_plays_the_same_cards(name):
    game, rules, deals = NETS[name].values()
    plays = sim.plays(game, 8, seats=HERE / f"3a26c03/nets/{name}.npz", rules=rules, seed=7)
    assert [" ".join(deal["card"]) for _, deal in plays.groupby("deal")] == deals


@pytest.mark.parametrize(("name", "charts"), [("86fb867", 17), ("3a26c03", 18)])
def test_an_experiment_file_opens(name, charts):
    assert len(read_experiment(HERE / f"experiments/{name}.toml").items) == charts
