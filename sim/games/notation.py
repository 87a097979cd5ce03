"""Cards and hands, read as people type or paste them."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Set
from typing import Any

from sim.common.errors import SimError, shown
from sim.common.text import in_letters
from sim.games.cards import NAMES, NUMBERS, SUITS, USUAL, Shape, mask_of, names_in

LONGEST_TEXT = 2000
_SYMBOLS = str.maketrans("♣♧♦♢♥♡♠♤×", "CCDDHHSSX", "\ufe0e\ufe0f\ufeff\u200b")
_RANK, _SUIT = "[2-9TJQKA]", "[CDHS]"
_RANK_OR_X = "[2-9TJQKAX]"  # An x is a small card, where a hand may have one.
_NO_CARDS = "-–—"
_MOST_OF_A_HAND = 10  # More ranks in a row than words and dates have.


def _tidy(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise SimError(f"{shown(text)} is too long for a hand of cards.")
    plain = unicodedata.normalize("NFKC", text).translate(_SYMBOLS).upper()
    return plain.replace("10", "T").strip()


def read_card(card: object) -> int:
    """One card: "QS", "qs", "Q♠", "♠Q" or "10h"."""
    # A card of the authors' kit spells itself.
    spelt = isinstance(card, str) or hasattr(card, "_suits")
    name = "".join(_tidy(str(card)).split()) if spelt else ""
    for spelling in (name, name[::-1]):
        if spelling in NUMBERS:
            return NUMBERS[spelling]
    raise SimError(
        f"{shown(card)} is not a card. Write a rank (2-9, T or 10, J, Q, K, A) "
        "and a suit (C, D, H, S), such as QS or 10h."
    )


def is_card(text: object) -> bool:
    try:
        read_card(text)
    except SimError:
        return False
    return True


def _dotted(text: str) -> list[str]:
    suits = text.split(".")
    if len(suits) != len(SUITS):
        raise SimError(
            f"The dotted hand {shown(text)} has {len(suits)} suits. "
            "Write four, spades first, such as AQ2.KT9.8765.432."
        )
    ranks = ["".join(part.split()).strip(_NO_CARDS) for part in suits]
    return [rank + suit for suit, held in zip(SUITS[::-1], ranks, strict=True) for rank in held]


def _diagram(words: list[str]) -> list[str]:
    """The cards of suits each followed by its ranks, as in "♠AQ2 ♥KT9 ♦- ♣432"; else none."""
    joined, holding = "".join(words), f"({_SUIT}):?({_RANK_OR_X}+|[{_NO_CARDS}]?)"
    rank_first = any(word in NUMBERS for word in words)  # "SQ 2H K" is not Q♠ 2♠ K♥.
    if rank_first or not re.fullmatch(f"({holding})+", joined):
        return []
    holdings = re.findall(holding, joined)
    whole = sorted(suit for suit, _ in holdings) == list(SUITS)  # Only then is a blank a void.
    if not whole and not all(ranks for _, ranks in holdings):
        return []
    return [rank + suit for suit, ranks in holdings for rank in ranks.strip(_NO_CARDS)]


def _split(text: str) -> list[str]:
    tidy = re.sub(r"""[\[\](){}"'‘’“”]""", " ", _tidy(text)).strip()
    if "." in tidy and not re.search(_SUIT, tidy):
        return _dotted(tidy)
    tidy = tidy.removesuffix(".")  # The end of a sentence.
    words = re.findall(r"[^\s,;/|]+", tidy)
    if all(word in NUMBERS or word[::-1] in NUMBERS for word in words):
        return words
    joined = "".join(words)
    if re.fullmatch(f"({_RANK_OR_X}{_SUIT})+", joined):
        return re.findall("..", joined)
    return _diagram(words) or words


def dashed_suits(text: str) -> list[int]:
    """The suits that a dotted hand or a diagram marks as void with a dash."""
    tidy = "".join(_tidy(text).split())
    if "." in tidy:
        parts = zip(reversed(range(len(SUITS))), tidy.split("."), strict=False)
        return [suit for suit, ranks in parts if ranks and not ranks.strip(_NO_CARDS)]
    return [SUITS.index(suit) for suit in re.findall(f"({_SUIT}):?[{_NO_CARDS}]", tidy)]


def holds_cards(text: str) -> bool:
    """Whether most of a hand stands somewhere in the text, in any spelling and however damaged."""
    ranks = re.sub(rf"""{_SUIT}:?|[{_NO_CARDS}\s.,;|/"']""", "", _tidy(text[:LONGEST_TEXT]))
    return bool(re.search(f"{_RANK}{{{_MOST_OF_A_HAND}}}", ranks))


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


def read_with_small(cards: object) -> tuple[list[int], list[int]]:
    """The cards that a hand names, and the suit of each x in it, as in "Qxx.Axx.Kxxx.Jxx"."""
    words = _split(cards) if isinstance(cards, str) else cards
    if not isinstance(words, Iterable):
        return read_cards(words), []
    named, small = [], []
    for word in words:
        tidy = _tidy(word) if isinstance(word, str) else ""
        if re.fullmatch(f"X{_SUIT}|{_SUIT}X", tidy):
            small.append(SUITS.index(tidy.strip("X")))
        else:
            named.append(word)
    return read_cards(named), small


def by_seat(things: object, noun: str, seats: int) -> list[Any]:
    """Things in the order of the seats: a list, or a mapping from seat to thing."""
    if isinstance(things, Mapping) and things.keys() == set(range(seats)):
        return [things[seat] for seat in range(seats)]
    if isinstance(things, Iterable) and not isinstance(things, str | Mapping | Set):
        given = list(itertools.islice(things, seats + 1))
        if len(given) == seats:
            return given
    raise SimError(
        f"Give a list of {in_letters(seats)} {noun}, one for each seat, not {shown(things)}."
    )


def check_in_pack(cards: int, shape: Shape) -> None:
    if removed := names_in(cards & ~shape.pack):
        raise SimError(f"{' '.join(removed)} is not in the pack: the rule remove takes it out.")


def read_hands(hands: object, shape: Shape = USUAL, *, whole: bool = True) -> tuple[int, ...]:
    """The seats' hands as masks. Unless they must be `whole`, any may be short or None."""
    holders: dict[int, int] = {}
    masks = []
    for seat, hand in enumerate(by_seat(hands, "hands", shape.seats)):
        cards = [] if hand is None else read_cards(hand)
        if len(cards) > shape.hand or (whole and len(cards) < shape.hand):
            raise SimError(f"Seat {seat} has {len(cards)} cards; a hand has {shape.hand}.")
        check_in_pack(mask_of(cards), shape)
        for card in cards:
            if holders.setdefault(card, seat) != seat:
                raise SimError(
                    f"{NAMES[card]} is in the hands of both seat {holders[card]} and seat {seat}."
                )
        masks.append(mask_of(cards))
    return tuple(masks)
