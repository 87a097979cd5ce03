"""`advise`: ranks a seat's passes or cards by what they are worth."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from sim.common.errors import SimError, match_name
from sim.common.inputs import Count, Options, real_number, whole_number
from sim.common.progress import progress
from sim.engine.streams import keys_of
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.utility import Utility
from sim.games.cards import SUIT_SIZE, names_in
from sim.games.options import PASSES, is_off
from sim.games.presets import read_rules
from sim.players.built_ins import DEFAULT
from sim.players.loading import read_opponents, read_strategy
from sim.players.search.position import QUEEN_TAKER, SHOOTER, Position
from sim.players.search.rollouts import Rollouts, seated
from sim.runs.accumulator import PairedSums, sums_of
from sim.runs.job import Job
from sim.runs.kinds.deals import score_bounds
from sim.runs.playing import open_runner
from sim.runs.runners import Runner, chunks_of
from sim.runs.setup import Setup, read_setup
from sim.runs.simulate import Seats
from sim.stats.estimates import Z95, Estimate, Sample, Sums, half_width, mean_of
from sim.stepwise.position import read_plays, read_set, view_for_pass, view_for_play
from sim.strategies.backends.faults import placing_faults
from sim.strategies.backends.python import Fault
from sim.strategies.backends.select import in_python
from sim.strategies.strategy import Strategy

MOST_WORLDS = 10**9
_FEWEST_WORLDS = 2048  # Before the spread is trusted to say that there are enough.
_USUAL_MOST_WORLDS = 10**7
_NEVER_DROPPED = 20  # The leading passes, which are the rows that people read.
_HOPELESS = 5 / Z95  # Five standard errors behind, in half-widths of a 95% interval.
Hand = str | Sequence[str]


@dataclass
class _Tally:
    """Exact sums over the worlds so far, for each choice that is still sampled."""

    choices: list[int]
    utilities: PairedSums
    scores: list[Sums]  # The seat's own.
    queens: np.ndarray
    moons: np.ndarray

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(
            self.choices,
            self.utilities + other.utilities,
            [own + more for own, more in zip(self.scores, other.scores, strict=True)],
            self.queens + other.queens,
            self.moons + other.moons,
        )

    def only(self, kept: list[int]) -> "_Tally":
        """That of the choices at these places."""
        choices, scores = [self.choices[at] for at in kept], [self.scores[at] for at in kept]
        utilities = self.utilities.only(kept)
        return _Tally(choices, utilities, scores, self.queens[kept], self.moons[kept])

    @property
    def worlds(self) -> int:
        return self.utilities.n

    @property
    def leader(self) -> int:
        return self.choices[np.argmax(self.utilities.totals)]

    def gaps(self, best: int | None = None) -> list[Sums]:
        """Of how far each choice is behind this one, or behind the leader."""
        return self.utilities.differences_from(self.choices.index(best or self.leader))


def _tally(choices: list[int], rollouts: Rollouts, first: int, count: int) -> _Tally:
    results, seat = rollouts.results(choices, first, count), rollouts.position.seat
    utilities = PairedSums.of(rollouts.utility.of(results, seat))
    scores = [sums_of(row, fit_16_bits=True) for row in results[:, seat]]
    queens, moons = ((results[:, row] == seat).sum(axis=1) for row in (QUEEN_TAKER, SHOOTER))
    return _Tally(choices, utilities, scores, queens, moons)


def _shortfalls(tally: _Tally, utility: Utility, best: int | None = None) -> list[Estimate]:
    bounds = utility.bounds - utility.bounds
    return [mean_of(Sample(gap, bounds, utility.divisor)) for gap in tally.gaps(best)]


def _worlds_needed(tally: _Tally, utility: Utility, precision: float) -> float:
    variance = max(gap.variance for gap in tally.gaps())
    # A little more than the normal formula, for Student's t.
    needed = variance * (1.001 * Z95 / precision / utility.divisor) ** 2
    if tally.worlds < needed:
        return needed
    # The allowance for unseen outcomes may ask for more. It shrinks as 1/n.
    gaps = _shortfalls(tally, utility)
    widest = max(half_width(gap.estimate, gap.low, gap.high) for gap in gaps)
    return tally.worlds * (widest / precision)


def _without_hopeless(tally: _Tally, utility: Utility) -> _Tally:
    gaps = _shortfalls(tally, utility)
    leading = np.argsort([gap.estimate for gap in gaps], kind="stable")[:_NEVER_DROPPED]
    hopeless = (gap.estimate > _HOPELESS * (gap.estimate - gap.low) for gap in gaps)
    return tally.only([at for at, lost in enumerate(hopeless) if at in leading or not lost])


def _sample(runner: Runner, rollouts: Rollouts, most: int, precision: float | None) -> list[_Tally]:
    """The tally at each stage's end. Stages grow fourfold: frequent looks would bias the gaps."""
    utility, choices = rollouts.utility, rollouts.position.choices()
    rollouts.players  # noqa: B018  Compile here, where Ctrl-C is heard.
    chunk_size = 16 if in_python(rollouts.seats) else 1024 if len(choices) > SUIT_SIZE else 8192
    end = _FEWEST_WORLDS if precision and len(choices) > _NEVER_DROPPED else most
    stages: list[_Tally] = []
    tally, first, shown = None, 0, 0
    with progress(1000, "advise") as advance:
        while True:
            chunks = chunks_of(min(end, most) - first, chunk_size, first)
            results = runner.map(functools.partial(_tally, choices), rollouts, chunks)
            with contextlib.closing(results):
                for more in results:
                    tally = more if tally is None else tally + more
                    needed: float = most
                    if precision is not None and tally.worlds >= _FEWEST_WORLDS:
                        needed = min(most, _worlds_needed(tally, utility, precision))
                    if tally.worlds >= needed:
                        return [*stages, tally]
                    done = int(1000 * tally.worlds / needed)
                    advance(done - shown)
                    shown = done
            assert tally is not None
            stages.append(tally)
            tally = _without_hopeless(tally, utility)
            choices, first, end = tally.choices, end, 4 * end


