"""Everything that there is to know about a deal of a trick game."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from sim.compiler.graph import Value, assume
from sim.compiler.plain import plain
from sim.compiler.record import (
    FULL_ROW,
    Array,
    Field,
    Flag,
    Lasts,
    Record,
    Seen,
    Several,
    Whole,
    Wide,
)
from sim.engine.cards import CardsField, where
from sim.engine.streams import EVERY_SEAT, MEASURE_ROWS, Stream
from sim.games.cards import LONGEST_HAND, MOST_SEATS, USUAL, WHOLE_SUIT, Shape
from sim.games.options import MOST_POINTS
from sim.games.rules import MOST_START, MOST_TOTAL

# Steps from 0 are the cards played. From 52 come four for each seat's pass, at any table.
FIRST_PASS = 52
STEPS = FIRST_PASS + MOST_SEATS * 4
PASSING = MOST_SEATS  # The phase after every position in a trick.
NOBODY = -1
TRICK_ROWS = 5
Held = TypeVar("Held")
_FARTHEST = MOST_TOTAL + MOST_START
_LAST = MOST_SEATS - 1


def pass_step(seat: int, choice: int) -> int:
    """The step at which a seat chooses its first, second, ... card to pass."""
    return FIRST_PASS + 4 * seat + choice


def round_the_table(place: Value, seats: int) -> Value:
    """A seat or a position, from one that may be up to one round too high."""
    if seats.bit_count() == 1:
        return place & (seats - 1)
    return plain(assume(where(place >= seats, place - seats, place), 0, seats - 1))


def turned(entries: Sequence[Held], places: Value) -> list[Held]:
    """The entries of a table, starting so many places on."""
    turn: list[Any] = list(entries)
    size = len(entries)
    for bit in (1 << at for at in range((size - 1).bit_length())):
        wanted = (places & bit) != 0
        turn = [where(wanted, turn[(at + bit) % size], turn[at]) for at in range(size)]
    return turn


class Each(Several[Held]):
    """An entry for each seat, or each position, that the deal's table has."""

    def __init__(
        self, one: Field[Held], seen: Seen = Seen.NOBODY, lasts: Lasts = Lasts.DEAL
    ) -> None:
        super().__init__(MOST_SEATS, one, seen, lasts)

    def _starts(self, record: Record) -> range:
        assert isinstance(record, Deal)
        return self.rows_of(0, record.shape.seats)[:: self.one.width]


class _Voids(Wide):
    """Four suit bits for each position. Up to four positions, one row holds them."""

    def _holding(self, record: Record) -> Whole:
        assert isinstance(record, Deal)
        seats = record.shape.seats
        return (Whole if seats <= 4 else Wide)(0, 16**seats - 1)

    def read(self, record: Record, row: int) -> Value:
        return self._holding(record).read(record, row)

    def write(self, record: Record, row: int, value: Value) -> None:
        self._holding(record).write(record, row, value)


