"""`exact`: the odds of Find Queen, from the start or from the middle of a game."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import Options
from sim.engine.find_queen import Pile
from sim.games.pile import FindQueenRules
from sim.games.presets import FIND_QUEEN, read_rules
from sim.stepwise.drawn import pile_after, read_drawn
from sim.studies.induction import OUTCOMES, Induction, Values
from sim.version import __version__

_MOST_HELD, _MOST_WORK = 10**8, 3 * 10**9  # 800 MB, and about half a minute.
_ADVICE = "sim.summarize and queensim run estimate the odds from the start, with any pile."


def solver(
    rules: FindQueenRules, outcome: str, pile: Pile | None = None, most_work: int = _MOST_WORK
) -> Induction:
    """For the outcomes up to this one. Refuses at once a pile that is too large."""
    found = Induction(rules, pile or pile_after(rules, ()), OUTCOMES.index(outcome) + 1)
    if found.held > _MOST_HELD or found.work > most_work:
        raise SimError(
            f"This pile is too large for exact odds: they take {found.work / 1e9:,.1f} billion "
            f"values and {8 * found.held / 1e9:,.1f} GB of memory, and the limits are "
            f"{most_work / 1e9:g} billion and {8 * _MOST_HELD / 1e9:g} GB. {_ADVICE}"
        )
    return found


def _odds(rules: FindQueenRules, pile: Pile) -> Values:
    odds = np.tile([1.0, 0.0, 0.0], (rules.players, 1))  # Of a seat that is out.
    drawer = int(pile.turn).bit_length() - 1
    seats = [
        seat for seat in np.roll(range(rules.players), -drawer) if (int(pile.alive) >> seat) & 1
    ]
    if not pile.playing:
        odds[seats] = 0.0, len(seats) == 1, 1 / len(seats)
        return odds
    try:
        odds[seats] = solver(rules, OUTCOMES[-1], pile).solve()
    except MemoryError:
        raise SimError(f"The exact odds do not fit in this process's memory. {_ADVICE}") from None
    return odds


def exact(
    game: str, *, rules: Options = None, drawn: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """Work out the exact odds of Find Queen, without sampling.

    - `game`: "find-queen".
    - `rules`: changes to its options, such as `{"players": 5}`.
    - `drawn`: every card drawn so far, in order, as in "5H KS joker", for the odds from there.

    The frame is indexed by `seat`, from 0. `eliminated` is the seat's chance of going out,
    `wins_alone` its chance of being the only one left, and `won` its expected share of the win,
    which the survivors divide equally.

    >>> sim.exact("find-queen").round(3)
          eliminated  wins_alone    won
    seat
    0          0.716       0.211  0.247
    1          0.715       0.212  0.248
    2          0.711       0.214  0.251
    3          0.708       0.217  0.254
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
    frame.attrs |= {"drawn": cards}
    return frame
