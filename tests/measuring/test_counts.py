"""`measure` against counts made from every card played, and against exact odds."""

import math
import random

import numpy as np
import pandas as pd
import pytest

import sim
from sim.games.cards import SUIT_NAMES
from sim.kit import CLUBS, HEARTS, QS, SPADES, cards, count, rank
from tests.measuring import by_hand

ACE = cards("AS")
ASKED = {
    "deal": [
        "moon",
        "pass_to",
        "seats[opener].score - max(s.score for s in seats)",
        "min(t.number for t in tricks if t.trick & HEARTS)",
        "sum(1 for t in tricks if t.winner == t.leader and t.led == CLUBS)",
        "max(tricks, key=lambda t: points(t.trick)).hands[1] & HEARTS == NO_CARDS",
        "next((t for t in tricks if t.trick & HEARTS), tricks[0]).winner",
        "[(seats[n].score - 6.5) ** 2 for n in range(3)][1]",
        "max(seats, key=lambda s: (s.tricks, -s.score)).seat",
    ],
    "seat": [
        "QS in captured",
        "count(passed & HEARTS) - count(received & dealt) + seat * shot",
        "score / tricks if tricks else -1.5",
        "points(captured) - score",
        "rank(highest(others[0].hand & SPADES)) + 100 * count(others[-1].captured)",
        "sum(rank(c) ** 2 for c in hand if c not in dealt) * 1000",
        "score * 10**6 - 2**29",
        "hand & CLUBS and not deal.moon",
        "(tricks + 1) // score if score else (7 % (tricks - 20))",
    ],
    "trick": [
        "number + 100 * leader + 1000 * winner",
        "rank(lead) + count(trick - led) + count(earlier & led)",
        "count(hands[1] & led) - count(hands[-1] & HEARTS) + rank(plays[2])",
        "times_led == 2 and points(trick) != 0",
        "deal.seats[winner].score",
    ],
}


def assert_same(found, expected):
    assert [list(each[2:]) for each in expected.values()] == found[["n", "deals"]].values.tolist()
    means, errors, _, deals = np.array(list(expected.values())).T
    assert found["estimate"].tolist() == pytest.approx(means, rel=1e-6, abs=1e-6)
    many = deals >= 30  # Fewer get an allowance for being few.
    assert found["se"][many].tolist() == pytest.approx(errors[many], rel=0.04, abs=1e-6)


@pytest.mark.parametrize(
    ("game", "players", "per"),
    [*(("hearts", 4, per) for per in ASKED), ("fekete-dama", 3, "seat"), ("pikk-dama", 5, "trick")],
)
def test_every_name_agrees_with_the_cards_played(game, players, per):
    deals, run = by_hand.deals_of(game, 60, players)
    found = sim.measure(game, ASKED[per], per=per, **run)
    assert found["measure"].tolist() == ASKED[per]
    for asked, row in found.groupby("measure"):
        assert_same(row, by_hand.table(deals, asked, per))


@pytest.mark.parametrize("digits", [None, 1, 0, -1, -2, -30])
def test_round_takes_its_digits_as_python_does(digits):
    def rounded(seat):
        return round(5 * seat.score, digits)

    how = {"per": "seat", "deals": 300, "seats": "lowest", "seed": 1, "threads": 1}
    found = sim.measure("pikk-dama", rounded, by="score", **how)
    assert {-15, -5, 5, 15, 25} <= set(5 * found["score"])  # Halves go to the even side.
    assert found["estimate"].tolist() == [round(5 * n, digits) for n in found["score"].tolist()]


def _guards(seat):
    spades = count(seat.hand & SPADES)
    if spades > 4:
        return 5
    return spades - 1 if ACE in seat.hand else spades


def _is_loser(trick):
    return trick.winner != trick.leader and not trick.trick & QS


