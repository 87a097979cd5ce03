"""`compare`: is one strategy better than another, by how much, and how sure is that?"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from sim.common.errors import SimError, match_name
from sim.common.inputs import Attrs, Count, Options, real_number, whole_number
from sim.common.text import counted, what_counts
from sim.measuring.query import Measures
from sim.players.loading import read_strategy
from sim.runs.dealers import Given
from sim.runs.playing import Scheduler, open_runner
from sim.runs.runners import Runner
from sim.runs.setup import Setup, read_setup
from sim.stats.estimates import Sample, half_width
from sim.stats.paired import Finding, judge, verdict_of
from sim.stats.sequential import Stopping
from sim.strategies.strategy import Strategy
from sim.studies.paired import seatings
from sim.studies.paired.design import (
    Contrast,
    Design,
    Key,
    Samples,
    average,
    measured,
    samples_between,
)
from sim.studies.paired.results import (
    Result,
    amounts,
    p_text,
    short_names,
    size_in,
    sizes,
    with_attrs,
)
from sim.studies.paired.seatings import Entrant, Opponents, Places, mean_at, merit

_ENOUGH = 30  # Deals, before a ratio of their variances means anything.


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
    deals: int | None  # Not counting replays; None in a comparison by matches.
    matches: int | None
    design: str  # "two-against-two", at other tables "half-against-half", or "field".
    field: tuple[str, ...]
    replays: int  # The tables that played each deal.
    worth: float | None  # Tables with fresh cards for the same precision; None if too few tell.
    stopped: str  # "size", "decided" or "precise".
    margin: float | None
    measures: pd.DataFrame  # Each side's means, and the plain difference a − b.
    attrs: Attrs

    def _answer(self) -> str:
        return sentence(self, *short_names(self.attrs))


def sentence(found: Comparison, a: str, b: str) -> str:
    """The comparison in words, with these names for its sides."""
    count, unit = size_in(found.attrs)
    opponents = ", ".join({found.a: a, found.b: b}.get(each, each) for each in found.field)
    numbers = found.advantage, found.low, found.high
    if found.advantage < 0:
        a, b, numbers = b, a, (-found.advantage, -found.high, -found.low)
    amount, interval = amounts(unit, *numbers)
    size = counted(count, unit)
    field = f" against {opponents}" if opponents else ""
    seat = "" if found.attrs["seat"] is None else f" in seat {found.attrs['seat']}"
    totals = found.attrs.get("totals")
    seat += f", from totals of {', '.join(map(str, totals))}" if totals else ""
    detail = f"({interval}; {p_text(found.p_value)}; {size}{seat}{field}).{_caveats(found)}"
    if found.verdict in ("a", "b"):
        return f"{a} is better than {b} by {amount} {detail}"
    lead = f"{a} leads {b} by {amount}" if found.advantage else f"{a} and {b} are level"
    if found.verdict == "equal":
        return f"Equal within the margin of {_width_text(found, found.margin)}: {lead} {detail}"
    return f"Undecided: {lead} {detail}"


def _width_text(found: Comparison, width: float | None) -> str:
    return f"{(width or 0) * 100:g} percentage points" if found.matches else f"{width:g}"


def _caveats(found: Comparison) -> str:
    text, precision = "", found.attrs["precision"]
    if precision is not None and half_width(found.advantage, found.low, found.high) > precision:
        text += f" The precision of {_width_text(found, precision)} was not reached."
    if repeats := found.attrs.get("repeats"):
        text += f" The interval rests on {counted(repeats['distinct'], 'distinct deals')}."
    if unfinished := found.attrs.get("unfinished"):
        played = found.attrs["matches"] * found.replays
        text += f" Unfinished, and won by nobody: {unfinished:,} of the {played:,} played."
    # Two against two, both sides share each table, so its mean makes no difference.
    return text if found.design == "two-against-two" else text + what_counts(found.attrs)


def _allowing_for_unfinished(stopping: Stopping, samples: Samples) -> Stopping:
    """Two sides are equal only if they would be whoever had won the unfinished matches."""
    if stopping.margin is None or "finished" not in samples:
        return stopping
    # That is the mean of the two sides' shares, and all of it may be one side's.
    return stopping._replace(margin=stopping.margin - 2 * (1 - samples["finished"].mean))


def _check_some_finished(samples: Samples) -> None:
    """Without a winner, a comparison that waits for an answer would play millions in vain."""
    if "finished" in samples and not (sums := samples["finished"].sums).total:
        raise SimError(
            f"None of the first {sums.n:,} matches finished within max_deals, so there are no wins "
            "to compare. Raise max_deals, or choose a target that can be reached."
        )


def _sides(a: Sample, difference: Sample) -> tuple[float, float]:
    return a.mean, (a.sums.total - difference.sums.total) / (a.sums.n * a.divisor)


class Duel:
    """The seatings of a comparison, and its contrasts."""

    def __init__(
        self,
        setup: Setup,
        a: Strategy,
        b: Strategy,
        field: Sequence[Strategy],
        seat: int | None = None,
    ) -> None:
        self.setup, self.a, self.b, self.field, self.seat = setup, a, b, field, seat
        if field:
            of_a, of_b = (seatings.against_field(setup, each, field, seat) for each in (a, b))
        else:
            of_a, of_b = seatings.half_against_half(setup, a, b)
        advantage = merit(of_a) - merit(of_b)
        contrasts: dict[Key, Contrast] = {"advantage": advantage}
        contrasts |= self._behind(of_a, of_b) | seatings.finishing(job for job, _ in of_a + of_b)
        if setup.unit == "matches":  # Each table with its weight in the advantage.
            contrasts["finished"] = average(measured(job, "finished") for job, _ in of_a + of_b)
        for at, (key, weights) in enumerate(advantage.terms.items()):  # One for each table.
            contrasts["table", at] = Contrast({key: weights}, advantage.divisor)
        self.design = Design(contrasts)

    def _behind(self, of_a: Places, of_b: Places) -> dict[Key, Contrast]:
        contrasts: dict[Key, Contrast] = {}
        for name in self.setup.kind.compared:
            a, b = mean_at(of_a, name), mean_at(of_b, name)
            contrasts |= {(name, "a"): a, (name, "difference"): a - b}  # Every contrast costs time.
        return contrasts

    def play(self, runner: Runner, stopping: Stopping, first: int = 0) -> Comparison:
        marks = [first + look for look in (0, *stopping.looks(self.setup.kind.cycle))]
        samples = Samples({})
        stopped = None
        with contextlib.closing(samples_between(runner, self.design, marks)) as parts:
            for part in parts:
                samples += part
                count = samples["advantage"].sums.n
                samples = samples.allowing_for_repeats(self.setup, count, first)
                sample = samples["advantage"]
                if count < stopping.most:
                    _check_some_finished(samples)
                if stopped := _allowing_for_unfinished(stopping, samples).reason(sample):
                    break
        seatings.warn_if_unfinished(samples, stacklevel=4)
        return self._result(samples, stopping, stopped or "size", first)

    def _result(self, samples: Samples, stopping: Stopping, stopped: str, first: int) -> Comparison:
        sample, unit = samples["advantage"], self.setup.unit
        finding, count = judge(sample, peeking=stopping.peeking), sample.sums.n
        replays = len(self.design.jobs)
        apart = sum(samples["table", at].variance for at in range(replays))
        halves = "two-against-two" if self.setup.kind.seats == 4 else "half-against-half"
        seating = "field" if self.field else halves
        attrs = seatings.study_attrs(self.setup, [self.a, self.b], self.field, count, first)
        attrs |= {"design": seating, "seat": self.seat, "first": first}
        attrs |= {"until": "decided" if stopping.peeking else None}
        attrs |= {"precision": stopping.precision, "margin": stopping.margin}
        if finished := samples.get("all finished"):
            attrs["unfinished"] = count * finished.divisor - finished.sums.total
        rows = {
            name: (
                *_sides(samples[name, "a"], samples[name, "difference"]),
                *judge(samples[name, "difference"], peeking=stopping.peeking),
            )
            for name in self.setup.kind.compared
        }
        columns = ["a", "b", "difference", *Finding._fields[1:]]
        measures = pd.DataFrame(list(rows.values()), pd.Index(rows, name="measure"), columns)
        return Comparison(
            str(self.a),
            str(self.b),
            *finding,
            verdict=verdict_of(finding, _allowing_for_unfinished(stopping, samples).margin),
            **sizes(unit, count),
            design=seating,
            field=tuple(map(str, self.field)),
            replays=replays,
            worth=replays * apart / sample.se**2 if sample.se and sample.size >= _ENOUGH else None,
            stopped=stopped,
            margin=stopping.margin,
            measures=with_attrs(measures, attrs),
            attrs=attrs,
        )


def _width(value: object, name: str, unit: str) -> float | None:
    most = 1 if unit == "matches" else 100_000
    return None if value is None else real_number(value, name, 1e-9, most)


def compare(
    game: str,
    a: Entrant,
    b: Entrant,
    field: Opponents = None,
    *,
    deals: Count | None = None,
    matches: Count | None = None,
    until: str | None = None,
    precision: float | str | None = None,
    margin: float | str | None = None,
    seat: int | None = None,
    relative: bool | None = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    totals: Sequence[int] | str | None = None,
    measures: Measures = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Comparison:
    """Say which of two strategies is better, by how much, and how sure that is.

    - `game`: the name of a trick game, such as "hearts".
    - `a`, `b`: the strategies. Two of each play every deal in all six seatings. At other tables the
      seats are split in half in every way.
    - `field`: one strategy or several. `a` and then `b` play each seat against a table of each.
    - `seat`: with a field, the only seat that `a` and `b` play.
    - `deals`: how many deals to play. The default is 100,000, or 400 with a slow strategy.
    - `matches`: play this many whole matches instead, and judge by the share won.
    - `until`: "decided" stops at the first verdict. The size is then the most that may be played.
    - `precision`: stop once the interval reaches no further than this on either side.
    - `margin`: the verdict is "equal" if the interval fits within this distance of zero, whoever
      would have won any unfinished matches.
    - `relative`: judge by the score less the table's mean, so that a moon counts for what it does
      to the others too. That is the default for deals. False judges by a seat's own score alone.
    - `totals`: the totals, by seat, from which every match starts.
    - `measures`: a mapping from names to measures of a seat. Each adds a row to `result.measures`.
    - `rules`, `seed`, `given`, `threads`, `scheduler`: as in `simulate`.

    The result has the `advantage` of `a` in points a seat and deal, its `se`, `low`, `high` and
    `p_value`, and the `verdict`: "a", "b", "equal" or "undecided". Its frame `measures` is indexed
    by the name of the measure. `docs/reference/studies.md` lists the other attributes.

    >>> result = sim.compare("hearts", "careful", "lowest", deals=200, seed=1)
    >>> result.verdict, round(result.advantage, 1)
    ('a', 4.8)
    """
    setup = read_setup(**locals(), purpose="A comparison")
    if seat is not None:
        seat = whole_number(seat, "seat", 0, setup.kind.seats - 1)
        if field is None:
            raise SimError(f"seat={seat} needs a field, to fill the other seats.")
    peeking = until is not None and bool(match_name(until, ["decided"], "value for until"))
    widths = _width(precision, "precision", setup.unit), _width(margin, "margin", setup.unit)
    duel = Duel(setup, read_strategy(a), read_strategy(b), seatings.read_field(field), seat)
    if peeking or precision is not None:
        most = setup.count(seatings.usual_size(duel.design.jobs, 10_000_000, 10_000))
    else:
        most = setup.count(seatings.usual_size(duel.design.jobs))
    with open_runner(setup) as runner:
        return duel.play(runner, Stopping(most, peeking, *widths))
