"""`queensim measure`."""

from typing import Annotated, Any

import typer

from sim.cli import options
from sim.cli.options import Style, option, read_given, read_named, read_pairs
from sim.cli.output import caption, show
from sim.common.text import counted

Measures = Annotated[
    list[str],
    typer.Argument(metavar="MEASURE ...", help="'score > 0', or 'NAME=score > 0'."),
]
Per = Annotated[str, option("--per", "deal|seat|trick", "What one record is. Default: deal.")]
Where = Annotated[str | None, option("--where", "TEXT", "Count only the records where this holds.")]
By = Annotated[list[str] | None, option("--by", "[NAME=]TEXT", "Group by this. Repeatable.")]


def measure(
    game: options.Game,
    measures: Measures,
    per: Per = "deal",
    where: Where = None,
    by: By = None,
    deals: options.Deals = None,
    seats: options.Seats = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Estimate anything that can be said of a deal, a seat or a trick.

    For a chart, give the result of sim.measure to sim.plots.estimates in Python.
    """
    from sim.studies.measure import measure

    run: dict[str, Any] = {"seats": seats or None, "rules": read_pairs(rule), "seed": seed}
    run |= {"given": read_given(given, deal_file), "threads": threads, "scheduler": scheduler}
    named, keys = read_named(measures) or {}, read_named(by)
    table = measure(game, named, per=per, where=where, by=keys, deals=deals, **run)
    asked = f"per {table.attrs['per']}{f' where {where}' if where else ''}"
    show(table, style, caption(table.attrs), f"{counted(table.attrs['deals'], 'deals')}, {asked}")


COMMANDS = [measure]
