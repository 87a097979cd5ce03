"""Chooses the fastest way that a strategy can run, and makes it ready for a game."""

import functools
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numba

from sim.common.errors import SimError
from sim.compiler import cache, native
from sim.compiler.graph import NotBranchFree
from sim.engine.tricks.fusing import Choices
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import PARAMS_AT, Chooser, LineUp
from sim.engine.tricks.state import PASSING, Deal
from sim.games.in_words import rules_text
from sim.strategies.backends import batch, vector
from sim.strategies.backends.agreement import CORNERS, disagreement
from sim.strategies.backends.fingerprint import Fingerprint, fingerprint_of
from sim.strategies.backends.python import interpreted, line_of, quote_line
from sim.strategies.strategy import Choice, Code, Strategy, Values, code_of, values_of

VECTOR, PER_DEAL, PYTHON, BATCH = "vector", "per-deal", "python", "batch"
_USE_PYTHON = "With @strategy(compile=False) it runs as plain Python."
_HINTS = {
    "random|rng": "For chance, use view.chance or view.random_card.",
    "^calls print": "Leave it out; `queensim replay` shows a deal.",
    "^imports": "Import it at the top of the file.",
    "^calls (isinstance|type)": "Test the value itself, as in `card is None`.",
    "^changes": "Work it out from the view, as with view.played_by.",
    "": "Work it out beforehand, and keep it as numbers, cards, tuples, dicts or NumPy arrays.",
}
_NEEDED_BY = {
    "random_card": Needs.RANDOM_BITS,
    "chance": Needs.RANDOM_BITS,
    "played_by": Needs.HOLDINGS,
}


@dataclass(frozen=True)
class Speed:
    """How one of a strategy's functions runs, and why."""

    name: str
    reason: str
    kernels: tuple[int, ...] = ()
    needs: Needs = ~Needs.NOTHING
    owner: object = None
    choices: Choices | None = None
    constants_read: frozenset[int] = frozenset()  # By its kernels, if they were traced.


@dataclass(frozen=True)
class _Key:
    """A strategy's code, equal to another only while nothing that it reads has changed."""

    player: Strategy
    identity: object
    why_python: str | None = None

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Key) and self.identity == other.identity


def _key_of(player: Strategy) -> _Key:
    code = code_of(player)
    if code.built_in:
        why = None if code.compiled else "it directs rollouts, which run on vectors"
        return _Key(player, code, why)
    if code.batched or not code.compiled:
        why = "each seat has an object of its own" if code.owners else "compile=False"
        return _Key(player, code, None if code.batched else why)
    fingerprint = fingerprint_of(player)
    why = fingerprint.asks_python and f"it asks {fingerprint.asks_python}, which is not compiled"
    return _Key(player, (player.name, fingerprint.digest), why)


def _on_vectors(code: Code, game: Game, passing: bool, *, joining: bool) -> Speed:
    traces = vector.trace(code, game, passing, joining=joining)
    needs = functools.reduce(operator.or_, (each.needs for each in traces))
    kernels = tuple(native.address_of(each.program, Deal.size) for each in traces)
    kernels += kernels[:1] * (0 if passing else PASSING - game.seats)  # Never called.
    reason = "it has no branch that differs from deal to deal"
    if any(each.forks for each in traces):
        reason = "all the paths through its branches can be followed at once"
    choices = None if passing else Choices(tuple(each.choice for each in traces))
    instructions = (instruction for each in traces for instruction in each.choice.instructions)
    read = frozenset(each.data for each in instructions if each.op == "constant")
    return Speed(VECTOR, reason, kernels, needs, choices=choices, constants_read=read)


