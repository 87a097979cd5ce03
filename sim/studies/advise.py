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
from sim.games.rules import TrickRules
from sim.players.search.chances import Standing, WinUtility
from sim.players.search.position import QUEEN_TAKER, SHOOTER, Position
from sim.players.search.rollouts import Rollouts, seated
from sim.runs.accumulator import PairedSums, sums_by_row
from sim.runs.job import Job, read_players
from sim.runs.kinds.deals import score_bounds
from sim.runs.playing import open_runner
from sim.runs.runners import Runner, chunks_of
from sim.runs.setup import Setup, read_setup
from sim.runs.simulate import Seats
from sim.stats.estimates import Z95, Estimate, Sample, Sums, half_width, mean_of
from sim.stepwise.position import read_hand, read_plays, read_set, view_for_pass, view_for_play
from sim.strategies.backends.faults import placing_faults
from sim.strategies.backends.python import Fault
from sim.strategies.backends.select import in_python
from sim.strategies.strategy import Strategy, hint_of
from sim.strategies.view import View, moment_of, view_of

MOST_WORLDS = 10**9
_FEWEST_WORLDS = 2048  # Before the spread is trusted to say that there are enough.
_USUAL_MOST_WORLDS = 10**7
_NEVER_DROPPED = 20  # The leading passes, which are the rows that people read.
_HOPELESS = 5 / Z95  # Five standard errors behind, in half-widths of a 95% interval.
_USUAL_PRECISION_OF_WINS = 0.0025
_TRY_FOR_MOON = 0.25  # Nobody shoots so often without playing for it.
Hand = str | Sequence[str]
Worth = Utility | WinUtility


@dataclass
class _Tally:
    """Exact sums over the worlds so far, for each choice that is still sampled."""

    choices: list[int]
    utilities: PairedSums
    scores: list[Sums]  # The seat's own.
    queens: np.ndarray
    moons: np.ndarray
    from_moons: np.ndarray  # The part of the utilities' totals that the seat's moons bring.

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(
            self.choices,
            self.utilities + other.utilities,
            [own + more for own, more in zip(self.scores, other.scores, strict=True)],
            self.queens + other.queens,
            self.moons + other.moons,
            self.from_moons + other.from_moons,
        )

    def only(self, kept: list[int]) -> "_Tally":
        """That of the choices at these places."""
        choices, scores = [self.choices[at] for at in kept], [self.scores[at] for at in kept]
        utilities = self.utilities.only(kept)
        counts = self.queens[kept], self.moons[kept], self.from_moons[kept]
        return _Tally(choices, utilities, scores, *counts)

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
    values = rollouts.utility.of(results, seat, first)
    scores = sums_by_row(results[:, seat])
    queens, moons = ((results[:, row] == seat).sum(axis=1) for row in (QUEEN_TAKER, SHOOTER))
    from_moons = (values * (results[:, SHOOTER] == seat)).sum(axis=1, dtype=np.int64)
    return _Tally(choices, PairedSums.of(values), scores, queens, moons, from_moons)


def _shortfalls(tally: _Tally, utility: Worth, best: int | None = None) -> list[Estimate]:
    bounds = utility.bounds - utility.bounds
    return [mean_of(Sample(gap, bounds, utility.divisor)) for gap in tally.gaps(best)]


def _worlds_needed(tally: _Tally, utility: Worth, precision: float) -> float:
    variance = max(gap.variance for gap in tally.gaps())
    # A little more than the normal formula, for Student's t.
    needed = variance * (1.001 * Z95 / precision / utility.divisor) ** 2
    if tally.worlds < needed:
        return needed
    # The allowance for unseen outcomes may ask for more. It shrinks as 1/n.
    gaps = _shortfalls(tally, utility)
    widest = max(half_width(gap.estimate, gap.low, gap.high) for gap in gaps)
    return tally.worlds * (widest / precision)


def _without_hopeless(tally: _Tally, utility: Worth) -> _Tally:
    gaps = _shortfalls(tally, utility)
    leading = np.argsort([gap.estimate for gap in gaps], kind="stable")[:_NEVER_DROPPED]
    hopeless = (gap.estimate > _HOPELESS * (gap.estimate - gap.low) for gap in gaps)
    return tally.only([at for at, lost in enumerate(hopeless) if at in leading or not lost])


