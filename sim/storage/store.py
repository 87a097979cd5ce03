"""`store` and `load`."""

import os
from collections.abc import Iterator, Sequence
from typing import TypeAlias, overload

import pandas as pd

from sim.common.errors import SimError
from sim.common.files import read_path, reason_of
from sim.common.inputs import Count, Options, read_count, read_threads
from sim.common.signals import tidy_on_signals
from sim.games.presets import game_name
from sim.measuring.question import Measures
from sim.runs.dealers import Given
from sim.runs.job import make_job
from sim.runs.memory import memory_advice
from sim.runs.playing import Scheduler, open_runner
from sim.runs.simulate import Seats, read_size, warn_unfinished
from sim.storage.folder import store_in_folder
from sim.storage.loading import LOAD_LESS, batches, open_source, read_columns
from sim.storage.manifest import check_outside_runs, read_run
from sim.storage.same_run import stored_seats
from sim.storage.schema import stored_summary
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
    """Play deals or matches onto the disk in constant memory, and return their summary.

    - `out`: a folder, or for a small run a `.csv` or `.parquet` file.
    - `deals`, `matches`: how many of one or the other to play.
    - `totals`: the totals, by seat, from which every match starts.
    - `game`, `seats`, `rules`, `seed`, `given`, `measures`, `threads`, `scheduler`: as in
      `simulate`.

    The same call resumes the run in a folder, and a larger number extends it. If you leave out the
    seats, the seed or the number, the stored one is used. The result is indexed by the name of the
    measure, like that of `summarize`.

    >>> summary = sim.store("hearts", "my-run", deals=100, seats="careful", seed=1)
    >>> int(summary.loc["score_0", "n"])
    100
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
        if seats is None and stored and stored.run["game"] == game_name(game):
            seats = stored_seats(stored, path)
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
        count = job.count(size)
        with tidy_on_signals(), open_runner(threads if scheduler else workers, scheduler) as runner:
            if single:
                label, tally = store_in_file(runner, job, count, path)
            else:
                label, tally = store_in_folder(runner, job, count, path, workers)
    except OSError as error:
        raise SimError(f"The run cannot be stored in {path}: {reason_of(error)}.") from None
    warn_unfinished(job, tally.unfinished, count)
    return stored_summary(label, tally)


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
    """Read a stored run, and check that it is whole.

    - `path`: the run's folder or `.parquet` file.
    - `columns`: read only these columns, in this order.
    - `batch`: return an iterator of frames with this many rows each.
    - `summary`: return the frame of `summarize`, which is read in constant memory.
    - `partial`: accept an unfinished run, and return the rows that it has so far.

    The result equals the frame of `simulate` or `matches`, and is indexed from 0. A damaged or
    missing part raises `SimError`.

    >>> summary = sim.store("hearts", "my-run", deals=100, seats="careful", seed=1)
    >>> sim.load("my-run", columns=["deal", "score_0"]).shape
    (100, 2)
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
        return stored_summary(source.label, source.tally(_threads(None)))
    frames = batches(source, read_columns(columns, source.columns), rows or source.size)
    if rows is not None:
        return frames
    with memory_advice(LOAD_LESS):
        [frame] = frames
    return frame
