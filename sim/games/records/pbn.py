"""Played deals in Portable Bridge Notation, with our own tags `DealNumber`, `Pass` and `Rules`.

A line of a `Play` section is a trick. Its columns are seats, clockwise from the one that the tag
names, and stay so whoever leads (PBN 2.1, section 3.6).
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from sim.common.errors import SimError, shown
from sim.common.inputs import Attrs
from sim.games.cards import NAMES, SUITS, USUAL, names_in
from sim.games.deal_files import lines_named
from sim.games.deal_files.deal import COMPASS, BadLine, LineCounter, read_deal
from sim.games.deal_files.pbn import deals, parts
from sim.games.in_words import changed_options
from sim.games.notation import read_card
from sim.games.records.record import RecordedDeal, read_pass, refusal
from sim.games.rules import TrickRules

FOUR_ONLY = "PBN is for four seats. Another table's deals are recorded as CSV or JSON."
_AFTER_DEAL = ("dealnumber", "pass", "rules", "play")
_READ = ("board", "deal", *_AFTER_DEAL)
_EMPTY_LINE = re.compile(r"\n\s*\n")
# Notes, annotation glyphs, marks of irregularities and suffixes say nothing of the cards.
_REMARKS = re.compile(r"=\d+=|\$\d+|\^[RL]|[!?]+", re.IGNORECASE)
_SEATS = USUAL.seats


@dataclass
class Board:
    line: int
    tags: dict[str, str] = field(default_factory=dict)
    section: str = ""  # What follows the Play tag, without its comments.


def _opens_a_board(name: str, after_gap: bool, last: Board) -> bool:
    """An empty line ends a board. Files that were joined lack it, and typed ones have more."""
    still_due = name in _AFTER_DEAL and "play" not in last.tags
    return name in last.tags or (after_gap and "deal" in last.tags and not still_due)


def boards(text: str) -> list[Board]:
    hands, lines = iter(list(deals(text))), LineCounter(text)
    found: list[Board] = []
    latest: dict[str, str] = {}
    done, playing, after_gap = 0, False, False
    for part, end in parts(text):
        between, done = text[done : part.start()], end
        after_gap |= bool(_EMPTY_LINE.search(between))
        if playing:
            found[-1].section += f" {between}"
        name = (part["name"] or "").lower()
        playing = name == "play" if name else playing
        if name in _READ:
            if not found or _opens_a_board(name, after_gap, found[-1]):
                found.append(Board(lines.at(part.start())))
            value = next(hands)[1] or "" if name == "deal" else part["value"].strip()
            if value == "#":  # PBN's "as before".
                value = latest.get(name, value)
            found[-1].tags[name] = latest[name] = value
            after_gap = False
    if playing:
        found[-1].section += f" {text[done:]}"
    return found


def noted_rules(found: list[Board]) -> Attrs:
    """What the `Rules` tags say, as a frame's `attrs` would."""
    noting = [board for board in found if board.tags.get("rules", "") not in ("", "?", "#")]
    if not noting:
        return {}
    game, *changes = words = noting[0].tags["rules"].split()
    for board in noting:
        if board.tags["rules"].split() != words:
            raise BadLine(board.line, "This board has other Rules than those before it.")
    return {"game": game, "rules": dict(each.partition("=")[::2] for each in changes)}


def _seat(letter: str) -> int:
    if letter.upper() not in list(COMPASS):
        raise SimError(f"The Play tag must name a seat, N, E, S or W, not {shown(letter)}.")
    return COMPASS.index(letter.upper())


def _tricks(section: str, first: int) -> Iterator[tuple[int | None, ...]]:
    words = _REMARKS.sub(" ", section.partition("*")[0]).split()
    cards = [None if word in ("-", "--", "–", "+") else read_card(word) for word in words]
    for start in range(0, len(cards), _SEATS):
        trick = (*cards[start : start + _SEATS], *[None] * _SEATS)[:_SEATS]
        yield trick[-first:] + trick[:-first]


