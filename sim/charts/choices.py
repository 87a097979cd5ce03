"""The charts of single choices: the advice on a hand, and a review."""

import numpy as np
import pandas as pd

from sim.charts.chart import BLUE, GREY, RED, Chart, Finding, Panel, records, span
from sim.charts.rows import chart_of
from sim.charts.sources import run_of
from sim.charts.wording import counted, points, share, within
from sim.charts.words import listed, message, say
from sim.common.errors import SimError
from sim.common.inputs import whole_number
from sim.games.cards import by_suits, pretty
from sim.stats.estimates import Z95
from sim.studies.review.costs import costs, reservations, subject_of

MOST_ROWS = 40
_WORST = 5
_HEADROOM = 2.5  # A panel of losses, in lengths of its longest bar.
_SITUATIONS = {
    "pass": message("passing"),
    "lead": message("leading"),
    "follow": message("following suit"),
    "discard": message("discarding"),
}


def _cards(text: str) -> str:
    return "\u00a0".join(map(pretty, text.split()))


def advice(frame: pd.DataFrame, *, top: int = 10) -> Chart:
    """Draw the best choices of an advice.

    `frame` is what `advise` returns, and `top` is how many of its choices to show.

    >>> frame = sim.advise("hearts", "Q32.A94.K752.J86", worlds=32, seed=1)
    >>> figure = sim.plots.advice(frame, top=5)
    """
    columns = "choice", "behind", "low", "high", "could_be_best"
    run, attrs = run_of(frame, "sim.advise", *columns, played=False), frame.attrs
    run.size, run.unit, totals = attrs["worlds"], "worlds", bool(attrs.get("totals"))
    data = frame.head(whole_number(top, "top", 1, MOST_ROWS))
    rows = data.assign(estimate=data["behind"], key=data["choice"].map(_cards))
    rows["colour"] = np.where(data["could_be_best"], BLUE, GREY)
    label = say("Points behind the best")
    if totals:
        label = say("Chance to win the match, behind the best")
    title = message("Pass {cards}") if attrs["question"] == "pass" else message("Play {cards}")
    if frame["could_be_best"].sum() > 1:
        title = message("{cards} leads, but others could be best")
    plan, hand = "", by_suits(attrs["hand"].split())
    if attrs.get("for_moon"):
        works = share(frame["moon"].iloc[0])
        plan = say("The plan is to shoot the moon, which works in {share} of deals.", share=works)
    return chart_of(
        [run],
        data.reset_index(),
        say("Which choice is best?"),
        Finding(say(title, cards=rows["key"].iloc[0])),
        say("the best choices from {hand}. Grey ones are ruled out.", hand=hand),
        [Panel("dots", rows, value_label=label, percent=totals, baseline=0)],
        within(rows, totals),
        plan,
    )


def _worst(frame: pd.DataFrame) -> list[Panel]:
    rows, names = frame[frame["loss"] > 0].nlargest(_WORST, "loss"), []
    seats = frame.attrs["strategy"] is None and frame["seat"].nunique() > 1
    for row in records(rows):
        place = [say("Deal {n}", n=str(row.deal)), say("seat {n}", n=row.seat) * seats]
        place.append(say("trick {n}", n=row.trick) * (row.trick > 0))
        cards = say("{chosen}, not {best}", chosen=_cards(row.chosen), best=_cards(row.best))
        names.append(f"{', '.join(filter(None, place))}:\n{cards}")
    loss, reach = rows["loss"], Z95 * rows["se"]
    rows = rows.assign(key=names, estimate=loss, low=loss - reach, high=loss + reach, colour=RED)
    return (
        [Panel("bars", rows, say("The costliest choices"), limits=span(rows, 0))] if names else []
    )


def _limits(rows: pd.DataFrame) -> tuple[float, float]:
    """A rare loss has a long interval. It runs off the panel, so that the bars can be seen."""
    return span(rows.assign(high=rows["high"].clip(upper=_HEADROOM * rows["estimate"].max())), 0)


def review(frame: pd.DataFrame) -> Chart:
    """Draw where points are lost, and the costliest choices, from the `frame` of `review`.

    >>> frame = sim.review("hearts", "careful", deals=2, seed=1)
    >>> figure = sim.plots.review(frame)
    """
    columns = "deal", "trick", "seat", "situation", "chosen", "best", "loss", "se"
    run, attrs = run_of(frame, "sim.review", *columns, played=False), frame.attrs
    if "opponents" not in attrs:
        raise SimError("This chart needs the attrs of sim.review, which say who judged.")
    run.size, run.copies = frame["deal"].nunique(), 1  # Its reservations tell of repeated deals.
    totals, tricks = costs(frame, "situation"), costs(frame, "trick").query("trick > 0")
    totals["key"] = [say(_SITUATIONS[each]) for each in totals["situation"]]
    totals["colour"] = np.where(totals["estimate"] == totals["estimate"].max(), RED, GREY)
    panels = [Panel("bars", totals, say("By situation"), limits=_limits(totals)), *_worst(frame)]
    if len(tricks):
        rows = tricks.assign(key=tricks["trick"], colour=GREY)
        panels.append(Panel("columns", rows, say("By trick"), say("Trick"), limits=_limits(rows)))
    who, lost = say(subject_of(attrs)), points(max(costs(frame)["estimate"].item(), 0))
    return chart_of(
        [run],
        costs(frame, "trick", "situation"),
        say("Where are the points lost?"),
        Finding(say("{who} loses {points} points a deal", who=who, points=lost)),
        say("points lost a deal against the best choices, judged by what the seat knew."),
        panels,
        say(
            "Each choice is tried on {layouts}, and played out by {player} against {opponents}.",
            layouts=counted(attrs["worlds"], "worlds"),
            player=attrs["player"],
            opponents=listed(attrs["opponents"]),
        ),
        *map(say, reservations(attrs)),
        say("Bands and thin lines are 95% intervals."),
    )
