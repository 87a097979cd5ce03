"""Dealers other than the plain shuffle: deals that fit conditions, and deals from a file."""

import functools
import hashlib
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias, TypedDict

import numpy as np

from sim.common.errors import SimError
from sim.common.inputs import Attrs
from sim.compiler.record import Array
from sim.engine.barring import Mixture
from sim.games.cards import USUAL, Shape
from sim.games.conditions import Conditions, read_conditions
from sim.games.deal_files import pasted_deal, read_deal_file

Given: TypeAlias = str | os.PathLike[str] | Sequence[str] | Mapping[int, str | Sequence[str]] | None


class Repeats(TypedDict):
    """`attrs["repeats"]`, which a result has if some of its rows were the same deal."""

    distinct: int
    copies: float  # How often a row's deal was played, averaged over the rows.


def copies_in(attrs: Attrs) -> float:
    """How many of a result's rows count as one observation."""
    return attrs["repeats"]["copies"] if "repeats" in attrs else 1


def copies_among(attrs: Attrs, rows: int, of: int) -> float:
    """The same for some of its rows. They may be those of its most repeated deals."""
    copies = copies_in(attrs)
    if copies == 1 or rows >= of:
        return copies
    distinct = attrs["repeats"]["distinct"]
    # Samuelson's inequality: none of n values lies over √(n − 1) deviations from their mean.
    mean = of / distinct
    variance = max(copies * mean - mean**2, 0)
    most_repeated = mean + math.sqrt((distinct - 1) * variance)
    # At worst, every repeat of the whole falls among these rows.
    return max(min(most_repeated, 1 + (copies - 1) * of / rows), copies)


class Dealer(Protocol):
    """A source of hands other than the plain shuffle."""

    @property
    def size(self) -> int | None:
        """How many deals it has, if they can run out."""

    def hands(self, keys: Sequence[int], first: int, count: int) -> Array:
        """The masks of the hands for each of these deal numbers."""

    def repeats(self, first: int, count: int) -> Repeats | None:
        """How these deal numbers repeat each other, unless they are independent."""

    def text(self) -> str:
        """What identifies it in `attrs`."""

    def arguments(self) -> list[str]:
        """The command-line words that give it."""


sampler_of = functools.lru_cache(maxsize=4)(Mixture)


@dataclass(frozen=True)
class Constrained:
    conditions: Conditions
    size = None

    def hands(self, keys: Sequence[int], first: int, count: int) -> Array:
        return sampler_of(self.conditions).hands(keys, first, count)

    def repeats(self, first: int, count: int) -> None:
        return None

    def text(self) -> str:
        return "; ".join(self.conditions.texts())

    def arguments(self) -> list[str]:
        return ["--given", self.text()]


class FromFile:
    def __init__(self, path: Path, shape: Shape) -> None:
        self._path = path
        self._hands = np.array(read_deal_file(path, shape), "<i8")
        self.size: int | None = len(self._hands)

    def hands(self, keys: Sequence[int], first: int, count: int) -> Array:
        assert first + count <= len(self._hands)
        return self._hands[first : first + count].astype(np.int64)

    @functools.cached_property
    def _boards(self) -> Array:
        """For each row, a number that it shares with the rows of the same deal."""
        whole_rows = self._hands.view(f"V{self._hands[0].nbytes}").ravel()
        return np.unique(whole_rows, return_inverse=True)[1]

    @functools.cached_property
    def repeated_boards(self) -> Array:
        """For each row, the number of its deal if the file lists that more than once, else −1."""
        return np.where(np.bincount(self._boards)[self._boards] > 1, self._boards, -1)

    def repeats(self, first: int, count: int) -> Repeats | None:
        times = np.bincount(self._boards[first : first + count])
        if times.max(initial=0) < 2:
            return None
        copies = int(times @ times) / int(times.sum())
        return {"distinct": int(np.count_nonzero(times)), "copies": copies}

    def text(self) -> str:
        """By its deals, so that a file may be renamed but not changed."""
        return f"a file of {self.size} deals ({hashlib.sha256(self._hands.data).hexdigest()[:16]})"

    def arguments(self) -> list[str]:
        return ["--deal-file", str(self._path)]


def read_given(given: object, shape: Shape = USUAL) -> Constrained | FromFile:
    """The dealer for a user's `given`: a path, or conditions."""
    if isinstance(given, Constrained | FromFile):
        return given
    given = pasted_deal(given, shape)
    named = isinstance(given, str) and not re.match(r"\s*(seat\s*)?\d+\s*:", given, re.IGNORECASE)
    if isinstance(given, os.PathLike) or (named and re.search(r"\.\w{1,4}$", str(given))):
        return FromFile(
            Path(os.fspath(given) if isinstance(given, os.PathLike) else str(given)).expanduser(),
            shape,
        )
    conditions = read_conditions(given, shape)
    if conditions.barred and not sampler_of(conditions).ways:
        raise SimError(
            "No deal fits: without the cards that ! keeps out, some hand cannot be filled, or some "
            "card has nowhere to go."
        )
    return Constrained(conditions)
