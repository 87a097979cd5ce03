"""The charts that set strategies against each other: tournaments, comparisons and luck."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.chart import COLOURS, GREY, SIDES, Chart, Finding, Panel, records, span
from sim.charts.rows import Rows, chart_of
from sim.charts.sources import Run, estimate_of, studies
from sim.charts.wording import CELLS, amount, counted, described, points, within
from sim.charts.words import listed, message, say
from sim.common.errors import SimError
from sim.stats.estimates import Estimate
from sim.studies.compare import Comparison
from sim.studies.luck import Luck
from sim.studies.paired.results import short_names
from sim.studies.tournament import Tournament

MOST_IN_MATRIX = 12
_MEASURES = {
    "queens": message("Takes the queen"),
    "moons": message("Shoots the moon"),
    "tricks": message("Tricks won"),
    "total": message("Final total"),
}
_CAUSES = {
    "cards": message("the cards dealt"),
    "skill": message("the gap in skill"),
    "play": message("chance in the play"),
}


def lead_axis(run: Run) -> dict[str, Any]:
    """The arguments of a panel of advantages."""
    matches = run.unit == "matches"
    label = say("Advantage in matches won") if matches else say("Advantage in points a deal")
    return {"value_label": label, "percent": matches, "baseline": 0}


def gap(run: Run, advantage: float) -> str:
    """Its size, with its unit."""
    if run.unit == "matches":
        return say("{gap} percentage points of matches won", gap=points(100 * advantage))
    return say("{gap} points a deal", gap=points(advantage))


def verdict_of(run: Run, result: Comparison) -> Finding:
    a, b = short_names(result.attrs)
    if result.verdict not in ("a", "b"):
        return Finding(say("Neither {a} nor {b} is clearly better", a=a, b=b))
    a, b = (a, b) if result.verdict == "a" else (b, a)
    return Finding(say("“{a}” beats “{b}” by {lead}", a=a, b=b, lead=gap(run, result.advantage)))


def _champion(run: Run, result: Tournament) -> Finding | None:
    """The best mean and the winner of every matchup need not be the same strategy."""
    wins = result.ranking["wins"]
    if wins.max() < len(wins) - 1:
        return None
    champion = str(wins.idxmax())
    leads = result.matrix.loc[champion].drop(champion)
    fields = {"lead": gap(run, leads.min()), "rival": leads.idxmin()}
    return Finding(
        say("The “{name}” bot beats every rival", name=champion),
        say("Its narrowest win is by {lead}, over “{rival}”.", **fields),
    )


def _head_to_head(result: Tournament) -> dict[tuple[str, str], tuple[Estimate, str]]:
    """Each strategy's advantage over each other one, and its colour."""
    cells: dict[tuple[str, str], tuple[Estimate, str]] = {}
    for row in records(result.pairs):
        ahead, side = estimate_of(row, "advantage"), {"a": 1, "b": -1}.get(row.verdict, 0)
        behind = Estimate(-ahead.estimate, ahead.se, -ahead.high, -ahead.low, ahead.n)
        cells |= {(row.a, row.b): (ahead, SIDES[side]), (row.b, row.a): (behind, SIDES[-side])}
    return cells


def ranking(results: Tournament | Iterable[Tournament]) -> Chart:
    """Draw the top strategy against each rival, in order of rank, from `results` of `tournament`.

    >>> result = sim.tournament("hearts", ["careful", "lowest"], deals=200, seed=1)
    >>> figure = sim.plots.ranking(result)
    """
    played, found = studies(results, Tournament, "sim.tournament"), Rows()
    for run, result in played.items():
        found.start(run)
        top, cells = str(result.ranking["wins"].idxmax()), _head_to_head(result)
        for row in records(result.ranking):
            own = {"strategy": row.Index, "rank": row.rank, "wins": row.wins}
            found.add(estimate_of(row, "advantage"), **own, against="")
        for rival in result.ranking.index.drop(top):
            (lead, colour), key = cells[top, rival], say("against {bot}", bot=described(rival))
            found.add(lead, strategy=top, against=rival, key=key, colour=colour)
    rows, matches = found.rows.query("against != ''"), run.unit == "matches"
    fields = {
        "unit": lead_axis(run)["value_label"],
        "top": listed(map(described, rows["strategy"])),
    }
    return found.chart(
        say("Which strategy is the strongest?"),
        lambda run, _: _champion(run, played[run]),
        say(
            "the top bot is {top}. {unit}, head to head on the same cards; plus is good.", **fields
        ),
        found.panels("bars", rows, baseline=0, percent=matches),
        within(rows, matches),
    )


