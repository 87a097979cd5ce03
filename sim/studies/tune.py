"""`tune`: search a strategy's parameters with CMA-ES, and confirm the result on fresh deals."""

import contextlib
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sim.common.errors import SimError, match_name, shown
from sim.common.inputs import (
    MOST_DEALS,
    Attrs,
    Count,
    Options,
    read_count,
    real_number,
    whole_number,
)
from sim.common.progress import progress
from sim.common.signals import tidy_on_signals
from sim.engine.tricks.scoring import Game
from sim.players.loading import read_strategy
from sim.runs.playing import Scheduler, open_runner
from sim.runs.runners import Runner, chunks_of
from sim.runs.setup import Setup, read_setup
from sim.stats.evolution import Axis, Evolution, Point, usual_population
from sim.stats.paired import judge
from sim.stats.sequential import Stopping
from sim.strategies.backends.select import check_parameters_act, idle_parameters
from sim.strategies.strategy import Strategy, code_of, settings_of, values_of
from sim.studies.compare import Comparison, Duel, sentence
from sim.studies.paired import seatings
from sim.studies.paired.design import Design, Samples, whole_cycles
from sim.studies.paired.results import Result, size_in, with_attrs
from sim.studies.paired.seatings import Entrant, Opponents, against_field, merit

MOST_GENERATIONS, MOST_POPULATION, MOST_DEALS_EACH = 100_000, 1000, 10**9


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Result):
    """`best` is the tuned strategy's text. `confirmation` has it as `a`, and the start as `b`."""

    best: str
    strategy: Strategy  # The same, ready to be seated.
    confirmation: Comparison
    params: pd.DataFrame  # Each tuned parameter's `start`, `tuned`, `low` and `high`.
    history: pd.DataFrame  # Each generation's centre against the start, on that generation's deals.
    attrs: Attrs

    def __str__(self) -> str:
        found = sentence(self.confirmation, "the tuned strategy", "the start")
        advice = " Keep the start." if self.confirmation.verdict == "b" else ""
        answer = f"On fresh {size_in(self.attrs)[1]}, {found[0].lower() + found[1:]}{advice}"
        return f"{answer}{self._remarks()} Tuned: {self.best}"


