"""Lays a chart out: on a figure of its own at any width, or on a caller's axes."""

import contextlib
import functools
import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from sim.errors import SimError, shown
from sim.report import forms
from sim.report.chart import Chart, Panel
from sim.report.forms import FAINT, INK, Pen
from sim.text import printable

WIDE, NARROW = 9.6, 4.3  # Inches.
_MARGIN = 0.12
_LEADING = 1.35
_TITLE = {"fontsize": 13, "fontweight": "bold", "color": INK}
_NOTE = {"fontsize": 9.5, "color": "#444444"}
_CAPTION = {"fontsize": 7.5, "color": FAINT}
_PANEL_TITLE = {"fontsize": 9.5, "fontweight": "bold"}


@functools.cache
def _settings() -> Any:
    """Our style sheet over Matplotlib's defaults, so that a user's settings change no report."""
    looks = ("axes", "figure", "font", "grid", "legend", "lines", "patch", "savefig", "text")
    defaults = {
        name: value
        for name, value in mpl.rcParamsDefault.items()
        if name.partition(".")[0] in (*looks, "xtick", "ytick", "svg")
    }
    sheet = Path(__file__).with_name("queensim.mplstyle")
    return defaults | dict(mpl.rc_params_from_file(sheet, use_default_template=False))


@contextlib.contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_settings()):
        yield


