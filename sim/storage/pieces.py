"""A job's rows in pieces of a good size for the disk."""

import contextlib
import hashlib
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sim.compiler.stages import Work
from sim.runs.job import Job
from sim.runs.outputs import Outputs
from sim.runs.playing import each_chunk
from sim.runs.runners import Runner, kept
from sim.runs.tally import Tally, tallier_of
from sim.storage.label import Label
from sim.storage.manifest import Part
from sim.storage.parquet import Encoder
from sim.storage.schema import stored_kind
from sim.version import __version__

FEWEST_ROWS = 2**15  # Below this, a file's own overhead begins to count.
_SHORTEST_WAIT, _LONGEST_WAIT = 2.0, 60.0  # Seconds of slow play that a kill may cost.


class Piece(NamedTuple):
    """A part, ready to be written."""

    part: Part
    data: pa.Buffer
    tally: Tally


def _piece(encoder: Encoder, columns: Outputs, first: int, tally: Tally) -> Piece:
    data = encoder.file(columns, first)
    digest = hashlib.sha256(data).hexdigest()
    part = Part(
        first=first, count=columns.size, bytes=len(data), sha256=digest, version=__version__
    )
    return Piece(part, data, tally)


def piece_of(columns: Outputs, first: int, label: Label) -> Piece:
    tally = tallier_of(stored_kind(label)).tally(columns)
    return _piece(Encoder(columns.layout, label, columns.size), columns, first, tally)


def _playing(label: Label, job: Job, count: int) -> Callable[[int], Piece]:
    layout, batch, origin = job.kind.layout, min(count, job.batch_size), np.zeros(1, np.int64)
    columns, values = layout.empty(count), layout.values(batch)
    stages: list[Work] = [*job.playing(values, batch), *columns.keeping(values, origin)]
    tally = tallier_of(job.kind).after(stages, values, batch)
    encoder = Encoder(layout, label, count)

    def play(first: int) -> Piece:
        origin[0] = first
        return _piece(encoder, columns, first, tally(first, count))

    return play


def play_piece(label: Label, job: Job, first: int, count: int) -> Piece:
    """Whoever plays a chunk also encodes it, so the writer is left with nothing but writing."""
    return kept(_playing, label, job, count)(first)


def play_gathered(
    runner: Runner, job: Job, first: int, count: int, keep: Callable[[Outputs, int], None]
) -> None:
    """Hand the rows to `keep` with their first number, several small chunks at a time.

    What is waiting when the run stops, for whatever reason, is handed over too.
    """
    waiting: list[Outputs] = []
    started = handed = time.monotonic()
    rows = 0

    def hand_over() -> None:
        nonlocal first, handed, rows, waiting
        chunks, waiting, rows, handed = waiting, [], 0, time.monotonic()
        if chunks:
            wide, small = np.hstack([c.wide for c in chunks]), np.hstack([c.small for c in chunks])
            keep(Outputs(job.kind.layout, wide, small), first)
            first += wide.shape[1]

    try:
        with contextlib.closing(each_chunk(runner, Job.play, job, count, first)) as chunks:
            for chunk in chunks:
                waiting.append(chunk)
                rows += chunk.size
                # The longer the run, the longer the wait, lest days leave a heap of tiny files.
                wait = min(max((handed - started) / 10, _SHORTEST_WAIT), _LONGEST_WAIT)
                if rows >= 8 * FEWEST_ROWS or time.monotonic() - handed > wait:
                    hand_over()
    finally:
        hand_over()
