"""Before a user's compiled strategy is trusted, it must play a few deals as its Python does.

The compiler leaves to plain Python all that it knows to differ. This is the net below that list.
"""

import numpy as np

from sim.compiler.record import Array
from sim.engine import drivers
from sim.engine.cancel import stop_flag
from sim.engine.schedule import Step
from sim.engine.streams import keys_of
from sim.engine.tricks.order import Needs, whole_deal
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import Chooser, TrickSchedule
from sim.engine.tricks.state import Deal
from sim.strategies.backends.python import Fault, raise_waiting

DEALS = 8
_PLAYS, _NO_ROWS = np.array(Deal.plays.rows), np.empty(0, np.int64)


def _in_mid_match(deal: Deal, game: Game) -> None:
    """Later deals get totals that rise to the target, so that a match's branches are tried too."""
    deal.round = deal.number[0] & (DEALS - 1)
    stride = (game.rules.target or 1000) // 48 or 1
    shares = [6 - (seat + deal.round) % game.seats for seat in range(game.seats)]
    deal.totals = [stride * deal.round * share for share in shares]


def _plays(player: Chooser, game: Game) -> Array | None:
    """Every card of the trial deals, or None after a fault."""
    steps = [Step(_in_mid_match, (game,)), *whole_deal(game, player.needs | Needs.HISTORY)]
    schedule = TrickSchedule(keys_of(0), game.shape, (player,) * game.seats, steps)
    plays, shuffled = np.zeros((game.shape.plies, DEALS), np.int32), np.empty((0, 0), np.int64)
    into = drivers.Destination(_PLAYS[: len(plays)], plays, _NO_ROWS, np.empty((0, DEALS), "i1"), 0)
    block, cycle, stop = drivers.new_block(Deal.size), len(game.rules.passing), stop_flag.get()
    outcome = drivers.play_deals(schedule.calls, block, 0, DEALS, cycle, shuffled, into, stop)
    return plays if outcome == drivers.DONE else None


def disagreement(compiled: Chooser, interpreted: Chooser, game: Game) -> str | None:
    """What differs, if anything. A fault of both is left to the run, which can say where it was."""
    fast, slow = _plays(compiled, game), _plays(interpreted, game)
    try:
        raise_waiting()
    except Fault as fault:
        return None if fast is None else f"fails only as Python ({str(fault).rstrip('.')})"
    if slow is None or (fast is not None and np.array_equal(fast, slow)):
        return None
    return "plays other cards compiled than as Python"
