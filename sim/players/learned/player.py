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
from sim.games.cards import USUAL
from sim.games.in_words import changed_options, rules_text
from sim.games.rules import MATCH_OPTIONS, TrickRules
from sim.players.learned.choosing import choice_of, header_of
from sim.players.learned.guiding import DOUBT, SLIP, WORLDS, guided_search
from sim.players.learned.net import Net
from sim.players.learned.net_file import read_net
from sim.strategies.strategy import Choice, Code, Strategy, code_of, declared_by
from sim.strategies.view import View, moment_of

WEIGHTS = own_file("players/learned/weights")
_VERSION, _SEARCH_VERSION = 1, 2
_memory: dict[str, object] = {}  # Compiled code may call a routine for as long as it lives.


def knows(trained: TrickRules, rules: TrickRules) -> bool:
    """Whether every deal under these rules is one that it could have met in training."""
    ignored = {*MATCH_OPTIONS, "game", "passing", "direction"}
    passes = [{*map(each.pass_offset, each.passing)} for each in (rules, trained)]
    same = trained.model_dump(exclude=ignored) == rules.model_dump(exclude=ignored)
    return same and passes[0] <= passes[1]


def _rule_options(rules: TrickRules) -> list[str]:
    words = (("--rule", f"{name}={text}") for name, text in changed_options(rules).items())
    return [word for pair in words for word in pair]


def _train_command(rules: TrickRules) -> str:
    """Without `--out`, which could name the very file that the user has."""
    start = ["--start", "learned"] if rules.players == USUAL.seats else []
    return command_line(["queensim", "train", rules.game, *_rule_options(rules), *start])


@functools.cache
def _routine(net: Net, game: Game, name: str) -> Routine:
    """The net, ready for this game. It objects here, once, to a game that it does not know."""
    rules, remedy = game.rules, f"seat the file from\n  {_train_command(game.rules)}"
    if rules.players != net.rules.players:
        seats, asked = in_letters(net.rules.players), in_letters(rules.players)
        raise SimError(f"{name} plays at a table of {seats}, not {asked}. Instead, {remedy}")
    if not knows(net.rules, rules):
        own = command_line([net.rules.game, *_rule_options(net.rules)])
        warnings.warn(
            f"{name} was trained for {rules_text(net.rules)}, and may play badly in "
            f"{rules_text(rules)}. Its own game is: {own}. For a player of these rules, {remedy}",
            stacklevel=2,
        )
    routine = Routine(f"net_{cache.key_of(net.digest, repr(rules))}")
    header, memory = header_of(net.layers, game, whole_pass=net.whole_pass)
    if _memory.setdefault(routine.name, memory) is memory:
        routine.fill(header)
    return routine


@functools.cache
def _shipped(game: str) -> Net:
    with as_file(WEIGHTS / f"{game}.npz") as path:
        return read_net(path)


def _shipped_routine(game: Game) -> Routine:
    return _routine(_shipped(game.rules.game), game, "learned")


def play_learned(view: View) -> Cards:
    """Plays what a small net, trained by playing itself, thinks best. For four seats."""
    return choice_of(_shipped_routine(moment_of(view).game), view)


def search_learned(view: View, worlds: Any = WORLDS, doubt: Any = DOUBT, slip: Any = SLIP) -> Cards:
    """Plays the net's best few choices out with learned, in many deals of the unseen cards."""
    game = moment_of(view).game
    net, routine = _shipped(game.rules.game), _shipped_routine(game)
    return guided_search(view, learned, net, routine, worlds, doubt, slip)


def _strategy(
    name: str,
    version: int | str,
    play: Choice,
    check: Callable[[Game], Routine],
    *,
    compiled: bool = True,
) -> Strategy:
    return Strategy(name, Code(play, play, declared_by(name, play), compiled, version, check=check))


learned = _strategy("learned", _VERSION, play_learned, _shipped_routine)
learned_search = _strategy(
    "learned-search", _SEARCH_VERSION, search_learned, _shipped_routine, compiled=False
)


@functools.lru_cache(maxsize=64)
def players_of(net: Net, label: str = "") -> tuple[Strategy, Strategy]:
    """A trained net as a strategy, and as the guide of a search. Messages call it `label`."""
    name, version = f"net-{net.digest[:6]}", f"net {net.digest}"

    def ready(game: Game) -> Routine:
        return _routine(net, game, label or name)

    def play(view: View) -> Cards:
        return choice_of(ready(moment_of(view).game), view)

    def search(view: View, worlds: Any = WORLDS, doubt: Any = DOUBT, slip: Any = SLIP) -> Cards:
        guide, routine = players_of(net, label)[0], ready(moment_of(view).game)
        return guided_search(view, guide, net, routine, worlds, doubt, slip)

    play.__doc__ = f"A net that was trained for {rules_text(net.rules)}."
    search.__doc__ = f"{play.__doc__} It guides a search."
    vars(play)["net"] = vars(search)["net"] = net
    of_search = f"{version}, search {_SEARCH_VERSION}"
    searching = _strategy(f"{name}-search", of_search, search, ready, compiled=False)
    return _strategy(name, version, play, ready), searching


def net_of(player: Strategy, game: Game) -> Net | None:
    """The net that a strategy plays by in this game, if it is one of those above."""
    code = code_of(player)
    if code.play in (play_learned, search_learned):
        return _shipped(game.rules.game)
    return vars(code.play)["net"] if code.trained else None
