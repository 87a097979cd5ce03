"""From one seat's verdicts in a deal to its losses, in which no chance is charged twice.

A mistake takes the seat's expected result down from that of the best choice to that of the choice
made, and so gives up a stretch of the scale of results: from a verdict's `possible` down to its
`left`, with the length `behind`. Where an opportunity (a *chance*) comes again and is missed
again, the stretches overlap, and the seat could have gained those points only once.
"""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple

from sim.studies.review.judge import Verdict


class Charge(NamedTuple):
    loss: float
    se: float
    misses: tuple[int, ...] = ()  # The places of the verdicts that missed this chance.


def _given_up(mistakes: Sequence[Verdict]) -> float:
    """The length of the union of their stretches."""
    total, reached = 0.0, -math.inf
    for each in sorted(mistakes, key=lambda each: each.left):
        covered_already = max(reached - each.left, 0)
        total += max(each.behind - covered_already, 0)
        reached = max(reached, each.possible)
    return total


def charges(verdicts: Sequence[Verdict]) -> list[Charge]:
    """A charge for each verdict. They are in order of play."""
    # Mistakes that have the same best card missed the same chance.
    misses_of = collections.defaultdict(list)
    for at, verdict in enumerate(verdicts):
        if verdict.behind > 0:
            misses_of[verdict.best].append(at)
    # A verdict below zero is noise. It stays, since it offsets the noise above zero.
    found = [Charge(0.0, 0.0) if v.behind > 0 else Charge(v.behind, v.se) for v in verdicts]
    # Each chance is charged where it was missed at the highest cost.
    chances = {max(each, key=lambda at: verdicts[at].behind): each for each in misses_of.values()}
    charged: list[Verdict] = []
    for costliest, places in sorted(chances.items()):
        worst, misses = verdicts[costliest], [verdicts[at] for at in places]
        # Earlier losses that the seat had won back in full, and now loses again.
        again = [v for v in charged if worst.left <= v.left and v.possible <= worst.possible]
        loss = _given_up(misses + again) - _given_up(again)
        se = math.hypot(*(v.se for v in misses + again))  # Too large where stretches are nested.
        found[costliest] = Charge(loss, se, tuple(places))
        charged += misses
    return found
