"""Holds a strategy to a speed, and to the cards that it plays as plain Python."""

import re
import warnings

import sim
from sim.kit import explain, strategy


def speed_of(player, game="hearts", part="play", rules=None):
    return re.search(rf"{part}: (\w+)", explain(player, game, rules=rules))[1]


def check(function, speed, game="hearts", passes=None, deals=40, rules=None):
    fast, slow = (strategy(name="a", passes=passes, compile=c)(function) for c in (True, False))
    assert speed_of(fast, game, rules=rules) == speed, explain(fast, game, rules=rules)
    with warnings.catch_warnings(action="ignore"):
        one, other = (sim.plays(game, deals, seats=s, rules=rules, seed=3) for s in (fast, slow))
    assert one.equals(other)
    return fast
