"""Imports point one way, and the command starts without the heavy libraries."""

import ast
import collections
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import sim

ROOT = Path(__file__).parent.parent
# Each may import only itself and those after it.
LAYERS = [
    *("cli", "plots", "report", "charts", "learning", "studies", "storage", "stepwise", "runs"),
    *("measuring", "kit"),
    *("players", "strategies", "engine", "compiler", "games", "stats", "common", "version"),
]
FILES = sorted((ROOT / "sim").rglob("*.py"))
FRONT_DOORS = ["__init__", "__main__"]


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def module_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def test_imports_point_down_the_layers():
    upward = []
    for file in FILES:
        layer = file.relative_to(ROOT).parts[1].removesuffix(".py")
        below = LAYERS if layer in FRONT_DOORS else LAYERS[LAYERS.index(layer) :]
        inner = (name.split(".")[1] for name in imports_of(file) if name.startswith("sim."))
        upward += [f"{module_of(file)} imports {name}" for name in inner if name not in below]
    assert upward == []


def test_no_import_goes_round_in_a_circle():
    """Those inside functions count too, and so do those that only a type checker follows."""
    modules = {module_of(file): file for file in FILES}
    needs = {
        name: {each if each in modules else each.rpartition(".")[0] for each in imports_of(file)}
        for name, file in modules.items()
        if name != "sim"
    }
    graphlib.TopologicalSorter(needs).prepare()  # It raises CycleError, which lists the circle.
    assert "sim.runs.setup" in needs["sim.runs.job"]  # The imports were really found.


def test_no_folder_is_crowded():
    for top in ("sim", "tests"):
        files = [file for file in (ROOT / top).rglob("*.*") if "__pycache__" not in file.parts]
        sizes = collections.Counter(file.parent for file in files)
        assert [folder for folder, size in sizes.items() if size > 15] == []


def test_no_folder_hides_a_public_name():
    assert not {path.stem for path in (ROOT / "sim").iterdir()} & set(sim.__all__)


def test_the_slow_games_share_no_code_with_the_product():
    modules = [module for file in ROOT.glob("tests/naive/*.py") for module in imports_of(file)]
    assert {module.split(".")[0] for module in modules} == {"hashlib", "math", "tests"}
    assert all(module.startswith("tests.naive") for module in modules if "tests" in module)


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["--version"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sim", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "queensim" in done.stdout
    assert "typer" in imported
    assert not imported & {"numba", "llvmlite", "numpy", "pandas", "matplotlib", "scipy"}