def _sample(runner: Runner, rollouts: Rollouts, most: int, precision: float | None) -> list[_Tally]:
    """The tally at each stage's end. Stages grow fourfold: frequent looks would bias the gaps."""
    utility, choices = rollouts.utility, rollouts.position.choices()
    rollouts.players  # noqa: B018  Compile here, where Ctrl-C is heard.
    chunk_size = (
        16
        if in_python(rollouts.seats, rollouts.position.game)
        else 1024
        if len(choices) > SUIT_SIZE
        else 8192
    )
    end = _FEWEST_WORLDS if precision and len(choices) > _NEVER_DROPPED else most
    stages: list[_Tally] = []
    tally, first, shown = None, 0, 0
    hint = None if precision else hint_of(rollouts.seats)  # With a precision, the end is unknown.
    with progress(1000, "advise", hint) as advance:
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


def _best_of(tally: _Tally, rules: TrickRules) -> int:
    """Its place. Among level choices, as in a match that is decided, the own score counts."""
    totals, scores = tally.utilities.totals, tally.scores
    return max(range(len(scores)), key=lambda at: (totals[at], rules.sign * scores[at].total))


def _is_for_moon(tally: _Tally, utility: Worth, rules: TrickRules) -> bool:
    """Whether the best choice often ends in a moon, or owes most of its chance to win to one."""
    best = _best_of(tally, rules)
    needs_one = 2 * tally.from_moons[best] > tally.utilities.totals[best]
    often = tally.moons[best] >= _TRY_FOR_MOON * tally.worlds
    return bool(often or (isinstance(utility, WinUtility) and needs_one))


def _ranking(stages: list[_Tally], utility: Worth, rules: TrickRules) -> pd.DataFrame:
    """A choice's row is that of the last stage that it was in."""
    # The leader is the luckiest of many, so a choice is ruled out only at a Bonferroni level.
    strict = NormalDist().inv_cdf(1 - 0.05 / max(len(stages[0].choices) - 1, 2)) / Z95
    last, rows = stages[-1], {}
    top = _best_of(last, rules)
    best, chance = last.choices[top], last.utilities.totals[top] / (last.worlds * utility.divisor)
    for tally in stages:
        for at, shortfall in enumerate(_shortfalls(tally, utility, best)):
            n, choice = tally.worlds, tally.choices[at]
            score = Sample(tally.scores[at], score_bounds(rules))
            behind, se, low, high, _ = (0.0, 0.0, 0.0, 0.0, n) if choice == best else shortfall
            # Taken from the leader's, a dropped choice's chance is as exact as its gap.
            wins = {"wins": max(chance - behind, 0.0)} if isinstance(utility, WinUtility) else {}
            rows[choice] = {
                "choice": " ".join(names_in(choice)),
                **wins,
                "score": score.mean,
                "score_se": score.se,
                "behind": behind,
                "se": se,
                "low": low,
                "high": high,
                "could_be_best": tally is last and bool(behind <= strict * (behind - low)),
                "takes_queen": tally.queens[at] / n,
                "moon": tally.moons[at] / n,
                "worlds": n,
            }
    ranked = sorted(rows.values(), key=lambda row: (row["behind"], -rules.sign * row["score"]))
    return pd.DataFrame(ranked, pd.RangeIndex(1, len(ranked) + 1, name="rank"))


def _place_of(fault: Fault) -> str:
    return f"in hidden deal {fault.number} of this advice,"


def _deals_played(setup: Setup) -> int:
    return setup.standing.deals_played if setup.standing else 0


def _with_one_pass(setup: Setup, passing: object) -> Setup:
    """The setup of just this deal."""
    rules = setup.game.rules
    if passing is None:
        passing = rules.pass_of(_deals_played(setup))
    direction = "none" if is_off(passing) else match_name(passing, PASSES, "pass")
    return replace(setup, rules=read_rules(rules.game, rules.options() | {"passing": direction}))


def _usual_precision(game: Game) -> float:
    """A tenth of a point in Hearts, and as much in proportion elsewhere."""
    cards = sum(map(abs, game.rules.card_points.values()))
    return max(round(max(cards, game.shape.hand * abs(game.rules.trick_points)) / 260, 1), 0.1)


