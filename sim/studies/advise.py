"""`advise`: ranks a seat's passes or cards by expected score."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.common.errors import SimError, match_name
from sim.common.inputs import Count, Options, real_number, whole_number
from sim.common.progress import progress
from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.engine.streams import keys_of
from sim.engine.tricks.scoring import Game, game_of
from sim.engine.tricks.seating import LineUp
from sim.engine.tricks.state import Held
from sim.games.cards import SUIT_SIZE, names_in
from sim.games.options import PASSES, is_off
from sim.games.presets import read_trick_rules
from sim.games.rules import TrickRules
from sim.players.about import attrs_of
from sim.players.built_ins import DEFAULT
from sim.players.loading import read_opponents, read_strategy
from sim.players.search.rollouts import QUEEN_TAKER, SHOOTER, Position, UnexplainedFault
from sim.runs.kinds.deals import score_bounds
from sim.runs.playing import open_runner
from sim.runs.runners import chunks_of
from sim.runs.setup import Setup, read_setup
from sim.runs.simulate import Seats
from sim.stats.estimates import Z95, Bounds, Estimate, Sample, Sums, half_width, mean_of
from sim.stepwise.position import read_plays, read_set, view_for_pass, view_for_play
from sim.strategies.backends.python import Fault
from sim.strategies.backends.select import in_python, line_up, needs_one_thread
from sim.strategies.strategy import Strategy
from sim.version import __version__

MOST_WORLDS = 10**9
_FEWEST_WORLDS = 2048  # Before the spread is trusted to say that there are enough.
_USUAL_MOST_WORLDS = 10**7
_NEVER_DROPPED = 20  # The leading passes, which are the rows that people read.
_HOPELESS = 5 / Z95  # Five standard errors behind, in arms of a 95% interval.
Hand = str | Sequence[str]


class Worth(NamedTuple):
    """What a choice is judged by: the seat's score, or that less the table's mean."""

    rules: TrickRules
    relative: bool

    @property
    def divisor(self) -> int:
        return self.rules.players if self.relative else 1

    @property
    def bounds(self) -> Bounds:
        others = self.rules.players - 1
        weights = (others, *[-1] * others) if self.relative else (1,)
        return score_bounds(self.rules, weights) * (1 / self.divisor)

    @property
    def most_worlds(self) -> int:
        """Sums of squares must fit in 64 bits."""
        widest = max(-self.bounds.least, self.bounds.most, 1) * self.divisor
        return min(MOST_WORLDS, int(2**61 / widest**2))

    def of(self, results: Array, seat: int) -> Array:
        """By choice and world, times the divisor."""
        mine, seats = np.ascontiguousarray(results[:, seat]), self.rules.players
        if not self.relative:
            return mine
        return seats * mine.astype(np.int32) - results[:, :seats].sum(axis=1, dtype=np.int32)


@dataclass
class _Totals:
    """Exact sums over worlds. The products give the variance of any two choices' difference."""

    choices: list[int]
    worlds: int
    scores: np.ndarray
    products: np.ndarray
    queens: np.ndarray
    moons: np.ndarray
    own_scores: np.ndarray
    own_squares: np.ndarray

    def __add__(self, other: "_Totals") -> "_Totals":
        _, *pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return _Totals(self.choices, *(a + b for a, b in pairs))

    def of(self, kept: list[int]) -> "_Totals":
        """Those of the choices at these places."""
        pairs, choices = self.products[np.ix_(kept, kept)], [self.choices[at] for at in kept]
        sums = self.scores[kept], pairs, self.queens[kept], self.moons[kept]
        return _Totals(choices, self.worlds, *sums, self.own_scores[kept], self.own_squares[kept])

    def leader(self, sign: int) -> int:
        """The choice with the best mean."""
        return self.choices[np.argmax(sign * self.scores)]

    def behind(self, sign: int, choice: int | None = None) -> list[Sums]:
        """Each choice's shortfall from this one, or from the leader."""
        best, own = self.choices.index(choice or self.leader(sign)), self.products.diagonal()
        totals = sign * (self.scores[best] - self.scores)
        squares = own[best] + own - 2 * self.products[best]
        return [
            Sums(self.worlds, *pair) for pair in zip(totals.tolist(), squares.tolist(), strict=True)
        ]


@compiled
def _products(scores: np.ndarray) -> np.ndarray:
    """`scores @ scores.T`, without BLAS: its waiting threads took a third of the cores' time."""
    products = np.empty((len(scores), len(scores)), np.int64)
    for a in range(len(scores)):
        for b in range(a + 1):
            one, other, total = scores[a], scores[b], np.int64(0)
            for world in range(len(one)):
                product = np.int64(one[world]) * np.int64(other[world])
                total += np.int32(product) if scores.itemsize == 2 else product  # Narrow is quick.
            products[a, b] = products[b, a] = total
    return products


