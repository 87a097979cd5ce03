"""A Parquet record is judged by its metadata before its rows are unpacked."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sim
from sim.games.records import tables


def parquet(table, times=1):
    with pq.ParquetWriter(file := io.BytesIO(), table.schema) as writer:
        for _ in range(times):
            writer.write_table(table)
    return file.getvalue()


def test_too_many_rows(monkeypatch):
    data = parquet(pa.table({"deal": np.zeros(10**6, np.int8)}), times=30)
    monkeypatch.delattr(pd, "read_parquet")
    with pytest.raises(sim.SimError, match=r"big\.parquet has 30,000,000 rows"):
        tables.parquet_frame(data, "big.parquet")


def test_too_much_in_few_rows(monkeypatch):
    data = parquet(pa.table({"deal": [0], "notes": [[0] * 1000]}))
    assert len(tables.parquet_frame(data, "wide.parquet")) == 1
    monkeypatch.setattr(tables, "_MOST_UNPACKED", 5000)
    with pytest.raises(sim.SimError, match="once it is unpacked"):
        tables.parquet_frame(data, "wide.parquet")


def test_a_file_that_is_cut_short():
    with pytest.raises(sim.SimError, match="cannot be read as Parquet"):
        tables.parquet_frame(parquet(pa.table({"deal": [0]}))[:-9], "cut.parquet")
