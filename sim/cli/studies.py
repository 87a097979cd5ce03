"""`queensim compare`, `tournament`, `sweep`, `tune` and `luck`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from sim.cli.options import (
    EVERY_RUN,
    STRATEGY,
    Format,
    Game,
    Style,
    passing_on,
    read_pairs,
    value,
    values,
)
from sim.cli.output import caption, print_table, show
from sim.common.text import counted

if TYPE_CHECKING:
    from sim.studies.paired.results import Result

A = Annotated[str, typer.Argument(metavar="A", help=f"A strategy: {STRATEGY}")]
B = Annotated[str, typer.Argument(metavar="B", help="Another.")]
_SIZE = "deals", "matches", "totals"


def _facts(value: Any) -> Any:
    """A result as plain data. Its `attrs` are printed once, beside it."""
    if hasattr(value, "to_dict"):
        return (value.reset_index() if any(value.index.names) else value).to_dict("records")
    if hasattr(value, "attrs"):
        fields = {
            name: each for name, each in vars(value).items() if name != "attrs" and name[0] != "_"
        }
        return {"summary": str(value)} | {name: _facts(each) for name, each in fields.items()}
    return str(value) if callable(value) else value


def show_result(
    result: "Result", name: str, style: Style, *lines: str, more: tuple[str, ...] = ()
) -> None:
    """The frame of this name gives the rows. A table is followed by those of `more`."""
    facts = {key: each for key, each in _facts(result).items() if key not in (name, "field")}
    frame = getattr(result, name)
    if style == Style.TABLE and name == "frame":  # Too wide for a terminal otherwise.
        frame = frame.drop(columns=["estimate_low", "estimate_high", "p_value"])
    show(frame, style, str(result), *lines, caption(result.attrs), facts=facts)
    for each in more if style == Style.TABLE else ():
        print()
        print_table(facts[each])


@passing_on(
    "field",
    *_SIZE,
    "relative",
    "measures",
    *EVERY_RUN,
    until=value("--until", "decided", "Stop at the first verdict."),
    precision=value("--precision", "X", "Stop once the interval is within ±X."),
    margin=value("--margin", "X", "Call them equal if they are within ±X."),
    seat=value("--seat", "N", "With --field: play only this seat."),
)
def compare(game: Game, a: A, b: B, style: Format = Style.TABLE, **arguments: Any) -> None:
    """Say whether A is better than B, by how much, and how sure that is."""
    from sim.studies.paired.results import short_names

    found = sim.compare(game, a, b, **arguments)
    if style == Style.CSV:  # One row, so that the results of many commands make a table.
        import pandas as pd

        row = {
            name: each for name, each in vars(found).items() if name not in ("measures", "attrs")
        }
        row |= {"field": " ".join(found.field), "seed": found.seed, "seat": found.attrs["seat"]}
        show(pd.DataFrame([row]), style, str(found), caption(found.attrs))
        return
    unit = "deal" if found.matches is None else "match"
    worth = f". That is as precise as {found.worth:,.0f} played once" if found.worth else ""
    tables = counted(found.replays, "tables")
    key = "Below, a is {} and b is {}.".format(*short_names(found.attrs))
    show_result(found, "measures", style, f"Each {unit} was played at {tables}{worth}.", key)


@passing_on(*_SIZE, *EVERY_RUN)
def tournament(
    game: Game,
    strategies: Annotated[
        list[str], typer.Argument(metavar="STRATEGY ...", help=f"Two or more: {STRATEGY}")
    ],
    style: Format = Style.TABLE,
    **arguments: Any,
) -> None:
    """Play every strategy against every other, and rank them."""
    found = sim.tournament(game, strategies, **arguments)
    show_result(found, "ranking", style, more=("matrix", "pairs"))


@passing_on(
    "field",
    *_SIZE,
    "relative",
    "measures",
    *EVERY_RUN,
    strategy=values("--strategy", "S", "Who plays. For rules: once, or for each seat."),
)
def sweep(
    game: Game,
    grid: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME=VALUES ...",
            help="Parameters or rules: risk=0,3,6 or risk=0..12:3 or passing=none,left/right.",
        ),
    ],
    style: Format = Style.TABLE,
    **arguments: Any,
) -> None:
    """Try a grid of a strategy's parameters, or of rule options, on the same deals."""
    show_result(sim.sweep(game, read_pairs(grid, "The grid's"), **arguments), "frame", style)


@passing_on(
    "field",
    "matches",
    "totals",
    "relative",
    "rules",
    "seed",
    "threads",
    "scheduler",
    params=values("--param", "NAME", "Tune only these. Repeatable, or with commas."),
    generations=value("--generations", "N", "Default: 40."),
    deals=value("--deals", "N", "For each candidate. Default: 10000."),
    population=value("--population", "N", "Candidates in a generation."),
    step=value("--step", "X", "The first spread, as a share of each range. Default: 0.15."),
    confirm=value("--confirm", "N", "Fresh deals (200000) or matches (20000) for the result."),
)
def tune(
    game: Game,
    strategy: Annotated[str, typer.Argument(metavar="STRATEGY", help=f"The start: {STRATEGY}")],
    style: Format = Style.TABLE,
    **arguments: Any,
) -> None:
    """Search for a strategy's best parameters, and confirm them on fresh deals."""
    show_result(sim.tune(game, strategy, **arguments), "params", style)


@passing_on("deals", *EVERY_RUN)
def luck(game: Game, a: A, b: B, style: Format = Style.TABLE, **arguments: Any) -> None:
    """Say how much the cards decide, and how many deals skill needs to show."""
    show_result(sim.luck(game, a, b, **arguments), "shares", style)


COMMANDS = [compare, tournament, sweep, tune, luck]
