"""A strategy is what its author wrote, now: all that it reads counts, and nothing else."""

import copy
import json
import multiprocessing
import pickle
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest

import sim
from sim.kit import QS, Cards, Param, explain, highest, lowest, named, rank, strategy, where
from tests.cli.command import output

PRELUDE = """
import collections, dataclasses, enum, functools, types, typing
import numpy as np, pandas as pd
from sim.kit import *
@dataclasses.dataclass
class Config:
    k: object
    @functools.cached_property
    def cached(self): return self.k
    def get(self): return self.k
class Slots:
    __slots__ = ("k",)
    def __init__(self, k): self.k = k
"""
# Ways to keep the number K, and to read it.
PLACES = [
    ("X = Config(K)", "X.k"),
    ("X = Config(Config([K]))", "X.k.k[0]"),
    ("X = Config(K)", "X.cached"),
    ("X = Config(K).get", "X()"),
    ("X = Slots(K)", "X.k"),
    ("class X: k = K", "X.k"),
    ("class C:\n @property\n def k(self): return K\nX = C()", "X.k"),
    ("X = types.SimpleNamespace(k=K)", "X.k"),
    ("class X(enum.Enum): A = K", "X.A.value"),
    ("class E(enum.IntEnum):\n A = 1\n def k(self): return K\nX = E.A", "X.k()"),
    ("class T(typing.NamedTuple):\n a: int\n def k(self): return K\nX = T(1)", "X.k()"),
    ("X = collections.defaultdict(lambda: K)", "X.default_factory()"),
    ("X = collections.deque([K])", "X[0]"),
    ("X = types.MappingProxyType({1: K})", "X[1]"),
    ("X = {1: K}.get", "X(1)"),
    ("X = functools.partial(max, K)", "X(0)"),
    ("X = np.vectorize(lambda n: K)", "X(0)"),
    ("X = functools.cache(lambda: K)", "X()"),
    ("X = np.array([Config(K)])", "X[0].k"),
    ("X = np.ma.array([0], mask=[K > 0])", "13 * (X[0] is np.ma.masked)"),
    ("X = pd.Series({'k': K})", "X['k']"),
    ("X = types.ModuleType('settings'); X.kay = K", "getattr(X, 'kay')"),
]


def scores(player, deals=8):
    return sim.simulate("pikk-dama", deals, seats=player, seed=1).filter(like="score")


def version(player):
    return sim.simulate("pikk-dama", 1, seats=player, seed=1).attrs["strategies"][0]["version"]


def written(setup, reading, k, compile=False):
    choice = f"where(view.trick_number <= {reading}, highest(view.legal), lowest(view.legal))"
    code = f"{setup}\n@strategy(compile={compile})\ndef mine(view): return {choice}"
    exec(PRELUDE + code.replace("K", str(k)), cells := {"__name__": "__main__"})
    return cells["mine"]


@pytest.mark.parametrize(("setup", "reading"), PLACES)
def test_whatever_it_reads_is_part_of_its_version(setup, reading):
    low, again, high = (written(setup, reading, k) for k in (0, 0, 13))
    assert version(low) == version(low) == version(again) != version(high)


def test_a_library_s_own_random_state_is_not():
    setup = "from scipy.stats import norm\nX = norm(K, 1)"
    player = written(setup, "X.mean() + norm.mean()", 3)
    before = version(player)
    np.random.random()
    assert version(player) == before != version(written(setup, "X.mean() + norm.mean()", 4))


def test_playing_does_not_change_the_version():
    player = written("X = Config(K)", "X.k", 0)
    before = version(player)
    scores(player)
    assert version(player) == before


def test_moving_one_of_our_functions_does_not_change_it(monkeypatch):
    player = written("", "rank(QS)", 0)
    before = version(player)
    monkeypatch.setattr(rank, "__module__", "sim.elsewhere")
    assert version(player) == before


def test_an_edited_method_of_a_named_tuple_is_compiled_anew():
    setup = "class T(typing.NamedTuple):\n a: int\n def k(self): return K\nX = T(1)"
    for k, same in ((0, "lowest"), (13, "highest")):
        assert scores(written(setup, "X.k()", k, compile=True)).equals(scores(same))


