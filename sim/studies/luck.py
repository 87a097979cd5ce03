"""`luck`: how much of a score the cards decide, and how long skill takes to show."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import Attrs, Count, Options
from sim.common.text import counted
from sim.compiler.record import Array
from sim.players.baselines import lowest
from sim.players.loading import read_strategy
from sim.runs.dealers import Given, Repeats
from sim.runs.job import Job
from sim.runs.playing import Scheduler, open_runner
from sim.runs.setup import Setup, read_setup
from sim.stats.chance import Walk, jackknife
from sim.stats.estimates import RATE, Bounds, Sums
from sim.stats.paired import Finding, judge, verdict_of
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
from sim.studies.paired.results import Result, short_names, with_attrs
from sim.studies.paired.seatings import Entrant, Places, merit

FEWEST_DEALS = 200
_GROUPS = 40
_PARTS = ("cards", "skill", "play")


@dataclass(frozen=True, repr=False, eq=False)
class Luck(Result):
    """For one ordinary table of two `a` and two `b`, seated at random, without any replays."""

    a: str
    b: str
    cards: float  # The share of the variance of a seat's score that the cards explain.
    advantage: float  # This and the verdict are those of `compare`.
    verdict: str
    needed: int | None  # Deals until the better pair is ahead 95% of the time, if one is better.
    needed_low: int | None
    needed_high: int | None
    deals: int
    shares: pd.DataFrame  # Of "cards", "skill" and "play", with intervals. They add up to one.
    ahead: pd.DataFrame  # The `chance` that the better pair leads after so many `deals`.
    attrs: Attrs

    def _answer(self) -> str:
        cards = self.shares.loc["cards"]
        share = (
            f"The cards explain {self.cards:.1%} of the variance of a score "
            f"(95% interval {cards['low']:.1%} to {cards['high']:.1%})"
        )
        if self.needed is None:
            return f"{share}; {self.deals:,} deals do not show which strategy is better."
        a, b = short_names(self.attrs)
        better, worse = (a, b) if self.verdict == "a" else (b, a)
        return (
            f"{share}; {better} is ahead of {worse} 95% of the time after "
            f"{counted(self.needed, 'deals')} ({self.needed_low:,} to {self.needed_high:,})."
        )


@dataclass
class _SameCards:
    """Deals the cards of another job, whatever the seed of the job that asks."""

    job: Job
    size: int | None = None

    def hands(self, keys: Sequence[int], first: int, count: int) -> Array:
        dealt = self.job.play(first, count).named()
        suits = [dealt[f"dealt_{at}"].astype(np.uint16) for at in range(4 * self.job.kind.seats)]
        return np.stack(suits, axis=1).astype("<u2").view("<i8")

    def repeats(self, first: int, count: int) -> Repeats | None:
        return self.job.repeats(count, first)

    def text(self) -> str:
        return f"the cards of seed {self.job.seed}"

    def arguments(self) -> list[str]:
        return []


class _Replay(Job):
    """The same cards with other random choices."""

    def replay_command(self, number: int) -> str:
        return "(no command can: this was a replay of other cards under that seed)"


def _replayed(setup: Setup, sides: tuple[Places, Places]) -> tuple[Places, Places]:
    """The same tables with the same cards, and another seed for the players' random choices."""
    dealing = Job.of(dataclasses.replace(setup, unit="plays"), [lowest] * setup.kind.seats)
    reseeded = dataclasses.replace(setup, seed=setup.seed ^ 2**63, dealer=_SameCards(dealing))
    jobs = dict.fromkeys(job for side in sides for job, _ in side)
    replays: dict[Job, Job] = {job: _Replay.of(reseeded, job.seats) for job in jobs}
    of_a, of_b = ([(replays[job], seat) for job, seat in side] for side in sides)
    return of_a, of_b


def _seat_means(places: Places) -> list[Contrast]:
    """Each seat's mean score over the seatings."""
    return [
        average(measured(job, "score", seat) for job, seat in places if seat == each)
        for each in range(places[0][0].kind.seats)
    ]


def _contrasts(first: tuple[Places, Places], again: tuple[Places, Places]) -> dict[Key, Contrast]:
    of_a, of_b = first
    contrasts: dict[Key, Contrast] = {"advantage": merit(of_a) - merit(of_b)}
    # The shares are those of a seat's own score.
    contrasts["skill"] = merit(of_a, relative=False) - merit(of_b, relative=False)
    for at, (job, seat) in enumerate(of_a + of_b):
        contrasts["score", at] = measured(job, "score", seat)
    for at, job in enumerate(dict.fromkeys(job for job, _ in of_a)):
        a, b = ([place for place in side if place[0] is job] for side in first)
        contrasts["lead", at] = merit(a, relative=False) - merit(b, relative=False)
    means = zip(_seat_means(of_a + of_b), _seat_means(again[0] + again[1]), strict=True)
    for seat, (one, other) in enumerate(means):
        contrasts |= {("sum", seat): one + other, ("gap", seat): one - other}
    return contrasts


def _pooled(samples: Samples, kind: str) -> float:
    """The variance of an observation from any one of these contrasts, picked at random."""
    contrasts = [sample for name, sample in samples.items() if name[0] == kind]
    return (
        sum((contrast.sums for contrast in contrasts), Sums()).variance / contrasts[0].divisor ** 2
    )


