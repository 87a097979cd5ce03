"""A strategy on vectors of deals: its paths are traced, or else its syntax tree is interpreted."""

import builtins
import contextlib
import dataclasses
import functools
from collections.abc import Callable, Mapping
from types import CellType, FunctionType
from typing import Any, NamedTuple

from sim.compiler import floats, native
from sim.compiler.graph import (
    BARE,
    REAL,
    WHOLE,
    Lanes,
    NotBranchFree,
    larger,
    lift,
    marked,
    shared_mark,
    smaller,
)
from sim.compiler.jit import unjitted
from sim.compiler.program import Program, flatten
from sim.compiler.record import Field
from sim.engine.cards import NO_CARDS, Cards, as_cards, by_suit, count, is_single, where
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import PARAMS_AT, choose
from sim.engine.tricks.state import PASSING, Deal
from sim.strategies.backends.fingerprint import Fingerprint
from sim.strategies.backends.notes import Snapshot
from sim.strategies.branching import NO_VALUE, NUMBERS, Trace, explore, extreme, joined
from sim.strategies.interpreter.bit_tests import with_tests_joined
from sim.strategies.interpreter.calls import Interpreter
from sim.strategies.interpreter.flow import TooLong
from sim.strategies.ownership import cell_value, is_users
from sim.strategies.sources import names_used, tree_of
from sim.strategies.strategy import Choice, Code, Strategy, code_of, settings_of
from sim.strategies.view import View

# A step of the interpreter takes some microseconds, and an instruction 0.1 ms to compile.
_STEPS_OVER_THE_PACK, _STEPS_BY_TURN = 80_000, 200_000
_FEW_PATHS = 32
_SHORT_ENOUGH, _MOST_INSTRUCTIONS = 2_500, 40_000
_ROWS_NEED: dict[Needs, Field] = {
    Needs.RANDOM_BITS: Deal.random_bits,
    Needs.VOIDS: Deal.voids,
    Needs.HOLDINGS: Deal.held,
}


def _len(sized: Any) -> Any:
    return marked(count(sized), BARE) if isinstance(sized, Cards) else len(sized)


def _stand_in(builtin: Callable[..., Any], of_two: Callable[..., Any], sign: int) -> Choice:
    def stand_in(*given: Any, **named: Any) -> Any:
        if len(given) == 1 and isinstance(given[0], Cards) and named.get("key"):
            return extreme(given[0], named["key"], sign) if given[0] else builtin((), **named)
        numbers = all(isinstance(each, Lanes | int | float) for each in given)
        if numbers and given[1:] and not named and any(isinstance(n, Lanes) for n in given):
            return marked(functools.reduce(of_two, given), shared_mark(*given))
        return builtin(*given, **named)

    return stand_in


def _sum(terms: Any, start: Any = 0) -> Any:
    terms = list(terms)
    numbers = all(type(each) in NUMBERS for each in (start, *terms))
    varying = any(isinstance(each, Lanes) for each in (start, *terms))
    return floats.total(terms, start) if numbers and varying else sum(terms, start)


# Python's own would ask about each deal's number, and so fork once for each value.
_BUILT_INS = {
    "len": _len,
    "sum": _sum,
    "max": _stand_in(max, larger, 1),
    "min": _stand_in(min, smaller, -1),
}


class _Joiner:
    """Copies a user's functions, so that each joins its paths as it returns."""

    def __init__(self) -> None:
        self._copies: dict[object, Choice] = {}

    def code(self, code: Code) -> Code:
        play, passes = self.copy(code.play), self.copy(code.passes)
        return dataclasses.replace(code, play=play, passes=passes)

    def _instead(self, value: object) -> object:
        value = unjitted(value)
        if isinstance(value, Strategy) and not code_of(value).built_in:
            return Strategy(value.name, self.code(code_of(value)), settings_of(value))
        if not isinstance(value, FunctionType) or not is_users(value):
            return value
        copy = self.copy(value)

        def call(*arguments: object, **named: object) -> Any:
            return joined(copy, *arguments, **named)

        call.__dict__ = value.__dict__
        return call

    def _cell(self, cell: CellType) -> CellType:
        """The same cell where it can be, so that a change to it is noticed."""
        instead = self._instead(cell_value(cell))
        return cell if instead is cell_value(cell) else CellType(instead)

    def copy(self, function: Choice) -> Choice:
        if function not in self._copies:
            assert isinstance(function, FunctionType)
            original = function.__globals__
            space = {**original, "__builtins__": vars(builtins) | _BUILT_INS}
            space |= {n: self._instead(original[n]) for n in names_used(function) if n in original}
            cells = tuple(map(self._cell, function.__closure__ or ()))
            copy = FunctionType(function.__code__, space, None, function.__defaults__, cells)
            copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
            self._copies[function] = copy
        return self._copies[function]


def with_joins(function: Callable[..., Any]) -> Callable[..., Any]:
    """A user's function, with helpers that join their paths."""
    return _Joiner().copy(function)


