"""The charts of Find Queen."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.chart import BLUE, DARK, GREY, RED, Chart, Finding, Panel, groups, records, span
from sim.charts.rows import Rows
from sim.charts.scoring import add_histogram
from sim.charts.sources import Frames, rate_in
from sim.charts.wording import amount, apart, beyond, counted, margin, points, share, within
from sim.charts.words import capital, in_letters, listed, message, ordinal, say
from sim.common.errors import SimError
from sim.games.in_words import changed_options
from sim.games.pile import FindQueenRules
from sim.stats.estimates import rate_of
from sim.studies.exact import solver

_DEALS = 'sim.simulate("find-queen")'
_EITHER = f'{_DEALS} or sim.summarize("find-queen")'
_MOST_WORK = 5 * 10**7  # For the exact odds of one table: about half a second.
_RULE = message("players draw cards in turn, and a deadly queen knocks them out.")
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
    if any(beyond(row, row.exact, 100 * len(solved)) for row in records(solved)):
        parts.append(say("The simulation is further off than chance explains."))
    elif len(solved) == len(rows):
        parts.append(say("That was only a check, and it agrees with the exact odds shown here."))
    if len(solved) < len(rows):
        parts.append(say("Large piles take too long to solve, so their odds are simulated."))
        parts.append(within(rows[rows["exact"].isna()], percent=True))
    return " ".join(parts)


def _extremes(rows: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
    """The safest seat and the worst, at each table where they clearly differ."""
    for _, table in groups(rows, "run"):
        safest, *_, worst = records(table.sort_values("best"))
        known = pd.notna(worst.exact) or apart(safest, worst, len(rows))
        if known and worst.best - safest.best > 1e-9:
            yield safest, worst


def _seat_finding(tables: list[tuple[Any, Any]]) -> Finding:
    # Noise would win a wider gap, so exact odds go first.
    safest, worst = max(tables, key=lambda two: (pd.notna(two[0].exact), two[1].best - two[0].best))
    fields = {"count": in_letters(worst.players), "worst": worst.key, "safest": safest.key}
    sentence = say(
        "With {count} players, whoever draws {worst} is knocked out {most} of the time, and "
        "whoever draws {safest} {least}.",
        most=amount(worst.best, 1, True),
        least=amount(safest.best, 1, True),
        **fields,
    )
    seats, either = (
        sorted({(row.players, row.seat) for row, _ in tables}),
        message("{most} or {last}"),
    )
    first, last = [n for n, at in seats if at == 0], [n for n, at in seats if at == n - 1]
    if first and last and len({*first, *last}) == len(seats):
        title = message("Drawing first is safest with {few} players, last with {many}")
        return Finding(say(title, few=listed(first, either), many=listed(last, either)), sentence)
    place = {0: say("first"), worst.players - 1: say("last")}.get(safest.seat, safest.key)
    title = say("With {count} players, it pays to draw {place}", place=place, **fields)
    return Finding(title, sentence)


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
    tables, rows["colour"] = list(_extremes(rows)), GREY
    for safest, worst in tables:
        rows.loc[[safest.Index, worst.Index], "colour"] = [BLUE, RED]
    ends = rows[["low", "high"]].apply(rows["exact"].fillna)
    reach = 1.35 * ends.sub(rows["mean"], axis=0).abs().max(axis=None) or 0.01
    subtitle = say(
        "Stems show a seat's risk against its table's average, in percentage points. The risk "
        "itself is below."
    )
    return found.chart(
        say("Does it matter where you sit in Find Queen?"),
        _seat_finding(tables) if tables else None,
        f"{say(_RULE)} {subtitle}",
        (
            Panel("lollipops", part, name, "", "", True, mean, (mean - reach, mean + reach))
            for (name, mean), part in groups(rows, "name", "mean")
        ),
        _agreement(rows),
        say("Seats are in order of drawing: blue is the safest, red the worst.") * bool(tables),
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
    rows = rows.assign(key=rows["table"], colour=np.where(rows.index == most.Index, DARK, GREY))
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
    subtitle = say(
        "A second queen in the same turn rescues them, which can leave too few queens to knock out "
        "all but one. Bars show how often."
    )
    return found.chart(
        say("Does Find Queen always have one winner?"),
        finding,
        f"{say(_RULE)} {subtitle}",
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
        line = say("exact odds, {table}: {odds}", table=name, odds=amount(exact, 2, True))
        look: dict[str, Any] = {"baseline": exact, "baseline_label": line, "log": True}
        panels.append(Panel("lines", part, "", say("Games simulated"), percent=True, **look))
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
        f"{say(_RULE)} " + say("The line shows how often that befell the first player so far."),
        panels,
        say("The band is the 95% margin of error, which narrows as the games add up."),
    )
