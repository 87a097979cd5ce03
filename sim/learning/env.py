"""The trick games for Gymnasium: `Env` plays many deals at once, and `SingleEnv` one."""

import importlib.util
import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.common.errors import SimError, fold, match_name, missing_extra, shown
from sim.common.inputs import Count, Options, read_seed, read_threads, whole_number
from sim.engine.tricks.scoring import game_of
from sim.games.cards import DECK
from sim.games.presets import read_trick_rules
from sim.learning.cohorts import Cohort, Opposition, cohorts_of
from sim.players.loading import read_opponents
from sim.runs.job import or_default
from sim.runs.runners import Threads, chunks_of
from sim.runs.simulate import Seats
from sim.strategies import arrays, observation
from sim.strategies.arrays import Bytes
from sim.strategies.backends.select import line_up, needs_one_thread

_HAS_GYMNASIUM = importlib.util.find_spec("gymnasium") is not None
if TYPE_CHECKING or _HAS_GYMNASIUM:
    from gymnasium import Env as GymnasiumEnv
    from gymnasium import spaces
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space
else:
    GymnasiumEnv = VectorEnv = object  # The names need no extra; making an environment does.

MOST_LANES = 2**20
_WORTH_THREADS = 2**14  # Lanes. With fewer, starting threads takes longer than it saves.
_ONE_SET = np.dtype((np.void, len(DECK)))  # NumPy copies it faster than as many bytes.
Seen = dict[str, Bytes]
Info = dict[str, Any]
Flags = NDArray[np.bool_]


class _Work(NamedTuple):
    one_thread: bool = False


