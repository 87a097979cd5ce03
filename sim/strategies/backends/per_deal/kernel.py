"""The second speed: Numba compiles a strategy's `if` and `for`, and an adaptor visits the lanes."""

import inspect
import itertools
import re
import warnings
from collections.abc import Callable, Sequence
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import errors
from numba.core.base import BaseContext
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import Signature
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from sim.compiler import cache
from sim.compiler.jit import compile_kernel
from sim.compiler.record import LANES
from sim.engine.cards import NO_CARDS, Cards
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import choose, is_my_turn
from sim.engine.tricks.state import Deal
from sim.strategies.backends.fingerprint import cell_value, names_used, version_of
from sim.strategies.backends.per_deal.extremes import least, most
from sim.strategies.backends.per_deal.rewrites import AsPython
from sim.strategies.backends.per_deal.words import CARDS, ViewType, teach, teach_strategy
from sim.strategies.ownership import is_users
from sim.strategies.strategy import Choice, Strategy
from sim.strategies.view import View, moment_of

_VECTOR_BYTES = 2 * Deal.size * LANES
_HINTS = {
    "yield": "Put square brackets round the generator, as in sum([... for ...])",
    "may escape": "Move the inner lambda's work into a helper function",
    "type of (dict|set)|not support this": "Write a tuple or a named tuple for a dict or a set",
    "Cards, (unicode|Literal\\[str)|str\\]\\(.*, Cards": 'Write a card as cards("QS")',
    r"\b(lt|le|gt|ge|getitem)\(Cards|type Cards": "Use rank(card), lowest(cards) or highest(cards)",
}


class CannotCompile(Exception):
    """Numba's complaint in a line, and the file and line that it points at."""


@teach
def _is_asked(view: View) -> Any:
    return is_my_turn(moment_of(view).deal)


@teach
def _begin(view: View) -> bool:
    moment_of(view).deal.draws = 0
    return True


@teach
def _answer(view: View, choice: Cards) -> bool:
    choose(moment_of(view).deal, choice)
    return True


@intrinsic
def _only_cards(_: Any, choice: Any) -> Any:
    """A function that can end without `return` gives cards or None; None then raises."""
    if choice not in (CARDS, types.Optional(CARDS)):
        raise errors.TypingError(f"queensim: it returns {types.unliteral(choice)}, not a card")
    return CARDS(CARDS), lambda context, builder, signature, values: values[0]


