"""The charts of Find Queen."""

import functools

import numpy as np
import pandas as pd

from sim.charts.chart import BLUE, GREY, RED, Chart, Finding, Panel, groups, records, span
from sim.charts.rows import Rows
from sim.charts.scoring import add_histogram
from sim.charts.sources import Frames, rate_in
from sim.charts.wording import amount, apart, beyond, counted, margin, points, share, within
from sim.charts.words import capital, in_letters, message, ordinal, say
from sim.common.errors import SimError
from sim.games.in_words import changed_options
from sim.games.pile import FindQueenRules
from sim.stats.estimates import rate_of
from sim.studies.exact import solver

_DEALS = 'sim.simulate("find-queen")'
_EITHER = f'{_DEALS} or sim.summarize("find-queen")'
_MOST_WORK = 5 * 10**7  # For the exact odds of one table: about half a second.
_READINGS = {
    "last-returns": message("the second queen goes back"),
    "both-return": message("both queens go back"),
    "none": message("nobody is saved"),
}


@functools.lru_cache(maxsize=64)
def _odds(rules: FindQueenRules, outcome: str = "eliminated") -> np.ndarray:
    """By seat; NaN where a chart should not wait for them."""
    try:
        return solver(rules, outcome, most_work=_MOST_WORK).solve()[:, -1]
    except SimError:
        return np.full(rules.players, np.nan)


def _named(found: Rows) -> pd.DataFrame:
    """The rows, with the words for each one's table, for its reading of the rules, and for both."""
    words, usual = [], all(run.rules.revival == "last-returns" for run in found.runs)
    for run in found.runs:
        changed = changed_options(run.rules).items()
        others = [f"{name}={text}" for name, text in changed if name not in ("players", "revival")]
        table = ", ".join([say("{n} players", n=run.rules.players), *others])
        reading = "" if usual else say(_READINGS[run.rules.revival])
        words.append((table, reading, table if usual else f"{table}, {reading}"))
    return found.rows.join(pd.DataFrame(words, columns=["table", "reading", "name"]), on="run")


def _agreement(rows: pd.DataFrame) -> str:
    solved, parts = rows.dropna(subset="exact"), []
    if len(solved):
        inside = solved["exact"].between(solved["low"] - 1e-12, solved["high"] + 1e-12).sum()
        text = message(
            "The odds are exact; {inside} of {all} lie in the simulation's 95% interval."
        )
        parts.append(say(text, inside=int(inside), all=len(solved)))
    if any(beyond(row, row.exact, 100 * len(solved)) for row in records(solved)):
        parts.append(say("The simulation is further off than chance explains."))
    if len(solved) < len(rows):
        parts.append(say("Large piles take too long to solve, so their odds are simulated."))
    return " ".join(parts)


def _seat_finding(rows: pd.DataFrame, among: int) -> Finding | None:
    """From the rows of one table."""
    safest, *_, worst = records(rows.sort_values("best"))
    known = pd.notna(worst.exact) or apart(safest, worst, among)
    if not known or worst.best - safest.best < 1e-9:
        return None
    fields = {"count": in_letters(worst.players), "worst": worst.key, "safest": safest.key}
    sentence = say(
        "Whoever draws {worst} is knocked out {most} of the time, and whoever draws "
        "{safest} only {least}.",
        most=amount(worst.best, 1, True),
        least=amount(safest.best, 1, True),
        **fields,
    )
    ends = {0: say("first"), worst.players - 1: say("last")}
    place = ends.get(safest.seat, safest.key)
    return Finding(
        say("With {count} players, it pays to draw {place}", place=place, **fields), sentence
    )


def elimination(frames: Frames) -> Chart:
    """Draw each seat's exact odds in Find Queen, against `frames` of `simulate` or `summarize`.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.elimination(frame)
    """
    found = Rows()
    for run, frame in found.read(frames, _EITHER, "eliminated_0", summary="eliminated_0"):
        for seat, odds in enumerate(_odds(run.rules)):
            chance = rate_in(run, frame, name := f"eliminated_{seat}", name, np.asarray)
            found.add(chance, seat=seat, exact=odds, key=ordinal(seat + 1))
    rows = _named(found)
    rows["best"] = rows["exact"].fillna(rows["estimate"])
    rows["mean"] = rows.groupby("run")["best"].transform("mean")
    known = "exact" if rows["exact"].notna().any() else "best"  # Noise would win a wider gap.
    widest = rows["run"] == rows.dropna(subset=known).groupby("run")[known].agg(np.ptp).idxmax()
    finding = _seat_finding(rows[widest], len(rows))
    rows["colour"] = np.where(widest & bool(finding), RED, GREY)
    reach = 1.35 * rows[["best", "low", "high"]].sub(rows["mean"], axis=0).abs().max(axis=None)
    return found.chart(
        say("Does it matter where you sit in Find Queen?"),
        finding,
        say("each player's chance of being knocked out, in order of drawing."),
        (
            Panel(
                "lollipops",
                part,
                name,
                percent=True,
                baseline=mean,
                limits=(mean - reach, mean + reach),
            )
            for (name, mean), part in groups(rows, "name", "mean")
        ),
        _agreement(rows),
        say("Pale bands show those intervals, and a dashed line is a table's average."),
    )


