"""The ways to draw a panel. Every one shows the intervals."""

import textwrap
from collections.abc import Iterator

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import ticker

from sim.charts.chart import Look, Panel, Pen, groups, records, span
from sim.charts.draw.labels import drawn
from sim.charts.wording import amount, margin, number
from sim.common.text import decimals, printable

INK, FAINT = "#222222", "#666666"
EXACT: Look = {
    "color": INK,
    "marker": "|",
    "markersize": 11,
    "markeredgewidth": 1.3,
    "linestyle": "",
}
_MARK: Look = {"color": "white", "size": 7.5, "va": "center_baseline", "weight": "bold"}
LABEL_LETTERS = 3.7  # In a line of a row's label, for each inch of the panel.
_ROW = 0.215  # Inches for a row of text.


def folded(text: object, letters: float) -> str:
    """A label in lines of at most so many letters."""
    return textwrap.fill(printable(drawn(text)), max(int(letters), 8), max_lines=4, placeholder="…")


def rows_height(rows: pd.DataFrame, key: str) -> float:
    """The height that `dots` and `bars` need."""
    long = max(len(str(each)) for each in rows[key]) > 18 and rows[key].is_unique
    return 0.85 + _ROW * (len(rows) * (1.5 if long else 1) + 0.5 * rows[key].nunique())


def _tick(value: float, _: object = None) -> str:
    return f"{value + 0.0:,.10g}".replace("-", "−") if abs(value) > 1e-12 else "0"


