"""A stored run's manifest, its list of parts, and the checked reading of a part.

The manifest has one size however long the run, and the list only grows at its end, so keeping
them up to date costs the same for every part.
"""

import contextlib
import dataclasses
import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import pyarrow as pa
from pydantic import Field, ValidationError

from sim.common.errors import SimError
from sim.common.files import reason_of
from sim.storage.disk import DRAFT, LOCK
from sim.storage.label import Label, Number, Size, Stored, read_label
from sim.storage.parquet import opened

MANIFEST = "_manifest.json"
PART_LIST = "_parts.jsonl"
PART_NAME = re.compile(r"part-\d{15}\.parquet")
MEND = "Running the command or `sim.store` call that made the run plays it again."
_LARGEST_MANIFEST = 2**24
_Range = Annotated[list[Number], Field(min_length=2, max_length=2)]


class Manifest(Label):
    done: list[_Range] = Field(max_length=1)  # Deals are stored in order, so one range at most.
    columns: list[str] = Field(min_length=1)

    @property
    def sure(self) -> int:
        """How many rows were safe on the disk when it was written."""
        return self.done[0][1] if self.done else 0

    def text(self) -> bytes:
        return json.dumps(self.model_dump(exclude_defaults=True), indent=1).encode() + b"\n"


class Part(Stored):
    first: Number
    count: Size
    bytes: Size
    sha256: str
    version: str  # Of the product that played it.

    @property
    def name(self) -> str:
        """Worked out and never read from the list, which so cannot point outside the folder."""
        return f"part-{self.first:015d}.parquet"

    @property
    def stop(self) -> int:
        return self.first + self.count

    def line(self) -> str:
        return self.model_dump_json() + "\n"


@dataclasses.dataclass(frozen=True)
class StoredRun:
    """A folder as its manifest and list describe it. The parts follow on from row 0."""

    folder: Path
    manifest: Manifest
    parts: list[Part]

    @property
    def done(self) -> int:
        return self.parts[-1].stop if self.parts else 0

    @property
    def is_empty(self) -> bool:
        """It was stopped before its first row, so there is nothing to keep."""
        return not (self.parts or self.manifest.sure or any(self.folder.glob("part-*")))

    def title(self, part: Part) -> str:
        rows = f"{self.manifest.unit} {part.first:,} to {part.stop - 1:,}"
        return f"The part {self.folder / part.name} ({rows})"

    def check_there(self, part: Part) -> None:
        """The quick check, which reads nothing."""
        path = self.folder / part.name
        if not path.is_file():
            raise SimError(f"{self.title(part)} is missing. {MEND}")
        if (size := path.stat().st_size) != part.bytes:
            raise SimError(
                f"{self.title(part)} is damaged: it has {size:,} bytes, not {part.bytes:,}. {MEND}"
            )

    def read(self, part: Part, columns: Sequence[str] | None = None) -> pa.Table:
        """The part's rows, once it has proved whole and this run's."""
        try:
            self.check_there(part)
            data = (self.folder / part.name).read_bytes()
        except OSError as error:
            raise SimError(f"{self.title(part)} cannot be read: {reason_of(error)}.") from None
        if hashlib.sha256(data).hexdigest() != part.sha256:
            raise SimError(f"{self.title(part)} is damaged: its checksum is wrong. {MEND}")
        manifest = self.manifest
        with opened(data, self.title(part)) as (file, label):
            found = label.unit, label.run, label.size, file.schema_arrow.names
            if found != (manifest.unit, manifest.run, part.count, manifest.columns) or (
                file.metadata.row_group(0).column(0).statistics.min != part.first
            ):
                raise Mismatch(
                    f"{self.title(part)} is not what {MANIFEST} and {PART_LIST} describe. "
                    "If they were edited, undo that."
                )
            return file.read(columns, use_threads=False)


class Mismatch(SimError):
    """A sound part that contradicts the manifest. Playing it again would destroy the evidence."""


def _listed_parts(folder: Path, sure: int) -> list[Part]:
    listed: dict[int, Part] = {}
    if (folder / PART_LIST).is_file():
        with (folder / PART_LIST).open("rb") as file:
            for line in file:
                with contextlib.suppress(ValidationError):  # A crash can tear the last line.
                    part = Part.model_validate_json(line)
                    listed[part.first] = part
    parts, at = [], 0
    # A part is listed just before it gets its name, so the newest may never have appeared.
    while at in listed and (at < sure or (folder / listed[at].name).exists()):
        parts.append(listed[at])
        at = listed[at].stop
    return parts


def read_run(folder: Path) -> StoredRun | None:
    """The run in this folder, if it has a manifest."""
    path = folder / MANIFEST
    if not path.is_file():
        return None
    with path.open("rb") as file:
        manifest = read_label(Manifest, file.read(_LARGEST_MANIFEST), path)
    run = StoredRun(folder, manifest, _listed_parts(folder, manifest.sure))
    if max(run.done, manifest.sure) > manifest.size:
        raise SimError(
            f"{path} is damaged: its size is {manifest.size:,}, but "
            f"{max(run.done, manifest.sure):,} {manifest.unit} are stored."
        )
    return run


def check_outside_runs(path: Path) -> None:
    """Refuse to write inside a stored run, but under a name that Parquet readers skip."""
    own = (MANIFEST, PART_LIST, LOCK, DRAFT)
    # A link may lead into a run, or be one of its parts.
    for place in (Path(os.path.realpath(path)), Path(os.path.realpath(path.parent), path.name)):
        for inner, folder in zip((place, *place.parents), place.parents, strict=False):
            skipped = inner.name[0] in "._" and inner.name not in own
            # One file of such a name may be anybody's.
            if not skipped and sum(os.path.exists(folder / name) for name in own) > 1:
                raise SimError(
                    f"{path} is inside the stored run {folder}, and would be read as part of it. "
                    "Nothing was changed. Choose a place outside it."
                )
