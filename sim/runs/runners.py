"""Who plays a run's chunks: this thread, a pool of threads, or a Dask cluster."""

import collections
import itertools
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Protocol, TypeVar

import numpy as np

from sim.engine.cancel import LISTEN_EVERY, stop_flag

Result = TypeVar("Result")
Chunk = tuple[int, int]  # The first number, and how many.
_PATIENCE = 2.0  # Seconds for work that is called off to end.
_own = threading.local()


class Task(Protocol):
    """What all the chunks of a piece of work share: a job, a plan, a query."""

    @property
    def one_thread(self) -> bool: ...


Shared = TypeVar("Shared", bound=Task)


class Runner(Protocol):
    local: bool  # Whether the work shares this process's memory.

    def map(
        self, work: Callable[[Shared, int, int], Result], task: Shared, chunks: Iterable[Chunk]
    ) -> Generator[Result, None, None]:
        """`work(task, first, count)` for each chunk, in their order, with a few in flight.

        Closing the generator calls off the rest.
        """


def chunks_of(count: int, size: int, first: int = 0) -> Iterator[Chunk]:
    """The numbers from `first` on, `count` in all, at most `size` at a time."""
    return ((at, min(size, first + count - at)) for at in range(first, first + count, size))


def tapering(runner: Runner, count: int, size: int, first: int, most: int) -> Iterator[Chunk]:
    """As `chunks_of`, but threads join up to `most` into one while plenty remain for each.

    Python takes half a millisecond over a chunk of any size, in which other threads may have to
    wait for the GIL. Small chunks at the end let the threads finish together.
    """
    end = first + count
    while first < end:
        spare = (end - first) // (2 * runner.threads * size) if isinstance(runner, Threads) else 1
        joined = min(max(min(spare, most), 1) * size, end - first)
        yield first, joined
        first += joined


def kept(make: Callable[..., Result], *arguments: object) -> Result:
    """`make(*arguments)`, which this thread keeps, so that its next chunk finds its stages."""
    if getattr(_own, "asked", None) != (make, *arguments):
        _own.made, _own.asked = make(*arguments), (make, *arguments)
    return _own.made


def _result_of(future: Future[Result]) -> Result:
    while wait([future], LISTEN_EVERY).not_done:
        pass
    return future.result()


class Threads:
    """Compiled code releases the GIL, so plain threads use every core and still hear Ctrl-C."""

    local = True

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def map(
        self, work: Callable[[Shared, int, int], Result], task: Shared, chunks: Iterable[Chunk]
    ) -> Generator[Result, None, None]:
        chunks = iter(chunks)
        first_two = list(itertools.islice(chunks, 2))
        if task.one_thread and len(first_two) == 1:  # Here a debugger finds its caller.
            yield work(task, *first_two[0])
            return
        threads, stop = 1 if task.one_thread else self.threads, np.zeros(1, np.int8)
        flying: collections.deque[Future[Result]] = collections.deque()
        orders: queue.SimpleQueue[tuple[Future[Result], Chunk] | None] = queue.SimpleQueue()
        workers: list[threading.Thread] = []

        def serve() -> None:
            stop_flag.set(stop)
            while (order := orders.get()) and not stop[0]:
                try:
                    order[0].set_result(work(task, *order[1]))
                except BaseException as error:
                    order[0].set_exception(error)
                del order

        try:
            for chunk in itertools.chain(first_two, chunks):
                flying.append(Future())
                orders.put((flying[-1], chunk))
                if len(workers) < threads:
                    # Not an executor's threads, which Python waits for, even in an endless loop.
                    worker = threading.Thread(target=serve, name="queensim", daemon=True)
                    worker.start()
                    workers.append(worker)
                if len(flying) > 2 * threads:
                    yield _result_of(flying.popleft())
            while flying:
                yield _result_of(flying.popleft())
        finally:
            stop[0], deadline = 1, time.monotonic() + _PATIENCE
            for _ in range(threads):
                orders.put(None)
            for worker in workers:
                worker.join(max(deadline - time.monotonic(), 0))
