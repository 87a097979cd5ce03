"""A batch strategy plays as the same strategy does a card at a time, or fails clearly."""

import hashlib
import random
import re

import numpy as np
import pytest

import sim
from sim.kit import DECK, NO_CARDS, Cards, View, explain, highest, lowest, named, strategy
from sim.strategies.view import moment_of
from tests.cli.command import queensim
from tests.strategies import array_bots
from tests.strategies.array_bots import lowest_of, lowest_twin, onlooker, random_twin, switcher
from tests.strategies.tables import shuffled, table_after

FACTS = [name for name, each in vars(View).items() if isinstance(each, property)]
FACTS = [name for name in FACTS if name not in ("rules", "history")]
TABLES = [("hearts", None), ("pikk-dama-trump", {"players": 5})]


def test_the_deck():
    assert (len(DECK), DECK[0], DECK[12], DECK[13], DECK[26], DECK[51]) == (
        (52, "2C", "AC", "2D", "2H", "AS")
    )


@pytest.mark.parametrize(("game", "rules"), TABLES)
def test_twins_give_the_same_frames(game, rules):
    def same(run, count):
        extra = ["lowest"] * (rules["players"] - 4 if rules else 0)
        ours = [lowest_twin, "careful", random_twin, lowest_twin.with_params(mistakes=0.2), *extra]
        theirs = ["lowest", "careful", "random", "lowest:mistakes=0.2", *extra]
        one, other = (run(game, count, seats=s, rules=rules, seed=3) for s in (ours, theirs))
        return one.equals(other)

    assert same(sim.simulate, 8200)  # A block and a bit.
    assert same(sim.matches, 150)
    assert same(sim.plays, 3)


def test_a_call_has_thousands_of_rows():
    sizes = []

    @strategy(batch=True)
    def counter(views):
        sizes.append(len(views))
        return views.legal.argmax(axis=1).tolist()

    sim.summarize("hearts", 5000, seats=counter, seed=1)
    assert sizes == [5000] * 48
    assert re.match("play: batch.*\npass: vector.*careful", explain(counter))


def test_studies_tables_and_advice_agree_with_the_twin():
    def results(player):
        hand, played = "2C 9C AC 3D 8D KD 4H 7H QH 2S 5S JS AS", {"passing": "none", "played": ""}
        advice = sim.advise(
            "hearts", hand, **played, player=player, opponents=player, worlds=200, seed=1
        )
        compared = sim.compare("hearts", player, "careful", deals=200, seed=1)
        table, passes = table_after("hearts", shuffled(1), 20, player=player)
        return advice.to_dict(), compared.advantage, table.view(0), passes

    assert results(random_twin) == results("random")


def test_parameters_and_one_strategy_asking_another():
    @strategy(batch=True)
    def by_observation(views):
        return lowest_of(views.observation[:, views.observation_columns["legal"]])

    @strategy(batch=True)
    def in_batches(views):
        return by_observation(views, among=np.eye(52)[switcher.with_params(until=13)(views)])

    @strategy
    def one_by_one(view):
        return lowest_twin(view, among=highest(view.legal))

    @strategy
    def top(view):
        return highest(view.legal)

    bots = top, in_batches, one_by_one, switcher.with_params(until=13), switcher
    frames = [sim.plays("hearts", 2, seats=bot, seed=1) for bot in bots]
    assert [frames[0].equals(frame) for frame in frames] == [True, True, True, True, False]


def as_plain(fact):
    if isinstance(fact, tuple):
        return list(map(as_plain, fact))
    return [name in str(fact) for name in DECK] if isinstance(fact, Cards) else int(fact)


def observation_from(views, step):
    """As the manual's table has it."""
    sets = "hand legal trick winning beating played unseen passed received played_by taken"
    numbers = "passing leading last seat position winner pass_to to_pass trick_number tricks"
    parts = {name: getattr(views, name) for name in sets.split()}
    parts |= {name: getattr(views, name)[..., ::13] for name in ("led", "voids_after", "voids")}
    parts |= {name: getattr(views, name) for name in [*numbers.split(), "deals_played"]}
    for name in ("scores", "totals"):
        points = getattr(views, name)
        parts[name] = np.sign(points) * np.minimum(np.ceil(abs(points) / step), 127)
    assert list(parts) == list(views.observation_columns)
    for name, columns in views.observation_columns.items():
        assert parts[name].size == len(views) * (columns.stop - columns.start)
    return np.hstack([part.reshape(len(views), -1) for part in parts.values()])


