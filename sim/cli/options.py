"""The options that commands share. Numbers arrive as text, and are read like those from Python."""

import functools
import importlib
import inspect
import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from sim.common.errors import SimError, fold, shown
from sim.common.memory import importing

Command = Callable[..., None]


class Style(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


Game = Annotated[str, typer.Argument(metavar="GAME", help="A name from `queensim games`.")]
Rule = Annotated[list[str] | None, option("--rule", "K=V", "Override a rule. Repeatable.")]
Format = Annotated[Style, typer.Option("--format", case_sensitive=False, help="How to print.")]


def value(name: str, metavar: str, help: str) -> Any:
    """The type of an option that may be left out."""
    return Annotated[str | None, option(name, metavar, help)]


def values(name: str, metavar: str, help: str) -> Any:
    """The type of an option that may be given any number of times."""
    return Annotated[list[str] | None, option(name, metavar, help)]


STRATEGY = "NAME, NAME:key=value, FILE.py:NAME or FILE.npz."
_RELATIVE = "Judge by the score less the table's mean, or by the own score. Default: relative."
# By the names of the arguments in Python.
SHARED: dict[str, Any] = {
    "deals": value("--deals", "N", "How many deals: 1000000, 1e6 or 1M."),
    "matches": value("--matches", "N", "Play whole matches instead of deals."),
    "seats": values(
        "--seats", "S ...", f"One strategy, or one a seat: {STRATEGY} Default: learned."
    ),
    "field": values("--field", "S", "Play against a table of these. Repeatable."),
    "player": value("--player", "S", "Who plays on after a choice. Default: learned."),
    "opponents": values("--opponents", "S ...", "One strategy, or one each from the next on."),
    "totals": value("--totals", "N,N,...", "Start each match from these totals, by seat."),
    "relative": Annotated[
        bool | None, typer.Option("--relative/--no-relative", help=_RELATIVE, show_default=False)
    ],
    "rules": Rule,
    "seed": value("--seed", "N", "Default: a fresh one, which is printed."),
    "given": values("--given", "TEXT", "A seat's cards and lengths: '0: QS spades=3'. Repeatable."),
    "deal_file": Annotated[Path | None, option("--deal-file", "FILE", "Play this file's deals.")],
    "measures": values("--measure", "NAME=TEXT", "Add a measure of a seat: 'clean=score == 0'."),
    "threads": value("--threads", "N", "Default: all cores."),
    "scheduler": value("--scheduler", "ADDRESS", "Play on this Dask cluster."),
}
EVERY_RUN = "rules", "seed", "given", "deal_file", "threads", "scheduler"
_CARD_LISTS = "played", "passed", "received", "drawn"


def passing_on(*shared: str, **own: Any) -> Callable[[Command], Command]:
    """Give a command options that it only hands on to its Python function, as `**arguments`.

    `shared` names those of `SHARED`, and `own` has the types of others. An option that is left out
    is not handed on, so that its default stands in the function alone.
    """
    options = own | {name: SHARED[name] for name in shared}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**typed: Any) -> None:
            passed_on = {name: typed.pop(name) for name in options}
            given = {name: each for name, each in passed_on.items() if each not in (None, [])}
            with importing():  # Every such command needs the engine.
                importlib.import_module("sim.runs.playing")
            command(**typed, **_as_arguments(given))

        *before, _arguments = inspect.signature(command).parameters.values()
        by_name = inspect.Parameter.KEYWORD_ONLY
        added = (
            inspect.Parameter(name, by_name, default=None, annotation=annotation)
            for name, annotation in options.items()
        )
        # Typer reads a command's options from its signature.
        vars(run)["__signature__"] = inspect.Signature([*before, *added])
        return run

    return decorate


def _as_arguments(typed: dict[str, Any]) -> dict[str, Any]:
    if "deal_file" in typed:
        if "given" in typed:
            raise SimError("Use --given or --deal-file, not both: a file's deals are complete.")
        typed["given"] = typed.pop("deal_file")
    readers: dict[str, Callable[[Any], Any]] = {"rules": read_pairs, "measures": read_named}
    readers |= {"by": read_named} | dict.fromkeys(_CARD_LISTS, " ".join)
    return {name: readers[name](each) if name in readers else each for name, each in typed.items()}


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
    from sim.measuring.query import RECORD_NAMES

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


_TAKE_SEVERAL = ("--seats", "--opponents", *(f"--{name}" for name in _CARD_LISTS))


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
