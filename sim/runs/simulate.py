"""`simulate`, `summarize` and `matches`."""

import warnings
from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from sim.common.inputs import Count, Options
from sim.common.memory import check_fits, memory_advice
from sim.measuring.query import Measures
from sim.runs.dealers import Given
from sim.runs.job import Job, make_job
from sim.runs.playing import Scheduler, each_chunk, open_runner, play_all
from sim.runs.tally import Tally, tallier_of, tally_chunk
from sim.strategies.strategy import Strategy

Seats: TypeAlias = Strategy | str | Sequence[Strategy | str] | None


def _frame(job: Job, count: int) -> pd.DataFrame:
    advice = "Use sim.summarize, which needs no frame, or sim.store, which writes it to disk."
    check_fits(count, job.kind.row_bytes, advice)
    attrs = job.attrs(count)
    with memory_advice(advice), open_runner(job) as runner:
        frame = play_all(runner, job, count).frame(0)
    frame.attrs = attrs
    return frame


def summary_of(job: Job, count: int) -> pd.DataFrame:
    """The summary of a job's deals or matches."""
    attrs = job.attrs(count)
    with open_runner(job) as runner:
        tally = sum(each_chunk(runner, tally_chunk, job, count, joining=True), Tally())
    warn_unfinished(job, tally.unfinished, count)
    return tallier_of(job.kind).summary(tally, attrs)


def warn_unfinished(job: Job, unfinished: int, count: int) -> None:
    """Say so if matches were cut off."""
    if unfinished:
        warnings.warn(
            f"{unfinished:,} of {count:,} matches were unfinished after max_deals="
            f"{job.game.rules.max_deals:,} deals, and nobody won them. Can the target be reached?",
            stacklevel=3,
        )


def simulate(
    game: str,
    deals: Count | None = None,
    *,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    measures: Measures = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Play deals, and return a frame with a row for each.

    - `game`: the name of a game, such as "hearts".
    - `deals`: how many to play. The default is a million, or all those of a file of deals.
    - `seats`: one strategy for all seats, or a list with one for each. The default is "learned",
      or under unusual rules the built-in player that wins a short trial.
    - `rules`: changes to the game's options, such as `{"passing": "none"}`.
    - `seed`: the same seed deals the same cards. Without one, a fresh seed is drawn.
    - `given`: conditions on the hands, such as "0: QS spades=3", or the path of a file of deals.
    - `measures`: a mapping from names to measures of a seat. Each adds a column for every seat.
    - `threads`: how many threads play. The default is one for each core. It changes no result.
    - `scheduler`: the address or client of a Dask cluster to play on. It changes no result.

    The frame is indexed from 0, by the number of the deal. Its `attrs` record the game, the rules,
    the strategies and the seed. `docs/reference/results.md` explains the columns.

    >>> frame = sim.simulate("hearts", 2, seats="careful", seed=1)
    >>> frame[["deal", "passing", "score_0", "queen_taker"]]
       deal passing  score_0  queen_taker
    0     0    left        3            1
    1     1   right        0            2
    """
    job = make_job(**locals())
    return _frame(job, job.count())


def summarize(
    game: str,
    deals: Count | None = None,
    *,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    measures: Measures = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Play the deals of `simulate` in constant memory, and return their means and rates.

    - `game`, `deals`, `seats`, `rules`, `seed`, `given`, `measures`, `threads`, `scheduler`: as in
      `simulate`.

    The frame is indexed by the name of the measure. Its columns are the `estimate`, its standard
    error `se`, the 95% interval from `low` to `high`, and the number of deals `n`.

    >>> summary = sim.summarize("hearts", 1000, seats="careful", seed=1)
    >>> summary.loc[["score_0", "holder_takes_queen"]].round(2)
                        estimate    se   low  high     n
    measure
    score_0                 6.69  0.23  6.23  7.15  1000
    holder_takes_queen      0.24  0.01  0.22  0.27  1000
    """
    job = make_job(**locals())
    return summary_of(job, job.count())


def matches(
    game: str,
    matches: Count = 100_000,
    *,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    totals: Sequence[int] | str | None = None,
    measures: Measures = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Play whole matches of a trick game, and return a frame with a row for each.

    - `game`: the name of a trick game, such as "hearts".
    - `matches`: how many to play.
    - `totals`: the totals, by seat, from which every match starts. The dealer and the passes start
      as usual.
    - `measures`: a mapping from names to measures of a seat. Each is summed over a match's deals,
      and adds a column for every seat.
    - `seats`, `rules`, `seed`, `threads`, `scheduler`: as in `simulate`.

    The frame is indexed from 0, by the number of the match. It gives the `deals` played, whether
    the match `finished`, and each seat's final total and share of the win.

    >>> sim.matches("hearts", 2, seats="careful", seed=1)[["deals", "total_0", "won_0"]]
       deals  total_0  won_0
    0     10       63    0.0
    1     12       95    0.0
    """
    job = make_job(**locals(), unit="matches")
    frame = _frame(job, job.count())
    warn_unfinished(job, len(frame) - int(frame["finished"].sum()), len(frame))
    return frame
