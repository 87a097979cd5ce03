"""A job's rows in pieces of a good size for the disk."""

import contextlib
import hashlib
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sim.runs.job import Job
from sim.runs.outputs import Outputs
from sim.runs.playing import each_chunk
from sim.runs.runners import Runner
from sim.runs.tally import Tally, tallier_of
from sim.storage.label import Label
from sim.storage.manifest import Part
from sim.storage.parquet import encode
from sim.storage.schema import stored_kind
from sim.version import __version__

FEWEST_ROWS = 2**15  # Below this, a file's own overhead begins to count.
_SHORTEST_WAIT, _LONGEST_WAIT = 2.0, 60.0  # Seconds of slow play that a kill may cost.


class Piece(NamedTuple):
    """A part, ready to be written."""

    part: Part
    data: bytes
    tally: Tally


def piece_of(columns: Outputs, first: int, label: Label) -> Piece:
    data = encode(columns, first, label)
    digest = hashlib.sha256(data).hexdigest()
    part = Part(
        first=first, count=columns.size, bytes=len(data), sha256=digest, version=__version__
    )
    return Piece(part, data, tallier_of(stored_kind(label)).tally(columns))


def play_piece(label: Label, job: Job, first: int, count: int) -> Piece:
    """Whoever plays a chunk also encodes it, so the writer is left with nothing but writing."""
    return piece_of(job.play(first, count), first, label)


def play_gathered(
    runner: Runner, job: Job, first: int, count: int, keep: Callable[[Outputs, int], None]
) -> None:
    """Hand the rows to `keep` with their first number, several small chunks at a time.

    What is waiting when the run stops, for whatever reason, is handed over too.
    """
    waiting: list[Outputs] = []
    started = kept = time.monotonic()
    rows = 0

    def hand_over() -> None:
        nonlocal first, kept, rows, waiting
        chunks, waiting, rows, kept = waiting, [], 0, time.monotonic()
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
                wait = min(max((kept - started) / 10, _SHORTEST_WAIT), _LONGEST_WAIT)
                if rows >= 8 * FEWEST_ROWS or time.monotonic() - kept > wait:
                    hand_over()
    finally:
        hand_over()
