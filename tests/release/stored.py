"""The calls that made a release's stored runs."""

from tests.release.results import BOTS, GIVEN, HOUSE

MIXED = ["careful", "random", "expert:mistakes=0.1", "lowest"]
USERS = [f"{BOTS}:{name}" for name in ("on_vectors:late=7", "branching", "looping", "in_python")]
RUNS = {
    "built-in": {"game": "hearts", "deals": 9, "seats": MIXED, "rules": HOUSE, "given": GIVEN},
    "matches": {"game": "hearts", "matches": 3, "seats": MIXED},
    "find-queen": {"game": "find-queen", "deals": 9, "rules": {"players": 3}},
    "users": {"game": "hearts", "deals": 6, "seats": USERS},
}
