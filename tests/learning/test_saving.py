"""`train` loses neither its own net nor a file in its way."""

import os
import shutil
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.common.files import write_new
from sim.common.signals import tidy_on_signals
from sim.learning.trainer import Trainer
from sim.players.learned.net_file import read_net
from sim.players.learned.player import WEIGHTS
from sim.studies.compare import Duel
from tests.cli.command import as_json, queensim, refusal

TRAIN = "train hearts --deals 384 --confirm 40 --seed 1 --threads 1"
GOOD = (WEIGHTS / "fekete-macska.npz").read_bytes()
HOUSE = Path("house.npz")
STOPS = [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if os.name == "posix" else [])]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def usual_handlers():
    """Tests that run in the background inherit signals that are ignored."""
    usual = dict.fromkeys(STOPS, signal.SIG_DFL) | {signal.SIGINT: signal.default_int_handler}
    before = {stop: signal.signal(stop, handler) for stop, handler in usual.items()}
    yield
    for stop, handler in before.items():
        signal.signal(stop, handler)


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen after 256 deals of the next training."""

    def arrange(event):
        events = [event]

        def step(trainer, *given, usual=Trainer.step):
            if trainer.deals == 256 and events:
                events.pop()()
            usual(trainer, *given)

        monkeypatch.setattr(Trainer, "step", step)

    return arrange


def send(number):
    assert callable(signal.getsignal(number)), "This signal would end the tests."
    signal.raise_signal(number)


def train():
    return sim.train("hearts", deals=384, confirm=40, seed=1, threads=1)


def nets():
    """Each file here, with the deals that it was trained on."""
    return {
        path.name: "good" if path.read_bytes() == GOOD else read_net(path).training["deals"]
        for path in Path().iterdir()
    }


def test_a_finished_training_replaces_a_net():
    HOUSE.write_bytes(GOOD)
    HOUSE.chmod(0o600)
    mode = HOUSE.stat().st_mode
    assert as_json(f"{TRAIN} --out house.npz")["file"] == "house.npz"
    assert nets() == {"house.npz": 384} and HOUSE.stat().st_mode == mode
    for content in (GOOD, b""):
        HOUSE.write_bytes(content)
        assert train().save(HOUSE) == HOUSE and nets() == {"house.npz": 384}


@pytest.mark.parametrize("stop", STOPS)
def test_an_interrupted_command_keeps_both_nets(stop, meanwhile):
    HOUSE.write_bytes(GOOD)
    meanwhile(lambda: send(stop))
    code, out, err = queensim(f"{TRAIN} --out house.npz")
    assert nets() == {"house.npz": "good", "house-2.npz": 256}
    assert code == 128 + stop and "Saved as house-2.npz" in out and "house.npz is kept" in err


@pytest.mark.parametrize("stop", STOPS[:2])
def test_an_interrupted_call_keeps_both_nets(stop, meanwhile):
    HOUSE.write_bytes(GOOD)
    meanwhile(lambda: send(stop))
    with pytest.warns(UserWarning, match="Stopped after 256 deals"):
        found = train()
    with pytest.warns(UserWarning, match="saved as house-2.npz"):
        assert found.save(HOUSE) == Path("house-2.npz")
    assert found.save("free.npz") == Path("free.npz")
    assert nets() == {"house.npz": "good", "house-2.npz": 256, "free.npz": 256}
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize(("stop", "files"), [(False, ["house"]), (True, ["house", "house-2"])])
def test_a_training_that_did_harm_gives_its_start_back(stop, files, meanwhile, monkeypatch):
    monkeypatch.setattr("sim.learning.trainer._POLICY_RATE", 1e8)
    HOUSE.write_bytes(GOOD)
    start = read_net(HOUSE)
    meanwhile(lambda: stop and send(signal.SIGINT))
    _, out, _ = queensim(f"{TRAIN} --start house.npz --out house.npz")
    assert "The start is better than the new net" in out and "the start is kept" in out
    assert {path.stem: read_net(path) for path in Path().iterdir()} == dict.fromkeys(files, start)


def test_a_signal_that_is_delivered_twice_interrupts_once():
    with tidy_on_signals() as signals:
        with pytest.raises(KeyboardInterrupt):
            send(signal.SIGTERM)
        send(signal.SIGTERM)
    assert signals == [signal.SIGTERM]


def test_a_second_ctrl_c_costs_only_the_confirmation(meanwhile, monkeypatch):
    def impatient():
        monkeypatch.setattr(Duel, "play", lambda *_: send(signal.SIGINT))
        send(signal.SIGINT)

    HOUSE.write_bytes(GOOD)
    meanwhile(impatient)
    code, _, err = queensim(f"{TRAIN} --out house.npz")
    assert code == 130 and "saved as house-2.npz" in err
    assert nets() == {"house.npz": "good", "house-2.npz": 256}


def test_a_fault_leaves_the_player_so_far(meanwhile):
    def fault():
        raise sim.SimError("The opponent revoked.")

    meanwhile(fault)
    assert "saved as trained.npz" in refusal(TRAIN)
    assert nets() == {"trained.npz": 256}


@pytest.mark.parametrize(
    ("out", "old", "name"),
    [
        ("", False, "trained"),
        ("--out house.npz", False, "house"),
        ("--out house.npz", True, "house"),
    ],
)
def test_another_training_that_ends_first_keeps_its_net(out, old, name, meanwhile):
    if old:
        shutil.copy(WEIGHTS / "pikk-dama.npz", HOUSE)
    meanwhile(lambda: Path(f"{name}.npz").write_bytes(GOOD))
    assert as_json(f"{TRAIN} {out}")["file"] == f"{name}-2.npz"
    assert nets() == {f"{name}.npz": "good", f"{name}-2.npz": 384}


def test_writers_at_the_same_moment_get_a_name_each():
    contents = [bytes([number]) for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda content: write_new(HOUSE, content), contents))
    assert [path.read_bytes() for path in paths] == contents


@pytest.mark.parametrize("size", [10, 200_000])
def test_a_file_that_is_no_net_is_refused_before_training(size, monkeypatch):
    found = train()
    np.savez("results.npz", header=np.arange(size, dtype=float))
    mine = Path("results.npz").read_bytes()
    monkeypatch.delattr(Trainer, "step")
    assert "is not a net" in refusal(f"{TRAIN} --out results.npz")
    with pytest.raises(sim.SimError, match="is not a net"):
        found.save("results.npz")
    assert os.listdir() == ["results.npz"] and Path("results.npz").read_bytes() == mine


def test_a_place_that_will_not_do_is_refused_before_training(monkeypatch):
    monkeypatch.delattr(Trainer, "step")
    Path("folder.npz").mkdir()
    assert "is not a net" in refusal(f"{TRAIN} --out folder.npz")
    assert "cannot be written" in refusal(f"{TRAIN} --out {'x' * 300}/net.npz")
    sim.store("hearts", "run", deals=4, seats="careful", seed=1, threads=1)
    assert "inside the stored run" in refusal(f"{TRAIN} --out run/net.npz")
    HOUSE.write_bytes(GOOD)
    HOUSE.chmod(0o444)
    if not os.access(HOUSE, os.W_OK):  # An administrator may write anything.
        assert "read-only" in refusal(f"{TRAIN} --out house.npz")


def test_the_net_outlives_its_folder(meanwhile, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    Path("nets").mkdir()
    meanwhile(Path("nets").rmdir)
    message = refusal(f"{TRAIN} --out nets/house.npz")
    (saved,) = tmp_path.glob("*/*.npz")
    assert str(saved) in message and read_net(saved).training["deals"] == 384
