"""`simulate`, `summarize` and `matches`."""

import contextlib
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from sim.errors import SimError
from sim.games.rules import TrickRules
from sim.runs.columns import Columns
from sim.runs.frames import check_fits, memory_advice, to_frame
from sim.runs.job import Job, make_job
from sim.runs.progress import progress
from sim.runs.runner import Runner, chunks_of, open_runner
from sim.runs.tally import Tally, tally_chunk
from sim.strategies.strategy import Strategy

Count: TypeAlias = int | float | str
Seats: TypeAlias = Strategy | str | Sequence[Strategy | str] | None
Options: TypeAlias = Mapping[str, Any] | None
Result = TypeVar("Result")


def each_chunk(
    runner: Runner, work: Callable[[Job, int, int], Result], job: Job, count: int, first: int = 0
) -> Generator[Result, None, None]:
    """The result of `work` on each chunk of a run, in order, under a progress bar."""
    job.schedule  # noqa: B018  Compile here, where Ctrl-C is heard and an error comes first.
    results = runner.map(work, job, chunks_of(count, job.pace, first))
    with progress(count, job.rules.game) as advance, contextlib.closing(results):
        for result in results:
            yield result
            advance(job.pace)


def play_all(runner: Runner, job: Job, count: int, first: int = 0) -> Columns:
    """A whole run in memory."""
    columns = job.layout.empty(count)

    def fill(job: Job, start: int, size: int) -> None:
        job.play(start, size, columns, start - first)

    if runner.local:
        list(each_chunk(runner, fill, job, count, first))
    else:
        for at, part in enumerate(each_chunk(runner, Job.play, job, count, first)):
            span = slice(at * job.pace, at * job.pace + part.size)
            columns.wide[:, span], columns.small[:, span] = part.wide, part.small
    return columns


def read_size(deals: object, matches: object) -> tuple[str, object]:
    """The unit that a user asks for, and the number as it was given."""
    if deals is not None and matches is not None:
        raise SimError("Give deals or matches, not both: a run has a row for one or the other.")
    return ("deals", deals) if matches is None else ("matches", matches)


def _frame(job: Job, size: object, threads: object, scheduler: object) -> pd.DataFrame:
    count = job.count(size)
    advice = "Use sim.summarize, which needs no frame, or sim.store, which writes it to disk."
    check_fits(count, 64 if job.unit == "matches" else 40, advice)
    attrs = job.describe() | job.repeats(count)
    with memory_advice(advice), open_runner(threads, scheduler) as runner:
        return to_frame(play_all(runner, job, count).named(), 0, attrs)


def summary_of(job: Job, size: object, threads: object, scheduler: object) -> pd.DataFrame:
    """The summary of a job's deals or matches."""
    count, attrs = job.count(size), job.describe()
    with open_runner(threads, scheduler) as runner:
        tally = sum(each_chunk(runner, tally_chunk, job, count), Tally())
    warn_unfinished(job, unfinished_in(tally), count)
    return tally.frame(attrs | job.repeats(count))


def unfinished_in(tally: Tally) -> int:
    """How many of its matches were cut off; none, in a tally of deals."""
    finished = tally.measures.get(("finished", "rate"))
    return finished.n - finished.total if finished else 0


def warn_unfinished(job: Job, unfinished: int, count: int) -> None:
    """Say so if matches were cut off."""
    if unfinished:
        assert isinstance(job.rules, TrickRules)
        warnings.warn(
            f"{unfinished:,} of {count:,} matches were unfinished after max_deals="
            f"{job.rules.max_deals:,} deals, and nobody won them. Can the target be reached?",
            stacklevel=3,
        )


def simulate(
    game: str,
    deals: Count | None = None,
    *,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Any = None,
    threads: int | None = None,
    scheduler: Any = None,
) -> pd.DataFrame:
    """Play `deals` deals (a million by default) and return a frame with a row for each.

    `seats` is one strategy or four, `rules` overrides the game's options, and `given` fixes cards
    or names a file of deals. Without a `seed`, a fresh one is drawn; `frame.attrs` records it.
    `threads` (default: all cores) and `scheduler` (a Dask address or client) change no result.
    """
    job = make_job(game, seats=seats, rules=rules, seed=seed, given=given)
    return _frame(job, deals, threads, scheduler)


def summarize(
    game: str,
    deals: Count | None = None,
    *,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Any = None,
    threads: int | None = None,
    scheduler: Any = None,
) -> pd.DataFrame:
    """Play the deals of `simulate` in constant memory, and return a row for each measure.

    The columns are `estimate`, its standard error `se`, the 95% interval `low` to `high`, and `n`.
    """
    job = make_job(game, seats=seats, rules=rules, seed=seed, given=given)
    return summary_of(job, deals, threads, scheduler)


def matches(
    game: str,
    matches: Count = 100_000,
    *,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
) -> pd.DataFrame:
    """Play whole matches of a trick game and return a frame with a row for each."""
    job = make_job(game, seats=seats, rules=rules, seed=seed, unit="matches")
    frame = _frame(job, matches, threads, scheduler)
    warn_unfinished(job, len(frame) - int(frame["finished"].sum()), len(frame))
    return frame
