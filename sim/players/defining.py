"""`@strategy`, and the names by which users' strategies are known."""

import contextlib
import contextvars
import dataclasses
import re
from collections.abc import Callable, Iterator
from typing import Any, Literal, overload

from numpy.typing import ArrayLike

from sim.common.errors import SimError, fold, shown
from sim.players.built_ins import BUILT_IN_NAMES
from sim.players.careful import pass_carefully
from sim.strategies.backends.fingerprint import version_of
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
            known.contested |= version_of(player) != version_of(known.latest)


@overload
def strategy(play: Choice, /) -> Strategy: ...
@overload
def strategy(
    *, name: str | None = None, passes: Choice | None = None, compile: bool = True
) -> Callable[[Choice], Strategy]: ...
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
    """Turn a function into a `Strategy`. Use it as `@strategy` or as `@strategy(...)`.

    - `play`: a function from a `View` to one legal card. Each argument whose default is a `Param`
      becomes a parameter of the strategy.
    - `name`: the strategy's name. The default is that of the function.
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

    def define(function: Choice) -> Strategy:
        title = str(getattr(function, "__name__", "")) if name is None else name
        declared = declared_by(title or "strategy", function, passes)
        if not isinstance(title, str) or not re.fullmatch(r"\w[\w-]{0,59}", title):
            raise SimError(
                f"{shown(title)} cannot name a strategy. Give name= up to 60 letters, digits, "
                "hyphens and underscores."
            )
        if fold(title) in map(fold, BUILT_IN_NAMES):
            raise SimError(f"{title!r} is a built-in strategy. Give yours another name.")
        for each in filter(None, (function, passes)):
            note_author(each)
        lender = None if passes else "careful"
        code = Code(function, passes or pass_carefully, declared, bool(compile), lender=lender)
        if batch:
            batched = tuple(filter(None, (function, passes)))
            code = dataclasses.replace(code, compiled=False, batched=batched)
        player = Strategy(title, code)
        definitions.get()[title] = Definition(player)
        return player

    return define if play is None else define(play)
