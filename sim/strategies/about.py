"""What there is to say about a strategy: its speed, and the record that results keep of it."""

from collections.abc import Hashable, Mapping
from typing import Any

from sim.engine.scoring import game_of
from sim.games.presets import read_trick_rules
from sim.games.rules import TrickRules
from sim.strategies.catalog import read_strategy
from sim.strategies.reading import reading_of, version_of
from sim.strategies.speeds import speeds_of
from sim.strategies.strategy import Strategy, values_of


def named(text: str, /) -> Strategy:
    """The strategy that a text names, such as `named("careful:risk=5")`."""
    return read_strategy(text)


def explain(
    strategy: Strategy | str, game: str = "hearts", *, rules: Mapping[str, Any] | None = None
) -> str:
    """Which of the three speeds a strategy gets in this game, and why. Compiles it if need be."""
    player = read_strategy(strategy)
    speeds = speeds_of(player, game_of(read_trick_rules(game, rules, purpose="A strategy")))
    borrowed = "" if player._passes else " It passes as careful does."
    return "\n".join(
        f"{part}: {speed.name}, because {speed.reason}." + (borrowed if part == "pass" else "")
        for part, speed in speeds.items()
    )


def describe(player: Strategy, rules: TrickRules) -> dict[str, Any]:
    """The record that results keep of a strategy, as plain data."""
    values = values_of(player, rules.game)
    record = {"name": player.name, "version": version_of(player), "params": values}
    return record | ({"passes": "careful"} if rules.has_pass and not player._passes else {})


def identity_of(player: Strategy, rules: TrickRules) -> Hashable:
    """Equal for two strategies only if they play alike."""
    seen = player._version or reading_of(player).whole
    return repr(describe(player, rules)), None if seen else (player._play, player._passes)
