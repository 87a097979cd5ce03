"""Loops, and lists and dicts whose entries differ from deal to deal."""

import collections
import functools
import itertools
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sim.compiler.graph import REAL, Lanes, NeedsNumber, NotBranchFree, Value, lift, negated, select
from sim.compiler.plain import Number
from sim.engine.cards import ALL_CARDS, Cards, by_suit, some
from sim.games.cards import SUIT_SIZE
from sim.strategies.branching import Trace
from sim.strategies.interpreter.flow import Flow, Unreachable
from sim.strategies.interpreter.masks import NO, YES, Mask, any_of, as_condition
from sim.strategies.interpreter.sizes import first_card, most_cards
from sim.strategies.interpreter.values import (
    UNSET,
    Container,
    Entry,
    Interpreted,
    OneOf,
    Variable,
    is_number,
    merge,
    varies,
)

Visit = Callable[[Any], object]
SEQUENCES = list, tuple
_EACH_CARD = tuple(ALL_CARDS)
_LONGEST = 10_000


@dataclass(eq=False)
class Generator(Interpreted):
    """It runs only as it is used, since it may draw random numbers or raise."""

    run: Callable[[Visit], object] | None
    of_dict: Any = None  # If it is that dict's keys, values or items, which may be used again.


class Item(NamedTuple):
    there: Value
    value: Any


def as_generator(iterator: Iterator[Any]) -> Generator:
    """A library's iterator, which two branches must not both advance."""
    items = list(itertools.islice(iterator, _LONGEST))
    parts = (part for item in items for part in (item if type(item) is tuple else (item,)))
    if len(items) == _LONGEST or any(isinstance(part, Iterator) for part in parts):
        raise NotBranchFree("uses an iterator that is endless, or that gives others")
    return Generator(lambda visit: [visit(item) for item in items])


def in_any_order(things: Any) -> Any:
    """A set that may be looped over, for a use to which its order cannot matter."""
    is_set = isinstance(things, Container) and things.kind is set
    return replace(things, kind=dict) if is_set else things


