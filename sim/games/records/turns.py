"""Who played each card of a deal, and in which order, from the little that its rows may say."""

import collections
from collections.abc import Sequence
from typing import Any, NamedTuple

from sim.common.errors import SimError
from sim.games.cards import SUIT_NAMES
from sim.games.records.columns import SEAT_COLUMNS, Row, of_deal
from sim.games.records.seats import Seats
from sim.games.rules import TrickRules


class Dealt(NamedTuple):
    hands: tuple[int, ...]
    passing: str
    passes: tuple[int, ...]

    def holder(self, card: int, rules: TrickRules) -> int:
        """The seat that has the card after the pass."""
        (seat,) = (seat for seat, hand in enumerate(self.hands) if (hand >> card) & 1)
        passed = (self.passes[seat] >> card) & 1
        return (seat + passed * rules.pass_offset(self.passing)) % rules.players


def first_leader(rows: list[Row]) -> int | None:
    leader = of_deal(rows, "first_leader")
    return rows[0].leader if leader is None else leader


def _whole_tricks(rows: list[Row], seats: int) -> set[tuple[int, ...]]:
    """The different orders in which they list the seats."""
    starts = range(0, len(rows) - seats + 1, seats)
    return {tuple(row.seat for row in rows[start : start + seats]) for start in starts}


def _go_round(tricks: set[tuple[int, ...]]) -> bool:
    """Whether each seat is always followed by the same one."""
    pairs = {(trick[at - 1], seat) for trick in tricks for at, seat in enumerate(trick)}
    return len(pairs) == len(dict(pairs))


def seated_by_name(rows: list[Row], seats: Seats, count: int) -> tuple[list[Row], tuple[str, ...]]:
    """The rows with seats for players, and the names by seat. They sit as the rows list them."""
    columns = [name for name in SEAT_COLUMNS if any(getattr(row, name) is not None for row in rows)]
    named = dict.fromkeys(getattr(row, name) for name in columns for row in rows)
    players = seats.seated([player for player in named if player is not None])
    if rows[0].trick is not None and rows[0].position is None:
        tricks = {trick for trick in _whole_tricks(rows, count) if len(set(trick)) == count}
        if not _go_round(tricks):
            raise SimError(
                "Its tricks list the players in different orders, so they cannot tell who sits "
                "where. List each trick in order of play, or add a column position."
            )
    seat_of = {player: seat for seat, player in enumerate(players)}
    seated = []
    for row in rows:
        changes: dict[str, Any] = {name: seat_of.get(getattr(row, name)) for name in columns}
        seated.append(row._replace(**changes))
    return seated, seats.names(players)


def _winner(cards: Sequence[int], rules: TrickRules) -> int:
    """Its position in the trick. The engine checks every turn afterwards."""

    def power(card: int) -> tuple[bool, bool, int]:
        suit = card // 16
        return SUIT_NAMES[suit] == rules.trump, suit == cards[0] // 16, card

    return cards.index(max(cards, key=power))


def seated_by_rules(rows: list[Row], rules: TrickRules, given: Dealt | None) -> list[Row]:
    """Rows in order of play, with their seats. Seat 0 leads first, unless something says who."""
    count, cards, leader = rules.players, [row.card for row in rows], 0
    from_leader: list[int] = []  # How many seats on from the first leader each card is played.
    for start in range(0, len(cards), count):
        trick = cards[start : start + count]
        from_leader += range(leader, leader + len(trick))
        leader += _winner(trick, rules)
    first = first_leader(rows)
    if first is None and given:
        first = given.holder(cards[0], rules)
    elif first is None and rows[0].dealt_to is not None:
        if 2 * rules.pass_cards >= rules.shape.hand:
            raise SimError("Its column dealt_to needs a column seat or first_leader.")
        # Most cards are played by the seat that they were dealt to.
        turns = zip(rows, from_leader, strict=True)
        votes = collections.Counter(((row.dealt_to or 0) - on) % count for row, on in turns)
        first = max(votes, key=votes.__getitem__)
    return [
        row._replace(seat=((first or 0) + on) % count, position=at % count)
        for at, (row, on) in enumerate(zip(rows, from_leader, strict=True))
    ]


def could_be_in_order(rows: list[Row], rules: TrickRules) -> bool:
    """Whether everybody follows suit, if the rows are read in order of play and without seats."""
    voids = set()
    for at, row in enumerate(seated_by_rules(rows, rules, None)):
        suit, led = row.card // 16, rows[at - at % rules.players].card // 16
        if (row.seat, suit) in voids:
            return False
        if suit != led:
            voids.add((row.seat, led))
    return True


def order_of_play(rows: list[Row], rules: TrickRules) -> tuple[int, ...]:
    """Who played each card, as far as the rows tell."""
    leader, listed = first_leader(rows), tuple(row.seat for row in rows)
    if rows[0].position is not None or rows[0].trick is None:
        if leader not in (None, listed[0]):
            raise SimError(f"Its first_leader is seat {leader}, but seat {listed[0]} plays first.")
        return listed
    # With tricks but no positions, the rows of a trick may well be listed by seat.
    if leader is not None:
        return (leader,)
    tricks = _whole_tricks(rows, rules.players)
    if len(tricks) > 1 and _go_round(tricks):
        return listed
    if rules.opening != "after-dealer":  # The cards say who leads.
        return ()
    raise SimError(
        "Its rows do not show the order of play, so they cannot tell who led the first trick. "
        "Add a column first_leader with that seat, or a column position."
    )
