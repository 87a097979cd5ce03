"""Draws a chart on a caller's axes, in a figure whose size and layout are not ours."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from sim.charts.chart import Chart, Look, Panel
from sim.charts.draw import figure as own
from sim.charts.draw.figure import CAPTION, LEADING, NOTE, PANEL_TITLE, TITLE, text_height, wrapped
from sim.charts.draw.forms import LABEL_LETTERS, numbers_width
from sim.charts.draw.labels import OWN_FONT, fonts
from sim.common.errors import SimError, shown

Where: TypeAlias = Axes | Iterable[Axes] | None  # One, or one for each panel.
_WORDS: Look = {"textcoords": "offset points", "linespacing": LEADING}


def _given_axes(ax: Where, panels: int) -> list[Axes]:
    given = list(np.ravel(ax)) if isinstance(ax, Sequence | np.ndarray) else [ax]
    axes = [each for each in given if isinstance(each, Axes)]
    if len(axes) < len(given) or len(given) not in (1, panels):
        several = f", or {panels}, one for each panel" if panels > 1 else ""
        raise SimError(f"ax must be one Matplotlib Axes{several}, not {shown(ax)}.")
    if len(set(axes)) < len(axes):
        raise SimError("ax lists an Axes twice, so one panel would hide another.")
    return axes


def _inches(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def _sides(panel: Panel, width: float) -> tuple[float, float]:
    """The inches that a panel's labels take on its left and right."""
    if not own.is_table(panel):
        return 0.6, 0.05
    letters = min(max(len(str(key)) for key in panel.rows[panel.key]), LABEL_LETTERS * width)
    return 0.2 + 0.075 * letters, numbers_width(panel)


def _make_room(ax: Axes, left: float, right: float, top: float, bottom: float) -> None:
    """Without a layout engine, the words around the axes would run off the figure."""
    if ax.figure.figure.get_layout_engine() is None:  # type: ignore[union-attr]
        (wide, high), box = _inches(ax), ax.get_position()
        x, y = (max(wide, 2 * (left + right)), max(high, 1.5 * (top + bottom)))
        corner = box.x0 + box.width * left / x, box.y0 + box.height * bottom / y
        size = box.width * (1 - (left + right) / x), box.height * (1 - (top + bottom) / y)
        ax.set_position((*corner, *size))
        ax.set_in_layout(True)


def _draw_divided(chart: Chart, host: Axes) -> None:
    width, tall = _inches(host)
    places, heights, across = own.places_of(chart, width)
    edges = 1 - np.cumsum([0, *heights]) / sum(heights)
    host.set_axis_off()
    for row, column, panel in places:
        wide, high = 1 / across, edges[row] - edges[row + 1]
        left, right = (min(side / width, wide / 3) for side in _sides(panel, width / across))
        below = min(0.45 / tall, high / 3)
        box = column * wide + left, edges[row + 1] + below, wide - left - right, high - 1.7 * below
        ax = host.inset_axes(box)
        own.draw_panel(chart, panel, ax, width / across)
        if not own.is_table(panel):
            ax.locator_params("y", nbins=3)


def _add_heading(chart: Chart, ax: Axes, width: float) -> float:
    """Stack the legend, note and title above the axes, and return their inches."""
    title = ax.get_title("left")
    legend, up = own.legend_of(chart, ax, width), 0.08 + text_height(title, PANEL_TITLE) * 1.5
    if legend:
        lift = offset_copy(ax.transAxes, ax.figure.figure, y=up)  # type: ignore[arg-type]
        ax.legend(**legend, loc="lower left", bbox_to_anchor=(0, 1), bbox_transform=lift)
        up += own.legend_height(legend)
    for line, look in ((chart.note, NOTE), (chart.title, TITLE | {"fontsize": 11})):
        text = wrapped(line, width, look)
        ax.annotate(text, (0, 1), (0, 72 * up), "axes fraction", va="bottom", **_WORDS, **look)
        up += text_height(text, look) + 0.04
    return up


def _use_font(ax: Axes) -> None:
    """The caller's axes made their titles, labels and ticks before a `font` was in force."""
    if fonts() != (OWN_FONT,):
        for text in ax.findobj(Text):
            text.set_fontfamily(list(fonts()))


def draw_on(chart: Chart, ax: Where) -> Figure:
    """Draw on one Axes, divided if need be, or on one for each panel."""
    panels = [panel for stack in chart.stacks for panel in stack]
    given = _given_axes(ax, len(panels))
    first, last, divided = given[0], given[-1], len(given) < len(panels)
    width = _inches(first)[0]
    # Matplotlib's usual margins hold about half an inch.
    left, right = (0 if divided else max(side - 0.5, 0) for side in _sides(panels[0], width + 1))
    with own.styled():
        for panel, each in () if divided else zip(panels, given, strict=True):
            own.draw_panel(chart, panel, each, width + 1)
        room = max(width - left, 2)
        top, caption = _add_heading(chart, first, room), wrapped(chart.caption, room, CAPTION)
        under = ("axes fraction", "axes fraction" if divided else last.xaxis.label)
        last.annotate(caption, (0, 0), (0, -6), under, va="top", **_WORDS, **CAPTION)
        if len(given) == 1:
            bottom = text_height(caption, CAPTION) + (-0.3 if divided else 0.1)
            _make_room(first, left, right, max(top - 0.45, 0), max(bottom, 0))
        if divided:
            _draw_divided(chart, first)
        for each in given:
            own.keep_as_text(each)
            _use_font(each)
    return first.figure.figure  # type: ignore[return-value]
