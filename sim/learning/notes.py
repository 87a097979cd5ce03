"""What the pupil writes down as it plays, to learn from."""

from typing import NamedTuple

import numpy as np

from sim.engine.tricks.scoring import Game
from sim.games.cards import MOST_SEATS
from sim.learning import overview
from sim.players.learned.features import sizes_of

Floats = np.ndarray
# A decision's line in `steps`. The scores so far follow, from the chooser on.
SEAT, OPTIONS, CHOSEN, SCORES = range(4)
LINE = SCORES + MOST_SEATS


class Notes(NamedTuple):
    """By deal, and then by decision or by candidate.

    Most candidates are very unlikely, and teach little. So they are noted only now and then, and
    then stand for all those times. A decision with only one candidate noted is left out.
    """

    decisions: np.ndarray  # How many the deal has,
    options: np.ndarray  # and how many candidates.
    steps: np.ndarray
    contexts: np.ndarray
    overviews: np.ndarray
    candidates: np.ndarray
    stands_for: Floats

    @classmethod
    def empty(cls, game: Game, deals: int) -> "Notes":
        hand, passed = game.shape.hand, game.rules.pass_cards
        steps = game.seats * (hand + passed)
        options = game.seats * hand * (hand + 1 + 2 * passed) // 2
        context, candidate = sizes_of(game)
        return cls(
            np.zeros(deals, np.int64),
            np.zeros(deals, np.int64),
            np.zeros((deals, steps, LINE), np.int32),
            np.zeros((deals, steps, context), np.uint8),
            np.zeros((deals, steps, overview.size_of(game)), np.uint8),
            np.zeros((deals, options, candidate), np.uint8),
            np.zeros((deals, options), np.float32),
        )

    def of_deals(self, first: int, count: int) -> "Notes":
        """A deal's place is its number, round and round."""
        start = first % len(self.decisions)
        return Notes(*(each[start : start + count] for each in self))
