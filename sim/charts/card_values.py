"""What each card is worth to be dealt. A suit of a hand is a number, with a bit for each rank."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from sim.charts.chart import SIDES, Chart, Finding
from sim.charts.rows import Rows
from sim.charts.sources import DEALS, SCORES, Frames, Run, check_apart, each, leads_of, run_of
from sim.charts.wording import CELLS, apart, points, ranked, sides, within
from sim.charts.words import say
from sim.common.errors import SimError
from sim.games.cards import RANKS, SUIT_SIZE, SUIT_SYMBOLS, SUITS, names_in, pretty
from sim.stats.estimates import Sample, Sums, mean_of

_HOLDS = (np.arange(2**SUIT_SIZE) >> np.arange(SUIT_SIZE)[:, None]) % 2  # By rank and holding.


def _finding(run: Run, rows: pd.DataFrame) -> Finding | None:
    worst, *_, third, second, best = ranked(rows)
    if apart(best, second):
        title = say("{card} is the best card to be dealt", card=pretty(best.card))
    elif apart(best, third):
        one, two = map(pretty, sorted((best.card, second.card)))
        title = say("{one} and {two} are the best cards to be dealt", one=one, two=two)
    else:
        return None
    sentence = say(
        "Being dealt {best} is worth {gain} points, and {worst} costs {loss}.",
        best=pretty(best.card),
        gain=points(best.estimate),
        worst=pretty(worst.card),
        loss=points(worst.estimate),
    )
    return Finding(title, sentence, RANKS.index(best.card[0]), slack=SUIT_SIZE / 4)


def _chart(runs: Iterable[tuple[Run, np.ndarray, Iterable[np.ndarray]]]) -> Chart:
    """From each run's leads, and its hands for each suit. Both go by seat and deal."""
    found = Rows()
    for run, leads, hands in runs:
        others, pack = found.start(run).rules.players - 1, names_in(run.rules.shape.pack)
        bounds, leads = run.lead_bounds * (1 / others), leads.ravel().astype(float)
        for suit, symbol, held in reversed(list(zip(SUITS, SUIT_SYMBOLS, hands, strict=True))):
            parts = (_HOLDS @ np.bincount(held.ravel(), x, 2**SUIT_SIZE) for x in (leads, leads**2))
            for rank, total, squares in zip(RANKS, *parts, strict=True):
                if rank + suit in pack:
                    sums = Sums(run.size, int(total), int(squares))
                    sample = Sample(sums, bounds, others, run.copies)
                    look = {"key": symbol, "series": rank.replace("T", "10")}
                    found.add(mean_of(sample), card=rank + suit, **look)
    return found.chart(
        say("Which cards do you want to be dealt?"),
        _finding,
        say(
            "what a card is worth as dealt, before any pass: the points a deal by which its "
            "owner does better than the other players."
        ),
        found.panels("heatmap", found.rows.assign(colour=sides(found.rows).map(SIDES)), baseline=0),
        say(CELLS),
        within(found.rows),
    )


def of_hands(frames: Frames) -> Chart:
    """From a report's runs, which have the hands in their `dealt` columns."""
    runs = ((run_of(frame, DEALS, *SCORES), frame) for frame in each(frames))
    return _chart(
        (run, leads_of(run, frame), [frame.filter(like=f"dealt{s}_").to_numpy().T for s in SUITS])
        for run, frame in runs
    )


def _identity(run: Run) -> Hashable:
    return run.game, run.players, run.seed, str(run.given)


def _deal_out(run: Run, deals: pd.DataFrame, plays: pd.DataFrame, hands: np.ndarray) -> None:
    """Put the cards of these plays into the hands, which go by suit, seat and deal."""
    rows, pack = pd.Index(deals["deal"]).get_indexer(plays["deal"]), names_in(run.rules.shape.pack)
    if (rows < 0).any():
        raise SimError("The plays include deals that the frame of deals does not have.")
    counts = np.bincount(rows, minlength=len(deals))
    if (counts != len(pack) * ((counts > 0) & ~hands.any(axis=(0, 1)))).any():
        raise SimError(f"The plays must hold each of their deals once, with all {len(pack)} cards.")
    cards = pd.Index([rank + suit for suit in SUITS for rank in RANKS]).get_indexer(plays["card"])
    places = cards // SUIT_SIZE, plays["dealt_to"].to_numpy(), rows
    np.add.at(hands, places, (1 << (cards % SUIT_SIZE)).astype(hands.dtype))


def card_values(plays: Frames, deals: Frames) -> Chart:
    """Draw what each card is worth to be dealt.

    `plays` and `deals` are frames of `plays` and `simulate` with the same arguments. `plays` may be
    a generator of batches, made with `first=`.

    >>> run = {"deals": 500, "seats": "careful", "seed": 1}
    >>> both = sim.plays("hearts", **run), sim.simulate("hearts", **run)
    >>> figure = sim.plots.card_values(*both)
    """
    runs: dict[Hashable, tuple[Run, pd.DataFrame, np.ndarray]] = {}
    for frame in each(deals):
        run = run_of(frame, DEALS, "deal", *SCORES)
        check_apart(run, [other for other, *_ in runs.values()])
        if not frame["deal"].is_unique:
            raise SimError("The frame of deals holds a deal twice.")
        hands = np.zeros((len(SUITS), run.rules.players, len(frame)), np.int16)
        runs[_identity(run)] = run, frame, hands
    for batch in each(plays):
        if _identity(run := run_of(batch, "sim.plays", "deal", "card", "dealt_to")) not in runs:
            raise SimError(
                f"No frame of deals goes with the plays of {run.game} with seed {run.seed}. Give "
                "sim.plays and sim.simulate the same game, rules, seats and seed."
            )
        run, frame, hands = runs[_identity(run)]
        _deal_out(run, frame, batch, hands)
    for run, _, hands in runs.values():
        run.size = int(hands.any(axis=(0, 1)).sum())  # A deal without plays adds to no sum.
        if not run.size:
            raise SimError(f"There are no plays for the deals of {run.game} ({run.players}).")
    return _chart((run, leads_of(run, frame), hands) for run, frame, hands in runs.values())