class ChartFigure(Figure):
    """A figure that keeps its style when saved, and shows in Jupyter without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


@functools.lru_cache(maxsize=4096)
def _inches(word: str, size: float, weight: str) -> float:
    font = FontProperties(family=["DejaVu Sans"], size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(word, font, False)[0]) / 72


def _wrapped(text: str, inches: float, look: dict[str, Any]) -> str:
    """The text in lines that fit."""
    size, weight = look["fontsize"], look.get("fontweight", "normal")
    longest = max(int(inches * 72 / size / 1.1), 1)  # Letters that fit even if all are wide.
    words = []
    for word in printable(text).split():
        fits = _inches(word, size, weight) <= inches
        words += [word] if fits else [word[at:][:longest] for at in range(0, len(word), longest)]
    lines: list[list[str]] = [[]]
    used = 0.0
    for word in words:
        needed = _inches(word, size, weight) + 0.45 * size / 72
        if lines[-1] and used + needed > inches:
            lines.append([])
            used = 0.0
        lines[-1].append(word)
        used += needed
    return "\n".join(map(" ".join, lines))


def _height(text: str, look: dict[str, Any]) -> float:
    return float(len(text.splitlines()) * look["fontsize"] * _LEADING / 72)


def _key(chart: Chart, ax: Axes, width: float) -> dict[str, Any]:
    """The arguments of the legend, in as many columns as fit."""
    pen, panel = Pen(ax, chart.series, width), chart.stacks[0][0]
    solid = panel.form in (forms.bars, forms.columns, forms.histogram)
    names = list(chart.series) if len(chart.series) > 1 or "exact" in panel.rows else []
    handles: list[Any] = [
        Patch(color=pen.look(name)["color"]) if solid else Line2D([], [], **pen.look(name))
        for name in names
    ]
    if "exact" in panel.rows:
        handles, names = [*handles, Line2D([], [], **forms.EXACT)], [*names, "exact"]  # type: ignore[arg-type]
    labels = [_wrapped(str(name), width - 0.8, {"fontsize": 9}) for name in names]
    sizes = [_inches(label.split("\n")[0], 9, "normal") + 0.5 for label in labels]
    across = len(labels) if sum(sizes) < width else int(width // max(sizes))
    return {"handles": handles, "labels": labels, "ncols": max(across, 1)} if labels else {}


def _key_height(key: dict[str, Any]) -> float:
    lines = sum(label.count("\n") for label in key.get("labels", ()))
    return 0.2 * (math.ceil(len(key["labels"]) / key["ncols"]) + lines) + 0.05 if key else 0.0


def _places(chart: Chart, width: float) -> tuple[list[tuple[int, int, Panel]], list[float], int]:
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
        max((panel.height for at, _, panel in places if at == row), default=0.01)
        for row in range(math.ceil(count / across) * deep)
    ]
    return places, heights, across


def _draw_panel(chart: Chart, panel: Panel, ax: Axes, width: float, *, inner: bool = False) -> None:
    panel.form(Pen(ax, chart.series, width), panel)
    table = panel.form in (forms.dots, forms.bars, forms.matrix)
    if inner and not table:
        ax.set_ylabel("")
    if panel.title:
        title = _wrapped(panel.title, width - (1.3 if table else 0.5), _PANEL_TITLE)
        ax.set_title(title, loc="left", pad=10 if "exact" in panel.rows else 6, **_PANEL_TITLE)  # type: ignore[arg-type]


def _keep_as_text(artist: Any) -> None:
    for text in artist.findobj(Text):
        text.set_parse_math(False)
        text.set_usetex(False)


def new_figure(chart: Chart, width: float = WIDE) -> Figure:
    """The chart with its title, legend and caption, as tall as it needs."""
    with styled():
        figure = ChartFigure()
        places, heights, across = _places(chart, width)
        grid = figure.add_gridspec(len(heights), across, height_ratios=heights)
        for row, column, panel in places:
            ax = figure.add_subplot(grid[row, column])
            _draw_panel(chart, panel, ax, width / across, inner=column > 0)

        room = width - 2 * _MARGIN
        title, note = _wrapped(chart.title, room, _TITLE), _wrapped(chart.note, room, _NOTE)
        caption, key = _wrapped(chart.caption, room, _CAPTION), _key(chart, ax, room)
        note_at = _MARGIN + _height(title, _TITLE) + 0.04
        key_at = note_at + _height(note, _NOTE) + 0.07
        top, bottom = key_at + _key_height(key), _height(caption, _CAPTION) + _MARGIN + 0.06
        height = top + sum(heights) + bottom
        figure.set_size_inches(width, height)
        left = _MARGIN / width
        for text, look, down in (
            (title, _TITLE, _MARGIN),
            (note, _NOTE, note_at),
            (caption, _CAPTION, height - bottom + 0.08),
        ):
            figure.text(left, 1 - down / height, text, va="top", linespacing=_LEADING, **look)  # type: ignore[arg-type]
        if key:
            corner = (left, 1 - key_at / height)
            figure.legend(
                **key, loc="upper left", bbox_to_anchor=corner, borderaxespad=0, borderpad=0
            )
        inside = (left / 2, bottom / height, 1 - 1.5 * left, sum(heights) / height)
        figure.set_layout_engine(ConstrainedLayoutEngine(rect=inside, wspace=0.04, hspace=0.04))
        _keep_as_text(figure)
    return figure


def _split(chart: Chart, host: Axes, width: float) -> list[Axes]:
    """Axes for several panels, in the place of one."""
    places, heights, across = _places(chart, width)
    host.set_axis_off()
    tall = host.get_position().height * host.figure.bbox.height / host.figure.dpi
    edges = 1 - np.cumsum([0, *heights]) / sum(heights)
    found = []
    for row, column, panel in places:
        table = panel.form in (forms.dots, forms.bars)
        before, after = (0.9, 0.9 + 0.6 * ("exact" in panel.rows)) if table else (0.6, 0.05)
        wide, high = 1 / across, edges[row] - edges[row + 1]
        x, y = min(before / width, wide / 3), min(0.45 / tall, high / 3)
        box = (wide - x - min(after / width, wide / 3), high - 1.7 * y)
        found.append(host.inset_axes((column * wide + x, edges[row + 1] + y, *box)))
    return found


def _given_axes(ax: Any, panels: int) -> list[Axes]:
    given = list(np.ravel(ax)) if isinstance(ax, Sequence | np.ndarray) else [ax]
    if not all(isinstance(each, Axes) for each in given) or len(given) not in (1, panels):
        several = f", or {panels}, one for each panel" if panels > 1 else ""
        raise SimError(f"ax must be one Matplotlib Axes{several}, not {shown(ax)}.")
    return given


def draw_on(chart: Chart, ax: Any) -> Figure:
    """Draw on a caller's axes: one for the whole chart, or one for each panel."""
    panels = [panel for stack in chart.stacks for panel in stack]
    given = _given_axes(ax, len(panels))
    first, figure = given[0], given[0].figure
    width = first.get_position().width * figure.bbox.width / figure.dpi
    with styled():
        axes = given if len(given) == len(panels) else _split(chart, first, width)
        each_width = width + 1 if axes is given else width / _places(chart, width)[2]
        for panel, each in zip(panels, axes, strict=True):
            _draw_panel(chart, panel, each, each_width)
        # Stacked on the first axes, from the inside out, so that a layout engine makes room.
        key, points = _key(chart, first, width), 6.0
        if axes is given and panels[0].title:
            points += 8 + 72 * _height(first.get_title("left"), _PANEL_TITLE)
        if key:
            lift = mpl.transforms.offset_copy(first.transAxes, figure, y=points, units="points")
            first.legend(
                **key,
                loc="lower left",
                bbox_to_anchor=(0, 1),
                bbox_transform=lift,
                borderaxespad=0,
                borderpad=0,
            )
            points += 72 * _key_height(key)
        words: dict[str, Any] = {"textcoords": "offset points", "linespacing": _LEADING}
        for line, look in ((chart.note, _NOTE), (chart.title, _TITLE | {"fontsize": 11})):
            text = _wrapped(line, width, look)
            first.annotate(
                text, (0, 1), (0, points), xycoords="axes fraction", va="bottom", **words, **look
            )
            points += 72 * _height(text, look) + 3
        text, last = _wrapped(chart.caption, width, _CAPTION), given[-1]
        under = ("axes fraction", last.xaxis.label if axes is given else "axes fraction")
        last.annotate(text, (0, 0), (0, -6), xycoords=under, va="top", **words, **_CAPTION)
        for each in given:
            _keep_as_text(each)
    return figure.figure  # type: ignore[return-value]
