"""Text is data, and a measure that cannot be right is refused with its cause."""

import builtins
import random
import re

import pytest

import sim
from sim.games.presets import read_rules
from sim.kit import HEARTS
from sim.measuring.compiled_query import CompiledQuery
from sim.measuring.query import read_query

RUN = {"per": "seat", "deals": 200, "seed": 1}
NOTES = []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("scor > 0", "Did you mean 'score'"),
        ("others[0].hnad", "Did you mean 'hand'"),
        ("cuont(hand)", "Did you mean 'count'"),
        ("count(hand & spades)", "Did you mean 'SPADES'"),
        ("AS in hand", 'cards("AS")'),
        ('"QS" in hand', "cards("),
        ('cards("ZZ") in hand', "not a card"),
        ("moon", "write deal.moon"),
        ("5²", "not a Python expression"),
        ("highest(hand) == HEARTS", "card in cards"),
        ("QS in (hand, dealt)", "card in cards"),
        ("int(score / 5)", "//"),
        ("max(score, 1, default=0)", "no use for a default"),
        ("max(others, key=lambda s: s.score, key=lambda s: s.tricks).seat", "twice"),
        ("score.points(hand)", "not a record"),
        ("winner", "per='trick'"),
        ("score = 26", "write =="),
        ("score is 0", "=="),
        ("hand", "count("),
        ("hand & HEARTS", "count("),
        ("hand + 1", "count("),
        ("hand & HEARTS > 2", "count("),
        ("hand if shot else 0", "count("),
        ("others[0]", "one number"),
        ("others[3].score", "IndexError"),
        ("1 / 0", "division by zero"),
        ("score / tricks", "division by zero"),
        ("score % tricks", "division by zero"),
        ("min(rank(c) for c in passed)", "default"),
        ("score * 10**8", "Scale it down"),
        ("9 ** 9 ** 9", "power"),
        ("(1,) * 1000000000", "several things"),
        ("sum(1 for a in hand for b in hand for c in hand)", "too many loops"),
        ("-" * 60 + "1", "nested"),
        ("(" * 400 + "1" + ")" * 400, "nested"),
        ("1 + " * 300 + "1", "characters"),
        ("score # and\n+ 1", "comment"),
        ("", "expression"),
        ("__import__('os').getcwd()", "not a function"),
        ("open('x', 'w')", "Unknown function"),
        ("hand.__class__", "Unknown name"),
        ("deal._state", "Unknown name"),
        ("deal.parts", "Unknown name"),
        ("(lambda: 1)()", "not a function"),
        ("[count(1) for count in others]", "not a function"),
        ("(x := 1)", "not allowed"),
        ("f'{score}'", "not allowed"),
        ("max(*others)", "not allowed"),
    ],
)
def test_bad_text(text, words):
    with pytest.raises(sim.SimError, match=re.escape(words)):
        sim.measure("hearts", text, **RUN)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda s: s.scor, "Did you mean 'score'"),
        (lambda s: s.hand & HEARTS, "count("),
        (lambda s: s.hand * 2, "count("),
        (lambda s: s.score / s.tricks, "division by zero"),
        (lambda s: 1 if s.shot else None, "returns nothing"),
        (lambda s: "high", "one number"),
        (lambda s: float("nan"), "one number"),
        (lambda s: random.random(), "uses random"),
        (lambda s: NOTES.append(1) or s.score, "changes a variable"),
        (lambda s: sum(1 for a in s.hand for b in s.hand for c in s.hand), "too many loops"),
        (lambda s: s.others[0] is not s, "uses `is`"),
        (lambda s, t: 1, "one argument"),
        (42, "must be text"),
    ],
)
def test_bad_functions(function, words):
    with pytest.raises(sim.SimError, match=re.escape(words)):
        sim.measure("hearts", function, **RUN)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"per": "tirck"}, "Did you mean 'trick'"),
        ({"by": {"n": "seat"}}, "taken"),
        ({"by": "hand"}, "count("),
        ({"by": "sum(rank(c) ** 6 for c in hand)", "deals": 20_000}, "too many groups"),
        ({"by": [f"score * {n}" for n in (10**5, 10**6, 10**7)]}, "too many groups"),
        ({"where": ["shot"]}, "must be text"),
        ({"game": "find-queen", "per": "trick"}, "deal, seat"),
        ({"measures": {}}, "at least one"),
        ({"measures": [f"number + {n}" for n in range(30)], "per": "trick"}, "too much"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(sim.SimError, match=re.escape(words)):
        sim.measure(**{"game": "hearts", "measures": "score", **RUN, **arguments})


def test_a_fault_names_its_deal_and_seat():
    tricks = sim.simulate("hearts", 200, seed=1).filter(regex="^tricks").to_numpy()
    deal, seat = (int(each[0]) for each in (tricks == 0).nonzero())
    with pytest.raises(sim.SimError, match=f"seat {seat} of deal {deal} .*\n.*--deal {deal}"):
        sim.summarize("hearts", 200, seed=1, measures={"each": "score / tricks"})


def test_text_as_people_paste_it():
    clean = sim.measure("hearts", {"m": 'cards("AS") in hand and score - 3 >= 0'}, **RUN)
    typed = sim.measure("hearts", {"m": "  cards(“a♠”) in hand\n and\u00a0score − 3 ≥ 0\n"}, **RUN)
    assert typed.equals(clean)


PIECES = [
    "score",
    "hand",
    "QS",
    "HEARTS",
    "others",
    "deal",
    "seats",
    "tricks",
    "s",
    "0",
    "1",
    "-1",
    "0.5",
    "1e11",
    "True",
    "None",
    "'QS'",
    "(",
    ")",
    "(",
    ")",
    "[",
    "]",
    ",",
    ".",
    ":",
    "+",
    "-",
    "*",
    "/",
    "//",
    "%",
    "**",
    "&",
    "|",
    "^",
    "~",
    "<",
    "==",
    "=",
    "in",
    "not",
    "and",
    "or",
    "if",
    "else",
    "for",
    "lambda",
    "count(",
    "sum(",
    "max(",
    "min(",
    "any(",
    "len(",
    "best(",
    "abs(",
    "int(",
    "cards(",
    "points(",
    "where(",
    "rank(",
    "key=",
    "default=",
    "__class__",
    "eval(",
    ";",
    "{",
    "}",
    "@",
    "...",
    "\x00",
    "é",
]
SOUND = [
    "sum( s . score for s in others if s . hand & QS )",
    "max( deal . seats , key= lambda s : ( s . tricks , score ) ) . seat + 1",
    "score / tricks if tricks else count( hand & HEARTS ) ** 2",
    "rank( best( hand , lambda s : points( s ) ) ) in [ 1 , others [ -1 ] . score ]",
    "where( QS in hand or not 0 < score < 1 , abs( score ) , len( others [ 1 : ] ) )",
]


def test_no_text_does_more_than_answer_or_be_refused(monkeypatch):
    rules, chance, answered = read_rules("hearts", {"players": 3}), random.Random(1), 0
    monkeypatch.setattr(builtins, "eval", None)
    for _ in range(1000):
        words = chance.choice(SOUND).split()
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(words))
            words[at : at + chance.choice([0, 1, 1, 3])] = chance.sample(
                PIECES, chance.randint(0, 2)
            )
        try:
            CompiledQuery(read_query(rules, " ".join(words), "seat", None, None), rules)
            answered += 1
        except sim.SimError:
            pass
    assert 20 < answered < 400
