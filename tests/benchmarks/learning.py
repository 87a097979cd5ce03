"""How fast and how well the learned players play, and what training achieves in minutes."""

import statistics
import time

import sim
from sim.games.presets import TRICK_GAMES
from sim.players.built_ins import BUILT_IN_NAMES
from tests.benchmarks.speed import seconds
from tests.benchmarks.strength import SEED, row_of
from tests.strategies.tables import shuffled, table_after
from tests.tools.nets import TEACHERS


def on_a_worker(deals=600_000, rounds=5):
    """One thread here, and one in a Dask worker's own process, which has its own `malloc`."""
    from distributed import LocalCluster

    def run(**where):
        return seconds(lambda: sim.summarize("hearts", deals, seed=SEED, **where))

    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        _warming, *ratios = (run(threads=1) / run(scheduler=cluster) for _ in range(1 + rounds))
    yield {"worker to local": statistics.median(ratios), "least": min(ratios), "most": max(ratios)}


def strength():
    for game in TRICK_GAMES:
        for name, rival in {"expert": "expert", "teacher": TEACHERS / f"{game}.npz"}.items():
            yield row_of(game, "learned", name, sim.compare(game, "learned", rival, seed=SEED))


def _house_rules(game):
    """Points that cost in Hearts have the other sign in the games where a high score wins."""
    sign = 1 if game == "fekete-macska" else -1
    jack = {"card_points.JD": -10 * sign}
    maria = (
        {} if game.endswith("trump") else {"card_points.AS": 7 * sign, "card_points.KS": 10 * sign}
    )
    moon = {"moon": "none" if game.startswith("fekete") else "others"}
    passes = {"passing": "right", "pass_cards": 2}
    variants = {f"{seats} seats": {"players": seats} for seats in (3, 5, 6)}
    variants |= {"jack": jack, "Black Maria": maria, "other moon": moon, "other pass": passes}
    together = jack | maria | moon | passes
    variants |= {f"all four, {seats} seats": together | {"players": seats} for seats in (3, 4, 6)}
    return {name: rules for name, rules in variants.items() if rules}


def at_other_tables(deals=10_000):
    for game in TRICK_GAMES:
        for name, rules in _house_rules(game).items():
            found = sim.compare(game, "learned", "expert", rules=rules, deals=deals, seed=SEED)
            yield row_of(f"{game}, {name}", "learned", "expert", found)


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
    found = sim.compare(
        "hearts", "learned-search", TEACHERS / "fekete-macska.npz", deals=deals, seed=SEED
    )
    row = row_of("hearts", "learned-search", "teacher", found)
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
