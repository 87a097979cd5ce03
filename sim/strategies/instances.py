"""Bots with state of their own: each seat gets a new object for each deal."""

import copy
import dataclasses
import functools
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from sim.common.errors import SimError
from sim.compiler.graph import NotBranchFree
from sim.engine.cards import NO_CARDS, Cards, as_cards, from_mask
from sim.engine.schedule import follow
from sim.engine.tricks import order, passing
from sim.engine.tricks.history import played_by_seat, plays_of
from sim.engine.tricks.play import hand_lead_to
from sim.engine.tricks.state import Deal
from sim.strategies import sitting
from sim.strategies.view import View, moment_of, view_of

Method = Callable[[object, View], Any]
# It is shown an earlier turn and the cards that were really chosen, and gives those that it takes.
Witness = Callable[[View, Cards], Cards]


class CannotCatchUp(SimError):
    """Why an instance cannot be taken through its seat's earlier turns."""


def _show_pass(view: View, witness: Witness) -> bool:
    """False if the witness would have passed otherwise."""
    now, game, _ = moment_of(view)
    if len(view.passed) != game.rules.pass_cards or len(view.received) != len(view.passed):
        raise CannotCatchUp(
            "must be taken through its seat's earlier turns, but that seat's pass is not known. "
            "Where the seat is yours, give the cards passed and received; otherwise use a "
            "function, or a class without `passes`"
        )
    deal, seat = now.copy(now.constants), int(view.seat)
    dealt = ((view.hand | view.played_by[0]) - view.received) | view.passed
    deal.hands = [dealt] * game.seats
    passing.open_deal(deal, game)
    hand_lead_to(deal, seat)
    for ask in follow(deal, order.choose_pass(game, seat)):
        if deal.turn:
            deal.card = witness(_view_at(deal, view, ask.at), view.passed & deal.legal)
            if not deal.card:
                return False
    return True


def _show_tricks(view: View, witness: Witness, first: int) -> bool:
    """Its turns from this trick up to the present one. False if it would have played otherwise."""
    now, game, _ = moment_of(view)
    deal, seat, plays = now.copy(now.constants), int(view.seat), plays_of(now, now.step)
    hands = played_by_seat(now, now.step)  # That is all of the others' hands that play needs.
    hands[seat] |= view.hand
    deal.hands = hands
    deal.round = plays[0][0]  # Where the lead follows the dealer, this gives the seat that led.
    earlier = now.step - now.step % game.seats
    for ask in follow(deal, order.follow_history(game, order.Needs.VOIDS, earlier)):
        deal.round = now.round
        by, card = plays[ask.at]
        missed = by == seat and ask.at // game.seats + 1 >= first
        if missed and not witness(_view_at(deal, view, ask.at), from_mask(1 << card)):
            return False
    return True


def _view_at(deal: Deal, view: View, step: int) -> View:
    list(follow(deal, order.make_random_bits([step])))
    deal.step = step
    return view_of(deal, moment_of(view).game)


@dataclasses.dataclass
class _Seated:
    instance: object
    trick: int = -1  # Of its latest turn. The pass is 0.
    passed: Cards = NO_CARDS  # As far as it knows.


@dataclasses.dataclass
class Bot:
    """A class or an object, with values for its parameters and its methods that choose."""

    owner: Any
    arguments: Mapping[str, Any]  # Of a class's `__init__`.
    play: Method | None
    passes: Method | None
    key: Hashable  # The same for its play and its pass, whoever asks.

    def choose(self, view: View) -> Any:
        """The answer of the instance in this view's seat and deal."""
        deal = moment_of(view).deal
        if deal.loads is not None:
            raise NotBranchFree("asks a bot that keeps state")
        kept = (sitting.current.get() or sitting.Sitting()).instances
        place, trick = (self.key, int(view.seat), sitting.identity_of(deal)), int(view.trick_number)
        seated = kept.get(place)
        # Rollouts of a pass ask for one, and then make another in its place.
        if seated is None or (seated.trick == 0 and trick and seated.passed != view.passed):
            seated = kept[place] = self._seat(view, trick)
        elif trick > seated.trick + 1:  # Another strategy has not asked it every time.
            self._catch_up(seated, view, self._telling)
        seated.trick, answer = trick, self._answer(seated.instance, view)
        if view.passing:
            seated.passed = view.passed | as_cards(answer)
        return answer

    def _new(self) -> _Seated:
        is_class = isinstance(self.owner, type)
        return _Seated(self.owner(**self.arguments) if is_class else copy.deepcopy(self.owner))

    def _seat(self, view: View, trick: int) -> _Seated:
        """An instance that has had its seat's earlier turns.

        One that makes the choices which were really made sees those turns as they were. Any other
        would believe that it had played cards which it still holds, so it is left no choice.
        """
        seated = self._new()
        if trick and not self._catch_up(seated, view, self._asking):
            seated = self._new()
            self._catch_up(seated, view, self._telling)
        return seated

    def _catch_up(
        self, seated: _Seated, view: View, how: Callable[[object, View, Cards], Cards]
    ) -> bool:
        witness, first = functools.partial(how, seated.instance), max(seated.trick + 1, 1)
        if seated.trick < 0 and self.passes and view.pass_to and not _show_pass(view, witness):
            return False
        return not self.play or view.trick_number == first or _show_tricks(view, witness, first)

    def _answer(self, instance: object, view: View) -> Any:
        method = self.passes if view.passing else self.play
        assert method is not None
        return method(instance, view)

    def _asking(self, instance: object, view: View, real: Cards) -> Cards:
        choice = as_cards(self._answer(instance, view))
        return choice if choice in real else NO_CARDS

    def _telling(self, instance: object, view: View, real: Cards) -> Cards:
        if choice := self._asking(instance, View(*moment_of(view), real), real):
            return choice
        raise CannotCatchUp(
            f"was taken through an earlier turn with {real} as its only legal choice, but chose "
            "otherwise. It must choose from view.legal"
        )
