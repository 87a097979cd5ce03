"""The chart of any table of `measure` or `what_if`."""

import itertools
from collections.abc import Sequence

import pandas as pd

from sim.charts.chart import MOST_SERIES, SIDES, Chart, Finding, Panel, groups, records, span
from sim.charts.rows import chart_of
from sim.charts.sources import Frames, Run, check_apart, each, run_of
from sim.charts.wording import ENOUGH, amount, apart, places_for, points, ranked, sides
from sim.charts.words import capital, listed, number, say
from sim.common.errors import SimError
from sim.games.cards import NUMBERS, pretty
from sim.games.in_words import rules_text
from sim.measuring.query import GAIN, RESULTS

_MOST_ROWS, _MOST_PANELS, _MOST_POINTS = 60, 24, 500


def _keys(table: pd.DataFrame) -> list[str]:
    return [key["name"] for key in table.attrs.get("by", ()) if key["name"] in table]


def _is_what_if(table: pd.DataFrame) -> bool:
    return "choose" in table.attrs


def _question(table: pd.DataFrame) -> str:
    """What was asked, in the user's own text."""
    attrs = table.attrs
    if not _is_what_if(table):
        return say("Counted if: {where}.", where=attrs["where"]) if attrs["where"] else ""
    who = say("one seat") if attrs["seat"] is None else say("seat {n}", n=attrs["seat"])
    return say(
        "In the {during}, when {when}, {who} chooses among {choose} instead of {instead}.",
        during=say("pass") if attrs["during"] == "pass" else say("play"),
        when=say("it can") if attrs["when"] == "True" else attrs["when"],
        who=who,
        choose=attrs["choose"],
        instead=attrs["instead"] or "legal",
    )


def _word(value: object) -> str:
    if isinstance(value, bool):
        return say("yes") if value else say("no")
    if isinstance(value, float):
        return number(value, len(f"{value:g}".partition(".")[2]))
    return pretty(value) if value in NUMBERS else str(value)


