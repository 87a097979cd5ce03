"""Cards and hands, read as people type or paste them."""

import re
import unicodedata
from collections.abc import Iterable

from sim.errors import SimError, shown
from sim.games.cards import HAND_SIZE, NAMES, NUMBERS, SEATS, SUITS, mask_of

LONGEST_TEXT = 2000
_SYMBOLS = str.maketrans("♣♧♦♢♥♡♠♤", "CCDDHHSS", "\ufe0e\ufe0f\ufeff\u200b")
_RANK, _SUIT = "[2-9TJQKA]", "[CDHS]"
_NO_CARDS = "-–—"


def _tidy(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise SimError(f"{shown(text)} is too long for a hand of cards.")
    plain = unicodedata.normalize("NFKC", text).translate(_SYMBOLS).upper()
    return plain.replace("10", "T").strip()


def read_card(card: object) -> int:
    """One card: "QS", "qs", "Q♠", "♠Q" or "10h"."""
    name = "".join(_tidy(card).split()) if isinstance(card, str) else ""
    for spelling in (name, name[::-1]):
        if spelling in NUMBERS:
            return NUMBERS[spelling]
    raise SimError(
        f"{shown(card)} is not a card. Write a rank (2-9, T or 10, J, Q, K, A) "
        "and a suit (C, D, H, S), such as QS or 10h."
    )


def _dotted(text: str) -> list[str]:
    suits = text.split(".")
    if len(suits) != len(SUITS):
        raise SimError(
            f"The dotted hand {shown(text)} has {len(suits)} suits. "
            "Write four, spades first, such as AQ2.KT9.8765.432."
        )
    ranks = ["".join(part.split()).strip(_NO_CARDS) for part in suits]
    return [rank + suit for suit, held in zip(SUITS[::-1], ranks, strict=True) for rank in held]


def _split(text: str) -> list[str]:
    tidy = re.sub(r"""[\[\](){}"'‘’“”]""", " ", _tidy(text)).strip()
    if "." in tidy:
        return _dotted(tidy)
    words = re.findall(r"[^\s,;/|]+", tidy)
    if all(word in NUMBERS or word[::-1] in NUMBERS for word in words):
        return words
    joined = "".join(words)
    if re.fullmatch(f"({_RANK}{_SUIT})+", joined):
        return re.findall("..", joined)
    # A diagram: each suit once, and then its ranks, as in "♠AQ2 ♥KT9 ♦- ♣432".
    holding = f"({_SUIT}):?({_RANK}+|[{_NO_CARDS}]?)"
    if re.fullmatch(f"({holding})+", joined) and joined[-1] not in SUITS:
        holdings = re.findall(holding, joined)
        if all(ranks for _, ranks in holdings):
            return [rank + suit for suit, ranks in holdings for rank in ranks.strip(_NO_CARDS)]
    return words


def read_cards(cards: object) -> list[int]:
    """Distinct cards in the order given: a list, a text of them, or a dotted PBN hand."""
    if isinstance(cards, str):
        cards = _split(cards)
    if not isinstance(cards, Iterable):
        raise SimError(f"{shown(cards)} is not a hand. Write cards such as 'QS 10h 2c'.")
    found: list[int] = []
    for card in map(read_card, cards):
        if card in found:
            raise SimError(f"{NAMES[card]} is named twice; the pack has one of each card.")
        found.append(card)
    return found


def read_hands(hands: object, *, whole: bool = True) -> tuple[int, ...]:
    """The four seats' hands as masks. Unless they must be `whole`, any may be short or None."""
    given = list(hands) if isinstance(hands, Iterable) and not isinstance(hands, str) else []
    if len(given) != SEATS:
        raise SimError(f"Give a list of four hands, one for each seat, not {shown(hands)}.")
    holders: dict[int, int] = {}
    masks = []
    for seat, hand in enumerate(given):
        cards = [] if hand is None else read_cards(hand)
        if len(cards) > HAND_SIZE or (whole and len(cards) < HAND_SIZE):
            raise SimError(f"Seat {seat} has {len(cards)} cards; a hand has {HAND_SIZE}.")
        for card in cards:
            if holders.setdefault(card, seat) != seat:
                raise SimError(
                    f"{NAMES[card]} is in the hands of both seat {holders[card]} and seat {seat}."
                )
        masks.append(mask_of(cards))
    return tuple(masks)
