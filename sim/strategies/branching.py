"""Joins the paths through a strategy's branches into one value for many deals.

A function's paths are joined where it returns, so those of its helpers add and do not multiply.
"""

import contextvars
import functools
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from sim.compiler.graph import (
    REAL,
    Lanes,
    NotBranchFree,
    Value,
    larger,
    lift,
    marked,
    select,
    shared_mark,
    smaller,
)
from sim.compiler.paths import Explorer, Fork
from sim.compiler.plain import Number, Real, Truth
from sim.engine.cards import (
    NO_CARDS,
    Cards,
    by_suit,
    card_numbered,
    either,
    from_mask,
    is_single,
    some,
    where,
)
from sim.engine.tricks.state import Deal
from sim.games.cards import NAMES
from sim.strategies.ownership import cell_value, is_users
from sim.strategies.view import View, moment_of

NUMBERS = {bool, int, float, Lanes, Number, Real, Truth, np.float64, np.int64}
NO_VALUE = object()  # Of a path that raised.


class _Unlike(Exception):
    """Two paths give things that no one value can stand for, or that could be changed."""


class Fixed:
    """Something that cannot change, and is like another of its type with the same `parts`."""

    def parts(self) -> tuple[Hashable, ...]:
        raise NotImplementedError


@dataclass
class Outcome:
    value: Any
    draws: Any  # How many random numbers the choice has used by then.
    # For each kind of exception, in which deals it is raised instead.
    raised: dict[type, tuple[Any, Exception]] = field(default_factory=dict)

    @property
    def failed(self) -> Any:
        return functools.reduce(lambda a, b: a | b[0], self.raised.values(), Truth(False))


def is_of_the_trace(error: Exception) -> bool:
    """Whether Python might not have raised it, since `Lanes` cannot do all that numbers can."""
    if vars(error).get("is_certain"):
        return False
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    in_library = frame.f_globals.get("__name__", "").startswith(("numpy.", "numba."))
    return in_library or isinstance(error, TypeError | AttributeError | RecursionError)


