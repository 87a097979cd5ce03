"""Distils the small nets that `learned` plays by under the games' own rules.

    python -m tests.tools.distil [GAME ...]

The teacher plays, and the student learns to give each candidate the teacher's chance. It loses its
least useful features on the way, and learns to choose a whole pass at one look.
"""

import sys
from typing import NamedTuple

import numba
import numpy as np

from sim.compiler.matrices import aligned
from sim.compiler.matrices.byte_layers import MOST_UNITS, STEP
from sim.games.presets import TRICK_GAMES
from sim.learning.actor import free_actor
from sim.learning.buffer import CHOSEN, OPTIONS, RolloutBuffer
from sim.learning.gradients import (
    DEALS_AT_ONCE,
    Backpropagation,
    LossSettings,
    Means,
    Weights,
    in_use,
)
from sim.learning.rounding import rounded
from sim.learning.soap import Soap
from sim.players.learned.features import FLAG, constants_of, sizes_of
from sim.players.learned.net import Net
from sim.players.learned.net_file import packed
from sim.players.learned.player import WEIGHTS
from sim.runs.job import make_job
from tests.tools.nets import teacher_of

TO_PASS = 4 * (15 + 3 * 4) + 1  # The place of the feature that is 4 × the cards still to choose.
FIRST_DEAL = 1 << 50


class Recipe(NamedTuple):
    widths: tuple[int, int, int] = (64, 32, 16)
    inputs: tuple[int, int] = (96, 32)  # The features that are kept: of a context, of a candidate.
    steps: int = 16_000
    batch: int = 64  # Deals.
    rate: float = 0.012
    softness: float = 0.35  # Times the teacher's logits.
    reverse: float = 0.6  # The share of the reverse divergence, after a third of the steps.


# Hearts is played most, so its net is the smallest and learns longest.
RECIPES = dict.fromkeys(TRICK_GAMES, Recipe()) | {
    "fekete-macska": Recipe(widths=(32, 32, 16), steps=45_000)
}


@numba.njit(fastmath=True)
def deltas_of(logits, targets, steps, picks, reverse):
    """The gradient of a mix of both Kullback–Leibler divergences. `targets` are logits too.

    One look at a pass must also rank the later picks, among the cards that are left.
    """
    deltas, starts = np.zeros_like(logits), np.cumsum(steps[:, OPTIONS]) - steps[:, OPTIONS]
    places, own, wanted, gaps = np.zeros(32, np.int64), np.zeros(32), np.zeros(32), np.zeros(32)
    for step in range(len(steps)):
        best = -1e9
        for at in range(steps[step, OPTIONS]):
            places[at], best = starts[step] + at, max(best, logits[starts[step] + at])
        for later in range(step, step + picks[step]):
            left, own_sum, wanted_sum, mean_gap = range(steps[later, OPTIONS]), 1e-300, 0.0, 0.0
            for at in left:
                logit, target = logits[places[at]] - best, targets[starts[later] + at]
                own[at], wanted[at], gaps[at] = np.exp(logit), np.exp(target), logit - target
                own_sum, wanted_sum = own_sum + own[at], wanted_sum + wanted[at]
                mean_gap += own[at] * gaps[at]
            for at in left:
                chance = own[at] / own_sum
                forward = chance - wanted[at] / wanted_sum
                backward = chance * (gaps[at] - mean_gap / own_sum)
                deltas[places[at]] += (1 - reverse) * forward + reverse * backward
            for at in range(steps[later, CHOSEN], steps[later, OPTIONS]):
                places[at] = places[at + 1]
    return deltas


def prune_one(layer, optimizer, kept):
    """Drop the input that costs least once the others make up for it (Hassibi and Stork 1993)."""
    inputs, units = (each.astype(float) for each in optimizer.covariances)
    places = np.flatnonzero(kept)
    inputs = inputs[np.ix_(places, places)]
    inverse = np.linalg.inv(inputs + 1e-4 * inputs.diagonal().mean() * np.eye(len(places)))
    rows = layer[places]
    worst = (((rows @ units) * rows).sum(axis=1) / inverse.diagonal()).argmin()
    layer[places] -= np.outer(inverse[worst] / inverse[worst, worst], rows[worst])
    kept[places[worst]] = False


