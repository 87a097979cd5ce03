"""Starts, resumes, extends and mends the run in a folder.

Nothing in the folder changes until every check has passed. From then on, the files make sense
after each single step, so the process may die at any point.
"""

import contextlib
import functools
import os
import time
import warnings
from pathlib import Path

from sim.common.errors import SimError, shown
from sim.common.files import InUse, reason_of, replacing
from sim.runs.job import Job
from sim.runs.outputs import Outputs
from sim.runs.playing import each_chunk, play_all
from sim.runs.runners import Runner
from sim.runs.tally import Tally
from sim.storage import disk
from sim.storage.label import Label, label_of
from sim.storage.loading import survey
from sim.storage.manifest import MANIFEST, PART_LIST, PART_NAME, Manifest, Part, StoredRun, read_run
from sim.storage.parquet import Encoder, opened, same_rows
from sim.storage.pieces import FEWEST_ROWS, Piece, piece_of, play_gathered, play_piece
from sim.storage.same_run import check_same_run
from sim.strategies.strategy import code_of
from sim.version import __version__

# What systems and editors leave in any folder.
_LITTER = {".DS_Store", ".directory", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini"}
_LITTER |= {"lost+found", ".gitkeep", ".gitignore"}
_MANIFEST_EVERY = 1.0  # Seconds.
# A part of any size holds the GIL for a few milliseconds, so a long run makes larger ones.
_FEWEST_PARTS, _MOST_CHUNKS_IN_A_PART = 16, 4


def _is_part_of(run: StoredRun, name: str) -> bool:
    with contextlib.suppress(SimError):
        if PART_NAME.fullmatch(name) and (run.folder / name).is_file():
            with opened(run.folder / name, name) as (_, label):
                return (label.unit, label.run) == (run.manifest.unit, run.manifest.run)
    return False


def _strays(folder: Path, run: StoredRun | None) -> list[str]:
    """The run's own parts that its list has lost. Anybody else's file is refused."""
    names = set(os.listdir(folder) if folder.exists() else ()) - _LITTER
    if run is None:
        # The lock comes first and is empty, so with it a draft is that of our own manifest.
        ours = disk.LOCK in names and not (folder / disk.LOCK).lstat().st_size
        strays, foreign = [], names - ({disk.LOCK, disk.DRAFT} if ours else set())
    else:
        unlisted = {n for n in names - {p.name for p in run.parts} if n[0] not in "._"}
        strays = [name for name in unlisted if _is_part_of(run, name)]
        foreign = unlisted - set(strays)
    if foreign:
        some = ", ".join(map(shown, sorted(foreign)[:3])) + (", ..." if len(foreign) > 3 else "")
        advice = "Move them out to go on" if run else "Choose a new or empty folder"
        raise SimError(
            f"{folder} holds other files than a run's: {some}. Nothing was changed. {advice}."
        )
    return strays


def _check_plays_alike(runner: Runner, job: Job, run: StoredRun, sound: list[Part]) -> None:
    """Play some stored rows again. No hash sees a strategy's data files, or a new engine."""
    began = run.manifest.run["version"]
    if _column_names(job) != run.manifest.columns:
        raise SimError(
            f"{run.folder} was begun by queensim {began}, which stored other columns than "
            f"{__version__} does. Nothing was changed. Go on with {began}, or in a new folder."
        )
    if not sound:
        return
    part = max(sound, key=lambda each: each.count)
    count = min(part.count, job.chunk_size, 2**16)
    columns = play_all(runner, job, count, part.first)
    played = Encoder(columns.layout, run.manifest, count).table(columns, part.first)
    if not same_rows(played, run.read(part).slice(0, count)):
        cause = (
            f"they were played by queensim {part.version}, and this is {__version__}"
            if part.version != __version__
            else "a strategy has changed, reads data that has, or draws random numbers of its own"
        )
        raise SimError(
            f"The {job.unit} stored in {run.folder} now play differently: {cause}. "
            "Nothing was changed. Store this run in a new folder."
        )


def _column_names(job: Job) -> list[str]:
    return list(job.kind.layout.empty(0).frame(0))


class _Writer:
    """Adds parts to a folder whose lock is held."""

    def __init__(self, run: StoredRun, tally: Tally) -> None:
        self.folder, self.manifest, self.done = run.folder, run.manifest, run.done
        self.tally, self.noted = tally, 0.0

    def note_progress(self, *, patient: bool = True) -> None:
        disk.sync_folder(self.folder)  # The manifest must not vouch for a name not yet safe.
        manifest = self.manifest.model_copy(update={"done": [[0, self.done]] if self.done else []})
        disk.write_whole(self.folder / MANIFEST, manifest.text(), patient=patient)
        disk.sync_folder(self.folder)
        self.noted = time.monotonic()

    def add(self, piece: Piece) -> None:
        with replacing(self.folder / piece.part.name, disk.DRAFT) as draft:
            disk.write_through(draft, piece.data)
            with (self.folder / PART_LIST).open("ab") as listing:
                disk.write_through(listing, piece.part.line().encode())
        self.done = max(self.done, piece.part.stop)
        self.tally += piece.tally
        if time.monotonic() - self.noted > _MANIFEST_EVERY:
            with contextlib.suppress(InUse):  # The list of parts is enough to resume from.
                self.note_progress(patient=False)

    def play(self, runner: Runner, job: Job, damaged: list[Part]) -> None:
        label: Label = self.manifest

        def keep(columns: Outputs, first: int) -> None:
            self.add(piece_of(columns, first, label))

        for part in damaged:
            keep(play_all(runner, job, part.count, part.first), part.first)
        first, count = self.done, label.size - self.done
        if job.chunk_size < FEWEST_ROWS:
            play_gathered(runner, job, first, count, keep)
            return
        work = functools.partial(play_piece, label)
        times = min(max(count // (_FEWEST_PARTS * job.chunk_size), 1), _MOST_CHUNKS_IN_A_PART)
        with contextlib.closing(each_chunk(runner, work, job, count, first, times=times)) as pieces:
            for piece in pieces:
                self.add(piece)

    def state(self) -> str:
        return (
            f"{self.done:,} of {self.manifest.size:,} {self.manifest.unit} are stored in "
            f"{self.folder}."
        )


def _write(
    runner: Runner,
    job: Job,
    run: StoredRun,
    tally: Tally,
    damaged: list[Part],
    outdated: list[Part],
) -> Tally:
    writer = _Writer(run, tally)
    try:
        writer.note_progress()
        disk.write_whole(run.folder / PART_LIST, "".join(map(Part.line, run.parts)).encode())
        for part in outdated:
            columns = play_all(runner, job, part.count, part.first)
            counted_before = piece_of(columns, part.first, run.manifest)._replace(tally=Tally())
            writer.add(counted_before)
        writer.play(runner, job, damaged)
        writer.note_progress()
    except BaseException as error:
        with contextlib.suppress(OSError):
            if run.is_empty:  # It must not bar the way to another.
                (run.folder / PART_LIST).unlink(missing_ok=True)
                (run.folder / MANIFEST).unlink()
            else:
                writer.note_progress(patient=False)
        if isinstance(error, OSError):
            mended = "it is closed" if isinstance(error, InUse) else "the disk has room and works"
            raise SimError(
                f"Writing failed: {reason_of(error)}. {writer.state()} "
                f"Once {mended}, the same command resumes the run."
            ) from None
        if isinstance(error, KeyboardInterrupt):
            error.add_note(f"{writer.state()} The same command resumes the run.")
        raise
    return writer.tally


def _with_other_repeats(run: StoredRun, sound: list[Part]) -> list[Part]:
    """pandas takes a folder's `attrs` from its first part, and an extension may outdate them."""
    if not sound or sound[0].first:
        return []
    with opened(run.folder / sound[0].name, run.title(sound[0])) as (_, label):
        return sound[:1] if label.repeats != run.manifest.repeats else []


def _check_size(run: StoredRun, size: int) -> None:
    if size < run.done:
        unit = run.manifest.unit
        raise SimError(
            f"{run.folder} already holds {run.done:,} {unit}, more than the {size:,} asked for. "
            f"Nothing was changed. Ask for {run.done:,} or more, or choose another folder."
        )


def store_in_folder(runner: Runner, job: Job, size: int, folder: Path) -> tuple[Label, Tally]:
    """Make the folder hold the job's first `size` rows, and return their label and tally."""
    with contextlib.ExitStack() as stack:
        if held := (folder / disk.LOCK).exists():  # Otherwise making it would be a change.
            stack.enter_context(disk.locked(folder))
        found, asked = read_run(folder), label_of(job, size)
        if found is None or found.is_empty:
            manifest = Manifest(**dict(asked), done=[], columns=_column_names(job))
            run = StoredRun(folder, manifest, [])
        else:
            check_same_run(found.manifest, job, folder)
            _check_size(found, size)
            grown = found.manifest.model_copy(update={"size": size, "repeats": asked.repeats})
            run = StoredRun(folder, grown, found.parts)
        strays = _strays(folder, found)
        tally, damaged = survey(run, job.threads or 1, mending=True)
        whole = found and found.manifest.size == found.manifest.sure == run.done == size
        whole = whole and not damaged
        if whole and all(code_of(seat).built_in for seat in job.seats):
            return run.manifest, tally

        job.compile()  # A strategy that cannot be compiled leaves no folder behind.
        broken = {part.first for part in damaged}
        sound = [part for part in run.parts if part.first not in broken]
        _check_plays_alike(runner, job, run, sound)
        if whole:
            return run.manifest, tally
        if not held:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(disk.locked(folder))
            if read_run(folder) != found:
                raise disk.busy(folder)
        if damaged:
            more = f" and {len(damaged) - 1:,} more" if len(damaged) > 1 else ""
            warnings.warn(
                f"Playing again what is missing or damaged in {folder}: {damaged[0].name}{more}.",
                stacklevel=3,
            )
        for name in strays:
            (folder / name).unlink()
        outdated = _with_other_repeats(run, sound)
        return run.manifest, _write(runner, job, run, tally, damaged, outdated)
