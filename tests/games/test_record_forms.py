"""Tables as people keep them give the deals of a plain row for each card."""

import functools

import pandas as pd
import pytest

import sim
from sim.games.deal_files import read_deal_file
from sim.games.records import read_records
from sim.stepwise import recorded
from tests.cli.command import output
from tests.games.test_records import cards, read, saved

NAMES = ["Zita", "Béla", "Ed", "Anna Kis"]


@functools.cache
def played():
    """Two deals without a pass, turned so that seat 0 leads the first trick of each."""
    frame = cards()[["deal", "trick", "seat", "card"]].reset_index(drop=True)
    frame.attrs = {}
    return frame.assign(seat=(frame["seat"] - frame.groupby("deal")["seat"].transform("first")) % 4)


def named(frame):
    return frame.assign(seat=frame["seat"].map(NAMES.__getitem__))


def by_trick(headings="NESW"):
    wide = played().pivot(index=["deal", "trick"], columns="seat", values="card")
    return wide.set_axis(list(headings), axis=1).reset_index()


def in_order():
    frame = played().assign(place=["lead", "2nd", "third", "card 4"] * 26)
    wide = frame.pivot(index=["deal", "trick"], columns="place", values="card")
    return wide[list(frame["place"][:4])].reset_index()


def joined(*keys, between=" "):
    return played().groupby(list(keys))["card"].agg(between.join).rename("cards").reset_index()


def typed_once(frame, *columns):
    again = {name: frame[name].astype(str).mask(frame[name].diff() == 0, "") for name in columns}
    return frame.assign(**again)


def markdown(frame):
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.astype(str).to_numpy()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


