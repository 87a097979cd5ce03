"""`Env` plays the engine's deals, shows what a batch strategy sees, and keeps Gymnasium's ways."""

import copy
import pickle
import runpy
import sys

import numpy as np
import pytest

import sim
from sim.kit import QS, highest, lowest, strategy
from tests.strategies.array_bots import highest_of, lowest_of, lowest_twin, onlooker, random_twin

gymnasium = pytest.importorskip("gymnasium")
check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env


def episodes(env, steps, seed=1):
    """With the lowest card at every choice: each deal's seat, observations, scores and reward."""
    (seen, info), over = env.reset(seed=seed), np.zeros(env.num_envs, bool)
    shown, ended = {}, {}
    for _ in range(steps):
        assert seen in env.observation_space
        for lane in np.flatnonzero(~over):
            shown.setdefault(info["deal"][lane], []).append(seen["observation"][lane].tobytes())
        actions = np.where(over, -5, lowest_of(seen["action_mask"]))
        seen, reward, over, truncated, info = env.step(actions)
        assert not truncated.any() and not reward[~over].any()
        for lane in np.flatnonzero(over):
            deal = info["deal"][lane]
            assert deal not in ended
            ended[deal] = info["seat"][lane], shown[deal], info["scores"][lane], reward[lane]
    return ended


@strategy(compile=False)
def historian(view):
    """Its card shows whether the history is right."""
    return (highest if sum(str(c)[0] > "7" for _, c in view.history) % 2 else lowest)(view.legal)


@pytest.mark.parametrize(
    ("game", "rules", "opponents", "lanes", "sign"),
    [
        ("hearts", None, ["careful", random_twin, "lowest:mistakes=0.3"], 9, -1),
        ("hearts", None, ["lowest", "lowest", historian], 1, -1),
        ("pikk-dama-trump", {"players": 5}, ["random", "careful", lowest_twin, "lowest"], 5, 1),
    ],
)
def test_an_episode_is_the_engines_deal(game, rules, opponents, lanes, sign):
    ended = episodes(sim.Env(game, lanes, opponents=opponents, rules=rules), 33)
    assert len(ended) >= 2 * lanes and set(range(lanes)) <= set(ended)
    for seat in {each[0] for each in ended.values()}:
        shown = []
        seats = list(np.roll(np.array([onlooker(shown), *opponents], object), seat))
        frame = sim.simulate(game, max(ended) + 1, seats=seats, rules=rules, seed=1)
        in_batches = {row.tobytes() for views in shown for row in views.observation}
        for deal, (at, seen, scores, reward) in ended.items():
            if at == seat:
                row = frame.filter(like="score_").loc[deal].to_numpy()
                assert np.array_equal(np.roll(row, -seat), scores)
                assert reward == pytest.approx(sign * (scores[0] - scores[1:].mean()))
                tricks = frame.filter(like="tricks_").loc[deal].sum()
                assert len(set(seen)) == tricks - 1 + 3 * (frame.passing[deal] != "none")
                assert set(seen) <= in_batches


def test_many_lanes_on_threads_are_the_same_deals():
    def last_step(threads):
        env = sim.Env("hearts", 2**14 + 3, opponents="lowest", threads=threads)
        seen, _ = env.reset(seed=1)
        for _ in range(15):
            mask = seen["action_mask"].view(bool)
            seen, _, over, _, info = env.step(mask.argmax(axis=1))
        return seen["observation"].tobytes(), over.tolist(), info["scores"].tolist()

    assert last_step(1) == last_step(2)


def test_an_opponent_is_asked_once_for_each_card():
    """In self-play its weights change between steps, so a second answer could differ."""
    shown = []
    env = sim.Env("hearts", 700, opponents=onlooker(shown))
    assert len(episodes(env, 12)) == 175
    rows = [row.tobytes() for views in shown for row in views.observation]
    assert len(rows) == len(set(rows)) > 700 * 3 * 12


def test_seeding():
    def first(env, **seed):
        seen, info = env.reset(**seed)
        assert info["deal"].shape == info["seat"].shape == (4,)
        return seen["observation"].tobytes()

    env, twin = (sim.Env("hearts", 4, opponents="random", seed=seed) for seed in (None, 7))
    fresh = first(env)
    assert fresh == first(env, seed=env.np_random_seed)
    run = [first(env, seed=np.int64(7)), first(env), first(env)]
    assert run == [first(twin) for _ in range(3)]
    assert len({fresh, *run, first(env, seed=8)}) == 5
    assert env.np_random.random() == np.random.default_rng(8).random()


