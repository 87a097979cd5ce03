"""How far a finding depends on who plays. Its rows are one estimate at several tables."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from sim.charts.chart import Chart, Panel, records
from sim.charts.draw import forms
from sim.charts.wording import amount, apart, beyond, listed, margin, number, up
from sim.common.text import decimals

_UNSKILLED = "random", "lowest", "highest"


def competent(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the first players, whose figure is quoted, and of the others who try to win."""
    skilled = ~rows["players"].str.partition(":")[0].isin(_UNSKILLED)
    return rows[skilled | (rows["players"] == rows["players"].iloc[0])]


def of_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["players"] == rows["players"].iloc[0]]


def setting(rows: pd.DataFrame) -> str:
    """The game of a finding, and its players unless it gives a range over several."""
    first, alone = records(rows)[0], competent(rows)["players"].nunique() == 1
    return f"{first.game} among {first.players} players" if alone and first.players else first.game


def figure(rows: pd.DataFrame, *, percent: bool = False, signed: bool = False) -> str:
    """As in "7 (± 0.03; 5 to 8 by player)", with only the digits that survive both."""
    first, *others = found = records(competent(rows))
    if not others:
        return amount(first, percent=percent, signed=signed)
    scale, unit = (100, "%") if percent else (1, "")
    values, error = [scale * row.estimate for row in found], scale * margin(first)
    places, fine = decimals(3 * max(error, (max(values) - min(values)) / 2)), decimals(3 * error)
    value, low, high = (
        number(n, places, signed=signed) for n in (values[0], min(values), max(values))
    )
    sides = {row.estimate > 0 for row in found if signed and beyond(row, 0)}
    spread = "the same for each player" if low == high else f"{low} to {high}{unit} by player"
    reverses = ", so it reverses" * (len(sides) > 1)
    return f"{value}{unit} (± {number(up(error, fine), fine)}; {spread}{reverses})"


def reversal(lower: pd.DataFrame, higher: pd.DataFrame) -> str:
    """A sentence, if some competent players clearly have these two the other way round."""
    above = {row.players: row for row in records(competent(higher))}
    pairs = ((row, above[row.players]) for row in records(lower) if row.players in above)
    who = [low.players for low, high in pairs if low.estimate > high.estimate and apart(low, high)]
    return f" Among {listed(who)} players it is the other way round." if who else ""


def showing(chart: Chart, players: Sequence[str]) -> Chart:
    """The chart with only these players drawn. Its findings and data still have them all."""

    def narrowed(panel: Panel) -> Panel:
        rows = panel.rows[panel.rows["players"].isin(players)]
        listing = panel.form is forms.dots and len(rows)
        height = forms.rows_height(rows, panel.key) if listing else panel.height
        return replace(panel, rows=rows, height=height)

    stacks = [list(map(narrowed, stack)) for stack in chart.stacks]
    others = set(chart.data["players"]) - set(players)
    return replace(
        chart,
        stacks=[stack for stack in stacks if not stack[0].rows.empty],
        series=[name for name in chart.series if name not in others],
        note=chart.note + f" It shows {listed(players)} players." * bool(others),
    )
