"""Turns a fault, which a kernel can only flag, into a message that says what and where."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NoReturn

from sim.common.errors import ReplayableError, SimError
from sim.strategies.backends.python import Fault, raise_waiting


def explain_fault(number: int, play_in_python: Callable[[], object] | None) -> NoReturn:
    """Raise the `Fault` behind a flag in this deal.

    Plain Python left its own waiting. Compiled code leaves none, so the deal is played again with
    users' strategies as Python, unless that is what just ran.
    """
    raise_waiting()
    if play_in_python is not None:
        play_in_python()
    fault = Fault(
        "A strategy made an illegal choice or raised, but only when compiled. With compile=False "
        "it runs as plain Python."
    )
    fault.number = number
    raise fault


@contextlib.contextmanager
def placing_faults(
    place: Callable[[Fault], str], seed: int, command: Callable[[int], str] | None = None
) -> Iterator[None]:
    """Add to a fault where it was, and any command that shows the deal with its number."""
    try:
        yield
    except Fault as fault:
        problem = f"{fault} That was {place(fault)} with seed {seed}."
        error = ReplayableError(problem, command(fault.number)) if command else SimError(problem)
        raise error from fault.__cause__
