"""`learned` and `learned-search`, and the same two for any trained net."""

import functools
import warnings
from collections.abc import Callable
from importlib.resources import as_file
from typing import Any

from sim.common.errors import SimError
from sim.common.files import own_file
from sim.common.text import command_line, in_letters
from sim.compiler import cache
from sim.compiler.routines import Routine
from sim.engine.cards import Cards
from sim.engine.tricks.scoring import Game
from sim.games.in_words import changed_options, rules_text
from sim.games.rules import TrickRules
from sim.players.learned.choosing import choice_of, header_of
from sim.players.learned.guiding import DOUBT, SLIP, WORLDS, guided_search
from sim.players.learned.house import HOUSES, has_specialist, knows
from sim.players.learned.net import Net
from sim.players.learned.net_file import read_net
from sim.strategies.strategy import Choice, Code, Strategy, code_of, declared_by
from sim.strategies.view import View, moment_of

WEIGHTS = own_file("players/learned/weights")
_VERSION, _SEARCH_VERSION = 2, 2
_HINT = "No player was named, so learned plays. expert is weaker, but several times as fast."
_memory: dict[str, object] = {}  # Compiled code may call a routine for as long as it lives.


def _rule_options(rules: TrickRules) -> list[str]:
    words = (("--rule", f"{name}={text}") for name, text in changed_options(rules).items())
    return [word for pair in words for word in pair]


def _remedy(rules: TrickRules) -> str:
    """Without `--out`, which could name the very file that the user has."""
    words = ["queensim", "train", rules.game, *_rule_options(rules), "--start", "learned"]
    return f"seat the file from\n  {command_line(words)}"


@functools.cache
def _routine(net: Net, game: Game) -> Routine:
    routine = Routine(f"net_{cache.key_of(net.digest, repr(game.rules))}")
    header, memory = header_of(net.layers, game)
    if _memory.setdefault(routine.name, memory) is memory:
        routine.fill(header)
    return routine


@functools.cache
def _checked_routine(net: Net, game: Game, name: str) -> Routine:
    """The net, ready for this game. It objects here, once, to a game that it does not know."""
    rules = game.rules
    if rules.players != net.rules.players:
        seats, asked = in_letters(net.rules.players), in_letters(rules.players)
        raise SimError(
            f"{name} plays at a table of {seats}, not {asked}. Instead, {_remedy(rules)}"
        )
    if not knows(net, rules):
        own = command_line([net.rules.game, *_rule_options(net.rules)])
        warnings.warn(
            f"{name} was trained for {_task(net)}, and may play badly in {rules_text(rules)}. Its "
            f"own game is: {own}. For a player of these rules, {_remedy(rules)}",
            stacklevel=2,
        )
    return _routine(net, game)


def _task(net: Net) -> str:
    return rules_text(net.rules) + " and common house rules" * net.house


@functools.cache
def _read_shipped(name: str) -> Net:
    with as_file(WEIGHTS / f"{name}.npz") as path:
        return read_net(path)


@functools.lru_cache(maxsize=256)
def _shipped(game: Game) -> Net:
    rules = game.rules
    house = f"house/{HOUSES[rules.game].name}-{rules.players}"
    return _read_shipped(rules.game if has_specialist(rules) else house)


def _shipped_routine(game: Game) -> Routine:
    return _checked_routine(_shipped(game), game, "learned")


def _unchecked_routine(game: Game) -> Routine:
    return _routine(_shipped(game), game)


def play_learned(view: View) -> Cards:
    """Plays what a small net, trained by playing itself, thinks best. The default player."""
    game = moment_of(view).game
    return choice_of(_shipped_routine(game), view, whole_pass=_shipped(game).whole_pass)


def _play_unnamed(view: View) -> Cards:
    game = moment_of(view).game
    return choice_of(_unchecked_routine(game), view, whole_pass=_shipped(game).whole_pass)


def search_learned(view: View, worlds: Any = WORLDS, doubt: Any = DOUBT, slip: Any = SLIP) -> Cards:
    """Plays the net's best few choices out with learned, in many deals of the unseen cards."""
    game = moment_of(view).game
    net, routine = _shipped(game), _shipped_routine(game)
    return guided_search(view, learned, net, routine, worlds, doubt, slip)


def _strategy(
    name: str,
    version: int | str,
    play: Choice,
    check: Callable[[Game], Routine],
    **more: Any,
) -> Strategy:
    code = Code(play, play, declared_by(name, play), version=version, check=check, **more)
    return Strategy(name, code)


learned = _strategy("learned", _VERSION, play_learned, _shipped_routine)
# As the default it needs no warning: under rules that it has not met, it has won a trial.
unnamed_learned = _strategy("learned", _VERSION, _play_unnamed, _unchecked_routine, hint=_HINT)
learned_search = _strategy(
    "learned-search", _SEARCH_VERSION, search_learned, _shipped_routine, compiled=False
)


@functools.lru_cache(maxsize=64)
def players_of(net: Net, label: str = "") -> tuple[Strategy, Strategy]:
    """A trained net as a strategy, and as the guide of a search. Messages call it `label`."""
    name, version = f"net-{net.digest[:6]}", f"net {net.digest}"

    def ready(game: Game) -> Routine:
        return _checked_routine(net, game, label or name)

    def play(view: View) -> Cards:
        return choice_of(ready(moment_of(view).game), view, whole_pass=net.whole_pass)

    def search(view: View, worlds: Any = WORLDS, doubt: Any = DOUBT, slip: Any = SLIP) -> Cards:
        guide, routine = players_of(net, label)[0], ready(moment_of(view).game)
        return guided_search(view, guide, net, routine, worlds, doubt, slip)

    play.__doc__ = f"A net that was trained for {_task(net)}."
    search.__doc__ = f"{play.__doc__} It guides a search."
    vars(play)["net"] = vars(search)["net"] = net
    of_search = f"{version}, search {_SEARCH_VERSION}"
    searching = _strategy(f"{name}-search", of_search, search, ready, compiled=False)
    return _strategy(name, version, play, ready), searching


def net_of(player: Strategy, game: Game) -> Net | None:
    """The net that a strategy plays by in this game, if it is one of those above."""
    code = code_of(player)
    if code.play in (play_learned, _play_unnamed, search_learned):
        return _shipped(game)
    return vars(code.play)["net"] if code.trained else None
