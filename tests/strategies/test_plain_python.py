"""Plain Python: one deal at a time, seeded generators, and bots with state of their own."""

import copy
import dataclasses
import pickle
import random
import threading

import numpy as np
import pytest

import sim
from sim import kit
from sim.engine.cards import Cards, by_suit, from_mask
from sim.games.cards import NAMES, mask_of
from sim.kit import NO_CARDS, QS, SPADES, Param, explain, highest, lowest, strategy
from sim.runs.job import make_job
from sim.stepwise.replay import replay_deals
from sim.strategies.view import View, moment_of
from tests.strategies.tables import shuffled, table_after

HAND = "Q32.A94.K752.J86"
NO_PASS = {"passing": "none"}


def plays(seats, deals=6, game="hearts"):
    return sim.plays(game, deals, seats=seats, seed=1, threads=1).card.tolist()


def by_memory(view, mine, nerve):
    high = sum(card.rank >= 11 for card in view.hand | mine)
    return (highest if high + len(mine & SPADES) >= nerve else lowest)(view.legal)


class Diarist:
    """It checks its notes against the view, so any turn missed, repeated or shared raises."""

    def __init__(self, nerve=Param(5, 0, 13)):
        self.nerve, self.mine, self.turns = nerve, NO_CARDS, []

    def play(self, view):
        self.turns.append(view.trick_number)
        assert self.turns == list(range(1, view.trick_number + 1))
        assert self.mine == view.played_by[0]
        card = by_memory(view, self.mine, self.nerve)
        self.mine |= card
        return card


class Passer(Diarist):
    given = NO_CARDS

    def passes(self, view):
        chosen = list(view.legal)[-view.to_pass :]
        for card in chosen:
            self.given |= card
        return chosen

    def play(self, view):
        assert self.given == view.passed
        return super().play(view)


def last_cards(view):
    return list(view.legal)[-view.to_pass :]


def forgetful(view, nerve=Param(5, 0, 13)):
    return by_memory(view, view.played_by[0], nerve)


diarist, passer = strategy(Diarist), strategy(Passer)
twin = strategy(compile=False)(forgetful)
passing_twin = strategy(name="passing-twin", compile=False, passes=last_cards)(forgetful)


def test_short_cuts_on_masks_agree_with_the_words_on_suits():
    def slow(cards):
        general = Cards(by_suit(cards))
        general._mask = None
        return general

    def shown(value):
        return by_suit(value) if isinstance(value, Cards) else (type(value), value)

    of_one = [kit.lowest, kit.highest, kit.rank, kit.below, kit.suit_of, kit.count, kit.some]
    of_one += [bool, hash, str, lambda cards: ~cards, lambda cards: list(map(str, cards))]
    names = "__and__", "__or__", "__sub__", "__eq__", "__contains__"
    chance, pack = random.Random(1), list(NAMES)
    sets = [from_mask(1 << card) for card in pack]
    sets += [from_mask(mask_of(chance.sample(pack, size))) for size in [0, 2, 3, 5, 13, 52] * 10]
    for one in sets:
        assert [shown(word(one)) for word in of_one] == [shown(word(slow(one))) for word in of_one]
        assert len(one) == len(slow(one))
        for other in (one, NO_CARDS, *chance.sample(sets, 3)):
            for word in (getattr(Cards, name) for name in names):
                assert shown(word(one, other)) == shown(word(slow(one), slow(other)))


@pytest.mark.parametrize(("game", "players"), [("hearts", 5), ("pikk-dama-trump", 4)])
def test_short_cuts_of_the_view_agree_with_the_view(game, players):
    facts = [name for name, member in vars(View).items() if isinstance(member, property)]
    checked = []

    def comparing(view):
        general = View(*moment_of(view))
        for name in facts:
            assert repr(getattr(view, name)) == repr(getattr(general, name)), name
            assert type(getattr(view, name)) is type(getattr(general, name)), name
        checked.append(view)
        return view.random_card(view.legal)

    player = strategy(passes=comparing, compile=False)(comparing)
    job = make_job(game, seats=player, seed=1, rules={"players": players})
    assert next(replay_deals(job, 0)).fault is None
    assert len(checked) > 40


