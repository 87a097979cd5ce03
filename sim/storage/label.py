"""What every stored file says about its run."""

import functools
import json
import math
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from sim.common.errors import SimError, shown
from sim.common.inputs import MOST_DEALS, Attrs
from sim.games.presets import read_rules
from sim.games.rules import Rules
from sim.measuring.compiled_query import QueryColumn
from sim.runs.job import Job
from sim.version import __version__

FORMAT_VERSION = 3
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
    swing: float = Field(default=math.inf, ge=0)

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


class Label(Stored):
    format_version: int = Field(ge=1)
    unit: Literal["deals", "matches"]
    size: Size
    run: Attrs  # The frame's `attrs`.
    repeats: _Repeats | None = None  # The rest of them. It changes as a run grows; `run` may not.

    @property
    def attrs(self) -> Attrs:
        run: Attrs = {"totals": None, "measures": [], **self.run}  # Formats 1 and 2 may lack them.
        if self.unit == "matches":  # They may also name given cards that no match was dealt.
            return run | {"given": None}
        return run | self.model_dump(include={"repeats"}, exclude_defaults=True)

    @functools.cached_property
    def rules(self) -> Rules:
        """An option that is newer than the run has its default."""
        return read_rules(self.run["game"], self.run["rules"])

    @property
    def measures(self) -> tuple[QueryColumn, ...]:
        listed = self.run.get("measures", ())
        return tuple(QueryColumn(**_Measure.model_validate(each).model_dump()) for each in listed)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _Run.model_validate(self.run)
        return self


def label_of(job: Job, size: int) -> Label:
    run = json.loads(json.dumps(job.attrs()))
    facts = {"format_version": FORMAT_VERSION, "unit": job.unit, "size": size, "run": run}
    return Label.model_validate(facts | {"repeats": job.repeats(size)})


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
