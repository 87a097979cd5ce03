"""`make bench`, or `make bench ONLY="search ismcts"`. Run it on a quiet machine.

`make bench ONLY="--beside FOLDER"` times this checkout beside the one in that folder.
"""

import argparse
import functools
import platform
from pathlib import Path

import numba

from sim.cli.output import print_table
from sim.common.inputs import read_threads
from sim.compiler.cache import processor
from tests.benchmarks import beside, kernels, learning, speed, storing, strength, threads

PARTS = {
    "rates": speed.rates,
    "waits": speed.waits,
    "expert": strength.expert,
    # These take from a few seconds to half an hour, and run only when named.
    "threads": threads.scaling,
    "gil": threads.gil,
    "bots": speed.bot_rates,
    "first-uses": speed.first_uses,
    "kernels": kernels.profile,
    "large": lambda: (cost._asdict() for cost in storing.large_runs()),
    "search": strength.search,
    "to-the-score": strength.to_the_score,
    "ismcts": strength.ismcts,
    "ismcts-speed": lambda: strength.ismcts(deals=30),
    "worker": learning.on_a_worker,
    "learned": learning.strength,
    "other-tables": learning.at_other_tables,
    "learned-search": learning.searching,
    "house-rules": learning.house_rules,
    "best-responses": learning.best_responses,
}
BESIDE = {"rates": beside.rates, "waits": beside.waits}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--beside", type=Path, metavar="FOLDER", help="another checkout")
    asked, parts = parser.parse_args(), PARTS
    if asked.beside:
        if not (asked.beside / "sim").is_dir():
            parser.error(f"{asked.beside} is no checkout: it has no folder sim.")
        parts = {n: functools.partial(part, asked.beside.resolve()) for n, part in BESIDE.items()}
    chosen = asked.parts or list(parts)[:3]
    if unknown := ", ".join(set(chosen) - set(parts)):
        parser.error(f"No benchmark is called {unknown}. Choose from: {', '.join(parts)}.")
    versions = f"Python {platform.python_version()}, Numba {numba.__version__}"
    print(f"{processor()[1]}, {read_threads(None)} cores, {versions}")
    for name in chosen:
        print(f"\n{name}", flush=True)
        print_table(list(parts[name]()))
