"""Corners of Python in which a compiled strategy could easily play other cards."""

import pytest

import sim
from sim.kit import explain, strategy
from tests.strategies.programs import function_in
from tests.strategies.speeds import check

START = """
import functools, itertools
import numpy as np
from collections import Counter
from sim.kit import *
W = np.array([0.45, 0.3, 0.65] * 5)
BASE = {CLUBS: 1, SPADES: 2}
def play(view):
    card = lowest(view.legal)
    few = [each for each in view.legal & cards("2C 5C 9H QS AS")]
"""
END = "\n    return highest(view.legal) if bold else card"

COMPILED = {
    "an else after a condition that the mask implies": """
        has_high = any(c.rank > 10 for c in view.legal)
        for each in view.legal:
            if not has_high:
                continue
            card = each
        bold = False""",
    "a key that is None for what is not there": """
        ranks = {c: c.rank for c in view.hand & SPADES}
        bold = max(view.legal & SPADES, key=ranks.get, default=card) == QS""",
    "del from a Counter": """
        counts = Counter(c.suit for c in few)
        del counts[SPADES]
        bold = len(counts) == 1""",
    "the remainder of a fraction": "bold = (count(view.hand) / 2) % 1",
    "extend by a generator that reads the list": """
        suits = []
        suits.extend(c.suit for c in few if c.suit not in suits)
        bold = len(suits) == 2""",
    "a dict's views": """
        ranks = {c: c.rank for c in few}
        values = ranks.values()
        bold = values and sum(values) > len(ranks.keys()) * min(values)""",
    "NumPy's integers as keys": "bold = dict(zip(np.arange(2, 9), W)).get(card.rank, 0) > 0.4",
    "a list before its keys": """
        picked = (c for c in few if view.chance(0.7))
        bold = sorted(picked, key=lambda c: view.chance(0.5))[:1] == []
        bold = bold or view.chance(0.5)""",
    "a lambda in a default": """
        def pick(cs, key=lambda card: card.rank):
            return min(cs, key=key) if cs else card
        bold = pick(few) != card""",
    "copies that are changed": """
        counts, worth, slots, seen = dict.fromkeys(SUITS, 0), BASE.copy(), 2 * [0], set()
        for c in few:
            counts[c.suit] += 1
            worth.update({c.suit: c.rank})
            slots[c.rank % 2] += 1
            seen |= {c.rank // 4}
        total = functools.reduce(max, [counts[CLUBS], worth[SPADES], slots[1]])
        total += sorted(seen or [0])[0]
        bold = divmod(total, 3)[1]""",
    "tuples that end in a card": """
        options = sorted((len(view.hand & c.suit), at, c) for at, c in enumerate(few))
        bold = options and options[0][2] in CLUBS""",
}
IN_PYTHON = {
    "a NumPy number over zero": "bold = W[card.rank] / count(view.trick) > 0.3",
    "NumPy's truths added": "bold = (W[card.rank] > 0.4) + (W[len(few)] > 0.2) == 2",
    "NumPy's rounding": "bold = round(W[card.rank], 1) > 0.45",
    "an array as an index": "bold = W[np.array([card.rank, len(few)])].sum() > 0.9",
    "a generator that a library stops": """
        bold = next(itertools.islice((view.chance(0.5) for _ in range(3)), 1))
        bold = bold and view.chance(0.5)""",
    "a list that changes under zip": """
        sums = [len(few), 1, 1, 1]
        for at, each in zip(range(3), sums):
            sums[at + 1] += each
        bold = sums[3] > 4""",
    "where with None": "bold = view.trick and where(len(few) > 1, 10, None)",
    "a truth in a variable": "wanted = True; bold = view.last is wanted",
}


def function_with(body):
    lines = [line.removeprefix("    ") for line in body.splitlines() if line]
    return function_in(START + ("\n".join(lines) if "\n" in body else f"    {body}") + END)


@pytest.mark.parametrize("name", COMPILED)
def test_it_is_compiled_as_python_means_it(name):
    check(function_with(COMPILED[name]), "vector", "pikk-dama", deals=20, rules={"players": 3})


@pytest.mark.parametrize("name", IN_PYTHON)
def test_it_is_left_to_python_before_any_trial(name):
    said = explain(strategy(function_with(IN_PYTHON[name])), "pikk-dama")
    assert said.startswith("play: python") and "<cell" in said, said


def test_what_a_try_covers_is_part_of_the_version():
    lines = ["    card = few[1]", "    try:", "        card = few[2]"]
    handler = "\n    except IndexError:\n        pass\n    return card"
    wrong = function_in(START + "\n".join(lines) + handler)
    right = function_in(START + "\n".join([lines[1], "    " + lines[0], lines[2]]) + handler)
    with pytest.raises(sim.SimError, match="IndexError"):
        sim.simulate("pikk-dama", 10, seats=strategy(wrong), seed=1)
    assert len(sim.simulate("pikk-dama", 10, seats=strategy(right), seed=1)) == 10


def test_the_order_of_an_outside_set_is_not_taken_from_an_equal_one():
    body = "\n    return (highest if next(iter(KEYS)) else lowest)(view.legal)\nKEYS = set({})"
    for keys in ([0, 8], [8, 0]):
        check(function_in(START + body.format(keys)), "vector", "pikk-dama", deals=4)
