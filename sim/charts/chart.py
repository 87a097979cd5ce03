"""A chart before it is drawn: tables of estimates, their forms, and words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

# Red is bad for the player and blue is good. Dark is neither, and only draws the eye.
RED, BLUE, DARK, GREY, PALE = "#b3261e", "#2a5f8f", "#3f464d", "#9aa0a6", "#e4e2dc"
# For series. Most are Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = DARK, "#c77c00", "#00876c", "#b5578c", "#3d9bd1", "#6a3d9a", "#d55e00", "#888888"
MOST_SERIES = len(COLOURS)
SIDES = {1: BLUE, -1: RED, 0: GREY}  # For a clear gain, a clear loss, and what is not clear.


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `rows` have the columns `key`, `estimate`, `low` and `high`.

    They may also have a `series`, a `colour`, a `text` in place of the number, an `exact` value,
    the `width` of a column, and `thin` for a hollow mark.
    """

    form: Literal["bars", "dots", "stacked", "lollipops", "lines", "columns", "heatmap"]
    rows: pd.DataFrame
    title: str = ""
    key_label: str = ""
    value_label: str = ""
    percent: bool = False
    baseline: float | None = None  # A value to mark with a dashed line.
    limits: tuple[float, float] | None = None  # Of the values, where panels share a scale.
    log: bool = False  # Whether the keys lie on a logarithmic axis.
    wide: bool = False  # Whether it has a line of the figure to itself.
    marked: Sequence[tuple[float, float, str]] = ()  # Points, with their words.
    baseline_label: str = ""


class Finding(NamedTuple):
    title: str
    sentence: str = ""  # With the one or two numbers behind the title.
    claim: float = math.nan  # The number that the title rests on.
    slack: float = 0  # On either side of it. Other players differ only if the ranges lie apart.

    def contradicts(self, other: "Finding") -> bool:
        return abs(self.claim - other.claim) > self.slack + other.slack


@dataclass(frozen=True)
class Chart:
    question: str
    title: str  # What was found, or else the question.
    subtitle: str  # What is drawn.
    panels: Sequence[Panel]
    note: str  # Sample size, players and uncertainty.
    data: pd.DataFrame
    sentence: str = ""
    remarks: Sequence[str] = ()  # What other players or other runs found.


def span(rows: pd.DataFrame, *also: float) -> tuple[float, float]:
    """Limits that hold every finite interval of `rows`, and the values in `also`."""
    values = np.append(rows[["estimate", "low", "high"]].to_numpy(float), also)
    values = values[np.isfinite(values)]
    low, high = float(values.min()), float(values.max())
    room = 0.04 * (high - low) or 0.5
    return low if low == 0 and also else low - room, high + room


def groups(rows: pd.DataFrame, *columns: str) -> list[tuple[Any, pd.DataFrame]]:
    """The rows for each value of these columns, in order of first appearance."""
    return list(rows.groupby(columns[0] if len(columns) == 1 else list(columns), sort=False))


def records(rows: pd.DataFrame) -> list[Any]:
    """Each row, with its columns as attributes."""
    return list(rows.itertuples())
