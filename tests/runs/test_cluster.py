"""A cluster gives the local results bit for bit, or a clear error."""

import contextlib
import importlib
import itertools
import logging
import os
import shutil
import socket
import subprocess
import sys
import time
import types

import pandas as pd
import pytest

import sim
from sim.common import files
from sim.kit import lowest, strategy
from sim.players.learned.player import WEIGHTS
from sim.runs import remote
from sim.runs.cluster import open_cluster
from sim.runs.job import make_job
from sim.runs.runners import chunks_of
from sim.storage import folder
from sim.strategies.packing import pack
from tests.storage.support import RUN, assert_same, parts_in, wait_until

FILES = {
    "far_words.py": """
import functools, threading
import far_more
from sim.kit import *

UNUSED = threading.Lock()
FAVOURITE = SPADES

def pick(legal):
    return far_more.top(prefer(legal, FAVOURITE))

class Taste:
    def of(self, legal):
        return lowest(legal)

@functools.cache
def taste():
    return Taste()
""",
    "far_more.py": """
import far_words
from sim.kit import highest

def top(legal):
    return highest(legal)
""",
    "far_players.py": """
import far_words
from far_words import taste
from sim.kit import *

@strategy
def swift(view, early=Param(3, 0, 13)):
    return where(view.trick_number < early, far_words.pick(view.legal), lowest(view.legal))

@strategy
def branchy(view):
    if view.trick_number < 4:
        return far_words.pick(view.legal)
    return lowest(view.legal)

@strategy(compile=False)
def plain(view):
    return taste().of(view.legal)
""",
}
SCRIPT = """
import sys
import sim
from sim.kit import *

def helper(legal):
    return highest(prefer(legal, HEARTS))

@strategy
def mine(view):
    return helper(view.legal)

run = dict(seats=[mine, "random", "random", "random"], seed=5)
far = sim.simulate("hearts", 1000, scheduler=sys.argv[1], **run)
print(far.equals(sim.simulate("hearts", 1000, **run)))
"""
ANY_THREAD = types.SimpleNamespace(one_thread=False)


@pytest.fixture
def own_files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    yield tmp_path
    for name in FILES:
        sys.modules.pop(name.removesuffix(".py"), None)


@pytest.mark.slow
def test_runs_equal_the_local_ones(farm):
    for play, game, size, run in [
        (sim.simulate, "hearts", 600_000, RUN),
        (sim.simulate, "hearts", 1000, RUN | {"given": ["0: QS spades=3"]}),
        (sim.summarize, "hearts", 600_000, RUN),
        (sim.matches, "hearts", 40_000, RUN),
        (sim.simulate, "find-queen", 1000, {"seed": 5}),
    ]:
        assert_same(play(game, size, scheduler=farm.client, **run), play(game, size, **run))
    spades = {"spades": lambda seat: len(seat.hand & sim.kit.SPADES)}
    asked = RUN | {"per": "seat", "by": spades, "deals": 300_000}
    there = sim.measure("hearts", "score / 3", scheduler=farm.client, **asked)
    assert_same(there, sim.measure("hearts", "score / 3", **asked))
    assert farm.client.status == "running"
    wait_until(lambda: not farm.client.who_has())


@pytest.mark.slow
def test_a_what_if_equals_the_local_one(farm):
    maxim = RUN | {"choose": lambda view: view.beating, "by": "position", "deals": 300_000}
    maxim |= {"seat": 1, "totals": [80, 60, 55, 40]}
    there = sim.what_if("hearts", scheduler=farm.client, **maxim)
    assert_same(there, sim.what_if("hearts", **maxim))


