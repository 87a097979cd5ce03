"""A deal drawn over several lines, a suit to a line, as generators print it by default."""

import re
from collections.abc import Sequence

# Each layout: the seats whose holdings stand on each line, from the left.
_COLUMNS = ["NESW"] * 4
_AROUND_A_TABLE = ["N"] * 4 + ["WE"] * 4 + ["S"] * 4
TALLEST = len(_AROUND_A_TABLE)
# Only dealer draws columns, and it spaces the ranks. Elsewhere such a line may be one hand.
_SPACED = re.compile(r"[-2-9TJQKA](?:\s++[-2-9TJQKA])*")
_COLUMN = re.compile(r"\S(?:[ \u00a0]\S){0,9}")  # Ten cards fill it up to the next.
_CORNER = re.compile(r"^(?:Board \d++|Vul \S++|[NESW] deals)")  # Of endplay's numbered boards.
_UNSPACED = re.compile(r"[-2-9TJQKA♠♥♦♣\s]++")


def _holdings(line: str, layout: list[str]) -> list[str]:
    if layout is _COLUMNS:
        return _COLUMN.findall(line) if _SPACED.fullmatch(line) else []
    line = _CORNER.sub("", line)
    return line.split() if _UNSPACED.fullmatch(line) else []


def drawn_deal(lines: Sequence[str]) -> tuple[str, int] | None:
    """The deal that these lines start with, and the number of lines that it takes."""
    for layout in (_COLUMNS, _AROUND_A_TABLE):
        hands: dict[str, list[str]] = {seat: [] for seat in "NESW"}
        for line, seats in zip(lines, layout, strict=False):
            holdings = _holdings(line, layout)
            if len(holdings) != len(seats):
                break
            for seat, holding in zip(seats, holdings, strict=True):
                # A symbol that is not this line's suit stays, and is refused as a card.
                symbol = "♠♥♦♣"[len(hands[seat])]
                hands[seat].append("".join(holding.removeprefix(symbol).split()).strip("-"))
        if len(hands["S"]) == 4:
            return " ".join(map(".".join, hands.values())), len(layout)
    return None
