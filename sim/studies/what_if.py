"""`what_if`: what it is worth to choose among some cards instead of others, when something holds.

The side of `instead` plays every deal. Up to the first decision where the condition holds the sides
are the same, so it tells where that is, and the side of `choose` plays only those deals.
"""

import dataclasses
import functools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.common.errors import ReplayableError, SimError, shown
from sim.common.inputs import Count, Options, whole_number
from sim.common.text import counted
from sim.compiler.record import Array
from sim.compiler.stages import Work, stage
from sim.engine.cards import Cards
from sim.engine.schedule import Schedule
from sim.engine.tricks.utility import Utility
from sim.measuring.compiled_query import QueryColumn
from sim.measuring.query import ARISES, GAIN, RESULTS, Asked, Named, Situation, read_sides
from sim.players.learned.house import WatchedPassRules
from sim.players.loading import read_seats
from sim.players.search.chances import CERTAIN, end_rows, win_chances
from sim.runs.dealers import Given
from sim.runs.grouping import Group, Grouped, Grouper, Grouping, Groups, first_rows
from sim.runs.job import Job, or_default
from sim.runs.kinds.kind import STATUS
from sim.runs.kinds.limited import Limited
from sim.runs.outputs import new_values
from sim.runs.playing import Scheduler
from sim.runs.runners import kept
from sim.runs.setup import read_setup
from sim.runs.simulate import Seats
from sim.stats import paired
from sim.stats.estimates import Sample
from sim.studies.measure import groups_of, with_keys

_BATCH = 2**14  # Deals. A rare situation then still fills some vectors on the second side.
_kind_of = functools.lru_cache(maxsize=16)(Limited)  # Copies of a job share what was traced.


@stage
def _work_out_gains(
    _first: int,
    count: int,
    chosen: Array,
    other: Array,
    tested: Array,
    weights: Array,
    gains: Array,
) -> None:
    """The first rows of each side are the scores. `weights` is by tested seat and by seat."""
    for deal in range(count):
        gain = 0
        for seat in range(len(weights)):
            gain += weights[np.uint32(tested[deal]), seat] * (
                chosen[seat, deal] - other[seat, deal]
            )
        gains[deal] = gain


@stage
def _subtract(_first: int, count: int, chosen: Array, other: Array, changes: Array) -> None:
    for deal in range(count):
        changes[deal] = chosen[deal] - other[deal]


@stage
def _take_signs(_first: int, count: int, changes: Array, signs: Array) -> None:
    for series in range(len(changes)):
        for deal in range(count):
            signs[series, deal] = max(min(changes[series, deal], 1), -1)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Side(Job):
    query: Situation
    seat: int | None  # None moves round the table.
    pass_due: bool  # Whether the pass is that of the match's next deal, and not each in turn.
    against: Situation | None = None  # The side of `instead` has that of `choose`.

    @functools.cached_property
    def kind(self) -> Limited:
        return _kind_of(self.game.rules, self.query, self.seat, self.standing, self.pass_due)

    @functools.cached_property
    def other(self) -> "Side":
        return dataclasses.replace(self, query=self.against, against=None)  # type: ignore[arg-type]

    def compile(self) -> Schedule:
        if self.against:
            self.other.compile()
        return super().compile()

    @functools.cached_property
    def changes(self) -> list[QueryColumn]:
        """The gain, and the difference in each measure."""
        if self.standing:
            gain = QueryColumn(GAIN, "", "fraction", 0, CERTAIN, CERTAIN)
        else:
            utility = Utility(self.game.rules, self.relative)
            bounds = utility.bounds * utility.divisor
            ends = round(bounds.least), round(bounds.most)
            gain = QueryColumn(GAIN, "", "fraction", *ends, utility.divisor)
        levels = [gain, *(self.kind.queries[-1].columns[each] for each in self.query.measures)]
        return [
            each._replace(least=each.least - each.most, most=each.most - each.least)
            for each in levels
        ]

    def gaining(self, chosen: Array, other: Array, gains: Array) -> Work:
        """What works out the gains from the values of the same deals on both sides."""
        seats, places = self.game.seats, self.kind.layout.places
        if (standing := self.standing) is None:
            utility = Utility(self.game.rules, self.relative)
            weights = np.array([utility.weights(seat) for seat in range(seats)], np.int64)
            return _work_out_gains(chosen, other, other[places["tested"]], weights, gains)

        def in_chances(first: int, count: int) -> None:
            """Both sides play the match on with the same later deals."""
            if len(arose := np.flatnonzero(other[places[f"{STATUS}_0"], :count])):
                ends = (each[: len(end_rows(seats)), arose] for each in (chosen, other))
                with_it, without = (win_chances(standing, e, first)[self.seat] for e in ends)
                gains[arose] = with_it - without

        return in_chances


