"""A strategy as plain Python. That also explains every fault of compiled code."""

import contextvars
import ctypes
import functools
import re
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.common.errors import SimError
from sim.compiler.plain import plain
from sim.compiler.record import LANES, Array
from sim.engine.cancel import Stopped, stop_flag
from sim.engine.cards import Cards, as_cards, by_suit, count, to_mask
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import SEATS_AT, Chooser
from sim.engine.tricks.state import FIRST_PASS, PASSING, Deal
from sim.strategies import sitting
from sim.strategies.arrays import NoCards
from sim.strategies.backends.fingerprint import fingerprint_of
from sim.strategies.instances import CannotCatchUp
from sim.strategies.sources import quote_line
from sim.strategies.strategy import Strategy, Values, code_of
from sim.strategies.view import SEEN_ROWS, View, moment_of, view_of_rows

_KERNEL = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)
_TURN, _CARD = Deal.turn.row, slice(Deal.card.row, Deal.card.rows.stop)
_NOT_ON_ARRAYS = (
    ". The kit's sets and words do not work on arrays: make a set such as HEARTS with "
    'np.array([name[1] == "H" for name in DECK])'
)
# An exception cannot pass through compiled code, so it waits here for the driver to return.
_raised: contextvars.ContextVar[BaseException | None] = contextvars.ContextVar(
    "raised", default=None
)


class Fault(SimError):
    """A strategy broke a rule or raised. `number` and `round` say in which deal."""

    number = round = 0


def line_of(error: BaseException, player: Strategy, *, passing: bool = False) -> str:
    """The innermost line of the strategy's own code that led to this error."""
    files = fingerprint_of(player).files
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files
    ]
    play, passes = code_of(player).own_functions
    code = (passes if passing and passes else play).__code__
    file, line = (frames[-1].filename, frames[-1].lineno) if frames else (code.co_filename, 0)
    return quote_line(file, line or code.co_firstlineno)


def _objection(view: View, choice: Cards) -> str | None:
    if wrong := choice - view.legal:
        if view.passing:
            return f"passed {wrong}, but can only choose from {view.legal}"
        return f"played {choice}, but the legal cards are {view.legal}"
    most = view.to_pass if view.passing else 1
    if not 1 <= count(choice) <= most:
        wanted = f"1 to {most} cards to pass" if most > 1 else "one card"
        return f"returned {str(choice) or 'no card'}, but must choose {wanted} from {view.legal}"
    return None


def fault_of(player: Strategy, view: View, what: str) -> Fault:
    moment = "the pass" if view.passing else f"trick {view.trick_number}, card {view.position + 1}"
    fault = Fault(f"Strategy {player.name} {what}. It was in seat {view.seat} at {moment}.")
    fault.number = sum(
        int(half) << (16 * at) for at, half in enumerate(moment_of(view).deal.number)
    )
    fault.round = int(view.deals_played)
    return fault


def what_went_wrong(error: BaseException, player: Strategy) -> str:
    if isinstance(error, NoCards):
        return f"gave an answer that is {error}"
    if isinstance(error, CannotCatchUp):
        return str(error)
    what = f"raised {type(error).__name__} at {line_of(error, player)}: {str(error)[:200]}"
    mixed = code_of(player).batched and re.search("'Cards'|a set of cards", str(error))
    return what.rstrip(".: ") + (_NOT_ON_ARRAYS if mixed and isinstance(error, TypeError) else "")


def _asker(player: Strategy, values: Values, passing: bool) -> Callable[[View], Cards]:
    """What gives the strategy's choice in one deal, checked against the rules."""
    code = code_of(player)
    numbers = {name: plain(value) for name, value in values.items()}
    decide, users = code.ready(code.function(passing), numbers), not code.built_in

    def checked(view: View) -> Cards:
        deal, legal = view._deal, to_mask(view.legal)
        if users and (playing := sitting.current.get()):
            playing.attend(deal)
        try:
            answer = decide(view)
        except Stopped:
            raise
        except (Exception, SystemExit) as error:
            raise fault_of(player, view, what_went_wrong(error, player)) from error
        try:
            choice = as_cards(answer)
        except SimError as error:
            raise fault_of(player, view, f"returned no card: {str(error).rstrip('.')}") from None
        mask = to_mask(choice)
        if mask & legal and mask.bit_count() == 1:
            return choice
        if objection := _objection(View(*moment_of(view)), choice):
            raise fault_of(player, view, objection)
        return choice

    return checked


@functools.lru_cache(maxsize=64)
def _mend_once(player: Strategy) -> None:
    fingerprint_of(player)


def ask(player: Strategy, values: Values, view: View) -> Cards:
    if not code_of(player).built_in:
        _mend_once(player)
    code_of(player).check(moment_of(view).game)
    return _asker(player, values, bool(view.passing))(view)


def _has_broken_deal(block: Array) -> bool:
    return bool((block[:, Deal.fault.row] & block[:, Deal.live.row]).any())


@functools.lru_cache(maxsize=256)
def _memory_at(block: int, vectors: int, constants: int) -> tuple[Array, Any]:
    """A kernel's arguments as arrays. They own nothing, so they suit whatever is there by now."""
    memory = (ctypes.c_int16 * (vectors * Deal.size * LANES)).from_address(block)
    rows = np.frombuffer(memoryview(memory), np.int16).reshape(vectors, Deal.size, LANES)
    return rows, (ctypes.c_int64 * (SEATS_AT + 1)).from_address(constants)


def calling_back(choose: Callable[[Array, list[int], int], None]) -> ctypes.c_void_p:
    """A kernel that hands its block, its constants and the step to Python."""

    def kernel(block: int, vectors: int, constants: int, step: int) -> int:
        try:
            rows, fixed = _memory_at(block, vectors, constants)
            if stop_flag.get()[0]:
                raise Stopped
            choose(rows, fixed[:], step)
        except BaseException as error:
            # In a deal that a compiled strategy has broken, the blame is that strategy's.
            blameless = isinstance(error, Fault) and _has_broken_deal(rows)
            _raised.set(None if blameless else error)
            return 1
        return 0

    return ctypes.cast(_KERNEL(kernel), ctypes.c_void_p)  # The pointer keeps it alive.


def interpreted(
    player: Strategy, values: Values, mistakes: float, game: Game, compiled_pass: tuple[int, ...]
) -> Chooser:
    """A chooser that calls back into Python for each lane whose turn it is."""
    if not code_of(player).built_in:
        fingerprint_of(player)  # That makes `is True` hold.
    play, passes = (_asker(player, values, passing) for passing in (False, True))

    def kernel(rows: Array, fixed: list[int], step: int) -> None:
        choose = play if step < FIRST_PASS else passes
        # A turn fits a lane's low byte. Most often only the first lane is in use.
        for at, turn in enumerate(rows[:, _TURN].tobytes()[::2].rstrip(b"\0")):
            if turn & fixed[SEATS_AT]:
                if at and stop_flag.get()[0]:
                    raise Stopped
                lane = rows[at // LANES, :SEEN_ROWS, at % LANES]
                lane[_CARD] = by_suit(choose(view_of_rows(lane, step, fixed, game)))

    pointer, users = calling_back(kernel), not code_of(player).built_in
    kernels = (pointer.value or 0,) * (PASSING + 1 - len(compiled_pass)) + compiled_pass
    return Chooser(kernels, (), mistakes, ~Needs.NOTHING, pointer, alone=users)


def raise_waiting() -> None:
    """Raise what a kernel of this thread could not."""
    if (error := _raised.get()) is not None:
        _raised.set(None)
        raise error
