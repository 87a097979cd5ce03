"""A decision as bytes: the context once, and then each candidate card.

Training and play run these same kernels. Saved nets depend on every feature and on its place. So a
new one goes at the end, with a new `FORMAT` in `net_file`, and older nets give it no weight.
"""

import functools
from collections.abc import Iterable, Iterator

from sim.compiler.graph import TRUTH, Value, assume, count_bits, fill_down, larger, lift, smaller
from sim.compiler.matrices.byte_layers import MOST_INPUT, STEP
from sim.compiler.record import Field, Record
from sim.engine.cards import (
    HEARTS,
    NO_CARDS,
    QS,
    SPADES,
    SUITS,
    Cards,
    above,
    below,
    by_suit,
    count,
    is_one,
    none,
    ranks,
    some,
    suit_of,
    where,
)
from sim.engine.tricks.scoring import Game
from sim.games.cards import WHOLE_SUIT
from sim.players.equals import distinct
from sim.players.learned.observation import FeatureRecord, Observation

FLAG = 8  # What a truth is worth. The net takes that for one.
CATCHERS, GUARDS = above(QS), below(QS)
Features = Iterator[Value]


def many(bits: Value) -> Value:
    """How many cards of one suit."""
    return 2 * count_bits(bits)


def under(bits: Value) -> Value:
    """The ranks below the lowest of these; none if there is none."""
    return larger((bits & -bits) - 1, 0)


def over(bits: Value) -> Value:
    """The ranks above the highest of these; all if there is none."""
    return fill_down(bits) ^ WHOLE_SUIT


def but_lowest(bits: Value) -> Value:
    return assume(bits & (bits - 1), 0, WHOLE_SUIT)


def but_highest(bits: Value) -> Value:
    return bits & (fill_down(bits) >> 1)


