"""Several tables play the same deals, and each deal gives one number for each contrast of a design.

So the deal, with all its replays, is the observation. Only exact sums of the contrasts are kept.
"""

import collections
import contextlib
import itertools
import math
from collections.abc import Generator, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sim.common.errors import SimError
from sim.common.progress import progress
from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.runs.accumulator import VALUE_LIMIT, Accumulator
from sim.runs.job import Job
from sim.runs.measures import Weights
from sim.runs.outputs import Outputs
from sim.runs.runners import Runner, chunks_of
from sim.runs.setup import Setup
from sim.stats.estimates import Bounds, Sample, Sums

Key = str | tuple[Hashable, ...]  # A contrast's name.
_BATCH, _SMALLEST_BATCH = 2**13, 2**9  # Deals between tallies, so that the contrasts stay in cache.
_CELLS = 2**19
_LONGEST_CYCLE = 120  # Of several rule sets together. Ignoring a longer one only widens intervals.
_BIN_BITS = 5
# A histogram only has to show that many values are untied, so it is left off once it does.
_PLENTY_UNTIED, _LOOK_EVERY = 2048, 512


@compiled
def _add_to_histograms(values: Array, size: int, histograms: Array) -> None:
    """A value's bin is a hash of its magnitude, so that swapping two players changes no count."""
    for series in range(len(values)):
        histogram = histograms[series]
        for deal in range(size):
            if deal % _LOOK_EVERY == 0 and histogram.sum() - histogram.max() > _PLENTY_UNTIED:
                break
            hashed = np.uint64(abs(values[series, deal])) * np.uint64(0x9E37_79B9_7F4A_7C15)
            histogram[hashed >> np.uint64(64 - _BIN_BITS)] += 1


