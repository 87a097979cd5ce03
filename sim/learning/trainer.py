"""Actor and critic: play some fresh deals, take one step, and play again."""

import contextlib
import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sim.common.errors import ReplayableError, SimError
from sim.compiler.matrices import aligned
from sim.compiler.matrices.byte_layers import MOST_UNITS, STEP
from sim.engine.tricks.scoring import Game
from sim.games.rules import TrickRules
from sim.learning import critic_input
from sim.learning.actor import Actor
from sim.learning.buffer import Floats, RolloutBuffer
from sim.learning.gradients import DEALS_AT_ONCE, Backpropagation, LossSettings, Means, Weights
from sim.learning.rounding import restore, rounded
from sim.learning.soap import Soap
from sim.players.learned.features import FLAG, sizes_of
from sim.players.learned.house import knows
from sim.players.learned.net import Layers, Net
from sim.runs.job import Job
from sim.runs.runners import Runner, chunks_of
from sim.runs.setup import Setup
from sim.strategies.strategy import Strategy

_WIDTHS, _CRITIC_WIDTHS = (64, 64, 32), (128, 32)
_PIECES = 4  # Of a step, whatever the threads, so that its sums come out the same.
_POLICY_RATE, _CRITIC_RATE = 0.003, 0.002
_LAST_SHARE_OF_RATE, _LAST_ENTROPY_BONUS = 0.02, 0.03
# In steps: the warm-up of all rates, that of a policy which is good already, the most that the
# player's weights are averaged over, and the memory of the running scales.
_WARM_UP, _CRITIC_HEAD_START, _AVERAGED, _SCALE_MEMORY = 10, 200, 400, 20
_USUAL_PEAK = 96  # Of a saved net's unit, out of 127.


class _Hyperparameters(NamedTuple):
    lambdas: tuple[float, float]  # As in `LossSettings`.
    first_entropy_bonus: float
    share_of_rate: float  # For the policy.


def _hyperparameters(start: Net | None, rules: TrickRules, *, one_seat: bool) -> _Hyperparameters:
    """A low λ trusts the critic, and learns fast. After two trainings, a net needs a higher one."""
    if start and start.rules == rules and start.training.get("start") and not one_seat:
        return _Hyperparameters((0.9, 0.9), 0.04, 1 / 3)
    lambdas = (0.7**2, 0.8**2) if one_seat else (0.7, 0.8)  # One seat has fewer steps in a trick.
    return _Hyperparameters(lambdas, 0.08, 1 / 2) if start else _Hyperparameters(lambdas, 0.16, 1)


def _longest_training(net: Net | None, rules: TrickRules, opponent: Strategy | None) -> int:
    """In deals, of the net or of any that it went on from. Only that for the same task counts."""
    against = opponent and str(opponent)
    if net is None or not knows(net, rules) or net.training.get("against") != against:
        return 0
    recorded = (net.training.get(name) for name in ("deals", "earlier_deals"))
    return max((deals for deals in recorded if isinstance(deals, int)), default=0)


def _shapes(game: Game, start: Layers | None) -> list[tuple[int, int]]:
    """Of each of the `Weights`. A product needs at least `STEP` units."""
    (context, candidate), critic = sizes_of(game), critic_input.size_of(game)
    summary, joint, mixed = (len(each.biases) for each in start[:3]) if start else _WIDTHS
    wide, narrow = _CRITIC_WIDTHS
    sizes = [(context, summary), (summary, joint), (candidate, joint), (joint, mixed)]
    sizes += [(mixed, STEP), (critic, wide), (wide, narrow), (narrow, STEP)]
    return [(inputs + 1, units) for inputs, units in sizes]


def _zeros(shapes: list[tuple[int, int]]) -> tuple[Floats, Weights]:
    """All layers as one vector, and each as a view of it."""
    ends = [0, *itertools.accumulate(rows * width for rows, width in shapes)]
    flat = aligned(np.zeros(ends[-1], np.float32))
    parts = zip(itertools.pairwise(ends), shapes, strict=True)
    return flat, Weights(*(flat[start:end].reshape(shape) for (start, end), shape in parts))


def _mean_row(features: np.ndarray, counts: np.ndarray) -> Floats:
    """The rows that are not in use are still zeros."""
    return (features.sum(axis=(0, 1)) / max(counts.sum(), 1)).astype(np.float32)


class _Piece(NamedTuple):
    """What some of a step's deals taught."""

    gradient: Floats
    peaks: Floats  # The highest activation of each hidden unit, for rounding.
    decisions: int
    squared_advantages: float
    entropy: float


