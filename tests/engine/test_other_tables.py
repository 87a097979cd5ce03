"""Three to six players: the engine against the slow implementation, card for card."""

import collections
import itertools
import math
import random

import pytest
from hypothesis import example, given
from scipy.stats import chisquare

import sim
from sim.engine.sampling import CardGroup, Sampler
from sim.engine.streams import keys_of
from tests.engine.support import examples, games, other_tables, rows_of, seeds
from tests.naive import chance
from tests.naive.tricks import Deal, pack_of, rules_of

SEATS = ["random", "highest", "lowest", "random", "lowest", "highest"]


@examples(120)
@given(games, other_tables(), seeds)
def test_a_table_follows_any_rules(game, rules, seed):
    rng, full, players = random.Random(seed), rules_of(game, rules), rules["players"]
    pack = sorted(
        pack_of(full), key=lambda card: card[1] if rng.random() < 0.7 else rng.choice("CS")
    )
    size = len(pack) // players
    hands = [pack[size * seat :][:size] for seat in range(players)]
    table, deal = sim.Table(game, hands, rules=rules), Deal(full, hands)
    if deal.passing != "none":
        passes = [rng.sample(hand, full["pass_cards"]) for hand in hands]
        table.exchange(passes)
        deal.exchange(passes)
    for _ in pack:
        assert (table.to_move, table.legal()) == (deal.to_move, deal.legal())
        table.play(card := rng.choice(deal.legal()))
        deal.play(card)
    assert (table.phase, table.scores()) == ("over", deal.scores())


@examples(8, shrink=False)
@given(games, other_tables(), seeds)
@example("fekete-macska", {"players": 3}, 1)
@example("fekete-macska", {"players": 5}, 1)
@example("fekete-macska", {"players": 6}, 1)
def test_the_compiled_engine_follows_any_rules(game, rules, seed):
    how = {"seats": SEATS[: rules["players"]], "rules": rules, "seed": seed}
    deals = [chance.play_deal(rules_of(game, rules), how["seats"], seed, n) for n in range(40)]
    assert rows_of(sim.simulate(game, 40, **how)) == [
        {"deal": number, **deal.row()} for number, deal in enumerate(deals)
    ]
    plays = sim.plays(game, 40, **how)
    assert list(zip(plays.seat, plays.card, strict=True)) == [p for d in deals for p in d.history]
    assert list(plays.winner[plays.position == 0]) == [w for deal in deals for w in deal.winners]
    dealt = [(d, card) for d in deals for _, card in d.history]
    assert all(card in d.dealt[to] for (d, card), to in zip(dealt, plays.dealt_to, strict=True))


@pytest.mark.parametrize("players", [3, 5, 6])
def test_matches(players):
    rules = {"players": players, "target": 30, "moon": "choose", "card_points": {"hearts": 0}}
    seats, totals = SEATS[:players], [13] * (players - 1) + [0]
    frame = sim.matches("hearts", 40, seats=seats, rules=rules, seed=2, totals=totals)
    full = rules_of("fekete-macska", rules)
    expected = [{"match": n, **chance.play_match(full, seats, 2, n, totals)} for n in range(40)]
    assert rows_of(frame) == expected


@pytest.mark.parametrize("room", [(2, 3, 2), (1, 2, 1, 1, 2), (1, 1, 2, 1, 1, 1)])
def test_constrained_deals_are_uniform(room):
    """Seven cards in three groups, against a list of every deal that fits."""
    seats, masks = len(room), [0b111, 0b11000, 0b1100000]
    low = [(1,) + (0,) * (seats - 1), (0,) * seats, (0,) * seats]
    high = [(2,) * seats, (2, 0) + (2,) * (seats - 2), (2,) * (seats - 1) + (1,)]
    groups = list(map(CardGroup, masks, low, high))
    places = [seat for seat, size in enumerate(room) for _ in range(size)]
    deals = {
        tuple(sum(1 << card for card, to in enumerate(order) if to == s) for s in range(seats))
        for order in itertools.permutations(places)
    }
    fitting = {
        deal
        for deal in deals
        if all(
            g.low[seat] <= (hand & g.cards).bit_count() <= g.high[seat]
            for g in groups
            for seat, hand in enumerate(deal)
        )
    }
    sampler = Sampler([0] * seats, room, groups)
    assert math.isclose(sampler.ways, len(fitting))
    found = collections.Counter(
        map(tuple, sampler.hands(keys_of(1), 0, 40 * len(fitting)).tolist())
    )
    assert set(found) == fitting
    assert chisquare(list(found.values())).pvalue > 0.001
