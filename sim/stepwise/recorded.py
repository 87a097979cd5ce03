"""Follows a recorded deal by the rules, and gives each choice as the seat that made it saw it."""

import functools
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from sim.common.text import counted
from sim.compiler.record import LANES
from sim.engine import drivers
from sim.engine.cards import from_mask, to_mask
from sim.engine.tricks import order
from sim.engine.tricks.play import duties
from sim.engine.tricks.scoring import Game, game_of
from sim.engine.tricks.seating import TrickSchedule
from sim.engine.tricks.state import Deal
from sim.games.cards import NAMES
from sim.games.in_words import option_text
from sim.games.records.record import RecordedDeal
from sim.games.rules import TrickRules
from sim.stepwise import stepping
from sim.stepwise.position import view_for_pass
from sim.strategies.view import View, view_of

_EVERY_ROW = np.arange(Deal.size)
_HOUSE_RULES = {  # Each allows more cards. The smaller change comes first.
    "first_trick_points": True,
    "queen_breaks_hearts": True,
    "hearts_instead_of_queen": True,
    "hearts_must_break": False,
    "must_trump": False,
    "opening": "after-dealer",
}


class Decision(NamedTuple):
    seat: int  # As the record numbers it. The view counts from the seat after the dealer.
    view: View
    chosen: int  # A mask.


def game_for(record: RecordedDeal, rules: TrickRules) -> Game:
    """A deal whose pass is not known is played as one without, in any game."""
    known = record.passing in rules.passing
    return game_of(rules if known else rules.model_copy(update={"passing": ("none",)}))


@functools.lru_cache(maxsize=512)
def _schedule(game: Game, ply: int) -> TrickSchedule:
    return TrickSchedule((), game.shape, (), order.play_chosen(game, stepping.KEEPING, ply))


def _after(deal: Deal, game: Game, card: int) -> Deal:
    """`stepping.play` by the kernels, as a rollout of one card: it is ten times as quick."""
    calls, cells = _schedule(game, deal.step).calls, np.empty((1, Deal.size, LANES), np.int16)
    outcome = drivers.play_options(
        opening=calls[:0],
        schedule=calls,
        block=drivers.new_block(Deal.size, 1),
        position=np.array(deal.cells).astype(np.int16),
        changing=_EVERY_ROW[:0],
        first=0,
        hands=np.empty((1, 0), np.int64),  # One world, with the position's own hands.
        options=np.array([1 << card]),
        rows=_EVERY_ROW,
        results=cells,
        stop=np.zeros(1, np.int8),
    )
    assert outcome == drivers.DONE
    after = Deal(cells[0, :, 0].tolist()).at(game.shape)
    after.step = deal.step + 1
    return after


def _check_passes(record: RecordedDeal, game: Game) -> None:
    wanted = 0 if record.passing == "none" else game.rules.pass_cards
    for seat, (hand, passed) in enumerate(zip(record.hands, record.passes, strict=True)):
        if passed & ~hand:
            cards = from_mask(passed & ~hand)
            raise record.refusal(f"Seat {seat} passes {cards}, but was dealt {from_mask(hand)}.")
        if passed.bit_count() != wanted:
            raise record.refusal(
                f"Seat {seat} passes {str(from_mask(passed)) or 'nothing'}, but a pass is "
                f"{counted(wanted, 'cards')}."
            )


def _rule_that_allows(card: int, deal: Deal, game: Game) -> str:
    """A sentence that names the house rule under which the seat could play this card of its own."""
    trick, position = divmod(deal.step, game.seats)
    for name, value in _HOUSE_RULES.items():
        other, legal = game_of(game.rules.model_copy(update={name: value})), deal.hands[position]
        for held, required in duties(other, deal.led if position else None, deal.played, not trick):
            legal = legal & required if legal & held else legal
        if (to_mask(legal) >> card) & 1:
            return f" If the table allowed that, set the rule {name}={option_text(value)}."
    return ""


def _card_due(record: RecordedDeal, deal: Deal, game: Game, seat: int) -> int | None:
    """The legal card that the record gives the seat now. None where the record stops."""
    trick, position = divmod(deal.step, game.seats)
    cards = record.tricks[trick] if trick < len(record.tricks) else (None,) * game.seats
    where = f"in trick {trick + 1}"
    if deal.step < len(record.turns) and (other := record.turns[deal.step]) != seat:
        hint = " If the table had no opening club, set the rule opening=after-dealer."
        raise record.refusal(
            f"Seat {other} plays {NAMES[cards[other] or 0]} {where}, but by these rules it is "
            f"seat {seat}'s turn.{hint * (deal.step == 0)}"
        )
    if (card := cards[seat]) is None:
        later = [cards[(seat + on) % game.seats] for on in range(game.seats - position)]
        later += [each for rest in record.tricks[trick + 1 :] for each in rest]
        if after := [NAMES[each] for each in later if each is not None]:
            raise record.refusal(f"Seat {seat} has no card {where}, yet {after[0]} comes later.")
    elif not (to_mask(deal.legal) >> card) & 1:
        hand = deal.hands[position]
        if (to_mask(hand) >> card) & 1:
            cause = f"its legal cards are {deal.legal}.{_rule_that_allows(card, deal, game)}"
        else:
            cause = f"it holds {hand}. A column of a Play section is a seat, whoever leads"
            cause += "." if any(record.passes) else ", and a pass needs a Pass tag."
        raise record.refusal(f"Seat {seat} plays {NAMES[card]} {where}, but {cause}")
    return card


def decisions(record: RecordedDeal, rules: TrickRules, seats: Container[int]) -> Iterator[Decision]:
    """The choices of these seats, in order. An illegal card, anybody's, raises."""
    game = game_for(record, rules)
    _check_passes(record, game)
    cycle = game.rules.passing.index(record.passing)
    # The engine seats the first leader at 0, where the dealer decides who that is.
    first = record.opener if rules.opening == "after-dealer" else 0
    for seat, passed in enumerate(record.passes):
        if passed and seat in seats:
            hand = from_mask(record.hands[seat])
            yield Decision(
                seat, view_for_pass(game, (seat - first) % game.seats, hand, cycle), passed
            )

    hands, passes = (
        list(map(from_mask, each[first:] + each[:first])) for each in (record.hands, record.passes)
    )
    deal = stepping.open_deal(game, hands, cycle)
    stepping.exchange(deal, game, passes)
    for ply in range(game.shape.plies):
        seat = (int(deal.leader) + ply + first) % game.seats
        if (card := _card_due(record, deal, game, seat)) is None:
            return
        if seat in seats and to_mask(deal.legal) != (1 << card):
            yield Decision(seat, view_of(deal, game), 1 << card)
        deal = _after(deal, game, card)
    extra = (each for rest in record.tricks[game.shape.hand :] for each in rest)
    if (card := next((each for each in extra if each is not None), None)) is not None:
        raise record.refusal(f"{NAMES[card]} comes after the last trick.")


def check(record: RecordedDeal, rules: TrickRules) -> None:
    list(decisions(record, rules, ()))
