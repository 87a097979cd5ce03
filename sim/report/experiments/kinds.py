"""The kinds of chart that an experiment can name: what each needs, and how it is made."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pandas import DataFrame

from sim.charts import choices, find_queen, passing, queen, rivals, scoring
from sim.charts.card_values import card_values
from sim.charts.chart import Chart
from sim.charts.estimates import estimates
from sim.charts.sources import MOST_SERIES
from sim.common.errors import SimError, shown
from sim.common.inputs import Attrs, read_count, true_or_false
from sim.common.memory import check_fits
from sim.games.in_words import changed_options
from sim.games.pile import MOST_DECKS, FindQueenRules
from sim.games.presets import FIND_QUEEN, read_rules
from sim.games.rules import Rules, TrickRules
from sim.players.about import identity_of
from sim.report.experiments.request import Request, Seating
from sim.runs.job import make_job
from sim.runs.plays import plays
from sim.runs.runners import chunks_of
from sim.runs.setup import read_setup
from sim.runs.simulate import matches, simulate, summarize
from sim.strategies.backends.select import check_parameters_act
from sim.strategies.strategy import Strategy
from sim.studies.exact import solver
from sim.studies.luck import FEWEST_DEALS, luck
from sim.studies.measure import measure
from sim.studies.paired.grid import read_grid
from sim.studies.paired.rule_variants import variants
from sim.studies.sweep import sweep
from sim.studies.tournament import tournament
from sim.studies.what_if import read_what_if, what_if

Check = Callable[[Request], None]
_PLAYS_AT_ONCE = 20_000  # Deals: a million rows.
_WORKING_BYTES = 200  # For a deal's row, and the arrays that a chart makes from it.
_MAXIM_KEYS = (
    "during",
    "when",
    "choose",
    "instead",
    "by",
    "measures",
    "seat",
    "relative",
    "totals",
    "deals_played",
)
_FEWEST_PAIRED = 200  # Seat 0 has the queen in a quarter of the deals, and must have her in some.


class TooLarge(SimError):
    """A chart suits the experiment, but its frames would not fit in this machine's memory."""


@dataclass(frozen=True)
class Games:
    """Which games a chart can show."""

    words: str
    suits: Callable[[Any], bool]
    names: Callable[[str], bool] = lambda game: game != FIND_QUEEN


@dataclass(frozen=True)
class ChartKind:
    section: str
    question: str
    games: Games
    make: Callable[[Request], Chart]
    options: Mapping[str, Any]  # Its own keys, and their readers where the experiment has none.
    checks: Sequence[Check] = ()
    players: int | None = None  # How many of the experiment's strategies it takes; None for all.
    thrift: int = 1  # It plays the experiment's deals divided by this.
    fewest: int = 1  # Deals.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    needs_choice: bool = False  # It is made only when a file names it.


def _option_values(option: str) -> Callable[[Any], list[Any]]:
    def read(value: Any) -> list[Any]:
        if not (given := value if isinstance(value, list) else [value]) or len(given) > 10:
            raise SimError(f"Give one value or a short list, not {shown(value)}.")
        found = (read_rules(FIND_QUEEN, {"decks": MOST_DECKS, option: each}) for each in given)
        return list(dict.fromkeys(rules.options()[option] for rules in found))

    return read


def _read_vary(value: Any) -> dict[str, Any]:
    """TOML reads `card_points.JD = [0, -10]` as a table in a table."""
    if not isinstance(value, dict):
        raise SimError(f"This must be a table such as {{ risk = [0, 3, 6] }}, not {shown(value)}.")
    flat: dict[str, Any] = {}
    for key, inner in value.items():
        parts = inner.items() if isinstance(inner, dict) else [(None, inner)]
        flat |= {key if part is None else f"{key}.{part}": each for part, each in parts}
    return flat


def _read_matches(value: Any) -> int:
    return read_count(value, "matches")


