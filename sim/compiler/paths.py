"""Follows every path through a function that branches on `Lanes`.

When Python asks whether a condition holds, the answer comes from a script. The function is run
again for each script, and the outcomes form a tree with a condition at each fork.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sim.compiler.graph import (
    TRUTH,
    WHOLE,
    Lanes,
    NeedsNumber,
    TooManyPaths,
    Value,
    lift,
    negated,
    oracle,
    select,
)

_MOST_QUESTIONS = 10_000  # On one path; more means a loop that may never end.
_WIDEST_RANGE = 64  # Of a number that is tried value by value.
Outcome = TypeVar("Outcome")


@dataclass
class Fork(Generic[Outcome]):
    condition: Lanes
    yes: "Outcome | Fork[Outcome]"
    no: "Outcome | Fork[Outcome]"


class Explorer:
    """All that the paths of one trace share."""

    def __init__(self, most_paths: int) -> None:
        self._shapes: dict[Hashable, int] = {}
        self._identities: dict[int, int] = {}
        self.most_paths = most_paths  # Through one function.
        self.runs_left: float = 6000  # Of all the functions in one trace.
        self.forks = 0

    def identity(self, value: Lanes) -> int:
        """Equal for two values that are computed alike, on whichever path."""
        if (found := self._identities.get(value.serial)) is not None:
            return found
        known, waiting = self._identities, [value]
        while value.serial not in known:
            last = waiting[-1]
            if unknown := [arg for arg in last.args if arg.serial not in known]:
                waiting += unknown
                continue
            args = [known[arg.serial] for arg in last.args]
            shape = last.op, last.low, last.high, last.kind, last.data, *args
            known[waiting.pop().serial] = self._shapes.setdefault(shape, len(self._shapes))
        return known[value.serial]

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        """`select`, which makes one choice of two that lead to the same value."""

        def same(a: Value, b: Value) -> bool:
            return self.identity(lift(a)) == self.identity(lift(b))

        if same(yes, no):
            return yes
        for test, inner, other in ((condition, no, yes), (negated(condition), yes, no)):
            if isinstance(inner, Lanes) and inner.op == "select":
                then, a, b = inner.args
                if same(a, other) or same(b, other):
                    also, rest = (then, b) if same(a, other) else (negated(then), a)
                    return select(test | also, other, rest)
        return select(condition, yes, no)

    def explore(self, run: Callable[[], Outcome]) -> Outcome | Fork[Outcome]:
        paths = 1

        def grow(script: Sequence[bool]) -> Outcome | Fork[Outcome]:
            nonlocal paths
            path = _Path(self, script)
            before = oracle.set(path)
            try:
                tree: Outcome | Fork[Outcome] = run()
            finally:
                oracle.reset(before)
            new = range(len(script), len(path.answers))
            paths, self.forks = paths + len(new), self.forks + len(new)
            self.runs_left -= 1
            if paths > self.most_paths or self.runs_left < 0:
                raise TooManyPaths(f"has more than {self.most_paths} paths through its branches")
            for at in reversed(new):
                tree = Fork(path.conditions[at], tree, grow([*path.answers[:at], False]))
            return tree

        return grow([])


class _Path:
    """Answers from a script, and past its end says yes. It never asks what it already knows."""

    def __init__(self, explorer: Explorer, script: Sequence[bool]) -> None:
        self._identity, self._script, self._questions = explorer.identity, script, 0
        self._most_answers = explorer.most_paths
        self._ranges: dict[int, tuple[int, int]] = {}
        self.conditions: list[Lanes] = []
        self.answers: list[bool] = []

    def _range(self, value: Lanes) -> tuple[int, int]:
        return self._ranges.get(self._identity(value), (value.low, value.high))

    def _known(self, condition: Lanes) -> bool | None:
        low, high = self._range(condition)
        if low == high:
            return bool(low)
        if condition.op in ("less", "equal"):
            (a_low, a_high), (b_low, b_high) = map(self._range, condition.args)
            if a_high < b_low or a_low > b_high:
                return condition.op == "less" and a_high < b_low
            if condition.op == "less" and a_low >= b_high:
                return False
            if a_low == a_high == b_low == b_high:
                return True
        return None

    def _learn(self, condition: Lanes, answer: bool) -> None:
        self._ranges[self._identity(condition)] = answer, answer
        if condition.op in ("less", "equal") and all(arg.kind == WHOLE for arg in condition.args):
            for side, (one, other) in zip(
                (1, -1), (condition.args, condition.args[::-1]), strict=True
            ):
                (low, high), (least, most) = self._range(one), self._range(other)
                if condition.op == "equal" and answer:
                    low, high = max(low, least), min(high, most)
                elif condition.op == "equal":
                    low, high = low + (low == least == most), high - (high == least == most)
                elif answer == (side == 1):  # It is the smaller, or at least not the larger.
                    high = min(high, most - answer)
                else:
                    low = max(low, least + answer)
                self._ranges[self._identity(one)] = low, high

    def holds(self, condition: Lanes) -> bool:
        while condition.kind == TRUTH and condition.op == "same":
            condition = condition.args[0]
        if condition.op == "not":
            return not self.holds(condition.args[0])
        self._questions += 1
        if self._questions > _MOST_QUESTIONS or len(self.answers) > self._most_answers:
            raise TooManyPaths("loops for as long as the cards say")
        if (answer := self._known(condition)) is None:
            at = len(self.answers)
            answer = self._script[at] if at < len(self._script) else True
            self.conditions.append(condition)
            self.answers.append(answer)
            self._learn(condition, answer)
        return answer

    def value(self, number: Lanes) -> int:
        if number.kind == TRUTH:
            return int(self.holds(number))
        low, high = self._range(number)
        if number.kind != WHOLE or high - low >= _WIDEST_RANGE:
            raise NeedsNumber
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (low, middle - 1) if number < middle else (middle, high)
        return low
