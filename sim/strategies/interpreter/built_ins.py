"""Python's built-ins, for values that differ from deal to deal. `library.py` has the others."""

import collections
import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

from sim.compiler import floats
from sim.compiler.graph import (
    BARE,
    REAL,
    Lanes,
    NotBranchFree,
    Value,
    lift,
    mark_of,
    marked,
    negated,
    select,
)
from sim.compiler.plain import Number
from sim.engine.cards import NO_CARDS, Cards, as_cards, by_suit, count, where
from sim.strategies.branching import as_whole_numbers, best, best_so_far
from sim.strategies.interpreter import library
from sim.strategies.interpreter.containers import SEQUENCES, Generator, Item, Visit, in_any_order
from sim.strategies.interpreter.masks import NO, any_of, as_condition
from sim.strategies.interpreter.operators import Operators
from sim.strategies.interpreter.sizes import most_cards
from sim.strategies.interpreter.values import (
    UNSET,
    Container,
    KnownCards,
    is_number,
    merge,
    varies,
)

STAND_INS: dict[Callable[..., Any], Callable[..., Any]] = {}
StandIn = Callable[..., Any]


def _stands_for(function: Callable[..., Any]) -> Callable[[StandIn], StandIn]:
    return lambda stand_in: STAND_INS.setdefault(function, stand_in)


@_stands_for(len)
def _len(run: Operators, things: Any) -> Value:
    if isinstance(things, Generator) and things.of_dict is not None:
        things = things.of_dict
    if isinstance(things, Container):
        return marked(run.length(things), BARE)
    return marked(count(things), BARE) if isinstance(things, Cards) else run.directly(len, things)


@_stands_for(bool)
def _bool(run: Operators, value: Any = False) -> Value:
    return marked(run.truth(value), BARE)


@_stands_for(int)
def _int(run: Operators, number: Any = 0) -> Value:
    if not isinstance(number, Lanes):
        return run.directly(int, number)
    return floats.truncated(number) if number.kind == REAL else marked(+number, BARE)


@_stands_for(float)
def _float(run: Operators, number: Any = 0) -> Any:
    return marked(number * 1.0, BARE) if isinstance(number, Lanes) else run.directly(float, number)


@_stands_for(round)
def _round(run: Operators, number: Any, ndigits: Any = None) -> Any:
    if isinstance(number, Lanes) and number.kind == REAL and not varies(ndigits):
        return floats.rounded(number, ndigits)
    return run.directly(round, number, ndigits)


@_stands_for(range)
def _range(run: Operators, *ends: Value) -> Any:
    return run.call(library.varying_range, *ends) if varies(ends) else run.directly(range, *ends)


@_stands_for(list)
def _list(run: Operators, things: Any = ()) -> Container:
    return run.listed(things)


@_stands_for(tuple)
def _tuple(run: Operators, things: Any = ()) -> Any:
    made = run.listed(things)
    made.kind = tuple
    fixed = not any(isinstance(there, Lanes) for there, _ in run.present(made))
    return tuple(run.fixed_items(made)) if fixed else made


def _is_mapping(things: Any) -> bool:
    if isinstance(things, Container):
        return things.kind not in (*SEQUENCES, set)
    return isinstance(things, Mapping)


@_stands_for(dict)
def _dict(run: Operators, things: Any = (), /, **named: Any) -> Container:
    made = run.new(dict)
    pairs = run.call(library.dict_items, things) if _is_mapping(things) else things
    for each in (pairs, named.items()):
        run.each(each, lambda pair: run.put(made, *run.fixed_items(pair)))
    return made


@_stands_for(collections.defaultdict)
def _defaultdict(run: Operators, factory: Any) -> Container:
    return run.new(collections.defaultdict, factory)


@_stands_for(collections.Counter)
def _counter(run: Operators, things: Any = ()) -> Container:
    made = _dict(run, things if _is_mapping(things) else ())
    made.kind = collections.Counter
    run.call(library.counter_update, made, () if _is_mapping(things) else things)
    return made


def _while_unchanged(run: Operators, copy: Generator, *originals: Any) -> Generator:
    """Python would read the original lists, and so would see a change to them."""
    lists = [each for each in originals if isinstance(each, Container)]
    before = [each.changes for each in lists]

    def check() -> None:
        if [each.changes for each in lists] != before:
            raise NotBranchFree("changes a list that zip or reversed reads", "Use an index.")

    def go_through(visit: Visit) -> None:
        def checked(item: Any) -> None:
            check()
            visit(item)

        run.each(copy, checked)
        check()

    return Generator(go_through)


@_stands_for(zip)
def _zip(run: Operators, first: Any, *others: Any, strict: bool = False) -> Generator:
    # Another generator would be run past its use.
    if any(isinstance(each, Generator) and each.of_dict is None for each in others):
        raise NotBranchFree("zips a generator", "Make a list of it.")
    zipped = run.call(library.zipped, first, tuple(map(run.listed, others)), strict)
    return _while_unchanged(run, zipped, *(getattr(each, "of_dict", each) for each in others))


@_stands_for(reversed)
def _reversed(run: Operators, things: Any) -> Generator:
    backwards = run.subscript(things, slice(None, None, -1))
    return _while_unchanged(run, run.call(iter, backwards), things)


