"""What a measure can read: a finished deal, each seat in it, and each trick; or one decision.

Nothing is kept for a name that no measure reads, so a new one costs other runs nothing.
"""

import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Generic, NoReturn, TypeVar, cast

from sim.common.errors import SimError, match_name
from sim.compiler.graph import Lanes, Value, assume, lift, pick
from sim.compiler.plain import plain
from sim.engine.cards import NO_CARDS, Cards, by_suit, some, suit_of, where
from sim.engine.find_queen import Pile
from sim.engine.tricks.history import finished_trick
from sim.engine.tricks.scoring import Game, score_bounds
from sim.engine.tricks.state import NOBODY, Deal, Held, round_the_table
from sim.games.pile import FindQueenRules
from sim.measuring.swings import LENGTH_SWING, REVIVALS_SWING, with_swing
from sim.stats.estimates import Bounds
from sim.strategies.branching import Fixed
from sim.strategies.view import View, ViewRules

Parent = TypeVar("Parent", "DealRecord", "PileRecord")


class Subject(Fixed):
    """One record. Its public attributes are the names that a measure may use."""

    noun = "a record"

    @classmethod
    def names(cls) -> list[str]:
        return [name for name in dir(cls) if name[0] != "_" and name not in dir(Subject)]

    def __getattr__(self, name: str) -> NoReturn:
        try:
            right = match_name(name, self.names(), f"name for {self.noun}")
        except SimError as error:
            raise AttributeError(str(error)) from None
        raise AttributeError(f"Unknown name for {self.noun} {name!r}. Did you mean {right!r}?")

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, Subject) or other.noun != self.noun:
            raise TypeError(f"it compares the record of {self.noun} with something else")
        return plain(self.parts()[-1] == other.parts()[-1])

    def __ne__(self, other: object) -> Any:
        return ~(self == other)


class _Seats(tuple):
    """Records by seat. The seat may differ from deal to deal, as a trick's winner does."""

    __slots__ = ()

    def __getitem__(self, seat: Any) -> Any:
        if isinstance(seat, Lanes) and 0 <= seat.low <= seat.high < len(self):
            first = super().__getitem__(0)
            return type(first)(first.deal, seat)
        return super().__getitem__(seat)


def _union(sets: Iterable[Cards]) -> Cards:
    return functools.reduce(operator.or_, sets, NO_CARDS)


class DealRecord(Subject):
    noun = "a deal"

    def __init__(self, state: Deal, game: Game, totals: Bounds) -> None:
        self._state, self._game, self._totals = state, game, totals

    def parts(self) -> tuple[Hashable, ...]:
        return (id(self._state),)

    @cached_property
    def seats(self) -> Sequence["SeatRecord"]:
        return _Seats(SeatRecord(self, seat) for seat in range(self._game.seats))

    @cached_property
    def tricks(self) -> Sequence["TrickRecord"]:
        return tuple(TrickRecord(self, at) for at in range(self._game.shape.hand))

    @property
    def moon(self) -> Value:
        return self._state.shooter != NOBODY

    @property
    def pass_to(self) -> Value:
        return assume(self._state.pass_offset, 0, self._game.seats - 1)

    @property
    def opener(self) -> Value:
        return assume(self._state.opener, 0, self._game.seats - 1)

    def points(self, cards: Cards) -> Value:
        """What these cards add to the score of whoever takes them."""
        return self._game.points(cards)


class _Part(Subject, Generic[Parent]):
    """A seat or a trick of a deal, by its place there."""

    def __init__(self, deal: Parent, at: Value) -> None:
        self._deal: Parent = deal
        self._at = plain(at)

    def parts(self) -> tuple[Hashable, ...]:
        return *self._deal.parts(), self._at

    @property
    def deal(self) -> Parent:
        return self._deal


class _Seat(_Part[Parent]):
    noun = "a seat"

    def _own(self, by_seat: Sequence[Held]) -> Held:
        return pick(self._at, by_seat[: len(self._deal.seats)], where)

    @property
    def seat(self) -> Value:
        return self._at

    @cached_property
    def others(self) -> Sequence[Value]:
        seats = self._deal.seats
        later = range(1, len(seats))
        return tuple(seats[(self._at + places) % len(seats)] for places in later)


def _fields(record: _Part[DealRecord] | DealRecord) -> tuple[Deal, Game]:
    deal = record if isinstance(record, DealRecord) else record.deal
    return deal._state, deal._game


