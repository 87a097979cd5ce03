"""What users' Python keeps while it plays: its bots' instances, and seeded random generators."""

import contextvars
import random
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from sim.compiler.record import LANES, Array
from sim.compiler.stages import DONE
from sim.engine.streams import PLAYERS_KEY
from sim.engine.tricks.state import Deal

current: contextvars.ContextVar["Sitting | None"] = contextvars.ContextVar("sitting", default=None)
_IDENTITY = slice(Deal.number.row, Deal.round.row + 1)


def identity_of(deal: Deal) -> tuple[int, ...]:
    """What tells a deal from the others of its run."""
    return tuple(deal.cells[_IDENTITY])


class Sitting:
    """Deals that are played inside `with`, which leaves `random` and `np.random` as it found them.

    If each deal is played `whole` and alone, the generators are seeded once for it. Otherwise
    anything may happen between two of its turns, so they are seeded for each turn.
    """

    def __init__(self, *, whole: bool = False) -> None:
        self._whole = whole
        self.instances: dict[Hashable, Any] = {}
        self._seeded_for: tuple[int, ...] | None = None
        self._found: tuple[Any, Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy makes its own instances, and takes them through their earlier turns."""
        return Sitting, ()

    def __enter__(self) -> "Sitting":
        self._outer = current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        current.reset(self._outer)
        if self._found:
            random.setstate(self._found[0])
            np.random.set_state(self._found[1])
        self._found = self._seeded_for = None

    def attend(self, deal: Deal) -> None:
        """A user's function is about to choose in this deal."""
        moment = identity_of(deal) if self._whole else (*identity_of(deal), deal.step)
        if moment == self._seeded_for:
            return
        self._seeded_for = moment
        self._found = self._found or (random.getstate(), np.random.get_state(legacy=False))
        if self._whole:
            self.instances.clear()
        words = [*deal.constants[PLAYERS_KEY:], *moment]
        random.seed(sum(word << (32 * at) for at, word in enumerate(words)))
        # Both are Mersenne Twisters, so the same words would give them the same numbers.
        np.random.seed([random.getrandbits(32), random.getrandbits(32)])

    def attend_batch(self, block: Array, lane: int, step: int, keys: list[int]) -> None:
        """A batch function is about to choose. Its first row's deal stands for them all."""
        deal = Deal(block[lane // LANES, : _IDENTITY.stop, lane % LANES].view("u2").tolist(), keys)
        deal.step = step
        self.attend(deal)

    def start_anew(self) -> None:
        """The next choice is in a new deal, even if that has the same number."""
        self._seeded_for = None


def one_by_one(play: Callable[[int], int], count: int) -> int:
    """Call a driver for each of `count` rollouts. Gives its outcome."""
    with Sitting(whole=True) as sitting:
        for at in range(count):
            sitting.start_anew()
            if (outcome := play(at)) != DONE:
                return outcome
    return DONE
