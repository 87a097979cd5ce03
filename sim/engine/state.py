"""Everything that there is to know about a deal of a trick game."""

from sim.engine.cards import CardsField
from sim.engine.lanes.record import FULL_ROW, Field, Flag, WideField
from sim.engine.streams import Stream
from sim.games.cards import HAND_SIZE, SEATS
from sim.games.options import MOST_POINTS
from sim.games.rules import MOST_TOTAL

# Steps 0 to 51 are the cards played; then come four for each seat's pass.
PLIES = SEATS * HAND_SIZE
STEPS = PLIES + SEATS * 4
NOBODY = -1


def pass_step(seat: int, choice: int) -> int:
    """The step at which a seat chooses its first, second, ... card to pass."""
    return PLIES + 4 * seat + choice


class Deal(Stream):
    """A field is by seat, or by position: the order of play in this trick, the leader first."""

    # The decision at hand.
    turn = Field(0, 15)  # A bit for the seat that must choose now, if any.
    legal = CardsField()
    card = CardsField()  # What it chose.
    fault = Flag()  # Some choice was not allowed.
    draws = Field(0, 0x7FFF)  # Random numbers used for this choice.

    # This trick.
    hands = CardsField(SEATS)  # By position.
    leader = Field(0, 3)
    trick = CardsField()
    led = CardsField()  # The whole suit.
    led_flag = Field(0, 8)  # The same suit as one of four bits.
    power = Field(0, 0x3FFF)  # Of the winning card.
    winner = Field(0, 3)  # A position.

    # Earlier tricks.
    played = CardsField()
    voids = Field(*FULL_ROW)  # Four suit bits for each position.
    taken = CardsField(SEATS)  # By seat; only the cards that count, and the queen.
    tricks = Field(0, HAND_SIZE, SEATS)

    # The pass.
    passing = Field(0, 3)  # Its place in PASSES.
    pass_offset = Field(0, 3)
    owed = Field(0, 4)  # Cards that the passer has yet to choose.
    passed = CardsField(SEATS)
    received = CardsField(SEATS)

    # The result.
    scores = Field(-MOST_POINTS, MOST_POINTS, SEATS)
    shooter = Field(NOBODY, 3)
    opener = Field(0, 3)
    queen_dealt = Field(0, 3)
    dealt_spades = Field(1, HAND_SIZE)
    queen_holder = Field(0, 3)
    holder_spades = Field(1, HAND_SIZE)
    queen_taker = Field(0, 3)
    queen_trick = Field(1, HAND_SIZE + 1)

    # When a record is followed in another world: how often the players would have differed.
    slips = Field(0, PLIES)

    # The match.
    totals = WideField(-MOST_TOTAL, MOST_TOTAL, SEATS)
    due = Flag()  # The match has reached its ending, but for a tie.
    finished = Flag()
    over = Flag()
    winners = Field(0, 15)  # A bit for each seat.

    # The dealer's notes.
    attempt = Field(0, 0x3FFF)
    undealt = Flag()
    luck = Field(*FULL_ROW, count=STEPS)  # Each step's first random number, made ahead.

    # The record, kept only when asked for.
    dealt = CardsField(SEATS)
    plays = Field(0, 255, PLIES)  # 64 × seat + card.
