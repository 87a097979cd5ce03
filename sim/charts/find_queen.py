"""The charts of Find Queen."""

import functools

import numpy as np
import pandas as pd

from sim.charts.chart import Chart, Panel, groups, records, span
from sim.charts.draw import forms
from sim.charts.sources import Frames, Rows, caption, is_summary, measure, series_of
from sim.charts.wording import amount, apart, beyond, listed, number, share, widest
from sim.common.errors import SimError
from sim.common.text import counted
from sim.games.in_words import option_text
from sim.games.pile import FindQueenRules
from sim.stats.estimates import rate_of
from sim.studies.exact import solver

_DEALS = 'sim.simulate("find-queen")'
_EITHER = f'{_DEALS} or sim.summarize("find-queen")'
_READINGS = {
    "last-returns": "the second queen goes back",
    "both-return": "both queens go back",
    "none": "nobody is saved",
}


_MOST_WORK = 5 * 10**7  # For the exact odds of one table: about half a second.
_TOO_LARGE = "Large piles have no exact mark, since solving them takes too long for a chart."


@functools.lru_cache(maxsize=64)
def _odds(rules: FindQueenRules, outcome: str = "eliminated") -> np.ndarray:
    """By seat; NaN where a chart should not wait for them."""
    try:
        return solver(rules, outcome, most_work=_MOST_WORK).solve()[:, -1]
    except SimError:
        return np.full(rules.players, np.nan)


def _data(found: Rows) -> pd.DataFrame:
    """A run names its decks and draws only if they are unusual."""
    data = found.frame().fillna({"decks": 1, "draws": "none"})
    return data.astype({"decks": int}) if "decks" in data else data


def _table(players: int, decks: int) -> str:
    return f"{players} players" + (f", {decks}\u00a0decks" if decks > 1 else "")


def _reading(revival: str, jokers: int, draws: str) -> str:
    changed = "" if draws == "none" else f", draws {draws}"
    return f"revival {revival}, {counted(jokers, 'jokers')}{changed}"


def _named(data: pd.DataFrame) -> pd.DataFrame:
    """With the labels of each row's table and reading."""
    rows = data.assign(decks=data.get("decks", 1), draws=data.get("draws", "none"))
    return rows.assign(
        table=[_table(row.players, row.decks) for row in records(rows)],
        reading=[_reading(row.revival, row.jokers, row.draws) for row in records(rows)],
    )


def _caption(found: Rows, data: pd.DataFrame) -> str:
    unsolved = [_TOO_LARGE] if data["exact"].isna().any() else []
    return caption(found.runs, widest(data, percent=True), *unsolved, unit="games")


def _agreement(data: pd.DataFrame) -> list[str]:
    if (data := data.dropna(subset="exact")).empty:
        return []
    inside = int(data["exact"].between(data["low"] - 1e-12, data["high"] + 1e-12).sum())
    astray = sum(beyond(row, row.exact, 100 * len(data)) for row in records(data))
    verb = "is" if astray == 1 else "are"
    warning = f" {astray} {verb} further off than chance explains." if astray else ""
    return [
        f"The exact value lies inside {inside} of the {len(data)} simulated intervals.{warning}"
    ]


def _seat_finding(rows: pd.DataFrame) -> str:
    """From the exact odds if there are any, since they have no error to allow for."""
    solved = rows["exact"].notna().all()
    ranked = records(rows.sort_values("exact" if solved else "estimate"))
    safest, worst = ranked[0], ranked[-1]
    decks = f"{worst.decks} decks, " if worst.decks > 1 else ""
    game = f"In {worst.players}-player Find Queen ({decks}{worst.reading})"
    if solved:
        return (
            f"{game}, seat {worst.seat} goes out most often and seat {safest.seat} least: the "
            f"exact odds are {worst.exact:.2%} and {safest.exact:.2%}."
        )
    odds = f"{share(worst)} and {share(safest)}"
    if apart(worst, safest, len(ranked)):
        return f"{game}, seat {worst.seat} goes out more often than seat {safest.seat}: {odds}."
    return f"{game}, no seat clearly goes out more often than another: the extremes are {odds}."


def elimination(frames: Frames) -> Chart:
    found = Rows()
    for run, frame in found.read(frames, _EITHER, "eliminated_0", summary="eliminated_0"):
        for seat, odds in enumerate(_odds(run.rules)):
            name = f"eliminated_{seat}"
            chance = measure(frame, name) if is_summary(frame) else run.rate(frame[name])
            found.add(chance, seat=seat, exact=odds)
    data = _data(found)
    rows = _named(data).assign(mark="seat " + data["seat"].astype(str))
    rows = rows.sort_values("players", kind="stable")
    numbers = ["estimate", "low", "high", "exact"]
    best = rows["exact"].fillna(rows["estimate"])
    average = best.groupby([rows["reading"], rows["table"]]).transform("mean")
    gaps = rows.assign(**{name: 100 * (rows[name] - average) for name in numbers})
    stacks = [
        [
            Panel(
                forms.bars,
                f"{_READINGS[part['revival'].iloc[0]].capitalize()}\n({reading})",
                part,
                "table",
                "",
                "Chance of going out",
                series="table",
                percent=True,
                height=forms.rows_height(part, "table") * (0.72 if len(part) > 20 else 0.97),
                limits=span(rows, 0),
            ),
            Panel(
                forms.lines,
                "Close up: against the average seat",
                gaps.loc[part.index],
                "seat",
                "Seat",
                "Percentage points",
                series="table",
                height=2.0,
                limits=span(gaps),
                ticks=range(rows["players"].max()),
                baseline=0,
            ),
        ]
        for reading, part in groups(rows, "reading")
    ]
    tables = groups(groups(rows, "reading")[0][1], "table")
    solved = [part for _, part in tables if part["exact"].notna().all()]
    return Chart(
        "Find Queen: who goes out, by table size and seat",
        "Seat 0 draws first, and lower is better. A second queen may revive a doomed player; that "
        "rule has several readings.",
        stacks,
        data,
        _caption(found, data),
        [_seat_finding(solved[-1] if solved else tables[-1][1]), *_agreement(data)],
        series_of(rows, "table"),
        stack_width=4.3,
    )


