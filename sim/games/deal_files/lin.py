"""The `md` records of LIN, the format of Bridge Base Online."""

import re
import urllib.parse

from sim.common.errors import shown
from sim.games.cards import USUAL
from sim.games.deal_files.deal import BadLine, Found, LineCounter, stray_deal

_SIGN = re.compile(r"^[^\S\n]*+(?:[a-z]{2}\|.*\|)?md\|", re.IGNORECASE | re.MULTILINE)
# Before another record's name, "md" is only a value, such as a player's name.
_RECORD = re.compile(r"(?<![^|\s])md\|(?!\s*+[a-z]{2}\|)([^|]*)", re.IGNORECASE)
# A link to a hand viewer carries the LIN as a parameter.
_LINK = re.compile(r"[?&](?:amp;)?lin=([^\n]*)", re.IGNORECASE)
_LINK_LINE = re.compile(r"^[^#%\n]*?[?&](?:amp;)?lin=", re.IGNORECASE | re.MULTILINE)
_OTHER_LINK = re.compile(r"^[^\S\n]*+https?://(?!.*\bmd\|)", re.IGNORECASE | re.MULTILINE)


def has_deal_record(text: str) -> bool:
    return bool(_SIGN.search(text) or _LINK_LINE.search(text))


def _decoded_link(link: re.Match[str]) -> str:
    """The rest of a link's line as plain LIN, still on one line."""
    plain = urllib.parse.unquote_plus(link[1]).replace("\n", " ")
    return "|" + re.sub(r"(?i)(?<=[?&;]lin)=", "|", plain)  # The line may hold further links.


def _check_between(text: str, start: int, end: int, lines: LineCounter) -> None:
    if (place := stray_deal(text, start, end)) is not None:
        raise BadLine(lines.at(place), "This deal is outside an md record. Write md|1S...,...|.")


def _deal(line: int, record: str) -> str | None:
    # The digit says who dealt. Whoever did, south's hand comes first.
    given = re.sub("^[0-4]", "", "".join(record.split())).rstrip(",")
    if not given.upper().strip("SHDC,"):
        return None
    hands = [hand if hand.upper().strip("SHDC") else "-" for hand in given.split(",")]
    if not USUAL.seats - 1 <= len(hands) <= USUAL.seats:
        raise BadLine(
            line,
            f"The md record {shown(record)} is not three or four hands. "
            "Give south, west, north and perhaps east, set apart by commas.",
        )
    return "S:" + "|".join([*hands, "-"][: USUAL.seats])


def deals(text: str) -> Found:
    text, links = _LINK.subn(_decoded_link, text)
    lines, done = LineCounter(text), 0
    if links and (other := _OTHER_LINK.search(text)):
        raise BadLine(lines.at(other.start()), "This link holds no deal: it needs lin=...md|...")
    for record in _RECORD.finditer(text):
        _check_between(text, done, record.start(), lines)
        done, line = record.end(), lines.at(record.start())
        yield line, _deal(line, record[1])
    _check_between(text, done, len(text), lines)