@pytest.mark.parametrize(
    ("per", "asked", "where", "by"),
    [
        ("seat", "score", "QS not in hand and tricks", "count(hand & SPADES)"),
        ("seat", lambda s: QS in s.captured, lambda s: s.hand & HEARTS, _guards),
        ("seat", "score / tricks", "tricks", "tricks / 4"),
        ("trick", lambda t: rank(t.lead), _is_loser, "number > 6"),
        ("deal", lambda d: sum(_is_loser(t) for t in d.tricks), "True", "seats[0].score * 10**6"),
    ],
)
def test_groups_and_conditions(per, asked, where, by):
    deals, run = by_hand.deals_of("hearts", 60)
    found = sim.measure("hearts", asked, per=per, where=where, by={"key": by}, **run)
    expected = by_hand.table(deals, asked, per, where, by)
    assert found["key"].tolist() == list(expected)
    assert_same(found, expected)


def test_the_table_is_as_promised():
    keys = {"suit": "led", "first": "number == 1", "card": "lead"}
    found = sim.measure("hearts", "winner", per="trick", by=keys, where="number < 3", deals=500)
    assert list(found) == [*keys, "measure", "estimate", "se", "low", "high", "n", "deals"]
    assert found.index.tolist() == list(range(len(found)))
    assert found.loc[found["first"], ["suit", "card", "n"]].values.tolist() == [
        ["clubs", "2C", 500]
    ]
    assert found["n"].sum() == 1000
    assert (found.attrs["per"], found.attrs["deals"]) == ("trick", 500)


def test_any_suit_can_be_a_key():
    keys = {
        "suit": "suit_of(longest_suit(hand))",
        "same": "max(SUITS, key=lambda s: len(s & hand))",
    }
    found = sim.measure("hearts", "(score == 25) / 2", per="seat", by=keys, deals=200, seed=1)
    assert found["suit"].tolist() == found["same"].tolist() == [*SUIT_NAMES]
    assert found["low"].min() == 0


def test_nothing_counted_is_an_empty_table_and_a_warning():
    with pytest.warns(UserWarning, match="never held"):
        found = sim.measure("hearts", "score", per="seat", where="score > 26", by="seat", deals=9)
    assert found.empty
    assert list(found)[:2] == ["seat", "measure"]


def test_it_gives_a_summarys_own_rows():
    run = {"deals": 3000, "seed": 2}
    summary = sim.summarize("hearts", **run)
    scores = sim.measure("hearts", "score", per="seat", by="seat", **run)
    moon = sim.measure("hearts", "moon", **run)
    own = summary.loc[[*(f"score_{seat}" for seat in range(4)), "moon"]]
    assert pd.concat([scores, moon])[list(summary)].values.tolist() == own.values.tolist()


