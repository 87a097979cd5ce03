"""`train`: learn a player for any trick game by playing it, and confirm it on fresh deals."""

import contextlib
import dataclasses
import multiprocessing
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from sim.common.errors import SimError
from sim.common.inputs import MOST_DEALS, Attrs, Count, Options, read_count, real_number
from sim.common.progress import progress
from sim.common.signals import tidy_on_signals
from sim.common.text import counted, in_letters
from sim.learning.actor import Actor, free_actor
from sim.learning.saving import Destination
from sim.learning.trainer import Trainer
from sim.players.built_ins import built_in_named
from sim.players.learned.net import Net
from sim.players.learned.player import learned, net_of, players_of
from sim.players.loading import read_strategy
from sim.runs.playing import open_runner
from sim.runs.runners import Runner
from sim.runs.setup import Setup, read_setup
from sim.stats.sequential import Stopping
from sim.strategies.backends.select import in_python
from sim.strategies.strategy import Strategy, code_of, settings_of
from sim.studies.compare import Comparison, Duel, sentence
from sim.studies.paired import seatings
from sim.studies.paired.design import whole_cycles
from sim.studies.paired.results import Result, with_attrs
from sim.studies.paired.seatings import Entrant

USUAL_MINUTES, MOST_MINUTES = 3, 100_000
_FIRST = 1 << MOST_DEALS.bit_length()  # Past any deal that a comparison can reach.
_FIRST_TESTED = _FIRST + MOST_DEALS  # And past any that a training can.
_FIRST_AGAINST_START = _FIRST_TESTED + MOST_DEALS
_MARKS = (1 / 64, 1 / 32, 1 / 16, *(eighths / 8 for eighths in range(1, 9)))  # For the history.
_BAR = 1000


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Training(Result):
    """`confirmation` has the trained player as `a`, and as `b` `expert` or the one it answers.

    `against_start` has the new net as `a`, and its start as `b`. Unless `a` won, the player is the
    start, unchanged.
    """

    strategy: Strategy  # Ready to be seated.
    confirmation: Comparison
    history: pd.DataFrame  # The same comparison, on fewer and other deals, as it learned.
    against_start: Comparison | None
    stopped: str  # "deals", "minutes" or "interrupted".
    attrs: Attrs
    _net: Net

    def save(self, path: str | Path) -> Path:
        """Write the player to an `.npz` file, and return the path, which then seats it.

        It replaces an older net, and refuses any other file. The player of an interrupted training
        replaces nothing: it gets a name such as `house-2.npz`, with a warning.
        """
        place = Destination(path)
        place.write(self._net)
        if reason := place.settle(interrupted=self.stopped == "interrupted"):
            warnings.warn(f"{reason} The player is saved as {place.saved}.", stacklevel=2)
        assert place.saved
        return place.saved

    def _answer(self) -> str:
        size = counted(self.attrs["deals"], "deals")
        after = f"{'Stopped after' if self.stopped == 'interrupted' else 'Trained on'} {size}"
        who = "the best response" if self.attrs["against"] else "the trained player"
        check = ""
        if self.against_start:
            gain = sentence(self.against_start, "the new net", "the start")
            check = f" {gain[0].upper()}{gain[1:]}"
        if self.attrs["kept_start"]:
            who, check = "the start", f"{check} So the start is kept, unchanged."
        found = sentence(self.confirmation, who, self.confirmation.b)
        if found.startswith("Undecided"):
            found = found[0].lower() + found[1:]
        return f"{after}.{check} On fresh deals, {found}"


def _read_start(start: object, opponent: Strategy | None, setup: Setup) -> Net | None:
    """A best response starts as the net that it answers, or as `learned`: it gets much further."""
    if start is None:
        found = opponent and (net_of(opponent, setup.game) or net_of(learned, setup.game))
        return found if found and found.rules.players == setup.game.seats else None
    player = read_strategy(start)
    if (found := net_of(player, setup.game)) is None:
        raise SimError(f"start must be learned, a trained player or its file, not {player}.")
    if settings_of(player) or not code_of(player).compiled:
        raise SimError(
            f"start takes only a net's weights, so the search or parameters of {player} would "
            "have no effect. Name the net alone."
        )
    if found.rules.players != setup.game.seats:
        seats, asked = in_letters(found.rules.players), in_letters(setup.game.seats)
        raise SimError(f"{player} plays at a table of {seats}, so it cannot start one for {asked}.")
    return found


