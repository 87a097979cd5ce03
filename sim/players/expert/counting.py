"""What a good player keeps in mind: each suit's lie, where the queen is, who may be shooting."""

import functools
import operator
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from sim.compiler.graph import Value, larger, smaller
from sim.engine.cards import (
    ALL_CARDS,
    NO_CARDS,
    QS,
    SPADES,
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


class Suit:
    """One suit, as I see it."""

    def __init__(
        self, whole: Cards, hand: Cards, unseen: Cards, unplayed: bool, pack: Cards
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


class Counted:
    """The view, counted. `p` holds the parameters, and `mended` is false only in version 1."""

    def __init__(self, view: View, p: Any, *, mended: bool) -> None:
        self.view, self.p, self.mended, rules = view, p, mended, view.rules
        hand = view.legal if view.passing else view.hand
        self.unseen = rules.pack - hand if view.passing else view.unseen
        self.suits = [Suit(whole, hand, self.unseen, view.passing, rules.pack) for whole in SUITS]

        self.queen = rules.penalties & QS  # No card at all where she costs nothing.
        self.queen_mine, self.queen_out = some(hand & self.queen), some(self.unseen & self.queen)
        self.catchers = where(self.queen_out, above(QS), NO_CARDS)
        self.to_come = rules.players - 1 - view.position  # Players after me in this trick.
        self.guards = count(hand & below(QS))
        self.penalty_suits = suit_of(rules.penalties - QS)
        self.tricks_pay = bool(rules.trick_gain > 0 or rules.trump)

    @cached_property
    def _stakes(self) -> int:
        view, rules = self.view, self.view.rules
        sums = view.points(rules.penalties), view.points(rules.bonuses)
        return max(1, *map(abs, sums), len(rules.pack) // rules.players * abs(rules.trick_points))

    def scaled(self, gain: Value) -> Value:
        """Points as a worth."""
        if self._stakes <= STAKES:
            return gain * round(STAKES / self._stakes)
        return gain >> (self._stakes // STAKES).bit_length() - 1

    def worth(self, cards: Cards) -> Value:
        """What taking these cards is worth."""
        return self.scaled(self.view.gain(cards))

    @cached_property
    def worth_winning(self) -> Cards:
        """The suits in which high cards are assets, not dangers."""
        rules = self.view.rules
        paying = suit_of(rules.bonuses - self.view.played) | rules.trump
        if rules.trick_gain > 0 or (rules.trump and not self.mended):
            paying = ALL_CARDS
        # Against a moon, any high card may be the one that stops it.
        alarmed = self.moon_threat & (self.penalties_gone >= self.p.stop_keep_after)
        return where(alarmed, ALL_CARDS, paying - self.penalty_suits)

    @cached_property
    def queen_to_come(self) -> Value:
        """Whether a player after me may hold the queen. If I passed her, I know who does."""
        view = self.view
        gone_by = some(view.passed & QS) & (view.pass_to > self.to_come)
        return self.queen_out & ~gone_by & ~view.last

    def thinness(self, suit: Cards, out: Value) -> Value:
        """From 0 to 8, the fear that a player after me cannot follow this suit."""
        fear = smaller(larger(self.p.thin_suit - out, 0), 8)
        return where(some(self.view.voids_after & suit), 8, fear)

    @cached_property
    def discard_cost(self) -> Value:
        """What each step of that fear costs, if I win the trick."""
        cost = self.p.fear_discard + (self.penalties_out * self.p.fear_penalties >> 2)
        return cost + self.queen_to_come * self.p.fear_queen

    @cached_property
    def penalties_out(self) -> Value:
        """The unseen cards in suits of penalty cards."""
        return sum(suit.out for suit in self.suits if suit.whole & self.penalty_suits)

    @cached_property
    def well_guarded(self) -> Value:
        """Whether my ace and king of spades can wait for the queen to fall."""
        return (self.guards + self.p.safe_catchers >= 7) & self.mended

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
        return count(gone - QS) + 3 * some(gone & QS)

    @cached_property
    def _has_penalties(self) -> list[Value]:
        return [some(cards & self.view.rules.penalties) for cards in self.view.taken]

    @cached_property
    def moon_threat(self) -> Value:
        """Whether one opponent has taken all of many penalty cards, those on the table counted."""
        if not self.view.rules.moon_scores:
            return some(NO_CARDS)
        mine, *others = self._has_penalties
        coming = count(self.view.trick & self.view.rules.penalties - QS) if self.mended else 0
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
        return bool(self.queen) and suit.whole is SPADES


def best(choices: Iterable[tuple[Value, Cards]]) -> Cards:
    """The card of the greatest worth, among the choices that have a card."""
    most: Value = NEVER
    chosen = NO_CARDS
    for worth, card in choices:
        worth = where(none(card), NEVER, worth)
        chosen, most = where(worth > most, card, chosen), larger(worth, most)
    return chosen
