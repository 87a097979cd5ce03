"""`queensim review`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from sim.cli import options
from sim.cli.options import Style, option, read_given, read_pairs
from sim.cli.output import caption, print_table, show
from sim.common.errors import SimError
from sim.common.inputs import Attrs
from sim.common.text import counted, printable

if TYPE_CHECKING:
    from pandas import DataFrame

_DEALS = "Default: 200 for a strategy, and all of a file."


def _lines(frame: "DataFrame") -> Iterator[str]:
    from sim.studies.review.costs import judged_by, reservations, total_in_words

    attrs = frame.attrs
    yield total_in_words(frame)
    size = f"{counted(len(frame), 'decisions')} in {counted(attrs['deals'], 'deals')}"
    yield f"{size}. {judged_by(attrs)}"
    yield from reservations(attrs)
    yield caption(attrs)


def _print_costs(frame: "DataFrame") -> None:
    from sim.studies.review.costs import costs

    by_situation = costs(frame, "situation")
    print("\nPoints lost a seat and deal, by situation:\n")
    print_table(by_situation.to_dict("records"))
    cells = costs(frame, "trick", "situation").set_index(["trick", "situation"])["estimate"]
    rows = []
    for trick, lost in costs(frame, "trick").set_index("trick")["estimate"].items():
        row = {name: cells.get((trick, name)) for name in by_situation["situation"]} | {"all": lost}
        texts = {f"{name:>7}": "" if n is None else f"{n:z7.2f}" for name, n in row.items()}
        rows.append({"trick": trick} | texts)
    print("\nAnd by trick:\n")
    print_table(rows)


def _charged_once(position: Attrs) -> str:
    """Why a loss is not the figure that the position's advice gives."""
    from sim.games.topics import joined_by

    said = ""
    if len(tricks := list(map(str, position["missed_at"]))) > 1:
        said = f"{position['best']} was missed at tricks {joined_by(tricks)}, and is charged once. "
    if position["behind"] - position["loss"] >= 0.005:
        return (
            f"{said}The choice is {position['behind']:.2f} behind, and the rest of that was "
            "charged to earlier choices."
        )
    return said.strip()


def _print_worst(worst: list[Attrs]) -> None:
    if worst:
        print("\nThe costliest positions:")
    for each in worst:
        when = f"trick {each['trick']}, {each['situation']}" if each["trick"] else "the pass"
        print(
            f"\nDeal {each['deal']}, seat {each['seat']}, {when}: {each['chosen']} cost "
            f"{each['loss']:.2f} points against {each['best']} (standard error {each['se']:.2f})."
        )
        if remark := _charged_once(each):
            print(remark)
        for name in ("command", "replay"):
            if name in each:
                print(f"  {printable(each[name])}")


def review(
    game: options.Game,
    strategy: Annotated[
        str | None,
        typer.Argument(metavar="[STRATEGY]", help="NAME, NAME:key=value or FILE.py:NAME."),
    ] = None,
    plays: Annotated[
        str | None, option("--plays", "FILE", "Recorded deals: CSV, JSON, Parquet or PBN.")
    ] = None,
    deals: Annotated[str | None, option("--deals", "N", _DEALS)] = None,
    seat: Annotated[str | None, option("--seat", "N", "Review only this seat.")] = None,
    opponents: Annotated[
        list[str] | None,
        option("--opponents", "S ...", "One strategy, or one each from the next on."),
    ] = None,
    player: Annotated[str, option("--player", "S", "Who plays on after a choice.")] = "expert",
    relative: options.Relative = None,
    worlds: Annotated[
        str | None, option("--worlds", "N", "Hidden deals that price a choice. Default: 2048.")
    ] = None,
    top: Annotated[
        str | None, option("--top", "N", "Costliest positions to show. Default: 5.")
    ] = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Say where a strategy, or the players of recorded deals, lose their points."""
    from sim.studies.review import review as review_choices
    from sim.studies.review.costs import costs

    if top is not None and style == Style.CSV:
        raise SimError("--top cannot act with --format csv, which has a row for every decision.")
    asked: Attrs = {
        **{"plays": plays, "deals": deals, "seat": seat, "opponents": opponents or None},
        **{"player": player, "relative": relative is not False, "worlds": worlds},
        **({} if top is None else {"top": top}),
        **{"rules": read_pairs(rule), "seed": seed, "given": read_given(given, deal_file)},
        **{"threads": threads, "scheduler": scheduler},
    }
    frame = review_choices(game, strategy, **asked)
    if style != Style.TABLE:
        facts = {f"by_{by}": costs(frame, by).to_dict("records") for by in ("situation", "trick")}
        show(frame, style, *_lines(frame), facts=facts)
        return
    print(printable("\n".join(_lines(frame))))
    if len(frame):
        _print_costs(frame)
        _print_worst(frame.attrs["worst"])


COMMANDS = [review]
