"""Seeded calls whose cards, frames and estimates may never change. Intervals may."""

import functools
import hashlib
import itertools
from pathlib import Path

import sim
from sim.kit import named
from sim.strategies.strategy import as_of

GAMES = ["fekete-macska", "fekete-dama", "pikk-dama", "pikk-dama-trump"]
BOTS = Path(__file__).with_name("bots.py")
EXPERT = "expert:version=1"
MIXED = ["careful", "random", f"{EXPERT},mistakes=0.1", "lowest"]
ADVISED = {"player": EXPERT, "opponents": EXPERT}
HOUSE = {"card_points": {"JD": -10}, "moon": "flip", "pass_cards": 4, "queen_breaks_hearts": True}
HAND = "Q32.A94.K752.J86"
GIVEN = ["0: QS spades=3", "2: hearts>=5"]
_INTERVALS = ["se", "low", "high", "p_value", "p_holm", "verdict", "wins", "losses"]
_INTERVALS += ["estimate_low", "estimate_high", "could_be_best"]


def _call(function, *arguments, **options):
    return functools.partial(function, *arguments, seed=2026, **options)


def _part(name, call):
    return lambda: getattr(call(), name)


def as_released(text):
    """The strategy, with every built-in player that it is or asks in version 1."""
    return as_of(named(text), {})


def _users_plays(name):
    seats = [as_released(f"{BOTS}:{name}"), *MIXED[1:]]
    return _call(sim.plays, "hearts", 12, seats=seats)()


CALLS = {
    f"{player.partition(':')[0]} in {game}": _call(sim.simulate, game, 600, seats=player)
    for game, player in itertools.product(GAMES, ["random", "lowest", "highest", "careful", EXPERT])
}
CALLS |= {
    f"search in {game}": _call(
        sim.plays, game, 1, seats=["search:version=1,worlds=64", *[EXPERT] * 3]
    )
    for game in GAMES
}
CALLS |= {f"matches of {game}": _call(sim.matches, game, 70, seats=MIXED) for game in GAMES}
CALLS |= {
    f"a user's {name}": functools.partial(_users_plays, name)
    for name in ("on_vectors", "branching", "looping", "in_python")
}
CALLS |= {
    "house rules": _call(sim.simulate, "hearts", 600, seats=MIXED, rules=HOUSE),
    "far deals": _call(sim.plays, "hearts", 5, first=10**11, seats=MIXED),
    "given cards": _call(sim.plays, "hearts", 40, seats=MIXED, given=GIVEN),
    "a given hand": _call(sim.simulate, "hearts", 600, seats=MIXED, given={1: HAND}),
    "summary": _call(sim.summarize, "hearts", 600, seats=MIXED),
    "find-queen": _call(sim.simulate, "find-queen", 600),
    "find-queen for five": _call(sim.summarize, "find-queen", 600, rules={"players": 5}),
    "exact": functools.partial(sim.exact, "find-queen"),
    "advice on a pass": _call(sim.advise, "hearts", HAND, **ADVISED, worlds=64),
    "advice on a card": _call(
        sim.advise, "hearts", HAND, passing="none", played="2C KC", **ADVISED, worlds=256
    ),
    "compare": _part("measures", _call(sim.compare, "hearts", "careful", EXPERT, deals=400)),
    "compare in a field": _part(
        "measures", _call(sim.compare, "hearts", "careful", "lowest", "random", matches=20)
    ),
    "tournament": _part("matrix", _call(sim.tournament, "hearts", MIXED, deals=200)),
    "sweep": _part("frame", _call(sim.sweep, "hearts", {"risk": [0, 9]}, "careful", deals=200)),
    "sweep of rules": _part(
        "frame", _call(sim.sweep, "hearts", {"moon": ["others", "flip"]}, "careful", deals=200)
    ),
    "luck": _part("shares", _call(sim.luck, "hearts", "careful", "random", deals=200)),
}


def _plain(label):
    return label.replace("version=1,", "") if isinstance(label, str) else label


def fingerprint(frame):
    """Its labels, and a hash of its numbers."""
    frame = frame.rename(index=_plain, columns=_plain)
    kept = frame.drop(columns=_INTERVALS, errors="ignore")
    text = kept.to_csv(float_format="%.9g", lineterminator="\n")
    return {
        "columns": " ".join(frame.columns),
        "whole numbers": " ".join(str(kind) for kind in frame.dtypes if "int" in str(kind).lower()),
        "sha256": hashlib.sha256(text.encode()).hexdigest()[:16],
    }