class _TrainingLoop:
    """A training with its tests."""

    def __init__(self, runner: Runner, setup: Setup, opponent: Strategy | None) -> None:
        self._runner, self._setup, self._field = runner, setup, [opponent] if opponent else []
        self.rival = opponent or built_in_named("expert")
        self.rows: dict[int, list[float]] = {}

    def test(
        self, player: Strategy, deals: int, first: int = 0, rival: Strategy | None = None
    ) -> Comparison:
        duel = Duel(self._setup, player, rival or self.rival, self._field)
        return duel.play(self._runner, Stopping(deals), first)

    def seated(self, net: Net) -> Strategy:
        """Without the warning about other rules: a start is here to be tried under these."""
        return players_of(dataclasses.replace(net, rules=self._setup.game.rules, house=False))[0]

    def choose(self, net: Net, start: Net | None, most: int) -> tuple[Net, Comparison | None]:
        """The new net takes the place of its start only if it is clearly better."""
        if start is None:
            return net, None
        deals = self.size_of_test(max(net.training["deals"] // 8, 2000), most)
        found = self.test(self.seated(net), deals, _FIRST_AGAINST_START, self.seated(start))
        return net if found.verdict == "a" else start, found

    def size_of_test(self, deals: int, most: int) -> int:
        """In proportion to the training, so that testing stays a small part of the work."""
        least, most = (8, most // 50) if in_python([self.rival], self._setup.game) else (200, most)
        return whole_cycles(min(max(deals, least), most), self._setup.kind.cycle)

    def log_progress(self, trainer: Trainer, actor: Actor) -> None:
        actor.play_with(trainer.layers(), self._setup.game)
        found = self.test(
            actor.player, self.size_of_test(trainer.deals // 100, 4000), _FIRST_TESTED
        )
        figures = found.advantage, found.se, found.low, found.high
        self.rows[trainer.deals] = [*figures, trainer.entropy]

    def run(self, trainer: Trainer, actor: Actor, deals: int | None, minutes: float) -> None:
        done, shown, began = 0.0, 0, None
        with progress(_BAR, f"training in {self._setup.rules.game}") as advance:
            for mark in _MARKS:
                while done < mark:
                    trainer.step(self._runner, done)
                    began = began or time.monotonic()  # The first step's compiling does not count.
                    spent = (time.monotonic() - began) / 60
                    done = min(trainer.deals / deals if deals else spent / minutes, 1)
                    advance(int(_BAR * done) - shown)
                    shown = int(_BAR * done)
                if trainer.deals not in self.rows:
                    self.log_progress(trainer, actor)


def train(
    game: str,
    *,
    rules: Options = None,
    against: Entrant | None = None,
    start: Entrant | None = None,
    minutes: float | str | None = None,
    deals: Count | None = None,
    confirm: Count | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Training:
    """Train a small neural net to play a trick game under these rules.

    - `game`: the name of a trick game, such as "hearts".
    - `minutes`, `deals`: how long to train, by one or the other. The default is three minutes. Only
      `deals` repeats a training exactly.
    - `against`: learn to beat a table of this strategy from one seat, which shows how exploitable
      it is. Without it, the net learns by playing itself.
    - `start`: a trained player to go on from. It is returned unchanged, unless the new net is
      clearly better on fresh deals. The result's `against_start` is that comparison.
    - `confirm`: the fresh deals on which the result meets `expert`, or `against`.
    - `rules`, `seed`, `threads`: as in `simulate`.

    The result has the trained `strategy`, its `confirmation`, and `save(path)`, which writes it to
    a file. Its frame `history` is indexed by the deals played. Ctrl-C or SIGTERM ends the training
    early, and returns the player so far.

    >>> result = sim.train("hearts", deals=256, confirm=200, seed=1)
    >>> result.stopped
    'deals'
    """
    arguments = dict(locals())
    # A pool ends its workers with SIGTERM, and would wait for ever for one that carried on.
    in_worker = multiprocessing.parent_process() is not None
    with contextlib.nullcontext() if in_worker else tidy_on_signals():
        return run_training(**arguments)


def run_training(
    game: str,
    *,
    against: Entrant | None = None,
    start: Entrant | None = None,
    minutes: float | str | None = None,
    confirm: Count | None = None,
    keep: Callable[[Net], None] = lambda net: None,
    **shared: Any,
) -> Training:
    """`keep` gets the net as soon as it has stopped learning, for whatever reason.

    It then gets the start instead, if that turns out to be the one to keep.
    """
    setup = read_setup(game, purpose="Training", **shared)
    size = setup.size
    if minutes is not None and size is not None:
        raise SimError("Give minutes or deals, not both. Only deals repeat a training exactly.")
    length = real_number(
        USUAL_MINUTES if minutes is None else minutes, "minutes", 1e-4, MOST_MINUTES
    )
    asked = None if confirm is None else read_count(confirm, "confirm")
    opponent = None if against is None else read_strategy(against)
    first = _read_start(start, opponent, setup)

    with open_runner(setup) as runner, free_actor() as actor:
        loop = _TrainingLoop(runner, setup, opponent)
        trainer = Trainer({setup: actor}, _FIRST, opponent, first)
        recipe: Attrs = {"seed": setup.seed, "against": opponent and "".join(str(opponent))}
        recipe["start"], stopped = first and first.digest, "deals" if size else "minutes"
        if first:
            recipe["earlier_deals"] = trainer.earlier_deals

        def kept_net() -> Net:
            net = Net(setup.game.rules, trainer.layers(), recipe | {"deals": trainer.deals})
            keep(net)
            return net

        try:
            try:
                loop.run(trainer, actor, size, length)
            finally:  # An opponent's fault must not cost the player so far either.
                if trainer.deals:
                    net = kept_net()
            net, against_start = loop.choose(net, first, 100_000)
            keep(net)
            count = asked or loop.size_of_test(trainer.deals // 4, 20_000)
            confirmation = loop.test(loop.seated(net), count)
        except KeyboardInterrupt:
            if not trainer.deals:
                raise
            net = kept_net()  # The signal may have come while it was being kept.
            so_far = counted(trainer.deals, "deals")
            warnings.warn(f"Stopped after {so_far}, with the player so far.", stacklevel=3)
            stopped, brief = "interrupted", loop.size_of_test(trainer.deals // 100, 2000)
            if trainer.deals not in loop.rows:
                loop.log_progress(trainer, actor)
            net, against_start = loop.choose(net, first, 20_000)
            keep(net)
            confirmation = loop.test(loop.seated(net), min(asked or brief, brief))

    player = players_of(net)[0]
    field = [opponent] if opponent else []
    attrs = seatings.study_attrs(setup, [player, loop.rival], field, trainer.deals)
    attrs |= recipe | {"kept_start": net is first}
    columns = ["advantage", "se", "low", "high", "entropy"]
    history = pd.DataFrame(list(loop.rows.values()), pd.Index(loop.rows, name="deals"), columns)
    history = with_attrs(history, attrs)
    return Training(player, confirmation, history, against_start, stopped, attrs, net)