def _shares(samples: Samples) -> tuple[float, ...]:
    """Two replays with other random choices have only the cards in common: that is covariance."""
    total = _pooled(samples, "score")
    cards = (_pooled(samples, "sum") - _pooled(samples, "gap")) / 4
    skill = (samples["skill"].mean / 2) ** 2
    return (cards / total, skill / total, 1 - (cards + skill) / total) if total else (0, 0, 0)


def _shares_frame(groups: list[Samples], whole: Samples) -> pd.DataFrame:
    found, total = _shares(whole), _pooled(whole, "score")
    if not total:
        raise SimError("Every score was the same, so there is no variance for luck to explain.")
    rests = (Samples({name: whole[name] - each[name] for name in each}) for each in groups)
    without = zip(*map(_shares, rests), strict=True)
    n, copies = whole["advantage"].sums.n, whole["advantage"].copies
    # A square is far from normal near zero, so skill's room comes from the advantage's interval.
    parts = zip(np.clip(found, 0, 1).tolist(), without, (RATE, Bounds(0, 1, 0), RATE), strict=True)
    rows = [list(jackknife(part, rest, n, bounds, copies)[:4]) for part, rest, bounds in parts]
    _, _, low, high, _ = judge(whole["skill"])
    least, most = max(low, -high, 0) ** 2 / (4 * total), max(high, -low) ** 2 / (4 * total)
    rows[1][2:] = min(least, max(rows[1][2], 0)) if least else 0, max(most, rows[1][3])
    columns = ["estimate", "se", "low", "high"]
    return pd.DataFrame(rows, pd.Index(_PARTS, name="part"), columns).clip(0, 1)


def _chance_ahead(
    leads: Mapping[int, int], finding: Finding
) -> tuple[Sequence[int | None], pd.DataFrame]:
    """The deals needed with their interval, and a curve of the chance that runs well past them."""
    columns = ["deals", "chance", "low", "high"]
    if verdict_of(finding) == "undecided":
        return [None] * 3, pd.DataFrame(columns=columns, dtype=float).astype({"deals": int})
    sign = 1 if finding.estimate > 0 else -1
    walk = Walk({sign * lead: times for lead, times in sorted(leads.items())})
    least, most = sorted(end / finding.estimate for end in (finding.low, finding.high))
    needed = [walk.needed(drift) for drift in (1, most, least)]
    sizes = {round(n) for n in np.geomspace(1, max(4 * needed[0], 12), 40).tolist()} | {needed[0]}
    rows = [(n, *(walk.chance(n, drift) for drift in (1, least, most))) for n in sorted(sizes)]
    return needed, pd.DataFrame(rows, columns=columns)


def luck(
    game: str,
    a: Entrant,
    b: Entrant,
    *,
    deals: Count | None = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Luck:
    """Say how much of a score is luck, and how many deals it takes for skill to show.

    - `game`: the name of a trick game, such as "hearts".
    - `a`, `b`: the strategies. Two of each play every deal in all six seatings, and then again with
      other random choices.
    - `deals`: how many deals to play, at least 200.
    - `rules`, `seed`, `given`, `threads`, `scheduler`: as in `simulate`.

    The result's frame `shares` splits the variance of a seat's score, and is indexed by "cards",
    "skill" and "play". `needed` is the number of deals after which the better pair is ahead 95% of
    the time, or None if the deals played cannot tell which pair that is.

    >>> result = sim.luck("hearts", "careful", "lowest", deals=400, seed=1)
    >>> result.shares["estimate"].round(2).to_dict()
    {'cards': 0.37, 'skill': 0.1, 'play': 0.53}
    """
    setup = read_setup(**locals(), purpose="Measuring luck")
    players = read_strategy(a), read_strategy(b)
    first = seatings.half_against_half(setup, *players)
    again = _replayed(setup, first)
    contrasts = _contrasts(first, again)
    design = Design(contrasts, counted=[name for name in contrasts if name[0] == "lead"])
    count, cycle = setup.count(seatings.usual_size(design.jobs)), setup.kind.cycle
    if count < FEWEST_DEALS:
        raise SimError(f"Splitting a variance takes at least {FEWEST_DEALS} deals, not {count}.")
    parts = min(_GROUPS, count // cycle)
    marks = [count // cycle * at // parts * cycle for at in range(parts)] + [count]
    with open_runner(setup) as runner:
        groups = list(samples_between(runner, design, marks))

    whole = sum(groups, Samples({})).allowing_for_repeats(setup, count)
    shares, finding = _shares_frame(groups, whole), judge(whole["advantage"])
    (needed, fewest, most), ahead = _chance_ahead(whole.counted, finding)
    attrs = seatings.study_attrs(setup, players, [], count)
    return Luck(
        a=str(players[0]),
        b=str(players[1]),
        cards=float(shares["estimate"]["cards"]),
        advantage=finding.estimate,
        verdict=verdict_of(finding),
        needed=needed,
        needed_low=fewest,
        needed_high=most,
        deals=count,
        shares=with_attrs(shares, attrs),
        ahead=with_attrs(ahead, attrs),
        attrs=attrs,
    )
