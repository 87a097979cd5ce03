"""Constrained deals are uniform among those that fit, and files of deals read as saved."""

import itertools
from collections import Counter
from math import comb, factorial, prod

import numpy as np
import pytest
from scipy.stats import chisquare

import sim
from sim.engine.streams import keys_of
from sim.games.cards import NUMBERS, PACK, names_in
from sim.games.cards import USUAL
from sim.runs.dealers import read_given, sampler_of

DEAL = ["AKQJ.T98.765.432", "T98.765.432.AKQJ", "765.432.AKQJ.T98", "432.AKQJ.T98.765"]


def draw(given, count, first=0):
    return read_given(given).hands(keys_of(1), first, count)


def lengths(hands, suit):
    return np.bitwise_count(hands >> 16 * "CDHS".index(suit) & 0x1FFF)


def fits(counts, odds):
    expected = np.array(odds, float) / float(sum(odds)) * sum(counts)
    keep = expected > 5
    scale = np.array(counts)[keep].sum() / expected[keep].sum()
    return chisquare(np.array(counts)[keep], expected[keep] * scale).pvalue > 0.001


def test_the_number_of_deals_that_fit():
    def ways(given):
        return sampler_of(read_given(given).conditions).ways

    others = factorial(39) // factorial(13) ** 3
    assert ways("0:") == pytest.approx(comb(52, 13) * others, rel=1e-12)
    assert ways("2: hearts=0 clubs=7") == pytest.approx(
        comb(13, 7) * comb(26, 6) * others, rel=1e-12
    )


def test_a_void_and_a_long_suit():
    hands = draw("2: hearts=0 clubs>=7", 200_000)
    assert (np.bitwise_count(hands) == 13).all() and (hands.sum(axis=1) == PACK).all()
    assert (lengths(hands[:, 2], "H") == 0).all()
    clubs = np.bincount(lengths(hands[:, 2], "C"), minlength=14)
    assert clubs[:7].sum() == 0
    assert fits(clubs[7:], [comb(13, n) * comb(26, 13 - n) for n in range(7, 14)])
    hearts = np.bincount(lengths(hands[:, 0], "H"), minlength=14)
    assert fits(hearts, [comb(13, n) * comb(26, 13 - n) for n in range(14)])


def test_published_odds_of_a_void_against_four_spades():
    hands = draw({0: "QS spades=4"}, 400_000)
    assert (hands[:, 0] >> NUMBERS["QS"] & 1).all()
    some_void = (lengths(hands[:, 1:], "S") == 0).any(axis=1).mean()
    assert some_void == pytest.approx(0.044223, abs=0.001)


def test_every_deal_of_a_small_case_is_equally_likely():
    cards = [names_in(int(hand)) for hand in draw("0:", 1)[0]]
    free = [card for hand in cards for card in hand[::12]]
    given = {seat: " ".join(hand[1:12]) for seat, hand in enumerate(cards)}
    fixed = sum(card[1] == "S" for card in cards[0][1:12])
    given[0] += f" spades>={fixed + 1}"
    possible = {
        tuple(frozenset(order[at : at + 2]) for at in range(0, 8, 2))
        for order in itertools.permutations(free)
        if any(card[1] == "S" for card in order[:2])
    }
    counts = Counter(map(bytes, draw(given, 200_000)))
    assert len(counts) == len(possible) < factorial(8) // prod([2] * 4)
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_a_deal_depends_on_its_number_alone():
    given, far = "1: spades<=1", 2**32
    assert (draw(given, 50)[30:] == draw(given, 20, first=30)).all()
    assert (draw(given, 20, first=far) != draw(given, 20)).any(axis=1).all()


def test_runs_and_comparisons_take_conditions():
    options = {"rules": {"passing": "none"}, "given": "3: QS spades=2", "seed": 1}
    frame = sim.simulate("hearts", 1000, **options)
    assert set(zip(frame.queen_holder, frame.holder_spades, strict=True)) == {(3, 2)}
    assert frame.attrs["given"] == "3: QS spades=2"
    assert sim.summarize("hearts", 1000, **options).estimate["score_3"] == frame.score_3.mean()
    assert sim.compare("hearts", "expert", "random", deals=1000, **options).verdict == "a"