def _fits(request: Request) -> None:
    """The last of a chart's checks, since the size of one that does not suit is no fault."""
    advice = "This chart needs whole frames: give it fewer deals."
    try:
        check_fits(request.deals, _WORKING_BYTES, advice)
    except SimError as error:
        raise TooLarge(str(error)) from None


def _seated(request: Request) -> None:
    """Every table must have its queens, and a colour."""
    sizes = {rules.players for rules, _ in request.cases()}
    if len(sizes) > MOST_SERIES:
        raise SimError(f"A chart takes up to {MOST_SERIES} table sizes, not {len(sizes)}.")


def _solvable(request: Request) -> None:
    for rules, _ in request.cases():
        solver(rules, "eliminated")


def _all_fit(request: Request) -> None:
    """For a chart that holds every run's scores at once."""
    _fits(dataclasses.replace(request, deals=request.deals * len(list(request.cases()))))


def _not_random_alone(request: Request) -> None:
    if all(player.name == "random" for table in request.seatings for player in table):
        raise SimError(
            "Who takes the queen depends on who plays, so this chart cannot rest on random play "
            'alone. Add another strategy, such as "careful".'
        )


def _rivals(request: Request) -> None:
    if len(request.strategies) < 2:
        raise SimError('This chart needs two strategies or more, as in ["expert", "careful"].')
    for rules in request.rule_sets:
        assert isinstance(rules, TrickRules)
        seen: dict[Hashable, Strategy] = {}
        for player in request.strategies:
            if (twin := seen.setdefault(identity_of(player, rules), player)) is not player:
                raise SimError(f"{twin} and {player} are one strategy. List it once.")


def _pair(request: Request) -> None:
    if len(request.strategies) != 2:
        raise SimError(f"This chart takes two strategies, not {len(request.strategies)}.")


def _grid(request: Request) -> None:
    if request.vary is None:
        raise SimError("A sweep needs values to try, as in vary = { mistakes = [0, 0.1, 0.2] }.")
    if len(request.rule_sets) > 1 or len(request.strategies) > 1:
        raise SimError('A sweep shows one game and one strategy, as in games = "hearts".')
    rules = request.rule_sets[0]
    player = request.strategies[0] if isinstance(rules, TrickRules) else None
    baseline = make_job(rules.game, seats=player, rules=rules.options(), seed=0, unit=request.unit)
    grid = read_grid(request.vary, rules, player)
    choices.check_size(grid.kind, grid.points)
    if grid.kind == "params" and player:
        check_parameters_act(player, grid.names, baseline.game)
        points: list[Any] = [str(player.with_params(**point)) for point in grid.points]
    elif request.field:
        raise SimError("A sweep of rules has no field. Leave it out.")
    else:
        points = [job.rules for job in variants(baseline, changed_options(rules), grid)]
    if len(set(points)) < len(points):
        raise SimError("vary gives a value twice.")


def _sweep(request: Request) -> Chart:
    rules = request.rule_sets[0]
    players = (request.strategies[0], request.field) if isinstance(rules, TrickRules) else ()
    size = {request.unit: request.deals}
    return choices.sweep(request.call(sweep, rules, request.vary, *players, **size))


def _captures(request: Request) -> Chart:
    def caught(rules: TrickRules, seats: Seating | None) -> DataFrame:
        asked = queen.caught_with_her(rules) | {"deals": request.deals, "seats": seats}
        return request.call(measure, rules, **asked)

    runs = itertools.starmap(caught, request.cases())
    frames = runs if request.without_moons else request.each(summarize)
    return queen.queen_capture(frames, request.by or queen.USUAL_SPLITS)


def _as_it_is(value: Any) -> Any:
    return value


def _answerable(request: Request) -> None:
    if request.measure is None:
        raise SimError('This chart needs a measure, as in measure = "QS in captured".')
    asked: Attrs = {"per": request.per, "where": request.where, "by": request.by}
    for rules, _ in request.cases():
        read_setup(rules.game, rules=rules.options(), measures=request.measure, **asked)


