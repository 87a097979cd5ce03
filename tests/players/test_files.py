"""A strategy file gives the same strategy whatever was imported before, on any thread."""

import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import sim

FILE = """{}
from sim.kit import *
@strategy
def mine(view): return highest(view.legal) if helper.BOLD else lowest(view.legal)
"""
FORMS = {
    "helper.py": "import helper",
    "helper/__init__.py": "import helper",
    "parts/helper.py": "from parts import helper",
    "lib/helper.py": "import sys; sys.path.append(__file__[:-7] + 'lib'); import helper",
}


def scores(player):
    return sim.simulate("pikk-dama", 20, seats=player, seed=1, threads=1).filter(like="score")


@pytest.fixture(params=FORMS)
def folders(request, tmp_path):
    for bold, name in enumerate(["lowest", "highest"]):
        (helper := tmp_path / name / request.param).parent.mkdir(parents=True)
        helper.write_text(f"BOLD = {bold}")
        (tmp_path / name / "mine.py").write_text(FILE.format(FORMS[request.param]))
    yield tmp_path, request.param
    for name in ("helper", "parts", "parts.helper"):
        sys.modules.pop(name, None)


def test_another_folders_helper_is_already_imported(folders, monkeypatch):
    root, form = folders
    with monkeypatch.context() as patch:
        patch.syspath_prepend(root / "lowest" / ("lib" if "lib" in form else ""))
        imported = importlib.import_module("parts.helper" if "parts" in form else "helper")
    path = list(sys.path)
    for name in ("highest", "lowest"):
        assert scores(root / name / "mine.py").equals(scores(name))
    assert (sys.modules[imported.__name__], sys.path) == (imported, path)


@pytest.mark.slow
def test_from_several_threads(folders):
    names = ["lowest", "highest"] * 12
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(scores, [folders[0] / name / "mine.py" for name in names])
    assert all(frame.equals(scores(name)) for frame, name in zip(found, names, strict=True))
    assert not {"helper", "parts"} & set(sys.modules)
