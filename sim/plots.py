"""Each chart of the report as a function of frames or results. See `docs/guides/reports.md`.

A function takes one frame or result, or a list of them to set side by side, and returns the
Matplotlib figure. `ax` is an Axes to draw on, or one for each panel. `title` replaces the chart's
own, `labels` maps any of its words to others, and `font` names a font family or file.
Matplotlib's global settings stay as they are, and pyplot is not used.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from matplotlib.figure import Figure
from pandas import DataFrame

from sim.charts import card_values as _cards
from sim.charts import choices as _choices
from sim.charts import estimates as _estimates
from sim.charts import find_queen as _find_queen
from sim.charts import learning as _learning
from sim.charts import passing as _passing
from sim.charts import queen as _queen
from sim.charts import review as _review
from sim.charts import rivals as _rivals
from sim.charts import scoring as _scoring
from sim.charts.chart import Chart as _Chart
from sim.charts.draw import figure as _figure
from sim.charts.draw import labels as _labels
from sim.charts.draw.on_axes import Where
from sim.charts.draw.on_axes import draw_on as _draw_on
from sim.charts.sources import Frames
from sim.common.errors import SimError as _SimError
from sim.learning.train import Training
from sim.studies.compare import Comparison
from sim.studies.luck import Luck
from sim.studies.sweep import Sweep
from sim.studies.tournament import Tournament

__all__ = [
    "advice",
    "card_values",
    "comparison",
    "convergence",
    "elimination",
    "estimates",
    "game_length",
    "learning_curve",
    "luck",
    "match_length",
    "matchups",
    "moons",
    "passing_value",
    "queen_capture",
    "queen_passing",
    "queen_timing",
    "ranking",
    "review",
    "revival",
    "scores",
    "seat_advantage",
    "sweep",
]


Words = Mapping[str, str] | None


def _drawn(chart: _Chart, ax: Where, title: str | None, labels: Words, font: str | None) -> Figure:
    chart = chart if title is None else dataclasses.replace(chart, title=str(title))
    with _labels.in_force(_labels.Labels(labels, font)):
        return _figure.new_figure(chart) if ax is None else _draw_on(chart, ax)


def estimates(
    tables: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw any table of `measure` or `what_if`.

    `tables` is one table, or a list with the same keys. The first key runs along the axis, a second
    gives the colours, and a hollow mark rests on fewer than 100 deals.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> table = sim.measure("hearts", "moon", by="pass_to", deals=1000, seed=1)
    >>> figure = sim.plots.estimates(table)
    """
    return _drawn(_estimates.estimates(tables), ax, title, labels, font)


