"""Chooses the fastest way that a strategy can run, and makes it ready for a game."""

import ctypes
import functools
import operator
import re
from dataclasses import dataclass, replace
from typing import Any

from sim.engine.cards import Cards
from sim.engine.lanes import cache, native
from sim.engine.lanes.graph import REAL, WHOLE, NotBranchFree
from sim.engine.lanes.program import Program
from sim.engine.schedule import PARAMS_AT, PASSING, Needs, Player, choose
from sim.engine.scoring import Game
from sim.engine.state import STEPS, Deal
from sim.errors import SimError
from sim.strategies.agreement import CORNERS, disagreement
from sim.strategies.interpreted import interpreter, line_of, quote_line
from sim.strategies.reading import Reading, reading_of
from sim.strategies.strategy import Strategy, arguments_for, decide, function_of, values_of
from sim.strategies.view import View

VECTOR, PER_DEAL, PYTHON = "vector", "per-deal", "python"
_USE_PYTHON = "With @strategy(compile=False) it runs as plain Python."
_HINTS = {
    "random|rng": " For chance, use view.chance or view.random_card.",
    "calls (str|repr|format)$": ' To test a card, write card == cards("QS") or card & HEARTS.',
    "`is`": " Write ==.",
    "^uses": " Constants may be numbers, cards, tuples, named tuples and NumPy arrays.",
}


@dataclass(frozen=True)
class Speed:
    """How one of a strategy's functions runs, and why."""

    name: str
    reason: str
    kernels: tuple[int, ...] = ()
    needs: Needs = ~Needs.NOTHING
    owner: object = None


@dataclass(frozen=True)
class _Code:
    """A strategy's code, equal to another only while nothing that it reads has changed."""

    player: Strategy
    identity: object

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Code) and self.identity == other.identity


def _code_of(player: Strategy) -> _Code:
    functions = player._play, player._passes
    return _Code(player, functions if player._version else (player.name, reading_of(player).digest))


def _parameters(player: Strategy, deal: Deal) -> dict[str, Any]:
    return {
        name: deal.constant(PARAMS_AT + at, param.low, param.high, WHOLE if param.whole else REAL)
        for at, (name, param) in enumerate(player._declared.items())
    }


def _trace(player: Strategy, game: Game, phase: int) -> tuple[Program, Needs]:
    """What the strategy computes at this position in the trick, or in the pass."""
    deal = Deal.traced(STEPS - 1)
    deal.draws = 0
    NotBranchFree.latest.set(None)
    choice = decide(player, View(deal, game, phase), _parameters(player, deal))
    if caught := NotBranchFree.latest.get():  # Its own `except` must not hide that it branches.
        raise caught
    if not isinstance(choice, Cards):
        raise TypeError("it returns something other than a card")
    deal.discard(Deal.draws)
    program = native.trace(lambda deal: choose(deal, choice), deal)
    rows = {each.data for each in program.instructions if each.op.startswith("row")}
    needs = Needs.NOTHING if choice._single or phase == PASSING else Needs.COUNTING
    for row, need in ((Deal.luck.row, Needs.LUCK), (Deal.voids.row, Needs.VOIDS)):
        needs |= need if row in rows else Needs.NOTHING
    return program, needs


def _on_vectors(player: Strategy, game: Game, passing: bool) -> Speed:
    traces = [_trace(player, game, phase) for phase in ([PASSING] if passing else range(PASSING))]
    needs = functools.reduce(operator.or_, (needs for _, needs in traces))
    kernels = tuple(native.address_of(program, Deal.size) for program, _ in traces)
    return Speed(VECTOR, "it has no branch that differs from deal to deal", kernels, needs)


