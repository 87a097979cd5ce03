"""The compiled gradients against finite differences of a loss written out in NumPy."""

import dataclasses

import numpy as np
import pytest

from sim.learning import critic_input
from sim.learning.actor import free_actor
from sim.learning.buffer import CHOSEN, OPTIONS, SCORES, SEAT, RolloutBuffer
from sim.learning.gradients import Backpropagation, LossSettings, Means, Weights
from sim.learning.rounding import restore, rounded
from sim.learning.soap import Soap
from sim.players.learned.features import FLAG, sizes_of
from sim.runs.job import make_job

DEALS, DECAYS, POINT, SPREAD, BONUS = 4, (0.7, 0.9), -0.1, 0.8, 0.2


def random_weights(game, chance):
    (context, candidate), critic = sizes_of(game), critic_input.size_of(game)
    sizes = [(context, 64), (64, 32), (candidate, 32), (32, 32), (32, 16)]
    sizes += [(critic, 48), (48, 32), (32, 16)]
    weights = Weights(*(chance.normal(0, 1.5 / m**0.5, (m + 1, n)).astype("f") for m, n in sizes))
    weights.worth[:, 1:] = weights.critic_last[:, game.seats :] = weights.own[-1] = 0
    return weights


def layer(inputs, weights):
    return inputs @ weights[:-1] + weights[-1]


@dataclasses.dataclass
class Practice:
    """Some deals as a random net played and noted them."""

    seats: int

    def __post_init__(self):
        job, self.chance = (
            make_job("hearts", rules={"players": self.seats}, seed=3),
            np.random.default_rng(1),
        )
        self.weights, self.buffer = (
            random_weights(job.game, self.chance),
            RolloutBuffer.empty(job.game, DEALS),
        )
        sizes = (each.shape[2] for each in self.buffer[3:6])
        self.centres = Means(*(self.chance.uniform(0, 6, size).astype("f") for size in sizes))
        self.layers = rounded(self.weights, *self.centres[::2], np.full((3, 64), 8.0))
        with free_actor() as actor:
            actor.explore_with(self.layers, job.game, self.buffer)
            played = dataclasses.replace(job, seats=(actor.explorer,) * self.seats).play(0, DEALS)
        self.scores = played.frame(0).filter(like="score").to_numpy(float, copy=True)

    def deal(self, at):
        buffer = self.buffer
        size, options = buffer.decisions[at], buffer.options[at]
        noted = (
            buffer.contexts[at, :size],
            buffer.critic_inputs[at, :size],
            buffer.candidates[at, :options],
        )
        inputs = [
            (each - centre.astype(float)) / FLAG
            for each, centre in zip(noted, self.centres, strict=True)
        ]
        return buffer.steps[at, :size], *inputs, buffer.sample_weights[at, :options]

    def logits(self, weights, at):
        steps, contexts, _, cards, _ = self.deal(at)
        shared = layer(layer(contexts, weights.summary).clip(0), weights.shared)
        joint = (shared.repeat(steps[:, OPTIONS], axis=0) + cards @ weights.own[:-1]).clip(0)
        return layer(layer(joint, weights.mixed).clip(0), weights.worth)[:, 0]

    def values(self, weights, at):
        """What the critic expects each seat to gain in all, before each decision and at the end."""
        steps, _, seen, _, _ = self.deal(at)
        units = layer(layer(seen, weights.critic_first).clip(0), weights.critic_second).clip(0)
        so_far = steps[:, SCORES : SCORES + self.seats]
        gained = POINT * (so_far - so_far.mean(axis=1, keepdims=True))
        from_chooser = gained + layer(units, weights.critic_last)[:, : self.seats]
        by_seat = [np.roll(*each) for each in zip(from_chooser, steps[:, SEAT], strict=True)]
        return np.array([*by_seat, POINT * (self.scores[at] - self.scores[at].mean())])

    def loss(self, weights):
        total = 0.0
        for at in range(DEALS):
            steps, *_, sample_weights = self.deal(at)
            fixed = self.values(self.weights, at)  # Advantages and targets are not differentiated.
            ahead = np.subtract.outer(*[np.arange(len(steps))] * 2).T
            gains, errors = (np.triu(d ** ahead.clip(0)) @ np.diff(fixed, axis=0) for d in DECAYS)
            total += np.square(self.values(weights, at)[:-1] - fixed[:-1] - errors).sum() / 2
            ends = steps[:, OPTIONS].cumsum()[:-1]
            split = np.split(self.logits(weights, at), ends), np.split(sample_weights, ends)
            for step, gain, logits, times in zip(steps, gains, *split, strict=True):
                logs = logits - np.log(times @ np.exp(logits))
                total -= gain[step[SEAT]] / SPREAD * logs[step[CHOSEN]]
                total += BONUS * (times * np.exp(logs)) @ logs
        return total


@pytest.fixture(scope="module", params=[3, 4])
def practice(request):
    return Practice(request.param)


def test_each_layers_gradient_is_the_slope_of_the_loss(practice):
    weights = practice.weights
    found = Weights(*map(np.zeros_like, weights))
    transposed = Weights(*(each[:-1].T.copy() for each in weights))
    settings = LossSettings(practice.centres, FLAG, POINT, DECAYS, SPREAD, BONUS)
    Backpropagation(weights, transposed, found, settings).add(practice.buffer, practice.scores)
    assert practice.buffer.sample_weights.max() > 1
    for name, gradient in found._asdict().items():
        for part in (slice(-1), slice(-1, None)):  # The weights, and the biases.
            way = np.zeros(gradient.shape)
            way[part] = practice.chance.normal(size=way[part].shape)
            moved = (
                weights._replace(**{name: getattr(weights, name) + e * way}) for e in (1e-7, -1e-7)
            )
            slope = np.subtract(*map(practice.loss, moved)) / 2e-7
            size = float(np.linalg.norm(gradient[part]))
            assert (gradient * way).sum() == pytest.approx(slope, abs=1e-3 * size + 1e-4), name


def test_whole_numbers_stand_for_the_floats(practice):
    back = Weights(*map(np.zeros_like, practice.weights))
    restore(practice.layers, *practice.centres[::2], back)
    before, after = (practice.logits(each, 0) for each in (practice.weights, back))
    assert np.abs(after - before).max() < 0.15 * before.std()


def test_soap_solves_a_badly_scaled_problem():
    """The inputs' sizes differ a hundredfold, and not along their own axes."""
    chance = np.random.default_rng(1)
    turn = np.linalg.qr(chance.normal(size=(32, 32)))[0]
    inputs = chance.normal(size=(500, 32)) * np.geomspace(1, 0.01, 32) @ turn
    wanted, weights = chance.normal(0, 0.2, (33, 16)), np.zeros((33, 16), "f")
    optimizer = Soap(weights)
    for step in range(300):
        rows = inputs[chance.integers(0, 500, 64)]
        errors = layer(rows, weights - wanted)
        optimizer.step(
            np.vstack([rows.T @ errors, errors.sum(0)]).astype("f"), 0.02 * (1 - step / 300)
        )
    assert (weights - wanted).std() < 0.25 * wanted.std()