def matchups(results: Tournament | Iterable[Tournament]) -> Chart:
    """Draw every matchup among up to 12 strategies, from `results` of `tournament`.

    >>> result = sim.tournament("hearts", ["careful", "lowest"], deals=200, seed=1)
    >>> figure = sim.plots.matchups(result)
    """
    played, found = studies(results, Tournament, "sim.tournament"), Rows()
    for run, result in played.items():
        if len(result.ranking) > MOST_IN_MATRIX:
            raise SimError(
                f"A chart has room for the matchups of {MOST_IN_MATRIX} strategies, not "
                f"{len(result.ranking)}. Chart the ranking, and read the result's matrix."
            )
        found.start(run)
        cells = _head_to_head(result)
        for one, other in itertools.permutations(result.ranking.index, 2):
            lead, colour = cells[one, other]
            look = {"key": one, "series": other, "colour": colour}
            found.add(lead, strategy=one, against=other, clear=colour != GREY, **look)

    def finding(run: Run, _: pd.DataFrame) -> Finding | None:
        for row in records(played[run].pairs.query("verdict == 'b'")):
            return Finding(say("Against the ranking, {one} beats {other}", one=row.b, other=row.a))
        return _champion(run, played[run])

    axis = lead_axis(run)
    return found.chart(
        say("Who beats whom?"),
        finding,
        say("the row against the column.") + f" {axis['value_label']}.",
        found.panels("heatmap", found.rows, **axis),
        say(CELLS),
        within(found.rows, axis["percent"]),
    )


def _about(deals: int) -> str:
    """The interval of this number is too wide for its last digit."""
    return counted(deals if deals < 20 else round(deals, min(2 - len(str(deals)), -1)))


def _luck_finding(result: Luck) -> Finding:
    a, b = short_names(result.attrs)
    if result.needed is None:
        cards = amount(result.shares["estimate"]["cards"], 0, True)
        unclear = say("Neither {a} nor {b} is clearly better", a=a, b=b) + "."
        return Finding(say("The cards decide {share} of a deal", share=cards), unclear)
    a, b = (a, b) if result.verdict == "a" else (b, a)
    title = message("The “{a}” bot needs about {deals} to be nearly sure of beating “{b}”")
    once = amount(result.ahead["chance"].iloc[0], 0, True)
    sentence = say(
        "It is then ahead 19 times in 20, and after one deal {share} of the time.", share=once
    )
    return Finding(say(title, a=a, b=b, deals=_about(result.needed)), sentence)


