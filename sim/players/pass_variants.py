"""A strategy with its pass changed and its play untouched, for the paired experiments."""

import dataclasses

from sim.engine.cards import QS, SPADES, Cards, prefer
from sim.players.baselines import any_card
from sim.strategies.strategy import Choice, Strategy, code_of, settings_of
from sim.strategies.view import View


def _with_pass(player: Strategy, words: str, passes: Choice) -> Strategy:
    code = dataclasses.replace(code_of(player), passes=passes, lender=None)
    return Strategy(f"{player.name} {words}", code, settings_of(player))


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

    return _with_pass(player, "passing Q♠", pass_her), _with_pass(player, "keeping Q♠", keep_her)


def random_passer(player: Strategy) -> Strategy:
    return _with_pass(player, "passing at random", any_card)
