"""The charts of the queen of spades."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.chart import (
    BLUE,
    COLOURS,
    DARK,
    GREY,
    PALE,
    RED,
    SIDES,
    Chart,
    Finding,
    Panel,
    groups,
    records,
    span,
)
from sim.charts.rows import Rows
from sim.charts.scoring import add_histogram, seat_words
from sim.charts.sources import DEALS, EITHER, Frames, Run, each, is_summary, measure, run_of
from sim.charts.wording import amount, apart, margin, ranked, share, within
from sim.charts.words import capital, in_letters, message, plural, say
from sim.common.errors import SimError, match_name
from sim.common.inputs import true_or_false
from sim.games.cards import MOST_SEATS, RANKS, SUIT_SIZE
from sim.runs.accumulator import sums_of
from sim.stats.estimates import RATE, Clusters, rate_of, ratio_of

PASSES = {
    "left": message("to the left"),
    "across": message("across"),
    "right": message("to the right"),
    "none": message("no pass"),
    "any": message("any pass"),
}
USUAL_SPLITS = "spades", "passing"
WITH_HER = message("The count of spades includes her.")
_LONG_SUIT, _MOST_GUARDS = 7, 5  # More are rare, and are counted with these.
_SAFE, _SMALL = 0.15, 0.05  # A fairly safe chance to be stuck, and a margin that is narrow enough.
# For each way to split the deals: the frame's column, the summary's word, and the values.
_SPLITS: dict[str, tuple[str, str, Sequence[Any]]] = {
    "spades": ("holder_spades", "spades", range(1, SUIT_SIZE + 1)),
    "passing": ("passing", "pass", list(PASSES)),
    "seat": ("queen_holder", "seat", range(MOST_SEATS)),
}
_OUTCOMES = {
    "stuck": (message("Stuck with her"), RED),
    "takes": (message("Stuck with her, or shoots the moon"), COLOURS[1]),
    "moon": (message("Shoots the moon"), BLUE),
    "escapes": (message("Escapes"), PALE),
}
# For `measure`, which counts a run that is too large for a frame.
HOLDERS: dict[str, Any] = {
    "measures": {"took": "QS in captured", "shot": "QS in captured and shot"},
    "per": "seat",
    "where": "QS in hand",
    "by": {"spades": "count(hand & SPADES)", "passing": "deal.pass_to", "seat": "seat"},
}


def spades_words(label: str) -> str:
    """Of a length such as "2", or "7+"."""
    if label.endswith("+"):
        return say("{n} spades or more", n=int(label[:-1]))
    return plural("the queen alone", "{n} spades", int(label))


def read_splits(by: object) -> list[str]:
    names = list(by) if isinstance(by, list | tuple) else [by]
    if not names:
        raise SimError(f"by needs at least one of {', '.join(_SPLITS)}.")
    return list(dict.fromkeys(match_name(name, _SPLITS, "value for by") for name in names))


def random_only(runs: Sequence[Run]) -> str:
    """A warning for the chart's note, if it needs one."""
    alone = all(seat.partition(":")[0] == "random" for run in runs for seat in run.seats)
    return say("This is random play alone: skilled players' rates are far from it.") * alone


def _in_a_moon(run: Run, frame: pd.DataFrame) -> np.ndarray:
    """For each deal, whether the queen's taker shot a moon that scores."""
    if run.rules.moon == "none":
        return np.zeros(len(frame), bool)
    if "shooter" not in frame:
        raise SimError("This chart keeps moons apart, so it needs the column 'shooter' too.")
    return (frame["shooter"].fillna(-1) == frame["queen_taker"]).to_numpy(bool)


def _is_measured(frame: object) -> bool:
    return isinstance(frame, pd.DataFrame) and frame.attrs.get("where") == HOLDERS["where"]


