"""A game is a list of steps. A schedule has them as kernels; `follow` interprets them."""

import functools
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sim.compiler import native
from sim.compiler.graph import Value
from sim.compiler.record import Array, Record
from sim.engine.streams import EVERY_SEAT

# What to do when a step flags a lane: that is a fault; take the step again; or go on.
ONCE, REPEAT, REPORT = 0, 1, 2
AT_ONCE = 3  # As ONCE, in one call for the whole block, however wide.


class Step(NamedTuple):
    """Call `function(record, *fixed)`, with `record.step` set to `at`."""

    function: Callable[..., Value | None]
    fixed: tuple[Hashable, ...] = ()
    at: int = 0
    mode: int = ONCE


class Ask(NamedTuple):
    """Whichever of `seats`, a bit for each, has the turn must choose."""

    phase: int
    at: int
    seats: int = EVERY_SEAT


Steps = Iterator[Step | Ask]


def follow(record: Record, steps: Iterable[Step | Ask]) -> Iterator[Ask]:
    """Take the steps in one deal, and pause wherever somebody may have to choose."""
    for step in steps:
        record.step = step.at
        if isinstance(step, Ask):
            yield step
            continue
        while step.function(record, *step.fixed) and step.mode == REPEAT:
            pass


@functools.lru_cache(maxsize=8192)
def kernel_of(
    traced: Callable[[], Record],
    function: Callable[..., Value | None],
    *fixed: Hashable,
    mode: int = ONCE,
    paired: bool = False,
) -> int:
    """The address of a step's machine code."""
    record = traced()
    program = native.trace(lambda s: function(s, *fixed), record)
    return native.address_of(program, record.size, repeats=mode == REPEAT, paired=paired)


def as_constants(numbers: Sequence[int | float]) -> Array:
    bits = [np.float64(n).view(np.int64) if isinstance(n, float) else n for n in numbers]
    return np.array(bits, np.int64)


class Schedule:
    """Kernel calls in order, and the memory that they point to."""

    lanes = 0  # How many deals a block should hold, if more than usual.
    alone = False  # Whether its deals should be played one at a time.

    def __init__(
        self,
        traced: Callable[[], Record],
        keys: Sequence[int],
        steps: Iterable[Step | Ask],
        *,
        paired: bool = False,
    ) -> None:
        self.size, self._keys = traced().size, as_constants(keys)
        given = self._keys.ctypes.data
        calls: list[tuple[str, int, int, int, int]] = []
        for step in steps:
            if isinstance(step, Ask):
                calls += [("a choice", k, own, step.at, m) for k, own, m in self._answering(step)]
            else:
                kernel = kernel_of(
                    traced, step.function, *step.fixed, mode=step.mode, paired=paired
                )
                calls.append(
                    (step.function.__name__.lstrip("_"), kernel, given, step.at, step.mode)
                )
        self.names = [call[0] for call in calls]  # For a profile.
        rows: list[tuple[int, ...]] = []
        for _, alike in itertools.groupby(calls, lambda call: call[-1] == AT_ONCE):
            stretch = list(alike)
            rows += [(*call[1:], len(rows) + len(stretch)) for call in stretch]
        # For a driver. Valid as long as this schedule lives.
        self.calls: Array = np.array(rows, np.int64).reshape(-1, 5)

    def _answering(self, ask: Ask) -> Iterable[tuple[int, int, int]]:
        """The kernels that answer, each with the address of its constants, and its mode."""
        return ()
