"""The engine against the slow implementation, card for card."""

import random
import warnings

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import sim
from sim.runs.job import make_job
from tests.engine.support import NO_HEARTS, examples, frame_of, games, house_rules, rows_of, seeds
from tests.naive import chance
from tests.naive.tricks import GAMES, PACK, Deal, rules_of

RANDOM = ["random"] * 4
MIXED = ["highest", "random", "lowest", "lowest"]


@pytest.mark.parametrize("game", GAMES)
def test_the_presets_are_the_written_rules(game):
    assert sim.simulate(game, 1, seats="random").attrs["rules"] == GAMES[game]


def lopsided_hands(rng, disorder):
    """The less disorder, the longer the suits: voids and forced cards are where rules bite."""
    suits, pack = rng.sample("CDHS", 4), rng.sample(PACK, 52)
    pack.sort(key=lambda card: suits.index(card[1]))
    for _ in range(disorder):
        a, b = rng.choice([pack.index("QS"), rng.randrange(52)]), rng.randrange(52)
        pack[a], pack[b] = pack[b], pack[a]
    return [pack[13 * seat :][:13] for seat in range(4)]


@examples(300)
@given(games, house_rules, seeds, st.sampled_from([0, 1, 3, 10, 30, 300]))
def test_a_table_follows_any_rules(game, rules, seed, disorder):
    rng = random.Random(seed)
    hands = lopsided_hands(rng, disorder)
    table, deal = sim.Table(game, hands, rules=rules), Deal(rules_of(game, rules), hands)
    if deal.passing != "none":
        passes = [rng.sample(hand, deal.rules["pass_cards"]) for hand in hands]
        table.exchange(passes)
        deal.exchange(passes)
    assert [table.view(seat).hand for seat in range(4)] == deal.hands
    for ply in range(52):
        assert (table.to_move, table.legal()) == (deal.to_move, deal.legal())
        if ply % 13 == 0:
            assert table.scores() == deal.points()
        card = rng.choice(deal.legal())
        table.play(card)
        deal.play(card)
    assert table.scores() == deal.scores()
    assert table.view(0).history == deal.history


