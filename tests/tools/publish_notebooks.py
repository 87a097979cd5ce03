"""Runs the notebooks. `python -m tests.tools.publish_notebooks` saves them with fresh outputs."""

import re
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def executed(path, deals=None):
    """The notebook after a run in an empty folder, at its own size or with this many deals."""
    notebook = nbformat.read(path, as_version=4)
    if deals is not None:
        first = next(cell for cell in notebook.cells if cell.cell_type == "code")
        first.source, found = re.subn(r"(?m)^DEALS = [\d_]+", f"DEALS = {deals}", first.source)
        assert found == 1, f"{path.name} must set DEALS in its first cell of code."
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=folder)
    notebook.metadata["language_info"] = {"name": "python"}
    return notebook


if __name__ == "__main__":
    for each in NOTEBOOKS:
        nbformat.write(executed(each), each)
        print(each.name)
