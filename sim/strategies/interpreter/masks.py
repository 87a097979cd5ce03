"""The deals in which a piece of code runs, as a chain of conditions."""

from collections.abc import Callable, Iterable
from typing import Any

from sim.compiler.graph import TRUTH, Lanes, Value, marked, negated
from sim.compiler.plain import Truth

YES, NO = Truth(True), Truth(False)
_DEEPEST = 2  # How far to look into the parts of a condition. Less only makes a longer program.


def as_condition(truth: Any) -> Value:
    """A truth for which `~` means "not", and which is `Lanes` only if deals may differ in it."""
    if not isinstance(truth, Lanes):
        return YES if truth else NO
    return marked(truth, None) if truth.low != truth.high else Truth(truth.low)


def any_of(conditions: Iterable[Value]) -> Value:
    found: Value = NO
    for condition in conditions:
        found |= condition
    return found


class Mask:
    """The deals of a parent in which one more condition holds. The first mask has all deals."""

    def __init__(
        self,
        identity: Callable[[Lanes], int],
        count_work: Callable[[float], None],
        parent: "Mask | None" = None,
        condition: Value = YES,
    ) -> None:
        self._identity, self._count_work = identity, count_work
        self._parent, self._condition = parent or self, condition
        self._depth: int = parent._depth + 1 if parent else 0
        self._known: dict[int, bool] = dict(parent._known) if parent else {}
        self._children: dict[int, Mask] = {}
        self.holds: Value = parent.holds & condition if parent else YES  # The whole chain.
        self._learn(condition)

    def _learn(self, condition: Value) -> None:
        waiting = [(condition, True)]
        while waiting:
            part, answer = waiting.pop()
            if not isinstance(part, Lanes) or self._identity(part) in self._known:
                continue
            self._known[self._identity(part)] = answer
            if part.op == "not":
                waiting.append((part.args[0], not answer))
            elif part.op == ("and" if answer else "or"):
                waiting += [(arg, answer) for arg in part.args]

    def decides(self, condition: Value, depth: int = _DEEPEST) -> bool | None:
        """Whether the condition holds here, if that is the same in all these deals."""
        if not isinstance(condition, Lanes):
            return bool(condition)
        if (answer := self._known.get(self._identity(condition))) is not None:
            return answer
        if condition.kind == TRUTH and condition.op == "not":
            answer = self.decides(condition.args[0], depth)
            return None if answer is None else not answer
        if condition.kind != TRUTH or condition.op not in ("and", "or") or not depth:
            return None
        answers = [self.decides(arg, depth - 1) for arg in condition.args]
        decisive = condition.op == "or"
        return decisive if decisive in answers else None if None in answers else not decisive

    def where(self, condition: Value) -> "Mask | None":
        """Those of these deals in which the condition holds; None if there are none."""
        if (answer := self.decides(condition)) is not None:
            return self if answer else None
        assert isinstance(condition, Lanes)
        if (key := self._identity(condition)) not in self._children:
            self._count_work(2 + len(self._known) / 100)
            self._children[key] = Mask(self._identity, self._count_work, self, condition)
        return self._children[key]

    def is_within(self, other: "Mask") -> bool:
        """Whether the other is known to have all these deals."""
        return self.decides(other.given(self)) is True

    def without(self, other: "Mask") -> "Mask | None":
        return self.where(negated(other.given(self)))

    def shared_with(self, other: "Mask") -> "Mask":
        """The latest mask from which both come."""
        one = self
        while one is not other:
            one, other = (one._parent, other) if one._depth > other._depth else (one, other._parent)
        return one

    def joined_with(self, other: "Mask") -> "Mask":
        shared = self.shared_with(other)
        return shared.where(self.given(shared) | other.given(shared)) or shared

    def given(self, context: "Mask") -> Value:
        """The condition under which one of the context's deals is also one of these."""
        link, shared, unknown = self, self.shared_with(context), []
        self._count_work((self._depth - shared._depth) / 4 + (context._depth - shared._depth) / 100)
        while link is not shared:
            if (answer := context.decides(link._condition)) is False:
                return NO
            if answer is None:
                unknown.append(link._condition)
            link = link._parent
        condition: Value = YES
        for each in reversed(unknown):  # From the oldest on, so that chains share their work.
            condition &= each
        answer = context.decides(condition) if len(unknown) > 1 else None
        return condition if answer is None else Truth(answer)
