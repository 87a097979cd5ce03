"""What the critic is told of a decision: every hand. It judges play, and never chooses a card."""

import functools

from sim.compiler.graph import pick
from sim.compiler.record import FULL_ROW, Several, Whole
from sim.engine.cards import (
    HEARTS,
    NO_CARDS,
    QS,
    Cards,
    CardsField,
    by_suit,
    count,
    none,
    ranks,
    some,
    where,
)
from sim.engine.tricks.choices import draw
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import turned
from sim.games.cards import MOST_SEATS
from sim.games.options import MOST_POINTS
from sim.players.learned.features import (
    CATCHERS,
    GUARDS,
    Features,
    but_highest,
    but_lowest,
    house_rules,
    many,
    over,
    sole_takers,
    stakes,
    under,
    worth,
    write_bytes,
)
from sim.players.learned.observation import MOST_FEATURES, Observation
from sim.strategies.view import View, moment_of


class CriticInput(Observation):
    deal = Whole(*FULL_ROW)  # The low bits of its number.
    seat = Whole(0, MOST_SEATS - 1)
    random_bits = Whole(*FULL_ROW)
    scores = Several(MOST_SEATS, Whole(-MOST_POINTS, MOST_POINTS))
    hands = Several(MOST_SEATS, CardsField())
    features = Several(MOST_FEATURES, Whole(0, 255))


def _hands(view: View) -> list[Cards]:
    """From the chooser on. In the pass, what is chosen so far has changed hands already."""
    deal, game, _ = moment_of(view)
    hands, seats = turned(deal.hands, view.position), range(game.seats)
    if not view.passing:
        return hands
    passed = turned(deal.passed, view.seat)
    gone = [view.passed]
    gone += [where(view.seat + at >= game.seats, passed[at], NO_CARDS) for at in seats[1:]]
    come = [pick(view.pass_to, [gone[at - offset] for offset in seats], where) for at in seats]
    return [(hands[at] - gone[at]) | come[at] for at in seats]


def critic_input_of(view: View) -> CriticInput:
    """Of a traced view, which stands on the whole deal."""
    seen, deal = CriticInput.of(view), moment_of(view).deal
    seen.deal, seen.seat, seen.random_bits = deal.number[0], view.seat, draw(deal)[0]
    seen.note(CriticInput.scores, view.scores)
    seen.note(CriticInput.hands, _hands(view))
    return seen


def _player(game: Game, seen: CriticInput, at: int, live: Cards) -> Features:
    hand = seen.hands[at]
    for mine, out in zip(by_suit(hand), by_suit(live - hand), strict=True):
        second = but_lowest(mine)
        yield from (many(mine), mine == 0)
        yield from (many(out & under(each)) for each in (mine, second, but_lowest(second)))
        yield from (many(out & over(each)) for each in (mine, but_highest(mine)))
        yield many(mine & over(out))
    yield from (some(hand & QS), where(some(hand & QS), 3 * count(hand & GUARDS), 0))
    yield where(some(live & QS), 6 * count(hand & CATCHERS), 0)
    yield from stakes(game, hand, fine=False)
    yield from (sole_takers(game, seen)[at], 2 * seen.tricks[at])
    yield worth(game, seen.taken[at], game.penalties, fine=False)
    to_play = where(seen.passing, seen.seat, seen.position) + at < game.seats
    following = hand & seen.led
    yield from (to_play, some(seen.led) & (seen.winner == at))
    yield to_play & some(seen.led) & none(following)
    yield from (
        to_play & some(cards) for cards in (following & seen.beating, following - seen.beating)
    )
    yield seen.passing & (seen.pass_to == at)


def _features(game: Game, seen: CriticInput) -> Features:
    live = functools.reduce(Cards.__or__, seen.hands[: game.seats])
    for at in range(game.seats):
        yield from _player(game, seen, at, live)
    yield from (suit != 0 for suit in by_suit(seen.led))
    yield from (seen.passing, 4 * seen.to_pass, 2 * seen.trick_number, seen.trick_number == 1)
    yield from stakes(game, seen.trick)
    yield from stakes(game, live, fine=False)
    yield from (some(seen.trick & game.penalties), some(seen.trick & QS), some(live & QS))
    yield from (some((game.pack & HEARTS) - live), none(game.penalties - live - seen.trick))
    yield many(ranks(live & seen.led & seen.beating))
    yield some(seen.legal - seen.beating)
    yield sum(sole_takers(game, seen)) > 0
    yield from house_rules(game, seen)


def describe(seen: CriticInput, game: Game) -> None:
    write_bytes(seen, CriticInput.features, _features(game, seen))


def size_of(game: Game) -> int:
    """How many bytes the critic gets."""
    seen = CriticInput()
    return write_bytes(seen, CriticInput.features, _features(game, seen))
