"""A strategy: a name, a way to play and to pass, and declared parameters."""

import contextlib
import contextvars
import dataclasses
import inspect
import math
import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, overload

from sim.engine.cards import Cards
from sim.engine.lanes.plain import plain
from sim.errors import SimError, fold, match_name, shown
from sim.inputs import real_number, whole_number
from sim.strategies.ownership import note_author
from sim.strategies.view import View

Choice = Callable[..., Cards]
Values = Mapping[str, int | float]
LARGEST_PARAM = 10**9
BUILT_IN_NAMES = ("random", "lowest", "highest", "careful", "expert", "search")


@dataclasses.dataclass(frozen=True)
class Param:
    """A parameter that users and the tuner may set. It is whole unless a number here is a float."""

    default: Any
    low: Any
    high: Any
    help: str = ""

    def __post_init__(self) -> None:
        given = (self.default, self.low, self.high)
        numeric = all(isinstance(n, numbers.Real) and math.isfinite(n) for n in given)
        if (
            not numeric
            or not -LARGEST_PARAM <= self.low <= self.default <= self.high <= LARGEST_PARAM
        ):
            raise SimError(
                f"Param{shown(given)} needs a default, a lowest and a highest value, in that "
                f"order, with the default in the range and the range within ±{LARGEST_PARAM:,}."
            )
        kind = int if all(isinstance(n, numbers.Integral) for n in given) else float
        for name, number in zip(("default", "low", "high"), given, strict=True):
            object.__setattr__(self, name, kind(number))

    @property
    def whole(self) -> bool:
        """Whether it takes whole numbers only."""
        return isinstance(self.default, int)


MISTAKES = Param(0.0, 0.0, 1.0, "share of its choices that are made at random instead")


def _arguments(function: Choice) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())[1:]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Strategy:
    """What `@strategy` returns. Seat it, vary it with `with_params`, or call it on a view."""

    name: str
    _play: Choice
    _passes: Choice | None
    _declared: Mapping[str, Param]
    _compile: bool = True
    _settings: Values = dataclasses.field(default_factory=dict)
    _file: str | None = None  # As typed, for a strategy that was named by its file.
    _version: int | None = None  # Built-in strategies have one; others have a source hash.
    _by_game: Mapping[str, Values] = dataclasses.field(default_factory=dict)

    @property
    def params(self) -> dict[str, Param]:
        """The declared parameters, and `mistakes`, which every strategy has."""
        return {**self._declared, "mistakes": MISTAKES}

    def with_params(self, /, **settings: object) -> "Strategy":
        """The same strategy with these parameters set."""
        chosen = dict(self._settings)
        for typed, value in settings.items():
            name = match_name(typed, self.params, f"parameter of {self.name}")
            param, label = self.params[name], f"{self.name}'s {name}"
            read: Any = whole_number if param.whole else real_number
            chosen[name] = read(value, label, param.low, param.high)
        return dataclasses.replace(
            self, _settings={n: chosen[n] for n in self.params if n in chosen}
        )

    def __str__(self) -> str:
        """The text that names this strategy and its settings in any function or command."""
        settings = ",".join(f"{name}={value!r}" for name, value in self._settings.items())
        text = ":".join(part for part in (self._file, self.name, settings) if part)
        return text if self._version or self._file else Naming(text, self)

    def __repr__(self) -> str:
        return f"<Strategy {self}>"

    def __deepcopy__(self, _: object = None) -> "Strategy":
        return dataclasses.replace(self)

    __copy__ = __deepcopy__

    def __call__(self, view: View) -> Cards:
        """Its choice, mistakes aside. This is how one strategy builds on another."""
        values = values_of(self, view._game.rules.game)
        return decide(self, view, {name: plain(value) for name, value in values.items()})


class Naming(str):
    """A strategy's text in a result. It means that strategy, whatever takes its name later."""

    player: Strategy

    def __new__(cls, text: str, player: Strategy) -> Self:
        naming = super().__new__(cls, text)
        naming.player = player
        return naming

    def __str__(self) -> str:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, ("".join(self),)


@dataclasses.dataclass
class Definition:
    latest: Strategy
    contested: bool = False  # Another of this name, which it did not replace, is in use too.


# Users' strategies by name. Those of a strategy file are known only while it is run.
defined: dict[str, Definition] = {}
definitions = contextvars.ContextVar("definitions", default=defined)


@contextlib.contextmanager
def definitions_apart() -> Iterator[None]:
    before = definitions.set(dict(definitions.get()))
    try:
        yield
    finally:
        definitions.reset(before)


