"""The kinds of chart that an experiment can name: what each needs, and how it is made."""

import functools
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pandas import DataFrame

from sim.charts import card_values, find_queen, passing, queen, rivals, scoring, tuning
from sim.charts.chart import Chart
from sim.charts.estimates import estimates
from sim.charts.words import message
from sim.common.errors import SimError, shown
from sim.common.inputs import Attrs, read_count, true_or_false
from sim.games.in_words import changed_options
from sim.games.pile import MOST_DECKS, FindQueenRules
from sim.games.presets import ALIASES, FIND_QUEEN, read_rules
from sim.games.rules import TrickRules
from sim.players.about import identity_of
from sim.report.experiments.request import Request
from sim.runs.job import make_job
from sim.runs.setup import read_setup
from sim.runs.simulate import matches, summarize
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

MOST_IN_A_FRAME = 5_000_000  # A larger run is counted in constant memory, where a chart can.
_FEWEST_PAIRED = 200  # A seat has the queen in a quarter of the deals, and must have her in some.


@dataclass(frozen=True)
class Games:
    """Which games a chart can show."""

    words: str
    suits: Callable[[Any], bool]
    names: Callable[[str], bool] = lambda game: game != FIND_QUEEN


@dataclass(frozen=True)
class ChartKind:
    section: str
    make: Callable[[Request], Chart]
    games: Games
    options: Mapping[str, Any]  # Its own keys, with a reader for those that need one.
    check: Callable[[Request], None] = lambda _: None  # It refuses before anything is played.
    players: int | None = None  # How many of the experiment's strategies it takes; None for all.
    thrift: int = 1  # It plays the experiment's deals divided by this.
    fewest: int = 1  # Deals.
    unit: str = "deals"
    defaults: Mapping[str, Any] = field(default_factory=dict)
    needs_choice: bool = False  # It is made only when a file names it.
    by_game: bool = True  # It is drawn once for each game.
    whole: bool = False  # It needs the whole frame of the shared run.
    hands: bool = False  # And the cards that each seat held.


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


def _solvable(request: Request) -> None:
    for rules, _ in request.cases():
        solver(rules, "eliminated")


def _not_random_alone(request: Request) -> None:
    if all(player.name == "random" for _, seats in request.cases() for player in seats or ()):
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
        raise SimError(f"This chart takes two strategies, not {len(request.strategies) or 1}.")


def _grid(request: Request) -> None:
    if "vary" not in request.options:
        raise SimError("A sweep needs values to try, as in vary = { mistakes = [0, 0.1, 0.2] }.")
    if len(request.rule_sets) > 1 or len(request.strategies) > 1:
        raise SimError('A sweep shows one game and one strategy, as in games = "hearts".')
    rules = request.rule_sets[0]
    player = request.players_of(rules)[0] if isinstance(rules, TrickRules) else None
    baseline = make_job(rules.game, seats=player, rules=rules.options(), seed=0, unit=request.unit)
    grid = read_grid(request.options["vary"], rules, player)
    tuning.check_size(grid.kind, grid.points)
    if grid.kind == "params" and player:
        check_parameters_act(player, grid.names, baseline.game)
        points: list[Any] = [str(player.with_params(**point)) for point in grid.points]
    elif "field" in request.options:
        raise SimError("A sweep of rules has no field. Leave it out.")
    else:
        points = [job.rules for job in variants(baseline, changed_options(rules), grid)]
    if len(set(points)) < len(points):
        raise SimError("vary gives a value twice.")


def _sweep(request: Request) -> Chart:
    ((rules, seats),), options = request.cases(), request.options
    players = (seats[0], options.get("field")) if seats else ()
    return tuning.sweep(request.call(sweep, rules, options["vary"], *players))


def _counted(request: Request) -> Iterator[DataFrame]:
    return request.frames() if request.deals <= MOST_IN_A_FRAME else request.of(summarize)


def _captures(request: Request) -> Chart:
    small = request.deals <= MOST_IN_A_FRAME
    frames = request.frames() if small else request.of(measure, **queen.HOLDERS)
    return queen.captures(frames, **request.asked)


def _measured(request: Request) -> Attrs:
    if "measure" not in (asked := request.asked):
        raise SimError('This chart needs a measure, as in measure = "QS in captured".')
    return {"measures": asked.pop("measure"), "per": "deal"} | asked


def _answerable(request: Request) -> None:
    for rules, _ in request.cases():
        read_setup(rules.game, rules=rules.options(), **_measured(request))


def _testable(request: Request) -> None:
    if "choose" not in request.options:
        raise SimError('This chart needs the cards to choose among, as in choose = "~QS".')
    for rules, _ in request.cases():
        read_what_if(rules.game, rules=rules.options(), **request.asked)


def _what_ifs(request: Request, *maxims: Attrs) -> Iterator[Any]:
    """The tables of each run. The tested seat moves round, unless the file fills the seats."""
    seat = 0 if "seats" in request.options else None
    return zip(*(request.of(what_if, **maxim, seat=seat) for maxim in maxims), strict=True)


def _tournaments(request: Request) -> list[Any]:
    return [request.call(tournament, rules, request.strategies) for rules in request.rule_sets]


def _varies_in_length(rules: TrickRules) -> bool:
    return rules.target is not None or (rules.ties != "share" and rules.match_deals is not None)