def _measure(request: Request) -> Chart:
    asked = {"per": request.per, "where": request.where, "by": request.by, "deals": request.deals}
    return estimates(
        request.call(measure, rules, request.measure, seats=seats, **asked)
        for rules, seats in request.cases()
    )


def _maxim(request: Request) -> Attrs:
    return {key: each for key in _MAXIM_KEYS if (each := getattr(request, key)) is not None}


def _testable(request: Request) -> None:
    if request.choose is None:
        raise SimError('This chart needs the cards to choose among, as in choose = "~QS".')
    for rules, _ in request.cases():
        read_what_if(rules.game, rules=rules.options(), **_maxim(request))


def _what_if(request: Request) -> Chart:
    return estimates(
        request.call(what_if, rules, deals=request.deals, seats=seats, **_maxim(request))
        for rules, seats in request.cases()
    )


def _passes(request: Request, maxim: Callable[[Any], Attrs]) -> Iterator[passing.Tables]:
    for rules, seats in request.cases():
        asked = maxim(rules) | {"during": "pass", "seat": 0, "deals": request.deals, "seats": seats}
        by_key = request.call(what_if, rules, **asked)
        yield by_key, request.call(what_if, rules, **asked | {"by": None})


def _queen_passing(request: Request) -> Chart:
    return passing.queen_what_ifs(_passes(request, passing.queen_maxim))


def _passing_value(request: Request) -> Chart:
    return passing.passing_what_ifs(_passes(request, lambda _: passing.RANDOM_PASS))


def _card_values(request: Request) -> Chart:
    batches = (
        request.call(plays, rules, count, first=first, seats=seats)
        for rules, seats in request.cases()
        for first, count in chunks_of(request.deals, _PLAYS_AT_ONCE)
    )
    return card_values(batches, request.each(simulate))


@functools.lru_cache(maxsize=16)
def _tournament(
    rules: Rules, players: tuple[Strategy, ...], deals: int, seed: int, threads: int
) -> Any:
    """The ranking and the matchups are two views of one."""
    options = rules.options()
    return tournament(rules.game, players, deals=deals, rules=options, seed=seed, threads=threads)


def _tournaments(request: Request) -> list[Any]:
    how = tuple(request.strategies), request.deals, request.seed, request.threads
    return [_tournament(rules, *how) for rules in request.rule_sets]


def _luck(request: Request) -> Chart:
    return rivals.luck(
        request.call(luck, rules, *request.strategies, deals=request.deals)
        for rules in request.rule_sets
    )


def _from(function: Callable[..., Any], chart: Callable[..., Chart]) -> Callable[[Request], Chart]:
    return lambda request: chart(request.each(function))


def _varies_in_length(rules: TrickRules) -> bool:
    return rules.target is not None or (rules.ties != "share" and rules.match_deals is not None)


_PILE = Games(FIND_QUEEN, lambda rules: isinstance(rules, FindQueenRules), FIND_QUEEN.__eq__)
_TRICKS = Games("a trick game", lambda _: True)
_PASSING = Games("a trick game with a pass", lambda rules: rules.has_pass)
_TARGET = Games("a trick game whose matches vary in length (the rule target)", _varies_in_length)
_ANY = Games("a game", lambda _: True, lambda _: True)

_SEATED = {"players": _option_values("players"), "revivals": _option_values("revival")}
_ALL_SIZES = {"players": (2, 3, 4, 5)}
_BOTH_READINGS = _ALL_SIZES | {"revivals": ("last-returns", "both-return")}
_LISTED: dict[str, Any] = {"strategies": None}
_TABLES = _LISTED | {"seats": None}
_PAIRED: dict[str, Any] = {"players": 1, "fewest": _FEWEST_PAIRED}

_of_pile = functools.partial(
    ChartKind, "What happens in Find Queen?", games=_PILE, options=_SEATED, checks=[_seated]
)
_of_queen = functools.partial(ChartKind, "What becomes of the queen of spades?", options=_TABLES)
_of_scores = functools.partial(ChartKind, "What decides a score?", options=_TABLES)
_of_players = functools.partial(ChartKind, "Who plays best?", options=_LISTED, thrift=20)