def _numbers(found: list[Board]) -> list[int]:
    """The boards' own, if they tell them apart; else their places in the file."""
    typed = (board.tags.get("dealnumber") or board.tags.get("board", "") for board in found)
    own = [int(n) if re.fullmatch("[0-9]{1,15}", n) else at for at, n in enumerate(typed)]
    return own if len(set(own)) == len(own) else list(range(len(own)))


def _record(board: Board, number: int, rules: TrickRules, source: str) -> RecordedDeal:
    if not board.tags.get("deal"):
        raise SimError("It has a Play section, but no hands in a Deal tag.")
    hands, first = tuple(read_deal(board.tags["deal"], rules.shape)), _seat(board.tags["play"])
    passing, passes = read_pass(board.tags.get("pass", ""), rules, "The Pass tag")
    tricks = tuple(_tricks(board.section, first))
    known = "pass" in board.tags or "rules" in board.tags  # We write no Pass tag without a pass.
    return RecordedDeal(
        number, hands, passing, passes, tricks, first, source=source, pass_known=known
    )


def records(found: list[Board], rules: TrickRules, source: str) -> list[RecordedDeal]:
    if rules.players != _SEATS:
        raise SimError(FOUR_ONLY)
    played, skipped = [], []
    for number, board in zip(_numbers(found), found, strict=True):
        if not re.search(r"\w", _REMARKS.sub("", board.section.partition("*")[0])):
            skipped.append(board.line)
            continue
        place = f"{source}, line {board.line}"
        try:
            played.append(_record(board, number, rules, place))
        except SimError as error:
            raise refusal(place, number, str(error)) from None
    if not played:
        raise SimError(f"{source} has no Play section with cards, so there is nothing to review.")
    if skipped:
        message = f"{source}, {lines_named(skipped)}: A board without play is skipped."
        warnings.warn(message, stacklevel=4)
    return played


def _dotted(hands: tuple[int, ...]) -> str:
    def ranks(hand: int, suit: str) -> str:
        return "".join(card[0] for card in reversed(names_in(hand)) if card[1] == suit)

    return "N:" + " ".join(".".join(ranks(hand, suit) for suit in SUITS[::-1]) for hand in hands)


def board_text(record: RecordedDeal, rules: TrickRules, players: list[str], event: str) -> str:
    """One board, with the tags that PBN's export format asks of every one, in their order.

    A bridge program needs a contract to follow the play: it gives the trumps and the first leader.
    """
    names = dict(zip(("North", "East", "South", "West"), players, strict=True))
    changes = (f"{name}={text}" for name, text in changed_options(rules).items())
    before_leader = COMPASS[record.opener - 1]
    strain = "NT" if rules.trump == "none" else rules.trump[0].upper()
    tags = {
        "Event": event,
        "Site": "?",
        "Date": "????.??.??",
        "Board": str(record.number + 1),  # PBN counts from 1.
        **{seat: names[seat] for seat in ("West", "North", "East", "South")},
        "Dealer": before_leader,
        "Vulnerable": "None",
        "Deal": _dotted(record.hands),
        "Scoring": "?",
        "Declarer": before_leader,
        "Contract": f"1{strain}",
        "Result": "?",
        "DealNumber": str(record.number),
        **({"Pass": f"{record.passing} {_dotted(record.passes)}"} if any(record.passes) else {}),
        "Rules": " ".join([rules.game, *changes]),
        **({"Play": COMPASS[record.opener]} if record.tricks else {}),
    }
    escaped = {name: re.sub(r'(["\\])', r"\\\1", value) for name, value in tags.items()}
    lines = [f'[{name} "{value}"]' for name, value in escaped.items()]
    for trick in record.tricks:
        columns = trick[record.opener :] + trick[: record.opener]
        lines.append(" ".join("-" if card is None else NAMES[card][::-1] for card in columns))
    played = sum(card is not None for trick in record.tricks for card in trick)
    return "\n".join(lines + ["*"] * (0 < played < rules.shape.plies)) + "\n"
