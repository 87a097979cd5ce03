"""Lets work that writes files tidy up before a signal ends the process."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_REPEAT = 1.0  # Seconds. A wrapper such as `timeout` may deliver one request to stop twice.


class _Signalled(KeyboardInterrupt):
    """Work that can end early on Ctrl-C does the same for these signals."""


@contextlib.contextmanager
def tidy_on_signals() -> Iterator[list[int]]:
    """A signal that would end the process unwinds the block first. A user's handlers stay.

    The block may catch it as a `KeyboardInterrupt` and go on. It is given the signals that came.
    """
    in_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDING if in_main and signal.getsignal(each) == signal.SIG_DFL]
    received: list[int] = []
    latest = -math.inf

    def interrupt(number: int, _: object) -> None:
        nonlocal latest
        if time.monotonic() - latest > _REPEAT:
            latest = time.monotonic()
            received.append(number)
            raise _Signalled

    try:
        try:
            for each in taken:
                signal.signal(each, interrupt)
            yield received
        finally:
            for each in taken:
                signal.signal(each, signal.SIG_DFL)
    except _Signalled:
        if received:
            signal.raise_signal(received[-1])
        raise