@pytest.mark.slow
def test_a_net_goes_to_workers_that_lack_its_file(farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(WEIGHTS / "fekete-macska.npz", "house.npz")
    run = {"seats": ["house.npz", "learned"] * 2, "seed": 5}
    far = sim.simulate("hearts", 500, scheduler=farm.client, **run)
    assert_same(far, sim.simulate("hearts", 500, **run))


@pytest.mark.slow
def test_studies_equal_the_local_ones(farm, own_files):
    swift = f"{own_files / 'far_players.py'}:swift"

    def studies(**where):
        run = {"deals": 500, "seed": 5, **where}
        found = sim.compare("hearts", swift, "random", **run)
        tuned = sim.tune("hearts", swift, "random", generations=2, confirm=500, **run)
        league = sim.tournament("hearts", [swift, "random", "lowest"], **run)
        swept = sim.sweep("hearts", {"early": [1, 9]}, swift, "random", **run)
        frames = [frame for each in (tuned, league, swept) for frame in each._frames().values()]
        assert len(frames) >= 3
        return (found.advantage, found.se, found.low, found.high), frames

    (far, far_frames), (near, near_frames) = studies(scheduler=farm.address), studies()
    assert far == near
    for one, other in zip(far_frames, near_frames, strict=True):
        assert_same(one, other)


@pytest.mark.parametrize("named", ["by its file", "by import"])
@pytest.mark.slow
def test_strategies_travel_with_their_helpers(farm, own_files, monkeypatch, named):
    names = ["swift", "branchy", "plain"]
    if named == "by import":
        monkeypatch.syspath_prepend(own_files)
        seats = [getattr(importlib.import_module("far_players"), name) for name in names]
    else:
        seats = [f"{own_files / 'far_players.py'}:{name}" for name in names]
    run = {"seats": [*seats, "random"], "seed": 5}
    far = sim.simulate("hearts", 130, scheduler=farm.client, **run)
    assert_same(far, sim.simulate("hearts", 130, **run))


@pytest.mark.slow
def test_a_strategy_travels_from_a_script(farm, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    words = [sys.executable, tmp_path / "script.py", farm.address]
    ran = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert (ran.stdout, ran.stderr) == ("True\n", "")


def test_built_in_strategies_travel_by_name():
    job = make_job("hearts", seats=["expert", "careful", "random", "lowest"])
    assert b"cloudpickle" not in pack(job)


@pytest.mark.slow
def test_a_strategys_fault_reads_as_it_does_locally(farm, tmp_path):
    (tmp_path / "bad.py").write_text(
        "from sim.kit import *\n@strategy(compile=False)\ndef bad(view):\n    return 1 / 0\n"
    )
    messages = []
    for scheduler in (None, farm.client):
        with pytest.raises(sim.SimError, match="return 1 / 0") as raised:
            sim.simulate("hearts", 200, seats=tmp_path / "bad.py", seed=5, scheduler=scheduler)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]


@pytest.mark.slow
def test_a_fault_on_workers_alone_says_so(farm):
    home = os.getpid()

    @strategy(compile=False)
    def homebody(view):
        assert os.getpid() == home
        return lowest(view.legal)

    with pytest.raises(sim.SimError, match="not on this machine: Strategy homebody raised"):
        sim.simulate("hearts", 2, seats=homebody, scheduler=farm.client)


@pytest.mark.slow
def test_a_strategy_that_cannot_travel(farm):
    with open(os.devnull, "w") as log:

        @strategy(compile=False)
        def chatty(view):
            log.write("hello")
            return lowest(view.legal)

        with pytest.raises(sim.SimError, match="chatty cannot be sent"):
            sim.simulate("hearts", 2, seats=chatty, scheduler=farm.client)


@pytest.mark.parametrize("one_thread", [True, False])
@pytest.mark.slow
def test_plain_python_has_a_worker_to_itself(farm, one_thread):
    def work(task, first, count):
        start = time.monotonic()
        time.sleep(0.1)
        return os.getpid(), start, time.monotonic()

    with open_cluster(farm.client) as runner:
        task = types.SimpleNamespace(one_thread=one_thread)
        spans = sorted(runner.map(work, task, chunks_of(12, 1)))
    overlaps = [a[0] == b[0] and b[1] < a[2] for a, b in itertools.pairwise(spans)]
    assert any(overlaps) != one_thread


@pytest.mark.slow
def test_few_chunks_are_in_flight_and_closing_calls_them_off(farm):
    asked = itertools.count()
    endless = ((at, 1) for at in asked)
    with open_cluster(farm.client) as runner:
        results = runner.map(lambda task, first, count: first, ANY_THREAD, endless)
        with contextlib.closing(results):
            assert list(itertools.islice(results, 50)) == list(range(50))
    assert next(asked) <= 50 + 10
    wait_until(lambda: not farm.client.who_has())


@pytest.mark.slow
def test_a_worker_dies_in_mid_run(farm, tmp_path, monkeypatch):
    def add_then_kill(writer, piece):
        add(writer, piece)
        if not piece.part.first:
            farm.workers[0].kill()
            farm.workers[0].wait()

    sim.store("hearts", tmp_path / "near", deals=4_000_000, **RUN)
    add = folder._Writer.add
    monkeypatch.setattr(folder._Writer, "add", add_then_kill)
    far = sim.store("hearts", tmp_path / "far", deals=4_000_000, scheduler=farm.address, **RUN)
    assert len(farm.client.nthreads()) == 1
    assert_same(far, sim.load(tmp_path / "near", summary=True))
    for one, other in zip(parts_in(tmp_path / "far"), parts_in(tmp_path / "near"), strict=True):
        assert one.read_bytes() == other.read_bytes()


@pytest.mark.slow
def test_large_work_outlives_every_worker(farm):
    task = types.SimpleNamespace(one_thread=False, table=bytes(range(256)) * 1000)
    with open_cluster(farm.client) as runner:
        results = runner.map(lambda task, at, _: task.table[at], task, chunks_of(40, 1))
        found = [next(results)]
        for worker in farm.workers:
            worker.kill()
            worker.wait()
        farm.hire(2)
        assert [*found, *results] == list(range(40))


@pytest.mark.slow
def test_a_worker_with_another_version(farm, tmp_path):
    def claim(version):
        sim.__version__ = version

    worker = min(farm.client.nthreads())
    farm.client.run(claim, "0.0.1", workers=[worker])
    try:
        with pytest.raises(sim.SimError, match=f"{worker} has queensim 0.0.1 .* this machine has"):
            sim.store("hearts", tmp_path / "run", deals=10, scheduler=farm.client, **RUN)
    finally:
        farm.client.run(claim, sim.__version__)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_worker_without_queensim(farm):
    def hide(hidden):
        if hidden:
            sys.modules["kept"] = importlib.import_module("sim.runs.remote")
            sys.modules["sim.runs.remote"] = None
        else:
            sys.modules["sim.runs.remote"] = sys.modules.pop("kept")

    worker = min(farm.client.nthreads())
    farm.client.run(hide, True, workers=[worker])
    try:
        with pytest.raises(sim.SimError, match=f"{worker} has no queensim"):
            sim.summarize("hearts", 10, scheduler=farm.client, **RUN)
    finally:
        farm.client.run(hide, False, workers=[worker])


def test_a_worker_that_joins_late_is_checked_too():
    assert "this machine has queensim 99" in remote.play_chunk("queensim 99", b"", 0, 1)


def _lose_the_scheduler(farm, runner):
    if "WINEPREFIX" in os.environ and os.name == "nt":
        pytest.skip("Wine may keep a killed process's connections open for ever.")
    results = runner.map(lambda *_: time.sleep(0.05), ANY_THREAD, chunks_of(10**6, 1))
    next(results)
    farm.scheduler.kill()
    with pytest.raises(sim.SimError, match="scheduler was lost"):
        list(results)


@pytest.mark.slow
def test_a_scheduler_without_workers_and_then_none_at_all(empty_farm, monkeypatch, caplog):
    monkeypatch.setattr("sim.runs.cluster._FIRST_WORKER_WAIT", 0.2)
    with pytest.raises(sim.SimError, match=f"dask worker {empty_farm.address}"):
        sim.summarize("hearts", 10, scheduler=empty_farm.address, **RUN)
    empty_farm.hire(1).client.close()
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    with open_cluster(empty_farm.address) as runner:
        _lose_the_scheduler(empty_farm, runner)
    assert "Traceback" not in caplog.text


@pytest.mark.slow
def test_a_users_own_client_loses_its_scheduler(empty_farm):
    with open_cluster(empty_farm.hire(1).client) as runner:
        _lose_the_scheduler(empty_farm, runner)


def test_an_unreachable_scheduler(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("sim.runs.cluster._CONNECT_WAIT", 0.3)
    with socket.socket() as held:  # Ours, and not listening.
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(sim.SimError, match=f"No Dask scheduler answers at {address}"):
            sim.summarize("hearts", 10, scheduler=address, **RUN)


@pytest.mark.parametrize("scheduler", ["", "no port", 8786, True, pd.Series([1])])
def test_what_is_no_address(scheduler):
    pytest.importorskip("distributed")
    with pytest.raises(sim.SimError, match="scheduler must be"):
        sim.summarize("hearts", 10, scheduler=scheduler, **RUN)


def test_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(sim.SimError, match=r'pip install "\.\[cluster\]"'):
        sim.summarize("hearts", 10, scheduler="any", **RUN)


@pytest.mark.slow
def test_a_batch_strategy_travels_with_its_weights(farm):
    worth = list(range(52, 0, -1))

    @strategy(batch=True)
    def net(views):
        return (views.legal * (worth + views.random(2)[:, 1:] * views.beating * 9)).argmax(axis=1)

    run = {"seats": [net, "lowest", net, "random"], "seed": 1}
    here = sim.simulate("hearts", 500, **run)
    assert here.equals(sim.simulate("hearts", 500, **run, scheduler=farm.client))


def _local_cluster(tmp_path, **options):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        processes=False,
        threads_per_worker=1,
        local_directory=tmp_path,
        **{"protocol": "tcp://"} | options,
    )


@pytest.mark.slow
def test_an_adaptive_cluster_starts_from_no_workers_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.runs.cluster._RECOUNT_EVERY", 0.05)
    monkeypatch.setattr("sim.runs.cluster._NEW_WORKER_WAIT", 5)
    with _local_cluster(tmp_path, n_workers=0) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        with open_cluster(cluster) as runner:
            wait_until(lambda: not cluster.scheduler.workers)  # As while a strategy compiles.
            assert list(runner.map(lambda _, at, __: at, ANY_THREAD, chunks_of(3, 1))) == [0, 1, 2]
        far = sim.simulate("hearts", 500, scheduler=cluster, **RUN)
    assert_same(far, sim.simulate("hearts", 500, threads=1, **RUN))
    with pytest.raises(sim.SimError, match="cluster is closed"):
        sim.simulate("hearts", 500, scheduler=cluster, **RUN)


@pytest.mark.slow
def test_a_cluster_object_gets_time_for_the_workers_that_it_plans(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.runs.cluster._FIRST_WORKER_WAIT", 0.1)
    monkeypatch.setattr("sim.runs.cluster._PLANNED_WORKER_WAIT", 0.3)
    with _local_cluster(tmp_path, n_workers=0) as cluster:
        with pytest.raises(sim.SimError, match=r"0\.1 seconds\. Start some"):
            sim.simulate("hearts", 5, scheduler=cluster, **RUN)
        monkeypatch.setattr(type(cluster), "plan", {"in a queue"})
        with pytest.raises(sim.SimError, match=r"0\.3 seconds\. Its cluster has asked"):
            sim.simulate("hearts", 5, scheduler=cluster, **RUN)


@pytest.mark.skipif(not shutil.which("openssl"), reason="It needs openssl for a certificate.")
@pytest.mark.slow
def test_a_cluster_object_with_tls(tmp_path):
    key, cert = str(tmp_path / "key.pem"), str(tmp_path / "cert.pem")
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*request, "-keyout", key, "-out", cert], check=True, capture_output=True)
    roles = "client", "scheduler", "worker"
    security = pytest.importorskip("distributed").Security(
        require_encryption=True,
        tls_ca_file=cert,
        **{f"tls_{role}_key": key for role in roles},
        **{f"tls_{role}_cert": cert for role in roles},
    )
    with _local_cluster(tmp_path, n_workers=1, protocol="tls://", security=security) as cluster:
        assert cluster.scheduler_address.startswith("tls://127.0.0.1:")
        for _ in range(2):  # A run leaves the cluster open.
            far = sim.simulate("hearts", 500, scheduler=cluster, **RUN)
    assert_same(far, sim.simulate("hearts", 500, threads=1, **RUN))


@pytest.mark.parametrize("name", ["expert/fitted.toml", "learned/weights/pikk-dama.npz"])
def test_a_worker_with_other_weights(name, tmp_path, monkeypatch):
    ours = remote.build()
    shutil.copytree(sim.__path__[0], tmp_path / "sim", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(files, "own_file", (tmp_path / "sim").joinpath)
    monkeypatch.setattr(remote, "source_hash", files.source_hash.__wrapped__)
    assert remote.build() == ours
    with (tmp_path / "sim" / "players" / name).open("ab") as file:
        file.write(b"#")
    assert "results could differ" in remote.play_chunk(ours, b"", 0, 1)
