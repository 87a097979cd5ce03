"""The history of a deal: the hands dealt, and each card as 64 × seat + card."""

from sim.compiler.graph import Value
from sim.engine.cards import Cards, by_suit, card_numbered, from_mask, number_of
from sim.engine.tricks.state import TRICK_ROWS, Deal, round_the_table, turned
from sim.games.cards import mask_of


def note_deal(deal: Deal) -> None:
    deal.dealt = deal.hands


def note_totals(deal: Deal) -> None:
    deal.opening_totals = deal.totals


def note_holdings(deal: Deal, anew: bool) -> None:
    """Add the hands to what each seat has held, which tells who played each card."""
    seats = deal.shape.seats
    hands = turned(deal.hands, round_the_table(seats - deal.leader, seats))
    deal.held = hands if anew else [a | b for a, b in zip(hands, deal.held, strict=True)]


def note_hands(deal: Deal) -> None:
    deal.held = deal.hands


def note_trick(deal: Deal) -> None:
    """Keep the trick that has just been gathered."""
    for later, value in enumerate((deal.leader, *by_suit(deal.trick))):
        deal.write_at_step(Deal.past, value, later)


def finished_trick(deal: Deal, at: int) -> tuple[Value, Cards]:
    """The winner and the cards of a trick that was noted."""
    row = Deal.past.row + TRICK_ROWS * int(at)
    return deal.read(row, 0, deal.shape.seats - 1), Deal.trick.read(deal, row + 1)


def _noted(deal: Deal, position: int, card: Cards) -> Value:
    return 64 * round_the_table(deal.leader + position, deal.shape.seats) + number_of(card)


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