def _grouper(side: Side, batch: int) -> Grouper:
    """It gives the sums of each change, and after them the sums of each one's sign."""
    other, chosen = side.kind.layout.values(batch), side.other.kind.layout.values(batch)
    series = new_values(2 * len(side.changes), batch)
    (changes, signs), arose = np.split(series, 2), other[side.kind.layout.places[f"{STATUS}_0"]]
    measures = zip(first_rows(side.other.kind), first_rows(side.kind), changes[1:], strict=True)
    stages: list[Work] = [
        *side.playing(other, batch),
        *side.other.playing(chosen, batch, wanted=arose),
        side.gaining(chosen, other, changes[0]),
        *(_subtract(chosen[ours], other[theirs], change) for ours, theirs, change in measures),
        _take_signs(changes, signs),
    ]
    return Grouping(side, other, batch).after(stages, series, range(len(series)))


def _compare_chunk(side: Side, first: int, count: int) -> Grouped:
    # The later deals of a match go by the batch, so joined chunks must have the same batches.
    return kept(_grouper, side, min(count, _BATCH, side.chunk_size))(first, count)


def _estimate(change: QueryColumn, group: Group, at: int) -> tuple[float, ...]:
    """The signs tell how often the sides differed, and so how far the spread can be trusted."""
    sums, signs = (group.sums[each].values for each in (at, at + len(group.sums) // 2))
    ups = (signs.squares + signs.total) // 2
    histogram = signs.squares - ups, signs.n - signs.squares, ups
    sample = Sample(sums, change.bounds, change.divisor, group.copies, histogram=histogram)
    return sample.mean, sample.se, *paired.ends(sample), sums.n


def _frame(side: Side, groups: Groups, count: int) -> pd.DataFrame:
    codes, keys = sorted(groups), side.kind.queries[-1].keys
    rows = [
        (change.name, *_estimate(change, groups[code], at))
        for at, change in enumerate(side.changes)
        for code in codes
    ]
    frame = pd.DataFrame(rows, columns=RESULTS[:-1])
    frame[ARISES] = frame["n"] / count
    frame = with_keys(frame, keys, codes * len(side.changes))
    situation, chosen = side.query, side.other.query.among
    frame.attrs = side.attrs(count) | {
        "deals": count,
        "during": "pass" if situation.passing else "play",
        "when": situation.where and situation.where.name,
        "choose": chosen and chosen.name,
        "instead": situation.among and situation.among.name,
        "seat": side.seat,
        "relative": side.relative,
        "by": [each.attrs() for each in keys],
        "measures": [each.attrs() for each in side.changes],
    }
    return frame


def _never_arose(side: Side, count: int) -> SimError:
    assert side.query.where
    if not side.query.passing:
        hint = 'A turn with one legal card is no decision. For the pass, give during="pass".'
    elif side.pass_due:
        hint = "With deals_played, every deal has the pass that is due then, which may be none."
    else:
        hint = "During the pass nothing has been played or received."
    return SimError(
        f"The situation never arose: {shown(side.query.where.name)} held at no decision in "
        f"{counted(count, 'deals')}. {hint}"
    )


def read_what_if(
    game: object,
    *,
    choose: object,
    instead: object = None,
    when: object = None,
    during: object = "play",
    by: object = None,
    measures: object = None,
    seat: object = None,
    seats: object = None,
    deals_played: object = None,
    **arguments: Any,
) -> Side:
    """The side of `instead` from a user's arguments, every one of them checked."""
    setup = read_setup(game, purpose="A what-if", deals_played=deals_played, **arguments)
    rules = setup.game.rules
    if setup.standing and seat is None:
        raise SimError(
            "totals are by seat, so they need a seat too: the one whose choice is tested."
        )
    seat = None if seat is None else whole_number(seat, "seat", 0, rules.players - 1)
    chosen, other = read_sides(
        rules, during=during, when=when, choose=choose, instead=instead, by=by, measures=measures
    )
    players = read_seats(or_default(seats, rules), rules.players)
    pass_due = deals_played is not None
    side = Side.of(setup, players, query=other, against=chosen, seat=seat, pass_due=pass_due)
    kinds = side.kind, side.other.kind  # Tracing refuses what cannot be worked out.
    if any(kind.watches_each_card for kind in kinds):
        return dataclasses.replace(side, rules=WatchedPassRules.model_construct(**dict(rules)))
    return side


def what_if(
    game: str,
    *,
    choose: Asked | Cards,
    instead: Asked | Cards | None = None,
    when: Asked | None = None,
    during: str = "play",
    by: Named | None = None,
    measures: Named | None = None,
    seat: int | None = None,
    relative: bool | None = None,
    totals: Sequence[int] | str | None = None,
    deals_played: int | None = None,
    deals: Count | None = None,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Test a maxim: when this holds, what is it worth to choose among these cards and not those?

    - `game`: the name of a trick game, such as "hearts".
    - `when`: the situation, as text over the names of a view, or as a function of a view. The
      default is every decision. A turn with one legal card is no decision.
    - `choose`, `instead`: sets of cards, given in the same way. Each deal is played once with each:
      wherever `when` holds, the tested seat's own strategy picks among the legal cards of the set,
      if it has any. Without `instead`, that side does as it likes.
    - `during`: whether the decisions are those of the "play" or of the "pass".
    - `by`: keys, as in `measure` but over a view. They are taken at the first such decision.
    - `measures`: measures of the tested seat, as in `measure`. Each adds rows with its change.
    - `seat`: the tested seat. By default it moves round the table, and meets every pass.
    - `relative`: judge by the score less the table's mean, as is usual, or by the own score.
    - `totals`: the totals of a match, by seat. The gain is then in the chance to win the match.
    - `deals_played`: how many deals of that match came before this one, which decides its pass.
    - `deals`, `seats`, `rules`, `seed`, `given`, `threads`, `scheduler`: as in `simulate`.

    The frame is indexed from 0, with a row for each measure and group. The measure "gain" is how
    much better `choose` does, in points. The columns are the keys, `measure`, `estimate`, `se`,
    `low`, `high`, the number `n` of deals in which the situation arose, and their share of all
    deals, `arises`. `docs/guides/what-if.md` has more.

    >>> maxim = {"during": "pass", "when": "QS in hand", "choose": "QS", "instead": "~QS"}
    >>> table = sim.what_if("hearts", **maxim, deals=10_000, seats="careful", seed=1)
    >>> table[["measure", "estimate", "arises"]].round(1)
      measure  estimate  arises
    0    gain       1.4     0.2
    """
    side = read_what_if(**locals())
    count = side.count()
    try:
        groups = groups_of(side, _compare_chunk, count)
    except ReplayableError as error:  # A replay would limit nobody, and so show another deal.
        raise SimError(error.problem) from error.__cause__
    if not groups:
        raise _never_arose(side, count)
    if not any(sums.values.squares for group in groups.values() for sums in group.sums):
        warnings.warn(
            "The two sides ended alike in every deal, so they may always play the same cards. A "
            "set with no legal card limits nothing, and the player may already do as choose says.",
            stacklevel=2,
        )
    return _frame(side, groups, count)
