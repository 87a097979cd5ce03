"""`Env`: the trick games as a Gymnasium vector environment."""

import importlib.util
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.common.errors import SimError, missing_extra, shown
from sim.common.inputs import Count, Options, read_seed, read_threads, whole_number
from sim.engine.tricks.scoring import game_of
from sim.games.cards import DECK
from sim.games.presets import read_trick_rules
from sim.learning.cohorts import Cohort, Opposition, cohorts_of
from sim.players.loading import read_opponents
from sim.runs.runners import Threads, chunks_of
from sim.runs.simulate import Seats
from sim.strategies import arrays, observation
from sim.strategies.arrays import Bytes
from sim.strategies.backends.select import line_up, needs_one_thread

_HAS_GYMNASIUM = importlib.util.find_spec("gymnasium") is not None
if TYPE_CHECKING or _HAS_GYMNASIUM:
    from gymnasium import spaces
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space
else:
    VectorEnv = object  # The name `Env` needs no extra; making one does.

MOST_LANES = 2**20
_WORTH_THREADS = 2**14  # Lanes. With fewer, starting threads takes longer than it saves.
_ONE_SET = np.dtype((np.void, len(DECK)))  # NumPy copies it faster than as many bytes.
Seen = dict[str, Bytes]
Info = dict[str, np.ndarray]
Flags = NDArray[np.bool_]


class _Work(NamedTuple):
    one_thread: bool = False


class Env(VectorEnv):
    """A Gymnasium vector environment, in which you choose the cards of one seat in many deals.

    - `game`: the name of a trick game, such as "hearts".
    - `num_envs`: how many deals are played at once.
    - `opponents`: one strategy, or one for each player from the next on. The default is "expert".
    - `seed`: the seed of a first `reset` that is given none.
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
    ) -> None:
        if not _HAS_GYMNASIUM:
            raise missing_extra("sim.Env, which is built on Gymnasium,", "rl")
        self._game = game_of(read_trick_rules(game, rules, purpose="An environment"))
        self.num_envs = whole_number(num_envs, "num_envs", 1, MOST_LANES)
        self._opponents = read_opponents(opponents, self._game.seats)
        self._first_seed, self._threads = read_seed(seed), read_threads(threads)
        if needs_one_thread(self._opponents) or self.num_envs < _WORTH_THREADS:
            self._threads = 1
        line_up(self._opponents, self._game)  # Refuses now an opponent that cannot be compiled.
        self._cohorts: list[Cohort] = []
        self._needs_reset = True

        columns, low, high = observation.layout_of(self._game)
        self._legal = columns["legal"]
        self.metadata = {
            "autoreset_mode": AutoresetMode.NEXT_STEP,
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
        """Choose a card in each lane. One whose deal has just ended starts the next instead.

        An illegal action raises `SimError`, and leaves every lane as it was.
        """
        if self._needs_reset:
            raise SimError("Call reset() before the first step, and after an opponent's fault.")
        self._offer(actions)
        seen, info = self._advance(_move_on)
        scores, over = info["scores"], info["_scores"].copy()
        reward = np.zeros(self.num_envs)
        if over.any():
            lead = scores[:, 0] - scores[:, 1:].mean(axis=1)
            reward += self._game.rules.sign * lead
        return seen, reward, over, np.zeros(self.num_envs, bool), info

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

        def advance(_: _Work, first: int, size: int) -> None:
            for cohort in self._cohorts[first : first + size]:
                move(cohort)
                deal[cohort.span], seat[cohort.span] = cohort.numbers, cohort.seat
                if cohort.over:
                    rows[cohort.span], over[cohort.span] = 0, True
                    scores[cohort.span] = cohort.scores()
                else:
                    cohort.observe(memory, cohort.rows)

        self._needs_reset = True
        if self._threads == 1:
            advance(_Work(), 0, len(self._cohorts))
        else:
            list(Threads(self._threads).map(advance, _Work(), chunks_of(len(self._cohorts), 1)))
        self._needs_reset = False

        mask = rows[:, self._legal].view(_ONE_SET).copy().view(np.int8)
        mask[over] = 1  # Any action will do there, and a softmax over none would be NaN.
        info = {"deal": deal, "seat": seat, "scores": scores, "_scores": over}
        info |= {"_deal": np.ones(count, bool), "_seat": np.ones(count, bool)}
        return {"action_mask": mask, "observation": rows}, info


def _move_on(cohort: Cohort) -> None:
    if cohort.over:
        cohort.start_round(cohort.round + 1)
    else:
        cohort.move()
