"""The rules of Find Queen, as data and in words."""

from typing import Annotated

from sim.common.text import counted
from sim.games.options import between, one_of
from sim.games.rules import Rules
from sim.games.topics import Topic, joined_by, topic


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


def pile_in_words(rules: FindQueenRules) -> list[Topic]:
    cards = {
        "joker": "the first joker",
        "king": "a king",
        "queen": "a spare queen",
        "jack": "a jack",
    }
    absent = {"joker": not rules.jokers, "queen": not rules.spare_queens}
    more = [f"{cards.get(k, k)} {draws}" for k, draws in MORE_DRAWS.items() if not absent.get(k)]
    spares = (
        "queen drawn is" if rules.spare_queens == 1 else f"{rules.spare_queens} queens drawn are"
    )
    deadly = f"The first {spares} spare; any later one" if rules.spare_queens else "Every queen"
    revival = {
        "last-returns": "is saved, and that second queen is shuffled back",
        "both-return": "is saved, and both queens are shuffled back",
        "none": "stays doomed, and that second queen is shuffled back",
    }[rules.revival]
    shared = rules.revival == "last-returns" and rules.players > 2
    return [
        topic(
            "Pile",
            "players jokers",
            f"{rules.players} players draw in turn, seat 0 first, from 52 cards and "
            f"{counted(rules.jokers, 'jokers')}. Nobody has a decision to make.",
        ),
        topic("Turn", "", f"A turn starts with one draw owed. Cards add more: {joined_by(more)}."),
        topic("Queens", "", f"{deadly} dooms its drawer, who is out when the turn ends."),
        topic("Revival", "revival", f"A doomed player who draws another queen {revival}."),
        topic(
            "End",
            "",
            "The game ends after the turn that leaves no queen in the pile.",
            "Those left share the win." if shared else "One player is left, and wins.",
        ),
    ]