@pytest.mark.parametrize(
    "given",
    [
        "0: q♠ 10h, ♣ ≥ 5 d=1..3; seat 2: Spade<1",
        ["0: QS TH clubs=5+", "0: diamonds=1-3", "2: s=0"],
        {"0": "clubs>4 diamonds>=1 diamonds<=3 TH QS", 2: "spades==0"},
        ["QS TH c>=5 d=1-3", None, "spades=0", ""],
        {0: "Q.T.. c>=5 d=1-3", 2: "-..."},
    ],
)
def test_conditions_as_people_type_them(given):
    text = "0: TH QS clubs=5-13 diamonds=1-3; 2: spades=0"
    assert read_given(given).text() == read_given(text).text() == text


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("0: QS; 1: QS", "QS is in the hands of both seat 0 and seat 1"),
        ("0: QS 2S spades<=1", "seat 0 needs at least 2 spades, and at most 1"),
        ("0: spades>=7 hearts>=7", "seat 0 would hold at least 14 cards"),
        ("0: s<=3 h<=3 d<=3 c<=3", "seat 0 would hold at most 12 cards"),
        ("0: spades>=7; 1: spades>=7", "at least 14 spades"),
        ("0: s=0 h=0; 1: s=0 h=0; 2: s=0 h<=1", "seat 3 would hold at least 25"),
        ("4: QS", "from 0 to 3"),
        ("0: spaids=3", "Did you mean 'spades'"),
        ("0: spades=14", "from 0 to 13"),
        ("0: spades=two", "not a length"),
        ("QS 2S", "must start with a seat"),
    ],
)
def test_impossible_conditions_are_refused_with_the_reason(given, reason):
    with pytest.raises(sim.SimError, match=reason):
        sim.simulate("hearts", 10, given=given)


def test_conditions_are_refused_exactly_when_no_deal_fits():
    from sim.games.conditions import Conditions

    chance, refused = np.random.default_rng(1), 0
    for _ in range(150):
        low = chance.integers(0, 5, (4, 4))
        high = low + chance.integers(0, 6, (4, 4))
        ways = sampler_of(
            Conditions(USUAL, (0,) * 4, *(tuple(map(tuple, t.tolist())) for t in (low, high)))
        ).ways
        given = [
            " ".join(f"{s}={a}-{b}" for s, a, b in zip("CDHS", *row, strict=True))
            for row in zip(low, high, strict=True)
        ]
        try:
            read_given(given)
            assert ways > 0
        except sim.SimError:
            refused += 1
            assert ways == 0
    assert 20 < refused < 130


def spelt_out(hand):
    return " ".join(r + s for s, ranks in zip("SHDC", hand.split("."), strict=True) for r in ranks)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            f'% PBN 2.1\n[Event "Kék; kupa"]\n{{[Deal "N:x"]}}\n[Deal "N:{" ".join(DEAL)}"]\n',
            "latin-1",
        ),
        (f'[Deal "W:{" ".join(DEAL[3:] + DEAL[:3])}"]', "utf-16"),
        (f'[Deal "e:{" ".join(DEAL[1:]).lower()} -"]', "utf-8"),
        (f"# one deal\n\n{'  '.join(DEAL).replace('T', '10')}\n", "utf-8-sig"),
        (f"North;East;South;West\n{';'.join(DEAL)}\n;;;\n", "utf-8"),
        (f"Board #,West,North,East,South\n1,{','.join(DEAL[3:] + DEAL[:3])}", "utf-8"),
        (" | ".join(map(spelt_out, DEAL)), "utf-8"),
        (",".join(f'"{spelt_out(hand).replace(" ", ", ")}"' for hand in DEAL), "utf-8"),
    ],
)
def test_a_file_of_deals(tmp_path, text, encoding):
    path = tmp_path / "deals.pbn"
    path.write_text(text, encoding, newline="\r\n")
    plays = sim.plays("pikk-dama", seats="random", given=str(path))
    dealt = [set(plays.card[plays.dealt_to == seat]) for seat in range(4)]
    assert dealt == [set(spelt_out(hand).split()) for hand in DEAL]


