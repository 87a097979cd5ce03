"""`sweep`: a grid of parameters or of rule options, each point paired with a baseline."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import Attrs, Count, Options
from sim.common.text import counted
from sim.games.rules import TrickRules
from sim.measuring.query import Measures
from sim.runs.dealers import Given
from sim.runs.job import Job, seated_job
from sim.runs.playing import Scheduler, open_runner
from sim.runs.runners import Runner
from sim.runs.setup import Setup, read_setup
from sim.runs.simulate import Seats
from sim.stats.estimates import ALPHA, mean_of
from sim.stats.paired import Finding, holm, judge
from sim.stats.sequential import Stopping
from sim.strategies.backends.select import check_parameters_act
from sim.strategies.strategy import Strategy, values_of
from sim.studies.compare import Comparison, Duel, sentence
from sim.studies.paired import rule_variants, seatings
from sim.studies.paired.design import Contrast, Design, Key, play_design, whole_cycles
from sim.studies.paired.grid import Grid, read_grid
from sim.studies.paired.results import Result, short_names, size_in, sizes, with_attrs
from sim.studies.paired.seatings import Opponents, against_field, mean_at, merit

_LEVELS = ["measure", "estimate", "estimate_low", "estimate_high"]


def judged(frame: pd.DataFrame) -> pd.DataFrame:
    """In a sweep of parameters, the row that each point is judged by."""
    return frame[frame["measure"] == frame["measure"].iloc[0]]


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    """`frame` has a column for each of `names`, and a row for each point and measure."""

    kind: str  # "params" or "rules".
    names: tuple[str, ...]
    frame: pd.DataFrame
    best: str | None  # Of a sweep of parameters: the text of the point that did best.
    confirmation: Comparison | None  # That point against the baseline, on fresh deals.
    deals: int | None
    matches: int | None
    attrs: Attrs

    def _answer(self) -> str:
        size = counted(*size_in(self.attrs))
        if self.kind == "rules":
            return self._changes(size)
        if self.confirmation is None:
            return f"No point of the grid did better than {self.best}, the baseline, in {size}."
        best, baseline = short_names(self.confirmation.attrs)
        found = sentence(self.confirmation, best, baseline)
        fresh = size_in(self.attrs)[1]
        return f"Best of {len(judged(self.frame)):,}: {best}. Checked on fresh {fresh}: {found}"

    def _changes(self, size: str) -> str:
        clear = self.frame[self.frame["p_holm"] < ALPHA]
        if clear.empty:
            return f"No measure changed clearly with {', '.join(self.names)} in {size}."
        row = clear.iloc[(clear["difference"] / (clear["high"] - clear["low"])).abs().argmax()]
        point = ", ".join(f"{name}={row[name]}" for name in self.names)
        return (
            f"{len(clear):,} of {len(self.frame):,} measures changed in {size}; most clearly, "
            f"{point} takes {row['measure']} from {row['estimate'] - row['difference']:z.4g} to "
            f"{row['estimate']:.4g} (95% interval of the change {row['low']:.3g} to "
            f"{row['high']:.3g})."
        )


class _Points:
    """The points of a grid: their values, and for each measure its level and its change."""

    def __init__(self, grid: Grid, change: str) -> None:
        self.columns = [*_LEVELS, change, *Finding._fields[1:]]
        taken = [*self.columns, "p_holm"]
        self.names = [f"{grid.kind}.{name}" if name in taken else name for name in grid.names]
        self.contrasts: dict[Key, Contrast] = {}
        self.rows: dict[tuple[tuple[Any, ...], str], bool] = {}  # Whether it is the baseline's.

    def add(
        self, values: Sequence[Any], name: str, level: Contrast, change: Contrast, same: bool
    ) -> None:
        row = tuple(values), name
        if row in self.rows:
            point = ", ".join(f"{n}={v}" for n, v in zip(self.names, values, strict=True))
            raise SimError(f"The grid has {point} twice.")
        self.rows[row] = same
        self.contrasts |= {("level", row): level, ("change", row): change}

    @functools.cached_property
    def design(self) -> Design:
        jobs = [job for contrast in self.contrasts.values() for job, _ in contrast.terms]
        return Design(self.contrasts | seatings.finishing(jobs))

    def play(self, runner: Runner, count: int) -> pd.DataFrame:
        """The baseline differs from itself by exactly nothing, and is no test."""
        samples = play_design(runner, self.design, count)
        seatings.warn_if_unfinished(samples, stacklevel=5)
        rows = [
            (
                *row[0],
                row[1],
                *itemgetter(0, 2, 3)(mean_of(samples["level", row])),
                *(Finding(0.0, 0.0, 0.0, 0.0, 1.0) if same else judge(samples["change", row])),
            )
            for row, same in self.rows.items()
        ]
        frame = pd.DataFrame(rows, columns=self.names + self.columns).assign(p_holm=1.0)
        if any(tested := [not same for same in self.rows.values()]):
            frame.loc[tested, "p_holm"] = holm(frame.loc[tested, "p_value"].tolist())
        return frame


def _of_rules(everyone: Sequence[Job], grid: Grid) -> _Points:
    (usual, *jobs), points = everyone, _Points(grid, "difference")
    baseline = rule_variants.contrasts_of(usual, everyone)
    for job, point in zip(jobs, grid.points, strict=True):
        values = rule_variants.values_at(job, grid.names, point)
        for name, contrast in rule_variants.contrasts_of(job, everyone).items():
            points.add(values, name, contrast, contrast - baseline[name], job is usual)
    return points


def _of_params(
    setup: Setup,
    start: Strategy,
    players: Sequence[Strategy],
    field: Sequence[Strategy],
    grid: Grid,
) -> _Points:
    points, game = _Points(grid, "advantage"), setup.rules.game
    baseline = against_field(setup, start, field)
    name = setup.kind.compared[0]
    for player in players:
        values = values_of(player, game)
        same = values == values_of(start, game)
        places = baseline if same else against_field(setup, player, field)
        change = merit(places) - merit(baseline)
        point = [values[n] for n in grid.names]
        points.add(point, name, mean_at(places, name), change, same)
        for added in (each.name for each in setup.kind.added):
            level = mean_at(places, added)
            points.add(point, added, level, level - mean_at(baseline, added), same)
    return points


def _size_to_choose_on(setup: Setup, usual: int) -> int:
    """A file's deals have to serve the confirmation too."""
    count, cycle = setup.count(usual), setup.kind.cycle
    if setup.file_size is None:
        return count
    half = setup.file_size // (2 * cycle) * cycle
    if not half or (setup.size or 0) > half:
        raise SimError(
            f"The best point is confirmed on as many fresh deals again, in whole pass cycles, so "
            f"a file of {setup.file_size:,} deals allows a sweep of {half:,}."
        )
    return setup.size or half


