"""What one chart of an experiment asks for, and the runs that answer it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sim.engine.tricks.scoring import game_of
from sim.games.in_words import changed_options
from sim.games.pile import FindQueenRules, decks_for
from sim.games.presets import read_rules
from sim.games.rules import Rules, TrickRules
from sim.measuring.query import Named
from sim.players.loading import read_seats
from sim.strategies.backends.select import speeds_of
from sim.strategies.strategy import Strategy, code_of

Seating = tuple[Strategy, ...]


@dataclass(frozen=True)
class Request:
    """The fields from `strategies` on are the keys that only some kinds of chart take."""

    rule_sets: Sequence[Rules]
    deals: int
    seed: int
    threads: int
    strategies: Sequence[Strategy]
    seats: Seating | None = None
    field: Sequence[Strategy] | None = None
    players: Sequence[int] = ()
    revivals: Sequence[str] = ()
    by: Named | None = None
    without_moons: bool = True
    measure: Named | None = None
    per: str = "deal"
    where: str | None = None
    during: str | None = None
    when: str | None = None
    choose: str | None = None
    instead: str | None = None
    measures: Named | None = None
    seat: int | None = None
    relative: bool | None = None
    totals: Sequence[int] | None = None
    deals_played: int | None = None
    vary: Mapping[str, Any] | None = None
    unit: str = "deals"  # What a sweep's `deals` counts.

    @property
    def seatings(self) -> list[Seating]:
        return [self.seats] if self.seats else [(player,) for player in self.strategies]

    def cases(self) -> Iterator[tuple[Any, Seating | None]]:
        """The rules and the seats of each run."""
        for rules in self.rule_sets:
            if isinstance(rules, TrickRules):
                sized = ({**changed_options(rules), "players": size} for size in self.players)
                for each in [read_rules(rules.game, options) for options in sized] or [rules]:
                    assert isinstance(each, TrickRules)
                    yield from ((each, read_seats(table, each.players)) for table in self.seatings)
                continue
            assert isinstance(rules, FindQueenRules)
            for revival in self.revivals or [rules.revival]:
                for players in self.players or [rules.players]:
                    changed = rules.options() | {"players": players, "revival": revival}
                    if "decks" not in rules.model_fields_set:
                        changed["decks"] = decks_for(players)
                    yield read_rules(rules.game, changed), None

    def compile(self) -> None:
        """Refuse now a user's strategy that cannot be compiled."""
        players = [*(self.seats or self.strategies), *(self.field or ())]
        for rules in self.rule_sets:
            for player in players:
                if isinstance(rules, TrickRules) and not code_of(player).built_in:
                    speeds_of(player, game_of(rules))

    def call(self, function: Callable[..., Any], rules: Rules, *more: Any, **options: Any) -> Any:
        """One of the public functions, under these rules."""
        common = {"rules": changed_options(rules), "seed": self.seed, "threads": self.threads}
        return function(rules.game, *more, **common, **options)

    def each(self, function: Callable[..., Any]) -> Iterator[Any]:
        """The result of each run in turn, so that only one need be in memory."""
        for rules, seats in self.cases():
            yield self.call(function, rules, self.deals, seats=seats)
