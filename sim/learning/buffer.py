"""What the actor records as it plays, for the trainer to learn from."""

from typing import NamedTuple

import numpy as np

from sim.engine.tricks.scoring import Game
from sim.games.cards import MOST_SEATS
from sim.learning import critic_input
from sim.players.learned.features import sizes_of

Floats = np.ndarray
# A decision's row in `steps`. The scores so far follow, from the chooser on.
SEAT, OPTIONS, CHOSEN, SCORES = range(4)
STEP_SIZE = SCORES + MOST_SEATS
UNLIKELY = 0.1


class RolloutBuffer(NamedTuple):
    """By deal, and then by decision or by candidate.

    Most candidates are very unlikely, and teach little. So one whose chance is below `UNLIKELY` is
    recorded less often, in proportion. A decision that keeps only one is left out.
    """

    decisions: np.ndarray  # How many the deal has,
    options: np.ndarray  # and how many candidates.
    steps: np.ndarray
    contexts: np.ndarray
    critic_inputs: np.ndarray
    candidates: np.ndarray
    chances: Floats

    @classmethod
    def empty(cls, game: Game, deals: int) -> "RolloutBuffer":
        hand, passed = game.shape.hand, game.rules.pass_cards
        steps = game.seats * (hand + passed)
        # Each card is chosen from one fewer, and each card of the pass from at most a whole hand.
        options = game.seats * hand * (hand + 1 + 2 * passed) // 2
        context, candidate = sizes_of(game)
        return cls(
            np.zeros(deals, np.int64),
            np.zeros(deals, np.int64),
            np.zeros((deals, steps, STEP_SIZE), np.int32),
            np.zeros((deals, steps, context), np.uint8),
            np.zeros((deals, steps, critic_input.size_of(game)), np.uint8),
            np.zeros((deals, options, candidate), np.uint8),
            np.zeros((deals, options), np.float32),
        )

    @property
    def sample_weights(self) -> Floats:
        """One over each candidate's chance to be recorded."""
        return UNLIKELY / self.chances.clip(1e-30, UNLIKELY)

    def of_deals(self, first: int, count: int) -> "RolloutBuffer":
        """A view of these deals. The buffer is a ring, in which a deal's number gives its place."""
        start = first % len(self.decisions)
        return RolloutBuffer(*(each[start : start + count] for each in self))