class Env(VectorEnv):
    """A Gymnasium vector environment, in which you choose the cards of one seat in many deals.

    - `game`: the name of a trick game, such as "hearts".
    - `num_envs`: how many deals are played at once.
    - `opponents`: one strategy, or one for each player from the next on. The default is "learned".
    - `seed`: the seed of a first `reset` that is given none.
    - `autoreset_mode`: when a lane starts its next deal: "NextStep" or "SameStep", as in Gymnasium.
    - `rules`, `threads`: as in `simulate`.

    An episode is a deal, and an action is a card's place in `sim.kit.DECK`, in the pass as in play.
    The reward comes at the end: your score less the others' mean, with more always better.
    `docs/reference/arrays.md` describes the observation.

    >>> env = sim.Env("hearts", 8, opponents="careful", seed=1)
    >>> seen, info = env.reset()
    >>> seen, reward, terminated, truncated, info = env.step(seen["action_mask"].argmax(axis=1))
    >>> seen["observation"].shape, reward.shape
    ((8, 930), (8,))
    """

    def __init__(
        self,
        game: str,
        num_envs: Count = 1,
        *,
        opponents: Seats = None,
        rules: Options = None,
        seed: int | None = None,
        threads: int | None = None,
        autoreset_mode: "AutoresetMode | str" = "NextStep",
    ) -> None:
        if not _HAS_GYMNASIUM:
            raise missing_extra("An environment, which is built on Gymnasium,", "rl")
        self._game = game_of(read_trick_rules(game, rules, purpose="An environment"))
        self.num_envs = whole_number(num_envs, "num_envs", 1, MOST_LANES)
        self._autoreset_mode = _read_autoreset_mode(autoreset_mode)
        self._opponents = read_opponents(or_default(opponents, self._game.rules), self._game.seats)
        self._first_seed, self._threads = read_seed(seed), read_threads(threads)
        if needs_one_thread(self._opponents, self._game) or self.num_envs < _WORTH_THREADS:
            self._threads = 1
        line_up(self._opponents, self._game)  # Any notice about an opponent comes now.
        self._cohorts: list[Cohort] = []
        self._masks = np.empty((self.num_envs, len(DECK)), bool)
        self._needs_reset = True

        columns, low, high = observation.layout_of(self._game)
        self._legal = columns["legal"]
        self.metadata = {
            "autoreset_mode": self._autoreset_mode,
            "render_modes": [],
            "observation_version": observation.VERSION,
            "observation_columns": columns,
        }
        seen = spaces.Box(np.array(low, np.int8), np.array(high, np.int8), dtype=np.int8)
        self.single_observation_space = spaces.Dict(
            {"observation": seen, "action_mask": spaces.MultiBinary(len(DECK))}
        )
        self.single_action_space = spaces.Discrete(len(DECK))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Seen, Info]:
        """Start a deal in every lane: that seed's first ones, or without a seed, new ones."""
        for name, value in (options or {}).items():
            if name != "reset_mask":
                raise SimError(f"reset has no option {shown(name)}.")
            mask = np.asarray(value)
            if mask.shape != (self.num_envs,):
                raise SimError(f"reset_mask needs a flag for each of the {self.num_envs:,} lanes.")
            if not mask.all():
                raise SimError(
                    "All lanes are reset together; one whose deal is over resets itself."
                )
        if isinstance(seed, list | tuple | np.ndarray):
            raise SimError("Give one seed for all lanes. Each gets deals of its own from it.")
        if seed is not None or not self._cohorts:
            seed = self._first_seed if seed is None else read_seed(seed)
            super().reset(seed=seed)
            self._opposition = Opposition(self._game.rules, self._opponents, seed)
            self._cohorts = cohorts_of(self._opposition, self.num_envs)
        following = max(cohort.round for cohort in self._cohorts) + 1
        return self._advance(lambda cohort: cohort.start_round(following))

    def step(self, actions: ArrayLike) -> tuple[Seen, NDArray[np.float64], Flags, Flags, Info]:
        """Choose a card in each lane. Under "NextStep", one whose deal is over starts the next.

        An illegal action raises `SimError`, and leaves every lane as it was.
        """
        self._require_reset()
        self._offer(actions)
        seen, info = self._advance(_move_on)
        scores, over = info["scores"], info["_scores"].copy()
        reward = np.zeros(self.num_envs)
        if over.any():
            lead = scores[:, 0] - scores[:, 1:].mean(axis=1)
            reward += self._game.rules.sign * lead
        return seen, reward, over, np.zeros(self.num_envs, bool), info

    def action_masks(self) -> Flags:
        """The last observation's `action_mask`, as booleans."""
        self._require_reset()
        return self._masks.copy()

    def _require_reset(self) -> None:
        if self._needs_reset:
            raise SimError("Call reset() before the first step, and after an opponent's fault.")

    def _offer(self, actions: ArrayLike) -> None:
        try:
            cards = arrays.read_card_numbers(actions, self.num_envs)
        except arrays.NoCards as error:
            raise SimError(f"The actions are {error}.") from None
        for cohort in self._cohorts:
            if not cohort.over and (found := cohort.objection(cards[cohort.span].copy())):
                place, legal = found
                lane = cohort.rows[place]
                raise SimError(
                    f"The action in lane {lane} is {arrays.card_named(cards[lane])}, but the legal "
                    f"cards there are {legal}. Choose from action_mask. No lane has moved."
                )

    def _advance(self, move: Callable[[Cohort], None]) -> tuple[Seen, Info]:
        count = self.num_envs
        memory, rows = self._opposition.reader.empty(count)
        deal, seat, over = (
            np.empty(count, np.int64),
            np.empty(count, np.int64),
            np.zeros(count, bool),
        )
        scores = np.zeros((count, self._game.seats), np.int64)
        same_step = self._autoreset_mode is AutoresetMode.SAME_STEP
        final: Info = {"deal": np.zeros(count, np.int64), "seat": np.zeros(count, np.int64)}

        def advance(_: _Work, first: int, size: int) -> None:
            for cohort in self._cohorts[first : first + size]:
                move(cohort)
                span = cohort.span
                if cohort.over:
                    over[span], scores[span] = True, cohort.scores()
                if cohort.over and same_step:
                    final["deal"][span], final["seat"][span] = cohort.numbers, cohort.seat
                    cohort.start_round(cohort.round + 1)
                deal[span], seat[span] = cohort.numbers, cohort.seat
                if cohort.over:
                    rows[span] = 0
                else:
                    cohort.observe(memory, cohort.rows)

        self._needs_reset = True
        if self._threads == 1:
            advance(_Work(), 0, len(self._cohorts))
        else:
            list(Threads(self._threads).map(advance, _Work(), chunks_of(len(self._cohorts), 1)))
        self._needs_reset = False

        mask = rows[:, self._legal].view(_ONE_SET).copy().view(np.int8)
        if not same_step:
            mask[over] = 1  # Any action will do there, and a softmax over none would be NaN.
        self._masks[:] = mask.view(bool)  # A copy, since the caller may change what it is given.
        info = _with_masks({"deal": deal, "seat": seat}, np.ones(count, bool))
        info |= _with_masks({"scores": scores}, over)
        if same_step and over.any():
            final["scores"] = scores.copy()
            info |= _final_info(final, over, width=rows.shape[1])
        return {"action_mask": mask, "observation": rows}, info


