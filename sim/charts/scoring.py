"""The charts of scores: their spread, moons, seats and matches."""

import dataclasses
import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.chart import DARK, GREY, SIDES, Chart, Finding, Panel, groups, records, span
from sim.charts.rows import Rows
from sim.charts.sources import DEALS, EITHER, SCORES, Frames, Run, leads_of, rate_in, scores_of
from sim.charts.wording import (
    ENOUGH,
    MARKS,
    amount,
    apart,
    counted,
    margin,
    points,
    ranked,
    share,
    sides,
    within,
)
from sim.charts.words import capital, listed, message, ordinal, say
from sim.common.text import decimals
from sim.stats.estimates import RATE, Sample, Sums, mean_of

_MOST_BARS = 40
_OPENINGS = {
    "after-dealer": message("The 1st seat follows the dealer, and leads to the first trick."),
    "two-of-clubs": message(
        "Seats are only chairs round the table: the lowest club opens the play."
    ),
}


def add_histogram(found: Rows, name: str, values: Any) -> None:
    """Add the share of the values in each bar. A column of `values` is one observation.

    A deal's scores are not independent, so the error comes from the count in each deal.
    """
    values = np.atleast_2d(np.asarray(values, np.int64))
    needed = math.ceil((np.ptp(values) + 1) / _MOST_BARS)
    width = next(s * 10**p for p in range(10) for s in (1, 2, 5) if s * 10**p >= needed)
    (lines, n), least = values.shape, int(values.min()) // width
    bars = values // width - least
    totals = np.bincount(bars.ravel())
    squares = totals.copy()
    for one, other in itertools.combinations(bars, 2):
        squares += 2 * np.bincount(one[one == other], minlength=len(totals))
    for at, (total, square) in enumerate(zip(totals.tolist(), squares.tolist(), strict=True)):
        sample = Sample(Sums(n, total, square), RATE, lines, found.runs[-1].copies)
        start = (least + at) * width
        found.add(mean_of(sample), **{name: start}, width=width, key=start)


def _scores_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    below = rows["estimate"].cumsum()
    low, high = (records(rows[below >= part])[0] for part in (0.25, 0.75))
    ends = {"low": low.score, "high": high.score + high.width - 1}
    title = say("Most scores lie between {low} and {high}", **ends)
    return Finding(title) if run.size >= ENOUGH else None


def scores(frames: Frames) -> Chart:
    """Draw the distribution of a deal's scores, from `frames` of `simulate`.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.scores(frame)
    """
    found = Rows()
    for _, frame in found.read(frames, DEALS, *SCORES):
        add_histogram(found, "score", scores_of(frame))
    signs = {run.rules.sign for run in found.drawn}
    better = {1: say("A high score is good."), -1: say("A low score is good.")}
    axes = {"key_label": say("Score"), "value_label": say("Share of scores")}
    return found.chart(
        say("How far do the scores of one deal spread?"),
        _scores_finding,
        say("a player's score in one deal.") + f" {better[min(signs)]}" * (len(signs) == 1),
        found.panels("columns", found.rows, percent=True, **axes),
        within(found.rows, percent=True),
    )


def _moons_finding(rows: pd.DataFrame) -> Finding | None:
    *rest, most = ranked(rows)
    fields = {"game": most.key, "share": share(most.estimate)}
    if not rest and most.low > 0:
        return Finding(say("Somebody shoots the moon in {share} of deals", **fields))
    if rest and rows["players"].nunique() == 1 and apart(rest[-1], most, len(rows)):
        sentence = say("In {game}, somebody shoots the moon in {share} of deals.", **fields)
        return Finding(say("Moons are most common in {game}", **fields), sentence)
    return None


