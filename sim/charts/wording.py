"""Estimates in words. Nothing is called different unless the intervals say so."""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any, Protocol

import pandas as pd

from sim.charts.chart import records
from sim.common.text import decimals
from sim.games.cards import pretty
from sim.stats.estimates import Z95, Estimate, half_width

MARKS = "± or a range marks a 95% interval."
_EVEN = 0.75  # An interval is lopsided if its shorter arm is less than this part of its longer.


class Estimated(Protocol):
    """An `Estimate`, or a chart's row with those columns."""

    @property
    def estimate(self) -> float: ...
    @property
    def se(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def margin(row: Estimated) -> float:
    """The longer arm of a row's interval."""
    return float(half_width(row.estimate, row.low, row.high))


def number(value: float, places: int, *, signed: bool = False) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    value = round(value, places) + 0.0  # No negative zero.
    return f"{value:{'+' if signed and value else ''},.{places}f}".replace("-", "−")


def up(value: float, places: int) -> float:
    """Rounded up."""
    return math.ceil(round(value * 10**places, 9)) / 10**places if math.isfinite(value) else value


def amount(
    row: Estimated, *, percent: bool = False, signed: bool = False, places: int | None = None
) -> str:
    """An estimate with its margin, rounded up: "54.1 ± 0.4%".

    Where that would misstate the interval, with its ends, rounded outward: "0.4% (0.1 to 1.0%)".
    """
    scale, unit = (100, "%") if percent else (1, "")
    value, low, high = (float(each) * scale for each in (row.estimate, row.low, row.high))
    short, long = sorted((value - low, high - value))
    if places is None or 0 < long < math.inf:  # A table's `places` must not blur a narrow row.
        places = max(places or 0, decimals(long))
    middle, error = round(value, places), up(long, places)
    # Rounding must not carry the interval across zero, or past 100%.
    edges = (0, 100) if percent else (0,)
    crosses = any(round(abs(middle - e), 9) < error and not low < e < high for e in edges)
    if short >= _EVEN * long and not crosses:
        return f"{number(middle, places, signed=signed)} ± {number(error, places)}{unit}"
    places = decimals(max(short, long / 10) if short > 1e-9 else long)
    ends = (number(end, places) for end in (-up(-low, places), up(high, places)))
    return f"{number(value, places, signed=signed)}{unit} ({' to '.join(ends)}{unit})"


def size(row: Estimated, *, percent: bool = False) -> str:
    """The same without its sign."""
    if row.estimate < 0:
        row = Estimate(-row.estimate, row.se, -row.high, -row.low, 0)
    return amount(row, percent=percent)


def share(row: Estimated) -> str:
    return amount(row, percent=True)


def widest(rows: pd.DataFrame, *, percent: bool = False) -> str:
    """What the marks of uncertainty mean; they are often too small to see."""
    error = max(map(margin, records(rows))) * (100 if percent else 1)
    unit = " percentage points" if percent else ""
    places = decimals(error)
    return f"Intervals are 95%, at most ±{number(up(error, places), places)}{unit}."


def _stretch(tests: int) -> float:
    """Bonferroni's factor on a 95% margin, for the most striking of so many tests."""
    return NormalDist().inv_cdf(1 - 0.025 / max(tests, 1)) / Z95


def beyond(row: Estimated, value: float, tests: int = 1) -> bool:
    """Whether the estimate clearly differs from `value`."""
    return bool(abs(row.estimate - value) > _stretch(tests) * margin(row))


def apart(one: Estimated, other: Estimated, among: int = 2) -> bool:
    """Whether two of `among` estimates clearly differ. Adding margins allows any correlation."""
    room = _stretch(math.comb(among, 2)) * (margin(one) + margin(other))
    return bool(abs(one.estimate - other.estimate) > room)


def extremes(rows: pd.DataFrame) -> tuple[Any, Any]:
    """The rows with the lowest and the highest estimate."""
    ranked = records(rows.sort_values("estimate", kind="stable"))
    return ranked[0], ranked[-1]


def pretty_cards(text: str) -> str:
    return " ".join(map(pretty, text.split()))


def listed(words: Iterable[object]) -> str:
    """The distinct words as "a, b and c"."""
    *most, last = dict.fromkeys(map(str, words))
    return f"{', '.join(most)} and {last}" if most else last
