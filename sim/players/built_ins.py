"""The built-in players. Each is imported when it is first named."""

import importlib

from sim.strategies.strategy import Strategy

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


def built_in_named(name: str) -> Strategy:
    home = importlib.import_module(f"sim.players.{_HOMES[name]}")
    return getattr(home, name.replace("-", "_"))
