"""What one choice cost. It is worked out from the seat's view, so no hidden card can reach it."""

import functools
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from sim.common.inputs import Attrs
from sim.common.text import command_line
from sim.compiler.record import Array
from sim.engine.streams import keys_of
from sim.engine.tricks.history import plays_of
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import LineUp
from sim.engine.tricks.utility import Utility
from sim.games.cards import NAMES
from sim.games.in_words import changed_options
from sim.games.options import PASSES
from sim.players.learned.house import within_house
from sim.players.search.position import Position
from sim.players.search.rollouts import WORLDS_AT_ONCE, Rollouts, Rung, SuccessiveHalving, seated
from sim.runs.accumulator import sums_of
from sim.runs.runners import chunks_of
from sim.stats.estimates import Sums
from sim.strategies.backends.select import line_up
from sim.strategies.strategy import Strategy, command_text
from sim.strategies.view import View, moment_of

_RUNGS = Rung(32, 48), Rung(8, 12), Rung(1, 1)
_ROWS_OF_ADVICE = 15  # That the command shows unasked.


class Verdict(NamedTuple):
    best: int  # A mask.
    behind: float  # How far the choice made is expected to end behind it.
    se: float
    possible: float = 0.0  # The result to expect from a better choice. More is better.
    position: tuple[str, ...] = ()  # The arguments of `queensim advise` that give it.

    @property
    def left(self) -> float:
        """The result to expect from the choice made."""
        return self.possible - self.behind


def _known(view: View) -> list[str]:
    """All that the seat knows, as `queensim advise` is told it."""
    deal = moment_of(view).deal
    words = [str(view.hand), "--passing", PASSES[deal.passing]]
    if view.passing:
        return [*words, "--seat", str(view.seat)]
    seat, played = int(view.seat), " ".join(NAMES[card] for _, card in plays_of(deal, deal.step))
    passed, received = str(deal.passed[seat]), str(deal.received[seat])
    told = {"--passed": passed, "--received": received, "--played": played}
    return words + [word for pair in told.items() if pair[1] for word in pair]


class _BestChoice(SuccessiveHalving[int]):
    """The choice that was made is the first arm. It stays in to the end, and wins a tie."""

    def __init__(self, rollouts: Rollouts, chosen: int, first_world: int) -> None:
        super().__init__([chosen, *(c for c in rollouts.position.choices() if c != chosen)])
        self._rollouts, self._first_world = rollouts, first_world

    def play(self, first: int, count: int) -> Array:
        return self._rollouts.utilities(self.arms, self._first_world + first, count)

    def needs(self, rung: Rung) -> bool:
        return len(self.arms) > rung.survivors

    def survivors(self, most: int) -> Sequence[int]:
        totals = self.utilities.sum(axis=1, dtype=np.int64)
        return list({0, *np.argsort(-totals, kind="stable")[:most].tolist()})


@dataclass
class Judge:
    utility: Utility
    from_me: tuple[Strategy, ...]  # Who plays the seat's later cards, and then its opponents.
    worlds: int
    seed: int

    def __getstate__(self) -> Attrs:
        """Addresses of compiled code mean nothing in another process."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @functools.cached_property
    def _ready(self) -> dict[Game, LineUp]:
        return {}

    def players(self, game: Game) -> LineUp:
        if game not in self._ready:
            self._ready[game] = line_up(self.from_me, game)
        return self._ready[game]

    def verdict(self, view: View, chosen: int) -> Verdict:
        # Each position has its own worlds: errors are independent, and its place does not matter.
        known, position = _known(view), Position(view)
        seed = int.from_bytes(hashlib.sha256(repr((self.seed, known)).encode()).digest()[:6])
        seats, keys = seated(self.from_me, position.seat), tuple(keys_of(seed))
        rollouts = Rollouts(position, seats, keys, self.utility)
        rollouts.players = seated(self.players(position.game), position.seat)
        # The best is found in other worlds than those that price it, or its luck would count.
        halving = _BestChoice(rollouts, chosen, first_world=self.worlds)
        choices = len(halving.arms)
        best = halving.run(self.worlds, _RUNGS)[-1]
        if best == chosen:
            return Verdict(best, 0.0, 0.0)
        gaps, possible = Sums(), 0
        for first, count in chunks_of(self.worlds, WORLDS_AT_ONCE):
            of_best, of_chosen = rollouts.utilities([best, chosen], first, count).astype(np.int64)
            gaps += sums_of(of_best - of_chosen)
            possible += int(of_best.sum())
        every = ["--top", str(choices)] if choices > _ROWS_OF_ADVICE else []
        words = (*known, *every, "--worlds", str(self.worlds), "--seed", str(seed))
        se, divisor = math.sqrt(gaps.variance / gaps.n), self.utility.divisor
        return Verdict(best, gaps.mean / divisor, se / divisor, possible / gaps.n / divisor, words)

    def command(self, position: Sequence[str]) -> str:
        """It ranks the position's choices on the very worlds that priced the loss."""
        rules, (player, *others) = self.utility.rules, map(command_text, self.from_me)
        words = ["queensim", "advise", rules.game, *position]
        # Under other rules, the default for one pass may not be that for the whole cycle.
        default = "learned" if within_house(rules) else None
        words += ["--player", player] if player != default else []
        if set(others) != {default}:
            words += ["--opponents", *(others if len(set(others)) > 1 else others[:1])]
        for name, text in changed_options(rules).items():
            words += ["--rule", f"{name}={text}"] if name != "passing" else []
        return command_line(words if self.utility.relative else [*words, "--no-relative"])
