"""`make bench`, or `make bench ONLY="search ismcts"`. Run it on a quiet machine."""

import platform
import sys

import numba

from sim.cli.output import print_table
from sim.common.inputs import read_threads
from sim.compiler.cache import processor
from tests.benchmarks import kernels, learning, speed, storing, strength

PARTS = {
    "rates": speed.rates,
    "waits": speed.waits,
    "expert": strength.expert,
    # These take from a few seconds to half an hour, and run only when named.
    "kernels": kernels.profile,
    "large": lambda: (cost._asdict() for cost in storing.large_runs()),
    "search": strength.search,
    "to-the-score": strength.to_the_score,
    "ismcts": strength.ismcts,
    "learned-speed": learning.speed,
    "learned": learning.over_search,
    "learned-search": learning.searching,
    "house-rules": learning.house_rules,
    "best-responses": learning.best_responses,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(PARTS)[:3]
    if unknown := set(chosen) - set(PARTS):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(PARTS)}.")
    versions = f"Python {platform.python_version()}, Numba {numba.__version__}"
    print(f"{processor()[1]}, {read_threads(None)} cores, {versions}")
    for name in chosen:
        print(f"\n{name}", flush=True)
        print_table(list(PARTS[name]()))
