"""Who sits where in a study, and how many deals it plays."""

import itertools
import math
import warnings
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from sim.common.errors import SimError
from sim.common.inputs import Attrs
from sim.engine.tricks.utility import Utility
from sim.players.about import attrs_of
from sim.players.loading import read_strategy
from sim.runs.job import Job
from sim.runs.setup import Setup
from sim.strategies.strategy import Strategy
from sim.studies.paired.design import Contrast, Key, Samples, average, measured, whole_cycles

Entrant: TypeAlias = Strategy | str
Opponents: TypeAlias = Entrant | Sequence[Entrant] | None
Places: TypeAlias = list[tuple[Job, int]]  # The tables and seats where one strategy plays.
MOST_IN_FIELD = 20


def read_players(given: object, name: str, most: int) -> list[Strategy]:
    """One strategy or several."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    listed = list(itertools.islice(several, most + 1))
    if not 1 <= len(listed) <= most:
        raise SimError(f"{name} takes 1 to {most} strategies, not {'more' if listed else 'none'}.")
    return [read_strategy(each) for each in listed]


def read_field(field: object) -> list[Strategy]:
    return [] if field is None else read_players(field, "field", MOST_IN_FIELD)


def half_against_half(setup: Setup, a: Strategy, b: Strategy) -> tuple[Places, Places]:
    """Every seating with half of each. At an odd table, each has the odd seat equally often."""
    of_a: Places = []
    of_b: Places = []
    seats = range(setup.kind.seats)
    for size in sorted({len(seats) // 2, (len(seats) + 1) // 2}):
        for own in itertools.combinations(seats, size):
            job = Job.of(setup, (a if seat in own else b for seat in seats))
            for seat in seats:
                (of_a if seat in own else of_b).append((job, seat))
    return of_a, of_b


def against_field(
    setup: Setup, player: Strategy, field: Sequence[Strategy], only: int | None = None
) -> Places:
    """In each seat, or `only` in one, with each member of the field in all the others."""
    jobs: dict[tuple[Strategy, ...], Job] = {}
    places, seats = [], range(setup.kind.seats)
    for opponent, seat in itertools.product(field, seats if only is None else [only]):
        lineup = tuple(player if each == seat else opponent for each in seats)
        places.append((jobs.setdefault(lineup, Job.of(setup, lineup)), seat))
    return places


def mean_at(places: Places, measure: str) -> Contrast:
    return average(measured(job, measure, seat) for job, seat in places)


def merit(places: Places, *, relative: bool | None = None) -> Contrast:
    """What a strategy is judged by: its utility, or in matches its share of the wins."""
    setup = places[0][0]
    if setup.unit == "matches":
        return mean_at(places, "won")
    utility = Utility(setup.game.rules, setup.relative if relative is None else relative)
    return average(
        Contrast({(job, "score"): utility.weights(seat)}, utility.divisor) for job, seat in places
    )


def usual_size(jobs: Sequence[Job], fast: int = 100_000, slow: int = 400) -> int:
    """A default size for these tables' players, in whole pass cycles."""
    is_slow = any(each.in_python for each in jobs)
    return whole_cycles(slow if is_slow else fast, math.lcm(*(each.kind.cycle for each in jobs)))


def finishing(jobs: Iterable[Job]) -> dict[Key, Contrast]:
    """The contrast that `warn_if_unfinished` needs, in a study of matches."""
    contrasts = [measured(job, "finished") for job in dict.fromkeys(jobs) if job.unit == "matches"]
    return {"all finished": average(contrasts)} if contrasts else {}


def warn_if_unfinished(samples: Samples, stacklevel: int = 3) -> None:
    found = samples.get("all finished")
    if found and found.sums.total < (played := found.sums.n * found.divisor):
        warnings.warn(
            f"{played - found.sums.total:,} of the {played:,} matches played were unfinished at "
            "max_deals, and count as won by nobody. Can the target be reached?",
            stacklevel=stacklevel,
        )


def study_attrs(
    setup: Setup, players: Sequence[Strategy], field: Sequence[Strategy], count: int, first: int = 0
) -> Attrs:
    """A study's `attrs`. It has players and a field where a run has seats."""

    def described(listed: Sequence[Strategy]) -> list[Attrs]:
        return [{"text": str(each), **attrs_of(each, setup.game.rules)} for each in listed]

    return setup.attrs(count, first) | {
        "strategies": described(players),
        "field": described(field),
        "relative": setup.relative,
        setup.unit: count,
    }
