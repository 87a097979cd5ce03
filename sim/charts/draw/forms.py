"""The ways to draw a panel. Labels stand on the marks, so none has a legend.

A form is told its width, says what margins and height it needs, and then draws.
"""

import contextvars
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from sim.charts.chart import BLUE, COLOURS, GREY, PALE, RED, Panel, groups, records, span
from sim.charts.draw.text import height_of, width_of, wrapped
from sim.charts.wording import amount, places_for, with_interval
from sim.charts.words import number, relabelled, say
from sim.games.cards import SUIT_SYMBOLS

INK, FAINT = "#1c1c1c", "#666666"
SIZE = 8.5  # Of labels, in points.
_LABEL: dict[str, Any] = {"color": INK, "ha": "center", "va": "center_baseline"}
_HOLLOW: dict[str, Any] = {"linestyle": "", "marker": "o", "markerfacecolor": "white"}
_SHADES = mpl.colors.LinearSegmentedColormap.from_list("", [RED, "white", BLUE])


class Tip(NamedTuple):
    """What a reader is told on pointing at a mark."""

    ax: Axes
    box: tuple[float, float, float, float]  # Left, bottom, right and top, in the axes' data.
    name: str
    value: str


def _tick(value: float) -> str:
    return number(value, len(f"{value:.8f}".rstrip("0").partition(".")[2]))


def _later(write: Callable[[float], str]) -> Callable[..., str]:
    """Ticks are written when the figure is saved, long after its language was in force."""
    now = contextvars.copy_context()
    return lambda value, _=None: now.copy().run(write, value)


