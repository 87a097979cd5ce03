"""Who sits where in a study, and how many deals it plays."""

import dataclasses
import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from sim.common.errors import SimError
from sim.common.inputs import Attrs, true_or_false
from sim.games.presets import read_trick_rules
from sim.players.about import attrs_of
from sim.players.loading import read_strategy
from sim.runs.job import Job, make_job
from sim.strategies.backends.select import in_python
from sim.strategies.strategy import Strategy
from sim.studies.paired.plan import Key, Line, Samples, average, measured, whole_cycles

Entrant: TypeAlias = Strategy | str
Opponents: TypeAlias = Entrant | Sequence[Entrant] | None
Places: TypeAlias = list[tuple[Job, int]]  # The tables and seats where one strategy plays.
Aim: TypeAlias = Callable[[Places], Line]  # What a strategy is judged by; more is better.
MOST_IN_FIELD = 20


def unit_of(deals: object, matches: object, given: object) -> str:
    if matches is None:
        return "deals"
    if deals is not None:
        raise SimError("Give deals or matches, not both: a match decides how many deals it takes.")
    if given is not None:
        raise SimError("Cards can be given for single deals only. Leave out given, or matches.")
    return "matches"


def open_table(
    game: object,
    rules: object,
    seed: object,
    given: object,
    unit: str,
    purpose: str,
    totals: object = None,
    measures: object = None,
) -> Job:
    """The job that every seating of a study is a copy of."""
    read_trick_rules(game, rules, purpose=purpose)
    return make_job(
        game,
        seats="lowest",
        rules=rules,
        seed=seed,
        given=given,
        totals=totals,
        measures=measures,
        unit=unit,
    )


def read_players(given: object, name: str, most: int) -> list[Strategy]:
    """One strategy or several."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    listed = list(itertools.islice(several, most + 1))
    if not 1 <= len(listed) <= most:
        raise SimError(f"{name} takes 1 to {most} strategies, not {'more' if listed else 'none'}.")
    return [read_strategy(each) for each in listed]


def read_field(field: object) -> list[Strategy]:
    return [] if field is None else read_players(field, "field", MOST_IN_FIELD)


def half_against_half(table: Job, a: Strategy, b: Strategy) -> tuple[Places, Places]:
    """Every seating with half of each. At an odd table, each has the odd seat equally often."""
    of_a: Places = []
    of_b: Places = []
    seats = range(table.kind.seats)
    for size in sorted({len(seats) // 2, (len(seats) + 1) // 2}):
        for own in itertools.combinations(seats, size):
            job = dataclasses.replace(table, seats=tuple(a if s in own else b for s in seats))
            for seat in seats:
                (of_a if seat in own else of_b).append((job, seat))
    return of_a, of_b


def against_field(
    table: Job, player: Strategy, field: Sequence[Strategy], only: int | None = None
) -> Places:
    """In each seat, or `only` in one, with each member of the field in all the others."""
    jobs: dict[tuple[Strategy, ...], Job] = {}
    places, seats = [], range(table.kind.seats)
    for opponent, seat in itertools.product(field, seats if only is None else [only]):
        lineup = tuple(player if each == seat else opponent for each in seats)
        places.append((jobs.setdefault(lineup, dataclasses.replace(table, seats=lineup)), seat))
    return places


def mean_at(places: Places, measure: str) -> Line:
    return average(measured(job, measure, seat) for job, seat in places)


def merit(places: Places) -> Line:
    """The share of the wins, or the points, with the sign that makes more better."""
    kind = places[0][0].kind
    line = mean_at(places, kind.compared[0])
    return line if kind.sign > 0 else -line


def relative_merit(places: Places) -> Line:
    """`merit` less the mean of its table, so that a moon counts for what it does to the others."""
    tables = [(job, seat) for job, _ in places for seat in range(job.kind.seats)]
    return merit(places) - merit(tables)


def read_aim(relative: object, unit: str) -> Aim:
    """None is the default, which is relative wherever that can be."""
    if relative is None:
        relative = unit == "deals"
    if not true_or_false(relative, "relative"):
        return merit
    if unit == "matches":
        raise SimError("relative is for deals: a match is already won against the other seats.")
    return relative_merit


def size_of(jobs: Sequence[Job], asked: object, usual: int, slow: int) -> int:
    """The size asked for, checked. Else a file's, or a default in whole pass cycles."""
    job = jobs[0]
    if asked is not None or (job.dealer is not None and job.dealer.size is not None):
        return job.count(asked)
    is_slow = any(in_python(each.seats) for each in jobs)
    return whole_cycles(slow if is_slow else usual, math.lcm(*(each.kind.cycle for each in jobs)))


def finishing(jobs: Iterable[Job]) -> dict[Key, Line]:
    """The line that `warn_if_unfinished` needs, in a study of matches."""
    lines = [measured(job, "finished") for job in dict.fromkeys(jobs) if job.unit == "matches"]
    return {"all finished": average(lines)} if lines else {}


def warn_if_unfinished(samples: Samples, stacklevel: int = 3) -> None:
    found = samples.get("all finished")
    if found and found.sums.total < (played := found.sums.n * found.divisor):
        warnings.warn(
            f"{played - found.sums.total:,} of the {played:,} matches played were unfinished at "
            "max_deals, and count as won by nobody. Can the target be reached?",
            stacklevel=stacklevel,
        )


def study_attrs(table: Job, players: Sequence[Strategy], field: Sequence[Strategy]) -> Attrs:
    """A study's `attrs`: those of a frame, with its players and its field for the seats."""
    attrs = table.attrs()
    del attrs["seats"]
    return attrs | {
        name: [{"text": str(each), **attrs_of(each, table.game.rules)} for each in listed]
        for name, listed in (("strategies", players), ("field", field))
    }
