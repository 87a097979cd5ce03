"""The job behind a stored run, for a replay."""

import re

from sim.common.errors import SimError
from sim.common.files import read_path, reason_of
from sim.common.inputs import Attrs
from sim.players.built_ins import BUILT_IN_NAMES
from sim.players.loading import names_a_file
from sim.runs.job import Job, make_job
from sim.storage.label import Label, as_stored, differences
from sim.storage.manifest import read_run
from sim.storage.parquet import opened


def _label_at(place: str) -> Label:
    path = read_path(place, "--from")
    try:
        if path.is_file() and path.suffix.lower() == ".parquet":
            with opened(path, path) as (_, label):
                return label
        if run := read_run(path):
            return run.manifest
    except OSError as error:
        raise SimError(f"{path} cannot be read: {reason_of(error)}.") from None
    raise SimError(
        f"{path} is not a stored run. Name a folder or .parquet file of `queensim run --out`."
    )


def _is_ours(text: str) -> bool:
    """Whether it names a built-in player or a net's file, which is only data."""
    known = text.partition(":")[0] in BUILT_IN_NAMES or bool(names_a_file(text))
    return known and ".py" not in text.lower()


def _has_users_code(run: Attrs) -> bool:
    """A user's strategy may have the name of a later built-in one."""
    hashed = any(str(player["version"]).startswith("source") for player in run["strategies"])
    return hashed or not all(map(_is_ours, run["seats"]))


def stored_job(place: str, unit: str, number: int, seats: object, given: object) -> Job:
    """The job of a stored run, if it would still play this deal or match as it did then."""
    label = _label_at(place)
    run = label.run
    if label.unit != unit:
        raise SimError(f"{place} holds {label.unit}: choose one with --{label.kind.one}.")
    if number >= label.size:
        raise SimError(
            f"{place} holds {unit} 0 to {label.size - 1:,}, so no {label.kind.one} {number:,}."
        )
    # A stored run is data, perhaps a stranger's, so it does not get to choose code to run.
    if seats is None and _has_users_code(run):
        raise SimError(
            f"{place} was played by {', '.join(run['seats'])}. A stored run may not choose "
            "code to run: add --seats, and name each strategy that is not built in as FILE.py:NAME "
            "or FILE.npz."
        )
    if given is None and run["given"] is not None:
        if not re.match(r"\d:", str(run["given"])):
            raise SimError(f"{place} was played from {run['given']}: name it with --deal-file.")
        given = [run["given"]]
    seats = seats or run["seats"] or None
    job = make_job(
        run["game"],
        seats=seats,
        rules=run["rules"],
        seed=run["seed"],
        given=given,
        totals=run.get("totals"),
        unit=unit,
    )
    job = as_stored(label, job)
    if found := differences(label, job):
        raise SimError(
            f"This would not be the {label.kind.one} stored in {place}: {'; '.join(found[:4])}. "
            f"To see it as it would be played now:\n  {job.replay_command(number)}"
        )
    return job
