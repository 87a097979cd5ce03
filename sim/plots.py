"""Each chart of the report as a function of frames or results. See `docs/guides/reports.md`.

A function takes one frame or result, or a list of them to set side by side, and returns the
Matplotlib figure. `title`, `subtitle` and `note` replace the chart's own, and "" leaves one out.
`size` is the figure's width and height in inches; with a height of None it is as tall as it needs.
Or else `ax` is an Axes to draw on, or several.
`language` is "en", "hu" or "pt-BR", `labels` maps any of the chart's words to others, and `font`
names a font family or file. Matplotlib's global settings stay as they are, and pyplot is not used.
"""

from sim.charts import card_values as _cards
from sim.charts import choices as _choices
from sim.charts import estimates as _estimates
from sim.charts import find_queen as _find_queen
from sim.charts import passing as _passing
from sim.charts import queen as _queen
from sim.charts import rivals as _rivals
from sim.charts import scoring as _scoring
from sim.charts import tuning as _tuning
from sim.charts.draw.public import plot as _plot

advice = _plot(_choices.advice)
sweep = _plot(_tuning.sweep)
card_values = _plot(_cards.card_values)
estimates = _plot(_estimates.estimates)
convergence = _plot(_find_queen.convergence)
elimination = _plot(_find_queen.elimination)
game_length = _plot(_find_queen.game_length)
revival = _plot(_find_queen.revival)
learning_curve = _plot(_tuning.learning_curve)
passing_value = _plot(_passing.passing_value)
queen_passing = _plot(_passing.queen_passing)
queen_capture = _plot(_queen.queen_capture)
queen_timing = _plot(_queen.queen_timing)
review = _plot(_choices.review)
comparison = _plot(_rivals.comparison)
luck = _plot(_rivals.luck)
matchups = _plot(_rivals.matchups)
ranking = _plot(_rivals.ranking)
match_length = _plot(_scoring.match_length)
moons = _plot(_scoring.moons)
scores = _plot(_scoring.scores)
seat_advantage = _plot(_scoring.seat_advantage)

__all__ = [name for name in dir() if not name.startswith("_")]