def _in_match(view: View, from_me: Standing) -> tuple[View, WinUtility]:
    """The view with the match's totals, which the players of the rollouts then see too."""
    standing = from_me._replace(totals=seated(from_me.totals, int(view.seat)))
    deal = moment_of(view).deal.copy()
    standing.enter(deal)
    return view_of(deal, moment_of(view).game), WinUtility(standing)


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
    player: Strategy | str | None = None,
    totals: Sequence[int] | str | None = None,
    deals_played: Count | None = None,
    relative: bool | None = None,
    rules: Options = None,
    precision: float | None = None,
    worlds: Count | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Rank every pass from a hand, or every legal card, by what it does to the scores.

    - `game`: the name of a trick game, such as "hearts".
    - `hand`: your cards, as they were dealt or as they are now. An x is the lowest card of its
      suit that is free, as in "Qxx.Axx.Kxxx.Jxx".
    - `played`: every card played so far, in order, up to your turn.
    - `passing`: the direction of this deal's pass. The default is the first of the game's cycle, or
      the one that is due after `deals_played`.
    - `passed`, `received`: the cards that you gave and got, if you know them.
    - `seat`: your seat, for a pass in a game that opens after the dealer. Seat 0 leads.
    - `opponents`: one strategy, or one for each player from the next on. The default is "learned".
    - `player`: the strategy that plays your later cards. The default is "learned".
    - `totals`: the match's totals before this deal, yours first and then in order of play. The
      choices are then ranked by `wins`, your chance to win the match.
    - `deals_played`: how many deals of the match came before this one. It is required with `totals`
      where a match ends after a number of deals.
    - `relative`: judge by the score less the table's mean, so that a moon counts for what it does
      to the others too. That is the default without `totals`. False judges by your own score alone.
    - `precision`: stop once every interval reaches no further than this on either side: in points,
      or with `totals` in the chance to win. A pass that cannot be best is dropped earlier, and its
      `worlds` says when.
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
    given, got = (read_set(each, setup.game) for each in (passed, received))
    plays = read_plays(played, setup.game)
    cards, small = read_hand(hand, setup.game, given, got, plays)
    chair = None if seat is None else whole_number(seat, "seat", 0, setup.game.seats - 1)
    # The asker counts seats from the first leader, who moves round the table in a match.
    opener, seats = setup.game.rules.opener_of(_deals_played(setup)), setup.game.seats
    if setup.game.rules.has_pass and played is None and not given and not got:
        view = view_for_pass(setup.game, (opener + (chair or 0)) % seats, cards)
    else:
        view = view_for_play(setup.game, cards, given, got, plays, _deals_played(setup))
    own_seat = (int(view.seat) - opener) % seats
    if chair not in (None, own_seat):
        raise SimError(
            f"After these cards seat {own_seat} is to play, not seat {chair}: seats count "
            "from the first leader, and the cards played show yours. Leave out seat."
        )

    utility: Worth = Utility(setup.game.rules, setup.relative)
    if setup.standing:
        view, utility = _in_match(view, setup.standing)
    limit = min(MOST_WORLDS, PairedSums.most_observations(utility.largest))
    asked = min(_USUAL_MOST_WORLDS, limit) if worlds is None else worlds
    most = whole_number(asked, "worlds", 2, limit)
    if precision is not None:
        finest, widest = (0.00001, 1) if setup.standing else (0.001, 1000)
        precision = real_number(precision, "precision", finest, widest)
    elif worlds is None:
        precision = _USUAL_PRECISION_OF_WINS if setup.standing else _usual_precision(setup.game)
    from_me = read_players(player, opponents, setup.game.rules)
    keys = tuple(keys_of(setup.seed))
    rollouts = Rollouts(Position(view), seated(from_me, int(view.seat)), keys, utility)
    with placing_faults(_place_of, setup.seed), open_runner(setup) as runner:
        stages = _sample(runner, rollouts, most, precision)
    frame = _ranking(stages, utility, setup.game.rules)
    frame.attrs = Job.of(setup, from_me).attrs() | {
        "question": "pass" if view.passing else "play",
        "hand": str(view.hand),
        "small": str(small),
        "played": " ".join(map(str, plays)),
        "passed": str(given),
        "received": str(got),
        "seat": own_seat,
        "worlds": stages[-1].worlds,
        "relative": setup.relative,
        "for_moon": bool(view.rules.moon_scores)
        and _is_for_moon(stages[-1], utility, setup.game.rules),
    }
    return frame
