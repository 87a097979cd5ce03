"""Small runs, and ways to see that a folder is as it should be."""

import contextlib
import subprocess
import sys
import time

import pandas as pd

import sim

RUN = {"seats": "random", "seed": 5}


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_exact=True, check_index_type=True)
    assert found.attrs == expected.attrs


def three_parts(folder, **run):
    """300 deals: each extension adds a part."""
    for deals in (100, 200, 300):
        sim.store("hearts", folder, deals=deals, **RUN | run)
    return folder


def parts_in(folder):
    return sorted(folder.glob("part-*"))


def snapshot(folder):
    """Equal only if nothing in the folder was made, removed or written."""
    files = {p.name: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.iterdir()}
    return folder.stat().st_mtime_ns, files


def flip_a_bit(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 4
    path.write_bytes(data)


@contextlib.contextmanager
def command(*words, **options):
    """`queensim ...` in a process that does not outlive the block."""
    arguments = [sys.executable, "-m", "sim", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(arguments, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process=None):
    deadline = time.monotonic() + 120
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