def test_threads_and_chunks_change_nothing():
    asked = {"per": "seat", "by": "tricks", "deals": 300_001, "seats": "lowest", "seed": 3}
    one, two = (sim.measure("hearts", "score / 17", **asked, threads=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert one["n"].sum() == 4 * 300_001


def test_the_largest_numbers_keep_exact_errors():
    asked = {"per": "trick", "deals": 30_000, "seats": "lowest", "seed": 3}
    small, large = sim.measure("hearts", ["winner", "winner * 2**28 - 2**30"], **asked).itertuples()
    assert large.estimate == pytest.approx(small.estimate * 2**28 - 2**30, rel=1e-12)
    assert large.se == pytest.approx(small.se * 2**28, rel=1e-12)


def test_spade_lengths_have_their_exact_odds():
    found = sim.measure(
        "hearts", "QS in dealt", per="seat", by="count(dealt & SPADES)", deals=100_000, seed=1
    )
    lengths = found["count(dealt & SPADES)"]
    assert ((found["estimate"] - lengths / 13).abs() <= 4 * found["se"] + 0.3 * (lengths > 8)).all()
    odds = [math.comb(13, n) * math.comb(39, 13 - n) / math.comb(52, 13) for n in lengths]
    assert (found["n"] / 400_000).tolist() == pytest.approx(odds, abs=0.003)


@pytest.mark.parametrize("rules", [{}, {"players": 7, "decks": 2, "revival": "both-return"}])
def test_find_queens_seats_add_up_to_its_games(rules):
    own = {"out": "eliminated", "order": "out_order", "went": "turns", "drew": "draws"}
    frame = sim.simulate("find-queen", 3000, rules=rules, seed=1, measures=own)
    plain = sim.simulate("find-queen", 3000, rules=rules, seed=1)
    pd.testing.assert_frame_equal(frame[list(plain)], plain)
    out, order, went, drew = (frame.filter(regex=f"^{name}_").to_numpy() for name in own)
    assert (out == frame.filter(regex="^eliminated").to_numpy()).all()
    assert (went.sum(axis=1) == frame["turns"]).all()
    assert (drew.sum(axis=1) == frame["draws"]).all()
    assert ((order > 0) == out).all()
    for places, turns in zip(order.tolist(), went.tolist(), strict=True):
        leaving = sorted((turns[seat], seat) for seat, place in enumerate(places) if place)
        assert [places[seat] for _, seat in leaving] == list(range(1, len(leaving) + 1))


def test_find_queens_odds_are_exact():
    found = sim.measure("find-queen", "eliminated", per="seat", by="seat", deals=200_000, seed=1)
    exact = sim.exact("find-queen")["eliminated"].to_numpy()
    assert (abs(found["estimate"] - exact) < 4 * found["se"]).all()


FORMS = {
    "set": "(S & S);(S | S);(S - S);~S;(S or S);(S if T else S);lowest(S);(S and S);"
    "best(S & cards('2c 9d kh qs'), lambda c: rank(c) % 5)",
    "number": "(N + N);(N - N);(N * T);count(S);(N if S else N);(N or N);(N and N);max(N, N, N);"
    "abs(N);(N // (N or 1));(N % (N or -3));sum(o.score for o in others if T);"
    "min((rank(c) for c in S & cards('2c 9d kh qs')), default=N)",
    "truth": "(N < N);(N <= N != N);(not S);(T and T);(T or T);(S in S);(S == S);(not N);"
    "any(o.tricks > N for o in others);(N in (1, N));all(c in S for c in hand & cards('as 5h'))",
}


def _random_text(choose, kind, depth):
    forms = {
        "set": ["hand", "captured", "HEARTS", "passed", "others[1].dealt"],
        "number": ["score", "tricks", "seat", "3", "-2", "0"],
        "truth": ["shot", "True", "deal.moon"],
    }[kind]
    if depth:
        forms = FORMS[kind].split(";")
    text, kinds = choose(forms), {"S": "set", "N": "number", "T": "truth"}
    if not depth:
        return text
    return "".join(_random_text(choose, kinds[c], depth - 1) if c in kinds else c for c in text)


@pytest.mark.parametrize(("depth", "many"), [(2, 24), (3, 4)])
def test_text_means_what_python_means(depth, many):
    choose = random.Random(0).choice
    texts = {
        f"m{at}": _random_text(choose, choose(["number", "truth"]), depth) for at in range(many)
    }
    deals, run = by_hand.deals_of("hearts", 60)
    frame = sim.simulate("hearts", **run, measures=texts)
    for name, text in texts.items():
        expected = [[by_hand.value(text, seat) for seat in deal.seats] for deal in deals[:15]]
        assert frame.filter(regex=f"^{name}_")[:15].values.tolist() == expected, text


def test_a_function_is_read_afresh():
    wanted = [CLUBS]

    def length(seat):
        return count(seat.hand & wanted[0])

    before = sim.simulate("hearts", 20, seed=1, measures={"n": length})
    wanted[0] = HEARTS
    after = sim.simulate("hearts", 20, seed=1, measures={"n": length, "h": "len(hand & HEARTS)"})
    assert after["n_0"].equals(after["h_0"])
    assert not after["n_0"].equals(before["n_0"])
