"""A query under one rule set: its columns' types and ranges, and the step that writes them."""

import ast
import functools
import itertools
import math
import operator
import traceback
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from sim.common.errors import SimError
from sim.common.inputs import Attrs
from sim.compiler.graph import (
    REAL,
    TRUTH,
    Lanes,
    NeedsNumber,
    NotANumber,
    NotBranchFree,
    Quantity,
    Value,
    assume,
    larger,
    lift,
    round_up,
    select,
)
from sim.compiler.plain import Truth
from sim.compiler.program import flatten
from sim.compiler.record import Record, Several, Whole, Wide
from sim.engine.cards import Cards, SetAsNumber, is_single, number_of, some
from sim.engine.find_queen import Pile
from sim.engine.schedule import Step
from sim.engine.tricks.play import suit_flags
from sim.engine.tricks.scoring import game_of
from sim.engine.tricks.state import Deal
from sim.games.pile import FindQueenRules
from sim.games.rules import Rules, TrickRules
from sim.measuring.evaluation import (
    SET_AS_NUMBER,
    Evaluator,
    is_whole_suits,
    truth_of,
)
from sim.measuring.query import Expression, Query
from sim.measuring.records import DealRecord, PileRecord, Subject
from sim.measuring.swings import swing_of
from sim.stats.estimates import Bounds
from sim.strategies.backends.fingerprint import Fingerprint
from sim.strategies.backends.vector import with_joins
from sim.strategies.branching import NO_VALUE, Outcome, Trace, explore
from sim.strategies.interpreter.calls import Interpreter
from sim.strategies.interpreter.flow import Work
from sim.strategies.sources import quote_line

COUNTED = 1  # A record's status. 0 is one that `where` leaves out, and higher ones are faults.
NO_CARD = 63
LARGEST_WHOLE, LARGEST_FRACTION = 2**30, 10**6
# A fraction's divisor is a product of the first few, so that those of two rule sets fit together.
_FACTORS = 2, 2, 3, 5, 13, 2, 5, 3, 7, 11, *[2] * 50
_MOST_STEPS, _MOST_INSTRUCTIONS = 80_000, 40_000
_NO_NUMBER = "it rounds a fraction, or looks up a wide range of numbers. To round, use //"
_NO_SET = (
    'it must give a set of cards, such as SPADES, ~QS or cards("AC KC"). A condition belongs in '
    "when"
)


class Reach(NamedTuple):
    """What a row of results can span."""

    totals: Bounds = Bounds(0, 0)  # Before any of its deals.
    deals: int = 1  # At most.
    summed: bool = False  # Whether it is a match, whose measures are summed over its deals.


ONE_DEAL = Reach()
LONG_MATCH = 6  # How many deals off a surprising length may be.


class QueryColumn(NamedTuple):
    """What a result records of a measure. Its values are whole numbers over `divisor`."""

    name: str
    definition: str
    type: str  # "truth", "whole" or "fraction"; for a key also "card" or "suit".
    least: int
    most: int
    divisor: int = 1
    swing: float = math.inf  # As in `Bounds`, for a sum over a match or a length of Find Queen.

    def attrs(self) -> Attrs:
        """As plain data. JSON has no infinity, so that swing is left out."""
        return {name: value for name, value in self._asdict().items() if value != math.inf}

    def summed(self, deals: int) -> "QueryColumn":
        """The column of its sum over up to so many deals."""
        swing = (max(self.most, 0) - min(self.least, 0)) / self.divisor * LONG_MATCH
        least, most = min(self.least, self.least * deals), max(self.most, self.most * deals)
        kind = "whole" if self.type == "truth" else self.type
        return self._replace(type=kind, least=least, most=most, swing=swing)

    @property
    def values(self) -> range:
        return range(self.least, self.most + 1)

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.least / self.divisor, self.most / self.divisor, self.swing)

    def field(self, entries: int, row: int = 0) -> Several[Value]:
        """Rows for each record's value, from this one on."""
        narrow = -(2**15) <= self.least <= self.most < 2**15
        return Several(entries, (Whole if narrow else Wide)(self.least, self.most)).at(row)


def _as_number(value: Value, role: str, seen: set[str]) -> Value:
    """A path's result as a number. `seen` gathers what the paths gave."""
    if role == "where":
        seen.add("truth")
        return truth_of(value)
    if value is None:
        raise ValueError("it returns nothing")
    if role == "among":
        if not isinstance(value, Cards):
            raise TypeError(_NO_SET)
        seen.add("cards")
        return value  # type: ignore[return-value]
    if isinstance(value, Cards):
        if role == "by" and is_single(value):
            seen.add("card")
            return select(some(value), number_of(value), NO_CARD)
        if role == "by" and is_whole_suits(value):
            seen.add("suit")
            return suit_flags(value)
        seen.add("set")
        return some(value)
    if isinstance(value, Subject | tuple | list | str) or not math.isfinite(lift(value).high):
        raise TypeError("it must give one number or truth")
    seen.add({TRUTH: "truth", REAL: "fraction"}.get(lift(value).kind, "whole"))
    return value