def check_compiled(game, rules, seats, seed, count):
    deals = [chance.play_deal(rules_of(game, rules), seats, seed, n) for n in range(count)]
    plays = sim.plays(game, count, seats=seats, rules=rules, seed=seed)
    assert list(plays) == ["deal", "trick", "position", "seat", "card", "dealt_to", "winner"]
    assert list(plays.itertuples(index=False, name=None)) == [
        (number, ply // 4 + 1, ply % 4, seat, card, dealt_to[card], deal.winners[ply // 4])
        for number, deal in enumerate(deals)
        for dealt_to in [{card: seat for seat in range(4) for card in deal.dealt[seat]}]
        for ply, (seat, card) in enumerate(deal.history)
    ]
    frame = sim.simulate(game, count, seats=seats, rules=rules, seed=seed)
    assert rows_of(frame) == [{"deal": n, **deal.row()} for n, deal in enumerate(deals)]
    return frame


@pytest.mark.parametrize("game", GAMES)
def test_the_compiled_presets(game):
    check_compiled(game, {}, RANDOM, 1, 140)
    check_compiled(game, {}, MIXED, 2, 140)


@pytest.mark.parametrize("moon", ["others", "flip", "none"])
@pytest.mark.parametrize("game", ["fekete-macska", "fekete-dama", "pikk-dama-trump"])
def test_moons_beside_bonuses(game, moon):
    bonus = -10 if GAMES[game]["goal"] == "low" else 10
    options = {"moon": moon, "no_trick_bonus": bonus // 2, "card_points": {"JD": bonus}}
    frame = sim.simulate(game, 100_000, seats="random", rules=options, seed=4)
    moons = rows_of(frame[frame.shooter.notna()].head(15))
    assert len(moons) == 15
    for row in moons:
        deal = chance.play_deal(rules_of(game, options), RANDOM, 4, row.pop("deal"))
        assert row == deal.row()


@examples(24, shrink=False)
@given(games, house_rules, st.sampled_from([RANDOM, MIXED]), seeds)
@example("fekete-macska", {"passing": ["left", "across", "none"] * 8, "pass_cards": 4}, RANDOM, 3)
def test_the_compiled_engine_follows_any_rules(game, rules, seats, seed):
    check_compiled(game, rules, seats, seed, 50)


@pytest.mark.parametrize(
    ("rules", "extreme"),
    [
        ({"moon": "flip", "card_points": NO_HEARTS | {"QS": 30_000}}, -30_000),
        ({"goal": "high", "card_points": NO_HEARTS | {"QS": -29_999, "2C": -1}}, -30_000),
        ({"trick_points": 2307, "card_points": NO_HEARTS | {"QS": 9}, "moon": "none"}, 30_000),
    ],
)
def test_the_largest_scores_do_not_overflow(rules, extreme):
    frame = check_compiled("fekete-macska", rules, ["highest", *["lowest"] * 3], 5, 200)
    assert (frame.filter(like="score") == extreme).any(axis=None)


@pytest.mark.parametrize("first", [2**16 - 9, 2**31 - 9, 2**32 - 9, 2**48 - 9, 10**15 - 20])
def test_large_deal_numbers(first):
    options = {"passing": ["left", "right", "none"]}
    job = make_job("hearts", seats="random", rules=options, seed=6)
    rules = rules_of("fekete-macska", options)
    assert rows_of(frame_of(job, first, 20)) == [
        {"deal": n, **chance.play_deal(rules, RANDOM, 6, n).row()} for n in range(first, first + 20)
    ]


def check_matches(game, rules, count=20, totals=None):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frame = sim.matches(game, count, seats=MIXED, rules=rules, seed=7, totals=totals)
    full = rules_of(game, rules)
    expected = [{"match": n, **chance.play_match(full, MIXED, 7, n, totals)} for n in range(count)]
    assert rows_of(frame) == expected
    assert any("unfinished" in str(each.message) for each in caught) == (not frame.finished.all())
    return frame


@pytest.mark.parametrize("game", GAMES)
def test_whole_matches(game):
    assert check_matches(game, {}).finished.all()


def test_a_lane_starts_its_next_match_afresh():
    frame = check_matches("fekete-macska", {"target": 30}, 300)
    assert frame.deals.nunique() > 2


# Only the queen scores, so that ties are common.
QUEEN_ONLY = {"card_points": NO_HEARTS, "moon": "none"}


def test_tied_seats_share_the_win():
    frame = check_matches("fekete-macska", QUEEN_ONLY | {"target": 26}, 60)
    assert set(frame.won_1) == {0, 1 / 3, 1 / 2, 1}


@pytest.mark.parametrize("ending", [{"target": 26}, {"match_deals": 2}])
def test_a_tie_is_played_on(ending):
    frame = check_matches(
        "fekete-macska", QUEEN_ONLY | ending | {"ties": "play-on", "max_deals": 6}
    )
    assert set(frame.won_2) == {0, 1}
    assert frame.deals.max() == 6
    assert set(frame.finished) == {True, False}


@pytest.mark.parametrize(
    ("game", "rules", "lengths"),
    [
        ("fekete-macska", {"match_deals": 9}, (9, 9)),
        ("fekete-macska", {"target": 40, "match_deals": 3}, (2, 3)),
        ("fekete-macska", {"match_deals": 3, "max_deals": 3}, (3, 3)),
        ("pikk-dama", {"target": -60}, None),
        ("pikk-dama", {"target": 60, "match_deals": None, "ties": "play-on"}, None),
    ],
)
def test_endings(game, rules, lengths):
    frame = check_matches(game, rules)
    assert frame.finished.all()
    assert lengths in (None, (frame.deals.min(), frame.deals.max()))


def test_a_tie_played_on_ends_even_if_the_totals_fall_back():
    points = NO_HEARTS | {"AC": -1, "AD": -1, "QS": 3, "AS": 3}
    rules = {"card_points": points, "trick_points": 0, "goal": "low", "target": -1}
    frame = check_matches("pikk-dama", rules | {"ties": "play-on", "max_deals": 3}, 200)
    assert (frame.finished & (frame.filter(like="total").min(axis=1) > -1)).any()


def test_a_target_out_of_reach_leaves_matches_unfinished():
    frame = check_matches("pikk-dama-trump", {"target": 5000, "max_deals": 4})
    assert not frame.finished.any()
    assert (frame.deals == 4).all()
    assert not frame.filter(like="won").any(axis=None)


@pytest.mark.parametrize("sign", [1, -1])
def test_totals_outgrow_16_bits(sign):
    rules = {"card_points": {"QS": sign * 29_000}, "target": sign * 100_000}
    frame = check_matches("fekete-macska", rules, 10)
    assert (frame.filter(like="total").abs().max(axis=1) >= 100_000).all()


def test_a_moon_is_chosen_so_as_not_to_lose_the_match():
    rules = {"card_points": NO_HEARTS, "target": 30, "moon_points": 9, "sun_points": 20}
    chosen = check_matches("fekete-macska", rules | {"moon": "choose"}, 60)
    assert not chosen.equals(check_matches("fekete-macska", rules, 60))


@pytest.mark.parametrize("moon", ["choose", "none"])
def test_a_total_that_equals_the_target_is_reset(moon):
    rules = {"card_points": NO_HEARTS, "moon": moon, "target": 26, "max_deals": 9}
    frame = check_matches("fekete-macska", rules | {"reset_to": -4}, 40)
    assert not (frame.filter(like="total") == 26).any(axis=None)


@pytest.mark.parametrize(
    ("game", "totals"),
    [("fekete-macska", [80, 60, 55, 40]), ("pikk-dama", [-70_000, 5, 0, 99_999])],
)
def test_matches_from_a_position(game, totals):
    assert check_matches(game, {}, 150, totals).attrs["totals"] == totals


def test_large_match_numbers():
    job, first = make_job("hearts", seats=MIXED, seed=7, unit="matches"), 2**32 - 2
    assert rows_of(frame_of(job, first, 4)) == [
        {"match": n, **chance.play_match(GAMES["fekete-macska"], MIXED, 7, n)}
        for n in range(first, first + 4)
    ]
