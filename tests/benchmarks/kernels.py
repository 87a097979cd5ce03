"""Where a deal's time goes: each kernel of a schedule, timed alone on one block."""

import collections
import time

import numba

from sim.compiler.jit import call_kernel
from sim.compiler.record import LANES
from sim.engine import drivers
from sim.runs.job import make_job

_CALLS = 200
TABLES = {
    "random, no pass": {"seats": "random", "rules": {"passing": "none"}},
    "expert": {"seats": "expert"},
}


@numba.njit
def _repeat(line, block):
    for _ in range(_CALLS):
        call_kernel(line[0], block, drivers.VECTORS, line[1], line[2])


def _nanoseconds(line, block):
    """For one deal. Vector code has no branches, so the cards in the block do not matter."""
    times = []
    for _ in range(20):
        start = time.perf_counter()
        _repeat(line, block.ctypes.data)
        times.append(time.perf_counter() - start)
    return 1e9 * min(times) / (_CALLS * drivers.VECTORS * LANES)


def profile():
    for table, options in TABLES.items():
        schedule = make_job("hearts", seed=1, **options).suited_to(10**7).compile()
        block, spent = drivers.new_block(schedule.size), collections.Counter()
        for name, line in zip(schedule.names, schedule.calls, strict=True):
            spent[name] += _nanoseconds(line, block)
        for name, time_spent in spent.most_common():
            share = time_spent / spent.total()
            if share > 0.005:
                yield {
                    "table": table,
                    "step": name,
                    "ns a deal": time_spent,
                    "share": f"{share:.0%}",
                }
