"""What a record calls its seats: numbers from 0 or from 1, compass points, or players' names."""

import contextlib
import re
from collections.abc import Sequence

from sim.common.errors import SimError, fold, shown
from sim.common.inputs import whole_number
from sim.common.text import counted, in_letters
from sim.games.cards import MOST_SEATS, USUAL
from sim.games.deal_files.deal import COMPASS

_COMPASS = {
    name: seat
    for seat, word in enumerate(("north", "east", "south", "west"))
    for name in (word, COMPASS[seat].lower())
}


def _number(typed: object) -> int | None:
    """Of "2", or of "seat 2". A larger number than any seat has is a player's name."""
    with contextlib.suppress(SimError):
        bare = re.sub(r"(?i)^\s*(seat|player)", "", str(typed))
        return whole_number(bare, "seat", 0, MOST_SEATS)
    return None


class Seats:
    """Reads the seats of one record. A name is read as a player's number, until `seated`."""

    def __init__(self, first_trick: Sequence[object], typed: set[str], count: int) -> None:
        self._count = count
        self._compass = _COMPASS if count == USUAL.seats else {}
        # The first trick decides, so that a slip further down is refused with its line.
        first = [fold(str(each)) for each in first_trick if _number(each) is None]
        self.named = any(each not in self._compass for each in first if each)
        numbers = set(map(_number, typed))
        self._lowest = 1 if count in numbers and 0 not in numbers else 0
        self._players: dict[str, int] = {}
        self._names: list[str] = []
        self._first_seats: dict[int, int] = {}
        self.labels: tuple[str, ...] = ()  # By seat, where they are not our own numbers.
        if self._lowest:
            self.labels = tuple(str(seat + 1) for seat in range(count))
        elif first and self._compass:
            self.labels = tuple(COMPASS)

    def read(self, typed: object, column: str) -> int:
        name = fold(str(typed))
        if self.named:
            if name not in self._players:
                self._players[name] = len(self._names)
                self._names.append(" ".join(str(typed).split()))
            return self._players[name]
        if name in self._compass:
            return self._compass[name]
        seats, number = range(self._lowest, self._lowest + self._count), _number(typed)
        if number is None or number not in seats:
            hint = "" if number is None else " The rule players sets how many seats there are."
            raise SimError(
                f"{column} must be a whole number from {seats[0]} to {seats[-1]}"
                f"{', or N, E, S or W' * bool(self._compass)}, not {shown(typed)}.{hint}"
            )
        return seats.index(number)

    def names(self, players: Sequence[int]) -> tuple[str, ...]:
        return tuple(self._names[player] for player in players)

    def seated(self, players: Sequence[int]) -> list[int]:
        """A deal's players by seat, from their order of play. The earliest named keeps its seat."""
        if len(players) != self._count:
            raise SimError(
                f"It names {counted(len(players), 'players')} ({', '.join(self.names(players))}), "
                f"and the rules have {in_letters(self._count)}. Check the spelling, or set the "
                "rule players."
            )
        place = players.index(min(players))
        turn = place - self._first_seats.get(min(players), place)
        by_seat = [*players[turn:], *players[:turn]]
        for seat, player in enumerate(by_seat):
            self._first_seats.setdefault(player, seat)
        return by_seat
