"""A progress bar on standard error: only on a terminal, and only once the work proves long."""

import contextlib
import contextvars
import logging
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger("sim.progress")
_PATIENCE, _LONG = 0.7, 20  # Seconds.
_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}
_busy = contextvars.ContextVar("busy", default=False)


def _in_words(seconds: float) -> str:
    unit, size = next((each for each in _UNITS.items() if seconds >= 2 * each[1]), ("seconds", 1))
    return f"{seconds / size:,.0f} {unit}"


def _bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextlib.contextmanager
def progress(total: int, label: str, hint: str | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount of work done. Only the outermost bar shows.

    With a `hint` on how to be quicker, long work soon says how long it will take, terminal or not.
    """
    hint = None if _busy.get() else hint
    wanted = not _busy.get() and sys.stderr is not None and sys.stderr.isatty()
    started, done, bar = time.monotonic(), 0, None
    first: tuple[int, float] | None = None  # The first amount's time includes any compiling.

    def advance(amount: int) -> None:
        nonlocal done, bar, hint, first
        done, spent = done + amount, time.monotonic() - started
        first = first or (done, spent)
        timed, taken = done - first[0], spent - first[1]
        if hint and timed > 0 and taken > _PATIENCE:
            if (seconds := spent + taken * (total - done) / timed) > _LONG:
                log.warning(f"This will take about {_in_words(seconds)}. {hint}")
            hint = None
        if wanted and bar is None and done < total and spent > _PATIENCE:
            bar = _bar()
            bar.add_task(label, total=total, completed=done)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    token = _busy.set(True)
    try:
        yield advance
    finally:
        _busy.reset(token)
        if bar is not None:
            bar.stop()
