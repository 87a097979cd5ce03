"""`queensim replay`."""

import dataclasses
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sim.cli.options import Style, option, passing_on, value
from sim.cli.output import caption, print_table, show
from sim.common.errors import SimError
from sim.common.text import printable
from sim.games.cards import SUITS, USUAL

if TYPE_CHECKING:
    from sim.runs.job import Job
    from sim.stepwise.replay import Transcript

Game = Annotated[str | None, typer.Argument(metavar="[GAME]", help="A name from `queensim games`.")]
Deal = Annotated[str | None, option("--deal", "N", "The deal's number in the run. Default: 0.")]
Match = Annotated[str | None, option("--match", "N", "Show this whole match instead.")]
From = Annotated[
    str | None, option("--from", "DIR", "Take the game, rules, seats and seed from a stored run.")
]
_PLAY_COLUMNS = ["deal", "trick", "position", "seat", "card", "dealt_to", "winner"]


class Form(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    PBN = "pbn"


def _hand(cards: list[str]) -> str:
    suits = ([card for card in reversed(cards) if card[1] == suit] for suit in reversed(SUITS))
    return "  ".join(" ".join(held) for held in suits if held)


def _by_seat(values: Any) -> dict[str, Any]:
    return {f"seat {seat}": value for seat, value in enumerate(values)}


def _winners(seats: list[int]) -> str:
    if len(seats) == 1:
        return f"Seat {seats[0]} wins."
    return f"Seats {', '.join(map(str, seats[:-1]))} and {seats[-1]} share the win."


def _print_hands(job: "Job", record: "Transcript") -> None:
    rows: list[dict[str, Any]] = [
        {"seat": seat, "dealt": _hand(hand)} for seat, hand in enumerate(record.hands)
    ]
    if record.passing != "none":
        offset = job.game.rules.pass_offset(record.passing)
        for seat, row in enumerate(rows):
            passed = record.passes[seat] if seat < len(record.passes) else []
            row |= {
                "passes": " ".join(_hand(passed).split()),
                "to seat": (seat + offset) % len(rows),
            }
    print_table(rows)


def _print_tricks(record: "Transcript") -> None:
    rows, seats = [], len(record.hands)
    for number, trick in enumerate(record.tricks, 1):
        cards = [*trick.cards, *[""] * seats]
        played = _by_seat(cards[(seat - trick.leader) % seats] for seat in range(seats))
        taken = {"winner": trick.winner, "points": trick.points}
        rows.append({"trick": number, "leader": trick.leader} | played | taken)
    print()
    print_table(rows)


def _print_deal(job: "Job", record: "Transcript", number: int) -> None:
    within = f" of match {number}" if job.unit == "matches" else ""
    passing = "no pass" if record.passing == "none" else f"pass {record.passing}"
    print(f"\nDeal {record.deal}{within}, {passing}\n")
    _print_hands(job, record)
    if record.tricks:
        _print_tricks(record)
    if record.scores is None:
        return
    print()
    if record.shooter is not None:
        print(f"Seat {record.shooter} took every penalty card.")
    winners = [trick.winner for trick in record.tricks]
    lines = {"Tricks": map(winners.count, range(len(record.hands))), "Scores": record.scores}
    for name, values in (lines | ({"Totals": record.totals} if record.totals else {})).items():
        print(f"{name}: {', '.join(map(str, values))}")
    if record.winners is not None:
        print(
            _winners(record.winners) if record.winners else "Unfinished at max_deals: nobody wins."
        )


def _plays(record: "Transcript") -> Iterator[tuple[Any, ...]]:
    dealt_to = {card: seat for seat, hand in enumerate(record.hands) for card in hand}
    for number, trick in enumerate(record.tricks, 1):
        for position, card in enumerate(trick.cards):
            seat = (trick.leader + position) % len(record.hands)
            yield record.deal, number, position, seat, card, dealt_to[card], trick.winner


def _show_rows(job: "Job", rows: Any, columns: Any, style: Style, facts: dict[str, Any]) -> None:
    import pandas as pd

    frame = pd.DataFrame(rows, columns=list(columns), dtype=object)
    frame.attrs = job.attrs()
    show(frame, style, caption(frame.attrs), facts=facts)


def _show_deals(job: "Job", number: int, style: Style) -> None:
    from sim.stepwise.replay import replay_deals

    records = []
    if style == Style.TABLE:
        print(printable(caption(job.attrs())))
    for record in replay_deals(job, number):
        records.append(record)
        if style == Style.TABLE:
            _print_deal(job, record, number)
    if style != Style.TABLE:
        facts = {"match": number} if job.unit == "matches" else {}
        deals = {"deals": list(map(dataclasses.asdict, records))}
        rows = [row for record in records for row in _plays(record)]
        _show_rows(job, rows, _PLAY_COLUMNS, style, facts | deals)
    _raise_fault(records[-1])


def _raise_fault(last: "Transcript") -> None:
    if last.fault:
        print(end="", flush=True)  # The error comes last, also where both streams go to one file.
        raise SimError(last.fault)


def _show_pbn(job: "Job", number: int) -> None:
    from sim.games.records.pbn import FOUR_ONLY, board_text
    from sim.stepwise.replay import replay_deals

    if not job.seats:
        raise SimError("PBN is for the trick games. Find Queen is recorded as CSV or JSON.")
    if len(job.seats) != USUAL.seats:
        raise SimError(FOUR_ONLY)
    event = f"queensim, seed {job.seed}" + (f", match {number}" if job.unit == "matches" else "")
    print("% PBN 2.1")
    for each in replay_deals(job, number):
        print(printable(board_text(each.record(), job.game.rules, [*map(str, job.seats)], event)))
        _raise_fault(each)


def _show_draws(job: "Job", number: int, style: Style) -> None:
    from sim.stepwise.replay import Draw, replay_draws

    draws = replay_draws(job, number)
    out = [draw.seat for draw in draws if draw.out]
    winners = [seat for seat in range(job.rules.options()["players"]) if seat not in out]
    if style != Style.TABLE:
        _show_rows(job, draws, Draw._fields, style, {"deal": number, "winners": winners})
        return
    print(f"{caption(job.attrs())}\n\nDeal {number}\n")
    print_table([draw._asdict() | {"out": "out" if draw.out else ""} for draw in draws])
    print(f"\n{_winners(winners)}")


@passing_on(
    "seats", "rules", "given", "deal_file", "totals", seed=value("--seed", "N", "The run's seed.")
)
def replay(
    game: Game = None,
    deal: Deal = None,
    match: Match = None,
    stored: From = None,
    form: Annotated[
        Form, typer.Option("--format", case_sensitive=False, help="How to print.")
    ] = Form.TABLE,
    **arguments: Any,
) -> None:
    """Show one deal, match or Find Queen game of a run, card by card.

    Give the run's game, seed, seats and rules, or the stored run with --from.
    """
    from sim.common.inputs import MOST_DEALS, whole_number
    from sim.runs.job import make_job

    if deal is not None and match is not None:
        raise SimError("Use --deal or --match, not both: --match shows every deal of the match.")
    unit, flag, typed = (
        ("deals", "--deal", deal) if match is None else ("matches", "--match", match)
    )
    number = whole_number(0 if typed is None else typed, flag, 0, MOST_DEALS - 1)
    if stored is not None:
        from sim.storage.stored_job import stored_job

        if game is not None or arguments.keys() - {"seats", "given"}:
            raise SimError("--from supplies the game, rules, totals and seed: leave them out.")
        job = stored_job(stored, unit, number, **arguments)
    elif game is None:
        raise SimError("Name the run: GAME and its --seed, or --from and where it is stored.")
    else:
        job = make_job(game, unit=unit, **arguments)
        if "seed" not in arguments:
            raise SimError("Give the run's --seed, which it printed and put in frame.attrs.")
    if job.file_size is not None and number >= job.file_size:
        raise SimError(f"The file has deals 0 to {job.file_size - 1:,}, so no deal {number:,}.")
    if form == Form.PBN:
        _show_pbn(job, number)
    else:
        (_show_deals if job.seats else _show_draws)(job, number, Style(form))


COMMANDS = [replay]
