"""Actor and critic: play some fresh deals, take one step, and play again."""

import contextlib
import itertools
from typing import NamedTuple

import numpy as np

from sim.common.errors import ReplayableError, SimError
from sim.compiler.matrices import INPUT_STEP, aligned
from sim.games.rules import TrickRules
from sim.learning import overview
from sim.learning.gradients import MOST_DEALS, Gradient, Lesson, Weights
from sim.learning.notes import Floats, Notes
from sim.learning.practice import Desk
from sim.learning.rounding import restore, rounded
from sim.learning.soap import Soap
from sim.players.learned.features import FLAG, sizes_of
from sim.players.learned.net import MOST_UNITS, Layers, Net
from sim.runs.job import Job
from sim.runs.runners import Runner, chunks_of
from sim.runs.setup import Setup
from sim.strategies.backends.select import in_python
from sim.strategies.strategy import Strategy

_WIDTHS, _CRITIC_WIDTHS = (64, 64, 32), (128, 32)
_PIECES = 4  # Of a step, whatever the threads, so that its sums come out the same.
_RATE, _CRITIC_RATE, _LAST_RATE = 0.003, 0.002, 0.02
_LAST_BONUS = 0.03
_AVERAGED = 400  # Steps.


class _Manner(NamedTuple):
    decays: tuple[float, float]  # See `Lesson`.
    first_bonus: float
    care: float  # The net's share of the usual rate.


def _manner(start: Net | None, rules: TrickRules, *, answering: bool) -> _Manner:
    """Trusting the critic learns fast. What is left after two trainings needs a longer view."""
    if start and start.rules == rules and start.training.get("start") and not answering:
        return _Manner((0.9, 0.9), 0.04, 1 / 3)
    decays = (0.7**2, 0.8**2) if answering else (0.7, 0.8)  # One seat has fewer steps in a trick.
    return _Manner(decays, 0.08, 1 / 2) if start else _Manner(decays, 0.16, 1)


def _zeros_like(shapes: list[tuple[int, int]]) -> tuple[Floats, Weights]:
    """All layers as one vector, and each as a view of it."""
    ends = [0, *itertools.accumulate(rows * width for rows, width in shapes)]
    flat = aligned(np.zeros(ends[-1], np.float32))
    parts = zip(itertools.pairwise(ends), shapes, strict=True)
    return flat, Weights(*(flat[start:end].reshape(shape) for (start, end), shape in parts))


class _Learnt(NamedTuple):
    gradient: Floats
    peaks: Floats
    sums: tuple[int, float, float]


