"""The runner that plays chunks on a Dask cluster.

Results come back through the client, so workers need no shared disk. A chunk depends on nothing
that only a worker holds, so Dask can play it again wherever one dies.
"""

import asyncio
import collections
import contextlib
import itertools
import logging
import pickle
import pkgutil
import re
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from sim.common.errors import SimError, missing_extra, shown
from sim.runs import remote
from sim.runs.job import Job
from sim.runs.runners import Chunk, Result, Runner, Shared, Threads
from sim.strategies.packing import pack

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_WAIT = 4.0  # Seconds, as are the next four.
_FIRST_WORKER_WAIT = 10.0
_NEW_WORKER_WAIT = 120.0  # After the last one has died; a supervisor may be restarting it.
_PLANNED_WORKER_WAIT = 600.0  # For one that a cluster object is starting, perhaps in a job queue.
_RECOUNT_EVERY = 2.0
_MOST_FETCHED = 8  # Results in one round trip, and so in the client's memory.
_LARGEST_INLINE = 2**16  # Bytes of work sent with each chunk; more is sent once.
_ADDRESS = re.compile(r"(?:\w+://)?(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})|inproc://\S+")
_NOT_INSTALLED = (ImportError, AttributeError)
_LOST = "The connection to the Dask scheduler was lost, or the work was cancelled there."


def _distributed() -> ModuleType:
    try:
        import distributed
    except ImportError:
        raise missing_extra("Playing on a Dask cluster", "cluster") from None
    return distributed


class Cluster:
    local = False

    def __init__(self, client: "Client") -> None:
        self._client, self._build = client, remote.build()
        self._threads, self._counted = 0, 0.0

    def check(self) -> None:
        """Refuse a cluster that cannot give this machine's results."""
        # Dask shuts down a worker that cannot unpickle a call, so first ask in Python's own words.
        probe = pkgutil.resolve_name, f"{remote.__name__}:build"
        try:
            self._client.run_on_scheduler(*probe)
        except _NOT_INSTALLED:
            raise SimError(
                f"The Dask scheduler cannot import queensim. Install {self._build} there too."
            ) from None
        self._await_workers(_FIRST_WORKER_WAIT)
        answers = self._client.run(*probe, on_error="return")
        able = [address for address, found in answers.items() if callable(found)]
        answers |= self._client.run(remote.build, workers=able, on_error="return") if able else {}
        for address, found in answers.items():
            if isinstance(found, _NOT_INSTALLED):
                found = "no queensim, or a very different version"
            if isinstance(found, str) and found != self._build:  # Other errors: it just died.
                raise SimError(remote.mismatch(f"The worker {address}", found, self._build))

    def _await_workers(self, patience: float) -> None:
        if not (threads := self._count_threads()):
            # An adaptive cluster starts a worker only when some task is waiting for one.
            waiting = self._client.submit(int, pure=False)
            try:
                threads = self._await_threads(patience)
            finally:
                waiting.release()
        self._threads, self._counted = threads, time.monotonic()

    def _count_threads(self) -> int:
        return sum(self._client.nthreads().values())

    def _await_threads(self, patience: float) -> int:
        start, address = time.monotonic(), self._client.scheduler.address
        advice = f"Start some with `dask worker {address}`."
        while not (threads := self._count_threads()):
            if getattr(self._client.cluster, "plan", None):
                patience = _PLANNED_WORKER_WAIT
                advice = "Its cluster has asked for some. See its logs, or its job queue."
            if time.monotonic() - start > patience:
                raise SimError(
                    f"The Dask scheduler at {address} has had no workers for {patience:g} seconds. "
                    + advice
                )
            time.sleep(0.1)
        return threads

    def _window(self) -> int:
        """How many chunks to keep in flight. Workers come and go."""
        if time.monotonic() - self._counted > _RECOUNT_EVERY:
            self._await_workers(_NEW_WORKER_WAIT)
        return 2 * self._threads + 2

    def _send(self, packed: bytes, name: str) -> "bytes | Future":
        if len(packed) <= _LARGEST_INLINE:
            return packed
        # As a task and not scattered data, it outlives the workers that hold it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, packed, key=f"queensim-work-{name}")

    def _fetch(self, flying: collections.deque[tuple[Chunk, "Future"]]) -> list[bytes | str]:
        """The oldest chunk's answer, and those after it that are ready."""
        oldest = flying[0][1]
        while not oldest.done():
            with contextlib.suppress(TimeoutError):
                oldest.exception(timeout=_RECOUNT_EVERY)
            self._window()
        later = (future for _, future in itertools.islice(flying, 1, _MOST_FETCHED))
        ready = itertools.takewhile(lambda future: future.status == "finished", later)
        return self._client.gather([oldest, *ready], direct=False)

    def map(
        self, work: Callable[[Shared, int, int], Result], task: Shared, chunks: Iterable[Chunk]
    ) -> Generator[Result, None, None]:
        name, numbered = uuid.uuid4().hex, enumerate(chunks)
        packed = pack((work, task), Job)
        flying: collections.deque[tuple[Chunk, Future]] = collections.deque()
        with self.explaining():
            sent = self._send(packed, name)
        try:
            while True:
                with self.explaining():
                    for at, chunk in itertools.islice(
                        numbered, max(self._window() - len(flying), 0)
                    ):
                        arguments, key = (self._build, sent, *chunk), f"queensim-{name}-{at}"
                        future = self._client.submit(remote.play_chunk, *arguments, key=key)
                        flying.append((chunk, future))
                    if not flying:
                        return
                    answers = self._fetch(flying)
                for answer in answers:
                    chunk, future = flying.popleft()
                    future.release()
                    if isinstance(answer, str):
                        _raise_here(answer, work, task, chunk)
                    yield pickle.loads(answer)
        finally:
            for _, future in flying:  # The scheduler drops what nobody waits for.
                future.release()

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """The cluster's failures in the user's terms."""
        try:
            yield
        except _distributed().KilledWorker:
            raise SimError(
                "Several workers died while playing the same chunk. Their logs say why; look for "
                "a strategy that ends the process, a lack of memory, or a missing queensim."
            ) from None
        except SimError:
            raise
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise SimError(f"{_LOST} ({type(error).__name__})") from error
            raise


