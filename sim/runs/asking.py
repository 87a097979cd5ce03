"""A strategy's choices in one deal, in the interpreter. They equal the compiled engine's."""

from collections.abc import Sequence

from sim.engine import luck, passing, stepping, tricks
from sim.engine.cards import Cards
from sim.engine.schedule import LAST_TRICK
from sim.engine.scoring import Game
from sim.engine.state import Deal, pass_step
from sim.strategies.interpreted import ask
from sim.strategies.strategy import Strategy, values_of
from sim.strategies.view import view_of


def _choose(deal: Deal, game: Game, player: Strategy, keys: Sequence[int]) -> Cards:
    values = values_of(player, game.rules.game)
    stepping.make_luck(deal, keys)
    deal.card = ask(player, values, view_of(deal, game))
    if values["mistakes"]:
        luck.blunder(deal, values["mistakes"], True)
    return deal.card


def card_of(player: Strategy, deal: Deal, game: Game, keys: Sequence[int]) -> Cards:
    """The card that it plays for the seat to move. The deal does not change."""
    if deal.step >= LAST_TRICK:  # The engine asks nobody here, so no strategy expects it.
        return deal.legal
    trial = Deal(deal.cells)
    trial.step = deal.step
    return _choose(trial, game, player, keys)


def pass_of(player: Strategy, seat: int, deal: Deal, game: Game, keys: Sequence[int]) -> Cards:
    """The cards that it passes from this seat. The deal does not change."""
    trial = Deal(deal.cells)
    tricks.hand_lead_to(trial, seat)
    passing.open_pass(trial, game, seat)
    trial.step = pass_step(seat, 0)
    while trial.owed:
        _choose(trial, game, player, keys)
        passing.choose_for_pass(trial, seat, last_chance=False)
        trial.step += 1
    return trial.hands[0] - trial.legal
