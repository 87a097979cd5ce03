"""Chooses the fastest way that a strategy can run, and makes it ready for a game."""

import functools
import operator
import pickle
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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
from sim.strategies.backends.agreement import disagreement
from sim.strategies.backends.fingerprint import fingerprint_of
from sim.strategies.backends.python import interpreted, line_of
from sim.strategies.sources import quote_line
from sim.strategies.strategy import Choice, Code, Strategy, code_of, values_of

VECTOR, PYTHON, BATCH = "vector", "python", "batch"
_LONG_PROGRAM = 1500  # Instructions for one choice: twice those of `expert`.


@dataclass(frozen=True)
class Speed:
    """How one of a strategy's functions runs, and why."""

    name: str
    reason: str
    kernels: tuple[int, ...] = ()
    needs: Needs = ~Needs.NOTHING
    choices: Choices | None = None
    constants_read: frozenset[int] = frozenset()  # By its kernels.
    instructions: int = 0  # Of its longest kernel.
    unasked: bool = False  # It is plain Python, although its author did not ask for that.


Speeds = dict[str, Speed]  # Of "play", and in a game with a pass, of "pass".


class _NotCompiled(Exception):
    """Where and why."""


@dataclass(frozen=True)
class _Key:
    """A strategy's code, equal to another only while nothing that it reads has changed."""

    player: Strategy
    identity: object

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Key) and self.identity == other.identity


def _key_of(player: Strategy) -> _Key:
    code = code_of(player)
    if code.built_in or not code.compiled:
        return _Key(player, code)
    fingerprint = fingerprint_of(player)
    return _Key(player, (player.name, fingerprint.digest, *fingerprint.orders))


def _on_vectors(traces: list[vector.Traced], game: Game) -> Speed:
    passing = len(traces) == 1
    needs = functools.reduce(operator.or_, (each.needs for each in traces))
    kernels = tuple(native.address_of(each.program, Deal.size) for each in traces)
    kernels += kernels[:1] * (0 if passing else PASSING - game.seats)  # Never called.
    reason = "it has no branch that differs from deal to deal"
    if any(each.branches for each in traces):
        reason = "all the paths through its branches and loops can be followed at once"
    choices = None if passing else Choices(tuple(each.choice for each in traces))
    programs = [each.choice.instructions for each in traces]
    read = frozenset(each.data for program in programs for each in program if each.op == "constant")
    return Speed(VECTOR, reason, kernels, needs, choices, read, max(map(len, programs)))


@functools.lru_cache(maxsize=64)
def _borrowed_pass(passes: Choice, game: Game) -> Speed:
    return _on_vectors(vector.trace(Code(passes, passes, {}), game, True), game)


def _with_pass(code: Code, game: Game, play: Speed, own_pass: Speed | None = None) -> Speeds:
    if not game.rules.has_pass:
        return {"play": play}
    passing = _borrowed_pass(code.passes, game) if code.lender else own_pass or play
    return {"play": play, "pass": passing}


def _traces_of_users(player: Strategy, game: Game, passing: bool) -> list[vector.Traced]:
    fingerprint = fingerprint_of(player)
    if obstacles := sorted(fingerprint.obstacles, key=lambda each: (each.file, each.line)):
        lines = (f"{quote_line(n.file, n.line)} {n.what}. {n.advice}".strip() for n in obstacles)
        raise _NotCompiled("\n  ".join(lines))
    try:
        traces = vector.trace(code_of(player), game, passing, fingerprint)
        if fingerprint_of(player).digest != fingerprint.digest:
            raise NotBranchFree("changes a variable outside itself")
        return traces
    except Exception as error:
        place = vars(error).get("place")
        line = quote_line(*place) if place else line_of(error, player, passing=passing)
        what = f"raises {type(error).__name__} when it is compiled: {str(error).rstrip('.')}."
        if isinstance(error, NotBranchFree):
            what = f"{error}. {error.advice}"
        raise _NotCompiled(f"{line} {what}".strip()) from None


def _compiled(key: _Key, game: Game) -> Speeds:
    """Tracing a user's loops may take seconds, so the cache keeps programs that agreed."""
    player, code = key.player, code_of(key.player)
    parts = (False, True) if game.rules.has_pass and not code.lender else (False,)
    if code.built_in:
        return _with_pass(
            code, game, *(_on_vectors(vector.trace(code, game, p), game) for p in parts)
        )
    name = cache.key_of("agreed", key.identity, repr(game.rules), cache.ENGINE, cache.KIT)
    kept = cache.load(name)
    traces = pickle.loads(kept) if kept else [_traces_of_users(player, game, p) for p in parts]
    speeds = _with_pass(code, game, *(_on_vectors(each, game) for each in traces))
    if kept is None:
        _check_agreement(player, game, speeds)
        ops = {step.op for part in traces for each in part for step in each.program.instructions}
        cache.save(name, b"" if "call" in ops else pickle.dumps(traces))  # Tracing loads a net.
    return speeds


