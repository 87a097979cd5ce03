"""What a kind of run declares, once: its columns, its measures, its steps and its driver."""

import copy
import functools
import re
from collections.abc import Mapping, Sequence, Set
from typing import ClassVar, Self

from sim.common.errors import SimError, fold
from sim.compiler.record import Array, Field
from sim.engine import drivers
from sim.engine.cancel import stop_flag
from sim.engine.schedule import Ask, Schedule, Step, Steps
from sim.engine.tricks.order import Needs, noting
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import LineUp, TrickSchedule, needs_of
from sim.games.rules import Rules
from sim.measuring.question import Question
from sim.measuring.sheet import Answer, Sheet
from sim.runs.measures import Listed, Measure
from sim.runs.outputs import Answers, Column, Layout, Outputs, Unshown

STATUS = "_status"


def _column(answer: Answer, field: Field, entries: int) -> Answers:
    return Answers(answer.name, field, entries, type=answer.type, divisor=answer.divisor)


class Kind:
    """A kind of run under one rule set."""

    unit: ClassVar[str] = "deals"  # What a row is.
    one: ClassVar[str] = "deal"
    place: ClassVar[str] = "deal {number}"  # Where a fault was.
    cost: ClassVar[int] = 1  # Of a row, roughly, in deals.
    row_bytes: int = 64  # In a frame.
    seats: int
    cycle = 1  # After how many rows the passes repeat.

    rules: Rules
    game: Game  # Of a trick game.
    sheets: Sequence[Sheet] = ()  # Of the measures that it traces; a user's comes last.
    added: Sequence[Answer] = ()  # A user's measures of each seat.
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
        lines = self.layout.empty(0).named()
        kind = self._with([each for each in self.columns if each.show(lines).keys() <= names])
        kept = {*kind.layout.values, *(each.name for each in kind.columns)}
        kind.summary = [each for each in self.summary if kept.issuperset(each.reads)]
        return kind

    def showing(self, answers: Sequence[Answer], fields: Sequence[Field] = ()) -> Self:
        """With these measures of each seat beside its own. Without `fields`, it only reads runs."""
        places = zip(answers, fields or [each.field(self.seats) for each in answers], strict=True)
        kind = self._with([*self.columns, *(_column(*each, self.seats) for each in places)])
        names = [each.name for each in answers]
        kind.measures = {**self.measures} | {
            each.name: Measure(each.name, each.bounds, by_seat=True, divisor=each.divisor)
            for each in answers
        }
        kind.added, kind.summary = answers, [*self.summary, *kind._listed(*names)]
        kind.swept, kind.compared = [*self.swept, *names], [*self.compared, *names]
        kind.row_bytes += 16 * self.seats * len(answers)
        return kind

    def asking(self, question: Question) -> Self:
        """With a user's measures: beside its own columns, or for `measure` in their place."""
        own = () if question.grouped else self.sheets
        sheet = Sheet(question, self.rules, sum(each.size for each in own))
        answers, fields = list(sheet.answers.values()), list(sheet.fields.values())
        if question.grouped:  # A key and a measure may have one name.
            numbered = (each._replace(name=str(at)) for at, each in enumerate(answers))
            kind = self._with(
                [_column(*pair, sheet.entries) for pair in zip(numbered, fields, strict=True)]
            )
        else:
            for each in answers:
                self._check_free(each.name, [other.name for other in answers])
            kind = self.showing(answers, fields)
        kind.columns = [*kind.columns, *([Unshown(STATUS, sheet.status)] if sheet.status else [])]
        kind.sheets = [*own, sheet]
        return kind

    @property
    def reads(self) -> frozenset[int]:
        """The rows that its measures read."""
        return frozenset().union(*(each.reads for each in self.sheets))

    def steps(self, needs: Needs, *, shuffled: bool) -> Steps:
        raise NotImplementedError

    @functools.lru_cache(maxsize=256)  # noqa: B019  A study asks once for each of its tables.
    def _every_step(self, needs: Needs, shuffled: bool) -> list[Step | Ask]:
        steps = noting(self.steps(needs, shuffled=shuffled), self.game, self.reads)
        return [*steps, *(each.step for each in self.sheets)]

    def schedule(
        self, keys: Sequence[int], players: LineUp, *, shuffled: bool, fuse: bool
    ) -> Schedule:
        steps = self._every_step(needs_of(players), shuffled)
        return TrickSchedule(keys, self.game.shape, players, steps, fuse=fuse)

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
