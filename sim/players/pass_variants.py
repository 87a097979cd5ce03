"""A strategy with its pass changed and its play untouched, for the paired experiments."""

import dataclasses
from collections.abc import Callable
from typing import cast

import numpy as np

from sim.compiler.record import Array
from sim.engine.cards import QS, SPADES, Cards, prefer
from sim.games.cards import DECK
from sim.players.baselines import any_card
from sim.strategies.batch_view import Views, flags_of
from sim.strategies.strategy import Choice, Strategy, code_of
from sim.strategies.view import View

_QUEEN = DECK.index("QS")


def _with_pass(
    player: Strategy, words: str, passes: Choice, in_batches: Callable[[Views], Array] | None = None
) -> Strategy:
    code = code_of(player)
    if in_batches and code.passes in code.batched:
        passes = cast(Choice, in_batches)
        code = dataclasses.replace(code, batched=(code.play, passes))
    code = dataclasses.replace(code, passes=passes, lender=None)
    return dataclasses.replace(player, name=f"{player.name} {words}", _code=code)


def queen_variants(player: Strategy) -> tuple[Strategy, Strategy]:
    """One always passes Q♠. The other never does, and gives a card of another suit instead."""

    def pass_her(view: View) -> Cards:
        return QS if QS in view.legal else player(view)

    def keep_her(view: View) -> Cards:
        choice = player(view)
        if QS not in choice:
            return choice
        # Hiding the queen alone would let a strategy pass away her guards.
        return player(view, among=prefer(view.legal - QS, ~SPADES))

    def all_pass_her(views: Views) -> Array:
        return np.where(views.legal[:, _QUEEN], _QUEEN, player(views))

    def all_keep_her(views: Views) -> Array:
        choice, others = player(views), views.legal & flags_of(~SPADES)
        allowed = np.where(others.any(axis=1, keepdims=True), others, flags_of(~QS))
        return np.where(choice == _QUEEN, player(views, among=allowed), choice)

    return (
        _with_pass(player, "passing Q♠", pass_her, all_pass_her),
        _with_pass(player, "keeping Q♠", keep_her, all_keep_her),
    )


def random_passer(player: Strategy) -> Strategy:
    return _with_pass(player, "passing at random", any_card)