@dataclass
class Question:
    position: Position
    seats: tuple[Strategy, ...]
    keys: tuple[int, ...]
    worth: Worth

    @property
    def one_thread(self) -> bool:
        return needs_one_thread(self.seats)

    @functools.cached_property
    def choices(self) -> list[int]:
        return self.position.choices()

    @functools.cached_property
    def players(self) -> LineUp:
        return line_up(self.seats, self.position.game)

    def results(self, choices: Sequence[int], first: int, count: int) -> Array:
        """Some of the choices, played out in these worlds."""
        position = self.position
        worlds = position.worlds.hands(self.keys, first, count), self.keys, first
        try:
            return position.play_out(choices, self.players, *worlds)
        except UnexplainedFault:
            position.play_out(choices, line_up(self.seats, position.game, interpret=True), *worlds)
            raise

    def play(self, first: int, count: int, choices: list[int]) -> _Totals:
        position, results = self.position, self.results(choices, first, count)
        scores = self.worth.of(results, position.seat)
        mine = [(results[:, at] == position.seat).sum(axis=1) for at in (QUEEN_TAKER, SHOOTER)]
        own = results[:, position.seat].astype(np.int64)
        mine += [own.sum(axis=1), (own * own).sum(axis=1)]
        return _Totals(choices, count, scores.sum(axis=1, dtype=np.int64), _products(scores), *mine)


def _shortfalls(totals: _Totals, worth: Worth, best: int | None = None) -> list[Estimate]:
    gap, gaps = worth.bounds - worth.bounds, totals.behind(worth.rules.sign, best)
    return [mean_of(Sample(sums, gap, worth.divisor)) for sums in gaps]


def _worlds_needed(totals: _Totals, worth: Worth, precision: float) -> float:
    widest = max(sums.variance for sums in totals.behind(worth.rules.sign))
    needed = widest * (1.001 * Z95 / precision / worth.divisor) ** 2
    if totals.worlds < needed:  # By the spread. Rare outcomes may ask for more.
        return needed
    arm = max(half_width(each.estimate, each.low, each.high) for each in _shortfalls(totals, worth))
    return totals.worlds * (arm / precision)


def _without_hopeless(totals: _Totals, worth: Worth) -> _Totals:
    gaps = _shortfalls(totals, worth)
    leading = np.argsort([gap.estimate for gap in gaps], kind="stable")[:_NEVER_DROPPED]
    hopeless = (gap.estimate > _HOPELESS * (gap.estimate - gap.low) for gap in gaps)
    return totals.of([at for at, lost in enumerate(hopeless) if at in leading or not lost])


def _sample(question: Question, most: int, precision: float | None, setup: Setup) -> list[_Totals]:
    """The totals at each stage's end. Stages grow fourfold: frequent looks would bias the gaps."""
    worth, slow = question.worth, in_python(question.seats)
    question.players  # noqa: B018  Compile here, where Ctrl-C is heard.
    size = 16 if slow else 1024 if len(question.choices) > SUIT_SIZE else 8192
    stop = _FEWEST_WORLDS if precision and len(question.choices) > _NEVER_DROPPED else most
    stages: list[_Totals] = []
    totals, first, shown = None, 0, 0
    with open_runner(setup) as runner, progress(1000, "advise") as advance:
        while True:
            play = functools.partial(Question.play, choices=(totals or question).choices)
            results = runner.map(play, question, chunks_of(min(stop, most) - first, size, first))
            with contextlib.closing(results):
                for more in results:
                    totals = more if totals is None else totals + more
                    needed: float = most
                    if precision is not None and totals.worlds >= _FEWEST_WORLDS:
                        needed = min(most, _worlds_needed(totals, worth, precision))
                    if totals.worlds >= needed:
                        return [*stages, totals]
                    advance((done := int(1000 * totals.worlds / needed)) - shown)
                    shown = done
            assert totals is not None
            stages.append(totals)
            totals, first, stop = _without_hopeless(totals, worth), stop, 4 * stop


def _ranking(stages: list[_Totals], worth: Worth) -> pd.DataFrame:
    """A choice's row is that of the last stage that it was in."""
    # The leader is the luckiest of many, so a choice is ruled out only at a Bonferroni level.
    strict = NormalDist().inv_cdf(1 - 0.05 / max(len(stages[0].choices) - 1, 2)) / Z95
    best, rows = stages[-1].leader(worth.rules.sign), {}
    for totals in stages:
        for at, shortfall in enumerate(_shortfalls(totals, worth, best)):
            n, choice = totals.worlds, totals.choices[at]
            sums = Sums(n, int(totals.own_scores[at]), int(totals.own_squares[at]))
            score = Sample(sums, score_bounds(worth.rules))
            behind, se, low, high, _ = (0.0, 0.0, 0.0, 0.0, n) if choice == best else shortfall
            rows[choice] = {
                "choice": " ".join(names_in(choice)),
                "score": score.mean,
                "score_se": score.se,
                **{"behind": behind, "se": se, "low": low, "high": high},
                "could_be_best": totals is stages[-1] and bool(behind <= strict * (behind - low)),
                "takes_queen": totals.queens[at] / n,
                "moon": totals.moons[at] / n,
                "worlds": n,
            }
    frame = pd.DataFrame(list(rows.values())).sort_values("behind", kind="stable")
    return frame.set_index(pd.RangeIndex(1, len(frame) + 1, name="rank"))


