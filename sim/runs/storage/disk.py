"""Paths as people type them, writes that survive a crash, and the one-writer lock."""

import contextlib
import errno
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sim.errors import SimError, shown

LOCK = "_lock"
DRAFT = "_draft"  # There is one writer, and it writes one file at a time.


def read_path(given: object, name: str) -> Path:
    """A path on a local or mounted disk."""
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    if not isinstance(text, str) or not text.strip() or "\0" in text:
        raise SimError(f"{name} must be the path of a folder or a file, not {shown(given)}.")
    if re.match(r"\w{2,}://", text):
        raise SimError(f"{name} {shown(text)} is a URL. Give a path on a local or mounted disk.")
    return Path(os.path.expanduser(text))


def reason_of(error: Exception) -> str:
    """The system's words for a failure, without its number."""
    return str(getattr(error, "strerror", None) or error).strip().rstrip(".")


def sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make its renames outlast a power cut, where the system can: Windows and some mounts not."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def drafted(path: Path, data: bytes) -> Iterator[None]:
    """Put `data` on the disk, run the block, and only then give the file its name."""
    draft = path.with_name(DRAFT)
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(data)
            sync(file)
        yield
        draft.replace(path)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise


def write_whole(path: Path, data: bytes) -> None:
    """Whatever happens, the file holds either all of its old bytes or all of the new."""
    with drafted(path, data):
        pass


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
    descriptor = os.open(folder / LOCK, flags, 0o666)
    try:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                raise busy(folder) from None
            raise SimError(
                f"{folder} cannot be locked against a second writer: {reason_of(error)}. "
                "Choose a folder on another disk."
            ) from None
        yield
    finally:
        os.close(descriptor)
