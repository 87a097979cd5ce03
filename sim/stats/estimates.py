"""Means and rates with their 95% intervals. `docs/reference/statistics.md` gives the formulas."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

ALPHA = 0.05
Z95 = 1.959963984540054
# The Cornish–Fisher expansion of Student's quantile, in powers of one over the degrees of freedom.
_T_SERIES = (
    (Z95**3 + Z95) / 4,
    (5 * Z95**5 + 16 * Z95**3 + 3 * Z95) / 96,
    (3 * Z95**7 + 19 * Z95**5 + 17 * Z95**3 - 15 * Z95) / 384,
    (79 * Z95**9 + 776 * Z95**7 + 1482 * Z95**5 - 1920 * Z95**3 - 945 * Z95) / 92160,
    (27 * Z95**11 + 339 * Z95**9 + 930 * Z95**7 - 1782 * Z95**5 - 765 * Z95**3 + 17955 * Z95)
    / 368640,
)
_FEWEST_IN_STRATUM = 5
_MARGIN_WEIGHT = 0.9  # Beside the allowance. With less, rare outcomes fall under 93%.
_FEW_EVENTS = 20  # With fewer, Wilson's interval stops too far from zero.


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

    def __sub__(self, part: "Sums") -> "Sums":
        return Sums(self.n - part.n, self.total - part.total, self.squares - part.squares)

    @property
    def mean(self) -> float:
        return self.total / self.n

    @property
    def variance(self) -> float:
        """The sample variance; infinite for one observation, which says nothing of the spread."""
        if self.n < 2:
            return math.inf
        return (self.n * self.squares - self.total**2) / (self.n * (self.n - 1))


@dataclass(frozen=True)
class Bounds:
    """What is known of a quantity before any of it is seen. Those of a sum add up."""

    least: float
    most: float
    # Where the bounds lie far beyond all play: how far from the mean a surprise is taken to fall.
    swing: float = math.inf

    def __add__(self, other: "Bounds") -> "Bounds":
        return Bounds(self.least + other.least, self.most + other.most, self.swing + other.swing)

    def __mul__(self, times: float) -> "Bounds":
        if not times:
            return Bounds(0, 0, 0)
        least, most = sorted((self.least * times, self.most * times))
        return Bounds(least, most, self.swing * abs(times))

    def __neg__(self) -> "Bounds":
        return self * -1

    def __sub__(self, other: "Bounds") -> "Bounds":
        return self + -other


RATE = Bounds(0, 1)


@dataclass(frozen=True)
class Sample:
    """Whole numbers that, over `divisor`, observe a quantity within `bounds`.

    They may have been drawn from several strata in turn. Then `counts` and `totals` have an entry
    for each, and the differences between strata are no part of the error of the mean.
    """

    sums: Sums
    bounds: Bounds
    divisor: int = 1
    copies: float = 1  # So many observations count as one, because they repeat a deal.
    counts: tuple[int, ...] = ()
    totals: tuple[int, ...] = ()
    histogram: tuple[int, ...] = ()  # Equal values share a bin, so it tells how many were tied.

    def _merged(self, other: "Sample", merge: Callable[[Any, Any], Any]) -> "Sample":
        return Sample(
            merge(self.sums, other.sums),
            self.bounds,
            self.divisor,
            self.copies,
            tuple(map(merge, self.counts, other.counts)),
            tuple(map(merge, self.totals, other.totals)),
            tuple(map(merge, self.histogram, other.histogram)),
        )

    def __add__(self, other: "Sample") -> "Sample":
        return self._merged(other, operator.add)

    def __sub__(self, part: "Sample") -> "Sample":
        """What is left without some of the observations."""
        return self._merged(part, operator.sub)

    def __neg__(self) -> "Sample":
        sums = replace(self.sums, total=-self.sums.total)
        totals = tuple(-total for total in self.totals)
        return replace(self, sums=sums, bounds=-self.bounds, totals=totals)

    @property
    def mean(self) -> float:
        return self.sums.total / (self.sums.n * self.divisor)

    @property
    def size(self) -> float:
        """How many independent observations it is worth."""
        return _effective_size(self.sums.n, self.copies)

    @property
    def _strata(self) -> list[tuple[int, int]]:
        # A repeated deal may always fall in one stratum, whose mean is then no better known.
        if self.copies > 1 or min(self.counts, default=0) < _FEWEST_IN_STRATUM:
            return [(self.sums.n, self.sums.total)]
        return list(zip(self.counts, self.totals, strict=True))

    @functools.cached_property
    def degrees_of_freedom(self) -> float:
        return self.size - len(self._strata)

    @functools.cached_property
    def variance(self) -> float:
        """Of one observation within its stratum. Short of two, the most that the bounds allow."""
        if self.degrees_of_freedom < 1:
            return (self.bounds.most - self.bounds.least) ** 2 / 4
        between = sum(Fraction(total**2, count) for count, total in self._strata)
        within = self.sums.squares - between
        return within / (self.degrees_of_freedom * self.copies * self.divisor**2)

    @property
    def se(self) -> float:
        return math.sqrt(self.variance / self.size)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        return interval(self.mean, self.se, self.degrees_of_freedom, self.size, self.bounds, alpha)


def _effective_size(n: float, copies: float) -> float:
    return max(n / copies, 1)


def t_critical(alpha: float, degrees_of_freedom: float) -> float:
    """Student's two-sided critical value. Past 300 degrees of freedom a series is exact."""
    if alpha == ALPHA and degrees_of_freedom > 300:  # Spares most runs the import of SciPy.
        return Z95 + sum(term / degrees_of_freedom**n for n, term in enumerate(_T_SERIES, 1))
    from scipy.special import stdtrit

    return abs(float(stdtrit(degrees_of_freedom, alpha / 2)))