class _Translator:
    """Copies a function so that its helpers, at any depth, are compiled with it."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._copies: dict[FunctionType, Any] = {}

    def translate(self, value: Any, names: list[str]) -> Any:
        if isinstance(value, Dispatcher):
            value = value.py_func
        if isinstance(value, FunctionType) and is_users(value):
            return self._copies.get(value) or self._copy(value)
        if isinstance(value, Strategy):
            return teach_strategy(value, version_of(value))
        if isinstance(value, ModuleType) and is_users(value):
            copy = ModuleType(value.__name__)
            for name in names:
                if name in vars(value):
                    rest = [other for other in names if other != name]
                    setattr(copy, name, self.translate(vars(value)[name], rest))
            return copy
        if type(value) in (list, tuple):  # Numba reads a global tuple, but not a global list.
            items = tuple(self.translate(item, names) for item in value)
            numeric = {type(item) for item in items} == {int, float}
            return tuple(map(float, items)) if numeric else items
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return tuple.__new__(type(value), (self.translate(item, names) for item in value))
        # Numba keeps a large or strided array by its address, where it could change under us.
        return value.copy() if isinstance(value, np.ndarray) else value

    def _copy(self, function: FunctionType) -> Any:
        code, names = function.__code__, names_used(function)
        code = code.replace(
            co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0
        )
        space: dict[str, Any] = {"__name__": __name__, "min": least, "max": most}
        cells = tuple(CellType() for _ in code.co_freevars)
        given = [each.default for each in inspect.signature(function).parameters.values()]
        from_first = itertools.dropwhile(lambda default: default is inspect.Parameter.empty, given)
        defaults = tuple(None if each is inspect.Parameter.empty else each for each in from_first)
        defaults = tuple(each.copy() if isinstance(each, np.ndarray) else each for each in defaults)
        copy = FunctionType(code, space, function.__name__, defaults, cells)
        # Cached code is linked by name, so no two versions of a function may share one.
        copy.__qualname__ = f"{function.__name__}_{self._tag}_{len(self._copies)}"
        options = {"boundscheck": True, "forceinline": True, "pipeline_class": AsPython}
        self._copies[function] = numba.njit(**options)(copy)
        for name in names:
            if name in function.__globals__:
                space[name] = self.translate(function.__globals__[name], names)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self.translate(cell_value(original), names)
        return self._copies[function]


def _adaptor(play: Any, arguments: Any, view_type: ViewType) -> Callable[..., int]:
    @intrinsic
    def view_at(_: Any, lane: Any, constants: Any, step: Any) -> Any:
        def generate(
            context: BaseContext,
            builder: ir.IRBuilder,
            signature: Signature,
            values: Sequence[ir.Value],
        ) -> ir.Value:
            return context.make_tuple(builder, types.UniTuple(types.int64, 3), values)

        return view_type(types.int64, types.int64, types.int64), generate

    def kernel(block: int, vectors: int, constants: int, step: int) -> int:
        for vector in range(vectors):
            asked = 0  # Testing each lane in turn would be a branch that nobody can predict.
            for lane in range(LANES):
                view = view_at(block + vector * _VECTOR_BYTES + 2 * lane, constants, step)
                asked |= _is_asked(view) << lane
            while asked:
                lane = trailing_zeros(asked)
                asked &= asked - 1
                view = view_at(block + vector * _VECTOR_BYTES + 2 * lane, constants, step)
                try:
                    _begin(view)
                    _answer(view, _only_cards(play(*((view,) + arguments(view)))))  # noqa: RUF005
                except Exception:  # No card is a fault; the interpreter then says what happened.
                    _answer(view, NO_CARDS)
        return 0

    return kernel


def _complaint(error: Exception, files: set[str]) -> CannotCompile:
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    places = [(file, int(line)) for file, line in re.findall(r'File "(.+?)", line (\d+)', text)]
    places += [(file, int(line)) for file, line in re.findall(r" at (\S+) \((\d+)\)", text)]
    own = ((file, line) for at, line in places for file in files if file.endswith(at.lstrip("./")))
    place = next(own, None)
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    ours = [line.partition("queensim: ")[2] for line in lines if "queensim: " in line]
    calls = [f"Numba has no {line[4:]}" for line in lines if line.startswith(">>> ")]
    rest = [line for line in lines if not line.startswith("Failed in")]
    reason = [*ours, *calls, *rest, "Numba does not support this"][0]
    reason = re.sub(r"<(?:class|function|built-in function) '?(\w+)[^>]*>", r"\1", reason)
    hints = [f". {hint}" for words, hint in _HINTS.items() if re.search(words, reason)]
    return CannotCompile(reason[:200].rstrip(":. ") + "".join(hints[:1]), place)


def compile_per_deal(
    function: Choice,
    arguments: Callable[[View], tuple],
    game: Game,
    files: set[str],
    *made_of: object,
) -> Any:
    """A kernel that calls `function(view, *arguments(view))` in each lane whose turn it is."""
    ingredients = (
        made_of,
        game.rules.options(),
        game.rules.game,
        cache.ENGINE,
        cache.KIT,
    )
    tag = cache.key_of(ingredients)
    kernel = _adaptor(_Translator(tag).translate(function, []), teach(arguments), ViewType(game))
    kernel.__qualname__ = f"per_deal_{tag}"
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile_kernel(kernel, ingredients)
    except Exception as error:  # Numba raises many kinds, not all of them its own.
        raise _complaint(error, files) from None
