"""Runs an experiment and writes its report."""

import contextlib
import dataclasses
import json
from pathlib import Path

import pandas as pd

from sim.charts.chart import Chart
from sim.charts.draw.figure import NARROW, WIDE, letters_in, new_figure, png
from sim.charts.draw.public import reworded
from sim.charts.draw.svg import svg
from sim.charts.draw.text import warn_of_missing
from sim.charts.words import relabelled, speaking
from sim.common.errors import SimError
from sim.common.progress import progress
from sim.common.text import spreadsheet_safe
from sim.games.rules import Rules
from sim.report import page
from sim.report.experiments.reading import STARTER_FILE, Experiment, Item
from sim.report.folder import COPY, Folder
from sim.storage.manifest import check_outside_runs

PAGE, FINDINGS = "index.html", "findings.md"
_LONG_RUN = 10_000_000


def _stems(item: Item) -> dict[str, list[Rules]]:
    """The name of each of its pictures, with the games that it shows."""
    first, *others = item.request.rule_sets
    if not item.kind.by_game:
        return {item.name: [first, *others]}
    return {item.name: [first]} | {f"{item.name}.{rules.game}": [rules] for rules in others}


def _view(item: Item, stem: str, game: str, chart: Chart, font: str) -> page.View:
    chart = reworded(chart, question=item.question, **item.texts)
    figure = new_figure(chart, *item.size or (WIDE, None), font)
    description = relabelled(f"{chart.title}. {chart.subtitle}")
    wide = svg(figure, f"{stem}_wide", description)
    narrow = svg(new_figure(chart, NARROW, None, font), f"{stem}_narrow", description)
    tips = [(tip.name, tip.value) for tip in figure.tips]
    return page.View(stem, game, chart, png(figure), wide, narrow, tips, letters_in(figure))


def _exhibit(item: Item, font: str) -> page.Exhibit:
    views = []
    for stem, games in _stems(item).items():
        chart = item.kind.make(dataclasses.replace(item.request, rule_sets=games))
        views.append(_view(item, stem, games[0].game, chart, font))
    data = spreadsheet_safe(pd.concat([view.chart.data for view in views], ignore_index=True))
    table = data.to_csv(index=False, lineterminator="\n", float_format="%.7g")
    return page.Exhibit(item, views, table.encode())


def _made(experiment: Experiment) -> tuple[list[page.Exhibit], dict[str, bytes]]:
    """Each chart, and all the files of the report but the copy of its experiment."""
    source, exhibits, files = experiment.source, [], dict[str, bytes]()
    # Only the outermost bar shows, and a long run needs its own.
    long = any(item.request.deals > _LONG_RUN for item in experiment.items)
    steps = len(experiment.items)
    bar = contextlib.nullcontext(lambda _: None) if long else progress(steps, "report")
    with speaking(experiment.words), bar as advance:
        for item in experiment.items:
            with source.at(chart=item.place):
                exhibits.append(_exhibit(item, experiment.font))
            files[f"{item.name}.csv"] = exhibits[-1].table
            for view in exhibits[-1].views:
                files |= {f"{view.stem}.png": view.png, f"{view.stem}.svg": view.wide.encode()}
            advance(1)
        files[FINDINGS] = page.render("findings.md.jinja", experiment, exhibits)
        files[PAGE] = page.render("page.html.jinja", experiment, exhibits)
    letters = "".join(view.letters for each in exhibits for view in each.views)
    warn_of_missing(letters, experiment.font)
    return exhibits, files


def build(experiment: Experiment, out: Path) -> list[str]:
    """Play and draw everything, and only then write: a failure leaves the folder as it was.

    It returns the findings that open the page.
    """
    folder, source = Folder(out), experiment.source
    in_place = (out / COPY).is_file() and source.path.exists() and source.path.samefile(out / COPY)
    copy = {} if in_place else {COPY: source.text.encode()}
    stems = [stem for item in experiment.items for stem in _stems(item)]
    names = [f"{stem}.{ending}" for stem in stems for ending in ("png", "svg")]
    names += [f"{item.name}.csv" for item in experiment.items]
    folder.check([PAGE, FINDINGS, *copy, *names])
    exhibits, files = _made(experiment)
    folder.write(copy | files, keep=[COPY] if in_place else [])
    first = [each for each in exhibits if each.item.opening == "chart"] + page.answers_of(exhibits)
    with speaking(experiment.words):
        charts = (each.views[0].chart for each in first)
        return [page.shown(page.answer(each)) for each in charts if each.title != each.question]


def write_words(experiment: Experiment, path: Path) -> None:
    """Its messages depend on its results, so it is played for them."""
    _check_new(path, "words")
    _made(experiment)
    pairs = (experiment.words.labels | experiment.words.seen).items()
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
