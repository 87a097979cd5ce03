"""Plays a job's chunks with the runner that a user asks for."""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, TypeAlias

from sim.common.inputs import read_threads
from sim.common.progress import progress
from sim.runs.job import Job
from sim.runs.outputs import Outputs
from sim.runs.runners import Result, Runner, Threads, tapering
from sim.runs.setup import Setup
from sim.strategies.strategy import hint_of

if TYPE_CHECKING:
    from distributed import Client
    from distributed.deploy import Cluster

Scheduler: TypeAlias = "str | Client | Cluster | None"


@contextlib.contextmanager
def open_runner(setup: Setup) -> Iterator[Runner]:
    if setup.scheduler is None:
        yield Threads(read_threads(setup.threads))
    else:
        from sim.runs.cluster import open_cluster  # It imports asyncio, which takes a while.

        with open_cluster(setup.scheduler) as cluster:
            yield cluster


def each_chunk(
    runner: Runner,
    work: Callable[[Job, int, int], Result],
    job: Job,
    count: int,
    first: int = 0,
    *,
    joining: bool = False,
    times: int = 1,
) -> Generator[Result, None, None]:
    """The result of `work` on each chunk of a run, in order, under a progress bar.

    `joining` suits work whose memory does not grow with its chunk. Other work may ask for chunks
    of so many `times` the usual size.
    """
    job = job.suited_to(count)
    job.compile()  # Compile here, where Ctrl-C is heard and an error comes first.
    most = job.most_joined if joining else 1
    chunks, same = itertools.tee(tapering(runner, count, times * job.chunk_size, first, most))
    results = runner.map(work, job, chunks)
    bar = progress(count, job.rules.game, hint_of(job.seats))
    with bar as advance, contextlib.closing(results):
        for result, (_, size) in zip(results, same, strict=True):
            yield result
            advance(size)


def play_all(runner: Runner, job: Job, count: int, first: int = 0) -> Outputs:
    """A whole run in memory."""
    columns = job.kind.layout.empty(count)

    def fill(job: Job, start: int, size: int) -> None:
        job.play(start, size, columns, start - first)

    if runner.local:
        list(each_chunk(runner, fill, job, count, first, joining=True))
    else:
        for at, part in enumerate(each_chunk(runner, Job.play, job, count, first)):
            span = slice(at * job.chunk_size, at * job.chunk_size + part.size)
            columns.wide[:, span], columns.small[:, span] = part.wide, part.small
    return columns
