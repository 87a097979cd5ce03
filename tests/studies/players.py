"""Strategies with known merits, and comparisons worked out the slow way from frames."""

import itertools

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

import sim
from sim.kit import Param, named, strategy, where

# The same strength as `random`, from other random numbers: a true null that is not a zero.
ALSO_RANDOM = "random:mistakes=1.0"
# Every trick is worth a point and nothing else counts, so high cards are plainly good or bad.
TRICKS_ONLY = {
    "trick_points": 1,
    "card_points": dict.fromkeys([rank + "H" for rank in "23456789TJQKA"] + ["QS"], 0),
}
X, Y = Param(20, 0, 100), Param(-300, -1000, 1000)


careful = named("careful")


@strategy
def dial(view, x=X, y=Y):
    """Plays carefully, but at random more often the further it is set from x=70, y=200."""
    off = abs(x - 70) / 150 + abs(y - 200) / 3000
    return where(view.chance(off), view.random_card(view.legal), careful(view))


def scores(frame, name="score"):
    return frame[[f"{name}_{seat}" for seat in range(4)]].to_numpy(float)


def six_seatings(game, a, b, size, play=sim.simulate, **options):
    """Each seating's frame, with a mask of the seats of `a`."""
    for pair in itertools.combinations(range(4), 2):
        mask = np.isin(range(4), pair)
        yield play(game, size, seats=[a if mine else b for mine in mask], **options), mask


def gaps(seatings, values=scores):
    """For each table and deal, the mean of `a` less that of `b`."""
    return np.array([values(frame) @ np.where(mask, 0.5, -0.5) for frame, mask in seatings])


def by_least_squares(values, cycle=4):
    """The mean and its error, by regression on the place in the cycle."""
    places = np.eye(cycle)[np.arange(len(values)) % cycle]
    test = OLS(np.asarray(values, float), places).fit().t_test(places.mean(axis=0))
    return pytest.approx((test.effect.item(), test.sd.item()), rel=1e-7)


def in_field(game, player, field, deals, seats=range(4), relative=False, **options):
    """For each deal, the player's mean score, less the table's if `relative`."""
    found = []
    for opponent, seat in itertools.product(field, seats):
        lineup = [player if each == seat else opponent for each in range(4)]
        played = scores(sim.simulate(game, deals, seats=lineup, **options))
        found.append(played[:, seat] - relative * played.mean(axis=1))
    return np.mean(found, axis=0)


def write_deals(path, deals, times=1, seed=0):
    """A file of shuffled deals, each so many times in a row."""
    rng, lines = np.random.default_rng(seed), []
    for _ in range(deals):
        hands = [
            ".".join(
                "".join("23456789TJQKA"[card % 13] for card in hand if card // 13 == suit)
                for suit in range(4)
            )
            for hand in rng.permutation(52).reshape(4, 13)
        ]
        lines += [f'[Deal "N:{" ".join(hands)}"]'] * times
    path.write_text("\n".join(lines))
    return path
