"""Lets work that writes files tidy up before a signal ends the process."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Signalled(BaseException):
    number: int


def _raise(number: int, _: object) -> None:
    stop = _Signalled()
    stop.number = number
    raise stop


@contextlib.contextmanager
def tidy_on_signals() -> Iterator[None]:
    """A signal that would end the process unwinds the block first. A user's handlers stay."""
    in_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDING if in_main and signal.getsignal(each) == signal.SIG_DFL]
    try:
        try:
            for each in taken:
                signal.signal(each, _raise)
            yield
        finally:
            for each in taken:
                signal.signal(each, signal.SIG_DFL)
    except _Signalled as stop:
        if taken:
            signal.raise_signal(stop.number)
        raise
