"""Whether a job is the run that a label describes."""

import operator
from collections.abc import Sequence

from sim.common.errors import SimError, shown
from sim.common.inputs import Attrs
from sim.measuring.compiled_query import QueryColumn
from sim.players.loading import names_a_file, read_seats
from sim.runs.job import Job
from sim.storage.label import Label, label_of
from sim.strategies.strategy import Strategy
from sim.version import LAST_RELEASE

_LAST_RELEASE_FORMAT = 2


def stored_seats(stored: Label, place: object) -> Sequence[Strategy] | None:
    """The run's own players. A run is data, perhaps a stranger's, so it may not choose code."""
    texts = stored.run["seats"]
    ask = f"{place} was played by {', '.join(texts)}. Give its seats (--seats)"
    files = (found[1] for found in map(names_a_file, texts) if found)
    if any(file.lower().endswith(".py") for file in files):
        raise SimError(f"{ask}: a stored run may not choose code to run.")
    if set(texts) == {"learned"}:  # It may have been the default, of which nobody is warned.
        from sim.players.learned.player import unnamed_learned

        return [unnamed_learned] * len(texts)
    try:
        return read_seats(texts, len(texts)) if texts else None
    except SimError as error:
        remedy = f"with each of your own as FILE.py:NAME{_remedy(stored)}"
        raise SimError(f"{ask}, {remedy}. {error}") from None


def _changes(old: Attrs, new: Attrs, prefix: str = "") -> list[str]:
    return [
        f"{prefix}{name} is {shown(old.get(name))} there and {shown(new.get(name))} here"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _remedy(stored: Label) -> str:
    """For a version or a hash that this queensim may no longer be able to match."""
    if stored.format_version > _LAST_RELEASE_FORMAT:
        return ""
    return f", and queensim at commit {LAST_RELEASE} can extend or replay the run as it was"


def _seat_changes(stored: Label, new: list[Attrs]) -> list[str]:
    old = stored.run["strategies"]
    if [player["name"] for player in old] != [player["name"] for player in new]:
        there, here = (" ".join(player["name"] for player in seats) for seats in (old, new))
        return [f"the seats are {there} there and {here} here"]
    found = []
    for was, now in zip(old, new, strict=True):
        if was["version"] != now["version"]:
            versions = f"version: {was['version']} there, {now['version']} here"
            found += [f"the strategy {was['name']} has changed ({versions}){_remedy(stored)}"]
        else:
            found += _changes(was["params"], now["params"], f"strategy {was['name']}'s ")
    return found


def _cards_of(run: Attrs) -> Attrs:
    return {name: run[name] for name in ("seed", "given", "totals")}


def _measure_changes(stored: Label, new: Sequence[QueryColumn]) -> list[str]:
    old = stored.measures
    if [each.name for each in old] != [each.name for each in new]:
        there, here = (", ".join(each.name for each in side) or "none" for side in (old, new))
        return [f"the measures are {there} there and {here} here"]
    facts = operator.attrgetter("definition", "type", "divisor")
    return [
        f"the measure {was.name} is {shown(was.definition)} there and {shown(now.definition)} here"
        + (_remedy(stored) if was.definition.startswith("source ") else "")
        for was, now in zip(old, new, strict=True)
        if facts(was) != facts(now)
    ]


def differences(stored: Label, job: Job) -> list[str]:
    """In words, all that could make their deals differ. How a strategy was named does not."""
    old, new = stored.attrs, label_of(job, 1).attrs
    if old["game"] != new["game"]:
        return [f"the game is {old['game']} there and {new['game']} here"]
    found = [f"it has {stored.unit}, not {job.unit}"] if stored.unit != job.unit else []
    found += _changes(stored.rules.options(), new["rules"], "the rule ")
    found += _seat_changes(stored, new["strategies"])
    found += _changes(_cards_of(old), _cards_of(new))
    return list(dict.fromkeys(found))


def check_same_run(stored: Label, job: Job, place: object) -> None:
    if found := differences(stored, job) + _measure_changes(stored, job.kind.added):
        raise SimError(
            f"{place} holds another run: {'; '.join(found[:4])}. Nothing was changed. "
            "Ask for that run to resume it, or store this one elsewhere."
        )