def _per_deal(player: Strategy, game: Game, passing: bool, obstacle: Exception) -> Speed:
    fingerprint, line = fingerprint_of(player), line_of(obstacle, player, passing=passing)
    try:  # It extends Numba's private parts, and must not run without any of its checks.
        from sim.strategies.backends.per_deal.kernel import CannotCompile, compile_per_deal
    except (ImportError, AttributeError) as error:
        raise SimError(
            f"Strategy {player.name} cannot run on vectors, at {line}, and with Numba "
            f"{numba.__version__} it cannot be compiled deal by deal ({error}). Update queensim, "
            f"or install an older Numba. {_USE_PYTHON}"
        ) from None
    if fingerprint.recursive:
        raise SimError(f"Strategy {player.name} calls itself, so it is not compiled. {_USE_PYTHON}")
    try:
        kernel = compile_per_deal(code_of(player), passing, game, fingerprint)
    except CannotCompile as error:
        reason, place = error.args
        advice = f" {_USE_PYTHON}"
        if not isinstance(obstacle, NotBranchFree):  # Python's own words are the clearer.
            reason, place, advice = f"{type(obstacle).__name__}: {obstacle}".rstrip(". "), None, ""
        where = quote_line(*place) if place else line
        raise SimError(
            f"Strategy {player.name} cannot be compiled, at {where}: {reason}.{advice}"
        ) from None
    why = str(obstacle) if isinstance(obstacle, NotBranchFree) else "cannot run on vectors"
    named = (need for name, need in _NEEDED_BY.items() if name in fingerprint.names)
    needs = functools.reduce(operator.or_, named, Needs.VOIDS | Needs.COUNTING)
    kernels = (kernel.address or 0,) * (1 if passing else PASSING)
    return Speed(PER_DEAL, f"{line} {why}", kernels, needs, kernel)


def _refuse_obstacles(player: Strategy, fingerprint: Fingerprint) -> None:
    if obstacles := sorted(fingerprint.obstacles, key=lambda each: (each.file, each.line)):
        lines = [
            f"  {quote_line(each.file, each.line)} {each.what}. "
            + next(hint for words, hint in _HINTS.items() if re.search(words, each.what))
            for each in obstacles
        ]
        heading = f"Strategy {player.name} does what compiled code cannot:"
        raise SimError("\n".join([heading, *lines, _USE_PYTHON]))


@functools.lru_cache(maxsize=512)
def _compiled(key: _Key, game: Game, passing: bool) -> Speed:
    player, code = key.player, code_of(key.player)
    if code.built_in:
        return _on_vectors(code, game, passing, joining=False)
    before = fingerprint_of(player)
    _refuse_obstacles(player, before)
    try:  # A joined value is a new object, so `is` could tell.
        joining = "is" not in before.names
        found: Speed | Exception = _on_vectors(code, game, passing, joining=joining)
    except Exception as obstacle:
        found = NotBranchFree.latest.get() or obstacle  # NumPy puts an error of its own over it.
    if fingerprint_of(player).digest != before.digest:
        raise SimError(
            f"Strategy {player.name} changes a variable outside itself, which compiled code "
            f"cannot do. {_USE_PYTHON}"
        )
    return found if isinstance(found, Speed) else _per_deal(player, game, passing, found)


@functools.lru_cache(maxsize=64)
def _in_a_batch_strategy(code: Code, game: Game, passing: bool) -> Speed:
    if code.function(passing) in code.batched:
        return Speed(BATCH, "batch=True", needs=batch.NEEDS)
    return _on_vectors(code, game, passing, joining=False)  # One of our passes.


@functools.lru_cache(maxsize=64)
def _borrowed_pass(passes: Choice, game: Game) -> Speed:
    return _on_vectors(Code(passes, passes, {}), game, True, joining=False)


def _ready_for_batches(player: Strategy, values: Values, mistakes: float, game: Game) -> Chooser:
    kernel, speeds = batch.in_batches(player, values, game), speeds_of(player, game)
    ours = speeds["pass"].kernels if "pass" in speeds else ()
    kernels = (kernel.value or 0,) * (PASSING + 1 - len(ours)) + ours
    needs = functools.reduce(operator.or_, (speed.needs for speed in speeds.values()))
    return Chooser(kernels, tuple(values.values()), mistakes, needs, kernel, batch.LANES_AT_ONCE)


def speeds_of(player: Strategy, game: Game) -> dict[str, Speed]:
    """How its "play" runs, and in a game with a pass, how its "pass" does."""
    code_of(player).check(game)
    return _speeds(_key_of(player), game)


def idle_parameters(player: Strategy, game: Game) -> list[str]:
    """Those that cannot act under these rules, such as a pass's in a game without one."""
    code = code_of(player)
    if code.built_in and code.compiled:
        read = {at for speed in speeds_of(player, game).values() for at in speed.constants_read}
        return [name for at, name in enumerate(code.declared, PARAMS_AT) if at not in read]
    if game.rules.has_pass or code.owners:
        return []
    in_play = code.arguments(code.play, values_of(player, game.rules.game))
    return [name for name in code.declared if name not in in_play]


