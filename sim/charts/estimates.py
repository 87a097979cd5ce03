"""The chart of any table of `measure` or `what_if`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sim.charts.by_player import figure, of_first, reversal, setting
from sim.charts.chart import Chart, Panel, groups, records, span
from sim.charts.draw import forms
from sim.charts.sources import MOST_SERIES, Frames, Run, caption, check_apart, each, run_of
from sim.charts.wording import MARKS, apart, extremes, listed
from sim.common.errors import SimError
from sim.common.text import maxim_text
from sim.games.cards import NUMBERS, pretty
from sim.games.in_words import option_text
from sim.games.rules import TrickRules
from sim.measuring.query import GAIN, RESULTS

THIN = 100  # A group that occurred in fewer deals is marked.
_MOST_ROWS, _MOST_PANELS, _MOST_POINTS, _MOST_COLUMNS = 60, 24, 500, 4


def _keys(table: pd.DataFrame) -> list[str]:
    return [key["name"] for key in table.attrs.get("by", ()) if key["name"] in table]


def _is_what_if(table: pd.DataFrame) -> bool:
    return "choose" in table.attrs


def _question(table: pd.DataFrame) -> str:
    if _is_what_if(table):
        return maxim_text(table.attrs)
    per, where = table.attrs["per"], table.attrs["where"]
    return f"A {per} counts if: {where}." if where else f"All {per}s are included."


def _word(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        pretty(value) if value in NUMBERS else f"{value:g}" if type(value) is float else str(value)
    )


def _group_words(table: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    values = zip(*(table[key].tolist() for key in keys), strict=True)
    named = [
        ", ".join(f"{k} = {_word(v)}" for k, v in zip(keys, row, strict=True)) for row in values
    ]
    return named if keys else [""] * len(table)


def _read(tables: Frames) -> tuple[list[Run], list[pd.DataFrame]]:
    runs: list[Run] = []
    frames: list[pd.DataFrame] = []
    for table in each(tables):
        run = run_of(table, "sim.measure or sim.what_if", *RESULTS[:-1], played=False)
        if not _is_what_if(table) and ("per" not in table.attrs or "deals" not in table):
            raise SimError("This chart needs a whole table from sim.measure, with its attrs.")
        if table.duplicated([*_keys(table), "measure"]).any():
            raise SimError("The table has a group twice. Keep its keys' columns and their names.")
        asked = [(_keys(t), _question(t)) for t in (table, *frames[:1])]
        if asked[0] != asked[-1]:
            raise SimError("Tables in one chart need the same per, where and by, or maxim.")
        run.size = table.attrs["deals"]
        check_apart(run, runs)
        runs, frames = [*runs, run], [*frames, table]
    return runs, frames


def _game(run: Run, runs: Sequence[Run]) -> str:
    size = run.rules.players
    if isinstance(run.rules, TrickRules):
        alike = all(each.rules.players == size for each in runs)
        return run.game if alike else f"{run.game.replace(f', players={size}', '')}, {size} players"
    return f"Find Queen, {option_text(run.rules.players)} players, {run.rules.revival}"


def _finding(name: str, rows: pd.DataFrame, percent: bool) -> str:
    first = of_first(rows)
    solid = first[~first["thin"]] if (~first["thin"]).any() else first
    least, most = extremes(solid)
    low, high = (rows[rows["group"] == each.group] for each in (least, most))
    signed = bool((rows["least"] < 0).all())
    lowest, highest = (figure(each, percent=percent, signed=signed) for each in (low, high))
    if len(solid) == 1:
        case = f", for {most.group}" if most.group else ""
        return f"In {setting(rows)}, “{name}” comes to {highest}{case}."
    if not apart(least, most, len(solid)):
        size = f": it is from {lowest} to {highest}" if rows["change"].all() else ""
        return f"In {setting(first)}, “{name}” does not clearly differ between the groups{size}."
    return (
        f"In {setting(rows)}, “{name}” is {highest} for {most.group}, but {lowest} for "
        f"{least.group}.{reversal(low, high)}"
    )


def _panel(title: str, rows: pd.DataFrame, key: str, label: str, percent: bool) -> Panel:
    """A thin group's interval may run off the panel, so that it does not flatten the rest."""
    solid = rows[~rows["thin"]] if (~rows["thin"]).any() else rows
    change = rows["change"].all()
    limits = span(solid, *rows["estimate"].agg(["min", "max"]), *[0] * bool(percent or change))
    limits = (max(limits[0], -0.03), min(limits[1], 1.03)) if percent and not change else limits
    common: dict[str, Any] = {"series": "series", "percent": percent, "limits": limits}
    common["baseline"] = 0 if change else None
    if rows["at"].dtype.kind in "iuf" and rows["at"].nunique() > 2:
        if rows["at"].nunique() <= 15 and rows["at"].dtype.kind != "f":
            whole = range(rows["at"].min(), rows["at"].max() + 1)
            common["ticks"] = whole if len(whole) <= 15 else None
        rows = rows.sort_values("at", kind="stable")
        return Panel(forms.lines, title, rows, "at", key, label, height=2.9, **common)
    if len(rows) > _MOST_ROWS:
        raise SimError(f"A panel has room for {_MOST_ROWS} named groups, not {len(rows):,}.")
    if key:
        rows = rows.assign(at=[f"{key} = {_word(each)}" for each in rows["at"].tolist()])
    height = forms.rows_height(rows, "at")
    return Panel(forms.dots, title, rows, "at", "", label, height=height, **common)