def _type_of(seen: set[str]) -> str:
    """An `and` whose one side is a set gives a set on some paths, and is still a truth."""
    if seen <= {"truth", "whole", "fraction"}:
        return next(each for each in ("fraction", "whole", "truth") if each in seen)
    if seen in ({"card"}, {"suit"}, {"cards"}, {"set", "truth"}):
        return max(seen)
    raise TypeError(SET_AS_NUMBER)


def _in_units(values: list[Value], kind: str, deals: int) -> tuple[list[Value], int]:
    """Whole numbers add up exactly, in any order. A fraction keeps eight digits of its range."""
    size = deals * max(max(-lift(each).low, lift(each).high) for each in values)
    most = LARGEST_FRACTION if kind == "fraction" else LARGEST_WHOLE
    if size > most:
        reach = f"{size:,.0f}" + (f" in {deals:,} deals" if deals > 1 else "")
        raise TypeError(f"it could reach {reach}, and {most:,} is the most. Scale it down")
    if kind != "fraction":
        return [each + 0 for each in values], 1
    divisors = itertools.accumulate(_FACTORS, operator.mul)
    divisor = max(each for each in divisors if size * each <= LARGEST_WHOLE) if size else 1
    lifted = LARGEST_WHOLE + 1  # `round_up` takes nothing below zero.

    def rounded(units: Quantity) -> Value:
        ends = math.floor(lift(units).low), math.ceil(lift(units).high)
        return assume(round_up(units + (lifted - 0.5)) - lifted, *ends)

    return [rounded(each * float(divisor)) for each in values], divisor


def _place_of(error: BaseException, expression: Expression) -> str:
    files = () if isinstance(expression.body, ast.expr) else Fingerprint(expression.body).files
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in files]
    place = (frames[-1].filename, frames[-1].lineno or 0) if frames else vars(error).get("place")
    return f" at {quote_line(*place)}" if place else ""


def _raises(error: Exception, expression: Expression) -> str:
    return f"raises {type(error).__name__}{_place_of(error, expression)}: {error}"


def _to_explore(expression: Expression, record: Subject, steps: int, by_paths: bool) -> Work:
    body, as_truth = expression.body, expression.role == "where"
    if isinstance(body, ast.expr):
        return Evaluator.to_explore(
            lambda run: run.work_out(body, record, as_truth=as_truth), steps
        )
    if by_paths:
        return functools.partial(with_joins(body) if expression.definition else body, record)
    return Interpreter.to_explore(lambda run: run.call(body, record), steps)


def _state_of(expression: Expression) -> str:
    return "" if isinstance(expression.body, ast.expr) else Fingerprint(expression.body).digest


