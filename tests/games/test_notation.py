"""Cards, hands and numbers as people type or paste them."""

import decimal
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import SimError
from sim.common.inputs import read_count, read_seed, real_number, whole_number
from sim.games.cards import NAMES
from sim.games.notation import read_card, read_cards, read_hands
from tests.engine.support import examples
from tests.naive.tricks import PACK

HANDS = [PACK[seat::4] for seat in range(4)]


def names(typed):
    return [NAMES[card] for card in read_cards(typed)]


@pytest.mark.parametrize(
    "typed",
    [
        "TH",
        "th",
        "10h",
        "10H",
        "H10",
        "10♥",
        "♥10",
        "♡T",
        "10♥\ufe0f",
        " 10 h\n",
        "\ufeffTH",
        "１０Ｈ",
    ],
)
def test_one_card(typed):
    assert NAMES[read_card(typed)] == "TH"


def test_every_card_in_each_spelling():
    for card in PACK:
        rank, symbol = card[0].replace("T", "10"), "♣♦♥♠"["CDHS".index(card[1])]
        for typed in (card, card.lower(), card[::-1], rank + symbol, symbol + rank, np.str_(card)):
            assert NAMES[read_card(typed)] == card


@pytest.mark.parametrize(
    "typed", ["", "Q", "S", "1S", "11H", "QX", "QSS", "QS KS", "0H", 43, None, b"QS"]
)
def test_what_is_not_a_card_is_named(typed):
    with pytest.raises(SimError, match=re.escape(f"{typed!r} is not a card")):
        read_card(typed)


@pytest.mark.parametrize(
    "typed",
    [
        *("AS QS TH 2C", "as,qs,10h,2c", "AS, QS, TH, 2C,", "AS;QS;TH;2C", "AS, QS, TH, 2C."),
        *("A♠ Q♠ 10♥ 2♣", "♠A ♠Q ♥10 ♣2", "A♠\ufe0fQ♠\ufe0f10♥\ufe0f2♣\ufe0f", "A ♠ Q ♠ 10 ♥ 2 ♣"),
        *("ASQSTH2C", "SASQHTC2", "AS\tQS\r\nTH\u00a02C", "AS ♠Q 10h c2"),
        *("['AS', 'QS', 'TH', '2C']", '["AS","QS","TH","2C"]', "“AS QS TH 2C”"),
        *("AQ.T..2", "aq.10.-.2", " AQ . T . — . 2 "),
        *("♠AQ ♥10 ♦- ♣2", "♠ A Q\n♥ 10\n♦\n♣ 2", "S: AQ H: T C: 2"),
        *(["AS", "q♠", "10h", "C2"], ("AS", "QS", "TH", "2C"), np.array(["AS", "QS", "TH", "2C"])),
    ],
    ids=ascii,
)
def test_a_hand(typed):
    assert names(typed) == ["AS", "QS", "TH", "2C"]


def test_voids_at_the_ends_of_a_hand():
    assert names(".AK..") == names("♠ ♥AK ♦ ♣") == ["AH", "KH"]
    assert names("…2") == ["2C"]  # A word processor's three dots.
    assert names("") == names([]) == []


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("QS 2C q♠", "QS is named twice"),
        ("AA...", "AS is named twice"),
        ("QS 1C", "'1C' is not a card"),
        ("QS K", "'K' is not a card"),
        ("SQ 2H K", "'K' is not a card"),
        ("AK♠ Q♥", "'AKS' is not a card"),
        ("♠AQ ♥", "is not a card"),
        ("AQx.T..2", "'XS' is not a card"),
        ("AQ.T.2", "has 3 suits"),
        ("AQ.T.2.3.4", "has 5 suits"),
        ("QS.KS.2C.3C", "is not a card"),
        (["QS KS"], "'QS KS' is not a card"),
        (7, "7 is not a hand"),
        ("QS " * 1000, "too long"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_wrong_or_ambiguous_hand_is_refused(typed, message):
    with pytest.raises(SimError, match=message):
        read_cards(typed)


@examples(300)
@given(st.text("2TQA10CDHS♠♥ ,.:-x\n", max_size=12) | st.text(max_size=8))
def test_any_text_is_read_or_refused(typed):
    try:
        cards = names(typed)
    except SimError:
        return
    assert names(" ".join(cards)) == cards


def test_four_hands():
    expected = read_hands(HANDS)
    assert read_hands(" ".join(hand) for hand in HANDS) == expected
    assert read_hands(dict(reversed(list(enumerate(HANDS))))) == expected


@pytest.mark.parametrize(
    ("hands", "message"),
    [
        (HANDS[:3], "four hands"),
        ([*HANDS, []], "four hands"),
        ("QS KS AS JS", "four hands"),
        ({" ".join(hand) for hand in HANDS}, "four hands"),  # A set has no order of seats.
        (dict(enumerate(HANDS, 1)), "four hands"),
        (range(10**15), "four hands"),
        ([*HANDS[:3], HANDS[3][1:]], "Seat 3 has 12 cards"),
        ([*HANDS[:3], ["2C", *HANDS[3][1:]]], "2C is in the hands of both seat 0 and seat 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_hands_are_refused(hands, message):
    with pytest.raises(SimError, match=message):
        read_hands(hands)


@pytest.mark.parametrize(
    "typed",
    [
        *(1_500_000, 1.5e6, np.int32(1_500_000), np.float32(1.5e6), decimal.Decimal("1.5e6")),
        *("1500000", "1_500_000", "1,500,000", "1.500.000", "1 500 000", "1\u00a0500\u00a0000"),
        *("1\u202f500\u202f000", "1'500'000", "1’500’000", " 1500000\n", "+1500000", "1500000.0"),
        *("1.5e6", "1.5E+06", "1.5M", "1.5m", "1.5 M", "1500k", "0.0015B", "0.0015G"),
    ],
    ids=ascii,
)
def test_a_count(typed):
    count = read_count(typed)
    assert (count, type(count)) == (1_500_000, int)


@pytest.mark.parametrize(
    "typed",
    [
        *(0, -1, 2.5, True, None, float("nan"), float("inf"), 10**15 + 1, [5], 1j),
        *(
            "",
            "0",
            "-1",
            "2.5",
            "1e-3",
            "1.0005k",
            "1,5",
            "1,50,000",
            "1,5M",
            "many",
            "1e999",
            "nan",
        ),
        *("1.00000000000000000000000000001", decimal.Decimal("NaN"), Fraction(10**400, 3)),
        pytest.param(10**5000, id="huge"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_is_no_count_is_refused(typed):
    with pytest.raises(SimError, match="deals must be a whole number from 1 to 1,000,000,000,0"):
        read_count(typed)


@pytest.mark.parametrize("typed", ["100.000", "-1.000"])
def test_one_dot_before_three_zeros_is_ambiguous(typed):
    with pytest.raises(SimError, match="ambiguous"):
        whole_number(typed, "target", -(10**6), 10**6)


def test_numbers_are_exact_whatever_the_decimal_context():
    with decimal.localcontext(prec=3):
        assert read_seed(str(2**64 - 1)) == 2**64 - 1
        assert real_number("12.345%", "rate", 0, 1) == 0.12345
    assert whole_number("−10", "points", -20, 0) == whole_number("–10", "points", -20, 0) == -10
