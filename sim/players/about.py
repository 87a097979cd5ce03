"""What there is to say about a strategy: its speed, and the record that results keep of it."""

from collections.abc import Hashable

from sim.common.inputs import Attrs, Options
from sim.compiler.graph import NotBranchFree, oracle
from sim.engine.tricks.scoring import game_of
from sim.games.presets import read_trick_rules
from sim.games.rules import TrickRules
from sim.players.loading import read_strategy
from sim.strategies import observation
from sim.strategies.backends.fingerprint import fingerprint_of, version_of
from sim.strategies.backends.select import speeds_of
from sim.strategies.strategy import Strategy, code_of, values_of


def named(text: str, /) -> Strategy:
    """Return the strategy that `text` names, so that you can call it or vary it.

    The text is a name, "FILE.py:NAME" or a trained net's file, and may end in parameters.

    >>> named("careful:risk=5")
    <Strategy careful:risk=5>
    """
    player = read_strategy(text)
    if oracle.get() and not code_of(player).built_in:  # No fingerprint would see an edit to it.
        raise NotBranchFree("names a strategy of yours", "Call `named` outside the function.")
    return player


def explain(strategy: Strategy | str, game: str = "hearts", *, rules: Options = None) -> str:
    """Return a text that says at which speed a strategy runs, and why.

    - `strategy`: the strategy or its name. It is compiled if it has not been yet.
    - `game`, `rules`: the trick game that it is to play, and changes to its options.

    >>> print(explain("lowest"))
    play: vector, because it has no branch that differs from deal to deal.
    pass: vector, because it has no branch that differs from deal to deal.
    """
    player = read_strategy(strategy)
    speeds = speeds_of(player, game_of(read_trick_rules(game, rules, purpose="A strategy")))
    lender = code_of(player).lender
    borrowed = f" It passes as {lender} does." if lender else ""
    return "\n".join(
        f"{part}: {speed.name}, because {speed.reason}." + (borrowed if part == "pass" else "")
        for part, speed in speeds.items()
    )


def attrs_of(player: Strategy, rules: TrickRules) -> Attrs:
    """What results keep of a strategy, as plain data."""
    values = values_of(player, rules.game)
    record: Attrs = {"name": player.name, "version": version_of(player), "params": values}
    record |= {"observation": observation.VERSION} if code_of(player).batched else {}
    lender = code_of(player).lender
    return record | ({"passes": lender} if rules.has_pass and lender else {})


def identity_of(player: Strategy, rules: TrickRules) -> Hashable:
    """Equal for two strategies only if they play alike."""
    seen = code_of(player).built_in or fingerprint_of(player).whole
    return repr(attrs_of(player, rules)), None if seen else code_of(player).own_functions
