"""One deal in the interpreter, through the same steps that the kernels are compiled from."""

from collections.abc import Sequence

from sim.engine import luck, notes, passing, tricks
from sim.engine.cards import Cards, from_mask
from sim.engine.schedule import LAST_TRICK
from sim.engine.scoring import Game, score_deal
from sim.engine.state import PLIES, Deal
from sim.games.cards import SEATS


def open_deal(game: Game, hands: Sequence[int], number: int = 0) -> Deal:
    """A deal of these hands, before any pass."""
    deal = Deal()
    deal.number = [number >> 16 * half & 0xFFFF for half in range(4)]
    deal.cycle, deal.live = number % len(game.rules.passing), 15
    deal.hands = [from_mask(hand) for hand in hands]
    passing.open_deal(deal, game)
    return deal


def exchange(deal: Deal, game: Game, passes: Sequence[Cards]) -> None:
    """Hand over these passes, and ask for the first card."""
    deal.passed = passes
    passing.exchange(deal)
    tricks.open_play(deal, game)


def play(deal: Deal, game: Game, card: Cards) -> None:
    """Play a legal card. `deal.step` counts the cards played."""
    position = deal.step % SEATS
    deal.card = card
    notes.note_play(deal, position)
    tricks.play_card(deal, game, position, first_trick=deal.step < SEATS - 1)
    deal.step += 1
    if deal.step == PLIES:
        score_deal(deal, game)


def make_luck(deal: Deal, keys: Sequence[int]) -> None:
    """Make the random numbers of the current step."""
    step, deal.constants = deal.step, list(keys)
    luck.fill_dither(deal)
    if not LAST_TRICK <= step < PLIES:
        deal.step = luck.block_of(step)
        luck.fill_luck(deal)
        deal.step = step


def plays_of(deal: Deal, plies: int) -> list[tuple[int, int]]:
    """The first (seat, card) pairs in the deal's record."""
    return [divmod(code, 64) for code in deal.cells[Deal.plays.row :][:plies]]
