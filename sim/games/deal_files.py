"""Deals from a file: PBN `Deal` tags, or one deal a line."""

import csv
import functools
import re
from collections.abc import Iterator
from pathlib import Path

from sim.errors import SimError, fold, shown
from sim.games.cards import HAND_SIZE, PACK, RANKS, SEATS, names_in
from sim.games.notation import LONGEST_TEXT, read_hands

LARGEST_FILE = 50_000_000
_COMPASS = "NESW"  # Seats 0 to 3.
_SEPARATORS = "\t|;/,"
_TAG = re.compile(r'\[\s*(\w+)\s+["“”]([^"“”\n]*)["“”]?\s*\]?')
_PBN_PARTS = re.compile(rf"{_TAG.pattern}|\{{[^}}]*\}}|;.*|^%.*", re.MULTILINE)
_CLEAN = re.compile(r"(?:(?:[2-9TJQKA]*\.){3}[2-9TJQKA]*(?: |$)){4}")
_HEADINGS = [
    *(["north", "east", "south", "west"], list("nesw")),
    *([f"{word}{seat}" for seat in range(SEATS)] for word in ("seat", "hand", "")),
]


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise SimError(f"The deal file {path} cannot be read: {error.strerror}.") from None
    if len(data) > LARGEST_FILE:
        raise SimError(f"The deal file {path} is over {LARGEST_FILE // 10**6} MB. Split it.")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError:
        text = data.decode("latin-1")  # PBN's own character set.
    return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")


@functools.lru_cache(maxsize=2**14)
def _holding(ranks: str) -> int:
    return sum({1 << RANKS.index(rank) for rank in ranks})


def _clean_hands(text: str) -> list[int] | None:
    """The usual spelling, read fifty times as fast as the general one."""
    if len(text) != 4 * (HAND_SIZE + 3) + 3 or not _CLEAN.fullmatch(text):
        return None
    hands = []
    for hand in text.split(" "):
        spades, hearts, diamonds, clubs = map(_holding, hand.split("."))
        hands.append(spades << 48 | hearts << 32 | diamonds << 16 | clubs)
    whole = sum(hands) == PACK and all(hand.bit_count() == HAND_SIZE for hand in hands)
    return hands if whole else None


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _cells(text: str) -> list[str]:
    """A line's four hands, whichever way they are set apart."""
    if len(text) > LONGEST_TEXT:
        raise SimError("It is too long for a deal.")
    for separator in _SEPARATORS:
        cells = _split(text, separator)
        if len(cells := [cell.strip() for cell in cells if cell.strip()]) == SEATS:
            return cells
    words = re.findall(r'[^\s,;|"]+', text)
    if len(words) == SEATS * HAND_SIZE:
        return [" ".join(words[at : at + HAND_SIZE]) for at in range(0, len(words), HAND_SIZE)]
    if len(words) != SEATS:
        raise SimError(
            f"{shown(text)} is not four hands. Write four dotted hands, or set hands apart with |, "
            "and start a comment with #."
        )
    return words


def _deal(text: str) -> list[int]:
    first = 0
    if start := re.match(r'\s*"?([NESW])\s*:(?!.*:)\s*', text, re.IGNORECASE):
        first, text = _COMPASS.index(start[1].upper()), text[start.end() :].rstrip('" ,;\t')
    hands = _clean_hands(text.replace("|", " "))
    if hands is not None:
        return hands[-first:] + hands[:-first]
    cells = _cells(text)
    cells = cells[-first:] + cells[:-first]
    if cells.count("-") > 1:
        raise SimError("It leaves out more than one hand. Use conditions for a partly known deal.")
    if "-" in cells:
        others = read_hands([None if cell == "-" else cell for cell in cells], whole=False)
        cells[cells.index("-")] = " ".join(names_in(PACK - sum(others)))
    return list(read_hands(cells))


def pasted_deal(given: object) -> object:
    """The four hands of a text such as "N:AQ2.KT9.8765.432 ...", or anything else as it is."""
    if not isinstance(given, str):
        return given
    text = tag[2] if (tag := _TAG.fullmatch(given.strip())) else given
    if not re.match(r"\s*[NESW]\s*:[^.]*(\.[^.]*){9}", text[:LONGEST_TEXT], re.IGNORECASE):
        return given
    return [names_in(hand) for hand in _deal(text.strip())]


def _pbn_deals(text: str) -> Iterator[tuple[int, str]]:
    line, counted, last = 1, 0, ""
    for found in _PBN_PARTS.finditer(text):
        if (found[1] or "").lower() == "deal":
            line, counted = line + text.count("\n", counted, found.start()), found.start()
            last = last if found[2] == "#" else found[2]  # PBN's "as before".
            yield line, last.strip()


def _columns(line: str) -> tuple[str, list[int]] | None:
    """If this is a heading that names the four seats: its separator, and each seat's column."""
    for separator in _SEPARATORS + " ":
        names = list(map(fold, _split(line[:LONGEST_TEXT], separator)))
        for heading in _HEADINGS:
            if all(names.count(name) == 1 for name in heading):
                return separator, [names.index(name) for name in heading]
    return None


def _listed_deals(text: str) -> Iterator[tuple[int, str]]:
    heading, first = None, True
    for number, line in enumerate(text.split("\n"), 1):
        deal = line.strip(" ") if heading and heading[0] != " " else line.partition("#")[0].strip()
        if not deal.strip(',;\t" ') or deal.startswith(("#", "%", "sep=", "```")):
            continue
        if first:
            first, heading = False, _columns(line)
            if heading:
                continue
        if heading:
            cells = _split(deal[:LONGEST_TEXT], heading[0])
            deal = "|".join(cells[at].partition("#")[0] for at in heading[1] if at < len(cells))
        yield number, deal


def read_deal_file(path: Path) -> list[list[int]]:
    """Each deal's four hands as masks. North, east, south and west are seats 0 to 3."""
    text = _text(path)
    tagged = re.search(r'\[\s*\w+\s+["“”]', text)
    deals = []
    for line, deal in _pbn_deals(text) if tagged else _listed_deals(text):
        try:
            deals.append(_deal(deal))
        except SimError as error:
            raise SimError(f"{path}, line {line}: {error}") from None
    if tagged and len(re.findall(r"^\s*\[\s*deal\b", text, re.I | re.M)) > len(deals):
        raise SimError(f'{path} has a Deal tag that is commented out or not [Deal "N:..."].')
    if tagged and re.search(
        r"(\w{0,20}\.\w{0,20}\.\w{0,20}\.\w{0,20}[ ,;|\t]{1,9}){3}",
        _PBN_PARTS.sub("", text)[: 10**6],
    ):
        raise SimError(f"{path} has deals both in PBN tags and outside them. Use one form.")
    if not deals:
        raise SimError(f'{path} has no deals. Write PBN [Deal "N:..."] tags, or one deal a line.')
    return deals
