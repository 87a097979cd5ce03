"""The arguments that all runs and studies share, checked in one place."""

import dataclasses
import functools
import warnings
from typing import Any

from sim.common.errors import SimError
from sim.common.inputs import Attrs, read_count, read_seed, read_threads, true_or_false
from sim.common.text import counted
from sim.engine.tricks.scoring import Game, game_of
from sim.games.presets import read_rules, read_trick_rules
from sim.games.rules import Rules, TrickRules
from sim.measuring.query import Query, read_measures, read_query
from sim.players.search.chances import Standing
from sim.runs.dealers import Dealer, Repeats, read_given
from sim.runs.kinds import kind_of
from sim.runs.kinds.kind import RunKind
from sim.runs.kinds.matches import Totals, read_standing, read_totals
from sim.version import __version__

USUAL_DEALS = 1_000_000
_UNGROUPED = object()  # Only `measure` has a `per`.
_WHOLE_MATCHES = object()  # Only what plays one deal of a match has a `deals_played`.


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Setup:
    """What is to be played, how much of it, and where. It does not say by whom."""

    rules: Rules
    seed: int
    unit: str = "deals"  # Or "matches", or "plays": deals with every card recorded.
    dealer: Dealer | None = None  # None is the plain shuffle.
    totals: Totals = None
    standing: Standing | None = None  # The match that a single deal is part of.
    query: Query | None = None  # A user's measures.
    relative: bool = True  # Whether a score is judged against the table's mean.
    size: int | None = None  # The deals or matches asked for.
    threads: int | None = None
    scheduler: Any = None

    @functools.cached_property
    def kind(self) -> RunKind:
        return kind_of(self.rules, self.unit, self.totals, self.query)

    @functools.cached_property
    def game(self) -> Game:
        """Of a trick game."""
        assert isinstance(self.rules, TrickRules)
        return game_of(self.rules)

    @property
    def file_size(self) -> int | None:
        """How many deals there are, if they come from a file."""
        return None if self.dealer is None else self.dealer.size

    def count(self, usual: int = USUAL_DEALS) -> int:
        """How many to play: those asked for, else a file's deals, else the usual number."""
        count = self.size or self.file_size or usual
        if repeats := self.repeats(count):
            rows = f"{count:,} rows" if count == self.file_size else f"first {count:,} rows"
            warnings.warn(
                f"The file repeats deals: its {rows} hold only "
                f"{counted(repeats['distinct'], 'distinct deals')}. Every row is played, but "
                "intervals rest on the distinct deals.",
                stacklevel=3,
            )
        return count

    def repeats(self, count: int, first: int = 0) -> Repeats | None:
        """How these deals repeat each other, if any do."""
        return None if self.dealer is None else self.dealer.repeats(first, count)

    def attrs(self, count: int = 0, first: int = 0) -> Attrs:
        """What a result of these deals or matches records, as plain data."""
        attrs: Attrs = {
            "game": self.rules.game,
            "rules": self.rules.options(),
            "given": None if self.dealer is None else self.dealer.text(),
            "totals": None if self.totals is None else list(self.totals),
            "measures": [each.attrs() for each in self.kind.added],
            "seed": self.seed,
            "version": __version__,
        }
        if self.standing:
            attrs["totals"] = list(self.standing.totals)
            attrs["deals_played"] = self.standing.deals_played
        if repeats := self.repeats(count, first):
            attrs["repeats"] = repeats
        return attrs


def _check_they_go_together(unit: str, given: object, totals: object, relative: object) -> None:
    if unit != "matches":
        if totals is not None:
            raise SimError("totals are where a match starts, so they need matches, not deals.")
    elif given is not None:
        raise SimError("Cards can be given for single deals only. Leave out given, or matches.")
    elif relative:
        raise SimError("relative is for deals: a match is already won against the other seats.")


def read_setup(
    game: object,
    *,
    purpose: str | None = None,
    unit: str | None = None,
    deals: object = None,
    matches: object = None,
    rules: object = None,
    seed: object = None,
    given: object = None,
    totals: object = None,
    deals_played: object = _WHOLE_MATCHES,
    measures: object = None,
    per: object = _UNGROUPED,
    where: object = None,
    by: object = None,
    relative: object = None,
    threads: object = None,
    scheduler: object = None,
    **_own_arguments: object,
) -> Setup:
    """A public function starts with `read_setup(**locals())`, so that it can drop no argument.

    A `purpose`, such as "A comparison", says that it needs a trick game, and names it in the error.
    `unit` is needed only where `deals` and `matches` do not tell it.
    """
    if deals is not None and matches is not None:
        raise SimError("Give deals or matches, not both: a match decides how many deals it takes.")
    if threads is not None and scheduler is not None:
        raise SimError(
            "threads counts this machine's, and with a scheduler the cluster's workers play. "
            "Leave one of the two out."
        )
    unit = unit or ("deals" if matches is None else "matches")
    relative = None if relative is None else true_or_false(relative, "relative")
    one_deal = deals_played is not _WHOLE_MATCHES
    _check_they_go_together(unit, given, None if one_deal else totals, relative)
    if totals is not None and relative:
        raise SimError("relative is for points: with totals, the chance to win the match counts.")
    if purpose is None and (unit == "matches" or given is not None):
        purpose = "A match" if unit == "matches" else "Giving cards"
    found = read_trick_rules(game, rules, purpose=purpose) if purpose else read_rules(game, rules)

    dealer, start, standing = None, None, None
    if isinstance(found, TrickRules):
        dealer = None if given is None else read_given(given, found.shape)
        if one_deal:
            standing = read_standing(found, totals, deals_played)
        else:
            start = read_totals(totals, found.players)
    if per is _UNGROUPED:
        query = read_measures(found, measures)
    else:
        query = read_query(found, measures, per, where, by)
    kind = kind_of(found, unit, start, query)  # Refuses a match that has no ending, or is over.

    asked = deals if matches is None else matches
    size = None if asked is None else read_count(asked, kind.unit)
    if size and dealer and dealer.size and size > dealer.size:
        raise SimError(f"The file has {dealer.size:,} deals, so {size:,} cannot be played from it.")
    return Setup(
        rules=found,
        seed=read_seed(seed),
        unit=unit,
        dealer=dealer,
        totals=start,
        standing=standing,
        query=query,
        relative=(unit != "matches" and not standing) if relative is None else relative,
        size=size,
        threads=None if threads is None else read_threads(threads),
        scheduler=scheduler,
    )
