"""A process that times calls of the public functions, in this checkout or in another."""

import compileall
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parents[2]
_SERVE = """
import json, sys, time
import sim
for name, arguments in map(json.loads, sys.stdin):
    wall, cpu = time.perf_counter(), time.process_time()
    getattr(sim, name)(**arguments)
    print(time.perf_counter() - wall, time.process_time() - cpu, flush=True)
"""


class Seconds(NamedTuple):
    wall: float
    cpu: float


def running_in(checkout: Path, **variables: str) -> dict:
    """The options of `subprocess` for a Python that imports this checkout, as pip installs it."""
    compileall.compile_dir(checkout / "sim", quiet=1)
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    return {"cwd": checkout, "env": os.environ | {"PYTHONPATH": path} | variables}


class Worker(subprocess.Popen):
    def __init__(self, checkout: Path = HERE) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        super().__init__([sys.executable, "-c", _SERVE], **pipes, **running_in(checkout))

    def start(self, function: str, arguments: dict) -> None:
        print(json.dumps([function, arguments]), file=self.stdin, flush=True)

    def seconds(self) -> Seconds:
        """Wait for the call that was started."""
        return Seconds(*map(float, self.stdout.readline().split()))

    def call(self, function: str, arguments: dict) -> Seconds:
        self.start(function, arguments)
        return self.seconds()
