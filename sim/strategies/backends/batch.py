"""A batch strategy: one call of its Python for all the lanes of a block in which it must choose."""

import ctypes
import functools
import weakref
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from sim.compiler.record import Array
from sim.engine.cancel import Stopped
from sim.engine.streams import KEY_WORDS, PLAYERS_KEY
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import SEATS_AT
from sim.engine.tricks.state import FIRST_PASS, Deal
from sim.games.cards import DECK
from sim.strategies import arrays, sitting
from sim.strategies.arrays import ALL_LEGAL, Bytes, Fact, Phase
from sim.strategies.backends.python import calling_back, fault_of, what_went_wrong
from sim.strategies.batch_view import Views, next_draw, outlive_call
from sim.strategies.strategy import Strategy, Values, code_of
from sim.strategies.view import View, phase_at, view_of

LANES_AT_ONCE = 8192  # Enough to make a call's own cost small, in a block that stays in cache.
# Nothing tells in advance what it will read. Counting shows at once when another breaks a deal.
NEEDS = Needs.RANDOM_BITS | Needs.VOIDS | Needs.HOLDINGS | Needs.COUNTING


@functools.cache
def _in_lockstep(seats: int) -> Phase:
    return lambda deal: phase_at(deal.step, seats)


class _Question(NamedTuple):
    """A step of a block, at which the strategy must choose."""

    player: Strategy
    function: Callable[[Views], object]
    game: Game
    block: Array
    step: int
    keys: list[int]

    def _facts(self, lanes: Array) -> Callable[[Fact], Bytes]:
        draws = 0

        def read(fact: Fact) -> Bytes:
            nonlocal draws
            reader = arrays.reader_of(fact, self.game, _in_lockstep(self.game.seats))
            memory, rows = reader.empty(len(lanes))
            constants = [*self.keys, draws & Deal.draws.high]
            reader.fill(self.block, lanes, self.step, memory, range(len(lanes)), constants)
            draws += fact is next_draw
            return rows

        return read

    def _answer(self, lanes: Array) -> Array | BaseException:
        """A card's number for each of these lanes, or what stood in the way."""
        views = Views(self._facts(lanes), len(lanes), self.game)
        kept = weakref.ref(views)
        try:
            return arrays.read_card_numbers(self.function(views), len(lanes))
        except Stopped:
            raise
        except (Exception, SystemExit) as error:
            return error
        finally:
            del views
            if (alive := kept()) is not None:
                outlive_call(alive)

    def _view(self, lane: int) -> View:
        return view_of(arrays.deal_in(self.block, lane, self.game, self.step), self.game)

    def _blame(self, lanes: Array, error: BaseException) -> NoReturn:
        """Halve the batch until one deal is left that fails alone, since a replay is of one."""
        what = what_went_wrong(error, self.player)
        while len(lanes) > 1:
            for half in lanes[: len(lanes) // 2], lanes[len(lanes) // 2 :]:
                if isinstance(again := self._answer(half), BaseException):
                    lanes = half
                    if not isinstance(again, arrays.NoCards):  # A wrong shape is clearer in full.
                        what, error = what_went_wrong(again, self.player), again
                    break
            else:
                what += f", in a call with {len(lanes):,} rows, but not with either half of them"
                break
        raise fault_of(self.player, self._view(lanes[0]), what) from error

    def put(self, lanes: Array) -> None:
        answer = self._answer(lanes)
        if isinstance(answer, BaseException):
            self._blame(lanes, answer)
        if (row := arrays.choose_cards(self.block, lanes, answer)) == ALL_LEGAL:
            return
        view, number = self._view(lanes[row]), int(answer[row])
        verb = "chose" if not 0 <= number < len(DECK) else "passed" if view.passing else "played"
        what = f"{verb} {arrays.card_named(number)}, but the legal cards are {view.legal}"
        alone = self._answer(lanes[row : row + 1])
        if isinstance(alone, BaseException) or alone[0] != number:
            what += (
                ". Asked about that deal alone it answers otherwise, so a replay will differ: each "
                "row's card must depend on that row only, and chance come from views.random"
            )
        raise fault_of(self.player, view, what)


def in_batches(player: Strategy, values: Values, game: Game) -> ctypes.c_void_p:
    """A kernel that calls back into Python once for a whole block."""
    code = code_of(player)
    functions = {each: code.with_arguments(each, values) for each in code.batched}

    def kernel(block: Array, constants: list[int], step: int) -> None:
        lanes = arrays.lanes_to_choose(block, constants[SEATS_AT])
        if len(lanes):
            keys = [0] * PLAYERS_KEY + constants[PLAYERS_KEY:KEY_WORDS]
            if playing := sitting.current.get():
                playing.attend_batch(block, lanes[0], step, keys)
            function = functions[code.function(step >= FIRST_PASS)]
            _Question(player, function, game, block, step, keys).put(lanes)

    return calling_back(kernel)
