"""A strategy that goes wrong gets a short message, never a crash or a substitute."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest

import sim
from sim.kit import CLUBS, NO_CARDS, Param, count, highest, lowest, named, rank, strategy, where

WEIGHTS = np.arange(5)


def message(function, game="pikk-dama", **options):
    with pytest.raises(sim.SimError) as caught:
        seats = ["random", strategy(name="mine", **options)(function), "random", "random"]
        sim.summarize(game, 2000, seats=seats, seed=5)
    assert len(str(caught.value)) < 700
    return str(caught.value)


def revoke(view):
    return where(view.trick_number == 7, highest(view.hand), lowest(view.legal))


@pytest.mark.parametrize("compile", [True, False])
def test_an_illegal_card_names_the_deal_and_how_to_replay_it(compile):
    said = message(revoke, compile=compile)
    assert re.search(r"mine played \w\w, but the legal cards are .* seat 1 at trick 7", said)
    deal = re.search(r"deal (\d+) with seed 5", said)[1]
    assert f"queensim replay pikk-dama --seed 5 --deal {deal} --seats random" in said
    assert "test_faults.py:mine" in said


def two_cards_then_none(view):
    two = lowest(view.legal) | highest(view.legal)
    return where(
        view.trick_number == 1, two, where(view.trick_number == 12, NO_CARDS, lowest(view.legal))
    )


def no_card_once(view):
    return where(view.trick_number == 12, NO_CARDS, lowest(view.legal))


def out_of_range(view):
    return lowest(view.legal) if WEIGHTS[count(view.legal)] else highest(view.legal)


def forgets_to_return(view):
    if view.trick_number < 4:
        return lowest(view.legal)


def raises(view):
    if len(view.hand) == 3:
        raise ValueError("too few")
    return lowest(view.legal)


def divides_by_zero(view):
    return where(13 // count(view.trick) > 5, lowest(view.legal), highest(view.legal))


def misspells(view):
    return lowest(view.leagl)


def recurses(view):
    return recurses(view) if view.trick else lowest(view.legal)


def rarely_unset(view):
    if sum(1 for card in view.legal if card in CLUBS) < 7:
        wanted = 1
    return highest(view.legal) if wanted else lowest(view.legal)


def rarely_out_of_domain(view):
    room = max(7 - sum(1 for card in view.legal if card in CLUBS), 0)
    return highest(view.legal) if math.log(room) > 1 else lowest(view.legal)


def rarely_none(view):
    found = None
    for card in view.legal:
        if rank(card) > 2 or view.trick_number < 12:
            found = card
    return lowest(found)


def rarely_empty(view):
    return [card for card in view.legal if rank(card) > 2 or view.trick_number < 12][-1]


def orders_cards(view):
    return where(lowest(view.legal) < view.winning, lowest(view.legal), highest(view.legal))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (two_cards_then_none, "must choose one card .* trick 1,"),
        (no_card_once, "returned no card, .* trick 12,"),
        (out_of_range, r"IndexError at .*line \d+ \(`return lowest.*WEIGHTS.* deal \d+"),
        (forgets_to_return, "None is not a card.* trick 4"),
        (raises, r"ValueError at .*raise ValueError.*too few.* trick 11"),
        (divides_by_zero, "ZeroDivisionError at .* card 1"),
        (misspells, r"AttributeError at .*line .* no attribute 'leagl'.* deal 0"),
        (recurses, r"RecursionError at .*line .* deal \d+"),
        (rarely_unset, r"UnboundLocalError at .* deal \d+"),
        (rarely_out_of_domain, r"ValueError at .*math.log.* deal \d+"),
        (rarely_none, r"TypeError at .*lowest\(found\).* trick 12.* deal \d+"),
        (rarely_empty, r"IndexError at .* trick 12.* deal \d+"),
        (orders_cards, "compare rank"),
    ],
)
@pytest.mark.filterwarnings("ignore:Strategy mine runs as plain Python")
def test_each_kind_of_fault(function, expected):
    assert re.search(expected, message(function))


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        (lambda view: lowest(view.unseen), "passed .*, but can only choose from"),
        (lambda view: lowest(view.hand), "passed .*, but can only choose from"),
        (lambda view: view.legal, "must choose 1 to 3 cards to pass"),
        (lambda view: NO_CARDS, "returned no card"),
    ],
)
def test_a_bad_pass(passes, expected):
    said = message(lambda view: lowest(view.legal), "fekete-dama", passes=passes)
    assert re.search(expected + ".* seat 1 at the pass", said)


def test_a_pass_may_come_all_at_once_and_as_text():
    def three_highest(view):
        return [str(card) for card in sorted(view.hand, key=sim.kit.rank)[-3:]]

    player = strategy(name="whole", passes=three_highest, compile=False)(
        lambda v: str(lowest(v.legal))
    )
    assert sim.plays("hearts", 4, seats=player, seed=1).equals(
        sim.plays("hearts", 4, seats="lowest", seed=1)
    )


def test_a_pass_that_returns_no_card_is_the_one_blamed():
    def names_no_card(view):
        return "the queen"

    player = strategy(name="a", passes=names_no_card)(lambda view: lowest(view.legal))
    with pytest.raises(sim.SimError, match=r"no card: 'THE' .* at the pass"), pytest.warns():
        sim.simulate("hearts", 1, seats=player)


def test_a_fault_in_a_match_or_in_advice_is_explained_too():
    player = strategy(revoke)
    with pytest.raises(sim.SimError, match=r"deal \d+ of match \d+ with seed 1(.|\n)*--match"):
        sim.matches("pikk-dama", 50, seats=player, seed=1)
    with pytest.raises(sim.SimError, match=r"revoke played.* hidden deal \d+ .* seed \d+"):
        sim.advise("pikk-dama", "AQ2.KT9.8765.432", opponents=player, worlds=64)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("carefull", "Did you mean 'careful'"),
        ("careful:riks=2", "Did you mean 'risk'"),
        ("careful:risk=51", "from 0 to 50"),
        ("careful:risk=1.5", "whole number"),
        ("careful:risk", "key=value"),
        ("careful:risk=1,risk=2", "twice"),
        ("random:mistakes=nan", "from 0 to 1"),
        ("nowhere.py", "cannot be read"),
    ],
)
def test_bad_strategy_texts(text, expected):
    with pytest.raises(sim.SimError, match=expected):
        named(text)


def test_texts_as_people_type_them():
    player = named(" Careful : guards = 4, mistakes=10% ,RISK=2 ")
    assert str(player) == str(named(str(player))) == "careful:risk=2,guards=4,mistakes=0.1"


def test_a_strategy_that_exits_is_a_fault():
    assert "raised SystemExit" in message(lambda view: sys.exit(), compile=False)


@pytest.mark.slow
def test_ctrl_c_stops_a_strategy_that_loops_for_ever(tmp_path):
    (tmp_path / "stuck.py").write_text("""
