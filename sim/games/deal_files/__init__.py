"""Deals from a file: PBN, LIN, a table with a heading, or one deal a line."""

import re
import warnings
from pathlib import Path

from sim.common.errors import SimError
from sim.common.files import decoded
from sim.games.cards import USUAL, Shape, names_in
from sim.games.deal_files import lin, listing, pbn, spreadsheet
from sim.games.deal_files.deal import COMPASS, FOUR_ONLY, BadLine, Found, read_deal
from sim.games.notation import LONGEST_TEXT

LARGEST_FILE = 50_000_000
_LINES_NAMED = 10


def bytes_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise SimError(f"The deal file {path} cannot be read: {error.strerror}.") from None
    if len(data) > LARGEST_FILE:
        raise SimError(f"The deal file {path} is over {LARGEST_FILE // 10**6} MB. Split it.")
    return data


def text_of(data: bytes) -> str:
    # Within a deal, a stray byte is a code page's no-break space. If it was a card, the hand is
    # short and is refused. Files that were joined keep their byte-order marks.
    text = decoded(data, "replace").replace("\ufffd", "\u00a0").replace("\ufeff", "")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _found(text: str, shape: Shape) -> Found:
    """A form may quote another in a column or a comment, so the surest sign is tried first."""
    lines = text.split("\n")
    if shape.seats != USUAL.seats:
        if pbn.has_deal_tag(text) or lin.has_deal_record(text):
            raise BadLine(1, FOUR_ONLY)
        return listing.plain_deals(lines)
    if pbn.has_deal_tag(text):
        return pbn.deals(text)
    if heading := spreadsheet.find_heading(lines):
        return spreadsheet.deals(lines, heading)
    if lin.has_deal_record(text):
        return lin.deals(text)
    if pbn.has_tags(text):
        return pbn.deals(text)
    spreadsheet.refuse_broken_heading(lines)
    return listing.deals(lines)


def _hands(line: int, deal: str, shape: Shape) -> list[int]:
    try:
        return read_deal(deal, shape)
    except SimError as error:
        problem = "This is not UTF-8 text. Save the file as UTF-8." if "\0" in deal else str(error)
        raise BadLine(line, problem) from None


def lines_named(lines: list[int]) -> str:
    more = f" and {len(lines) - _LINES_NAMED:,} more" if len(lines) > _LINES_NAMED else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_LINES_NAMED]))}{more}"


def read_deal_file(path: Path, shape: Shape = USUAL) -> list[list[int]]:
    """Each deal's hands as masks. North, east, south and west are seats 0 to 3."""
    text = text_of(bytes_of(path))
    deals, empty = [], []
    try:
        for line, deal in _found(text, shape):
            if deal is None:
                empty.append(line)
            else:
                deals.append(_hands(line, deal, shape))
    except BadLine as error:
        raise SimError(f"{path}, {error}") from None
    if not deals:
        last = text.rstrip().count("\n") + 1
        place = lines_named(empty) if empty else f"line {last}"
        raise SimError(
            f"{path}, {place}: The file has no deals{', only empty boards' * bool(empty)}. "
            'Write PBN [Deal "N:..."] tags, or one deal a line.'
        )
    if empty:
        warnings.warn(
            f"{path}, {lines_named(empty)}: A board without cards is skipped.", stacklevel=2
        )
    return deals


def pasted_deal(given: object, shape: Shape = USUAL) -> object:
    """The four hands of a text such as "N:AQ2.KT9.8765.432 ...", or anything else as it is.

    If several hands are dashes, they are left open.
    """
    text = given[0] if isinstance(given, list) and len(given) == 1 else given
    if not isinstance(text, str):
        return given
    tag = pbn.TAG.fullmatch(text.strip())
    text = tag["value"] if tag else text
    start = re.fullmatch(r"\s*([NESW])\s*:(.*)", text[:LONGEST_TEXT], re.IGNORECASE | re.DOTALL)
    hands = [None if word in "-–—" else word for word in start[2].split()] if start else []
    if start and len(hands) == len(COMPASS) and hands.count(None) > 1:
        if shape.seats != len(COMPASS):
            raise SimError(FOUR_ONLY)
        first = COMPASS.index(start[1].upper())
        return hands[-first:] + hands[:-first]
    if not re.match(r"\s*[NESW]\s*:[^.]*(\.[^.]*){9}", text[:LONGEST_TEXT], re.IGNORECASE):
        return given
    return [names_in(hand) for hand in read_deal(" ".join(text.strip().splitlines()), shape)]
