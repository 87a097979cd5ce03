"""A run in one `.csv` or `.parquet` file."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sim
from sim.runs.tally import Tally
from tests.storage.support import RUN, assert_same, flip_a_bit, snapshot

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


def _reseeded(table):
    label = table.schema.metadata[b"queensim"].replace(b'"seed": 5', b'"seed": 7')
    return table.replace_schema_metadata(table.schema.metadata | {b"queensim": label})


def _with_field(at, **change):
    def harm(table):
        field = pa.field(**{"name": table.field(at).name, "type": table.field(at).type} | change)
        return table.set_column(at, field, table[at].cast(field.type))

    return harm


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (_reseeded, "checksum"),
        (_with_field(2, name="score_4"), "score_4"),
        (_with_field(1, type=pa.string()), "passing"),
        (_with_field(6, type=pa.uint8()), "uint8"),
    ],
)
def test_a_changed_footer_is_named(tmp_path, harm, message):
    path = tmp_path / "run.parquet"
    sim.store("hearts", path, deals=50, **RUN)
    pq.write_table(harm(pq.read_table(path)), path)
    with pytest.raises(sim.SimError, match=f"is damaged: .*{message}"):
        sim.load(path)


@pytest.mark.parametrize(
    "out", ["e/x.parquet", "e/x.csv", "e/a/b", "e/part-000000000000000.parquet", "e/_draft"]
)
def test_nothing_is_stored_inside_another_run(tmp_path, out):
    sim.store("hearts", tmp_path / "e", deals=50, **RUN)
    before = snapshot(tmp_path / "e")
    with pytest.raises(sim.SimError, match="inside the stored run"):
        sim.store("hearts", tmp_path / out, deals=100, **RUN)
    assert snapshot(tmp_path / "e") == before


@BOTH
@pytest.mark.parametrize("was_there", [False, True])
def test_a_file_that_is_written_during_the_run_is_kept(tmp_path, monkeypatch, name, was_there):
    def overtaken(*_):
        (tmp_path / name).write_text("mine")
        return Tally()

    if was_there:
        sim.store("hearts", tmp_path / name, deals=5, **RUN)
    monkeypatch.setattr("sim.storage.single._play_into", overtaken)
    with pytest.raises(sim.SimError, match="Something else wrote"):
        sim.store("hearts", tmp_path / name, deals=10, **RUN)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