class Trace(Explorer):
    """One choice in a traced deal. `check` is called at the end of every path."""

    def __init__(
        self, deal: Deal, check: Callable[[], None] = lambda: None, most_paths: int = 256
    ) -> None:
        super().__init__(most_paths)
        self.deal, self._check = deal, check
        self._memory: dict[Hashable, Outcome | None] = {}
        self._kept: list[object] = []  # So that no `id` in the memory is used again.

    def signature(self, value: object, *, for_now: bool = False) -> Hashable:
        """Equal for values that are alike and cannot change, or that are alike `for_now`."""
        of = functools.partial(self.signature, for_now=for_now)
        if isinstance(value, Lanes):
            return self.identity(value)
        if isinstance(value, Cards):
            return Cards, is_single(value), *map(self.signature, by_suit(value))
        if isinstance(value, tuple) or (for_now and isinstance(value, list | set | deque)):
            return type(value), *map(of, value)
        if isinstance(value, Fixed):
            return type(value), *map(self.signature, value.parts())
        if isinstance(value, View):
            return View, moment_of(value).phase, self.signature(value.legal)
        if value is None or type(value) in NUMBERS or type(value) in (str, CodeType):
            return type(value), value
        if isinstance(value, FunctionType):
            held = value.__defaults__, *(value.__kwdefaults__ or {}).values()
            held += tuple(map(cell_value, value.__closure__ or ()))
            return of((value.__code__, *held)), id(value.__globals__)
        if type(value).__module__ == "sim.strategies.strategy":
            return id(value), None
        if not for_now:
            raise _Unlike
        if isinstance(value, dict) or (is_users(type(value)) and hasattr(value, "__dict__")):
            return of(tuple((value if isinstance(value, dict) else vars(value)).items()))
        return (
            np.asarray(value).tobytes() if isinstance(value, np.ndarray | bytearray) else id(value)
        )

    def _either(self, condition: Lanes, yes: Any, no: Any) -> Any:
        if yes is NO_VALUE or no is NO_VALUE:
            return no if yes is NO_VALUE else yes
        if self.signature(yes) == self.signature(no):
            return yes
        if isinstance(yes, Cards) and isinstance(no, Cards):
            return either(functools.partial(self.select, condition), yes, no)
        if type(yes) in NUMBERS and type(no) in NUMBERS:
            return marked(select(condition, yes, no), shared_mark(yes, no))
        if type(yes) is type(no) is tuple and len(yes) == len(no):
            return tuple(self._either(condition, *pair) for pair in zip(yes, no, strict=True))
        raise _Unlike

    def _joined(self, tree: Outcome | Fork[Outcome]) -> Outcome:
        if isinstance(tree, Outcome):
            return tree
        one_of = functools.partial(self._either, tree.condition)
        yes, no, never = self._joined(tree.yes), self._joined(tree.no), (Truth(False), None)
        raised = {
            kind: (one_of(yes.raised.get(kind, never)[0], no.raised.get(kind, never)[0]), error)
            for kind, (_, error) in (no.raised | yes.raised).items()
        }
        return Outcome(one_of(yes.value, no.value), one_of(yes.draws, no.draws), raised)

    def outcome(self, run: Callable[[], Any], inputs: object = None) -> Outcome:
        """What the function gives in each deal."""
        return self._joined(self.paths(run, inputs))

    def paths(self, run: Callable[[], Any], inputs: object = None) -> Outcome | Fork[Outcome]:
        """What the function gives on each path. The count of draws is left as it was.

        It runs on paths, and for cards, that a deal does not have, so it may not change `inputs`.
        """
        deal, draws, before = self.deal, self.deal.draws, self.signature(inputs, for_now=True)

        def attempt() -> Outcome:
            try:
                found = Outcome(run(), deal.draws)
            except Exception as error:
                if is_of_the_trace(error) or NotBranchFree.latest.get():
                    raise
                found = Outcome(NO_VALUE, deal.draws, {type(error): (Truth(True), error)})
            finally:
                deal.draws = draws
            if hidden := NotBranchFree.latest.get():  # Its own `except` must not hide that.
                raise hidden
            if self.signature(inputs, for_now=True) != before:
                raise NotBranchFree("has a key or a helper that changes a variable outside itself")
            self._check()
            return found

        return self.explore(attempt)

    def resume(self, outcome: Outcome) -> Any:
        """Go on as if the function had just returned, or raised."""
        self.deal.draws = outcome.draws
        for condition, error in outcome.raised.values():
            if condition:
                raise error
        return outcome.value

    def once(self, inputs: object, work: Callable[[], Outcome]) -> Outcome | None:
        """The outcome of work on these inputs, or None if they or it could be changed."""
        try:
            key = self.signature((inputs, self.deal.draws))
        except (_Unlike, RecursionError):  # A function may hold itself.
            return None
        self._kept.append(inputs)
        if key not in self._memory:
            try:
                self._memory[key] = found = work()
                self.signature(None if found.value is NO_VALUE else found.value)
            except _Unlike:
                self._memory[key] = None
        return self._memory[key]

    def best(self, cards: Cards, key: Callable[[Cards], Any], sign: int) -> Outcome:
        """Try the key on each card of the pack, and keep the first best that is in the set."""
        rated, result = (
            list[tuple[int, Value, tuple[Any, ...]]](),
            Outcome(NO_CARDS, self.deal.draws),
        )
        for card in NAMES:
            held = (by_suit(cards)[card >> 4] & (1 << (card & 15))) != 0
            if not isinstance(held, Lanes) and not held:
                continue
            try:
                tried = self.outcome(functools.partial(key, from_mask(1 << card)), key)
            except _Unlike:
                raise NotBranchFree("has a key that is not a number") from None
            if self.signature(tried.draws) != self.signature(result.draws):
                raise NotBranchFree("draws random numbers for each card")
            for kind, (condition, error) in tried.raised.items():
                result.raised[kind] = (
                    result.raised.get(kind, (False,))[0] | (held & condition),
                    error,
                )
            if tried.value is not NO_VALUE:
                parts = tried.value if isinstance(tried.value, tuple) else (tried.value,)
                if any(type(part) not in NUMBERS for part in parts):
                    raise NotBranchFree("has a key that is not a number")
                rated.append((card, held, parts))
        theres, keys = [held for _, held, _ in rated], [key for _, _, key in rated]
        number: Value = 0
        for (card, _, _), better in zip(rated, best_so_far(theres, keys, sign), strict=True):
            number = select(better, card, number)
        result.value = where(some(cards), card_numbered(number), NO_CARDS)
        return result