def _raise_here(
    message: str, work: Callable[[Shared, int, int], Result], task: Shared, chunk: Chunk
) -> NoReturn:
    """A worker cannot quote the user's source or keep a traceback, so fail again where we can."""
    list(Threads(1).map(work, task, [chunk]))
    raise SimError(f"On the cluster, but not on this machine: {message}")


def _read_address(scheduler: object) -> str:
    found = isinstance(scheduler, str) and _ADDRESS.fullmatch(scheduler.strip().rstrip("/"))
    if not found or found[0].startswith(("http:", "https:")) or int(found[1] or 1) > 65535:
        raise SimError(
            "scheduler must be a distributed.Client, a Dask cluster object, or the address that "
            f"`dask scheduler` prints, such as tcp://HOST:8786, not {shown(scheduler)}."
        )
    return found[0]


@contextlib.contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask logs one for a send to a lost scheduler, and when closing cancels a reconnection."""
    expected = asyncio.CancelledError, _distributed().comm.CommClosedError

    def matters(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], expected))

    with contextlib.ExitStack() as undo:
        for log in map(logging.getLogger, ("distributed.client", "distributed.batched")):
            log.addFilter(matters)
            undo.callback(log.removeFilter, matters)
        yield


@contextlib.contextmanager
def _connected(scheduler: Any) -> Iterator["Client"]:
    distributed = _distributed()
    if isinstance(scheduler, distributed.Client):
        if scheduler.status != "running" or scheduler.asynchronous:
            raise SimError("The Dask client is closed or asynchronous. Give an open, blocking one.")
        yield scheduler  # The user's to close.
        return
    if hasattr(scheduler, "scheduler_address"):
        closed = scheduler.status in (distributed.Status.closing, distributed.Status.closed)
        if closed or scheduler.asynchronous:
            raise SimError(
                "The Dask cluster is closed or asynchronous. Give an open, blocking one."
            )
        # The client needs the cluster object itself, which holds its TLS certificates.
        target, address = scheduler, scheduler.scheduler_address
    else:
        target = address = _read_address(scheduler)
    try:
        client = distributed.Client(target, timeout=_CONNECT_WAIT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise SimError(
            f"No Dask scheduler answers at {address} ({str(error).rstrip('.')}). Check the "
            "address, and that `dask scheduler` is running there."
        ) from None
    with _without_tracebacks():
        try:
            yield client
        finally:
            with contextlib.suppress(OSError):
                client.close()


@contextlib.contextmanager
def open_cluster(scheduler: object) -> Iterator[Runner]:
    """The runner for an address, a `distributed.Client` or a Dask cluster object."""
    with _connected(scheduler) as client:
        cluster = Cluster(client)
        with cluster.explaining():
            cluster.check()
        yield cluster
