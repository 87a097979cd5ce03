"""What each card is worth to be dealt."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from sim.charts.by_player import figure, of_first, setting
from sim.charts.chart import Chart, Panel, groups, records, span
from sim.charts.draw import forms
from sim.charts.queen import DEALS
from sim.charts.scoring import SCORES
from sim.charts.sources import Frames, Rows, Run, caption, check_apart, each, run_of, scores_of
from sim.charts.wording import apart, extremes, widest
from sim.common.errors import SimError
from sim.games.cards import RANKS, SUIT_NAMES, SUIT_SYMBOLS, SUITS, names_in, pretty
from sim.stats.estimates import Sample, Sums, mean_of

_SUIT_LABELS = {s: f"{SUIT_SYMBOLS[at]} {SUIT_NAMES[at]}" for at, s in enumerate(SUITS)}


class _Worth:
    """For each card, the sample of its holder's lead over the other seats."""

    def __init__(self, deals: pd.DataFrame) -> None:
        self.run = run_of(deals, DEALS, "deal", *SCORES)
        points = scores_of(deals)
        self.numbers = pd.Index(deals["deal"])
        self.leads = self.run.rules.sign * (len(points) * points - points.sum(axis=0))
        if not self.numbers.is_unique:
            raise SimError("The frame of deals holds a deal twice.")
        self.seen = np.zeros(len(deals), bool)
        self.cards = names_in(self.run.rules.shape.pack)
        self.sums = [Sums()] * len(self.cards)

    def add(self, plays: pd.DataFrame) -> None:
        rows = self.numbers.get_indexer(plays["deal"])
        if (rows < 0).any():
            raise SimError("The plays include deals that the frame of deals does not have.")
        counts = np.bincount(rows, minlength=len(self.seen))
        if (counts != len(self.cards) * ((counts > 0) & ~self.seen)).any():
            cards = len(self.cards)
            raise SimError(f"The plays must hold each of their deals once, with all {cards} cards.")
        self.seen |= counts > 0
        leads = self.leads[plays["dealt_to"].to_numpy(), rows].astype(float)
        cards = pd.Index(self.cards).get_indexer(plays["card"])
        parts = (np.bincount(cards, weights) for weights in (leads, leads**2))
        n = len(plays) // len(self.cards)
        self.sums = [
            old + Sums(n, int(total), int(square))
            for old, total, square in zip(self.sums, *parts, strict=True)
        ]


def _identity(run: Run) -> Hashable:
    return run.game, run.players, run.seed, str(run.given)


def _ends(rows: pd.DataFrame) -> dict[str, tuple[str, str, bool]]:
    """The best card and the worst: its name, its figure, and whether no other could be it."""
    ranked = records(of_first(rows).sort_values("estimate", kind="stable"))
    return {
        word: (
            pretty(row.card),
            figure(rows[rows["card"] == row.card], signed=True),
            apart(row, rival, len(ranked)),
        )
        for word, (row, rival) in {"best": ranked[:-3:-1], "worst": ranked[:2]}.items()
    }


def _finding(rows: pd.DataFrame) -> str:
    if not apart(*extremes(first := of_first(rows)), len(first)):
        return f"In {setting(first)}, no card is clearly better to be dealt than another."
    best, worst = (
        f"{card} is {f'the {word} card' if sure else f'among the {word} cards'}, at {points}"
        for word, (card, points, sure) in _ends(rows).items()
    )
    return f"In {setting(rows)}, {best} points a deal, and {worst}."


def card_values(plays: Frames, deals: Frames) -> Chart:
    worths = [_Worth(frame) for frame in each(deals)]
    for at, worth in enumerate(worths):
        check_apart(worth.run, [other.run for other in worths[:at]])
    for batch in each(plays):
        run = run_of(batch, "sim.plays", "deal", "card", "dealt_to")
        matching = [worth for worth in worths if _identity(worth.run) == _identity(run)]
        if not matching:
            raise SimError(
                f"No frame of deals goes with the plays of {run.game} with seed {run.seed}. Give "
                "sim.plays and sim.simulate the same game, rules, seats and seed."
            )
        matching[0].add(batch)
    found = Rows()
    for worth in worths:
        run = found.start(worth.run)
        run.size = int(worth.seen.sum())
        if not run.size:
            raise SimError(f"There are no plays for the deals of {run.game} ({run.players}).")
        others = run.rules.players - 1
        bounds = run.lead_bounds * (1 / others)
        for card, sums in zip(worth.cards, worth.sums, strict=True):
            found.add(mean_of(Sample(sums, bounds, others, run.copies)), card=card)
    data = found.frame()
    rows = data.assign(rank=data["card"].str[0], suit=data["card"].str[1].map(_SUIT_LABELS))
    rows["rank"] = rows["rank"].replace("T", "10")
    several = data["players"].nunique() > 1
    panels = [
        Panel(
            forms.lines,
            f"{game}: {players}" if several else game,
            part,
            "rank",
            "",
            "Points gained",
            series="suit",
            height=2.6,
            limits=span(part),
            ticks=[rank.replace("T", "10") for rank in RANKS],
            baseline=0,
            dashed=_SUIT_LABELS["C"],
        )
        for (game, players), part in groups(rows, "game", "players")
    ]
    return Chart(
        "What each card is worth to be dealt",
        "How much better a seat scores when dealt the card, before any pass, than when it is not. "
        "Higher is better, whichever way the game counts. Each game has its own scale.",
        [[panel] for panel in panels],
        data,
        caption(found.runs, widest(data)),
        [_finding(groups(data, "game")[0][1])],
        [_SUIT_LABELS[suit] for suit in "SHCD"],
        table={
            game: {f"{word} card": f"{end[0]}: {end[1]}" for word, end in _ends(part).items()}
            for game, part in groups(data, "game")
        },
    )
