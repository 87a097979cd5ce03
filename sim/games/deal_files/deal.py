"""The text of one deal, and what every form of file needs to find such texts."""

import csv
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sim.common.errors import SimError, fold, shown
from sim.common.text import in_letters
from sim.games.cards import PACK, RANKS, USUAL, Shape, names_in
from sim.games.notation import LONGEST_TEXT, holds_cards, read_hands

COMPASS = "NESW"  # Seats 0 to 3.
FOUR_ONLY = "PBN and LIN are for four seats. For another table, write one deal a line."
SEPARATORS = "\t|;/,"
_CLEAN = re.compile(r"(?:(?:[2-9TJQKA]*\.){3}[2-9TJQKA]*(?: |$)){4}")
_DOTTED_HANDS = re.compile(r"(?:(?:\.\w{0,20}){3}[ ,;|\t]{1,9}\w{0,20}){3}")
_LIN_HANDS = re.compile(
    r"(?:S{0}H{0}D{0}C{0}(?:,|%2C)){{2}}".format("[0-9TJQKA]{0,14}"), re.IGNORECASE
)

# What a form finds: each deal's line and its text, or None for a board without cards.
Found = Iterator[tuple[int, str | None]]


class BadLine(SimError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


class LineCounter:
    """The line of each place in a text. Places are asked for in order, so it is read once."""

    def __init__(self, text: str) -> None:
        self._text, self._place, self._line = text, 0, 1

    def at(self, place: int) -> int:
        self._line += self._text.count("\n", self._place, place)
        self._place = place
        return self._line


def stray_deal(text: str, start: int, end: int) -> int | None:
    """The place of hands, dotted or as in LIN, in a stretch that a form would pass over."""
    if lin := _LIN_HANDS.search(text, start, end):
        return lin.start()
    found = _DOTTED_HANDS.finditer(text, start, end)
    return next((hands.start() for hands in found if holds_cards(hands[0])), None)


@functools.lru_cache(maxsize=2**14)
def _holding(ranks: str) -> int:
    return sum({1 << RANKS.index(rank) for rank in ranks})


def _clean_hands(text: str) -> list[int] | None:
    """The usual spelling, read fifty times as fast as the general one."""
    if len(text) != 4 * (USUAL.hand + 3) + 3 or not _CLEAN.fullmatch(text):
        return None
    hands = []
    for hand in text.split(" "):
        spades, hearts, diamonds, clubs = map(_holding, hand.split("."))
        hands.append((spades << 48) | (hearts << 32) | (diamonds << 16) | clubs)
    whole = sum(hands) == PACK and all(hand.bit_count() == USUAL.hand for hand in hands)
    return hands if whole else None


def split_row(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


class Heading(NamedTuple):
    """The line of a table that names its columns."""

    line: int
    separator: str
    names: list[str]
    wanted: list[int]  # The places of the columns that were asked for.


def heading_in(
    number: int, line: str, choices: Sequence[Sequence[str]], separators: str = SEPARATORS + " "
) -> Heading | None:
    """The line as a heading, if some separator makes it name all of one choice of columns."""
    for separator in separators:
        spaced = line.replace("\t", " ") if separator == " " else line
        names = split_row(spaced[:LONGEST_TEXT], separator) if separator in spaced else []
        folded = list(map(fold, names))
        for wanted in choices:
            if set(wanted) <= set(folded):
                return Heading(number, separator, names, list(map(folded.index, wanted)))
    return None


def _cells(text: str, shape: Shape) -> list[str]:
    """A line's hands, whichever way they are set apart."""
    if len(text) > LONGEST_TEXT:
        raise SimError("It is too long for a deal.")
    for separator in SEPARATORS:
        cells = split_row(text, separator)
        if len(cells := [cell.strip() for cell in cells if cell.strip()]) == shape.seats:
            return cells
    words = re.findall(r'[^\s,;|"]+', text)
    if len(words) == shape.plies:
        return [" ".join(words[at : at + shape.hand]) for at in range(0, len(words), shape.hand)]
    if len(words) == shape.seats:
        return words
    before, *diagrams = re.split("(?=[♠♤S])", "".join(text.split()))  # As redeal prints them.
    if not before and len(diagrams) == shape.seats:
        return diagrams
    hands = in_letters(shape.seats)
    raise SimError(
        f"{shown(text)} is not {hands} hands. Write {hands} dotted hands, or set hands apart with "
        "|, and start a comment with #."
    )


def read_deal(text: str, shape: Shape = USUAL) -> list[int]:
    """Each seat's hand as a mask."""
    first = 0
    if start := re.match(r'\s*"?([NESW])\s*:(?!.*:)\s*', text, re.IGNORECASE):
        if shape.seats != len(COMPASS):
            raise SimError(FOUR_ONLY)
        first, text = COMPASS.index(start[1].upper()), text[start.end() :].rstrip('" ,;\t')
    hands = _clean_hands(text.replace("|", " ")) if shape == USUAL else None
    if hands is not None:
        return hands[-first:] + hands[:-first]
    cells = _cells(text, shape)
    cells = cells[-first:] + cells[:-first]
    if cells.count("-") > 1:
        raise SimError("It leaves out more than one hand. Use conditions for a partly known deal.")
    if "-" in cells:
        others = read_hands([None if cell == "-" else cell for cell in cells], shape, whole=False)
        cells[cells.index("-")] = " ".join(names_in(shape.pack - sum(others)))
    return list(read_hands(cells, shape))
