"""Cards that are as good as one another, so that a player need weigh only one of them."""

import functools

from sim.engine.cards import NO_CARDS, QS, SUITS, Cards, by_suit
from sim.engine.tricks.scoring import Game
from sim.games.cards import WHOLE_SUIT


@functools.lru_cache(maxsize=256)
def _kinds(game: Game) -> list[Cards]:
    """Sets of two or more cards of one suit that count the same. The queen is like no other."""
    kinds: dict[tuple[int, int], Cards] = {}
    for at, suit in enumerate(SUITS):
        for card in suit - QS:
            key = at, int(game.points(card))
            kinds[key] = kinds.get(key, NO_CARDS) | card
    return [cards for cards in kinds.values() if len(cards) > 1]


def distinct(game: Game, legal: Cards, live: Cards) -> Cards:
    """Of legal cards that count the same, with no live card between them, the lowest."""
    repeats = NO_CARDS
    for kind in _kinds(game):
        pairs = zip(by_suit(legal & kind), by_suit(live), strict=True)
        # A carry runs up through the cards that are gone, and stops at the next live one.
        repeats |= Cards(own & (2 * own + (there ^ WHOLE_SUIT)) for own, there in pairs)
    return legal - repeats
