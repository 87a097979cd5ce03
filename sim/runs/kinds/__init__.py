"""The kinds of run, a file for each."""

import functools

from sim.games.rules import FindQueenRules, Rules, TrickRules
from sim.runs.kinds.deals import Deals, Plays
from sim.runs.kinds.find_queen import FindQueen
from sim.runs.kinds.kind import Kind
from sim.runs.kinds.matches import Matches

_OF_TRICKS = {"deals": Deals, "plays": Plays, "matches": Matches}


@functools.lru_cache(maxsize=256)
def kind_of(rules: Rules, unit: str = "deals") -> Kind:
    if isinstance(rules, FindQueenRules):
        return FindQueen(rules)
    assert isinstance(rules, TrickRules)
    return _OF_TRICKS[unit](rules)
