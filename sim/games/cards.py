"""The pack. A card is the number 16 × suit + rank; a set of cards is a mask of those bits."""

from collections.abc import Iterable
from typing import NamedTuple

FEWEST_SEATS, MOST_SEATS = 3, 6
SHORTEST_HAND, LONGEST_HAND = 5, 17
RANKS = "23456789TJQKA"
SUITS = "CDHS"
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
SUIT_SYMBOLS = "♣♦♥♠"
SUIT_SIZE = len(RANKS)
WHOLE_SUIT = (1 << SUIT_SIZE) - 1

NAMES = {16 * s + r: rank + suit for s, suit in enumerate(SUITS) for r, rank in enumerate(RANKS)}
NUMBERS = {name: card for card, name in NAMES.items()}
DECK = tuple(NUMBERS)  # In a bot's arrays, a card is its place here.


def mask_of(cards: Iterable[int]) -> int:
    """The set of these cards."""
    return sum({1 << card for card in cards})


PACK = mask_of(NAMES)


class Shape(NamedTuple):
    """A table: how many sit at it, and the cards that are dealt to them."""

    seats: int = 4
    pack: int = PACK

    @property
    def plies(self) -> int:
        """How many cards are played in a deal."""
        return self.pack.bit_count()

    @property
    def hand(self) -> int:
        return self.plies // self.seats

    @property
    def last_trick(self) -> int:
        """How many cards come before it."""
        return self.plies - self.seats


USUAL = Shape()


def cards_in(mask: int) -> list[int]:
    """The cards of a set: clubs, diamonds, hearts, spades, each from the two up."""
    return [card for card in NAMES if (mask >> card) & 1]


def names_in(mask: int) -> list[str]:
    """The cards of a set as text, such as ["2C", "QS"]."""
    return [NAMES[card] for card in cards_in(mask)]


def by_suits(names: Iterable[str]) -> str:
    """A hand for the eye, as in "♠ Q32  ♥ A94  ♦ -  ♣ J86"."""
    cards = sorted((NUMBERS[name] for name in names), reverse=True)
    held = ["".join(NAMES[card][0] for card in cards if card >> 4 == s) for s in range(len(SUITS))]
    return "  ".join(f"{SUIT_SYMBOLS[s]} {held[s] or '-'}" for s in reversed(range(len(SUITS))))


def pretty(name: str) -> str:
    """A card for the eye: "TH" is 10♥."""
    return name[0].replace("T", "10") + SUIT_SYMBOLS[SUITS.index(name[1])]
