"""Between the lanes of a block and a bot's arrays, which have a row for each deal.

Facts are traced from `View`, so no hidden card can reach an array. A card is its place in `DECK`.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sim.common.errors import SimError, shown
from sim.compiler import native
from sim.compiler.graph import Value
from sim.compiler.jit import call_kernel, compiled, copy_lanes, prefetch, spread_bits
from sim.compiler.record import LANES, Array
from sim.engine.streams import HALF, KEY_WORDS
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import Deal
from sim.games.cards import DECK, SUIT_SIZE
from sim.strategies.observation import Word
from sim.strategies.view import View

Bytes = NDArray[np.int8]
Fact = Callable[[View], list[Word]]  # Those of bits come first.
Phase = Callable[[Deal], Value]
SPILL = 16  # Bytes past its end that writing a row may overwrite.
ALL_LEGAL = -1
_TURN, _LEGAL, _CARD, _ROWS = Deal.turn.row, Deal.legal.row, Deal.card.row, Deal.size
_CARDS = len(DECK)


@compiled
def lanes_to_choose(block: Array, seats: int) -> Array:
    """The lanes in which one of these seats has the turn."""
    turns = np.empty(len(block) * LANES, np.int16)
    for vector in range(len(block)):  # Apart, so that the waits for memory overlap.
        copy_lanes(block, (vector * block.shape[1] + _TURN) * LANES, turns, vector * LANES)
    lanes, found = np.empty(len(turns), np.int64), 0
    for lane in range(len(turns)):
        lanes[np.uint64(found)] = lane  # Unsigned, so Numba does not test for a count from the end.
        found += (turns[lane] & seats) != 0
    return lanes[:found]


@compiled
def _unpack(
    kernel: int,
    constants: Array,
    step: int,
    block: Array,
    lanes: Array,
    loaded: Array,
    flags: int,
    size: int,
    rows: Bytes,
    first: int,
    stride: int,
) -> None:
    """The kernel works aside, on one vector at a time, and leaves its words after the deal's rows.

    Of a row's `size` bytes, the first are `flags`, 16 to a word. The others have a word each.
    """
    packed, vector = (flags + 15) // 16, -1
    aside = np.empty((_ROWS + packed + size - flags) * LANES, np.int16)
    for place in range(len(lanes)):
        if lanes[place] // LANES != vector:
            vector = lanes[place] // LANES
            for row in loaded:
                copy_lanes(block, (vector * block.shape[1] + row) * LANES, aside, row * LANES)
            call_kernel(kernel, np.int64(aside.ctypes.data), 1, constants.ctypes.data, step)
        at, words = (first + place * stride) * size, _ROWS * LANES + lanes[place] % LANES
        for line in range(0, size, 64):
            prefetch(rows, at + 2 * stride * size + line)
        for word in range(packed):
            spread_bits(aside[np.uint64(words + word * LANES)], rows, at + 16 * word)
        for byte in range(size - flags):
            rows[np.uint64(at + flags + byte)] = aside[np.uint64(words + (packed + byte) * LANES)]


def _packed(words: list[Word]) -> list[Value]:
    """Their bits end to end, 16 to a word."""
    packed: list[Value] = []
    used = 0
    for value, bits in words:
        if used:
            packed[-1] |= (value << used) & HALF
        if not used or used + bits > 16:
            packed.append(value >> (-used % 16))
        used = (used + bits) % 16
    return packed


class Reader:
    """One fact, compiled. `phase` gives each lane's position in the trick, or PASSING."""

    def __init__(self, fact: Fact, game: Game, phase: Phase) -> None:
        deal = Deal.traced().at(game.shape)
        deal.draws = deal.constant(KEY_WORDS, 0, Deal.draws.high)
        words = fact(View(deal, game, phase(deal)))
        deal.discard(Deal.draws)
        flags, others = [w for w in words if w.bits], [w.value for w in words if not w.bits]
        for at, value in enumerate(_packed(flags) + others):
            deal.write(Deal.size + at, value)
        program = native.trace(lambda _: None, deal)
        self._kernel = native.address_of(program, Deal.size)
        loads = [(each.op, each.data) for each in program.instructions]
        self._loaded = np.array([row for op, row in loads if op == "row"], np.int64)
        self._at_step = [row for op, row in loads if op == "row at step"]
        self._flags, self._size = sum(w.bits for w in words), sum(w.size for w in words)

    def empty(self, count: int) -> tuple[Bytes, Bytes]:
        """Memory to fill, and the same as that many rows."""
        memory = np.empty(count * self._size + SPILL, np.int8)
        return memory, memory[:-SPILL].reshape(count, self._size)

    def fill(
        self,
        block: Array,
        lanes: Array,
        step: int,
        memory: Bytes,
        rows: range,
        constants: Sequence[int] = (),
    ) -> None:
        """Write a row for each lane. The constants are the keys, and how many draws were made."""
        loaded = self._loaded
        if self._at_step:
            loaded = np.append(loaded, np.add(self._at_step, step))
        source = self._kernel, np.array(constants, np.int64), step, block, lanes, loaded
        _unpack(*source, self._flags, self._size, memory, rows.start, rows.step)