def test_a_card_has_a_rank_and_a_suit_and_is_not_none():
    assert (QS.rank, QS.suit, QS == None, QS != None) == (12, SPADES, False, True)  # noqa: E711
    with pytest.raises(TypeError, match="write cards"):
        assert QS == "QS"

    def by_attributes(view):
        low = lowest(view.legal)
        return low if low.rank > 5 or low.suit == SPADES else highest(view.legal)

    assert explain(strategy(by_attributes)).startswith("play: vector")
    assert plays(strategy(by_attributes)) == plays(strategy(compile=False)(by_attributes))


def test_one_deal_ends_before_the_next_begins():
    tricks = []

    @strategy(compile=False)
    def noting(view):
        tricks.append(view.trick_number)
        return lowest(view.legal)

    seats = [noting, "careful", "careful", "careful"]
    sim.simulate("hearts", 3, seats=seats, seed=1)
    sim.matches("hearts", 2, seats=seats, seed=1)
    assert len(tricks) > 100
    assert tricks == list(range(1, 13)) * (len(tricks) // 12)
    tricks.clear()
    sim.advise("hearts", HAND, played="2C", rules=NO_PASS, player=noting, worlds=2, seed=1)
    assert tricks == list(range(2, 13)) * 3 * 2
    assert "pass: vector" in explain(noting)


@pytest.mark.parametrize("draw", [random.random, np.random.random])
def test_generators_follow_the_seed_and_the_deal_and_are_left_as_found(draw):
    drawn = []

    @strategy(compile=False)
    def gambler(view):
        drawn.append(draw())
        return (lowest if drawn[-1] < 0.5 else highest)(view.legal)

    def draws_in(work):
        drawn.clear()
        work()
        return drawn.copy()

    random.seed(3), np.random.seed(3)
    job = make_job("hearts", seats=[gambler, "random"] * 2, seed=1)
    whole = draws_in(lambda: job.play(0, 3))
    assert len(set(whole)) == 3 * 24
    assert draws_in(lambda: job.play(2, 1)) == whole[48:]
    assert draws_in(lambda: list(replay_deals(job, 1))) == whole[24:48]
    assert not set(draws_in(lambda: dataclasses.replace(job, seed=2).play(0, 3))) & set(whole)
    table, _ = table_after("hearts", shuffled(1), 5)
    assert draws_in(lambda: table.suggest(gambler)) == draws_in(lambda: table.suggest(gambler))
    assert random.random() == random.Random(3).random()
    assert np.random.random() == np.random.RandomState(3).random_sample()


def test_a_batch_bot_that_uses_numpys_generator_repeats():
    @strategy(batch=True)
    def loose(views):
        return (np.random.random(views.legal.shape) * views.legal).argmax(axis=1)

    np.random.seed(3)
    assert plays(loose) == plays(loose)
    assert np.random.random() == np.random.RandomState(3).random_sample()


def test_each_seat_and_deal_has_its_own_instance():
    assert plays(diarist) == plays(twin) != plays(diarist.with_params(nerve=3))
    assert plays(passer.with_params(nerve=3)) == plays(passing_twin.with_params(nerve=3))
    matches = [sim.matches("hearts", 1, seats=each, seed=1) for each in (diarist, twin)]
    assert matches[0].equals(matches[1])
    assert next(replay_deals(make_job("hearts", seats=passer, seed=1), 1)).fault is None


def test_a_bound_method_gets_copies_of_its_object():
    original = Passer(nerve=5)
    player = strategy(original.play, passes=original.passes)
    assert player.name == "Passer"
    assert plays(player) == plays(passing_twin)
    assert original.turns == []


def test_bots_with_state_travel_and_come_from_files(tmp_path):
    for player in diarist, strategy(Diarist(nerve=5).play):
        assert plays(pickle.loads(pickle.dumps(player)), 2) == plays(twin, 2)
    (tmp_path / "mine.py").write_text("""
from sim.kit import *
@strategy
class Base:
    LAST = 13
    def play(self, view):
        return lowest(view.legal) if view.trick_number <= Base.LAST else None
@strategy
class Heir(Base):
    pass
""")
    low = strategy(name="low", compile=False)(lambda view: lowest(view.legal))
    heir = kit.named(f"{tmp_path}/mine.py:Heir")
    assert plays(heir, 2) == plays(pickle.loads(pickle.dumps(heir)), 2) == plays(low, 2)


def test_the_version_follows_the_class_and_the_object():
    def version(player):
        return sim.simulate("hearts", 1, seats=player, seed=1).attrs["strategies"][0]["version"]

    three, four = (strategy(Diarist(nerve=nerve).play) for nerve in (3, 4))
    assert version(three) == version(three) != version(four)
    assert version(diarist) == version(diarist) != version(passer)


def test_another_strategy_may_ask_it_now_and_then():
    def asking(other):
        def sometimes(view):
            return other(view, among=~SPADES) if view.trick_number % 3 == 0 else lowest(view.legal)

        return strategy(sometimes)

    assert plays(asking(diarist), 3) == plays(asking(twin), 3)


@pytest.mark.parametrize(("game", "players"), [("hearts", 3), ("hearts", 4), ("pikk-dama", 4)])
def test_an_instance_is_taken_through_its_earlier_turns(game, players):
    job = make_job(game, seats="random", seed=1, rules={"players": players})
    deal = next(replay_deals(job, 0))
    table = sim.Table(game, deal.hands, rules={"players": players})
    if deal.passes:
        table.exchange(deal.passes)
    for card in [card for trick in deal.tricks for card in trick.cards][:22]:
        assert table.suggest(passer) == table.suggest(twin)
        table.play(card)


def test_in_its_own_deal_it_sees_its_earlier_turns_as_they_were():
    @strategy
    class Counter:
        options = 0

        def play(self, view):
            self.options += len(view.legal)
            return list(view.legal)[self.options % len(view.legal)]

    deal = next(replay_deals(make_job("pikk-dama", seats=Counter, seed=1), 0))
    table = sim.Table("pikk-dama", deal.hands)
    for card in [card for trick in deal.tricks for card in trick.cards][:24]:
        assert table.suggest(Counter) == card
        table.play(card)


def test_earlier_turns_follow_the_seat_that_led_whatever_the_deal_of_the_match():
    table, _ = table_after("pikk-dama", shuffled(3), 14)
    table._deal.round = 2  # As advice with `deals_played` has it.
    assert table.suggest(diarist) == table.suggest(twin)


def test_rollouts_take_instances_through_earlier_turns_or_refuse():
    table, passes = table_after("hearts", shuffled(2), 33)
    seen = table.view(table.to_move)
    told = {"played": seen.history, "passed": passes[seen.seat], "received": seen.received}

    def advice(hand, player, opponents, **position):
        found = sim.advise(
            "hearts", hand, player=player, opponents=opponents, worlds=3, seed=1, **position
        )
        return found.score.tolist()

    assert advice(seen.hand, passer, diarist, **told) == advice(seen.hand, twin, twin, **told)
    with pytest.raises(sim.SimError, match=r"Passer must be taken through .* pass is not known"):
        advice(seen.hand, twin, passer, **told)


@pytest.mark.slow
def test_in_advice_on_a_pass_an_instance_knows_the_pass_that_is_tried():
    advice = sim.advise("hearts", HAND, player=passer, opponents="careful", worlds=2, seed=1)
    assert len(advice) == 286


def test_an_environment_keeps_its_lanes_instances_apart_and_can_be_copied():
    def rewards(opponents):
        env, total = sim.Env("hearts", 8, opponents=opponents, seed=1), 0
        seen, _ = env.reset()
        for step in range(20):
            env = copy.deepcopy(env) if step == 8 else env
            seen, reward, *_ = env.step(seen["action_mask"].argmax(axis=1))
            total += reward
        return total.tolist()

    assert rewards(passer) == rewards(passing_twin)


def test_what_cannot_be_a_bot_is_refused():
    locked = Diarist()
    locked.lock = threading.Lock()
    for define, words in [
        (lambda: strategy(type("Empty", (), {})), "needs a method play"),
        (lambda: strategy(type("Blind", (), {"play": lambda self: QS})), "self and a view"),
        (lambda: strategy(Passer, passes=last_cards), "cannot take passes= too"),
        (lambda: strategy(Diarist, batch=True), "must be a function"),
        (lambda: strategy(locked.play), "needs a copy of its object.*lock"),
    ]:
        with pytest.raises(sim.SimError, match=words):
            define()


def test_an_error_in_a_class_names_its_line_and_deal():
    @strategy
    class Broken:
        def __init__(self):
            self.notes = {}["missing"]

        def play(self, view):
            return lowest(view.legal)

    with pytest.raises(sim.SimError, match=r"Broken raised KeyError at .*self.notes.* deal 0"):
        plays(Broken)
