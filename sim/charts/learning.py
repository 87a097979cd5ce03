"""How a trained player's strength grew."""

from collections.abc import Iterable

import pandas as pd

from sim.charts.chart import Chart, Panel, records, span
from sim.charts.draw import forms
from sim.charts.rivals import studies
from sim.charts.sources import caption
from sim.charts.wording import amount, listed
from sim.common.text import counted
from sim.learning.train import Training


def learning_curve(results: Training | Iterable[Training]) -> Chart:
    runs, tables, parts, panels, findings = [], [], [], [], []
    for run, found in studies(results, Training, "sim.train"):
        rival, answers = found.confirmation.b, found.attrs["against"] is not None
        players = f"{'a best response to' if answers else 'a net against'} {rival}"
        tables.append(players)
        rows = found.history.reset_index().rename(columns={"advantage": "estimate"})
        panels.append(
            Panel(
                forms.funnel,
                f"{run.game}: {players}",
                rows,
                "deals",
                "Deals of training (logarithmic)",
                "Lead in points a seat and deal",
                height=3.0,
                limits=span(rows, 0),
                baseline=0,
            )
        )
        last = records(rows)[-1]
        findings.append(
            f"After {counted(last.deals, 'deals')} of {run.game}, the lead of {players} is "
            f"{amount(last, signed=True)} points."
        )
        runs.append(run)
        parts.append(rows.assign(**run.labels | {"players": players}))
    return Chart(
        "Learning by playing",
        "The lead at each stage of training, on deals kept apart for testing. Higher is better.",
        [[panel] for panel in panels],
        pd.concat(parts, ignore_index=True),
        caption(runs, "The band is a 95% interval at each stage alone.", players=listed(tables)),
        findings,
    )
