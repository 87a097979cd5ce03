"""Hearts against other people's programs: OpenSpiel, and records of strong bots."""

import csv
import itertools
import math
import random
from pathlib import Path

import pytest

import sim
from tests.naive.tricks import PACK, RANKS

BOT_DEALS = Path(__file__).parents[3] / "shared" / "reference" / "hearts-bot-deals.csv"
ACTIONS = {card: 4 * RANKS.index(card[0]) + "CDHS".index(card[1]) for card in PACK}
PASSES = ["none", "left", "across", "right"]
# OpenSpiel's switches, and the rule that each is here.
VARIANTS = {
    "qs_breaks_hearts": (True, {"queen_breaks_hearts": True}),
    "no_pts_on_first_trick": (False, {"first_trick_points": True}),
    "must_break_hearts": (False, {"hearts_must_break": False}),
    "can_lead_hearts_instead_of_qs": (True, {"hearts_instead_of_queen": True}),
    "jd_bonus": (True, {"card_points": {"JD": -10}}),
    "avoid_all_tricks_bonus": (True, {"no_trick_bonus": -5}),
}


def open_spiel(variants, passing, hands):
    switches = {"qs_breaks_hearts": False} | {name: VARIANTS[name][0] for name in variants}
    pyspiel = pytest.importorskip("pyspiel")  # It is not built for every Python.
    state = pyspiel.load_game("hearts", switches).new_initial_state()
    state.apply_action(PASSES.index(passing))
    for card in itertools.chain(*zip(*hands, strict=True)):
        state.apply_action(ACTIONS[card])
    return state


def rules_of(variants):
    return {key: value for name in variants for key, value in VARIANTS[name][1].items()}


def points(state):
    return [26 - value for value in state.returns()]


@pytest.mark.parametrize(
    "variants", [(), *((name,) for name in VARIANTS), tuple(VARIANTS)], ids="+".join
)
def test_legal_sets_and_scores_are_open_spiels(variants):
    rng = random.Random(16)
    for number in range(24):
        pack, passing = rng.sample(PACK, 52), PASSES[number % 4]
        if number % 3 == 0:  # Seat 0 gets nearly all the penalty cards, where the rules bite.
            pack.sort(key=lambda card: card[1] != "H" and card != "QS")
            pack[0], pack[20] = pack[20], pack[0]
        hands = [pack[13 * seat :][:13] for seat in range(4)]
        state = open_spiel(variants, passing, hands)
        table = sim.Table("hearts", hands, rules=rules_of(variants) | {"passing": passing})
        if passing != "none":
            passes = [rng.sample(hand, 3) for hand in hands]
            table.exchange(passes)
            for card in itertools.chain(*passes):
                state.apply_action(ACTIONS[card])
        while not state.is_terminal():
            assert table.to_move == state.current_player()
            assert sorted(ACTIONS[card] for card in table.legal()) == sorted(state.legal_actions())
            card = rng.choice(table.legal())
            table.play(card)
            state.apply_action(ACTIONS[card])
        assert table.scores() == points(state)


@pytest.mark.parametrize("variants", [(), tuple(VARIANTS)], ids=["standard", "variants"])
def test_open_spiel_accepts_the_compiled_engines_deals(variants):
    how = {"seats": "random", "rules": rules_of(variants), "seed": 17}
    frame, plays = sim.simulate("hearts", 1000, **how), sim.plays("hearts", 1000, **how)
    assert frame.shooter.count() >= 5
    records = list(zip(plays.seat, plays.card, plays.dealt_to, strict=True))
    for row in frame.itertuples():
        record = records[52 * row.deal :][:52]
        hands = [[card for _, card, dealt in record if dealt == seat] for seat in range(4)]
        state = open_spiel(variants, row.passing, hands)
        passed = sorted((dealt, card) for seat, card, dealt in record if dealt != seat)
        for seat, card in passed + [play[:2] for play in record]:
            assert state.current_player() == seat
            assert ACTIONS[card] in state.legal_actions()
            state.apply_action(ACTIONS[card])
        assert [row.score_0, row.score_1, row.score_2, row.score_3] == points(state)


def test_random_play_gives_open_spiels_figures():
    """Means and standard errors of 1,000,000 deals of OpenSpiel 2.0.2, without a pass."""
    how = {"seats": "random", "rules": {"passing": "none"}, "seed": 18}
    frame, plays = sim.simulate("hearts", 2_000_000, **how), sim.plays("hearts", 50_000, **how)
    scores, tricks = (frame.filter(regex=f"^{name}_").to_numpy() for name in ("score", "tricks"))
    caught = (frame.queen_holder == frame.queen_taker).to_numpy()
    figures = [
        (frame.shooter.notna(), 0.010867, 0.000104),
        (caught, 0.504716, 0.0005),
        (scores[frame.deal, frame.opener], 6.622853, 0.006946),
        (tricks[frame.deal, frame.opener], 3.037729, 0.001913),
        (scores[frame.deal, frame.queen_holder], 9.959365, 0.007695),
        (scores.mean(axis=1), 6.641271, 0.001348),
        (frame.queen_trick, 6.693904, 0.003474),
        (plays[plays.card.isin(PACK[26:39])].groupby("deal").trick.min(), 5.94121, 0.0019),
    ]
    by_length = [
        *((0.55155, 0.003172), (0.540021, 0.001404), (0.542943, 0.00097), (0.51275, 0.000922)),
        *((0.461913, 0.001138), (0.415764, 0.001773), (0.377994, 0.003495), (0.341317, 0.0089)),
    ]
    figures += [(caught[frame.holder_spades == n], *each) for n, each in enumerate(by_length, 1)]
    for values, mean, se in figures:
        assert abs(values.mean() - mean) < 3.5 * math.hypot(se, values.std() / len(values) ** 0.5)


@pytest.mark.skipif(not BOT_DEALS.exists(), reason="the bots' records are not beside the project")
@pytest.mark.slow
def test_the_bots_deals_replay():
    with BOT_DEALS.open(newline="") as file:
        records = list(csv.DictReader(file))
    moons = 0
    for record in records:
        text = record["plays_by_trick"].replace("/", "")
        plays = [("NESW".index(text[at]), text[at + 1 : at + 3]) for at in range(0, 156, 3)]
        passing = record["direction"] if record["direction"] in PASSES else "none"
        passes = record["passes_nesw"].split("/") if passing != "none" else []
        holders = {card: seat for seat, card in plays}
        holders |= {p[at : at + 2]: seat for seat, p in enumerate(passes) for at in (0, 2, 4)}
        hands = [[card for card in PACK if holders[card] == seat] for seat in range(4)]
        table = sim.Table("hearts", hands, rules={"passing": passing})
        if passes:
            table.exchange(passes)
        for seat, card in plays:
            assert table.to_move == seat
            table.play(card)
        assert table.scores() == [int(record[name]) for name in ("north", "east", "south", "west")]
        moons += sum(table.scores()) == 78
    assert (len(records), moons) == (1600, 252)
