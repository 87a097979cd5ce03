"""Whole matches of a trick game."""

import re
from collections.abc import Mapping

import numpy as np

from sim.common.errors import SimError
from sim.common.inputs import whole_number
from sim.compiler.record import LANES, Array
from sim.compiler.stages import Stage
from sim.engine import drivers
from sim.engine.cancel import stop_flag
from sim.engine.schedule import Schedule, Steps
from sim.engine.tricks.order import Needs, deal_of_a_match
from sim.engine.tricks.scoring import WHOLE_WIN, game_of, score_bounds, share_of_win
from sim.engine.tricks.state import Deal
from sim.games.notation import by_seat
from sim.games.rules import MOST_START, TrickRules
from sim.measuring.compiled_query import LONG_MATCH, Reach
from sim.players.search.chances import Standing
from sim.runs.kinds.kind import RunKind
from sim.runs.measures import Measure, shared_out
from sim.runs.outputs import Arrays, Column, Counts, Shown
from sim.stats.estimates import Bounds

Totals = tuple[int, ...] | None  # By seat, where a match does not start from zero.


class _Wins(Column):
    """The winners' bits, shown as each seat's share of the win."""

    def show(self, arrays: Arrays) -> Mapping[str, Shown]:
        seats = range(self.entries or 0)
        shares = (share_of_win(np.array(self.values), seat) / WHOLE_WIN for seat in seats)
        return {f"won_{seat}": each.take(arrays[self.name]) for seat, each in enumerate(shares)}

    def restore(self, shown: Mapping[str, Shown]) -> Arrays:
        bits = [(np.asarray(shown[f"won_{seat}"]) > 0) << seat for seat in range(self.entries or 0)]
        return {self.name: np.sum(bits, axis=0)}


def _longest(rules: TrickRules) -> int:
    if rules.target is None and rules.match_deals is None:
        raise SimError("With target and match_deals both off, a match has no ending. Set one.")
    if rules.target is None and (rules.match_deals or 0) > rules.max_deals:
        raise SimError(
            f"No match of {rules.match_deals:,} deals can finish within max_deals="
            f"{rules.max_deals:,}. Raise max_deals too."
        )
    fixed = rules.match_deals if rules.ties == "share" else None
    return min(fixed or rules.max_deals, rules.max_deals)


def read_totals(given: object, seats: int) -> Totals:
    """A user's starting totals: a list by seat, or text such as "80, 60, 55, 40"."""
    if isinstance(given, str):
        given = re.findall(r"[^\s,;\[\]()]+", given)
    if given is None:
        return None
    typed = by_seat(given, "totals", seats)
    totals = tuple(whole_number(each, "A total", -MOST_START, MOST_START) for each in typed)
    return totals if any(totals) else None


def _tie_goes_on(rules: TrickRules, totals: tuple[int, ...]) -> bool:
    best = max(totals, key=lambda total: rules.sign * total)
    return rules.ties == "play-on" and totals.count(best) > 1


def _start(rules: TrickRules, totals: Totals) -> tuple[int, ...]:
    if totals is None:
        return (0,) * rules.players
    by_seat(totals, "totals", rules.players)  # A sweep may change the table.
    if rules.reaches_target(totals) and not _tie_goes_on(rules, totals):
        raise SimError(
            f"A match that stands at {', '.join(map(str, totals))} is over: the target is "
            f"{rules.target:,}."
        )
    return totals


def read_standing(rules: TrickRules, totals: object, deals_played: object) -> Standing | None:
    """The match that one deal is part of, if `totals` are given."""
    if totals is None:
        if deals_played is not None:
            raise SimError("deals_played says how far a match has come, so it needs totals too.")
        return None
    _longest(rules)  # Refuses a match that has no ending.
    start = _start(rules, read_totals(totals, rules.players))
    if deals_played is None and rules.match_deals:
        raise SimError(
            f"This match ends after {rules.match_deals:,} deals, so totals need deals_played too: "
            "how many deals came before this one."
        )
    typed = 0 if deals_played is None else deals_played
    played = whole_number(typed, "deals_played", 0, rules.max_deals - 1)
    if rules.match_deals and played >= rules.match_deals and not _tie_goes_on(rules, start):
        raise SimError(
            f"With deals_played={played:,} the match is over: it ends after "
            f"{rules.match_deals:,} deals. Count only the deals before this one."
        )
    return Standing(rules, start, played)


class Matches(RunKind):
    unit, one, cost, row_bytes = "matches", "match", 8, 64
    place = "deal {round} of match {number}"
    swept = "won", "total", "deals", "finished"
    compared = "won", "total"

    def __init__(self, rules: TrickRules, totals: Totals = None) -> None:
        self.game, score, longest = game_of(rules), score_bounds(rules), _longest(rules)
        self.rules, self.seats, self.totals = rules, rules.players, _start(rules, totals)
        self.columns = [
            Counts("deals", Deal.round),
            Column("finished", Deal.finished),
            Column("total", Deal.totals, self.seats),
            _Wins("winners", Deal.winners, self.seats),
        ]
        starts = [*self.totals, *([] if rules.reset_to is None else [rules.reset_to])]
        least, most = min(score.least, 0) * longest, max(score.most, 0) * longest
        # A sum of many deals holds no greater surprise than its deals do.
        total = Bounds(min(starts) + least, max(starts) + most, score.most - score.least)
        self.reach = Reach(total, longest, summed=True)
        self.measures = {
            "won": Measure("winners", shared_out(1), share_of_win, by_seat=True, divisor=WHOLE_WIN),
            "total": Measure("total", total, by_seat=True),
            "deals": Measure("deals", Bounds(1, longest, LONG_MATCH)),
            "finished": Measure("finished"),
        }
        self.summary = self._listed(*self.measures)

    def steps(self, needs: Needs, *, shuffled: bool) -> Steps:
        return deal_of_a_match(self.game, needs)

    def driver(
        self, schedule: Schedule, block: Array, values: Array, hands: Array, wanted: Array | None
    ) -> Stage:
        shared = schedule.calls, block, self.layout.rows, values, stop_flag.get()
        totals, playing = np.array(self.totals, np.int64), np.empty(len(block) * LANES, np.int64)
        return drivers.play_matches(*shared, totals, playing)