class Student:
    def __init__(self, game, recipe, buffer):
        (context, candidate), (summary, joint, mixed) = sizes_of(game), recipe.widths
        sizes = [(context, summary), (summary, joint), (candidate, joint), (joint, mixed)]
        random, self.recipe = np.random.default_rng(1), recipe
        layers = [
            aligned(random.normal(0, rows**-0.5, (rows + 1, width)).astype(np.float32))
            for rows, width in [*sizes, (mixed, STEP)]
        ]
        self.weights = Weights(*layers, *[layers[-1]] * 3)  # It has no critic.
        self.optimizers = Weights(*map(Soap, layers), *[None] * 3)
        self.means = Means(
            in_use(buffer.contexts, buffer.decisions).mean(axis=0, dtype=np.float32),
            None,
            in_use(buffer.candidates, buffer.options).mean(axis=0, dtype=np.float32),
        )
        self.kept = {
            name: np.pad([fixed is None for fixed in constants], (0, size + 1 - len(constants)))
            for name, constants, size in zip(
                ("summary", "own"), constants_of(game), sizes_of(game), strict=True
            )
        }
        self.at_first = [kept.sum() for kept in self.kept.values()]
        self.peaks = np.ones((3, MOST_UNITS), np.float32)
        self.clear_unused(self.weights)

    def clear_unused(self, weights):
        weights.worth[:, 1:] = 0
        for name, kept in self.kept.items():
            getattr(weights, name)[:-1][~kept[:-1]] = 0

    def gradient(self, buffer, done):
        recipe, weights = self.recipe, self.weights
        gradient = Weights(*(aligned(np.zeros_like(each)) for each in weights))
        transposed = Weights(*(aligned(each[:-1].T) for each in weights))
        passes = Backpropagation(
            weights, transposed, gradient, LossSettings(self.means, FLAG, *[0] * 4)
        )
        peaks = np.zeros_like(self.peaks)
        for first in range(0, recipe.batch, DEALS_AT_ONCE):
            part = buffer.of_deals(first, DEALS_AT_ONCE)
            steps = in_use(part.steps, part.decisions)
            picks = in_use(part.contexts[:, :, TO_PASS], part.decisions) // 4
            picks = picks.clip(1).astype(np.int64)
            targets = np.float32(recipe.softness) * np.log(in_use(part.chances, part.options))
            outputs = passes.policy_forward(part, steps)
            reverse = recipe.reverse * (done > 1 / 3)
            outputs[:, 0] = deltas_of(outputs[:, 0].copy(), targets, steps, picks, reverse)
            passes.policy_backward(steps, outputs)
        for row, units in zip(peaks, passes.activations, strict=True):
            row[: units.shape[1]] = units.max(axis=0)
        self.peaks += (1.1 * peaks - self.peaks) / 50
        return gradient

    def step(self, buffer, done):
        gradient = self.gradient(buffer, done)
        self.clear_unused(gradient)
        rate = self.recipe.rate * min(100 * done + 0.01, 1.005 - done)
        for optimizer, part in zip(self.optimizers[:5], gradient, strict=False):
            optimizer.step(part, rate)
        pruned = np.clip((done - 0.2) / 0.3, 0, 1)
        for (name, kept), most, least in zip(
            self.kept.items(), self.at_first, self.recipe.inputs, strict=True
        ):
            if kept.sum() > max(round(most + pruned * (least - most)), least):
                prune_one(getattr(self.weights, name), getattr(self.optimizers, name), kept)
        self.clear_unused(self.weights)


def distil(game, recipe):
    teacher, job = teacher_of(game), make_job(game, seats="random", seed=1)
    buffer, student = RolloutBuffer.empty(job.game, recipe.batch), None
    with free_actor() as actor:
        actor.explore_with(teacher.layers, job.game, buffer, unlikely=0)
        job = job.of(job, [actor.explorer] * job.game.seats)
        for step in range(recipe.steps):
            buffer.decisions[:] = buffer.options[:] = 0
            job.play(FIRST_DEAL + step * recipe.batch, recipe.batch)
            student = student or Student(job.game, recipe, buffer)
            student.step(buffer, step / recipe.steps)
    layers = rounded(student.weights, student.means.context, student.means.candidate, student.peaks)
    # A training that goes on from it must be as careful as one from its teacher.
    training = teacher.training | {"teacher": teacher.digest, "recipe": recipe._asdict()}
    return Net(job.rules, layers, training, whole_pass=True)


if __name__ == "__main__":
    for game in sys.argv[1:] or RECIPES:
        (WEIGHTS / f"{game}.npz").write_bytes(packed(distil(game, RECIPES[game])))
        print(f"Wrote {game}.npz.", flush=True)
