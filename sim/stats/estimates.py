"""Means and rates with their 95% intervals."""

import math
from dataclasses import dataclass
from typing import NamedTuple

Z95 = 1.959963984540054


class Estimate(NamedTuple):
    estimate: float
    se: float
    low: float
    high: float
    n: int


@dataclass(frozen=True)
class Sums:
    """A count, a sum and a sum of squares. Python's integers keep them exact at any size."""

    n: int = 0
    total: int = 0
    squares: int = 0

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.n + other.n, self.total + other.total, self.squares + other.squares)

    @property
    def mean(self) -> float:
        return self.total / self.n

    @property
    def variance(self) -> float:
        """The sample variance; infinite for one observation, which says nothing of the spread."""
        if self.n < 2:
            return math.inf
        return (self.n * self.squares - self.total**2) / (self.n * (self.n - 1))


def t_quantile(probability: float, freedom: int) -> float:
    """Student's t. Past 10,000 degrees of freedom a series is exact to rounding at 97.5%."""
    if probability == 0.975 and freedom > 10_000:  # Spares most runs the import of SciPy.
        z = Z95
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    from scipy.special import stdtrit

    return float(stdtrit(max(freedom, 1), probability))


def mean_of(sums: Sums, scale: float = 1.0) -> Estimate:
    """The mean of whole numbers, each times `scale`, with Student's interval.

    Equal observations do not prove that the spread is zero, so they get the interval that they
    would have if one of them differed by one.
    """
    se = math.sqrt(sums.variance / sums.n) * abs(scale)
    margin = t_quantile(0.975, sums.n - 1) * (se or abs(scale) / sums.n)
    mean = sums.mean * scale
    return Estimate(mean, se, mean - margin, mean + margin, sums.n)


def rate_of(events: int, n: int) -> Estimate:
    """A proportion with Wilson's interval, which has width even when nothing happened."""
    rate = events / n
    se = math.sqrt(rate * (1 - rate) / n)
    pull = Z95**2 / n
    centre = (rate + pull / 2) / (1 + pull)
    margin = Z95 * math.sqrt(se**2 + pull / (4 * n)) / (1 + pull)
    low, high = (centre - margin if events else 0.0), (centre + margin if events < n else 1.0)
    return Estimate(rate, se, low, high, n)


def reach(estimate: float, low: float, high: float) -> float:
    """An interval's longer arm, which is what a precision bounds."""
    return max(high - estimate, estimate - low)
