"""Samples from plain arrays, and the check that a rate is what it should be."""

import numpy as np
from scipy import stats

from sim.stats.estimates import Bounds, Sample, Sums

SCORES = Bounds(-26, 26)


def sums_of(values) -> Sums:
    values = np.asarray(values, np.int64)
    return Sums(len(values), int(values.sum()), int((values**2).sum()))


def sample_of(values, bounds=SCORES, divisor=1) -> Sample:
    return Sample(sums_of(values), bounds, divisor)


def differences_of(values, bounds=SCORES) -> Sample:
    """As a study keeps them, with their histogram."""
    histogram = np.unique(np.abs(values), return_counts=True)[1]
    return Sample(sums_of(values), bounds, histogram=tuple(histogram.tolist()))


def is_about(events, rate) -> bool:
    """Whether these yeses and noes could well come at this rate."""
    return stats.binomtest(int(np.sum(events)), len(events), rate).pvalue > 0.001


def is_at_most(events, rate) -> bool:
    found = stats.binomtest(int(np.sum(events)), len(events), rate, alternative="greater")
    return found.pvalue > 0.001