def _fresh_deals(setup: Setup, count: int) -> range:
    """The deals that confirm a winner. In a file they start after the last repeat of the others."""
    dealer, cycle = setup.dealer, setup.kind.cycle
    first = whole_cycles(count, cycle)
    if dealer is None or dealer.size is None or not setup.repeats(dealer.size):
        return range(first, first + count)
    boards = list(map(bytes, dealer.hands((), 0, dealer.size)))
    chosen_on = set(boards[:count])
    end = first + count
    # Each repeat moves the window past it, as far as the file allows.
    for row in range(first, dealer.size):
        if row < end and boards[row] in chosen_on:
            first = whole_cycles(row + 1, cycle)
            end = min(first + count, dealer.size)
    if first >= end:
        raise SimError(
            f"The file repeats its first {count:,} deals to its end, so no fresh deals are left to "
            "confirm the best point. List each deal once, or its copies together."
        )
    return range(first, end)


def _result(
    setup: Setup,
    points: _Points,
    frame: pd.DataFrame,
    attrs: Attrs,
    best: Strategy | None = None,
    confirmation: Comparison | None = None,
) -> Sweep:
    return Sweep(
        kind="rules" if best is None else "params",
        names=tuple(points.names),
        frame=with_attrs(frame, attrs),
        best=None if best is None else str(best),
        confirmation=confirmation,
        **sizes(setup.unit, attrs[setup.unit]),
        attrs=attrs,
    )


