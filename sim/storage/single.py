"""A small run in one CSV or Parquet file, which appears whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.csv

from sim.common.errors import SimError
from sim.common.files import check_replaceable, check_writable, replacing
from sim.runs.job import Job
from sim.runs.outputs import Outputs
from sim.runs.runners import Runner
from sim.runs.tally import Tally, tallier_of
from sim.storage import disk
from sim.storage.label import Label, label_of
from sim.storage.parquet import open_writer, opened, same_rows, to_table
from sim.storage.pieces import play_gathered
from sim.storage.same_run import check_same_run

MOST_ROWS = 10**7  # Nothing resumes a single file, so it is kept to what is soon played again.
_SUFFIXES = (".csv", ".parquet")
_OTHER_FORMATS = {".json", ".jsonl", ".tsv", ".txt", ".xls", ".xlsx", ".feather", ".pq", ".pkl"}
_OTHER_FORMATS |= {".h5", ".gz", ".zip", ".bz2", ".xz", ".zst", ".html"}
_PLAIN_CSV = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")


def is_single(path: Path, typed: object) -> bool:
    """Whether `out` names a file and not a folder."""
    if path.is_dir():
        return False
    slash = str(typed).endswith(("/", os.sep))
    if path.suffix.lower() in _SUFFIXES and not slash:
        return True
    if os.path.lexists(path):
        raise SimError(f"{path} is a file. Name a folder, or a new .csv or .parquet file.")
    if path.suffix.lower() in _OTHER_FORMATS and not slash:
        raise SimError(
            f"{path}: a run cannot be stored as {path.suffix}. Name a folder, or a .csv or "
            ".parquet file."
        )
    return False


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _taken(path: Path) -> SimError:
    return SimError(
        f"{path} exists, and holds something that this run would not write again. "
        "Nothing was changed. Remove it, or choose another name."
    )


def _claim(path: Path) -> None:
    """Of two runs that set out to write one new file, only the first gets the name."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise SimError(
            f"Something else wrote {path} while this run was playing. Nothing was changed. "
            "Choose another name."
        ) from None


def stored_label(path: Path) -> Label | None:
    """What a Parquet file that is already there says of its run."""
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise _taken(path)
    if _is_csv(path):
        return None
    try:
        with opened(path, path) as (_, label):
            return label
    except SimError as error:
        raise SimError(f"{error} Nothing was changed. Remove it, or choose another name.") from None


def _csv_lines(table: pa.Table, *, header: bool) -> bytes:
    sink = pa.BufferOutputStream()
    sink.write(",".join(table.column_names).encode() + b"\n" if header else b"")
    pyarrow.csv.write_csv(table, sink, _PLAIN_CSV)
    return sink.getvalue().to_pybytes()


def _is_start_of(old: Path, new: BinaryIO, *, csv: bool) -> bool:
    """Whether all that the old file holds is also in the new."""
    new.seek(0)
    if csv:
        with old.open("rb") as was:
            return all(
                block == new.read(len(block)) for block in iter(lambda: was.read(2**20), b"")
            )
    with opened(old, old) as (before, label), opened(new.read(), old) as (after, _):
        return before.schema_arrow.names == after.schema_arrow.names and all(
            same_rows(before.read([name]), after.read([name]).slice(0, label.size))
            for name in before.schema_arrow.names[1:]
        )


def _check_same_rows(runner: Runner, job: Job, asked: Label, path: Path) -> None:
    """Refuse at once what can be told without playing it all."""
    if (stored := stored_label(path)) is not None:
        check_same_run(stored, job, path)
        if stored.size > asked.size:
            raise SimError(
                f"{path} already holds {stored.size:,} {stored.unit}, more than the "
                f"{asked.size:,} asked for. Nothing was changed. Choose another name."
            )
    elif path.exists():
        count = min(asked.size, job.pace, 16)
        [columns] = runner.map(Job.play, job, [(0, count)])
        start = _csv_lines(to_table(columns, 0, asked), header=True)
        with path.open("rb") as file:
            if not start.startswith(file.read(len(start))):
                raise _taken(path)


def _play_into(file: BinaryIO, runner: Runner, job: Job, label: Label, *, csv: bool) -> Tally:
    total = Tally()
    schema = to_table(job.kind.layout.empty(0), 0, label).schema
    with contextlib.nullcontext() if csv else open_writer(file, schema, label) as writer:

        def keep(columns: Outputs, first: int) -> None:
            nonlocal total
            total += tallier_of(job.kind).tally(columns)
            if writer is None:
                file.write(_csv_lines(to_table(columns, first, label), header=not first))
            else:
                writer.write_table(to_table(columns, first, label))

        play_gathered(runner, job, 0, label.size, keep)
    return total


def store_in_file(runner: Runner, job: Job, size: int, path: Path) -> tuple[Label, Tally]:
    """Write the file. One that is there gives way only to the same rows, or those and more."""
    if size > MOST_ROWS:
        raise SimError(
            f"A single file holds at most {MOST_ROWS:,} {job.unit}, not {size:,}. "
            "Name a folder, which has no limit and can be resumed."
        )
    label, csv = label_of(job, size), _is_csv(path)
    job.compile()  # A strategy that cannot be compiled leaves no folder behind.
    _check_same_rows(runner, job, label, path)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    check_writable(target.parent)
    if was_there := target.exists():
        check_replaceable(target)
    # While it plays, the file has no name, so that even a kill leaves nothing behind.
    with tempfile.TemporaryFile(dir=target.parent) as rows:
        tally = _play_into(rows, runner, job, label, csv=csv)
        if was_there and not _is_start_of(target, rows, csv=csv):
            raise _taken(path)
        rows.seek(0)
        with replacing(target) as file:
            shutil.copyfileobj(rows, file)
            if not was_there:
                _claim(target)
    disk.sync_folder(target.parent)
    return label, tally
