"""The mean of a bounded quantity, usually a paired difference: interval, p-value and verdict.

`docs/reference/statistics.md` gives the formulas and their assumptions.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from scipy.special import ndtr, ndtri

from sim.stats.estimates import ALPHA, Sample

# The variance of the normal mixture that makes the peeking interval tightest near n = 1,000.
_MIXTURE = (-2 * math.log(ALPHA) + math.log(1 - 2 * math.log(ALPHA))) / 1000
# Counts of untied observations. Up to the first, only the rules say how far off an unseen outcome
# may be. From the second on, it is taken to lie within so many standard deviations.
_FEW_UNTIED, _MANY_UNTIED, _DEVIATIONS = 25, 75, 4.5


class Finding(NamedTuple):
    estimate: float
    se: float
    low: float
    high: float
    p_value: float  # Two-sided, against a mean of zero.


def _with_observed_swing(sample: Sample) -> Sample:
    """The sample with its own spread in place of its bounds, as far as it has shown that spread.

    The bounds of a difference need every table to end at an extreme, so they lie far beyond all
    play. A small variance does not prove that, since one moon among zeros gives a small variance
    too. It takes many observations that differ from the commonest value.
    """
    bounds, histogram = sample.bounds, sample.histogram
    untied = (sum(histogram) - max(histogram, default=0)) / sample.copies
    if untied <= _FEW_UNTIED or not sample.variance:
        return sample
    by_rules = min(max(sample.mean - bounds.least, bounds.most - sample.mean), bounds.swing)
    observed = min(_DEVIATIONS * math.sqrt(sample.variance), by_rules)
    doubt = max(_MANY_UNTIED - untied, 0) / (_MANY_UNTIED - _FEW_UNTIED)
    swing = observed + doubt * (by_rules - observed)
    return replace(sample, bounds=replace(bounds, swing=swing))


def p_value(sample: Sample) -> float:
    """The smallest `alpha` whose interval leaves out zero."""
    sample = _with_observed_swing(sample)
    inside, outside = -100.0, 0.0  # Logarithms of alpha.
    for _ in range(40):
        middle = (inside + outside) / 2
        low, high = sample.interval(math.exp(middle))
        inside, outside = (middle, outside) if low <= 0 <= high else (inside, middle)
    return math.exp(outside)


def peeking_alpha(n: float) -> float:
    """The level for a look after `n` observations, so that all looks together err at ALPHA."""
    weight = n * _MIXTURE
    z = math.sqrt(2 * (1 + 1 / weight) * math.log(math.sqrt(1 + weight) / ALPHA))
    return 2 * float(ndtr(-z))


def _peeking_p_value(plain: float, n: float) -> float:
    """One over the mixture's likelihood ratio."""
    weight, z = n * _MIXTURE, float(ndtri(plain / 2))
    return min(1.0, math.sqrt(1 + weight) * math.exp(-z * z * weight / (2 * (1 + weight))))


def ends(sample: Sample, *, peeking: bool = False) -> tuple[float, float]:
    """With `peeking`, the interval holds whenever and however often one looks."""
    return _with_observed_swing(sample).interval(peeking_alpha(sample.size) if peeking else ALPHA)


def judge(sample: Sample, *, peeking: bool = False) -> Finding:
    plain = p_value(sample)
    p = _peeking_p_value(plain, sample.size) if peeking else plain
    return Finding(sample.mean, sample.se, *ends(sample, peeking=peeking), p)


def verdict_of(finding: Finding, margin: float | None = None) -> str:
    return side_of(finding.low, finding.high, margin)


def side_of(low: float, high: float, margin: float | None = None) -> str:
    """Whose side the whole interval is on. Only a margin can make two things "equal"."""
    if margin is not None and -margin <= low and high <= margin:
        return "equal"
    return "a" if low > 0 else "b" if high < 0 else "undecided"


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction. Rejecting where these are under ALPHA errs at most at ALPHA."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for done, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - done) * p_values[at])
        corrected[at] = min(highest, 1.0)
    return corrected