class SingleEnv(GymnasiumEnv):
    """A Gymnasium environment that plays one deal at a time, as Stable-Baselines3 needs.

    It is a single lane of `Env`, where `game`, `opponents`, `rules`, `seed` and `threads` are
    described. Call `reset` after each deal.

    >>> env = sim.SingleEnv("hearts", opponents="careful", seed=1)
    >>> seen, info = env.reset()
    >>> seen, reward, terminated, truncated, info = env.step(env.action_masks().argmax())
    >>> seen["observation"].shape, reward, terminated
    ((930,), 0.0, False)
    """

    def __init__(
        self,
        game: str,
        *,
        opponents: Seats = None,
        rules: Options = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._lane = Env(game, opponents=opponents, rules=rules, seed=seed, threads=threads)
        self.observation_space = self._lane.single_observation_space
        self.action_space = self._lane.single_action_space
        self.metadata = dict(self._lane.metadata)
        del self.metadata["autoreset_mode"]
        self._seeded = self._over = False

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Seen, Info]:
        """Start a deal: that seed's first one, or without a seed, a new one."""
        seen, info = self._lane.reset(seed=seed, options=options)
        if seed is not None or not self._seeded:
            super().reset(seed=self._lane.np_random_seed)
        self._seeded, self._over = True, False
        return _single_seen(seen), _single_info(info)

    def step(self, action: SupportsIndex) -> tuple[Seen, float, bool, bool, Info]:
        """Choose a card. An illegal one raises `SimError`, and leaves the deal as it was."""
        if self._over:
            raise SimError("The deal is over. Call reset() to start the next.")
        seen, reward, over, _, info = self._lane.step([self._read_action(action)])
        self._over = bool(over[0])
        return _single_seen(seen), float(reward[0]), self._over, False, _single_info(info)

    def action_masks(self) -> Flags:
        """The last observation's `action_mask`, as booleans. `MaskablePPO` calls this."""
        return self._lane.action_masks()[0]

    def _read_action(self, action: SupportsIndex) -> int:
        try:
            card = operator.index(action)
        except TypeError:
            raise SimError(
                f"The action must be one card's place in sim.kit.DECK, not {shown(action)}."
            ) from None
        legal = np.flatnonzero(self.action_masks()).tolist()
        if card not in legal:
            names = " ".join(DECK[each] for each in legal)
            raise SimError(
                f"The action is {arrays.card_named(card)}, but the legal cards are {names}. "
                "Choose from action_masks(), as MaskablePPO does. The deal has not moved."
            )
        return card


def _read_autoreset_mode(given: "AutoresetMode | str") -> "AutoresetMode":
    name = given.value if isinstance(given, AutoresetMode) else given
    if fold(str(name)) == "disabled":
        raise SimError(
            "Autoreset cannot be disabled, because lanes cannot be reset one by one. "
            "sim.SingleEnv waits for reset() after each deal."
        )
    return AutoresetMode(match_name(name, ["NextStep", "SameStep"], "autoreset mode"))


def _final_info(final: Info, over: Flags, width: int) -> Info:
    """The ends of the deals that a step has replaced, laid out as Gymnasium lays them out."""
    masks, rows = np.ones((over.sum(), len(DECK)), np.int8), np.zeros((over.sum(), width), np.int8)
    final_obs = np.full(len(over), None)
    final_obs[over] = [
        {"action_mask": mask, "observation": row} for mask, row in zip(masks, rows, strict=True)
    ]
    return _with_masks({"final_obs": final_obs, "final_info": _with_masks(final, over)}, over)


def _with_masks(info: Info, lanes: Flags) -> Info:
    """Gymnasium marks the lanes that have a value under the same name, after an underscore."""
    return info | {f"_{name}": lanes.copy() for name in info}


def _single_seen(seen: Seen) -> Seen:
    return {name: rows[0] for name, rows in seen.items()}


def _single_info(info: Info) -> Info:
    single: Info = {"deal": int(info["deal"][0]), "seat": int(info["seat"][0])}
    if info["_scores"][0]:
        single["scores"] = info["scores"][0]
    return single


def _move_on(cohort: Cohort) -> None:
    if cohort.over:
        cohort.start_round(cohort.round + 1)
    else:
        cohort.move()
