"""What the net is told of a decision. It is copied from a `View`, so it has no hidden card."""

from collections.abc import Sequence
from typing import Any, Self

from sim.compiler.graph import Value
from sim.compiler.record import Field, Flag, Record, Several, Whole
from sim.engine.cards import NO_CARDS, CardsField
from sim.engine.tricks.seating import is_my_turn
from sim.games.cards import LONGEST_HAND, MOST_SEATS
from sim.strategies.view import View, moment_of

MOST_FEATURES = 320
_LAST = MOST_SEATS - 1


class Observation(Record):
    """The view's facts under the view's names. Players are counted from the one who chooses."""

    asked = Flag()
    picks = Whole(1, 4)  # How many of the best candidates are wanted.
    passing = Flag()
    position = Whole(0, _LAST)
    winner = Whole(0, _LAST)
    trick_number = Whole(0, LONGEST_HAND)
    pass_to = Whole(0, _LAST)
    to_pass = Whole(0, 4)
    hand = CardsField()
    legal = CardsField()
    unseen = CardsField()
    trick = CardsField()
    led = CardsField()
    winning = CardsField()
    beating = CardsField()
    passed = CardsField()
    received = CardsField()
    played_by = Several(MOST_SEATS, CardsField())
    voids = Several(MOST_SEATS, CardsField())
    taken = Several(MOST_SEATS, CardsField())
    tricks = Several(MOST_SEATS, Whole(0, LONGEST_HAND))

    @classmethod
    def of(cls, view: View) -> Self:
        deal = moment_of(view).deal
        seen = cls() if deal.loads is None else cls.traced()
        seen.asked = True if deal.loads is None else is_my_turn(deal)
        seen.picks = 1
        for field in Observation.fields[2:]:
            seen.note(field, getattr(view, field.name))
        return seen

    def note(self, field: Field, fact: Any) -> None:
        """Set a field. At a smaller table, the last players' entries are empty."""
        if isinstance(field, Several):
            nothing = NO_CARDS if isinstance(field.one, CardsField) else 0
            fact = [*fact, *[nothing] * (field.width // field.one.width - len(fact))]
        field.write(self, field.row, fact)

    def rows(self, count: int) -> Sequence[Value]:
        """The first rows, as arguments for a routine."""
        return [self.cells[row] for row in range(count)]


class FeatureRecord(Observation):
    """An observation, and what the features' kernels work out from it."""

    last_step = LONGEST_HAND - 1
    waiting = CardsField()  # The candidates that have yet to be described.
    numbers = Several(LONGEST_HAND, Whole(-1, 63))  # Of those that have been, one at each step.
    candidates = Whole(0, LONGEST_HAND)  # How many there are; 0 without a real choice.
    answer = CardsField()
    features = Several(MOST_FEATURES, Whole(0, 255))