def interval(
    mean: float,
    se: float,
    degrees_of_freedom: float,
    size: float,
    bounds: Bounds,
    alpha: float = ALPHA,
) -> tuple[float, float]:
    """Student's interval, with an allowance on each side for outcomes that the sample lacks.

    The two add as independent errors do, so the allowance counts for ever less as `size` grows,
    and for nothing once it is small beside Student's margin.
    """
    least, most = float(bounds.least), float(bounds.most)
    if degrees_of_freedom < 1:
        return least, most
    margin = t_critical(alpha, degrees_of_freedom) * se if se else 0.0
    # The largest share of outcomes that so many observations could all have missed.
    unseen = -math.expm1(math.log(alpha / 2) / size)
    below, above = (
        max(margin, math.hypot(_MARGIN_WEIGHT * margin, unseen * min(distance, bounds.swing)))
        for distance in (mean - least, most - mean)
    )
    # The mean itself may lie a rounding error outside the bounds.
    return min(max(mean - below, least), mean), max(min(mean + above, most), mean)


def mean_of(sample: Sample) -> Estimate:
    if (sample.bounds, sample.divisor) == (RATE, 1):
        return rate_of(sample.sums.total, sample.sums.n, sample.copies)
    return Estimate(sample.mean, sample.se, *sample.interval(), sample.sums.n)


@dataclass(frozen=True)
class Clusters:
    """Exact sums over deals, each of which has a count of records and a total of their values."""

    records: Sums  # Of the counts.
    values: Sums  # Of the totals.
    products: int  # Of each deal's count and total.

    def __add__(self, other: "Clusters") -> "Clusters":
        records, values = self.records + other.records, self.values + other.values
        return Clusters(records, values, self.products + other.products)


def ratio_of(sums: Clusters, bounds: Bounds, divisor: int = 1, copies: float = 1) -> Estimate:
    """The mean of all the records. Those of one deal are not independent, so it is the unit."""
    n, total = sums.records.total, sums.values.total
    if n == sums.records.n:
        return mean_of(Sample(sums.values, bounds, divisor, copies))
    mean = Fraction(total, n)
    residuals = sums.values.squares - 2 * mean * sums.products + mean**2 * sums.records.squares
    size = _effective_size(n * n / sums.records.squares, copies)  # Kish's, in deals.
    se = (bounds.most - bounds.least) / 2
    if size >= 2:
        se = math.sqrt(residuals / (n * divisor) ** 2 * copies * size / (size - 1))
    estimate = float(mean / divisor)
    return Estimate(estimate, se, *interval(estimate, se, size - 1, size, bounds), n)


def _wilsons_low(events: float, size: float) -> float:
    if events < _FEW_EVENTS:
        events = max(events - 0.5, 0)
    if not events:
        return 0.0
    margin = Z95 * math.sqrt(events * (1 - events / size) + Z95**2 / 4)
    return (events + Z95**2 / 2 - margin) / (size + Z95**2)


def rate_of(events: int, n: int, copies: float = 1) -> Estimate:
    """A proportion with Wilson's interval, which has width even when nothing happened."""
    rate, size = events / n, _effective_size(n, copies)
    low, short = (_wilsons_low(each * size / n, size) for each in (events, n - events))
    return Estimate(rate, math.sqrt(rate * (1 - rate) / size), low, 1 - short, n)


def half_width(estimate: float, low: float, high: float) -> float:
    """The larger of an interval's two half-widths, which is what a precision bounds."""
    return max(high - estimate, estimate - low)
