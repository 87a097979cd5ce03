"""A run's folder on the disk: its draft, its syncs and its one-writer lock."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import portalocker

from sim.common.errors import SimError
from sim.common.files import reason_of, replacing, sync

LOCK = "_lock"
DRAFT = "_draft"  # There is one writer, and it writes one file at a time.
_locked_files: set[BinaryIO] = set()


def _close_locked_files() -> None:
    """A forked child, such as a bot's worker, would hold the lock for as long as it lives."""
    while _locked_files:
        _locked_files.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_locked_files)


def write_through(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    sync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make its renames outlast a power cut, where the system can: Windows and some mounts not."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(path: Path, data: bytes, *, patient: bool = True) -> None:
    with replacing(path, DRAFT, patient=patient) as file:
        file.write(data)


def busy(folder: Path) -> SimError:
    return SimError(
        f"Another process is writing to {folder}. Wait for it, stop it, or choose another folder."
    )


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's one writer. The system lets go of the lock however the process ends.

    The file is never truncated, so a refused writer leaves no trace, and it is not removed
    afterwards, or two writers could each lock a file of that name.
    """
    flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(folder / LOCK, flags, 0o666), "rb+") as file:
        try:
            portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            raise busy(folder) from None
        except portalocker.LockException as error:
            warnings.warn(  # Some network mounts have no locks.
                f"{folder} cannot be locked against a second writer: {reason_of(error)}. "
                "The run goes on. Start no other in this folder until it has ended.",
                stacklevel=2,
            )
        _locked_files.add(file)
        try:
            yield
        finally:
            _locked_files.discard(file)
            # Closing alone would leave the lock with a child that has not yet closed its copy.
            with contextlib.suppress(portalocker.LockException, ValueError):
                portalocker.unlock(file)