def read_table(player: object, opponents: object, seats: int) -> tuple[Strategy, ...]:
    """The player, and then its opponents in order of play."""
    return read_strategy(player), *read_opponents(opponents, seats)


def seated(from_me: tuple[Held, ...], seat: int) -> tuple[Held, ...]:
    """By seat, with the first of them in this one."""
    return from_me[-seat:] + from_me[:-seat]


def _usual_precision(game: Game) -> float:
    """A tenth of a point in Hearts, and as much in proportion elsewhere."""
    cards = sum(map(abs, game.rules.card_points.values()))
    return max(round(max(cards, game.shape.hand * abs(game.rules.trick_points)) / 260, 1), 0.1)


def advise(
    game: str,
    hand: Hand,
    *,
    played: Any = None,
    passing: str | None = None,
    passed: Hand | None = None,
    received: Hand | None = None,
    seat: int | None = None,
    opponents: Seats = None,
    player: Strategy | str = DEFAULT,
    relative: bool = True,
    rules: Options = None,
    precision: float | None = None,
    worlds: Count | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Rank every pass from a hand, or every legal card, by what it does to the scores.

    - `game`: the name of a trick game, such as "hearts".
    - `hand`: your cards, as they were dealt or as they are now.
    - `played`: every card played so far, in order, up to your turn.
    - `passing`: the direction of this deal's pass. The default is the first of the game's cycle.
    - `passed`, `received`: the cards that you gave and got, if you know them.
    - `seat`: your seat, for a pass in a game that opens after the dealer. Seat 0 leads.
    - `opponents`: one strategy, or one for each player from the next on. The default is "expert".
    - `player`: the strategy that plays your later cards.
    - `relative`: judge by the score less the table's mean, so that a moon counts for what it does
      to the others too. False judges by your own score alone.
    - `precision`: stop once every interval reaches no further than this many points on either side.
      A pass that cannot be best is dropped earlier, and its `worlds` says when.
    - `worlds`: the most deals of the hidden cards to draw.
    - `rules`, `seed`, `threads`: as in `simulate`.

    It ranks passes, unless the deal has no pass or you give `played`, `passed` or `received`. The
    frame is indexed by rank, starting at 1, so `frame.loc[1]` is the best `choice`.
    `docs/guides/advice.md` explains the columns.

    >>> frame = sim.advise("hearts", "Q32.A94.K752.J86", played="2C 9C", worlds=32, seed=1)
    >>> list(frame.index), sorted(frame["choice"])
    ([1, 2, 3], ['6C', '8C', 'JC'])
    """
    setup = read_setup(**locals(), purpose="Advice")
    found, seed = setup.game.rules, setup.seed
    direction = found.pass_of(0) if passing is None else "none" if is_off(passing) else passing
    only = {"passing": match_name(direction, PASSES, "pass")}
    this_deal = game_of(read_trick_rules(game, found.options() | only, purpose="Advice"))
    cards, given, got = (read_set(each, this_deal) for each in (hand, passed, received))
    plays = read_plays(played, this_deal)
    chair = None if seat is None else whole_number(seat, "seat", 0, found.players - 1)
    if this_deal.rules.has_pass and played is None and not given and not got:
        view = view_for_pass(this_deal, chair or 0, cards)
    else:
        view = view_for_play(this_deal, cards, given, got, plays)
        if chair not in (None, view.seat):
            raise SimError(
                f"After these cards seat {view.seat} is to play, not seat {chair}: seats count "
                "from the first leader, and the cards played show yours. Leave out seat."
            )

    worth = Worth(found, setup.relative)
    asked = _USUAL_MOST_WORLDS if worlds is None else worlds
    most = whole_number(asked, "worlds", 2, worth.most_worlds)
    if precision is not None:
        precision = real_number(precision, "precision", 0.001, 1000)
    elif worlds is None:
        precision = _usual_precision(this_deal)
    from_me = read_table(player, opponents, found.players)
    question = Question(Position(view), seated(from_me, view.seat), tuple(keys_of(seed)), worth)
    try:
        stages = _sample(question, most, precision, setup)
    except Fault as fault:
        where = f"That was in hidden deal {fault.number} of this advice, with seed {seed}."
        raise SimError(f"{fault} {where}") from fault.__cause__
    frame = _ranking(stages, worth)
    frame.attrs = {
        "game": found.game,
        "rules": this_deal.rules.options(),
        "question": "pass" if view.passing else "play",
        "hand": str(view.hand),
        "played": " ".join(map(str, plays)),
        "passed": str(given),
        "received": str(got),
        "seat": int(view.seat),
        "seats": list(map(str, from_me)),
        "strategies": [attrs_of(each, this_deal.rules) for each in from_me],
        "worlds": stages[-1].worlds,
        "relative": relative,
        "seed": seed,
        "version": __version__,
    }
    return frame
