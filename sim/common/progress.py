"""A progress bar on standard error: only on a terminal, and only once the work proves long."""

import contextlib
import contextvars
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.7  # Seconds.
_busy = contextvars.ContextVar("busy", default=False)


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
def progress(total: int, label: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount of work done. Only the outermost bar shows."""
    wanted = not _busy.get() and sys.stderr is not None and sys.stderr.isatty()
    started, done, bar = time.monotonic(), 0, None

    def advance(amount: int) -> None:
        nonlocal done, bar
        done += amount
        if wanted and bar is None and done < total and time.monotonic() - started > _PATIENCE:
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
