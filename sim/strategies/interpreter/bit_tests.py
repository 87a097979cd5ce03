"""Joins tests of bits, of which a loop over a set leaves one for each member.

That two sets both have a member is `(a & b) & bit != 0`, and all the members share `a & b`. That a
set has one member or another is `a & (bit | other_bit) != 0`.
"""

import collections
import functools
import operator
from typing import NamedTuple

from sim.compiler.graph import TRUTH, WHOLE, Lanes, Value, lift
from sim.compiler.program import Program, flatten
from sim.strategies.interpreter.masks import any_of

_Factor = tuple[int, bool]  # A number by its place in the program, and whether it is inverted.


class _Test(NamedTuple):
    """Whether one of these bits is set in all the factors."""

    factors: frozenset[_Factor]
    bits: int


class _Joiner:
    """Builds a program anew. `made` has what stands for each instruction."""

    def __init__(self, program: Program) -> None:
        self._code, self._tests = program.instructions, dict[int, _Test]()
        uses = collections.Counter(arg for each in self._code for arg in each.args)
        uses.update([*program.results, *(at for _, at in program.stores)])
        ors = {at for at, each in enumerate(self._code) if (each.op, each.kind) == ("or", TRUTH)}
        # The links of a chain of `or` that nothing but the next link needs.
        self._links = {at for end in ors for at in self._code[end].args if uses[at] == 1} & ors
        self.made: list[Lanes] = []
        for at, (op, places, low, high, kind, data) in enumerate(self._code):
            args = tuple(self.made[place] for place in places)
            made: Value = Lanes(op, args, low, high, kind, data)
            if at in ors and at not in self._links:
                made = self._any_of(places)
            elif kind == TRUTH and (test := self._test_at(at)):
                self._tests[at] = test
                made = self._make(test) if len(test.factors) > 1 else made
            self.made.append(lift(made))

    def _masked(self, at: int) -> tuple[int, int] | None:
        """The number's place and the bits, if this instruction is `number & bits == 0`."""
        if self._code[at].op != "equal":
            return None
        masked, zero = (self._code[place] for place in self._code[at].args)
        if (masked.op, masked.kind) == ("and", WHOLE) and zero.low == zero.high == 0:
            number, bits = (self._code[place] for place in masked.args)
            if number.kind == WHOLE and bits.op == "const" and 0 < bits.low < 2**16:
                return masked.args[0], bits.low
        return None

    def _test_at(self, at: int) -> _Test | None:
        op, places = self._code[at][:2]
        if op == "not" and (masked := self._masked(places[0])):
            return _Test(frozenset([(masked[0], False)]), masked[1])
        if (masked := self._masked(at)) and masked[1].bit_count() == 1:
            return _Test(frozenset([(masked[0], True)]), masked[1])
        if op == "and" and all(place in self._tests for place in places):
            one, other = (self._tests[place] for place in places)
            if one.bits == other.bits and one.bits.bit_count() == 1:
                return _Test(one.factors | other.factors, one.bits)
        return None

    def _make(self, test: _Test) -> Value:
        # Inverting 16 bits alone keeps the lanes narrow.
        factors = (self.made[at] ^ (0xFFFF * inverted) for at, inverted in sorted(test.factors))
        return (functools.reduce(operator.and_, factors) & test.bits) != 0

    def _any_of(self, places: tuple[int, ...]) -> Value:
        bits_of = collections.defaultdict[frozenset[_Factor], int](int)
        waiting, others = list(places), []
        while waiting:
            if (at := waiting.pop()) in self._links:
                waiting += self._code[at].args
            elif at in self._tests:
                bits_of[self._tests[at].factors] |= self._tests[at].bits
            else:
                others.append(self.made[at])
        return any_of([*others[::-1], *(self._make(_Test(*test)) for test in bits_of.items())])


def with_tests_joined(program: Program) -> Program:
    made = _Joiner(program).made
    stores = [(row, made[at]) for row, at in program.stores]
    joined = flatten(stores, [made[at] for at in program.results])
    return min(program, joined, key=lambda each: len(each.instructions))
