"""A seat's decision, from which the engine plays on in sampled worlds, one to a lane."""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from sim.compiler.record import LANES, Array
from sim.engine import drivers
from sim.engine.cancel import Stopped, stop_flag
from sim.engine.cards import NO_CARDS, to_mask
from sim.engine.schedule import Step
from sim.engine.tricks import order
from sim.engine.tricks.history import played_by_seat
from sim.engine.tricks.order import Needs
from sim.engine.tricks.passing import make_pass
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import Chooser, LineUp, TrickSchedule, needs_of
from sim.engine.tricks.state import FIRST_PASS, Deal, changing_rows
from sim.games.cards import cards_in, mask_of
from sim.players.search.chances import end_rows
from sim.players.search.worlds import worlds_of
from sim.strategies.backends.faults import explain_fault
from sim.strategies.sitting import Sitting, one_by_one
from sim.strategies.view import View, moment_of

SHOOTER, QUEEN_TAKER = -2, -1  # In the results, which start with the scores.
_SLIPS = np.array([Deal.slips.row])


@functools.cache
def _result_rows(seats: int) -> Array:
    return np.array([*end_rows(seats), Deal.queen_taker.row])


@functools.lru_cache(maxsize=512)
def _schedules(
    keys: tuple[int, ...], game: Game, players: LineUp, seat: int | None, ply: int
) -> tuple[TrickSchedule, TrickSchedule]:
    """What all choices share, and what follows each. `seat` is the passer's, for a pass."""
    needs, shape = needs_of(players), game.shape
    if seat is None:
        shared = (
            list(order.make_random_bits(range(ply, shape.last_trick)))
            if Needs.RANDOM_BITS in needs
            else []
        )
        shared += order.note_holdings(needs, anew=False)
        rest = list(order.play_on(game, needs, ply))
        if ply != shape.last_trick:  # The first step would ask for the choice, which is made.
            del rest[0]
    else:
        shared = list(order.open_deal(game, needs))
        rest = [
            Step(make_pass, (seat,)),
            *order.open_play(game, needs),
            *order.play_on(game, needs),
        ]
    return TrickSchedule(keys, shape, players, shared), TrickSchedule(keys, shape, players, rest)


@functools.lru_cache(maxsize=512)
def _history_schedules(
    keys: tuple[int, ...], game: Game, player: Chooser, plies: int
) -> tuple[TrickSchedule, TrickSchedule]:
    past, shape = order.follow_history(game, player.needs, plies), game.shape
    nothing_more = TrickSchedule(keys, shape, (), ())
    return TrickSchedule(keys, shape, (player,) * game.seats, past), nothing_more


class Position:
    """A seat's decision. It is built from the seat's view, so no hidden card can reach it."""

    def __init__(self, view: View) -> None:
        self.view, self.seat, self.worlds = view, int(view.seat), worlds_of(view)
        self.deal, self.game, _ = moment_of(view)
        deal, seats = self.deal.copy(), self.game.seats
        # Of the other passes, only the ends that touch this seat are known.
        passed, received = [NO_CARDS] * seats, [NO_CARDS] * seats
        if not view.passing:
            passed[self.seat] = received[(self.seat + view.pass_to) % seats] = view.passed
            received[self.seat] = passed[self.seat - view.pass_to] = view.received
        deal.passed, deal.received = passed, received
        deal.held = played = played_by_seat(deal, 0 if view.passing else self.deal.step)
        self._played = np.array(list(map(to_mask, played)))
        self._positions = (np.arange(seats) - int(deal.leader)) % seats  # By seat.
        self._rows = np.array(deal.cells[: Deal.past.row]).astype(np.int16)

    def choices(self) -> list[int]:
        """Each legal card, or each way to complete the pass, as a mask."""
        view = self.view
        size, chosen = (int(view.to_pass), to_mask(view.passed)) if view.passing else (1, 0)
        ways = itertools.combinations(cards_in(to_mask(view.legal)), size)
        return [mask_of(cards) | chosen for cards in ways]

    def play_out(
        self,
        choices: Sequence[int],
        players: LineUp,
        hands: Array,
        keys: tuple[int, ...],
        first: int,
        in_python: Callable[[], object] | None = None,
    ) -> Array:
        """By choice, then result, then world. `first` numbers the worlds for random choices.

        `in_python` does the same with users' strategies as Python, to explain a fault of theirs.
        """
        step = self.deal.step
        moment = (self.seat, 0) if step >= FIRST_PASS else (None, step)
        schedules = _schedules(keys, self.game, players, *moment)
        rows = _result_rows(self.game.seats)
        return self._drive(*schedules, first, hands, choices, rows, in_python)

    def slips(self, player: Chooser, hands: Array, keys: tuple[int, ...]) -> Array:
        """For each world, how many of the cards so far `player` would have played otherwise."""
        held = hands.take(self._positions, axis=1) | self._played
        schedules = _history_schedules(keys, self.game, player, self.deal.step)
        return self._drive(*schedules, 0, held, [0], _SLIPS)[0, 0]

    def _drive(
        self,
        shared: TrickSchedule,
        rest: TrickSchedule,
        first: int,
        hands: Array,
        choices: Sequence[int],
        rows: Array,
        in_python: Callable[[], object] | None = None,
    ) -> Array:
        results = np.empty((len(choices), len(rows), drivers.whole_vectors(len(hands))), np.int16)
        options = np.array(choices, np.int64)

        def drive(world: int, hands: Array, options: Array, results: Array) -> int:
            block = drivers.block_for(shared, len(hands))
            outcome = drivers.play_options(
                opening=shared.calls,
                schedule=rest.calls,
                block=block,
                position=self._rows,
                changing=changing_rows(self.game.seats),
                first=first + world,
                hands=hands,
                options=options,
                rows=rows,
                results=results,
                stop=stop_flag.get(),
            )
            return drivers.number_at_fault(block) if outcome == drivers.FAULT else outcome

        def drive_one(at: int) -> int:
            world, option = divmod(at, len(options))
            result = np.empty((1, len(rows), LANES), np.int16)
            outcome = drive(world, hands[[world]], options[[option]], result)
            results[option, :, world] = result[0, :, 0]
            return outcome

        with Sitting():
            if shared.alone:
                outcome = one_by_one(drive_one, len(hands) * len(options))
            else:
                outcome = drive(0, hands, options, results)
        if outcome == drivers.STOPPED:
            raise Stopped
        if outcome != drivers.DONE:
            explain_fault(outcome, in_python)
        return results[..., : len(hands)]
