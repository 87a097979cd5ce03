"""Text for people: counts in words, and users' text kept as text wherever it is shown."""

import math
import re
import shlex
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sim.common.inputs import Attrs

if TYPE_CHECKING:
    from pandas import DataFrame


def in_letters(number: int) -> str:
    """A number of seats."""
    return ("no", "one", "two", "three", "four", "five", "six")[number]


def singular(plural: str) -> str:
    return "match" if plural == "matches" else plural.removesuffix("s")


def counted(number: int, plural: str) -> str:
    """As in "1 match" and "2,000 deals"."""
    return f"{number:,} {singular(plural) if number == 1 else plural}"


def decimals(error: float) -> int:
    """How many decimals show the first digit of this error, and a second after a 1 or a 2."""
    return min(max(-math.floor(math.log10(error / 3) + 1e-9), 0), 10) if 0 < error < math.inf else 1


def printable(text: str) -> str:
    """The text with control characters, which a terminal would obey, spelt out."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _for_windows(word: str) -> str:
    """Double quotes suit both PowerShell and cmd. Where the two differ, it is for PowerShell."""
    if re.fullmatch(r"[\w./:=+\\][\w./:=+\\-]*|--[\w-]+(=\w+)?", word):
        return word
    return '"' + re.sub(r"[`$“”„]", r"`\g<0>", word).replace('"', '""') + '"'


def command_line(words: Iterable[str]) -> str:
    """A command to paste into this system's shell."""
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, words))


def _as_text(cell: Any) -> Any:
    formula = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell)
    return f"'{cell}" if formula and not re.fullmatch(r"[+-]?\d+(\.\d+)?", cell) else cell


def spreadsheet_safe(frame: "DataFrame") -> "DataFrame":
    """A frame for CSV: text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = frame.copy(deep=False)
    for name in frame.columns:
        if frame[name].dtype.kind in "OUT":
            cells = [_as_text(cell) for cell in frame[name]]
            safe[name] = type(frame[name])(cells, index=frame.index, dtype=object)
    return safe.rename(columns=_as_text)


def what_counts(attrs: Attrs) -> str:
    """A sentence to add to a result that was judged with `relative`."""
    return " What counts is the score less the table's mean." if attrs.get("relative") else ""


def moon_plan(advice: "DataFrame") -> str:
    """A sentence to add to advice whose best choice plays for the moon."""
    if not advice.attrs.get("for_moon"):
        return ""
    return f" The plan is to shoot the moon, which works in {advice['moon'].iloc[0]:.0%} of deals."


def borrowed_passes(attrs: Attrs) -> list[str]:
    """A remark for each of a result's players that has no pass of its own."""
    players = [*attrs.get("strategies", ()), *attrs.get("field", ())]
    borrowing = {each["name"]: each["passes"] for each in players if "passes" in each}
    return [f"{name} passes as {lender} does" for name, lender in borrowing.items()]


def maxim_text(attrs: Attrs) -> str:
    """What a what-if tested, and how to read its gain."""
    who = "one seat" if attrs["seat"] is None else f"seat {attrs['seat']}"
    when = "" if attrs["when"] == "True" else f", when {attrs['when']}"
    other = attrs["instead"] or "all its legal cards"
    unit = "the chance to win the match" if attrs["totals"] else "points"
    return (
        f"In the {attrs['during']}{when}, {who} chooses among {attrs['choose']} instead of "
        f"{other}. The gain is in {unit}, and above zero that choice is better."
    )
