"""`make fit`: improves `expert`'s weights for each game, and writes its `fitted.toml` anew.

Each step nudges all the weights at random, plays the nudge and its opposite on the same deals, and
moves towards the better (SPSA). That takes a great many small trials, for which `sim.tune` spends
most of its time in seating the candidates. Here the tables stay, and only their weights change.
It starts from the present weights. Raise the versions of `expert` and `search` with the file.
"""

import itertools
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sim.players.expert
from sim.engine.tricks.scoring import game_of
from sim.engine.tricks.seating import PARAMS_AT, SEATS_AT
from sim.games.presets import TRICK_GAMES, read_rules
from sim.kit import named
from sim.players.expert.params import PARAMS
from sim.runs.job import make_job
from sim.strategies.backends.select import idle_parameters
from sim.strategies.strategy import values_of

FITTED = Path(sim.players.expert.__file__).with_name("fitted.toml")
ITSELF, DEALS = "itself", 256
CHEAP = (ITSELF, "careful", ITSELF, ITSELF, "careful:mistakes=0.3")
RIVAL = named("expert:lead_trump=-120")  # Equal weights would share one set of constants.
LOW, HIGH = np.array([(each.low, each.high) for each in PARAMS.values()], float).T


class Round(NamedTuple):
    steps: int
    nudge: float  # As a share of each weight's range.
    rate: float  # The usual move, as a share of the nudge.
    field: tuple[str, ...]  # A step is against each in turn.


ROUNDS = [
    Round(10_000, 0.08, 0.04, CHEAP),
    Round(36_000, 0.05, 0.015, CHEAP),
    Round(6_000, 0.04, 0.01, (*CHEAP, "learned", "learned", "learned")),
]


class Tables:
    """Two seats against two, in each of the six seatings."""

    def __init__(self, game, rival, seed):
        mine, self.itself = named("expert"), rival == ITSELF
        rival = RIVAL if self.itself else rival
        self.jobs = {
            pair: make_job(game, seats=[mine if s in pair else rival for s in range(4)], seed=seed)
            for pair in itertools.combinations(range(4), 2)
        }
        self.pairs, self.spread = itertools.cycle(self.jobs), None
        self.outputs = self.jobs[0, 1].kind.layout.empty(DEALS)

    def _lead(self, pair, first, ours, theirs):
        job, bits = self.jobs[pair], sum(1 << seat for seat in pair)
        for constants in job.compile().constants:
            if (mine := constants[SEATS_AT] == bits) or self.itself:
                constants[PARAMS_AT:] = ours if mine else theirs
        played = job.play(first, DEALS, self.outputs).named()
        scores = [int(played[f"score_{seat}"].sum()) for seat in range(4)]
        return job.rules.sign * (2 * (scores[pair[0]] + scores[pair[1]]) - sum(scores))

    def verdict(self, first, one, other):
        """How much better the first weights did, in units of the usual difference."""
        pair = next(self.pairs)
        gain = self._lead(pair, first, one, other) - self._lead(pair, first, other, one)
        self.spread = 0.98 * (self.spread or gain**2 + 1) + 0.02 * gain**2
        return gain / self.spread**0.5


def _free(game):
    """The weights that act in this game."""
    idle = idle_parameters(named("expert"), game_of(read_rules(game)))
    return [name for name in PARAMS if name not in idle]


def play_round(game, weights, plan, seed):
    """The mean of the weights over the round's second half."""
    free = np.isin(list(PARAMS), _free(game))
    tables = {rival: Tables(game, rival, seed) for rival in dict.fromkeys(plan.field)}
    size = free * np.maximum(plan.nudge * (HIGH - LOW), 0.6)
    at, total = np.array([weights[name] for name in PARAMS], float), 0
    chance, half = np.random.default_rng(seed), plan.steps // 2
    for step, rival in zip(range(plan.steps), itertools.cycle(plan.field)):
        nudge = np.copysign(size, chance.random(len(at)) - 0.5)
        tried = (np.rint(at + way * nudge).clip(LOW, HIGH) for way in (1, -1))
        at = (at + plan.rate * tables[rival].verdict(step * DEALS, *tried) * nudge).clip(LOW, HIGH)
        total += at * (step >= plan.steps - half)
    return dict(zip(PARAMS, np.rint(total / half).astype(int).tolist(), strict=True))


def write(game, weights):
    own = {name: weights[name] for name in _free(game)}
    fitted = tomllib.loads(FITTED.read_text("utf-8")) | {game: own}
    lines = ["# Written by `make fit`. A parameter that a game lacks keeps its default."]
    for name in filter(fitted.__contains__, TRICK_GAMES):
        lines += ["", f"[{name}]", *(f"{key} = {n}" for key, n in fitted[name].items())]
    FITTED.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    for game in sys.argv[1:] or TRICK_GAMES:
        weights = values_of(named("expert"), game)
        for seed, plan in enumerate(ROUNDS):
            weights = play_round(game, weights, plan, seed)
            print(f"{game}: round {seed + 1} of {len(ROUNDS)}", flush=True)
        write(game, weights)
