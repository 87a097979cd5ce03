"""The history of a deal: the hands dealt, and each card as 64 × seat + card."""

from sim.compiler.graph import Value, count_bits, larger, pick
from sim.engine.cards import Cards, by_suit, ranks, where
from sim.engine.tricks.state import Deal
from sim.games.cards import HAND_SIZE, SEATS


def note_deal(deal: Deal) -> None:
    deal.dealt = deal.hands


def _noted(deal: Deal, position: int, card: Cards) -> Value:
    suit = sum(where(held != 0, 16 * suit, 0) for suit, held in enumerate(by_suit(card)))
    return 64 * (deal.leader + position & 3) + (suit + count_bits(larger(ranks(card) - 1, 0)) & 63)


def note_play(deal: Deal, position: int) -> None:
    """Add the chosen card to the history."""
    deal.write_at_step(Deal.plays, _noted(deal, position, deal.card))


def note_last_trick(deal: Deal) -> None:
    last = [_noted(deal, position, card) for position, card in enumerate(deal.hands)]
    deal.plays = [*deal.plays[:-SEATS], *last]


def follow_history(deal: Deal) -> None:
    """Note whether the chosen card is the one in the history, and choose that one instead."""
    noted = deal.read_at_step(Deal.plays)
    bit = pick(noted & 15, [1 << rank for rank in range(HAND_SIZE)])
    card = Cards([where(noted >> 4 & 3 == suit, bit, 0) for suit in range(4)], single=True)
    deal.slips += card != deal.card
    deal.card = card


def plays_of(deal: Deal, plies: int) -> list[tuple[int, int]]:
    """The first (seat, card) pairs in one deal's history."""
    return [divmod(code, 64) for code in deal.cells[Deal.plays.row :][:plies]]
