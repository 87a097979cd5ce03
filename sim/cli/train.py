"""`queensim train`."""

import signal
import sys
import warnings
from typing import Annotated, Any

import typer

from sim.cli.options import Format, Game, Style, option, passing_on, value
from sim.cli.studies import show_result
from sim.common.signals import tidy_on_signals
from sim.common.text import printable


@passing_on(
    "rules",
    "seed",
    "threads",
    minutes=value("--minutes", "X", "How long. Default: 3."),
    deals=value("--deals", "N", "Train on so many deals instead, which repeats exactly."),
    against=value("--against", "S", "Learn to beat a table of this strategy."),
    start=value("--start", "S", "Go on from learned, or from a FILE.npz."),
    confirm=value("--confirm", "N", "Fresh deals for the result. Default: up to 20000."),
)
def train(
    game: Game,
    out: Annotated[
        str | None, option("--out", "FILE.npz", "Where to save it. Default: a new trained.npz.")
    ] = None,
    style: Format = Style.TABLE,
    **arguments: Any,
) -> None:
    """Train a player for any rules, confirm it on fresh deals, and save it. Ctrl-C keeps it."""
    from sim.learning.saving import Destination
    from sim.learning.train import run_training

    place = Destination("trained.npz", may_replace=False) if out is None else Destination(out)
    with tidy_on_signals() as signals:
        try:
            found = run_training(game, keep=place.write_somewhere, **arguments)
            interrupted = found.stopped == "interrupted"
            reason = None if out is None else place.settle(interrupted=interrupted)
        except BaseException:
            if place.saved:
                print(printable(f"The player so far is saved as {place.saved}."), file=sys.stderr)
            raise
    found.attrs["file"] = found.history.attrs["file"] = str(place.saved)
    if reason:
        warnings.warn(f"{reason} The player is saved as {place.saved}.", stacklevel=1)
    lines = [f"Saved as {place.saved}. Seat it by that name, with the same --rule options."]
    if found.attrs["kept_start"]:
        lines += ["To improve on the start, give it more --minutes."]
    elif found.confirmation.advantage < 0 and "start" not in arguments:
        lines += ["For a better player, give it more --minutes or --start learned."]
    lines += ["The table has smaller checks made along the way, on other deals."]
    show_result(found, "history", style, *lines)
    if interrupted:
        raise typer.Exit(128 + (signals[0] if signals else signal.SIGINT))  # As a shell reports it.


COMMANDS = [train]
