"""Everything that there is to know about a deal of a trick game."""

from sim.compiler.record import FULL_ROW, Flag, Lasts, Seen, Several, Whole, Wide
from sim.engine.cards import CardsField
from sim.engine.streams import Stream
from sim.games.cards import HAND_SIZE, SEATS
from sim.games.options import MOST_POINTS
from sim.games.rules import MOST_START, MOST_TOTAL

# Steps 0 to 51 are the cards played; then come four for each seat's pass.
PLIES = SEATS * HAND_SIZE
STEPS = PLIES + SEATS * 4
LAST_TRICK = PLIES - SEATS
PASSING = SEATS  # The phase after the four positions in a trick.
NOBODY = -1


def pass_step(seat: int, choice: int) -> int:
    """The step at which a seat chooses its first, second, ... card to pass."""
    return PLIES + 4 * seat + choice


class Deal(Stream):
    """A field is by seat, or by position: the order of play in this trick, the leader first.

    Unless it says otherwise, no player sees it, and it changes during the deal.
    """

    last_step = STEPS - 1

    # The decision at hand.
    turn = Whole(0, 15, Seen.ALL)  # A bit for the seat that must choose now, if any.
    legal = CardsField(Seen.ALL)
    card = CardsField()  # What it chose.
    fault = Flag()  # Some choice was not allowed.
    draws = Whole(0, 0x7FFF)  # Random numbers used for this choice.

    # This trick.
    hands = Several(SEATS, CardsField(), Seen.BY_POSITION)
    leader = Whole(0, 3, Seen.ALL)
    trick = CardsField(Seen.ALL, Lasts.TRICK)
    led = CardsField(Seen.ALL, Lasts.TRICK)  # The whole suit.
    led_flag = Whole(0, 8, Seen.ALL, Lasts.TRICK)  # The same suit as one of four bits.
    power = Whole(0, 0x3FFF, Seen.ALL, Lasts.TRICK)  # Of the winning card.
    winner = Whole(0, 3, Seen.ALL, Lasts.TRICK)  # A position.

    # Earlier tricks.
    played = CardsField(Seen.ALL)
    voids = Whole(*FULL_ROW, Seen.ALL)  # Four suit bits for each position.
    taken = Several(SEATS, CardsField(), Seen.ALL)  # Only the cards that count, and the queen.
    tricks = Several(SEATS, Whole(0, HAND_SIZE), Seen.ALL)

    # The pass.
    passing = Whole(0, 3, Seen.ALL)  # Its place in PASSES.
    pass_offset = Whole(0, 3, Seen.ALL)
    owed = Whole(0, 4, Seen.ALL)  # Cards that the passer has yet to choose.
    passed = Several(SEATS, CardsField(), Seen.BY_SEAT)
    received = Several(SEATS, CardsField(), Seen.BY_SEAT)

    # The result.
    scores = Several(SEATS, Whole(-MOST_POINTS, MOST_POINTS))
    shooter = Whole(NOBODY, 3)
    opener = Whole(0, 3)
    queen_dealt = Whole(0, 3)
    dealt_spades = Whole(1, HAND_SIZE)
    queen_holder = Whole(0, 3)
    holder_spades = Whole(1, HAND_SIZE)
    queen_taker = Whole(0, 3)
    queen_trick = Whole(1, HAND_SIZE + 1, Seen.ALL)

    # When a history is followed in another world: how often the players would have differed.
    slips = Whole(0, PLIES)

    # The match.
    totals = Several(
        SEATS, Wide(-MOST_TOTAL - MOST_START, MOST_TOTAL + MOST_START), Seen.ALL, Lasts.SETTLED
    )
    due = Flag(Lasts.SETTLED)  # The match has reached its ending, but for a tie.
    finished = Flag(Lasts.SETTLED)
    over = Flag(Lasts.SETTLED)
    winners = Whole(0, 15, lasts=Lasts.SETTLED)  # A bit for each seat.

    # The dealer's notes.
    attempt = Whole(0, 0x3FFF, lasts=Lasts.SETTLED)
    undealt = Flag(Lasts.SETTLED)
    luck = Several(STEPS, Whole(*FULL_ROW), Seen.ALL, Lasts.SETTLED)  # Each step's first number.

    # The history, kept only when asked for. A play is 64 × seat + card.
    dealt = Several(SEATS, CardsField(), lasts=Lasts.SETTLED)
    held = Several(SEATS, CardsField(), lasts=Lasts.SETTLED)  # After the pass.
    plays = Several(PLIES, Whole(0, 255), Seen.UP_TO_NOW, Lasts.SETTLED)
