"""`store` and `load`."""

import os
from collections.abc import Iterator, Sequence
from typing import TypeAlias, overload

import pandas as pd

from sim.common.errors import SimError
from sim.common.files import read_path, reason_of
from sim.common.inputs import Count, Options, read_count, read_threads
from sim.common.signals import tidy_on_signals
from sim.measuring.question import Measures
from sim.runs.dealers import Given
from sim.runs.job import make_job
from sim.runs.memory import memory_advice
from sim.runs.playing import Scheduler, open_runner
from sim.runs.simulate import Seats, read_size, warn_unfinished
from sim.storage.folder import store_in_folder
from sim.storage.label import as_stored
from sim.storage.loading import LOAD_LESS, batches, open_source, read_columns
from sim.storage.manifest import check_outside_runs, read_run
from sim.storage.single import is_single, store_in_file, stored_label

Place: TypeAlias = str | os.PathLike[str]
# Each thread holds a part in memory, and this many are about as fast as a good disk.
_MOST_THREADS_UNASKED = 8


def _threads(threads: object) -> int:
    count = read_threads(threads)
    return count if threads is not None else min(count, _MOST_THREADS_UNASKED)


def store(
    game: str,
    out: Place,
    *,
    deals: Count | None = None,
    matches: Count | None = None,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    totals: Sequence[int] | str | None = None,
    measures: Measures = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Play `deals` deals or `matches` matches onto the disk, and return their summary.

    `out` is a folder, or for a small run a `.csv` or `.parquet` file. Memory does not grow with
    the run. The same call resumes a folder's run, and a larger number extends it; the seed and
    the number, if left out, are the stored ones. The other arguments are those of `simulate`.
    """
    path, workers = read_path(out, "out"), _threads(threads)
    check_outside_runs(path)
    try:
        if single := is_single(path, out):
            stored = stored_label(path)
        else:
            stored = run.manifest if (run := read_run(path)) and not run.is_empty else None
        unit, size = read_size(deals, matches)
        if size is None and stored:
            unit, size = stored.unit, stored.size
        if seed is None and stored:
            seed = stored.run["seed"]
        job = make_job(
            game,
            seats=seats,
            rules=rules,
            seed=seed,
            given=given,
            totals=totals,
            measures=measures,
            unit=unit,
        )
        job = as_stored(stored, job) if stored else job
        count = job.count(size)
        with tidy_on_signals(), open_runner(workers, scheduler) as runner:
            if single:
                label, tally = store_in_file(runner, job, count, path)
            else:
                label, tally = store_in_folder(runner, job, count, path, workers)
    except OSError as error:
        raise SimError(f"The run cannot be stored in {path}: {reason_of(error)}.") from None
    warn_unfinished(job, tally.unfinished, count)
    return label.summary(tally)


@overload
def load(
    path: Place,
    *,
    columns: Sequence[str] | None = None,
    batch: None = None,
    summary: bool = False,
    partial: bool = False,
) -> pd.DataFrame: ...
@overload
def load(
    path: Place, *, columns: Sequence[str] | None = None, batch: Count, partial: bool = False
) -> Iterator[pd.DataFrame]: ...
def load(
    path: Place,
    *,
    columns: Sequence[str] | None = None,
    batch: Count | None = None,
    summary: bool = False,
    partial: bool = False,
) -> pd.DataFrame | Iterator[pd.DataFrame]:
    """The run in a folder or a `.parquet` file, equal to the frame of `simulate` or `matches`.

    `columns` keeps only these. With `batch`, the result is an iterator of frames of that many
    rows. With `summary=True`, it is the frame of `summarize`, read in constant memory.

    A damaged or missing part is an error, and so is an unfinished run, unless `partial=True` asks
    for the rows that it has so far.
    """
    place = read_path(path, "path")
    if summary and (columns is not None or batch is not None):
        raise SimError("summary=True covers the whole run, so it takes no columns or batch.")
    rows = None if batch is None else read_count(batch, "batch")
    try:
        source = open_source(place, partial)
    except OSError as error:
        raise SimError(f"{place} cannot be read: {reason_of(error)}.") from None
    if summary:
        return source.label.summary(source.tally(_threads(None)))
    frames = batches(source, read_columns(columns, source.columns), rows or source.size)
    if rows is not None:
        return frames
    with memory_advice(LOAD_LESS):
        [frame] = frames
    return frame
