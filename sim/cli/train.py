"""`queensim train`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from sim.cli import options
from sim.cli.options import Style, option, read_pairs
from sim.cli.studies import show_result
from sim.common.inputs import Attrs


def _free_name() -> str:
    names = (f"trained{'' if number == 1 else f'-{number}'}.npz" for number in itertools.count(1))
    return next(name for name in names if not Path(name).exists())


def train(
    game: options.Game,
    out: Annotated[
        str | None,
        option("--out", "FILE.npz", "Where to save it, over any old file."),
    ] = None,
    minutes: Annotated[str | None, option("--minutes", "X", "How long. Default: 3.")] = None,
    deals: Annotated[
        str | None, option("--deals", "N", "Train on so many deals instead, which repeats exactly.")
    ] = None,
    against: Annotated[
        str | None, option("--against", "S", "Learn to beat a table of this strategy.")
    ] = None,
    start: Annotated[
        str | None, option("--start", "S", "Go on from learned, or from a FILE.npz.")
    ] = None,
    confirm: Annotated[
        str | None, option("--confirm", "N", "Fresh deals for the result. Default: up to 20000.")
    ] = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Train a player for any rules, confirm it on fresh deals, and save it. Ctrl-C keeps it."""
    from sim.learning.train import train
    from sim.players.learned.net_file import path_for_net

    path = path_for_net(_free_name() if out is None else out)
    asked: Attrs = {"rules": read_pairs(rule), "seed": seed, "threads": threads, "confirm": confirm}
    found = train(game, against=against, start=start, minutes=minutes, deals=deals, **asked)
    found.attrs["file"] = found.history.attrs["file"] = str(found.save(path))
    lines = [f"Saved as {path}. Seat it by that name, with the same --rule options."]
    if found.confirmation.advantage < 0 and start is None:
        lines += ["For a better player, give it more --minutes or, at four seats, --start learned."]
    lines += ["The table has smaller checks made along the way, on other deals."]
    show_result(found, "history", style, *lines)
    if found.stopped == "interrupted":
        raise typer.Exit(130)


COMMANDS = [train]
