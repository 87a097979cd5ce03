"""What cards and tricks are worth, moons, and the end of a match."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sim.compiler.graph import Lanes, Value, assume, larger, smaller
from sim.compiler.plain import plain
from sim.compiler.record import Array
from sim.engine.cards import (
    NO_CARDS,
    QS,
    SUITS,
    Cards,
    count,
    from_mask,
    ranks,
    some,
    where,
)
from sim.engine.tricks.state import NOBODY, Deal
from sim.games.cards import NUMBERS, SUIT_NAMES, mask_of
from sim.games.rules import TrickRules
from sim.stats.estimates import Bounds

WHOLE_WIN = 60  # A win shared by one to six seats is a whole number of sixtieths.


def _set_of(names: Iterable[str]) -> Cards:
    return from_mask(mask_of(NUMBERS[name] for name in names))


def _terms(values: dict[str, int]) -> list[tuple[int, Cards]]:
    """Few (weight, set) pairs that add up to these values: by value, or by binary digit."""
    by_value = [
        (v, _set_of(c for c in values if values[c] == v)) for v in sorted({*values.values()})
    ]
    digits = [sign << digit for sign in (1, -1) for digit in range(15)]
    by_digit = [
        (digit, _set_of(c for c, v in values.items() if v * digit > 0 and abs(v) & abs(digit)))
        for digit in digits
    ]
    return min(by_value, [term for term in by_digit if term[1]], key=len)


class Game:
    """A rule set, with its cards as sets. Kernels are compiled for one: its options are fixed."""

    def __init__(self, rules: TrickRules) -> None:
        values = rules.points_in_pack
        self.rules, self.shape, self.seats = rules, rules.shape, rules.players
        self.pack = from_mask(self.shape.pack)
        self.opening_card = from_mask(self.shape.pack & -self.shape.pack)  # The lowest club.
        self.trump = NO_CARDS if rules.trump == "none" else SUITS[SUIT_NAMES.index(rules.trump)]
        self.penalties = _set_of(rules.penalty_cards)
        self.bonuses = _set_of(values) - self.penalties
        self.tracked = self.penalties | self.bonuses | QS
        self._bounds = [sum(v for v in values.values() if v * sign > 0) for sign in (-1, 1)]
        self._terms = [
            term
            for suit in "CDHS"
            for term in _terms({card: v for card, v in values.items() if card[1] == suit})
        ]

    def points(self, cards: Cards) -> Value:
        """What these cards add to the score of whoever takes them."""
        size = count if isinstance(ranks(cards), Lanes) else len  # Bare integers are quicker.
        total = sum(weight * size(cards & among) for weight, among in self._terms)
        return plain(assume(total, *self._bounds))


@functools.lru_cache(maxsize=256)
def game_of(rules: TrickRules) -> Game:
    return Game(rules)


def points_so_far(deal: Deal, game: Game) -> list[Value]:
    """Each seat's cards and tricks, before any moon or bonus."""
    won = zip(deal.taken, deal.tricks, strict=True)
    return [game.points(cards) + game.rules.trick_points * tricks for cards, tricks in won]


def _seat_where(conditions: list[Value], otherwise: int = 0) -> Value:
    seat: Value = otherwise
    for each, condition in enumerate(conditions):
        seat = where(condition, each, seat)
    return seat


def seat_with(card: Cards, holdings: Iterable[Cards]) -> Value:
    """Which of the holdings has the card."""
    return _seat_where([some(holding & card) for holding in holdings])


def _moon_stake(deal: Deal, game: Game) -> Value:
    moon, sun = game.rules.moon_stake(), game.rules.moon_stake(sun=True)
    if moon == sun:
        return moon
    return where(functools.reduce(larger, deal.tricks) == game.shape.hand, sun, moon)


