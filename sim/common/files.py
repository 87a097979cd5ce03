"""Paths as people type them, text as they save it, and writes that survive a crash."""

import contextlib
import functools
import hashlib
import itertools
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import BinaryIO, Literal

import webencodings

from sim.common.errors import SimError, shown

PATIENCE = 5.0  # Seconds to wait for another program to close a file.
_IN_USE = (5, 32)  # Windows' ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.


def decoded(data: bytes, errors: Literal["strict", "replace"]) -> str:
    """UTF-8, unless a byte-order mark says UTF-16."""
    return webencodings.decode(data, webencodings.UTF8, errors)[0]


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


def sync(descriptor: int) -> None:
    """Have the disk keep what was written, even if the power fails."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # There `fsync` leaves it in the drive's own cache.
        import fcntl

        with contextlib.suppress(OSError):  # Not every file system can.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


class InUse(PermissionError):
    """Windows replaces no file that another program has open."""


def _rename(old: Path, new: Path, patience: float) -> None:
    """Readers and virus scanners mostly let go within a moment."""
    deadline = time.monotonic() + patience
    while True:
        try:
            return os.replace(old, new)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
            if time.monotonic() >= deadline:
                reason = f"{new.name} is open in another program, or read-only"
                raise InUse(error.errno, reason, str(new)) from None
        time.sleep(0.02)


def _draft_name() -> str:
    return f".queensim-draft-{secrets.token_hex(6)}"


@contextlib.contextmanager
def replacing(
    path: Path, draft: str | None = None, *, durable: bool = True, patient: bool = True
) -> Iterator[BinaryIO]:
    """A file that takes this name once the block is done, so that it is never half there."""
    scratch = path.with_name(draft or _draft_name())
    try:
        scratch.unlink(missing_ok=True)
        with scratch.open("xb") as file:
            with contextlib.suppress(OSError):
                shutil.copymode(path, scratch)
            yield file
            file.flush()
            if durable:
                sync(file.fileno())
        _rename(scratch, path, PATIENCE * patient)
    except BaseException:
        with contextlib.suppress(OSError):
            scratch.unlink()
        raise


def _claim_name(path: Path) -> Path:
    """Make an empty file. The system gives each name to one process only."""
    name, numbers = path, itertools.count(2)
    while True:
        try:
            name.touch(exist_ok=False)
        except OSError:  # Windows reports a folder of that name as a lack of permission.
            if not os.path.lexists(name):
                raise
            name = path.with_stem(f"{path.stem}-{next(numbers)}")
        else:
            return name


def write_new(path: Path, content: bytes) -> Path:
    """Write a new file, under the first free name of "a.npz", "a-2.npz", "a-3.npz" and so on."""
    claimed = _claim_name(path)
    try:
        with replacing(claimed) as file:
            file.write(content)
    except BaseException:
        with contextlib.suppress(OSError):
            claimed.unlink()
        raise
    return claimed


def move_over(source: Path, target: Path) -> None:
    """Put one file in the place of another, with that one's permissions."""
    with contextlib.suppress(OSError):
        shutil.copymode(target, source)
    _rename(source, target, PATIENCE)


def check_writable(folder: Path) -> None:
    """Raise `OSError` unless a file can be made here. On Windows, `tempfile` may try for ever."""
    probe = folder / _draft_name()
    probe.touch(exist_ok=False)
    probe.unlink()


def check_replaceable(path: Path) -> None:
    """Raise `InUse` if this file is held open. A rename to its own name changes nothing."""
    _rename(path, path, PATIENCE)


def own_file(name: str) -> Traversable:
    """A file or folder of this package, as in "report/page.html.jinja"."""
    return resources.files("sim").joinpath(name)


def _sources(folder: Traversable) -> Iterator[bytes]:
    for each in sorted(folder.iterdir(), key=lambda each: each.name):
        if each.name.endswith((".py", ".toml")):
            yield each.read_bytes().replace(b"\r\n", b"\n")
        elif each.name.endswith(".npz"):
            yield each.read_bytes()
        elif each.name != "__pycache__" and each.is_dir():
            yield from _sources(each)


@functools.cache
def source_hash(*folders: str) -> str:
    """A hash of our code and weights in these folders, whatever the line ends. Each must exist."""
    code = (source for name in folders for source in _sources(own_file(name)))
    return hashlib.sha256(b"".join(code)).hexdigest()
