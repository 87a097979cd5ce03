"""Actor and critic: play some fresh deals, take one step, and play again."""

import contextlib
import dataclasses
import os
from typing import NamedTuple

import numpy as np

from sim.compiler.matrices import INPUT_STEP, aligned
from sim.learning import overview
from sim.learning.gradients import Floats, Lesson, Weights, add_gradient
from sim.learning.practice import Desk, Notes
from sim.learning.rounding import restore, rounded
from sim.learning.soap import Soap
from sim.players.learned.features import FLAG, sizes_of
from sim.players.learned.net import MOST_UNITS, Layers
from sim.runs.job import Job
from sim.runs.runners import Runner, chunks_of
from sim.strategies.strategy import Strategy

T = eval(os.environ.get("TRIAL", "{}"))
WIDTHS, _CRITIC_WIDTHS = T.get("w", (96, 64, 32)), T.get("c", (128, 64))
_PIECES = 4  # Of a step, whatever the threads, so that its sums come out the same.
_RATE, _CRITIC_RATE, _LAST_RATE = T.get("r", 0.003), T.get("cr", 0.002), 0.02
_FIRST_BONUS, _LAST_BONUS = T.get("b", (0.16, 0.03))
_DECAYS = T.get("l", (0.75, 0.8))
_AVERAGED = 400  # Steps.


def _zeros_like(shapes: list[tuple[int, int]]) -> tuple[Floats, Weights]:
    """All layers as one vector, and each as a view of it."""
    ends = np.cumsum([rows * width for rows, width in shapes])
    flat = aligned(np.zeros(ends[-1], np.float32))
    parts = zip(np.split(flat, ends[:-1]), shapes, strict=True)
    return flat, Weights(*(part.reshape(shape) for part, shape in parts))


class _Learnt(NamedTuple):
    gradient: Floats
    peaks: Floats
    sums: tuple[int, float, float]


class Trainer:
    """With an `opponent` the pupil has one seat, a different one in each piece; else it has all."""

    def __init__(
        self, desk: Desk, table: Job, first: int, opponent: Strategy | None, start: Layers | None
    ) -> None:
        self._desk, self._game, self._next = desk, table.game, first
        seats = range(table.game.seats)
        line_ups = [[desk.explorer if s == own else opponent for s in seats] for own in seats]
        self._jobs = [
            dataclasses.replace(table, seats=tuple(line_up))  # type: ignore[arg-type]
            for line_up in (line_ups if opponent else [[desk.explorer for _ in seats]])
        ]
        self.one_thread = self._jobs[0].one_thread
        self.batch = 512 if opponent else T.get("n", 128)
        self.steps, self.entropy = 0, 0.0
        self._notes = Notes.empty(self._game, self.batch)

        (context, candidate), critic = sizes_of(self._game), overview.size_of(self._game)
        summary, joint, mixed = (len(each.biases) for each in start[:3]) if start else WIDTHS
        wide, narrow = _CRITIC_WIDTHS
        sizes = [(context, summary), (summary, joint), (candidate, joint), (joint, mixed)]
        sizes += [(mixed, INPUT_STEP), (critic, wide), (wide, narrow), (narrow, INPUT_STEP)]
        self._shapes = [(inputs + 1, units) for inputs, units in sizes]
        self._flat, self._weights = _zeros_like(self._shapes)
        chance = np.random.default_rng(table.seed)
        for layer in self._weights:
            gain = 0.1 if layer.shape[1] == INPUT_STEP else 1.0
            layer[:-1] = chance.normal(0, gain / np.sqrt(len(layer)), layer[:-1].shape)
        self._peaks = np.full((3, MOST_UNITS), 4, np.float32)
        self._lesson = self._first_look(start, decay=2 if opponent else 1)
        self._mean, self._average = _zeros_like(self._shapes)
        self._mean[:] = self._flat
        self._optimizers = [Soap(layer) for layer in self._weights]
        self._start = start

    def _first_look(self, start: Layers | None, decay: int) -> Lesson:
        """Play a few deals, to see where the features and the scores lie."""
        notes, sizes = self._notes, sizes_of(self._game)
        layers = start or rounded(self._weights, *map(np.zeros, sizes), self._peaks)
        self._desk.explore_with(layers, self._game, notes)
        scores = self._play(self._next, self.batch)
        steps, options = np.maximum(notes.counts.sum(axis=0), 1)
        context, seen, candidate = (
            (each.sum(axis=(0, 1)) / count).astype(np.float32)
            for each, count in zip(notes[2:], (steps, steps, options), strict=True)
        )
        if start:
            restore(start, context, candidate, self._weights)
            for peaks, layer in zip(self._peaks, start, strict=False):
                peaks[: len(layer.scales)] = 96 * (1 << layer.shifts) / layer.scales
        point = self._game.rules.sign / (float((scores.T - scores.mean(axis=1)).std()) or 1.0)
        decays = _DECAYS[0] ** decay, _DECAYS[1] ** decay
        return Lesson((context, seen, candidate), float(FLAG), point, decays, 0.5, 0.0)

    def _play(self, first: int, count: int) -> Floats:
        job = self._jobs[first // count % len(self._jobs)]
        self._notes.of_deals(first, count).counts[:] = 0
        played = job.play(first, count).named()
        return np.stack([played[f"score_{s}"] for s in range(self._game.seats)], 1).astype(float)

    def _learn(self, first: int, count: int) -> _Learnt:
        scores, notes = self._play(first, count), tuple(self._notes.of_deals(first, count))
        (flat, gradient), peaks = _zeros_like(self._shapes), np.zeros_like(self._peaks)
        both = self._weights, self._turned
        return _Learnt(flat, peaks, add_gradient(*both, gradient, notes, scores, self._lesson, peaks))

    def _rounded(self, weights: Weights) -> Layers:
        context, _, candidate = self._lesson.centres
        return rounded(weights, context, candidate, self._peaks)

    def layers(self) -> Layers:
        """The player so far: the average of its latest weights, which is better than any of them."""
        return self._rounded(self._average)

    def step(self, runner: Runner, done: float) -> None:
        """`done` is the share of the training that is over."""
        bonus = _FIRST_BONUS * (_LAST_BONUS / _FIRST_BONUS) ** done
        self._lesson = self._lesson._replace(bonus=_LAST_BONUS if self._start else bonus)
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
        # A player that is good already waits for its new critic, and then takes small steps.
        care = min(self.steps / 200, 1) ** 2 / 4 if self._start else 1
        for name, optimizer, slopes in zip(Weights._fields, self._optimizers, gradient, strict=True):
            optimizer.step(slopes, pace * (_CRITIC_RATE if "critic" in name else care * _RATE))
        self._mean += (self._flat - self._mean) / min(_AVERAGED, 1 + self.steps / 10)

        decisions, squares, entropy = np.sum([each.sums for each in learnt], axis=0).tolist()
        spread = self._lesson.spread
        spread += (np.sqrt(squares / max(decisions, 1)) - spread) / min(self.steps, 20)
        self._lesson = self._lesson._replace(spread=max(float(spread), 1e-3))
        self.entropy = entropy / max(decisions, 1)
        peaks = np.max([each.peaks for each in learnt], axis=0)
        self._peaks += (peaks - self._peaks) / min(self.steps, 20)
