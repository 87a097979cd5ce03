"""Plays a seat's choices out to the end of the deal, one sampled world a lane."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from sim.engine import lockstep, passing
from sim.engine.cards import NO_CARDS, to_mask
from sim.engine.lockstep import Array
from sim.engine.schedule import Player, TrickSchedule
from sim.engine.scoring import Game
from sim.engine.state import PLIES, Deal
from sim.engine.stepping import plays_of
from sim.engine.stopping import Stopped, stop_flag
from sim.errors import SimError
from sim.games.cards import SEATS, cards_in, mask_of
from sim.strategies.interpreted import raise_waiting
from sim.strategies.view import View
from sim.strategies.worlds import worlds_of

QUEEN_TAKER, SHOOTER = SEATS, SEATS + 1  # In the results, after the four scores.
_RESULTS = np.array([*Deal.scores.rows, Deal.queen_taker.row, Deal.shooter.row])
_SLIPS = np.array([Deal.slips.row])


class UnexplainedFault(SimError):
    """A compiled strategy broke a rule in a rollout. The interpreter can say how."""


@functools.lru_cache(maxsize=512)
def _schedules(
    keys: tuple[int, ...], game: Game, players: tuple[Player, ...], seat: int | None, ply: int
) -> tuple[TrickSchedule, TrickSchedule]:
    """What all choices share, and what follows each. `seat` is the passer's, for a pass."""
    shared, rest = TrickSchedule(keys, game, players), TrickSchedule(keys, game, players)
    if seat is None:
        return shared.make_luck(ply), rest.play(ply, chosen=True)
    return shared.open_deal(), rest.add(passing.make_pass, seat).open_play().play()


@functools.lru_cache(maxsize=512)
def _record_schedules(
    keys: tuple[int, ...], game: Game, player: Player, plies: int
) -> tuple[TrickSchedule, TrickSchedule]:
    past, nothing = (TrickSchedule(keys, game, [player] * SEATS) for _ in range(2))
    return past.follow_record(plies), nothing


class Position:
    """A seat's decision. It is built from the seat's view, so no hidden card can reach it."""

    def __init__(self, view: View) -> None:
        self.view, self.seat, self.worlds = view, int(view.seat), worlds_of(view)
        deal = Deal(view._deal.cells)
        # Of the other passes, only the ends that touch this seat are known.
        passed, received = [NO_CARDS] * SEATS, [NO_CARDS] * SEATS
        if not view.passing:
            passed[self.seat] = received[(self.seat + view.pass_to) % SEATS] = view.passed
            received[self.seat] = passed[self.seat - view.pass_to] = view.received
        deal.passed, deal.received = passed, received
        self._rows = np.array(deal.cells).astype(np.int16)

    def choices(self) -> list[int]:
        """Each legal card, or each way to complete the pass, as a mask."""
        view = self.view
        size, chosen = (int(view.to_pass), to_mask(view.passed)) if view.passing else (1, 0)
        ways = itertools.combinations(cards_in(to_mask(view.legal)), size)
        return [mask_of(cards) | chosen for cards in ways]

    def play_out(
        self,
        choices: Sequence[int],
        players: tuple[Player, ...],
        hands: Array,
        keys: tuple[int, ...],
        first: int,
    ) -> Array:
        """By choice, then result, then world. `first` numbers the worlds for the players' luck."""
        step = self.view._deal.step
        moment = (self.seat, 0) if step >= PLIES else (None, step)
        schedules = _schedules(keys, self.view._game, players, *moment)
        return self._drive(*schedules, first, hands, choices, _RESULTS)

    def slips(self, player: Player, hands: Array, keys: tuple[int, ...]) -> Array:
        """For each world, how many of the cards so far `player` would have played otherwise."""
        deal = self.view._deal
        held = np.roll(hands, int(deal.leader), axis=1)
        plays = plays_of(deal, deal.step)
        held |= np.array(
            [mask_of(card for by, card in plays if by == seat) for seat in range(SEATS)]
        )
        schedules = _record_schedules(keys, self.view._game, player, deal.step)
        return self._drive(*schedules, 0, held, [0], _SLIPS)[0, 0]

    def _drive(
        self,
        shared: TrickSchedule,
        rest: TrickSchedule,
        first: int,
        hands: Array,
        choices: Sequence[int],
        rows: Array,
    ) -> Array:
        results = np.empty((len(choices) * len(rows), len(hands)), np.int16)
        worlds = lockstep.new_block(Deal.size), self._rows, first, hands
        outputs = np.array(choices, np.int64), rows, results, stop_flag.get()
        outcome = lockstep.play_options(shared.lines, rest.lines, *worlds, *outputs)
        if outcome == lockstep.STOPPED:
            raise Stopped
        if outcome != lockstep.DONE:
            raise_waiting()
            raise UnexplainedFault("A strategy made an illegal choice, but only when compiled.")
        return results.reshape(len(choices), len(rows), len(hands))