def command_text(player: Strategy) -> str:
    """Its text for a new process, which knows a user's strategy only by its file."""
    if player._version or player._file:
        return str(player)
    file = player._play.__code__.co_filename
    return f"{file if file.endswith('.py') and Path(file).is_file() else 'FILE.py'}:{player}"


def values_of(player: Strategy, game: str) -> dict[str, int | float]:
    """The value of every parameter in this game."""
    defaults = {name: param.default for name, param in player.params.items()}
    return defaults | dict(player._by_game.get(game, {})) | dict(player._settings)


def function_of(player: Strategy, passing: bool) -> Choice:
    """The function that makes this kind of choice. Without a pass of its own, it is `careful`'s."""
    if not passing:
        return player._play
    if player._passes is not None:
        return player._passes
    from sim.strategies.careful import pass_carefully

    return pass_carefully


def arguments_for(player: Strategy, function: Choice, values: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments after the view that `function` takes."""
    arguments = _arguments(function)
    if any(argument.kind == argument.VAR_KEYWORD for argument in arguments):
        return {name: values[name] for name in player._declared}
    own = player._declared if function in (player._play, player._passes) else {}
    unset = {
        a.name: a.default.default if isinstance(a.default, Param) else a.default for a in arguments
    }
    return {name: values[name] if name in own else plain(unset[name]) for name in unset}


def decide(player: Strategy, view: View, values: Mapping[str, Any]) -> Cards:
    """Call the strategy's own code."""
    function = function_of(player, bool(view.passing))
    return function(view, **arguments_for(player, function, values))


def declared_by(name: str, *functions: Choice | None) -> dict[str, Param]:
    """The parameters that these functions declare, once their signatures are checked."""
    given = [function for function in functions if function is not None]
    for function in given:
        if not inspect.isfunction(function) or not function.__code__.co_argcount:
            raise SimError(f"{name}: {shown(function)} must be a function that takes a view.")
    arguments = [argument for function in given for argument in _arguments(function)]
    declared: dict[str, Param] = {}
    for argument in arguments:
        if isinstance(argument.default, Param):
            if fold(argument.name) == "mistakes":
                raise SimError(f"{name}: every strategy has `mistakes`; choose another name.")
            if declared.setdefault(argument.name, argument.default) != argument.default:
                raise SimError(f"{name}: {argument.name} is declared twice, in different ways.")
    for argument in arguments:
        if argument.default is argument.empty and argument.name not in declared:
            raise SimError(
                f"{name}: the argument {argument.name} has no value. Declare it, as in "
                f'{argument.name}=Param(3, 0, 13, "what it means").'
            )
    return declared


@overload
def strategy(play: Choice, /) -> Strategy: ...
@overload
def strategy(
    *, name: str | None = None, passes: Choice | None = None, compile: bool = True
) -> Callable[[Choice], Strategy]: ...
def strategy(
    play: Choice | None = None,
    /,
    *,
    name: str | None = None,
    passes: Choice | None = None,
    compile: bool = True,
) -> Strategy | Callable[[Choice], Strategy]:
    """Turn a function from a `View` to one legal card into a strategy.

    Arguments whose default is a `Param` become its parameters. `passes` is a function from a view
    to one or more cards to pass, and is called until the pass is complete; without it, the
    strategy passes as `careful` does. `compile=False` runs any Python, slowly.
    """

    def define(function: Choice) -> Strategy:
        title = str(getattr(function, "__name__", "")) if name is None else name
        declared = declared_by(title or "strategy", function, passes)
        if not isinstance(title, str) or not re.fullmatch(r"\w[\w-]{0,59}", title):
            raise SimError(
                f"{shown(title)} cannot name a strategy. Give name= up to 60 letters, digits, "
                "hyphens and underscores."
            )
        if fold(title) in BUILT_IN_NAMES:
            raise SimError(f"{title!r} is a built-in strategy. Give yours another name.")
        for each in filter(None, (function, passes)):
            note_author(each)
        player = Strategy(title, function, passes, declared, bool(compile))
        definitions.get()[title] = Definition(player)
        return player

    return define if play is None else define(play)


def built_in(name: str, version: int, play: Choice, passes: Choice, **fields: Any) -> Strategy:
    """One of ours. Raise `version` whenever its choices change.

    With many parameters, give them as `_declared`, and take them as `**params`.
    """
    declared = fields.pop("_declared", None) or declared_by(name, play, passes)
    return Strategy(name, play, passes, declared, _version=version, **fields)