def _per_deal(player: Strategy, game: Game, passing: bool, obstacle: Exception) -> Speed:
    from sim.strategies.per_deal import CannotCompile, compile_per_deal

    function, reading = function_of(player, passing), reading_of(player)
    if reading.recursive:
        raise SimError(f"Strategy {player.name} calls itself, so it is not compiled. {_USE_PYTHON}")

    def arguments(view: View) -> tuple:
        return tuple(arguments_for(player, function, _parameters(player, view._deal)).values())

    line, is_play = line_of(obstacle, player), function is player._play
    try:
        kernel = compile_per_deal(function, arguments, game, reading.files, reading.digest, is_play)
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
    lucky = reading.names & {"random_card", "chance"}
    needs = Needs.VOIDS | Needs.COUNTING | (Needs.LUCK if lucky else Needs.NOTHING)
    kernels = (kernel.address,) * (1 if passing else PASSING)
    return Speed(PER_DEAL, f"{line} {why}", kernels, needs, kernel)


def _refuse_obstacles(player: Strategy, reading: Reading) -> None:
    if reading.obstacles:
        hint = next(
            (h for words, h in _HINTS.items() if re.search(words, reading.obstacles[0])), ""
        )
        raise SimError(
            f"Strategy {player.name} {reading.obstacles[0]}, which compiled code cannot do."
            f"{hint} {_USE_PYTHON}"
        )


@functools.lru_cache(maxsize=512)
def _compiled(code: _Code, game: Game, passing: bool) -> Speed:
    player = code.player
    if player._version:
        return _on_vectors(player, game, passing)
    before = reading_of(player)
    _refuse_obstacles(player, before)
    try:
        found: Speed | Exception = _on_vectors(player, game, passing)
    except Exception as obstacle:
        found = NotBranchFree.latest.get() or obstacle  # NumPy puts an error of its own over it.
    if reading_of(player).digest != before.digest:
        raise SimError(
            f"Strategy {player.name} changes a variable outside itself, which compiled code "
            f"cannot do. {_USE_PYTHON}"
        )
    return found if isinstance(found, Speed) else _per_deal(player, game, passing, found)


def speeds_of(player: Strategy, game: Game) -> dict[str, Speed]:
    """How its "play" runs, and in a game with a pass, how its "pass" does."""
    parts = ("play", "pass") if game.rules.has_pass else ("play",)
    if not player._compile:
        built_in = "it directs rollouts, which run on vectors"
        return dict.fromkeys(parts, Speed(PYTHON, built_in if player._version else "compile=False"))
    code = _code_of(player)
    return {part: _compiled(code, game, part == "pass") for part in parts}


@functools.lru_cache(maxsize=512)
def _check_agreement(code: _Code, game: Game) -> None:
    """Once for each version of a user's code in each rule set; the cache remembers a success."""
    key = cache.key_of("agreed", code.identity, repr(game.rules), cache.ENGINE, cache.KIT)
    if cache.load(key) is None:
        # Not the settings at hand: the verdict must hold for all, whichever comes first.
        player, declared = code.player, code.player._declared.items()
        for end in ("default", "low", "high") if declared else ("default",):
            tried = replace(player, _settings={name: getattr(p, end) for name, p in declared})
            if found := disagreement(_ready(tried, game, False), _ready(tried, game, True), game):
                raise SimError(f"Strategy {player.name} {found}. {CORNERS} {_USE_PYTHON}")
        cache.save(key, b"")


def prepare(player: Strategy, game: Game, *, interpret: bool = False) -> Player:
    """The strategy as the engine calls it."""
    ready = _ready(player, game, interpret)
    if player._compile and not player._version and not interpret:
        _check_agreement(_code_of(player), game)
    return ready


def _ready(player: Strategy, game: Game, interpret: bool) -> Player:
    values = values_of(player, game.rules.game)
    mistakes = values.pop("mistakes")
    if interpret or not player._compile:
        kernel = interpreter(player, values, game)
        address = ctypes.cast(kernel, ctypes.c_void_p).value or 0
        return Player((address,) * (PASSING + 1), (), mistakes, ~Needs.NOTHING, kernel)
    speeds = speeds_of(player, game).values()
    kernels = tuple(kernel for speed in speeds for kernel in speed.kernels)
    needs = functools.reduce(operator.or_, (speed.needs for speed in speeds))
    return Player(kernels, tuple(values.values()), mistakes, needs, speeds)
