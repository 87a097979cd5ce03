"""The shuffle. Every deal is exactly as likely as any other.

What this file computes is a promise: the cards of a seed's deal never change.
"""

import itertools

from sim.compiler.graph import Value, assume
from sim.engine.cards import Cards, from_mask, where
from sim.engine.streams import CARDS_KEY, DEALING, scale
from sim.engine.tricks.state import Deal
from sim.games.cards import NAMES, Shape

_WORDS = 12


def _word_for(size: int) -> int:
    """Large and small sizes share a word, so that no word is asked for much over 20 bits."""
    turn = (52 - size) % (2 * _WORDS)
    return min(turn, 2 * _WORDS - 1 - turn)


class _Places:
    """Numbers below ever smaller sizes. A 32-bit word gives several, by repeated multiplication."""

    def __init__(self, deal: Deal) -> None:
        blocks = (4 * deal.attempt + block for block in range(_WORDS // 4))
        halves = [half for block in blocks for half in deal.halves(CARDS_KEY, DEALING, block)]
        self._fractions = list(zip(halves[1::2], halves[::2], strict=True))
        self._outcomes = [1] * _WORDS

    def below(self, size: int) -> Value:
        word = _word_for(size)
        place, upper, lower = scale(*self._fractions[word], size)
        self._fractions[word] = upper, lower
        self._outcomes[word] *= size
        return place

    def rejected(self) -> Value:
        """Refusing the few words that leave a small fraction makes the numbers exactly uniform.

        This is Lemire's method, applied to the product of a word's sizes.
        """
        rejected: Value = False
        for (upper, lower), outcomes in zip(self._fractions, self._outcomes, strict=True):
            high, low = divmod(2**32 % outcomes, 2**16)
            rejected |= (upper < high) | ((upper == high) & (lower < low))
        return rejected


def _hands(places: _Places, shape: Shape) -> list[Cards]:
    """Give each card, from A♠ down to 2♣, to a seat in proportion to that seat's free places."""
    # free[k] counts the free places of seats 0 to k; held[k] is what those seats hold together.
    free: list[Value] = [shape.hand * (seat + 1) for seat in range(shape.seats - 1)]
    held: list[list[Value]] = [[0] * 4 for _ in free]
    size = shape.plies
    for card in reversed(NAMES):
        dealt, suit = (shape.pack >> card) & 1, card >> 4
        place, size = places.below(size) if dealt else 0, size - dealt
        for k in range(len(free)):
            gets_it = place < free[k] if dealt else 0
            free[k] = free[k] - gets_it
            held[k][suit] = held[k][suit] + held[k][suit] + gets_it
    together = [*(Cards(assume(suit, 0, 0x1FFF) for suit in each) for each in held)]
    together.append(from_mask(shape.pack))
    return [together[0], *(more ^ fewer for fewer, more in itertools.pairwise(together))]


def ask_for_cards(deal: Deal) -> None:
    deal.undealt, deal.attempt = True, 0


def shuffle(deal: Deal) -> Value:
    """One attempt for each lane still without cards. Flags those that need another."""
    places = _Places(deal)
    hands = zip(_hands(places, deal.shape), deal.hands, strict=True)
    deal.hands = [where(deal.undealt, new, old) for new, old in hands]
    deal.undealt &= places.rejected()
    deal.attempt += 1
    return deal.undealt
