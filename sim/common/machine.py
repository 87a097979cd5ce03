"""The cores and the memory that this process may use, in a container too."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _group_folders() -> Iterator[Path]:
    """Of this process's Linux control groups and those above them, which psutil does not see."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        yield from (_GROUPS / controller / each for each in (group, *group.parents))


def _limits(*files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each group that has them all. "max" is no limit."""
    for folder in _group_folders():
        with contextlib.suppress(OSError, ValueError):
            yield [int(word) for name in files for word in (folder / name).read_text().split()]


@functools.cache
def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Control groups have two versions, with different files.
    quotas = [*_limits("cpu.max"), *_limits("cpu.cfs_quota_us", "cpu.cfs_period_us")]
    shares = [math.ceil(quota / period) for quota, period in quotas if quota > 0]
    return min([allowed or 1, *shares])


def free_memory() -> int:
    """In bytes."""
    import psutil

    limits = [*_limits("memory.max"), *_limits("memory.limit_in_bytes")]
    left = [max(limit - psutil.Process().memory_info().rss, 0) for [limit] in limits]
    return min([psutil.virtual_memory().available, *left])
