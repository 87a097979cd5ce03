"""What the end of a deal is worth to one seat. Whatever judges a choice or a player asks here."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.compiler.record import Array
from sim.engine.tricks.scoring import score_bounds
from sim.games.rules import TrickRules
from sim.stats.estimates import Bounds


@dataclass(frozen=True)
class Utility:
    """The seat's score, less the table's mean if `relative`, with the sign that makes more better.

    Values are whole numbers over `divisor`, so that they add up exactly.
    """

    rules: TrickRules
    relative: bool = True

    @property
    def divisor(self) -> int:
        return self.rules.players if self.relative else 1

    def weights(self, seat: int) -> tuple[int, ...]:
        """Of each seat's score."""
        of_the_mean = 1 if self.relative else 0
        seats = range(self.rules.players)
        return tuple(self.rules.sign * (self.divisor * (s == seat) - of_the_mean) for s in seats)

    @property
    def bounds(self) -> Bounds:
        """In points."""
        return score_bounds(self.rules, self.weights(0)) * (1 / self.divisor)

    @functools.cached_property
    def largest(self) -> int:
        """The greatest size of a value."""
        bounds = score_bounds(self.rules, self.weights(0))
        return int(max(-bounds.least, bounds.most))

    def of(self, scores: Array, seat: int, _first: int = 0) -> Array:
        """From scores whose second axis is the seats. The narrowest type is the quickest.

        Unlike a chance to win, it has no use for the number of the first world.
        """
        scores = scores[:, : self.rules.players]
        narrow: Any = np.int16 if self.largest < 2**15 else np.int32
        values: Array = scores[:, seat].astype(narrow) * narrow(self.divisor)
        if self.relative:  # A step may wrap round, since the result fits.
            values -= scores.sum(axis=1, dtype=narrow)
        return values * narrow(self.rules.sign)
