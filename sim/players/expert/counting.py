"""What a good player keeps in mind: each suit's lie, where the queen is, who may be shooting."""

import functools
import operator
import statistics
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from sim.compiler.graph import Value, larger, smaller
from sim.engine.cards import (
    ALL_CARDS,
    NO_CARDS,
    SUITS,
    Cards,
    above,
    below,
    by_suit,
    count,
    highest,
    lowest,
    none,
    ranks,
    some,
    suit_of,
    where,
)
from sim.strategies.view import View

STAKES = 260  # Worths are scaled so that all the penalties come to about this, in any game.
NEVER = -8000  # The worth of a choice that does not exist.
_FEARED_ABOVE = 3  # Times the median cost of a suit's cards.


class Suit:
    """One suit, as I see it."""

    def __init__(
        self, whole: Cards, hand: Cards, unseen: Cards, unplayed: Value, pack: Cards
    ) -> None:
        self.whole, self.mine, self.theirs = whole, hand & whole, unseen & whole
        self.length = count(self.mine)
        self.out = len(whole & pack) - self.length if unplayed else count(self.theirs)
        self.top, self.bottom = highest(self.mine), lowest(self.mine)
        self.masters = self.mine - below(self.theirs)  # Nobody can beat these in the suit.
        self.under_top = count(self.theirs & below(self.mine))
        self.over_bottom = count(self.theirs & above(self.mine))
        # Their cards that duck even my lowest. With none, I can always lose a trick here.
        self.under_bottom = larger(self.out - self.over_bottom, 0)
        self.trouble = smaller(self.under_bottom, 4)


class OneSuit:
    """Looks at one suit, which may differ from deal to deal, for a quarter of the work.

    Calling it moves that suit's part of a set into clubs; `restore` moves a card back.
    """

    def __init__(self, whole: Cards) -> None:
        self._whole = whole

    def __call__(self, cards: Cards) -> Cards:
        return Cards((ranks(cards & self._whole), 0, 0, 0))

    def restore(self, card: Cards) -> Cards:
        return Cards([ranks(card) & suit for suit in by_suit(self._whole)], single=True)

    def restore_all(self, cards: Cards) -> Cards:
        return Cards([ranks(cards) & suit for suit in by_suit(self._whole)])


def _feared(view: View) -> list[Cards]:
    """The penalty cards that cost far more than the middle card of their suit, dearest first."""
    feared = []
    for suit in SUITS:
        usual = statistics.median(max(-int(view.gain(card)), 0) for card in suit)
        penalties = suit & view.rules.penalties
        feared += [card for card in penalties if -view.gain(card) > _FEARED_ABOVE * usual]
    return sorted(feared, key=view.gain)


def _first_among(listed: Sequence[Cards], cards: Cards) -> Cards:
    """The first of the listed cards that is among `cards`, if any."""
    if not listed:
        return NO_CARDS
    found = listed[-1] & cards
    for card in listed[-2::-1]:
        found = where(some(card & cards), card, found)
    return found


