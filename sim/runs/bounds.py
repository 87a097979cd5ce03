"""What the rules allow of each measure. Intervals use it for outcomes that a sample has not met."""

import functools
import math
from collections.abc import Callable
from typing import Any

from sim.games.cards import HAND_SIZE, SEATS
from sim.games.rules import Rules, TrickRules
from sim.stats.estimates import Bounds

Weights = tuple[int, ...]  # One for each seat, or just one for a measure of the whole table.
RATE = Bounds(0, 1)
# The swings of lengths, which have no useful upper bound.
_LONG_MATCH, _LONG_GAME, _MANY_REVIVALS = 6, 30, 3


def _most_score(rules: TrickRules, weights: Weights) -> int:
    """A card or a trick goes to one seat only, so four scores cannot all be extreme at once."""

    def best(points: int) -> int:
        return max(points * weight for weight in weights)

    stakes = [rules.card_points[card] for card in rules.penalty_cards]
    stake, others = sum(stakes), sum(rules.card_points.values()) - sum(stakes)
    endings = [best(stake)]
    if rules.moon != "none":
        endings.append(best(-stake) + (stake * sum(weights) if rules.moon == "others" else 0))
    bonus = sum(max(rules.no_trick_bonus * weight, 0) for weight in weights)
    return max(endings) + best(others) + best(HAND_SIZE * rules.trick_points) + bonus


def _score(rules: TrickRules, weights: Weights = (1,)) -> Bounds:
    seats = weights + (0,) * (SEATS - len(weights))
    return Bounds(-_most_score(rules, tuple(-w for w in seats)), _most_score(rules, seats))


def _spread(rules: TrickRules) -> Bounds:
    return Bounds(0, _score(rules, (1, -1)).most)


def _longest(rules: TrickRules) -> int:
    fixed = rules.match_deals if rules.ties == "share" else None
    return min(fixed or rules.max_deals, rules.max_deals)


def _total(rules: TrickRules) -> Bounds:
    """A sum of many deals holds no greater surprise than its deals do."""
    score, deals = _score(rules), _longest(rules)
    return Bounds(score.least * deals, score.most * deals, score.most - score.least)


_OF_ONE: dict[str, Callable[[Any], Bounds]] = {
    "spread": _spread,
    "queen_trick": lambda _: Bounds(1, HAND_SIZE),
    "total": _total,
    "deals": lambda rules: Bounds(1, _longest(rules), _LONG_MATCH),
    "survivors": lambda rules: Bounds(1, rules.players),
    "turns": lambda _: Bounds(0, math.inf, _LONG_GAME),
    "draws": lambda _: Bounds(0, math.inf, _LONG_GAME),
    "revivals": lambda _: Bounds(0, math.inf, _MANY_REVIVALS),
    **dict.fromkeys(
        ("moon", "holder_takes_queen", "finished", "eliminated", "sole_winner"), lambda _: RATE
    ),
}
_SHARED_OUT = {"tricks": HAND_SIZE, "queens": 1, "moons": 1, "won": 1}  # Among the seats, at most.


@functools.lru_cache(maxsize=1024)
def bounds_of(rules: Rules, measure: str, weights: Weights = (1,)) -> Bounds:
    """Of a measure in one deal or match, or of its weighted sum over the seats."""
    if measure == "score":
        assert isinstance(rules, TrickRules)
        return _score(rules, weights)
    if measure in _SHARED_OUT:
        return Bounds(min(0, *weights), max(0, *weights)) * _SHARED_OUT[measure]
    return sum((_OF_ONE[measure](rules) * weight for weight in weights), Bounds(0, 0, 0))