def worth(game: Game, cards: Cards, among: Cards, *, fine: bool) -> Value:
    """The penalties or the bonuses in the cards, on a scale that suits any rules.

    All of them together are the largest byte. If `fine`, two of the greatest card are.
    """
    if not among:
        return 0
    whole = abs(int(game.points(among)))
    if fine:
        whole = min(whole, 2 * max(abs(int(game.points(card))) for card in among))
    points = game.points(cards & among) * (1 if game.points(among) > 0 else -1)
    coarse = max(whole.bit_length() - 8, 0)  # Keeps the product within 16 bits.
    kept = smaller(larger(points, 0), whole) >> coarse
    return (kept * (256 * MOST_INPUT // (whole >> coarse)) + 128) >> 8


def stakes(game: Game, cards: Cards, *, fine: bool = True) -> Features:
    yield worth(game, cards, game.penalties, fine=fine)
    yield worth(game, cards, game.bonuses, fine=fine)


def sole_takers(game: Game, seen: Observation) -> list[Value]:
    """For each player, whether it has taken penalties and nobody else has."""
    hit = [some(cards & game.penalties) for cards in seen.taken[: game.seats]]
    return [each & (sum(hit) == 1) for each in hit]


def _kept(seen: Observation) -> Cards:
    """The hand, without what is chosen for the pass."""
    return seen.hand - seen.passed


def _given(seen: Observation) -> Cards:
    """The cards that it passed, and that are still out."""
    return seen.passed & (seen.unseen | seen.hand)


def _out(seen: Observation) -> Cards:
    return seen.unseen | _given(seen)


def _void_behind(game: Game, seen: Observation) -> Cards:
    behind = (
        where(seen.position + at < game.seats, seen.voids[at], NO_CARDS)
        for at in range(1, game.seats)
    )
    return functools.reduce(Cards.__or__, behind)


def _suit(game: Game, seen: Observation, suit: int) -> Features:
    mine, out = by_suit(_kept(seen))[suit], by_suit(_out(seen))[suit]
    second = but_lowest(mine)
    yield from (many(mine), mine == 0, (mine != 0) & (second == 0), many(out))
    yield by_suit(seen.led)[suit] != 0
    yield from (many(out & under(each)) for each in (mine, second, but_lowest(second)))
    lower = but_highest(mine)
    yield from (many(out & over(each)) for each in (mine, lower, but_highest(lower)))
    yield from (many(mine & over(out)), many(mine & under(out)))
    yield 2 * many(by_suit(_given(seen))[suit])
    yield 2 * many(by_suit(seen.received & seen.hand)[suit])
    for player in range(1, game.seats):
        played = by_suit(seen.played_by[player])[suit]
        yield by_suit(seen.voids[player])[suit] != 0
        yield 2 * many(played)
        yield many(out & under(played))
        yield where(played != 0, many(out & over(played)), 0)


def _table(game: Game, seen: Observation) -> Features:
    mine, out, seats = _kept(seen), _out(seen), game.seats
    yield from (seen.passing, 4 * seen.to_pass, 2 * seen.trick_number, seen.trick_number == 1)
    # A rollout does not know the others' passes. To the net that is a deal without one.
    knows = seen.passing | some(seen.passed)
    for at in range(1, seats):
        yield from (knows & (seen.pass_to == at), seen.position == at, seen.winner == at)
        yield some(_given(seen) & QS) & (seen.pass_to == at)
    yield from stakes(game, seen.trick)
    yield some(seen.trick & game.penalties)
    yield from (some(seen.legal - seen.beating), some(seen.legal & seen.beating))
    yield some(seen.led) & none(mine & seen.led)
    yield many(ranks(out & seen.led & seen.beating))
    yield some(_void_behind(game, seen) & seen.led)
    yield some((game.pack & HEARTS) - out - mine)
    yield from (some(cards & QS) for cards in (mine, out, seen.trick, seen.received))
    yield from (4 * count(cards & CATCHERS) for cards in (mine, out, _given(seen)))
    yield from (2 * count(cards & GUARDS) for cards in (mine, out))
    yield from stakes(game, mine, fine=False)
    yield from stakes(game, out, fine=False)
    yield none(game.penalties - out - mine - seen.trick)
    for player, alone in enumerate(sole_takers(game, seen)):
        yield from (alone, 2 * seen.tricks[player])
        yield worth(game, seen.taken[player], game.penalties, fine=False)


def _share(game: Game, points: int, whole: int) -> int:
    """What the points are worth to their taker, if all the penalty cards cost `whole`."""
    gain = points * game.rules.sign * whole // (abs(game.rules.stake) or 1)
    return max(min(gain, MOST_INPUT), -MOST_INPUT)


def house_rules(game: Game, seen: Observation) -> Features:
    """All but the last few are the same in every deal, and so cost nothing in play."""
    rules, half = game.rules, MOST_INPUT // 2
    for card in ("JD", "TD", "QH", "QS", "KS", "AS"):
        yield max(half + _share(game, rules.points_in_pack.get(card, 0), 24), 0)
    yield max(FLAG + _share(game, rules.trick_points * game.shape.hand, FLAG), 0)
    moons = rules.moon != "none"
    yield moons
    yield from (moons * _share(game, -rules.moon_stake(sun=sun), FLAG) for sun in (False, True))
    yield from (rules.first_trick_points, rules.hearts_must_break, rules.must_trump)
    yield from (rules.opening == "two-of-clubs", 2 * rules.pass_cards)
    bonus = max(_share(game, rules.no_trick_bonus, 4 * FLAG), 0)
    yield from (bonus and where(tricks == 0, bonus, 0) for tricks in seen.tricks[: game.seats])


def plain_context(game: Game, seen: Observation) -> Features:
    for suit in range(4):
        yield from _suit(game, seen, suit)
    yield from _table(game, seen)


def context(game: Game, seen: Observation) -> Features:
    yield from plain_context(game, seen)
    yield from house_rules(game, seen)


def plain_candidate(game: Game, seen: Observation, card: Cards) -> Features:
    suit, bit, unseen = suit_of(card), ranks(card), _out(seen)
    mine, out, given = (ranks(cards & suit) for cards in (_kept(seen), unseen, _given(seen)))
    lower, higher, rest = under(bit), (-2 * bit) & WHOLE_SUIT, mine & ~bit
    yield from (some(card & each) for each in SUITS)
    yield from (many(lower), many(out & lower), many(out & higher))
    yield from (many(mine & lower), many(mine & higher), (out & lower) == 0, (out & higher) == 0)
    yield from (rest == 0, (mine & lower) == 0, (mine & higher) == 0, out == 0)
    yield from (many(out & under(rest)), many(out & under(but_lowest(rest))))
    yield from (many(out & over(rest)), many(rest & over(out)))
    yield from (2 * many(given & lower), 2 * many(given & higher), some(card & seen.received))
    yield from (some(card & QS), some(card & CATCHERS) & some(unseen & QS))
    yield from (some(card & SPADES) & some(cards & QS) for cards in (unseen, _kept(seen)))
    yield from stakes(game, card)
    yield worth(game, unseen & below(card), game.penalties, fine=True)

    beats, leading = some(card & seen.beating) & ~seen.passing, seen.position == 0
    last, follows = seen.position == game.seats - 1, some(card & seen.led)
    yield from (seen.passing, leading & ~seen.passing, ~leading & ~follows, beats & ~leading)
    yield from (where(beats, each, 0) for each in stakes(game, seen.trick | card))
    yield from (beats & last, beats & (last | ((out & higher) == 0)))
    yield beats & some(_void_behind(game, seen) & where(leading, suit, seen.led))
    yield follows & ~beats & ((ranks(seen.legal - seen.beating) & higher) == 0)
    for player in range(1, game.seats):
        played = ranks(seen.played_by[player] & suit)
        yield from (some(card & seen.voids[player]), 2 * many(played), (played & higher) != 0)


def candidate(game: Game, seen: Observation, card: Cards) -> Features:
    yield from plain_candidate(game, seen, card)
    out, rest = _out(seen), (_kept(seen) - card) & suit_of(card)
    for cards in (out & below(card), out & above(card), rest):
        yield worth(game, cards, game.bonuses, fine=True)


def padded(inputs: int) -> int:
    """Up to a whole step."""
    return inputs + -inputs % STEP


def _as_byte(feature: Value) -> Value:
    number = where(feature, FLAG, 0) if lift(feature).kind == TRUTH else feature
    return smaller(number, MOST_INPUT) if lift(number).high > MOST_INPUT else number


def write_bytes(record: Record, field: Field, features: Iterable[Value]) -> int:
    """Put them in this field, with zeros up to a whole step. Returns how many."""
    listed: list[Value] = list(map(_as_byte, features))
    listed += [0] * (padded(len(listed)) - len(listed))
    for row, each in zip(field.rows[: len(listed)], listed, strict=True):
        record.write(row, each)
    return len(listed)


def _first(cards: Cards) -> tuple[Cards, Value]:
    """The lowest card of the first suit that has one, and its number."""
    suits: list[Value] = []
    before: Value = False
    number: Value = -1
    for suit, held in enumerate(by_suit(cards)):
        suits.append(where(before, 0, held & -held))
        number = where(suits[-1] != 0, 16 * suit, number)
        before = before | (held != 0)
    card = Cards(suits, single=True)
    return card, number + count_bits(under(ranks(card)))


def _write_inputs(seen: FeatureRecord, features: Features, places: tuple[int, ...]) -> None:
    listed = list(features)
    write_bytes(seen, FeatureRecord.features, (listed[place] for place in places))


def describe_context(seen: FeatureRecord, game: Game, places: tuple[int, ...]) -> Value:
    """Flags the lanes with a real choice. The others have their answer already."""
    live = seen.unseen | seen.hand | seen.winning
    # A card that is passed stays in play, so there no two are alike.
    cards = where(seen.passing, seen.legal, distinct(game, seen.legal, live))
    real = seen.asked & some(cards) & ~is_one(cards)
    seen.waiting, seen.answer = where(real, cards, NO_CARDS), where(real, NO_CARDS, cards)
    seen.candidates = count(seen.waiting)
    _write_inputs(seen, context(game, seen), places)
    return real


def describe_candidate(seen: FeatureRecord, game: Game, places: tuple[int, ...]) -> Value:
    """The next one. Flags the lanes that have more."""
    card, number = _first(seen.waiting)
    seen.write_at_step(FeatureRecord.numbers, number)
    seen.waiting -= card
    _write_inputs(seen, candidate(game, seen, card), places)
    return some(seen.waiting)


@functools.lru_cache(maxsize=256)
def constants_of(game: Game) -> list[list[int | None]]:
    """For the context and for a candidate, the value of each feature that these rules fix."""
    seen = FeatureRecord.traced()
    both = context(game, seen), candidate(game, seen, _first(seen.waiting)[0])
    traced = ([lift(_as_byte(each)) for each in features] for features in both)
    return [[each.low if each.low == each.high else None for each in part] for part in traced]


def sizes_of(game: Game) -> tuple[int, int]:
    """How many bytes a context and a candidate have. Only the number of seats matters."""
    context, candidate = constants_of(game)
    return padded(len(context)), padded(len(candidate))
