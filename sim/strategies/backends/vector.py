"""The first speed: a strategy is traced, branches and all, and runs on vectors of deals."""

import builtins
import dataclasses
import functools
from collections.abc import Callable, Mapping
from types import CellType, FunctionType
from typing import Any, NamedTuple

from sim.compiler import native
from sim.compiler.graph import REAL, WHOLE, Lanes, bare, larger, lift, smaller
from sim.compiler.jit import unjitted
from sim.compiler.program import Program, flatten
from sim.compiler.record import Field
from sim.engine.cards import NO_CARDS, Cards, by_suit, count, is_single, where
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import PARAMS_AT, choose
from sim.engine.tricks.state import PASSING, Deal
from sim.strategies.backends.bytecode import names_used
from sim.strategies.branching import extreme, joined, traced_choice
from sim.strategies.ownership import cell_value, is_users
from sim.strategies.strategy import Choice, Code, Strategy, code_of, settings_of
from sim.strategies.view import View

_ROWS_NEED: dict[Needs, Field] = {
    Needs.RANDOM_BITS: Deal.random_bits,
    Needs.VOIDS: Deal.voids,
    Needs.HOLDINGS: Deal.held,
}


def _len(sized: Any) -> Any:
    return bare(count(sized)) if isinstance(sized, Cards) else len(sized)


def _stand_in(builtin: Callable[..., Any], of_two: Callable[..., Any], sign: int) -> Choice:
    def stand_in(*given: Any, **named: Any) -> Any:
        if len(given) == 1 and isinstance(given[0], Cards) and named.get("key"):
            return extreme(given[0], named["key"], sign) if given[0] else builtin((), **named)
        numbers = all(isinstance(each, Lanes | int | float) for each in given)
        if numbers and given[1:] and not named and any(isinstance(n, Lanes) for n in given):
            return bare(functools.reduce(of_two, given))
        return builtin(*given, **named)

    return stand_in


# Python's own would ask about each deal's number, and so fork once for each value.
_BUILT_INS = {"len": _len, "max": _stand_in(max, larger, 1), "min": _stand_in(min, smaller, -1)}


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
    forks: int


def _trace(code: Code, game: Game, phase: int) -> Traced:
    """What the strategy computes at this position in the trick, or in the pass."""
    deal = Deal.traced().at(game.shape)
    deal.draws = 0
    decide = functools.partial(code.decide, View(deal, game, phase), parameters(code, deal))
    choice, failed, forks = traced_choice(deal, decide)
    choice = where(failed, NO_CARDS, choice)  # That is a fault, which the interpreter explains.
    deal.discard(Deal.draws)
    program = native.trace(lambda deal: choose(deal, choice), deal)
    rows = {each.data for each in program.instructions if each.op.startswith("row")}
    needs = Needs.NOTHING if is_single(choice) or phase == PASSING else Needs.COUNTING
    for need, field in _ROWS_NEED.items():
        needs |= need if rows.intersection(field.rows) else Needs.NOTHING
    return Traced(program, flatten((), list(map(lift, by_suit(choice)))), needs, forks)


def trace(code: Code, game: Game, passing: bool, *, joining: bool) -> list[Traced]:
    """A program for each phase. Raises what stops that, if anything does."""
    phases = [PASSING] if passing else range(game.seats)
    if joining:
        try:
            copy = _Joiner().code(code)
            return [_trace(copy, game, phase) for phase in phases]
        except Exception:  # A joined value cannot do all that each of its parts can.
            pass
    return [_trace(code, game, phase) for phase in phases]
