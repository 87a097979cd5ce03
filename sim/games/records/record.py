"""A deal as somebody wrote it down. Whether its cards were legal is for the engine to say."""

import re
from typing import NamedTuple

from sim.common.errors import SimError, match_name, shown
from sim.games.cards import mask_of
from sim.games.deal_files.deal import COMPASS
from sim.games.notation import read_cards
from sim.games.options import PASSES
from sim.games.rules import TrickRules
from sim.games.topics import joined_by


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
    names: tuple[str, ...] = ()  # What the record calls each seat, if not by our numbers.
    seats_known: bool = True  # If not, seat 0 is whoever led first.

    def refusal(self, problem: str) -> SimError:
        return refusal(self.source, self.number, problem, self.names)


def names_in_words(names: tuple[str, ...]) -> str:
    return f"Seats 0 to {len(names) - 1}, in order of play, are the record's {joined_by([*names])}."


def refusal(source: str, number: int, problem: str, names: tuple[str, ...] = ()) -> SimError:
    key = f" {names_in_words(names)}" if names and re.search(r"[Ss]eat \d", problem) else ""
    return SimError(f"{source}{', deal' if source else 'Deal'} {number}: {problem}{key}")


def direction_of(offset: int, rules: TrickRules) -> str | None:
    """The game's pass that sends the cards so many seats on, if it has one."""
    return next((each for each in rules.passing if rules.pass_offset(each) == offset), None)


def read_pass(text: str, rules: TrickRules, place: str) -> tuple[str, tuple[int, ...]]:
    """The direction, and the cards that each seat gives away."""
    if text.strip().lower() in ("", "?", "-", "none"):
        return "none", (0,) * rules.players
    found = re.fullmatch(r"\s*(\w+)\s+(?:([NESW])\s*:)?(.*)", text, re.IGNORECASE | re.DOTALL)
    cells = found[3].split("|" if "|" in text else None) if found else []
    if not found or len(cells) != rules.players:
        raise SimError(
            f'{place} {shown(text)} is not of the form "left N:AQ.K.. ..32.A ..." or "left AS QS '
            "KH | 3D 2D AC | ...\": a direction, and then each seat's cards."
        )
    direction, first = (
        match_name(found[1], PASSES, "pass"),
        COMPASS.index((found[2] or "N").upper()),
    )
    if direction == "none" or not direction_of(rules.pass_offset(direction), rules):
        raise SimError(
            f"Cards are passed {direction}, but the rules have passing={','.join(rules.passing)}."
        )
    passes = tuple(mask_of(read_cards(cell)) for cell in cells)
    return direction, passes[-first:] + passes[:-first]