_PILE = Games(FIND_QUEEN, lambda rules: isinstance(rules, FindQueenRules), FIND_QUEEN.__eq__)
_TRICKS = Games("a trick game", lambda _: True)
_PASSING = Games("a trick game with a pass", lambda rules: rules.has_pass)
_TARGET = Games("a trick game whose matches vary in length (the rule target)", _varies_in_length)
_HEARTS = Games("Hearts with a pass", lambda rules: rules.has_pass, ALIASES["hearts"].__eq__)
_ANY = Games("a game", lambda _: True, lambda _: True)

_SIZED = {"players": _option_values("players")}
_LISTED: dict[str, Any] = {"strategies": None}
_TABLES = _LISTED | {"seats": None}
_CAPTURE_KEYS = {
    "by": queen.read_splits,
    "without_moons": lambda v: true_or_false(v, "without_moons"),
}
_MAXIM_KEYS = "during when choose instead by measures seat relative totals deals_played"
_SWEEP_KEYS = {"vary": _read_vary, "field": None, "matches": lambda v: read_count(v, "matches")}
_ALL_SIZES = {"players": (2, 3, 4, 5)}
_BOTH_READINGS = _ALL_SIZES | {"revivals": ("last-returns", "both-return")}
_PAIRED: dict[str, Any] = {"players": 1, "fewest": _FEWEST_PAIRED}

_of_tricks = functools.partial(ChartKind, games=_TRICKS, options=_TABLES)
_of_pile = functools.partial(
    ChartKind,
    message("What happens in Find Queen?"),
    games=_PILE,
    options=_SIZED | {"revivals": _option_values("revival")},
)
_of_queen = functools.partial(
    _of_tricks, message("What becomes of the queen of spades?"), check=_not_random_alone
)
_of_scores = functools.partial(_of_tricks, message("What decides a score?"))
_of_players = functools.partial(_of_tricks, message("Who plays best?"), options=_LISTED, thrift=20)
_own = functools.partial(
    _of_tricks, message("What else did we ask?"), needs_choice=True, by_game=False
)

KINDS = {
    "elimination": _of_pile(lambda r: find_queen.elimination(_counted(r)), defaults=_BOTH_READINGS),
    "revival": _of_pile(lambda r: find_queen.revival(_counted(r)), defaults=_BOTH_READINGS),
    "game-length": _of_pile(
        lambda r: find_queen.game_length(r.frames()), whole=True, defaults=_ALL_SIZES
    ),
    "convergence": _of_pile(
        lambda r: find_queen.convergence(r.frames()), whole=True, check=_solvable
    ),
    "queen-capture": _of_queen(_captures, options=_TABLES | _CAPTURE_KEYS),
    "queen-passing": _of_queen(
        lambda r: passing.queen_what_ifs(table for (table,) in _what_ifs(r, passing.QUEEN_PASS)),
        games=_PASSING,
        **_PAIRED,
    ),
    "guards": _of_queen(
        lambda r: queen.guards(r.frames()), players=1, needs_choice=True, whole=True, hands=True
    ),
    "queen-timing": _of_queen(lambda r: queen.queen_timing(r.frames()), whole=True),
    "scores": _of_scores(lambda r: scoring.scores(r.frames()), players=1, whole=True),
    "moons": _of_scores(lambda r: scoring.moons(_counted(r)), by_game=False),
    "seat-advantage": _of_scores(
        lambda r: scoring.seat_advantage(r.frames()), players=1, whole=True
    ),
    "match-length": _of_scores(
        lambda r: scoring.match_length(r.of(matches)),
        games=_TARGET,
        unit="matches",
        thrift=20,
        whole=True,
    ),
    "card-values": _of_scores(
        lambda r: card_values.of_hands(r.frames()), players=1, whole=True, hands=True
    ),
    "passing-value": _of_scores(
        lambda r: passing.passing_what_ifs(_what_ifs(r, *passing.RANDOM_PASSES)),
        games=_PASSING,
        thrift=5,
        **_PAIRED,
    ),
    "maxims": _of_scores(
        lambda r: passing.maxims(_what_ifs(r, *passing.MAXIMS.values())),
        games=_HEARTS,
        thrift=5,
        needs_choice=True,
        **_PAIRED,
    ),
    "measure": _own(
        lambda r: estimates(r.of(measure, **_measured(r))),
        games=_ANY,
        options=_TABLES | _SIZED | dict.fromkeys(["measure", "per", "where", "by"]),
        check=_answerable,
    ),
    "what-if": _own(
        lambda r: estimates(r.of(what_if, **r.asked)),
        options=_TABLES | _SIZED | dict.fromkeys(_MAXIM_KEYS.split()),
        check=_testable,
    ),
    "ranking": _of_players(lambda r: rivals.ranking(_tournaments(r)), check=_rivals),
    "matchups": _of_players(lambda r: rivals.matchups(_tournaments(r)), check=_rivals),
    "sweep": _of_players(
        _sweep, games=_ANY, options=_LISTED | _SWEEP_KEYS, check=_grid, players=1, needs_choice=True
    ),
    "luck": _of_players(
        lambda r: rivals.luck([r.call(luck, rules, *r.strategies) for rules in r.rule_sets]),
        check=_pair,
        players=2,
        fewest=FEWEST_DEALS,
    ),
}