KINDS = {
    "elimination": _of_pile(
        "Does it matter where you sit in Find Queen?",
        make=_from(summarize, find_queen.elimination),
        defaults=_BOTH_READINGS,
    ),
    "revival": _of_pile(
        "Does Find Queen always have one winner?",
        make=_from(summarize, find_queen.revival),
        defaults=_BOTH_READINGS,
    ),
    "game-length": _of_pile(
        "How long does a game of Find Queen last?",
        make=_from(simulate, find_queen.game_length),
        checks=[_seated, _fits],
        defaults=_ALL_SIZES,
    ),
    "convergence": _of_pile(
        "How many games does an estimate need?",
        make=_from(simulate, find_queen.convergence),
        checks=[_solvable, _fits],
    ),
    "queen-capture": _of_queen(
        "How often does the queen of spades catch her holder?",
        _TRICKS,
        _captures,
        options=_TABLES
        | {"by": queen.read_splits, "without_moons": lambda v: true_or_false(v, "without_moons")},
        checks=[_not_random_alone],
    ),
    "queen-passing": _of_queen(
        "Should you pass the queen?",
        _PASSING,
        _queen_passing,
        checks=[_not_random_alone],
        **_PAIRED,
    ),
    "queen-timing": _of_queen(
        "When does the queen fall?",
        _TRICKS,
        _from(simulate, queen.queen_timing),
        checks=[_not_random_alone, _fits],
        thrift=5,
    ),
    "scores": _of_scores(
        "How far do the scores of one deal spread?",
        _TRICKS,
        _from(simulate, scoring.scores),
        checks=[_fits],
        players=1,
        thrift=5,
    ),
    "moons": _of_scores(
        "How often does somebody shoot the moon?", _TRICKS, _from(summarize, scoring.moons)
    ),
    "seat-advantage": _of_scores(
        "Is one seat better than another?",
        _TRICKS,
        _from(simulate, scoring.seat_advantage),
        checks=[_fits],
        players=1,
    ),
    "match-length": _of_scores(
        "How long does a match last?",
        _TARGET,
        _from(matches, scoring.match_length),
        checks=[_fits],
        thrift=20,
    ),
    "card-values": _of_scores(
        "Which cards do you want to be dealt?",
        _TRICKS,
        _card_values,
        checks=[_all_fit],
        players=1,
        thrift=10,
    ),
    "passing-value": _of_scores(
        "What is a good pass worth?", _PASSING, _passing_value, thrift=5, **_PAIRED
    ),
    "measure": ChartKind(
        "What else did we ask?",
        "What does this measure show?",
        _ANY,
        _measure,
        _TABLES
        | dict.fromkeys(["measure", "per", "where", "by"], _as_it_is)
        | {"players": _option_values("players")},
        [_answerable],
        needs_choice=True,
    ),
    "what-if": ChartKind(
        "What else did we ask?",
        "What is this choice worth?",
        _TRICKS,
        _what_if,
        _TABLES | dict.fromkeys(_MAXIM_KEYS, _as_it_is) | {"players": _option_values("players")},
        [_testable],
        needs_choice=True,
    ),
    "ranking": _of_players(
        "Which strategy is the strongest?",
        _TRICKS,
        lambda request: rivals.ranking(_tournaments(request)),
        checks=[_rivals],
    ),
    "matchups": _of_players(
        "Who beats whom?",
        _TRICKS,
        lambda request: rivals.matchups(_tournaments(request)),
        checks=[_rivals],
    ),
    "sweep": _of_players(
        "What does a change make of it?",
        _ANY,
        _sweep,
        options=_LISTED | {"vary": _read_vary, "field": None, "matches": _read_matches},
        checks=[_grid],
        players=1,
        needs_choice=True,
    ),
    "luck": _of_players(
        "How much of a result is luck?",
        _TRICKS,
        _luck,
        checks=[_pair],
        players=2,
        fewest=FEWEST_DEALS,
    ),
}