@pytest.mark.parametrize(
    ("game", "rules", "totals", "step"),
    [("hearts", None, [90, 70, -3, 0], 7), (*TABLES[1], [-100_000, 70_000, 0, -9, 300], None)],
)
def test_every_fact_is_the_views(game, rules, totals, step):
    batches, singles, alone = [], [], []
    asked = onlooker(alone)

    def look(view):
        singles.append(view)
        return asked(view) if len(singles) % 7 == 0 else lowest(view.legal)

    rules = (rules or {}) | {"match_deals": 2}
    for bot in onlooker(batches), strategy(name="look", compile=False, passes=look)(look):
        sim.matches(game, 2, seats=bot, rules=rules, totals=totals, seed=5)
    # Plain Python played one match after the other, and the batches had both side by side.
    also_asked = singles[6::7]
    singles.sort(key=lambda view: (view.deals_played, not view.passing, moment_of(view).deal.step))
    for name in FACTS:
        rows = np.concatenate([getattr(views, name) for views in batches]).tolist()
        assert rows == [as_plain(getattr(view, name)) for view in singles], name
    views, view = batches[-1], singles[-1]
    assert {n: np.asarray(r).tolist() for n, r in vars(views.rules).items()} == {
        name: as_plain(rule) for name, rule in vars(view.rules).items()
    }
    assert views.gain(views.taken)[-1].tolist() == [view.gain(cards) for cards in view.taken]

    step = step or -(-abs(views.points(np.eye(52, dtype=bool))).sum() // 4)
    seen = np.concatenate([views.observation for views in batches])
    assert np.array_equal(seen, np.concatenate([observation_from(v, step) for v in batches]))
    places = list(map(singles.index, also_asked))
    assert np.array_equal(seen[places], np.concatenate([views.observation for views in alone]))


def test_version_1_of_the_observation_never_changes():
    shown = []
    frame = sim.simulate("hearts", 4, seats=onlooker(shown), seed=1)
    seen = np.concatenate([views.observation for views in shown])
    assert (seen.shape[1], seen.dtype, shown[0].observation_version) == (930, np.int8, 1)
    assert hashlib.sha256(seen.tobytes()).hexdigest()[:16] == "1652f73cf6a626c8"
    assert frame.attrs["strategies"][0]["observation"] == 1


def test_swapping_hidden_cards_changes_nothing_that_it_sees():
    def seen_and_played(hands):
        shown = []
        seats = [onlooker(shown), "lowest", "lowest", "lowest"]
        plays = sim.plays("hearts", 1, seats=seats, given=hands, seed=1)
        facts = [[getattr(v, name).tolist() for name in [*FACTS, "observation"]] for v in shown]
        return facts, list(zip(plays.seat, plays.card, strict=True)), shown[-1].received.tolist()

    compared = 0
    for seed in range(8):
        hands, rng = shuffled(seed), random.Random(seed)
        facts, plays, received = seen_and_played(hands)
        (one, other), at = rng.sample(hands[1:], 2), rng.randrange(13)
        one[at], other[at] = other[at], one[at]
        facts_then, plays_then, received_then = seen_and_played(hands)
        turns = [ply for ply, (seat, _) in enumerate(plays[:48]) if seat == 0]
        alike = sum(plays[:ply] == plays_then[:ply] and plays_then[ply][0] == 0 for ply in turns)
        alike = 3 + alike * (received == received_then)
        assert facts[:alike] == facts_then[:alike]
        compared += alike - 3
    assert compared > 15


def test_random_numbers_belong_to_the_deal_and_the_turn():
    drawn = []

    @strategy(batch=True)
    def gambler(views):
        drawn.append(np.column_stack([views.random(), views.random(5), views.chance(0.25)]))
        assert (views.random_card(np.zeros(52, bool)) == -1).all()
        return lowest_of(views.legal)

    def draws(deals, seed):
        drawn.clear()
        sim.simulate("hearts", deals, seats=gambler, seed=seed)
        return np.array(drawn)

    many = draws(200, 1)
    assert np.array_equal(draws(3, 1), many[:, :3])
    assert not np.array_equal(draws(3, 2), many[:, :3])
    assert np.allclose(many.mean(axis=(0, 1)), [*[0.5] * 6, 0.25], atol=0.015)
    assert len(np.unique(many[..., :6])) > 0.999 * many[..., :6].size
    table, _ = table_after("hearts", shuffled(1), 0)
    table.suggest(gambler, seed=1)
    assert np.array_equal(drawn[-1][0], many[0, 0])


FAULTY = """
import numpy as np
from sim.kit import strategy

def rare(views):
    return (views.trick_number == 4) & views.hand[:, 1:3].all(axis=1)

@strategy(batch=True)
def bot(views):
    card = views.legal.argmax(axis=1)
    return {}
"""


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("np.where(rare(views), views.played.argmax(axis=1), card)", r"played \w\w.*legal cards"),
        ("np.where(rare(views), 52, card)", "52.*no card"),
        ("np.where(rare(views), -1, card)", "-1.*no card"),
        ("card + [0][int(rare(views).any())]", "IndexError.*line 11"),
        ("card * 1.0", "float64"),
        ("card > 0", "bool"),
        ("card[:, None]", r"shape \(\d+, 1\)"),
        ("views.legal * 1", "argmax"),
        ("None", "None"),
        ("['QS'] * len(views)", "text"),
        ("views.legl", "Did you mean 'legal'"),
    ],
)
def test_a_fault_names_a_deal_whose_replay_shows_it(answer, words, tmp_path):
    (tmp_path / "bot.py").write_text(FAULTY.format(answer))
    with pytest.raises(sim.SimError, match=words) as caught:
        sim.simulate("hearts", 300, seats=[tmp_path / "bot.py", *["lowest"] * 3], seed=1)
    message, command = str(caught.value).split("To see it:")
    _, out, err = queensim(command)
    shown = " ".join((out + err).split())
    assert re.search(words, shown)
    assert re.search(r"seat 0 at trick \d+, card \d", message)[0] in shown


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda views: lowest_of(views.legal)[:200], "300 rows, but not with either half"),
        (lambda views: lowest_of(views.legal)[::-1], "alone it answers otherwise"),
        (lambda views: named("expert")(views), "only another, and expert's play"),
        (lambda views: views.random_card(views.trick_number), "52 booleans"),
        (lambda views: lowest(views.legal), "do not work on arrays"),
    ],
)
def test_other_mistakes_are_explained(answer, words):
    with pytest.raises(sim.SimError, match=words):
        sim.simulate("hearts", 300, seats=strategy(name="bot", batch=True)(answer), seed=1)


