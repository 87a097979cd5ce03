"""The second speed: Numba compiles a strategy's `if` and `for`, and an adaptor visits the lanes."""

import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import errors
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from sim.compiler import cache
from sim.compiler.emit import I64
from sim.compiler.internals import Kernel, compile_kernel
from sim.compiler.record import LANES
from sim.engine.cards import NO_CARDS, Cards
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import choose, is_my_turn
from sim.engine.tricks.state import Deal
from sim.strategies.backends.fingerprint import Fingerprint
from sim.strategies.backends.per_deal.translation import Translator
from sim.strategies.backends.per_deal.words import CARDS, ViewType, Word, teach
from sim.strategies.backends.vector import parameters
from sim.strategies.strategy import Choice, Code
from sim.strategies.view import View, moment_of

_VECTOR_BYTES = 2 * Deal.size * LANES
_HINTS = {
    "yield": "Build a list instead of writing `yield`",
    "Cannot bind.*default": "For `default=d`, write `max(items, key=f) if items else d`",
    "attribute 'add'": "Write a list for the set",
    "attribute '__call__'": "Build a tuple or a named tuple, not an object",
    "exception_match": "Write `except Exception`, or give `next` a default",
    "type of collections|type of <class 'collections": "Write a plain dict, and `get`",
    "tuple index out of range": "Players are counted from 0 to view.rules.players - 1",
    "may escape": "Move the inner lambda's work into a helper function",
    "heterogeneous|getitem\\(dict": "The values of a dict or tuple must be of one kind",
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


def _adaptor(play: Choice, arguments: Word, view_type: ViewType) -> Callable[..., int]:
    @intrinsic
    def view_at(_: Any, lane: Any, constants: Any, step: Any) -> Any:
        def generate(
            context: BaseContext,
            builder: ir.IRBuilder,
            signature: Signature,
            values: Sequence[ir.Value],
        ) -> ir.Value:
            return context.make_tuple(builder, types.UniTuple(types.int64, 4), [*values, I64(-1)])

        return view_type(types.int64, types.int64, types.int64), generate

    def kernel(block: int, vectors: int, constants: int, step: int) -> int:
        for vector in range(vectors):
            asked = many = 0  # Testing each lane in turn would be a branch that nobody can predict.
            for lane in range(LANES):
                view = view_at(block + vector * _VECTOR_BYTES + 2 * lane, constants, step)
                mine = _is_asked(view)
                asked, many = asked | (mine << lane), many + mine
            for _ in range(many):  # With `while`, Numba loses the `try` on Python 3.12 and 3.13.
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
    reason = re.sub(r"Cannot bind .*", "Numba does not take these arguments", reason)
    return CannotCompile(reason[:200].rstrip(":. ") + "".join(hints[:1]), place)


def compile_per_deal(code: Code, passing: bool, game: Game, fingerprint: Fingerprint) -> Kernel:
    """A kernel that calls the play or the pass in each lane whose turn it is."""
    function, rules = code.function(passing), (game.rules.game, game.rules.options())
    ingredients = fingerprint.digest, function is code.play, rules, cache.ENGINE, cache.KIT
    tag = cache.key_of(ingredients)

    def arguments(view: View) -> tuple[Any, ...]:
        return tuple(code.arguments(function, parameters(code, moment_of(view).deal)).values())

    copy = Translator(tag, game, fingerprint.names).copy(function)
    kernel = _adaptor(copy, teach(arguments), ViewType(game))
    kernel.__qualname__ = f"per_deal_{tag}"
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile_kernel(kernel, ingredients)
    except Exception as error:  # Numba raises many kinds, not all of them its own.
        raise _complaint(error, fingerprint.files) from None
