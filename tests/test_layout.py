"""Imports point one way, and the command starts without the heavy libraries."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Each may import only itself and those after it. Files directly in `sim` come last.
LAYERS = [
    "cli",
    "plots",
    "report",
    "studies",
    "runs",
    "stats",
    "kit",
    "strategies",
    "engine",
    "games",
]
FRONT_DOORS = ["__init__", "__main__"]


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def depth(name):
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def test_imports_point_down_the_layers():
    files = sorted((ROOT / "sim").rglob("*.py"))
    assert {file.relative_to(ROOT).parts[1] for file in files if file.parent.name != "sim"} <= {
        *LAYERS
    }
    upward = []
    for file in files:
        layer = file.relative_to(ROOT).parts[1].removesuffix(".py")
        floor = len(LAYERS) if layer == "stats" else depth(layer)  # Statistics know no cards.
        for module in imports_of(file) if layer not in FRONT_DOORS else ():
            package, inner, *_ = [*module.split("."), ""]
            if package == "sim" and inner != layer and depth(inner) < floor:
                upward.append(f"{file.relative_to(ROOT)} imports {module}")
    assert upward == []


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