def _counts(run: Run, frame: pd.DataFrame, split: str, moons: bool) -> Iterator[tuple[Any, ...]]:
    """Each value of the split, its deals, and in how many the holder took her, and shot."""
    column, word, values = _SPLITS[split]
    if is_summary(frame):
        for value in values:
            if (name := f"holder_takes_queen_{word}_{value}") in frame.index:
                found = measure(frame, name)
                yield value, found.n, found.n and round(found.estimate * found.n), 0
        return
    if _is_measured(frame):
        ways = {run.rules.pass_offset(way): way for way in run.rules.passing}
        took, shot = (rows for _, rows in groups(frame, "measure"))
        keys = took[split].map(ways) if split == "passing" else took[split]
        parts = [took["n"], *((rows["estimate"] * rows["n"]).round() for rows in (took, shot))]
    else:
        keys, took = frame[column], frame["queen_taker"] == frame["queen_holder"]
        parts = [took | True, took, took & (moons and _in_a_moon(run, frame))]
    for value in values:
        among = (keys == value).to_numpy(bool)
        yield value, *(int(part.to_numpy()[among].sum()) for part in parts)


def _add_outcomes(found: Rows, frame: pd.DataFrame, split: str, moons: bool) -> None:
    run = found.runs[-1]
    counts = pd.DataFrame(_counts(run, frame, split, moons), columns=[0, "deals", "took", "shot"])
    labels = counts.pop(0).astype(str)
    if split == "spades":
        labels = labels.mask(labels.astype(int) >= _LONG_SUIT, f"{_LONG_SUIT}+")
    words: Any = {"spades": spades_words, "passing": lambda way: say(PASSES[way])}
    counts = counts.groupby(labels, sort=False).sum()
    for value, deals, took, shot in counts[counts["deals"] > 0].itertuples():
        outcomes = {"stuck": took - shot, "moon": shot} if moons else {"takes": took}
        if run.rules.moon == "none":
            outcomes = {"stuck": took}
        key = words[split](value) if split in words else seat_words(run, int(value))
        for outcome, count in (outcomes | {"escapes": deals - took}).items():
            chance, (name, colour) = (
                rate_of(count, deals, run.copies_among(deals)),
                _OUTCOMES[outcome],
            )
            look = {"series": say(name), "colour": colour, "text": amount(count / deals, 0, True)}
            found.add(chance, by=split, value=value, outcome=outcome, key=key, **look)


def _capture_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    rows = rows[(rows["by"] == rows["by"].iloc[0]) & (rows["outcome"] == "stuck")]
    if rows.empty or not apart(least := ranked(rows)[0], most := ranked(rows)[-1], len(rows)):
        return None
    if most.by != "spades":
        fields = {"most": share(most.estimate), "least": share(least.estimate)}
        return Finding(say("The queen's risk runs from {least} to {most}", **fields))
    # The safe lengths run on to the longest, except for rare ones that say nothing.
    rows = rows[[margin(row) < _SMALL for row in records(rows)]]
    safe = records(rows[(rows["estimate"] < _SAFE)[::-1].cummin()[::-1]])
    if not safe or most.value >= safe[0].value:
        return None
    fields = {"count": in_letters(spades := int(safe[0].value[0])), "worst": most.key}
    sentence = say(
        "With {worst} you are stuck with her {most} of the time, but with {count} spades only "
        "{safe}.",
        most=share(most.estimate),
        safe=share(safe[0].estimate),
        **fields,
    )
    title = capital(say("{count} spades make the queen fairly safe", **fields))
    return Finding(title, sentence, spades, slack=0.5)


def _capture_panels(found: Rows) -> Iterator[Panel]:
    rows = found.rows
    for _, of_game in (games := groups(rows, "game")):
        title = found.runs[of_game["run"].iloc[0]].name * (len(games) > 1)
        # A game without a pass has nothing to show by direction.
        splits = [part for _, part in groups(of_game, "by") if set(part["value"]) != {"none"}]
        for part in splits or [of_game]:
            if rows["players"].nunique() == 1:
                yield Panel("stacked", part, title, percent=True)
            else:
                took = part[part["outcome"].isin(["stuck", "takes"])].drop(columns="colour")
                label, took = took["series"].iloc[0], took.assign(series=took["players"])
                yield Panel("bars", took, title, value_label=label, percent=True, limits=(0, 1))
            title = ""