class Deal(Stream):
    """A field is by seat, or by position: the order of play in this trick, the leader first.

    Unless it says otherwise, no player sees it, and it changes during the deal.
    """

    last_step = STEPS - 1
    shape = USUAL

    # The decision at hand.
    turn = Whole(0, EVERY_SEAT, Seen.ALL)  # A bit for the seat that must choose now, if any.
    legal = CardsField(Seen.ALL)
    card = CardsField()  # What it chose.
    fault = Flag()  # Some choice was not allowed.
    draws = Whole(0, 0x7FFF)  # Random numbers used for this choice.

    # This trick.
    hands = Each(CardsField(), Seen.BY_POSITION)
    leader = Whole(0, _LAST, Seen.ALL)
    trick = CardsField(Seen.ALL, Lasts.TRICK)
    led = CardsField(Seen.ALL, Lasts.TRICK)  # The whole suit.
    led_flag = Whole(0, 8, Seen.ALL, Lasts.TRICK)  # The same suit as one of four bits.
    power = Whole(0, 0x3FFF, Seen.ALL, Lasts.TRICK)  # Of the winning card.
    winner = Whole(0, _LAST, Seen.ALL, Lasts.TRICK)  # A position.

    # Earlier tricks.
    played = CardsField(Seen.ALL)
    voids = _Voids(0, 16**MOST_SEATS - 1, Seen.ALL)
    taken = Each(CardsField(), Seen.ALL)  # Only the cards that count, and the queen.
    tricks = Each(Whole(0, LONGEST_HAND), Seen.ALL)

    # The pass.
    passing = Whole(0, 3, Seen.ALL)  # Its place in PASSES.
    pass_offset = Whole(0, _LAST, Seen.ALL)
    owed = Whole(0, 4, Seen.ALL)  # Cards that the passer has yet to choose.
    chosen = CardsField(Seen.ALL)  # Those that it has chosen so far.
    passed = Each(CardsField(), Seen.BY_SEAT)
    received = Each(CardsField(), Seen.BY_SEAT)

    # The result.
    scores = Each(Whole(-MOST_POINTS, MOST_POINTS))
    shooter = Whole(NOBODY, _LAST)
    opener = Whole(0, _LAST)
    queen_taker = Whole(0, _LAST)

    # When a history is followed in another world: how often the players would have differed.
    slips = Whole(0, FIRST_PASS)

    # The match.
    totals = Each(Wide(-_FARTHEST, _FARTHEST), Seen.ALL, Lasts.SETTLED)
    due = Flag(Lasts.SETTLED)  # The match has reached its ending, but for a tie.
    finished = Whole(0, 1, lasts=Lasts.SETTLED)
    over = Flag(Lasts.SETTLED)
    winners = Whole(0, EVERY_SEAT, lasts=Lasts.SETTLED)  # A bit for each seat.

    # The dealer's notes.
    attempt = Whole(0, 0x3FFF, lasts=Lasts.SETTLED)
    undealt = Flag(Lasts.SETTLED)
    # Each step's first random number.
    random_bits = Several(STEPS, Whole(*FULL_ROW), Seen.ALL, Lasts.SETTLED)

    # The history, kept only when asked for. A play is 64 × seat + card.
    dealt = Each(CardsField(), lasts=Lasts.SETTLED)
    held = Each(CardsField(), lasts=Lasts.SETTLED)  # After the pass.
    plays = Several(FIRST_PASS, Whole(0, 64 * MOST_SEATS - 1), Seen.UP_TO_NOW, Lasts.SETTLED)

    # Only measures use the rows from here on. A finished trick is its winner and its four suits.
    past = Several(TRICK_ROWS * LONGEST_HAND, Whole(0, WHOLE_SUIT), lasts=Lasts.SETTLED)
    opening_totals = Each(Wide(-_FARTHEST, _FARTHEST), lasts=Lasts.SETTLED)  # Before this deal.
    tested = Whole(0, _LAST, lasts=Lasts.SETTLED)  # The seat whose choice a what-if limits.
    situation = Whole(0, 127, lasts=Lasts.SETTLED)  # Its status: whether it has arisen, or a fault.
    measured = Several(MEASURE_ROWS, Whole(*FULL_ROW), lasts=Lasts.SETTLED)

    def at(self, shape: Shape) -> Self:
        """Seat the deal at this table."""
        self.shape = shape
        return self

    def copy(self, keys: Iterable[int] = ()) -> "Deal":
        """One deal at the same step, for the interpreter."""
        twin = Deal(self.cells, keys).at(self.shape)
        twin.step = self.step
        return twin


@functools.cache
def tracer_of(shape: Shape) -> Callable[[], Deal]:
    """What makes traced deals at this table."""
    return lambda: Deal.traced().at(shape)


@functools.cache
def changing_rows(seats: int) -> Array:
    """The rows that a rollout must restore."""
    changing = (field for field in Deal.fields if field.lasts != Lasts.SETTLED)
    rows = (each.rows_of(0, seats) if isinstance(each, Each) else each.rows for each in changing)
    return np.array([row for some in rows for row in some])
