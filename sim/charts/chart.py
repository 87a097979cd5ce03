"""A chart before it is drawn: its numbers, its panels and its words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes

Look: TypeAlias = dict[str, Any]  # Matplotlib's keyword arguments.


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `rows` have the columns `key`, `estimate`, `low` and `high`."""

    form: "Callable[[Pen, Panel], None]"
    title: str
    rows: pd.DataFrame
    key: str  # The column that places a row along the axis of categories or numbers.
    key_label: str
    value_label: str
    series: str | None = None  # The column that gives a row its colour.
    percent: bool = False
    height: float = 2.4  # Inches, with its title and labels.
    limits: tuple[float, float] | None = None  # Of the values, where panels share a scale.
    ticks: Sequence[Any] | None = None
    baseline: float | None = None  # A value to mark with a line.
    dashed: str | None = None  # A series that runs so close to another that it could hide it.


@dataclass(frozen=True)
class Pen:
    """Where a panel is drawn."""

    ax: Axes
    series: Sequence[str]
    width: float  # Inches, labels included.

    def look(self, name: object) -> Look:
        """The colour and marker of a series."""
        looks = list(mpl.rcParams["axes.prop_cycle"])
        return looks[self.series.index(name) if name in self.series else 0]

    def each_series(self, panel: Panel) -> Iterator[tuple[Look, pd.DataFrame]]:
        found = groups(panel.rows, panel.series) if panel.series else [(None, panel.rows)]
        return ((self.look(name), rows) for name, rows in found)


@dataclass(frozen=True)
class Chart:
    """`stacks` stand side by side, as many as fit; each is a column of panels."""

    title: str
    note: str  # How to read it, and which direction is better.
    stacks: Sequence[Sequence[Panel]]
    data: pd.DataFrame
    caption: str  # Sample size, rules, players, seed and uncertainty.
    findings: Sequence[str]
    series: Sequence[str] = field(default_factory=tuple)  # The legend, in the order of colours.
    stack_width: float = 3.8  # The fewest inches that a stack needs.
    # What would be one sentence for each game: cells by row and column.
    table: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def introduction(self) -> str:
        """The title and the note, as sentences."""
        stop = "" if self.title.endswith((".", "?", "!")) else "."
        return f"{self.title}{stop} {self.note}"

    @property
    def alt(self) -> str:
        """What the chart shows, for those who cannot see it."""
        return " ".join([f"Chart: {self.introduction}", *self.findings])


def span(rows: pd.DataFrame, *also: float) -> tuple[float, float]:
    """Limits that hold every finite interval of `rows`, and the values in `also`."""
    values = pd.concat([rows["estimate"], rows["low"], rows["high"], pd.Series(also, dtype=float)])
    values = values[values.abs() < float("inf")]
    low, high = float(values.min()), float(values.max())
    room = 0.07 * (high - low) or 0.5
    return low if low == 0 and also else low - room, high + room


def groups(rows: pd.DataFrame, *columns: str) -> list[tuple[Any, pd.DataFrame]]:
    """The rows for each value of these columns, in order of first appearance."""
    return list(rows.groupby(columns[0] if len(columns) == 1 else list(columns), sort=False))


def records(rows: pd.DataFrame) -> list[Any]:
    """Each row, with its columns as attributes."""
    return list(rows.itertuples())
