"""Strategies written at random, with loops, fractions, and changes under branches."""

import linecache
import random

SETS = ["view.legal", "view.hand & HEARTS", "view.trick", "view.unseen & cards('AS KS QS 2C')"]
CONDITIONS = [
    *("QS in view.legal", "view.legal & view.led", "view.chance(0.4)", "len(view.legal) > 2"),
    *("3 <= view.trick_number < 9", "x > 1", "view.led in (CLUBS, HEARTS)", "rank(card) % 3"),
    *("f > 1.3", "f / 3 <= x", "card in items", "items", "len(items) > x", "card.suit in seen"),
    *("kept is None", "kept and rank(kept) < rank(card)", "mood == 'shy'", "card in view.beating"),
    *("any(view.chance(0.3) for c in items)", "all(c.rank > 4 for c in view.trick)"),
    *("(x, f) < (2, 1.5)", "view.last is True", "round(f, 1) > 0.7", "items == []"),
    "seen.get(HEARTS, 0) > 1",
]
CARDS = [
    *("lowest(view.legal)", "highest(view.legal)", "view.random_card(view.legal)", "kept or card"),
    *(
        "items[-1] if items else card",
        "min(items, key=rank, default=card)",
        "next(iter(items), QS)",
    ),
    "max(view.legal, key=lambda c: (c.rank * x) % 5)",
    "items[x % len(items)] if items else card",
    "best(view.legal, lambda c: seen.get(c.suit, 0.5))",
]
CHANGES = [
    *("x += count(view.trick & HEARTS) + 1", "x = min(x, len(view.hand)) - 1", "x = int(f) % 7"),
    *("f += 0.1 * rank(card)", "f = f * 0.7 - x / 3", "f = abs(f) / (1 + len(items))", "f = 1"),
    *("f = sum(0.1 * len(view.hand & s) for s in SUITS)", "f += math.sqrt(rank(card))"),
    *("items.append(card)", "items.append(card)", "other.append(card)", "items = items[1:3]"),
    *("items.sort(key=rank)", "items.reverse()", "other = items", "items, other = other, items"),
    *("items and items.pop()", "items = [c for c in view.trick if c != card]", "other.clear()"),
    *("seen[card.suit] = seen.get(card.suit, 0) + 1", "seen.pop(card.suit, None)", "kept = card"),
    *("kept = None", "mood = 'bold'", "mood = 'shy'", "slots[rank(card) % 3] += 1"),
    *("x += slots[x % 3]", "x = sum(n for _, n in seen.items())", "x = helper(view, items)"),
    "x = len([a for a, b in zip(items, other) if a != b])",
    "x = next((i for i, s in enumerate(seen) if s == HEARTS), 5)",
]
START = """
import math
from sim.kit import *

def helper(view, items):
    for at, card in enumerate(items):
        if card in view.beating:
            return at
    return -1

def choose(view, result):
    card, kept, x, f, mood = lowest(view.legal), None, 0, 0.5, 'shy'
    items, other, seen, slots = [], [highest(view.hand)], {}, [0] * 3
"""
# Whatever the variables hold changes the card.
END = """
    result.append(x + int(f * 16) + sum(slots) + 3 * len(other) + len(seen) + (mood == 'shy'))
    result.append(rank(card) + (rank(items[0]) + len(items) if items else 0))
    return kept or card

def play(view):
    result = []
    card = choose(view, result)
    wanted = SUITS[(sum(result) + rank(card)) % 4]
    return (lowest if sum(result) % 3 else highest)(prefer(view.legal, wanted))
"""


def _condition(chance):
    one, other = chance.sample(CONDITIONS, 2)
    return chance.choice([one, one, f"not ({one})", f"{one} and {other}", f"{one} or {other}"])


def _block(chance, depth, *, looping):
    lines = []
    for _ in range(chance.randint(1, 2) if depth < 2 else 4):
        kind = chance.choice(
            ["change", "change", "card", *["if", "if", "for", "for", "try"] * (depth > 0)]
        )

        def inner(looping=looping):
            return [f"    {line}" for line in _block(chance, depth - 1, looping=looping)]

        if kind == "if":
            jump = chance.choice(["pass", "pass", "return card", *["break", "continue"] * looping])
            lines += [f"if {_condition(chance)}:", *inner(), f"    {jump}"]
            lines += ["else:", *inner()] if chance.random() < 0.5 else []
        elif kind == "for" and not looping:
            lines += chance.choice(
                [
                    [f"for card in {chance.choice(SETS)}:"],
                    ["for card in other[:2]:"],
                    ["left = view.trick", "while left:", "    left -= (card := lowest(left))"],
                ]
            )
            lines += inner(looping=True)
        elif kind == "try":
            lines += ["try:", "    x = 9 // (x % 3) + rank(other[1])", *inner()]
            lines += ["except ZeroDivisionError:", "    x = 2", "except IndexError:", *inner()]
        else:
            lines += [
                f"card = {chance.choice(CARDS)}" if kind == "card" else chance.choice(CHANGES)
            ]
    return lines


def function_in(source, name="play"):
    """As a notebook's cell would define it."""
    file = f"<cell {hash(source)}>"
    linecache.cache[file] = len(source), None, source.splitlines(True), file
    exec(compile(source, file, "exec"), space := {"__name__": "__main__"})
    return space[name]


def program(seed):
    lines = _block(random.Random(seed), 2, looping=False)
    return START + "\n".join(f"    {line}" for line in lines) + END