def _check_agreement(player: Strategy, game: Game, speeds: Speeds) -> None:
    """Not with the settings at hand: the verdict must hold for all, whichever comes first."""
    code = code_of(player)
    in_python = _with_pass(code, game, Speed(PYTHON, "it is the yardstick"))
    for end in ("default", "low", "high") if code.declared else ("default",):
        tried = Strategy(player.name, code, {n: getattr(p, end) for n, p in code.declared.items()})
        fast, slow = (_chooser(tried, game, each) for each in (speeds, in_python))
        if found := disagreement(fast, slow, game):
            raise _NotCompiled(f"it {found}.")


@functools.lru_cache(maxsize=512)
def _speeds(key: _Key, game: Game) -> Speeds:
    code = code_of(key.player)
    if code.batched:
        return _with_pass(code, game, Speed(BATCH, "batch=True", needs=batch.NEEDS))
    if code.compiled:
        try:
            return _compiled(key, game)
        except _NotCompiled as obstacle:
            return _with_pass(code, game, Speed(PYTHON, str(obstacle).rstrip("."), unasked=True))
    why = "each seat has an object of its own" if code.owners else "compile=False"
    why = "it directs rollouts, which run on vectors" if code.built_in else why
    return _with_pass(code, game, Speed(PYTHON, why))


def speeds_of(player: Strategy, game: Game) -> Speeds:
    """It is compiled now, if it can be and has not been."""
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


def _chooser(player: Strategy, game: Game, speeds: Speeds) -> Chooser:
    values = values_of(player, game.rules.game)
    mistakes, play = values.pop("mistakes"), speeds["play"]
    kernels = tuple(kernel for speed in speeds.values() for kernel in speed.kernels)
    if play.name == PYTHON:
        return interpreted(player, values, mistakes, game, kernels)
    needs = functools.reduce(operator.or_, (speed.needs for speed in speeds.values()))
    settings = tuple(values.values())
    if play.name == VECTOR:
        return Chooser(kernels, settings, mistakes, needs, choices=play.choices)
    kernel = batch.in_batches(player, values, game)
    kernels = (kernel.value or 0,) * (PASSING + 1 - len(kernels)) + kernels
    return Chooser(kernels, settings, mistakes, needs, kernel, batch.LANES_AT_ONCE)


@functools.lru_cache(maxsize=512)
def _give_notice(code: Code, name: str, reason: str) -> None:
    """The cache sees to it that it is given only once."""
    warnings.warn(
        f"Strategy {name} runs as plain Python, at up to about 1,000 deals a second where compiled "
        f"code plays up to millions. @strategy(compile=False) accepts that without this notice. "
        f"The cause:\n  {reason}.",
        stacklevel=1,
    )


def prepare(player: Strategy, game: Game, *, interpret: bool = False) -> Chooser:
    """The strategy as the engine calls it. With `interpret`, a user's runs as Python."""
    code, speeds = code_of(player), speeds_of(player, game)
    if speeds["play"].unasked:
        _give_notice(code, player.name, speeds["play"].reason)
    if interpret and not (code.built_in or code.batched):
        speeds = _with_pass(code, game, Speed(PYTHON, "a fault is to be explained"))
    return _chooser(player, game, speeds)


def line_up(seats: Sequence[Strategy], game: Game, *, interpret: bool = False) -> LineUp:
    """Compiles what is not compiled yet."""
    ready = {seat: prepare(seat, game, interpret=interpret) for seat in dict.fromkeys(seats)}
    return tuple(ready[seat] for seat in seats)


def _users_speeds(seats: Iterable[Strategy], game: Game) -> list[Speed]:
    users = [seat for seat in dict.fromkeys(seats) if not code_of(seat).built_in]
    return [speed for seat in users for speed in speeds_of(seat, game).values()]


def in_python(seats: Sequence[Strategy], game: Game) -> bool:
    searches = any(code_of(seat).built_in and not code_of(seat).compiled for seat in seats)
    return searches or any(speed.name == PYTHON for speed in _users_speeds(seats, game))


def needs_one_thread(seats: Iterable[Strategy], game: Game) -> bool:
    """Plain Python gains nothing from threads, and a user's need not be safe on them."""
    return any(speed.name != VECTOR for speed in _users_speeds(seats, game))


def has_long_program(seats: Iterable[Strategy], game: Game) -> bool:
    return any(speed.instructions > _LONG_PROGRAM for speed in _users_speeds(seats, game))
