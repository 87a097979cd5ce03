"""The options that commands share. Numbers arrive as text, and are read like those from Python."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from sim.common.errors import SimError, fold, shown


class Style(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


Game = Annotated[str, typer.Argument(metavar="GAME", help="A name from `queensim games`.")]
Deals = Annotated[str | None, option("--deals", "N", "How many deals: 1000000, 1e6 or 1M.")]
Seats = Annotated[
    list[str] | None,
    option(
        "--seats",
        "S ...",
        "One strategy, or one a seat: NAME, NAME:key=value, FILE.py:NAME or FILE.npz.",
    ),
]
Rule = Annotated[list[str] | None, option("--rule", "K=V", "Override a rule. Repeatable.")]
Seed = Annotated[str | None, option("--seed", "N", "Default: a fresh one, which is printed.")]
Threads = Annotated[str | None, option("--threads", "N", "Default: all cores.")]
Scheduler = Annotated[str | None, option("--scheduler", "ADDRESS", "Play on this Dask cluster.")]
Given = Annotated[
    list[str] | None,
    option("--given", "TEXT", "A seat's cards and suit lengths: '0: QS 2S spades=3'. Repeatable."),
]
DealFile = Annotated[Path | None, option("--deal-file", "FILE", "Play the deals in this file.")]
Totals = Annotated[
    str | None, option("--totals", "N,N,...", "Start each match from these totals, by seat.")
]
Measure = Annotated[
    list[str] | None,
    option("--measure", "NAME=TEXT", "Add a measure of a seat: 'clean=score == 0'."),
]
Relative = Annotated[
    bool | None,
    typer.Option(
        "--relative/--no-relative",
        help="Judge by the score less the table's mean, or by the own score. Default: relative.",
        show_default=False,
    ),
]
Format = Annotated[Style, typer.Option("--format", case_sensitive=False, help="How to print.")]


def read_pairs(pairs: Sequence[str] | None, flag: str = "--rule") -> dict[str, Any]:
    """Repeated KEY=VALUE options as a mapping."""
    found: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise SimError(f"{flag} {shown(pair)} needs the form KEY=VALUE.")
        if name in found and fold(name) not in ("cardpoints", "draws"):
            raise SimError(f"{flag} {name} is given twice.")
        found[name] = f"{found[name]},{value}" if name in found else value
    return found


def read_named(texts: Sequence[str] | None) -> dict[str, str] | None:
    """Measures by name. A slip such as `score=26` is left whole, for its own error."""
    from sim.measuring.question import RECORD_NAMES

    found: dict[str, str] = {}
    for text in texts or ():
        named = re.fullmatch(r"\s*(\w[\w -]*?)\s*=(?!=)(.*[^\W\d].*)", text, re.DOTALL)
        if named and re.fullmatch(r"\s*(True|False)\s*", named[2]):
            named = None
        name, body = (
            (named[1], named[2]) if named and named[1] not in RECORD_NAMES else (text, text)
        )
        if found.setdefault(name, body) != body:
            raise SimError(f"The name {shown(name)} is given twice.")
    return found or None


def read_given(given: Sequence[str] | None, deal_file: Path | None) -> Any:
    """The `given` argument of the Python functions."""
    if given and deal_file:
        raise SimError("Use --given or --deal-file, not both: a file's deals are complete.")
    return deal_file or (list(given) if given else None)


_TAKE_SEVERAL = ("--seats", "--opponents", "--played", "--passed", "--received")


def _is_game(word: str) -> bool:
    from sim.games.presets import ALIASES, GAMES

    return fold(word) in map(fold, [*GAMES, *ALIASES])


def spread_values(arguments: Sequence[str]) -> list[str]:
    """Repeat the flag for each value of `--seats a b c d`, as the parser wants."""
    spread: list[str] = []
    flag = None
    for word in arguments:
        if re.fullmatch(r"[-+−]?\d[\d,;+−-]*", word) and spread[-2:-1] == ["--totals"]:
            spread[-1] += f",{word}"  # As in `--totals 80 60 55 40`.
            continue
        if word.startswith("-") or (flag and _is_game(word)):
            flag = word if word in _TAKE_SEVERAL else None
        elif flag and spread[-1] != flag:
            spread.append(flag)
        spread.append(word)
    return spread
