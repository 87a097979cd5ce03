"""How well threads scale: two beside two processes, and how long a run holds the GIL."""

import contextlib
import ctypes
import signal
import statistics
import tempfile
import time

import numba
import numpy as np

import sim
from tests.benchmarks.worker import Worker

ROUNDS = 5
_QUEEN = {"during": "pass", "when": "QS in hand", "choose": "QS", "instead": "~QS"}
_GUARDS = {"per": "seat", "where": "QS not in hand", "by": "count(hand & SPADES)"}
# Each takes a second or so on one thread. The quickest players leave Python the largest share.
WORK = {
    "summarize, random": ("summarize", {"seats": "random", "deals": 10**7}),
    "summarize, expert": ("summarize", {"seats": "expert", "deals": 4 * 10**6}),
    "summarize, Find Queen": ("summarize", {"game": "find-queen", "deals": 2 * 10**7}),
    "measure, random": (
        "measure",
        {"measures": "QS in captured", **_GUARDS, "seats": "random", "deals": 10**7},
    ),
    "compare, careful and random": ("compare", {"a": "careful", "b": "random", "deals": 10**6}),
    "what_if, careful": ("what_if", {**_QUEEN, "seats": "careful", "deals": 6 * 10**6}),
    "store, random": ("store", {"seats": "random", "deals": 4 * 10**6}),
    "store, expert": ("store", {"seats": "expert", "deals": 3 * 10**6}),
}


@contextlib.contextmanager
def _call(name: str, threads: int, times: float = 1):
    """A function's name and its arguments."""
    function, own = WORK[name]
    arguments = {"game": "hearts", "seed": 1, "threads": threads} | own
    arguments["deals"] = round(times * own["deals"])
    with tempfile.TemporaryDirectory() as folder:
        yield function, arguments | ({"out": folder} if function == "store" else {})


def _threads_to_processes(name: str, one: Worker, other: Worker) -> tuple[float, float]:
    """The seconds of each for the same number of deals."""
    with _call(name, 1) as ours, _call(name, 1) as theirs, _call(name, 2, times=2) as both:
        one.start(*ours)
        other.start(*theirs)
        apart = max(one.seconds().wall, other.seconds().wall)
        return one.call(*both).wall, apart


def scaling():
    with Worker() as one, Worker() as other:
        for name, (_, own) in WORK.items():
            _warming, *rounds = (_threads_to_processes(name, one, other) for _ in range(1 + ROUNDS))
            ratios = sorted(apart / together for together, apart in rounds)
            yield {
                "work": name,
                "deals a second": round(2 * own["deals"] / statistics.median(t for t, _ in rounds)),
                "two threads to two processes": statistics.median(ratios),
                "least": ratios[0],
                "most": ratios[-1],
            }


@contextlib.contextmanager
def _sampling():
    """Counts the timer's ticks at which the running thread was without the GIL, and with it.

    The handler is machine code, since one in Python would always have the GIL. Not for Windows.
    """
    ticks = np.zeros(2, np.int64)
    holds = ctypes.cast(ctypes.pythonapi.PyGILState_Check, ctypes.CFUNCTYPE(ctypes.c_int))
    counts = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.c_int64)
    # `labs` gives an address back as it is, and so makes a pointer of it.
    as_pointer, address = ctypes.cast(ctypes.CDLL(None).labs, counts), ticks.ctypes.data

    @numba.cfunc("void(int32)")
    def note(_):
        as_pointer(address)[holds()] += 1

    ctypes.CDLL(None).signal(signal.SIGPROF, ctypes.c_void_p(note.address))
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        yield ticks
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, signal.SIG_IGN)


def gil(times=10):
    """Of the processor's time in a whole call on two threads. One over it bounds the speed-up."""
    for name in WORK:
        with _call(name, 2, 0.3) as (function, arguments):
            getattr(sim, function)(**arguments)
        with _call(name, 2, times) as (function, arguments), _sampling() as ticks:
            start = time.process_time()
            getattr(sim, function)(**arguments)
            spent = time.process_time() - start
        samples = int(ticks.sum())
        share = float(ticks[1] / samples)
        yield {
            "work": name,
            "processor seconds": spent,
            "samples": samples,
            "% with the GIL": 100 * share,
            "standard error": 100 * (share * (1 - share) / samples) ** 0.5,
        }
