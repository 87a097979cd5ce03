"""`compare`: is one strategy better than another, by how much, and how sure is that?"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sim.errors import SimError, match_name
from sim.games.cards import SEATS
from sim.inputs import real_number, whole_number
from sim.runs.api import Count, Options
from sim.runs.job import Job
from sim.runs.runner import Runner, open_runner
from sim.stats.paired import Finding, Sample, judge, verdict_of
from sim.stats.stopping import Stopping
from sim.strategies.catalog import read_strategy
from sim.strategies.strategy import Strategy
from sim.studies import seatings
from sim.studies.plan import Line, Plan, Samples, added, cycle_of, stretches
from sim.studies.results import Result, amounts, counted, p_text, recorded
from sim.studies.seatings import Field, Places, Player, mean_at, merit

_BEHIND = {"deals": ("score", "queens", "moons", "tricks"), "matches": ("won", "total")}


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """`advantage` is how much better `a` is: points a seat and deal, or share of the wins."""

    a: str
    b: str
    advantage: float
    se: float
    low: float
    high: float
    p_value: float
    verdict: str  # "a", "b", "undecided" or "equal".
    deals: int | None  # Distinct deals; None in a comparison by matches.
    matches: int | None
    design: str  # "two-against-two" or "field".
    field: tuple[str, ...]
    replays: int  # The tables that played each deal.
    worth: float | None  # Tables with fresh cards for the same precision; None without spread.
    stopped: str  # "size", "decided" or "precise".
    margin: float | None
    measures: pd.DataFrame  # Each side's means, and the plain difference a − b.
    attrs: dict[str, Any]

    def __str__(self) -> str:
        a, b = (self.a, self.b) if self.a != self.b else (f"{self.a} (a)", f"{self.b} (b)")
        return sentence(self, a, b)


def sentence(found: Comparison, a: str, b: str) -> str:
    """The comparison in words, with these names for its sides."""
    unit = "deals" if found.matches is None else "matches"
    numbers = found.advantage, found.low, found.high
    if found.advantage < 0:
        a, b, numbers = b, a, (-found.advantage, -found.high, -found.low)
    amount, interval = amounts(unit, *numbers)
    size = counted(found.deals or found.matches or 0, unit)
    field = f" against {', '.join(found.field)}" if found.field else ""
    detail = f"({interval}; {p_text(found.p_value)}; {size}{field})"
    if found.verdict in ("a", "b"):
        return f"{a} is better than {b} by {amount} {detail}."
    lead = f"{a} leads {b} by {amount}" if found.advantage else f"{a} and {b} are level"
    if found.verdict == "equal":
        margin = (found.margin or 0) * (100 if found.matches else 1)
        return f"Equal within the margin of {margin:g}: {lead} {detail}."
    return f"Undecided: {lead} {detail}."


def _sides(a: Sample, difference: Sample) -> tuple[float, float]:
    return a.mean, (a.sums.total - difference.sums.total) / (a.sums.n * a.divisor)


class Duel:
    """The seatings of a comparison, and its lines."""

    def __init__(
        self,
        table: Job,
        a: Strategy,
        b: Strategy,
        field: Sequence[Strategy],
        seat: int | None = None,
    ) -> None:
        self.table, self.a, self.b, self.field, self.seat = table, a, b, field, seat
        if field:
            seats = range(SEATS) if seat is None else [seat]
            of_a, of_b = (seatings.against_field(table, each, field, seats) for each in (a, b))
        else:
            of_a, of_b = seatings.two_against_two(table, a, b)
        advantage = merit(of_a) - merit(of_b)
        lines: dict[Any, Line] = {"advantage": advantage}
        lines |= self._behind(of_a, of_b) | seatings.finishing(job for job, _ in of_a + of_b)
        for at, (key, weights) in enumerate(advantage.terms.items()):  # One for each table.
            lines["table", at] = Line({key: weights}, advantage.divisor, 0, 0)
        self.plan = Plan(lines)

    def _behind(self, of_a: Places, of_b: Places) -> dict[Any, Line]:
        lines: dict[Any, Line] = {}
        for name in _BEHIND[self.table.unit]:
            a, b = mean_at(of_a, name), mean_at(of_b, name)
            lines |= {(name, "a"): a, (name, "difference"): a - b}  # Every line costs time.
        return lines

    def play(self, runner: Runner, stopping: Stopping, first: int = 0) -> Comparison:
        marks = [first + look for look in (0, *stopping.looks(cycle_of(self.table)))]
        samples: Samples = {}
        stopped = None
        with contextlib.closing(stretches(runner, self.plan, marks)) as parts:
            for part in parts:
                samples = added(samples, part)
                if stopped := stopping.reason(samples["advantage"]):
                    break
        seatings.warn_if_unfinished(samples, stacklevel=4)
        return self._result(samples, stopping, stopped or "size", first)

    def _result(self, samples: Samples, stopping: Stopping, stopped: str, first: int) -> Comparison:
        sample, unit = samples["advantage"], self.table.unit
        finding, count = judge(sample, peeking=stopping.peeking), sample.sums.n
        replays = len(self.plan.jobs)
        apart = sum(samples["table", at].variance for at in range(replays))
        design = "field" if self.field else "two-against-two"
        attrs = seatings.record(self.table, [self.a, self.b], self.field)
        attrs |= {"design": design, "seat": self.seat, unit: count, "first": first}
        attrs |= {"until": "decided" if stopping.peeking else None}
        attrs |= {"precision": stopping.precision, "margin": stopping.margin}
        rows = {
            name: (
                *_sides(samples[name, "a"], samples[name, "difference"]),
                *judge(samples[name, "difference"], peeking=stopping.peeking),
            )
            for name in _BEHIND[unit]
        }
        columns = ["a", "b", "difference", *Finding._fields[1:]]
        measures = pd.DataFrame(list(rows.values()), pd.Index(rows, name="measure"), columns)
        return Comparison(
            str(self.a),
            str(self.b),
            *finding,
            verdict=verdict_of(finding, stopping.margin),
            deals=count if unit == "deals" else None,
            matches=count if unit == "matches" else None,
            design=design,
            field=tuple(map(str, self.field)),
            replays=replays,
            worth=None if sample.thin else count * replays * apart / sample.variance,
            stopped=stopped,
            margin=stopping.margin,
            measures=recorded(measures, attrs),
            attrs=attrs,
        )


def _width(value: object, name: str, unit: str) -> float | None:
    most = 1 if unit == "matches" else 100_000
    return None if value is None else real_number(value, name, 1e-9, most)


def compare(
    game: str,
    a: Player,
    b: Player,
    field: Field = None,
    *,
    deals: Count | None = None,
    matches: Count | None = None,
    until: str | None = None,
    precision: float | str | None = None,
    margin: float | str | None = None,
    seat: int | None = None,
    rules: Options = None,
    seed: int | None = None,
    given: Any = None,
    threads: int | None = None,
    scheduler: Any = None,
) -> Comparison:
    """Seat two `a` against two `b` in all six seatings of each deal, and say which is better.

    With a `field` (one strategy or several), `a` and then `b` play each seat, or only `seat`,
    against three of each. With `matches` for `deals`, they are compared on whole matches won.
    `until="decided"` stops at the first verdict, and `precision` once the interval reaches no
    further than that on either side; the size is then the most that may be played. The verdict is
    "equal" when the interval fits within ±`margin`.
    """
    unit = seatings.unit_of(deals, matches, given)
    table = seatings.open_table(game, rules, seed, given, unit, "A comparison")
    if seat is not None:
        seat = whole_number(seat, "seat", 0, SEATS - 1)
        if field is None:
            raise SimError(f"seat={seat} needs a field, to fill the other three seats.")
    peeking = until is not None and bool(match_name(until, ["decided"], "value for until"))
    widths = _width(precision, "precision", unit), _width(margin, "margin", unit)
    duel = Duel(table, read_strategy(a), read_strategy(b), seatings.read_field(field), seat)
    defaults = (10_000_000, 10_000) if peeking or precision is not None else (100_000, 400)
    most = seatings.size_of(duel.plan.jobs, deals if matches is None else matches, *defaults)
    with open_runner(threads, scheduler) as runner:
        return duel.play(runner, Stopping(most, peeking, *widths))
