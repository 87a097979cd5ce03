"""Rule sets as validated data. `docs/games.md` explains each option."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from sim.common.errors import SimError
from sim.games.cards import HAND_SIZE, SEATS, SUIT_NAMES
from sim.games.options import MOST_POINTS, between, one_of, read_cycle, read_switch

# Keeps a match's totals inside 32 bits.
LONGEST_MATCH = 30_000
MOST_TOTAL = MOST_POINTS * LONGEST_MATCH

Switch = Annotated[bool, BeforeValidator(read_switch)]
Points = Annotated[int, between(-MOST_POINTS, MOST_POINTS)]


class Rules(BaseModel):
    """What every rule set has: a game's name, and options that cannot change."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    game: str

    def options(self) -> dict[str, Any]:
        """Every option, as plain data that gives the same rules when passed back."""
        return self.model_dump(mode="json", exclude={"game"})

    def __hash__(self) -> int:
        return hash(repr(self.__dict__))


class TrickRules(Rules):
    """The one rule set of the four trick games."""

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
    moon: Annotated[str, one_of("others", "flip", "none")] = "none"
    target: Annotated[int | None, between(-MOST_TOTAL, MOST_TOTAL, optional=True)] = None
    match_deals: Annotated[int | None, between(1, LONGEST_MATCH, optional=True)] = None
    ties: Annotated[str, one_of("share", "play-on")] = "share"
    max_deals: Annotated[int, between(1, LONGEST_MATCH)] = 1000

    __hash__ = Rules.__hash__

    @model_validator(mode="after")
    def _check(self) -> Self:
        cards = sum(map(abs, self.card_points.values()))
        most = cards + HAND_SIZE * abs(self.trick_points) + abs(self.no_trick_bonus)
        if most > MOST_POINTS:
            raise SimError(
                f"card_points, 13 × trick_points and no_trick_bonus come to {most:,} points a "
                f"deal, signs aside; above {MOST_POINTS:,} a score could overflow. Scale them down."
            )
        if self.target == 0:
            raise SimError("target cannot be 0, where every match starts. Give a total, or none.")
        return self

    @property
    def sign(self) -> int:
        """+1 where a high score wins and −1 where a low one does: sign × points is a gain."""
        return 1 if self.goal == "high" else -1

    @property
    def penalty_cards(self) -> list[str]:
        """The cards whose value works against the goal."""
        return [card for card, points in self.card_points.items() if points * self.sign < 0]

    @property
    def has_pass(self) -> bool:
        """Whether any deal of the cycle has a pass."""
        return set(self.passing) != {"none"}

    def pass_of(self, deal: int) -> str:
        """The pass of this deal of a run or a match."""
        return self.passing[deal % len(self.passing)]

    def pass_offset(self, passing: str) -> int:
        """How many seats on, in order of play, this pass sends the cards."""
        clockwise = {"none": 0, "left": 1, "across": 2, "right": 3}[passing]
        return clockwise if self.direction == "clockwise" else -clockwise % SEATS


class FindQueenRules(Rules):
    """The options of Find Queen."""

    players: Annotated[int, between(2, 5)] = 4
    jokers: Annotated[int, between(0, 4)] = 2
    revival: Annotated[str, one_of("last-returns", "both-return", "none")] = "last-returns"

    __hash__ = Rules.__hash__

    @property
    def pile(self) -> dict[str, int]:
        """How many cards of each kind the pile starts with."""
        special = {"queen": 4, "8S": 1, "9H": 1, "king": 4, "jack": 4}
        return special | {"joker": self.jokers, "blank": 52 - sum(special.values())}

    @property
    def spare_queens(self) -> int:
        """The first queens drawn are harmless, so that one player more than deadly queens sits."""
        return 5 - self.players

    @property
    def queens_returned(self) -> int:
        """How many queens go back when a doomed player draws another."""
        return 2 if self.revival == "both-return" else 1


# The draws that a card adds in Find Queen. Only a spare queen and the first joker count.
MORE_DRAWS = {"joker": 5, "8S": 4, "9H": 3, "king": 2, "queen": 2, "jack": 1}
