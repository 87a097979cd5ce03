"""Refuses a frame that would not fit in memory."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from sim.common.errors import SimError


def _memory() -> int | None:
    """The bytes that this process can hope for, where the system says."""
    limits = []
    with contextlib.suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    with contextlib.suppress(OSError, IndexError):
        info = Path("/proc/meminfo").read_text()
        limits.append(1024 * int(info.split("MemAvailable:")[1].split()[0]))
    return min(limits, default=None)


def check_fits(rows: int, row_bytes: int, advice: str) -> None:
    """Refuse a frame that would not fit in memory."""
    needed = rows * row_bytes
    if needed > 2**26 and (memory := _memory()) is not None and needed > 0.8 * memory:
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
