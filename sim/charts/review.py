"""The chart of a review: where the points are lost."""

import pandas as pd

from sim.charts.chart import Chart, Panel, span
from sim.charts.draw import forms
from sim.charts.sources import caption, run_of
from sim.charts.wording import MARKS, pretty_cards
from sim.common.errors import SimError
from sim.stats.estimates import Z95
from sim.studies.review.costs import (
    SITUATIONS,
    costs,
    judged_by,
    reservations,
    subject_of,
    total_in_words,
)

_LOST = "Points a seat and deal"
_WORST = 5
_HEADROOM = 2.5  # The panel of tricks, in heights of its tallest bar.


def _unbroken(text: str) -> str:
    return text.replace(" ", "\u00a0")


def _worst(frame: pd.DataFrame) -> list[Panel]:
    rows = frame[frame["loss"] > 0].nlargest(_WORST, "loss")
    if rows.empty:
        return []
    seats = frame.attrs["strategy"] is None and frame["seat"].nunique() > 1
    names = [
        f"Deal {row.deal}{f', seat {row.seat}' * seats}{f', trick {row.trick}' * (row.trick > 0)}: "
        f"{_unbroken(pretty_cards(row.chosen))}; {_unbroken(f'best {pretty_cards(row.best)}')}"
        for row in rows.itertuples()
    ]
    loss, reach = rows["loss"], Z95 * rows["se"]
    rows = rows.assign(name=names, estimate=loss, low=loss - reach, high=loss + reach)
    height, limits = forms.rows_height(rows, "name"), span(rows, 0)
    axes = "name", "", "Points lost by that choice"
    title = "The costliest choices"
    return [Panel(forms.dots, title, rows, *axes, "situation", height=height, limits=limits)]


def review(frame: pd.DataFrame) -> Chart:
    columns = "deal", "trick", "seat", "situation", "chosen", "best", "loss", "se"
    run = run_of(frame, "sim.review", *columns, played=False)
    if "opponents" not in frame.attrs:
        raise SimError("This chart needs the attrs of sim.review, which say who judged.")
    # The review's own sentences tell of borrowed passes and repeated deals.
    run.size, run.remarks, run.copies = frame["deal"].nunique(), [], 1
    totals, cells = costs(frame, "situation"), costs(frame, "trick", "situation")
    plays, tricks = cells[cells["trick"] > 0], list(range(1, run.rules.shape.hand))
    plays = plays.sort_values("situation", key=lambda each: each.map(SITUATIONS.index))
    height = forms.rows_height(totals, "situation")
    axes = "situation", "", _LOST, "situation"
    panels = [
        Panel(forms.bars, "By situation", totals, *axes, height=height, limits=span(totals, 0))
    ]
    if len(plays):
        axes = "trick", "Trick", _LOST, "situation"
        # A rare loss has a long interval. It runs off the panel, so that the bars can be seen.
        top = _HEADROOM * max(plays["estimate"].max(), 0)
        limits = span(plays.assign(high=plays["high"].clip(upper=top)), 0)
        panels += [Panel(forms.columns, "By trick", plays, *axes, limits=limits, ticks=tricks)]
    return Chart(
        f"{subject_of(frame.attrs)} in {run.game}: where the points are lost",
        f"{total_in_words(frame)} Each is judged by what its seat knew. Less is better.",
        [panels + _worst(frame)],
        cells,
        caption([run], judged_by(frame.attrs), *reservations(frame.attrs), MARKS),
        [total_in_words(frame)],
        [each for each in SITUATIONS if each in set(totals["situation"])],
    )