class Containers(Flow):
    """With `by_turn`, a loop over part of a hand takes its first card, its second, and so on.

    Otherwise it takes each card of the pack, under a mask. That is four times as many turns, but
    what depends only on the card is then worked out beforehand.
    """

    def __init__(self, trace: Trace, steps: float, *, by_turn: bool = False) -> None:
        super().__init__(trace, steps)
        self._by_turn = by_turn

    def each(self, things: Any, visit: Visit) -> None:
        """Call `visit` with each of the things, in the deals that have it."""
        if isinstance(things, OneOf):
            self.split(lambda one: self.each(one, visit), things)
        elif isinstance(things, Generator):
            run = things.run
            things.run = None if things.of_dict is None else run
            if run is None:
                raise NotBranchFree("uses a generator twice", "Make a list of it.")
            run(visit)
        elif isinstance(things, Container):
            self._each_entry(things, visit)
        elif isinstance(things, Cards) and varies(things):
            for there, card in self._turns(things):
                self.either(there, functools.partial(self._visit, visit, card))
        elif isinstance(things, Iterator):
            raise NotBranchFree("uses an iterator that is kept in an object", "Keep a list.")
        else:
            for thing in self.directly(iter, things):
                self._visit(visit, thing)

    def _visit(self, visit: Visit, thing: Any) -> None:
        self.step()
        visit(thing)

    def _turns(self, cards: Cards) -> Iterator[Item]:
        most = most_cards(cards, self.trace.deal.shape) if self._by_turn else len(_EACH_CARD)
        if most > self.trace.deal.shape.hand:
            for suit, held in enumerate(by_suit(cards)):
                for rank in range(SUIT_SIZE if lift(held).high else 0):
                    card = _EACH_CARD[SUIT_SIZE * suit + rank]
                    yield Item(as_condition((held & (1 << rank)) != 0), card)
            return
        for _ in range(most):
            card = first_card(cards)
            yield Item(as_condition(some(cards)), card)
            cards = cards - card

    def _each_entry(self, container: Container, visit: Visit) -> None:
        if container.kind is set:
            raise NotBranchFree("loops over a set, whose order is Python's own", "Use a list.")

        def visit_entry(entry: Entry) -> None:
            keyed = container.kind not in SEQUENCES
            self._visit(visit, entry.key if keyed else entry.value.read(self.mask))

        resized, place = container.resized, self.place
        try:
            for entry in list(container.entries):
                self.either(entry.mask.given(self.mask), functools.partial(visit_entry, entry))
        finally:
            if container.resized != resized:
                self.place = place
                raise NotBranchFree(
                    "adds or removes items of what it loops over", "Loop over a copy."
                )

    def items(self, things: Any, rate: Callable[[Any], Any] = lambda same: same) -> list[Item]:
        """All the things, or what `rate` makes of each."""
        found: list[tuple[Mask, Any]] = []

        def note(thing: Any) -> None:
            value = rate(thing)
            found.append((self.mask, value))

        self.each(things, note)
        items = (Item(mask.given(self.mask), value) for mask, value in found)
        return [item for item in items if self.mask.decides(item.there) is not False]

    def fixed_items(self, things: Any) -> list[Any]:
        """All the things, which must be as many in every deal."""
        items = self.items(things)
        if any(isinstance(item.there, Lanes) for item in items):
            raise NotBranchFree(
                "needs a list whose length is the same in every deal", "Loop over it, or index it."
            )
        return [item.value for item in items]

    def new(self, kind: type, factory: Any = None) -> Container:
        return Container(kind, [self.mask], factory=factory)

    def _changing(self, container: Container, *, in_size: bool = True) -> None:
        if container.fixed or container.kind is tuple:
            raise NotBranchFree("changes what it has handed to code that is not compiled with it")
        container.changes += 1
        container.resized += in_size

    def append(self, container: Container, value: Any, mask: Mask | None = None) -> None:
        self._changing(container)
        mask = mask or self.mask
        container.entries.append(Entry(mask, Variable(value)))

    def listed(self, things: Any) -> Container:
        made = self.new(list)
        self.each(things, lambda thing: self.append(made, thing))
        return made

    def present(self, container: Container) -> list[Item]:
        """The entries that some of these deals have."""
        self.step(len(container.entries) // 8)
        found = (Item(entry.mask.given(self.mask), entry) for entry in container.entries)
        return [item for item in found if self.mask.decides(item.there) is not False]

    def length(self, container: Container) -> Value:
        return sum((there for there, _ in self.present(container)), Number(0))

    def _places(self, entries: list[Item]) -> list[Value]:
        """Each entry's index, in the deals that have it."""
        places: list[Value] = []
        count: Value = Number(0)
        without_gaps, before = True, None
        for there, entry in entries:
            without_gaps &= before is None or entry.mask.is_within(before)
            places.append(Number(len(places)) if without_gaps else count)
            count, before = count + there, entry.mask
        return places

    def _at_index(self, container: Container, index: Any) -> list[Item]:
        if not is_number(index) or lift(index).kind == REAL:
            raise NeedsNumber("has an index that may not be a whole number")
        entries, index = self.present(container), Number(0) + index
        if lift(index).high < 0:
            entries, index = entries[::-1], -1 - index
        elif lift(index).low < 0:
            index = select(index < 0, index + self.length(container), index)
        if not isinstance(index, Lanes) and index == 0:
            return entries  # The first that is there.
        pairs = zip(entries, self._places(entries), strict=True)
        return [Item(there & (place == index), entry) for (there, entry), place in pairs]

    def same_key(self, one: Any, other: Any) -> Value:
        """Whether a dict takes them for the same."""
        if isinstance(one, OneOf) or isinstance(other, OneOf):
            return as_condition(self.split(self.same_key, one, other))
        if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
            return negated(any_of(negated(each) for each in map(self.same_key, one, other)))
        if isinstance(one, Interpreted) or isinstance(other, Interpreted):
            raise NotBranchFree("has a key that is not a number, a set, a text or a fixed tuple")
        if not varies(one) and not varies(other):
            return as_condition(hash(one) == hash(other) and one == other)
        sets = isinstance(one, Cards) and isinstance(other, Cards)
        if sets or all(isinstance(each, Lanes | numbers.Number) for each in (one, other)):
            return as_condition(one == other)
        return NO

    def find(self, container: Container, key: Any) -> list[Item]:
        """The entries that the index or key may mean. In each deal, the first one counts."""
        if container.kind in SEQUENCES:
            found = self._at_index(container, key)
        else:
            self.step(len(container.entries) // 8)
            keys = (Item(self.same_key(key, entry.key), entry) for entry in container.entries)
            possible = (each for each in keys if self.mask.decides(each.there) is not False)
            found = [Item(entry.mask.given(self.mask) & same, entry) for same, entry in possible]
        return [item for item in found if self.mask.decides(item.there) is not False]

    def has(self, container: Container, key: Any) -> Value:
        return any_of(there for there, _ in self.find(container, key))

    def _find_or_raise(self, container: Container, key: Any) -> list[Item]:
        found = self.find(container, key)
        error = IndexError("index out of range") if container.kind in SEQUENCES else KeyError()
        self.raise_if(negated(any_of(there for there, _ in found)), error)
        return found

    def _first_value(self, entries: list[Item]) -> Any:
        found = UNSET
        for there, entry in reversed(entries):
            if mask := self.mask.where(there):
                value = entry.value.read(mask)
                found = value if found is UNSET else merge(there, value, found)
        if found is UNSET:
            raise Unreachable
        return found

    def first(self, container: Container) -> Any:
        """Of a list that is known not to be empty."""
        return self._first_value(self.present(container))

    def get(self, container: Container, key: Any) -> Any:
        if isinstance(key, slice):
            return self._sliced(container, key)
        return self._first_value(self._find_or_raise(container, key))

    def _change_entry(self, container: Container, key: Any, work: Callable[[Entry], Any]) -> None:
        found = self._find_or_raise(container, key)
        cases = [(there, functools.partial(work, entry)) for there, entry in found]
        self.cases([*cases, (YES, lambda: None)])

    def put(self, container: Container, key: Any, value: Any) -> None:
        def replace() -> None:
            self._change_entry(container, key, lambda entry: entry.value.write(self.mask, value))

        def add() -> None:
            self._changing(container)
            last = container.entries[-1] if container.entries else None
            if last and not varies(key) and not varies(last.key) and self.same_key(key, last.key):
                last.mask = last.mask.joined_with(self.mask)
                last.value.write(self.mask, value)
            else:
                container.entries.append(Entry(self.mask, Variable(value), key))

        self._changing(container, in_size=False)
        self.either(YES if container.kind in SEQUENCES else self.has(container, key), replace, add)

    def delete(self, container: Container, key: Any) -> None:
        drop = functools.partial(self._drop, container)
        forgiving = container.kind is collections.Counter
        there = self.has(container, key) if forgiving else YES
        self.either(there, lambda: self._change_entry(container, key, drop))

    def clear(self, container: Container) -> None:
        for entry in list(container.entries):
            self._drop(container, entry)

    def _drop(self, container: Container, entry: Entry) -> None:
        self._changing(container)
        if left := entry.mask.without(self.mask):
            entry.mask = left
        else:
            container.entries.remove(entry)

    def _sliced(self, container: Container, part: slice) -> Container:
        entries, made = self.present(container), self.new(list)
        if container.kind not in SEQUENCES or varies(part.step) or part.step not in (None, 1, -1):
            raise NotBranchFree("takes a slice with a step")
        if part.step == -1:
            if part.start is not None or part.stop is not None:
                raise NotBranchFree("takes part of a list backwards", "Reverse it first.")
            entries = entries[::-1]

        def counted_from_start(end: Value | None, otherwise: int) -> Value:
            if end is None:
                return Number(otherwise)
            end = Number(0) + end
            return end if lift(end).low >= 0 else select(end < 0, end + self.length(container), end)

        start = counted_from_start(part.start, 0)
        stop = counted_from_start(part.stop, len(entries))
        for (there, entry), place in zip(entries, self._places(entries), strict=True):
            if mask := self.mask.where(as_condition(there & (place >= start) & (place < stop))):
                self.append(made, entry.value.read(mask), mask)
        made.kind = container.kind
        return made

    def as_container(self, outside: Iterable[Any]) -> Container:
        """A dict or set from outside the function, so that a key may differ from deal to deal."""
        made = self.new(dict)
        for key in outside:
            value = outside[key] if isinstance(outside, Mapping) else None
            made.entries.append(Entry(self.mask, Variable(value), key))
        made.fixed = True
        return made

    def as_python(self, value: Any) -> Any:
        """A value as code that is not interpreted can take it."""
        if isinstance(value, Generator):
            effects, items = self.effects, tuple(self.fixed_items(value))
            if self.effects != effects:  # The library might have stopped before them.
                raise NotBranchFree("hands a library a generator that may raise or draw")
            return iter(self.as_python(items))
        if type(value) is tuple:
            return tuple(map(self.as_python, value))
        if not isinstance(value, Interpreted):
            return value
        if not isinstance(value, Container):
            raise NotBranchFree("hands a library what only compiled code has, such as a lambda")
        entries = self.present(value)
        if any(isinstance(there, Lanes) for there, _ in entries):
            raise NotBranchFree(
                "needs a list or set whose length is the same in every deal",
                "Go through it in a loop, or with min, max or sorted.",
            )
        value.fixed = True
        values = [self.as_python(entry.value.read(self.mask)) for _, entry in entries]
        if value.kind in SEQUENCES:
            return value.kind(values)
        if value.kind is collections.defaultdict or any(varies(each.key) for _, each in entries):
            raise NotBranchFree("hands a library a dict whose keys differ from deal to deal")
        return value.kind(dict(zip((entry.key for _, entry in entries), values, strict=True)))
