"""What runs on a Dask cluster's machines. The scheduler imports it too, so it stays light."""

import contextlib
import functools
import hashlib
import io
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sim
from sim.errors import SimError

_PLAYING = ("games", "engine", "strategies", "stats", "runs", "studies")
_unpacking = threading.Lock()
_plain_python = threading.Lock()


@functools.cache
def _source_hash() -> str:
    root = Path(sim.__file__).parent
    files = sorted(file.as_posix() for name in _PLAYING for file in (root / name).rglob("*.py"))
    text = b"".join(Path(file).read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(text).hexdigest()[:8]


def build() -> str:
    """All that two machines must share to give the same bits. Clients of any release call it.

    Two checkouts can differ under one version number, and users' code travels as bytecode.
    """
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"queensim {sim.__version__} (source {_source_hash()}) on Python {python}"


def mismatch(who: str, theirs: str, ours: str) -> str:
    return (
        f"{who} has {theirs}, but this machine has {ours}, so results could differ. "
        "Install the same version everywhere, and restart the workers."
    )


@functools.lru_cache(maxsize=4)
def _unpack(packed: bytes) -> tuple[Callable[[Any, int, int], Any], Any]:
    reader = pickle.Unpickler(io.BytesIO(packed))
    try:
        (work, task), jobs = reader.load(), reader.load()
    except ImportError as error:
        raise SimError(
            f"A worker lacks a library that a strategy uses: {error}. Install it on every worker."
        ) from None
    for job in jobs:
        job.schedule  # noqa: B018  Once, before several threads share the job.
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
