"""Reads a stored run as a frame, as batches or as a tally."""

import contextlib
import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from sim.common.errors import SimError, match_name, shown
from sim.common.memory import check_fits
from sim.common.progress import progress
from sim.runs.outputs import Shown
from sim.runs.runners import Threads, chunks_of
from sim.runs.tally import Tally
from sim.storage.label import Label
from sim.storage.manifest import (
    MANIFEST,
    MEND,
    PART_LIST,
    PART_NAME,
    Mismatch,
    Part,
    StoredRun,
    read_run,
)
from sim.storage.parquet import opened, tally_of, to_arrays
from sim.storage.schema import check_columns

LOAD_LESS = "Pass columns=, a smaller batch=, or summary=True to sim.load."


class Source(NamedTuple):
    """Stored rows that passed the quick checks. Checksums are tested as they are read."""

    label: Label
    size: int
    columns: list[str]
    tables: Callable[[Sequence[str]], Iterator[pa.Table]]
    tally: Callable[[int], Tally]  # Takes the number of threads.


class _Survey(NamedTuple):
    run: StoredRun
    mending: bool
    one_thread: bool = False


def _tally_part(task: _Survey, at: int, _: int) -> Tally | None:
    try:
        table = task.run.read(task.run.parts[at])
    except SimError as error:
        if task.mending and not isinstance(error, Mismatch):
            return None
        raise
    return tally_of(table, task.run.manifest)


def survey(run: StoredRun, threads: int, *, mending: bool = False) -> tuple[Tally, list[Part]]:
    """The tally of the sound parts, and the others. Unless `mending`, the first of those raises."""
    total, damaged = Tally(), []
    results = Threads(threads).map(_tally_part, _Survey(run, mending), chunks_of(len(run.parts), 1))
    with progress(run.done, "reading") as advance, contextlib.closing(results):
        for part, tally in zip(run.parts, results, strict=True):
            if tally is None:
                damaged.append(part)
            else:
                total += tally
            advance(part.count)
    return total, damaged


def _no_run(folder: Path) -> SimError:
    if any(PART_NAME.fullmatch(path.name) for path in folder.iterdir()):
        return SimError(
            f"{folder / MANIFEST} is missing, so nothing says whether the run is whole. "
            "pandas.read_parquet reads the parts that are there."
        )
    return SimError(
        f"{folder} holds no stored run: it has no {MANIFEST}. "
        "Name the folder that `queensim run --out` or `sim.store` wrote."
    )


def _folder_source(folder: Path, partial: bool) -> Source:
    run = read_run(folder)
    if run is None:
        raise _no_run(folder)
    manifest = run.manifest
    if run.done < manifest.sure:
        raise SimError(
            f"{folder / PART_LIST} is missing or damaged: it lists {run.done:,} of the "
            f"{manifest.sure:,} {manifest.unit} that were stored. {MEND}"
        )
    if run.done < manifest.size and not (partial and run.done):
        look = " To read what is there, pass partial=True (--partial)." if run.done else ""
        raise SimError(
            f"The run in {folder} is unfinished: it has {run.done:,} of {manifest.size:,} "
            f"{manifest.unit}. The command that began it resumes it.{look}"
        )
    for part in run.parts:
        run.check_there(part)
    return Source(
        manifest,
        run.done,
        manifest.columns,
        lambda columns: (run.read(part, columns) for part in run.parts),
        lambda threads: survey(run, threads)[0],
    )


def _file_source(path: Path) -> Source:
    if path.suffix.lower() == ".csv":
        raise SimError(
            f"{path} is CSV, which records neither the run nor whether it is whole. Read it with "
            "pandas.read_csv, or store the run in a .parquet file or a folder."
        )
    with opened(path, path) as (file, label):
        check_columns(file.schema_arrow, label, path)
        names = file.schema_arrow.names

    def tables(columns: Sequence[str]) -> Iterator[pa.Table]:
        with opened(path, path) as (file, now):
            if now != label:
                raise SimError(f"{path} was replaced while it was being read.")
            rows = 0
            for group in range(file.num_row_groups):
                table = file.read_row_group(group, columns, use_threads=False)
                rows += len(table)
                if rows > label.size or (rows < label.size and group == file.num_row_groups - 1):
                    raise SimError(f"{path} is damaged: its rows do not add up to {label.size:,}.")
                yield table

    def tally(_: int) -> Tally:
        return sum((tally_of(table, label) for table in tables(names)), Tally())

    return Source(label, label.size, names, tables, tally)


def open_source(path: Path, partial: bool) -> Source:
    if path.name == MANIFEST and path.is_file():
        path = path.parent
    if path.is_dir():
        return _folder_source(path, partial)
    if path.is_file():
        return _file_source(path)
    raise SimError(
        f"There is no folder or file {path}. Name one that `queensim run --out` or `sim.store` "
        "wrote."
    )


def read_columns(given: object, known: list[str]) -> list[str]:
    """The columns that a user asks for, in the user's order."""
    if given is None:
        return known
    names = given.split(",") if isinstance(given, str) else given
    chosen = list(names) if isinstance(names, Iterable) else []
    if not chosen:
        raise SimError(f"columns must list some of {', '.join(known)}, not {shown(given)}.")
    return list(dict.fromkeys(match_name(name, known, "column") for name in chosen))


def _room_for(arrays: dict[str, Shown], rows: int) -> dict[str, Shown]:
    row_bytes = sum(array.nbytes // len(array) for array in arrays.values())
    check_fits(rows, row_bytes, LOAD_LESS)
    return {
        name: np.empty(rows, array.dtype)
        if isinstance(array, np.ndarray)
        else array.dtype.empty((rows,))
        for name, array in arrays.items()
    }


def batches(source: Source, columns: list[str], batch: int) -> Iterator[pd.DataFrame]:
    """Frames of `batch` rows, each filled in place, so that no row is ever held twice."""
    start = filled = 0
    for table in source.tables(columns):
        arrays, used = to_arrays(table.select(columns)), 0
        while used < len(table):
            if not filled:
                rows = min(batch, source.size - start)
                room = _room_for(arrays, rows)
            step = min(rows - filled, len(table) - used)
            for name, array in arrays.items():
                room[name][filled : filled + step] = array[used : used + step]
            used, filled = used + step, filled + step
            if filled == rows:
                frame = pd.DataFrame(room, index=pd.RangeIndex(start, start + rows), copy=False)
                frame.attrs.update(copy.deepcopy(source.label.attrs))
                yield frame
                start, filled = start + rows, 0
    if start != source.size:
        raise SimError(f"The file is damaged: {start + filled:,} of {source.size:,} rows are left.")
