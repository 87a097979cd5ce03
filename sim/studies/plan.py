"""Several tables play the same deals, and each deal gives one number for each line of a plan.

So the deal, with all its replays, is the observation. Only exact sums of the lines are kept.
"""

import contextlib
import itertools
import math
import threading
from collections.abc import Generator, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sim.engine.lanes.jit import compiled
from sim.engine.lockstep import Array
from sim.games.rules import TrickRules
from sim.runs.bounds import Weights, bounds_of
from sim.runs.job import Job, copies_in
from sim.runs.progress import progress
from sim.runs.runner import Runner, chunks_of
from sim.stats.estimates import Bounds, Sample, Sums
from sim.studies.measures import MEASURES

Samples = dict[Any, Any]  # A `Sample` for each line, by its name.
_BATCH, _SMALLEST_BATCH = 2**13, 2**9  # Deals between tallies, so that the lines stay in cache.
_CELLS = 2**19
_LONGEST_CYCLE = 120  # Of several rule sets together. Ignoring a longer one only widens intervals.
_HALF = 20  # Bits. Numbers of up to 40 are squared in two halves, and nothing overflows.
_compiling = threading.Lock()


@dataclass(frozen=True)
class Line:
    """A number for each deal: weighted measures of some tables, added up, over `divisor`."""

    terms: Mapping[tuple[Job, str], Weights]
    divisor: int

    @property
    def bounds(self) -> Bounds:
        parts = (
            bounds_of(job.rules, measure, weights) * MEASURES[measure].divisor
            for (job, measure), weights in self.terms.items()
        )
        return sum(parts, Bounds(0, 0, 0)) * (1 / self.divisor)

    def __neg__(self) -> "Line":
        terms = {key: tuple(-w for w in weights) for key, weights in self.terms.items()}
        return Line(terms, self.divisor)

    def __add__(self, other: "Line") -> "Line":
        divisor = math.lcm(self.divisor, other.divisor)
        terms = _merged((line, divisor // line.divisor) for line in (self, other))
        return Line(terms, divisor)

    def __sub__(self, other: "Line") -> "Line":
        return self + -other


def _merged(lines: Iterable[tuple[Line, int]]) -> dict[tuple[Job, str], Weights]:
    terms: dict[tuple[Job, str], Weights] = {}
    for line, times in lines:
        for key, weights in line.terms.items():
            pairs = itertools.zip_longest(terms.get(key, ()), weights, fillvalue=0)
            terms[key] = tuple(old + times * new for old, new in pairs)
    return terms


def average(lines: Iterable[Line]) -> Line:
    """Their mean. They share one divisor."""
    parts = list(lines)
    (divisor,) = {line.divisor for line in parts}
    return Line(_merged((line, 1) for line in parts), divisor * len(parts))


def measured(job: Job, measure: str, seat: int = 0) -> Line:
    """A measure of one seat, or of the whole table."""
    return Line({(job, measure): (0,) * seat + (1,)}, MEASURES[measure].divisor)


@compiled
def _add_up(lines: Array, first: int, size: int, sums: Array, totals: Array) -> None:
    """Add up the three parts of each line's squares, and clear it.

    Its `totals` are kept by place in the pass cycle.
    """
    cycle = totals.shape[1]
    for at in range(len(lines)):
        line, uppers, mixed, lowers = lines[at], 0, 0, 0
        for place in range(cycle):
            totals[at, (first + place) % cycle] += line[place:size:cycle].sum()
        for deal in range(size):
            value = line[deal]
            upper, lower = abs(value) >> _HALF & 2**_HALF - 1, abs(value) & 2**_HALF - 1
            uppers += upper * upper
            mixed += upper * lower
            lowers += lower * lower
            line[deal] = 0
        for part, found in enumerate((uppers, mixed, lowers)):
            sums[at, part] += found


class Plan:
    """Named lines, and the tables that they need."""

    def __init__(self, lines: Mapping[Any, Line]) -> None:
        self._names: list[Hashable] = list(lines)
        self._scales = [(line.bounds, line.divisor) for line in lines.values()]
        terms: dict[Job, list[tuple[int, str, Weights]]] = {}
        for at, line in enumerate(lines.values()):
            for (job, measure), weights in line.terms.items():
                terms.setdefault(job, []).append((at, measure, weights))
        self.jobs, self._terms = list(terms), list(terms.values())
        cycle = math.lcm(*map(cycle_of, self.jobs))
        self._cycle = cycle if cycle <= _LONGEST_CYCLE else 1
        self.one_thread = any(job.one_thread for job in self.jobs)

    @property
    def pace(self) -> int:
        """A good size for a chunk."""
        slowest = min(job.pace for job in self.jobs)
        return max(slowest // len(self.jobs), min(slowest, _SMALLEST_BATCH))

    def _all_jobs(self) -> list[Job]:
        return self.jobs

    def _note(self, lines: Array, samples: Samples) -> None:
        """For a plan that keeps more of each batch than its sums."""

    def compile(self) -> None:
        """Two threads must not both make a job's schedule: one's would be freed while in use."""
        with _compiling:
            for job in self._all_jobs():
                job.schedule.lines  # noqa: B018

    def play(self, first: int, count: int) -> Samples:
        """The samples of `count` deals or matches, from number `first` on."""
        assert count <= 2 ** (62 - 2 * _HALF)
        self.compile()
        batch = min(count, max(min(_BATCH, _CELLS // len(self._names)), _SMALLEST_BATCH))
        columns = self.jobs[0].layout.empty(batch)
        samples: Samples = {}
        lines = np.zeros((len(self._names), batch), np.int64)
        sums, totals = (np.zeros((len(lines), n), np.int64) for n in (3, self._cycle))
        for start, size in chunks_of(count, batch, first):
            for job, terms in zip(self.jobs, self._terms, strict=True):
                if columns.layout is not job.layout:
                    columns = job.layout.empty(batch)
                job.play(start, size, columns)
                for at, measure, weights in terms:
                    MEASURES[measure].add(columns, size, weights, lines[at])
            self._note(lines[:, :size], samples)
            _add_up(lines, start, size, sums, totals)
        cycle = self._cycle
        counts = tuple(len(range((at - first) % cycle, count, cycle)) for at in range(cycle))
        for at, name in enumerate(self._names):
            (uppers, mixed, lowers), parts = sums[at].tolist(), tuple(totals[at].tolist())
            squares = (uppers << 2 * _HALF) + (mixed << _HALF + 1) + lowers
            exact = Sums(count, sum(parts), squares)
            samples[name] = Sample(exact, *self._scales[at], counts=counts, totals=parts)
        return samples


def added(first: Samples, second: Samples) -> Samples:
    return {name: first[name] + second[name] for name in first} if first else second


def allowing_for_repeats(samples: Samples, job: Job, count: int, first: int = 0) -> Samples:
    """The samples of these deals, with the repeats among them counted as one."""
    copies = copies_in(job.repeats(count, first))
    return {
        name: replace(each, copies=copies) if copies > 1 and isinstance(each, Sample) else each
        for name, each in samples.items()
    }


def cycle_of(job: Job) -> int:
    """After how many observations the passes repeat. Every match starts the cycle afresh."""
    by_deal = isinstance(job.rules, TrickRules) and job.unit != "matches"
    return len(job.rules.passing) if by_deal else 1  # type: ignore[attr-defined]


def whole_cycles(count: int, cycle: int) -> int:
    """The count, rounded up."""
    return -(-count // cycle) * cycle


def stretches(runner: Runner, plan: Plan, marks: list[int]) -> Generator[Samples, None, None]:
    """The samples of the deals from each mark to the next, in order, under a progress bar."""
    plan.compile()  # Here Ctrl-C is heard, and an error comes first.
    spans, pace = list(itertools.pairwise(marks)), plan.pace
    chunks = (chunk for start, end in spans for chunk in chunks_of(end - start, pace, start))
    results = runner.map(Plan.play, plan, chunks)
    bar = progress(marks[-1] - marks[0], plan.jobs[0].rules.game)
    with bar as advance, contextlib.closing(results):
        for start, end in spans:
            samples: Samples = {}
            for _, size in chunks_of(end - start, pace):
                samples = added(samples, next(results))
                advance(size)
            yield samples


def play_plan(runner: Runner, plan: Plan, count: int, first: int = 0) -> Samples:
    """The samples of a fixed number of deals or matches."""
    (samples,) = stretches(runner, plan, [first, first + count])
    return allowing_for_repeats(samples, plan.jobs[0], count, first)
