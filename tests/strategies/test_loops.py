"""Any valid Python runs, and plays the cards that Python would. Compiling only makes it faster."""

import ast
import heapq
import linecache
import pickle
import random
import re
import uuid
import warnings

import numpy as np
import pytest

import sim
from sim.compiler import cache
from sim.kit import HEARTS, QS, Param, explain, highest, lowest, rank, strategy
from sim.strategies.backends import vector
from sim.strategies.sources import tree_of
from tests.strategies import looping_bots
from tests.strategies.programs import function_in, program
from tests.strategies.speeds import check, speed_of
from tests.strategies.tables import shuffled

THREE = {"players": 3}  # It has one kernel fewer to compile.


@pytest.fixture(autouse=True)
def _compiled_anew(monkeypatch):
    """The cache of programs knows nothing of what these tests patch."""
    monkeypatch.setattr(cache, "KIT", uuid.uuid4().hex)


@pytest.mark.parametrize("deals", [30, pytest.param(2000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("function", looping_bots.ALL)
def test_loops_run_on_vectors(function, deals):
    check(function, "vector", "pikk-dama", deals=deals, rules=THREE)


def test_a_pass_may_be_a_list():
    player = check(looping_bots.sorted_lists, "vector", passes=looping_bots.sorted_lists)
    assert speed_of(player, part="pass") == "vector"


@pytest.mark.parametrize("by_turn", [False, True])
@pytest.mark.parametrize(
    "seed", [0, 4, 7, 11, *(pytest.param(n, marks=pytest.mark.slow) for n in range(12, 24))]
)
def test_generated_programs(seed, by_turn, monkeypatch):
    if by_turn:
        monkeypatch.setattr(vector, "_STEPS_OVER_THE_PACK", 0)
    source = program(seed) + f"\nplay.by_turn = {by_turn}"  # Else it would not be compiled again.
    check(function_in(source), "vector", "pikk-dama", deals=20, rules=THREE)


NOTES, LATEST = [], {"bold": False}


def prints(view):
    print(end="")
    return lowest(view.legal)


def own_dice(view):
    return random.choice(list(view.legal))


def reads_history(view):
    return lowest(view.legal) if len(view.history) % 3 else highest(view.legal)


def spells_cards(view):
    return highest(view.legal) if str(view.winning) == "2S" else lowest(view.legal)


def by_identity(view):
    return highest(view.legal) if view.led is HEARTS else lowest(view.legal)


def inverts_a_bool(view):
    return next((card for card in view.legal if ~(len(view.legal) > 2)), highest(view.legal))


def past_64_bits(view):
    return next((card for card in view.legal if len(view.hand) * 2**64 % 3), highest(view.legal))


def fills_an_array(view):
    risks = np.zeros(15)
    for card in view.legal:
        risks[card.rank] += 1
    return max(view.legal, key=lambda card: risks[card.rank])


def uses_a_heap(view):
    return heapq.nsmallest(1, view.legal, key=rank)[0]


def loops_over_a_set(view):
    return next(iter({card for card in view.legal if view.legal}))


def removes_as_it_loops(view):
    hand = list(view.legal & HEARTS)
    for card in hand:
        if len(hand) > 1 and card != QS:
            hand.remove(card)
    return hand[0] if hand else lowest(view.legal)


def has_no_bound(view):
    while view.chance(0.5):
        pass
    return view.random_card(view.legal)


def keeps_a_flag(view):
    """Its last path puts back the value that the first one changed."""
    if view.trick_number == 1 and QS in view.hand:
        LATEST["bold"] = True
    elif view.trick_number == 12:
        LATEST["bold"] = False
    return highest(view.legal) if LATEST["bold"] else lowest(view.legal)


@pytest.mark.filterwarnings("ignore:Bitwise inversion")
@pytest.mark.parametrize(
    ("function", "line", "advice"),
    [
        (prints, "print", "queensim replay"),
        (own_dice, "random.choice", "view.random_card"),
        (reads_history, "view.history", "view.played_by"),
        (spells_cards, "str(view", 'card == cards("QS")'),
        (by_identity, "is HEARTS", "Write =="),
        (inverts_a_bool, "~(len", "Write `not`"),
        (past_64_bits, "2**64", "64 bits"),
        (fills_an_array, "risks[card.rank] +=", "a list or a dict"),
        (uses_a_heap, "heapq", "Work it out"),
        (loops_over_a_set, "next(iter", "Use a list"),
        (removes_as_it_loops, "for card in hand", "Loop over a copy"),
        (has_no_bound, "while view", "range(13)"),
        (keeps_a_flag, 'LATEST["bold"] = True', "from the view"),
    ],
)
def test_the_rest_runs_as_python_and_says_why(function, line, advice):
    said = explain(check(function, "python", "pikk-dama", deals=6), "pikk-dama")
    assert re.search(rf"line \d+ \(`[^`]*{re.escape(line)}.*{re.escape(advice)}", said), said


def test_one_notice_lists_every_obstacle():
    @strategy
    def noisy(view):
        print(end="")
        return highest(view.legal) if random.random() < 0.5 else lowest(view.legal)

    with pytest.warns(UserWarning) as caught:
        for _ in range(2):
            found = sim.compare("pikk-dama", noisy, "random", seed=1, deals=4)
    (notice,) = (str(each.message) for each in caught if "plain Python" in str(each.message))
    assert re.search(r"(?s)deals a second.*line \d+.*calls print.*line \d+.*view.chance", notice)
    assert found.deals == 4


@pytest.mark.filterwarnings("ignore:Strategy")
def test_default_sizes_follow_the_speed():
    assert sim.compare("pikk-dama", strategy(prints), "random", seed=1).deals == 400


@pytest.mark.filterwarnings("ignore:Strategy")
def test_an_attempt_to_compile_leaves_no_notes():
    @strategy
    def noting(view):
        NOTES.append(view.trick_number)
        return lowest(view.legal)

    sim.simulate("pikk-dama", 2, seats=[noting, "random", "random", "random"], seed=1)
    assert [*range(1, 13)] * 2 == NOTES


def test_the_trial_deals_leave_a_wrong_program_to_python(monkeypatch):
    def late_in_a_match(view, n=Param(0, 0, 1)):
        return max(view.legal, key=rank) if n and view.totals[0] > 200 else lowest(view.legal)

    monkeypatch.setitem(vector._BUILT_INS, "max", vector._BUILT_INS["min"])
    assert "other cards compiled" in explain(strategy(late_in_a_match), "pikk-dama")


LOOP = "from sim.kit import *\ndef play(view):\n    return [card for card in view.legal][{}]\n"


def test_source_that_is_not_the_loaded_code_is_not_used():
    function = function_in(LOOP.format(0))
    file = function.__code__.co_filename
    linecache.cache[file] = 1, None, LOOP.format(-1).splitlines(True), file
    check(function, "python", "pikk-dama", deals=2)


def test_each_lambda_on_a_line_has_its_own_tree():
    one, other = (lambda x: x + 1), (lambda x: lambda y: y * x)
    trees = [ast.unparse(tree_of(each).body) for each in (one, other, other(2))]
    assert trees == ["x + 1", "lambda y: y * x", "y * x"]


def test_source_travels_with_a_pickle():
    function = function_in(LOOP.format(-1))
    packed = pickle.dumps(strategy(function))
    del linecache.cache[function.__code__.co_filename]
    assert speed_of(pickle.loads(packed), "pikk-dama") == "vector"


def test_is_true_holds_in_plain_python_or_is_refused():
    source = """from sim.kit import *
def play(view):
    return highest(view.legal) if (view.trick_number > 0) is True else lowest(view.legal)"""
    player = strategy(compile=False)(function_in(source))
    table = sim.Table("pikk-dama", shuffled(1))
    assert table.suggest(player) == table.suggest("highest")
    exec(source, space := {"__name__": "__main__"})
    with pytest.raises(sim.SimError, match=r"True or False at <string>, line 3"):
        sim.simulate("pikk-dama", 1, seats=strategy(compile=False)(space["play"]))


def test_a_measure_may_loop_in_a_function():
    def court(seat):
        return len([card for card in seat.hand if card.rank > 10])

    asked = {"function": court, "text": "sum(card.rank > 10 for card in hand)"}
    with warnings.catch_warnings(action="error"):
        frame = sim.simulate("hearts", 200, seats="lowest", measures=asked, seed=1)
    assert frame["function_2"].equals(frame["text_2"]) and frame["text_2"].nunique() > 4
