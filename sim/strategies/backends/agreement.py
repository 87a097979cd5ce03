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
    rows, block = np.array(Deal.plays.rows[: game.shape.plies]), drivers.new_block(Deal.size)
    plays = np.zeros((len(rows), drivers.whole_vectors(DEALS)), np.int32)
    turns, stop = drivers.turns_of(len(game.rules.passing), block), stop_flag.get()
    play = drivers.play_deals(schedule.calls, block, rows, plays, stop, turns, drivers.SHUFFLED)
    return plays[:, :DEALS] if play.outcome(0, DEALS) == drivers.DONE else None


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