@pytest.mark.parametrize("seeds", [[1, *[None] * 15], range(4)])
def test_a_learner_meets_each_pass_in_each_seat(seeds):
    env = sim.Env("hearts", 4, opponents="lowest")
    infos = [env.reset(seed=seed)[1] for seed in seeds]
    assert len({pair for i in infos for pair in zip(i["deal"] % 4, i["seat"], strict=True)}) == 16


def test_a_copy_goes_on_as_the_original_does():
    env = sim.Env("hearts", 5, opponents=["random", "careful", lowest_twin])
    episodes(env, 4)
    mask = env.reset()[0]["action_mask"]
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    for _ in range(20):
        seen, *others = (each.step(lowest_of(mask))[0] for each in (env, *copies))
        assert all(np.array_equal(seen["observation"], each["observation"]) for each in others)
        mask = seen["action_mask"]


def test_gymnasiums_wrappers():
    wrappers = gymnasium.wrappers.vector
    bare = sim.Env("hearts", 4, opponents="lowest")
    assert isinstance(bare, gymnasium.vector.VectorEnv)
    assert bare.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
    env = wrappers.FlattenObservation(wrappers.RecordEpisodeStatistics(bare))
    env = wrappers.DictInfoToList(wrappers.NormalizeReward(env))
    seen, _ = env.reset(seed=1)
    lengths = []
    for _ in range(32):
        masks = tuple(seen[:, :52].astype(np.int8))
        seen, _, over, _, infos = env.step(env.action_space.sample(mask=masks))
        for ended, info in zip(over, infos, strict=True):
            assert ended == ("episode" in info) == ("scores" in info)
            if ended:
                assert info["episode"]["r"] == pytest.approx(info["scores"] @ [-3, 1, 1, 1] / 3)
                lengths.append(info["episode"]["l"])
    assert sorted(lengths) == [12] * 2 + [15] * 6
    env.close()


def test_same_step_autoreset_plays_the_same_episodes():
    ended = episodes(sim.Env("hearts", 6, opponents="lowest"), 33)
    env = sim.Env("hearts", 6, opponents="lowest", autoreset_mode="same-step")
    assert env.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.SAME_STEP
    (seen, info), shown, checked = env.reset(seed=1), {}, set()
    for _ in range(30):
        deals = info["deal"]
        for deal, row in zip(deals, seen["observation"], strict=True):
            shown.setdefault(deal, []).append(row.tobytes())
        seen, reward, over, _, info = env.step(lowest_of(env.action_masks()))
        assert np.array_equal(info["deal"] != deals, over) and not reward[~over].any()
        assert ("final_obs" in info) == ("final_info" in info) == over.any()
        if over.any():
            assert over.tolist() == [each is not None for each in info["final_obs"]]
            assert np.array_equal(info["_final_info"], over)
        for lane in np.flatnonzero(over):
            seat, rows, scores, earned = ended[deals[lane]]
            final = info["final_info"]
            assert (final["deal"][lane], final["seat"][lane]) == (deals[lane], seat)
            assert final["scores"][lane].tolist() == info["scores"][lane].tolist() == list(scores)
            assert (shown[deals[lane]], reward[lane]) == (rows, earned)
            checked.add(deals[lane])
    assert checked == set(ended) and len(checked) == 12


@pytest.mark.parametrize("mode", ["NEXT_STEP", "SAME_STEP"])
def test_autoreset_is_that_of_gymnasiums_own_vector_environment(mode):
    mode, wrappers = gymnasium.vector.AutoresetMode[mode], gymnasium.wrappers.vector
    ours = sim.Env("hearts", opponents="lowest", autoreset_mode=mode)
    singles = [lambda: sim.SingleEnv("hearts", opponents="lowest")]
    theirs = gymnasium.vector.SyncVectorEnv(singles, autoreset_mode=mode)
    pair = [wrappers.DictInfoToList(env) for env in (ours, theirs)]
    np.testing.assert_equal(*(env.reset(seed=3) for env in pair))
    for _ in range(65):
        assert np.array_equal(ours.action_masks(), theirs.call("action_masks"))
        actions = highest_of(ours.action_masks())
        one, other = (env.step(actions) for env in pair)
        if "final_info" in one[-1][0]:
            del one[-1][0]["scores"]  # We give them in the same place in both modes.
        np.testing.assert_equal(one, other)


def test_the_masks_are_those_of_the_last_observation():
    env = sim.Env("hearts", 4, opponents="lowest")
    seen, _ = env.reset(seed=1)
    for _ in range(17):
        expected = seen["action_mask"].copy()
        seen["action_mask"][:] = env.action_masks()[:] = 0
        masks = env.action_masks()
        assert masks.dtype == bool and np.array_equal(masks, expected)
        seen, *_ = env.step(lowest_of(masks))


