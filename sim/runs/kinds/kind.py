"""What a kind of run declares, once: its columns, its measures, its steps and its driver."""

import copy
import functools
import re
from collections.abc import Mapping, Sequence, Set
from typing import ClassVar, Self

import numpy as np

from sim.common.errors import SimError, fold
from sim.compiler.record import Array, Field
from sim.compiler.stages import Stage
from sim.engine import drivers
from sim.engine.cancel import stop_flag
from sim.engine.schedule import Ask, Schedule, Step, Steps
from sim.engine.tricks.order import Needs, noting
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import LineUp, TrickSchedule, needs_of
from sim.games.rules import Rules
from sim.measuring.compiled_query import ONE_DEAL, CompiledQuery, QueryColumn
from sim.measuring.query import Query
from sim.runs.measures import Listed, Measure
from sim.runs.outputs import Column, Layout, MeasureColumn, Unshown

STATUS = "_status"


def _measure_column(column: QueryColumn, field: Field, entries: int) -> MeasureColumn:
    return MeasureColumn(column.name, field, entries, type=column.type, divisor=column.divisor)


def numbered_columns(query: CompiledQuery) -> list[Column]:
    """Those of its keys and its measures. They go by numbers, since two may have one name."""
    return [
        _measure_column(column._replace(name=str(at)), query.fields[each], query.entries)
        for at, (each, column) in enumerate(query.columns.items())
    ]


class RunKind:
    """A kind of run under one rule set."""

    unit: ClassVar[str] = "deals"  # What a row is.
    one: ClassVar[str] = "deal"
    place: ClassVar[str] = "deal {number}"  # Where a fault was.
    cost: ClassVar[int] = 1  # Of a row, roughly, in deals.
    row_bytes: int = 64  # In a frame.
    seats: int
    reach = ONE_DEAL
    cycle = 1  # After how many rows the passes repeat.

    rules: Rules
    game: Game  # Of a trick game.
    queries: Sequence[CompiledQuery] = ()  # Of the measures that it traces; a user's comes last.
    added: Sequence[QueryColumn] = ()  # A user's measures of each seat.
    columns: Sequence[Column]
    measures: Mapping[str, Measure]
    summary: Sequence[Listed]
    swept: Sequence[str]  # The measures that a sweep of rules lists.
    compared: Sequence[str] = ()  # Those that a comparison lists.

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout(self.one, self.columns)

    def _listed(self, *names: str) -> list[Listed]:
        return [Listed(name, self.measures[name]) for name in names]

    def _with(self, columns: Sequence[Column]) -> Self:
        kind = copy.copy(self)
        vars(kind).pop("layout", None)
        kind.columns = columns
        return kind

    def _check_free(self, name: str, others: Sequence[str]) -> None:
        own = [*self.measures, *(c.name for c in self.columns), *(s.name for s in self.summary)]
        of_a_seat = re.fullmatch(r"(.*)_(\d+|last)", name)
        if fold(name) in map(fold, own) or (of_a_seat and of_a_seat[1] in (*own, *others)):
            raise SimError(f"{name!r} is taken by another measure. Give yours another name.")

    def with_only(self, names: Set[str]) -> Self:
        """With just the columns that show under these names, and the summary that they give."""
        arrays = self.layout.empty(0).named()
        kind = self._with([each for each in self.columns if each.show(arrays).keys() <= names])
        kept = {*kind.layout.ranges, *(each.name for each in kind.columns)}
        kind.summary = [each for each in self.summary if kept.issuperset(each.reads)]
        return kind

    def with_measures(self, added: Sequence[QueryColumn], fields: Sequence[Field] = ()) -> Self:
        """With these measures of each seat beside its own. Without `fields`, it only reads runs."""
        places = zip(added, fields or [each.field(self.seats) for each in added], strict=True)
        kind = self._with([*self.columns, *(_measure_column(*each, self.seats) for each in places)])
        names = [each.name for each in added]
        kind.measures = {**self.measures} | {
            each.name: Measure(each.name, each.bounds, by_seat=True, divisor=each.divisor)
            for each in added
        }
        kind.added, kind.summary = added, [*self.summary, *kind._listed(*names)]
        kind.swept, kind.compared = [*self.swept, *names], [*self.compared, *names]
        kind.row_bytes += 16 * self.seats * len(added)
        return kind

    def with_query(self, query: Query) -> Self:
        """With a user's measures: beside its own columns, or for `measure` in their place."""
        own = () if query.grouped else self.queries
        compiled = CompiledQuery(query, self.rules, sum(each.size for each in own), self.reach)
        if query.grouped:
            kind = self._with(numbered_columns(compiled))
        else:
            added, fields = list(compiled.columns.values()), list(compiled.fields.values())
            for each in added:
                self._check_free(each.name, [other.name for other in added])
            kind = self.with_measures(added, fields)
        kind.columns = [
            *kind.columns,
            *([Unshown(STATUS, compiled.status)] if compiled.status else []),
        ]
        kind.queries = [*own, compiled]
        return kind

    @property
    def reads(self) -> frozenset[int]:
        """The rows that its measures read."""
        return frozenset().union(*(each.reads for each in self.queries))

    def steps(self, needs: Needs, *, shuffled: bool) -> Steps:
        raise NotImplementedError

    @functools.lru_cache(maxsize=256)  # noqa: B019  A study asks once for each of its tables.
    def _every_step(self, needs: Needs, shuffled: bool) -> list[Step | Ask]:
        steps = noting(self.steps(needs, shuffled=shuffled), self.game, self.reads)
        return [*steps, *(each.step for each in self.queries)]

    def schedule(
        self, keys: Sequence[int], players: LineUp, *, shuffled: bool, fuse: bool
    ) -> Schedule:
        steps = self._every_step(needs_of(players), shuffled)
        return TrickSchedule(keys, self.game.shape, players, steps, fuse=fuse)

    def driver(
        self, schedule: Schedule, block: Array, values: Array, hands: Array, wanted: Array | None
    ) -> Stage:
        """What plays a batch of these deals or matches."""
        shared = schedule.calls, block, self.layout.rows, values, stop_flag.get()
        if wanted is None:
            return drivers.play_deals(*shared, drivers.turns_of(self.cycle, block), hands)
        return drivers.play_wanted(*shared, self.cycle, hands, wanted, np.empty_like(wanted))
