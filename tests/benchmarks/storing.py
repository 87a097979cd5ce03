"""Time, disk and peak memory of large runs, each in a process of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

# The child reads its own peak: `ru_maxrss` would include that of the process that started it.
_CHILD = """
import json, resource, sys, time
from pathlib import Path
import sim

name, arguments = sys.argv[1], json.loads(sys.argv[2])
function = getattr(sim, name)
if name != "load":  # Load the compiled code before the clock starts.
    sim.summarize("hearts", 100, seats=arguments["seats"])
wall, cpu = time.perf_counter(), time.process_time()
function(**arguments)
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
if Path("/proc/self/status").exists():
    peak = 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # Bytes, on macOS.
print(json.dumps([wall, cpu, peak]))
"""


class Cost(NamedTuple):
    what: str
    deals: int
    seconds: float  # Of the call, without Python's start and the imports.
    cpu_seconds: float  # Over all threads.
    peak_mb: float  # Of the whole process.
    bytes_a_deal: float | None = None

    @property
    def deals_a_second(self) -> float:
        return self.deals / self.seconds


def _measure(name: str, /, **arguments: object) -> tuple[float, float, float]:
    words = [sys.executable, "-c", _CHILD, name, json.dumps(arguments)]
    wall, cpu, peak = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)
    return wall, cpu, peak / 1e6


def summarizing(deals: int, *, seats: str = "random", threads: int | None = 1) -> Cost:
    """What `sim.summarize` costs."""
    run = {"game": "hearts", "deals": deals, "seats": seats, "seed": 1, "threads": threads}
    return Cost("summarize", deals, *_measure("summarize", **run))


def storing(deals: int, *, seats: str = "random", threads: int | None = 1) -> tuple[Cost, Cost]:
    """What `sim.store` costs, and then the summary of the stored run. It writes under TMPDIR."""
    run = {"game": "hearts", "deals": deals, "seats": seats, "seed": 1, "threads": threads}
    with tempfile.TemporaryDirectory() as folder:
        stored = _measure("store", out=folder, **run)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        read = _measure("load", path=folder, summary=True)
    return Cost("store", deals, *stored, size / deals), Cost("load, summary", deals, *read)


def large_runs(*, seats: str = "random", threads: int | None = 1) -> list[Cost]:
    """Both at 10⁷ and 10⁸ deals, and `summarize` at 10⁹. It takes minutes, and 1 GB of disk."""
    run = {"seats": seats, "threads": threads}
    stored = [cost for power in (7, 8) for cost in storing(10**power, **run)]
    return stored + [summarizing(10**power, **run) for power in (7, 8, 9)]
