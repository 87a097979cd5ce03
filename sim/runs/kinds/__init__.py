"""The kinds of run, a file for each."""

import functools

from sim.games.pile import FindQueenRules
from sim.games.rules import Rules, TrickRules
from sim.measuring.query import Query
from sim.runs.kinds.deals import Deals, Plays
from sim.runs.kinds.find_queen import FindQueen
from sim.runs.kinds.kind import RunKind
from sim.runs.kinds.matches import Matches, Totals

_OF_DEALS = {"deals": Deals, "plays": Plays}


@functools.lru_cache(maxsize=256)
def kind_of(
    rules: Rules, unit: str = "deals", totals: Totals = None, query: Query | None = None
) -> RunKind:
    if query is not None:
        return kind_of(rules, unit, totals).with_query(query)
    if isinstance(rules, FindQueenRules):
        return FindQueen(rules)
    assert isinstance(rules, TrickRules)
    return Matches(rules, totals) if unit == "matches" else _OF_DEALS[unit](rules)
