"""How far chance hides a difference, and errors for statistics that are not plain means."""

import math
from collections.abc import Sequence

from scipy.special import ndtr, ndtri

from sim.stats.estimates import Estimate, t_quantile

AHEAD = 0.95


def chance_ahead(mean: float, spread: float, n: int) -> float:
    """The chance that `n` observations add up to more than zero, by the normal approximation."""
    if spread == 0:
        return float(mean > 0)
    return float(ndtr(mean * math.sqrt(n) / spread))


def needed_to_lead(mean: float, spread: float) -> int:
    """The fewest observations that do so 95% of the time. `mean` is above zero."""
    return max(1, math.ceil((float(ndtri(AHEAD)) * spread / mean) ** 2))


def jackknife(whole: float, without: Sequence[float], n: int) -> Estimate:
    """A statistic's interval, from its values without each of some equal groups in turn."""
    groups = len(without)
    centre = math.fsum(without) / groups
    se = math.sqrt((groups - 1) / groups * math.fsum((each - centre) ** 2 for each in without))
    margin = t_quantile(0.975, groups - 1) * se
    return Estimate(whole, se, whole - margin, whole + margin, n)