reader_of = functools.lru_cache(maxsize=1024)(Reader)


def row_of(fact: Fact, view: View) -> Bytes:
    """The same for one deal, in the interpreter."""
    row: list[int] = []
    for value, bits in fact(view):
        row += [(int(value) >> bit) & 1 for bit in range(bits)] if bits else [int(value) & 0xFF]
    return np.array([row], np.uint8).view(np.int8)


class NoCards(SimError):
    """What was given, and why it is not a card's number for each row."""


def read_card_numbers(given: object, rows: int) -> Array:
    """From an array, a list, or anything else that NumPy can read, such as a tensor."""
    try:
        numbers = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise NoCards(f"a {type(given).__name__} that NumPy cannot read ({error})") from None
    wanted = f"but must be card numbers (places in sim.kit.DECK) of shape ({rows},)"
    if not numbers.ndim:
        raise NoCards(f"{shown(given)}, {wanted}, one for each row")
    if numbers.shape != (rows,):
        hint = ", such as argmax(axis=1) gives" if numbers.shape == (rows, _CARDS) else ""
        raise NoCards(f"of shape {numbers.shape}, {wanted}{hint}")
    if numbers.dtype.kind not in "iu":
        kind = "text" if numbers.dtype.kind in "US" else numbers.dtype
        raise NoCards(f"of type {kind}, {wanted}, as integers")
    return np.array(numbers, np.int64)


def card_named(number: int) -> str:
    """For a message."""
    if 0 <= number < _CARDS:
        return f"{DECK[number]} (card {number})"
    return f"{number}, which is no card's number (0 to {_CARDS - 1})"


@compiled
def choose_cards(block: Array, lanes: Array, numbers: Array) -> int:
    """Make these the lanes' choices. Gives the place of the first that is illegal, or ALL_LEGAL."""
    for place in range(len(lanes)):
        if not 0 <= numbers[place] < _CARDS:
            return place
        at, number = np.uint32(lanes[place]), np.uint32(numbers[place])
        vector, lane = at // np.uint32(LANES), at % np.uint32(LANES)
        suit, bit = number // np.uint32(SUIT_SIZE), 1 << (number % np.uint32(SUIT_SIZE))
        if not block[vector, np.uint32(_LEGAL) + suit, lane] & bit:
            return place
        for each in range(4):
            block[vector, _CARD + each, lane] = 0
        block[vector, np.uint32(_CARD) + suit, lane] = bit
    return ALL_LEGAL


def deal_in(block: Array, lane: int, game: Game, step: int) -> Deal:
    """One lane, for the interpreter."""
    deal = Deal(block[lane // LANES, :, lane % LANES].tolist()).at(game.shape)
    deal.step = step
    return deal
