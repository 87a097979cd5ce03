"""The cores and the memory that this process may use, in a container too."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@functools.cache
def cores() -> int:
    import loky  # It takes 50 ms, which `--help` need not wait for.

    return loky.cpu_count()


def _memory_limits() -> Iterator[int]:
    """Of this process's Linux control group and those above it, which psutil does not see."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        name = "memory.limit_in_bytes" if controller else "memory.max"  # Versions 1 and 2.
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):
                yield int((_GROUPS / controller / each / name).read_text())


def free_memory() -> int:
    """In bytes."""
    import psutil

    left = [max(limit - psutil.Process().memory_info().rss, 0) for limit in _memory_limits()]
    return min([psutil.virtual_memory().available, *left])
