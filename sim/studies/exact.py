"""The exact odds of Find Queen, by backward induction over what is left in the pile.

Cards of one kind are alike, so a position is a few counts: the cards left of each kind, the
players left, the draws owed and whether the drawer is doomed. Its value gives each player's
outcomes, counted round the table from the drawer. Every draw either uses up a card or pays off a
draw, so positions can be valued from the empty pile up.
"""

import itertools

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.common.errors import SimError
from sim.common.inputs import Options
from sim.compiler.jit import compiled, inlined
from sim.games.pile import MORE_DRAWS, FindQueenRules
from sim.games.presets import FIND_QUEEN, read_rules
from sim.version import __version__

Values = NDArray[np.float64]
Counts = NDArray[np.int64]

_OUTCOMES = ("eliminated", "wins_alone", "won")
_ELIMINATED, _WINS_ALONE, _WON = range(3)
# The kinds that add draws and never return. The joker must come first.
_KINDS = ("joker", "8S", "9H", "king", "jack")
_SPARE_DRAWS = MORE_DRAWS["queen"]


@inlined
def _add(
    value: Values, chance: float, pile: Values, queens: int, alive: int, doomed: int, owed: int
) -> None:
    """Add `chance` times the value of the position after a draw, ending the turn if it is paid."""
    left = alive - doomed
    if owed == 0 and doomed:
        value[0, _ELIMINATED] += chance
    for player in range(0 if owed else doomed, alive):
        if owed == 0 and queens == 0:
            value[player, _WINS_ALONE] += chance * (left == 1)
            value[player, _WON] += chance / left
            continue
        for outcome in range(len(_OUTCOMES)):
            if owed:
                later = pile[queens, alive, doomed, owed, player, outcome]
            else:
                later = pile[queens, left, 0, 1, (player or alive) - 1, outcome]
            value[player, outcome] += chance * later


@compiled
def _value_pile(
    values: Values, index: int, cards: Counts, most_owed: int, returned: int, saves: bool
) -> None:
    """Value every position with these cards in the pile, beside any number of queens.

    `cards` has a row for each kind held: how many, the draws that one adds, and the pile it leaves.
    """
    pile, others = values[index], 0
    for kind in range(len(cards)):
        others += cards[kind, 0]
    all_queens, players = pile.shape[0] - 1, pile.shape[1] - 1
    deadly = players - 1
    # The queen that dooms a player may yet return, so it is not spent.
    for unspent in range(all_queens + 1):
        spares_drawn = all_queens - max(unspent, deadly)
        for alive in range(min(unspent, deadly) + 1, players + 1):
            for owed in range(most_owed + spares_drawn * (_SPARE_DRAWS - 1)):  # After this draw.
                for doomed in range(2 if 0 < unspent <= deadly else 1):
                    queens = unspent - doomed
                    value = pile[queens, alive, doomed, owed + 1]
                    value.fill(0.0)
                    if others + queens == 0:  # Draws owed to an empty pile lapse.
                        _add(value, 1.0, pile, 0, alive, doomed, 0)
                        continue
                    each = 1 / (others + queens)
                    for kind in range(len(cards)):
                        chance, then = cards[kind, 0] * each, values[cards[kind, 2]]
                        _add(value, chance, then, queens, alive, doomed, owed + cards[kind, 1])
                    if queens > deadly:
                        left, fate, due = queens - 1, 0, owed + _SPARE_DRAWS
                    elif doomed:
                        left, fate, due = queens - 1 + returned, 0 if saves else 1, owed
                    else:
                        left, fate, due = queens - 1, 1, owed
                    if queens:
                        _add(value, queens * each, pile, left, alive, fate, due)


def _odds(rules: FindQueenRules) -> Values:
    # Any joker is the first until one is drawn; from then on the rest are blanks.
    later_jokers = max(rules.jokers - 1, 0)
    full = rules.pile | {"joker": min(rules.jokers, 1)}
    mixes = list(itertools.product(*(range(full[kind] + 1) for kind in _KINDS)))
    numbers = {mix: number for number, mix in enumerate(mixes)}

    def index(blanks: int, mix: tuple[int, ...]) -> int:
        return blanks % 2 * len(mixes) + numbers[mix]  # Two counts of blanks are kept at a time.

    def most_owed(mix: tuple[int, ...]) -> int:
        held = zip(_KINDS, mix, strict=True)
        return 1 + sum((full[kind] - count) * (MORE_DRAWS[kind] - 1) for kind, count in held)

    owed = most_owed(mixes[0]) + rules.spare_queens * (_SPARE_DRAWS - 1)
    position = (2 * len(mixes), full["queen"] + 1, rules.players + 1, 2, owed + 1)
    values = np.zeros((*position, rules.players, len(_OUTCOMES)))
    revival = rules.queens_returned, rules.revival != "none"
    for blanks, mix in itertools.product(range(full["blank"] + later_jokers + 1), mixes):
        unseen_jokers = later_jokers * mix[0]
        if blanks < unseen_jokers:
            continue
        cards = [(blanks - unseen_jokers, 0, index(blanks - 1, mix))]
        for at, kind in enumerate(_KINDS):
            if mix[at]:
                fewer = (*mix[:at], mix[at] - 1, *mix[at + 1 :])
                count = rules.jokers if kind == "joker" else mix[at]
                cards.append((count, MORE_DRAWS[kind], index(blanks, fewer)))
        _value_pile(values, index(blanks, mix), np.array(cards, np.int64), most_owed(mix), *revival)
    return values[index(blanks, mix), full["queen"], rules.players, 0, 1].copy()


def exact(game: str, *, rules: Options = None) -> pd.DataFrame:
    """The exact odds of Find Queen, with a row for each seat.

    `eliminated` is the seat's chance of going out, `wins_alone` its chance of being the only one
    left, and `won` its expected share of the win, which the survivors divide equally.
    """
    found = read_rules(game, rules)
    if not isinstance(found, FindQueenRules):
        raise SimError(
            f"Only {FIND_QUEEN} has exact odds: those of {found.game} depend on the players' "
            "decisions. Estimate them with sim.summarize or queensim run."
        )
    seats = pd.RangeIndex(found.players, name="seat")
    frame = pd.DataFrame(_odds(found), index=seats, columns=list(_OUTCOMES))
    frame.attrs = {"game": found.game, "rules": found.options(), "version": __version__}
    return frame
