"""Real `dask scheduler` and `dask worker` processes, on loopback and without a dashboard."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sim
from tests.storage.support import wait_until

_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Under Wine, the scheduler may learn of a killed worker only by its silence, after minutes.
_PATIENCE = {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "45s"} if os.name == "nt" else {}


class Farm(contextlib.ExitStack):
    """Its processes start in an empty folder, where they can import `sim` and nothing of ours."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []
        shutil.copytree(Path(sim.__file__).parent, folder / "path" / "sim")

    def _start(self, *words):
        log = self.enter_context((self.folder / "log").open("a"))
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *_LOCAL],
            cwd=self.folder,
            env=os.environ | _PATIENCE | {"PYTHONPATH": str(self.folder / "path")},
            stdout=log,
            stderr=log,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def start(self):
        from distributed import Client

        note = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", note.name)
        wait_until(lambda: note.exists() and note.read_text().endswith("}"), self.scheduler)
        self.address = json.loads(note.read_text())["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False, timeout=5))
        return self

    def hire(self, count):
        """Have this many workers, of two threads each."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            options = ["--nthreads", "2", "--no-nanny", "--local-directory", "scratch"]
            self.workers.append(self._start("worker", self.address, *options))
        wait_until(lambda: len(self.client.nthreads()) == count)
        return self


def _farm(folder):
    pytest.importorskip("distributed")
    with Farm(folder) as farm:
        yield farm.start()


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    yield from _farm(tmp_path_factory.mktemp("farm"))


@pytest.fixture
def farm(_shared):
    """A cluster of two workers."""
    return _shared.hire(2)


@pytest.fixture
def empty_farm(tmp_path_factory):
    """A scheduler of the test's own, without workers."""
    yield from _farm(tmp_path_factory.mktemp("empty"))
