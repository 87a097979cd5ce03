"""`Table`: one deal, a card at a time."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

from sim.common.errors import SimError
from sim.common.inputs import Options, read_seed, whole_number
from sim.engine.cards import NO_CARDS, Cards, count, from_mask, to_mask
from sim.engine.streams import keys_of
from sim.engine.tricks.history import plays_of
from sim.engine.tricks.scoring import game_of, points_so_far
from sim.games.cards import NAMES, mask_of, names_in
from sim.games.deal_files import pasted_deal
from sim.games.notation import by_seat, read_card, read_cards, read_hands
from sim.games.presets import read_trick_rules
from sim.players.loading import read_strategy
from sim.runs.job import or_default
from sim.stepwise import stepping
from sim.stepwise.stepping import card_of, pass_of
from sim.strategies.strategy import Strategy

Hand = str | Sequence[str]


@dataclass(frozen=True)
class SeatView:
    """What one seat may know. Cards are text, in pack order unless they were played."""

    seat: int
    phase: str
    hand: list[str]
    legal: list[str]  # Empty unless this seat is to play.
    trick: list[tuple[int, str]]  # (seat, card), in order of play.
    history: list[tuple[int, str]]  # Every card so far, this trick's included.
    passing: str
    passed: list[str]
    received: list[str]
    scores: list[int]


def _names(cards: Cards) -> list[str]:
    return names_in(to_mask(cards))


class Table:
    """One deal that you step through a card at a time, under the same rules code as a run.

    - `game`: the name of a trick game, such as "hearts".
    - `hands`: the hand that each seat is dealt.
    - `rules`: changes to the game's options. The deal has the first pass of the cycle.

    A call that raises `SimError` leaves the table as it was.

    >>> hands = ["AQ2.KT9.8765.432", "KJ3.AQJ.432.8765", "T987.876.AKQ.JT9", "654.5432.JT9.AKQ"]
    >>> table = sim.Table("hearts", hands, rules={"passing": "none"})
    >>> table.play("2C")
    >>> table.to_move, table.legal(), table.suggest("lowest")
    (1, ['5C', '6C', '7C', '8C'], '5C')
    """

    def __init__(self, game: str, hands: Sequence[Hand], *, rules: Options = None) -> None:
        self._game = game_of(read_trick_rules(game, rules, purpose="A table"))
        shape = self._game.shape
        self._deal = stepping.open_deal(
            self._game, map(from_mask, read_hands(pasted_deal(hands, shape), shape))
        )
        self._passing = bool(self._deal.pass_offset)
        if not self._passing:
            stepping.exchange(self._deal, self._game, [NO_CARDS] * self._game.seats)

    def __repr__(self) -> str:
        played = f", {self._deal.step} cards played" if self.phase == "play" else ""
        return f"<Table of {self._game.rules.game}: {self.phase}{played}>"

    def __deepcopy__(self, _: object) -> "Table":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _deal=copy.deepcopy(self._deal))
        return twin

    def __copy__(self) -> "Table":
        return copy.deepcopy(self)

    @property
    def phase(self) -> str:
        """One of "pass", "play" and "over"."""
        return (
            "pass"
            if self._passing
            else "play"
            if self._deal.step < self._game.shape.plies
            else "over"
        )

    def _require(self, phase: str) -> None:
        if self.phase != phase:
            raise SimError(
                {
                    "pass": "The pass comes first: call exchange() with all the passes.",
                    "play": "There is no pass to make: this deal has none, or it has been made.",
                    "over": "The deal is over.",
                }[self.phase]
            )

    @property
    def to_move(self) -> int | None:
        """The seat to play, or None once the deal is over."""
        if self.phase == "over":
            return None
        self._require("play")
        return int(self._deal.leader + self._deal.step) % self._game.seats

    def _hand(self, seat: int) -> Cards:
        return self._deal.hands[(seat - int(self._deal.leader)) % self._game.seats]

    def view(self, seat: int) -> SeatView:
        """What that seat may know."""
        seat, deal = whole_number(seat, "seat", 0, self._game.seats - 1), self._deal
        history = [(by, NAMES[card]) for by, card in plays_of(deal, deal.step)]
        return SeatView(
            seat=seat,
            phase=self.phase,
            hand=_names(self._hand(seat)),
            legal=self.legal() if self.phase == "play" and self.to_move == seat else [],
            trick=history[len(history) - len(history) % self._game.seats :],
            history=history,
            passing=self._game.rules.pass_of(0),
            passed=_names(deal.passed[seat]),
            received=_names(deal.received[seat]),
            scores=self.scores(),
        )

    def suggest_pass(
        self, seat: int, strategy: Strategy | str | None = None, seed: int = 0
    ) -> list[str]:
        """The cards that this strategy passes from that seat."""
        self._require("pass")
        seat = whole_number(seat, "seat", 0, self._game.seats - 1)
        player = read_strategy(or_default(strategy, self._game.rules))
        return _names(pass_of(player, seat, self._deal, self._game, keys_of(read_seed(seed))))

    def _read_pass(self, seat: int, cards: Hand) -> Cards:
        chosen, wanted = from_mask(mask_of(read_cards(cards))), self._game.rules.pass_cards
        if missing := chosen - self._hand(seat):
            raise SimError(f"Seat {seat} cannot pass {missing}: it holds {self._hand(seat)}.")
        if count(chosen) != wanted:
            raise SimError(f"Seat {seat} must pass {wanted} cards, not {count(chosen)} ({chosen}).")
        return chosen

    def exchange(self, passes: Sequence[Hand]) -> None:
        """Make all the passes, listed by seat."""
        self._require("pass")
        given = by_seat(passes, "passes", self._game.seats)
        chosen = [self._read_pass(seat, cards) for seat, cards in enumerate(given)]
        stepping.exchange(self._deal, self._game, chosen)
        self._passing = False

    def legal(self) -> list[str]:
        """The cards that the seat to move may play; none once the deal is over."""
        return [] if self.to_move is None else _names(self._deal.legal)

    def suggest(self, strategy: Strategy | str | None = None, seed: int = 0) -> str:
        """The card that this strategy plays here. The table does not change."""
        self._require("play")
        player = read_strategy(or_default(strategy, self._game.rules))
        keys = keys_of(read_seed(seed))
        return str(card_of(player, self._deal, self._game, keys))

    def play(self, card: str) -> None:
        """Play a card for the seat to move."""
        self._require("play")
        chosen, seat = from_mask(1 << read_card(card)), self.to_move or 0
        if chosen not in self._deal.legal:
            cause = "may not play" if chosen in self._hand(seat) else "does not hold"
            raise SimError(f"Seat {seat} {cause} {chosen}. Its legal cards are {self._deal.legal}.")
        stepping.play(self._deal, self._game, chosen)

    def scores(self) -> list[int]:
        """The scores; until the deal is over, the points so far."""
        over = self.phase == "over"
        return list(map(int, self._deal.scores if over else points_so_far(self._deal, self._game)))