@pytest.mark.parametrize("shape", [(14, 10_000, 1), (14, 15, 2)], ids=["large", "strided"])
def test_a_table_made_afresh_is_not_an_earlier_one(shape):
    table = np.zeros(shape)[:, :, 0]

    @strategy
    def learner(view):
        bold = sum(table[view.trick_number, rank(card)] for card in view.legal) > 0
        return highest(view.legal) if bold else lowest(view.legal)

    assert scores(learner).equals(scores("lowest"))
    table += 1
    table = np.zeros(shape)[:, :, 0]
    assert scores(learner).equals(scores("lowest"))


def test_float32_is_rounded_as_in_python():
    table = np.full(14, 0.7, np.float32)

    @strategy
    def looping(view):
        large = all(table[rank(card) - 1] >= 0.7 for card in view.trick)
        return highest(view.legal) if large and table[view.trick_number] >= 0.7 else QS

    assert scores(looping).equals(scores("highest"))


class Module:
    """As PyTorch's are: it has weights, and keeps its latest result."""

    def __init__(self, weight):
        self.weights = {"w": np.array([weight])}

    def state_dict(self):
        return self.weights


def holding(thing):
    return strategy(name="holder", compile=False)(lambda view: thing and lowest(view.legal))


def test_a_model_counts_by_its_weights():
    model = Module(1.0)
    before, model.latest = version(holding(model)), np.arange(3)
    assert before == version(holding(model)) != version(holding(Module(2.0)))


class Hostile:
    def __getattr__(self, name):
        raise RuntimeError(name)

    def __reduce_ex__(self, _):
        return Hostile, (Hostile(),)


def test_no_object_costs_a_run_its_result():
    deep = [1]
    for _ in range(5000):
        deep = [deep]
    for thing in (Hostile(), deep):
        assert scores(holding(thing)).equals(scores("lowest"))


def test_the_hash_leaves_an_open_file_as_it_is(tmp_path):
    with (tmp_path / "log").open("w") as log:
        version(holding(log))
        log.write("still open")
    assert (tmp_path / "log").read_text() == "still open"


def test_a_strategy_that_is_named_inside_another_may_be_edited():
    asker = strategy(name="asker")(lambda view: named("asked")(view))
    for word in (lowest, highest):
        strategy(name="asked")(lambda view, word=word: word(view.legal))
        assert "Call `named` outside" in explain(asker, "pikk-dama")
        with warnings.catch_warnings(action="ignore"):
            assert scores(asker).equals(scores(word.__name__))


@pytest.mark.parametrize("holder", ["X = Config(K)", "X = iter(lambda: K, None)"])
def test_two_configurations_are_two_entrants(holder):
    reading = "X.k" if "Config" in holder else "next(X)"
    a, b = (written(holder, reading, k) for k in (0, 13))
    assert len(sim.tournament("pikk-dama", [a, b, "random"], deals=2, seed=1).ranking) == 3
    with pytest.raises(sim.SimError, match="twice"):
        sim.tournament("pikk-dama", [a, a], deals=2)


def test_what_no_digest_can_see_does_not_make_two_strategies_one():
    def make(k):
        endless = (k for _ in iter(int, 1))
        return strategy(name="hidden", compile=False)(
            lambda view: (highest if next(endless) else lowest)(view.legal)
        )

    assert len(sim.tournament("pikk-dama", [make(0), make(1)], deals=2, seed=1).ranking) == 2


@pytest.mark.parametrize("deals", [8, 16], ids=["finished", "extended"])
def test_a_stored_run_is_not_taken_on_trust(tmp_path, deals):
    data = tmp_path / "k.txt"
    player = written("", f"int(open({str(data)!r}).read())".replace("K", "\\x4b"), 0)
    data.write_text("0")
    sim.store("pikk-dama", tmp_path / "run", deals=8, seats=player, seed=1)
    data.write_text("13")
    with pytest.raises(sim.SimError, match="now play differently"):
        sim.store("pikk-dama", tmp_path / "run", deals=deals, seats=player)


def test_an_edit_that_no_stored_deal_shows_is_refused_too(tmp_path):
    sim.store("pikk-dama", tmp_path, deals=4, seats=written("X = Config(K)", "X.k", 13))
    with pytest.raises(sim.SimError, match="has changed"):
        sim.store("pikk-dama", tmp_path, deals=8, seats=written("X = Config(K)", "X.k", 14))


def twin(k):
    @strategy
    def twin(view, p=Param(0, 0, 3)):
        return where(view.trick_number > k + p, highest(view.legal), lowest(view.legal))

    return twin


