"""How well the built-in players play, on duplicate deals."""

import itertools
import multiprocessing
import statistics
from unittest import mock

from scipy import stats

import sim
from sim.games.presets import TRICK_GAMES
from sim.kit import named
from sim.strategies.strategy import built_in, code_of, values_of
from tests.benchmarks.open_spiel_peer import NO_PASS, against_ismcts

SEED = 2026
# Each with its field, its worlds, and the matches to play.
SEARCHES = [("search", "expert", 128, 200), ("learned-search", "learned", 192, 200)]


def row_of(game, a, b, found):
    return {"game": game, "a": a, "b": b} | {
        name: getattr(found, name) for name in ("advantage", "se", "low", "high", "deals")
    }


def expert():
    seats = ["expert", "random", "random", "random"]
    taken = sim.summarize("hearts", 10**7, seats=seats, rules=NO_PASS, seed=SEED).loc["score_0"]
    print(f"Against random, expert takes {taken.estimate:.3f} ± {taken.high - taken.estimate:.3f}")
    for game in TRICK_GAMES:
        yield row_of(game, "expert", "careful", sim.compare(game, "expert", "careful", seed=SEED))


def search(deals=400):
    for game, a in itertools.product(
        TRICK_GAMES, ("search:worlds=16", "search:worlds=128", "search")
    ):
        yield row_of(game, a, "expert", sim.compare(game, a, "expert", deals=deals, seed=SEED))


def _six_seatings(task):
    strategy, deal = task
    plays = sim.plays("hearts", first=deal, seats="lowest", rules=NO_PASS, seed=SEED, threads=1)
    hands = [list(plays.card[plays.dealt_to == seat]) for seat in range(4)]
    pairs = enumerate(itertools.combinations(range(4), 2))
    return [against_ismcts(strategy, hands, ours, 6 * deal + at) for at, ours in pairs]


def _warm_up(strategy):
    sim.simulate("hearts", 2, seats=strategy, rules=NO_PASS, threads=1)


def ismcts(deals=500, strategy="search"):
    """The unit is the deal with its six seatings. Times are the processor's, on one thread."""
    with multiprocessing.get_context("spawn").Pool(None, _warm_up, (strategy,)) as pool:
        played = pool.map(_six_seatings, [(strategy, deal) for deal in range(deals)], 1)
    means = [statistics.mean(each.advantage for each in deal) for deal in played]
    ours, theirs = (
        1000 * statistics.mean(t for deal in played for each in deal for t in each[at])
        for at in (1, 2)
    )
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    yield {
        **{"a": strategy, "b": "ISMCTS", "advantage": statistics.mean(means)},
        **{"se": float(stats.sem(means)), "low": float(low), "high": float(high), "deals": deals},
        **{"ms a decision": ours, "theirs": theirs, "share of their time": ours / theirs},
    }


def blind_twin(name, **params):
    """That search, with the same random numbers, but told of no match. Play it on one thread."""
    player = named(name).with_params(**params)
    code, values = code_of(player), values_of(player, "fekete-macska")

    def play(view):
        with mock.patch("sim.players.search.player.standing_of", return_value=None):
            return code.play(view, **code.arguments(code.play, values))

    return built_in(f"blind-{name}", 1, play, play, compiled=False)


def to_the_score(searches=SEARCHES, totals=(70, 75, 80, 85)):
    """Each twin plays every seat against three of the player that its rollouts assume."""
    for name, field, worlds, matches in searches:
        a, b = f"{name}:worlds={worlds}", blind_twin(name, worlds=worlds)
        run = {"matches": matches, "totals": totals, "seed": SEED, "threads": 1}
        found = sim.compare("hearts", a, b, field, **run)
        yield row_of("hearts", a, str(b), found) | {"deals": None, "matches": matches}
