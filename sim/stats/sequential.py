"""When a comparison looks at its sample, and whether it then stops."""

from typing import NamedTuple

from sim.stats.estimates import Sample, half_width
from sim.stats.paired import ends, side_of

FIRST_LOOK = 100


class Stopping(NamedTuple):
    most: int
    peeking: bool = False  # Stop at the first verdict.
    precision: float | None = None  # Stop once the interval reaches no further on either side.
    margin: float | None = None

    def looks(self, cycle: int = 1) -> list[int]:
        """Sizes in whole cycles, each an eighth past the last, and then the most."""
        sizes, size = [], FIRST_LOOK
        while self.peeking or self.precision is not None:
            size += -size % cycle
            if size >= self.most:
                break
            sizes.append(size)
            size += size // 8
        return [*sizes, self.most]

    def reason(self, sample: Sample) -> str | None:
        """Why this sample is enough, if it is."""
        low, high = ends(sample, peeking=self.peeking)
        if self.peeking and side_of(low, high, self.margin) != "undecided":
            return "decided"
        if self.precision is not None and half_width(sample.mean, low, high) <= self.precision:
            return "precise"
        return None
