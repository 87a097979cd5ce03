"""The one error that bad input raises, and the matching of names as people type them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable


class SimError(ValueError):
    """Bad input, or a strategy's fault. The message names the value, the cause and what is right.

    It is a `ValueError`.

    >>> try:
    ...     sim.simulate("harts")
    ... except sim.SimError as error:
    ...     print("hearts" in str(error))
    True
    """

    __module__ = "sim"


class ReplayableError(SimError):
    """Something went wrong in one deal, which `command` shows card by card."""

    def __init__(self, problem: str, command: str) -> None:
        super().__init__(problem, command)
        self.problem, self.command = problem, command

    def __str__(self) -> str:
        return f"{self.problem} To see it:\n  {self.command}"


def missing_extra(what: str, extra: str) -> SimError:
    return SimError(
        f"{what} needs the extra `{extra}`. In queensim's source folder, run: "
        f'pip install ".[{extra}]"'
    )


def shown(value: object) -> str:
    """A user's value as it appears in a message: quoted, on one line, and not too long."""
    try:
        text = repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"
    return text if len(text) <= 80 else text[:77] + "..."


def fold(name: str) -> str:
    """A name without its case, accents, spaces, hyphens and underscores."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return re.sub(r"[\s_\-\u0300-\u036f\u200b\u2010-\u2015\ufeff]", "", letters)


def match_name(name: object, known: Iterable[str], kind: str) -> str:
    """The known name that `name` spells, or an error that suggests the nearest."""
    spellings = {fold(each): each for each in known}
    typed = fold(name[:200]) if isinstance(name, str) else ""
    if typed in spellings:
        return spellings[typed]
    nearest = difflib.get_close_matches(typed, spellings, n=1, cutoff=0.5)
    hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    choices = f"Choose from: {', '.join(spellings.values())}." if spellings else "There are none."
    raise SimError(f"Unknown {kind} {shown(name)}.{hint} {choices}")
