"""Numbers, counts and seeds, read as people type them."""

import contextlib
import math
import numbers
import re
import secrets
from collections.abc import Mapping
from decimal import Context, Decimal
from typing import Any, TypeAlias

from sim.common.errors import SimError, shown
from sim.common.machine import cores

Count: TypeAlias = int | float | str
Options: TypeAlias = Mapping[str, Any] | None  # Rules, by the names of their options.
Attrs: TypeAlias = dict[Any, Any]  # What a result says was played, as plain data.
MOST_DEALS = 10**15
MOST_THREADS = 1024
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_EXACT = Context(prec=200)  # Whatever precision the caller has set for decimals.
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?) ?([kmbg]?)")
# One dot is a decimal point; two or more can only group thousands.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(([,\s'’])\d{3}(\2\d{3})*|(\.\d{3}){2,})")


def _decimal(value: object) -> Decimal | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Integral):
        return Decimal(int(value))
    if isinstance(value, Decimal):
        return value if value.is_finite() else None
    if isinstance(value, numbers.Real):
        with contextlib.suppress(OverflowError):
            return Decimal(float(value)) if math.isfinite(value) else None
    if not isinstance(value, str) or len(value) > 100:
        return None
    text = value.strip().lower().replace("_", "").replace("−", "-").replace("–", "-")
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[,.\s'’]", "", text)
    found = _NUMBER.fullmatch(text)
    return _EXACT.multiply(Decimal(found[1]), _SUFFIXES[found[2]]) if found else None


def whole_number(value: object, name: str, low: int, high: int) -> int:
    """An integer from `low` to `high`, given as 1000000, "1_000_000", "1,000,000", 1e6 or "1M"."""
    if isinstance(value, str) and re.fullmatch(r"\s*[-+−–]?[1-9]\d{0,2}\.000\s*", value):
        whole = value.strip().removesuffix(".000")
        raise SimError(f"{name} {shown(value)} is ambiguous: write {whole} or {whole}000.")
    number = _decimal(value)
    if number is None or number != number.to_integral_value() or not low <= number <= high:
        raise SimError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {shown(value)}."
        )
    return int(number)


def real_number(value: object, name: str, low: float, high: float) -> float:
    """A finite number from `low` to `high`; text may end in a percent sign."""
    if isinstance(value, str) and value.strip().endswith("%"):
        number = _decimal(value.strip()[:-1])
        number = None if number is None else _EXACT.divide(number, 100)
    else:
        number = None if isinstance(value, str) and "," in value else _decimal(value)
    if number is None or not low <= float(number) <= high:
        raise SimError(f"{name} must be a number from {low:g} to {high:g}, not {shown(value)}.")
    return float(number)


def true_or_false(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise SimError(f"{name} is True or False, not {shown(value)}.")
    return value


def read_count(value: object, name: str = "deals") -> int:
    """How many deals or matches to play."""
    return whole_number(value, name, 1, MOST_DEALS)


def read_seed(seed: object) -> int:
    """The given seed, or a fresh one short enough to survive JSON and spreadsheets."""
    return secrets.randbits(48) if seed is None else whole_number(seed, "seed", 0, 2**64 - 1)


def read_threads(threads: object) -> int:
    """The given thread count, or one for each core that this process may use."""
    return cores() if threads is None else whole_number(threads, "threads", 1, MOST_THREADS)