def luck(results: Luck | Iterable[Luck]) -> Chart:
    """Draw how soon skill shows, and the parts of a score's variance, from `results` of `luck`.

    >>> result = sim.luck("hearts", "careful", "lowest", deals=400, seed=1)
    >>> figure = sim.plots.luck(result)
    """
    played, found = studies(results, Luck, "sim.luck"), Rows()
    for run, result in played.items():
        found.start(run)
        for row in records(result.ahead):
            chance = Estimate(row.chance, np.nan, row.low, row.high, run.size)
            found.add(chance, measure="ahead", after_deals=row.deals)
        for row in records(result.shares):
            found.add(
                estimate_of(row), measure=row.Index, after_deals=None, key=say(_CAUSES[row.Index])
            )
    rows = found.rows.assign(series=[found.label(found.runs[at]) for at in found.rows["run"]])
    ahead, shares = (rows[(rows["measure"] == "ahead") == each] for each in (True, False))
    texts = {row.measure: amount(row.estimate, 0, True) for row in records(shares)}
    panels = [
        Panel("bars", shares, say("What makes a score vary"), percent=True, limits=span(shares, 0))
    ]
    subtitle, note = say("luck against skill, when two kinds of bot share a table."), ""
    if len(ahead):
        limits = min(0.5, ahead["low"].min()) - 0.03, 1.01  # A moon hunter starts behind.
        ahead = ahead.assign(key=ahead["after_deals"].astype(int))
        curve = Panel("lines", ahead, "", say("Deals played"), "", True, 0.5, limits)
        subtitle = say("how often the better of two bots is ahead on total points.")
        panels.insert(0, curve := replace(curve, baseline_label=say("a coin toss: 50%")))
    if len(played) == 1 and result.needed:
        once = float(ahead["estimate"].iloc[0])
        marked = [(1, once, f"{counted(1)}: {amount(once, 0, True)}")] * (once < 0.85)
        marked.append((result.needed, 0.95, say("about {deals}: 95%", deals=_about(result.needed))))
        panels = [replace(curve, marked=marked)]
        note = say(
            "Of the swings in one deal's score, {cards} come from the cards, {play} from chance in "
            "the play and {skill} from skill.",
            **texts,
        )
    question, error = say("How much of a result is luck?"), within(ahead if note else shares, True)
    return found.chart(
        question, lambda run, _: _luck_finding(played[run]), subtitle, panels, note, error
    )


def _behind_the_lead(result: Comparison) -> Iterator[Panel]:
    """The other measures. The score would only repeat the lead, with the game's own sign."""
    added = result.attrs.get("measures", ())
    rates = {"queens", "moons", *(each["name"] for each in added if each["type"] == "truth")}
    for row in records(result.measures.drop(["score", "won"], errors="ignore")):
        rows = pd.DataFrame(dict.fromkeys(["estimate", "low", "high"], (row.a, row.b)))
        colours = [GREY] * 2 if row.low <= 0 <= row.high else list(COLOURS[:2])
        rows = rows.assign(key=list(short_names(result.attrs)), colour=colours)
        title = say(_MEASURES.get(row.Index, "")) or row.Index
        yield Panel("bars", rows, title, percent=row.Index in rates, limits=span(rows, 0))


def comparison(result: Comparison | Iterable[Comparison]) -> Chart:
    """Draw a comparison: the advantage, and the measures that lie behind it.

    `result` is what `compare` returns. Of a list of such results, it draws the advantages.

    >>> result = sim.compare("hearts", "careful", "lowest", deals=200, seed=1)
    >>> figure = sim.plots.comparison(result)
    """
    played, leads = studies(result, Comparison, "sim.compare"), []
    for run, found in played.items():
        a, b = short_names(found.attrs)
        key = say("{a} against {b}", a=a, b=b)
        key += f", {run.name}" * any(other.game != run.game for other in played)
        if found.field:
            key = say("{pair}, among {field}", pair=key, field=listed(found.field))
        look = {"key": key, "colour": SIDES[{"a": 1, "b": -1}.get(found.verdict, 0)]}
        leads.append(run.labels | estimate_of(found, "advantage")._asdict() | look)
    rows, alone = pd.DataFrame(leads), len(played) == 1
    lead = Panel("dots", rows, wide=True, **lead_axis(run))
    return chart_of(
        list(played),
        found.measures.reset_index() if alone else rows.drop(columns=["key", "colour"]),
        say("Who beats whom?"),
        verdict_of(run, found) if alone else None,
        say("how far the first bot of a pair is ahead, on the same cards."),
        [lead, *_behind_the_lead(found)] if alone else [lead],
        within(rows, lead.percent),
        say("Grey marks do not differ clearly."),
    )