class LegalCards(gymnasium.ActionWrapper, gymnasium.utils.RecordConstructorArgs):
    """Gymnasium's checker samples its actions without a mask."""

    def __init__(self, env):
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)

    def action(self, action):
        legal = np.flatnonzero(self.unwrapped.action_masks())
        return legal[action % len(legal)]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker():
    """With a spec, it also checks that a seed repeats its observations."""
    spec = gymnasium.envs.registration.EnvSpec("Hearts-v0", "sim:SingleEnv")
    env = gymnasium.make(spec, game="hearts", opponents="random")
    check_env(LegalCards(env))
    with pytest.raises(sim.SimError, match="legal cards are"):
        check_env(env.unwrapped)


def test_a_single_environments_seed():
    env, twin = (sim.SingleEnv("hearts", opponents="lowest", seed=seed) for seed in (None, 7))
    np.testing.assert_equal(env.reset(), env.reset(seed=env.np_random_seed))
    np.testing.assert_equal(twin.reset(), env.reset(seed=np.int64(7)))
    expected = np.random.default_rng(7)
    for _ in range(2):
        assert twin.np_random.random() == expected.random()
        twin.reset()


def test_a_single_environment_refuses_bad_steps_and_goes_on():
    env = sim.SingleEnv("hearts", opponents="lowest", seed=1)
    with pytest.raises(sim.SimError, match="reset"):
        env.step(0)
    env.reset()
    twin, card = pickle.loads(pickle.dumps(env)), env.action_masks().argmax()
    for action, words in [
        (env.action_masks().argmin(), r"\(card \d+\), but the legal cards are .*MaskablePPO"),
        (card - 52, "no card's number"),
        (float(card), "one card's place"),
        ([card], "one card's place"),
        ("QS", "one card's place"),
    ]:
        with pytest.raises(sim.SimError, match=words):
            env.step(action)
    for _ in range(15):
        card = env.action_masks().argmax()
        result = env.step(np.array(card))  # As a policy's `predict` gives it.
        np.testing.assert_equal(result, twin.step(int(card)))
    assert result[2] is True
    with pytest.raises(sim.SimError, match="deal is over"):
        env.step(0)


def test_a_bad_action_moves_no_lane():
    env, twin = (sim.Env("hearts", 6, opponents="lowest", seed=1) for _ in range(2))
    mask, _ = (each.reset()[0]["action_mask"] for each in (env, twin))
    good, last = lowest_of(mask), np.arange(6) == 5
    for actions, words in [
        (np.where(last, mask.argmin(axis=1), highest_of(mask)), "lane 5 .*legal cards"),
        (np.where(last, 52, good), "lane 5 .*no card"),
        (good[:5], r"shape \(5,\)"),
        (good * 1.0, "float64"),
        (3, "one for each"),
    ]:
        with pytest.raises(sim.SimError, match=words):
            env.step(actions)
    one, other = (each.step(list(good))[0]["observation"] for each in (env, twin))
    assert np.array_equal(one, other)


@pytest.mark.parametrize("compiled", [True, False])
def test_an_opponents_fault_is_explained(compiled):
    @strategy(compile=compiled)
    def late(view):
        return QS if view.trick_number == 11 and QS in view.played else lowest(view.legal)

    env = sim.Env("hearts", 4, opponents=late)
    with pytest.raises(sim.SimError, match=r"late played QS.*trick 11.*deal \d+ .*seed 1"):
        episodes(env, 40)
    with pytest.raises(sim.SimError, match="reset"):
        env.step([0] * 4)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sim.Env("find-queen", 4), "trick game"),
        (lambda: sim.Env("hearts", 0), "num_envs"),
        (lambda: sim.Env("hearts", 4, opponents=["lowest"] * 4), "three, not 4"),
        (lambda: sim.Env("hearts", opponents="lowest").step([0]), "reset"),
        (lambda: sim.Env("hearts", opponents="lowest").action_masks(), "reset"),
        (lambda: sim.Env("hearts", autoreset_mode="Disabled"), "cannot be disabled"),
        (lambda: sim.Env("hearts", autoreset_mode="same"), "Did you mean 'SameStep'"),
        (lambda: sim.Env("hearts", 2, opponents="lowest").reset(seed=[1, 2]), "one seed"),
        (lambda: sim.Env("hearts", opponents="lowest").reset(options={"a": 1}), "no option"),
        (lambda: sim.Env("hearts", 2).reset(options={"reset_mask": [True, False]}), "together"),
        (lambda: sim.Env("hearts", 2).reset(options={"reset_mask": [True] * 3}), "2 lanes"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(sim.SimError, match=words):
        call()


def test_only_making_one_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    without = runpy.run_path(sys.modules[sim.Env.__module__].__file__)
    for name in ("Env", "SingleEnv"):
        with pytest.raises(sim.SimError, match=r'pip install "\.\[rl\]"'):
            without[name]("hearts")
