"""Random numbers, as a pure function of (seed, deal, purpose, index).

The generator is Philox4x32-10: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
as 1, 2, 3" (SC11). `docs/reference/randomness.md` gives the counter's layout and each draw's bias.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, Self

from sim.compiler.graph import Value, assume
from sim.compiler.record import FULL_ROW, Lasts, Record, Seen, Several, Whole
from sim.games.cards import MOST_SEATS

EVERY_SEAT = 2**MOST_SEATS - 1
MEASURE_ROWS = 256  # In each kind of record, for all the measures of a run.
WORD = 0xFFFF_FFFF
HALF = 0xFFFF

# Purposes. Each has its own counters, so using more of one never moves another.
DEALING, DECISIONS, DITHER, MORE_DECISIONS, MISTAKES, DRAWS, SAMPLING, CASES = range(8)
# Strategies get another key than the cards, so nothing that they hold can reveal a hand.
CARDS_KEY, PLAYERS_KEY = 0, 2
KEY_WORDS = 4


def keys_of(seed: int) -> list[int]:
    """Two 64-bit keys, as four words. Hashing makes neighbouring seeds unrelated."""
    digest = hashlib.sha256(f"queensim {seed}".encode()).digest()
    return [int.from_bytes(digest[4 * at : 4 * at + 4], "little") for at in range(KEY_WORDS)]


def philox(c0: Any, c1: Any, c2: Any, c3: Any, k0: Any, k1: Any) -> tuple[Any, ...]:
    """Four random words from a counter of four and a key of two: numbers, lanes or arrays."""
    for _ in range(10):
        p0, p1 = c0 * 0xD251_1F53, c2 * 0xCD9E_8D57
        c0, c1 = ((p1 >> 32) & WORD) ^ (c1 ^ k0), p1 & WORD
        c2, c3 = ((p0 >> 32) & WORD) ^ (c3 ^ k1), p0 & WORD
        k0, k1 = (k0 + 0x9E37_79B9) & WORD, (k1 + 0xBB67_AE85) & WORD
    return c0, c1, c2, c3


class Stream(Record):
    """What tells one lane's deal from every other. Its first constants are the keys."""

    # The deal's or the match's, low 16 bits first.
    number = Several(4, Whole(*FULL_ROW), Seen.ALL, Lasts.SETTLED)
    round = Whole(0, 0x7FFF, Seen.ALL, Lasts.SETTLED)  # The deal within a match.
    cycle = Whole(0, 255, Seen.ALL, Lasts.SETTLED)  # The deal's place in the pass cycle.
    # A bit for each seat; none in an idle lane.
    live = Whole(0, EVERY_SEAT, Seen.ALL, Lasts.SETTLED)
    dither = Whole(*FULL_ROW, Seen.ALL, Lasts.SETTLED)

    @classmethod
    def numbered(cls, number: int, keys: Iterable[int] = ()) -> Self:
        """One deal, for the interpreter."""
        record = cls(constants=keys)
        record.number, record.live = (
            [(number >> (16 * half)) & HALF for half in range(4)],
            EVERY_SEAT,
        )
        return record

    def halves(self, key: int, purpose: int, index: Value) -> list[Value]:
        """Eight random 16-bit numbers."""
        n0, n1, n2, n3 = self.number
        k0, k1 = (self.constant(key + at, 0, WORD) for at in range(2))
        counter = n0 | (n1 << 16), n2 | (n3 << 16), self.round | (purpose << 16), index
        concrete = self.loads is None  # Bare integers are ten times as fast in the interpreter.
        words = philox(*map(int, (*counter, k0, k1))) if concrete else philox(*counter, k0, k1)
        return [half for word in words for half in (word & HALF, word >> 16)]


def scale(upper: Value, lower: Value, size: Value) -> tuple[Value, Value, Value]:
    """A 32-bit fraction times `size`: the whole part, and the two halves of the fraction left.

    Long multiplication keeps it in 16-bit lanes.
    """
    carried = (lower * size) >> 16
    middle = (((upper * size) & HALF) + carried) & HALF
    whole = ((upper * size) >> 16) + (middle < carried)
    return assume(whole, 0, 0x7FFF), middle, (lower * size) & HALF
