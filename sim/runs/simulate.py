"""`simulate`, `summarize` and `matches`."""

import warnings
from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import Count, Options
from sim.measuring.question import Measures
from sim.runs.dealers import Given
from sim.runs.job import Job, make_job
from sim.runs.memory import check_fits, memory_advice
from sim.runs.playing import Scheduler, each_chunk, open_runner, play_all
from sim.runs.tally import Tally, tallier_of, tally_chunk
from sim.strategies.strategy import Strategy

Seats: TypeAlias = Strategy | str | Sequence[Strategy | str] | None


def read_size(deals: object, matches: object) -> tuple[str, object]:
    """The unit that a user asks for, and the number as it was given."""
    if deals is not None and matches is not None:
        raise SimError("Give deals or matches, not both: a run has a row for one or the other.")
    return ("deals", deals) if matches is None else ("matches", matches)


def _frame(job: Job, size: object, threads: object, scheduler: object) -> pd.DataFrame:
    count = job.count(size)
    advice = "Use sim.summarize, which needs no frame, or sim.store, which writes it to disk."
    check_fits(count, job.kind.row_bytes, advice)
    attrs = job.attrs() | job.repeats(count)
    with memory_advice(advice), open_runner(threads, scheduler) as runner:
        frame = play_all(runner, job, count).frame(0)
    frame.attrs = attrs
    return frame


def summary_of(job: Job, size: object, threads: object, scheduler: object) -> pd.DataFrame:
    """The summary of a job's deals or matches."""
    count, attrs = job.count(size), job.attrs()
    with open_runner(threads, scheduler) as runner:
        tally = sum(each_chunk(runner, tally_chunk, job, count), Tally())
    warn_unfinished(job, tally.unfinished, count)
    return tallier_of(job.kind).summary(tally, attrs | job.repeats(count))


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
    """Play `deals` deals (a million by default) and return a frame with a row for each.

    `seats` is one strategy, or one a seat, `rules` overrides the game's options, and `given` fixes
    cards or names a file of deals. Without a `seed`, one is drawn, and `frame.attrs` records it.
    `threads` (default: all cores) and `scheduler` (a Dask address or client) change no result.
    `measures` maps names to measures of a seat, and each adds the columns `name_0`, `name_1`, ...
    """
    job = make_job(game, seats=seats, rules=rules, seed=seed, given=given, measures=measures)
    return _frame(job, deals, threads, scheduler)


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
    """Play the deals of `simulate` in constant memory, and return a row for each measure.

    The columns are `estimate`, its standard error `se`, the 95% interval `low` to `high`, and `n`.
    """
    job = make_job(game, seats=seats, rules=rules, seed=seed, given=given, measures=measures)
    return summary_of(job, deals, threads, scheduler)


def matches(
    game: str,
    matches: Count = 100_000,
    *,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    totals: Sequence[int] | str | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Play whole matches of a trick game and return a frame with a row for each.

    With `totals`, each starts from those, by seat. The dealer and the passes start as usual.
    """
    job = make_job(game, seats=seats, rules=rules, seed=seed, totals=totals, unit="matches")
    frame = _frame(job, matches, threads, scheduler)
    warn_unfinished(job, len(frame) - int(frame["finished"].sum()), len(frame))
    return frame
