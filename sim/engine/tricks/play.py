"""The rules of play: which cards are legal, who wins a trick, and how a deal moves on."""

from collections.abc import Iterator

from sim.compiler.graph import Value, assume, larger
from sim.engine.cards import (
    HEARTS,
    NO_CARDS,
    QS,
    Cards,
    by_suit,
    is_one,
    none,
    ranks,
    some,
    suit_of,
    where,
)
from sim.engine.tricks.scoring import Game, score_deal, seat_with
from sim.engine.tricks.state import Deal, round_the_table, turned
from sim.games.cards import SUIT_SIZE

TRUMP_POWER = 1 << SUIT_SIZE  # Above any rank's bit.


def duties(
    game: Game, led: Cards | None, played: Cards, first_trick: bool
) -> Iterator[tuple[Cards, Cards]]:
    """The rules of play in order, each as (if you hold any of these, play one of these).

    `led` is the suit led, or None for the leader. A later duty only narrows the earlier ones.
    """
    rules = game.rules
    if led is not None:
        yield led, led
        if rules.must_trump:
            yield game.trump, game.trump
    elif first_trick and rules.opening == "two-of-clubs":
        yield game.opening_card, game.opening_card
    elif rules.hearts_must_break:
        broken = some(played & (HEARTS | QS if rules.queen_breaks_hearts else HEARTS))
        other_leads = ~(HEARTS | QS) if rules.hearts_instead_of_queen else ~HEARTS
        yield where(broken, NO_CARDS, other_leads), ~HEARTS
    if first_trick and not rules.first_trick_points:
        yield ~game.penalties, ~game.penalties


def seat_bit(seat: Value, seats: int) -> Value:
    """1, 2, 4 and so on, without a shift: lanes of 16 bits have none by a varying amount."""
    bit = larger(seat + 1, 4 * seat - 4)
    return assume(larger(bit, 16 * seat - 48) if seats > 4 else bit, 1, 1 << (seats - 1))


def _ask(deal: Deal, game: Game, position: int, first_trick: bool) -> None:
    legal = deal.hands[position]
    for held, required in duties(game, deal.led if position else None, deal.played, first_trick):
        legal = where(some(legal & held), legal & required, legal)
    deal.legal = legal
    deal.turn = (
        seat_bit(round_the_table(deal.leader + position, game.seats), game.seats) & deal.live
    )


def hand_lead_to(deal: Deal, position: Value) -> None:
    """Turn the table so that this position comes first."""
    seats, voids = deal.shape.seats, deal.voids
    for places in (1 << at for at in range((seats - 1).bit_length())):
        moved = ((voids >> (4 * places)) | (voids << (4 * (seats - places)))) & (16**seats - 1)
        voids = where((position & places) != 0, moved, voids)
    deal.hands, deal.voids = turned(deal.hands, position), voids
    deal.leader = round_the_table(deal.leader + position, seats)


def open_play(deal: Deal, game: Game) -> None:
    """After any pass: find the first leader."""
    if game.rules.opening == "two-of-clubs":
        deal.opener = seat_with(game.opening_card, deal.hands)
    else:
        deal.opener = deal.round % game.seats  # In a match the deal moves on one seat each time.
    hand_lead_to(deal, deal.opener)
    _ask(deal, game, 0, first_trick=True)


def suit_flags(cards: Cards) -> Value:
    """A bit for each suit that the set has a card in."""
    return sum(where(held != 0, 1 << suit, 0) for suit, held in enumerate(by_suit(cards)))


def _power(card: Cards, deal: Deal, game: Game) -> Value:
    """The highest wins: a trump before a card of the suit led, and any other card has none."""
    trump = ranks(card & game.trump)
    return where(trump > 0, trump + TRUMP_POWER, ranks(card & deal.led))


def _put_down(deal: Deal, game: Game, position: int, card: Cards) -> None:
    deal.hands = [hand - card if at == position else hand for at, hand in enumerate(deal.hands)]
    trumped = some(card & game.trump)
    if position == 0:
        deal.trick, deal.led, deal.led_flag = card, suit_of(card), suit_flags(card)
        deal.power, deal.winner = ranks(card) + trumped * TRUMP_POWER, 0
        return

    deal.trick |= card
    power = _power(card, deal, game)
    deal.winner = where(power > deal.power, position, deal.winner)
    deal.power = larger(power, deal.power)

    shown = deal.led_flag
    if game.rules.must_trump:
        shown |= where(trumped, 0, suit_flags(game.trump))
    deal.voids |= where(none(card & deal.led), shown, 0) << (4 * position)


def _gather_trick(deal: Deal, game: Game) -> None:
    hand_lead_to(deal, deal.winner)
    takes = [deal.leader == seat for seat in range(game.seats)]
    counted = deal.trick & game.tracked
    deal.taken = [
        had | where(it, counted, NO_CARDS) for it, had in zip(takes, deal.taken, strict=True)
    ]
    deal.tricks = [had + it for it, had in zip(takes, deal.tricks, strict=True)]
    deal.played |= deal.trick


def play_card(
    deal: Deal, game: Game, position: int, first_trick: bool, single: bool = False
) -> None:
    """Play the chosen card from this position in the trick, and ask the next seat.

    If the choice is known to be a `single` card or none, the last trick will show up the none.
    """
    deal.fault |= some(deal.card - deal.legal) | (False if single else ~is_one(deal.card))
    _put_down(deal, game, position, deal.card)
    if position < game.seats - 1:
        _ask(deal, game, position + 1, first_trick)
    else:
        _gather_trick(deal, game)
        _ask(deal, game, 0, first_trick=False)


def play_last_trick(deal: Deal, game: Game) -> Value:
    """Nobody has a choice, so nobody is asked. Flags the deals in which a rule was broken."""
    for position, hand in enumerate(deal.hands):
        deal.fault |= ~is_one(hand)
        _put_down(deal, game, position, hand)
    _gather_trick(deal, game)
    score_deal(deal, game)
    return deal.fault & (deal.live != 0)
