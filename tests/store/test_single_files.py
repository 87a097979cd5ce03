"""A run in one `.csv` or `.parquet` file."""

import pandas as pd
import pytest

import sim
from tests.store.support import RUN, assert_same, flip_a_bit, snapshot

BOTH = pytest.mark.parametrize("name", ["run.csv", "RUN.PARQUET"])


@pytest.mark.parametrize(
    ("game", "unit", "size", "run"),
    [
        ("hearts", "deals", 2**18 + 5, RUN),
        ("hearts", "matches", 2000, RUN),
        ("find-queen", "deals", 100, {"seed": 5}),
    ],
)
def test_csv_holds_every_value(tmp_path, game, unit, size, run):
    expected = (sim.matches if unit == "matches" else sim.simulate)(game, size, **run)
    sim.store(game, tmp_path / "run.csv", **{unit: size}, **run)
    types = expected.dtypes.to_dict()
    found = pd.read_csv(tmp_path / "run.csv", dtype=types)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-15, atol=0)
    assert [path.name for path in tmp_path.iterdir()] == ["run.csv"]
    with pytest.raises(sim.SimError, match="read_csv"):
        sim.load(tmp_path / "run.csv")


@BOTH
def test_a_file_gives_way_to_the_same_rows_or_more(tmp_path, name):
    for deals in (100, 100, 250):
        sim.store("hearts", tmp_path / name, deals=deals, **RUN)
    sim.store("hearts", tmp_path / "fresh" / name, deals=250, **RUN)
    assert (tmp_path / name).read_bytes() == (tmp_path / "fresh" / name).read_bytes()


def test_a_parquet_file_lends_its_seed(tmp_path):
    sim.store("hearts", tmp_path / "run.parquet", deals=10, **RUN)
    sim.store("hearts", tmp_path / "run.parquet", deals=20, seats="random")
    assert_same(sim.load(tmp_path / "run.parquet"), sim.simulate("hearts", 20, **RUN))


@BOTH
@pytest.mark.parametrize("change", [{"seed": 6}, {"deals": 99}, {"seats": "lowest"}, "edited"])
def test_no_file_loses_anything(tmp_path, name, change):
    path = tmp_path / name
    sim.store("hearts", path, deals=100, **RUN)
    if change == "edited" and name.endswith("csv"):
        path.write_text(path.read_text() + "my note\n")
    elif change == "edited":
        sim.load(path).assign(mine=1).to_parquet(path)
    _, before = snapshot(tmp_path)
    with pytest.raises(sim.SimError, match="Nothing was changed"):
        sim.store("hearts", path, **{"deals": 100} | RUN | ({} if change == "edited" else change))
    assert snapshot(tmp_path)[1] == before


@BOTH
def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, name, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    sim.store("hearts", tmp_path / name, deals=100, **RUN)
    _, before = snapshot(tmp_path)
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(sim.SimError, match="No space left"):
        sim.store("hearts", tmp_path / name, deals=200, **RUN)
    assert snapshot(tmp_path)[1] == before


@pytest.mark.parametrize("at", [8000, -2])
def test_a_damaged_parquet_file_is_named(tmp_path, at):
    sim.store("hearts", tmp_path / "run.parquet", deals=5000, **RUN)
    flip_a_bit(tmp_path / "run.parquet", at)
    with pytest.raises(sim.SimError, match=r"run\.parquet is damaged"):
        sim.load(tmp_path / "run.parquet")
