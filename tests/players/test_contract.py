"""What every built-in strategy promises, in every game."""

import random

import pytest

import sim
from sim.kit import explain, named, strategy
from sim.players.built_ins import BUILT_IN_NAMES
from tests.strategies.tables import GAMES, replayed, shuffled, table_after

COMPILED = [name for name in BUILT_IN_NAMES if "search" not in name]
TEXTS = [*COMPILED, "careful:mistakes=0.3", "search:worlds=32", "learned-search:worlds=16"]
# Each player is compiled anew for each game, so the two in the middle wait for `make test-all`.
each_game = pytest.mark.parametrize(
    "game",
    [GAMES[0], *(pytest.param(each, marks=pytest.mark.slow) for each in GAMES[1:3]), GAMES[3]],
)


@each_game
@pytest.mark.parametrize("text", TEXTS)
def test_legal_and_reproducible(game, text):
    plays = sim.plays(game, 4, seats=text, seed=0, threads=1)
    assert plays.equals(sim.plays(game, 4, seats=text, seed=0, threads=2))

    # A table refuses any illegal card, and with the same seed makes the first deal's choices.
    first = plays[plays.deal == 0]
    hands = [list(first.card[first.dealt_to == seat]) for seat in range(4)]
    table, _ = table_after(game, hands, 52, player=text)
    assert [card for _, card in table.view(0).history] == list(first.card)


@each_game
@pytest.mark.parametrize("name", COMPILED)
def test_the_same_cards_at_each_speed(game, name):
    assert "play: vector" in explain(name, game)
    ours = named(name)

    def asking(view):
        return ours(view)

    python = strategy(passes=asking, compile=False)(asking)
    assert sim.plays(game, 4, seats=python, seed=3).equals(sim.plays(game, 4, seats=name, seed=3))


@each_game
@pytest.mark.parametrize("text", TEXTS)
def test_unseen_cards_change_nothing(game, text):
    chance, compared = random.Random(1), 0
    for seed in range(12):
        hands = shuffled(seed)
        table, passes = table_after(game, hands, chance.randrange(30), seed=seed)
        me = table.to_move
        cards = [card for _, card in table.view(me).history]
        fixed = {*cards, *(card for each in passes for card in each)}
        a, b = chance.sample([seat for seat in range(4) if seat != me], 2)
        pairs = list(zip(*(sorted(set(hands[s]) - fixed) for s in (a, b)), strict=False))[:2]
        swap = dict(pairs) | {y: x for x, y in pairs}
        others = [[swap.get(card, card) for card in hand] for hand in hands]
        twin = replayed(game, others, passes, cards)
        if twin is None or not swap:
            continue
        compared += 1
        assert twin.suggest(text, seed) == table.suggest(text, seed)
        if passes[0]:
            one, other = (sim.Table(game, each).suggest_pass(me, text) for each in (hands, others))
            assert one == other
    assert compared >= 5


HOUSE_RULES = [
    ("hearts", {"card_points": {"JD": -10, "QS": 0}, "pass_cards": 4, "opening": "after-dealer"}),
    ("hearts", {"goal": "high", "trump": "spades", "must_trump": False, "trick_points": -3}),
    ("fekete-dama", {"card_points": {"QS": -9000, "2C": 5000, "AH": 7}, "trump": "clubs"}),
    ("pikk-dama-trump", {"first_trick_points": False, "hearts_must_break": True, "moon": "flip"}),
]


@pytest.mark.parametrize(("game", "rules"), HOUSE_RULES)
def test_legal_under_house_rules(game, rules):
    # The engine raises at any illegal card.
    for seats in ("expert", ["careful", "expert", "random", "careful"]):
        frame = sim.simulate(game, 50_000, seats=seats, rules=rules, seed=1)
        assert (frame.filter(like="tricks_").sum(axis=1) == 13).all()
    assert len(sim.simulate(game, 2, seats="search:worlds=16", rules=rules, seed=1)) == 2
