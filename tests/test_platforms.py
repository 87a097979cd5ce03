"""What differs between systems, installs and versions of Numba. Most is acted out on any system."""

import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import portalocker
import pytest

import sim
from sim.common import files, machine
from sim.common.text import command_line
from sim.compiler.cache import processor
from sim.kit import CLUBS, HEARTS, explain, highest, lowest, strategy
from sim.report.folder import Folder
from sim.runs.job import Job
from sim.strategies.backends.fingerprint import Fingerprint
from sim.strategies.packing import pack
from tests.storage.support import RUN, assert_same, command

ROOT = Path(__file__).parent.parent


@pytest.fixture
def hold(monkeypatch):
    """Opens a file as another program would. Off Windows, its refusal to rename is acted out."""
    monkeypatch.setattr(files, "PATIENCE", 0.1)
    held, real = [], os.replace

    def replace(old, new):
        if any(file.name == str(new) and not file.closed for file in held):
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = 5
            raise error
        real(old, new)

    if os.name != "nt":
        monkeypatch.setattr(os, "replace", replace)
    yield lambda path: held.append(path.open("rb")) or held[-1]
    for file in held:
        file.close()


def test_a_reader_of_the_manifest_does_not_end_the_run(tmp_path, monkeypatch, hold):
    monkeypatch.setattr("sim.storage.folder.FEWEST_ROWS", 1)
    monkeypatch.setattr("sim.storage.folder._MANIFEST_EVERY", -1)
    monkeypatch.setattr(Job, "chunk_size", 100)
    real, readers = sim.storage.folder._Writer.add, []

    def add(writer, piece):
        if not readers:
            readers.append(hold(tmp_path / "_manifest.json"))
        real(writer, piece)
        if piece.part.stop == 500:  # It lets go only while the last note waits for it.
            monkeypatch.setattr(files, "PATIENCE", 60)
            threading.Timer(0.1, readers[0].close).start()

    monkeypatch.setattr("sim.storage.folder._Writer.add", add)
    sim.store("hearts", tmp_path, deals=500, **RUN)
    assert_same(sim.load(tmp_path), sim.simulate("hearts", 500, **RUN))
    assert json.loads((tmp_path / "_manifest.json").read_text())["done"] == [[0, 500]]


@pytest.mark.parametrize(("out", "held"), [("run", "run/_manifest.json"), ("run.csv", "run.csv")])
def test_a_file_that_stays_open_is_named(tmp_path, hold, out, held):
    sim.store("hearts", tmp_path / out, deals=10, **RUN)
    reader = hold(tmp_path / held)
    with pytest.raises(sim.SimError, match=f"{Path(held).name} is open in another program"):
        sim.store("hearts", tmp_path / out, deals=20, **RUN)
    reader.close()
    assert sim.store("hearts", tmp_path / out, deals=20, **RUN)["n"].max() == 20


@pytest.mark.parametrize("name", ["b.csv", "stale.csv"])
def test_a_report_is_not_half_replaced(tmp_path, hold, name):
    Folder(tmp_path).write(dict.fromkeys(["a.csv", "b.csv", "stale.csv"], b"old"))
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    hold(tmp_path / name)
    with pytest.raises(sim.SimError, match=f"{name} is open in another program.*Close it"):
        Folder(tmp_path).write(dict.fromkeys(["a.csv", "b.csv"], b"new"))
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_an_unwritable_folder_is_not_left_to_tempfile(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "touch", refuse)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: pytest.fail("It would hang."))
    with pytest.raises(sim.SimError, match="Access is denied"):
        sim.store("hearts", tmp_path / "run.csv", deals=10, **RUN)
    with pytest.raises(sim.SimError, match="Access is denied"):
        Folder(tmp_path).check(["a.csv"])


def test_a_disk_without_locks(tmp_path, monkeypatch):
    def refuse(*_):
        raise portalocker.LockException(OSError(errno.ENOLCK, "No locks available"))

    monkeypatch.setattr(portalocker, "lock", refuse)
    with pytest.warns(UserWarning, match="cannot be locked.*No locks available"):
        sim.store("hearts", tmp_path, deals=10, **RUN)
    assert len(sim.load(tmp_path)) == 10


def test_a_mac_flushes_the_drive_where_it_can(tmp_path, monkeypatch):
    fcntl, asked = pytest.importorskip("fcntl"), []

    def unable(_, order):
        asked.append(order)
        raise OSError(errno.ENOTSUP, "Not supported")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", unable)
    with files.replacing(tmp_path / "file") as file:
        file.write(b"kept")
    assert (asked, (tmp_path / "file").read_bytes()) == ([51], b"kept")


