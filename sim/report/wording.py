"""Estimates in words. Nothing is called different unless the intervals say so."""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any

import pandas as pd

from sim.report.chart import records
from sim.stats.estimates import Z95


def margin(row: Any) -> float:
    """The longer arm of a row's interval."""
    return float(max(row.high - row.estimate, row.estimate - row.low))


def decimals(error: float) -> int:
    """How many decimals show the first digit of this error."""
    return min(max(-math.floor(math.log10(error * 1.05)), 0), 6) if 0 < error < math.inf else 1


def number(value: float, places: int, *, signed: bool = False) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    value = round(value, places) + 0.0  # No negative zero.
    return f"{value:{'+' if signed and value else ''},.{places}f}".replace("-", "−")


def _up(error: float, places: int) -> str:
    return number(
        math.ceil(round(error * 10**places, 9)) / 10**places if error < math.inf else error, places
    )


def amount(
    row: Any, *, percent: bool = False, signed: bool = False, places: int | None = None
) -> str:
    """An estimate with its margin, rounded up: "54.1 ± 0.2%"."""
    scale = 100 if percent else 1
    error = margin(row) * scale
    places = decimals(error) if places is None else places
    text = f"{number(row.estimate * scale, places, signed=signed)} ± {_up(error, places)}"
    return text + "%" * percent


def size(row: Any, *, percent: bool = False) -> str:
    """The same without its sign."""
    return amount(row, percent=percent).removeprefix("−")


def share(row: Any) -> str:
    return amount(row, percent=True)


def widest(rows: pd.DataFrame, *, percent: bool = False) -> str:
    """What the marks of uncertainty mean; they are often too small to see."""
    error = max(map(margin, records(rows))) * (100 if percent else 1)
    unit = " percentage points" if percent else ""
    return f"Intervals are 95%, at most ±{_up(error, decimals(error))}{unit}."


def _stretch(tests: int) -> float:
    """Bonferroni's factor on a 95% margin, for the most striking of so many tests."""
    return NormalDist().inv_cdf(1 - 0.025 / max(tests, 1)) / Z95


def beyond(row: Any, value: float, tests: int = 1) -> bool:
    """Whether the estimate clearly differs from `value`."""
    return bool(abs(row.estimate - value) > _stretch(tests) * margin(row))


def apart(one: Any, other: Any, among: int = 2) -> bool:
    """Whether two of `among` estimates clearly differ. Adding margins allows any correlation."""
    room = _stretch(math.comb(among, 2)) * (margin(one) + margin(other))
    return bool(abs(one.estimate - other.estimate) > room)


def extremes(rows: pd.DataFrame) -> tuple[Any, Any]:
    """The rows with the lowest and the highest estimate."""
    ranked = records(rows.sort_values("estimate", kind="stable"))
    return ranked[0], ranked[-1]


def listed(words: Iterable[object]) -> str:
    """The distinct words as "a, b and c"."""
    *most, last = dict.fromkeys(map(str, words))
    return f"{', '.join(most)} and {last}" if most else last


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