def _group_words(table: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    values = zip(*(table[key].tolist() for key in keys), strict=True)
    named = [
        ", ".join(f"{k}: {_word(v)}" for k, v in zip(keys, row, strict=True)) for row in values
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
    if run.of_pile:
        return rules_text(run.rules)
    size = run.rules.players
    if all(each.rules.players == size for each in runs):
        return run.name
    return f"{run.name.replace(f', players={size}', '')}, {say('{n} players', n=size)}"


def _solid(rows: pd.DataFrame) -> pd.DataFrame:
    return rows if rows["thin"].all() else rows[~rows["thin"]]


def _gain_title(rows: pd.DataFrame) -> str:
    gains, losses = (ranked(rows[sides(rows) == side]) for side in (1, -1))
    sizes = {"gain": points(rows["estimate"].max()), "loss": points(rows["estimate"].min())}
    if gains and losses:
        return say("This choice saves up to {gain} points, but can cost {loss}", **sizes)
    if not gains and not losses:
        return say("This choice makes no clear difference")
    size = points(gains[-1].estimate if gains else losses[0].estimate)
    size = say("up to {size}", size=size) if len(rows) > 1 else size
    if gains:
        return say("This choice saves {points} points", points=size)
    return say("This choice costs {points} points", points=size)


def _trend(rows: pd.DataFrame) -> int:
    """1 or −1 if every line clearly rises or falls, and nowhere clearly turns back."""
    signs = set()
    for _, line in groups(rows.sort_values("key"), "second", "rest"):
        pairs = itertools.combinations(records(line), 2)
        signs |= {1 if b.estimate > a.estimate else -1 for a, b in pairs if apart(a, b)} or {0}
    return signs.pop() if len(signs) == 1 else 0


def _title(rows: pd.DataFrame, keys: list[str]) -> str:
    """From the rows of one measure at one table, if they show something clear."""
    solid = _solid(rows)
    least, *_, most = ranked(solid) * 2
    if most.measure == GAIN and most.change and not most.percent:
        return _gain_title(solid)
    places = places_for(solid, most.percent)
    low, high = (amount(row.estimate, places, most.percent, most.change) for row in (least, most))
    name = most.unit if most.measure == GAIN and most.change else capital(most.scale)
    fields = {"name": name, "low": low, "high": high}
    if len(rows) == 1:
        return f"{fields['name']}: {high}"
    if not apart(least, most, len(solid)):
        return ""
    if len(solid) == 2:
        return say("“{name}” is {high} ({case}), against {low}", case=most.group, **fields)
    if trend := solid["key"].dtype.kind in "iuf" and _trend(solid):
        rises = say("“{name}” rises with {key}, from {low} to {high}", key=keys[0], **fields)
        falls = say("“{name}” falls with {key}, from {high} to {low}", key=keys[0], **fields)
        return rises if trend > 0 else falls
    if sum(not apart(row, most) for row in records(solid)) > 1:  # The peak could be elsewhere.
        return say("“{name}” ranges from {low} to {high}", **fields)
    return say("“{name}” peaks at {high} ({case})", case=most.group, **fields)


def _limits(rows: pd.DataFrame) -> tuple[float, float]:
    """A thin group's interval may run off the panel, so that it does not flatten the rest."""
    percent, change = rows["percent"].all(), rows["change"].all()
    zero = [0] if percent or change else []
    low, high = span(_solid(rows), *rows["estimate"].agg(["min", "max"]), *zero)
    return (max(low, -0.03), min(high, 1.03)) if percent and not change else (low, high)


def _panel(title: str, rows: pd.DataFrame, key: str, limits: tuple[float, float]) -> Panel:
    first = records(rows)[0]
    scale = first.percent, 0 if first.change else None, limits
    if rows["key"].dtype.kind in "iuf" and rows["key"].nunique() > 2:
        return Panel(
            "lines", rows.sort_values("key", kind="stable"), title, key, first.unit, *scale
        )
    if len(rows) > _MOST_ROWS:
        raise SimError(f"A panel has room for {_MOST_ROWS} named groups, not {len(rows):,}.")
    if key:
        rows = rows.assign(key=[f"{key}: {_word(each)}" for each in rows["key"].tolist()])
    if first.change and first.measure == GAIN and rows["series"].nunique() == 1:
        rows = rows.assign(colour=sides(rows).map(SIDES))
    return Panel("dots", rows, title, "", first.unit, *scale)


def _unit(table: pd.DataFrame, measure: str, percent: bool) -> str:
    if _is_what_if(table) and measure == GAIN:
        return say("Gain in the chance to win") if percent else say("Points gained")
    if _is_what_if(table):
        return say("Change in the share of deals") if percent else say("Change per deal")
    units = {
        "deal": (say("Mean per deal"), say("Share of deals")),
        "seat": (say("Mean per seat"), say("Share of seats")),
        "trick": (say("Mean per trick"), say("Share of tricks")),
    }
    return units[table.attrs["per"]][percent]


def _placed(table: pd.DataFrame, keys: list[str], run: Run, game: str) -> pd.DataFrame:
    """The first key runs along the axis, the second is the colour, and any more are panels."""
    change, names = _is_what_if(table), table["measure"]
    rates = {each["name"] for each in table.attrs["measures"] if each["type"] == "truth"}
    rates |= {GAIN} if change and table.attrs["totals"] else set()
    changes = [say("gain") if n == GAIN else say("change in {name}", name=n) for n in names]
    return table[list(RESULTS[:-1])].assign(
        scale=changes if change else names,
        key=lambda rows: table[keys[0]] if keys else rows["scale"],
        second=_group_words(table, keys[1:2]),
        rest=_group_words(table, keys[2:]),
        group=_group_words(table, keys),
        game=game,
        players=run.players,
        thin=table["n" if change else "deals"] < ENOUGH,
        change=change,
        percent=names.isin(rates),
        unit=[_unit(table, name, name in rates) for name in names],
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


def _panels(rows: pd.DataFrame, keys: list[str]) -> list[Panel]:
    rows, parts = rows.assign(series=rows["second"]), ["game", "players", "scale", "rest"]
    if rows["second"].nunique() > MOST_SERIES:
        rows["series"], parts = "", [*parts, "second"]
    elif len(keys) < 2 and rows["players"].nunique() <= MOST_SERIES:
        rows["series"], parts = rows["players"], ["game", "scale"]
    if not keys and rows["game"].nunique() > 1:
        rows["key"], parts = rows["game"], ["scale"]
    elif not keys:  # The rows name their measures, and rates stand together.
        rows["alike"], parts = rows["scale"].mask(rows["percent"], ""), ["unit", "alike"]
    titled = [part for part in parts if rows[part].nunique() > 1 and part not in ("unit", "alike")]
    if len(found := groups(rows, *parts)) > _MOST_PANELS:
        raise SimError(f"A chart has room for {_MOST_PANELS} panels; this needs {len(found):,}.")
    panels = []
    for _, part in found:
        first = records(part)[0]
        # Panels of percentages share a scale, and so do those of one measure.
        alike = rows["percent"] if first.percent else rows["scale"] == first.scale
        title = capital(", ".join(getattr(first, each) for each in titled))
        panels.append(_panel(title, part, keys[0] if keys else "", _limits(rows[alike])))
    return panels


def estimates(tables: Frames) -> Chart:
    """Draw any table of `measure` or `what_if`.

    `tables` is one table, or a list with the same keys. The first key runs along the axis, a second
    gives the colours, and a hollow mark rests on fewer than 100 deals.

    >>> table = sim.measure("hearts", "moon", by="pass_to", deals=1000, seed=1)
    >>> figure = sim.plots.estimates(table)
    """
    runs, frames = _read(tables)
    keys, pairs = _axis_first(frames), list(zip(frames, runs, strict=True))
    rows = pd.concat((_placed(t, keys, r, _game(r, runs)) for t, r in pairs), ignore_index=True)
    subject = listed(rows["scale"])
    if keys:
        subject = say("{measures}, by {keys}", measures=subject, keys=listed(_keys(frames[0])))
    # A title would speak of only one of several tables.
    title = "" if runs[1:] else _title(groups(rows, "measure")[0][1], keys)
    thin = (
        say("A hollow mark rests on fewer than {n} deals.", n=ENOUGH) if rows["thin"].any() else ""
    )
    data = [
        pd.concat([pd.DataFrame(run.labels, index=t.index), t], axis=1) if runs[1:] else t
        for t, run in pairs
    ]
    return chart_of(
        runs,
        pd.concat(data, ignore_index=True),
        capital(subject),
        Finding(title),
        subject if title else "",
        _panels(rows, keys),
        f"{runs[0].game}." if runs[0].of_pile and not runs[1:] else "",
        _question(frames[0]),
        say("Bands and thin lines are 95% intervals."),
        thin,
    )
