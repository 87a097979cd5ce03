"""The charts of scores: their spread, moons, seats and matches."""

import collections
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.charts.by_player import figure, of_first, reversal, setting
from sim.charts.chart import Chart, Panel, groups, span
from sim.charts.draw import forms
from sim.charts.queen import DEALS, EITHER
from sim.charts.sources import Frames, Rows, caption, is_summary, measure, scores_of, series_of
from sim.charts.wording import apart, extremes, number, widest
from sim.games.cards import FEWEST_SEATS
from sim.stats.estimates import RATE, Estimate, Sample, Sums, mean_of, rate_of

SCORES = [f"score_{seat}" for seat in range(FEWEST_SEATS)]  # Every table has these.
_MOST_BARS = 40


def _bar_width(values: np.ndarray) -> int:
    needed = math.ceil((int(values.max()) - int(values.min()) + 1) / _MOST_BARS)
    return next(s * 10**p for p in range(10) for s in (1, 2, 5) if s * 10**p >= needed)


def _shares(values: np.ndarray, copies: float = 1) -> Iterator[tuple[int, int, Estimate]]:
    """Each bar's start, width and share. A column of `values` is one observation.

    A deal's scores are not independent, so the error comes from the count in each deal.
    """
    (lines, n), width = values.shape, _bar_width(values)
    least = int(values.min()) // width
    bars = values // width - least
    count = int(bars.max()) + 1
    totals = np.bincount(bars.ravel(), minlength=count)
    squares = totals.copy()
    for one in range(lines):
        for other in range(one):
            squares += 2 * np.bincount(bars[one][bars[one] == bars[other]], minlength=count)
    for at, (total, square) in enumerate(zip(totals.tolist(), squares.tolist(), strict=True)):
        sample = Sample(Sums(n, total, square), RATE, lines, copies)
        found = rate_of(total, n, copies) if lines == 1 else mean_of(sample)
        yield (least + at) * width, width, found


def _histograms(
    data: pd.DataFrame, key: str, labels: dict[str, str], unit: str
) -> list[list[Panel]]:
    several = data["players"].nunique() > 1
    return [
        [
            Panel(
                forms.histogram,
                f"{game}: {players}" if several else game,
                rows,
                key,
                labels[game] + (f", in bars of {width}" if width > 1 else ""),
                f"Share of {unit}",
                series="players",
                percent=True,
                limits=span(rows, 0),
            )
        ]
        for (game, players, width), rows in groups(data, "game", "players", "width")
    ]


def scores(frames: Frames) -> Chart:
    found, labels = Rows(), {}
    table: dict[str, dict[str, str]] = {}
    for run, frame in found.read(frames, DEALS, *SCORES):
        points = scores_of(frame)
        for start, width, chance in _shares(points, run.copies):
            found.add(chance, score=start, width=width)
        labels[run.game] = f"Score ({run.better})"
        found.note(gap=run.mean(np.ptp(points, axis=0), run.bounds("spread")))
        low, high = (number(q, 0) for q in np.quantile(points, [0.05, 0.95], method="inverted_cdf"))
        table.setdefault(run.game, {})[f"middle 90% of scores, {run.players}"] = f"{low} to {high}"
    gaps = dict(found.by_game("gap"))
    table = {game: {"best to worst": figure(gaps[game]), **row} for game, row in table.items()}
    first = next(iter(gaps.values()))
    findings = [
        f"In {setting(first)}, the best and the worst score of a deal lie {figure(first)} points "
        "apart on average."
    ]
    data = found.frame()
    return Chart(
        "What a player scores in one deal",
        "All seats together.",
        _histograms(data, "score", labels, "scores"),
        data,
        caption(found.runs, widest(data, percent=True)),
        findings,
        series_of(data, "players"),
        table=table,
    )


