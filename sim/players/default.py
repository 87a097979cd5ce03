"""Who plays where nobody is named: `learned`, or under rules new to it, the best of a trial."""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterable, Sequence

from sim.compiler.record import Array
from sim.games.rules import TrickRules
from sim.players.built_ins import built_in_named
from sim.players.learned.house import within_house
from sim.players.learned.player import unnamed_learned
from sim.strategies.strategy import Strategy

_YARDSTICKS, _OTHERS = ("expert", "careful"), ("lowest", "highest", "random")
# The scores of the trial's deals, by seat and deal, for these rules and seats.
Trial = Callable[[TrickRules, Sequence[Strategy]], Array]


@functools.lru_cache(maxsize=4096)
def _lead(trial: Trial, rules: TrickRules, one: Strategy, other: Strategy) -> float:
    """Half a table against the other half, in every seating, as a share of the scores' spread."""
    if one.name >= other.name:
        return 0.0 if one is other else -_lead(trial, rules, other, one)
    seats, lead, spread = range(rules.players), 0.0, 0.0
    for own in map(set, itertools.combinations(seats, rules.players // 2)):
        sides = [(one, other, 1), (other, one, -1)] if rules.players % 2 else [(one, other, 1)]
        for few, rest, sign in sides:
            scores = trial(rules, [few if seat in own else rest for seat in seats])
            lead += sign * (scores[list(own)].mean() - scores.mean())
            spread += scores.std()
    return rules.sign * lead / (spread or 1)


def best_built_in(rule_sets: Sequence[TrickRules], trial: Trial) -> Strategy:
    """The one whose worst duel goes best, among those that lose to no yardstick."""
    if not (new := [rules for rules in rule_sets if not within_house(rules)]):
        return unnamed_learned
    yardsticks = list(map(built_in_named, _YARDSTICKS))
    players = [unnamed_learned, *yardsticks, *map(built_in_named, _OTHERS)]

    def worst(player: Strategy, rivals: Iterable[Strategy], among: Sequence[TrickRules]) -> float:
        return min(_lead(trial, rules, player, rival) for rival in rivals for rules in among)

    if worst(unnamed_learned, players, new) >= 0:  # That is usual, and spares the other duels.
        return unnamed_learned

    def is_sound(player: Strategy) -> bool:
        return worst(player, yardsticks, rule_sets) >= 0

    best = max(players, key=lambda each: (is_sound(each), worst(each, players, rule_sets)))
    if not is_sound(best):  # Under a single rule set, the better yardstick always is.
        warnings.warn(
            f"No built-in player suits all these rules. {best} plays them all, and under some it "
            "is weaker than expert or careful. Name a strategy, or sweep a narrower range.",
            stacklevel=2,
        )
    return best
