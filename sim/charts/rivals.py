"""The charts that set strategies against each other: tournaments, comparisons and luck."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import pandas as pd

from sim.charts.chart import Chart, Panel, groups, records, span
from sim.charts.draw import forms
from sim.charts.sources import Rows, Run, caption, each, series_of
from sim.charts.wording import MARKS, Estimated, amount, listed, number, share, size, widest
from sim.common.errors import SimError, shown
from sim.common.text import counted, decimals
from sim.stats.estimates import Estimate
from sim.studies.compare import Comparison
from sim.studies.luck import Luck
from sim.studies.paired.results import short_names, size_in
from sim.studies.tournament import Tournament

Study = TypeVar("Study")
MOST_IN_MATRIX = 12
_PARTS = {
    "cards": "the cards dealt",
    "skill": "the gap in skill",
    "play": "how the play goes",
}


def _halves(runs: Sequence[Run]) -> str:
    return "two against two" if all(r.rules.players == 4 for r in runs) else "half against half"


def studies(
    results: Study | Iterable[Study], kind: type[Study], maker: str
) -> Iterator[tuple[Run, Study]]:
    for result in each(results):
        if not isinstance(result, kind):
            what = "a frame" if isinstance(result, pd.DataFrame) else shown(result)
            raise SimError(f"This chart needs what {maker} returns, not {what}.")
        attrs = result.attrs  # type: ignore[attr-defined]
        run = Run(attrs, size_in(attrs)[0])
        run.seats = [player["text"] for player in attrs["strategies"]]
        yield run, result


def in_matches(results: list[Any]) -> bool:
    units = {result.matches is not None for result in results}
    if len(units) > 1:
        raise SimError("Some results count points and others matches won. Chart them apart.")
    return units.pop()


def advantage_label(matches: bool) -> str:
    return "Advantage in matches won" if matches else "Advantage, points a deal"


def gap(row: Estimated, matches: bool) -> str:
    """The size of an advantage, with its unit."""
    if matches:
        return size(row, percent=True).replace("%", "") + " percentage points of matches won"
    return f"{size(row)} points a deal"


def estimate_of(row: Any, n: int, name: str = "advantage") -> Estimate:
    return Estimate(getattr(row, name), row.se, row.low, row.high, n)


def _tournaments(
    results: Tournament | Iterable[Tournament],
) -> tuple[list[tuple[Run, Tournament]], bool]:
    found = list(studies(results, Tournament, "sim.tournament"))
    return found, in_matches([result for _, result in found])


def _caption(found: Rows, matches: bool, *more: str) -> str:
    names = listed(name for run in found.runs for name in run.seats)
    unit = "matches" if matches else "deals"
    design = f"{_halves(found.runs)} in every seating of each pair"
    return caption(found.runs, *more, unit=unit, players=f"{names}, {design}")


def _ranking_finding(run: Run, result: Tournament, matches: bool) -> str:
    """The best mean and the winner of every matchup need not be the same strategy."""
    wins, others = result.ranking["wins"], len(result.ranking) - 1
    top, champion = wins.index[0], str(wins.idxmax())
    if wins[champion] < others:
        return (
            f"In {run.game} there is no clear winner: {top} has the highest mean, but is shown to "
            f"beat {wins[top]} of {counted(others, 'rivals')}."
        )
    own = [row for row in records(result.pairs) if champion in (row.a, row.b)]
    closest = min(own, key=lambda row: abs(row.advantage))
    rival = closest.b if closest.a == champion else closest.a
    but = "" if top == champion else f" Over all its matchups, though, {top} has the highest mean."
    return (
        f"In {run.game}, {champion} beats every other strategy head to head; the smallest lead is "
        f"{gap(estimate_of(closest, run.size), matches)}, over {rival}.{but}"
    )


def ranking(results: Tournament | Iterable[Tournament]) -> Chart:
    (played, matches), found, panels, findings = _tournaments(results), Rows(), [], []
    for run, result in played:
        found.start(run)
        for row in records(result.ranking):
            found.add(estimate_of(row, run.size), strategy=row.Index, rank=row.rank, wins=row.wins)
        findings.append(_ranking_finding(run, result, matches))
    data = found.frame()
    for (game, _), rows in groups(data, "game", "players"):
        panels.append(
            Panel(
                forms.dots,
                game,
                rows,
                "strategy",
                "",
                advantage_label(matches),
                percent=matches,
                height=forms.rows_height(rows, "strategy"),
                limits=span(rows),
                baseline=0,
            )
        )
    return Chart(
        "The strategies, ranked",
        "Each one's mean advantage over the others, for each seat. Further right is better, "
        "whichever way the game counts.",
        [[panel] for panel in panels],
        data.drop(columns="players"),
        _caption(found, matches, widest(data, percent=matches)),
        findings[:1],
        table={
            game: {row.strategy: amount(row, signed=True, percent=matches) for row in records(rows)}
            for game, rows in groups(data, "game")
        },
    )


def matchups(results: Tournament | Iterable[Tournament]) -> Chart:
    (played, matches), found, orders, findings = _tournaments(results), Rows(), [], []
    for run, result in played:
        if len(result.ranking) > MOST_IN_MATRIX:
            raise SimError(
                f"A chart has room for the matchups of {MOST_IN_MATRIX} strategies, not "
                f"{len(result.ranking)}. Chart the ranking, and read the result's matrix."
            )
        found.start(run)
        pairs = records(result.pairs)
        for row in pairs:
            ahead, clear = estimate_of(row, run.size), row.verdict != "undecided"
            behind = Estimate(-ahead.estimate, ahead.se, -ahead.high, -ahead.low, ahead.n)
            found.add(ahead, strategy=row.a, against=row.b, clear=clear)
            found.add(behind, strategy=row.b, against=row.a, clear=clear)
        orders.append(list(result.ranking.index))
        upsets = [f"{row.b} beats {row.a}" for row in pairs if row.verdict == "b"]
        findings += [f"In {run.game}, against the ranking, {listed(upsets)}."] if upsets else []
    data = found.frame()
    decided = int(data["clear"].sum()) // 2
    findings = findings or [
        f"The results decide {decided} of {counted(len(data) // 2, 'matchups')}"
        + (", and none goes against the ranking." if decided else ".")
    ]
    panels = [
        Panel(
            forms.matrix,
            game,
            rows,
            "strategy",
            "",
            "",
            series="against",
            percent=matches,
            height=0.75 + 0.42 * len(order) + 0.6 * (max(map(len, order)) > 9),
            ticks=order,
        )
        for ((game, _), rows), order in zip(groups(data, "game", "players"), orders, strict=True)
    ]
    return Chart(
        "Every strategy against every other",
        f"The row's advantage over the column, in {'matches won' if matches else 'points a deal'} "
        "for each seat. Above zero (blue) the row is better. An empty box is undecided, after "
        "Holm's correction.",
        [[panel] for panel in panels],
        data.drop(columns="players"),
        _caption(found, matches, MARKS),
        findings,
        stack_width=max(3.8, 1 + 0.55 * max(map(len, orders))),
    )


def _luck_finding(run: Run, result: Luck) -> str:
    cards = share(result.shares.loc["cards"])
    opening = f"In {run.game}, the cards dealt explain {cards} of the variance of a score"
    a, b = short_names(result.attrs)
    if result.needed is None:
        return f"{opening}; the results do not show whether {a} or {b} is better."
    better, worse = (a, b) if result.verdict == "a" else (b, a)
    ends = f"{result.needed_low:,} to {result.needed_high:,}"
    interval = "" if result.needed_low == result.needed_high else f" (95% interval {ends})"
    return (
        f"{opening}, and the {better} players need about {counted(result.needed, 'deals')}"
        f"{interval} to be ahead of the {worse} players 95% of the time."
    )


def luck(results: Luck | Iterable[Luck]) -> Chart:
    found, findings, table = Rows(), [], {}
    played = list(studies(results, Luck, "sim.luck"))
    several = len({run.players for run, _ in played}) > 1
    for run, result in played:
        found.start(run)
        case = f"{run.game}: {run.players}" if several else run.game
        for row in records(result.shares):
            part = estimate_of(row, run.size, "estimate")
            found.add(part, case=case, measure=row.Index, after_deals=None)
        for row in records(result.ahead):
            chance = Estimate(row.chance, float("nan"), row.low, row.high, run.size)
            found.add(chance, case=case, measure="ahead", after_deals=row.deals)
        findings.append(_luck_finding(run, result))
        table[case] = {
            "explained by the cards": share(result.shares.loc["cards"]),
            "deals until skill shows": "not known"
            if result.needed is None
            else f"{result.needed:,}",
        }
    data = found.frame()
    ahead = data[data["measure"] == "ahead"]
    shares = data[data["measure"] != "ahead"].assign(part=data["measure"].map(_PARTS))
    common: dict[str, Any] = {"series": "case", "percent": True}
    common["height"] = max(forms.rows_height(shares, "part") + 0.2, 2.8)
    panels = [
        Panel(
            forms.bars,
            "What decides one deal",
            shares,
            "part",
            "",
            "Share of a score's variance",
            limits=span(shares, 0),
            **common,
        )
    ]
    if len(ahead):
        panels.append(
            Panel(
                forms.funnel,
                "How long until skill shows",
                ahead,
                "after_deals",
                "Deals played (logarithmic)",
                "Better pair is ahead",
                limits=(min(0.5, ahead["low"].min() - 0.01), 1.01),  # A moon hunter starts behind.
                baseline=0.95,
                **common,
            )
        )
    return Chart(
        "Luck against skill",
        f"At one ordinary table of {_halves(found.runs)}, seated at random. How the play goes is "
        "what neither the cards nor one's own skill explain: who holds the other hands, and any "
        "random choices." + (" The grey line marks 95%." if len(ahead) else ""),
        [[panel] for panel in panels],
        data.drop(columns="case"),
        caption(
            found.runs,
            widest(data, percent=True),
            players=listed(" against ".join(run.seats) for run in found.runs),
        ),
        findings[:1],
        series_of(data, "case"),
        table=table,
    )


def comparison(result: Comparison) -> Chart:
    run, found = next(studies([result], Comparison, "sim.compare"))
    matches, data = found.matches is not None, found.measures.reset_index()
    added = found.attrs.get("measures", ())
    rates = {
        *(["won"] if matches else ["queens", "moons"]),
        *(each["name"] for each in added if each["type"] == "truth"),
    }
    lead = pd.DataFrame([estimate_of(found, run.size)]).assign(name="advantage")
    a, b = short_names(found.attrs)
    parts = [(f"How much better {a} is", lead, advantage_label(matches), matches)]
    for row in records(data):
        scale, unit = (100, "%") if row.measure in rates else (1, "")
        places = decimals(scale * (row.high - row.low) / 2)
        levels = " against ".join(number(each * scale, places) + unit for each in (row.a, row.b))
        change = Estimate(row.difference, row.se, row.low, row.high, run.size)
        rows = pd.DataFrame([change]).assign(name="difference")
        parts.append((f"{row.measure}: {levels}", rows, "", bool(unit)))
    panels = [
        Panel(forms.dots, title, rows, "name", "", label, None, percent, 0.8 + 0.2 * bool(label))
        for title, rows, label, percent in parts
    ]
    design = f"each against {listed(found.field)}" if found.field else _halves([run])
    return Chart(
        f"{run.game}: {a} against {b}",
        f"In the first panel, right of zero means that {a} is better. The others give each "
        "side's mean for a seat, and the first less the second, each on its own scale.",
        [
            [
                dataclasses.replace(each, limits=span(each.rows, -1e-9, 1e-9), baseline=0)
                for each in panels
            ]
        ],
        data,
        caption(
            [run],
            MARKS,
            unit="matches" if matches else "deals",
            players=f"{found.a} and {found.b}, {design}",
        ),
        [str(found)],
    )
