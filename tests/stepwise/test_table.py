"""The contract of `sim.Table`."""

import copy
import pickle

import pytest

import sim
from sim.kit import QS, lowest, strategy
from tests.engine.support import hands_of
from tests.naive.tricks import GAMES, PACK

HANDS = [PACK[seat::4] for seat in range(4)]
PASSES = [hand[:3] for hand in HANDS]


def state(table):
    return table.phase, table.scores(), [table.view(seat) for seat in range(4)]


def table_at(plies, game="hearts"):
    table = sim.Table(game, HANDS)
    if plies is not None:
        table.exchange(PASSES)
        for _ in range(plies):
            table.play(table.legal()[-1])
    return table


def test_phases():
    assert [table_at(plies).phase for plies in (None, 0, 51, 52)] == [
        "pass",
        "play",
        "play",
        "over",
    ]
    assert sim.Table("pikk-dama", HANDS).phase == "play"
    assert sim.Table("hearts", HANDS, rules={"passing": "none,left"}).phase == "play"
    over = table_at(52)
    assert (over.to_move, over.legal(), sum(over.scores())) == (None, [], 78)
    assert all(type(score) is int for score in over.scores())
    assert table_at(None).scores() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("plies", "call", "message"),
    [
        (None, lambda t: t.to_move, "The pass comes first"),
        (None, lambda t: t.legal(), "The pass comes first"),
        (None, lambda t: t.play("2C"), "The pass comes first"),
        (None, lambda t: t.suggest("random"), "The pass comes first"),
        (None, lambda t: t.exchange(PASSES[:3]), "four passes"),
        (None, lambda t: t.exchange({" ".join(each) for each in PASSES}), "four passes"),
        (
            None,
            lambda t: t.exchange([*PASSES[:3], HANDS[3][:4]]),
            "Seat 3 must pass 3 cards, not 4",
        ),
        (None, lambda t: t.exchange([*PASSES[:3], []]), "Seat 3 must pass 3 cards, not 0"),
        (None, lambda t: t.exchange(PASSES[::-1]), "Seat 0 cannot pass 5C"),
        (None, lambda t: t.suggest_pass(4, "random"), "seat must be a whole number from 0 to 3"),
        (0, lambda t: t.exchange(PASSES), "no pass to make"),
        (0, lambda t: t.suggest_pass(0, "random"), "no pass to make"),
        (0, lambda t: t.play("6C"), "Seat 1 may not play 6C. Its legal cards are 2C"),
        (0, lambda t: t.play("3C"), "Seat 1 does not hold 3C"),
        (5, lambda t: t.play("2C"), "does not hold 2C"),
        (5, lambda t: t.play("ZZ"), "'ZZ' is not a card"),
        (5, lambda t: t.view(-1), "seat must be"),
        (5, lambda t: t.suggest("exprt"), "Did you mean 'expert'"),
        (5, lambda t: t.suggest("random", seed=-1), "seed must be"),
        (52, lambda t: t.play("2C"), "The deal is over"),
        (52, lambda t: t.suggest("random"), "The deal is over"),
    ],
)
def test_a_refused_call_changes_nothing(plies, call, message):
    table = table_at(plies)
    with pytest.raises(sim.SimError, match=message):
        call(table)
    assert state(table) == state(table_at(plies))


def test_find_queen_has_no_table():
    with pytest.raises(sim.SimError, match="needs a trick game"):
        sim.Table("find-queen", HANDS)


def test_a_view_holds_what_the_seat_knows():
    table = table_at(0)
    for card in ("2♣", "c3", "4c", "5C", "5d"):
        table.play(card)
    view = table.view(1)
    assert view.history == [(1, "2C"), (2, "3C"), (3, "4C"), (0, "5C"), (0, "5D")]
    assert view.trick == [(0, "5D")]
    assert (view.passing, view.passed, view.received) == ("left", PASSES[1], PASSES[0])
    assert set(view.hand) == {*HANDS[1][3:], *PASSES[0]} - {"2C"}
    assert view.legal == table.legal() != table.view(2).legal == []


def test_a_view_is_blind_to_other_hands():
    swapped = [HANDS[0], HANDS[1], HANDS[2][:3] + HANDS[3][3:], HANDS[3][:3] + HANDS[2][3:]]
    one, other = sim.Table("hearts", HANDS), sim.Table("hearts", swapped)
    assert one.view(1) == other.view(1)
    assert one.suggest_pass(1, "expert") == other.suggest_pass(1, "expert")
    for table in (one, other):
        table.exchange(PASSES)
        table.play("2C")
    assert one.view(1) == other.view(1)
    assert one.view(2) != other.view(2)


def test_changing_an_answer_does_not_change_the_table():
    table = table_at(5)
    for answer in (table.legal(), table.scores(), table.view(0).hand, table.view(0).history):
        answer.clear()
    assert state(table) == state(table_at(5))


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_a_copy_plays_on_alone(duplicate):
    table = table_at(5)
    twin = duplicate(table)
    twin.play(twin.legal()[-1])
    assert (state(table), state(twin)) == (state(table_at(5)), state(table_at(6)))


@pytest.mark.parametrize("game", GAMES)
def test_suggestions_are_the_batch_engines_first_deal(game):
    seats = ["careful", "random", "careful:mistakes=0.3", "highest"]
    for seed in range(3):
        plays = sim.plays(game, seats=seats, seed=seed)
        table = sim.Table(game, hands_of(plays))
        if table.phase == "pass":
            table.exchange([table.suggest_pass(s, seats[s], seed=seed) for s in range(4)])
        while table.phase == "play":
            table.play(table.suggest(seats[table.to_move], seed=seed))
        assert table.view(0).history == list(zip(plays.seat, plays.card, strict=True))


def test_a_suggestion_depends_on_its_seed_and_leaves_no_trace():
    table = table_at(4)
    cards = [table.suggest("random", seed=seed) for seed in range(150)]
    assert set(cards) == set(table.legal())
    assert (table.suggest("random"), state(table)) == (cards[0], state(table_at(4)))
    table = table_at(None)
    assert table.suggest_pass(2, "random") != table.suggest_pass(2, "random", seed=1)
    assert state(table) == state(table_at(None))


def test_a_faulty_strategy_is_reported():
    @strategy
    def always_the_queen(view):
        return QS

    table = table_at(0)
    with pytest.raises(
        sim.SimError, match="always_the_queen played QS, but the legal cards are 2C"
    ):
        table.suggest(always_the_queen)
    assert state(table) == state(table_at(0))


def test_as_in_a_run_nobody_is_asked_in_the_last_trick():
    @strategy(compile=False)
    def needs_two_cards(view):
        return lowest(view.legal) if list(view.hand)[1] else QS

    table = table_at(49)
    assert [table.suggest(needs_two_cards)] == table.legal()
