"""Values that differ from deal to deal: how two are merged, and variables that keep them."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sim.compiler.graph import (
    MAYBE_BARE,
    REAL,
    Lanes,
    NotBranchFree,
    Value,
    is_truth,
    lift,
    marked,
    negated,
    select,
    shared_mark,
)
from sim.engine.cards import Cards, by_suit, either, is_single
from sim.games.cards import SUIT_SIZE, WHOLE_SUIT
from sim.strategies.branching import NUMBERS
from sim.strategies.interpreter.masks import YES, Mask

UNSET = object()  # A variable's value before it has one.
_MOST_OPTIONS = 64
_UNLIKE = object()


class Interpreted:
    """What stands for a Python object while interpreting. No other code may get hold of it."""


@dataclass(eq=False)
class OneOf(Interpreted):
    """Values that cannot be merged, such as a card and None, each with the deals that have it."""

    options: list[tuple[Value, Any]]

    @property
    def may_be_unset(self) -> bool:
        return any(value is UNSET for _, value in self.options)


class KnownCards(Cards):
    """A set with facts that its bits do not show."""

    __slots__ = ("among", "code", "most")

    def __init__(
        self,
        cards: Cards,
        *,
        most: int | None = None,
        among: Cards | None = None,
        code: Value | None = None,
    ) -> None:
        super().__init__(by_suit(cards), is_single(cards))
        self.most = most  # It has no more cards than this.
        self.among = among  # It is one card of this set, unless that is empty.
        self.code = code  # One card as one number, so that choosing between two is cheap.


def is_number(value: object) -> bool:
    return type(value) in NUMBERS


def is_endless(value: object) -> bool:
    """Whether it is a float that lanes cannot hold, such as infinity."""
    return isinstance(value, float) and not abs(value) < 1e300


def varies(value: object) -> bool:
    """Whether a number, a set or a tuple may differ from deal to deal."""
    if isinstance(value, Cards | tuple):
        return any(map(varies, by_suit(value) if isinstance(value, Cards) else value))
    return isinstance(value, Lanes | Interpreted)


def _code_of(card: Cards) -> Value | None:
    """The suit's number in the upper bits, and the rank's bit below. None if that is costly."""
    if isinstance(card, KnownCards) and card.code is not None:
        return card.code
    if varies(card) or not is_single(card):
        return None
    return sum((suit << SUIT_SIZE) | bit for suit, bit in enumerate(by_suit(card)) if bit)


def _merged_cards(condition: Value, yes: Cards, no: Cards) -> Cards:
    if not varies(yes) and not varies(no) and by_suit(yes) == by_suit(no):
        return yes
    one, other = _code_of(yes), _code_of(no)
    if one is not None and other is not None:
        code = select(condition, one, other)
        bit, suit = code & WHOLE_SUIT, code >> SUIT_SIZE
        return KnownCards(Cards([select(suit == s, bit, 0) for s in range(4)], True), code=code)
    merged = either(functools.partial(select, condition), yes, no)
    sizes = [each.most for each in (yes, no) if isinstance(each, KnownCards) and each.most]
    return KnownCards(merged, most=max(sizes)) if len(sizes) == 2 else merged


def _merged_numbers(condition: Value, yes: Any, no: Any) -> Any:
    if is_truth(yes) != is_truth(no):  # `~` and `is` tell them apart.
        return _UNLIKE
    if is_endless(yes) or is_endless(no):
        return _UNLIKE
    mark, wholes = shared_mark(yes, no), [lift(n) for n in (yes, no) if lift(n).kind != REAL]
    # `sum` adds an integer and a float in different ways, which only a zero cannot show.
    if len(wholes) == 1 and mark and (wholes[0].low or wholes[0].high):
        mark = MAYBE_BARE
    return marked(select(condition, marked(yes, None), marked(no, None)), mark)


def _merged(condition: Value, yes: Any, no: Any) -> Any:
    """One value for both, or `_UNLIKE`. Two containers may be united for good."""
    if yes is no:
        return yes
    if isinstance(yes, Cards) and isinstance(no, Cards):
        return _merged_cards(condition, yes, no)
    if type(yes) is type(no):
        if isinstance(yes, int | float | str | np.generic) and yes == no:
            return yes
        if isinstance(yes, Exception):  # Only its type can be asked for.
            return yes
        if isinstance(yes, Container):
            return yes if yes.unite(no) else _UNLIKE
        if (type(yes) is tuple or hasattr(yes, "_make")) and len(yes) == len(no):
            parts = [merge(condition, *pair) for pair in zip(yes, no, strict=True)]
            return getattr(yes, "_make", tuple)(parts)
    return _merged_numbers(condition, yes, no) if is_number(yes) and is_number(no) else _UNLIKE


def options_of(value: Any) -> list[tuple[Value, Any]]:
    return value.options if isinstance(value, OneOf) else [(YES, value)]


def merge(condition: Value, yes: Any, no: Any) -> Any:
    """`yes` in the deals where the condition holds, and `no` in the others."""
    if not isinstance(condition, Lanes) or yes is no:
        return yes if yes is no or condition else no
    options, others = [], list(options_of(no))
    for when, value in options_of(yes):
        for at, (other_when, other) in enumerate(others):
            if (both := _merged(condition, value, other)) is not _UNLIKE:
                options.append((select(condition, when, other_when), both))
                del others[at]
                break
        else:
            options.append((condition & when, value))
    options += [(negated(condition) & when, value) for when, value in others]
    if len(options) > _MOST_OPTIONS:
        raise NotBranchFree(
            f"chooses among more than {_MOST_OPTIONS} objects", "Keep numbers, cards or tuples."
        )
    return OneOf(options) if options[1:] else options[0][1]


def first_of(mask: Mask, options: Iterable[tuple[Mask, Any]], otherwise: Any) -> Any:
    """In each of the mask's deals, the value of the first option that has that deal."""
    found = []
    for where, value in options:
        condition = where.given(mask)
        if (rest := mask.where(negated(condition))) is None:
            otherwise = value
            break
        if rest is not mask:
            found.append((condition, value))
            mask = rest
    for condition, value in reversed(found):
        otherwise = merge(condition, value, otherwise)
    return otherwise


