"""Paired experiments on the pass: the same deals played twice, with seat 0 passing differently.

Comparing the deals where a player chose to pass the queen with those where they kept her would
mostly compare their hands. A report's rows come from `what_if`, and those of `sim.plots` from a
user's own two frames.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.by_player import competent, figure, setting
from sim.charts.chart import Chart, Panel, groups, records, span
from sim.charts.draw import forms
from sim.charts.queen import (
    DEALS,
    LONG_SUIT,
    PASSES,
    SPADE_LABELS,
    caught_text,
    is_caught,
    random_only,
    spades_label,
    spades_words,
)
from sim.charts.sources import Frames, Rows, Run, caption, each, run_of, series_of
from sim.charts.wording import beyond, listed, widest
from sim.common.errors import SimError
from sim.games.rules import TrickRules
from sim.measuring.query import GAIN
from sim.stats.estimates import Bounds, Estimate

_COLUMNS = ("deal", "passing", "score_0", "queen_dealt", "queen_holder", "queen_taker")
_PASSED, _KEPT, _GAIN = "passes her", "keeps her", "gain from passing her"
_ANY = "any"
Tables = tuple[pd.DataFrame, pd.DataFrame]  # Of one what-if: by its key, and over all deals.
RANDOM_PASS = {"choose": "legal", "instead": "random_card(legal)", "by": {"key": "pass_to"}}


def _start(found: Rows, run: Run, one: str, other: str) -> Run:
    run.variants = one, other
    run.seats = run.seats[1:] if len(set(run.seats[1:])) == 1 else run.seats
    return found.start(run)


def _what_ifs(
    found: Rows, pairs: Iterable[Tables], *manners: str
) -> Iterator[tuple[Run, Any, Estimate]]:
    """Each row of each run's tables, with the run and the row's estimate."""
    for by_key, overall in pairs:
        run = Run(overall.attrs, overall.attrs["deals"])
        _start(found, run, *(run.seats[0] + manner for manner in manners))
        for row in records(by_key) + records(overall.assign(key=_ANY)):
            yield run, row, Estimate(row.estimate, row.se, row.low, row.high, row.n)


def _pairs(
    found: Rows, ones: Frames, others: Frames
) -> Iterator[tuple[Run, pd.DataFrame, pd.DataFrame, np.ndarray]]:
    """Each run with its two frames, and how much better seat 0 scored in the first."""
    for one, other in itertools.zip_longest(each(ones), each(others)):
        run, twin = (run_of(frame, DEALS, *_COLUMNS, "dealt_spades") for frame in (one, other))
        same = [(r.rules, r.seed, r.given, r.seats[1:]) for r in (run, twin)]
        if same[0] != same[1] or not np.array_equal(one["deal"], other["deal"]):
            raise SimError(
                "A paired chart needs the same deals played twice: give both frames the same "
                "game, rules, deals, seed and other seats."
            )
        if not run.rules.has_pass:
            raise SimError(f"{run.game} has no pass. Set the rule passing, or choose another game.")
        gain = run.rules.sign * (one["score_0"].to_numpy(np.int64) - other["score_0"].to_numpy())
        yield _start(found, run, run.seats[0], twin.seats[0]), one, other, gain


def _gains(run: Run) -> Bounds:
    return run.bounds("score") - run.bounds("score")


def _who(runs: list[Run]) -> str:
    arms = dict.fromkeys(f"{r.variants[0]}, then {r.variants[1]}" for r in runs)
    return f"seat 0 is {'; '.join(arms)}; the others are {listed(r.players for r in runs)}"


def _sides(gains: pd.DataFrame) -> dict[str, int]:
    """For each length of spades, whether passing her clearly gains (1) or loses (−1)."""
    rows = records(gains[gains["spades"] != _ANY])
    return {row.spades: int(np.sign(row.estimate)) * beyond(row, 0, len(rows)) for row in rows}


def _queen_findings(rows: pd.DataFrame) -> list[str]:
    gains = competent(rows[rows["measure"] == _GAIN])
    sides = [_sides(part) for _, part in groups(gains, "players")]
    verdicts: dict[str, list[str]] = {}
    for spades, side in sides[0].items():
        mixed = {1, -1} <= {each.get(spades) for each in sides}
        words = ["makes no clear difference", "gains points", "loses points"][side]
        verdicts.setdefault("gains or loses, by who plays," if mixed else words, []).append(spades)
    told = "; ".join(f"{words} with {spades_words(some)}" for words, some in verdicts.items())
    overall = dict(groups(rows[rows["spades"] == _ANY], "measure"))
    return [
        f"In {setting(rows)}, passing Q♠ rather than keeping her {told}. Over all such hands it is "
        f"worth {figure(overall[_GAIN], signed=True)} points.",
        "Passing her changes the chance of being caught with her from "
        f"{figure(overall[_KEPT], percent=True)} to {figure(overall[_PASSED], percent=True)}.",
    ]


def _gains_by_length(rows: pd.DataFrame) -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = {}
    for (spades, game), some in groups(rows[rows["measure"] == _GAIN], "spades", "game"):
        name = "any hand" if spades == _ANY else spades_words([spades])
        table.setdefault(name, {})[f"points gained in {game}"] = figure(some, signed=True)
    return dict(sorted(table.items()))


def queen_maxim(rules: TrickRules) -> dict[str, Any]:
    """The arguments of `what_if`. Each rate is zero on the other side, so it is its own change."""
    caught = caught_text(rules)
    return {
        "when": "QS in hand",
        "choose": "QS",
        "instead": "~QS",
        "by": {"key": f"min(count(hand & SPADES), {LONG_SUIT})"},
        "measures": {
            _PASSED: f"{caught} and QS in passed",
            _KEPT: f"{caught} and QS not in passed",
        },
    }


def queen_what_ifs(pairs: Iterable[Tables]) -> Chart:
    found = Rows()
    for _, row, change in _what_ifs(found, pairs, " passing Q♠", " keeping Q♠"):
        if row.measure != GAIN:
            ends = (
                (-change.high, -change.low) if row.measure == _KEPT else (change.low, change.high)
            )
            change = change._replace(
                estimate=abs(change.estimate), low=max(ends[0], 0), high=ends[1]
            )
        spades = _ANY if row.key == _ANY else spades_label(row.key)
        found.add(change, spades=spades, measure=_GAIN if row.measure == GAIN else row.measure)
    return _queen_chart(found)


def queen_passing(passed: Frames, kept: Frames) -> Chart:
    found = Rows()
    for run, one, other, gain in _pairs(found, passed, kept):
        dealt, gone, held = one["queen_dealt"] == 0, one["queen_holder"], other["queen_holder"]
        tried = dealt.to_numpy() & (gone != 0).to_numpy() & (held == 0).to_numpy()
        if not tried.any():
            raise SimError(
                f"In no deal of {run.game}, out of {len(one):,}, does seat 0 pass Q♠ in the first "
                "frame and keep her in the second. Check their order, or play more deals."
            )
        lengths = np.minimum(one["dealt_spades"].to_numpy(), LONG_SUIT)
        cases = {spades_label(n): tried & (lengths == n) for n in np.unique(lengths[tried])}
        caught = {_PASSED: is_caught(run.rules, one, 0), _KEPT: is_caught(run.rules, other, 0)}
        for spades, among in (cases | {_ANY: tried}).items():
            for name, flags in caught.items():
                found.add(run.rate(flags[among]), spades=spades, measure=name)
            found.add(run.mean(gain[among], _gains(run)), spades=spades, measure=_GAIN)
    return _queen_chart(found)


def _queen_chart(found: Rows) -> Chart:
    data = found.frame()
    shown = data[data["spades"] != _ANY]
    gains, several = shown["measure"] == _GAIN, data["players"].nunique() > 1
    common: dict[str, Any] = {"series": "measure", "ticks": SPADE_LABELS}
    across = ("spades", "Spades dealt to seat 0, with the queen")
    stacks = [
        [
            Panel(
                forms.lines,
                f"{game}: {players}" if several else game,
                rows[rows["measure"] != _GAIN],
                *across,
                "Seat 0 is caught",
                percent=True,
                limits=(0, 1.03),
                **common,
            ),
            Panel(
                forms.lines,
                "",
                rows[rows["measure"] == _GAIN],
                *across,
                "Points gained",
                height=2.0,
                baseline=0,
                limits=span(rows[rows["measure"] == _GAIN], -0.1, 0.1),
                **common,
            ),
        ]
        for (game, players), rows in groups(shown, "game", "players")
    ]
    return Chart(
        "The queen of spades: pass her or keep her?",
        "A paired experiment: each deal is played twice, so the hands are the same on both sides. "
        "Where the gain is above zero, passing her is better, whichever way the game counts. "
        + "Seat 0 is caught if it takes her, other than in a moon that scores."
        + random_only(found.runs),
        stacks,
        data,
        caption(
            found.runs,
            "Only deals with a pass in which seat 0 is dealt her count.",
            widest(shown[~gains], percent=True).removesuffix(".") + " for the rates.",
            players=_who(found.runs),
        ),
        _queen_findings(groups(data, "game")[0][1]),
        [_PASSED, _KEPT, _GAIN],
        table=_gains_by_length(data),
    )


def passing_what_ifs(pairs: Iterable[Tables]) -> Chart:
    found = Rows()
    for run, row, gain in _what_ifs(found, pairs, "", " passing at random"):
        ways = {run.rules.pass_offset(way): way for way in run.rules.passing}
        found.add(gain, passing=ways.get(row.key, _ANY))
    return _value_chart(found)


def passing_value(chosen: Frames, other: Frames) -> Chart:
    found = Rows()
    for run, frame, _, gain in _pairs(found, chosen, other):
        cases = {way: (frame["passing"] == way).to_numpy() for way in PASSES if way != "none"}
        cases[_ANY] = (frame["passing"] != "none").to_numpy()
        if not cases[_ANY].any():
            raise SimError(f"None of these deals of {run.game} has a pass. Play more deals.")
        for way, among in cases.items():
            if among.any():
                found.add(run.mean(gain[among], _gains(run)), passing=way)
    return _value_chart(found)


def _value_chart(found: Rows) -> Chart:
    data, (one, other) = found.frame(), found.runs[0].variants
    overall = groups(data[data["passing"] == _ANY], "game")
    game, first = overall[0]
    worth = figure(first, signed=True)
    finding = f"In {game}, in a deal with a pass, {one} " + (
        f"scores {worth} points against {other}, where more is better."
        if beyond(records(first)[0], 0)
        else f"does not clearly differ from {other}, at {worth} points."
    )
    rows = data.assign(name=data["passing"].replace(_ANY, "any pass"))
    panels = [
        Panel(
            forms.dots,
            game,
            part,
            "name",
            "",
            "Points a deal gained",
            series="players",
            height=forms.rows_height(part, "name"),
            limits=span(part, 0),
            baseline=0,
        )
        for game, part in groups(rows, "game")
    ]
    return Chart(
        "What a good pass is worth",
        "A paired experiment: each deal is played twice, and only seat 0 changes: "
        f"{one} against {other}. "
        "Further right, the first is better.",
        [[panel] for panel in panels],
        data,
        caption(found.runs, widest(data), players=_who(found.runs)),
        [finding],
        series_of(data, "players"),
        table={game: {"points gained": figure(part, signed=True)} for game, part in overall},
    )
