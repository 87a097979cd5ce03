"""`queensim run` and `queensim summary`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sim.cli import options
from sim.cli.options import Style, option, read_given, read_named, read_pairs
from sim.cli.output import caption, show
from sim.common.text import counted, printable

if TYPE_CHECKING:
    from pandas import DataFrame

Matches = Annotated[str | None, option("--matches", "N", "Play whole matches instead of deals.")]
Out = Annotated[
    str | None,
    option("--out", "DIR", "Store every row in this folder, or in a .csv or .parquet file."),
]
Stored = Annotated[str, typer.Argument(metavar="DIR", help="What `queensim run --out` wrote.")]
Partial = Annotated[bool, typer.Option("--partial", help="Accept an unfinished run.")]


def _show_stored(frame: "DataFrame", style: Style, place: str) -> None:
    unit = "matches" if "finished" in frame.index else "deals"
    show(frame, style, caption(frame.attrs), f"{counted(frame['n'].max(), unit)} in {place}")


def run(
    game: options.Game,
    deals: options.Deals = None,
    matches: Matches = None,
    seats: options.Seats = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    totals: options.Totals = None,
    measure: options.Measure = None,
    out: Out = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Play many deals or matches and print their summary.

    With --out DIR every row is stored. The same command then resumes the run, and a larger
    --deals extends it.
    """
    cards = read_given(given, deal_file)
    table: dict[str, Any] = {"seats": seats or None, "rules": read_pairs(rule), "seed": seed}
    table |= {"totals": totals, "measures": read_named(measure)}
    if out is None:
        from sim.runs.job import make_job
        from sim.runs.simulate import read_size, summary_of

        unit, size = read_size(deals, matches)
        frame = summary_of(
            make_job(game, given=cards, unit=unit, **table), size, threads, scheduler
        )
        show(frame, style, caption(frame.attrs))
        return
    from sim.storage.store import store

    where: dict[str, Any] = {"threads": threads, "scheduler": scheduler}
    try:
        frame = store(game, out, deals=deals, matches=matches, given=cards, **table, **where)
    except KeyboardInterrupt as stop:
        print("Stopped.", *map(printable, getattr(stop, "__notes__", ())), file=sys.stderr)
        raise
    _show_stored(frame, style, out)


def summary(stored: Stored, partial: Partial = False, style: options.Format = Style.TABLE) -> None:
    """Check a stored run and print its summary, without playing."""
    from sim.storage.store import load

    _show_stored(load(stored, summary=True, partial=partial), style, stored)


COMMANDS = [run, summary]
