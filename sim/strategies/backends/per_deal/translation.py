"""Copies a user's function for Numba, with its helpers, its constants and those that it asks."""

import enum
import inspect
import itertools
from collections.abc import Callable
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

from sim.compiler.jit import unjitted
from sim.compiler.plain import Number, Real, Truth
from sim.engine.cards import Cards, prefer
from sim.engine.tricks.scoring import Game
from sim.strategies.backends.bytecode import names_used
from sim.strategies.backends.fingerprint import version_of
from sim.strategies.backends.per_deal.constants import Constants, constant_tuple
from sim.strategies.backends.per_deal.idioms import BUILT_INS
from sim.strategies.backends.per_deal.rewrites import AsPython
from sim.strategies.backends.per_deal.words import narrowed, teach_strategy
from sim.strategies.ownership import cell_value, is_users
from sim.strategies.strategy import Choice, Strategy, code_of, values_of
from sim.strategies.view import View

_BARE: dict[type, Callable[[Any], object]] = {Truth: bool, Number: int, Real: float}


def _frozen(value: object) -> object:
    """Numba keeps a large or strided array by its address, where it could change under us."""
    return value.copy() if isinstance(value, np.ndarray) else value


class Translator:
    """`names` are all the attributes that the strategy's code mentions."""

    def __init__(self, tag: str, game: Game, names: set[str]) -> None:
        self._tag, self._game, self._names = tag, game, sorted(names)
        self._done: dict[int, tuple[object, Any]] = {}
        self._serials = itertools.count()

    def _unique(self, name: str) -> str:
        """Cached code is linked by name, so no two versions of anything may share one."""
        return f"{name}_{self._tag}_{next(self._serials)}"

    def _compiled(self, function: Callable[..., Any]) -> Dispatcher:
        function.__qualname__ = self._unique(function.__name__)
        return numba.njit(boundscheck=True, forceinline=True, pipeline_class=AsPython)(function)

    def translate(self, value: object) -> Any:
        if id(value) not in self._done:
            self._done[id(value)] = value, self._translate(value)
        return self._done[id(value)][1]

    def _translate(self, value: object) -> Any:
        value = unjitted(value)
        if isinstance(value, FunctionType):
            return self.copy(value) if is_users(value) else value
        if isinstance(value, MethodType):
            method, owner = self.translate(value.__func__), self.translate(value.__self__)
            return self._compiled(lambda *arguments: method(owner, *arguments))
        if isinstance(value, Strategy):
            return self._asking(value)
        if isinstance(value, dict) and type(value) is dict:
            entries = {key: self.translate(each) for key, each in value.items()}
            return Constants(self._unique("constants"), entries)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return tuple.__new__(type(value), map(self.translate, value))
        if isinstance(value, list | tuple | set | frozenset):  # Numba reads only global tuples.
            return constant_tuple(map(self.translate, value))
        owner = value if isinstance(value, ModuleType | type) else type(value)
        special = isinstance(owner, type) and issubclass(owner, enum.Enum | tuple | BaseException)
        if isinstance(value, SimpleNamespace) or (is_users(owner) and not special):
            return self._as_module(value)
        return _frozen(value)

    def _as_module(self, value: object) -> ModuleType:
        """To Numba, a module's attributes are constants."""
        module = ModuleType(self._unique(getattr(value, "__name__", type(value).__name__)))
        self._done[id(value)] = value, module
        for name in self._names:
            if not name.startswith("__") and hasattr(value, name):
                setattr(module, name, self.translate(getattr(value, name)))
        return module

    def copy(self, function: Choice) -> Dispatcher:
        code = function.__code__
        code = code.replace(
            co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0
        )
        space: dict[str, object] = {"__name__": __name__, **BUILT_INS}
        cells = tuple(CellType() for _ in code.co_freevars)
        given = [each.default for each in inspect.signature(function).parameters.values()]
        later = itertools.dropwhile(lambda default: default is inspect.Parameter.empty, given)
        defaults = tuple(None if d is inspect.Parameter.empty else _frozen(d) for d in later)
        copy = self._compiled(FunctionType(code, space, function.__name__, defaults, cells))
        self._done[id(function)] = function, copy
        for name in names_used(function):
            if name in function.__globals__:
                space[name] = self.translate(function.__globals__[name])
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self.translate(cell_value(original))
        return copy

    def _part(self, player: Strategy, passing: bool) -> Dispatcher:
        """Another strategy's play or pass: traced if it can be, and else compiled like this one."""
        if taught := teach_strategy(player, version_of(player), self._game, passing):

            def traced(view: View) -> Cards:
                choice, failed = taught(view)
                if failed:
                    raise ValueError
                return choice

            return numba.njit(inline="always")(traced)  # Else its code is optimized once more.
        code, values = code_of(player), values_of(player, self._game.rules.game)
        given = code.arguments(code.function(passing), values).values()
        arguments = tuple(_as_constant(each) for each in given)
        function = self.copy(code.function(passing))
        return self._compiled(lambda view: function(*((view,) + arguments)))  # noqa: RUF005

    def _asking(self, player: Strategy) -> Dispatcher:
        play = self._part(player, passing=False)
        passes = self._part(player, passing=True) if self._game.rules.has_pass else play

        def ask(view: View, among: Cards | None = None) -> Cards:
            if among is None:
                return passes(view) if view.passing else play(view)
            fewer = narrowed(view, prefer(view.legal, among))
            choice = (passes(fewer) if view.passing else play(fewer)) & fewer.legal
            if not choice:
                raise ValueError
            return choice

        return self._compiled(ask)


def _as_constant(value: object) -> object:
    """Numba does not know the kit's own numbers."""
    return _BARE.get(type(value), _frozen)(value)