class Form:
    least_width = 3.3  # The inches that it needs beside another panel.
    tight = False  # Whether the figure is short of height.
    left = right = top = bottom = 0.0  # Its margins, in inches.
    height = 2.2  # Of its axes.
    ax: Axes

    def __init__(self, panel: Panel, series: list[str], narrow: bool) -> None:
        self.panel, self.size, self.tips = panel, SIZE - narrow, list[Tip]()
        rows = panel.rows.reset_index(drop=True)
        rows = rows.assign(series=rows.get("series", ""), thin=rows.get("thin", False))
        colours = [COLOURS[series.index(name) % len(COLOURS)] for name in rows["series"]]
        self.rows = rows.assign(colour=rows.get("colour", colours))
        self.named = len(series) > 1  # Whether a series needs its name.
        self.signed = panel.baseline == 0
        marked = [] if panel.baseline is None else [panel.baseline]
        self.limits = panel.limits or span(rows, *marked)
        self.least_width = 5.0 if panel.wide else self.least_width
        self.places = places_for(rows, panel.percent)
        texts = [amount(each, self.places, panel.percent, self.signed) for each in rows["estimate"]]
        self.rows["text"] = rows.get("text", texts)

    def fit(self, width: float) -> None:
        """Wrap the labels, and set the margins and the height."""
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def write(self, text: str, at: Any, offset: Any = (0, 0), **look: Any) -> None:
        look = _LABEL | {"size": self.size} | look
        self.ax.annotate(
            text, at, offset, textcoords="offset points", annotation_clip=False, **look
        )

    def tip(self, row: Any, *box: Any) -> None:
        key = row.key if isinstance(row.key, str) else f"{self.panel.key_label} {_tick(row.key)}"
        name = ", ".join(filter(None, [self.panel.title, key, row.series * self.named]))
        value = with_interval(row, self.panel.percent, self.signed)
        if pd.notna(exact := getattr(row, "exact", None)):
            odds = say("exactly {exact}", exact=amount(exact, 2, True)) if exact else say("never")
            value = odds if row.low == row.high else f"{value}; {odds}"
        self.tips.append(Tip(self.ax, box, relabelled(name), relabelled(value)))

    def ends(self, rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        """An interval stops at the edge of the panel."""
        return rows["low"].clip(*self.limits), rows["high"].clip(*self.limits)

    def whiskers(self) -> tuple[pd.Series, pd.Series]:
        """Those that would be mere specks get no length. The note gives their size."""
        low, high = self.ends(self.rows)
        long = (high - low).max() > 0.08 * (self.limits[1] - self.limits[0])
        return (low, high) if long else (self.rows["estimate"], self.rows["estimate"])

    def value(self, value: float) -> str:
        return _tick(100 * value) + "%" if self.panel.percent else _tick(value)

    def steps(self, most: int) -> list[float]:
        """The round values that get a tick."""
        steps = ticker.MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(*self.limits)
        return [each for each in steps if self.limits[0] <= each <= self.limits[1]]

    def boxes(self, corners: list[Any], colours: Any, edge: float) -> None:
        """Rectangles from (left, bottom, right, top). One artist is much faster than many."""
        shapes = [[(a, b), (c, b), (c, d), (a, d)] for a, b, c, d in corners]
        marks = PolyCollection(shapes, facecolors=colours, edgecolors="white", linewidths=edge)
        self.ax.add_collection(marks, autolim=False)

    def dashed(self, line: Any) -> None:
        if self.panel.baseline is not None:
            line(self.panel.baseline, color=INK, linewidth=0.7, dashes=(3, 3), zorder=1.5)


class Dots(Form):
    """A line for each row: its name, a dot on its interval, and its number."""

    axis = 0.16  # The inches of its ticks.

    def fit_names(self, width: float) -> None:
        keys = dict.fromkeys(self.rows["key"])
        self.names = {key: wrapped(key, 0.4 * width, self.size, most=4) for key in keys}
        self.left = max(width_of(name, self.size) for name in self.names.values()) + 0.1

    def fit(self, width: float) -> None:
        self.fit_names(width)
        self.texts = [
            wrapped(f"{row.text} {row.series * self.named}", 0.3 * width, self.size, most=3)
            for row in records(self.rows)
        ]
        self.right = max(width_of(text, self.size) for text in self.texts) + 0.04
        self.label = wrapped(self.panel.value_label, width - self.left, self.size)
        self.bottom = height_of(self.label, self.size) + 0.05 + self.axis
        self.inches = width - self.left - self.right
        self.tick = wrapped(self.panel.baseline_label, self.inches, self.size)
        self.bottom += height_of(self.tick, self.size)
        # The vertical axis is in inches, so that a row is as tall as its words.
        self.at, self.ticks, self.height = np.zeros(len(self.rows)), [], 0.0
        for key, rows in groups(self.rows, "key"):
            own = max(height_of(self.texts[at], self.size) for at in rows.index)
            line = max(height_of(self.names[key], self.size) / len(rows), own) + 0.05
            self.at[rows.index] = self.height + 0.04 + line * (np.arange(len(rows)) + 0.5)
            self.ticks.append(self.height + 0.04 + line * len(rows) / 2)
            self.height += line * len(rows) + 0.08

    def marks(self) -> None:
        self.ax.hlines(self.at, *self.limits, color="#eeeeee", linewidth=0.7, zorder=0)
        self.ax.hlines(self.at, *self.ends(self.rows), color=self.rows["colour"], linewidth=1.6)
        fill = self.rows["colour"].mask(self.rows["thin"], "white")
        self.ax.scatter(self.rows["estimate"], self.at, 28, fill, ec=self.rows["colour"], zorder=3)
        self.ax.set_xticks(self.steps(min(max(int(self.inches / 0.6), 2), 6)))
        self.ax.xaxis.set_major_formatter(_later(self.value))
        self.ax.spines["bottom"].set_visible(True)

    def draw(self) -> None:
        self.marks()
        self.dashed(self.ax.axvline)
        self.ax.set_xlabel(self.label, loc="left")
        self.ax.set_yticks(self.ticks, list(self.names.values()))
        (left, right), ground = self.limits, {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        ends = self.ends(self.rows) if self.axis else self.whiskers()
        lines = records(self.rows), self.at, self.texts, *ends
        for row, at, text, low, high in zip(*lines, strict=True):
            if text.startswith("−"):  # It stands on the left, and the axis makes room.
                self.write(text, (low, at), (-6, 0), ha="right", va="center", bbox=ground)
                part = min((width_of(text, self.size) + 0.16) / self.inches, 0.7)
                left = min(left, (low - part * right) / (1 - part))
            else:
                self.write(text, (high, at), (6, 0), ha="left", va="center", bbox=ground)
            self.tip(row, self.limits[0], at - 0.1, right, at + 0.1)
        self.ax.set(xlim=(left, right), ylim=(self.height, 0))


class Bars(Dots):
    """The same with bars from zero, which need no axis."""

    axis = 0

    def marks(self) -> None:
        half = 0.08 if self.named else 0.1
        pairs = zip(self.at, self.rows["estimate"], strict=True)
        self.boxes([(0, at - half, end, at + half) for at, end in pairs], self.rows["colour"], 0)
        self.ax.hlines(self.at, *self.whiskers(), color=INK, linewidth=0.8)
        self.ax.set_xticks([self.panel.baseline or 0], [self.tick])


class Stacked(Dots):
    """A bar for each key, shared out among the series, whose names stand beside their parts."""

    least_width = 5.0

    def fit(self, width: float) -> None:
        self.fit_names(width)
        self.inches = width - self.left
        parts = groups(self.rows, "series")
        self.heads = [(wrapped(name, width, self.size, True, 1), rows) for name, rows in parts]
        self.widths = [width_of(name, self.size, True) / self.inches for name, _ in self.heads]
        self.crowded = self.widths[0] + self.widths[-1] > 0.95
        self.top, self.bottom = 0.2 + 0.15 * self.crowded, 0.15 * (len(parts) > 2)
        self.height = 0.33 * len(self.names)

    def draw(self) -> None:
        ends = self.rows.groupby("key", sort=False)["estimate"].cumsum()
        corners = []
        for row, end in zip(records(self.rows), ends, strict=True):
            at, start = list(self.names).index(row.key), end - row.estimate
            corners.append((start, at - 0.41, end, at + 0.41))
            self.tip(row, *corners[-1])
            texts, room = (row.text, row.text.rstrip("%")), row.estimate * self.inches - 0.02
            if text := next((each for each in texts if width_of(each, self.size) < room), ""):
                ink = INK if row.colour == PALE else "white"
                self.write(text, ((start + end) / 2, at), color=ink)
        self.boxes(corners, self.rows["colour"], 0.8)
        self.ax.set(xlim=(0, 1), ylim=(len(self.names) - 0.5, -0.5), xticks=[])
        self.ax.set_yticks(range(len(self.names)), list(self.names.values()))
        for at, (name, rows) in enumerate(self.heads):
            ink = FAINT if rows["colour"].iloc[0] == PALE else rows["colour"].iloc[0]
            look, last = {"ha": "left", "color": ink, "weight": "bold"}, 1 - self.widths[at]
            if at in (0, len(self.heads) - 1):
                place, up = (last if at else min(last, 0), -0.5), 2 + 11 * self.crowded * (not at)
                self.write(name, place, (0, up), va="bottom", **look)
            else:  # Above the bars, it would run into the last name.
                start, bottom = corners[rows.index[-1]][0], len(self.names) - 0.5
                self.write(name, (min(start, last), bottom), (0, -1), va="top", **look)


class Lollipops(Form):
    """A stem for each value's gap to the baseline. The value itself stands under its key."""

    def __init__(self, panel: Panel, series: list[str], narrow: bool) -> None:
        super().__init__(panel, series, narrow)
        self.least_width = 0.28 * len(self.rows) + 0.3 if narrow else 0.46 * len(self.rows) + 0.1

    def fit(self, width: float) -> None:
        self.bottom, self.height = 0.36, 0.9 if self.tight else 1.9 if self.size == SIZE else 1.3
        self.size = min(self.size, 0.9 * width / len(self.rows) / width_of("00.0%", 1))

    def draw(self) -> None:
        rows, at, mean = self.rows, np.arange(len(self.rows)), self.panel.baseline or 0
        low, high = (rows["exact"].fillna(rows[end]) for end in ("low", "high"))
        best, ticks = rows["exact"].fillna(rows["estimate"]), []
        self.ax.vlines(at, mean, best, color=rows["colour"], linewidth=2.2)
        self.ax.vlines(at, low, high, color=INK, linewidth=0.8)
        self.ax.scatter(at, best, 36, rows["colour"], zorder=3)
        self.dashed(self.ax.axhline)
        for row, x, y in zip(records(rows), at, best, strict=True):
            end, up = (high[x], 9) if y >= mean else (low[x], -9)
            ink = FAINT if row.colour == GREY else row.colour
            self.write(number(100 * (y - mean), 1, signed=True), (x, end), (0, up), color=ink)
            self.tip(row, x - 0.5, self.limits[0], x + 0.5, self.limits[1])
            ticks.append(f"{relabelled(row.key)}\n{amount(y, 1, True)}")
        self.ax.set(xlim=(-0.5, len(rows) - 0.5), ylim=self.limits, yticks=[])
        self.ax.set_xticks(at, ticks, fontsize=self.size)
        self.ax.spines["bottom"].set_visible(True)


class Lines(Form):
    """A line for each series in the band of its intervals, with its name at its end."""

    def fit(self, width: float) -> None:
        panel, numeric = self.panel, self.rows["key"].dtype.kind in "iuf"
        self.height = 0.9 if self.tight else min(max(0.36 * width, 1.5), 2.4)
        self.label = wrapped(panel.value_label, self.height, self.size)
        self.left = max(width_of(self.value(each), self.size) for each in self.steps(5)) + 0.14
        self.left += height_of(self.label, self.size)
        series = dict.fromkeys(self.rows["series"]) if self.named else {}
        self.names = {name: wrapped(name, 0.25 * width, self.size, most=2) for name in series}
        self.right = max((width_of(name, self.size) for name in self.names.values()), default=0)
        self.right += 0.3 if panel.log and not series else 0.1
        self.inches = max(width - self.left - self.right, 0.3)
        self.keys = [] if numeric else list(dict.fromkeys(self.rows["key"]))
        self.ticks = [wrapped(key, self.inches / len(self.keys), self.size) for key in self.keys]
        tenfold = say("{label} (on a tenfold scale)", label=panel.key_label)
        self.below = wrapped(tenfold if panel.log else panel.key_label, self.inches, self.size)
        self.top = 0.05
        self.bottom = max((height_of(each, self.size) for each in self.ticks), default=0.15) + 0.12
        self.bottom += height_of(self.below, self.size)

    def each_series(self) -> Iterator[tuple[pd.Series, pd.DataFrame, str]]:
        for _, rows in groups(self.rows, "series"):
            at = rows["key"].map(self.keys.index) if self.keys else rows["key"]
            yield at, rows, rows["colour"].iloc[0]

    def marks(self) -> None:
        reach = 0.03 * (self.limits[1] - self.limits[0])
        for at, rows, colour in self.each_series():
            thin, few, (low, high) = rows["thin"], len(rows) <= 30, self.ends(rows)
            self.ax.fill_between(at, low, high, ~thin, color=colour, alpha=0.18, linewidth=0)
            self.ax.plot(at, rows["estimate"].mask(thin), color=colour, marker="o" * few)
            if (alone := thin | (len(rows) == 1)).any():
                self.ax.vlines(at[alone], low[alone], high[alone], color=colour, linewidth=0.5)
                self.ax.plot(at[thin], rows["estimate"][thin], color=colour, **_HOLLOW)
            for row, x in zip(records(rows), at, strict=True):
                self.tip(row, x, row.estimate - reach, x, row.estimate + reach)

    def point_out(self, x: float, y: float, text: str) -> None:
        self.ax.plot(x, y, "o", color=COLOURS[0], markersize=7)
        self.write(text, (x, y), (7, -4), ha="left", va="top", weight="bold")

    def name_the_lines(self) -> None:
        """From the lowest end upward, each name keeps clear of the one below."""
        (low, high), floor, placed = self.limits, 0.0, []
        solid = self.rows.sort_values("thin", ascending=False, kind="stable")
        ends = [rows.iloc[-1] for _, rows in groups(solid, "series")]
        for end in sorted(ends, key=lambda end: end["estimate"]):
            tall = height_of(self.names[end["series"]], self.size) / self.height
            y = max((end["estimate"] - low) / (high - low), floor + tall / 2)
            floor = y + tall / 2
            placed.append((end, y))
        for end, y in placed:
            look = {"xycoords": "axes fraction", "ha": "left", "va": "center"}
            at = 1, y / max(floor, 1)
            self.write(self.names[end["series"]], at, (4, 0), color=end["colour"], **look)

    def draw(self) -> None:
        ax, keys = self.ax, self.rows["key"]
        self.marks()
        self.dashed(ax.axhline)
        for x, y, text in self.panel.marked:
            self.point_out(x, y, wrapped(text, 0.4 * self.inches, self.size, True))
        if text := wrapped(self.panel.baseline_label, 0.6 * self.inches, self.size):
            look = {"xycoords": ax.get_yaxis_transform(), "ha": "right", "va": "bottom"}
            self.write(text, (1, self.panel.baseline), (0, 5), color=FAINT, **look)
        if self.named:
            self.name_the_lines()
        ax.set(yticks=self.steps(5), ylim=self.limits, xlabel=self.below, ylabel=self.label)
        ax.yaxis.set_major_formatter(_later(self.value))
        ax.grid(True, axis="y", color="#e9e9e9", linewidth=0.7)
        ax.spines["bottom"].set_visible(True)
        if self.keys:
            ax.set_xticks(range(len(self.keys)), self.ticks)
            return
        count = max(int(self.inches / (width_of(_tick(round(keys.max())), self.size) + 0.2)), 2)
        if self.panel.log:
            ax.set_xscale("log")
            ax.xaxis.set_major_locator(ticker.LogLocator(numticks=count + 1))
            ax.xaxis.set_minor_locator(ticker.NullLocator())
        else:
            whole = {"integer": bool((keys % 1 == 0).all()), "min_n_ticks": 1}
            ax.xaxis.set_major_locator(
                ticker.MaxNLocator(min(count, keys.nunique() + 1), steps=[1, 2, 5, 10], **whole)
            )
        ax.xaxis.set_major_formatter(_later(_tick))


class Columns(Lines):
    """Upright bars with whiskers. A bar covers `width` whole numbers from its key on."""

    def point_out(self, x: float, y: float, text: str) -> None:
        last = x == self.rows["key"].max()
        self.write(text, (x + last / 2, y), (0, 3), ha="right" if last else "center", va="bottom")

    def marks(self) -> None:
        rows, widths = self.rows, self.rows.get("width", 1)
        left, right = rows["key"] - 0.5, rows["key"] + widths - 0.5
        corners = list(zip(left, [0] * len(rows), right, rows["estimate"], strict=True))
        self.boxes(corners, rows["colour"], 1.2 if len(rows) < 20 else 0.5)
        self.ax.vlines((left + right) / 2, *self.whiskers(), color=INK, linewidth=0.8)
        self.ax.set_xlim(left.min() - 0.1, right.max() + 0.1)
        for row, (start, _, end, _) in zip(records(rows), corners, strict=True):
            self.tip(row, start, 0, end, self.limits[1])


class Heatmap(Form):
    """A line of cells for each key and a column for each series. A grey row's cell stays white."""

    least_width = 5.0

    def fit(self, width: float) -> None:
        self.axes = ["key", "series"]
        down, lines = zip(*groups(self.rows, "key"), strict=True)
        # The fullest line gives the order of the columns.
        across = (*dict.fromkeys([*max(lines, key=len)["series"], *self.rows["series"]]),)
        if set(down) == set(across):
            across = down
        elif width / len(across) < 0.42 and len(down) < len(across):
            down, across, self.axes = across, down, self.axes[::-1]
        self.down = {name: wrapped(name, 0.3 * width, self.size, most=2) for name in down}
        self.left = max(width_of(name, self.size) for name in self.down.values()) + 0.14
        cell = (width - self.left) / len(across)
        self.across = {name: wrapped(name, cell, self.size, most=4) for name in across}
        self.top = max(height_of(name, self.size) for name in self.across.values()) + 0.1
        self.height = len(down) * (0.36 if len(down) < 9 else 0.24)
        self.cell_size = min(
            self.size, 0.88 * cell / max(width_of(t, 1) for t in self.rows["text"])
        )

    def draw(self) -> None:
        reach, corners, fills = self.rows["estimate"].abs().max() or 1, [], []
        for row in records(self.rows):
            y = list(self.down).index(getattr(row, self.axes[0]))
            x = list(self.across).index(getattr(row, self.axes[1]))
            # Equal numbers get one shade, and even the faintest is plainly not white.
            value = round(row.estimate, self.places + 2 * self.panel.percent) * (row.colour != GREY)
            depth = np.sign(value) * min(0.14 + 0.86 * abs(value / reach), 1)
            corners.append((x - 0.5, y - 0.5, x + 0.5, y + 0.5))
            fills.append(_SHADES(0.5 + depth / 2))
            ink = "white" if abs(depth) > 0.66 else INK
            self.write(row.text, (x, y), color=ink, size=self.cell_size)
            self.tip(row, *corners[-1])
        self.boxes(corners, fills, 2)
        self.ax.set(xlim=(-0.5, len(self.across) - 0.5), ylim=(len(self.down) - 0.5, -0.5))
        self.ax.set_xticks(range(len(self.across)), list(self.across.values()))
        self.ax.set_yticks(range(len(self.down)), list(self.down.values()))
        self.ax.tick_params(labeltop=True, labelbottom=False)
        for label in (*self.ax.get_xticklabels(), *self.ax.get_yticklabels()):
            if label.get_text() in tuple(SUIT_SYMBOLS):
                label.set(size=12, color=RED if label.get_text() in "♥♦" else INK)


FORMS: dict[str, type[Form]] = {
    form.__name__.lower(): form
    for form in (Dots, Bars, Stacked, Lollipops, Lines, Columns, Heatmap)
}
