"""The notebooks run, and are saved so that they can be read without running them."""

import re

import nbformat
import pytest

from tests.tools.publish_notebooks import NOTEBOOKS, executed

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def assert_clean_with_a_chart(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]


def test_the_manual_lists_every_notebook():
    manual = (NOTEBOOKS[0].parents[1] / "docs/guides/reports.md").read_text("utf-8")
    assert sorted(re.findall(r"notebooks/(\S+\.ipynb)", manual)) == [p.name for p in NOTEBOOKS]


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_at_a_small_size(path):
    assert_clean_with_a_chart(executed(path, deals=2000))


@each_notebook
def test_a_notebook_is_saved_small_with_its_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    assert_clean_with_a_chart(notebook)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert path.stat().st_size < 300_000
    assert not re.search(r"\W/(tmp|home|root|Users)/", path.read_text("utf-8"))
