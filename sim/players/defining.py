"""`@strategy`, and the names by which users' strategies are known."""

import contextlib
import contextvars
import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from types import MethodType
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from sim.common.errors import SimError, fold, shown
from sim.players.built_ins import BUILT_IN_NAMES
from sim.players.careful import pass_carefully
from sim.strategies.backends.fingerprint import fingerprint_of
from sim.strategies.ownership import note_author
from sim.strategies.strategy import Choice, Code, Strategy, code_of, declared_by

BatchChoice = Callable[..., ArrayLike]


@dataclasses.dataclass
class Definition:
    latest: Strategy
    contested: bool = False  # Another of this name, which it did not replace, is in use too.


# Users' strategies by name. Those of a strategy file are known only while it is run.
definitions = contextvars.ContextVar[dict[str, Definition]]("definitions", default={})  # noqa: B039


@contextlib.contextmanager
def definitions_apart() -> Iterator[None]:
    before = definitions.set(dict(definitions.get()))
    try:
        yield
    finally:
        definitions.reset(before)


def note_use(player: Strategy) -> None:
    """An edit replaces a strategy. One from the same factory, or another module, stands by it."""
    ours = code_of(player)
    if not (ours.file or ours.built_in) and (known := definitions.get().get(player.name)):
        theirs = code_of(known.latest)
        beside = ours.play.__code__ is theirs.play.__code__
        beside |= ours.play.__module__ != theirs.play.__module__
        if beside and ours.own_functions != theirs.own_functions:
            one, other = fingerprint_of(player), fingerprint_of(known.latest)
            known.contested |= one.digest != other.digest or not one.whole


def _method(kind: type, name: str) -> Choice:
    """Bound to the class, for want of an instance. A static method needs none."""
    found = getattr(kind, name)
    plain = inspect.isfunction(inspect.getattr_static(kind, name))
    return MethodType(found, kind) if plain else found


def _methods_of(kind: type, passes: Choice | None) -> tuple[Choice, Choice | None]:
    if not hasattr(kind, "play"):
        raise SimError(f"The class {kind.__name__} needs a method play(self, view).")
    if getattr(kind, "passes", None) is None:
        return _method(kind, "play"), passes
    if passes:
        raise SimError(f"{kind.__name__} has a method passes, so it cannot take passes= too.")
    return _method(kind, "play"), _method(kind, "passes")


def _name_of(given: object) -> str:
    """A bound method that is just called `play` goes by its object's class."""
    if isinstance(given, MethodType) and given.__name__ == "play":
        return type(given.__self__).__name__
    return str(getattr(given, "__name__", ""))


def _check_copies(title: str, owner: object) -> None:
    try:
        copy.deepcopy(owner)
    except Exception as error:  # Objects refuse in ways of their own.
        raise SimError(
            f"{title}: each seat needs a copy of its object, which cannot be made: "
            f"{str(error).rstrip('.')}. Give the class itself, or keep that part in a global."
        ) from None


@overload
def strategy(play: Callable[..., Any], /) -> Strategy: ...
@overload
def strategy(
    *, name: str | None = None, passes: Choice | None = None, compile: bool = True
) -> Callable[[Callable[..., Any]], Strategy]: ...
@overload
def strategy(
    *, name: str | None = None, passes: BatchChoice | None = None, batch: Literal[True]
) -> Callable[[BatchChoice], Strategy]: ...
def strategy(
    play: Choice | None = None,
    /,
    *,
    name: str | None = None,
    passes: Callable[..., Any] | None = None,
    compile: bool = True,
    batch: bool = False,
) -> Strategy | Callable[[Callable[..., Any]], Strategy]:
    """Turn a function or a class into a `Strategy`. Use it as `@strategy` or as `@strategy(...)`.

    - `play`: a function from a `View` to one legal card. Each argument whose default is a `Param`
      becomes a parameter of the strategy. It may also be a class with the method `play`, and
      perhaps `passes`, whose `__init__` declares the parameters. Each seat then gets a new
      instance for each deal, as it gets a copy of a bound method's object.
    - `name`: the strategy's name. The default is that of the function or the class.
    - `passes`: a function from a view to one or more cards to pass. It is called until the pass is
      complete. Without it, the strategy passes as `careful` does.
    - `compile`: if false, the functions may use any Python, and run slowly.
    - `batch`: if true, both functions get many views as arrays, and return a card's number for each
      row. They may use any Python; see `docs/guides/bots.md`.

    >>> @strategy
    ... def timid(view):
    ...     return lowest(view.legal)
    >>> len(sim.simulate("hearts", 10, seats=timid, seed=1))
    10
    """

    def define(given: Choice) -> Strategy:
        title = _name_of(given) if name is None else name
        function, own = _methods_of(given, passes) if isinstance(given, type) else (given, passes)
        declared = declared_by(title or "strategy", function, own)
        if not isinstance(title, str) or not re.fullmatch(r"\w[\w-]{0,59}", title):
            raise SimError(
                f"{shown(title)} cannot name a strategy. Give name= up to 60 letters, digits, "
                "hyphens and underscores."
            )
        if fold(title) in map(fold, BUILT_IN_NAMES):
            raise SimError(f"{title!r} is a built-in strategy. Give yours another name.")
        for each in filter(None, (given, function, own)):
            note_author(each)
        lender = None if own else "careful"
        code = Code(function, own or pass_carefully, declared, bool(compile), lender=lender)
        if code.owners and batch:
            raise SimError(f"{title}: a batch strategy has no state, so it must be a function.")
        for owner in code.owners:
            _check_copies(title, owner)
            code = dataclasses.replace(code, compiled=False)
        if batch:
            batched = tuple(filter(None, (function, own)))
            code = dataclasses.replace(code, compiled=False, batched=batched)
        player = Strategy(title, code)
        definitions.get()[title] = Definition(player)
        return player

    return define if play is None else define(play)
