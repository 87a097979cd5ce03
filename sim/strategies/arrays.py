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
from sim.compiler.jit import call_kernel, compiled, copy_lanes, spread_bits
from sim.compiler.record import LANES, Array
from sim.engine.drivers import new_block
from sim.engine.streams import KEY_WORDS
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import Deal
from sim.games.cards import DECK, SUIT_SIZE
from sim.strategies.observation import Word
from sim.strategies.view import View

Bytes = NDArray[np.int8]
Fact = Callable[[View], list[Word]]
Phase = Callable[[Deal], Value]
SPILL = 16  # Bytes past its end that writing a row may overwrite.
ALL_LEGAL = -1
_TURN, _LEGAL, _CARD, _ROWS = Deal.turn.row, Deal.legal.row, Deal.card.row, Deal.size
_CARDS = len(DECK)


@compiled
def lanes_to_choose(block: Array, seats: int) -> Array:
    """The lanes in which one of these seats has the turn."""
    lanes, found = np.empty(len(block) * LANES, np.int64), 0
    for vector in range(len(block)):
        for lane in range(LANES):
            lanes[found] = vector * LANES + lane
            found += block[vector, _TURN, lane] & seats != 0
    return lanes[:found]


@compiled
def _unpack(
    kernel: int,
    constants: Array,
    step: int,
    block: Array,
    lanes: Array,
    loaded: Array,
    aside: Array,
    bits: Array,
    rows: Bytes,
    first: int,
    stride: int,
) -> None:
    """The kernel works `aside`, on one vector at a time, and leaves its words after the deal."""
    vector = -1
    for place in range(len(lanes)):
        if lanes[place] // LANES != vector:
            vector = lanes[place] // LANES
            for row in loaded:
                copy_lanes(block, (vector * block.shape[1] + row) * LANES, aside, row * LANES)
            call_kernel(kernel, np.int64(aside.ctypes.data), 1, constants.ctypes.data, step)
        at, lane = first + place * stride, np.uint64(lanes[place] % LANES)
        for word in range(len(bits)):
            value = aside[0, _ROWS + word, lane]
            if bits[word]:
                spread_bits(value, rows, at)
                at += bits[word]
            else:
                rows[np.uint64(at)] = value
                at += 1


class Reader:
    """One fact, compiled. `phase` gives each lane's position in the trick, or PASSING."""

    def __init__(self, fact: Fact, game: Game, phase: Phase) -> None:
        deal = Deal.traced().at(game.shape)
        deal.draws = deal.constant(KEY_WORDS, 0, Deal.draws.high)
        words = fact(View(deal, game, phase(deal)))
        deal.discard(Deal.draws)
        for at, word in enumerate(words):
            deal.write(Deal.size + at, word.value)
        program = native.trace(lambda _: None, deal)
        self._kernel = native.address_of(program, Deal.size)
        loads = [(each.op, each.data) for each in program.instructions]
        self._loaded = np.array([row for op, row in loads if op == "row"], np.int64)
        self._at_step = [row for op, row in loads if op == "row at step"]
        self._bits = np.array([word.bits for word in words], np.int64)
        self.size = sum(word.size for word in words)

    def empty(self, count: int) -> tuple[Bytes, Bytes]:
        """Memory to fill, and the same as that many rows."""
        memory = np.empty(count * self.size + SPILL, np.int8)
        return memory, memory[:-SPILL].reshape(count, self.size)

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
        aside = new_block(Deal.size + len(self._bits), 1)
        source = self._kernel, np.array(constants, np.int64), step, block, lanes, loaded
        _unpack(*source, aside, self._bits, memory, rows.start * self.size, rows.step * self.size)


reader_of = functools.lru_cache(maxsize=1024)(Reader)


def row_of(fact: Fact, view: View) -> Bytes:
    """The same for one deal, in the interpreter."""
    row: list[int] = []
    for value, bits in fact(view):
        row += [int(value) >> bit & 1 for bit in range(bits)] if bits else [int(value) & 0xFF]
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
        suit, bit = number // np.uint32(SUIT_SIZE), 1 << number % np.uint32(SUIT_SIZE)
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
