"""Each seat's chance to win a match, from how it stands. Whatever plays to the score asks here."""

import functools
import math
from typing import NamedTuple

import numpy as np

from sim.compiler.graph import Value
from sim.compiler.record import LANES, Array
from sim.engine import drivers
from sim.engine.cancel import Stopped, stop_flag
from sim.engine.cards import where
from sim.engine.schedule import kernel_of
from sim.engine.streams import EVERY_SEAT, keys_of, philox
from sim.engine.tricks.order import whole_deal
from sim.engine.tricks.scoring import WHOLE_WIN, Game, score_match, share_of_win
from sim.engine.tricks.seating import TrickSchedule
from sim.engine.tricks.state import NOBODY, Deal, tracer_of
from sim.players.expert import expert
from sim.strategies.backends.select import prepare

FUTURES = 32  # How often the match is played on from each end of a deal.
CERTAIN = FUTURES * WHOLE_WIN  # A chance is a whole number over this.
_SAMPLE = 2**15  # Deals, from which the later ones of a match are drawn.
_STRIDE = 40_507  # A prime, so that steps of this size visit the whole sample.


class Standing(NamedTuple):
    """A match before one of its deals."""

    game: Game
    totals: tuple[int, ...]  # By seat.
    deals_played: int

    def enter(self, deal: Deal) -> None:
        """Make this the match that the deal is part of."""
        deal.totals, deal.round = self.totals, self.deals_played
        deal.due = self.game.rules.reaches_target(self.totals)  # Only a tie keeps it going.


def end_rows(seats: int) -> list[int]:
    """What a match needs of a deal's end: the scores, the tricks, and the shooter."""
    return [*Deal.scores.rows_of(0, seats), *Deal.tricks.rows_of(0, seats), Deal.shooter.row]


@functools.lru_cache(maxsize=16)
def _sample(game: Game) -> Array:
    """The ends of `expert`'s deals, each in every turn of the table, so that no seat is ahead."""
    seats, player, rows = game.seats, prepare(expert, game), np.array(end_rows(game.seats))
    schedule = TrickSchedule(
        keys_of(0), game.shape, (player,) * seats, whole_deal(game, player.needs)
    )
    ends = np.empty((len(rows), _SAMPLE), np.int16)
    drivers.play_deals(
        schedule=schedule.calls,
        block=drivers.block_for(schedule, _SAMPLE),
        first=0,
        count=_SAMPLE,
        cycle=len(game.rules.passing),
        hands=np.empty((0, seats), np.int64),
        into=drivers.Destination(rows, ends, rows[:0], np.empty((0, _SAMPLE), np.int8), 0),
        stop=np.zeros_like(stop_flag.get()),  # A sample that is kept must be whole.
    )
    scores, tricks, shooter = np.split(ends, [seats, 2 * seats])
    turns = []
    for turn in range(seats):
        moved = np.where(shooter == NOBODY, shooter, (shooter + turn) % seats)
        turns.append(np.vstack([np.roll(scores, turn, 0), np.roll(tricks, turn, 0), moved]))
    # The turns are mixed, and a vector that starts near the end finds the first deals again.
    size = seats * _SAMPLE
    return np.hstack(turns).take(np.arange(size + LANES) * _STRIDE % size, axis=1)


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
    `CERTAIN`. A shared win counts as its share, and an unfinished match as no win.

    The rules' own scoring plays the match on `FUTURES` times, with deals drawn from a fixed sample
    of `expert`'s. So any ending works, and all seats are equally strong from the next deal on. One
    column is rough unless its deal ends the match, but it has no bias, and the spread of the
    columns includes its error. Its draws depend on its number alone, so choices that are compared
    in one world share them, and chunks change nothing.
    """
    game, count = standing.game, ends.shape[1]
    start = Deal().at(game.shape)
    standing.enter(start)
    start.live = EVERY_SEAT
    fields = Deal.totals, Deal.round, Deal.cycle, Deal.due, Deal.winners, Deal.live
    start_rows = np.array([row for field in fields for row in field.rows])
    # Only a shooter's choice between two kinds of moon looks beyond the scores.
    rows = end_rows(game.seats)[: None if game.rules.moon == "choose" else game.seats]
    padded = np.zeros((len(rows), LANES * math.ceil(count / LANES)), np.int16)
    padded[:, :count] = ends[: len(rows)]
    chances = np.zeros((padded.shape[1], game.seats), np.int32)
    outcome = drivers.finish_matches(
        kernel=kernel_of(tracer_of(game.shape), _score_until_over, game),
        block=drivers.new_block(len(start.cells)),
        start_rows=start_rows,
        start=np.array(start.cells)[start_rows].astype(np.int16),
        rows=np.array(rows),
        ends=padded,
        sample=_sample(game),
        draws=_draws(game.rules.max_deals),
        first=first,
        shares=_shares(game.seats),
        chances=chances,
        stop=stop_flag.get(),
    )
    if outcome == drivers.STOPPED:
        raise Stopped
    return chances[:count].T.astype(np.int16, order="C")
