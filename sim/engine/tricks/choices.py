"""The random choices of players."""

from sim.compiler.graph import (
    Lanes,
    Quantity,
    Value,
    assume,
    count_bits,
    larger,
    pick,
    round_up,
    seldom,
    smaller,
)
from sim.compiler.plain import plain
from sim.engine.cards import Cards, by_suit, where
from sim.engine.streams import DECISIONS, DITHER, MISTAKES, MORE_DECISIONS, PLAYERS_KEY, scale
from sim.engine.tricks.state import FIRST_PASS, Deal
from sim.games.cards import SUIT_SIZE

Fraction = tuple[Value, Value]  # The upper and lower 16 bits of a number from 0 to 1.
_USUAL = 5  # Few cards have more than this many below them in their suit and hand.


def block_of(step: int) -> int:
    """The first of the eight steps whose random numbers are made together."""
    return step - (step - FIRST_PASS if step >= FIRST_PASS else step) % 8


def fill_dither(deal: Deal) -> None:
    deal.dither = deal.halves(PLAYERS_KEY, DITHER, 0)[0]


def fill_random_bits(deal: Deal) -> None:
    """Make the first random number of eight steps, from the current one on."""
    for later, half in enumerate(deal.halves(PLAYERS_KEY, DECISIONS, deal.step)):
        deal.write_at_step(Deal.random_bits, half, later)


def draw(deal: Deal) -> Fraction:
    """The next random fraction of the choice at hand.

    Most choices need one at most, so the first is cheap: 16 bits of its own, made ahead, over
    16 that the whole deal shares.
    """
    used = deal.draws
    deal.draws = (used + 1) & 0x7FFF
    first = deal.read_at_step(Deal.random_bits), deal.dither
    if not isinstance(used, Lanes) and used == 0:
        return first
    halves = deal.halves(PLAYERS_KEY, MORE_DECISIONS, deal.step | ((used >> 2) << 8))
    upper, lower = pick(used & 3, halves[1::2]), pick(used & 3, halves[::2])
    return where(used == 0, first[0], upper), where(used == 0, first[1], lower)


def card_at(fraction: Fraction, cards: Cards) -> Cards:
    """The card that far through the set, from the lowest club on."""
    suits = by_suit(cards)
    lengths = [count_bits(suit) for suit in suits]
    ends = [sum(lengths[: suit + 1]) for suit in range(4)]
    place = scale(*fraction, ends[3])[0]
    before = [place < end for end in ends[:3]]

    def of_that_suit(values: list[Value]) -> Value:
        return where(before[1], where(before[0], *values[:2]), where(before[2], *values[2:]))

    holding, skipped = of_that_suit(list(suits)), place - of_that_suit([0, *ends[:3]])

    def without_lowest(holding: Value, numbers: range) -> Value:
        for gone in numbers:
            holding = assume(holding & (holding - (skipped > gone)), 0, 0x1FFF)
        return holding

    holding = without_lowest(holding, range(_USUAL))
    holding = seldom(
        skipped > _USUAL, without_lowest(holding, range(_USUAL, SUIT_SIZE - 1)), holding
    )
    bit = holding & -holding
    up_to = [where(each, bit, 0) for each in before]
    return Cards([up_to[0], up_to[1] ^ up_to[0], up_to[2] ^ up_to[1], bit ^ up_to[2]], single=True)


def happens(fraction: Fraction, probability: Quantity) -> Value:
    """True for that share of all fractions."""
    upper, lower = fraction
    share = larger(0.0, smaller(1.0, probability))
    return plain((upper << 15) | (lower >> 1)) < round_up(share * 2.0**31)


def blunder(deal: Deal, rate: Quantity, mine: Value) -> None:
    """At this rate, replace the chosen card with a random legal one, where `mine` holds."""
    halves = deal.halves(PLAYERS_KEY, MISTAKES, deal.step)
    slips = mine & happens((halves[1], halves[0]), rate)
    deal.card = where(slips, card_at((halves[3], halves[2]), deal.legal), deal.card)
