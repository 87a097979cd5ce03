"""Lays a chart out: on a figure of its own, at any width."""

import contextlib
import functools
import io
import math
import threading
from collections.abc import Iterator
from importlib.resources import as_file
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from PIL import Image

from sim.charts.chart import Chart, Look, Panel, Pen
from sim.charts.draw import forms
from sim.charts.draw.forms import FAINT, INK
from sim.charts.draw.labels import drawn, fonts, without_glyph_warnings
from sim.common.files import own_file
from sim.common.text import printable

WIDE, NARROW = 9.6, 4.3  # Inches.
_MARGIN = 0.12
LEADING = 1.35
TITLE: Look = {"fontsize": 13, "fontweight": "bold", "color": INK}
NOTE: Look = {"fontsize": 9.5, "color": "#444444"}
CAPTION: Look = {"fontsize": 7.5, "color": FAINT}
PANEL_TITLE: Look = {"fontsize": 9.5, "fontweight": "bold"}
# Matplotlib's settings belong to the process. A second thread would save ours as the user's, and
# put them back last.
_styling = threading.RLock()


@functools.cache
def _settings() -> Any:
    """Our style sheet over Matplotlib's defaults, so that a user's settings change no report."""
    looks = ("axes", "figure", "font", "grid", "legend", "lines", "patch", "savefig", "text")
    defaults = {
        name: value
        for name, value in mpl.rcParamsDefault.items()
        if name.partition(".")[0] in (*looks, "xtick", "ytick", "svg")
    }
    with as_file(own_file("charts/draw/queensim.mplstyle")) as sheet:
        return defaults | dict(mpl.rc_params_from_file(sheet, use_default_template=False))


@contextlib.contextmanager
def styled() -> Iterator[None]:
    own = {"font.family": [*fonts(), "sans-serif"]} if fonts()[1:] else {}
    with _styling, mpl.rc_context(_settings() | own), without_glyph_warnings():
        yield


class ChartFigure(Figure):
    """A figure that keeps its style when saved, and shows in Jupyter without pyplot."""

    def savefig(self, fname: Any, **options: Any) -> None:
        if str(options.get("format") or fname).lower().endswith("svg"):  # For the same bytes.
            options["metadata"] = {"Date": None} | (options.get("metadata") or {})
        with styled():
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        return png(self, 100)


def png(figure: Figure, dpi: int = 150) -> bytes:
    """With a palette, which takes a third of the bytes."""
    raw, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(raw, format="png", dpi=dpi, pil_kwargs={"compress_level": 0})
    image = Image.open(raw).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(packed, "png", dpi=(dpi, dpi))
    return packed.getvalue()


@functools.lru_cache(maxsize=4096)
def _inches(word: str, size: float, weight: str, families: tuple[str, ...]) -> float:
    font = FontProperties(family=list(families), size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(word, font, False)[0]) / 72


def wrapped(text: str, inches: float, look: Look) -> str:
    """The text, in the user's words, in lines that fit."""
    lines = drawn(text).split("\n")
    return "\n".join(_wrapped(line, inches, look) for line in lines if line.strip())


def _wrapped(text: str, inches: float, look: Look) -> str:
    size, weight = look["fontsize"], look.get("fontweight", "normal")
    longest = max(int(inches * 72 / size / 1.1), 1)  # Letters that fit even if all are wide.
    words = []
    for word in filter(None, printable(text).replace("\t", " ").split(" ")):
        fits = _inches(word, size, weight, fonts()) <= inches
        words += [word] if fits else [word[at:][:longest] for at in range(0, len(word), longest)]
    lines: list[list[str]] = [[]]
    used = 0.0
    for word in words:
        needed = _inches(word, size, weight, fonts()) + 0.45 * size / 72
        if lines[-1] and used + needed > inches:
            lines.append([])
            used = 0.0
        lines[-1].append(word)
        used += needed
    return "\n".join(map(" ".join, lines))


def text_height(text: str, look: Look) -> float:
    return float(len(text.splitlines()) * look["fontsize"] * LEADING / 72)


