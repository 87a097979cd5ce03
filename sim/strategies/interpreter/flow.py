"""Branches, jumps and exceptions under masks, and calls to code that is not interpreted."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

from sim.compiler.graph import Lanes, NotBranchFree, TooManyPaths, Value, negated, oracle
from sim.compiler.paths import Fork
from sim.engine.cards import where
from sim.engine.tricks.state import Deal
from sim.strategies.branching import NO_VALUE, Outcome, Trace, is_of_the_trace
from sim.strategies.interpreter.masks import NO, YES, Mask
from sim.strategies.interpreter.values import OneOf, Variable, first_of

Work = Callable[[], Any]
_HANDLERS = object()  # The target of an exception.


class Unreachable(BaseException):
    """No deal goes on from here."""


class TooLong(TooManyPaths):
    def __init__(self) -> None:
        super().__init__(
            "has too many loops within loops",
            "Replace an inner loop by sets, as in count(view.unseen & below(card)).",
        )


class _Branches(BaseException):
    """Code that was called directly has asked about a value that differs from deal to deal."""


class _NoAnswers:
    def holds(self, _: Lanes) -> NoReturn:
        raise _Branches

    value = holds


class _Jump(NamedTuple):
    """Deals that have left by `return`, `break`, `continue` or an exception."""

    target: object
    mask: Mask
    value: Any


class Flow:
    """`mask` has the deals that are at the current line."""

    def __init__(self, trace: Trace, steps: float) -> None:
        self.trace, self.steps_left = trace, steps
        trace.runs_left = math.inf  # They count as steps instead.
        self.mask = Mask(trace.identity, self.step)
        self._jumps: list[_Jump] = []
        self._raised: dict[type, tuple[Value, Exception]] = {}
        self._draws = Variable(trace.deal.draws)
        self.place: tuple[str, int] | None = None  # Of the user's latest statement: file and line.
        self.effects = 0  # How often some deal has drawn a random number or raised.
        self.handlers = 0  # How many `try` blocks are open.

    def outcome(self, work: Work) -> Outcome:
        """What the work gives in each deal."""
        every_deal, before = self.mask, oracle.set(_NoAnswers())
        try:
            value = work()
        except Unreachable:
            value = NO_VALUE
        except _Branches:
            raise NotBranchFree("branches where that cannot be followed") from None
        finally:
            oracle.reset(before)
        return Outcome(value, self._draws.read(every_deal), self._raised)

    def step(self, count: float = 1) -> None:
        """Count work, so that what would take minutes is given up within seconds."""
        self.steps_left -= count
        if self.steps_left < 0:
            raise TooLong

    def _go_on(self, start: Mask, gone: Iterable[Mask], results: Sequence[tuple[Mask, Any]]) -> Any:
        """Where ways meet again: the deals that are left, and the value of each one's way."""
        mask: Mask | None = start
        for each in gone:
            mask = mask and mask.without(each)
        if mask is None or not results:
            raise Unreachable
        self.mask, last = mask, results[-1][1]
        if all(value is last for _, value in results):
            return last
        return first_of(mask, results[:-1], last)

    def cases(self, cases: Iterable[tuple[Value, Work]]) -> Any:
        """Each deal does the first work whose condition holds. The last condition is `YES`."""
        start, gone, results = self.mask, list[Mask](), list[tuple[Mask, Any]]()
        rest: Mask | None = start
        for condition, work in cases:
            if rest and (inside := rest.where(condition)):
                if inside is start and not results and not gone:
                    return work()
                self.mask, first = inside, len(self._jumps)
                try:
                    results.append((inside, work()))
                    gone += [jump.mask for jump in self._jumps[first:]]
                except Unreachable:
                    gone.append(inside)
                rest = rest.where(negated(condition))
        return self._go_on(start, gone, results)

    def either(self, condition: Value, yes: Work, no: Work = lambda: None) -> Any:
        return self.cases(((condition, yes), (YES, no)))

    def split(self, work: Callable[..., Any], *values: Any) -> Any:
        """Call the work with each of the options that the values have in these deals."""
        for at, value in enumerate(values):
            if isinstance(value, OneOf):
                cases = [
                    (
                        when,
                        functools.partial(self.split, work, *values[:at], one, *values[at + 1 :]),
                    )
                    for when, one in value.options
                    if self.mask.decides(when) is not False
                ]
                if not cases:
                    raise Unreachable
                return self.cases([*cases[:-1], (YES, cases[-1][1])])
        return work(*values)

    def jump(self, target: object, value: Any = None) -> NoReturn:
        self._jumps.append(_Jump(target, self.mask, value))
        raise Unreachable

    def until(self, target: object, work: Work) -> Any:
        """Do the work, and take back the deals that jumped to the target, with their values."""
        start, first, results = self.mask, len(self._jumps), []
        with contextlib.suppress(Unreachable):
            results.append((start, work()))
        jumps = self._jumps[first:]
        arrived = [(each.mask, each.value) for each in jumps if each.target is target]
        self._jumps[first:] = passing = [each for each in jumps if each.target is not target]
        if results and not arrived:
            return results[0][1]
        return self._go_on(start, [each.mask for each in passing], arrived + results)

    def raise_if(self, condition: Value, error: Exception) -> None:
        vars(error)["is_certain"] = True  # See `is_of_the_trace`.
        self.effects += self.mask.decides(condition) is not False
        if self.handlers:
            self.either(condition, lambda: self.jump(_HANDLERS, error))
        elif mask := self.mask.where(condition):
            # These deals are at fault whatever follows, so they need not be masked out.
            before, first = self._raised.get(type(error), (NO, error))
            self._raised[type(error)] = before | mask.holds, first
            if mask is self.mask:
                raise Unreachable

    def fail(self, error: Exception) -> NoReturn:
        self.raise_if(YES, error)
        raise Unreachable

    def attempt(self, work: Callable[[], None]) -> Any:
        """Do the work. In each deal, this gives the exception that it raised, or None."""
        self.handlers += 1
        try:
            return self.until(_HANDLERS, work)
        finally:
            self.handlers -= 1

    def directly(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        """Call what changes nothing, draws no random number, and seldom branches."""
        draws = self.trace.deal.cells[Deal.draws.row]
        try:
            result = function(*arguments, **named)
        except _Branches:
            return self.on_paths(function, *arguments, **named)
        except Exception as error:
            takes_none = any(each is None for each in arguments) and function is not where
            if takes_none and is_of_the_trace(error):
                NotBranchFree.latest.set(None)  # Python fails too, as with `rank(None)`.
            elif is_of_the_trace(error) or NotBranchFree.latest.get():
                raise
            self.fail(error)
        if self.trace.deal.cells[Deal.draws.row] is not draws:
            raise NotBranchFree("draws a random number inside an attribute or an operator")
        return result

    def on_paths(self, function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        """Call any function, by following each path through it. It must change nothing."""
        self.trace.deal.draws = self._draws.read(self.mask)
        draws = self.trace.signature(self.trace.deal.draws)

        def follow(tree: Outcome | Fork[Outcome]) -> Any:
            self.step()
            if isinstance(tree, Fork):
                return self.either(
                    tree.condition, lambda: follow(tree.yes), lambda: follow(tree.no)
                )
            if self.trace.signature(tree.draws) != draws:
                self._draws.write(self.mask, tree.draws)
                self.effects += 1
            for _, error in tree.raised.values():
                self.fail(error)
            return tree.value

        inputs = getattr(function, "__self__", None), arguments, tuple(named.values())
        return follow(self.trace.paths(functools.partial(function, *arguments, **named), inputs))
