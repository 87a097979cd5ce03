"""What one choice cost. It is worked out from the seat's view, so no hidden card can reach it."""

import functools
import hashlib
import math
from collections.abc import Iterator, Sequence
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
from sim.games.cards import NAMES
from sim.games.in_words import changed_options
from sim.games.options import PASSES
from sim.players.built_ins import DEFAULT
from sim.players.search.rollouts import Position
from sim.runs.runners import chunks_of
from sim.stats.estimates import Sums
from sim.strategies.backends.select import line_up
from sim.strategies.strategy import Strategy, command_text
from sim.strategies.view import View, moment_of
from sim.studies.advise import Question, Worth, seated

# Each stage of the search: the share of the worlds used by its end, and how many choices go on.
_STAGES = (32, 48), (8, 12), (1, 1)
_FEWEST_WORLDS = 16  # On which a choice is dropped.
_BATCH = 4096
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


@dataclass
class Judge:
    worth: Worth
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

    def _gains(
        self, asked: Question, choices: list[int], first: int, count: int
    ) -> Iterator[Array]:
        """By choice and world, a batch of worlds at a time. More is better."""
        for chunk in chunks_of(count, _BATCH, first):
            worth = self.worth.of(asked.results(choices, *chunk), asked.position.seat)
            yield worth.astype(np.int64) * self.worth.rules.sign

    def _best(self, asked: Question, chosen: int) -> int:
        """On the worlds after those that price it. The choice made stays in, and wins a tie."""
        runners = [chosen, *(each for each in asked.choices if each != chosen)]
        totals, done = np.zeros(len(runners), np.int64), 0
        for share, most in _STAGES:
            end = max(self.worlds // share, min(self.worlds, _FEWEST_WORLDS))
            if len(runners) > most:
                for gains in self._gains(asked, runners, self.worlds + done, end - done):
                    totals += gains.sum(axis=1)
                ranked = np.argsort(-totals, kind="stable")[:most].tolist()
                best, kept = runners[ranked[0]], sorted({0, *ranked})
                runners, totals, done = [runners[at] for at in kept], totals[kept], end
        return best

    def verdict(self, view: View, chosen: int) -> Verdict:
        # Each position has its own worlds: errors are independent, and its place does not matter.
        known = _known(view)
        seed = int.from_bytes(hashlib.sha256(repr((self.seed, known)).encode()).digest()[:6])
        position = Position(view)
        seat, keys = position.seat, tuple(keys_of(seed))
        asked = Question(position, seated(self.from_me, seat), keys, self.worth)
        asked.players = seated(self.players(position.game), seat)
        every = ["--top", str(len(asked.choices))] if len(asked.choices) > _ROWS_OF_ADVICE else []
        words = (*known, *every, "--worlds", str(self.worlds), "--seed", str(seed))
        if (best := self._best(asked, chosen)) == chosen:
            return Verdict(best, 0.0, 0.0)
        sums, possible = Sums(), 0
        for better, made in self._gains(asked, [best, chosen], 0, self.worlds):
            gap = better - made
            sums += Sums(len(gap), int(gap.sum()), int(gap @ gap))
            possible += int(better.sum())
        se, divisor = math.sqrt(sums.variance / sums.n), self.worth.divisor
        return Verdict(best, sums.mean / divisor, se / divisor, possible / sums.n / divisor, words)

    def command(self, position: Sequence[str]) -> str:
        """It ranks the position's choices on the very worlds that priced the loss."""
        rules, (player, *others) = self.worth.rules, map(command_text, self.from_me)
        words = ["queensim", "advise", rules.game, *position]
        words += ["--player", player] if player != DEFAULT else []
        if set(others) != {DEFAULT}:
            words += ["--opponents", *(others if len(set(others)) > 1 else others[:1])]
        for name, text in changed_options(rules).items():
            words += ["--rule", f"{name}={text}"] if name != "passing" else []
        return command_line(words if self.worth.relative else [*words, "--no-relative"])
