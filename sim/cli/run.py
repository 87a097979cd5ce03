"""`queensim run`, `summary` and `exact`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from sim.cli.options import (
    EVERY_RUN,
    Format,
    Game,
    Style,
    option,
    passing_on,
    values,
)
from sim.cli.output import caption, show
from sim.common.text import counted, printable

if TYPE_CHECKING:
    from pandas import DataFrame

Out = Annotated[
    str | None,
    option("--out", "DIR", "Store every row in this folder, or in a .csv or .parquet file."),
]
Stored = Annotated[str, typer.Argument(metavar="DIR", help="What `queensim run --out` wrote.")]
Partial = Annotated[bool, typer.Option("--partial", help="Accept an unfinished run.")]


def _show_stored(frame: "DataFrame", style: Style, place: str) -> None:
    unit = "matches" if "finished" in frame.index else "deals"
    show(frame, style, caption(frame.attrs), f"{counted(frame['n'].max(), unit)} in {place}")


@passing_on("deals", "matches", "seats", "totals", "measures", *EVERY_RUN)
def run(game: Game, out: Out = None, style: Format = Style.TABLE, **arguments: Any) -> None:
    """Play many deals or matches and print their summary.

    With --out DIR every row is stored. The same command then resumes the run, and a larger
    --deals extends it.
    """
    if out is None:
        from sim.runs.job import make_job
        from sim.runs.simulate import summary_of

        job = make_job(game, **arguments)
        frame = summary_of(job, job.count())
        show(frame, style, caption(frame.attrs))
        return
    try:
        frame = sim.store(game, out, **arguments)
    except KeyboardInterrupt as stop:
        print("Stopped.", *map(printable, getattr(stop, "__notes__", ())), file=sys.stderr)
        raise
    _show_stored(frame, style, out)


def summary(stored: Stored, partial: Partial = False, style: Format = Style.TABLE) -> None:
    """Check a stored run and print its summary, without playing."""
    _show_stored(sim.load(stored, summary=True, partial=partial), style, stored)


@passing_on("rules", drawn=values("--drawn", "CARDS", "Every card so far, in order: 5H KS joker."))
def exact(game: Game, style: Format = Style.TABLE, **arguments: Any) -> None:
    """Work out the exact odds of find-queen, from the start or in mid-game."""
    odds = sim.exact(game, **arguments)
    drawn = " ".join(odds.attrs["drawn"])
    about = f"Exact odds {f'after {drawn}' if drawn else 'from the start'}. Seat 0 draws first."
    show(odds, style, caption(odds.attrs), about)


COMMANDS = [run, summary, exact]