def _shared_finding(reading: str, rows: pd.DataFrame) -> str:
    most = max(records(rows), key=lambda row: row.estimate if np.isnan(row.exact) else row.exact)
    # Only a queen that stays out after a revival can leave two, and that takes three players.
    if most.revival != "last-returns" or most.exact == 0 or rows["players"].max() == 2:
        sizes = listed(rows["players"])
        return f"Find Queen ({reading}) always has one winner, with {sizes} players."
    games = f"of {most.players}-player games" + (f" with {most.decks} decks" * (most.decks > 1))
    often = f"{most.exact:.1%} {games} (simulated: {share(most)})"
    return (
        f"In Find Queen ({reading}) the queens run out with several players left, who share "
        f"the win, in {f'{share(most)} {games}' if np.isnan(most.exact) else often}."
    )


def revival(frames: Frames) -> Chart:
    found = Rows()
    for run, frame in found.read(frames, _EITHER, "survivors", summary="sole_winner"):
        alone = (
            measure(frame, "sole_winner")
            if is_summary(frame)
            else run.rate(frame["survivors"] == 1)
        )
        shared = rate_of(alone.n - round(alone.estimate * alone.n), alone.n)
        found.add(shared, exact=abs(round(1 - _odds(run.rules, "wins_alone").sum(), 12)))
    data = _data(found)
    rows = _named(data).sort_values("players", kind="stable")
    panel = Panel(
        forms.dots,
        "",
        rows,
        "table",
        "",
        "Games with a shared win",
        series="reading",
        percent=True,
        height=forms.rows_height(rows, "table"),
        limits=span(rows),
    )
    findings = [_shared_finding(*each) for each in groups(rows, "reading")]
    return Chart(
        "Find Queen: how often the revival rule leaves more than one winner",
        "When a doomed player draws a second queen: "
        + "; ".join(f"{name}, {_READINGS[name]}" for name in dict.fromkeys(rows["revival"]))
        + ".",
        [[panel]],
        data,
        _caption(found, data),
        findings,
        series_of(rows, "reading"),
    )


def game_length(frames: Frames) -> Chart:
    found, means = Rows(), []
    for run, frame in found.read(frames, _DEALS, "turns"):
        for turns, chance in run.frequencies(frame["turns"]):
            found.add(chance, turns=turns)
        rules, mean = run.rules, run.mean(frame["turns"], run.bounds("turns"))
        words = f"{amount(mean)} turns for {_table(rules.players, rules.decks)}"
        means.append((_reading(rules.revival, rules.jokers, option_text(rules.draws)), words))
    data = _data(found)
    rows = _named(data)
    panels = [
        Panel(
            forms.lines,
            reading.capitalize(),
            part,
            "turns",
            "Turns in the game",
            "Share of games",
            series="table",
            percent=True,
            height=3.0,
            limits=span(rows, 0),
        )
        for reading, part in groups(rows, "reading")
    ]
    findings = []
    for reading, _ in groups(rows, "reading"):
        lengths = [words for own, words in means if own == reading]
        findings.append(f"A game of Find Queen ({reading}) lasts on average {listed(lengths)}.")
    return Chart(
        "Find Queen: how long a game lasts",
        "A turn is all the draws that one player owes. The game ends when no queen is left.",
        [[panel] for panel in panels],
        data,
        caption(found.runs, widest(data, percent=True), unit="games"),
        findings,
        series_of(rows, "table"),
    )


def _steps(size: int) -> np.ndarray:
    return np.unique(np.geomspace(min(100, max(size // 10, 1)), size, 120).round().astype(int))


def convergence(frames: Frames) -> Chart:
    found = Rows()
    for run, frame in found.read(frames, _DEALS, "eliminated_0"):
        out = np.cumsum(frame["eliminated_0"].to_numpy())
        odds = solver(run.rules, "eliminated").solve()[0, 0]
        for size in _steps(len(out)).tolist():
            found.add(rate_of(int(out[size - 1]), size), seat=0, exact=odds)
    data = _data(found)
    panels, findings = [], []
    for (table, reading), part in groups(_named(data), "table", "reading"):
        last = records(part)[-1]
        panels.append(
            Panel(
                forms.funnel,
                f"{table}, {reading}: exactly {last.exact:.3%}",
                part.drop(columns="exact"),
                "n",
                "Games simulated (logarithmic)",
                "Seat 0 goes out",
                percent=True,
                height=3.0,
                limits=span(part, last.exact),
                baseline=last.exact,
            )
        )
        findings.append(
            f"After {counted(last.n, 'games')} of Find Queen ({table}, {reading}) the estimate for "
            f"seat 0 is {share(last)}, {number(100 * abs(last.estimate - last.exact), 3)} "
            "percentage points from the exact odds."
        )
    return Chart(
        "Find Queen: the simulation closes in on the exact odds",
        "The running estimate in its band, against the exact value (grey line). A hundred times "
        "the games buys one more digit.",
        [[panel] for panel in panels],
        data,
        caption(
            found.runs,
            "The band is a 95% interval at each size alone, so the exact line may leave it.",
            unit="games",
        ),
        findings,
    )
