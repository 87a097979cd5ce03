"""A query under one rule set: its columns' types and ranges, and the step that writes them."""

import ast
import functools
import itertools
import math
import operator
import traceback
from collections.abc import Callable, Sequence
from typing import NamedTuple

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
    TooManyPaths,
    Value,
    assume,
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
    TOO_MANY_LOOPS,
    Evaluator,
    is_whole_suits,
    truth_of,
)
from sim.measuring.query import Expression, Query
from sim.measuring.records import DealRecord, PileRecord, Subject
from sim.measuring.swings import swing_of
from sim.stats.estimates import Bounds
from sim.strategies.backends.fingerprint import Fingerprint
from sim.strategies.backends.python import quote_line
from sim.strategies.backends.vector import with_joins
from sim.strategies.branching import NO_VALUE, Outcome, explore

COUNTED = 1  # A record's status. 0 is one that `where` leaves out, and higher ones are faults.
NO_CARD = 63
LARGEST_WHOLE, LARGEST_FRACTION = 2**30, 10**6
# A fraction's divisor is a product of the first few, so that those of two rule sets fit together.
_FACTORS = 2, 2, 3, 5, 13, 2, 5, 3, 7, 11, *[2] * 50
_MOST_STEPS, _MOST_INSTRUCTIONS = 40_000, 40_000
_NO_NUMBER = "it rounds a fraction, or looks up a wide range of numbers. To round, use //"
_LOOPS = (
    "Text can loop over cards and tricks. In a function, use count(...) or points(...), or move "
    "the branches of a loop into a helper"
)


class QueryColumn(NamedTuple):
    """What a result records of a measure. Its values are whole numbers over `divisor`."""

    name: str
    definition: str
    type: str  # "truth", "whole" or "fraction"; for a key also "card" or "suit".
    least: int
    most: int
    divisor: int = 1
    swing: float = math.inf  # As in `Bounds`. Only what comes from a length of Find Queen has one.

    def attrs(self) -> Attrs:
        """As plain data. JSON has no infinity, so that swing is left out."""
        return {name: value for name, value in self._asdict().items() if value != math.inf}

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
    if seen in ({"card"}, {"suit"}, {"set", "truth"}):
        return max(seen)
    raise TypeError(SET_AS_NUMBER)


def _in_units(values: list[Value], kind: str) -> tuple[list[Value], int]:
    """Whole numbers add up exactly, in any order. A fraction keeps eight digits of its range."""
    size = max(max(-lift(each).low, lift(each).high) for each in values)
    most = LARGEST_FRACTION if kind == "fraction" else LARGEST_WHOLE
    if size > most:
        raise TypeError(f"it could reach {size:,.0f}, and {most:,} is the most. Scale it down")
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
    return f" at {quote_line(frames[-1].filename, frames[-1].lineno or 0)}" if frames else ""


def _raises(error: Exception, expression: Expression) -> str:
    return f"raises {type(error).__name__}{_place_of(error, expression)}: {error}"


def _runner(expression: Expression, steps: int) -> Callable[[Subject], Value]:
    body = expression.body
    if not isinstance(body, ast.expr):
        return with_joins(body) if expression.definition else body
    work = Evaluator.truth if expression.role == "where" else Evaluator.value
    return lambda record: work(Evaluator(record, steps), body, {})


def _state_of(expression: Expression) -> str:
    return "" if isinstance(expression.body, ast.expr) else Fingerprint(expression.body).digest


