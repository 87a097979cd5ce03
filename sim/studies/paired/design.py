"""Several tables play the same deals, and each deal gives one number for each contrast of a design.

So the deal, with all its replays, is the observation. Only exact sums of the contrasts are kept.
"""

import collections
import contextlib
import itertools
import math
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from sim.common.errors import SimError
from sim.common.progress import progress
from sim.compiler.record import Array
from sim.compiler.stages import Work, in_batches, stage
from sim.engine.drivers import block_for
from sim.runs.accumulator import VALUE_LIMIT, Accumulator, Exact, sums_in
from sim.runs.job import Job
from sim.runs.measures import Weights
from sim.runs.outputs import new_values
from sim.runs.runners import Chunk, Runner, kept, tapering
from sim.runs.setup import Setup
from sim.stats.estimates import Bounds, Sample, Sums
from sim.strategies.strategy import hint_of

Key = str | tuple[Hashable, ...]  # A contrast's name.
_BATCH, _SMALLEST_BATCH = 2**13, 2**9  # Deals between tallies, so that the contrasts stay in cache.
_CELLS = 2**19
_LONGEST_CYCLE = 120  # Of several rule sets together. Ignoring a longer one only widens intervals.
_BIN_BITS = 5
# A histogram only has to show that many values are untied, so it is left off once it does.
_PLENTY_UNTIED, _LOOK_EVERY = 2048, 512


@stage
def _clear(_first: int, _count: int, memory: Array) -> None:
    for at in range(len(memory)):
        memory[at] = 0


@stage
def _add_to_histograms(_first: int, count: int, values: Array, histograms: Array) -> None:
    """A value's bin is a hash of its magnitude, so that swapping two players changes no count."""
    for series in range(len(values)):
        histogram = histograms[series]
        for deal in range(count):
            if deal % _LOOK_EVERY == 0:
                seen = commonest = 0
                for times in histogram:
                    seen, commonest = seen + times, max(commonest, times)
                if seen - commonest > _PLENTY_UNTIED:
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


@dataclass(frozen=True)
class _Tally:
    """What is kept of some deals. Tallies add."""

    exact: Exact  # By contrast, and by place in the cycle of passes.
    histograms: Array
    counted: collections.Counter[int]

    def __add__(self, other: "_Tally") -> "_Tally":
        histograms, counted = self.histograms + other.histograms, self.counted + other.counted
        return _Tally(self.exact + other.exact, histograms, counted)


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

    def _playing(self, batch: int, contrasts: Array) -> Iterator[Work]:
        """The stages that fill in the value of each contrast in each deal."""
        yield _clear(contrasts.reshape(-1))
        room = new_values(max(len(job.kind.layout.rows) for job in self.jobs), batch)
        blocks: dict[tuple[int, ...], Array] = {}  # The tables take turns with one block.
        for job, terms in zip(self.jobs, self._terms, strict=True):
            layout, own = job.kind.layout, block_for(job.compile(), batch)
            values, block = room[: len(layout.rows)], blocks.setdefault(own.shape, own)
            yield _clear(block.reshape(-1).view(np.int64))
            yield from job.playing(values, batch, block=block)
            for at, measure, weights in terms:
                yield job.kind.measures[measure].adding(layout, values, weights, contrasts[at])

    def _tallying(self, batch: int) -> Callable[[int, int], _Tally]:
        series, counted = len(self._names), collections.Counter[int]()
        contrasts = new_values(series, batch, np.int64)
        accumulator = Accumulator(series, groups=self._cycle)
        histograms = np.zeros((series, 2**_BIN_BITS), np.int64)

        def count_values(_first: int, count: int) -> None:
            distinct, times = np.unique(contrasts[self._counted, :count], return_counts=True)
            counted.update(dict(zip(distinct.tolist(), times.tolist(), strict=True)))

        stages = list(self._playing(batch, contrasts))
        stages += accumulator.adding_in_turn(contrasts), _add_to_histograms(contrasts, histograms)
        work = in_batches(batch, [*stages, count_values] if self._counted else stages)

        def tally(first: int, count: int) -> _Tally:
            accumulator.clear()
            histograms.fill(0)
            counted.clear()
            work(first, count)
            return _Tally(accumulator.exact(), histograms.copy(), counted.copy())

        return tally

    def tally(self, first: int, count: int) -> _Tally:
        """Of `count` deals or matches, from number `first` on."""
        batch = min(count, max(min(_BATCH, _CELLS // len(self._names)), _SMALLEST_BATCH))
        return kept(self._tallying, batch)(first, count)

    def samples(self, tally: _Tally) -> Samples:
        samples = Samples({}, tally.counted)
        for at, name in enumerate(self._names):
            strata = list(map(sums_in, tally.exact[at]))
            samples[name] = Sample(
                sum(strata, Sums()),
                *self._scales[at],
                counts=tuple(each.n for each in strata),
                totals=tuple(each.total for each in strata),
                histogram=tuple(tally.histograms[at].tolist()),
            )
        return samples

    def play(self, first: int, count: int) -> Samples:
        return self.samples(self.tally(first, count))


def whole_cycles(count: int, cycle: int) -> int:
    """The count, rounded up."""
    return -(-count // cycle) * cycle


def samples_between(
    runner: Runner, design: Design, marks: list[int]
) -> Generator[Samples, None, None]:
    """The samples of the deals from each mark to the next, in order, under a progress bar."""
    design.compile()
    spans, most = list(itertools.pairwise(marks)), min(job.most_joined for job in design.jobs)

    def chunks(start: int, end: int) -> Iterator[Chunk]:
        return tapering(runner, end - start, design.chunk_size, start, most)

    results = runner.map(Design.tally, design, (each for span in spans for each in chunks(*span)))
    bar = progress(marks[-1] - marks[0], design.jobs[0].rules.game, hint_of(design.jobs[0].seats))
    with bar as advance, contextlib.closing(results):
        for span in spans:
            tally = None
            for _, size in chunks(*span):
                tally = tally + next(results) if tally else next(results)
                advance(size)
            yield design.samples(tally) if tally else Samples({})


def play_design(runner: Runner, design: Design, count: int, first: int = 0) -> Samples:
    """The samples of a fixed number of deals or matches."""
    (samples,) = samples_between(runner, design, [first, first + count])
    return samples.allowing_for_repeats(design.jobs[0], count, first)
