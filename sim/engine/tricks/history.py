"""The history of a deal: the hands dealt, and each card as 64 × seat + card."""

from sim.compiler.graph import Value, count_bits, larger
from sim.engine.cards import Cards, by_suit, card_numbered, from_mask, ranks, where
from sim.engine.tricks.state import Deal, round_the_table, turned
from sim.games.cards import mask_of


def note_deal(deal: Deal) -> None:
    deal.dealt = deal.hands


def note_holdings(deal: Deal, anew: bool) -> None:
    """Add the hands to what each seat has held, which tells who played each card."""
    seats = deal.shape.seats
    hands = turned(deal.hands, round_the_table(seats - deal.leader, seats))
    deal.held = hands if anew else [a | b for a, b in zip(hands, deal.held, strict=True)]


def _noted(deal: Deal, position: int, card: Cards) -> Value:
    suit = sum(where(held != 0, 16 * suit, 0) for suit, held in enumerate(by_suit(card)))
    seat = round_the_table(deal.leader + position, deal.shape.seats)
    return 64 * seat + (suit + count_bits(larger(ranks(card) - 1, 0)) & 63)


def note_play(deal: Deal, position: int) -> None:
    """Add the chosen card to the history."""
    deal.write_at_step(Deal.plays, _noted(deal, position, deal.card))


def note_last_trick(deal: Deal) -> None:
    for position, card in enumerate(deal.hands):
        deal.write_at_step(Deal.plays, _noted(deal, position, card), position)


def follow_history(deal: Deal) -> None:
    """Note whether the chosen card is the one in the history, and choose that one instead."""
    card = card_numbered(deal.read_at_step(Deal.plays) & 63)
    deal.slips += card != deal.card
    deal.card = card


def plays_of(deal: Deal, plies: int) -> list[tuple[int, int]]:
    """The first (seat, card) pairs in one deal's history."""
    return [divmod(code, 64) for code in deal.cells[Deal.plays.row :][:plies]]


def played_by_seat(deal: Deal, plies: int) -> list[Cards]:
    plays, seats = plays_of(deal, plies), range(deal.shape.seats)
    return [from_mask(mask_of(c for by, c in plays if by == seat)) for seat in seats]
