"""The pack. A card is the number 16 × suit + rank; a set of cards is a mask of those bits."""

from collections.abc import Iterable

SEATS = 4
HAND_SIZE = 13
RANKS = "23456789TJQKA"
SUITS = "CDHS"
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
SUIT_SYMBOLS = "♣♦♥♠"
WHOLE_SUIT = (1 << len(RANKS)) - 1

NAMES = {16 * s + r: rank + suit for s, suit in enumerate(SUITS) for r, rank in enumerate(RANKS)}
NUMBERS = {name: card for card, name in NAMES.items()}


def mask_of(cards: Iterable[int]) -> int:
    """The set of these cards."""
    return sum({1 << card for card in cards})


PACK = mask_of(NAMES)


def cards_in(mask: int) -> list[int]:
    """The cards of a set: clubs, diamonds, hearts, spades, each from the two up."""
    return [card for card in NAMES if mask >> card & 1]


def names_in(mask: int) -> list[str]:
    """The cards of a set as text, such as ["2C", "QS"]."""
    return [NAMES[card] for card in cards_in(mask)]


def pretty(name: str) -> str:
    """A card for the eye: "TH" is 10♥."""
    return name[0].replace("T", "10") + SUIT_SYMBOLS[SUITS.index(name[1])]
