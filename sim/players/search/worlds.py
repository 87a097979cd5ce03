"""The ways that the hidden cards may lie, given all that one seat knows."""

import functools

from sim.common.errors import SimError
from sim.engine.cards import HEARTS, QS, from_mask, to_mask
from sim.engine.sampling import CardGroup, Sampler
from sim.engine.tricks.history import plays_of
from sim.engine.tricks.play import duties
from sim.engine.tricks.scoring import Game
from sim.games.cards import LONGEST_HAND, NAMES, PACK, WHOLE_SUIT
from sim.strategies.view import View, moment_of

_BREAKERS = to_mask(HEARTS), to_mask(QS)  # All that the duties ask about the cards played.


@functools.lru_cache(maxsize=8192)
def ruled_out(game: Game, card: int, led: int | None, broken: int, first_trick: bool) -> int:
    """The cards that would have made this one illegal, and so were not in its player's hand."""
    suit = None if led is None else from_mask(WHOLE_SUIT << (16 * led))
    possible, impossible = PACK, 0
    for held, required in duties(game, suit, from_mask(broken), first_trick):
        if (to_mask(required) >> card) & 1:
            possible &= to_mask(required) if held else PACK
        else:
            impossible |= possible & to_mask(held)
    return impossible


def _lacking(game: Game, plays: list[tuple[int, int]]) -> list[int]:
    """For each seat, the cards that its play has shown it not to hold."""
    lacking, broken, seats = [0] * game.seats, 0, game.seats
    for ply, (seat, card) in enumerate(plays):
        if (lacking[seat] >> card) & 1:
            raise SimError(
                f"{NAMES[card]} in trick {ply // seats + 1} cannot be: its player's earlier cards "
                "would have been illegal with it in hand. Check the order of the cards played."
            )
        led = plays[ply - ply % seats][1] >> 4 if ply % seats else None
        lacking[seat] |= ruled_out(game, card, led, broken, ply < seats)
        broken |= sum(cards for cards in _BREAKERS if (cards >> card) & 1)
    return lacking


def worlds_of(view: View) -> Sampler:
    """Uniform deals of the unseen cards, with the hands in the engine's order.

    That is seat order during the pass, and then the order of play in this trick.
    """
    (deal, game, _), passing, position = moment_of(view), bool(view.passing), int(view.position)
    first, seats = 0 if passing else int(deal.leader), game.seats
    me = (int(view.seat) - first) % seats
    known, unseen = [0] * seats, to_mask(view.unseen)
    known[me] = to_mask(view.hand)
    if not passing:
        known[(me + view.pass_to) % seats] |= to_mask(view.passed) & unseen
    size = known[me].bit_count()
    room = [size - (at < position) - known[at].bit_count() for at in range(seats)]

    by_seat = _lacking(game, [] if passing else plays_of(deal, deal.step))
    lacking = [PACK if at == me else by_seat[(first + at) % seats] for at in range(seats)]
    # Cards that the same players may hold form a group.
    groups: list[tuple[int, tuple[int, ...]]] = [(unseen & ~sum(known), ())]
    for cards in lacking:
        split = [
            ((c & ~cards, (*most, LONGEST_HAND)), (c & cards, (*most, 0))) for c, most in groups
        ]
        groups = [group for pair in split for group in pair if group[0]]
    possible = min(room) >= 0 and not any(
        known[at] & lacking[at] for at in range(seats) if at != me
    )
    nothing = (0,) * seats
    sampler = (
        Sampler(known, room, [CardGroup(c, nothing, most) for c, most in groups])
        if possible
        else None
    )
    if sampler is None or not sampler.ways:
        raise SimError(
            "No deal agrees with this position: the voids shown and the cards passed leave the "
            "unseen cards nowhere to be. Check the cards played, their order, and the pass."
        )
    return sampler
