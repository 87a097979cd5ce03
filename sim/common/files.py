"""Paths as people type them, text as they save it, and writes that survive a crash."""

import contextlib
import functools
import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import webencodings
from boltons.fileutils import atomic_save

from sim.common.errors import SimError, shown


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


@contextlib.contextmanager
def replacing(path: Path, draft: str | None = None) -> Iterator[BinaryIO]:
    """A file that takes this name once the block is done, so that it is never half there."""
    draft = draft or f".queensim-draft-{secrets.token_hex(6)}"
    try:
        with atomic_save(str(path), part_file=draft, overwrite_part=True) as file:
            yield file
    except BaseException:  # It keeps the draft if the last flush fails, as on a full disk.
        with contextlib.suppress(OSError):
            path.with_name(draft).unlink()
        raise


@functools.cache
def source_hash(*folders: str) -> str:
    """A hash of our own code in these folders, whatever its line ends."""
    digest = hashlib.sha256()
    for folder in (Path(__file__).parents[1] / name for name in folders):
        assert folder.is_dir(), "Code that has moved must not hash as nothing."
        for file in sorted(folder.rglob("*.py"), key=Path.as_posix):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
