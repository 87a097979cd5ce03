"""What runs on a Dask cluster's machines. The scheduler imports it too, so it stays light."""

import contextlib
import functools
import io
import pickle
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import sim
from sim.common.errors import SimError
from sim.common.files import source_hash

if TYPE_CHECKING:
    from sim.runs.runners import Task

_PLAYING = (
    *("games", "stats", "compiler", "engine", "strategies", "players"),
    *("measuring", "runs", "stepwise", "storage", "studies"),
)
_unpacking = threading.Lock()
_plain_python = threading.Lock()


def build() -> str:
    """All that two machines must share to give the same bits. Clients of any release call it.

    Two checkouts can differ in code or weights under one version number, and users' code travels
    as bytecode.
    """
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"queensim {sim.__version__} (source {source_hash(*_PLAYING)[:8]}) on Python {python}"


def mismatch(who: str, theirs: str, ours: str) -> str:
    return (
        f"{who} has {theirs}, but this machine has {ours}, so results could differ. "
        "Install the same version everywhere, and restart the workers."
    )


@functools.lru_cache(maxsize=4)
def _unpack(packed: bytes) -> tuple[Callable[..., object], "Task"]:
    reader = pickle.Unpickler(io.BytesIO(packed))
    try:
        (work, task), jobs = reader.load(), reader.load()
    except ImportError as error:
        raise SimError(
            f"A worker lacks a library that a strategy uses: {error}. Install it on every worker."
        ) from None
    for job in jobs:
        job.compile()  # Once, before several threads share the job.
    return work, task


def play_chunk(expected: str, packed: bytes, first: int, count: int) -> bytes | str:
    """The pickled result, or the message of a `SimError`, which is no failure of the worker's."""
    if build() != expected:  # It may have joined after the cluster was checked.
        return mismatch("A worker", build(), expected)
    try:
        with _unpacking:
            work, task = _unpack(packed)
        with _plain_python if task.one_thread else contextlib.nullcontext():
            return pickle.dumps(work(task, first, count), pickle.HIGHEST_PROTOCOL)
    except SimError as error:
        return str(error)
