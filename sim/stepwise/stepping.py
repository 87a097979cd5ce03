"""Moves one deal on, and asks strategies in it. Their choices equal the compiled engine's."""

from collections.abc import Iterable, Sequence

from sim.engine.cards import Cards
from sim.engine.schedule import Ask, Step, follow
from sim.engine.tricks import choices, order, passing
from sim.engine.tricks.order import Needs
from sim.engine.tricks.play import hand_lead_to
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import Deal
from sim.strategies.backends.python import ask
from sim.strategies.sitting import Sitting
from sim.strategies.strategy import Strategy, values_of
from sim.strategies.view import view_of

KEEPING = ~Needs.RANDOM_BITS  # Random numbers are made when somebody is asked.


def _take(deal: Deal, steps: Iterable[Step | Ask], then_at: int) -> None:
    asks = list(follow(deal, steps))
    assert not asks
    deal.step = then_at


def open_deal(game: Game, hands: Iterable[Cards], cycle: int = 0) -> Deal:
    """A deal with these hands, before any pass. `cycle` is its place among the game's passes."""
    deal = Deal.numbered(0).at(game.shape)
    deal.hands, deal.cycle = list(hands), cycle
    passing.open_deal(deal, game)
    return deal


def exchange(deal: Deal, game: Game, passes: Sequence[Cards]) -> None:
    """Hand over these passes, and ask for the first card."""
    deal.passed = passes
    _take(deal, order.open_play(game, KEEPING), 0)


def play(deal: Deal, game: Game, card: Cards) -> None:
    """Play a legal card. `deal.step` counts the cards played."""
    deal.card = card
    _take(deal, order.play_chosen(game, KEEPING, deal.step), deal.step + 1)


def seat_to_choose(deal: Deal) -> int:
    return int(deal.turn).bit_length() - 1


def choose(deal: Deal, game: Game, player: Strategy) -> None:
    """Make the player's choice the chosen cards. The deal's constants are the keys."""
    values = values_of(player, game.rules.game)
    _take(deal, order.make_random_bits([deal.step]), deal.step)
    deal.card = ask(player, values, view_of(deal, game))
    if values["mistakes"]:
        choices.blunder(deal, values["mistakes"], True)


def card_of(player: Strategy, deal: Deal, game: Game, keys: Sequence[int]) -> Cards:
    """The card that it plays for the seat to move. The deal does not change."""
    if deal.step >= game.shape.last_trick:  # The engine asks nobody here.
        return deal.legal
    trial = deal.copy(keys)
    with Sitting():
        choose(trial, game, player)
    return trial.card


def pass_of(player: Strategy, seat: int, deal: Deal, game: Game, keys: Sequence[int]) -> Cards:
    """The cards that it passes from this seat. The deal does not change."""
    trial = deal.copy(keys)
    hand_lead_to(trial, seat)
    with Sitting():
        for _ in follow(trial, order.choose_pass(game, seat)):
            if trial.turn:
                choose(trial, game, player)
    return trial.passed[seat]
