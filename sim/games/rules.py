"""Rule sets as validated data. `docs/reference/games.md` explains each option."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from sim.common.errors import SimError
from sim.games.cards import (
    FEWEST_SEATS,
    LONGEST_HAND,
    MOST_SEATS,
    NUMBERS,
    PACK,
    SHORTEST_HAND,
    SUIT_NAMES,
    WHOLE_SUIT,
    Shape,
    mask_of,
)
from sim.games.options import MOST_POINTS, between, one_of, read_cycle, read_removed, read_switch

# Keeps a match's totals inside 32 bits.
LONGEST_MATCH = 30_000
MOST_TOTAL = MOST_POINTS * LONGEST_MATCH
MOST_START = 100_000_000  # A total that is given, and not played for.

MATCH_OPTIONS = ("target", "reset_to", "match_deals", "ties", "max_deals")
_OF_BREAKING = ("queen_breaks_hearts", "hearts_instead_of_queen")
_OF_MOONS = ("moon", "moon_points", "sun_points")

Switch = Annotated[bool, BeforeValidator(read_switch)]
Points = Annotated[int, between(-MOST_POINTS, MOST_POINTS)]


class Rules(BaseModel):
    """What every rule set has: a game's name, and options that cannot change."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    game: str

    def options(self) -> dict[str, Any]:
        """What a result records: plain data that gives the same rules when passed back."""
        return self.model_dump(mode="json", exclude={"game"})

    def idle_options(self, unit: str) -> dict[str, str]:
        """The options that cannot act in deals, or in matches, under these rules, and why."""
        raise NotImplementedError

    def __hash__(self) -> int:
        return hash(repr(self.__dict__))