def _outcomes(
    expression: Expression, records: Sequence[Any], drawing: Deal | None
) -> tuple[list[Outcome], str]:
    """`drawing` is the deal that counts the random numbers, if the records can draw any."""
    before, seen = _state_of(expression), set[str]()

    def outcome_in(record: Subject, by_paths: bool) -> Outcome:
        work = _to_explore(expression, record, _MOST_STEPS // len(records), by_paths)
        return explore(
            lambda: _as_number(work(), expression.role, seen), Trace(drawing) if drawing else None
        )

    try:
        outcomes = [outcome_in(record, by_paths=True) for record in records]
    except NotBranchFree:
        if not isinstance(expression.body, FunctionType):
            raise
        outcomes = [outcome_in(record, by_paths=False) for record in records]
    if all(each.value is NO_VALUE for each in outcomes):
        error = next(iter(outcomes[0].raised.values()))[1]
        raise expression.error(_raises(error, expression)) from error
    if before != _state_of(expression):
        raise TypeError("it changes a variable outside itself, which compiled code cannot do")
    return outcomes, _type_of(seen)


class CompiledQuery:
    """`columns` are the keys' and then the measures'. It leaves the first `skip` rows to others."""

    def __init__(self, query: Query, rules: Rules, skip: int = 0, reach: Reach = ONE_DEAL) -> None:
        self._has_lengths = isinstance(rules, FindQueenRules)
        self._state: Any = Pile.traced() if self._has_lengths else Deal.traced()
        self.source, self._reach, room = query, reach, type(self._state).measured
        records = self._records(self._whole_record(rules))
        self.entries, self._row = len(records), room.row + skip
        self.columns: dict[Expression, QueryColumn] = {}
        self.fields: dict[Expression, Several[Value]] = {}
        self.faults: list[tuple[Expression, str]] = []  # By status, from `COUNTED` + 1 on.
        self._stores: list[tuple[Several[Value], list[Value]]] = []
        statuses = self._add_columns(records)
        self.status: Several[Value] | None = None
        if query.grouped or self.faults:
            self.status = self._place(QueryColumn("", "", "whole", 0, COUNTED + len(self.faults)))
            self._store(self.status, statuses, larger)
        self.size = self._row - room.row
        program = flatten([], [lift(each) for each in self._results()])
        if self.size > room.width or len(program.instructions) > _MOST_INSTRUCTIONS:
            raise SimError(f"That is too much to measure per {query.per} at once. Ask for less.")
        self.reads = frozenset(each.data for each in program.instructions if each.op == "row")
        if self.possible_groups >= 2**63:
            raise SimError(
                "by could give too many groups. Take fewer keys, or small whole numbers."
            )

    def _whole_record(self, rules: Rules) -> DealRecord | PileRecord:
        if isinstance(rules, FindQueenRules):
            return PileRecord(self._state, rules)
        assert isinstance(rules, TrickRules)
        return DealRecord(self._state.at(rules.shape), game_of(rules), self._reach.totals)

    def _records(self, deal: Any) -> Sequence[Subject]:
        per = self.source.per
        return deal.seats if per == "seat" else deal.tricks if per == "trick" else [deal]

    def _results(self) -> list[Value]:
        return [each for _, values in self._stores for each in values]

    @property
    def keys(self) -> list[QueryColumn]:
        return [self.columns[each] for each in self.source.by]

    @property
    def possible_groups(self) -> int:
        return math.prod(len(key.values) for key in self.keys)

    @staticmethod
    def _obstacle(error: Exception, expression: Expression) -> str:
        problem = str(error)
        match error:
            case NeedsNumber():
                problem = _NO_NUMBER
            case SetAsNumber() | NotANumber(value=Cards()):
                problem = SET_AS_NUMBER
            case NotBranchFree():
                problem = f"it {error}. {error.advice}".rstrip(". ")
        return f"cannot be used{_place_of(error, expression)}: {problem}"

    def _place(self, column: QueryColumn) -> Several[Value]:
        field = column.field(self.entries, self._row)
        self._row = field.rows.stop
        return field

    def _store(
        self, field: Several[Value], values: list[Value], merge: Callable[[Any, Any], Value]
    ) -> None:
        """In a match they are merged with those of its earlier deals."""
        if self._reach.summed:
            started = self._state.round > 1  # This deal has been counted already.
            earlier = (select(started, each, 0) for each in field.read(self._state, field.row))
            values = list(map(merge, earlier, values))
        self._stores.append((field, values))

    def _add_columns(self, records: Sequence[Subject]) -> list[Value]:
        """Gives each record's status."""
        statuses: list[Value] = [COUNTED] * len(records)
        if self.source.where:
            _, statuses = self._work_out(self.source.where, records, statuses)
        for each in (*self.source.by, *self.source.measures):
            values, statuses = self._work_out(each, records, statuses)
            self._store(self.fields[each], values, operator.add)
        return statuses

    def _work_out(
        self,
        expression: Expression,
        records: Sequence[Any],
        statuses: list[Value],
        drawing: Deal | None = None,
    ) -> tuple[list[Any], list[Value]]:
        """Its value in each record, and their new statuses. A key or a measure gets its column."""
        try:
            outcomes, kind = _outcomes(expression, records, drawing)
            statuses = self._with_faults(expression, outcomes, statuses)
            some_value = next(each.value for each in outcomes if each.value is not NO_VALUE)
            values = [some_value if each.value is NO_VALUE else each.value for each in outcomes]
            if expression.role == "where":
                pairs = zip(statuses, values, strict=True)
                statuses = [select(old > COUNTED, old, select(kept, old, 0)) for old, kept in pairs]
            elif expression.role != "among":
                values = self._add_column(expression, values, kind)
        except (TypeError, AttributeError, RecursionError) as error:
            error_of_trace = NotBranchFree.latest.get() or error
            raise expression.error(self._obstacle(error_of_trace, expression)) from None
        return values, statuses

    def _with_faults(
        self, expression: Expression, outcomes: list[Outcome], before: list[Value]
    ) -> list[Value]:
        """The records' statuses. Only a counted one can be at fault."""
        statuses, codes = list(before), dict[type, int]()
        for at, outcome in enumerate(outcomes):
            for raised, (condition, error) in outcome.raised.items():
                if raised not in codes:
                    self.faults.append((expression, _raises(error, expression)))
                    codes[raised] = COUNTED + len(self.faults)
                fails = select(statuses[at] == COUNTED, condition, Truth(False))
                statuses[at] = select(fails, codes[raised], statuses[at])
        return statuses

    def _add_column(self, expression: Expression, values: list[Value], kind: str) -> list[Value]:
        """Gives the values in the column's units."""
        swing = swing_of(values) if self._has_lengths else math.inf
        values, divisor = _in_units(values, kind, self._reach.deals)
        ranges: list[Lanes] = list(map(lift, values))
        ends = min(each.low for each in ranges), max(each.high for each in ranges)
        least, most = (0, 1) if kind == "truth" else map(int, ends)
        column = QueryColumn(
            expression.name, expression.definition, kind, least, most, divisor, swing
        )
        column = column.summed(self._reach.deals) if self._reach.summed else column
        self.columns[expression], self.fields[expression] = column, self._place(column)
        return values

    @property
    def step(self) -> Step:
        return Step(_measure, (self,))

    def write(self, record: Record) -> None:
        for field, values in self._stores:
            field.write(record, field.row, values)


def _measure(record: Record, query: CompiledQuery) -> None:
    query.write(record)