class SeatRecord(_Seat[DealRecord]):
    def _of_the_pass(self, read: Callable[[Deal], Sequence[Cards]]) -> Cards:
        state, game = _fields(self)
        return self._own(read(state)) if game.rules.has_pass else NO_CARDS

    @cached_property
    def dealt(self) -> Cards:
        return self._own(_fields(self)[0].dealt)

    @cached_property
    def hand(self) -> Cards:
        return self._own(_fields(self)[0].held)

    @cached_property
    def passed(self) -> Cards:
        return self._of_the_pass(lambda state: state.passed)

    @cached_property
    def received(self) -> Cards:
        return self._of_the_pass(lambda state: state.received)

    @cached_property
    def captured(self) -> Cards:
        tricks = self._deal.tricks
        return _union(where(each.winner == self._at, each.trick, NO_CARDS) for each in tricks)

    @cached_property
    def tricks(self) -> Value:
        state, game = _fields(self)
        return assume(self._own(state.tricks), 0, game.shape.hand)

    @cached_property
    def score(self) -> Value:
        state, game = _fields(self)
        bounds = score_bounds(game.rules)
        return assume(self._own(state.scores), int(bounds.least), int(bounds.most))

    @cached_property
    def total(self) -> Value:
        state, bounds = _fields(self)[0], self._deal._totals
        return plain(assume(self._own(state.opening_totals), int(bounds.least), int(bounds.most)))

    @property
    def shot(self) -> Value:
        return _fields(self)[0].shooter == self._at

    def points(self, cards: Cards) -> Value:
        return self._deal.points(cards)


class TrickRecord(_Part[DealRecord]):
    noun = "a trick"

    @property
    def _before(self) -> Sequence["TrickRecord"]:
        return self._deal.tricks[: self._at]

    @property
    def number(self) -> Value:
        return self._at + 1

    @cached_property
    def leader(self) -> Value:
        return self._before[-1].winner if self._before else self._deal.opener

    @cached_property
    def winner(self) -> Value:
        return finished_trick(_fields(self)[0], self._at)[0]

    @cached_property
    def trick(self) -> Cards:
        return finished_trick(_fields(self)[0], self._at)[1]

    @cached_property
    def earlier(self) -> Cards:
        return self._before[-1].earlier | self._before[-1].trick if self._before else NO_CARDS

    @cached_property
    def hands(self) -> Sequence[Cards]:
        seats = self._deal.seats
        order = (round_the_table(self.leader + at, len(seats)) for at in range(len(seats)))
        return tuple(seats[cast(int, seat)].hand - self.earlier for seat in order)

    @cached_property
    def plays(self) -> Sequence[Cards]:
        return tuple(Cards(by_suit(hand & self.trick), single=True) for hand in self.hands)

    @property
    def lead(self) -> Cards:
        return self.plays[0]

    @cached_property
    def led(self) -> Cards:
        return suit_of(self.lead)

    @cached_property
    def times_led(self) -> Value:
        return plain(sum((some(each.lead & self.led) for each in self._before), 1))

    def points(self, cards: Cards) -> Value:
        return self._deal.points(cards)


class RulesRecord(Subject):
    """A view's rules, for text, which can put a dot only after a record."""

    noun = "the rules"

    def __init__(self, rules: ViewRules) -> None:
        vars(self).update(vars(rules))

    def names(self) -> list[str]:  # type: ignore[override]
        return list(vars(self))

    def parts(self) -> tuple[Hashable, ...]:
        return (0,)


class Decision(View):
    """The view that a what-if is given."""

    @classmethod
    def names(cls) -> list[str]:
        return [name for name in dir(View) if name[0] != "_" and name != "history"]

    @property
    def rules(self) -> Any:
        return RulesRecord(super().rules)

    @property
    def led(self) -> Cards:
        """The same cards, in a form that a key takes for a suit, even where there are none."""
        return Cards(map(lift, by_suit(suit_of(super().led))))


class PileRecord(Subject):
    noun = "a game of Find Queen"

    def __init__(self, state: Pile, rules: FindQueenRules) -> None:
        self._state, self._rules = state, rules

    def parts(self) -> tuple[Hashable, ...]:
        return (id(self._state),)

    def _length(self, count: Value, least: int = 0, swing: int = LENGTH_SWING) -> Value:
        return with_swing(
            lift(assume(count, least, self._rules.most_draws)), swing * self._rules.decks
        )

    @cached_property
    def seats(self) -> Sequence["DrawerRecord"]:
        return _Seats(DrawerRecord(self, seat) for seat in range(self._rules.players))

    @property
    def survivors(self) -> Value:
        return assume(self._state.survivors, 1, self._rules.players)

    @property
    def turns(self) -> Value:
        return self._length(self._state.turns, 1)

    @property
    def draws(self) -> Value:
        return self._length(self._state.draws, 1)

    @property
    def revivals(self) -> Value:
        return self._length(self._state.revivals, swing=REVIVALS_SWING)


class DrawerRecord(_Seat[PileRecord]):
    @property
    def eliminated(self) -> Value:
        return self._own(self._deal._state.eliminated) > 0

    @property
    def out_order(self) -> Value:
        return assume(self._own(self._deal._state.out_order), 0, len(self.others))

    @property
    def turns(self) -> Value:
        return self._deal._length(self._own(self._deal._state.own_turns))

    @property
    def draws(self) -> Value:
        return self._deal._length(self._own(self._deal._state.own_draws))