def test_a_result_names_the_strategy_that_played():
    a = twin(2)
    tuned = sim.tune("pikk-dama", a, generations=1, deals=8, confirm=8, seed=1)
    b = twin(11)
    assert scores("twin").equals(scores(b))
    assert scores(tuned.best).equals(scores(tuned.strategy))
    frame = sim.simulate("pikk-dama", 50, seats=[a, b, a, b], seed=1)
    assert sim.simulate("pikk-dama", 50, seats=frame[:9].attrs["seats"], seed=1).equals(frame)
    for copied in (json.loads(json.dumps(frame.attrs)), pickle.loads(pickle.dumps(frame)).attrs):
        assert copied["seats"] == ["twin"] * 4
        with pytest.raises(sim.SimError, match="twin is ambiguous"):
            scores(copied["seats"])


@pytest.mark.slow
def test_a_pickled_strategy_plays_alike_in_another_process(tmp_path):
    (tmp_path / "helper.py").write_text("K = 5")
    (tmp_path / "mine.py").write_text(
        "import helper\nfrom sim.kit import *\n@strategy\ndef mine(view):\n"
        " return where(view.trick_number > helper.K, highest(view.legal), lowest(view.legal))"
    )
    players = [twin(4).with_params(p=2), named(str(tmp_path / "mine.py")), named("careful:risk=1")]
    players += [written("X = Config(K)", "X.k", 3)]
    for player in players:
        for again in (pickle.loads(pickle.dumps(player)), copy.copy(player)):
            assert (str(again), version(again)) == (str(player), version(player))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        found = pool.apply(sim.simulate, ("pikk-dama", 8), {"seats": players, "seed": 1})
    assert found.equals(sim.simulate("pikk-dama", 8, seats=players, seed=1))


def test_a_strategy_that_cannot_be_pickled_says_why():
    lock = threading.Lock()
    player = strategy(name="locking", compile=False)(lambda view: lock and lowest(view.legal))
    with pytest.raises(sim.SimError, match=r"locking cannot be sent.*lock"):
        pickle.dumps(player)


@pytest.mark.slow
def test_strategies_and_helpers_in_installed_packages(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path))
    site = subprocess.check_output(
        [sys.executable, "-c", "import site; print(site.getusersitepackages())"], text=True
    )
    package = tmp_path / site.strip() / "bots"
    package.mkdir(parents=True)
    (package.parent / "tools.py").write_text("from sim.kit import *\ndef top(a): return highest(a)")
    (package / "settings.py").write_text("BOLD = 0")
    (package / "__init__.py").write_text(
        "import tools\nfrom bots import settings\nfrom sim.kit import *\n"
        "@strategy\ndef bot(view):\n"
        " return tools.top(view.legal) if view.legal and settings.BOLD else lowest(view.legal)"
    )
    script = f"""
import sys; sys.path.append({site.strip()!r})
import sim, bots
play = lambda seats: sim.simulate("pikk-dama", 8, seats=seats, seed=1)
for bots.settings.BOLD, same in enumerate(["lowest", "highest"]):
    assert play(bots.bot).equals(play(same))
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_borrowed_pass_is_said_wherever_the_players_are_listed(tmp_path):
    (path := tmp_path / "mine.py").write_text(
        "from sim.kit import *\n@strategy\ndef mine(view): return lowest(view.legal)"
    )
    said = "mine passes as careful does"
    for words in ("run hearts --deals 8 --seats", "compare hearts random --deals 8"):
        assert output(f"{words} '{path}'").count(said) == 1
    assert said in output(f"replay hearts --seed 1 --seats '{path}'")
    assert "passes as careful does" in " ".join(output(f"strategies '{path}'").split())
    assert said in sim.tournament("hearts", [path, "random"], deals=8)._repr_html_()
    assert said in str(sim.compare("hearts", "lowest", "random", field=path, deals=8))
    assert said not in str(
        sim.compare("hearts", path, "random", rules={"passing": "none"}, deals=8)
    )
    figure = sim.plots.scores(sim.simulate("hearts", 50, seats=path))
    texts = [text.get_text() for text in figure.findobj(lambda each: hasattr(each, "get_text"))]
    assert said in " ".join(" ".join(texts).split())


@pytest.mark.parametrize("given", ["QS", "QS A", ["QS", "AH", "KH", "2C"], []])
def test_the_type_of_a_set_points_to_cards(given):
    with pytest.raises(sim.SimError, match=r'cards\("'):
        Cards(given)
