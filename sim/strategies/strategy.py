"""A strategy: a name, a way to play and to pass, and declared parameters."""

import dataclasses
import functools
import inspect
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import MethodType
from typing import TYPE_CHECKING, Any, Self, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from sim.common.errors import SimError, fold, match_name, shown
from sim.common.inputs import real_number, whole_number
from sim.compiler.plain import Number, Real, Truth, plain
from sim.compiler.record import Array
from sim.engine.cards import Cards, as_cards, none, prefer
from sim.engine.tricks.scoring import Game
from sim.strategies.arrays import read_card_numbers
from sim.strategies.batch_view import Views, choice_in_one_deal, game_in, narrowed
from sim.strategies.branching import joined
from sim.strategies.instances import Bot
from sim.strategies.view import View, moment_of

Choice = Callable[..., Cards]
Values = Mapping[str, int | float]
LARGEST_PARAM = 10**9
_PYTHONS: dict[type, Callable[[Any], object]] = {Number: int, Real: float, Truth: bool}


@dataclasses.dataclass(frozen=True)
class Param:
    """A parameter of a strategy, which users, `sim.sweep` and `sim.tune` may set.

    - `default`: its value unless another is set.
    - `low`, `high`: its range. It takes whole numbers, unless one of the three numbers is a float.
    - `help`: what it means, for `queensim strategies`.

    >>> @strategy
    ... def bold(view, until=Param(3, 0, 13, "the last trick on which to play high")):
    ...     return highest(view.legal) if view.trick_number <= until else lowest(view.legal)
    >>> bold.with_params(until=5)
    <Strategy bold:until=5>
    """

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


def _initializer(function: Choice) -> Choice | None:
    """For a method of a class bot, the `__init__` that may declare parameters too."""
    owner = getattr(function, "__self__", None)
    found = getattr(owner, "__init__", None) if isinstance(owner, type) else None
    return found if inspect.isfunction(found) else None


def _plays_any(_: Game) -> None:
    pass


