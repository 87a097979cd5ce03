"""A sweep's grid, as people type it."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from sim.common.errors import SimError, fold, match_name, shown
from sim.games.options import card_or_suit
from sim.games.pile import drawing_card
from sim.games.rules import Rules
from sim.strategies.strategy import Strategy

MOST_POINTS = 1000
_NUMBER = r"\s*([+-]?\d{1,10}(?:\.\d{1,10})?)\s*"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")


class Grid(NamedTuple):
    kind: str  # "params" or "rules".
    names: list[str]
    points: list[dict[str, Any]]


def _too_large() -> SimError:
    return SimError(f"The grid has over {MOST_POINTS:,} points. Take larger steps, or use tune.")


def _expanded(word: str) -> list[str]:
    """A value, or those of FIRST..LAST or FIRST..LAST:STEP."""
    found = _RANGE.fullmatch(word.replace("−", "-"))
    if not found:
        return [word.strip()]
    first, last, step = (Decimal(part) for part in found.groups("1"))
    if step <= 0 or last < first:
        raise SimError(f"The range {shown(word)} must rise, by a step above 0, as in 0..12:3.")
    if (size := int((last - first) / step) + 1) > MOST_POINTS:
        raise _too_large()
    return [str(first + at * step) for at in range(size)]


def _values(name: str, given: object) -> list[Any]:
    if isinstance(given, str):
        words = [word for word in given.split(",") if word.strip()]
        given = (value for word in words for value in _expanded(word))
    elif isinstance(given, Mapping) or not isinstance(given, Iterable):
        given = [given]
    elif isinstance(given, set | frozenset):
        given = sorted(given, key=lambda value: (len(str(value)), str(value)))
    values = list(itertools.islice(given, MOST_POINTS + 1))  # type: ignore[call-overload]
    if not values:
        raise SimError(f"The grid gives {name} no values.")
    return values


def _axis(key: object, rules: Rules, player: Strategy | None) -> tuple[str, str]:
    """The kind and the name. `params.` or `rules.` in front settles a name that is both."""
    known = {"params": list(player.params if player else ()), "rules": list(rules.options())}
    words = key.split(".") if isinstance(key, str) else [key]
    if len(words) > 1 and (kind := fold(str(words[0]))) in known:
        known, words = {kind: known[kind]}, words[1:]
    what = "rule" if player is None else f"rule or parameter of {player.name}"
    name = match_name(words[0], itertools.chain(*known.values()), what)
    kinds = [kind for kind, names in known.items() if fold(name) in map(fold, names)]
    if len(kinds) > 1:
        raise SimError(f"{name} is a rule and a parameter. Write rules.{name} or params.{name}.")
    if len(words) == 2 and name == "card_points":
        return kinds[0], f"{name}.{card_or_suit(words[1])}"
    if len(words) == 2 and (kinds[0], name) == ("rules", "draws"):
        return "rules", f"{name}.{drawing_card(words[1])}"
    if len(words) > 1:
        raise SimError(
            f"{name} has no part {shown(words[1])}; only card_points and draws have parts."
        )
    return kinds[0], name


def read_grid(grid: object, rules: Rules, player: Strategy | None) -> Grid:
    """Every combination of the values. The values themselves are checked where they are used."""
    if not isinstance(grid, Mapping) or not grid:
        raise SimError(
            f"The grid must give names their values, as in {{'risk': [0, 3]}}, not {shown(grid)}."
        )
    axes: dict[str, list[Any]] = {}
    kinds = {}
    for key, given in grid.items():
        kind, name = _axis(key, rules, player)
        kinds[kind] = name
        if len(kinds) > 1:
            raise SimError(
                f"The grid has a parameter, {kinds['params']}, and a rule, {kinds['rules']}. "
                "Points under different rules cannot be ranked: sweep one kind at a time."
            )
        if name in axes:
            raise SimError(f"The grid has {name} twice.")
        axes[name] = _values(name, given)
    if math.prod(map(len, axes.values())) > MOST_POINTS:
        raise _too_large()
    points = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    return Grid(kind, list(axes), points)
