"""Runs stored in each format, which every later release must open. Never write them anew.

Beside each is a CSV of the frame that was played.
"""

from pathlib import Path

import pandas as pd
import pytest

import sim
from sim.storage.label import FORMAT_VERSION

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("name", "column", "dtype"),
    [
        ("format-1/deals", "score_0", "int32"),
        ("format-1/deals.parquet", "tricks_1", "int8"),
        ("format-1/matches", "won_1", "float64"),
        ("format-2/matches", "total_0", "int32"),
        ("format-2/measures", "part_2", "float64"),
        ("format-1/find-queen", "eliminated_0", "bool"),
        ("format-2/find-queen", "eliminated_8", "bool"),
    ],
)
def test_a_stored_run_opens(name, column, dtype):
    path = HERE / name
    frame = sim.load(path)
    expected = pd.read_csv(path.with_suffix(".csv"), dtype=frame.dtypes.to_dict())
    pd.testing.assert_frame_equal(frame, expected)
    assert frame[column].dtype == dtype
    assert (frame.attrs["seed"], frame.attrs["version"]) == (7, "0.1.0")
    summary = sim.load(path, summary=True)
    assert summary.loc[column, "estimate"] == pytest.approx(expected[column].mean())
    assert summary.loc[column, "n"] == len(expected)


def test_the_current_format_has_stored_examples():
    assert (HERE / f"format-{FORMAT_VERSION}" / "matches" / "_manifest.json").is_file()
