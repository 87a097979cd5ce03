"""Pins a release: `python -m tests.release FOLDER`, with that release's `sim` on the path.

Pin each release once, in a new folder beside this file, and never write one anew.
"""

import json
import os
import sys
from pathlib import Path

import sim
from tests.release.results import CALLS, fingerprint
from tests.release.stored import RUNS
from tests.release.surface import surface


def _write(path, entries):
    lines = [f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


folder = Path(sys.argv[1])
folder.mkdir()
_write(folder / "surface.json", surface())
_write(folder / "results.json", {name: fingerprint(call()) for name, call in CALLS.items()})
for name, run in RUNS.items():
    if "seats" in run:  # A run records its files as they were named.
        run["seats"] = [seat.removeprefix(f"{Path.cwd()}{os.sep}") for seat in run["seats"]]
    sim.store(out=folder / name, seed=7, **run)
    (folder / name / "_lock").unlink()
