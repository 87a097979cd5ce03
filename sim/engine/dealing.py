"""The shuffle. Every one of the 52!/(13!)⁴ deals is exactly as likely as any other.

What this file computes is a promise: the cards of a seed's deal never change.
"""

import math

from sim.engine.cards import Cards, where
from sim.engine.lanes.graph import Value, assume
from sim.engine.state import Deal
from sim.engine.streams import CARDS_KEY, DEALING, scale
from sim.games.cards import HAND_SIZE, SEATS

_WORDS = 12


def _sizes_served_by(word: int) -> list[int]:
    """Large and small sizes share a word, so that no word is asked for much over 20 bits."""
    return [size for size in range(52, 1, -1) if (52 - size) % 24 in (word, 23 - word)]


def _places(deal: Deal) -> tuple[dict[int, Value], Value]:
    """For each size from 52 down, a number below it; and whether the attempt must be rejected.

    Each 32-bit word gives several numbers by repeated multiplication. Rejecting the few words
    that leave a small fraction makes them exactly uniform (Lemire's method on their product).
    """
    halves = [
        half
        for block in range(_WORDS // 4)
        for half in deal.halves(CARDS_KEY, DEALING, 4 * deal.attempt + block)
    ]
    places: dict[int, Value] = {1: 0}
    rejected: Value = False
    fractions = [(halves[2 * word + 1], halves[2 * word]) for word in range(_WORDS)]
    for size in range(52, 1, -1):
        word = min((52 - size) % 24, 23 - (52 - size) % 24)
        places[size], *fractions[word] = scale(*fractions[word], size)  # type: ignore[call-overload]
    for word, (upper, lower) in enumerate(fractions):
        spare = 2**32 % math.prod(_sizes_served_by(word))
        rejected |= (upper < spare >> 16) | (upper == spare >> 16) & (lower < spare & 0xFFFF)
    return places, rejected


def _hands(places: dict[int, Value]) -> list[Cards]:
    """Give each card, from A♠ down to 2♣, to a seat in proportion to that seat's free places."""
    # free[k] counts the free places of seats 0 to k; held[k] is what those seats hold together.
    free: list[Value] = [HAND_SIZE * (seat + 1) for seat in range(SEATS - 1)]
    held: list[list[Value]] = [[0] * 4 for _ in free]
    for size in range(52, 0, -1):
        suit = (size - 1) // HAND_SIZE
        for k in range(SEATS - 1):
            gets_it = places[size] < free[k]
            free[k] = free[k] - gets_it
            held[k][suit] = held[k][suit] + held[k][suit] + gets_it
    first, two, three = (Cards(assume(suit, 0, 0x1FFF) for suit in each) for each in held)
    return [first, two ^ first, three ^ two, ~three]


def ask_for_cards(deal: Deal) -> None:
    deal.undealt, deal.attempt = True, 0


def shuffle(deal: Deal) -> Value:
    """One attempt for each lane still without cards. Flags those that need another."""
    places, rejected = _places(deal)
    hands = zip(_hands(places), deal.hands, strict=True)
    deal.hands = [where(deal.undealt, new, old) for new, old in hands]
    deal.undealt &= rejected
    deal.attempt += 1
    return deal.undealt