def revival(frames: Frames) -> Chart:
    """Draw how often Find Queen has several winners, from `frames` of `simulate` or `summarize`.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.revival(frame)
    """
    found = Rows()
    for run, frame in found.read(frames, _EITHER, "survivors", summary="sole_winner"):
        alone = rate_in(run, frame, "sole_winner", "survivors", lambda left: left == 1)
        # Only a queen that stays out after a revival can leave two, and that takes three players.
        never = run.rules.revival != "last-returns" or run.rules.players == 2
        exact = 0.0 if never else abs(round(1 - _odds(run.rules, "wins_alone").sum(), 12))
        found.add(rate_of(alone.n - round(alone.estimate * alone.n), alone.n), exact=exact)
    rows = _named(found)
    for column in ("estimate", "low", "high"):
        rows[column] = rows["exact"].fillna(rows[column])
    most = records(rows)[rows["estimate"].argmax()]
    rows["text"] = [
        say("never") if row.exact == 0 else share(row.estimate) for row in records(rows)
    ]
    rows = rows.assign(key=rows["table"], colour=np.where(rows.index == most.Index, BLUE, GREY))
    finding = Finding(say("The game always has one winner")) if most.exact == 0 else None
    if most.low > 0:
        fields = {"count": in_letters(most.players), "share": share(most.estimate)}
        finding = Finding(
            say("With {count} players, {share} of games end in a shared win", **fields),
            say(
                "A second queen in one turn saves a player, and only she goes back into the pile. "
                "At tables that put both back, there is always one winner."
            ),
        )
    return found.chart(
        say("Does Find Queen always have one winner?"),
        finding,
        say("how often the queens run out with several players left."),
        (
            Panel("bars", part, capital(reading), percent=True, limits=span(rows, 0))
            for reading, part in groups(rows, "reading")
        ),
        _agreement(found.rows),
    )


def game_length(frames: Frames) -> Chart:
    """Draw the number of turns that a game of Find Queen lasts, from `frames` of `simulate`.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.game_length(frame)
    """
    found, means = Rows(), set()
    for _, frame in found.read(frames, _DEALS, "turns"):
        add_histogram(found, "turns", frame["turns"])
        means.add(round(frame["turns"].mean()))
    rows, axes = _named(found), (say("Turns in the game"), say("Share of games"))
    turns = "–".join(map(str, sorted({min(means), max(means)})))
    return found.chart(
        say("How long does a game of Find Queen last?"),
        Finding(say("A game lasts {n} turns on average", n=turns)),
        say("how long a game lasts. A turn is all the draws that one player owes."),
        (
            Panel("columns", part, name, *axes, percent=True, limits=span(rows, 0))
            for name, part in groups(rows, "name")
        ),
        within(rows, percent=True),
    )


def convergence(frames: Frames) -> Chart:
    """Draw how an estimate closes in on Find Queen's exact odds, from `frames` of `simulate`.

    >>> frame = sim.simulate("find-queen", 1000, seed=1)
    >>> figure = sim.plots.convergence(frame)
    """
    found, panels = Rows(), []
    for run, frame in found.read(frames, _DEALS, "eliminated_0"):
        out = np.cumsum(frame["eliminated_0"].to_numpy())
        odds = solver(run.rules, "eliminated").solve()[0, -1]
        sizes = np.geomspace(min(100, max(len(out) // 10, 1)), len(out), 81).round()
        for size in np.unique(sizes.astype(int)).tolist():
            found.add(rate_of(int(out[size - 1]), size), seat=0, exact=odds, key=size)
    for (name, exact), part in groups(_named(found), "name", "exact"):
        title = say(
            "{table}: the dashed line is the exact {odds}", table=name, odds=amount(exact, 2, True)
        )
        label = say("Games simulated")
        panels.append(Panel("lines", part, title, label, percent=True, baseline=exact, log=True))
    first, *_, last = records(panels[0].rows) * 2
    sentence = say(
        "After {few}, the estimate is good to {wide} percentage points, and after {many} to "
        "{narrow}.",
        few=counted(first.n, "games"),
        wide=points(100 * margin(first)),
        many=counted(last.n, "games"),
        narrow=points(100 * margin(last)),
    )
    title = say("The simulation closes in on the exact odds")
    if any(beyond(row, row.exact, 100) for row in records(found.rows.groupby("run").tail(1))):
        title = say("The simulation misses the exact odds")
    return found.chart(
        say("How many games does an estimate need?"),
        Finding(title, sentence),
        say("the running estimate of the first player's chance of being knocked out."),
        panels,
        say("The band is a 95% interval at each size alone, so the exact line may leave it."),
    )
