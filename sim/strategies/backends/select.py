"""Chooses the fastest way that a strategy can run, and makes it ready for a game."""

import functools
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sim.common.errors import SimError
from sim.compiler import cache, native
from sim.compiler.graph import REAL, WHOLE, NotBranchFree, Value
from sim.compiler.program import Program
from sim.engine.cards import Cards, is_single
from sim.engine.tricks.order import Needs
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import PARAMS_AT, Chooser, LineUp, choose
from sim.engine.tricks.state import PASSING, Deal
from sim.strategies.backends.agreement import CORNERS, disagreement
from sim.strategies.backends.fingerprint import Reading, reading_of
from sim.strategies.backends.python import interpreter, line_of, quote_line
from sim.strategies.strategy import Strategy, code_of, values_of
from sim.strategies.view import View, moment_of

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
    return _Key(player, code if code.built_in else (player.name, reading_of(player).digest))


def _parameters(player: Strategy, deal: Deal) -> dict[str, Value]:
    return {
        name: deal.constant(PARAMS_AT + at, param.low, param.high, WHOLE if param.whole else REAL)
        for at, (name, param) in enumerate(code_of(player).declared.items())
    }


def _trace(player: Strategy, game: Game, phase: int) -> tuple[Program, Needs]:
    """What the strategy computes at this position in the trick, or in the pass."""
    deal = Deal.traced()
    deal.draws = 0
    NotBranchFree.latest.set(None)
    choice = code_of(player).decide(View(deal, game, phase), _parameters(player, deal))
    if caught := NotBranchFree.latest.get():  # Its own `except` must not hide that it branches.
        raise caught
    if not isinstance(choice, Cards):
        raise TypeError("it returns something other than a card")
    deal.discard(Deal.draws)
    program = native.trace(lambda deal: choose(deal, choice), deal)
    rows = {each.data for each in program.instructions if each.op.startswith("row")}
    needs = Needs.NOTHING if is_single(choice) or phase == PASSING else Needs.COUNTING
    for row, need in ((Deal.luck.row, Needs.LUCK), (Deal.voids.row, Needs.VOIDS)):
        needs |= need if row in rows else Needs.NOTHING
    return program, needs


def _on_vectors(player: Strategy, game: Game, passing: bool) -> Speed:
    traces = [_trace(player, game, phase) for phase in ([PASSING] if passing else range(PASSING))]
    needs = functools.reduce(operator.or_, (needs for _, needs in traces))
    kernels = tuple(native.address_of(program, Deal.size) for program, _ in traces)
    return Speed(VECTOR, "it has no branch that differs from deal to deal", kernels, needs)


def _per_deal(player: Strategy, game: Game, passing: bool, obstacle: Exception) -> Speed:
    from sim.strategies.backends.per_deal.kernel import CannotCompile, compile_per_deal

    function, reading = code_of(player).function(passing), reading_of(player)
    if reading.recursive:
        raise SimError(f"Strategy {player.name} calls itself, so it is not compiled. {_USE_PYTHON}")

    def arguments(view: View) -> tuple:
        return tuple(
            code_of(player).arguments(function, _parameters(player, moment_of(view).deal)).values()
        )

    line, is_play = line_of(obstacle, player), function is code_of(player).play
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
def _compiled(key: _Key, game: Game, passing: bool) -> Speed:
    player = key.player
    if code_of(player).built_in:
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
    if not code_of(player).compiled:
        built_in = "it directs rollouts, which run on vectors"
        return dict.fromkeys(
            parts, Speed(PYTHON, built_in if code_of(player).built_in else "compile=False")
        )
    key = _key_of(player)
    return {part: _compiled(key, game, part == "pass") for part in parts}


@functools.lru_cache(maxsize=512)
def _check_agreement(key: _Key, game: Game) -> None:
    """Once for each version of a user's code in each rule set; the cache remembers a success."""
    verdict = cache.key_of("agreed", key.identity, repr(game.rules), cache.ENGINE, cache.KIT)
    if cache.load(verdict) is None:
        # Not the settings at hand: the verdict must hold for all, whichever comes first.
        player, declared = key.player, code_of(key.player).declared.items()
        for end in ("default", "low", "high") if declared else ("default",):
            tried = Strategy(
                player.name, code_of(player), {n: getattr(p, end) for n, p in declared}
            )
            if found := disagreement(_ready(tried, game, False), _ready(tried, game, True), game):
                raise SimError(f"Strategy {player.name} {found}. {CORNERS} {_USE_PYTHON}")
        cache.save(verdict, b"")


def prepare(player: Strategy, game: Game, *, interpret: bool = False) -> Chooser:
    """The strategy as the engine calls it. With `interpret`, a user's runs as Python."""
    code = code_of(player)
    ready = _ready(player, game, interpret and not code.built_in)
    if code.compiled and not code.built_in and not interpret:
        _check_agreement(_key_of(player), game)
    return ready


def line_up(seats: Sequence[Strategy], game: Game, *, interpret: bool = False) -> LineUp:
    """Compiles what is not compiled yet, and refuses a strategy that cannot be."""
    ready = {seat: prepare(seat, game, interpret=interpret) for seat in dict.fromkeys(seats)}
    return tuple(ready[seat] for seat in seats)


def in_python(seats: Iterable[Strategy]) -> bool:
    return not all(code_of(seat).compiled for seat in seats)


def needs_one_thread(seats: Iterable[Strategy]) -> bool:
    """Plain Python gains nothing from threads, and a user's need not be safe on them."""
    return in_python(seat for seat in seats if not code_of(seat).built_in)


def deal_by_deal(seats: Iterable[Strategy], game: Game) -> bool:
    users = (speeds_of(seat, game) for seat in seats if not code_of(seat).built_in)
    return any(speed.name == PER_DEAL for speeds in users for speed in speeds.values())


def _ready(player: Strategy, game: Game, interpret: bool) -> Chooser:
    values = values_of(player, game.rules.game)
    mistakes = values.pop("mistakes")
    if interpret or not code_of(player).compiled:
        kernel = interpreter(player, values, game)
        return Chooser((kernel.value or 0,) * (PASSING + 1), (), mistakes, ~Needs.NOTHING, kernel)
    speeds = speeds_of(player, game).values()
    kernels = tuple(kernel for speed in speeds for kernel in speed.kernels)
    needs = functools.reduce(operator.or_, (speed.needs for speed in speeds))
    return Chooser(kernels, tuple(values.values()), mistakes, needs, speeds)
