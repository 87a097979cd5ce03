"""How fast and how well the learned players play, and what training achieves in minutes."""

import statistics
import time

import sim
from sim.games.presets import TRICK_GAMES
from sim.players.built_ins import BUILT_IN_NAMES
from tests.benchmarks.open_spiel_peer import NO_PASS, random_play
from tests.benchmarks.strength import SEED, row_of
from tests.strategies.tables import shuffled, table_after


def _rate(work, deals):
    start = time.process_time()
    work(deals)
    return deals / (time.process_time() - start)


def speed(rounds=5):
    """On one thread. OpenSpiel plays without a pass."""
    for name, rules in (("no pass", NO_PASS), ("the pass cycle", None)):

        def ours(deals, rules=rules):
            sim.summarize("hearts", deals, seats="learned", rules=rules, seed=SEED, threads=1)

        ours(100)
        rates = [(_rate(ours, 30_000), _rate(random_play, 10_000)) for _ in range(rounds)]
        ratios = sorted(own / theirs for own, theirs in rates)
        yield {
            "four learned, Hearts": name,
            "deals a second": round(statistics.median(own for own, _ in rates)),
            "times OpenSpiel": statistics.median(ratios),
            **{"least": ratios[0], "most": ratios[-1]},
        }


def over_search(deals=1000, rival="search"):
    for game in TRICK_GAMES:
        for b, size in (("expert", 20_000), (rival, deals)):
            found = sim.compare(game, "learned", b, deals=size, seed=SEED)
            yield row_of(game, "learned", b, found)


def milliseconds(player, deals=8):
    """Of the processor, for a decision with more than one legal card, through `Table.suggest`."""
    seconds = []
    for seed in [*range(deals)] * 2:  # The first time round warms it up.
        table, _ = table_after("hearts", shuffled(seed), 0, player="learned")
        while table.to_move is not None:
            start, card = time.process_time(), table.suggest(player)
            seconds += [time.process_time() - start] * (len(table.legal()) > 1)
            table.play(card)
    return 1000 * statistics.mean(seconds[len(seconds) // 2 :])


def searching(deals=2000):
    found = sim.compare("hearts", "learned-search", "learned", deals=deals, seed=SEED)
    row = row_of("hearts", "learned-search", "learned", found)
    yield row | {"ms a decision": milliseconds("learned-search")}


def house_rules(**size):
    for rules in ({"trick_points": -5}, {"players": 3}):
        trained = sim.train("hearts", rules=rules, seed=SEED, **(size or {"minutes": 3}))
        careful = sim.compare(
            "hearts", trained.strategy, "careful", rules=rules, deals=5000, seed=1
        )
        for b, found in (("expert", trained.confirmation), ("careful", careful)):
            yield row_of(f"hearts {rules}", f"{trained.attrs['deals']:,} deals", b, found)


def best_responses(players=BUILT_IN_NAMES, **size):
    """One seat's lead over the table's mean. Against a search, few deals fit in the time."""
    for b in players:
        found = sim.train("hearts", against=b, seed=SEED, **(size or {"minutes": 3}))
        yield row_of("hearts", f"{found.attrs['deals']:,} deals", b, found.confirmation)
