"""A small run in one CSV or Parquet file, which appears whole or not at all."""

import contextlib
import io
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
from sim.storage.parquet import Encoder, opened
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


def _stamp(path: Path) -> tuple[int, int] | None:
    """It changes when the file does."""
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def _claim(path: Path, before: tuple[int, int] | None) -> None:
    """Make sure that the file is still as it was. A new name goes to only one of two runs."""
    with contextlib.suppress(FileExistsError):
        if before is None:
            return path.touch(exist_ok=False)
        if _stamp(path) == before:
            return None
    raise SimError(
        f"Something else wrote {path} while this run was playing. Nothing was changed. "
        "Choose another name."
    )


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


def _as_csv(path: Path, stack: contextlib.ExitStack) -> BinaryIO:
    """The rows of the file that is there, as this run would write them in CSV."""
    if not path.exists():
        return io.BytesIO()
    if _is_csv(path):
        return stack.enter_context(path.open("rb"))
    text = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with opened(path, path) as (file, _):
        for group in range(file.num_row_groups):
            text.write(_csv_lines(file.read_row_group(group), header=group == 0))
    text.seek(0)
    return text


def _check_label(job: Job, size: int, path: Path) -> None:
    """Refuse at once what can be told without playing."""
    if (stored := stored_label(path)) is not None:
        check_same_run(stored, job, path)
        if stored.size > size:
            raise SimError(
                f"{path} already holds {stored.size:,} {stored.unit}, more than the "
                f"{size:,} asked for. Nothing was changed. Choose another name."
            )


def _play_into(file: BinaryIO, runner: Runner, job: Job, label: Label, path: Path) -> Tally:
    """Write the rows, and stop at the first that would lose anything of the file at `path`."""
    total, writer, encoder = Tally(), None, Encoder(job.kind.layout, label, label.size)
    with contextlib.ExitStack() as stack:
        old, replaces = _as_csv(path, stack), path.exists()
        if not _is_csv(path):
            writer = stack.enter_context(encoder.writer(file))

        def keep(columns: Outputs, first: int) -> None:
            nonlocal total
            total += tallier_of(job.kind).tally(columns)
            table = encoder.table(columns, first)
            text = _csv_lines(table, header=first == 0) if replaces or writer is None else b""
            if not text.startswith(old.read(len(text))):
                raise _taken(path)
            if writer is None:
                file.write(text)
            else:
                writer.write_table(table)

        play_gathered(runner, job, 0, label.size, keep)
        if old.read(1):
            raise _taken(path)
    return total


def store_in_file(runner: Runner, job: Job, size: int, path: Path) -> tuple[Label, Tally]:
    """Write the file. One that is there gives way only to the same rows, or those and more."""
    if size > MOST_ROWS:
        raise SimError(
            f"A single file holds at most {MOST_ROWS:,} {job.unit}, not {size:,}. "
            "Name a folder, which has no limit and can be resumed."
        )
    label = label_of(job, size)
    job.compile()  # A strategy that cannot be compiled leaves no folder behind.
    _check_label(job, size, path)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    check_writable(target.parent)
    if before := _stamp(target):
        check_replaceable(target)
    # While it plays, the file has no name, so that even a kill leaves nothing behind.
    with tempfile.TemporaryFile(dir=target.parent) as rows:
        tally = _play_into(rows, runner, job, label, path)
        rows.seek(0)
        with replacing(target) as file:
            shutil.copyfileobj(rows, file)
            _claim(target, before)
    disk.sync_folder(target.parent)
    return label, tally
