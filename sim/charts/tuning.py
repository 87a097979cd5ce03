"""The charts of a search for something better: a sweep, and a training."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.chart import DARK, GREY, MOST_SERIES, Chart, Finding, Panel, groups, records
from sim.charts.choices import MOST_ROWS
from sim.charts.rivals import gap, lead_axis, verdict_of
from sim.charts.rows import chart_of
from sim.charts.sources import Run, studies
from sim.charts.wording import beyond, within
from sim.charts.words import listed, say
from sim.common.errors import SimError
from sim.learning.train import Training
from sim.stats.estimates import ALPHA
from sim.studies.sweep import Sweep, judged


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


def _of_params(run: Run, result: Sweep) -> Chart:
    frame, (first, *rest), checked = judged(result.frame), result.names, result.confirmation
    rows = frame[["low", "high"]].assign(
        estimate=frame["advantage"], key=frame[first], series=_labels(frame, rest)
    )
    panel = Panel("lines", rows.sort_values("key", kind="stable"), "", first, **lead_axis(run))
    if rows["series"].nunique() > MOST_SERIES:
        named = rows.assign(key=_labels(frame, result.names), series="")
        panel = Panel("dots", named, **lead_axis(run))
    finding = Finding(say("No other value is clearly better for {player}", player=run.names[0]))
    params = result.attrs["strategies"][0]["params"]
    usual = ", ".join(f"{name}={params[name.removeprefix('params.')]}" for name in result.names)
    return chart_of(
        [run],
        frame,
        say("What does the change do?"),
        verdict_of(run, checked) if checked is not None and checked.verdict == "a" else finding,
        say("each value against {usual}, on the same cards.", usual=usual),
        [panel],
        within(rows, panel.percent),
        say("The best of many looks better than it is, so the title rests on fresh cards."),
    )


def _of_rules(run: Run, result: Sweep) -> Chart:
    frame, rule = result.frame, listed(result.names)
    rows = frame[["measure", "low", "high"]].assign(
        estimate=frame["difference"],
        key=frame[list(result.names)].astype(str).agg(", ".join, axis=1),
        colour=np.where(frame["p_holm"] < ALPHA, DARK, GREY),
    )
    changed = rows.loc[rows["colour"] == DARK, "measure"].unique()
    title = say("The rule {rule} changes nothing clearly", rule=rule)
    if len(changed):
        measures = (
            say("{n} of these measures", n=len(changed)) if changed[3:].size else listed(changed)
        )
        title = say("The rule {rule} changes {measures}", rule=rule, measures=measures)
    return chart_of(
        [run],
        frame,
        say("What does the change do?"),
        Finding(title),
        say("the change for each value of {rule}, on the same cards.", rule=rule),
        (Panel("dots", part, name, baseline=0) for name, part in groups(rows, "measure")),
        say("Bands and thin lines are 95% intervals."),
        say("Grey marks do not differ clearly."),
    )


def sweep(result: Sweep) -> Chart:
    """Draw a sweep of parameters or of rules, from the `result` of `sweep`.

    >>> result = sim.sweep("hearts", {"guards": [2, 6]}, "careful", deals=200, seed=1)
    >>> figure = sim.plots.sweep(result)
    """
    ((run, found),) = studies([result], Sweep, "sim.sweep").items()
    check_size(found.kind, found.frame[list(found.names)].drop_duplicates().to_dict("records"))
    return (_of_params if found.kind == "params" else _of_rules)(run, found)


def learning_curve(results: Training | Iterable[Training]) -> Chart:
    """Draw how a trained player grew stronger, from `results` of `train`.

    >>> result = sim.train("hearts", deals=256, confirm=200, seed=1)
    >>> figure = sim.plots.learning_curve(result)
    """
    played, parts, panels = studies(results, Training, "sim.train"), [], []
    for run, found in played.items():
        run.names = [say("the net"), rival := found.confirmation.b]
        rows = found.history.reset_index().rename(columns={"advantage": "estimate"})
        parts.append(rows.assign(**run.labels | {"players": rival}))
        words = f"{run.name}: {rival}" * (len(played) > 1), say("Deals of training")
        panels.append(
            Panel("lines", rows.assign(key=rows["deals"]), *words, log=True, **lead_axis(run))
        )
    last = records(rows)[-1]
    fields = {"lead": gap(run, last.estimate), "rival": rival}
    ahead = say("The net ends {lead} ahead of {rival}", **fields)
    title = ahead if last.estimate > 0 else say("The net ends {lead} behind {rival}", **fields)
    return chart_of(
        list(played),
        pd.concat(parts, ignore_index=True),
        say("How much did the net learn?"),
        Finding(title) if len(played) == 1 and beyond(last, 0) else None,
        say("the net's advantage at each stage of training, on deals kept apart for testing."),
        panels,
        say("The band is the 95% margin of error."),
    )
