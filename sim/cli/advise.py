"""`queensim advise`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from sim.cli.options import Format, Game, Style, option, passing_on, value, values
from sim.cli.output import caption, show
from sim.common.inputs import read_count
from sim.common.text import what_counts

if TYPE_CHECKING:
    from pandas import DataFrame


def _verdict(ranking: "DataFrame") -> str:
    best, close = ranking.iloc[0], list(ranking["choice"][ranking["could_be_best"]][1:])
    verb = ranking.attrs["question"].capitalize()
    said = f"{verb} {best['choice']}: expected score {best['score']:.2f}"
    if close:
        more = f" and {len(close) - 3} more" if len(close) > 3 else ""
        return f"{said}. These may be as good: {', '.join(close[:3])}{more}."
    return f"{said}, " + (
        "clear of every other choice." if len(ranking) > 1 else "the only choice."
    )


@passing_on(
    "player",
    "opponents",
    "relative",
    "rules",
    "seed",
    "threads",
    played=values("--played", "CARDS", "Every card so far, in order, up to your turn."),
    passing=value("--passing", "WAY", "left, right, across or none."),
    passed=values("--passed", "CARDS", "The cards you passed."),
    received=values("--received", "CARDS", "The cards you got."),
    seat=value("--seat", "N", "Yours; 0 sits after the dealer."),
    precision=value("--precision", "POINTS", "Half an interval. Default: 0.1 in Hearts."),
    worlds=value("--worlds", "N", "Most hidden deals to draw."),
)
def advise(
    game: Game,
    hand: Annotated[list[str], typer.Argument(metavar="HAND", help="Your cards: QS 2S 10h ...")],
    top: Annotated[str | None, option("--top", "N", "Rows to print. A table has 15.")] = None,
    style: Format = Style.TABLE,
    **arguments: Any,
) -> None:
    """Rank your possible passes, or your legal cards."""
    usual_rows = 15 if style == Style.TABLE else None
    rows = usual_rows if top is None else read_count(top, "--top")
    ranking = sim.advise(game, " ".join(hand), **arguments)
    about = f"{caption(ranking.attrs)}; {ranking.attrs['worlds']:,} deals of the hidden cards"
    position = f"You hold {ranking.attrs['hand']}; played: {ranking.attrs['played'] or 'nothing'}"
    lines = [_verdict(ranking) + what_counts(ranking.attrs), position, about]
    if rows and len(ranking) > rows:
        lines += [f"The best {rows} of {len(ranking)} choices:"]
        ranking = ranking.head(rows)
    if style == Style.TABLE:
        ranking = ranking.drop(columns=["score_se", "se"]).round(3)
    show(ranking, style, *lines)


COMMANDS = [advise]