FORMS = {
    "no seats": lambda: played()[["deal", "card"]],
    "no seats, with tricks": lambda: played().drop(columns="seat"),
    "from 1": lambda: played().assign(seat=played()["seat"] + 1),
    "names": lambda: named(played()).rename(columns={"seat": "Player", "deal": "Board"}),
    "typed once": lambda: typed_once(played(), "deal", "trick"),
    "a trick a row": lambda: typed_once(by_trick(), "deal").assign(note=["QS", *[""] * 25]),
    "compass in any order": lambda: by_trick()[["S", "deal", "W", "E", "trick", "N"]],
    "columns of names": lambda: by_trick(NAMES),
    "columns from 1": lambda: by_trick(f"Seat {seat}" for seat in range(1, 5)),
    "numbered columns": lambda: by_trick(range(1, 5)),
    "columns in order": in_order,
    "a trick a cell": lambda: joined("deal", "trick"),
    "a deal a row": lambda: joined("deal", between="\n").rename(columns={"cards": "tricks"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_same_deals(form, tmp_path):
    frame, expected = FORMS[form](), read(played())
    assert read(frame) == expected
    titled = "Card night, as ever\n# A trick, a deal, a seat, a card\n"
    for text in (frame.to_csv(index=False), titled + frame.to_csv(index=False, sep=";")):
        assert read(saved(tmp_path, text)) == expected


def test_other_ways_to_type_them(tmp_path):
    unquoted = joined("deal", between=",").to_csv(index=False).replace('"', "")
    for text in (markdown(by_trick()), unquoted, by_trick().to_json(orient="records")):
        assert read(saved(tmp_path, text)) == read(played())


def test_deals_without_numbers(tmp_path):
    first, second = (each[1:] for each in read(played()))
    assert read(saved(tmp_path, "\n".join(["Card", *played()["card"][:52]]))) == [(0, *first)]
    assert read(joined("deal")[["cards"]]) == [(0, *first), (1, *second)]


@pytest.mark.parametrize(
    ("game", "rules"), [("hearts", {}), ("pikk-dama-trump", {}), ("fekete-dama", {"players": 3})]
)
def test_the_rules_give_the_seats_that_played(game, rules):
    frame = sim.plays(game, 8, seats="random", rules=rules, seed=1)
    assert read(frame.drop(columns="seat"), game) == read(frame, game)


def test_a_trick_a_row_needs_its_first_leader_where_no_card_opens():
    frame = by_trick(NAMES)
    with pytest.raises(sim.SimError, match="first_leader"):
        read(frame, "pikk-dama")
    assert [each[5] for each in read(frame.assign(leader="ED"), "pikk-dama")] == [2, 2]


def test_a_player_is_reviewed_by_name_wherever_she_sits(tmp_path):
    others = dict(enumerate(["Ed", "zita", "Ida", "BELA"]))
    frame = named(played())
    frame.loc[52:, "seat"] = played()["seat"][52:].map(others)
    records = read_records(frame, "hearts", None)[1]
    assert [each.names for each in records] == [tuple(NAMES), ("Zita", "Ida", "Béla", "Ed")]
    asked = {"worlds": 4, "seed": 1, "threads": 1}
    found = sim.review("hearts", plays=frame, seat="bela", **asked)
    assert set(zip(found["deal"], found["seat"], strict=True)) == {(1, 1), (3, 2)}
    plain = sim.review("hearts", plays=played(), seat=3, **asked)
    assert list(found.query("deal == 3")["chosen"]) == list(plain.query("deal == 3")["chosen"])
    assert set(sim.review("hearts", plays=frame, seat="Ida", **asked)["deal"]) == {3}
    with pytest.raises(sim.SimError, match="Did you mean 'Zita'"):
        sim.review("hearts", plays=frame, seat="Rita")


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("from 1", "Seat 1 (the record's 2) loses"),
        ("names", "are the record's Zita, Béla, Ed and Anna Kis."),
        ("no seats", "seat 0 is whoever led the first trick"),
    ],
)
def test_the_output_says_who_the_seats_are(form, said, tmp_path):
    path = saved(tmp_path, FORMS[form]().to_csv(index=False))
    assert said in output(f"review hearts --plays {path} --seat 1 --deals 1 --worlds 2 --threads 1")


HANDS = "N:93.AKQT96.J6.KQ2 52.543.QT8754.74 AKQJT6..AK.AT653 874.J872.932.J98"
PASSES = "right KC KH AH | 8D TD QD | AC KD AD | JC 9D JH"


def short(size=22, columns=("trick", "seat", "card"), **given):
    frame = cards()[list(columns)][:size]
    return frame.assign(**{name: [""] * (size - 1) + [text] for name, text in given.items()})


def test_a_deal_that_stops_early_gives_its_hands():
    (_, *dealt, tricks, opener), _ = read(cards())
    for columns in (["trick", "seat", "card"], ["card"], ["seat", "card", "dealt_to"]):
        frame = short(columns=columns, hands=HANDS, passes=PASSES)
        rules, (record,) = read_records(frame, "hearts", None)
        assert [*record[1:4], record.opener] == [*dealt, opener] and record.pass_known
        assert record.tricks[:5] == tricks[:5] and record.tricks[5].count(None) == 2
        recorded.check(record, rules)
    assert read(short(52, hands=HANDS)) == [(0, *dealt, tricks, opener)]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (short, "Nobody plays .* add a column hands"),
        (lambda: short(hands=HANDS), "Seat 3 plays KC, but seat 0 holds it.* column passes"),
        (lambda: short(passes=PASSES), "need the hands"),
        (lambda: short(hands=HANDS[:-1]), "hands cannot be read. Seat 3 has 12"),
        (lambda: short(hands=HANDS, passes="right KC"), "is not of the form"),
        (lambda: short(hands=HANDS, passes=PASSES)[8:], "trick 3, which is not due"),
        (lambda: in_order().set_axis(["deal", "trick", *"1234"], axis=1), "seats or the order"),
        (lambda: played()[["card"]], "twice.* column deal"),
        (lambda: by_trick().drop(columns="E"), r"3 columns of cards \(N, S, W\)"),
        (lambda: by_trick().astype(object).replace("QS", "QX"), r"row \d+ .*'QX' is not a card"),
        (lambda: joined("deal").assign(cards=["2C", ""]), "row 1 .* no card"),
        (lambda: played().assign(card=""), "row 0 .* no card"),
        (lambda: named(played()).replace({"seat": {"Ed": "Zita"}}), "names 3 players"),
        (lambda: named(played()).sample(frac=1, random_state=1), "who sits where"),
        (lambda: played().assign(seat=-played()["seat"] % 4), "Seat 3 plays .* seat 1's turn"),
        (lambda: by_trick(NAMES).astype(str).replace({"QC": "QD", "QD": "QC"}), "record's Zita"),
    ],
)
def test_what_cannot_be_told_is_refused(frame, cause):
    with pytest.raises(sim.SimError, match=cause):
        sim.review("hearts", plays=frame())


# Seats 1 and 2 have no club, and seat 3 has only the ace.
VOIDS = "N:2...KQJT98765432 AKQJT9.AKQJT98.. 87.765432.AKQJT. 6543..98765432.A"


@pytest.mark.parametrize(
    ("game", "play", "rule"),
    [
        ("hearts", "2C AH", "first_trick_points=true"),
        ("hearts", "3C", "opening=after-dealer"),
        ("hearts", "2C 9S TD AC 3S 2S AS 7S AH", "hearts_must_break=false"),
        ("hearts", "2C 9S TD AC 3S 2S QS 7S AH", "queen_breaks_hearts=true"),
        ("pikk-dama-trump", "2C 9S", "must_trump=false"),
        ("hearts", "2C 9S TD 2D", "legal cards are AC.$"),
    ],
)
def test_an_illegal_card_names_the_rule_that_would_allow_it(game, play, rule):
    with pytest.raises(sim.SimError, match=rule):
        sim.review(game, plays=pd.DataFrame({"cards": [play], "hands": VOIDS}))


def test_a_deal_files_heading_that_lacks_a_seat(tmp_path):
    text = "Club night\nboard,north,east,south\n1," + ",".join(HANDS[2:].split()[:3])
    with pytest.raises(sim.SimError, match=r"line 2: The heading .* all four seats"):
        read_deal_file(saved(tmp_path, text))
