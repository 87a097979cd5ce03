"""Small helpers for tests that step through deals."""

import random

import sim
from sim.games.cards import NUMBERS

GAMES = ["fekete-macska", "fekete-dama", "pikk-dama", "pikk-dama-trump"]
PACK = list(NUMBERS)


def shuffled(seed):
    pack = random.Random(seed).sample(PACK, 52)
    return [pack[13 * seat : 13 * seat + 13] for seat in range(4)]


def table_after(game, hands, plies, *, rules=None, player="random", seed=0):
    """A table after its pass and this many cards, and the passes made."""
    table, passes = sim.Table(game, hands, rules=rules), [[]] * 4
    if table.phase == "pass":
        passes = [table.suggest_pass(seat, player, seed) for seat in range(4)]
        table.exchange(passes)
    for _ in range(plies):
        table.play(table.suggest(player, seed))
    return table, passes


def replayed(game, hands, passes, cards, rules=None):
    """A table after these passes and cards, or None if they are not legal with these hands."""
    try:
        table = sim.Table(game, hands, rules=rules)
        if table.phase == "pass":
            table.exchange(passes)
        for card in cards:
            table.play(card)
    except sim.SimError:
        return None
    return table
