"""Trains the house nets of `learned`, each on rule sets drawn at random.

    python -m tests.tools.house_nets [GAME ...]

The four-seat net of a game goes on from its teacher, and the others from their neighbour in size.
"""

import dataclasses
import sys
from typing import NamedTuple

import numpy as np

from sim.games.presets import read_rules
from sim.learning.actor import Actor
from sim.learning.trainer import Trainer
from sim.players.learned.features import padded
from sim.players.learned.house import HOUSES, LOW_CARDS, MOST_MOON, MOST_SUN
from sim.players.learned.net import Net
from sim.players.learned.net_file import packed, read_net
from sim.players.learned.player import WEIGHTS
from sim.runs.playing import open_runner
from sim.runs.setup import read_setup
from tests.tools.nets import teacher_of


class Round(NamedTuple):
    seats: int
    start: int | None  # The seats of the net that it goes on from; None for the teacher.
    deals: int = 1_024_000


RULE_SETS = 24
_EACH_SIZE = [Round(4, None, 1_280_000), Round(3, 4), Round(5, 4), Round(6, 5)]
ROUNDS = {
    "fekete-macska": [*_EACH_SIZE, Round(6, 6, 2_048_000), Round(5, 5, 2_048_000)],
    "fekete-dama": _EACH_SIZE,
    "pikk-dama-trump": _EACH_SIZE,
}
BLACK_MARIA = {"card_points.AS": 7, "card_points.KS": 10}


def draw_rules(game, seats, random):
    """Most options stay as usual. A number that changes is often at an end of its range."""
    house, usual, rules = HOUSES[game], read_rules(game, {"players": seats}), {"players": seats}

    def sometimes(chance, name, values):
        if random.random() < chance:
            rules[name] = values[random.integers(len(values))]

    def within(least, most):
        return [least, most, *random.integers(least, most + 1, 2).tolist()]

    for card, (least, most) in house.card_points.items():
        sometimes(0.6 if card == "JD" else 0.25, f"card_points.{card}", within(least, most))
    sometimes(0.3, "trick_points", within(*house.trick_points))
    sometimes(0.4, "no_trick_bonus", within(*house.no_trick_bonus))
    passes = ["left", "right", "none"] + ["across"] * (seats % 2 == 0)
    sometimes(0.6, "passing", [passes, passes, passes[:2], "none"])
    sometimes(0.3, "pass_cards", [1, 2, 2, 4, 4])
    sometimes(0.25, "opening", ["two-of-clubs", "after-dealer"])
    switches = "first_trick_points hearts_must_break queen_breaks_hearts hearts_instead_of_queen"
    for name in [*switches.split(), "must_trump"]:
        sometimes(0.25, name, [not getattr(usual, name)])
    sometimes(0.3, "remove", [random.permutation(LOW_CARDS)[: len(usual.remove)].tolist()])
    sometimes(0.6, "moon", ["others", "flip", "none", "none"])
    stake = abs(read_rules(game, rules).stake)
    sometimes(0.25, "moon_points", within(stake // 2, MOST_MOON * stake))
    sometimes(0.2, "sun_points", within(stake, MOST_SUN * stake))
    return rules


def rule_sets(game, seats, random):
    """A quarter are the games' own. Hearts also gets its best-known variants."""
    games = [each for each, house in HOUSES.items() if house is HOUSES[game]]
    known = [{"card_points.JD": -10}, BLACK_MARIA] if game == "fekete-macska" else []
    for at in range(RULE_SETS):
        name = games[at // 4 % len(games)]
        if at % 4 == 0:
            yield name, {"players": seats}
        else:
            yield (
                name,
                {"players": seats} | known.pop() if known else draw_rules(name, seats, random),
            )


def rows_for(blocks, old, new):
    """For each feature at a table of `new` seats, its like at one of `old`.

    A block is its size, and the first player that has such a block; None if it stands once.
    """
    like = [0, 1, *[min(at, old - 2) for at in range(2, new - 1)], old - 1]
    rows, start = [], 0
    for size, first in blocks:
        places = [0] if first is None else [player - first for player in like[first:]]
        rows += [start + size * place + at for place in places for at in range(size)]
        start += size * (1 if first is None else old - first)
    return rows


def resized(net, rules):
    """The next player and the one before keep their weights. Those between share theirs."""
    context = [(15, None), (4, 1)] * 4 + [(4, None), (4, 1), (23, None), (3, 0), (15, None), (1, 0)]
    candidate = [(len(net.layers.summary.biases) + 39, None), (3, 1), (3, None)]
    layers = {}
    for name, blocks in {"summary": context, "joint": candidate}.items():
        layer, rows = getattr(net.layers, name), rows_for(blocks, net.rules.players, rules.players)
        weights = np.pad(layer.weights[rows], [(0, padded(len(rows)) - len(rows)), (0, 0)])
        layers[name] = layer._replace(weights=weights)
    return Net(rules, net.layers._replace(**layers), {})


def train(game, seats, before, deals):
    house, usual = HOUSES[game].name, read_rules(game, {"players": seats})
    seed = seats + 10 * (before == seats)  # A second round meets other rules and deals.
    actors = {
        read_setup(name, rules=rules, seed=seed, threads=1): Actor(f"{game}_{seed}_{at}")
        for at, (name, rules) in enumerate(rule_sets(game, seats, np.random.default_rng(seed)))
    }
    start = read_net(WEIGHTS / "house" / f"{house}-{before}.npz") if before else teacher_of(game)
    if start.rules.players != seats:
        start = resized(start, usual)
    else:  # It counts as having had two rounds under these rules, and so takes small steps.
        longest = max(actors, key=lambda setup: setup.rules.pass_cards).rules
        start = dataclasses.replace(start, rules=longest, training={"start": True})
    trainer = Trainer(actors, 1 << 50, None, start)
    with open_runner(next(iter(actors))) as runner:
        while trainer.deals < deals:
            trainer.step(runner, trainer.deals / deals)
    recipe = {"seed": seed, "start": start.digest, "deals": trainer.deals}
    net = Net(usual, trainer.layers(), recipe, house=True)
    (WEIGHTS / "house" / f"{house}-{seats}.npz").write_bytes(packed(net))
    print(f"Wrote {house}-{seats}.npz.", flush=True)


if __name__ == "__main__":
    for game in sys.argv[1:] or ROUNDS:
        for each in ROUNDS[game]:
            train(game, *each)
