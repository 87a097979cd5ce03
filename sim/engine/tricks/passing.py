"""From the cards dealt to the cards held: the start of a deal, and the pass."""

from sim.compiler.graph import larger, pick
from sim.engine.cards import NO_CARDS, count, none, some, where
from sim.engine.tricks.play import hand_lead_to
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import Deal
from sim.games.options import PASSES


def open_deal(deal: Deal, game: Game) -> None:
    """Clear the table. The hands are in seat order."""
    rules = game.rules
    deal.passing = pick(deal.cycle, [PASSES.index(each) for each in rules.passing])
    deal.pass_offset = pick(deal.cycle, [rules.pass_offset(each) for each in rules.passing])
    deal.leader, deal.voids, deal.fault = 0, 0, False
    deal.played, deal.taken, deal.tricks = NO_CARDS, [NO_CARDS] * game.seats, [0] * game.seats


def _ask(deal: Deal, seat: int) -> None:
    deal.turn = where(deal.owed > 0, 1 << seat, 0) & deal.live


def open_pass(deal: Deal, game: Game, seat: int) -> None:
    """Ask this seat, whose hand is first, for its pass. It may choose a card or more at a time."""
    deal.legal, deal.chosen = deal.hands[0], NO_CARDS
    deal.owed = where(deal.pass_offset > 0, game.rules.pass_cards, 0)
    _ask(deal, seat)


def choose_for_pass(deal: Deal, seat: int, last_chance: bool) -> None:
    """Set the chosen cards aside. After the seat's last chance to choose, turn to the next."""
    asked = deal.owed > 0
    chosen = where(asked, deal.card, NO_CARDS)
    number = count(chosen)
    deal.fault |= some(chosen - deal.legal) | (number > deal.owed) | (asked & none(chosen))
    deal.chosen |= chosen & deal.legal
    deal.legal = deal.hands[0] - deal.chosen  # A what-if may have narrowed it for one choice.
    deal.owed = larger(deal.owed - number, 0)
    _ask(deal, seat)
    if last_chance:
        deal.card = deal.chosen
        make_pass(deal, seat)
        hand_lead_to(deal, 1)


def make_pass(deal: Deal, seat: int) -> None:
    """Make the chosen cards this seat's whole pass."""
    deal.passed = [deal.card if each == seat else old for each, old in enumerate(deal.passed)]


def exchange(deal: Deal) -> None:
    """All have chosen: hand the cards over."""
    passed, seats = deal.passed, range(deal.shape.seats)
    deal.received = [
        pick(deal.pass_offset, [passed[seat - offset] for offset in seats], where) for seat in seats
    ]
    hands = zip(deal.hands, passed, deal.received, strict=True)
    deal.hands = [(hand - given) | received for hand, given, received in hands]