@dataclass(frozen=True)
class _Generation:
    """Designs that all play the same deals. A piece of work is one chunk of one design."""

    designs: list[Design]
    first: int
    count: int
    chunk_size: int

    @property
    def one_thread(self) -> bool:
        return self.designs[0].one_thread

    def play_piece(self, piece: int, _count: int) -> Samples:
        """A piece is one chunk of one design. A runner hands them out one at a time."""
        chunk, at = divmod(piece, len(self.designs))
        done = chunk * self.chunk_size
        return self.designs[at].play(self.first + done, min(self.chunk_size, self.count - done))

    def play(self, runner: Runner) -> list[Samples]:
        pieces = len(self.designs) * -(-self.count // self.chunk_size)
        found: list[Samples] = [Samples({}) for _ in self.designs]
        results = runner.map(_Generation.play_piece, self, chunks_of(pieces, 1))
        with contextlib.closing(results):
            for piece, samples in enumerate(results):
                found[piece % len(found)] += samples
        return found


def _read_names(player: Strategy, params: object, game: Game) -> list[str]:
    if params is None:
        declared, idle = code_of(player).declared.items(), idle_parameters(player, game)
        names = [name for name, param in declared if param.low < param.high and name not in idle]
        if not names:
            raise SimError(
                f"{player.name} has no parameters to tune in this game. Declare some, as in "
                'risk=Param(3, 0, 13, "what it means").'
            )
        return names
    if isinstance(params, str):
        params = [params]
    if not isinstance(params, Iterable) or not (listed := list(params)):
        raise SimError(f"params must name parameters of {player.name}, not {shown(params)}.")
    typed = [w for each in listed for w in re.split(r"[,\s]+", str(each).strip(", "))]
    chosen = {match_name(each, player.params, f"parameter of {player.name}") for each in typed}
    for name in chosen:
        if player.params[name].low == player.params[name].high:
            raise SimError(f"{player.name}'s {name} has only one value, so it cannot be tuned.")
    check_parameters_act(player, chosen, game)
    return [name for name in player.params if name in chosen]


class _Search:
    def __init__(
        self, setup: Setup, start: Strategy, field: Sequence[Strategy], names: Sequence[str]
    ) -> None:
        self.setup, self.start, self.field, self.names = setup, start, field, names
        self.baseline = merit(against_field(setup, start, field))
        self.design = Design({"merit": self.baseline})

    def player_at(self, point: Point) -> Strategy:
        """As `with_params`, without its checks: for 60 parameters they cost more than the play."""
        settings = {**settings_of(self.start), **dict(zip(self.names, point, strict=True))}
        return replace(self.start, _settings=settings)

    def _generation(
        self, runner: Runner, evolution: Evolution, first: int, count: int
    ) -> list[float]:
        """Play one generation, and return its row of the history."""
        centre, points = tuple(evolution.centre), [tuple(each) for each in evolution.ask()]
        contrasts = {
            point: merit(against_field(self.setup, self.player_at(list(point)), self.field))
            for point in dict.fromkeys([centre, *points])
        }
        designs = [Design({"gain": contrasts[centre] - self.baseline, "merit": contrasts[centre]})]
        designs += [Design({"merit": contrast}) for contrast in list(contrasts.values())[1:]]
        found = _Generation(designs, first, count, self.design.chunk_size).play(runner)
        merits = {point: each["merit"].mean for point, each in zip(contrasts, found, strict=True)}
        evolution.tell([merits[point] for point in points])
        advantage, se, low, high, *_ = judge(found[0]["gain"])
        return [advantage, se, low, high, evolution.step]

    def run(
        self, runner: Runner, evolution: Evolution, rounds: int, count: int
    ) -> list[list[float]]:
        """Its deals are numbered above any comparison's, so the confirmation meets none of them."""
        first = whole_cycles(MOST_DEALS, self.setup.kind.cycle)
        history: list[list[float]] = []
        self.design.compile()
        try:
            with progress(rounds, f"tuning {self.start.name}") as advance:
                for done in range(rounds):
                    history.append(self._generation(runner, evolution, first + done * count, count))
                    advance(1)
        except KeyboardInterrupt:
            so_far = f"Stopped after {len(history):,} generations, unconfirmed, at"
            warnings.warn(f"{so_far} {self.player_at(evolution.centre)}", stacklevel=3)
            raise
        return history


def tune(
    game: str,
    strategy: Entrant,
    field: Opponents = None,
    *,
    params: str | Sequence[str] | None = None,
    generations: Count = 40,
    deals: Count | None = None,
    matches: Count | None = None,
    population: Count | None = None,
    step: float | str = 0.15,
    confirm: Count | None = None,
    relative: bool | None = None,
    rules: Options = None,
    seed: int | None = None,
    totals: Sequence[int] | str | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Tuning:
    """Search for the values of a strategy's parameters that score best.

    - `game`: the name of a trick game, such as "hearts".
    - `strategy`: the strategy to tune. The search starts from its present values.
    - `field`: the opponents, one strategy or several. The default is the strategy as given.
    - `params`: the names of the parameters to tune. The default is all that act in this game,
      apart from `mistakes`, the share of random choices that every strategy has.
    - `generations`: the rounds of the search.
    - `population`: the candidates in a generation. The default grows with the parameters.
    - `deals`: the new deals that all the candidates of a generation play, in each seat against each
      member of the field. The default is 10,000, or 40 with a slow strategy.
    - `matches`: play this many whole matches instead, and judge by the share won.
    - `step`: the first spread of the candidates, as a share of each parameter's range.
    - `confirm`: the fresh deals on which the result meets the start. The default is 200,000, or 400
      with a slow strategy. With `matches` it counts matches, by default 20,000 or 40.
    - `relative`: judge by the score less the table's mean, so that a moon counts for what it does
      to the others too. That is the default for deals. False judges by a seat's own score alone.
    - `totals`: the totals, by seat, from which every match starts.
    - `rules`, `seed`, `threads`, `scheduler`: as in `simulate`.

    The result has the tuned `strategy`, its text `best`, and the `confirmation`, a comparison with
    the start. The frame `params` is indexed by parameter, and `history` by generation, from 0.

    >>> result = sim.tune("hearts", "careful", generations=2, deals=100, confirm=200, seed=1)
    >>> result.params.loc["guards", ["start", "low", "high"]].tolist()
    [5, 1, 14]
    """
    setup = read_setup(**locals(), purpose="Tuning")
    start = read_strategy(strategy)
    opponents, names = seatings.read_field(field) or [start], _read_names(start, params, setup.game)
    search = _Search(setup, start, opponents, names)
    rounds = whole_number(generations, "generations", 1, MOST_GENERATIONS)
    size = usual_population(len(names)) if population is None else population
    size = whole_number(size, "population", 4, MOST_POPULATION)
    spread = real_number(step, "step", 0.001, 0.5)
    count = setup.count(seatings.usual_size(search.design.jobs, 10_000, 40))
    whole_number(count, setup.unit, 1, MOST_DEALS_EACH)  # Only a check.
    usual = (20_000, 40) if setup.unit == "matches" else (200_000, 400)
    fresh = seatings.usual_size(search.design.jobs, *usual)
    fresh = fresh if confirm is None else read_count(confirm, "confirm")

    values, declared = values_of(start, setup.rules.game), [start.params[name] for name in names]
    axes = [Axis(values[n], p.low, p.high, p.whole) for n, p in zip(names, declared, strict=True)]
    evolution = Evolution(axes, spread, size, setup.seed)
    with tidy_on_signals(), open_runner(setup) as runner:
        history = search.run(runner, evolution, rounds, count)
        tuned = dict(zip(names, evolution.centre, strict=True))
        best = start.with_params(**tuned)
        confirmation = Duel(setup, best, start, opponents).play(runner, Stopping(fresh))

    attrs = seatings.study_attrs(setup, [best, start], opponents, count)
    attrs |= {"generations": rounds, "population": size, "step": spread}
    rows = [(a.start, tuned[n], a.low, a.high) for n, a in zip(names, axes, strict=True)]
    found = pd.DataFrame(rows, pd.Index(names, name="param"), ["start", "tuned", "low", "high"])
    index = pd.RangeIndex(rounds, name="generation")
    curve = pd.DataFrame(history, index, ["advantage", "se", "low", "high", "step"])
    frames = with_attrs(found, attrs), with_attrs(curve, attrs)
    return Tuning(str(best), best, confirmation, *frames, attrs)
