"""The mean of a bounded quantity, usually a paired difference: interval, p-value and verdict.

`docs/statistics.md` gives the formulas and their assumptions.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from scipy.special import ndtr, ndtri, stdtr, stdtrit

from sim.stats.estimates import Sums

ALPHA = 0.05
ENOUGH = 30  # Observations other than zero before Student's interval is trusted alone.
_FEWEST_IN_STRATUM = 5
# The variance of the normal mixture that makes the peeking interval tightest near n = 1,000.
_MIXTURE = (-2 * math.log(ALPHA) + math.log(1 - 2 * math.log(ALPHA))) / 1000


@dataclass(frozen=True)
class Sample:
    """Whole numbers that, over `divisor`, observe a quantity between `least` and `most`.

    They may have been drawn from several strata in turn. Then `counts` and `totals` have an entry
    for each, and the differences between strata are no part of the error of the mean.
    """

    sums: Sums
    nonzero: int
    divisor: int
    least: float
    most: float
    counts: tuple[int, ...] = ()
    totals: tuple[int, ...] = ()

    def _merged(self, other: "Sample", merge: Callable[[int, int], int]) -> "Sample":
        mine, its = self.sums, other.sums
        return Sample(
            Sums(
                merge(mine.n, its.n), merge(mine.total, its.total), merge(mine.squares, its.squares)
            ),
            merge(self.nonzero, other.nonzero),
            self.divisor,
            self.least,
            self.most,
            tuple(map(merge, self.counts, other.counts)),
            tuple(map(merge, self.totals, other.totals)),
        )

    def __add__(self, other: "Sample") -> "Sample":
        return self._merged(other, operator.add)

    def __sub__(self, part: "Sample") -> "Sample":
        """What is left without some of the observations."""
        return self._merged(part, operator.sub)

    def __neg__(self) -> "Sample":
        sums = Sums(self.sums.n, -self.sums.total, self.sums.squares)
        totals = tuple(-total for total in self.totals)
        return replace(self, sums=sums, least=-self.most, most=-self.least, totals=totals)

    @property
    def mean(self) -> float:
        return self.sums.total / (self.sums.n * self.divisor)

    @property
    def _strata(self) -> list[tuple[int, int]]:
        if min(self.counts, default=0) < _FEWEST_IN_STRATUM:
            return [(self.sums.n, self.sums.total)]
        return list(zip(self.counts, self.totals, strict=True))

    @functools.cached_property
    def freedom(self) -> int:
        return self.sums.n - len(self._strata)

    @functools.cached_property
    def variance(self) -> float:
        """Of one observation within its stratum. After just one, the most that the bounds allow."""
        if not self.freedom:
            return (self.most - self.least) ** 2 / 4
        between = sum(Fraction(total**2, count) for count, total in self._strata)
        return float((self.sums.squares - between) / (self.freedom * self.divisor**2))

    @property
    def se(self) -> float:
        return math.sqrt(self.variance / self.sums.n)

    @property
    def thin(self) -> bool:
        """Whether too little has happened for the sample's own spread to be believed."""
        return self.nonzero < ENOUGH or self.variance == 0


class Finding(NamedTuple):
    estimate: float
    se: float
    low: float
    high: float
    p_value: float  # Two-sided, against a mean of zero.


def interval(sample: Sample, alpha: float = ALPHA) -> tuple[float, float]:
    """Student's interval. A thin sample's also makes room for outcomes that it has not met."""
    n, mean = sample.sums.n, sample.mean
    if n < 2:
        return sample.least, sample.most
    margin = -float(stdtrit(sample.freedom, alpha / 2)) * sample.se if sample.se else 0.0
    # The largest share of outcomes that n observations could all have missed.
    unmet = -math.expm1(math.log(alpha / 2) / n) if sample.thin else 0.0
    low = mean - margin - unmet * (mean - sample.least)
    high = mean + margin + unmet * (sample.most - mean)
    return max(low, sample.least), min(high, sample.most)


def p_value(sample: Sample) -> float:
    """The smallest `alpha` whose interval leaves out zero."""
    if not sample.thin:
        return 2 * float(stdtr(sample.freedom, -abs(sample.mean) / sample.se))
    inside, outside = -100.0, 0.0  # Logarithms of alpha.
    for _ in range(50):
        middle = (inside + outside) / 2
        low, high = interval(sample, math.exp(middle))
        inside, outside = (middle, outside) if low <= 0 <= high else (inside, middle)
    return math.exp(outside)


def peeking_alpha(n: int) -> float:
    """The level for a look after `n` observations, so that all looks together err at ALPHA."""
    weight = n * _MIXTURE
    z = math.sqrt(2 * (1 + 1 / weight) * math.log(math.sqrt(1 + weight) / ALPHA))
    return 2 * float(ndtr(-z))


def _peeking_p_value(plain: float, n: int) -> float:
    """One over the mixture's likelihood ratio."""
    weight, z = n * _MIXTURE, float(ndtri(plain / 2))
    return min(1.0, math.sqrt(1 + weight) * math.exp(-z * z * weight / (2 * (1 + weight))))


def judge(sample: Sample, *, peeking: bool = False) -> Finding:
    """With `peeking`, the interval and the p-value hold whenever and however often one looks."""
    n, plain = sample.sums.n, p_value(sample)
    low, high = interval(sample, peeking_alpha(n) if peeking else ALPHA)
    return Finding(
        sample.mean, sample.se, low, high, _peeking_p_value(plain, n) if peeking else plain
    )


def verdict_of(finding: Finding, margin: float | None = None) -> str:
    """Whose side the whole interval is on. Only a margin can make two things "equal"."""
    if margin is not None and -margin <= finding.low and finding.high <= margin:
        return "equal"
    return "a" if finding.low > 0 else "b" if finding.high < 0 else "undecided"


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction. Rejecting where these are under ALPHA errs at most at ALPHA."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for done, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - done) * p_values[at])
        corrected[at] = min(highest, 1.0)
    return corrected
