"""Each chart of the report as a function of frames or results. `docs/reports.md` is the manual.

A function takes one frame or result, or a list of them to set side by side, and returns the
Matplotlib figure. `ax` is an Axes to draw on, or one for each panel. `title` replaces the chart's
own. Matplotlib's global settings stay as they are, and pyplot is not used.
"""

import dataclasses
from collections.abc import Iterable, Sequence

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
from sim.charts.draw.on_axes import Where
from sim.charts.draw.on_axes import draw_on as _draw_on
from sim.charts.sources import Frames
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


def _drawn(chart: _Chart, ax: Where, title: str | None) -> Figure:
    chart = chart if title is None else dataclasses.replace(chart, title=str(title))
    return _figure.new_figure(chart) if ax is None else _draw_on(chart, ax)


def estimates(tables: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """A table of `measure`. The first key runs along the axis, and a second gives the colours."""
    return _drawn(_estimates.estimates(tables), ax, title)


def comparison(result: Comparison, *, ax: Where = None, title: str | None = None) -> Figure:
    """What `compare` found: the advantage, and the measures that lie behind it."""
    return _drawn(_rivals.comparison(result), ax, title)


def elimination(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """Each seat's chance of going out of Find Queen, beside the exact odds. Frames or summaries."""
    return _drawn(_find_queen.elimination(frames), ax, title)


def revival(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """How often Find Queen has several winners, by table size and reading. Frames or summaries."""
    return _drawn(_find_queen.revival(frames), ax, title)


def game_length(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """The turns that a game of Find Queen lasts, from frames of `simulate`."""
    return _drawn(_find_queen.game_length(frames), ax, title)


def convergence(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """The running estimate of seat 0's odds in Find Queen, from frames of `simulate`."""
    return _drawn(_find_queen.convergence(frames), ax, title)


def queen_capture(
    frames: Frames,
    *,
    by: str | Sequence[str] = ("spades", "passing"),
    ax: Where = None,
    title: str | None = None,
) -> Figure:
    """How often the holder of Q♠ takes her, `by` "spades", "passing" or "seat".

    Frames or summaries. Each game gets its own panels, and each table of players a colour.
    """
    return _drawn(_queen.queen_capture(frames, by), ax, title)


def queen_passing(
    passed: Frames, kept: Frames, *, ax: Where = None, title: str | None = None
) -> Figure:
    """Passing Q♠ against keeping her, from the same deals played twice.

    The deals that count are those where seat 0 passes her in `passed` and keeps her in `kept`.
    """
    return _drawn(_passing.queen_passing(passed, kept), ax, title)


def queen_timing(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """The trick on which Q♠ falls, from frames of `simulate`."""
    return _drawn(_queen.queen_timing(frames), ax, title)


def scores(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """The distribution of a deal's scores, from frames of `simulate`."""
    return _drawn(_scoring.scores(frames), ax, title)


def moons(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """How often one player takes every penalty card. Frames or summaries."""
    return _drawn(_scoring.moons(frames), ax, title)


def seat_advantage(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """Each seat's score against the table's mean, from frames of `simulate`."""
    return _drawn(_scoring.seat_advantage(frames), ax, title)


def match_length(frames: Frames, *, ax: Where = None, title: str | None = None) -> Figure:
    """The deals that a match lasts, from frames of `matches`."""
    return _drawn(_scoring.match_length(frames), ax, title)


def card_values(
    plays: Frames, deals: Frames, *, ax: Where = None, title: str | None = None
) -> Figure:
    """What each card is worth to be dealt, from `plays` and `simulate` with the same arguments.

    `plays` may be a generator of batches, made with `first=`.
    """
    return _drawn(_cards.card_values(plays, deals), ax, title)


def passing_value(
    chosen: Frames, other: Frames, *, ax: Where = None, title: str | None = None
) -> Figure:
    """What seat 0 gains in `chosen` over `other`, the same deals with another way to pass."""
    return _drawn(_passing.passing_value(chosen, other), ax, title)


def ranking(
    results: Tournament | Iterable[Tournament], *, ax: Where = None, title: str | None = None
) -> Figure:
    """The ranking of a `tournament`."""
    return _drawn(_rivals.ranking(results), ax, title)


def matchups(
    results: Tournament | Iterable[Tournament], *, ax: Where = None, title: str | None = None
) -> Figure:
    """Every matchup of a `tournament`."""
    return _drawn(_rivals.matchups(results), ax, title)


def sweep(result: Sweep, *, ax: Where = None, title: str | None = None) -> Figure:
    """A `sweep` of parameters or of rules."""
    return _drawn(_choices.sweep(result), ax, title)


def luck(results: Luck | Iterable[Luck], *, ax: Where = None, title: str | None = None) -> Figure:
    """What `luck` found: the parts of a score's variance, and how soon skill shows."""
    return _drawn(_rivals.luck(results), ax, title)


def review(frame: DataFrame, *, ax: Where = None, title: str | None = None) -> Figure:
    """The points lost in a `review`, by situation and by trick, and its costliest choices."""
    return _drawn(_review.review(frame), ax, title)


def learning_curve(
    results: Training | Iterable[Training], *, ax: Where = None, title: str | None = None
) -> Figure:
    """How the player of `train` grew stronger."""
    return _drawn(_learning.learning_curve(results), ax, title)


def advice(
    frame: DataFrame, *, top: int = 10, ax: Where = None, title: str | None = None
) -> Figure:
    """The `top` choices of `advise`."""
    return _drawn(_choices.advice(frame, top), ax, title)
