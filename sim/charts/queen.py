"""The charts of the queen of spades."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.by_player import figure, of_first, reversal, setting
from sim.charts.chart import Chart, Panel, groups, span
from sim.charts.draw import forms
from sim.charts.sources import (
    Frames,
    Rows,
    Run,
    caption,
    each,
    is_summary,
    measure,
    run_of,
    series_of,
)
from sim.charts.wording import apart, extremes, listed, widest
from sim.common.errors import SimError, match_name
from sim.common.inputs import true_or_false
from sim.games.cards import MOST_SEATS, SUIT_SIZE
from sim.games.rules import TrickRules
from sim.stats.estimates import Estimate, rate_of

DEALS = "sim.simulate on a trick game"
EITHER = "sim.simulate or sim.summarize on a trick game"
LONG_SUIT = 7  # Longer suits are rare, and are counted with this one.
PASSES = ("left", "right", "across", "none")
_CAUGHT = "caught with the queen"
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


def caught_text(rules: TrickRules) -> str:
    """The measure of a seat that took her, other than in a moon that scores."""
    return "QS in captured" + " and not shot" * (rules.moon != "none")


def caught_with_her(rules: TrickRules) -> dict[str, Any]:
    """The arguments of `measure` for a table that `queen_capture` draws without the moons."""
    caught = caught_text(rules)
    keys = {"spades": "count(hand & SPADES)", "passing": "deal.pass_to", "seat": "seat"}
    return {"measures": {_CAUGHT: caught}, "per": "seat", "where": "QS in hand", "by": keys}


def is_caught(rules: TrickRules, frame: pd.DataFrame, seat: int | pd.Series) -> np.ndarray:
    """For each deal, whether this seat took her, other than in a moon that scores."""
    caught = frame["queen_taker"] == seat
    if rules.moon != "none":
        if "shooter" not in frame:
            raise SimError("This chart keeps moons apart, so it needs the column 'shooter' too.")
        caught &= frame["shooter"].fillna(-1) != seat
    return caught.to_numpy(bool)


def _counts(
    run: Run, frame: pd.DataFrame, split: str, value: Any, without_moons: bool
) -> tuple[int, int]:
    """How often the holder took her with this value of the split, and out of how many deals."""
    column, word, *_ = SPLITS[split]
    if _is_measured(frame):
        played = split != "passing" or value in run.rules.passing
        key = run.rules.pass_offset(value) if split == "passing" else value
        rows = frame[(frame[split] == key) & played]
        return round(rows["estimate"] @ rows["n"]), int(rows["n"].sum())
    if not is_summary(frame):
        among = frame[frame[column] == value]
        holder = among["queen_holder"]
        took = (
            is_caught(run.rules, among, holder) if without_moons else among["queen_taker"] == holder
        )
        return int(took.sum()), len(among)
    if (name := f"holder_takes_queen_{word}_{value}") not in frame.index:
        return 0, 0
    found = measure(frame, name)
    return round(found.estimate * found.n), found.n


def _is_measured(frame: object) -> bool:
    return isinstance(frame, pd.DataFrame) and set(frame.get("measure", ())) == {_CAUGHT}


def _captures(
    run: Run, frame: pd.DataFrame, split: str, without_moons: bool
) -> Iterator[tuple[str, Estimate]]:
    counts: dict[str, tuple[int, int]] = {}
    for value in SPLITS[split][2]:
        label = spades_label(value) if split == "spades" else str(value)
        before, more = counts.get(label, (0, 0)), _counts(run, frame, split, value, without_moons)
        counts[label] = before[0] + more[0], before[1] + more[1]
    for label, (caught, deals) in counts.items():
        if deals:
            yield label, rate_of(caught, deals, run.copies_among(deals))


def _case(split: str, value: str) -> str:
    if split == "spades":
        return f"with {spades_words([value])}"
    if split == "seat":
        return f"in seat {value}"
    ways = {"none": "without a pass", "across": "after a pass across"}
    return ways.get(value, f"after a pass to the {value}")


def _capture_finding(split: str, rows: pd.DataFrame, verb: str) -> str:
    first = of_first(rows)
    least, most = extremes(first)
    noun = {"spades": "spade length", "passing": "pass direction", "seat": "seat"}[split]
    if len(first) == 1:  # As in a game without a pass: there is nothing to compare.
        rate = figure(rows[rows["value"] == most.value], percent=True)
        case = _case(split, most.value)
        return f"In {setting(rows)}, the holder of Q♠ {verb} in {rate} of deals {case}."
    if not apart(least, most, len(first)):
        return f"In {setting(first)}, no {noun} is clearly safer than another for the holder of Q♠."
    low, high = (rows[rows["value"] == each.value] for each in (least, most))
    return (
        f"In {setting(rows)}, the holder of Q♠ {verb} in {figure(high, percent=True)} of deals "
        f"{_case(split, most.value)}, but in {figure(low, percent=True)} "
        f"{_case(split, least.value)}.{reversal(low, high)}"
    )


def queen_capture(frames: Frames, by: object = USUAL_SPLITS, without_moons: object = None) -> Chart:
    found, splits = Rows(), read_splits(by)
    moons_apart = None if without_moons is None else true_or_false(without_moons, "without_moons")
    columns = ["queen_taker", "queen_holder", *(SPLITS[split][0] for split in splits)]
    for frame in each(frames):
        if _is_measured(frame):
            run = Run(frame.attrs, frame.attrs["deals"])
        else:
            run = run_of(frame, EITHER, *columns, summary="holder_takes_queen")
            run.loading = f"columns={[*columns, 'shooter']}"  # A summary would count the moons.
        if moons_apart is None:  # The first frame decides for all.
            moons_apart = not is_summary(frame)
        if moons_apart and is_summary(frame) and run.rules.moon != "none":
            raise SimError(
                "A summary cannot tell a holder who is caught with the queen from one who shoots "
                "the moon. Give frames of sim.simulate, or count both with without_moons=False."
            )
        found.start(run)
        for split in splits:
            for value, chance in _captures(run, frame, split, moons_apart):
                found.add(chance, by=split, value=value)
    data = found.frame()
    counts_moons = not moons_apart and any(run.rules.moon != "none" for run in found.runs)
    verb = "takes her, moons included," if counts_moons else "is caught with her"
    stacks, table = [], {}
    for game, rows in groups(data, "game"):
        # A game without a pass has nothing to show by direction.
        parts = [each for each in groups(rows, "by") if set(each[1]["value"]) != {"none"}]
        stacks.append(
            [
                Panel(
                    forms.lines if split == "spades" else forms.columns,
                    "" if at else game,
                    part,
                    "value",
                    SPLITS[split][3],
                    "Holder takes Q♠" if counts_moons else "Holder is caught",
                    series="players",
                    percent=True,
                    height=2.5 if split == "spades" else 2.0,
                    limits=(0, 1.03) if split == "spades" else span(data[data["by"] == split], 0),
                    ticks=SPADE_LABELS if split == "spades" else None,
                )
                for at, (split, part) in enumerate(parts or groups(rows, "by"))
            ]
        )
        split, part = groups(rows, "by")[0]
        cases = groups(part, "value")[:: 2 if split == "spades" else 1]
        table[game] = {_case(split, value): figure(some, percent=True) for value, some in cases}
    first = groups(groups(data, "game")[0][1], "by")
    return Chart(
        f"The queen of spades: how often her holder {verb.removesuffix(',')}",
        "A colour is a table of players. Spades are counted after the pass, with her. "
        + (
            "Her holder's own moons count too, though they are successes."
            if counts_moons
            else "Lower is better. Taking her in a moon that scores is a success, and does not "
            "count."
        )
        + random_only(found.runs),
        stacks,
        data,
        caption(found.runs, widest(data, percent=True)),
        [
            _capture_finding(split, part, verb)
            for at, (split, part) in enumerate(first)
            if not at or part["value"].nunique() > 1
        ],
        series_of(data, "players"),
        stack_width=2.1,
        table=table,
    )


def queen_timing(frames: Frames) -> Chart:
    found = Rows()
    for run, frame in found.read(frames, DEALS, "queen_trick"):
        for trick, chance in run.frequencies(frame["queen_trick"]):
            found.add(chance, trick=trick)
        when = run.mean(frame["queen_trick"], run.bounds("queen_trick"))
        found.note(when=when, early=run.rate(frame["queen_trick"] <= 4))
    table = {
        game: {"mean trick": figure(when), "in the first four": figure(early, percent=True)}
        for game, when, early in found.by_game("when", "early")
    }
    mean, early = next(iter(table.values())).values()
    finding = (
        f"In {setting(next(found.by_game('when'))[1])}, Q♠ falls on trick {mean} on average, and "
        f"within the first four tricks in {early} of deals."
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
        [finding],
        series_of(data, "players"),
        stack_width=2.1,
        table=table,
    )