def queen_capture(
    frames: Frames, *, by: str | Sequence[str] = USUAL_SPLITS, without_moons: bool | None = None
) -> Chart:
    """Draw what happens to the holder of Q♠: stuck with her, shooting the moon, or escaping.

    `frames` is a frame of `simulate` or `summarize`, or a list of them to set side by side. `by` is
    any of "spades", "passing" and "seat". The first two outcomes are drawn as one if
    `without_moons` is false, and for a summary, which cannot tell them apart.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.queen_capture(frame, by="spades")
    """
    chart = captures(frames, by, without_moons)
    if set(chart.data["value"]) == {"none"}:
        raise SimError('These deals have no pass, so by="passing" has nothing to compare.')
    return chart


def captures(frames: Frames, by: object = USUAL_SPLITS, without_moons: object = None) -> Chart:
    found, splits = Rows(), read_splits(by)
    moons = None if without_moons is None else true_or_false(without_moons, "without_moons")
    columns = ["queen_taker", "queen_holder", *(_SPLITS[split][0] for split in splits)]
    for frame in each(frames):
        if _is_measured(frame):
            run = Run(frame.attrs, frame.attrs["deals"])
        else:
            run = run_of(frame, EITHER, *columns, summary="holder_takes_queen")
            run.loading = f"columns={[*columns, 'shooter']}"  # A summary would count the moons.
        if moons is None:  # The first frame decides for all.
            moons = not is_summary(frame)
        if moons and run.rules.moon != "none" and is_summary(frame):
            raise SimError(
                "A summary cannot tell a holder who is caught with the queen from one who shoots "
                "the moon. Give frames of sim.simulate, or count both with without_moons=False."
            )
        found.start(run)
        for split in splits:
            _add_outcomes(found, frame, split, moons)
    subtitle = say("what happens to the player who is dealt Q♠.")
    if any(run.rules.has_pass for run in found.runs):
        subtitle = say("what happens to the player who holds Q♠ after the pass.")
    return found.chart(
        say("How often does the queen of spades catch her holder?"),
        _capture_finding,
        subtitle + f" {say(WITH_HER)}" * ("spades" in splits),
        _capture_panels(found),
        within(found.rows, percent=True),
        random_only(found.drawn),
    )


def _peaks(run: Run, rows: pd.DataFrame) -> tuple[int, bool]:
    """Her likeliest trick before the last, and whether the last is about as likely."""
    chances = rows.set_index("trick")["estimate"]
    earlier = chances.drop(run.rules.shape.hand, errors="ignore")
    around = earlier.rolling(3, min_periods=1, center=True).sum()
    last = chances.get(run.rules.shape.hand, 0) > 0.9 * earlier.max()
    return int(around.idxmax()) if len(earlier) else run.rules.shape.hand, bool(last)


def _timing_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    if not apart(ranked(rows)[0], ranked(rows)[-1], len(rows)):
        return None
    peak, last = _peaks(run, rows)
    title = say("The queen falls most often around trick {n}", n=peak)
    if last:
        title = say("The queen falls most often around trick {n}, or on the last", n=peak)
    stays = share(rows.loc[rows["trick"] == run.rules.shape.hand, "estimate"].sum())
    sentence = say("She stays until the last trick in {last} of deals.", last=stays)
    return Finding(title, sentence, peak, slack=1)


def queen_timing(frames: Frames) -> Chart:
    """Draw the trick on which Q♠ falls, from `frames` of `simulate`.

    >>> frame = sim.simulate("hearts", 1000, seats="careful", seed=1)
    >>> figure = sim.plots.queen_timing(frame)
    """
    found = Rows()
    for _, frame in found.read(frames, DEALS, "queen_trick"):
        add_histogram(found, "trick", frame["queen_trick"])
    rows, panels = found.rows, []
    axes = say("Trick"), say("Share of deals"), True, None, span(rows, 0, 1.15 * rows["high"].max())
    for at, own in groups(rows, "run"):
        run, chances = found.runs[at], own.set_index("trick")["estimate"]
        (peak, last), end = _peaks(run, own), run.rules.shape.hand
        dark = ((own["trick"] - peak).abs() <= 1) | ((own["trick"] == end) & last)
        marked = [(peak, chances[peak], amount(chances[peak], 1, True))]
        if peak < end - 5 and chances.get(end, 0) > chances.get(end - 1, 0):
            text = say("{share} held to the end", share=amount(chances[end], 1, True))
            marked.append((end, chances[end], text))
        own["colour"] = np.where(dark, DARK, GREY)
        panels.append(Panel("columns", own, found.label(run), *axes, marked=marked))
    barred = not any(run.rules.first_trick_points for run in found.drawn)
    barred &= (rows.loc[rows["trick"] == 1, "estimate"] < 0.001).all()
    return found.chart(
        say("When does the queen fall?"),
        _timing_finding,
        say("the trick to which Q♠ is played. Dark bars mark the peak.")
        + f" {say('The rules all but bar her from trick 1.')}" * bool(barred),
        panels,
        within(rows, percent=True),
        random_only(found.drawn),
    )


