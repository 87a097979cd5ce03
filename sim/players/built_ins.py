"""The built-in players. Each is imported when it is first named."""

import importlib

from sim.strategies.strategy import Strategy, code_of

DEFAULT = "expert"
_HOMES = {
    "random": "baselines",
    "lowest": "baselines",
    "highest": "baselines",
    "careful": "careful",
    "expert": "expert",
    "search": "search.player",
    "learned": "learned.player",
    "learned-search": "learned.player",
}
BUILT_IN_NAMES = tuple(_HOMES)
# Users may have given the later names to strategies of their own, which then go first.
RESERVED_NAMES = BUILT_IN_NAMES[: BUILT_IN_NAMES.index("learned")]


def built_in_named(name: str) -> Strategy:
    home = importlib.import_module(f"sim.players.{_HOMES[name]}")
    return getattr(home, name.replace("-", "_"))


def newest_versions() -> dict[str, int]:
    """Of the players that have several."""
    earlier = {name: code_of(built_in_named(name)).earlier for name in BUILT_IN_NAMES}
    return {name: len(codes) + 1 for name, codes in earlier.items() if codes}
