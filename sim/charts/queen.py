"""The charts of the queen of spades."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from sim.charts.chart import Chart, Panel, groups, span
from sim.charts.draw import forms
from sim.charts.sources import Frames, Rows, Run, caption, is_summary, measure, series_of
from sim.charts.wording import amount, apart, extremes, listed, share, widest
from sim.common.errors import SimError, match_name
from sim.games.cards import MOST_SEATS, SUIT_SIZE
from sim.stats.estimates import Estimate, rate_of

DEALS = "sim.simulate on a trick game"
EITHER = "sim.simulate or sim.summarize on a trick game"
LONG_SUIT = 7  # Longer suits are rare, and are counted with this one.
PASSES = ("left", "right", "across", "none")
USUAL_SPLITS = "spades", "passing"
# For each way to split the deals: the frame's column, the summary's word, the values, the label.
SPLITS: dict[str, tuple[str, str, Sequence[Any], str]] = {
    "spades": ("holder_spades", "spades", range(1, SUIT_SIZE + 1), "Holder's spades"),
    "passing": ("passing", "pass", PASSES, "Pass direction"),
    "seat": ("queen_holder", "seat", range(MOST_SEATS), "Holder's seat"),
}


def spades_label(spades: int) -> str:
    return f"{LONG_SUIT}+" if spades >= LONG_SUIT else str(spades)


def spades_words(labels: Iterable[str]) -> str:
    words = listed(labels)
    return f"{words} spade{'' if words == '1' else 's'}"


SPADE_LABELS = [spades_label(spades) for spades in range(1, LONG_SUIT + 1)]


def read_splits(by: object) -> list[str]:
    names = list(by) if isinstance(by, list | tuple) else [by]
    if not names:
        raise SimError(f"by needs at least one of {', '.join(SPLITS)}.")
    return list(dict.fromkeys(match_name(name, SPLITS, "value for by") for name in names))


def random_only(runs: Sequence[Run]) -> str:
    """A warning for the chart's note, if it needs one."""
    alone = all(seat.partition(":")[0] == "random" for run in runs for seat in run.seats)
    return " This is random play alone: skilled players' rates are far from it." if alone else ""


def _captures(run: Run, frame: pd.DataFrame, split: str) -> Iterator[tuple[str, Estimate]]:
    column, word, values, _ = SPLITS[split]
    counts: dict[str, tuple[int, int]] = {}
    caught = None if is_summary(frame) else frame["queen_taker"] == frame["queen_holder"]
    for value in values:
        if caught is not None:
            among = frame[column] == value
            events, n = int((caught & among).sum()), int(among.sum())
        elif (name := f"holder_takes_queen_{word}_{value}") in frame.index:
            found = measure(frame, name)
            events, n = round(found.estimate * found.n), found.n
        else:
            continue
        label = spades_label(value) if split == "spades" else str(value)
        before = counts.get(label, (0, 0))
        counts[label] = before[0] + events, before[1] + n
    return ((label, rate_of(*pair, run.copies)) for label, pair in counts.items() if pair[1])


def _capture_finding(game: str, players: str, split: str, rows: pd.DataFrame) -> str:
    least, most = extremes(rows)
    opening = f"In {game} among {players} players,"
    noun = {"spades": "spade length", "passing": "pass direction", "seat": "seat"}[split]
    if not apart(least, most, len(rows)):
        return f"{opening} no {noun} is clearly safer than another for the holder of Q♠."

    def case(row: Any) -> str:
        if split == "spades":
            return f"with {spades_words([row.value])}"
        if split == "seat":
            return f"in seat {row.value}"
        ways = {"none": "without a pass", "across": "after a pass across"}
        return ways.get(row.value, f"after a pass to the {row.value}")

    return (
        f"{opening} the holder of Q♠ takes her in {share(most)} of deals {case(most)}, but in "
        f"{share(least)} {case(least)}."
    )


def queen_capture(frames: Frames, by: object = USUAL_SPLITS) -> Chart:
    found, splits = Rows(), read_splits(by)
    columns = ["queen_taker", "queen_holder", *(SPLITS[split][0] for split in splits)]
    for run, frame in found.read(frames, EITHER, *columns, summary="holder_takes_queen"):
        for split in splits:
            for value, chance in _captures(run, frame, split):
                found.add(chance, by=split, value=value)
    data = found.frame()
    seats = range(max(run.rules.players for run in found.runs))
    ticks = {"spades": SPADE_LABELS, "passing": PASSES, "seat": list(map(str, seats))}
    stacks, findings, more = [], [], []
    for game, rows in groups(data, "game"):
        stacks.append(
            [
                Panel(
                    forms.lines if split == "spades" else forms.columns,
                    game if split == splits[0] else "",
                    part,
                    "value",
                    SPLITS[split][3],
                    "Holder takes Q♠",
                    series="players",
                    percent=True,
                    height=2.5 if split == "spades" else 2.0,
                    limits=(0, 1.03) if split == "spades" else span(data[data["by"] == split], 0),
                    ticks=ticks[split],
                )
                for split, part in groups(rows, "by")
            ]
        )
        players, first = groups(rows, "players")[0]
        (split, part), *others = groups(first, "by")
        findings.append(_capture_finding(game, players, split, part))
        more += [_capture_finding(game, players, s, part) for s, part in others if len(part) > 1]
    return Chart(
        "The queen of spades: how often her holder ends up taking her",
        "A colour is a table of players. Spades are counted after the pass, with her. Lower is "
        "better for the holder, moons aside." + random_only(found.runs),
        stacks,
        data,
        caption(found.runs, widest(data, percent=True)),
        findings + more,
        series_of(data, "players"),
        stack_width=2.1,
        chief=len(findings),
    )


def queen_timing(frames: Frames) -> Chart:
    found = Rows()
    findings: dict[str, str] = {}
    for run, frame in found.read(frames, DEALS, "queen_trick"):
        for trick, chance in run.frequencies(frame["queen_trick"]):
            found.add(chance, trick=trick)
        when = run.mean(frame["queen_trick"], run.bounds("queen_trick"))
        findings.setdefault(
            run.game,
            f"In {run.game} among {run.players} players, Q♠ falls on trick "
            f"{amount(when)} on average, and within the first "
            f"four tricks in {share(run.rate(frame['queen_trick'] <= 4))} of deals.",
        )
    data = found.frame()
    panels = [
        Panel(
            forms.lines,
            game,
            rows,
            "trick",
            "Trick",
            "Share of deals",
            series="players",
            percent=True,
            height=2.6,
            limits=span(data, 0),
            ticks=range(1, int(rows["trick"].max()) + 1, 3),
        )
        for game, rows in groups(data, "game")
    ]
    return Chart(
        "The queen of spades: when she falls",
        "The trick to which Q♠ is played." + random_only(found.runs),
        [[panel] for panel in panels],
        data,
        caption(found.runs, widest(data, percent=True)),
        list(findings.values()),
        series_of(data, "players"),
        stack_width=2.1,
    )
