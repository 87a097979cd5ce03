"""An edit always takes effect, and compiled code is kept where it can be."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sim
from sim.compiler.cache import folder
from sim.kit import explain, named

HELPER = "from sim.kit import *\n\ndef choose(cards):\n    return {}(cards)\n"
BODIES = {
    "plain": "return helper.choose(view.legal)",
    "loop": "return [helper.choose(view.legal) for _ in view.legal][0]",
}
FILE = "from sim.kit import *\nimport helper\n\n@strategy\ndef mine(view):\n    {}\n"


def scores(player):
    return sim.simulate("pikk-dama", 200, seats=player, seed=1).filter(like="score")


@pytest.mark.parametrize("body", BODIES)
def test_an_edit_to_a_files_helper(tmp_path, body):
    (tmp_path / "mine.py").write_text(FILE.format(BODIES[body]))
    versions = set()
    for word in ("lowest", "highest"):
        (tmp_path / "helper.py").write_text(HELPER.format(word))
        assert explain(str(tmp_path / "mine.py"), "pikk-dama").startswith("play: vector")
        assert scores(str(tmp_path / "mine.py")).equals(scores(word))
        frame = sim.simulate("pikk-dama", 1, seats=tmp_path / "mine.py")
        versions.add(frame.attrs["strategies"][0]["version"])
    assert len(versions) == 2


def test_an_edit_to_a_helper_that_the_process_has_imported(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(FILE.format(BODIES["plain"]))
    (tmp_path / "helper.py").write_text(HELPER.format("lowest"))
    monkeypatch.syspath_prepend(tmp_path)
    imported = importlib.import_module("helper")
    try:
        (tmp_path / "helper.py").write_text(HELPER.format("highest"))
        assert scores(tmp_path / "mine.py").equals(scores("highest"))
    finally:
        assert sys.modules.pop("helper") is imported


def test_a_file_with_a_dataclass(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from __future__ import annotations\nimport dataclasses\nfrom sim.kit import *\n"
        "@dataclasses.dataclass\nclass Settings:\n    n: int = 3\n"
        "@strategy\ndef mine(view):\n    return lowest(view.legal)\n"
    )
    assert scores(tmp_path / "mine.py").equals(scores("lowest"))


def test_a_notebook_cell_that_changes_only_a_global():
    cells = {"__name__": "__main__"}
    exec("from sim.kit import *\nHIGH = 0", cells)
    code = "def cell(view): return where(HIGH, highest(view.legal), lowest(view.legal))"
    exec("@strategy\n" + code, cells)
    assert scores(cells["cell"]).equals(scores("lowest"))
    exec("HIGH = 1", cells)
    assert scores("cell").equals(scores("highest"))


@pytest.mark.parametrize("owner", ["types.ModuleType('settings')", "lambda: None"])
def test_an_edit_to_an_attribute_that_only_a_helper_names(owner):
    cells = {"__name__": "__main__"}
    code = f"""
import types
from sim.kit import *
owner = {owner}
def wants_high(thing): return thing.high
@strategy
def cell(view): return where(wants_high(owner), highest(view.legal), lowest(view.legal))
"""
    exec(code, cells)
    for cells["owner"].high, same in ((0, "lowest"), (1, "highest")):
        assert scores(cells["cell"]).equals(scores(same))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    text = "from sim.kit import *\n@strategy\ndef óvatos(view, n=Param(1, 0, 5)):  # dáma\n"
    text += "    return lowest(view.legal)\n@strategy\ndef other(view):\n    return QS\n"
    path = tmp_path / "my bots.py"
    path.write_text(text, encoding, newline="\r\n")
    assert str(named(f"{path}:ovatos:n=2")) == f"{path}:óvatos:n=2"
    with pytest.raises(sim.SimError, match=r"defines other, óvatos\. Name one"):
        named(str(path))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = (", "Syntax error at .*line 1"),
        ("\n1 / 0", "line 2 .*ZeroDivision"),
        ("", "no strategy"),
        (
            "import sim\nfrom sim.kit import *\n@strategy\ndef mine(view): return QS\n"
            "sim.simulate('pikk-dama', 1, seats=mine)",
            "line 5(.|\n)*__main__",
        ),
    ],
)
def test_a_broken_file(tmp_path, text, expected):
    (tmp_path / "bad.py").write_text(text)
    with pytest.raises(sim.SimError, match=expected):
        named(str(tmp_path / "bad.py"))


@pytest.mark.slow
def test_the_cache_between_processes(tmp_path):
    if folder().exists():  # A start from what is compiled already saves time.
        shutil.copytree(folder(), tmp_path / "cache", ignore=shutil.ignore_patterns("tmp*"))
    unlike_any_there = FILE.format(BODIES["loop"]).replace("def mine", "def only_here")
    (tmp_path / "mine.py").write_text(unlike_any_there)
    cache = tmp_path / "cache"

    def run(word):
        (tmp_path / "helper.py").write_text(HELPER.format(word))
        command = "run pikk-dama --deals 100 --seed 1 --seats mine.py --format csv"
        done = subprocess.run(
            [sys.executable, "-m", "sim", *command.split()],
            cwd=tmp_path,
            env=os.environ | {"QUEENSIM_CACHE": str(cache)},
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout, "Compiling" in done.stderr

    engine = set(cache.glob("*"))
    first, _ = run("lowest")
    assert run("lowest") == (first, False)
    assert run("highest")[0] != first
    for file in set(cache.iterdir()) - engine:
        file.write_bytes(file.read_bytes()[:-9])
    assert run("lowest") == (first, True)


def test_without_a_cache_folder_everything_works(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("QUEENSIM_CACHE", str(tmp_path / "file" / "not a folder"))
    frame = sim.simulate("hearts", 9, seats="lowest", measures={"new": "tricks * 771"})
    assert frame["new_0"].tolist() == [771 * each for each in frame["tricks_0"]]


@pytest.mark.slow
def test_an_upgrade_under_a_running_process_does_not_poison_the_cache(tmp_path):
    shutil.copytree(Path(sim.__file__).parent, tmp_path / "sim")
    upgrade = """
import sim.engine.drivers as drivers
if {}:
    open(drivers.__file__.replace("drivers", "cancel"), "a").write("# A new release.")
print(drivers.play_options._cache._key("signature"))
"""
    before, during, after = (
        subprocess.check_output([sys.executable, "-c", upgrade.format(edit)], cwd=tmp_path)
        for edit in (False, True, False)
    )
    assert before == during != after
