"""Cases that other implementations got wrong."""

import pytest

import sim
from sim.engine.tricks.scoring import game_of, score_match
from sim.engine.tricks.state import Deal
from sim.games.presets import read_rules
from sim.kit import NO_CARDS, lowest, strategy, where
from tests.engine.support import hands_of
from tests.naive.tricks import PACK

NO_PASS = {"passing": "none"}
CLUBS, DIAMONDS, HEARTS, SPADES = (PACK[13 * suit :][:13] for suit in range(4))


def hands_with(*starts):
    """Four hands that hold these cards, filled up seat by seat in pack order."""
    hands = [start.split() if isinstance(start, str) else list(start) for start in starts]
    rest = [card for card in PACK if not any(card in hand for hand in hands)]
    return [hand + [rest.pop(0) for _ in range(13 - len(hand))] for hand in hands]


def table_after(plays, hands, game="hearts", **rules):
    table = sim.Table(game, hands, rules=NO_PASS | rules)
    for card in plays.split():
        table.play(card)
    return table


@pytest.mark.parametrize("position", [1, 2, 3])
@pytest.mark.parametrize(
    ("hand", "legal"),
    [(["QS", "5H", *DIAMONDS[:11]], DIAMONDS[:11]), (["QS", *HEARTS[:12]], [*HEARTS[:12], "QS"])],
    ids=["only-the-diamonds", "nothing-but-penalties"],
)
def test_penalty_cards_on_the_first_trick(position, hand, legal):
    starts = ["2C", "3C", "4C"]
    starts.insert(position, hand)
    table = table_after(" ".join(["2C", "3C", "4C"][:position]), hands_with(*starts))
    assert (table.to_move, table.legal()) == (position, legal)


def test_the_holder_of_the_two_of_clubs_leads_it_without_a_pass():
    table = table_after("", hands_with("", "", "2C", ""))
    assert (table.to_move, table.legal()) == (2, ["2C"])


def test_one_discarded_heart_breaks_hearts():
    hands = hands_with("AC KC 4H 5D", ["2C", "9H", *SPADES[:11]], "3C 5C", "4C 6C")
    assert "4H" not in table_after("2C 3C 4C AC", hands).legal()
    table = table_after("2C 3C 4C AC KC 9H 5C 6C", hands)
    assert table.to_move == 0
    assert {"4H", "5D"} <= set(table.legal())


@pytest.mark.parametrize(("instead", "legal"), [(False, ["QS"]), (True, ["4H", "9H", "QS"])])
def test_with_hearts_unbroken_the_queen_must_be_led(instead, legal):
    # Hearts cannot stay unbroken for ten tricks, so the leader keeps nine more of them.
    hearts = [card for card in HEARTS if card not in ("4H", "9H")]
    hands = hands_with(["AC", "QS", "4H", "9H", *hearts[:9]], "2C", "3C", "4C")
    table = table_after("2C 3C 4C AC", hands, hearts_instead_of_queen=instead)
    assert table.to_move == 0
    assert [card for card in table.legal() if card in ("4H", "9H", "QS")] == legal
    assert instead or table.legal() == ["QS"]


def test_points_taken_by_three_seats_are_no_moon():
    frame = sim.simulate("hearts", 100_000, seats="random", rules=NO_PASS, seed=24)
    [row, *_] = frame.query("score_0 == 0 and score_1 == 9 and score_2 == 16").itertuples()
    plays = sim.plays("hearts", first=row.deal, seats="random", rules=NO_PASS, seed=24)
    table = table_after(" ".join(plays.card), hands_of(plays))
    taken = plays.card.map(lambda card: 13 if card == "QS" else int(card in HEARTS)).astype(int)
    assert [taken[plays.winner == seat].sum() for seat in range(4)] == [0, 9, 16, 1]
    assert table.scores() == [0, 9, 16, 1]
    assert frame.shooter.isna()[row.deal]


def test_a_moon_with_every_trick_cancels_the_bonus_for_none():
    table = table_after("", [CLUBS, DIAMONDS, HEARTS, SPADES], no_trick_bonus=-5)
    while table.phase == "play":
        table.play(table.legal()[0])
    assert table.scores() == [0, 26, 26, 26]


def test_the_order_of_a_pass_tells_nothing():
    hands = [CLUBS, DIAMONDS, HEARTS, SPADES]
    one, other = sim.Table("hearts", hands), sim.Table("hearts", hands)
    one.exchange([hand[:3] for hand in hands])
    other.exchange([hand[2::-1] for hand in hands])
    assert one.view(1).received == ["2C", "3C", "4C"]
    assert [one.view(seat) for seat in range(4)] == [other.view(seat) for seat in range(4)]


@pytest.mark.parametrize(("last", "card"), [("QS QS 2S", "QS"), ("QS 2S 9H", "9H")])
def test_a_bad_pass_is_refused_and_changes_nothing(last, card):
    table = sim.Table("hearts", [CLUBS, DIAMONDS, HEARTS, SPADES])
    before = [table.view(seat) for seat in range(4)]
    with pytest.raises(sim.SimError, match=card):
        table.exchange([CLUBS[:3], DIAMONDS[:3], HEARTS[:3], last])
    assert [table.view(seat) for seat in range(4)] == before


def test_after_a_match_of_six_deals_the_next_passes_left():
    # With more matches than lanes, lanes play several. A slipped cycle makes this player fault.
    @strategy
    def checks_the_cycle(view):
        place = view.deals_played & 3
        expected = where(place == 0, 1, where(place == 1, 3, where(place == 2, 2, 0)))
        return where(view.pass_to == expected, lowest(view.legal), NO_CARDS)

    frame = sim.matches("hearts", 1000, seats=checks_the_cycle, rules={"match_deals": 6}, seed=25)
    assert (frame.deals == 6).all()


def test_equal_totals_share_the_win():
    deal, game = Deal(), game_of(read_rules("hearts"))
    deal.live, deal.totals, deal.scores = 15, [40, 40, 63, 91], [0, 0, 13, 13]
    assert score_match(deal, game)
    assert (deal.totals, deal.winners) == ((40, 40, 76, 104), 0b0011)

    frame = sim.matches("hearts", 2000, seats="random", seed=26)
    tied = frame.query("total_0 == total_1 and total_0 < total_2 and total_0 < total_3")
    assert {*tied.filter(like="won").itertuples(index=False, name=None)} == {(0.5, 0.5, 0, 0)}


def test_the_lowest_trump_beats_the_ace_led():
    hands = hands_with("AC", "KC", ["2H", *SPADES[:12]], "3C")
    table = table_after("AC KC 2H 3C", hands, "pikk-dama-trump")
    assert (table.to_move, table.scores()) == (2, [0, 0, 2, 0])


def test_another_strategy_or_thread_count_is_dealt_the_same_cards():
    one = sim.plays("hearts", seats="random", seed=27, threads=1)
    other = sim.plays("hearts", seats="lowest", seed=27, threads=3)
    assert hands_of(one) == hands_of(other)
    assert list(one.card) != list(other.card)


@pytest.mark.parametrize("player", ["careful", "expert"])
def test_the_last_player_ducks_the_queen(player):
    others = "2C KD 4D 3H 5H 7H 9H 2S 4S 6S 8S 7C 9C"
    hands = hands_with("AC TD", "3C QS 2H 4H 6H 8H TH JH QH KH AH 3S 5S", "4C 3D", others)
    table = table_after("2C AC 3C 4C TD QS 3D", hands)
    assert table.legal() == ["4D", "KD"]
    assert table.suggest(player) == "4D"
