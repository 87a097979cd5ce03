"""`queensim measure`."""

from typing import Annotated, Any

import typer

import sim
from sim.cli.options import (
    EVERY_RUN,
    Format,
    Game,
    Style,
    passing_on,
    read_named,
    value,
    values,
)
from sim.cli.output import caption, show
from sim.common.text import counted

Measures = Annotated[
    list[str],
    typer.Argument(metavar="MEASURE ...", help="'score > 0', or 'NAME=score > 0'."),
]


@passing_on(
    "deals",
    "seats",
    *EVERY_RUN,
    per=value("--per", "deal|seat|trick", "What one record is. Default: deal."),
    where=value("--where", "TEXT", "Count only the records where this holds."),
    by=values("--by", "[NAME=]TEXT", "Group by this. Repeatable."),
)
def measure(game: Game, texts: Measures, style: Format = Style.TABLE, **arguments: Any) -> None:
    """Estimate anything that can be said of a deal, a seat or a trick.

    For a chart, give the result of sim.measure to sim.plots.estimates in Python.
    """
    frame = sim.measure(game, read_named(texts) or {}, **arguments)
    size, per, where = (frame.attrs[name] for name in ("deals", "per", "where"))
    counting = f"{counted(size, 'deals')}, per {per}" + (f" where {where}" if where else "")
    show(frame, style, caption(frame.attrs), counting)


COMMANDS = [measure]
