"""Paired experiments on the pass: the same deals played twice, with seat 0 passing differently.

Comparing the deals where a player chose to pass the queen with those where they kept her would
mostly compare their hands.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.charts.chart import Chart, Panel, groups, records, span
from sim.charts.draw import forms
from sim.charts.queen import (
    DEALS,
    LONG_SUIT,
    PASSES,
    SPADE_LABELS,
    random_only,
    spades_label,
    spades_words,
)
from sim.charts.sources import Frames, Rows, Run, caption, each, run_of, series_of
from sim.charts.wording import amount, beyond, listed, share, size, widest
from sim.common.errors import SimError
from sim.stats.estimates import Bounds

_COLUMNS = ("deal", "passing", "score_0", "queen_dealt", "queen_holder", "queen_taker")
_PASSED, _KEPT, _GAIN = "passes her", "keeps her", "gain from passing her"
_ANY = "any"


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
        run.seats = run.seats[1:] if len(set(run.seats[1:])) == 1 else run.seats
        gain = run.rules.sign * (one["score_0"].to_numpy(np.int64) - other["score_0"].to_numpy())
        run.variants = one.attrs["seats"][0], other.attrs["seats"][0]
        yield found.start(run), one, other, gain


def _gains(run: Run) -> Bounds:
    return run.bounds("score") - run.bounds("score")


def _who(runs: list[Run]) -> str:
    arms = dict.fromkeys(f"{r.variants[0]}, then {r.variants[1]}" for r in runs)
    return f"seat 0 is {'; '.join(arms)}; the others are {listed(r.players for r in runs)}"


def _queen_findings(game: str, players: str, rows: pd.DataFrame) -> list[str]:
    gains = records(rows[(rows["measure"] == _GAIN) & (rows["spades"] != _ANY)])
    clear = [row for row in gains if beyond(row, 0, len(gains))]
    verdicts = [
        f"{words} with {spades_words(row.spades for row in chosen)}"
        for words, chosen in (
            ("gains points", [row for row in clear if row.estimate > 0]),
            ("loses points", [row for row in clear if row.estimate < 0]),
            ("makes no clear difference", [row for row in gains if row not in clear]),
        )
        if chosen
    ]
    overall = {row.measure: row for row in records(rows[rows["spades"] == _ANY])}
    return [
        f"In {game} among {players} players, passing Q♠ rather than keeping her in the same hand "
        f"{'; '.join(verdicts)}.",
        f"Over all such hands, passing her changes the chance of taking her from "
        f"{share(overall[_KEPT])} to {share(overall[_PASSED])}, and is worth "
        f"{amount(overall[_GAIN], signed=True)} points.",
    ]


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
        for spades, among in (cases | {_ANY: tried}).items():
            for name, frame in ((_PASSED, one), (_KEPT, other)):
                taken = frame["queen_taker"].to_numpy()[among] == 0
                found.add(run.rate(taken), spades=spades, measure=name)
            found.add(run.mean(gain[among], _gains(run)), spades=spades, measure=_GAIN)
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
                "Seat 0 takes Q♠",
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
        "Where the gain is above zero, passing her is better, whichever way the game counts."
        + random_only(found.runs),
        stacks,
        data,
        caption(
            found.runs,
            "Only deals with a pass in which seat 0 is dealt her count.",
            widest(shown[~gains], percent=True).removesuffix(".") + " for the rates.",
            players=_who(found.runs),
        ),
        [
            s
            for (game, players), rows in groups(data, "game", "players")
            for s in _queen_findings(game, players, rows)
        ],
        [_PASSED, _KEPT, _GAIN],
    )


def passing_value(chosen: Frames, other: Frames) -> Chart:
    found, findings = Rows(), []
    for run, frame, _, gain in _pairs(found, chosen, other):
        cases = {way: (frame["passing"] == way).to_numpy() for way in PASSES if way != "none"}
        cases[_ANY] = (frame["passing"] != "none").to_numpy()
        if not cases[_ANY].any():
            raise SimError(f"None of these deals of {run.game} has a pass. Play more deals.")
        for way, among in cases.items():
            if among.any():
                found.add(run.mean(gain[among], _gains(run)), passing=way)
        worth = run.mean(gain[cases[_ANY]], _gains(run))
        verdict = "better" if worth.estimate > 0 else "worse"
        findings.append(
            f"In {run.game}, in a deal with a pass, {run.variants[0]} does "
            + (
                f"{size(worth)} points {verdict} than"
                if beyond(worth, 0)
                else f"not clearly differ ({amount(worth, signed=True)} points) from"
            )
            + f" {run.variants[1]}."
        )
    data = found.frame()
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
        f"{listed(f'{r.variants[0]} against {r.variants[1]}' for r in found.runs)}. "
        "Further right, the first is better.",
        [[panel] for panel in panels],
        data,
        caption(found.runs, widest(data), players=_who(found.runs)),
        findings,
        series_of(data, "players"),
    )