@pytest.mark.parametrize(
    ("own", "limit"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/7/step", "jobs/7/memory.max"),
        ("5:cpu,cpuacct:/docker/a\n4:memory:/docker/a", "memory/memory.limit_in_bytes"),
    ],
)
def test_a_containers_memory_limit(tmp_path, monkeypatch, own, limit):
    (tmp_path / "jobs/7/step").mkdir(parents=True)
    (tmp_path / "memory").mkdir()
    for name, text in {"own": own, "jobs/7/step/memory.max": "max", limit: "100000000"}.items():
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    with pytest.raises(sim.SimError, match="GB of memory"):
        sim.simulate("hearts", 10**7)


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("5:cpu:/a", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("5:cpu:/a", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_containers_cores(tmp_path, monkeypatch, own, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert machine.cores.__wrapped__() == expected


@pytest.mark.slow
def test_a_pipe_keeps_the_suit_signs():
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    script = "from sim.cli import main; main(['run', 'hearts', '--seats', '\\u2660x'])"
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | ascii_only, capture_output=True
    )
    assert "♠x" in done.stderr.decode()
    with command("games", "fekete-dama", env=os.environ | ascii_only) as process:
        assert "Fekete dáma" in process.communicate()[0]


WORDS = ["--seats", r"C:\my bots\a.py:x:y=1,z=2", "--given", "0: !QS; 1: hearts<3", r"C:\a.pbn"]


def test_a_command_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line([*WORDS, "--totals=1,2", "$(x)`.py"]) == (
        r'--seats "C:\my bots\a.py:x:y=1,z=2" --given "0: !QS; 1: hearts<3" C:\a.pbn '
        '"--totals=1,2" "`$(x)``.py"'
    )


def test_the_shell_gives_a_commands_words_back(tmp_path):
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = command_line([sys.executable, "echo.py", *WORDS, "a&b|c>d", ""])
    echoed = subprocess.check_output(line, shell=True, cwd=tmp_path)
    assert json.loads(echoed) == [*WORDS, "a&b|c>d", ""]


def test_a_path_travels_to_any_system(tmp_path):
    packed = pack({"file": tmp_path})
    assert type(tmp_path).__name__.encode() not in packed
    assert pickle.loads(packed) == {"file": tmp_path}


def test_a_generator_holds_no_is():
    @strategy
    def wary(view):
        held = (view.hand & suit for suit in (CLUBS, HEARTS))
        if any(each for each in held) and all(len(view.hand) > n for n in tuple(n for n in (1, 2))):
            return highest(view.legal)
        return lowest(view.legal)

    assert not Fingerprint(wary, lambda x: x is None).tests_identity
    assert Fingerprint(lambda x: x is True).tests_identity
    assert "vector" in str(explain(wary, "pikk-dama"))


def test_the_processor_is_the_one_that_numba_compiles_for():
    registry = pytest.importorskip("numba.core.registry")
    assert processor() == registry.cpu_target.target_context.codegen().magic_tuple()


LATER_NUMBA = """
import sys, numba
numba.njit(lambda: 1)()
del numba.core.caching.NullCache
import ctypes, sim
from sim.compiler.internals import compile_kernel
print(sim.simulate("find-queen", 50, seed=1)["draws"].sum())
kernel = compile_kernel(lambda a, b, c, d: a + d, "sum")
print(ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(kernel.address)(1, 2, 3, 4))
"""


@pytest.mark.slow
def test_a_numba_that_lacks_our_private_names():
    draws, added = subprocess.check_output(
        [sys.executable, "-c", LATER_NUMBA], cwd=ROOT, text=True
    ).splitlines()
    assert (int(draws), added) == (sim.simulate("find-queen", 50, seed=1)["draws"].sum(), "5")


@pytest.mark.slow
def test_it_runs_from_an_archive(tmp_path):
    package = Path(sim.__file__).parent
    with zipfile.ZipFile(tmp_path / "queensim.zip", "w") as archive:
        for file in (each for each in package.rglob("*") if "__pycache__" not in each.parts):
            archive.write(file, file.relative_to(package.parent))
    script = """
import sys; sys.path.insert(0, "queensim.zip")
from sim.cli import main
from sim.players.learned.player import _read_shipped
from sim.report.experiments.reading import read_experiment
assert ".zip" in main.__code__.co_filename and read_experiment().items
assert _read_shipped("house/dama-3")
main(["report", "a.toml", "--deals", "100"])
"""
    (tmp_path / "a.toml").write_text('games = "hearts"\nstrategies = "expert"\nchart = ["moons"]')
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "queensim-report/moons.svg").is_file()


@pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="It needs make.")
def test_make_with_an_old_python(tmp_path):
    def make(python):
        words = ["make", "-f", ROOT / "Makefile", "report", f"PYTHON={python}", "VENV=venv"]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    def script(path, text):
        (path := tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    (tmp_path / "pyproject.toml").touch()
    refused = make(script("old", "exit 1"))
    assert refused.returncode and "needs Python 3.11" in refused.stderr
    assert "make report PYTHON=" in refused.stderr and not (tmp_path / "venv").exists()
    script("venv/bin/python", "exit 1"), script("venv/pyvenv.cfg", "")  # As an old one left it.
    assert "-m venv --clear venv" in make(script("new", 'echo "$@"')).stdout
