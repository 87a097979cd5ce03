"""The house rules that `learned` has met: its house nets were trained on draws from them."""

from typing import NamedTuple

from sim.games.presets import read_trick_rules
from sim.games.rules import TrickRules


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


def within_house(rules: TrickRules) -> bool:
    """Whether these rules lie within the ranges of their game."""
    house = HOUSES[rules.game]
    usual = read_trick_rules(rules.game, {"players": rules.players}, purpose="A net")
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
