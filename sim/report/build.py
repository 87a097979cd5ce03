"""Runs an experiment and writes its report."""

import contextlib
import dataclasses
import io
import json
from pathlib import Path

from matplotlib.figure import Figure

from sim.charts.by_player import showing
from sim.charts.chart import Chart
from sim.charts.draw.figure import NARROW, new_figure, png
from sim.charts.draw.labels import in_force, say
from sim.common.errors import SimError
from sim.common.progress import progress
from sim.common.text import spreadsheet_safe
from sim.report import page
from sim.report.experiments.reading import STARTER_FILE, Experiment, Item
from sim.report.folder import COPY, Folder
from sim.storage.manifest import check_outside_runs

PAGE, FINDINGS = "index.html", "findings.md"
_FORMATS = ("png", "svg", "csv")
_LONG_RUN = 10_000_000


def _svg(figure: Figure, chart: Chart) -> bytes:
    image = io.BytesIO()
    about = {"Title": page.plain(say(chart.title)), "Description": page.plain(say(chart.alt))}
    figure.savefig(image, format="svg", metadata=about | {"Date": None, "Creator": "queensim"})
    return image.getvalue()


def _drawn(item: Item, chart: Chart) -> page.Exhibit:
    figure = new_figure(chart)
    svg = _svg(figure, chart)
    figure.set_layout_engine("none")  # Working it out again would take as long as drawing.
    table = spreadsheet_safe(chart.data).to_csv(
        index=False, lineterminator="\n", float_format="%.7g"
    )
    files = {"png": png(figure), "svg": svg, "csv": table.encode()}
    narrow = _svg(new_figure(chart, NARROW), chart)
    return page.Exhibit(item.name, item.section, item.question, item.opening, chart, files, narrow)


def _made(experiment: Experiment) -> tuple[list[page.Exhibit], dict[str, bytes]]:
    """Each chart, and all the files of the report but the copy of its experiment."""
    source, exhibits, files = experiment.source, [], dict[str, bytes]()
    for item in experiment.items:
        with source.at(chart=item.place):
            item.request.compile()
    # Only the outermost bar shows, and a long run needs its own.
    long = any(item.request.deals > _LONG_RUN for item in experiment.items)
    bar = (
        contextlib.nullcontext(lambda _: None)
        if long
        else progress(len(experiment.items), "report")
    )
    with in_force(experiment.labels), bar as advance:
        for item in experiment.items:
            with source.at(chart=item.place):
                chart = item.kind.make(item.request)
            chart = showing(chart, item.drawn) if item.drawn else chart
            exhibits.append(
                _drawn(item, dataclasses.replace(chart, title=item.title or chart.title))
            )
            files |= {f"{item.name}.{end}": data for end, data in exhibits[-1].files.items()}
            advance(1)
        files[FINDINGS] = page.render("findings.md.jinja", experiment, exhibits)
        files[PAGE] = page.render("page.html.jinja", experiment, exhibits)
    return exhibits, files


def build(experiment: Experiment, out: Path) -> list[str]:
    """Play and draw everything, and only then write: a failure leaves the folder as it was.

    It returns the findings that open the page.
    """
    folder, source = Folder(out), experiment.source
    in_place = (out / COPY).is_file() and source.path.exists() and source.path.samefile(out / COPY)
    copy = {} if in_place else {COPY: source.text.encode()}
    charts = [f"{item.name}.{ending}" for item in experiment.items for ending in _FORMATS]
    folder.check([PAGE, FINDINGS, *copy, *charts])
    exhibits, files = _made(experiment)
    folder.write(copy | files, keep=[COPY] if in_place else [])
    first = [each for each in exhibits if each.opening == "chart"] + page.answers_of(exhibits)
    return [experiment.labels.say(finding) for each in first for finding in each.chart.findings[:1]]


def write_words(experiment: Experiment, path: Path) -> None:
    """Its sentences depend on its results, so it is played for them."""
    _check_new(path, "words")
    _made(experiment)
    known = experiment.labels.words
    pairs = ((words, known.get(words, words)) for words in known | experiment.labels.seen)
    lines = (" = ".join(json.dumps(each, ensure_ascii=False) for each in pair) for pair in pairs)
    head = "# Translate the right sides, and put this at the end of the experiment.\n[labels]"
    _write_new(path, "words", "\n".join([head, *lines, ""]).replace("\x7f", "").encode())


def _unwritable(path: Path, what: str, why: str | None) -> SimError:
    return SimError(f"The {what} cannot be written to {path}: {why}. Name a new file.")


def _check_new(path: Path, what: str) -> None:
    check_outside_runs(path)
    if path.exists():
        raise _unwritable(path, what, "it exists already")


def _write_new(path: Path, what: str, content: bytes) -> None:
    _check_new(path, what)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise _unwritable(path, what, error.strerror) from None


def write_starter(path: Path) -> None:
    _write_new(path, "starter", STARTER_FILE.read_bytes())
