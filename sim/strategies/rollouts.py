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
from sim.engine.stopping import Stopped, stop_flag
from sim.errors import SimError
from sim.games.cards import SEATS, cards_in, mask_of
from sim.strategies.interpreted import raise_waiting
from sim.strategies.view import View
from sim.strategies.worlds import worlds_of

QUEEN_TAKER, SHOOTER = SEATS, SEATS + 1  # In the results, after the four scores.
_RESULTS = np.array([*Deal.scores.rows, Deal.queen_taker.row, Deal.shooter.row])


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
        shared, rest = _schedules(keys, self.view._game, players, *moment)
        results = np.empty((len(choices) * len(_RESULTS), len(hands)), np.int16)
        block = lockstep.new_block(Deal.size)
        worlds = block, self._rows, first, hands, np.array(choices, np.int64)
        outcome = lockstep.play_options(
            shared.lines, rest.lines, *worlds, _RESULTS, results, stop_flag.get()
        )
        if outcome == lockstep.STOPPED:
            raise Stopped
        if outcome != lockstep.DONE:
            raise_waiting()
            raise UnexplainedFault("A strategy made an illegal choice, but only when compiled.")
        return results.reshape(len(choices), len(_RESULTS), len(hands))