def parameters(code: Code, deal: Deal) -> Mapping[str, Any]:
    """Each parameter as a constant of a traced deal."""
    return {
        name: deal.constant(PARAMS_AT + at, param.low, param.high, WHOLE if param.whole else REAL)
        for at, (name, param) in enumerate(code.declared.items())
    }


class Traced(NamedTuple):
    program: Program
    choice: Program  # Only works the card out, whoever has the turn.
    needs: Needs
    branches: bool


Deciding = Callable[[View, Mapping[str, Any]], Callable[[], object]]


def _trace(code: Code, game: Game, phase: int, deciding: Deciding, **limits: Any) -> Traced:
    """What the strategy computes at this position in the trick, or in the pass."""
    deal = Deal.traced().at(game.shape)
    deal.draws = 0
    decide, trace = deciding(View(deal, game, phase), parameters(code, deal)), Trace(deal, **limits)
    outcome = explore(lambda: as_cards(decide()), trace)
    if outcome.value is NO_VALUE:  # Every path raises.
        raise next(iter(outcome.raised.values()))[1]
    choice = where(outcome.failed, NO_CARDS, outcome.value)  # Plain Python then explains the fault.
    deal.discard(Deal.draws)
    program = native.trace(lambda deal: choose(deal, choice), deal)
    rows = {each.data for each in program.instructions if each.op.startswith("row")}
    needs = Needs.NOTHING if is_single(choice) or phase == PASSING else Needs.COUNTING
    for need, field in _ROWS_NEED.items():
        needs |= need if rows.intersection(field.rows) else Needs.NOTHING
    return Traced(program, flatten((), list(map(lift, by_suit(choice)))), needs, trace.forks > 0)


def _by_paths(code: Code) -> Deciding:
    return lambda view, values: functools.partial(code.decide, view, values)


def _unrolled(code: Code, game: Game, phase: int, check: Callable[[], None]) -> Traced:
    """The shorter program of two: with loops over the whole pack, and with loops by turn."""

    runs: list[Interpreter] = []

    def attempt(steps: float, by_turn: bool) -> Traced:
        def deciding(view: View, values: Mapping[str, Any]) -> Callable[[], object]:
            def work(run: Interpreter) -> Cards:
                runs.append(run)
                return run.call(as_cards, run.call(code.decide, view, values))

            return Interpreter.to_explore(work, steps, by_turn=by_turn)

        return _trace(code, game, phase, deciding, check=check)._replace(branches=True)

    try:
        found = [attempt(_STEPS_OVER_THE_PACK, by_turn=False)]
    except TooLong:
        found = [attempt(_STEPS_BY_TURN, by_turn=True)]
    else:
        if len(found[0].program.instructions) > _SHORT_ENOUGH:
            with contextlib.suppress(Exception):  # If it takes more steps, it is seldom shorter.
                found.append(attempt(_STEPS_OVER_THE_PACK - runs[0].steps_left, by_turn=True))
    shortest = min(found, key=lambda each: len(each.program.instructions))
    if len(shortest.program.instructions) > _MOST_INSTRUCTIONS:
        raise TooLong
    program, choice = map(with_tests_joined, (shortest.program, shortest.choice))
    return shortest._replace(program=program, choice=choice)


def trace(
    code: Code, game: Game, passing: bool, fingerprint: Fingerprint | None = None
) -> list[Traced]:
    """A program for each phase. A user's code has a fingerprint. Raises what stops it, if any."""
    phases = [PASSING] if passing else range(game.seats)
    if fingerprint is None:
        return [_trace(code, game, phase, _by_paths(code)) for phase in phases]
    snapshot, joining = Snapshot(fingerprint.changeable), _Joiner().code(code)

    def by_paths(code: Code, phase: int, **limits: int) -> Traced:
        if fingerprint.tests_identity:  # A trace makes new objects, so `is` could tell.
            raise NotBranchFree("compares with `is`", "Write == instead.")
        try:
            return _trace(code, game, phase, _by_paths(code), check=snapshot.check, **limits)
        except Exception as error:
            snapshot.restore()
            raise NotBranchFree.latest.get() or error from None  # NumPy puts its own over it.

    def by_all_paths(phase: int) -> Traced:
        with contextlib.suppress(Exception):  # A joined value cannot do all that its parts can.
            return by_paths(joining, phase)
        return by_paths(code, phase)

    def traced(phase: int) -> Traced:
        """A few paths give the shortest program, but many are slow to follow."""
        if not tree_of(code.function(passing)):
            return by_all_paths(phase)
        with contextlib.suppress(Exception):
            return by_paths(joining, phase, most_paths=_FEW_PATHS)
        try:
            return _unrolled(code, game, phase, snapshot.check)
        except Exception:
            snapshot.restore()
            with contextlib.suppress(Exception):
                return by_all_paths(phase)
            raise

    try:
        traces = list(map(traced, phases))
        snapshot.check(quickly=False)
        return traces
    finally:
        snapshot.restore()