class _Table(NamedTuple):
    actor: Actor
    job: Job


def _line_ups(explorer: Strategy, opponent: Strategy | None, seats: int) -> list[list[Strategy]]:
    if opponent is None:
        return [[explorer] * seats]
    return [
        [explorer if seat == own else opponent for seat in range(seats)] for own in range(seats)
    ]


class Trainer:
    """Each piece of a step is played at the next table.

    There is one for each setup, which has an actor of its own. With an `opponent` the policy has
    only one seat, and there is a table for each.
    """

    def __init__(
        self, actors: Mapping[Setup, Actor], first: int, opponent: Strategy | None, net: Net | None
    ) -> None:
        setup = max(actors, key=lambda each: each.game.rules.pass_cards)  # The longest deals.
        self._game, self._next_deal = setup.game, first
        self._start = net.layers if net else None
        self.earlier_deals = _longest_training(net, setup.game.rules, opponent)
        self._hyper = _hyperparameters(net, setup.game.rules, one_seat=opponent is not None)
        self._tables = [
            _Table(actor, Job.of(each, seats))
            for each, actor in actors.items()
            for seats in _line_ups(actor.explorer, opponent, setup.game.seats)
        ]
        job = self._tables[0].job
        self.batch = 128 if opponent is None else 64 if job.in_python else 512
        self.one_thread = job.one_thread
        self.steps, self.entropy = 0, 0.0
        self._buffer = RolloutBuffer.empty(self._game, self.batch)

        self._shapes = _shapes(self._game, self._start)
        self._flat, self._weights = _zeros(self._shapes)
        random = np.random.default_rng(setup.seed)
        for layer in self._weights:
            gain = 0.1 if layer.shape[1] == STEP else 1.0  # Outputs start near zero.
            layer[:-1] = random.normal(0, gain / np.sqrt(len(layer)), layer[:-1].shape)
        self._clear_unused_outputs()
        self._peaks = np.full((len(_WIDTHS), MOST_UNITS), 4, np.float32)
        self._settings = self._first_settings()
        if self._start:
            self._restore(self._start)
        self._flat_average, self._average = _zeros(self._shapes)
        self._flat_average[:] = self._flat
        self._optimizers = [Soap(layer) for layer in self._weights]

    def _clear_unused_outputs(self) -> None:
        self._weights.worth[:, 1:] = self._weights.critic_last[:, self._game.seats :] = 0

    def _first_settings(self) -> LossSettings:
        """Play a few deals, to see where the features and the scores lie."""
        buffer, (context, candidate) = self._buffer, map(np.zeros, sizes_of(self._game))
        layers = self._start or rounded(self._weights, context, candidate, self._peaks)
        scores = np.vstack([self._play(*piece) for piece in self._ready_pieces(layers)])
        means = Means(
            _mean_row(buffer.contexts, buffer.decisions),
            _mean_row(buffer.critic_inputs, buffer.decisions),
            _mean_row(buffer.candidates, buffer.options),
        )
        deviation = float((scores.T - scores.mean(axis=1)).std()) or 1.0
        return LossSettings(
            means,
            feature_unit=float(FLAG),
            reward_scale=self._game.rules.sign / deviation,
            lambdas=self._hyper.lambdas,
            advantage_scale=0.5,
            entropy_bonus=0.0,
        )

    def _restore(self, start: Layers) -> None:
        """Take the policy's floats from a saved net."""
        means = self._settings.means
        restore(start, means.context, means.candidate, self._weights)
        for peaks, layer in zip(self._peaks, start, strict=False):
            peaks[: len(layer.scales)] = _USUAL_PEAK * (1 << layer.shifts) / layer.scales

    def _table_of(self, first: int) -> _Table:
        return self._tables[first // (self.batch // _PIECES) % len(self._tables)]

    def _ready_pieces(self, layers: Layers) -> list[tuple[int, int]]:
        """The first deal and the size of each piece of the next step. Its actors get the layers."""
        pieces = list(chunks_of(self.batch, self.batch // _PIECES, self._next_deal))
        tables = (self._table_of(first) for first, _ in pieces)
        for actor, game in {actor: job.game for actor, job in tables}.items():
            actor.explore_with(layers, game, self._buffer)
        return pieces

    def _play(self, first: int, count: int) -> Floats:
        """Fill the buffer with these deals, and return their scores by deal and seat."""
        buffer = self._buffer.of_deals(first, count)
        buffer.decisions[:] = buffer.options[:] = 0
        try:
            played = self._table_of(first).job.play(first, count).named()
        except ReplayableError as error:  # No command can replay a deal of the policy's.
            raise SimError(error.problem) from error.__cause__
        return np.stack([played[f"score_{s}"] for s in range(self._game.seats)], 1).astype(float)

    def _learn_from(self, first: int, count: int) -> _Piece:
        scores, (flat, gradient) = self._play(first, count), _zeros(self._shapes)
        passes = Backpropagation(self._weights, self._transposed, gradient, self._settings)
        for at, size in chunks_of(count, DEALS_AT_ONCE):
            passes.add(self._buffer.of_deals(first + at, size), scores[at : at + size])
        peaks = np.zeros_like(self._peaks)
        for row, units in zip(peaks, passes.activations, strict=False):
            row[: units.shape[1]] = units.max(axis=0)
        return _Piece(flat, peaks, passes.decisions, passes.squared_advantages, passes.entropy)

    def _rounded(self, weights: Weights) -> Layers:
        means = self._settings.means
        return rounded(weights, means.context, means.candidate, self._peaks)

    @property
    def deals(self) -> int:
        return self.steps * self.batch

    def layers(self) -> Layers:
        """The player so far: the average of its latest weights, which beats any one of them."""
        return self._rounded(self._average)

    def _boldness(self, done: float) -> float:
        """The share of the usual rate, exploration and trust in the critic that is safe.

        The critic starts anew, and until it has seen as many deals as the policy, its errors lead
        the policy astray. Large steps take as long to settle. So a training that is shorter than
        its start's is more careful, in proportion.
        """
        if self.deals >= done * self.earlier_deals:
            return 1.0
        return self.deals / (done * self.earlier_deals)

    def step(self, runner: Runner, done: float) -> None:
        """`done` is the share of the training that is over."""
        boldness, first_bonus = self._boldness(done), self._hyper.first_entropy_bonus
        fallen = 1 - boldness + boldness * done  # A less bold training starts further down.
        bonus = first_bonus * (_LAST_ENTROPY_BONUS / first_bonus) ** fallen
        for_advantages, for_targets = self._hyper.lambdas
        lambdas = for_advantages + (1 - for_advantages) * (1 - boldness), for_targets
        self._settings = self._settings._replace(entropy_bonus=bonus, lambdas=lambdas)
        self._transposed = Weights(*(aligned(layer[:-1].T) for layer in self._weights))
        chunks = self._ready_pieces(self._rounded(self._weights))
        with contextlib.closing(runner.map(Trainer._learn_from, self, chunks)) as results:
            pieces = list(results)
        self._next_deal, self.steps = self._next_deal + self.batch, self.steps + 1
        self._update_weights(pieces, done, boldness)
        self._update_scales(pieces)

    def _update_weights(self, pieces: list[_Piece], done: float, boldness: float) -> None:
        flat, gradients = _zeros(self._shapes)
        for piece in pieces:
            flat += piece.gradient
        # The rate warms up, and then falls in a straight line.
        schedule = (1 - done * (1 - _LAST_SHARE_OF_RATE)) * min(self.steps / _WARM_UP, 1)
        policy_rate = _POLICY_RATE * boldness
        if self._start:  # A good policy waits for its new critic, and then takes smaller steps.
            policy_rate *= min(self.steps / _CRITIC_HEAD_START, 1) ** 2 * self._hyper.share_of_rate
        layers = zip(Weights._fields, self._optimizers, gradients, strict=True)
        for name, optimizer, gradient in layers:
            optimizer.step(gradient, schedule * (_CRITIC_RATE if "critic" in name else policy_rate))
        self._clear_unused_outputs()
        window = min(_AVERAGED, 1 + self.steps / 10)
        self._flat_average += (self._flat - self._flat_average) / window

    def _update_scales(self, pieces: list[_Piece]) -> None:
        """Running means of the advantages' spread and of the hidden units' peaks."""
        decisions = max(sum(piece.decisions for piece in pieces), 1)
        self.entropy = sum(piece.entropy for piece in pieces) / decisions
        deviation = math.sqrt(sum(piece.squared_advantages for piece in pieces) / decisions)
        window, scale = min(self.steps, _SCALE_MEMORY), self._settings.advantage_scale
        scale += (deviation - scale) / window
        self._settings = self._settings._replace(advantage_scale=max(scale, 1e-3))
        peaks = np.max([piece.peaks for piece in pieces], axis=0)
        self._peaks += (peaks - self._peaks) / window