def _axis_label(table: pd.DataFrame, measure: str, percent: bool) -> str:
    if not _is_what_if(table):
        return f"Share of {table.attrs['per']}s" if percent else f"Mean per {table.attrs['per']}"
    if measure == GAIN:
        return "Gain in the chance to win" if percent else "Points gained"
    return "Change in the share of deals" if percent else "Change per deal"


def _placed(table: pd.DataFrame, keys: list[str], run: Run, game: str) -> pd.DataFrame:
    """The first key runs along the axis, the second is the colour, and any more are panels."""
    return table[list(RESULTS[:-1])].assign(
        at=table[keys[0]] if keys else table["measure"],
        colour=_group_words(table, keys[1:2]),
        rest=_group_words(table, keys[2:]),
        group=_group_words(table, keys),
        game=game,
        players=run.players,
        thin=table["n" if _is_what_if(table) else "deals"] < THIN,
        change=_is_what_if(table),
        least=table["measure"].map(
            {each["name"]: each["least"] for each in table.attrs["measures"]}
        ),
    )


def _axis_first(tables: list[pd.DataFrame]) -> list[str]:
    """The keys in the order given, unless that would need too many colours."""
    keys = _keys(tables[0])
    sizes = [len({value for table in tables for value in table[key]}) for key in keys]
    if sizes and max(sizes) > _MOST_POINTS:
        raise SimError(f"A chart has room for {_MOST_POINTS} values of a key. Take coarser ones.")
    numbers = [tables[0][key].dtype.kind in "iuf" for key in keys]
    if keys[1:] and sizes[0] <= MOST_SERIES and (sizes[1] > MOST_SERIES or numbers[1] > numbers[0]):
        return [keys[1], keys[0], *keys[2:]]
    return keys


def estimates(tables: Frames) -> Chart:
    runs, frames = _read(tables)
    keys, attrs = _axis_first(frames), frames[0].attrs
    placed = (_placed(t, keys, run, _game(run, runs)) for t, run in zip(frames, runs, strict=True))
    rows = pd.concat(placed, ignore_index=True)
    answers = (each for table in frames for each in table.attrs["measures"])
    rates = {each["name"] for each in answers if each["type"] == "truth"}
    # Without keys, rates share one scale, and so one panel.
    rows["scale"] = rows["measure"].mask(rows["measure"].isin(rates) & (not keys), "")
    if _is_what_if(frames[0]):
        rows["scale"] = [each if each == GAIN else f"change in {each}" for each in rows["measure"]]
        rates |= {GAIN} if attrs["totals"] else set()
    rows["series"], parts = rows["colour"], ["game", "players", "scale", "rest"]
    if rows["colour"].nunique() > MOST_SERIES:
        rows["series"], parts = "", [*parts, "colour"]
    elif len(keys) < 2 and rows["players"].nunique() <= MOST_SERIES:
        rows["series"], parts = rows["players"], ["game", "scale"]
    if not keys and rows["game"].nunique() > 1:
        rows["at"], parts = rows["game"], ["measure"]
    titled = [part for part in parts if rows[part].nunique() > 1 and (keys or part != "scale")]
    if len(found := groups(rows, *parts)) > _MOST_PANELS:
        raise SimError(f"A chart has room for {_MOST_PANELS} panels; this needs {len(found):,}.")
    panels = []
    for _, part in found:
        first, percent = records(part)[0], part["measure"].iloc[0] in rates
        title = "; ".join(getattr(first, each) for each in titled)
        label = _axis_label(frames[0], first.measure, percent)
        panels.append(_panel(title, part, keys[0] if keys else "", label, percent))
    names = listed(rows["measure"])
    if _is_what_if(frames[0]):
        names = f"What it is worth to choose among {attrs['choose']}"
    note = _question(frames[0])
    note += f" A hollow mark rests on fewer than {THIN} deals." * bool(rows["thin"].any())
    data = [
        pd.concat([pd.DataFrame(run.labels, index=t.index), t], axis=1) if runs[1:] else t
        for t, run in zip(frames, runs, strict=True)
    ]
    games = groups(rows, "game")
    table: dict[str, dict[str, str]] = {}
    for (game, name, group), part in groups(rows, "game", "measure", "group") if games[1:] else ():
        if rows["group"].nunique() <= _MOST_COLUMNS:
            cell = figure(part, percent=name in rates)
            table.setdefault(game, {})[f"{name}, {group}" if group else name] = cell
    return Chart(
        f"{names}, by {listed(_keys(frames[0]))}" if keys else names,
        note,
        [[panel] for panel in panels],
        pd.concat(data, ignore_index=True),
        caption(runs, MARKS),
        [_finding(name, part, name in rates) for name, part in groups(games[0][1], "measure")],
        list(dict.fromkeys(rows["series"])),
        table=table,
    )
