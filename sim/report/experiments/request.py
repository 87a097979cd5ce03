"""What one chart of an experiment asks for, and the runs that answer it."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pandas import DataFrame

from sim.charts.sources import CROSS_CHECK
from sim.engine.cards import by_suit
from sim.games.cards import SUITS
from sim.games.in_words import changed_options
from sim.games.pile import FindQueenRules, decks_for
from sim.games.presets import read_rules
from sim.games.rules import Rules, TrickRules
from sim.players.loading import read_seats, read_strategy
from sim.runs.job import or_default
from sim.runs.simulate import simulate
from sim.strategies.strategy import Strategy

Seating = tuple[Strategy, ...]
TABLE_KEYS = "seats", "players", "revivals"  # They say what is played, and the rest what is asked.
_MOST_KEPT = 10_000_000  # Deals, of about 70 bytes each.
_CHECKED_PART, _FEWEST_CHECKED = 10, 1000


@functools.cache
def default_for(rules: TrickRules) -> Strategy:
    """Who plays where an experiment names nobody: whoever `simulate` would seat."""
    return read_strategy(or_default(None, rules))


def _dealt(suit: int) -> Callable[[Any], Any]:
    return lambda seat: by_suit(seat.dealt)[suit]


# Each is a suit of a hand, with a bit for each rank.
_HANDS = {f"dealt{suit}": _dealt(at) for at, suit in enumerate(SUITS)}
_HANDS["spades"] = lambda seat: by_suit(seat.hand)[SUITS.index("S")]


class Played:
    """An experiment's runs of deals. Each is played once, and every chart counts in it."""

    def __init__(self) -> None:
        self.hands = False  # Whether some chart needs the cards that each seat held.
        self._frames: dict[Any, DataFrame] = {}

    def frame(self, request: "Request", rules: Rules, seats: Seating | None) -> DataFrame:
        if (frame := self._frames.get(key := (rules, str(seats), request.deals))) is None:
            measures = _HANDS if self.hands and seats else None
            frame = request.call(simulate, rules, seats=seats, measures=measures)
            hands = frame.filter(regex=r"^(dealt.|spades)_\d").columns
            frame = frame.astype(dict.fromkeys(hands, "int16")).copy()  # It frees the wide arrays.
            if sum(map(len, self._frames.values())) + len(frame) <= _MOST_KEPT:
                self._frames[key] = frame
        return frame.copy(deep=False)


@dataclass(frozen=True)
class Request:
    rule_sets: Sequence[Rules]
    deals: int
    unit: str  # What `deals` counts: "deals" or "matches".
    seed: int
    threads: int
    played: Played
    strategies: Sequence[Strategy]  # Without any, the default plays.
    checks: Sequence[Strategy]  # They play too, to show whether a finding depends on the players.
    options: Mapping[str, Any]  # The keys of its kind.

    @property
    def asked(self) -> dict[str, Any]:
        return {key: value for key, value in self.options.items() if key not in TABLE_KEYS}

    def players_of(self, rules: TrickRules) -> Sequence[Strategy]:
        return self.strategies or [default_for(rules)]

    def cases(self) -> Iterator[tuple[Any, Seating | None]]:
        """The rules and the seats of each run."""
        sizes, seats = self.options.get("players", ()), self.options.get("seats")
        for rules in self.rule_sets:
            if isinstance(rules, FindQueenRules):
                for revival in self.options.get("revivals", [rules.revival]):
                    for players in sizes or [rules.players]:
                        changed = rules.options() | {"players": players, "revival": revival}
                        if "decks" not in rules.model_fields_set:
                            changed["decks"] = decks_for(players)
                        yield read_rules(rules.game, changed), None
                continue
            sized = ({**changed_options(rules), "players": size} for size in sizes)
            for each in [read_rules(rules.game, options) for options in sized] or [rules]:
                assert isinstance(each, TrickRules)
                for table in [seats] if seats else self.players_of(each):
                    yield each, read_seats(table, each.players)

    def call(self, function: Callable[..., Any], rules: Rules, *more: Any, **options: Any) -> Any:
        """One of the public functions, under these rules."""
        common = {"rules": changed_options(rules), "seed": self.seed, "threads": self.threads}
        return function(rules.game, *more, **common, **{self.unit: self.deals}, **options)

    def each(self, play: Callable[["Request", Any, Any], Any]) -> Iterator[Any]:
        """The frame of each run in turn, and then those of the smaller cross-checks."""
        drawn = [(rules, str(seats)) for rules, seats in self.cases()]
        yield from (play(self, *case) for case in self.cases())
        fewer = max(self.deals // _CHECKED_PART, min(self.deals, _FEWEST_CHECKED))
        check = replace(self, deals=fewer, strategies=self.checks)
        for rules, seats in check.cases() if self.checks else ():
            if (rules, str(seats)) not in drawn:
                frame = play(check, rules, seats)
                frame.attrs[CROSS_CHECK] = True
                yield frame

    def frames(self) -> Iterator[DataFrame]:
        """The runs that all charts of deals share."""
        return self.each(self.played.frame)

    def of(self, function: Callable[..., Any], **options: Any) -> Iterator[DataFrame]:
        """Runs of one of the public functions, for this chart alone."""
        return self.each(
            lambda own, rules, seats: own.call(function, rules, seats=seats, **options)
        )
