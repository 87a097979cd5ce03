"""Estimates in words. Nothing is called different unless the intervals say so."""

import math
from statistics import NormalDist
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sim.charts.chart import records
from sim.charts.words import message, number, plural, quoted, say
from sim.common.text import decimals
from sim.stats.estimates import Z95, half_width

ENOUGH = 100  # A title does not describe fewer deals than this.
_UNITS = {
    "deals": (message("{n} deal"), message("{n} deals")),
    "games": (message("{n} game"), message("{n} games")),
    "matches": (message("{n} match"), message("{n} matches")),
    "worlds": (
        message("{n} layout of the hidden cards"),
        message("{n} layouts of the hidden cards"),
    ),
}
_BOTS = {
    "learned": message("“learned”, a neural network that taught itself by playing"),
    "expert": message("“expert”, which counts the cards"),
    "careful": message("“careful”, which follows rules of thumb"),
    "lowest": message("“lowest”, which plays its lowest card"),
    "random": message("“random”, which plays any card"),
}
CELLS = message("Blue is a gain, red a loss, and white too close to call.")
MARKS = message("Blue is a gain, red a loss, and grey too close to call.")


class Estimated(Protocol):
    """An `Estimate`, or a chart's row with those columns."""

    @property
    def estimate(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def margin(row: Estimated) -> float:
    """The longer arm of a row's interval."""
    return float(half_width(row.estimate, row.low, row.high))


def _up(value: float, places: int) -> float:
    return math.ceil(round(value * 10**places, 9)) / 10**places if math.isfinite(value) else value


def counted(n: int, unit: str = "deals") -> str:
    return plural(*_UNITS[unit], n)


def described(bot: str) -> str:
    return say(_BOTS[bot]) if bot in _BOTS else quoted(bot)


def amount(value: float, places: int, percent: bool = False, signed: bool = False) -> str:
    return number(value * (100 if percent else 1), places, signed=signed) + "%" * percent


def share(rate: float) -> str:
    """A rate as a person would say it: "48%", "2.7%" or "0.04%"."""
    return amount(rate, decimals(100 * min(rate, 1 - rate)), True)


def points(value: float) -> str:
    """The size of a number, as a person would say it: "36", "9.5" or "0.12"."""
    size = abs(value)
    return number(size, 0 if size >= 10 else max(decimals(size), 1))


def places_for(rows: pd.DataFrame, percent: bool) -> int:
    """Enough decimals to tell these estimates apart, but none that their errors make void."""
    scale = 100 if percent else 1
    values = scale * rows["estimate"]
    error = scale * float(np.median([margin(row) for row in records(rows)]))
    spread = max(values.max() - values.min(), values.abs().max() / 2)
    wanted = max(decimals(spread / 5), int(values.abs().max() < 10))
    return min(wanted, decimals(error) if error else wanted)


def with_interval(row: Estimated, percent: bool = False, signed: bool = False) -> str:
    """As in "54.1% (53.7 to 54.5%)". The ends are rounded outward, so they hold the estimate."""
    scale = 100 if percent else 1
    places = decimals(scale * margin(row))
    low = number(-_up(-scale * row.low, places), places, signed=signed)
    high = number(_up(scale * row.high, places), places, signed=signed) + "%" * percent
    value = amount(row.estimate, places, percent, signed)
    if row.low == row.high:
        return value
    return say("{value} ({low} to {high})", value=value, low=low, high=high)


def within(rows: pd.DataFrame, percent: bool = False) -> str:
    """The widest interval, since most are too small to see."""
    error = max(map(margin, records(rows))) * (100 if percent else 1)
    places = decimals(error if error >= 1 else 3 * error)
    text = number(_up(error, places), places)
    if percent:
        return say("The 95% margin of error is at most {error} percentage points.", error=text)
    return say("The 95% margin of error is at most {error} points.", error=text)


def _stretch(tests: int) -> float:
    """Bonferroni's factor on a 95% margin, for the most striking of so many tests."""
    return NormalDist().inv_cdf(1 - 0.025 / max(tests, 1)) / Z95


def beyond(row: Estimated, value: float, tests: int = 1) -> bool:
    """Whether the estimate clearly differs from `value`."""
    return bool(abs(row.estimate - value) > _stretch(tests) * margin(row))


def sides(rows: pd.DataFrame) -> pd.Series:
    """For each row, 1 if it is clearly above zero, −1 if clearly below, and otherwise 0."""
    return np.sign(rows["estimate"]) * [beyond(row, 0, len(rows)) for row in records(rows)]


def apart(one: Estimated, other: Estimated, among: int = 2) -> bool:
    """Whether two of `among` estimates clearly differ. Adding margins allows any correlation."""
    room = _stretch(math.comb(among, 2)) * (margin(one) + margin(other))
    return bool(abs(one.estimate - other.estimate) > room)


def ranked(rows: pd.DataFrame) -> list[Any]:
    """From the lowest estimate to the highest."""
    return records(rows.sort_values("estimate", kind="stable"))