def score_deal(deal: Deal, game: Game) -> None:
    rules, penalties = game.rules, game.penalties
    shot = [some(penalties) & ((taken & penalties) == penalties) for taken in deal.taken]
    deal.shooter = _seat_where(shot, NOBODY)
    deal.queen_taker = seat_with(QS, deal.taken)

    moon = (deal.shooter != NOBODY) & (rules.moon != "none")
    stake, scores = _moon_stake(deal, game), []
    for seat, score in enumerate(points_so_far(deal, game)):
        if rules.moon == "flip":
            score += where(shot[seat], -rules.stake - stake, 0)
        elif rules.moon != "none":
            score += where(shot[seat], -rules.stake, where(moon, stake, 0))
        scores.append(score + where((deal.tricks[seat] == 0) & ~moon, rules.no_trick_bonus, 0))
    deal.scores = scores


def _most_score(rules: TrickRules, weights: tuple[int, ...]) -> int:
    """A card or a trick goes to one seat only, so the scores cannot all be extreme at once."""

    def best(points: int) -> int:
        return max(points * weight for weight in weights)

    others, endings = sum(rules.points_in_pack.values()) - rules.stake, [best(rules.stake)]
    for stake in {rules.moon_stake(), rules.moon_stake(sun=True)}:
        if rules.moon in ("flip", "choose"):
            endings.append(best(-stake))
        if rules.moon in ("others", "choose"):
            endings.append(best(-stake) + stake * sum(weights))
    bonus = sum(max(rules.no_trick_bonus * weight, 0) for weight in weights)
    return max(endings) + best(others) + best(rules.shape.hand * rules.trick_points) + bonus


@functools.lru_cache(maxsize=1024)
def score_bounds(rules: TrickRules, weights: tuple[int, ...] = (1,)) -> Bounds:
    """Of one seat's score, or of a weighted sum of the seats' scores."""
    seats = weights + (0,) * (rules.players - len(weights))
    return Bounds(-_most_score(rules, tuple(-w for w in seats)), _most_score(rules, seats))


class _Standing(NamedTuple):
    totals: list[Value]
    due: Value
    winners: Value  # A bit for each seat, if the match is finished.


def _standing(deal: Deal, rules: TrickRules) -> _Standing:
    """The match after this deal's scores."""
    totals = [total + score for total, score in zip(deal.totals, deal.scores, strict=True)]
    if rules.reset_to is not None:
        totals = [where(total == rules.target, rules.reset_to, total) for total in totals]
    due, most, least = deal.due, functools.reduce(larger, totals), functools.reduce(smaller, totals)
    if rules.target is not None:
        due |= most >= rules.target if rules.target > 0 else least <= rules.target
    if rules.match_deals is not None:
        due |= deal.round >= rules.match_deals

    best = most if rules.goal == "high" else least
    leaders = sum(where(total == best, 1 << seat, 0) for seat, total in enumerate(totals))
    alone = (leaders & (leaders - 1)) == 0  # Clearing the lowest bit leaves none.
    return _Standing(totals, due, where(due & (alone | (rules.ties == "share")), leaders, 0))


def share_of_win(winners: Array, seat: int) -> Array:
    """Over `WHOLE_WIN`, from a bit for each winner."""
    return WHOLE_WIN * ((winners >> seat) & 1) // np.maximum(np.bitwise_count(winners), 1)


def score_match(deal: Deal, game: Game) -> Value:
    """Add the deal to the totals and move on to the next. Flags the matches that are over."""
    rules = game.rules
    deal.round += 1
    deal.cycle = where(deal.cycle == len(rules.passing) - 1, 0, deal.cycle + 1)
    if rules.moon == "choose":  # It was scored as `others`, and a flip is the stake less for all.
        winners, shooter = _standing(deal, rules).winners, deal.shooter
        own = sum(where(shooter == seat, 1 << seat, 0) for seat in range(len(deal.scores)))
        loses = (shooter != NOBODY) & (winners != 0) & ((winners & own) == 0)
        deal.scores = [score - where(loses, _moon_stake(deal, game), 0) for score in deal.scores]
    deal.totals, deal.due, deal.winners = _standing(deal, rules)
    deal.finished = finished = deal.winners != 0
    deal.over = (finished | (deal.round >= rules.max_deals)) & (deal.live != 0)
    return deal.over
