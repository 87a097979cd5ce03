"""`exact`: the odds of Find Queen, from the start or from the middle of a game."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import Options
from sim.engine.find_queen import Pile
from sim.games.pile import FindQueenRules
from sim.games.presets import FIND_QUEEN, read_rules
from sim.runs.memory import memory_advice
from sim.stepwise.drawn import pile_after, read_drawn
from sim.studies.induction import OUTCOMES, Induction, Values
from sim.version import __version__

_MOST_HELD, _MOST_WORK = 10**8, 6 * 10**9  # 800 MB, and about half a minute.
_ADVICE = "Estimate the odds with sim.summarize or queensim run."


def _too_large(induction: Induction, most_work: int = _MOST_WORK) -> bool:
    return induction.held > _MOST_HELD or induction.work > most_work


def odds_within(rules: FindQueenRules, outcome: str, most_work: int) -> Values | None:
    """One column of `exact`, unless it takes more work than this."""
    column = OUTCOMES.index(outcome)
    induction = Induction(rules, pile_after(rules, ()), column + 1)
    return None if _too_large(induction, most_work) else induction.solve()[:, column]


def _odds(rules: FindQueenRules, pile: Pile) -> Values:
    odds = np.tile([1.0, 0.0, 0.0], (rules.players, 1))  # Of a seat that is out.
    drawer = int(pile.turn).bit_length() - 1
    seats = [seat for seat in np.roll(range(rules.players), -drawer) if int(pile.alive) >> seat & 1]
    if not pile.playing:
        odds[seats] = 0.0, len(seats) == 1, 1 / len(seats)
        return odds
    if _too_large(induction := Induction(rules, pile)):
        advice = "sim.summarize estimates the odds from the start of a game."
        raise SimError(
            f"This pile is too large for exact odds: they need {induction.work:.1e} values, "
            f"{induction.held:.1e} of them in memory at once, and the limits are "
            f"{_MOST_WORK:.0e} and {_MOST_HELD:.0e}. {advice if pile.draws else _ADVICE}"
        )
    with memory_advice(_ADVICE):
        odds[seats] = induction.solve()
    return odds


def exact(
    game: str, *, rules: Options = None, drawn: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """The exact odds of Find Queen, with a row for each seat.

    `eliminated` is the seat's chance of going out, `wins_alone` its chance of being the only one
    left, and `won` its expected share of the win, which the survivors divide equally. With `drawn`,
    every card drawn so far in order, as in "5H KS joker", they are the odds from there.
    """
    found = read_rules(game, rules)
    if not isinstance(found, FindQueenRules):
        raise SimError(
            f"Only {FIND_QUEEN} has exact odds: those of {found.game} depend on the players' "
            "decisions. Estimate them with sim.summarize or queensim run."
        )
    cards = [] if drawn is None else read_drawn(drawn)
    seats = pd.RangeIndex(found.players, name="seat")
    frame = pd.DataFrame(_odds(found, pile_after(found, cards)), seats, list(OUTCOMES))
    frame.attrs = {"game": found.game, "rules": found.options(), "version": __version__}
    frame.attrs |= {"drawn": cards} if cards else {}
    return frame
