"""Lays a chart out, in inches, on a figure of its own or on a caller's axes.

Text is measured beforehand, so a figure needs no layout engine and is drawn only once.
"""

import contextlib
import functools
import io
import itertools
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import as_file
from numbers import Real
from typing import Any, TypeAlias

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text
from PIL import Image

from sim.charts.chart import Chart, Panel
from sim.charts.draw.forms import FAINT, FORMS, INK, Form, Tip
from sim.charts.draw.text import LEADING, OWN_FONT, height_of, wrapped
from sim.common.errors import SimError, shown
from sim.common.files import own_file

Where: TypeAlias = Axes | Iterable[Axes] | None
Size: TypeAlias = tuple[float, float | None]
Box: TypeAlias = tuple[float, float, float, float]  # Left, bottom, width and height, as fractions.
WIDE, NARROW = 7.2, 3.6  # Inches.
_MARGIN, _GAP, _HEADING = 0.12, 0.16, 9
_FLATTEST = 0.75  # Panels give up this much of their height before the type shrinks.
_SCALES = [0.94**step for step in range(40)]  # Of the type.
_LEGIBLE = 0.55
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
def styled(font: str = OWN_FONT) -> Iterator[None]:
    own = {} if font == OWN_FONT else {"font.family": [font, OWN_FONT, "sans-serif"]}
    with _styling, mpl.rc_context(_settings() | own), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


class ChartFigure(Figure):
    """A figure that keeps its style when saved, and shows in Jupyter without pyplot."""

    tips: Sequence[Tip] = ()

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


def read_size(size: Any) -> Size:
    pair = list(size) if isinstance(size, Sequence | np.ndarray) else []
    given = pair[:1] if pair[1:] == [None] else pair
    if len(pair) != 2 or not all(isinstance(n, Real) and 1.5 <= float(n) <= 40 for n in given):
        raise SimError(f"size must be a width and a height of 1.5 to 40 inches, not {shown(size)}.")
    return float(pair[0]), pair[1] and float(pair[1])


class _Grid:
    """Panels side by side, as many as fit, and then on further lines."""

    def __init__(self, panels: Sequence[Panel], chart: Chart, width: float, tight: bool) -> None:
        names = (name for each in chart.panels for name in each.rows.get("series", [""]))
        series, self.width = list(dict.fromkeys(names)), width
        self.forms = [FORMS[panel.form](panel, series, width < 4.5) for panel in panels]
        self.lines: list[list[Form]] = [[]]
        for form in self.forms:
            form.tight, form.least_width = tight, form.least_width * (0.47 if tight else 1)
            if self.lines[-1] and sum(f.least_width for f in (*self.lines[-1], form)) > width:
                self.lines.append([])
            self.lines[-1].append(form)
        fullest = max(sum(form.least_width for form in line) for line in self.lines)
        self.widths = {form: (width + _GAP) * form.least_width / fullest for form in self.forms}
        self.headings = {}
        for form, room in self.widths.items():
            form.fit(room - _GAP)
            self.headings[form] = wrapped(form.panel.title, room - _GAP, _HEADING, True, most=4)
        for line in self.lines:
            form_top = max(form.top for form in line)
            top = max(height_of(self.headings[form], _HEADING) for form in line)
            for form in line:
                form.top = form_top + top + 0.06 * bool(top)
        self.plots = sum(max(form.height for form in line) for line in self.lines)
        margins = (max(form.top + form.bottom for form in line) + _GAP for line in self.lines)
        self.height = self.plots + sum(margins) - _GAP

    def boxes(self, height: float) -> Iterator[tuple[Form, Box]]:
        """Where each form's axes lie, if the whole is so many inches tall."""
        stretch, y = max(1 + (height - self.height) / self.plots, 0.2), height
        for line in self.lines:
            x = 0.0
            for form in line:
                wide = max(self.widths[form] - _GAP - form.left - form.right, 0.1)
                tall = form.height * stretch
                left, bottom = (x + form.left) / self.width, (y - form.top - tall) / height
                yield form, (left, bottom, wide / self.width, tall / height)
                x += self.widths[form]
            y -= max(form.height for form in line) * stretch
            y -= max(form.top + form.bottom for form in line) + _GAP

    def draw(self, form: Form, ax: Axes) -> None:
        form.ax = ax
        ax.spines[:].set_visible(False)
        ax.spines["bottom"].set_color("#bbbbbb")
        ax.grid(False)
        ax.set_axisbelow(True)
        ax.tick_params(length=0, labelsize=form.size, labelcolor="#333333")
        form.draw()
        for label in (ax.xaxis.label, ax.yaxis.label):
            label.set(size=form.size, color=FAINT)
        heading = self.headings[form]
        wide = max(self.widths[form] - _GAP - form.left - form.right, 0.1)
        up = 72 * (form.top - height_of(heading, _HEADING)) + 3
        ax.set_title(heading, loc="left", size=_HEADING, weight="bold", x=-form.left / wide, pad=up)


class _Words:
    """A chart's title, subtitle and note, wrapped."""

    def __init__(self, chart: Chart, width: float) -> None:
        sizes = (13, 9.5, 7.5) if width >= 4.5 else (10.5, 8, 6.5)
        self.texts = [
            wrapped(text, width, size, bold=size == sizes[0])
            for text, size in zip((chart.title, chart.subtitle, chart.note), sizes, strict=True)
        ]
        look: dict[str, Any] = {"color": FAINT, "linespacing": LEADING, "va": "top"}
        self.looks: list[dict[str, Any]] = [look | {"size": size} for size in sizes]
        self.looks[0] |= {"color": INK, "weight": "bold"}
        title, subtitle, note = map(height_of, self.texts, sizes)
        self.title, self.above, self.below = title + 0.06, title + subtitle + 0.2, note + 0.12


