"""The job behind a stored run, for a replay."""

import re

from sim.common.errors import SimError
from sim.common.files import read_path, reason_of
from sim.common.text import singular
from sim.runs.job import Job, make_job
from sim.storage.label import Label
from sim.storage.manifest import read_run
from sim.storage.parquet import opened
from sim.storage.same_run import differences, stored_seats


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


def stored_job(
    place: str, unit: str, number: int, seats: object = None, given: object = None
) -> Job:
    """The job of a stored run, if it would still play this deal or match as it did then."""
    label = _label_at(place)
    run, one = label.attrs, singular(label.unit)
    if label.unit != unit:
        raise SimError(f"{place} holds {label.unit}: choose one with --{one}.")
    if number >= label.size:
        raise SimError(f"{place} holds {unit} 0 to {label.size - 1:,}, so no {one} {number:,}.")
    if given is None and run["given"] is not None:
        if not re.match(r"\d:", str(run["given"])):
            raise SimError(f"{place} was played from {run['given']}: name it with --deal-file.")
        given = [run["given"]]
    job = make_job(
        run["game"],
        seats=seats or stored_seats(label, place),
        rules=run["rules"],
        seed=run["seed"],
        given=given,
        totals=run["totals"],
        unit=unit,
    )
    if found := differences(label, job):
        raise SimError(
            f"This would not be the {one} stored in {place}: {'; '.join(found[:4])}. "
            f"To see it as it would be played now:\n  {job.replay_command(number)}"
        )
    return job