class Counted:
    """The view, counted. `p` holds the parameters.

    "The queen" stands for every card that is feared as she is, such as Black Maria's K♠ and A♠.
    """

    def __init__(self, view: View, p: Any) -> None:
        self.view, self.p, rules = view, p, view.rules
        hand = view.hand - view.passed if view.passing else view.hand
        self.unseen = rules.pack - hand if view.passing else view.unseen
        self.suits = [Suit(whole, hand, self.unseen, view.passing, rules.pack) for whole in SUITS]

        self._queens = _feared(view)
        self.queen = functools.reduce(operator.or_, self._queens, NO_CARDS)
        self.queen_mine, self.queen_out = some(hand & self.queen), some(self.unseen & self.queen)
        catching = (where(some(self.unseen & card), above(card), NO_CARDS) for card in self._queens)
        self.catchers = functools.reduce(operator.or_, catching, NO_CARDS)
        self.to_come = rules.players - 1 - view.position  # Players after me in this trick.
        self.penalty_suits = suit_of(rules.penalties - self.queen)
        self.tricks_pay = bool(rules.trick_gain > 0 or rules.trump)

    @cached_property
    def _stakes(self) -> int:
        view, rules = self.view, self.view.rules
        sums = int(view.points(rules.penalties)), int(view.points(rules.bonuses))
        return max(1, *map(abs, sums), len(rules.pack) // rules.players * abs(rules.trick_points))

    def scaled(self, gain: Value) -> Value:
        """Points as a worth."""
        if self._stakes <= STAKES:
            return gain * round(STAKES / self._stakes)
        return gain >> ((self._stakes // STAKES).bit_length() - 1)

    def worth(self, cards: Cards) -> Value:
        """What taking these cards is worth."""
        return self.scaled(self.view.gain(cards))

    @cached_property
    def worth_winning(self) -> Cards:
        """The suits in which high cards are assets, not dangers."""
        rules = self.view.rules
        paying = suit_of(rules.bonuses - self.view.played) | rules.trump
        if rules.trick_gain > 0:
            paying = ALL_CARDS
        # Against a moon, any high card may be the one that stops it.
        alarmed = self.moon_threat & (self.penalties_gone >= self.p.stop_keep_after)
        return where(alarmed, ALL_CARDS, paying - self.penalty_suits)

    @cached_property
    def queen_to_come(self) -> Value:
        """Whether a player after me may hold the queen. If I passed her, I know who does."""
        view = self.view
        gone_by = where(view.pass_to > self.to_come, view.passed, NO_CARDS)
        return some(self.unseen & (self.queen - gone_by)) & ~view.last

    def thinness(self, suit: Cards, out: Value) -> Value:
        """From 0 to 8, the fear that a player after me cannot follow this suit."""
        fear = smaller(larger(self.p.thin_suit - out, 0), 8)
        return where(some(self.view.voids_after & suit), 8, fear)

    @cached_property
    def discard_cost(self) -> Value:
        """What each step of that fear costs, if I win the trick."""
        cost = self.p.fear_discard + ((self.penalties_out * self.p.fear_penalties) >> 2)
        return cost + self.queen_to_come * self.p.fear_queen

    @cached_property
    def penalties_out(self) -> Value:
        """The unseen cards in suits of penalty cards."""
        return sum(suit.out for suit in self.suits if suit.whole & self.penalty_suits)

    def guards(self, suit: Suit) -> Value:
        """How many cards I have below the queen of this suit."""
        return count(suit.mine & (below(self.queen) - self.queen))

    def well_guarded(self, suit: Suit) -> Value:
        """Whether my cards above her can wait for her to fall."""
        return self.guards(suit) + self.p.safe_catchers >= 7

    @cached_property
    def others_clean(self) -> Value:
        """Whether no other player has taken a penalty card."""
        return ~functools.reduce(operator.or_, self._has_penalties[1:])

    @cached_property
    def masters(self) -> Value:
        return sum(count(suit.masters) for suit in self.suits)

    @cached_property
    def has_exit(self) -> Value:
        """Whether I hold a lead that another player must beat."""
        safe = ((suit.under_bottom == 0) & (suit.out > 0) for suit in self.suits)
        return functools.reduce(operator.or_, safe)

    @cached_property
    def penalties_gone(self) -> Value:
        """How far the penalty cards have fallen, the queen counting for three."""
        gone = (self.view.played - self.view.trick) & self.view.rules.penalties
        return count(gone - self.queen) + 3 * count(gone & self.queen)

    @cached_property
    def _has_penalties(self) -> list[Value]:
        return [some(cards & self.view.rules.penalties) for cards in self.view.taken]

    @cached_property
    def moon_threat(self) -> Value:
        """Whether one opponent has taken all of many penalty cards, those on the table counted."""
        if not self.view.rules.moon_scores:
            return some(NO_CARDS)
        mine, *others = self._has_penalties
        coming = count(self.view.trick & (self.view.rules.penalties - self.queen))
        return ~mine & (sum(others) == 1) & (self.penalties_gone + coming >= self.p.stop_after)

    @cached_property
    def shooter_beaten(self) -> Value:
        """Whether that opponent has played to this trick, and another is winning it."""
        view, beaten = self.view, some(NO_CARDS)
        for player in range(self.to_come + 1, view.rules.players):
            beaten |= self._has_penalties[player] & (view.winner != player)
        return beaten

    def of_suit(self, cards: Cards, fact: Callable[[Suit], Value]) -> Value:
        """A fact about the one suit that these cards are in."""
        found = fact(self.suits[0])
        for suit in self.suits[1:]:
            found = where(some(cards & suit.whole), fact(suit), found)
        return found

    def is_queens(self, suit: Suit) -> bool:
        return bool(self.queen & suit.whole)

    def guards_are_free(self, suit: Suit) -> bool:
        """Whether the low cards of her suit can be kept and led without harm."""
        return self.tricks_pay or not suit.whole & self.penalty_suits

    def dearest_queen(self, cards: Cards) -> Cards:
        """The feared card among these that costs the most, if there is one."""
        return _first_among(self._queens, cards)

    def cheapest_queen(self, cards: Cards) -> Cards:
        return _first_among(self._queens[::-1], cards)


def best(choices: Iterable[tuple[Value, Cards]]) -> Cards:
    """The card of the greatest worth, among the choices that have a card."""
    most: Value = NEVER
    chosen = NO_CARDS
    for worth, card in choices:
        worth = where(none(card), NEVER, worth)
        chosen, most = where(worth > most, card, chosen), larger(worth, most)
    return chosen