@_stands_for(sum)
def _sum(run: Operators, things: Any, start: Any = 0) -> Any:
    def as_term(value: Any) -> Any:  # It makes one number of a truth here and a number there.
        return run.operate(operator.pos, value)

    items = run.items(things, as_term)
    if not is_number(start) or not all(is_number(value) for _, value in items):
        raise NotBranchFree("takes the sum of what is not a number")
    terms = []
    for there, value in items:
        zero = marked(0.0 if lift(value).kind == REAL else 0, mark_of(value))
        terms.append(merge(there, value, zero))
    return floats.total(terms, start)


def _rated(run: Operators, things: Any, key: Any) -> list[Item]:
    """Each thing with its key."""
    things = in_any_order(things) if key is None else things
    return run.items(things, lambda thing: (thing, thing if key is None else run.call(key, thing)))


def _all_numbers(key: Any) -> bool:
    return all(map(is_number, key if isinstance(key, tuple) else (key,)))


def _comes_before(run: Operators, before: Callable[..., Any], key: Any, other: Any) -> Value:
    return run.truth(run.operate(before, key, other))


def _take_first(run: Operators, rated: list[Item], before: Callable[..., Any]) -> tuple[Any, Value]:
    """The first thing whose key no other's comes before, and its index."""
    found, (thing, key) = rated[0]
    index: Value = Number(0)
    keys = [key if type(key) is tuple else (key,) for _, (_, key) in rated]
    alike = len({type(key) is tuple for _, (_, key) in rated}) == 1  # Else Python would raise.
    if alike and as_whole_numbers(keys):
        sign, theres = 1 if before is operator.gt else -1, [there for there, _ in rated]
        for at, better in enumerate(map(as_condition, best_so_far(theres, keys, sign))):
            thing, index = merge(better, rated[at].value[0], thing), select(better, at, index)
        return thing, index
    for at, (there, (other, other_key)) in enumerate(rated[1:], 1):
        compare = functools.partial(_comes_before, run, before, other_key, key)
        # Numbers may be compared in deals that lack them, and that makes a shorter program.
        harmless = _all_numbers(key) and _all_numbers(other_key)
        ahead = compare() if harmless else run.either(there & found, compare, lambda: NO)
        better = there & (negated(found) | ahead)
        thing, key = merge(better, other, thing), merge(better, other_key, key)
        index, found = select(better, at, index), found | there
    return thing, index


def _in_order(run: Operators, rated: list[Item], *, reverse: bool, most: int) -> Container:
    """The things by their keys, with ties as they came. At least the first `most` are there."""
    made = run.new(list)
    if not any(varies(key) for _, (_, key) in rated):
        by_key = functools.partial(sorted, key=lambda item: item.value[1], reverse=reverse)
        for there, (thing, _) in run.directly(by_key, rated):
            if mask := run.mask.where(there):
                run.append(made, thing, mask)
        return made
    mask, before = run.mask, operator.gt if reverse else operator.lt
    for _ in range(most):
        if not (left := mask.where(any_of(there for there, _ in rated))):
            break
        thing, index = _take_first(run, rated, before)
        run.append(made, thing, mask := left)
        run.step(len(rated))
        rated = [Item(there & (index != at), pair) for at, (there, pair) in enumerate(rated)]
    return made


@_stands_for(sorted)
def _sorted(run: Operators, things: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    # Python makes the whole list before it works out any key.
    rated = _rated(run, run.listed(things) if isinstance(things, Generator) else things, key)
    most = most_cards(things, run.trace.deal.shape) if isinstance(things, Cards) else len(rated)
    in_order = functools.partial(_in_order, run, rated, most=most)
    return run.either(
        run.truth(reverse), lambda: in_order(reverse=True), lambda: in_order(reverse=False)
    )


def _extreme(
    reverse: bool, run: Operators, *given: Any, key: Any = None, default: Any = UNSET
) -> Any:
    things = given if given[1:] else given[0]
    ordered = _in_order(run, _rated(run, things, key), reverse=reverse, most=1)
    if default is not UNSET:
        return run.either(run.truth(ordered), lambda: run.first(ordered), lambda: default)
    has_any = run.truth(things if isinstance(things, Cards) else ordered)
    run.raise_if(negated(has_any), ValueError("there is nothing to choose from; give it a default"))
    found = run.first(ordered)
    return KnownCards(found, among=things) if isinstance(things, Cards) else found


STAND_INS[min], STAND_INS[max] = (functools.partial(_extreme, reverse) for reverse in (False, True))


@_stands_for(best)
def _best(run: Operators, cards: Cards, key: Any) -> Cards:
    run.directly(by_suit, cards)
    return KnownCards(_extreme(True, run, cards, key=key, default=NO_CARDS), among=cards)


@_stands_for(as_cards)
def _as_cards(run: Operators, choice: Any) -> Cards:
    if not isinstance(choice, Container | tuple):
        return run.directly(as_cards, choice)
    twice: Value = NO
    chosen = NO_CARDS
    for there, cards in run.items(choice, functools.partial(run.call, as_cards)):
        cards = where(there, cards, NO_CARDS)
        chosen, twice = chosen | cards, twice | run.truth(chosen & cards)
    run.raise_if(as_condition(twice), ValueError("it names a card twice"))
    return chosen
