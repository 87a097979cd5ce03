"""One deal a line, as typed or as the generators dealer, redeal and endplay print it."""

import re
from collections.abc import Iterator

from sim.games.deal_files.deal import COMPASS, BadLine, Found
from sim.games.deal_files.diagram import TALLEST, drawn_deal
from sim.games.notation import LONGEST_TEXT, holds_cards

_DOTTED = r"(?:[^\s.,;|/]*+\.){3}[^\s.,;|/]*+"
_NUMBER = r"-?\d++(?:\.\d++)?(?:e[-+]\d++)?"
_VALUE = rf"(?:\s++(?:{_NUMBER}|True|False))?"  # What a script asks to see beside each deal.
_NUMBERED = re.compile(
    rf"(?:\d++[.:)]?\s++)?((?:[NESW]:)?(?:{_DOTTED}\s++){{3}}(?:{_DOTTED}|-)){_VALUE}", re.I
)
_SEAT = re.compile(rf"([NESW])\s++({_DOTTED})", re.I)
_SEATED = re.compile(rf"(?:{_SEAT.pattern}\s*+)+(?:{_NUMBER})?", re.I)
# Only what a generator is known to say is passed over: any other line may be a damaged deal.
_CHATTER = re.compile(
    r"(?:Generated|Produced)\s++\w++\s++hands?"
    r"|Initial\s++random\s++seed\s++\S++"
    r"|Time\s++needed\s*+[\d.,]++\s*+s(?:ec)?"
    r"|\(hand"  # redeal's "(hand #1, found after 9 tries)", without the comment.
    r"|Using\sdefault\sfor\s\w++\."
    rf"|(?:[^:]{{2,80}}+:\s++)?{_NUMBER}[.)]?"  # "Tries: 12", an average, a board's number.
    r"|Frequency\s[^:]*+:|(?:Low|High|-?\d++)\s++\d++",
    re.I,
)


def is_blank(line: str) -> bool:
    """Also an empty row of a spreadsheet."""
    return not line.strip().strip(',;\t" \u00a0')


def is_remark(line: str) -> bool:
    return line.startswith(("#", "%", "sep=", "```"))


def plain_deals(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Every line, but blanks and comments."""
    plain = enumerate((line.partition("#")[0].strip() for line in lines), 1)
    return ((number, line) for number, line in plain if not (is_blank(line) or is_remark(line)))


def _content(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines that should hold cards, with a diagram made into one."""
    kept = list(plain_deals(lines))
    texts, at = [line for _, line in kept], 0
    while at < len(kept):
        number, line = kept[at]
        drawn = None if "." in line else drawn_deal(texts[at : at + TALLEST])
        line, height = drawn or (line, 1)
        at += height
        if not _CHATTER.fullmatch(line) or holds_cards(line):
            yield number, line


def _broken_off(number: int, hands: dict[str, str]) -> BadLine:
    missing = " or ".join(seat.lower() for seat in COMPASS if seat not in hands)
    return BadLine(number, f"This deal has no hand for {missing}. Give n, e, s and w one each.")


def deals(lines: list[str]) -> Found:
    # dealer names each hand's seat, and puts the hands on one line or on a line each.
    hands: dict[str, str] = {}
    first = 0
    for number, line in _content(lines):
        seated = _SEAT.findall(line) if len(line) < LONGEST_TEXT and _SEATED.fullmatch(line) else []
        if hands and len(seated) != 1:
            raise _broken_off(first, hands)
        if not seated:
            numbered = _NUMBERED.fullmatch(line)
            yield number, numbered[1] if numbered else line
            continue
        first = first if hands else number
        for seat, hand in seated:
            if seat.upper() in hands:
                raise BadLine(first, f"This deal has two hands for {seat}. Give each seat one.")
            hands[seat.upper()] = hand
        if len(hands) == len(COMPASS):
            yield first, " ".join(hands.pop(seat) for seat in COMPASS)
    if hands:
        raise _broken_off(first, hands)
