"""`learned`, `learned-search`, and trained nets' files."""

import hashlib
import io
import json
import pickle
import random
import shutil
import warnings
import zipfile

import numpy as np
import pytest

import sim
from sim.engine.cards import QS, from_mask
from sim.games.cards import PACK
from sim.kit import HEARTS, explain, lowest, named, prefer, strategy
from sim.players.equals import distinct
from sim.players.learned import features
from sim.players.learned.net_file import read_net
from sim.players.learned.observation import FeatureRecord, Observation
from sim.players.learned.player import WEIGHTS
from sim.runs.job import make_job
from sim.strategies.view import moment_of
from tests.cli.command import output, refusal
from tests.strategies.tables import GAMES, shuffled, table_after
from tests.tools.nets import TEACHERS, teacher_of

learned = named("learned")
FOR_HEARTS = WEIGHTS / "fekete-macska.npz"


@pytest.fixture
def house(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copy(FOR_HEARTS, tmp_path / "house.npz")


def plays(seats, game="hearts", deals=50):
    return sim.plays(game, deals, seats=seats, seed=1)


@pytest.mark.parametrize(("game", "lead"), [*zip(GAMES, (1.5, 7, 3, 5), strict=True)])
def test_it_beats_expert(game, lead):
    assert sim.compare(game, "learned", "expert", deals=1000, seed=1).low > lead


def hash_of(frames):
    cards = " ".join(card for frame in frames for card in frame.card)
    return hashlib.sha256(cards.encode()).hexdigest()[:12]


def test_the_nets_of_version_1_keep_their_cards_and_their_hashes():
    assert hash_of(plays(TEACHERS / f"{game}.npz", game) for game in GAMES) == "e9942a3110e6"
    assert teacher_of("fekete-macska").digest == "a8f5f27fe47ca99c"


def test_its_cards_are_those_of_version_2_on_any_processor():
    five = sim.plays("hearts", 50, seats="learned", rules={"players": 5}, seed=1)
    assert hash_of([five, *(plays("learned", game) for game in GAMES)]) == "5719b3c56125"
    assert sum(file.stat().st_size for file in WEIGHTS.rglob("*.npz")) < 1_000_000


def slowly(net, view):
    """The net's choice, with its features in the interpreter and its layers in NumPy."""

    def noted(found):
        size = features.write_bytes(record := FeatureRecord(), FeatureRecord.features, found)
        return record.cells[FeatureRecord.features.row :][:size]

    def units(inputs, layer):
        return (np.array(inputs) @ layer.weights + layer.biases >> layer.shifts).clip(0, 127)

    def worth(card):
        joint = units([*summary, *noted(features.candidate(game, seen, card))], net.layers.joint)
        return units(joint, net.layers.mixed) @ net.layers.worth.weights[:, 0]

    game, seen = moment_of(view).game, Observation.of(view)
    summary = units(noted(features.context(game, seen)), net.layers.summary)
    live = view.unseen | view.hand | view.winning
    if view.passing:
        return sorted(view.legal, key=worth, reverse=True)[: view.to_pass if net.whole_pass else 1]
    return max(distinct(game, view.legal, live), key=worth)


@pytest.mark.parametrize(
    ("game", "name", "rules"),
    [
        ("fekete-macska", "fekete-macska", None),
        ("pikk-dama-trump", "pikk-dama-trump", None),
        ("hearts", "house/hearts-3", {"players": 3, "card_points.JD": -10, "no_trick_bonus": -5}),
    ],
)
def test_the_compiled_net_agrees_with_a_plain_one(game, name, rules):
    net = read_net(WEIGHTS / f"{name}.npz")
    plain = strategy(name="plain", passes=(play := lambda view: slowly(net, view)), compile=False)
    one, other = (sim.plays(game, 2, seats=s, rules=rules, seed=1) for s in (plain(play), learned))
    assert one.equals(other)


def test_equal_cards_touch_among_those_still_out():
    chance, game = random.Random(1), make_job("hearts").game
    for _ in range(200):
        live = from_mask(chance.getrandbits(64) & PACK)
        legal = live & from_mask(chance.getrandbits(64))
        kinds = [card in legal and (str(card)[1], card == QS) for card in live]
        pairs = zip(live, kinds, [None, *kinds], strict=False)
        assert list(distinct(game, legal, live)) == [
            c for c, kind, last in pairs if kind and kind != last
        ]


def test_a_strategy_that_asks_it_stays_on_vectors(house):
    net = named("house.npz")

    @strategy(passes=lambda view: learned(view))
    def no_hearts(view):
        return net(view, among=~HEARTS) if view.leading else learned(view)

    assert "play: vector" in explain(no_hearts)
    one, other = (
        plays(seats).query("position == position.min()") for seats in (no_hearts, learned)
    )
    assert one.card.str.endswith("H").sum() < other.card.str.endswith("H").sum()


@pytest.mark.parametrize("compiled", [True, False])
def test_a_strategy_that_asks_it_gets_one_card_of_a_pass(compiled):
    def hearts_after_its_first(view):
        return learned(view) if view.to_pass == 3 else lowest(prefer(view.legal, HEARTS))

    asker = strategy(name="asker", passes=hearts_after_its_first, compile=compiled)
    seats, asked = asker(lambda view: lowest(view.legal)), "count(passed & HEARTS)"
    where = "deal.pass_to and count(dealt & HEARTS) > 2"
    found = sim.measure("hearts", asked, per="seat", where=where, seats=seats, deals=20, seed=1)
    assert found["estimate"].item() >= 2


def test_only_unusual_rules_get_a_warning_and_only_once():
    usual = [{"passing": "left"}, {"target": 50}, {"players": 3}, {"card_points.JD": -10}]
    with warnings.catch_warnings(record=True, action="always") as said:
        for rules in [*usual, {"trick_points": -7}, {"trick_points": -7}]:
            sim.simulate("hearts", 10, seats="learned", rules=rules)
    assert ["--rule trick_points=-7" in str(each.message) for each in said] == [True]
    assert "--start learned" in str(said[0].message) and "--out" not in str(said[0].message)


def test_a_file_refuses_another_table_with_the_command(house):
    words = refusal("run hearts --deals 1 --seats house.npz --rule players=3")
    assert "queensim train fekete-macska --rule players=3" in words


def test_a_small_run_is_shared_among_the_threads():
    assert make_job("hearts", seats=["learned", *["expert"] * 3]).chunk_size < 20_000


def test_a_file_is_seated_by_its_name_and_travels_without_it(house):
    assert plays("house.npz").equals(plays("learned")) and plays(house).equals(plays("learned"))
    assert plays(" house.npz : mistakes=0.5").equals(plays("learned:mistakes=0.5"))
    found = plays("house.npz:search:worlds=16", deals=1)
    assert found.equals(plays("learned-search:worlds=16", deals=1))
    assert found.attrs["seats"][0] == "house.npz:search:worlds=16"
    packed = pickle.dumps(named("house.npz"))
    house.unlink()
    assert plays(pickle.loads(packed)).equals(plays("learned"))


@pytest.mark.filterwarnings("ignore:house.npz was trained")
def test_a_stored_run_knows_its_net_by_the_weights(house):
    sim.store("hearts", "run", deals=5, seats="house.npz", seed=1)
    assert "house.npz" in output("replay --from run --deal 3")
    sim.store("hearts", "run", deals=9, seats=shutil.copy(house, "moved.npz"), seed=1)
    shutil.copy(WEIGHTS / "fekete-dama.npz", house)
    with pytest.raises(sim.SimError, match="another run"):
        sim.store("hearts", "run", deals=12, seats="house.npz", seed=1)


def changed(**changes):
    """The file of a net with other arrays, or other facts in its header."""
    arrays = dict(np.load(FOR_HEARTS))
    header = json.loads(arrays["header"].tobytes()) | changes.pop("header", {})
    arrays |= {"header": np.frombuffer(json.dumps(header).encode(), "u1")} | changes
    np.savez_compressed(file := io.BytesIO(), **{k: v for k, v in arrays.items() if v is not None})
    return file.getvalue()


def archive_of(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


GOOD = FOR_HEARTS.read_bytes()
BAD_FILES = {
    "empty": (b"", "damaged"),
    "cut short": (GOOD[:-100], "damaged"),
    "a flipped bit": (GOOD[:2000] + bytes([GOOD[2000] ^ 1]) + GOOD[2001:], "damaged"),
    "another archive": (archive_of("buffer.txt", "hello"), "not a net"),
    "objects": (changed(joint_biases=np.array([{}])), "not a net"),
    "large": (bytes(1_000_001), "over 1 MB"),
    "large once unpacked": (changed(more=np.zeros(10**6)), "over 1 MB"),
    "newer": (changed(header={"format": 3}), "Upgrade"),
    "no rules": (changed(header={"rules": None, "game": "find-queen"}), "damaged"),
    "wrong rules": (changed(header={"rules": {"goal": "up"}}), "damaged"),
    "wrong table": (changed(header={"rules": {"players": 6}}), "summary_weights"),
    "a missing array": (changed(mixed_shifts=None), "mixed_shifts"),
    "floats": (changed(worth_weights=np.zeros((16, 1))), "worth_weights"),
    "an odd width": (changed(mixed_biases=np.zeros(33, "i4")), "33 units"),
    "a wild shift": (changed(mixed_shifts=np.full(16, 40, "i4")), "mixed_shifts"),
    "no number": (changed(worth_scales=np.full(1, np.nan, "f4")), "worth_scales"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused(name, house):
    content, words = BAD_FILES[name]
    house.write_bytes(content)
    with pytest.raises(sim.SimError, match=f"house.npz.*{words}"):
        named("house.npz")


def test_a_missing_file_is_refused(house):
    with pytest.raises(sim.SimError, match=r"gone\.npz cannot be read"):
        named("gone.npz")


def test_search_overrules_the_net_only_now_and_then():
    agreed = []
    for seed in range(6):
        table, _ = table_after("hearts", shuffled(seed), 8, player="learned")
        while table.to_move is not None:
            agreed.append(
                table.suggest("learned-search:worlds=64") == (card := table.suggest(learned))
            )
            table.play(card)
    assert 0.8 < np.mean(agreed) < 1


def test_advice_with_learned_as_opponents_and_judge():
    hand = "QS AS 9H 3H 2H KD 8D 5D 2D 9C 6C 4C 2C"
    found = sim.advise("hearts", hand, player="learned", opponents="learned", worlds=64, seed=1)
    assert all("QS" in choice or "AS" in choice for choice in found.choice[:5])
