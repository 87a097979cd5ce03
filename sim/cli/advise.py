"""`queensim advise`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from sim.cli import options
from sim.cli.options import Style, option, read_pairs
from sim.cli.output import caption, show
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


def advise(
    game: options.Game,
    hand: Annotated[list[str], typer.Argument(metavar="HAND", help="Your cards: QS 2S 10h ...")],
    played: Annotated[
        list[str] | None,
        option("--played", "CARDS", "Every card so far, in order, up to your turn."),
    ] = None,
    passing: Annotated[
        str | None, option("--passing", "WAY", "left, right, across or none.")
    ] = None,
    passed: Annotated[
        list[str] | None, option("--passed", "CARDS", "The cards you passed.")
    ] = None,
    received: Annotated[
        list[str] | None, option("--received", "CARDS", "The cards you got.")
    ] = None,
    seat: Annotated[str | None, option("--seat", "N", "Yours; 0 sits after the dealer.")] = None,
    opponents: Annotated[
        list[str] | None,
        option("--opponents", "S ...", "One strategy, or one each from the next on."),
    ] = None,
    player: Annotated[str, option("--player", "S", "Who plays your later cards.")] = "expert",
    relative: options.Relative = None,
    rule: options.Rule = None,
    precision: Annotated[
        str | None, option("--precision", "POINTS", "Half an interval. Default: 0.1 in Hearts.")
    ] = None,
    worlds: Annotated[str | None, option("--worlds", "N", "Most hidden deals to draw.")] = None,
    top: Annotated[str | None, option("--top", "N", "Rows to print. A table has 15.")] = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Rank your possible passes, or your legal cards."""
    from sim.common.inputs import read_count
    from sim.studies.advise import advise as rank_choices

    usual_rows = 15 if style == Style.TABLE else None
    rows = usual_rows if top is None else read_count(top, "--top")
    lists = {"played": played, "passed": passed, "received": received}
    asked: dict[str, Any] = {
        **{name: " ".join(cards) if cards else None for name, cards in lists.items()},
        **{"seat": seat, "opponents": opponents or None, "player": player, "seed": seed},
        **{"passing": passing, "precision": precision, "worlds": worlds, "threads": threads},
    }
    ranking = rank_choices(
        game, " ".join(hand), relative=relative is not False, rules=read_pairs(rule), **asked
    )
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