class TrickRules(Rules):
    """The one rule set of the four trick games."""

    players: Annotated[int, between(FEWEST_SEATS, MOST_SEATS)] = 4
    remove: Annotated[tuple[str, ...], BeforeValidator(read_removed)] = ()
    goal: Annotated[str, one_of("low", "high")]
    direction: Annotated[str, one_of("clockwise", "counterclockwise")]
    passing: Annotated[tuple[str, ...], BeforeValidator(read_cycle)]
    pass_cards: Annotated[int, between(1, 4)] = 3
    opening: Annotated[str, one_of("two-of-clubs", "after-dealer")] = "after-dealer"
    first_trick_points: Switch = True
    hearts_must_break: Switch = False
    queen_breaks_hearts: Switch = False
    hearts_instead_of_queen: Switch = False
    trump: Annotated[str, one_of("none", *SUIT_NAMES)] = "none"
    must_trump: Switch = True
    trick_points: Points = 0
    card_points: dict[str, int]
    no_trick_bonus: Points = 0
    moon: Annotated[str, one_of("others", "flip", "choose", "none")] = "none"
    moon_points: Annotated[int | None, between(1, MOST_POINTS, optional=True)] = None
    sun_points: Annotated[int | None, between(1, MOST_POINTS, optional=True)] = None
    target: Annotated[int | None, between(-MOST_TOTAL, MOST_TOTAL, optional=True)] = None
    reset_to: Annotated[int | None, between(-MOST_START, MOST_START, optional=True)] = None
    match_deals: Annotated[int | None, between(1, LONGEST_MATCH, optional=True)] = None
    ties: Annotated[str, one_of("share", "play-on")] = "share"
    max_deals: Annotated[int, between(1, LONGEST_MATCH)] = 1000

    __hash__ = Rules.__hash__

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_table()
        cards, hand = sum(map(abs, self.card_points.values())), self.shape.hand
        most = cards + hand * abs(self.trick_points) + abs(self.no_trick_bonus)
        if most > MOST_POINTS:
            raise SimError(
                f"card_points, {hand} × trick_points and no_trick_bonus come to {most:,} points a "
                f"deal, signs aside; above {MOST_POINTS:,} a score could overflow. Scale them down."
            )
        for name in ("moon_points", "sun_points"):
            if (points := getattr(self, name)) and most - abs(self.stake) + points > MOST_POINTS:
                raise SimError(f"With {name}={points:,} a score could pass {MOST_POINTS:,}.")
        if self.reset_to is not None and self.target is None:
            raise SimError("reset_to needs a target: it replaces a total that equals the target.")
        if self.target == 0:
            raise SimError("target cannot be 0, where every match starts. Give a total, or none.")
        return self

    def _check_table(self) -> None:
        seats, left = self.players, self.shape.plies
        if left % seats or not SHORTEST_HAND <= left // seats <= LONGEST_HAND:
            raise SimError(
                f"remove leaves {left} cards, which do not make {seats} equal hands of "
                f"{SHORTEST_HAND} to {LONGEST_HAND}."
            )
        if "QS" in self.remove:
            raise SimError("remove must leave QS in the pack.")
        if self.opening == "two-of-clubs" and not self.shape.pack & WHOLE_SUIT:
            raise SimError("opening=two-of-clubs needs a club in the pack to lead.")
        if seats % 2 and "across" in self.passing:
            raise SimError(f"Nobody sits across at a table of {seats}. Leave it out of passing.")

    @property
    def shape(self) -> Shape:
        return Shape(self.players, PACK - mask_of(NUMBERS[card] for card in self.remove))

    @property
    def points_in_pack(self) -> dict[str, int]:
        return {c: worth for c, worth in self.card_points.items() if worth and c not in self.remove}

    @property
    def sign(self) -> int:
        """+1 where a high score wins and −1 where a low one does: sign × points is a gain."""
        return 1 if self.goal == "high" else -1

    @property
    def penalty_cards(self) -> list[str]:
        """The cards whose value works against the goal."""
        return [card for card, points in self.points_in_pack.items() if points * self.sign < 0]

    @property
    def stake(self) -> int:
        """What the penalty cards are worth together."""
        return sum(self.card_points[card] for card in self.penalty_cards)

    def moon_stake(self, *, sun: bool = False) -> int:
        """What stands in for that in a moon; in a sun, the shooter took every trick too."""
        points = (self.sun_points if sun else None) or self.moon_points
        return -self.sign * points if points and self.stake else self.stake

    def reaches_target(self, totals: Sequence[int]) -> bool:
        return bool(self.target) and any(total / (self.target or 1) >= 1 for total in totals)

    def idle_options(self, unit: str) -> dict[str, str]:
        fixed_length = self.ties == "share" and 0 < (self.match_deals or 0) <= self.max_deals
        passes_aside = "left" in self.passing or "right" in self.passing
        causes = [
            (unit != "matches", MATCH_OPTIONS, "in a single deal. Give matches, not deals"),
            (fixed_length, ["max_deals"], "where match_deals ends every match first"),
            (not self.has_pass, ["pass_cards"], "without a pass"),
            (not passes_aside, ["direction"], "without a pass to the left or right"),
            (not self.hearts_must_break, _OF_BREAKING, "unless hearts_must_break is true"),
            (self.trump == "none", ["must_trump"], "without a trump suit"),
            (not self.penalty_cards, ["first_trick_points", *_OF_MOONS], "without penalty cards"),
            (self.moon == "none", ["moon_points", "sun_points"], "while moon is none"),
            (True, [f"card_points.{card}" for card in self.remove], "once that card is removed"),
        ]
        return {name: why for holds, names, why in reversed(causes) if holds for name in names}

    @property
    def has_pass(self) -> bool:
        """Whether any deal of the cycle has a pass."""
        return set(self.passing) != {"none"}

    def pass_of(self, deal: int) -> str:
        """The pass of this deal of a run or a match."""
        return self.passing[deal % len(self.passing)]

    def opener_of(self, deal: int) -> int:
        """The first leader in this deal of a match. Where the cards decide that, it is 0."""
        return deal % self.players if self.opening == "after-dealer" else 0

    def pass_offset(self, passing: str) -> int:
        """How many seats on, in order of play, this pass sends the cards."""
        clockwise = {"none": 0, "left": 1, "across": self.players // 2, "right": -1}[passing]
        return (clockwise if self.direction == "clockwise" else -clockwise) % self.players


class SweptRules(TrickRules):
    """One of several rule sets that are compared. No player may be a specialist in one of them."""