def _sweep_rules(tables: Sequence[Job], setup: Setup, grid: Grid) -> Sweep:
    """The first table is the baseline's."""
    points = _of_rules(tables, grid)
    count = setup.count(seatings.usual_size(points.design.jobs))
    with open_runner(setup) as runner:
        frame = points.play(runner, count)
    attrs = seatings.study_attrs(setup, tables[0].seats, [], count) | {"relative": False}
    return _result(setup, points, frame, attrs)


def _sweep_parameters(
    setup: Setup, start: Strategy, field: Sequence[Strategy], grid: Grid
) -> Sweep:
    players = [start.with_params(**point) for point in grid.points]
    check_parameters_act(start, grid.names, setup.game)
    points = _of_params(setup, start, players, field, grid)
    count = _size_to_choose_on(setup, seatings.usual_size(points.design.jobs))
    fresh, best, confirmation = _fresh_deals(setup, count), start, None
    with open_runner(setup) as runner:
        frame = points.play(runner, count)
        if (advantages := judged(frame)["advantage"]).max() > 0:
            best = players[int(advantages.argmax())]
            duel = Duel(setup, best, start, field)
            confirmation = duel.play(runner, Stopping(len(fresh)), fresh.start)
    attrs = seatings.study_attrs(setup, [start], field, count)
    return _result(setup, points, frame, attrs, best, confirmation)


def sweep(
    game: str,
    grid: Mapping[str, Any],
    strategy: Seats = None,
    field: Opponents = None,
    *,
    deals: Count | None = None,
    matches: Count | None = None,
    relative: bool | None = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    totals: Sequence[int] | str | None = None,
    measures: Measures = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Sweep:
    """Play every combination of some parameters, or of some rules, on the same deals.

    - `game`: the name of a game, such as "hearts".
    - `grid`: a mapping from names to their values. The names are all parameters of `strategy`, or
      all rule options.
    - `strategy`: the strategy whose parameters vary, by default "expert". In a sweep of rules it
      fills the table, as `seats` does in `simulate`, with one default player for all the points.
    - `field`: the opponents in a sweep of parameters. The default is the strategy as given.
    - `deals`: how many deals to play. The default is 100,000, or 400 with a slow strategy.
    - `matches`: play this many whole matches instead, and judge by the share won.
    - `relative`: as in `compare`, for a sweep of parameters.
    - `totals`: the totals, by seat, from which every match starts.
    - `measures`: a mapping from names to measures of a seat. Each adds rows to the frame.
    - `rules`, `seed`, `given`, `threads`, `scheduler`: as in `simulate`.

    `result.frame` is indexed from 0, with a row for each point and measure. Each row gives the
    change from the baseline, which is the strategy as given or the game under `rules`. A sweep of
    parameters also has the `best` point, and its `confirmation` on fresh deals.

    >>> result = sim.sweep("hearts", {"guards": [2, 6]}, "careful", deals=200, seed=1)
    >>> result.frame[["guards", "advantage"]].round(2)
       guards  advantage
    0       2      -0.28
    1       6      -0.13
    """
    setup = read_setup(**locals())
    trick_game = isinstance(setup.rules, TrickRules)
    baseline = seated_job(setup, "expert" if strategy is None and trick_game else strategy)
    start = baseline.seats[0] if baseline.seats else None
    axes = read_grid(grid, setup.rules, start)
    if axes.kind == "rules":
        if field is not None:
            raise SimError("A sweep of rules has no field. Give one strategy, or one a seat.")
        if relative:
            raise SimError("relative judges players, and a sweep of rules describes the table.")
        tables = [baseline, *rule_variants.variants(baseline, rules, axes)]
        if trick_game:
            tables = rule_variants.with_one_player(tables, named=strategy is not None)
        return _sweep_rules(tables, setup, axes)
    if start is None or len(set(baseline.seats)) > 1:
        raise SimError("A sweep of parameters takes one strategy. Give the others as field.")
    return _sweep_parameters(setup, start, seatings.read_field(field) or [start], axes)
