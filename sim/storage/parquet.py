"""Columns as Parquet, and back."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sim.common.errors import SimError
from sim.common.files import reason_of
from sim.engine.tricks.state import NOBODY
from sim.games.options import PASSES
from sim.runs.outputs import Layout, Outputs, Shown
from sim.runs.tally import Tally, tallier_of
from sim.storage.label import Label, read_label
from sim.storage.schema import MAY_BE_NULL, SEAT_COLUMNS, column_types, stored_kind

_LABEL, _CHECKSUM = b"queensim", b"queensim_sha256"


def _checksum(label: bytes) -> bytes:
    """Parquet has CRCs for its pages, but none for its footer."""
    return hashlib.sha256(label).hexdigest().encode()


def _as_arrow(column: Shown, type: pa.DataType) -> pa.Array:
    """`pa.array` would hold the GIL while it goes through the codes of a categorical."""
    if isinstance(column, pd.Categorical):
        words = pa.array(column.categories.tolist(), type.value_type)
        return pa.DictionaryArray.from_arrays(column.codes, words, safe=False)
    return pa.array(column)


class Encoder:
    """Makes Parquet files of `size` rows, with the types of the label's format."""

    def __init__(self, layout: Layout, label: Label, size: int) -> None:
        shown = pa.Table.from_pandas(layout.empty(0).frame(0), preserve_index=False).schema
        narrow = {name for name, type in column_types(label).items() if type == "int8"}
        # A column that may have gaps takes a third longer to write.
        fields = [
            pa.field(name, pa.int8() if name in narrow else type, nullable=name in MAY_BE_NULL)
            for name, type in zip(shown.names, shown.types, strict=True)
        ]
        own = label.model_dump(include=set(Label.model_fields), exclude_defaults=True)
        text = json.dumps(own | {"size": size}).encode()
        notes = {_LABEL: text, _CHECKSUM: _checksum(text), b"PANDAS_ATTRS": json.dumps(label.attrs)}
        self._schema = pa.schema(fields, shown.metadata | notes)
        whole = [field.name for field in fields if pa.types.is_integer(field.type)]
        # Delta encoding alone packs these small numbers tighter, and sooner, than the defaults.
        self._options = {
            "use_dictionary": [name for name in shown.names if name not in whole],
            "column_encoding": dict.fromkeys(whole, "DELTA_BINARY_PACKED"),
            "compression": "none",
            "write_statistics": shown.names[:1],  # Lets other tools skip to a deal's number.
            "write_batch_size": 2**14,
            "write_page_checksum": True,
            "memory_pool": pa.system_memory_pool(),  # Arrow's own keeps megabytes for each thread.
        }

    def table(self, columns: Outputs, first: int) -> pa.Table:
        arrays = map(_as_arrow, columns.shown(first).values(), self._schema.types)
        return pa.Table.from_arrays(list(arrays), schema=self._schema)

    def writer(self, sink: BinaryIO | pa.NativeFile) -> pq.ParquetWriter:
        return pq.ParquetWriter(sink, self._schema, **self._options)

    def file(self, columns: Outputs, first: int) -> pa.Buffer:
        sink = pa.BufferOutputStream(pa.system_memory_pool())
        with self.writer(sink) as writer:
            writer.write_table(self.table(columns, first))
        return sink.getvalue()


@contextmanager
def opened(
    source: Path | bytes | pa.Buffer, name: object
) -> Iterator[tuple[pq.ParquetFile, Label]]:
    """One of our Parquet files, from a path or from bytes. Any failure to read names it."""
    try:
        with (
            source.open("rb") if isinstance(source, Path) else pa.BufferReader(source) as stream,
            pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False) as file,
        ):
            notes = file.schema_arrow.metadata or {}
            if (text := notes.get(_LABEL)) is None:
                raise SimError(f"{name} was not written by queensim, or is damaged.")
            if _CHECKSUM in notes and notes[_CHECKSUM] != _checksum(text):
                raise SimError(f"{name} is damaged: its label's checksum is wrong.")
            label = read_label(Label, text, name)
            if label.size != file.metadata.num_rows:
                rows = f"{file.metadata.num_rows:,} of its {label.size:,} {label.unit}"
                raise SimError(f"{name} is damaged: it has {rows}.")
            yield file, label
    except (OSError, pa.ArrowException, UnicodeError) as error:
        raise SimError(f"{name} is damaged or cannot be read: {reason_of(error)}.") from None


def _shown(field: pa.Field, column: pa.ChunkedArray) -> Shown:
    if pa.types.is_dictionary(field.type):  # By name, since a file's may be in any order.
        words = column.combine_chunks()
        codes = np.array([PASSES.index(name) for name in words.dictionary.to_pylist()], np.int8)
        return pd.Categorical.from_codes(codes[words.indices.to_numpy()], list(PASSES))
    if field.name in MAY_BE_NULL:
        seats = pc.fill_null(column, NOBODY).to_numpy()
        return pd.arrays.IntegerArray(seats, seats == NOBODY)
    if field.type == pa.int8() and field.name not in SEAT_COLUMNS:  # A count of format 1 or 2.
        return column.to_numpy().astype(np.int32)
    return column.to_numpy()


def to_arrays(table: pa.Table) -> dict[str, Shown]:
    """Each column with the dtype that it has in `simulate`'s frame. They may be read-only."""
    return {field.name: _shown(field, table[field.name]) for field in table.schema}


def tally_of(table: pa.Table, label: Label) -> Tally:
    kind = stored_kind(label)
    return tallier_of(kind).tally(kind.layout.restore(to_arrays(table)))


def same_rows(one: pa.Table, other: pa.Table) -> bool:
    """Whether they make equal frames."""
    return pd.DataFrame(to_arrays(one)).equals(pd.DataFrame(to_arrays(other)))
