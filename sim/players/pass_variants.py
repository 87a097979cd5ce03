"""A strategy with its pass changed and its play untouched, for the paired experiments."""

import dataclasses
from collections.abc import Callable

from sim.common.errors import SimError
from sim.compiler.graph import Value
from sim.engine.cards import QS, SPADES, Cards, prefer, some, where
from sim.engine.tricks.scoring import game_of
from sim.games.rules import TrickRules
from sim.players.baselines import any_card
from sim.strategies.backends.fingerprint import version_of
from sim.strategies.backends.select import PER_DEAL, speeds_of
from sim.strategies.strategy import Choice, Strategy, code_of, settings_of
from sim.strategies.view import View, moment_of

Pass = Callable[[View], Cards]


class _WithoutSpades(View):
    """Hiding the queen alone would let a strategy pass away her guards."""

    @property
    def legal(self) -> Cards:
        return prefer(super().legal - QS, ~SPADES)


def _pass_queen(view: View, usual: Pass) -> Cards:
    return where(some(view.legal & QS), QS, usual(view))


def _keep_queen(view: View, usual: Pass) -> Cards:
    choice, instead = usual(view), usual(_WithoutSpades(*moment_of(view)))
    return where(some(choice & QS), instead, choice)


def _with_pass(player: Strategy, words: str, passes: Choice) -> Strategy:
    code = dataclasses.replace(code_of(player), passes=passes, lender=None)
    return Strategy(f"{player.name} {words}", code, settings_of(player))


def _around_pass(player: Strategy, words: str, rule: Callable[[View, Pass], Cards]) -> Strategy:
    code = code_of(player)
    usual = code.passes

    def passes(view: View, **values: Value) -> Cards:
        return rule(view, lambda seen: usual(seen, **code.arguments(usual, values)))

    passes.__name__ = f"pass of {version_of(player)}"  # So that an edit of `usual` is noticed.
    return _with_pass(player, words, passes)


def queen_variants(player: Strategy, rules: TrickRules) -> tuple[Strategy, Strategy]:
    """One always passes Q♠. The other never does, and gives a card of another suit instead."""
    if speeds_of(player, game_of(rules))["pass"].name == PER_DEAL:
        raise SimError(
            f"The pass of {player.name} is compiled deal by deal, so Q♠ cannot be forced into or "
            "out of it. Write it with `where` instead of `if`, or chart another strategy."
        )
    return (
        _around_pass(player, "passing Q♠", _pass_queen),
        _around_pass(player, "keeping Q♠", _keep_queen),
    )


def random_passer(player: Strategy) -> Strategy:
    return _with_pass(player, "passing at random", any_card)
