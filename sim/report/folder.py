"""Writes a report into a folder that may hold other things.

A manifest lists what the last report wrote. Only those files, unchanged, are replaced or removed.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from sim.common.errors import SimError
from sim.common.files import InUse, check_replaceable, check_writable, replacing
from sim.common.signals import tidy_on_signals
from sim.storage.manifest import check_outside_runs

MANIFEST, COPY = ".queensim-report.json", "experiment.toml"
_FORMAT = 1


def _digest(content: bytes) -> str:
    """Git may have changed the line ends of a report that was committed."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _refusal(path: Path, error: OSError) -> SimError:
    advice = "Close it, and try again" if isinstance(error, InUse) else "Choose another with --out"
    return SimError(f"{path} cannot be written: {error.strerror}. {advice}.")


def homes_of(experiment: Path) -> list[Path]:
    """Where to look for its strategy files: beside it, and for a report's copy, the current folder.

    Copies of them would lack what they import, and go stale unseen. The report does not record
    where they were, because people publish its folder. A manifest that has that record is heeded.
    """
    homes = [experiment.parent]
    if experiment.name == COPY:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(experiment.with_name(MANIFEST).read_text("utf-8"))
            homes += [experiment.parent / home for home in stored["homes"]]
        homes.append(Path())
    return homes


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._ours: dict[str, list[str]] = {}
        try:
            stored = json.loads((path / MANIFEST).read_text("utf-8"))
            if stored["format"] != _FORMAT:
                raise ValueError
            self._ours = {n: list(d) for n, d in stored["files"].items() if n == Path(n).name}
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise _refusal(path, error) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SimError(
                f"{path / MANIFEST} is damaged, or from a later queensim, so the report's own "
                "files are not known. Choose another folder with --out."
            ) from None

    def _is_ours(self, name: str) -> bool:
        file = self.path / name
        plain = name in self._ours and file.is_file() and not file.is_symlink()
        return plain and _digest(file.read_bytes()) in self._ours[name]

    def check(self, names: Iterable[str]) -> None:
        """Refuse now what would fail, or destroy something, at the end."""
        names = list(names)
        for name in names:
            check_outside_runs(self.path / name)
        try:
            nearest = next(p for p in (self.path, *self.path.absolute().parents) if p.exists())
            if not nearest.is_dir():
                raise SimError(f"{nearest} is a file. --out needs a folder.")
            check_writable(nearest)
            there = [name for name in names if os.path.lexists(self.path / name)]
            foreign = [name for name in there if not self._is_ours(name)]
            for name in [*self._ours, MANIFEST]:  # Else a report could be left half replaced.
                if (self.path / name).is_file():
                    check_replaceable(self.path / name)
        except OSError as error:
            raise _refusal(self.path, error) from None
        if foreign:
            why = "has been edited" if foreign[0] in self._ours else "was not written by a report"
            more = f" (and {len(foreign) - 1} more)" if len(foreign) > 1 else ""
            raise SimError(
                f"{self.path / foreign[0]}{more} {why}, and would be overwritten. Move it, or "
                "choose another folder with --out."
            )

    def _put(self, name: str, content: bytes) -> None:
        with replacing(self.path / name) as file:
            file.write(content)

    def _record(self, files: Mapping[str, list[str]]) -> None:
        rows = ",\n".join(f"  {json.dumps(n)}: {json.dumps(d)}" for n, d in sorted(files.items()))
        self._put(MANIFEST, f'{{"format": {_FORMAT}, "files": {{\n{rows}\n}}}}\n'.encode())

    @tidy_on_signals()
    def write(self, files: Mapping[str, bytes], keep: Iterable[str] = ()) -> None:
        """Write the files, and remove those of the last report that this one lacks, but `keep`."""
        self.check(files)
        new = {name: [_digest(content)] for name, content in files.items()}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            # Old and new are both ours until the end, so an interrupted write can be repeated.
            self._record(self._ours | {n: self._ours.get(n, []) + d for n, d in new.items()})
            for name, content in files.items():
                self._put(name, content)
            for name in self._ours.keys() - new.keys() - set(keep):
                if self._is_ours(name):
                    (self.path / name).unlink()
            self._record(new | {name: self._ours[name] for name in keep if name in self._ours})
        except OSError as error:
            raise _refusal(self.path, error) from None
