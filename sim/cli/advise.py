"""`queensim advise`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from sim.cli.options import Format, Game, Style, option, passing_on, value, values
from sim.cli.output import caption, show
from sim.common.inputs import Attrs, read_count
from sim.common.text import moon_plan, what_counts

if TYPE_CHECKING:
    from pandas import DataFrame


def _verdict(ranking: "DataFrame") -> str:
    best, close = ranking.iloc[0], list(ranking["choice"][ranking["could_be_best"]][1:])
    verb = ranking.attrs["question"].capitalize()
    wins = f"chance to win the match {best['wins']:.1%}, " if "wins" in best else ""
    said = f"{verb} {best['choice']}: {wins}expected score {best['score']:.2f}"
    if close:
        more = f" and {len(close) - 3} more" if len(close) > 3 else ""
        return f"{said}. These may be as good: {', '.join(close[:3])}{more}."
    return f"{said}, " + (
        "clear of every other choice." if len(ranking) > 1 else "the only choice."
    )


def _position(attrs: Attrs) -> list[str]:
    from sim.games.cards import by_suits

    hand = f"You hold {by_suits(attrs['hand'].split())}"
    if attrs["question"] == "pass":
        lines = [f"{hand}; the pass goes {attrs['rules']['passing'][0]}"]
    else:
        lines = [f"{hand}; played: {attrs['played'] or 'nothing'}"]
    if attrs["small"]:
        lines += [f"Each x is the lowest card that is free: {attrs['small']}."]
    return lines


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
    totals=value("--totals", "N,N,...", "Play to win the match. Yours first, in order of play."),
    deals_played=value("--deals-played", "N", "With --totals: the deals before this one."),
    precision=value("--precision", "X", "Half an interval: 0.1 points in Hearts, or 0.0025 wins."),
    worlds=value("--worlds", "N", "Most hidden deals to draw."),
)
def advise(
    game: Game,
    hand: Annotated[list[str], typer.Argument(metavar="HAND", help="Your cards: QS 10h xS ...")],
    top: Annotated[str | None, option("--top", "N", "Rows to print. A table has 15.")] = None,
    style: Format = Style.TABLE,
    **arguments: Any,
) -> None:
    """Rank your possible passes, or your legal cards."""
    usual_rows = 15 if style == Style.TABLE else None
    rows = usual_rows if top is None else read_count(top, "--top")
    ranking = sim.advise(game, " ".join(hand), **arguments)
    about = f"{caption(ranking.attrs)}; {ranking.attrs['worlds']:,} deals of the hidden cards"
    verdict = _verdict(ranking) + moon_plan(ranking) + what_counts(ranking.attrs)
    lines = [verdict, *_position(ranking.attrs), about]
    if rows and len(ranking) > rows:
        lines += [f"The best {rows} of {len(ranking)} choices:"]
        ranking = ranking.head(rows)
    if style == Style.TABLE:
        digits = dict.fromkeys(ranking, 4 if "wins" in ranking else 3)
        digits["score"] = 2  # As in the verdict. Rounding twice could end on another digit.
        ranking = ranking.drop(columns=["score_se", "se"]).round(digits)
    show(ranking, style, *lines)


COMMANDS = [advise]