def as_whole_numbers(keys: list[tuple[Any, ...]]) -> list[Value] | None:
    """Numbers in the order of the keys, with a digit for each part, if the parts are small."""
    if len(set(map(len, keys))) != 1 or not keys[0]:
        return None
    numbers: list[Value] = [0] * len(keys)
    for parts in zip(*keys, strict=True):
        if any(type(part) not in NUMBERS or lift(part).kind == REAL for part in parts):
            return None
        digits = [marked(lift(part), None) for part in parts]
        base = max(digit.high for digit in digits) - min(digit.low for digit in digits) + 1
        if max(map(_size, numbers)) * base + max(map(_size, digits)) >= 2**30:
            return None
        numbers = [number * base + digit for number, digit in zip(numbers, digits, strict=True)]
    return numbers


def _size(number: Value) -> int:
    return max(-lift(number).low, lift(number).high)


def best_so_far(theres: list[Value], keys: list[tuple[Any, ...]], sign: int) -> Iterator[Value]:
    """For each thing, whether it is there and its key beats those of all the earlier ones that are.

    The greatest key is the best, or with a `sign` of −1 the least.
    """
    if numbers := as_whole_numbers(keys):
        # What is not there gets a key worse than any, so no step waits for the comparison before.
        worst = -sign * (max(map(_size, numbers)) + 1)
        best: Value = worst
        for there, number in zip(theres, numbers, strict=True):
            number = select(there, number, worst)
            yield number > best if sign > 0 else number < best
            best = (larger if sign > 0 else smaller)(best, number)
        return
    found: Value = Truth(False)
    mark = None
    for there, key in zip(theres, keys, strict=True):
        key = tuple(sign * part for part in key)
        better = there if mark is None else there & (~found | beats(key, mark))
        yield better
        mark = tuple(select(better, new, old) for new, old in zip(key, mark or key, strict=False))
        found |= there


def beats(one: tuple[Any, ...], other: tuple[Any, ...]) -> Any:
    """`one > other`, without a branch."""
    if len(one) != len(other) or not one:
        raise NotBranchFree("has keys of several lengths")
    ahead = one[0] > other[0]
    return ahead | ((one[0] == other[0]) & beats(one[1:], other[1:])) if one[1:] else ahead


_current: contextvars.ContextVar[Trace | None] = contextvars.ContextVar("trace", default=None)


def explore(run: Callable[[], Any], trace: Trace | None = None) -> Outcome:
    """What a function gives in each deal, whichever way its branches go."""
    NotBranchFree.latest.set(None)
    trace = trace or Trace(Deal())
    before = _current.set(trace)
    try:
        return trace.outcome(run)
    finally:
        _current.reset(before)


def current_trace() -> Trace:
    trace = _current.get()
    assert trace is not None
    return trace


def joined(function: Callable[..., Any], *arguments: object, **named: object) -> Any:
    """Call a function. In a trace its paths are joined, if that cannot change what it does."""
    run, trace = functools.partial(function, *arguments, **named), _current.get()
    inputs = function, arguments, tuple(named.items())
    outcome = trace and trace.once(inputs, functools.partial(trace.outcome, run, inputs))
    return trace.resume(outcome) if trace and outcome else run()


def extreme(cards: Cards, key: Callable[[Cards], Any], sign: int) -> Cards:
    """The first card with the greatest key; with a `sign` of −1, with the least."""
    by_suit(cards)
    if (trace := _current.get()) is None:
        return (max if sign > 0 else min)(cards, key=key, default=NO_CARDS)
    work = functools.partial(trace.best, cards, key, sign)
    return trace.resume(trace.once((cards, key, sign), work) or work())


def best(cards: Cards, key: Callable[[Cards], Any]) -> Cards:
    """Return the one of `cards` with the greatest `key(card)`, or no card if there is none.

    `key` returns a number or a tuple. A tie goes to the first card, counting from the two of clubs
    up to the ace of spades.

    >>> best(cards("AC 5H 9H"), key=lambda card: (card in HEARTS, rank(card)))
    cards('9H')
    """
    return extreme(cards, key, 1)
