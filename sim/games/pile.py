"""The rules of Find Queen, as data and in words."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from sim.common.errors import SimError, fold, shown
from sim.common.inputs import whole_number
from sim.common.text import counted
from sim.games.cards import NAMES, NUMBERS, RANKS, SUITS
from sim.games.notation import read_card
from sim.games.options import between, one_of, typed_pairs
from sim.games.rules import Rules
from sim.games.topics import Topic, joined_by, topic

MOST_DECKS, MOST_JOKERS, MOST_ADDED = 3, 8, 9
MOST_PLAYERS = len(SUITS) * MOST_DECKS + 1

# The draws that a card adds. Only a spare queen and the first joker count.
_MORE_DRAWS = {"joker": 5, "8S": 4, "9H": 3, "K": 2, "queen": 2, "J": 1}
_RANK_WORDS = {"A": "ace", "K": "king", "J": "jack", "T": "ten"}
# All that `draws` can name. The pile is sorted in this order, so a seed's games depend on it.
_NAMED = tuple(
    name
    for name in dict.fromkeys(["queen", "8S", "9H", "K", "J", "joker", *RANKS, *NUMBERS])
    if name[0] != "Q"
)
MOST_KINDS = len(_NAMED) + 1


def drawing_card(typed: object) -> str:
    """The name of a rank or a card, or "joker" or "queen", however it was spelt."""
    text = str(typed) if isinstance(typed, int) and 0 <= typed <= 10 else typed
    word = fold(text) if isinstance(text, str) else ""
    words = {"joker": "joker", "queen": "queen", "10": "T"}
    words |= {spelt: rank for rank, spelt in _RANK_WORDS.items()}
    ranks = {rank.lower(): rank for rank in RANKS}
    name = (words | ranks).get(word) or (word.isalpha() and words.get(word.removesuffix("s")))
    try:
        name = name or NAMES[read_card(typed)]
    except SimError:
        raise SimError(
            f"draws names a rank (K), a card (8S), joker or queen, not {shown(typed)}."
        ) from None
    if name[0] == "Q":
        raise SimError(
            f"draws cannot name {shown(typed)}: only a spare queen adds draws, whatever her suit. "
            "Write queen."
        )
    return name


def draw_pairs(value: object) -> list[tuple[object, object]]:
    return typed_pairs(value, "draws must give cards the draws that they add, as in K:3")


def named_draws(pairs: Iterable[tuple[object, object]]) -> dict[str, int]:
    """The draws of each rank or card that is named."""
    added: dict[str, int] = {}
    for typed, more in pairs:
        if (name := drawing_card(typed)) in added:
            raise SimError(f"draws names {name} twice.")
        added[name] = whole_number(more, f"draws for {name}", 0, MOST_ADDED)
    return {name: added[name] for name in _NAMED if name in added}


def _read_draws(value: object) -> dict[str, int]:
    """One spelling for one rule set: what only repeats the usual table is left out."""
    usual = dict.fromkeys(RANKS, 0) | _MORE_DRAWS
    return {name: n for name, n in named_draws(draw_pairs(value)).items() if n != usual.get(name)}


def decks_for(players: int) -> int:
    """The fewest decks with a deadly queen for every player but one."""
    return -(-(players - 1) // len(SUITS))


class FindQueenRules(Rules):
    """The options of Find Queen."""

    players: Annotated[int, between(2, MOST_PLAYERS)] = 4
    jokers: Annotated[int, between(0, MOST_JOKERS)] = 2
    revival: Annotated[str, one_of("last-returns", "both-return", "none")] = "last-returns"
    decks: Annotated[int, between(1, MOST_DECKS)] = 1
    draws: Annotated[dict[str, int], BeforeValidator(_read_draws)] = Field(default={})

    __hash__ = Rules.__hash__

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.spare_queens < 0:
            raise SimError(
                f"{self.players} players need {self.players - 1} queens. With decks={self.decks}, "
                f"players must be from 2 to {len(SUITS) * self.decks + 1}, not {self.players}: "
                f"set decks={decks_for(self.players)}."
            )
        return self

    def idle_options(self, unit: str) -> dict[str, str]:
        causes = [
            (not self.jokers, "draws.joker", "without jokers"),
            (not self.spare_queens, "draws.queen", "without a spare queen"),
            (self.players == 2, "revival", "between two players, who share one deadly queen"),
        ]
        return {name: why for holds, name, why in causes if holds}

    @property
    def cards(self) -> list[str]:
        """Every card of the full pile."""
        return [*NUMBERS] * self.decks + ["joker"] * self.jokers

    def kind_of(self, card: str) -> str:
        """The line of the table of draws that a card falls under. A card goes before its rank."""
        if card[0] == "Q":
            return "queen"
        named = (name for name in (card, card[0]) if name in _MORE_DRAWS or name in self.draws)
        return next((_RANK_WORDS.get(name, name) for name in named), "blank")

    @property
    def more_draws(self) -> dict[str, int]:
        """The draws that each kind of card adds, in the order of the pile."""
        table = _MORE_DRAWS | self.draws
        named = {_RANK_WORDS.get(name, name): table[name] for name in _NAMED if name in table}
        return named | {"blank": 0}

    @property
    def pile(self) -> dict[str, int]:
        """How many cards of each kind the pile starts with."""
        counts = Counter(map(self.kind_of, self.cards))
        return {kind: counts[kind] for kind in self.more_draws}

    @property
    def spare_queens(self) -> int:
        """The first queens drawn are harmless, so that one player more than deadly queens sits."""
        return len(SUITS) * self.decks + 1 - self.players

    @property
    def most_draws(self) -> int:
        """No game is longer: a queen goes back only on a draw that some card added."""
        added = sum(self.pile[kind] * more for kind, more in self.more_draws.items())
        return len(self.cards) + self.queens_returned * added

    @property
    def queens_returned(self) -> int:
        """How many queens go back when a doomed player draws another."""
        return 2 if self.revival == "both-return" else 1


def _turn(rules: FindQueenRules) -> str:
    held, added = rules.pile | {"queen": rules.spare_queens}, rules.more_draws
    words = {"joker": "the first joker", "queen": "a spare queen", "ace": "an ace", "8": "an 8"}
    usual = [_RANK_WORDS.get(name, name) for name in _MORE_DRAWS]
    more = [
        f"{words.get(kind, kind if kind in NUMBERS else f'a {kind}')} {added[kind]}"
        for kind in dict.fromkeys([*usual, *added])
        # A card that adds nothing is worth a word where its rank adds something.
        if held[kind] and (added[kind] or (kind in NUMBERS and added[rules.kind_of(kind[0])]))
    ]
    return f"Cards add more: {joined_by(more)}." if more else "No card adds more."


def pile_in_words(rules: FindQueenRules) -> list[Topic]:
    spares = (
        "queen drawn is" if rules.spare_queens == 1 else f"{rules.spare_queens} queens drawn are"
    )
    deadly = f"The first {spares} spare; any later one" if rules.spare_queens else "Every queen"
    revival = {
        "last-returns": "is saved, and that second queen is shuffled back",
        "both-return": "is saved, and both queens are shuffled back",
        "none": "stays doomed, and that second queen is shuffled back",
    }[rules.revival]
    pack = f"{len(NAMES)} cards" if rules.decks == 1 else f"{rules.decks} decks of {len(NAMES)}"
    shared = rules.revival == "last-returns" and rules.players > 2
    return [
        topic(
            "Pile",
            "players decks jokers",
            f"{rules.players} players draw in turn, seat 0 first, from {pack} and "
            f"{counted(rules.jokers, 'jokers')}. Nobody has a decision to make.",
        ),
        topic("Turn", "draws", "A turn starts with one draw owed.", _turn(rules)),
        topic("Queens", "", f"{deadly} dooms its drawer, who is out when the turn ends."),
        topic("Revival", "revival", f"A doomed player who draws another queen {revival}."),
        topic(
            "End",
            "",
            "The game ends after the turn that leaves no queen in the pile.",
            "Those left share the win." if shared else "One player is left, and wins.",
        ),
    ]