def moons(frames: Frames) -> Chart:
    found = Rows()
    for run, frame in found.read(frames, EITHER, "shooter", summary="moon"):
        chance = measure(frame, "moon") if is_summary(frame) else run.rate(frame["shooter"].notna())
        found.add(chance, rewarded=run.rules.moon != "none")
    data = found.frame()
    rows = data.assign(name=data["game"] + np.where(data["rewarded"], "", " (no reward)"))
    panel = Panel(
        forms.bars,
        "",
        rows,
        "name",
        "",
        "Deals with a moon",
        series="players",
        percent=True,
        height=forms.rows_height(rows, "name") + 0.3,
        limits=span(rows, 0),
    )
    games = [part for _, part in groups(data, "game")]
    rates = [f"{figure(part, percent=True)} of deals in {setting(part)}" for part in games[:2]]
    finding = f"Somebody shoots the moon in {', and in '.join(rates)}."
    if games[1:]:
        finding += reversal(*sorted(games[:2], key=lambda part: part["estimate"].iloc[0]))
    table = {
        part["game"].iloc[0]: {"deals with a moon": figure(part, percent=True)} for part in games
    }
    return Chart(
        "How often somebody shoots the moon",
        "A moon is one player taking every penalty card. Where the rules give no reward for it, "
        "it is an accident.",
        [[panel]],
        data,
        caption(found.runs, widest(data, percent=True)),
        [finding],
        series_of(data, "players"),
        table=table,
    )


def _seat_finding(rows: pd.DataFrame) -> tuple[bool, str]:
    """Whether the seats clearly differ, and how."""
    first = of_first(rows)
    worst, best = extremes(first)
    if not apart(worst, best, len(first)):
        return False, f"In {setting(first)}, no seat is clearly better than another."
    low, high = (figure(rows[rows["seat"] == each.seat], signed=True) for each in (worst, best))
    return True, (
        f"In {setting(rows)}, seat {best.seat} is the best, at {high} points a deal against the "
        f"table's mean, and seat {worst.seat} is the worst, at {low}."
    )


def seat_advantage(frames: Frames) -> Chart:
    found = Rows()
    for run, frame in found.read(frames, DEALS, *SCORES):
        points = scores_of(frame)
        for seat, lead in enumerate(len(points) * points - points.sum(axis=0)):
            found.add(run.mean(run.rules.sign * lead, run.lead_bounds, len(points)), seat=seat)
    data = found.frame()
    rows = data.assign(name="seat " + data["seat"].astype(str))
    panels = [
        Panel(
            forms.dots,
            game,
            part,
            "name",
            "",
            "Points a deal better than the table",
            series="players",
            height=forms.rows_height(part, "name"),
            limits=span(data),
            baseline=0,
        )
        for game, part in groups(rows, "game")
    ]
    games = dict(groups(rows, "game"))
    table = {
        game: {seat: figure(some, signed=True) for seat, some in groups(part, "name")}
        for game, part in games.items()
    }
    return Chart(
        "What a seat is worth",
        "A seat's score against the table's mean; seat 0 sits after the dealer. Further right is "
        "better, whichever way the game counts.",
        [[panel] for panel in panels],
        data,
        caption(found.runs, widest(data)),
        [max(map(_seat_finding, games.values()), key=lambda found: found[0])[1]],
        series_of(data, "players"),
        table=table,
    )


def match_length(frames: Frames) -> Chart:
    found, cut, goals = Rows(), collections.Counter[str](), {}
    for run, frame in found.read(frames, "sim.matches", "deals", "finished"):
        for start, width, chance in _shares(frame["deals"].to_numpy(np.int64)[None]):
            found.add(chance, deals=start, width=width)
        found.note(length=run.mean(frame["deals"], run.bounds("deals", unit="matches")))
        cut[run.game] += int((~frame["finished"]).sum())
        goals[run.game] = "" if run.rules.target is None else f" to {run.rules.target}"
    findings = [
        f"In {setting(rows)}, a match{goals[game]} lasts {figure(rows)} deals on average."
        + f" That includes {cut[game]:,} cut off unfinished at max_deals." * bool(cut[game])
        for game, rows in found.by_game("length")
    ]
    data = found.frame()
    panels = [
        Panel(
            forms.lines,
            game,
            rows.assign(
                **{end: rows[end] / rows["width"] for end in ("estimate", "low", "high")},
                deals=rows["deals"] + (rows["width"] - 1) / 2,
            ),
            "deals",
            "Deals in the match",
            "Share of matches",
            series="players",
            percent=True,
            height=2.8,
            limits=span(rows[["estimate", "low", "high"]].div(rows["width"], axis=0), 0),
        )
        for game, rows in groups(data, "game")
    ]
    return Chart(
        "How long a match lasts",
        "The share of matches that end after each number of deals.",
        [[panel] for panel in panels],
        data,
        caption(found.runs, widest(data, percent=True), unit="matches"),
        findings,
        series_of(data, "players"),
    )
