"""Deals a second through the public functions, and the time that a user waits."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

import sim
from tests.benchmarks import array_bots, bots
from tests.benchmarks.open_spiel_peer import NO_PASS, random_play

ROUNDS = 5


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _run(function, game, count, threads=1, **options):
    def work():
        function(game, count, seed=1, threads=threads, **options)
        return count

    return work


def _matches():
    return int(sim.matches("hearts", 200_000, seats="expert", seed=1, threads=1)["deals"].sum())


def _measuring(text, **asked):
    def work():
        sim.measure("hearts", text, deals=2 * 10**6, seats="expert", seed=1, threads=1, **asked)
        return 2 * 10**6

    return work


def _what_if(**asked):
    def work():
        sim.what_if("hearts", deals=2 * 10**6, seats="expert", seed=1, threads=1, **asked)
        return 2 * 10**6

    return work


def _table(players):
    work = _run(sim.summarize, "hearts", 2 * 10**6, seats="expert", rules={"players": players})
    return lambda: work() * (52 // players * players) / 52


def _comparison():
    sim.compare("hearts", "expert", "careful", deals=300_000, seed=1, threads=1)
    return 6 * 300_000


def _the_same_seatings():
    for order in ("aabb", "abab", "abba", "baab", "baba", "bbaa"):
        seats = [{"a": "expert", "b": "careful"}[each] for each in order]
        sim.summarize("hearts", 300_000, seats=seats, seed=1, threads=1)
    return 6 * 300_000


def _open_spiel():
    random_play(20_000)
    return 20_000


def _storing():
    with tempfile.TemporaryDirectory() as folder:
        sim.store("hearts", folder, deals=5 * 10**6, seats="random", seed=1, threads=1)
    return 5 * 10**6


PEER = "OpenSpiel evaluate_bots"
RANDOM = "summarize, Hearts, random, no pass"
EXPERT = "summarize, Hearts, expert"
LEARNED = "summarize, Hearts, learned"
CAREFUL = "summarize, Hearts, careful, no pass"
SEATINGS = "summarize, the six seatings of expert and careful"
_RANDOM_PLAY = {"seats": "random", "rules": NO_PASS}
_GUARDS = {
    "per": "seat",
    "where": 'cards("AS") in hand and QS not in hand',
    "by": "count(hand & SPADES)",
}
_ROUNDS = {"per": "trick", "by": ["led", "times_led"]}
_QUEEN = {"during": "pass", "when": "QS in hand", "choose": "QS", "instead": "~QS"}
# Each: what is measured, the work, and what its rate is compared with.
WORK = {
    PEER: (_open_spiel, PEER),
    RANDOM: (_run(sim.summarize, "hearts", 10**7, **_RANDOM_PLAY), PEER),
    "the same on two threads": (
        _run(sim.summarize, "hearts", 2 * 10**7, 2, **_RANDOM_PLAY),
        RANDOM,
    ),
    "simulate of the same, 10⁷ rows": (_run(sim.simulate, "hearts", 10**7, **_RANDOM_PLAY), PEER),
    "summarize, fekete-dama, careful": (
        _run(sim.summarize, "fekete-dama", 5 * 10**6, seats="careful"),
        PEER,
    ),
    "summarize, Find Queen, five players": (
        _run(sim.summarize, "find-queen", 10**7, rules={"players": 5}),
        PEER,
    ),
    CAREFUL: (_run(sim.summarize, "hearts", 5 * 10**6, seats="careful", rules=NO_PASS), PEER),
    **{
        f"the same with {bot.name}": (
            _run(sim.summarize, "hearts", deals, seats=bot, rules=NO_PASS),
            CAREFUL,
        )
        for bot, deals in bots.DEALS.items()
    },
    "the same with ducker as plain Python": (
        _run(sim.summarize, "hearts", 1000, seats=bots.python_ducker, rules=NO_PASS),
        CAREFUL,
    ),
    EXPERT: (_run(sim.summarize, "hearts", 2 * 10**6, seats="expert"), PEER),
    LEARNED: (_run(sim.summarize, "hearts", 300_000), PEER),
    "the same at five seats, with a house net": (
        _run(sim.summarize, "hearts", 100_000, rules={"players": 5}),
        PEER,
    ),
    "measure per seat, the same": (_measuring("QS in captured", **_GUARDS), EXPERT),
    "measure per trick, the same": (_measuring("trick in led", **_ROUNDS), EXPERT),
    "what_if of passing the queen, the same": (_what_if(**_QUEEN, by="pass_to"), EXPERT),
    "what_if at every decision, the same": (_what_if(choose="~beating", instead="beating"), EXPERT),
    **{
        f"summarize, the same at {players} seats, in deals of 52 cards": (_table(players), EXPERT)
        for players in (3, 5, 6)
    },
    "summarize, a trivial batch bot against three expert": (array_bots.batch_bot, PEER),
    "Env, 4,096 lanes against expert, episodes": (array_bots.episodes, PEER),
    "matches, Hearts, expert": (_matches, EXPERT),
    SEATINGS: (_the_same_seatings, PEER),
    "compare, the same seatings": (_comparison, SEATINGS),
    "store, Hearts, random": (_storing, PEER),
}


def rates(chosen=WORK):
    """The rounds take turns, so that a noisy spell hits a rate and its yardstick alike."""
    deals = {name: work() for name, (work, _) in chosen.items()}  # This also warms each up.
    rounds = [{n: deals[n] / seconds(w) for n, (w, _) in chosen.items()} for _ in range(ROUNDS)]
    for name, (_, yardstick) in chosen.items():
        ratios = sorted(each[name] / each[yardstick] for each in rounds)
        yield {
            "work": name,
            "deals a second": round(statistics.median(each[name] for each in rounds)),
            "ratio": statistics.median(ratios),
            "least": ratios[0],
            "most": ratios[-1],
            "to": yardstick,
        }


def bot_rates():
    own = {name: row for name, row in WORK.items() if row[1] == CAREFUL}
    return rates({CAREFUL: (WORK[CAREFUL][0], CAREFUL), **own})


def _command(words, **environment):
    command = [sys.executable, "-m", "sim", *words.split()]
    return lambda: subprocess.run(
        command, env=os.environ | environment, capture_output=True, check=True
    )


def first_uses():
    """In a new process, whose cache holds only the engine."""
    script = """
