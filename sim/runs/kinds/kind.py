"""What a kind of run declares, once: its columns, its measures, its steps and its driver."""

import functools
from collections.abc import Mapping, Sequence
from typing import ClassVar

from sim.compiler.record import Array
from sim.engine import drivers
from sim.engine.cancel import stop_flag
from sim.engine.schedule import Schedule, Steps
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import LineUp, TrickSchedule, needs_of
from sim.runs.measures import Listed, Measure
from sim.runs.outputs import Column, Layout, Outputs


class Kind:
    """A kind of run under one rule set."""

    unit: ClassVar[str] = "deals"  # What a row is.
    one: ClassVar[str] = "deal"
    place: ClassVar[str] = "deal {number}"  # Where a fault was.
    cost: ClassVar[int] = 1  # Of a row, roughly, in deals.
    row_bytes: ClassVar[int] = 40  # In a frame.
    seats: int
    cycle = 1  # After how many rows the passes repeat.

    game: Game  # Of a trick game.
    columns: Sequence[Column]
    measures: Mapping[str, Measure]
    summary: Sequence[Listed]
    swept: ClassVar[Sequence[str]]  # The measures that a sweep of rules lists.
    compared: ClassVar[Sequence[str]] = ()  # Those that a comparison lists; it judges by the first.
    sign = 1  # Times that measure, more is better.

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout(self.one, self.columns)

    def _listed(self, *names: str) -> list[Listed]:
        return [Listed(name, self.measures[name]) for name in names]

    def steps(self, needs: Needs, *, shuffled: bool) -> Steps:
        raise NotImplementedError

    def schedule(self, keys: Sequence[int], players: LineUp, *, shuffled: bool) -> Schedule:
        steps = self.steps(needs_of(players), shuffled=shuffled)
        return TrickSchedule(keys, self.game.shape, players, steps)

    def drive(
        self, schedule: Schedule, rows: range, hands: Array, into: Outputs, place: int
    ) -> int:
        """Play these rows into the outputs from `place` on, and give the driver's outcome."""
        block, layout = drivers.block_for(schedule, len(rows)), self.layout
        outputs = layout.wide_rows, into.wide, layout.small_rows, into.small, place
        return drivers.play_deals(
            schedule.lines,
            block,
            rows.start,
            len(rows),
            self.cycle,
            hands,
            *outputs,
            stop_flag.get(),
        )
