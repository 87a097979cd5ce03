"""A deal as somebody wrote it down. Whether its cards were legal is for the engine to say."""

from typing import NamedTuple

from sim.common.errors import SimError
from sim.games.rules import TrickRules


class RecordedDeal(NamedTuple):
    number: int
    hands: tuple[int, ...]  # Masks, by seat, as dealt.
    passing: str  # "none" too if the pass was not written down.
    passes: tuple[int, ...]
    tricks: tuple[tuple[int | None, ...], ...]  # Each by seat. None is a card that was not played.
    opener: int  # Who led first, where the rules leave that to the deal.
    turns: tuple[int, ...] = ()  # Who played each card, as far as the record says.
    source: str = ""  # Its file, and its line there.
    pass_known: bool = False  # Then "none" means that nobody passed.
    rules_known: bool = False

    def refusal(self, problem: str) -> SimError:
        return refusal(self.source, self.number, problem)


def refusal(source: str, number: int, problem: str) -> SimError:
    return SimError(f"{source}{', deal' if source else 'Deal'} {number}: {problem}")


def direction_of(offset: int, rules: TrickRules) -> str | None:
    """The game's pass that sends the cards so many seats on, if it has one."""
    return next((each for each in rules.passing if rules.pass_offset(each) == offset), None)
