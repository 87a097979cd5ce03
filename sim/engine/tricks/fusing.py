"""Where one strategy has every seat, a whole trick can be one kernel.

The cards then stay in registers from one player to the next. That is about a tenth faster, and
takes as long to compile as the strategy did, so only long runs ask for it.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from sim.compiler.program import Program
from sim.compiler.record import LANES
from sim.engine.cards import Cards
from sim.engine.schedule import Ask, Step, Steps
from sim.engine.tricks.state import PASSING, Deal

# A longer kernel gains nothing. Without AVX-512 it spills half its values, and soon outgrows the
# processor's caches for code: `expert`, with 3,000 instructions, would lose over a quarter.
MOST_INSTRUCTIONS = 10_000 if LANES > 16 else 1_000


@dataclass(frozen=True, eq=False)
class Choices:
    """For each position in a trick, a program whose results are the chosen card's suits."""

    programs: tuple[Program, ...]

    def worth_fusing(self) -> bool:
        ops = [each.op for program in self.programs for each in program.instructions]
        return len(ops) <= MOST_INSTRUCTIONS and "call" not in ops


def whole_trick(deal: Deal, choices: Choices, plays: tuple[Step, ...]) -> None:
    for position, (program, play) in enumerate(zip(choices.programs, plays, strict=True)):
        deal.card = Cards(deal.evaluate(program, later=position))
        play.function(deal, *play.fixed)
    deal.discard(Deal.card, Deal.led, Deal.led_flag, Deal.power, Deal.winner)


def fused(steps: Iterable[Step | Ask], choices: Choices) -> Steps:
    """The same steps, with one for each trick in which only choices and plays take turns.

    The first trick has rules of its own, and would need a kernel of its own.
    """
    steps, seats, at = list(steps), len(choices.programs), 0
    while at < len(steps):
        step, trick = steps[at], steps[at : at + 2 * seats]
        if isinstance(step, Ask) and step.phase != PASSING and step.at >= seats:
            plays = tuple(each for each in trick[1::2] if isinstance(each, Step))
            if trick[::2] == [Ask(position, step.at + position) for position in range(seats)]:
                step, at = Step(whole_trick, (choices, plays), step.at), at + len(trick) - 1
        yield step
        at += 1
