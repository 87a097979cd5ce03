"""CMA-ES over a box of whole and real numbers, for a noisy objective."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cmaes import CMA
from numpy.typing import NDArray

Point = list[int | float]
_LEAST_STEP = 0.6  # For a whole number: any less, and it would hardly ever be tried at another.


class Axis(NamedTuple):
    start: float
    low: float
    high: float
    whole: bool


def usual_population(axes: int) -> int:
    """Twice the library's default, since a larger population averages noise away."""
    return 2 * (4 + math.floor(3 * math.log(axes)))


class Evolution:
    """Ask for a generation's points, and tell their merits: more is better.

    The library searches an unbounded space in units of each axis's first step, and mirrors fold
    that space into the box. Its own bounds resample and then clip, which with dozens of axes
    means that it nearly always clips, and learns from points that it did not draw.
    """

    def __init__(self, axes: Sequence[Axis], step: float, population: int, seed: int) -> None:
        self._start, self._low, self._high, whole = np.array(axes, float).T
        self._whole = whole > 0
        # Every whole number gets a cell of the same width, those at the ends too.
        self._wall, self._span = self._low - whole / 2, self._high - self._low + whole
        self._steps = np.maximum(step * self._span, whole * _LEAST_STEP)
        self._first_step = step
        self._seeds, self._population = itertools.count(seed), population
        self._cma = self._fresh()
        self._asked: list[NDArray[np.float64]] = []

    def _fresh(self) -> CMA:
        seed = next(self._seeds) % 2**32
        return CMA(np.zeros(len(self._start)), 1.0, seed=seed, population_size=self._population)

    def _folded(self, drawn: NDArray[np.float64]) -> NDArray[np.float64]:
        place = (self._start + drawn * self._steps - self._wall) % (2 * self._span)
        return self._wall + np.minimum(place, 2 * self._span - place)

    def _point(self, values: NDArray[np.float64]) -> Point:
        """Real numbers keep six digits of their range, so that their text stays short."""
        digits = np.where(self._whole, 0, 5 - np.floor(np.log10(self._span))).astype(int).tolist()
        rounded = np.clip(list(map(round, values.tolist(), digits)), self._low, self._high).tolist()
        return [int(x) if whole else x for x, whole in zip(rounded, self._whole, strict=True)]

    @property
    def centre(self) -> Point:
        """The best guess so far. The best point tried is mostly the luckiest."""
        return self._point(self._folded(self._cma.mean))

    @property
    def step(self) -> float:
        """How widely the last generation was spread, on the scale of the first `step`."""
        return self._first_step * math.sqrt(np.var(self._asked, axis=0, ddof=1).mean())

    def ask(self) -> list[Point]:
        if self._cma.should_stop():  # Its numbers are about to degenerate.
            self._start, self._cma = self._folded(self._cma.mean), self._fresh()
        self._asked = [self._cma.ask() for _ in range(self._cma.population_size)]
        return [self._point(self._folded(drawn)) for drawn in self._asked]

    def tell(self, merits: Sequence[float]) -> None:
        if len(set(merits)) > 1:  # A tie of all says nothing, and must not move the centre.
            self._cma.tell([(x, -merit) for x, merit in zip(self._asked, merits, strict=True)])
