"""`queensim measure` and `queensim what-if`."""

from typing import Annotated, Any

import typer

import sim
from sim.cli.options import (
    EVERY_RUN,
    Format,
    Game,
    Style,
    option,
    passing_on,
    read_named,
    value,
    values,
)
from sim.cli.output import caption, show
from sim.common.text import counted, maxim_text

Measures = Annotated[
    list[str],
    typer.Argument(metavar="MEASURE ...", help="'score > 0', or 'NAME=score > 0'."),
]
Choose = Annotated[str, option("--choose", "TEXT", "The cards to choose among: '~QS'.")]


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


@passing_on(
    "deals",
    "seats",
    "relative",
    "measures",
    *EVERY_RUN,
    instead=value("--instead", "TEXT", "The other side's cards. Default: as it likes."),
    when=value("--when", "TEXT", "The situation: 'QS in hand'. Default: every decision."),
    during=value("--during", "play|pass", "Which decisions. Default: play."),
    by=values("--by", "[NAME=]TEXT", "Group by this, at the first such decision. Repeatable."),
    seat=value("--seat", "N", "The tested seat. Default: each in turn."),
    totals=value("--totals", "N,N,...", "A match's totals, by seat: judge by the chance to win."),
    deals_played=value("--deals-played", "N", "How many deals of that match came before."),
)
def what_if(game: Game, choose: Choose, style: Format = Style.TABLE, **arguments: Any) -> None:
    """Test a maxim: when this holds, choose among these cards instead of those.

    Each text is over the names of a seat's view, such as hand, legal and leading.
    """
    frame = sim.what_if(game, choose=choose, **arguments)
    reading = f"{counted(frame.attrs['deals'], 'deals')}. {maxim_text(frame.attrs)}"
    show(frame, style, caption(frame.attrs), reading)


COMMANDS = [measure, what_if]