@dataclass(frozen=True)
class Contrast:
    """A number for each deal: weighted measures of some tables, added up, over `divisor`."""

    terms: Mapping[tuple[Job, str], Weights]
    divisor: int

    @property
    def bounds(self) -> Bounds:
        parts = (
            job.kind.measures[measure].bounds(weights) * job.kind.measures[measure].divisor
            for (job, measure), weights in self.terms.items()
        )
        return sum(parts, Bounds(0, 0, 0)) * (1 / self.divisor)

    def __neg__(self) -> "Contrast":
        terms = {key: tuple(-w for w in weights) for key, weights in self.terms.items()}
        return Contrast(terms, self.divisor)

    def __add__(self, other: "Contrast") -> "Contrast":
        divisor = math.lcm(self.divisor, other.divisor)
        terms = _merged((contrast, divisor // contrast.divisor) for contrast in (self, other))
        return Contrast(terms, divisor)

    def __sub__(self, other: "Contrast") -> "Contrast":
        return self + -other


def _merged(contrasts: Iterable[tuple[Contrast, int]]) -> dict[tuple[Job, str], Weights]:
    terms: dict[tuple[Job, str], Weights] = {}
    for contrast, times in contrasts:
        for key, weights in contrast.terms.items():
            pairs = itertools.zip_longest(terms.get(key, ()), weights, fillvalue=0)
            terms[key] = tuple(old + times * new for old, new in pairs)
    return terms


def average(contrasts: Iterable[Contrast]) -> Contrast:
    """Their mean. They share one divisor."""
    parts = list(contrasts)
    (divisor,) = {contrast.divisor for contrast in parts}
    return Contrast(_merged((contrast, 1) for contrast in parts), divisor * len(parts))


def measured(job: Job, measure: str, seat: int = 0) -> Contrast:
    """A measure of one seat, or of the whole table."""
    return Contrast({(job, measure): (0,) * seat + (1,)}, job.kind.measures[measure].divisor)


class Samples(dict[Key, Sample]):
    """A sample for each contrast of a design, and how often the counted ones had each value."""

    def __init__(self, samples: Mapping[Key, Sample], values: Mapping[int, int] = {}) -> None:
        super().__init__(samples)
        self.counted = collections.Counter(values)

    def __add__(self, other: "Samples") -> "Samples":
        merged = {name: self[name] + other[name] for name in self}
        return Samples(merged, self.counted + other.counted) if self else other

    def allowing_for_repeats(self, setup: Setup, count: int, first: int = 0) -> "Samples":
        """The samples of these deals, with the repeats among them counted as one."""
        repeats = setup.repeats(count, first)
        copies = repeats["copies"] if repeats else 1
        return Samples({n: replace(each, copies=copies) for n, each in self.items()}, self.counted)


class Design:
    """Named contrasts, and the tables that they need."""

    def __init__(self, contrasts: Mapping[Key, Contrast], counted: Iterable[Key] = ()) -> None:
        self._names = list(contrasts)
        self._counted = [self._names.index(name) for name in counted]
        self._scales = [(contrast.bounds, contrast.divisor) for contrast in contrasts.values()]
        largest = (max(-bounds.least, bounds.most) * divisor for bounds, divisor in self._scales)
        if any(VALUE_LIMIT <= each < math.inf for each in largest):
            raise SimError("A measure is too large to add up over all these tables. Scale it down.")
        terms: dict[Job, list[tuple[int, str, Weights]]] = {}
        for at, contrast in enumerate(contrasts.values()):
            for (job, measure), weights in contrast.terms.items():
                terms.setdefault(job, []).append((at, measure, weights))
        self.jobs, self._terms = list(terms), list(terms.values())
        cycle = math.lcm(*(job.kind.cycle for job in self.jobs))
        self._cycle = cycle if cycle <= _LONGEST_CYCLE else 1
        self.one_thread = any(job.one_thread for job in self.jobs)

    @property
    def chunk_size(self) -> int:
        """A good size for a chunk."""
        slowest = min(job.chunk_size for job in self.jobs)
        return max(slowest // len(self.jobs), min(slowest, _SMALLEST_BATCH))

    def compile(self) -> None:
        """Here Ctrl-C is heard, and an error comes first."""
        for job in self.jobs:
            job.compile()

    def _play_batch(self, first: int, size: int, outputs: Outputs, values: Array) -> None:
        """Fill in the value of each contrast in each deal."""
        values[:] = 0
        for job, terms in zip(self.jobs, self._terms, strict=True):
            if outputs.layout is not job.kind.layout:
                outputs = job.kind.layout.empty(size)
            job.play(first, size, outputs)
            for at, measure, weights in terms:
                job.kind.measures[measure].add(outputs, size, weights, values[at])

    def play(self, first: int, count: int) -> Samples:
        """The samples of `count` deals or matches, from number `first` on."""
        series = len(self._names)
        batch = min(count, max(min(_BATCH, _CELLS // series), _SMALLEST_BATCH))
        outputs, values = self.jobs[0].kind.layout.empty(batch), np.empty((series, batch), np.int64)
        accumulator, samples = Accumulator(series, groups=self._cycle), Samples({})
        histograms = np.zeros((series, 2**_BIN_BITS), np.int64)
        for start, size in chunks_of(count, batch, first):
            self._play_batch(start, size, outputs, values)
            accumulator.add(values, size, start)
            _add_to_histograms(values, size, histograms)
            if self._counted:
                distinct, times = np.unique(values[self._counted, :size], return_counts=True)
                samples.counted.update(dict(zip(distinct.tolist(), times.tolist(), strict=True)))
        for at, name in enumerate(self._names):
            strata = [accumulator.sums(at, place) for place in range(self._cycle)]
            samples[name] = Sample(
                sum(strata, Sums()),
                *self._scales[at],
                counts=tuple(each.n for each in strata),
                totals=tuple(each.total for each in strata),
                histogram=tuple(histograms[at].tolist()),
            )
        return samples


def whole_cycles(count: int, cycle: int) -> int:
    """The count, rounded up."""
    return -(-count // cycle) * cycle


def samples_between(
    runner: Runner, design: Design, marks: list[int]
) -> Generator[Samples, None, None]:
    """The samples of the deals from each mark to the next, in order, under a progress bar."""
    design.compile()
    spans, chunk_size = list(itertools.pairwise(marks)), design.chunk_size
    chunks = (chunk for start, end in spans for chunk in chunks_of(end - start, chunk_size, start))
    results = runner.map(Design.play, design, chunks)
    bar = progress(marks[-1] - marks[0], design.jobs[0].rules.game)
    with bar as advance, contextlib.closing(results):
        for start, end in spans:
            samples = Samples({})
            for _, size in chunks_of(end - start, chunk_size):
                samples += next(results)
                advance(size)
            yield samples


def play_design(runner: Runner, design: Design, count: int, first: int = 0) -> Samples:
    """The samples of a fixed number of deals or matches."""
    (samples,) = samples_between(runner, design, [first, first + count])
    return samples.allowing_for_repeats(design.jobs[0], count, first)