def _against_neither(rows: pd.DataFrame) -> list[int]:
    """For each of a run's rows, −1 if it is clearly riskier than the last, and 1 if safer."""
    usual = records(rows)[-1]
    return [np.sign(usual.estimate - row.estimate) * apart(row, usual) for row in records(rows)]


def _guards_finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    count = next(at for at, side in enumerate(_against_neither(rows)) if side >= 0)
    bare, enough, usual = (records(rows)[at] for at in (0, count, -1))
    if (enough.guards, usual.guards) != (str(count), "without"):
        return None
    if count < 2 or margin(enough) > _SMALL / 2:
        return None
    sentence = say(
        "Unguarded, it brings in the queen {bare} of the time. A hand with neither takes her "
        "{usual} of the time anyway.",
        bare=share(bare.estimate),
        usual=share(usual.estimate),
    )
    title = message("The ace or king of spades is a risk with fewer than {count} guards")
    return Finding(say(title, count=in_letters(count)), sentence, count, slack=0.5)


def _with_a_line(panel: Panel) -> Panel:
    """The hands with neither card become the baseline."""
    *rest, usual = records(panel.rows)
    if not rest or usual.guards != "without":
        return panel
    rows = panel.rows.assign(colour=[SIDES[side] for side in _against_neither(panel.rows)])
    label = f"{usual.key}: {share(usual.estimate)}"
    return replace(panel, rows=rows[:-1], baseline=usual.estimate, baseline_label=label)


def guards(frames: Frames) -> Chart:
    """From a report's runs, whose `spades` columns have a bit for each rank in a seat's hand."""
    found, queen = Rows(), RANKS.index("Q")
    words = [
        say("no guard"),
        *(plural("{n} guard", "{n} guards", n) for n in range(1, _MOST_GUARDS)),
    ]
    words += [say("{n} or more", n=_MOST_GUARDS), say("neither ace nor king")]
    for run, frame in found.read(frames, DEALS, "queen_taker", "spades_0"):
        spades = frame.filter(regex=r"^spades_\d").to_numpy().T
        taker = np.where(_in_a_moon(run, frame), -1, frame["queen_taker"])
        stuck, others = taker == np.arange(len(spades))[:, None], (spades >> queen) % 2 == 0
        lengths = np.minimum(np.bitwise_count(spades % 2**queen), _MOST_GUARDS)
        cases = np.where(spades >> (queen + 1), lengths, _MOST_GUARDS + 1)
        for case, key in enumerate(words):
            if (among := others & (cases == case)).any():
                # The seats of one deal are not independent.
                counts, totals = (x.sum(axis=0)[among.any(axis=0)] for x in (among, among & stuck))
                sums = Clusters(sums_of(counts), sums_of(totals), int(counts @ totals))
                name = "without" if case > _MOST_GUARDS else str(case)
                found.add(ratio_of(sums, RATE), guards=name, key=key)
    return found.chart(
        say("How many guards do the ace and king of spades need?"),
        _guards_finding,
        say(
            "how often a hand with A♠ or K♠, after any pass, is stuck with another player's Q♠. "
            "Guards are lower spades. Red is riskier than holding neither card, and blue safer."
        ),
        map(_with_a_line, found.panels("bars", found.rows, percent=True)),
        within(found.rows, percent=True),
    )