class Variable:
    """The values that it was given, each under its mask. They are merged only when it is read."""

    def __init__(self, initial: Any = UNSET) -> None:
        self._initial = initial
        self._writes: list[tuple[Mask, Any]] = []
        # For a write: the value of all the writes up to it, and the mask in which that holds.
        self._summaries: dict[int, tuple[Mask, Any]] = {}

    def write(self, mask: Mask, value: Any) -> None:
        self._writes.append((mask, value))

    def _latest_first(self, mask: Mask) -> Iterable[tuple[Mask, Any]]:
        for at in reversed(range(len(self._writes))):
            summary = self._summaries.get(at)
            yield summary if summary and mask.is_within(summary[0]) else self._writes[at]

    def read(self, mask: Mask) -> Any:
        for written, value in self._latest_first(mask):
            if isinstance(condition := written.given(mask), Lanes):
                # Merged for a wider mask, the result also serves the later turns of a loop.
                shared = mask.shared_with(written)
                value = first_of(shared, self._latest_first(shared), self._initial)
                self._summaries[len(self._writes) - 1] = shared, value
                return value
            if condition:
                return value
        return self._initial


@dataclass(eq=False)
class Entry:
    mask: Mask  # The deals that have it.
    value: Variable
    key: Any = None


@dataclass(eq=False)
class Container(Interpreted):
    """A list, dict or set that the function made. Each of its entries is there in some deals."""

    kind: type
    made_in: list[Mask]  # The deals in which it exists: a mask for each that it is united from.
    entries: list[Entry] = field(default_factory=list)
    factory: Any = None  # That of a `defaultdict`.
    changes: int = 0  # How often it has been changed in any way.
    resized: int = 0  # How often an entry has been added or removed.
    fixed: bool = False  # Something outside holds it, or a copy, so it must not change.

    def unite(self, other: "Container") -> bool:
        """Make two into one if no deal has both, as with `groups[suit] = []` in a loop."""
        if other.entries is self.entries:
            return True
        alike = self.kind is other.kind and self.factory is other.factory
        if not alike or self.fixed or other.fixed:
            return False
        new, old = (self, other) if len(self.made_in) == 1 else (other, self)
        if len(new.made_in) > 1:  # Each of the two has a third tied to it.
            return False
        overlaps = (mask.given(new.made_in[0]) for mask in old.made_in)
        if any(isinstance(each, Lanes) or each for each in overlaps):
            return False
        old.entries += new.entries
        old.made_in += new.made_in
        new.__dict__ = old.__dict__  # From now on they share every attribute.
        return True