@pytest.mark.parametrize(
    ("text", "deals", "reason"),
    [
        (" ".join(DEAL), 2, "has 1 deals"),
        ("\n" + " ".join(DEAL[:3] + DEAL[:1]), None, "line 2: .* both seat 0 and seat 3"),
        (" ".join(DEAL[:3]), None, "line 1: .* not four hands"),
        (f'[Deal "N:{DEAL[0]} - - -"]', None, "more than one hand"),
        ('[Event "none"]', None, "no deals"),
        (f'[Deal "N:{" ".join(DEAL)}"]\n{" ".join(DEAL)}', None, "both in PBN tags and outside"),
    ],
)
def test_a_bad_file_of_deals(tmp_path, text, deals, reason):
    (tmp_path / "deals.txt").write_text(text)
    with pytest.raises(sim.SimError, match=reason):
        sim.simulate("hearts", deals, given=tmp_path / "deals.txt")


@pytest.mark.parametrize("given", ["0: QS spades=3, 1: AH", {0: ["QS", "spades=3"], 1: ["AH"]}])
def test_conditions_set_apart_by_commas_or_listed(given):
    assert read_given(given).text() == "0: QS spades=3; 1: AH"


@pytest.mark.parametrize("form", ["{}", '[Deal "{}"]'])
def test_a_pasted_pbn_deal(form):
    hands = ["AQ2.KT9.8765.432", "KJ3.AQJ.432.8765", "T987.876.AKQ.JT9", "654.5432.JT9.AKQ"]
    pasted = form.format("E:" + " ".join(hands[1:] + hands[:1]))
    assert read_given(pasted) == read_given(hands)
    assert sim.Table("hearts", pasted).view(1) == sim.Table("hearts", hands).view(1)


@pytest.mark.parametrize(
    ("given", "players", "holds"),
    [
        ("0: AS !QS", 4, 'cards("AS") in seats[0].dealt and QS not in seats[0].dealt'),
        (
            ["0: ! q♠ !KS spades<=4", "1: !QS spades>=4", "2: !AH"],
            4,
            'not seats[0].dealt & cards("QS KS") and count(seats[0].dealt & SPADES) <= 4'
            " and QS not in seats[1].dealt and count(seats[1].dealt & SPADES) >= 4"
            ' and cards("AH") not in seats[2].dealt',
        ),
        (
            "0: !QS; 3: spades=3",
            5,
            "QS not in seats[0].dealt and count(seats[3].dealt & SPADES) == 3",
        ),
    ],
)
def test_barred_cards_give_the_deals_that_a_shuffle_would(given, players, holds):
    asked = [f"QS in seats[{seat}].dealt" for seat in range(players)]
    asked += [f"count(seats[{seat}].dealt & SPADES)" for seat in range(players)]
    run = {"seats": "lowest", "rules": {"players": players}, "seed": 1}
    dealt = sim.measure("hearts", asked, where=holds, given=given, deals=30_000, **run)
    sifted = sim.measure("hearts", asked, where=holds, deals=300_000, **run)
    assert set(dealt["n"]) == {30_000}
    assert (abs(dealt.estimate - sifted.estimate) <= 4 * np.hypot(dealt.se, sifted.se)).all()
    again = sim.simulate("hearts", 50, given=dealt.attrs["given"], **run)
    assert again.equals(sim.simulate("hearts", 500, given=given, **run)[:50])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("0: QS !QS", "both have and lack"),
        ("0: !QS; 1: !QS; 2: !QS; 3: !QS", "No deal fits"),
        ("0: !QS spades=13", "No deal fits"),
        ("0: !queen", "not a card"),
    ],
)
def test_barred_cards_that_cannot_be(given, words):
    with pytest.raises(sim.SimError, match=words):
        sim.simulate("hearts", 10, given=given)


def test_a_pbn_deal_may_leave_hands_open():
    frame = sim.simulate("hearts", 50, given="E:Q32.A94.K752.J86 - AK4.KQT3.AJ8.K97 -", seed=1)
    same = {1: "Q32.A94.K752.J86", 3: "AK4.KQT3.AJ8.K97"}
    assert frame.equals(sim.simulate("hearts", 50, given=same, seed=1))
    assert frame["score_0"].nunique() > 1
