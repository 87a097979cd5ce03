"""Rebuilds a seat's view from what its player can tell us, and refuses what cannot have been."""

import functools
import operator
from collections.abc import Iterable

from sim.common.errors import SimError
from sim.common.inputs import whole_number
from sim.engine.cards import NO_CARDS, SUITS, Cards, count, from_mask, lowest, to_mask
from sim.engine.schedule import follow
from sim.engine.tricks.history import played_by_seat, plays_of
from sim.engine.tricks.order import choose_pass
from sim.engine.tricks.play import hand_lead_to
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import Deal
from sim.games.cards import SUIT_NAMES, mask_of
from sim.games.notation import check_in_pack, read_cards, read_with_small
from sim.stepwise import stepping
from sim.strategies.view import View, view_of

_SMALL = from_mask(mask_of(read_cards("98765432.98765432.98765432.98765432")))


def read_set(cards: object, game: Game) -> Cards:
    mask = 0 if cards is None else mask_of(read_cards(cards))
    check_in_pack(mask, game.shape)
    return from_mask(mask)


def read_plays(played: object, game: Game) -> list[Cards]:
    """Cards in order of play. The (seat, card) pairs of `Table.view` do too."""
    if isinstance(played, set | frozenset) or (isinstance(played, str) and played.count(".") > 1):
        raise SimError("Give the cards played in their order, not as a set or a dotted hand.")
    seats: dict[int, object] = {}
    if isinstance(played, Iterable) and not isinstance(played, str):
        played = list(played)
        for at, each in enumerate(played):
            if isinstance(each, tuple | list) and len(each) == 2:
                seats[at], played[at] = each
    plays = [from_mask(1 << card) for card in read_cards([] if played is None else played)]
    check_in_pack(sum(map(to_mask, plays)), game.shape)
    if seats:
        _check_turns(game, plays, seats)
    return plays


def _check_turns(game: Game, plays: list[Cards], seats: dict[int, object]) -> None:
    """`seats` says who made some of the plays."""
    order = _replay(game, 0, NO_CARDS, plays)
    turns, opener = [by for by, _ in plays_of(order, order.step)], None
    for at, typed in seats.items():
        seat = whole_number(typed, f"The seat that played {plays[at]}", 0, game.seats - 1)
        opener = seat - turns[at] if opener is None else opener
        if seat != (due := (opener + turns[at]) % game.seats):
            raise SimError(
                f"Seat {seat} cannot have played {plays[at]}: it was seat {due}'s turn. "
                "List every card played, in order."
            )


def _dealt_to(seat: int, hand: Cards, game: Game, cycle: int = 0) -> Deal:
    return stepping.open_deal(
        game, (hand if each == seat else NO_CARDS for each in range(game.seats)), cycle
    )


def view_for_pass(game: Game, seat: int, hand: Cards, cycle: int = 0) -> View:
    if count(hand) != game.shape.hand:
        raise SimError(
            f"A hand to pass from has {game.shape.hand} cards, not {count(hand)} ({hand})."
        )
    deal = _dealt_to(seat, hand, game, cycle)
    hand_lead_to(deal, seat)
    next(follow(deal, choose_pass(game, seat)))
    return view_of(deal, game)


def _replay(game: Game, seat: int, hand: Cards, plays: list[Cards], deals_played: int = 0) -> Deal:
    """Play the cards with only this seat's hand known. Seat 0 leads a match's first deal."""
    deal = _dealt_to(seat, hand, game)
    deal.round = deals_played
    stepping.exchange(deal, game, [NO_CARDS] * game.seats)
    for card in plays:
        trick, mine = deal.step // game.seats + 1, (deal.leader + deal.step) % game.seats == seat
        if hand and mine and card not in deal.legal:
            raise SimError(f"You cannot have played {card} in trick {trick}: only {deal.legal}.")
        stepping.play(deal, game, card)
    return deal


def _next_to_play(game: Game, plays: list[Cards]) -> tuple[int, list[Cards]]:
    """That seat, and the cards that each player has played, from it on."""
    order = _replay(game, 0, NO_CARDS, plays)
    seat, by_seat = int(order.leader + order.step) % game.seats, played_by_seat(order, order.step)
    return seat, by_seat[seat:] + by_seat[:seat]


