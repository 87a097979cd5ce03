"""What every stored file says about its run, and whether a job is that same run."""

import dataclasses
import functools
import json
import operator
from collections.abc import Sequence
from typing import Annotated, Literal, Self, TypeVar

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from sim.common.errors import SimError, shown
from sim.common.inputs import MOST_DEALS, Attrs
from sim.games.presets import read_rules
from sim.measuring.sheet import Answer
from sim.players.built_ins import newest_versions
from sim.runs.job import Job
from sim.runs.kinds import kind_of
from sim.runs.kinds.kind import Kind
from sim.runs.tally import Tally, tallier_of
from sim.strategies.backends.fingerprint import had_version
from sim.strategies.strategy import Strategy, as_of, code_of
from sim.version import __version__

FORMAT_VERSION = 2
Number = Annotated[int, Field(ge=0, le=MOST_DEALS)]
Size = Annotated[int, Field(ge=1, le=MOST_DEALS)]
Labelled = TypeVar("Labelled", bound="Label")


class Stored(BaseModel):
    """Data from a file, which anybody may have edited."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


class _Player(Stored):
    name: str
    version: str
    params: Attrs


class _Measure(Stored):
    name: str
    definition: str
    type: Literal["truth", "whole", "fraction"]
    least: int = Field(ge=-(2**31), lt=2**31)
    most: int = Field(ge=-(2**31), lt=2**31)
    divisor: int = Field(ge=1, lt=2**80)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.least > self.most:
            raise ValueError("least is above most")
        return self


class _Run(Stored):
    game: str
    rules: Attrs
    seats: list[str]
    strategies: list[_Player]
    given: JsonValue
    totals: list[int] | None = None
    measures: list[_Measure] = []
    seed: int = Field(ge=0, lt=2**64)
    version: str


class _Repeats(Stored):
    distinct: Size
    copies: float = Field(ge=1, le=MOST_DEALS)


@functools.lru_cache(maxsize=64)
def _kind(plain: Kind, measures: tuple[Answer, ...]) -> Kind:
    return plain.showing(measures) if measures else plain


class Label(Stored):
    format_version: int = Field(ge=1)
    unit: Literal["deals", "matches"]
    size: Size
    run: Attrs  # The frame's `attrs`.
    repeats: _Repeats | None = None  # The rest of them. It changes as a run grows; `run` may not.
    built_ins: dict[str, int] = {}  # The versions that a user's strategy got, where not the first.

    @property
    def attrs(self) -> Attrs:
        return self.run | self.model_dump(include={"repeats"}, exclude_defaults=True)

    @property
    def kind(self) -> Kind:
        rules, totals = read_rules(self.run["game"], self.run["rules"]), self.run.get("totals")
        return _kind(kind_of(rules, self.unit, totals and tuple(totals)), self.measures)

    @property
    def measures(self) -> tuple[Answer, ...]:
        listed = self.run.get("measures", ())
        return tuple(Answer(*(each[name] for name in Answer._fields)) for each in listed)

    def summary(self, tally: Tally) -> pd.DataFrame:
        return tallier_of(self.kind).summary(tally, self.attrs)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _Run.model_validate(self.run)
        return self


def label_of(job: Job, size: int) -> Label:
    run = json.loads(json.dumps(job.attrs()))
    version = 1 if job.rules.fits_format_1 and not (job.totals or job.question) else 2
    facts = {"format_version": version, "unit": job.unit, "size": size, "run": run}
    if users := [code for code in map(code_of, job.seats) if not code.built_in]:
        facts["built_ins"] = newest_versions() if users[0].asks is None else users[0].asks
    return Label.model_validate(facts | job.repeats(size))


def as_stored(stored: Label, job: Job) -> Job:
    """The job with each built-in player that is named without a version in that of the run."""

    @functools.cache
    def seated(player: Strategy, version: str) -> Strategy:
        if not code_of(player).built_in:
            same = stored.built_ins == newest_versions()
            return player if same else as_of(player, stored.built_ins)
        return as_of(player, {player.name: version})

    versions = [player["version"] for player in stored.run["strategies"]]
    if len(versions) != len(job.seats):
        return job
    return dataclasses.replace(job, seats=tuple(map(seated, job.seats, versions)))


def read_label(kind: type[Labelled], text: bytes, source: object) -> Labelled:
    """The label or manifest in this JSON, checked."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise SimError(f"{source} is damaged: it is not JSON.") from None
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SimError(
            f"{source} has format version {shown(version)}, and queensim {__version__} knows "
            f"versions up to {FORMAT_VERSION}. Upgrade queensim to open it."
        )
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "its content"
        raise SimError(
            f"{source} is damaged, or not queensim's: {where}: {problem['msg']}."
        ) from None


def _changes(old: Attrs, new: Attrs, prefix: str = "") -> list[str]:
    return [
        f"{prefix}{name} is {shown(old.get(name))} there and {shown(new.get(name))} here"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _seat_changes(old: list[Attrs], new: list[Attrs], job: Job) -> list[str]:
    if [player["name"] for player in old] != [player["name"] for player in new]:
        there, here = (" ".join(player["name"] for player in seats) for seats in (old, new))
        return [f"the seats are {there} there and {here} here"]
    found = []
    for was, now, player in zip(old, new, job.seats, strict=True):
        if was["version"] != now["version"] and not had_version(player, was["version"]):
            versions = f"{was['version']} there, {now['version']} here"
            found += [f"the strategy {was['name']} has changed (version: {versions})"]
        else:
            found += _changes(was["params"], now["params"], f"strategy {was['name']}'s ")
    return found


def _cards_of(run: Attrs) -> Attrs:
    return {"seed": run["seed"], "given": run["given"], "totals": run.get("totals")}


def _measure_changes(old: Sequence[Answer], new: Sequence[Answer]) -> list[str]:
    if [each.name for each in old] != [each.name for each in new]:
        there, here = (", ".join(each.name for each in side) or "none" for side in (old, new))
        return [f"the measures are {there} there and {here} here"]
    facts = operator.attrgetter("definition", "type", "divisor")
    return [
        f"the measure {was.name} is {shown(was.definition)} there and {shown(now.definition)} here"
        for was, now in zip(old, new, strict=True)
        if facts(was) != facts(now)
    ]


def differences(stored: Label, job: Job) -> list[str]:
    """In words, all that could make their deals differ. How a strategy was named does not."""
    old, new = stored.run, label_of(job, 1).run
    if old["game"] != new["game"]:
        return [f"the game is {old['game']} there and {new['game']} here"]
    found = [f"it has {stored.unit}, not {job.unit}"] if stored.unit != job.unit else []
    # An option that is newer than the run was at its default there.
    defaults = read_rules(old["game"]).all_options()
    found += _changes(defaults | old["rules"], defaults | new["rules"], "the rule ")
    found += _seat_changes(old["strategies"], new["strategies"], job)
    found += _changes(_cards_of(old), _cards_of(new))
    return list(dict.fromkeys(found))


def check_same_run(stored: Label, job: Job, place: object) -> None:
    if found := differences(stored, job) + _measure_changes(stored.measures, job.kind.added):
        raise SimError(
            f"{place} holds another run: {'; '.join(found[:4])}. Nothing was changed. "
            "Ask for that run to resume it, or store this one elsewhere."
        )