class Trainer:
    """With an `opponent` the pupil has one seat, a different one in each piece; else it has all."""

    def __init__(
        self, desk: Desk, setup: Setup, first: int, opponent: Strategy | None, net: Net | None
    ) -> None:
        start = net.layers if net else None
        self._manner = _manner(net, setup.game.rules, answering=opponent is not None)
        self._desk, self._game, self._next = desk, setup.game, first
        seats = range(setup.game.seats)
        if opponent is None:
            self._jobs = [Job.of(setup, [desk.explorer for _ in seats])]
        else:
            line_ups = ([desk.explorer if s == own else opponent for s in seats] for own in seats)
            self._jobs = [Job.of(setup, line_up) for line_up in line_ups]
        self.one_thread = self._jobs[0].one_thread
        self.batch = (64 if in_python([opponent]) else 512) if opponent else 128
        self.steps, self.entropy = 0, 0.0
        self._notes = Notes.empty(self._game, self.batch)

        (context, candidate), critic = sizes_of(self._game), overview.size_of(self._game)
        summary, joint, mixed = (len(each.biases) for each in start[:3]) if start else _WIDTHS
        wide, narrow = _CRITIC_WIDTHS
        sizes = [(context, summary), (summary, joint), (candidate, joint), (joint, mixed)]
        sizes += [(mixed, INPUT_STEP), (critic, wide), (wide, narrow), (narrow, INPUT_STEP)]
        self._shapes = [(inputs + 1, units) for inputs, units in sizes]
        self._flat, self._weights = _zeros_like(self._shapes)
        chance = np.random.default_rng(setup.seed)
        for layer in self._weights:
            gain = 0.1 if layer.shape[1] == INPUT_STEP else 1.0
            layer[:-1] = chance.normal(0, gain / np.sqrt(len(layer)), layer[:-1].shape)
        self._clear_unused()
        self._peaks = np.full((3, MOST_UNITS), 4, np.float32)
        self._lesson = self._first_look(start)
        self._mean, self._average = _zeros_like(self._shapes)
        self._mean[:] = self._flat
        self._optimizers = [Soap(layer) for layer in self._weights]
        self._start = start

    def _clear_unused(self) -> None:
        self._weights.worth[:, 1:] = self._weights.critic_last[:, self._game.seats :] = 0

    def _first_look(self, start: Layers | None) -> Lesson:
        """Play a few deals, to see where the features and the scores lie."""
        notes, sizes = self._notes, sizes_of(self._game)
        layers = start or rounded(
            self._weights, np.zeros(sizes[0]), np.zeros(sizes[1]), self._peaks
        )
        self._desk.explore_with(layers, self._game, notes)
        scores = self._play(self._next, self.batch)
        steps, options = max(notes.decisions.sum(), 1), max(notes.options.sum(), 1)
        context, seen, candidate = (
            (each.sum(axis=(0, 1)) / count).astype(np.float32)
            for each, count in zip(notes[3:6], (steps, steps, options), strict=True)
        )
        if start:
            restore(start, context, candidate, self._weights)
            for peaks, layer in zip(self._peaks, start, strict=False):
                peaks[: len(layer.scales)] = 96 * (1 << layer.shifts) / layer.scales
        point = self._game.rules.sign / (float((scores.T - scores.mean(axis=1)).std()) or 1.0)
        self._centres = context, candidate
        return Lesson((context, seen, candidate), float(FLAG), point, self._manner.decays, 0.5, 0.0)

    def _play(self, first: int, count: int) -> Floats:
        job = self._jobs[first // count % len(self._jobs)]
        notes = self._notes.of_deals(first, count)
        notes.decisions[:] = notes.options[:] = 0
        try:
            played = job.play(first, count).named()
        except ReplayableError as error:  # No command can replay a deal of the pupil's.
            raise SimError(error.problem) from error.__cause__
        return np.stack([played[f"score_{s}"] for s in range(self._game.seats)], 1).astype(float)

    def _learn(self, first: int, count: int) -> _Learnt:
        scores, (flat, into) = self._play(first, count), _zeros_like(self._shapes)
        gradient = Gradient(self._weights, self._turned, into, self._lesson)
        for at, size in chunks_of(count, MOST_DEALS):
            gradient.add(self._notes.of_deals(first + at, size), scores[at : at + size])
        peaks = np.zeros_like(self._peaks)
        for row, units in zip(peaks, gradient.units, strict=False):
            row[: units.shape[1]] = units.max(axis=0)
        return _Learnt(flat, peaks, (gradient.decisions, gradient.squares, gradient.entropy))

    def _rounded(self, weights: Weights) -> Layers:
        return rounded(weights, *self._centres, self._peaks)

    @property
    def deals(self) -> int:
        return self.steps * self.batch

    def layers(self) -> Layers:
        """The player so far: the average of its latest weights, which beats any one of them."""
        return self._rounded(self._average)

    def step(self, runner: Runner, done: float) -> None:
        """`done` is the share of the training that is over."""
        first = self._manner.first_bonus
        self._lesson = self._lesson._replace(bonus=first * (_LAST_BONUS / first) ** done)
        self._turned = Weights(*(aligned(layer[:-1].T) for layer in self._weights))
        self._desk.explore_with(self._rounded(self._weights), self._game, self._notes)
        pieces = chunks_of(self.batch, self.batch // _PIECES, self._next)
        with contextlib.closing(runner.map(Trainer._learn, self, pieces)) as results:
            learnt = list(results)
        self._next, self.steps = self._next + self.batch, self.steps + 1

        flat, gradient = _zeros_like(self._shapes)
        for each in learnt:
            flat += each.gradient
        pace = (1 - done * (1 - _LAST_RATE)) * min(self.steps / 10, 1)
        # A player that is good already waits for its new critic, and then takes smaller steps.
        care = min(self.steps / 200, 1) ** 2 * self._manner.care if self._start else 1
        for name, optimizer, slopes in zip(
            Weights._fields, self._optimizers, gradient, strict=True
        ):
            optimizer.step(slopes, pace * (_CRITIC_RATE if "critic" in name else care * _RATE))
        self._clear_unused()
        self._mean += (self._flat - self._mean) / min(_AVERAGED, 1 + self.steps / 10)

        decisions, squares, entropy = np.sum([each.sums for each in learnt], axis=0).tolist()
        spread = self._lesson.spread
        spread += (np.sqrt(squares / max(decisions, 1)) - spread) / min(self.steps, 20)
        self._lesson = self._lesson._replace(spread=max(float(spread), 1e-3))
        self.entropy = entropy / max(decisions, 1)
        peaks = np.max([each.peaks for each in learnt], axis=0)
        self._peaks += (peaks - self._peaks) / min(self.steps, 20)
