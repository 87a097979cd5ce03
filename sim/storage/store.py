"""`store` and `load`."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias, overload

import pandas as pd

from sim.common.errors import SimError
from sim.common.files import read_path, reason_of
from sim.common.inputs import Attrs, Count, Options, read_count
from sim.common.machine import cores
from sim.common.memory import memory_advice
from sim.common.signals import tidy_on_signals
from sim.games.presets import game_name
from sim.measuring.query import Measures
from sim.runs.dealers import Given
from sim.runs.job import make_job
from sim.runs.playing import Scheduler, open_runner
from sim.runs.simulate import Seats, warn_unfinished
from sim.storage.folder import store_in_folder
from sim.storage.label import Label
from sim.storage.loading import LOAD_LESS, batches, open_source, read_columns
from sim.storage.manifest import check_outside_runs, read_run
from sim.storage.same_run import stored_seats
from sim.storage.schema import stored_summary
from sim.storage.single import is_single, store_in_file, stored_label

Place: TypeAlias = str | os.PathLike[str]
# Each thread holds a part in memory, and this many are about as fast as a good disk.
_MOST_THREADS_UNASKED = 8


def _threads(asked: int | None) -> int:
    return asked or min(cores(), _MOST_THREADS_UNASKED)


def _stored_defaults(stored: Label, arguments: Attrs, path: Path) -> Attrs:
    """The stored run's values for the arguments that were left out."""
    defaults: Attrs = {}
    if arguments["deals"] is None and arguments["matches"] is None:
        defaults[stored.unit] = stored.size
    if arguments["seed"] is None:
        defaults["seed"] = stored.run["seed"]
    if arguments["seats"] is None and game_name(arguments["game"]) == stored.run["game"]:
        defaults["seats"] = stored_seats(stored, path)
    return defaults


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
    arguments = dict(locals())
    path = read_path(out, "out")
    check_outside_runs(path)
    try:
        if single := is_single(path, out):
            stored = stored_label(path)
        else:
            run = read_run(path)
            stored = run.manifest if run and not run.is_empty else None
        job = make_job(**arguments | (_stored_defaults(stored, arguments, path) if stored else {}))
        job = dataclasses.replace(job, threads=_threads(job.threads))
        count = job.count()
        with tidy_on_signals(), open_runner(job) as runner:
            if single:
                label, tally = store_in_file(runner, job, count, path)
            else:
                label, tally = store_in_folder(runner, job, count, path)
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
