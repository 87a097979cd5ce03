"""Which rules a net has met. The house nets of `learned` were trained on draws from ranges."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from sim.games.cards import USUAL
from sim.games.presets import read_trick_rules
from sim.games.rules import MATCH_OPTIONS, SweptRules, TrickRules
from sim.players.learned.net import Net


class House(NamedTuple):
    """The least and the most of each number that varied. All switches, passes and moons did too."""

    name: str  # Of its nets' files.
    card_points: dict[str, tuple[int, int]]
    trick_points: tuple[int, int]
    no_trick_bonus: tuple[int, int]


_HEARTS = House(
    "hearts",
    {"JD": (-10, 0), "TD": (-10, 0), "QH": (1, 13), "QS": (5, 26), "KS": (0, 10), "AS": (0, 10)},
    trick_points=(0, 0),
    no_trick_bonus=(-10, 0),
)
_DAMA = House(
    "dama",
    {"JD": (-10, 40), "QS": (-52, -13), "KS": (-20, 10), "AS": (-20, 10)},
    trick_points=(5, 15),
    no_trick_bonus=(0, 50),
)
_TRUMP = House(
    "trump", {"JD": (-10, 30), "QS": (-75, -25)}, trick_points=(0, 0), no_trick_bonus=(0, 30)
)
HOUSES = {
    "fekete-macska": _HEARTS,
    "fekete-dama": _DAMA,
    "pikk-dama": _DAMA,
    "pikk-dama-trump": _TRUMP,
}
LOW_CARDS = ("2C", "3C", "4C", "2D", "3D", "4D")  # Those that may be out of the pack.
MOST_MOON, MOST_SUN = 2, 4  # Times the penalty cards.


class WatchedPassRules(TrickRules):
    """Rules under which every net passes one card at a time, since a what-if looks at each."""


@functools.cache
def usual_rules(game: str, players: int) -> TrickRules:
    return read_trick_rules(game, {"players": players}, purpose="A net")


def plays_alike(trained: TrickRules, rules: TrickRules) -> bool:
    """Whether every deal under these rules is one that could arise under the trained ones."""
    ignored = {*MATCH_OPTIONS, "game", "passing", "direction"}
    passes = [{*map(each.pass_offset, each.passing)} for each in (rules, trained)]
    same = trained.model_dump(exclude=ignored) == rules.model_dump(exclude=ignored)
    return same and passes[0] <= passes[1]


def has_specialist(rules: TrickRules) -> bool:
    """Whether the small net of a game's own rules plays, and not a house net."""
    swept = isinstance(rules, SweptRules)
    return not swept and plays_alike(usual_rules(rules.game, USUAL.seats), rules)


def with_one_net(compared: Sequence[TrickRules]) -> list[TrickRules]:
    """The same rules, such that one net plays all those of a table size.

    Else the change of net would pass for the effect of a rule.
    """
    house_sizes = {rules.players for rules in compared if not has_specialist(rules)}
    return [
        SweptRules.model_construct(**dict(rules))
        if rules.players in house_sizes and has_specialist(rules)
        else rules
        for rules in compared
    ]


def knows(net: Net, rules: TrickRules) -> bool:
    """Whether the net has met such rules in its training."""
    if not net.house:
        return plays_alike(net.rules, rules)
    same_game = HOUSES[net.rules.game] is HOUSES[rules.game]
    return same_game and net.rules.players == rules.players and within_house(rules)


def within_house(rules: TrickRules) -> bool:
    """Whether these rules lie within the ranges of their game."""
    house = HOUSES[rules.game]
    usual = usual_rules(rules.game, rules.players)
    numbers = [
        (rules.trick_points, house.trick_points),
        (rules.no_trick_bonus, house.no_trick_bonus),
        (abs(rules.moon_stake()), (0, MOST_MOON * abs(rules.stake))),
        (abs(rules.moon_stake(sun=True)), (0, MOST_SUN * abs(rules.stake))),
    ]
    for card in rules.card_points:
        fixed = usual.card_points.get(card, 0)
        numbers.append((rules.card_points[card], house.card_points.get(card, (fixed, fixed))))
    return (
        (rules.goal, rules.trump, rules.shape.hand) == (usual.goal, usual.trump, usual.shape.hand)
        and set(rules.remove) <= set(LOW_CARDS)
        and all(least <= number <= most for number, (least, most) in numbers)
    )