import sys, time, sim
from tests.benchmarks import bots
sim.simulate("hearts", 1000, seats=bots.warming)
for bot in bots.DEALS:
    start = time.perf_counter()
    sim.simulate("hearts", 1000, seats=bot)
    print(bot.name, time.perf_counter() - start)
"""
    with tempfile.TemporaryDirectory() as empty:
        space = os.environ | {"QUEENSIM_CACHE": empty}
        lines = subprocess.check_output([sys.executable, "-c", script], env=space, text=True)
    for name, took in map(str.split, lines.splitlines()):
        yield {"wait": f"the first use of {name}", "seconds": float(took)}


def waits():
    million, hand = "run hearts --deals 1e6", "Q32.A94.K752.J86"
    with tempfile.TemporaryDirectory() as empty:
        first = seconds(_command(million, QUEENSIM_CACHE=empty))
    yield {"wait": f"queensim {million}, first use", "seconds": first}
    yield from first_uses()
    warm = {
        f"queensim {million}": _command(million),
        "queensim --help": _command("--help"),
        "simulate, 1,000 deals": lambda: sim.simulate("hearts", 1000),
        "advise, 286 passes, all cores": lambda: sim.advise("hearts", hand, seed=1),
        "the same from a strong hand": lambda: sim.advise("hearts", "AK4.KQT3.AJ8.K97", seed=1),
    }
    for name, work in warm.items():
        work()
        yield {"wait": name, "seconds": statistics.median(seconds(work) for _ in range(ROUNDS))}
    _command("review hearts careful --deals 4")()
    review = "review hearts careful --deals 200 --seed 1 --threads 2"
    yield {"wait": f"queensim {review}", "seconds": seconds(_command(review))}
