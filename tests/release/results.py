"""Seeded calls, whose results `signature.json` pins. Intervals are left out.

A seed's cards never change. A commit that changes a player or a result on purpose writes the file
anew, with `python -m tests.release`, and says why.
"""

import functools
import hashlib
import itertools
from pathlib import Path

import sim

GAMES = ["fekete-macska", "fekete-dama", "pikk-dama", "pikk-dama-trump"]
BOTS = Path(__file__).with_name("bots.py")
MIXED = ["careful", "random", "expert:mistakes=0.1", "lowest"]
ADVISED = {"player": "expert", "opponents": "expert", "relative": False}
HOUSE = {"card_points": {"JD": -10}, "moon": "flip", "pass_cards": 4, "queen_breaks_hearts": True}
HAND = "Q32.A94.K752.J86"
GIVEN = ["0: QS spades=3", "2: hearts>=5"]
_INTERVALS = ["se", "low", "high", "p_value", "p_holm", "verdict", "wins", "losses"]
_INTERVALS += ["estimate_low", "estimate_high", "could_be_best"]


def _call(function, *arguments, **options):
    return functools.partial(function, *arguments, seed=2026, **options)


def _part(name, call):
    return lambda: getattr(call(), name)


def _users_plays(name):
    seats = [f"{BOTS}:{name}", *MIXED[1:]]
    return _call(sim.plays, "hearts", 12, seats=seats)()


CALLS = {
    f"{player} in {game}": _call(sim.simulate, game, 600, seats=player)
    for game, player in itertools.product(
        GAMES, ["random", "lowest", "highest", "careful", "expert"]
    )
}
CALLS |= {
    f"search in {game}": _call(sim.plays, game, 1, seats=["search:worlds=64", *["expert"] * 3])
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
    "compare": _part("measures", _call(sim.compare, "hearts", "careful", "expert", deals=400)),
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


def fingerprint(frame):
    """A hash of its labels and numbers."""
    kept = frame.drop(columns=_INTERVALS, errors="ignore")
    text = kept.to_csv(float_format="%.9g", lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()[:16]