def comparison(
    result: Comparison,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw a comparison: the advantage, and the measures that lie behind it.

    `result` is what `compare` returns.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> result = sim.compare("hearts", "careful", "lowest", deals=200, seed=1)
    >>> figure = sim.plots.comparison(result)
    """
    return _drawn(_rivals.comparison(result), ax, title, labels, font)


def elimination(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw each seat's chance of going out of Find Queen, beside the exact odds.

    `frames` is a frame of `simulate` or `summarize`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.elimination(frame)
    """
    return _drawn(_find_queen.elimination(frames), ax, title, labels, font)


def revival(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw how often Find Queen has several winners, by table size and reading.

    `frames` is a frame of `simulate` or `summarize`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.revival(frame)
    """
    return _drawn(_find_queen.revival(frames), ax, title, labels, font)


def game_length(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the number of turns that a game of Find Queen lasts.

    `frames` is a frame of `simulate`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.game_length(frame)
    """
    return _drawn(_find_queen.game_length(frames), ax, title, labels, font)


def convergence(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the running estimate of seat 0's odds in Find Queen, against the exact odds.

    `frames` is a frame of `simulate`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.convergence(frame)
    """
    return _drawn(_find_queen.convergence(frames), ax, title, labels, font)


def queen_capture(
    frames: Frames,
    *,
    by: str | Sequence[str] = ("spades", "passing"),
    without_moons: bool | None = None,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw how often the holder of Q♠ is caught with her.

    `frames` is a frame of `simulate` or `summarize`, or a list of them to set side by side. `by` is
    any of "spades", "passing" and "seat". Each game gets its own panels.
    Taking her in a moon that scores does not count, unless `without_moons` is false. A summary
    cannot tell those moons apart, so its chart counts them and says so.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.queen_capture(frame, by="spades")
    """
    chart = _queen.queen_capture(frames, by, without_moons)
    if set(chart.data["value"]) == {"none"}:
        raise _SimError('These deals have no pass, so by="passing" has nothing to compare.')
    return _drawn(chart, ax, title, labels, font)


def queen_passing(
    passed: Frames,
    kept: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw what it is worth to pass Q♠ and not keep her.

    `passed` and `kept` are frames of `simulate` with the same deals and other seats. The deals that
    count are those where seat 0 passes her in the first and keeps her in the second.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> def play(first):
    ...     return sim.simulate("hearts", 1000, seats=[first, *["careful"] * 3], seed=1)
    >>> figure = sim.plots.queen_passing(play("lowest"), play("highest"))
    """
    return _drawn(_passing.queen_passing(passed, kept), ax, title, labels, font)


def queen_timing(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the trick on which Q♠ falls.

    `frames` is a frame of `simulate`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.queen_timing(frame)
    """
    return _drawn(_queen.queen_timing(frames), ax, title, labels, font)


def scores(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the distribution of a deal's scores.

    `frames` is a frame of `simulate`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.scores(frame)
    """
    return _drawn(_scoring.scores(frames), ax, title, labels, font)


def moons(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw how often one player takes every penalty card.

    `frames` is a frame of `simulate` or `summarize`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.moons(frame, labels={"Hearts": "Copas"})
    """
    return _drawn(_scoring.moons(frames), ax, title, labels, font)


def seat_advantage(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw each seat's score against the table's mean.

    `frames` is a frame of `simulate`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.seat_advantage(frame)
    """
    return _drawn(_scoring.seat_advantage(frames), ax, title, labels, font)


def match_length(
    frames: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the number of deals that a match lasts.

    `frames` is a frame of `matches`, or a list of them to set side by side.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.matches("hearts", 200, seats="careful", seed=1)
    >>> figure = sim.plots.match_length(frame)
    """
    return _drawn(_scoring.match_length(frames), ax, title, labels, font)


def card_values(
    plays: Frames,
    deals: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw what each card is worth to be dealt.

    `plays` and `deals` are frames of `plays` and `simulate` with the same arguments. `plays` may be
    a generator of batches, made with `first=`.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> run = {"deals": 500, "seats": "careful", "seed": 1}
    >>> both = sim.plays("hearts", **run), sim.simulate("hearts", **run)
    >>> figure = sim.plots.card_values(*both)
    """
    return _drawn(_cards.card_values(plays, deals), ax, title, labels, font)


def passing_value(
    chosen: Frames,
    other: Frames,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw what seat 0 gains by one way to pass over another.

    `chosen` and `other` are frames of `simulate` with the same deals and other seats.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> def play(first):
    ...     return sim.simulate("hearts", 1000, seats=[first, *["careful"] * 3], seed=1)
    >>> figure = sim.plots.passing_value(play("careful"), play("careful:guards=9"))
    """
    return _drawn(_passing.passing_value(chosen, other), ax, title, labels, font)


def ranking(
    results: Tournament | Iterable[Tournament],
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the ranking of a tournament.

    `results` is what `tournament` returns, or a list of such results.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> result = sim.tournament("hearts", ["careful", "lowest"], deals=200, seed=1)
    >>> figure = sim.plots.ranking(result)
    """
    return _drawn(_rivals.ranking(results), ax, title, labels, font)


def matchups(
    results: Tournament | Iterable[Tournament],
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw every matchup of a tournament of up to 12 strategies.

    `results` is what `tournament` returns, or a list of such results.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> result = sim.tournament("hearts", ["careful", "lowest"], deals=200, seed=1)
    >>> figure = sim.plots.matchups(result)
    """
    return _drawn(_rivals.matchups(results), ax, title, labels, font)


def sweep(
    result: Sweep,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw a sweep of parameters or of rules.

    `result` is what `sweep` returns.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> result = sim.sweep("hearts", {"guards": [2, 6]}, "careful", deals=200, seed=1)
    >>> figure = sim.plots.sweep(result)
    """
    return _drawn(_choices.sweep(result), ax, title, labels, font)


def luck(
    results: Luck | Iterable[Luck],
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the parts of a score's variance, and how soon skill shows.

    `results` is what `luck` returns, or a list of such results.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> result = sim.luck("hearts", "careful", "lowest", deals=400, seed=1)
    >>> figure = sim.plots.luck(result)
    """
    return _drawn(_rivals.luck(results), ax, title, labels, font)


def review(
    frame: DataFrame,
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the points lost in a review, by situation and by trick, and its costliest choices.

    `frame` is what `review` returns.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.review("hearts", "careful", deals=2, seed=1)
    >>> figure = sim.plots.review(frame)
    """
    return _drawn(_review.review(frame), ax, title, labels, font)


def learning_curve(
    results: Training | Iterable[Training],
    *,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw how a trained player grew stronger.

    `results` is what `train` returns, or a list of such results.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> result = sim.train("hearts", deals=256, confirm=200, seed=1)
    >>> figure = sim.plots.learning_curve(result)
    """
    return _drawn(_learning.learning_curve(results), ax, title, labels, font)


def advice(
    frame: DataFrame,
    *,
    top: int = 10,
    ax: Where = None,
    title: str | None = None,
    labels: Words = None,
    font: str | None = None,
) -> Figure:
    """Draw the best choices of an advice.

    `frame` is what `advise` returns, and `top` is how many of its choices to show.
    It returns the Matplotlib figure. `help(sim.plots)` explains the other arguments.

    >>> frame = sim.advise("hearts", "Q32.A94.K752.J86", worlds=32, seed=1)
    >>> figure = sim.plots.advice(frame, top=5)
    """
    return _drawn(_choices.advice(frame, top), ax, title, labels, font)