def _keep_as_text(artist: Artist, scale: float = 1) -> None:
    for text in artist.findobj(Text):
        text.set(parse_math=False, usetex=False, family=mpl.rcParams["font.family"])
        text.set_fontsize(float(text.get_fontsize()) * scale)
        if isinstance(text, Annotation):
            text.xyann = text.xyann[0] * scale, text.xyann[1] * scale


def _fitted(chart: Chart, width: float, height: float | None) -> tuple[_Words, _Grid, float]:
    """The layout, and by how much its type must shrink for that height."""
    for scale, tight in itertools.product(_SCALES, (False, True)):
        room = width / scale - 2 * _MARGIN
        words, grid = _Words(chart, room), _Grid(chart.panels, chart, room, tight)
        least = words.above + grid.height + words.below + 2 * _MARGIN
        if height is None or scale * (least - (1 - _FLATTEST) * grid.plots) <= height:
            break
    if scale < _LEGIBLE:
        warnings.warn("At this size the type is too small to read. Make it taller.", stacklevel=4)
    return words, grid, scale


def new_figure(
    chart: Chart, width: float = WIDE, height: float | None = None, font: str = OWN_FONT
) -> ChartFigure:
    """The chart on a figure of this size. Without a height, it is as tall as it needs."""
    with styled(font):
        words, grid, scale = _fitted(chart, width, height)
        around = words.above + words.below + 2 * _MARGIN
        wide, tall = width / scale, grid.height + around if height is None else height / scale
        figure = ChartFigure(figsize=(width, height or tall))
        left, across = _MARGIN / wide, grid.width / wide
        bottom, up = (_MARGIN + words.below) / tall, 1 - around / tall
        for form, (x, y, w, h) in grid.boxes(tall - around):
            box = left + across * x, bottom + up * y, across * w, up * h
            grid.draw(form, figure.add_axes(box))
        tops = tall - _MARGIN, tall - _MARGIN - words.title, _MARGIN + words.below - 0.14
        for text, look, top in zip(words.texts, words.looks, tops, strict=True):
            figure.text(left, top / tall, text, look)
        figure.tips = [tip for form in grid.forms for tip in form.tips]
        _keep_as_text(figure, scale)
    return figure


def _given_axes(ax: Where) -> list[Axes]:
    given = list(np.ravel(ax)) if isinstance(ax, Sequence | np.ndarray) else [ax]
    axes = [each for each in given if isinstance(each, Axes)]
    if not axes or len(axes) < len(given):
        raise SimError(f"ax must be one Matplotlib Axes, or several, not {shown(ax)}.")
    if len(set(axes)) < len(axes):
        raise SimError("ax lists an Axes twice, so one panel would hide another.")
    return axes


def _make_room(ax: Axes, left: float, right: float, top: float, bottom: float) -> None:
    """Without a layout engine, the words around the axes would run over their neighbours."""
    if ax.figure.figure.get_layout_engine() is None:  # type: ignore[union-attr]
        (wide, high), box = np.divide(ax.bbox.size, ax.figure.dpi), ax.get_position()
        x, y = (max(wide, 1.5 * (left + right)), max(high, 1.3 * (top + bottom)))
        corner = box.x0 + box.width * left / x, box.y0 + box.height * bottom / y
        size = box.width * (1 - (left + right) / x), box.height * (1 - (top + bottom) / y)
        ax.set_position((*corner, *size))
        ax.set_in_layout(True)


def _draw_part(chart: Chart, panels: list[Panel], host: Axes, first: bool, last: bool) -> None:
    """Some of the panels, with the title if they come first, and the note if they come last."""
    width, height = np.divide(host.bbox.size, host.figure.dpi)
    words, grid = _Words(chart, width), _Grid(panels, chart, width, False)
    above, below = words.above * first, words.below * last
    if above + grid.height + below > height and panels[1:]:
        grid = _Grid(panels, chart, width, True)
    own = grid.forms[0]
    margins = own.left, own.right, own.top, own.bottom
    left, right, top, bottom = (0.0,) * 4 if panels[1:] else margins
    _make_room(host, left, right, top + above, bottom + below)
    if panels[1:]:
        host.set_axis_off()
        for form, box in grid.boxes(max(height - above - below, 1)):
            grid.draw(form, host.inset_axes(box))
    else:
        grid.draw(own, host)
    places = [(1, top + above), (1, top + above - words.title), (0, -bottom - 0.1)]
    for at in [0, 1] * first + [2] * last:
        (edge, up), text, look = places[at], words.texts[at], words.looks[at]
        offset = -72 * left, 72 * up
        host.annotate(text, (0, edge), offset, "axes fraction", "offset points", **look)
    _keep_as_text(host)


def draw_on(chart: Chart, ax: Where, font: str = OWN_FONT) -> Figure:
    """Share the panels out among the axes. Any that are left over are hidden."""
    given = _given_axes(ax)
    used = given[: len(chart.panels)]
    with styled(font):
        parts = np.array_split(range(len(chart.panels)), len(used))
        for host, part in zip(used, parts, strict=True):
            panels = [chart.panels[at] for at in part]
            _draw_part(chart, panels, host, host is used[0], host is used[-1])
    for spare in given[len(used) :]:
        spare.set_axis_off()
    return given[0].figure.figure  # type: ignore[return-value]


def letters_in(figure: Figure) -> str:
    return "".join(text.get_text() for text in figure.findobj(Text))
