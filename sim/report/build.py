"""Runs an experiment and writes its report."""

import contextlib
import dataclasses
import io
from pathlib import Path

from matplotlib.figure import Figure

from sim.charts.chart import Chart
from sim.charts.draw.figure import NARROW, new_figure, png
from sim.common.errors import SimError
from sim.common.progress import progress
from sim.common.text import spreadsheet_safe
from sim.report import page
from sim.report.experiments.reading import STARTER_FILE, Experiment
from sim.report.folder import COPY, Folder
from sim.storage.manifest import check_outside_runs

PAGE, FINDINGS = "index.html", "findings.md"
_FORMATS = ("png", "svg", "csv")
_LONG_RUN = 10_000_000


def _svg(figure: Figure, chart: Chart) -> bytes:
    image = io.BytesIO()
    about = {"Title": page.plain(chart.title), "Description": page.plain(chart.alt)}
    figure.savefig(image, format="svg", metadata=about | {"Date": None, "Creator": "queensim"})
    return image.getvalue()


def _drawn(name: str, section: str, chart: Chart) -> page.Exhibit:
    figure = new_figure(chart)
    svg = _svg(figure, chart)
    figure.set_layout_engine("none")  # Working it out again would take as long as drawing.
    table = spreadsheet_safe(chart.data).to_csv(
        index=False, lineterminator="\n", float_format="%.7g"
    )
    files = {"png": png(figure), "svg": svg, "csv": table.encode()}
    return page.Exhibit(name, section, chart, files, _svg(new_figure(chart, NARROW), chart))


def build(experiment: Experiment, out: Path) -> list[page.Exhibit]:
    """Play and draw everything, and only then write: a failure leaves the folder as it was."""
    folder, source = Folder(out, experiment.homes), experiment.source
    in_place = (out / COPY).is_file() and (out / COPY).samefile(source.path)
    files = {} if in_place else {COPY: source.text.encode()}
    charts = [f"{item.name}.{ending}" for item in experiment.items for ending in _FORMATS]
    folder.check([PAGE, FINDINGS, *files, *charts])

    for item in experiment.items:
        with source.at(chart=item.place):
            item.request.compile()

    exhibits = []
    # Only the outermost bar shows, and a long run needs its own.
    long = any(item.request.deals > _LONG_RUN for item in experiment.items)
    bar = (
        contextlib.nullcontext(lambda _: None)
        if long
        else progress(len(experiment.items), "report")
    )
    with bar as advance:
        for item in experiment.items:
            with source.at(chart=item.place):
                chart = item.kind.make(item.request)
            chart = dataclasses.replace(chart, title=item.title or chart.title)
            exhibits.append(_drawn(item.name, item.section, chart))
            files |= {f"{item.name}.{end}": data for end, data in exhibits[-1].files.items()}
            advance(1)
    files[FINDINGS] = page.render("findings.md.jinja", experiment, exhibits)
    files[PAGE] = page.render("page.html.jinja", experiment, exhibits)
    folder.write(files, keep=[COPY] if in_place else [])
    return exhibits


def write_starter(path: Path) -> None:
    check_outside_runs(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(STARTER_FILE.read_bytes())
    except OSError as error:
        why = "it exists already" if path.exists() else error.strerror
        raise SimError(
            f"The starter cannot be written to {path}: {why}. Name a new file."
        ) from None
