"""A table, such as a CSV file, whose heading names the seats' columns."""

import itertools
import re

from sim.common.errors import fold, shown
from sim.games.cards import USUAL
from sim.games.deal_files.deal import SEPARATORS, BadLine, Found, Heading, heading_in, split_row
from sim.games.deal_files.listing import is_blank, is_remark
from sim.games.notation import holds_cards

_LONGEST_ROW = 100_000  # The csv module refuses much longer cells.
_TALLEST_ROW = 20
_NUMBERED_ROW = re.compile(rf'"?#?\d++"?[{SEPARATORS}]')
_SEAT_NAMES = [
    *(["north", "east", "south", "west"], list("nesw")),
    *([f"{word}{seat}" for seat in range(USUAL.seats)] for word in ("seat", "hand", "")),
]


def _heading(number: int, line: str, separators: str = SEPARATORS + " ") -> Heading | None:
    """One that names each seat once."""
    found = heading_in(number, line, _SEAT_NAMES, separators)
    names = list(map(fold, found.names)) if found else []
    return found if found and all(names.count(names[at]) == 1 for at in found.wanted) else None


def _is_other_column(at: int, heading: Heading) -> bool:
    """Whether it has a name, and is no seat's. In such a column, # is data."""
    named = at < len(heading.names) and bool(heading.names[at].strip(" "))
    return named and at not in heading.wanted


def find_heading(lines: list[str]) -> Heading | None:
    """The heading above the first deal. Whatever stands above it is a title."""
    content = ((number, line) for number, line in enumerate(lines, 1) if not is_blank(line))
    spaced = None
    for (number, line), (_, below) in itertools.pairwise(itertools.chain(content, [(0, "")])):
        if is_remark(line.strip()):
            # "#,north,east,south,west" is a heading if the rows have that column of numbers.
            numbered = not spaced and line.startswith("#") and _NUMBERED_ROW.match(below)
            if numbered and (heading := _heading(number, line, numbered[0][-1])):
                return heading
            continue
        plain = line.partition("#")[0]
        if holds_cards(plain):  # dealer's deals name the seats too, among spaces.
            return spaced or _heading(number, plain, SEPARATORS)
        heading = _heading(number, plain) or _heading(number, line)
        if heading and heading.separator != " ":
            return heading
        spaced = heading or spaced  # Four seats among words may be a title, so a later one wins.
    return spaced


def refuse_broken_heading(lines: list[str]) -> None:
    """Where `find_heading` found none: a line that names three seats was meant to be one."""
    threes = [three for seats in _SEAT_NAMES for three in itertools.combinations(seats, 3)]
    above = itertools.takewhile(lambda line: not holds_cards(line), lines[:_TALLEST_ROW])
    for number, line in enumerate(above, 1):
        if not is_remark(line.strip()) and heading_in(number, line, threes, SEPARATORS):
            raise BadLine(number, f"The heading {shown(line)} must name all four seats, once each.")


def _hands(row: str, heading: Heading) -> list[str]:
    cells = split_row(row[:_LONGEST_ROW], heading.separator)
    if heading.separator == " ":  # A comment's words are not cells.
        for at, cell in enumerate(cells):
            if cell == "#" or ("#" in cell and not _is_other_column(at, heading)):
                cells = [*cells[:at], *filter(None, [cell.partition("#")[0]])]
                break
    return [cells[at].partition("#")[0] for at in heading.wanted if at < len(cells)]


def _is_comment(row: str, heading: Heading) -> bool:
    if not row.startswith("#") or not _is_other_column(0, heading):
        return is_remark(row)
    if re.match(r"#\d", row):  # A board's number, even if the rest of the row is damaged.
        return not holds_cards(row) and not any(map(holds_cards, _hands(row, heading)))
    hands = _hands(row, heading)
    return len(hands) < USUAL.seats or not any(map(holds_cards, hands))


def _rest_of_row(row: str, below: list[str]) -> list[str]:
    """The lines that a quoted cell runs on over. A stray quote must not swallow another deal."""
    if row.count('"') % 2:
        for count, line in enumerate(below, 1):
            if line.count('"') % 2:
                return below[:count] if sum(map(holds_cards, [row, *below[:count]])) == 1 else []
    return []


def deals(lines: list[str], heading: Heading) -> Found:
    again = lines[heading.line - 1]  # Files that were joined repeat their heading.
    done = heading.line
    for number, line in enumerate(lines, 1):
        row = line.strip(" \t" if heading.separator == " " else " ")
        if number <= done or is_blank(row) or line == again or _is_comment(row, heading):
            continue
        rest = _rest_of_row(row, lines[number : number + _TALLEST_ROW])
        row, done = " ".join([row, *rest]), number + len(rest)
        hands = _hands(row, heading)
        if is_blank(row.partition("#")[0] + "".join(hands)) and not holds_cards(row):
            continue  # An empty row with a comment.
        if not any(hand.strip() for hand in hands):
            raise BadLine(
                number, f"{shown(row)} has no hands in the columns named on line {heading.line}."
            )
        yield number, "|".join(hands)