def check_parameters_act(player: Strategy, names: Iterable[str], game: Game) -> None:
    idle = idle_parameters(player, game)
    for name in names:
        if name in idle:
            raise SimError(
                f"{player.name}'s {name} ({player.params[name].help or 'a parameter'}) changes "
                f"nothing in {rules_text(game.rules)}: it has no choice there that depends on it."
            )


def _speeds(key: _Key, game: Game) -> dict[str, Speed]:
    parts = ("play", "pass") if game.rules.has_pass else ("play",)
    if key.why_python:
        speeds = dict.fromkeys(parts, Speed(PYTHON, key.why_python))
        if game.rules.has_pass and code_of(key.player).lender:
            speeds["pass"] = _borrowed_pass(code_of(key.player).passes, game)
        return speeds
    if (code := code_of(key.player)).batched:
        return {part: _in_a_batch_strategy(code, game, part == "pass") for part in parts}
    return {part: _compiled(key, game, part == "pass") for part in parts}


@functools.lru_cache(maxsize=512)
def _check_agreement(key: _Key, game: Game) -> None:
    """Once for each version of a user's code in each rule set; the cache remembers a success."""
    verdict = cache.key_of("agreed", key.identity, repr(game.rules), cache.ENGINE, cache.KIT)
    if cache.load(verdict) is None:
        # Not the settings at hand: the verdict must hold for all, whichever comes first.
        player, declared = key.player, code_of(key.player).declared.items()
        for end in ("default", "low", "high") if declared else ("default",):
            settings = {name: getattr(param, end) for name, param in declared}
            tried = _key_of(Strategy(player.name, code_of(player), settings))
            if found := disagreement(_ready(tried, game, False), _ready(tried, game, True), game):
                raise SimError(f"Strategy {player.name} {found}. {CORNERS} {_USE_PYTHON}")
        cache.save(verdict, b"")


def prepare(player: Strategy, game: Game, *, interpret: bool = False) -> Chooser:
    """The strategy as the engine calls it. With `interpret`, a user's runs as Python."""
    code, key = code_of(player), _key_of(player)
    ready = _ready(key, game, interpret and not code.built_in)
    if not (code.built_in or code.batched or interpret or key.why_python):
        _check_agreement(key, game)
    return ready


def line_up(seats: Sequence[Strategy], game: Game, *, interpret: bool = False) -> LineUp:
    """Compiles what is not compiled yet, and refuses a strategy that cannot be."""
    ready = {seat: prepare(seat, game, interpret=interpret) for seat in dict.fromkeys(seats)}
    return tuple(ready[seat] for seat in seats)


def in_python(seats: Iterable[Strategy]) -> bool:
    return any(_key_of(seat).why_python for seat in set(seats))


def needs_one_thread(seats: Iterable[Strategy]) -> bool:
    """Plain Python gains nothing from threads, and a user's need not be safe on them."""
    users = [seat for seat in seats if not code_of(seat).built_in]
    return in_python(users) or any(code_of(seat).batched for seat in users)


def deal_by_deal(seats: Iterable[Strategy], game: Game) -> bool:
    users = (speeds_of(seat, game) for seat in dict.fromkeys(seats) if not code_of(seat).built_in)
    return any(speed.name == PER_DEAL for speeds in users for speed in speeds.values())


def _ready(key: _Key, game: Game, interpret: bool) -> Chooser:
    player = key.player
    code_of(player).check(game)
    values = values_of(player, game.rules.game)
    mistakes = values.pop("mistakes")
    if code_of(player).batched:
        return _ready_for_batches(player, values, mistakes, game)
    if interpret or key.why_python:
        code, borrows = code_of(player), game.rules.has_pass and code_of(player).lender
        compiled_pass = _borrowed_pass(code.passes, game).kernels if borrows else ()
        return interpreted(player, values, mistakes, game, compiled_pass)
    speeds = list(_speeds(key, game).values())
    kernels = tuple(kernel for speed in speeds for kernel in speed.kernels)
    needs = functools.reduce(operator.or_, (speed.needs for speed in speeds))
    settings = tuple(values.values())
    return Chooser(kernels, settings, mistakes, needs, speeds, choices=speeds[0].choices)