@dataclasses.dataclass(frozen=True, eq=False)
class Code:
    """What a strategy is apart from its name and settings, for our own use.

    The functions of a bot with state are methods, bound to its class or to the object to copy.
    """

    play: Choice
    passes: Choice
    declared: Mapping[str, Param]
    compiled: bool = True
    version: int | str | None = None  # A built-in's number or a net's hash; else the source counts.
    by_game: Mapping[str, Values] = dataclasses.field(default_factory=dict)  # Other defaults.
    lender: str | None = None  # The player whose pass this is, if it has none of its own.
    file: str | None = None  # As typed, for a strategy that was named by its file.
    batched: tuple[Choice, ...] = ()  # Those of its functions that take arrays.
    check: Callable[[Game], object] = _plays_any  # Raises or warns if it does not suit a game.
    hint: str | None = None  # What to tell a user whose run with it will be long.

    @property
    def built_in(self) -> bool:
        """Whether the code is ours."""
        return self.version is not None

    @property
    def is_net(self) -> bool:
        """Only a net has rules of its own, against which to check a game."""
        return self.check is not _plays_any

    @property
    def trained(self) -> bool:
        """Whether it is our code with a user's net."""
        return isinstance(self.version, str)

    @property
    def own_functions(self) -> tuple[Choice, Choice | None]:
        return self.play, None if self.lender else self.passes

    @property
    def owners(self) -> tuple[object, ...]:
        """The class or the object behind each of its methods."""
        return tuple(each.__self__ for each in self.own_functions if isinstance(each, MethodType))

    def function(self, passing: bool) -> Choice:
        return self.passes if passing else self.play

    def arguments(self, function: Choice, values: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments after the view that one of its functions takes."""
        arguments = _arguments(function)
        if any(argument.kind == argument.VAR_KEYWORD for argument in arguments):
            return {name: values[name] for name in self.declared}
        own = {} if self.lender and function is self.passes else self.declared
        unset = {
            a.name: a.default.default if isinstance(a.default, Param) else a.default
            for a in arguments
        }
        return {name: values[name] if name in own else plain(unset[name]) for name in unset}

    def decide(self, view: View, values: Mapping[str, Any]) -> Cards:
        function = self.function(bool(view.passing))
        return self.ready(function, values)(view)

    def ready(self, function: Choice, values: Values) -> Callable[[View], Cards]:
        """One of its functions, to be called with nothing but a view of one deal."""
        if function in self.batched:
            return functools.partial(choice_in_one_deal, self.with_arguments(function, values))
        if not isinstance(function, MethodType):
            return functools.partial(function, **self.arguments(function, values))
        owner, initializer = function.__self__, _initializer(function)
        play, passes = (
            functools.partial(each.__func__, **self.arguments(each, values))
            if isinstance(each, MethodType) and each.__self__ is owner
            else None
            for each in (self.play, self.passes)
        )
        settings = self.arguments(initializer, values) if initializer else {}
        key = id(owner), *(values[name] for name in self.declared)
        return Bot(owner, settings, play, passes, key).choose

    def with_arguments(self, function: Choice, values: Values) -> Callable[[Views], ArrayLike]:
        """A batch function. It gets Python's own numbers, which NumPy and PyTorch know."""
        given = self.arguments(function, values).items()
        bare = {name: _PYTHONS.get(type(value), lambda same: same)(value) for name, value in given}
        return functools.partial(cast(Callable[..., ArrayLike], function), **bare)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Strategy:
    """A player, as `@strategy` and `named` return it. You do not make one yourself.

    You can seat it, or vary it with `with_params`. Another strategy can ask for its choice, as in
    `other(view)`, or for its choice among some of the legal cards, as in `other(view,
    among=~SPADES)`.

    >>> named("careful").with_params(mistakes=0.1)
    <Strategy careful:mistakes=0.1>
    """

    name: str
    _code: Code
    _settings: Values = dataclasses.field(default_factory=dict)

    @property
    def params(self) -> dict[str, Param]:
        """The declared parameters, and `mistakes`, which every strategy has."""
        return {**self._code.declared, "mistakes": MISTAKES}

    def with_params(self, /, **settings: object) -> "Strategy":
        """The same strategy with these parameters set."""
        chosen = dict(self._settings)
        for typed, value in settings.items():
            name = match_name(typed, self.params, f"parameter of {self.name}")
            param, label = self.params[name], f"{self.name}'s {name}"
            read = whole_number if param.whole else real_number
            chosen[name] = read(value, label, param.low, param.high)
        return dataclasses.replace(
            self, _settings={n: chosen[n] for n in self.params if n in chosen}
        )

    def __str__(self) -> str:
        """The text that names this strategy and its settings in any function or command."""
        code, name = self._code, self.name
        settings = ",".join(f"{key}={value!r}" for key, value in self._settings.items())
        if code.trained and code.file:
            name = "" if code.compiled else "search"
        text = ":".join(part for part in (code.file, name, settings) if part)
        return text if code.file or (code.built_in and not code.trained) else Naming(text, self)

    def __repr__(self) -> str:
        return f"<Strategy {self}>"

    def __deepcopy__(self, _: object = None) -> "Strategy":
        return dataclasses.replace(self)

    __copy__ = __deepcopy__

    def __mro_entries__(self, _: object) -> tuple[type]:
        """A class bot's name now means its strategy, but may still be a base class."""
        if (found := _class_of(self)) is None:
            raise TypeError(f"{self.name} is no class, so it cannot be a base class")
        return (found,)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Its methods may still read the class's constants by that name."""
            found = None if name.startswith("__") else _class_of(self)
            return getattr(found, name) if found else object.__getattribute__(self, name)

    @overload
    def __call__(self, view: View, among: Cards | None = None) -> Cards: ...
    @overload
    def __call__(self, view: Views, among: ArrayLike | None = None) -> Array: ...
    def __call__(self, view: View | Views, among: Any = None) -> Cards | Array:
        """Its choice, mistakes aside. This is how one strategy builds on another.

        With `among`, it chooses as if only those cards were legal, unless none of them is.
        """
        if isinstance(view, Views):
            return _choices(self, view, among)
        return joined(choice_of, self, view, among)


def _class_of(player: Strategy) -> type | None:
    owners = player._code.owners if "_code" in vars(player) else ()  # It may be half unpickled.
    return next((each for each in owners if isinstance(each, type)), None)


def choice_of(player: Strategy, view: View, among: Cards | None = None) -> Cards:
    values = values_of(player, moment_of(view).game.rules.game)
    values = {name: plain(value) for name, value in values.items()}
    if among is None and not code_of(player).is_net:  # A net must see that it is only asked.
        return code_of(player).decide(view, values)
    allowed = view.legal if among is None else prefer(view.legal, among)
    choice = as_cards(code_of(player).decide(View(*moment_of(view), allowed), values))
    if none(choice & allowed):
        raise ValueError(f"{player.name} chose none of the cards that it was asked to choose among")
    return choice & allowed


ASKING = choice_of, Code.decide  # They lead to a user's function, so they are interpreted with it.


def _choices(player: Strategy, views: Views, among: ArrayLike | None) -> Array:
    code, passing = code_of(player), bool(views.passing[0])
    if code.function(passing) not in code.batched:
        part = "pass" if passing else "play"
        raise SimError(f"a batch function can ask only another, and {player.name}'s {part} is none")
    ask = code.with_arguments(code.function(passing), values_of(player, game_in(views).rules.game))
    fewer = views if among is None else narrowed(views, among)
    chosen = read_card_numbers(ask(fewer), len(views))
    if among is not None and not fewer.legal[np.arange(len(views)), chosen].all():
        raise ValueError(f"{player.name} chose none of the cards that it was asked to choose among")
    return chosen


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


def code_of(player: Strategy) -> Code:
    return player._code


def hint_of(players: Iterable[Strategy]) -> str | None:
    return next(filter(None, (player._code.hint for player in players)), None)


def settings_of(player: Strategy) -> Values:
    """The parameters that have been set."""
    return player._settings


def from_file(player: Strategy, file: str) -> Strategy:
    """The same strategy, named by its file."""
    return dataclasses.replace(player, _code=dataclasses.replace(code_of(player), file=file))


def lacks_a_file(player: Strategy) -> bool:
    """Whether it is a user's code that a new process cannot find, such as a notebook's."""
    code = code_of(player)
    file = code.play.__code__.co_filename
    return not (code.built_in or code.file or (file.endswith(".py") and Path(file).is_file()))


def command_text(player: Strategy) -> str:
    """Its text for a new process, which knows a user's strategy only by its file."""
    code = code_of(player)
    if code.trained and not code.file:
        return str(from_file(player, "FILE.npz"))
    if code.built_in or code.file:
        return str(player)
    file = "FILE.py" if lacks_a_file(player) else code.play.__code__.co_filename
    return f"{file}:{player}"


def values_of(player: Strategy, game: str) -> dict[str, int | float]:
    """The value of every parameter in this game."""
    defaults = {name: param.default for name, param in player.params.items()}
    return {**defaults, **code_of(player).by_game.get(game, {}), **settings_of(player)}


def declared_by(name: str, *functions: Choice | None) -> dict[str, Param]:
    """The parameters that these functions declare, once their signatures are checked."""
    given = [function for function in functions if function is not None]
    for function in given:
        bound = isinstance(function, MethodType)
        code = getattr(function, "__func__", function)
        if not inspect.isfunction(code) or code.__code__.co_argcount <= bound:
            wanted = "a method that takes self and" if bound else "a function that takes"
            raise SimError(f"{name}: {shown(code)} must be {wanted} a view.")
    given += filter(None, map(_initializer, tuple(given)))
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


def built_in(
    name: str, version: int, play: Choice, passes: Choice, *, compiled: bool = True
) -> Strategy:
    """One of ours. Raise `version` whenever its choices change."""
    return Strategy(name, Code(play, passes, declared_by(name, play, passes), compiled, version))