def _short(value: float, _: object = None) -> str:
    power = min(int(np.log10(max(value, 1)) + 1e-9) // 3, 3)
    return f"{value / 1000**power:g}{['', 'k', 'M', 'B'][power]}"


def _frame(pen: Pen, panel: Panel, *, across: bool = False) -> tuple[float, float]:
    """Label and scale the axes; the values run up, or `across`."""
    ax, limits = pen.ax, panel.limits or span(panel.rows)
    values, keys = (ax.xaxis, ax.yaxis) if across else (ax.yaxis, ax.xaxis)
    (ax.set_xlim if across else ax.set_ylim)(*limits)
    values.set_major_locator(
        ticker.MaxNLocator(4 if across and pen.width < 5 else 6, steps=[1, 2, 2.5, 5, 10])
    )
    values.set_major_formatter(lambda v, _: _tick(100 * v) + "%" if panel.percent else _tick(v))
    room = 8.5 * pen.width if across else 13 * (panel.height - 0.6)
    values.set_label_text(folded(panel.value_label, room))
    keys.set_label_text(folded(panel.key_label, 12 * (pen.width - 0.3)))
    values.grid(True, color=mpl.rcParams["grid.color"])
    values.set_tick_params(length=0)
    ax.set_axisbelow(True)
    ax.spines[["top", "right", "bottom" if across else "left"]].set_visible(False)
    if panel.baseline is not None:
        (ax.axvline if across else ax.axhline)(panel.baseline, color=FAINT, linewidth=0.9)
    return limits


def _ends(rows: pd.DataFrame, limits: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """An unbounded interval runs off the panel."""
    reach = limits[1] - limits[0]
    return rows["low"].clip(lower=limits[0] - reach), rows["high"].clip(upper=limits[1] + reach)


def _number_keys(pen: Pen, panel: Panel) -> None:
    keys = panel.rows[panel.key]
    if panel.ticks is not None:
        pen.ax.set_xticks(panel.ticks)
        room = 0.04 * (panel.ticks[-1] - panel.ticks[0]) or 0.5
        pen.ax.set_xlim(
            min(panel.ticks[0], keys.min()) - room, max(panel.ticks[-1], keys.max()) + room
        )
    else:
        whole = bool((keys % 1 == 0).all())
        count = max(int(pen.width * 1.5), 3)
        pen.ax.xaxis.set_major_locator(
            ticker.MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
        )
    pen.ax.xaxis.set_major_formatter(_tick)


def _hollow(pen: Pen, rows: pd.DataFrame, x: pd.Series, y: pd.Series, look: Look) -> None:
    """Mark the rows that are `thin`."""
    if "thin" in rows and (thin := rows["thin"]).any():
        style: Look = {"linestyle": "", "markersize": 6, "markerfacecolor": "white"}
        pen.ax.plot(x[thin], y[thin], **look, **style, markeredgewidth=1.1)


def lines(pen: Pen, panel: Panel) -> None:
    """A line for each series over numbers or ordered names, in a band, with whiskers."""
    limits, keys = _frame(pen, panel), panel.rows[panel.key]
    names = None if keys.dtype.kind in "iuf" else list(panel.ticks or dict.fromkeys(keys))
    for look, rows in pen.each_series(panel):
        at = rows[panel.key] if names is None else rows[panel.key].map(names.index)
        low, high = _ends(rows, limits)
        firm = ~rows["thin"] if "thin" in rows else pd.Series(True, rows.index)
        pen.ax.fill_between(at, low, high, firm, color=look["color"], alpha=0.18, linewidth=0)
        if len(rows) <= 30 or "thin" in rows:
            pen.ax.vlines(at, low, high, color=look["color"], linewidth=1)
        every = 1 if "thin" in rows else 1 + len(rows) // 50
        if panel.series and rows[panel.series].iloc[0] == panel.dashed:
            look = look | {"linestyle": (0, (2, 2)), "markerfacecolor": "none", "zorder": 3}
            look["markersize"] = 7
        pen.ax.plot(at, rows["estimate"].where(firm), **look, markevery=every)
        _hollow(pen, rows, at, rows["estimate"], look)
        if "exact" in rows:
            pen.ax.plot(at, rows["exact"], "_", color=INK, markersize=13, markeredgewidth=0.9)
    if names is None:
        _number_keys(pen, panel)
    else:
        pen.ax.set_xticks(range(len(names)), list(map(drawn, names)))


def funnel(pen: Pen, panel: Panel) -> None:
    """`lines` over a count, on a logarithmic axis."""
    limits = _frame(pen, panel)
    for look, rows in pen.each_series(panel):
        at, color = rows[panel.key], look["color"]
        pen.ax.fill_between(at, *_ends(rows, limits), color=color, alpha=0.18, linewidth=0)
        pen.ax.plot(at, rows["estimate"], **look, markevery=[-1])
    pen.ax.set_xscale("log")
    pen.ax.xaxis.set_major_formatter(_short)
    pen.ax.xaxis.set_minor_locator(ticker.NullLocator())


def columns(pen: Pen, panel: Panel) -> None:
    """Upright bars in groups, for a few short names."""
    limits, names = _frame(pen, panel), list(panel.ticks or dict.fromkeys(panel.rows[panel.key]))
    series = list(pen.each_series(panel))
    width = 0.8 / len(series)
    for place, (look, rows) in enumerate(series):
        at = rows[panel.key].map(names.index) - 0.4 + width * (place + 0.5)
        pen.ax.bar(at, rows["estimate"], 0.9 * width, color=look["color"])
        pen.ax.vlines(at, *_ends(rows, limits), color=INK, linewidth=1)
    pen.ax.set_xticks(range(len(names)), list(map(drawn, names)))
    pen.ax.set_xlim(-0.6, len(names) - 0.4)
    pen.ax.tick_params("x", length=0, labelsize=7 if pen.width < 2.3 else 8)


def histogram(pen: Pen, panel: Panel) -> None:
    """Touching bars with whiskers. A bar covers `width` whole numbers from its key on."""
    limits = _frame(pen, panel)
    for look, rows in pen.each_series(panel):
        at = rows[panel.key] + (rows["width"] - 1) / 2
        pen.ax.bar(at, rows["estimate"], 0.88 * rows["width"], color=look["color"])
        pen.ax.vlines(at, *_ends(rows, limits), color=INK, linewidth=0.8)
    _number_keys(pen, panel)


def _numbers(panel: Panel, rows: pd.DataFrame) -> dict[str, list[str]]:
    """The columns of text beside a table's rows."""
    scale = 100 if panel.percent else 1
    margins = [margin(row) * scale for row in records(rows)]
    places = decimals(float(np.quantile(margins, 0.75, method="higher")))
    signed = bool(panel.baseline == 0 and (rows["estimate"] < 0).any())
    texts = [
        amount(row, percent=panel.percent, signed=signed, places=places) for row in records(rows)
    ]
    table = {"simulated": texts}
    if "exact" in rows:
        unit = "%" * panel.percent
        table["exact"] = [
            "" if np.isnan(each) else number(each * scale, max(places, 2)) + unit
            for each in rows["exact"]
        ]
    return table


def _points_for(cells: list[str]) -> float:
    return 9 + 5.0 * max(map(len, cells))


def numbers_width(panel: Panel) -> float:
    """The inches that a table's numbers take on its right."""
    return sum(map(_points_for, _numbers(panel, panel.rows).values())) / 72


def _table_rows(pen: Pen, panel: Panel) -> pd.DataFrame:
    """Give each row a line, under its key's label, with its numbers in the right margin."""
    ax, parts, labels, line = pen.ax, [], {}, 0.0
    for key, rows in groups(panel.rows, panel.key):
        parts.append(rows.assign(line=line + np.arange(len(rows))))
        labels[line + (len(rows) - 1) / 2] = folded(key, LABEL_LETTERS * pen.width)
        line += len(rows) + 0.5
    placed = pd.concat(parts)
    ax.set_yticks(list(labels), list(labels.values()))
    ax.tick_params("y", length=0)
    ax.set_ylim(line - 0.75, -0.75)
    table = _numbers(panel, placed)
    if "exact" in placed:
        ax.plot(placed["exact"], placed["line"], **EXACT, zorder=4)
    right = 0.0
    for head, cells in table.items():
        right += _points_for(cells)
        where: Look = {"textcoords": "offset points", "ha": "right", "fontsize": 8}
        for at, cell in zip(placed["line"], cells, strict=True):
            spot = ax.get_yaxis_transform()
            ax.annotate(
                drawn(cell), (1, at), (right, 0), xycoords=spot, va="center_baseline", **where
            )
        if len(table) > 1:
            ax.annotate(
                drawn(head), (1, 1), (right, -3), xycoords="axes fraction", color=FAINT, **where
            )
    return placed


def _by_series(pen: Pen, panel: Panel) -> Iterator[tuple[Look, pd.DataFrame]]:
    placed = _table_rows(pen, panel)
    found = groups(placed, panel.series) if panel.series else [(None, placed)]
    return ((pen.look(name), rows) for name, rows in found)


def dots(pen: Pen, panel: Panel) -> None:
    """A line of a table for each row: its name, a dot on its interval, and its numbers."""
    limits = _frame(pen, panel, across=True)
    pen.ax.spines["left"].set_visible(False)
    for look, rows in _by_series(pen, panel):
        pen.ax.hlines(rows["line"], *limits, color="#eeeeee", linewidth=0.7, zorder=0)
        pen.ax.hlines(rows["line"], *_ends(rows, limits), color=look["color"], linewidth=1.6)
        pen.ax.plot(rows["estimate"], rows["line"], **look, linestyle="", markersize=5.5)
        _hollow(pen, rows, rows["estimate"], rows["line"], look)


def bars(pen: Pen, panel: Panel) -> None:
    """The same with bars from zero. A `mark` column is written inside each bar."""
    limits = _frame(pen, panel, across=True)
    for look, rows in _by_series(pen, panel):
        pen.ax.barh(rows["line"], rows["estimate"], 0.8, color=look["color"])
        pen.ax.hlines(rows["line"], *_ends(rows, limits), color=INK, linewidth=1.2)
        for row in records(rows) if "mark" in rows else ():
            pen.ax.annotate(
                drawn(row.mark), (0, row.line), (3, 0), textcoords="offset points", **_MARK
            )


def matrix(pen: Pen, panel: Panel) -> None:
    """Each `key` against each `series`, coloured where the row's `clear` is true."""
    ax, names = pen.ax, list(panel.ticks or ())
    assert panel.series is not None
    reach = float(panel.rows["estimate"].abs().max()) or 1.0
    colours = mpl.colors.LinearSegmentedColormap.from_list("", ["#E8914B", "white", "#5BA7D6"])
    size = min(8.5, 11 * (pen.width - 1) / len(names) + 1)
    for row in records(panel.rows):
        y, x = (names.index(getattr(row, column)) for column in (panel.key, panel.series))
        depth = np.sign(row.estimate) * (0.3 + 0.7 * abs(row.estimate) / reach)  # Never pale.
        fill: Look = {"color": colours(0.5 + depth / 2), "linewidth": 0}
        fill = fill if row.clear else {"fill": False, "edgecolor": "#bbbbbb", "linewidth": 0.8}
        ax.add_patch(mpl.patches.Rectangle((x - 0.48, y - 0.47), 0.96, 0.94, **fill))
        text = amount(row, signed=True, percent=panel.percent).replace(" ± ", "\n±")
        small = 0.75 if "(" in text else 1  # A range is twice as long as a margin.
        text = text.replace(" (", "\n").removesuffix(")")
        ax.text(x, y, drawn(text), ha="center", va="center", fontsize=size * small, color=INK)
    letters = 13 * (pen.width - 1.2) / len(names)
    slanted = min(max(map(len, names)), 16) > letters
    ax.set_xticks(range(len(names)), [folded(name, 16) for name in names], rotation=90 * slanted)
    ax.set_yticks(range(len(names)), [folded(name, 16) for name in names])
    ax.set(
        xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5), xlabel=drawn(panel.key_label)
    )
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)
