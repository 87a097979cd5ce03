"""How long chance hides a difference, and errors for statistics that are not plain means."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from sim.stats.estimates import Bounds, Estimate, interval

AHEAD = 0.95
_MOST_STEPS, _MOST_CELLS = 60, 2**18  # Past either, the normal curve stands in for convolution.


class Walk:
    """The sum of independent steps, each drawn from these counts of whole numbers.

    The mean step is above zero. `drift` asks what would change if it were that many times as large.
    """

    def __init__(self, counts: Mapping[int, int]) -> None:
        steps = np.array(list(counts)) // math.gcd(*counts)
        shares = np.array(list(counts.values())) / sum(counts.values())
        mean = float(shares @ steps)
        self._ratio = mean / max(math.sqrt(shares @ (steps - mean) ** 2), 1e-9)
        least, one = steps.min(), np.bincount(steps - steps.min(), shares)
        most = min(_MOST_STEPS, _MOST_CELLS // len(one))
        size = 1 << (most * len(one)).bit_length()
        wave = power = np.fft.rfft(one, size)
        self._exact = []
        for n in range(1, most + 1):
            above = np.fft.irfft(power, size)[max(1 - n * least, 0) :]
            self._exact.append(min(max(float(above.sum()), 0.0), 1.0))
            power = power * wave

    def chance(self, n: int, drift: float = 1.0) -> float:
        """The chance that the sum of `n` steps is above zero."""
        normal = self._ratio * math.sqrt(n)
        found = float(ndtri(self._exact[n - 1])) if n <= len(self._exact) else normal
        return float(ndtr(found + (drift - 1) * normal))

    def needed(self, drift: float = 1.0) -> int:
        """The number of steps from which on that chance is at least 95%."""
        by_curve = math.ceil((float(ndtri(AHEAD)) / (drift * self._ratio)) ** 2)
        if by_curve > len(self._exact) + 1:
            return by_curve
        short = [n for n in range(1, len(self._exact) + 1) if self.chance(n, drift) < AHEAD]
        return max(short, default=0) + 1


def jackknife(
    whole: float, without: Sequence[float], n: int, bounds: Bounds, copies: float = 1
) -> Estimate:
    """A statistic's interval, from its values without each of some equal groups in turn.

    The `copies` of a deal may lie in different groups, which then agree more than they should.
    """
    groups, size = len(without), n / copies
    centre = math.fsum(without) / groups
    squares = math.fsum((each - centre) ** 2 for each in without)
    se = math.sqrt(copies * (groups - 1) / groups * squares)
    return Estimate(whole, se, *interval(whole, se, min(groups, size) - 1, size, bounds), n)
