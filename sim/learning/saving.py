"""Saves a trained net so that neither it nor a file in its way is lost."""

import contextlib
import os
import tempfile
from pathlib import Path

from sim.common.errors import SimError
from sim.common.files import (
    check_replaceable,
    check_writable,
    move_over,
    read_path,
    reason_of,
    replacing,
    write_new,
)
from sim.players.learned.net import Net
from sim.players.learned.net_file import is_net_file, packed
from sim.storage.manifest import check_outside_runs


def _unwritable(path: Path, cause: str) -> SimError:
    return SimError(f"{path} cannot be written: {cause}.")


def _check_old_file(path: Path) -> None:
    # An empty file holds nothing to lose, and is what `mktemp` makes.
    if not path.is_file() or (path.stat().st_size and not is_net_file(path)):
        raise SimError(
            f"{path} exists, and is not a net of `queensim train`. Nothing was changed. "
            "Remove it, or choose another name."
        )
    if not os.access(path, os.W_OK):
        raise _unwritable(path, "it is read-only")
    check_replaceable(path)


class Destination:
    """A place for a net, checked when it is made.

    The net is first written under a free name. Only then may it take the place of an old net.
    """

    def __init__(self, given: object, *, may_replace: bool = True) -> None:
        self.path = path = read_path(given, "A net's file")
        self.saved: Path | None = None
        self._written: Net | None = None
        self._old: bytes | None = None  # The content of the net that may be replaced.
        if path.suffix.lower() != ".npz":
            raise SimError(f"A net's file must end in .npz to be seated, and {path} does not.")
        check_outside_runs(path)
        try:
            if not path.parent.is_dir():
                raise _unwritable(path, f"there is no folder {path.parent}")
            check_writable(path.parent)
            if may_replace and os.path.lexists(path):
                _check_old_file(path)
                self._old = path.read_bytes()
        except OSError as error:
            raise _unwritable(path, reason_of(error)) from None

    def write(self, net: Net) -> None:
        """Save the net without touching any file but the one that an earlier call wrote."""
        try:
            if self.saved is None:
                self.saved = write_new(self.path, packed(net))
            elif net != self._written:
                with replacing(self.saved) as file:
                    file.write(packed(net))
        except OSError as error:
            raise _unwritable(self.path, reason_of(error)) from None
        self._written = net

    def write_somewhere(self, net: Net) -> None:
        """For a net that has no other copy. The disk may have filled up during the training."""
        try:
            self.write(net)
        except SimError:
            with contextlib.suppress(OSError):
                elsewhere = Path(tempfile.mkdtemp(prefix="queensim-"))
                self.saved = write_new(elsewhere / "trained.npz", packed(net))
            raise

    def settle(self, *, interrupted: bool) -> str | None:
        """Give the saved net the name that was asked for, or return the reason why not."""
        if self.saved is None or self.saved == self.path:
            return None
        try:
            if self.path.read_bytes() != self._old:
                return f"{self.path} was written by something else meanwhile, and is kept."
            if interrupted and self._old:
                return f"{self.path} is kept, because this training was cut short."
            move_over(self.saved, self.path)
        except OSError as error:
            return f"{self.path} cannot be replaced: {reason_of(error)}."
        self.saved = self.path
        return None
