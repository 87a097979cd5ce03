"""Each seat's chance to win a match, from how it stands. Whatever plays to the score asks here."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.compiler.graph import Value
from sim.compiler.record import LANES, Array
from sim.engine import drivers
from sim.engine.cancel import Stopped, stop_flag
from sim.engine.cards import where
from sim.engine.schedule import Step, kernel_of
from sim.engine.streams import EVERY_SEAT, keys_of, philox
from sim.engine.tricks.order import whole_deal
from sim.engine.tricks.scoring import WHOLE_WIN, Game, game_of, score_match, share_of_win
from sim.engine.tricks.seating import TrickSchedule
from sim.engine.tricks.state import Deal, tracer_of
from sim.games.rules import TrickRules
from sim.players.expert import expert
from sim.stats.estimates import RATE
from sim.strategies.backends.select import prepare

FUTURES = 32  # How often the match is played on from each end of a deal.
CERTAIN = FUTURES * WHOLE_WIN  # A chance is a whole number over this.
_SAMPLE = 2**16  # Deals of each kind, from which the later ones of a match are drawn.
_OF_A_MATCH = Deal.totals, Deal.round, Deal.cycle, Deal.due, Deal.winners, Deal.live
_MATCH_ROWS = [row for field in _OF_A_MATCH for row in field.rows]


class Standing(NamedTuple):
    """A match before one of its deals."""

    rules: TrickRules
    totals: tuple[int, ...]  # By seat.
    deals_played: int

    @property
    def game(self) -> Game:
        return game_of(self.rules)

    def enter(self, deal: Deal) -> None:
        """Make this the match that the deal is part of."""
        deal.totals, deal.round = self.totals, self.deals_played
        deal.due = self.rules.reaches_target(self.totals)  # Only a tie keeps it going.


def standing_of(deal: Deal, game: Game) -> Standing | None:
    """None for a single deal, and for a match's first deal from zero, which looks just like one."""
    totals, played = tuple(map(int, deal.totals)), int(deal.round)
    return Standing(game.rules, totals, played) if played or any(totals) else None


def end_rows(seats: int) -> list[int]:
    """What a match needs of a deal's end: the scores, the tricks, and the shooter."""
    return [*Deal.scores.rows_of(0, seats), *Deal.tricks.rows_of(0, seats), Deal.shooter.row]


def _place_in_match(deal: Deal, cycle: int, opener: int) -> None:
    deal.cycle, deal.round = cycle, opener


def _sample(game: Game, cycle: int, opener: int, first: int) -> Array:
    """The ends of `expert`'s deals with this pass and this first leader."""
    player, rows = prepare(expert, game), np.array(end_rows(game.seats))
    steps = [Step(_place_in_match, (cycle, opener)), *whole_deal(game, player.needs)]
    schedule = TrickSchedule(keys_of(0), game.shape, (player,) * game.seats, steps)
    ends, block = np.empty((len(rows), _SAMPLE), np.int32), drivers.block_for(schedule, _SAMPLE)
    never = np.zeros_like(stop_flag.get())  # A sample that is kept must be whole.
    turns = drivers.turns_of(1, block)
    play = drivers.play_deals(schedule.calls, block, rows, ends, never, turns, drivers.SHUFFLED)
    play(first, _SAMPLE)
    # A vector that starts near the end wraps round.
    return np.hstack([ends, ends[:, :LANES]]).astype(np.int16)


@functools.lru_cache(maxsize=8)
def _samples(game: Game) -> tuple[Array, Array]:
    """One for each pass and first leader, and which of them a match's deals take in turn."""
    rules = game.rules
    period = range(math.lcm(len(rules.passing), game.seats))
    deals = [(rules.passing.index(rules.pass_of(at)), rules.opener_of(at)) for at in period]
    kinds = list(dict.fromkeys(deals))
    samples = [_sample(game, *kind, first=at * _SAMPLE) for at, kind in enumerate(kinds)]
    return np.stack(samples), np.array([kinds.index(kind) for kind in deals])


@functools.lru_cache(maxsize=16)
def _draws(deals: int) -> Array:
    """A random number for each deal of each future."""
    future, deal = np.indices((FUTURES, deals), np.uint64)
    return philox(future, deal, 0, 0, 0, 0)[0].astype(np.int64)


@functools.cache
def _shares(seats: int) -> Array:
    """By the winners' bits, and by seat."""
    return np.stack([share_of_win(np.arange(2**seats), seat) for seat in range(seats)], axis=1)


def _score_until_over(deal: Deal, game: Game) -> Value:
    """A match that is over keeps its winners, and its lane falls idle. Flags the others."""
    winners = deal.winners
    over = score_match(deal, game)
    deal.winners = where(over, deal.winners, winners)
    deal.live = where(over, 0, deal.live)
    return deal.live != 0


def win_chances(standing: Standing, ends: Array, first: int) -> Array:
    """Each seat's chance to win the match, after each of some ends of the deal that is due.

    `ends` has the rows of `end_rows`, and a column for each of the deals or worlds numbered from
    `first` on. The result has a row for each seat and the same columns, in whole numbers over
    `CERTAIN`. Both may have an axis for choices in front. A shared win counts as its share, and an
    unfinished match as no win.

    The rules' own scoring plays the match on `FUTURES` times, with deals drawn from fixed samples
    of `expert`'s. So any ending works, and all seats are equally strong from the next deal on.

    One column is rough unless its deal ends the match, but the mean of many is not, and their
    spread includes that error. A column's draws depend on its number alone, so choices that are
    compared in one world share them, and chunks change nothing.
    """
    game, (*choices, _, count) = standing.game, ends.shape
    start = Deal().at(game.shape)
    standing.enter(start)
    start.live = EVERY_SEAT
    # Only a shooter's choice between two kinds of moon looks beyond the scores.
    rows = end_rows(game.seats)[: None if game.rules.moon == "choose" else game.seats]
    numbers = np.arange(first, first + count, LANES)
    padded = np.zeros((len(rows), *choices, LANES * len(numbers)), np.int16)
    padded[..., :count] = np.moveaxis(ends, -2, 0)[: len(rows)]
    chances = np.zeros((*padded.shape[1:], game.seats), np.int16)
    samples, turns = _samples(game)
    outcome = drivers.finish_matches(
        kernel=kernel_of(tracer_of(game.shape), _score_until_over, game),
        block=drivers.new_block(len(start.cells)),
        start_rows=np.array(_MATCH_ROWS),
        start=np.array([start.cells[row] for row in _MATCH_ROWS]).astype(np.int16),
        rows=np.array(rows),
        ends=padded.reshape(len(rows), -1),
        samples=samples,
        turns=np.roll(turns, -standing.deals_played - 1),
        draws=_draws(game.rules.max_deals),
        numbers=np.tile(numbers, math.prod(choices)),
        shares=_shares(game.seats),
        chances=chances.reshape(-1, game.seats),
        stop=stop_flag.get(),
    )
    if outcome == drivers.STOPPED:
        raise Stopped
    return np.ascontiguousarray(chances[..., :count, :].swapaxes(-1, -2))


@dataclass(frozen=True)
class WinUtility:
    """What stands in for `Utility` in a match: the seat's chance to win it."""

    standing: Standing

    divisor = largest = CERTAIN
    bounds = RATE

    def of(self, results: Array, seat: int, first: int) -> Array:
        """From ends by choice, row and world, in the worlds from number `first` on."""
        return np.ascontiguousarray(win_chances(self.standing, results, first)[:, seat])
