"""`queensim review`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sim
from sim.cli.options import (
    EVERY_RUN,
    STRATEGY,
    Format,
    Game,
    Style,
    passing_on,
    value,
)
from sim.cli.output import caption, print_table, show
from sim.common.errors import SimError
from sim.common.inputs import Attrs
from sim.common.text import counted, printable

if TYPE_CHECKING:
    from pandas import DataFrame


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


@passing_on(
    "player",
    "opponents",
    "relative",
    *EVERY_RUN,
    plays=value("--plays", "FILE", "Recorded deals: CSV, JSON, Parquet or PBN."),
    deals=value("--deals", "N", "Default: 200 for a strategy, and all of a file."),
    seat=value("--seat", "N|NAME", "Review only this seat, from 0, or this player of a record."),
    worlds=value("--worlds", "N", "Hidden deals that price a choice. Default: 2048."),
    top=value("--top", "N", "Costliest positions to show. Default: 5."),
)
def review(
    game: Game,
    strategy: Annotated[str | None, typer.Argument(metavar="[STRATEGY]", help=STRATEGY)] = None,
    style: Format = Style.TABLE,
    **arguments: Any,
) -> None:
    """Say where a strategy, or the players of recorded deals, lose their points."""
    from sim.studies.review.costs import costs

    if "top" in arguments and style == Style.CSV:
        raise SimError("--top cannot act with --format csv, which has a row for every decision.")
    frame = sim.review(game, strategy, **arguments)
    if style != Style.TABLE:
        facts = {f"by_{by}": costs(frame, by).to_dict("records") for by in ("situation", "trick")}
        show(frame, style, *_lines(frame), facts=facts)
        return
    print(printable("\n".join(_lines(frame))))
    if len(frame):
        _print_costs(frame)
        _print_worst(frame.attrs["worst"])


COMMANDS = [review]