def _ranking(stages: list[_Tally], utility: Utility) -> pd.DataFrame:
    """A choice's row is that of the last stage that it was in."""
    # The leader is the luckiest of many, so a choice is ruled out only at a Bonferroni level.
    strict = NormalDist().inv_cdf(1 - 0.05 / max(len(stages[0].choices) - 1, 2)) / Z95
    best, rows = stages[-1].leader, {}
    for tally in stages:
        for at, shortfall in enumerate(_shortfalls(tally, utility, best)):
            n, choice = tally.worlds, tally.choices[at]
            score = Sample(tally.scores[at], score_bounds(utility.rules))
            behind, se, low, high, _ = (0.0, 0.0, 0.0, 0.0, n) if choice == best else shortfall
            rows[choice] = {
                "choice": " ".join(names_in(choice)),
                "score": score.mean,
                "score_se": score.se,
                "behind": behind,
                "se": se,
                "low": low,
                "high": high,
                "could_be_best": tally is stages[-1] and bool(behind <= strict * (behind - low)),
                "takes_queen": tally.queens[at] / n,
                "moon": tally.moons[at] / n,
                "worlds": n,
            }
    frame = pd.DataFrame(list(rows.values())).sort_values("behind", kind="stable")
    return frame.set_index(pd.RangeIndex(1, len(frame) + 1, name="rank"))


def _place_of(fault: Fault) -> str:
    return f"in hidden deal {fault.number} of this advice,"


def _with_one_pass(setup: Setup, passing: object) -> Setup:
    """The setup of just this deal."""
    rules = setup.game.rules
    if passing is None:
        passing = rules.pass_of(0)
    direction = "none" if is_off(passing) else match_name(passing, PASSES, "pass")
    return replace(setup, rules=read_rules(rules.game, rules.options() | {"passing": direction}))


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
    setup = _with_one_pass(read_setup(**locals(), purpose="Advice"), passing)
    cards, given, got = (read_set(each, setup.game) for each in (hand, passed, received))
    plays = read_plays(played, setup.game)
    chair = None if seat is None else whole_number(seat, "seat", 0, setup.game.seats - 1)
    if setup.game.rules.has_pass and played is None and not given and not got:
        view = view_for_pass(setup.game, chair or 0, cards)
    else:
        view = view_for_play(setup.game, cards, given, got, plays)
        if chair not in (None, view.seat):
            raise SimError(
                f"After these cards seat {view.seat} is to play, not seat {chair}: seats count "
                "from the first leader, and the cards played show yours. Leave out seat."
            )

    utility = Utility(setup.game.rules, setup.relative)
    limit = min(MOST_WORLDS, PairedSums.most_observations(utility.largest))
    asked = min(_USUAL_MOST_WORLDS, limit) if worlds is None else worlds
    most = whole_number(asked, "worlds", 2, limit)
    if precision is not None:
        precision = real_number(precision, "precision", 0.001, 1000)
    elif worlds is None:
        precision = _usual_precision(setup.game)
    from_me = read_strategy(player), *read_opponents(opponents, setup.game.seats)
    keys = tuple(keys_of(setup.seed))
    rollouts = Rollouts(Position(view), seated(from_me, int(view.seat)), keys, utility)
    with placing_faults(_place_of, setup.seed), open_runner(setup) as runner:
        stages = _sample(runner, rollouts, most, precision)
    frame = _ranking(stages, utility)
    frame.attrs = Job.of(setup, from_me).attrs() | {
        "question": "pass" if view.passing else "play",
        "hand": str(view.hand),
        "played": " ".join(map(str, plays)),
        "passed": str(given),
        "received": str(got),
        "seat": int(view.seat),
        "worlds": stages[-1].worlds,
        "relative": setup.relative,
    }
    return frame