def _small_cards(suits: list[int], yours: Cards, free: Cards) -> Cards:
    """A card for an x in each of these suits: first those of `yours`, then the lowest free ones."""
    found = NO_CARDS
    for suit in suits:
        left = (SUITS[suit] & _SMALL) - found
        if not left & (yours | free):
            raise SimError(
                f"Your {SUIT_NAMES[suit]} have more x than there are cards under the ten "
                "that could be yours. Name the cards."
            )
        found |= lowest(left & yours or left & free)
    return found


def read_hand(
    hand: object, game: Game, passed: Cards, received: Cards, plays: list[Cards]
) -> tuple[Cards, Cards]:
    """A hand in which an x is a small card, and the cards that each x became."""
    numbers, suits = read_with_small([] if hand is None else hand)
    check_in_pack(mask_of(numbers), game.shape)
    named = from_mask(mask_of(numbers))
    if not suits or len(plays) >= game.shape.plies:
        return named, NO_CARDS
    own = _next_to_play(game, plays)[1][0]
    free = game.pack - functools.reduce(operator.or_, plays, named | passed | received)
    # Some cards are known to be in the hand, if it is given as dealt, after the pass, or as it is.
    forms = (
        [(own - received) | passed, own | received]
        if len(numbers + suits) == game.shape.hand
        else []
    )
    hands = []
    for known in forms or [received - own]:
        small = _small_cards(suits, known - named, free)
        if not known - (named | small):
            hands.append(small)
    small = hands[0] if hands else _small_cards(suits, NO_CARDS, free)
    if len({to_mask(each & free) for each in hands}) > 1:
        raise SimError(
            "An x in this hand may be a card that you passed, or one that you received. "
            "Name those cards in the hand."
        )
    return named | small, small


def _check_pass(game: Game, passed: Cards, received: Cards, by_player: list[Cards]) -> None:
    wanted, offset = game.rules.pass_cards, game.rules.pass_offset(game.rules.pass_of(0))
    for name, cards in (("passed", passed), ("received", received)):
        if cards and not offset:
            raise SimError(f"This deal has no pass, so you cannot have {name} {cards}.")
        if cards and count(cards) != wanted:
            raise SimError(f"A pass is {wanted} cards, but you {name} {count(cards)} ({cards}).")
    if passed & received:
        raise SimError(f"{passed & received} cannot be both passed and received.")
    for player, played in enumerate(by_player):
        if player != offset and played & passed:
            raise SimError(
                f"{played & passed} was not played by the player who got your pass. "
                "Check the direction, and the order of the cards played."
            )


def view_for_play(
    game: Game,
    hand: Cards,
    passed: Cards,
    received: Cards,
    plays: list[Cards],
    deals_played: int = 0,
) -> View:
    """The view of whoever is to play after `plays`, which is how we know whose hand this is."""
    if len(plays) >= game.shape.plies:
        raise SimError(f"All {len(plays)} cards are played: the deal is over.")
    if game.rules.opening == "two-of-clubs" and plays and plays[0] != game.opening_card:
        raise SimError(
            f"The first card of this game is {game.opening_card}, not {plays[0]}. "
            "List every card played."
        )
    seat, by_player = _next_to_play(game, plays)
    _check_pass(game, passed, received, by_player)

    held = (hand - passed) | received | by_player[0]
    if theirs := held & functools.reduce(operator.or_, by_player[1:]):
        raise SimError(
            f"{theirs} cannot be yours: in this order, with you to play next, another player "
            "played it. List every card played so far, in order, up to your turn."
        )
    if count(held) != game.shape.hand:
        raise SimError(
            f"You need {game.shape.hand} cards, but your hand, after any pass and with the "
            f"{count(by_player[0])} that you played, has {count(held)} ({held})."
            + (" Give the cards that you received too." if passed and not received else "")
        )
    if game.rules.opening == "two-of-clubs" and not plays and game.opening_card not in held:
        raise SimError(
            f"Whoever holds {game.opening_card} leads it. Give the cards played up to your turn."
        )

    seat = (seat + game.rules.opener_of(deals_played)) % game.seats
    deal = _replay(game, seat, held, plays, deals_played)
    deal.passed = [passed if each == seat else NO_CARDS for each in range(game.seats)]
    deal.received = [received if each == seat else NO_CARDS for each in range(game.seats)]
    return view_of(deal, game)
