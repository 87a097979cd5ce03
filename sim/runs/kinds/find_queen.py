"""Games of Find Queen."""

import math
from collections.abc import Sequence

from sim.engine.find_queen import Pile, whole_game
from sim.engine.schedule import Schedule
from sim.engine.tricks.seating import LineUp
from sim.games.pile import FindQueenRules
from sim.runs.kinds.kind import Kind
from sim.runs.measures import Measure
from sim.runs.outputs import Column
from sim.stats.estimates import RATE, Bounds

# Lengths have no useful upper bound, so each says how far off a surprise may be.
_LENGTH, _REVIVALS = Bounds(0, math.inf, 30), Bounds(0, math.inf, 3)


class FindQueen(Kind):
    swept = "eliminated", "sole_winner", "survivors", "turns", "draws", "revivals"

    def __init__(self, rules: FindQueenRules) -> None:
        self.rules, self.seats = rules, rules.players
        self.columns = [
            Column("eliminated", Pile.eliminated, rules.players),
            Column("survivors", Pile.survivors),
            Column("turns", Pile.turns),
            Column("draws", Pile.draws),
            Column("revivals", Pile.revivals),
        ]
        self.measures = {
            "eliminated": Measure("eliminated", by_seat=True),
            "sole_winner": Measure("survivors", RATE, lambda left: left == 1),
            "turns": Measure("turns", _LENGTH),
            "draws": Measure("draws", _LENGTH),
            "revivals": Measure("revivals", _REVIVALS),
            "survivors": Measure("survivors", Bounds(1, rules.players)),
        }
        self.summary = self._listed(*self.measures)

    def schedule(self, keys: Sequence[int], players: LineUp, *, shuffled: bool) -> Schedule:
        return Schedule(Pile.traced, keys, whole_game(self.rules))
