"""Games of Find Queen."""

import math
from collections.abc import Sequence

from sim.engine.find_queen import Pile, whole_game
from sim.engine.schedule import Schedule
from sim.engine.tricks.seating import LineUp
from sim.games.pile import FindQueenRules
from sim.measuring.swings import LENGTH_SWING, REVIVALS_SWING
from sim.runs.kinds.kind import RunKind
from sim.runs.measures import Measure
from sim.runs.outputs import Column, Counts
from sim.stats.estimates import RATE, Bounds


class FindQueen(RunKind):
    swept = "eliminated", "sole_winner", "survivors", "turns", "draws", "revivals"

    def __init__(self, rules: FindQueenRules) -> None:
        self.rules, self.seats = rules, rules.players
        length = Bounds(0, math.inf, LENGTH_SWING * rules.decks)
        revivals = Bounds(0, math.inf, REVIVALS_SWING * rules.decks)
        self.columns = [
            Column("eliminated", Pile.eliminated, rules.players),
            Counts("survivors", Pile.survivors),
            Counts("turns", Pile.turns),
            Counts("draws", Pile.draws),
            Counts("revivals", Pile.revivals),
        ]
        self.measures = {
            "eliminated": Measure("eliminated", by_seat=True),
            "sole_winner": Measure("survivors", RATE, lambda left: left == 1),
            "turns": Measure("turns", length),
            "draws": Measure("draws", length),
            "revivals": Measure("revivals", revivals),
            "survivors": Measure("survivors", Bounds(1, rules.players)),
        }
        self.summary = self._listed(*self.measures)

    def schedule(
        self, keys: Sequence[int], players: LineUp, *, shuffled: bool, fuse: bool
    ) -> Schedule:
        assert isinstance(self.rules, FindQueenRules)
        answering = (each.step for each in self.queries)
        steps = [*whole_game(self.rules, self.reads), *answering]
        return Schedule(Pile.traced, keys, steps, paired=fuse)
