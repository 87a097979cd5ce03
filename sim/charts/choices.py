"""The charts that rank choices: the points of a sweep, and the advice on a hand."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sim.charts.chart import Chart, Panel, groups, records, span
from sim.charts.draw import forms
from sim.charts.rivals import advantage_label, estimate_of, gap, studies
from sim.charts.sources import MOST_SERIES, Run, caption, run_of
from sim.charts.wording import MARKS, amount, listed, pretty_cards, widest
from sim.common.errors import SimError
from sim.common.inputs import whole_number
from sim.common.text import counted, in_letters, moon_plan, what_counts
from sim.games.cards import by_suits
from sim.stats.estimates import ALPHA
from sim.studies.paired.results import short_names
from sim.studies.sweep import Sweep, judged

MOST_ROWS = 40


def _labels(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    return [", ".join(f"{n}={frame[n][at]}" for n in names) for at in frame.index]


def check_size(kind: str, points: list[dict[Any, Any]]) -> None:
    """Refuse a sweep that one chart cannot show."""
    curves = len({repr(list(point.values())[1:]) for point in points})
    if len(points) > MOST_ROWS and (kind == "rules" or curves > MOST_SERIES):
        raise SimError(
            f"A chart has room for {MOST_ROWS} points of a sweep, or {MOST_SERIES} curves over the "
            f"first parameter; this grid has {len(points):,} points. Take fewer values."
        )


def _params_finding(run: Run, result: Sweep, matches: bool) -> str:
    opening, checked = f"In {run.game},", result.confirmation
    if checked is None:
        names = listed(result.names)
        return f"{opening} no value tried for {names} did better than {result.best}'s own."
    lead, (best, baseline) = estimate_of(checked, run.size), short_names(checked.attrs)
    verdict = {
        "a": f"beats {baseline} by {gap(lead, matches)}",
        "b": f"loses to {baseline} by {gap(lead, matches)}",
    }.get(checked.verdict, f"is not clearly better than {baseline}")
    return f"{opening} {best} did best in the sweep; checked on fresh cards, it {verdict}."


def _of_params(run: Run, result: Sweep, matches: bool) -> Chart:
    frame, (first, *rest) = judged(result.frame), result.names
    rows = frame[["low", "high"]].assign(
        estimate=frame["advantage"],
        at=frame[first],
        curve=_labels(frame, rest),
        point=_labels(frame, result.names),
    )
    curves = list(dict.fromkeys(rows["curve"]))
    common: dict[str, Any] = {"percent": matches, "baseline": 0, "limits": span(rows)}
    if len(curves) <= MOST_SERIES:
        rows, axes = rows.sort_values("at", kind="stable"), ("at", first, advantage_label(matches))
        panel = Panel(forms.lines, "", rows, *axes, series="curve", height=3.0, **common)
    else:
        curves, common["height"] = [], forms.rows_height(rows, "point")
        panel = Panel(forms.dots, "", rows, "point", "", advantage_label(matches), **common)
    player, field = run.seats[0], [each["text"] for each in result.attrs["field"]]
    about = result.attrs["strategies"][0]
    usual = ", ".join(f"{n}={about['params'][n.removeprefix('params.')]}" for n in result.names)
    return Chart(
        f"{run.game}: {player}'s {listed(result.names)}, swept",
        f"Each value against {usual} on the same cards. Above zero is better, whichever way the "
        "game counts. The best of many values looks better here than it is.",
        [[panel]],
        frame,
        caption(
            [run],
            widest(rows, percent=matches),
            unit="matches" if matches else "deals",
            players=f"{player} in each seat against {in_letters(run.rules.players - 1)} "
            f"{listed(field)}",
        ),
        [_params_finding(run, result, matches)],
        curves,
    )


def _of_rules(run: Run, result: Sweep, matches: bool) -> Chart:
    frame = result.frame
    rows = frame[["measure", "low", "high", "p_holm"]].assign(
        estimate=frame["difference"],
        point=_labels(frame, result.names),
        values=frame[list(result.names)].astype(str).agg(", ".join, axis=1),
    )
    panels = [
        Panel(
            forms.dots,
            measure,
            part,
            "values",
            "",
            "Change",
            height=forms.rows_height(part, "values"),
            limits=span(part, 0),
            baseline=0,
        )
        for measure, part in groups(rows, "measure")
    ]
    findings = []
    for point, part in groups(rows[rows["low"] < rows["high"]], "point"):
        clear = records(part[part["p_holm"] < ALPHA])
        changes = [f"{row.measure} by {amount(row, signed=True)}" for row in clear]
        what = f"changes {listed(changes)}" if changes else "changes no measure clearly"
        findings.append(f"In {run.game}, setting {point} {what}.")
    better = f" For a score, {run.better}." if run.seats else ""
    return Chart(
        f"{run.game}: changing the rule {listed(result.names)}",
        f"The change in each measure for each value of {listed(result.names)}, on the same cards. "
        f"Each has its own scale.{better}",
        [[panel] for panel in panels],
        frame,
        caption([run], MARKS, unit="matches" if matches else "deals"),
        findings or [f"In {run.game}, the sweep tries only the rules in force."],
    )


def sweep(result: Sweep) -> Chart:
    run, found = next(studies([result], Sweep, "sim.sweep"))
    check_size(found.kind, found.frame[list(found.names)].drop_duplicates().to_dict("records"))
    return (_of_params if found.kind == "params" else _of_rules)(run, found, bool(found.matches))


def advice(frame: pd.DataFrame, top: object = 10) -> Chart:
    columns = "choice", "behind", "low", "high", "could_be_best"
    run = run_of(frame, "sim.advise", *columns, played=False)
    run.size = frame.attrs["worlds"]
    data = frame.head(whole_number(top, "top", 1, MOST_ROWS))
    kinds, totals = ["could be best", "ruled out"], frame.attrs.get("totals")
    rows = data.assign(
        estimate=data["behind"],
        name=data["choice"].map(pretty_cards),
        verdict=[kinds[not could] for could in data["could_be_best"]],
    )
    panel = Panel(
        forms.dots,
        "",
        rows,
        "name",
        "",
        "Chance to win the match, behind the leader" if totals else "Points behind the leader",
        series="verdict",
        height=forms.rows_height(rows, "name"),
        limits=span(rows),
        baseline=0,
    )
    rivals, question = int(frame["could_be_best"].sum()) - 1, frame.attrs["question"]
    doubt = (
        f"{counted(rivals, 'other choices')} could be best" if rivals else "no other could be best"
    )
    which = f"The best {len(data)} of " if len(data) < len(frame) else ""
    return Chart(
        f"What to {question} from {by_suits(frame.attrs['hand'].split())}",
        f"{which}{counted(len(frame), 'choices')}, each tried on the same hidden "
        f"hands. Further left is better.{what_counts(frame.attrs)}",
        [[panel]],
        data.reset_index(),
        caption(
            [run],
            widest(rows),
            unit="sets of hidden hands",
            players=f"{run.seats[0]} against {listed(run.seats[1:])}",
        ),
        [f"{rows['name'].iloc[0]} leads, and {doubt}.{moon_plan(frame)}"],
        kinds,
    )
