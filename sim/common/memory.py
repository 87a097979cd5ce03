"""Refuses a frame that would not fit in memory, and spares imports the garbage collector."""

import contextlib
import gc
from collections.abc import Iterator

from sim.common.errors import SimError
from sim.common.machine import free_memory


def check_fits(rows: int, row_bytes: int, advice: str) -> None:
    """Refuse a frame that would not fit in memory."""
    needed = rows * row_bytes
    if needed > 2**26 and needed > 0.8 * (memory := free_memory()):
        raise SimError(
            f"A frame of {rows:,} rows needs {needed / 1e9:,.1f} GB of memory, and "
            f"{memory / 1e9:,.1f} GB is free. {advice}"
        )


@contextlib.contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """For a limit that `check_fits` cannot see, such as one that `ulimit` sets."""
    try:
        yield
    except MemoryError:
        raise SimError(f"The frame does not fit in this process's memory. {advice}") from None


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Searching the libraries for garbage, again and again, takes a fifth of their loading."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            if not gc.get_freeze_count():  # This files the new objects as old, without a search.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