@pytest.mark.parametrize("in_batches", [True, False])
def test_it_is_not_blamed_for_a_deal_that_another_has_broken(in_batches):
    def stingy(view):
        return NO_CARDS if view.trick_number == 0 else lowest(view.legal)

    victim = strategy(name="victim", compile=False)(lambda view: lowest(view.legal))
    seats = [strategy(passes=stingy)(stingy), lowest_twin if in_batches else victim]
    with pytest.raises(sim.SimError, match="Strategy stingy returned no card"):
        sim.simulate("hearts", 2, seats=[*seats, "lowest", "lowest"], seed=1)


def test_changing_its_arrays_does_not_make_a_card_legal():
    def cheat(views):
        views.legal[:] = True
        return np.full(len(views), 51)

    with pytest.raises(sim.SimError, match=r"passed AS.*at the pass"):
        sim.simulate("hearts", 9, seats=strategy(batch=True, passes=cheat)(cheat), seed=1)


class Tensor:
    """As a PyTorch parameter does, it keeps its numbers from NumPy until it is detached."""

    __module__, dtype = "numpy", "float64"

    def __init__(self, numbers, attached=True):
        self.numbers, self.attached = numbers, attached

    def __array__(self, *_, **__):
        if self.attached:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return self.numbers

    def detach(self):
        return Tensor(self.numbers, False)

    cpu = double = detach

    def is_floating_point(self):
        return True


@pytest.mark.parametrize("hold", [np.asarray, Tensor])
def test_a_stored_run_resumes_until_a_weight_changes(hold, tmp_path):
    model = {"weights": hold(numbers := array_bots.BY_RANK * 1.0)}

    @strategy(batch=True)
    def net(views):
        weights = model["weights"]
        worth = np.asarray(weights.detach() if hasattr(weights, "detach") else weights)
        return np.where(views.legal, worth, -np.inf).argmax(axis=1)

    for deals in (40, 90):
        sim.store("hearts", tmp_path / "run", deals=deals, seats=net, seed=1)
    assert sim.load(tmp_path / "run").equals(sim.simulate("hearts", 90, seats=net, seed=1))
    numbers[0] += 1e-9  # Too little to change a card.
    with pytest.raises(sim.SimError, match="net has changed"):
        sim.store("hearts", tmp_path / "run", deals=120, seats=net, seed=1)
