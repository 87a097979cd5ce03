"""The authors' kit: all that a strategy needs. `docs/guides/strategies.md` is its manual."""

from sim.compiler.graph import larger, smaller
from sim.engine.cards import (
    ALL_CARDS,
    CLUBS,
    DIAMONDS,
    HEARTS,
    NO_CARDS,
    QS,
    SPADES,
    SUITS,
    Cards,
    above,
    below,
    cards,
    count,
    highest,
    longest_suit,
    lowest,
    none,
    prefer,
    rank,
    shortest_suit,
    some,
    suit_of,
    where,
)
from sim.games.cards import DECK
from sim.players.about import explain, named
from sim.players.defining import strategy
from sim.strategies.branching import best
from sim.strategies.strategy import Param, Strategy
from sim.strategies.view import View

__all__ = [
    "ALL_CARDS",
    "CLUBS",
    "DECK",
    "DIAMONDS",
    "HEARTS",
    "NO_CARDS",
    "QS",
    "SPADES",
    "SUITS",
    "Cards",
    "Param",
    "Strategy",
    "View",
    "above",
    "below",
    "best",
    "cards",
    "count",
    "explain",
    "highest",
    "larger",
    "longest_suit",
    "lowest",
    "named",
    "none",
    "prefer",
    "rank",
    "shortest_suit",
    "smaller",
    "some",
    "strategy",
    "suit_of",
    "where",
]