def _outcomes(expression: Expression, records: Sequence[Subject]) -> tuple[list[Outcome], str]:
    run, seen = _runner(expression, _MOST_STEPS // len(records)), set[str]()

    def value_in(record: Subject) -> Value:
        return _as_number(run(record), expression.role, seen)

    before = _state_of(expression)
    outcomes = [explore(functools.partial(value_in, record)) for record in records]
    if all(each.value is NO_VALUE for each in outcomes):
        error = next(iter(outcomes[0].raised.values()))[1]
        raise expression.error(_raises(error, expression)) from error
    if before != _state_of(expression):
        raise TypeError("it changes a variable outside itself, which compiled code cannot do")
    return outcomes, _type_of(seen)


def _records(rules: Rules, per: str) -> tuple[Several[Value], Sequence[Subject]]:
    """The rows that hold columns, and the records of one traced deal."""
    if isinstance(rules, FindQueenRules):
        pile = PileRecord(Pile.traced(), rules)
        return Pile.measured, pile.seats if per == "seat" else [pile]
    assert isinstance(rules, TrickRules)
    deal = DealRecord(Deal.traced().at(rules.shape), game_of(rules))
    return Deal.measured, deal.seats if per == "seat" else deal.tricks if per == "trick" else [deal]


class CompiledQuery:
    """`columns` are the keys' and then the measures'. It leaves the first `skip` rows to others."""

    def __init__(self, query: Query, rules: Rules, skip: int = 0) -> None:
        room, records = _records(rules, query.per)
        self.source, self.entries, self._row = query, len(records), room.row + skip
        self.columns: dict[Expression, QueryColumn] = {}
        self.fields: dict[Expression, Several[Value]] = {}
        self._has_lengths = isinstance(rules, FindQueenRules)
        self.faults: list[tuple[Expression, str]] = []  # By status, from `COUNTED` + 1 on.
        self._stores: list[tuple[Several[Value], list[Value]]] = []
        statuses: list[Value] = [COUNTED] * len(records)
        for each in filter(None, (query.where, *query.by, *query.measures)):
            try:
                statuses = self._add_column(each, records, statuses)
            except (TypeError, AttributeError, RecursionError) as error:
                error_of_trace = NotBranchFree.latest.get() or error
                raise each.error(self._obstacle(error_of_trace, each)) from None
        self.status: Several[Value] | None = None
        if query.grouped or self.faults:
            most = COUNTED + len(self.faults)
            self.status = self._store(QueryColumn("", "", "whole", 0, most), statuses)
        self.size = self._row - room.row
        program = flatten([], [lift(each) for _, values in self._stores for each in values])
        if self.size > room.width or len(program.instructions) > _MOST_INSTRUCTIONS:
            raise SimError(f"That is too much to measure per {query.per} at once. Ask for less.")
        self.reads = frozenset(each.data for each in program.instructions if each.op == "row")
        if self.possible_groups >= 2**63:
            raise SimError(
                "by could give too many groups. Take fewer keys, or small whole numbers."
            )

    @property
    def keys(self) -> list[QueryColumn]:
        return [self.columns[each] for each in self.source.by]

    @property
    def possible_groups(self) -> int:
        return math.prod(len(key.values) for key in self.keys)

    @staticmethod
    def _obstacle(error: Exception, expression: Expression) -> str:
        problem = f"it {error}" if isinstance(error, NotBranchFree) else str(error)
        match error:
            case NeedsNumber():
                problem = _NO_NUMBER
            case SetAsNumber() | NotANumber(value=Cards()):
                problem = SET_AS_NUMBER
            case TooManyPaths():
                is_text = isinstance(expression.body, ast.expr)
                problem = TOO_MANY_LOOPS if is_text else f"{problem}. {_LOOPS}"
        return f"cannot be used{_place_of(error, expression)}: {problem}"

    def _store(self, column: QueryColumn, values: list[Value]) -> Several[Value]:
        field = column.field(self.entries, self._row)
        self._row = field.rows.stop
        self._stores.append((field, values))
        return field

    def _add_column(
        self, expression: Expression, records: Sequence[Subject], statuses: list[Value]
    ) -> list[Value]:
        """Work it out, and give the records' new statuses. Only a counted one can be at fault."""
        outcomes, kind = _outcomes(expression, records)
        codes: dict[type, int] = {}
        for at, outcome in enumerate(outcomes):
            for raised, (condition, error) in outcome.raised.items():
                if raised not in codes:
                    self.faults.append((expression, _raises(error, expression)))
                    codes[raised] = COUNTED + len(self.faults)
                fails = select(statuses[at] == COUNTED, condition, Truth(False))
                statuses[at] = select(fails, codes[raised], statuses[at])
        some_value = next(each.value for each in outcomes if each.value is not NO_VALUE)
        values = [some_value if each.value is NO_VALUE else each.value for each in outcomes]
        if expression.role == "where":
            pairs = zip(statuses, values, strict=True)
            return [select(old > COUNTED, old, select(holds, COUNTED, 0)) for old, holds in pairs]
        swing = swing_of(values) if self._has_lengths else math.inf
        values, divisor = _in_units(values, kind)
        ranges: list[Lanes] = list(map(lift, values))
        ends = min(each.low for each in ranges), max(each.high for each in ranges)
        least, most = (0, 1) if kind == "truth" else map(int, ends)
        column = QueryColumn(
            expression.name, expression.definition, kind, least, most, divisor, swing
        )
        self.columns[expression], self.fields[expression] = column, self._store(column, values)
        return statuses

    @property
    def step(self) -> Step:
        return Step(_measure, (self,))

    def write(self, record: Record) -> None:
        for field, values in self._stores:
            field.write(record, field.row, values)


def _measure(record: Record, query: CompiledQuery) -> None:
    query.write(record)
