"""Deals in which one seat's choices are limited: one side of a what-if."""

from sim.compiler.graph import Value
from sim.engine.schedule import Ask, Step, Steps
from sim.engine.tricks.order import Needs, whole_deal
from sim.engine.tricks.scoring import game_of
from sim.engine.tricks.state import Deal
from sim.games.rules import TrickRules
from sim.measuring.compiled_query import Reach
from sim.measuring.query import Situation
from sim.measuring.situation import CompiledSituation
from sim.players.search.chances import Standing
from sim.runs.kinds.kind import STATUS, RunKind, numbered_columns
from sim.runs.outputs import Column, Counts, Unshown
from sim.stats.estimates import Bounds


def _seat_in_turn(deal: Deal, cycle: int) -> Value:
    """The next seat takes over after each cycle of passes, so every seat meets every pass."""
    period = cycle * deal.shape.seats
    # The deal's number is kept in pieces of 16 bits, so its remainder is taken piece by piece.
    weights = (pow(2, 16 * at, period) for at in range(len(deal.number)))
    remainders = (piece % period * w for piece, w in zip(deal.number, weights, strict=True))
    return sum(remainders) % period // cycle


def _begin(
    deal: Deal, cycle: int, seat: int | None, standing: Standing | None, pass_due: bool
) -> None:
    """`cycle` is the length of the cycle of passes. With `pass_due`, every deal has the pass that
    is due at the match's standing; otherwise the passes take turns from deal to deal."""
    deal.tested = _seat_in_turn(deal, cycle) if seat is None else seat
    deal.situation = 0  # It has not arisen yet.
    if standing:
        standing.enter(deal)
    if pass_due:
        deal.cycle = deal.round % cycle


class Limited(RunKind):
    """Its first columns say how the deal ended, so that a chance to win can be worked out."""

    # How a fault's message names the deal.
    place = "deal {number}, in which what_if narrows the tested seat's legal cards,"

    def __init__(
        self,
        rules: TrickRules,
        situation: Situation,
        seat: int | None,
        standing: Standing | None,
        pass_due: bool,
    ) -> None:
        self.rules, self.game, self.seats = rules, game_of(rules), rules.players
        self.cycle, self._seat = len(rules.passing), seat
        self._start = Step(_begin, (self.cycle, seat, standing, pass_due))
        totals = standing.totals if standing else (0,)
        self._query = CompiledSituation(situation, rules, Reach(Bounds(min(totals), max(totals))))
        assert self._query.status
        self.queries, self.watches_each_card = [self._query], self._query.watches_each_card
        self.columns = [
            Counts("score", Deal.scores, self.seats),
            Counts("tricks", Deal.tricks, self.seats),
            Counts("shooter", Deal.shooter),
            Column("tested", Deal.tested),
            *numbered_columns(self._query),
            Unshown(STATUS, self._query.status),
        ]

    def steps(self, needs: Needs, *, shuffled: bool) -> Steps:
        for need, field in ((Needs.VOIDS, Deal.voids), (Needs.HOLDINGS, Deal.held)):
            needs |= need if self.reads.intersection(field.rows) else Needs.NOTHING
        yield self._start
        for step in whole_deal(self.game, needs, shuffled=shuffled):
            if isinstance(step, Ask) and (self._seat is None or (step.seats >> self._seat) & 1):
                yield from self._query.before_choice(step.phase, step.at)
            yield step