def legend_of(chart: Chart, ax: Axes, width: float) -> Look:
    """The arguments of the legend, in as many columns as fit."""
    pen, panel = Pen(ax, chart.series, width), chart.stacks[0][0]
    solid = panel.form in (forms.bars, forms.columns, forms.histogram)
    names = list(chart.series) if len(chart.series) > 1 else []
    handles: list[Artist] = [
        Patch(color=pen.look(name)["color"]) if solid else Line2D([], [], **pen.look(name))
        for name in names
    ]
    if "exact" in panel.rows:
        handles, names = [*handles, Line2D([], [], **forms.EXACT)], [*names, "exact"]
    labels = [wrapped(str(name), width - 0.8, {"fontsize": 9}) for name in names]
    sizes = [_inches(label.split("\n")[0], 9, "normal", fonts()) + 0.5 for label in labels]
    across = len(labels) if sum(sizes) < width else int(width // max(sizes))
    flush = {"borderaxespad": 0, "borderpad": 0}
    return (
        {"handles": handles, "labels": labels, "ncols": max(across, 1), **flush} if labels else {}
    )


def legend_height(key: Look) -> float:
    lines = sum(label.count("\n") for label in key.get("labels", ()))
    return 0.2 * (math.ceil(len(key["labels"]) / key["ncols"]) + lines) + 0.05 if key else 0.0


def _heading(panel: Panel, width: float) -> str:
    """The caption has the whole of a title that is cut short."""
    lines = wrapped(panel.title, width - (1.1 if is_table(panel) else 0.45), PANEL_TITLE)
    return lines if lines.count("\n") < 6 else "\n".join(lines.split("\n")[:5]) + " …"


def _needs(panel: Panel, width: float) -> float:
    return panel.height + text_height(_heading(panel, width), PANEL_TITLE)


def is_table(panel: Panel) -> bool:
    return panel.form in (forms.dots, forms.bars, forms.matrix)


def places_of(chart: Chart, width: float) -> tuple[list[tuple[int, int, Panel]], list[float], int]:
    """Each panel's row and column, the rows' heights, and the number of columns."""
    count, deep = len(chart.stacks), max(map(len, chart.stacks))
    most = max(int(width // chart.stack_width), 1)
    across = math.ceil(count / math.ceil(count / most))
    places = [
        (at // across * deep + row, at % across, panel)
        for at, stack in enumerate(chart.stacks)
        for row, panel in enumerate(stack)
    ]
    heights = [
        max((_needs(p, width / across) for at, _, p in places if at == row), default=0.01)
        for row in range(math.ceil(count / across) * deep)
    ]
    return places, heights, across


def draw_panel(chart: Chart, panel: Panel, ax: Axes, width: float, *, inner: bool = False) -> None:
    panel.form(Pen(ax, chart.series, width), panel)
    if inner and not is_table(panel):
        ax.set_ylabel("")
    ax.set_title(_heading(panel, width), PANEL_TITLE, "left", pad=7)


def keep_as_text(artist: Artist) -> None:
    for text in artist.findobj(Text):
        text.set_parse_math(False)
        text.set_usetex(False)


def new_figure(chart: Chart, width: float = WIDE) -> Figure:
    """The chart with its title, legend and caption, as tall as it needs."""
    with styled():
        figure = ChartFigure()
        places, heights, across = places_of(chart, width)
        grid = figure.add_gridspec(len(heights), across, height_ratios=heights)
        mixed = len({is_table(panel) for _, _, panel in places}) > 1
        for row, column, panel in places:
            # A grid of its own frees a panel from the wide margins of a table above it.
            ax = figure.add_subplot(
                grid[row, column].subgridspec(1, 1)[0] if mixed else grid[row, column]
            )
            draw_panel(chart, panel, ax, width / across, inner=column > 0 and not mixed)

        room = width - 2 * _MARGIN
        title, note = wrapped(chart.title, room, TITLE), wrapped(chart.note, room, NOTE)
        caption, key = wrapped(chart.caption, room, CAPTION), legend_of(chart, ax, room)
        note_at = _MARGIN + text_height(title, TITLE) + 0.04
        key_at = note_at + text_height(note, NOTE) + 0.07
        top, bottom = key_at + legend_height(key), text_height(caption, CAPTION) + _MARGIN + 0.06
        height = top + sum(heights) + bottom
        figure.set_size_inches(width, height)
        left = _MARGIN / width
        for text, look, down in (
            (title, TITLE, _MARGIN),
            (note, NOTE, note_at),
            (caption, CAPTION, height - bottom + 0.08),
        ):
            figure.text(left, 1 - down / height, text, va="top", linespacing=LEADING, **look)
        if key:
            corner = (left, 1 - key_at / height)
            figure.legend(**key, loc="upper left", bbox_to_anchor=corner)
        inside = (0 if mixed else left / 2, bottom / height, 1 - 1.5 * left, sum(heights) / height)
        figure.set_layout_engine(
            ConstrainedLayoutEngine(
                rect=inside, wspace=0.06, h_pad=0.09, w_pad=0.13 if mixed else None
            )
        )
        keep_as_text(figure)
    return figure