def moons(frames: Frames) -> Chart:
    """Draw how often somebody shoots the moon, from `frames` of `simulate` or `summarize`.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.moons(frame, labels={"Hearts": "Copas"})
    """
    found = Rows()
    for run, frame in found.read(frames, EITHER, "shooter", summary="moon"):
        chance = rate_in(run, frame, "moon", "shooter", pd.notna)
        found.add(chance, rewarded=run.rules.moon != "none", key=run.name, series=run.players)
    rows = found.rows.sort_values("estimate", ascending=False, kind="stable")
    most, places = records(rows)[0], max(decimals(100 * rows["estimate"].min()), 1)
    rows["text"] = [amount(each, places, True) for each in rows["estimate"]]
    if rows["players"].nunique() == 1:
        rows["colour"] = np.where(rows.index == most.Index, DARK, GREY)
    subtitle = say("the share of deals in which one player takes every penalty card.")
    if unpaid := list(rows.loc[~rows["rewarded"], "key"]):
        subtitle += " " + say("That earns nothing in {games}.", games=listed(unpaid))
    chart = found.chart(
        say("How often does somebody shoot the moon?"),
        _moons_finding(rows),
        subtitle,
        [Panel("bars", rows, percent=True, limits=span(rows, 0))],
        within(rows, percent=True),
    )
    # A rate that is a third higher or lower would leave a reader with another impression.
    others = [
        say("{share} with “{players}” bots", share=share(row.estimate), players=run.players)
        for run, row in zip(found.runs, records(chart.data), strict=True)
        if run.is_a_check and run.game == most.game
        if abs(row.estimate - most.estimate) > most.estimate / 3 + margin(row) + margin(most)
    ]
    remarks = (
        [say("That depends on who plays: it is {rates}.", rates=listed(others))] if others else []
    )
    return dataclasses.replace(chart, remarks=remarks)


def seat_words(run: Run, seat: int) -> str:
    if run.rules.opening == "after-dealer" and seat == run.rules.players - 1:
        return say("dealer")
    return say("{nth} seat", nth=ordinal(seat + 1))


def _are_alike(run: Run, rows: pd.DataFrame) -> bool:
    """Whether the seats are alike by symmetry: the cards, and not the dealer, say who leads."""
    symmetric = run.rules.opening != "after-dealer" and len(set(run.seats)) == 1
    symmetric &= not run.given and not run.selected
    return symmetric and not apart(ranked(rows)[0], ranked(rows)[-1], 100)


def _seat_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    worst, *_, second, best = ranked(rows)
    if _are_alike(run, rows):
        why = say("The cards decide who leads first, so every seat has the same chances.")
        return Finding(say("Seats do not matter"), why)
    if not apart(worst, best, len(rows)):
        return None
    gap = points(best.estimate - worst.estimate)
    sentence = say("The best seat and the worst are {gap} points a deal apart.", gap=gap)
    if apart(second, best):
        return Finding(capital(say("The {best} does best", best=best.key)), sentence, best.seat)
    return Finding(say("It matters where you sit"), sentence)


def seat_advantage(frames: Frames) -> Chart:
    """Draw each seat's score against the table's mean, from `frames` of `simulate`.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.seat_advantage(frame)
    """
    found = Rows()
    for run, frame in found.read(frames, DEALS, *SCORES):
        for seat, lead in enumerate(leads_of(run, frame)):
            gain = run.mean(lead, run.lead_bounds, run.rules.players)
            text = amount(gain.estimate, 1, signed=True)
            found.add(gain, seat=seat, key=seat_words(run, seat), text=text)
    rows = found.rows.assign(colour=sides(found.rows).map(SIDES))
    for at, own in groups(rows, "run"):
        if _are_alike(found.runs[at], own):
            rows.loc[own.index, "colour"] = GREY
    seats = dict.fromkeys(say(_OPENINGS[run.rules.opening]) for run in found.drawn)
    return found.chart(
        say("Is one seat better than another?"),
        _seat_finding,
        " ".join([say("points a deal better than the table's average."), *seats]),
        # A scale of at least a point keeps a small effect from looking large.
        found.panels("dots", rows, baseline=0, limits=span(rows, -1, 1)),
        say(MARKS),
        within(rows),
    )


def match_length(frames: Frames) -> Chart:
    """Draw the number of deals that a match lasts, from `frames` of `matches`.

    >>> frame = sim.matches("hearts", 200, seats="careful", seed=1)
    >>> figure = sim.plots.match_length(frame)
    """
    found, findings, cut = Rows(), {}, 0
    for run, frame in found.read(frames, "sim.matches", "deals", "finished"):
        add_histogram(found, "deals", frame["deals"])
        run.unit, mean = "matches", frame["deals"].mean()
        title = say("A match lasts about {deals}", deals=counted(round(mean)))
        findings[run] = Finding(title, claim=mean, slack=mean / 10)
        cut += int((~frame["finished"]).sum()) * run.drawn
    axes = {"key_label": say("Deals in the match"), "value_label": say("Share of matches")}
    return found.chart(
        say("How long does a match last?"),
        lambda run, _: findings[run],
        say("the share of matches that end after each number of deals."),
        found.panels("columns", found.rows, percent=True, **axes),
        within(found.rows, percent=True),
        say("It includes {cut} cut off unfinished.", cut=counted(cut, "matches")) * bool(cut),
    )