import signal, threading
from sim import simulate
from sim.kit import *

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.

@strategy
def stuck(view):
    while view.hand:
        pass
    return QS

print(explain(stuck, "pikk-dama"), flush=True)
# From another thread, as on Windows, the signal does not wake a main thread that waits.
threading.Timer(1.5, signal.raise_signal, [signal.SIGINT]).start()
simulate("pikk-dama", 1, seats=stuck)
""")
    command = [sys.executable, tmp_path / "stuck.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert "`while` without a small bound" in done.stdout
    assert "KeyboardInterrupt" in done.stderr


def test_seats_by_mapping_but_not_as_a_set():
    names = ["random", "careful", "lowest", "highest"]
    frame = sim.simulate("pikk-dama", 1, seats=dict(reversed(list(enumerate(names)))))
    assert frame.attrs["seats"] == names
    with pytest.raises(sim.SimError, match="no order"):
        sim.simulate("pikk-dama", 1, seats=set(names))
    with pytest.raises(sim.SimError, match="no order"):
        sim.advise("pikk-dama", "AQ2.KT9.8765.432", opponents=set(names[:3]))


def test_bad_declarations():
    with pytest.raises(sim.SimError, match="default in the range"):
        Param(5, 0, 3)
    with pytest.raises(sim.SimError, match="margin has no value"):
        strategy(name="mine")(lambda view, margin: view.legal)
    with pytest.raises(sim.SimError, match="built-in"):
        strategy(name="Expert")(lambda view: view.legal)
    with pytest.raises(sim.SimError, match="Put @strategy above"):
        sim.simulate("hearts", 10, seats=revoke)
