"""Strategies by their text: `NAME:key=value,key=value`, with `FILE.py:` in front for a file's.

A trained net is `FILE.npz`, or `FILE.npz:search` as the guide of a search.
"""

import re
from collections.abc import Iterable, Mapping, Set
from pathlib import Path

from sim.common.errors import SimError, fold, match_name, shown
from sim.common.text import in_letters
from sim.games.notation import by_seat
from sim.players.built_ins import BUILT_IN_NAMES, built_in_named
from sim.players.defining import definitions, note_use
from sim.players.files import strategies_in
from sim.strategies import packing  # noqa: F401  It teaches pickle about strategies.
from sim.strategies.strategy import Naming, Strategy, code_of, from_file
from sim.version import LAST_RELEASE


def _settings(text: str, whole: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    for entry in re.findall(r"[^\s,;]+", re.sub(r"\s*=\s*", "=", text)):
        name, equals, value = entry.partition("=")
        if not equals:
            raise SimError(f"In {shown(whole)}, write {shown(entry)} as key=value.")
        if name in settings:
            raise SimError(f"In {shown(whole)}, {name} is set twice.")
        settings[name] = value
    return settings


def _check_version(player: Strategy, asked: str) -> None:
    if asked != str(version := code_of(player).version):
        raise SimError(
            f"{player.name} is at version {version}, not {shown(asked)}. Leave the version out, or "
            f"use queensim at commit {LAST_RELEASE}, which has the earlier ones."
        )


def _with_settings(player: Strategy, settings: dict[str, str]) -> Strategy:
    """A built-in player's `version` is no parameter, but a check that it is the one meant."""
    if isinstance(code_of(player).version, int):
        for name in [name for name in settings if fold(name) == "version"]:
            _check_version(player, settings.pop(name))
    return player.with_params(**settings)


def _by_name(typed: str) -> Strategy:
    known = definitions.get()
    name = typed if typed in known else match_name(typed, [*BUILT_IN_NAMES, *known], "strategy")
    if name not in known:
        return built_in_named(name)
    if known[name].contested:
        raise SimError(
            f"The name {name} is ambiguous: several strategies in use have it. Give the strategy "
            "itself instead of its name, or name each with @strategy(name=...)."
        )
    return known[name].latest


def names_a_file(text: str) -> re.Match[str] | None:
    """The file, and what follows its colon."""
    patterns = (rf"\s*(.+?\.{suffix})\s*(?::(.*))?" for suffix in ("py", "npz"))
    return next(filter(None, (re.fullmatch(p, text, re.I | re.DOTALL) for p in patterns)), None)


def _in_net_file(file: str, name: str) -> Strategy:
    from sim.players.learned.net_file import read_net
    from sim.players.learned.player import players_of

    searching = bool(name.strip() and match_name(name, ["search"], f"way to use {file}"))
    return from_file(players_of(read_net(file), file)[searching], file)


def _in_python_file(file: str, name: str) -> Strategy:
    known = strategies_in(file)
    if not name and len(known) > 1:
        raise SimError(
            f"{file} defines {', '.join(sorted(known))}. Name one, as in {file}:{min(known)}."
        )
    return known[match_name(name or min(known), known, f"strategy in {file}")]


def read_strategy(given: object) -> Strategy:
    """A strategy, or the one that a text or a file's path names."""
    if isinstance(given, Naming):
        return given.player
    if isinstance(given, Strategy):
        note_use(given)
        return given
    if not isinstance(given, str | Path):
        hint = " Put @strategy above the function." if callable(given) else ""
        raise SimError(f"{shown(given)} is not a strategy or the name of one.{hint}")
    text = str(given).strip()
    if in_file := names_a_file(text):
        file, rest = in_file[1], in_file[2] or ""
        name, _, settings = ("", "", rest) if "=" in rest.partition(":")[0] else rest.partition(":")
        found = (_in_python_file if file.lower().endswith(".py") else _in_net_file)(file, name)
    else:
        name, _, settings = text.partition(":")
        found = _by_name(name)
    return _with_settings(found, _settings(settings, text))


def in_order(players: object, places: int) -> list[object]:
    """One strategy or several as a list, for places at a table."""
    if isinstance(players, str) or not isinstance(players, Iterable):
        return [players]
    if isinstance(players, Set) and len(players) > 1:
        raise SimError("A set has no order. Give the strategies as a list, in order of play.")
    return by_seat(players, "strategies", places) if isinstance(players, Mapping) else list(players)


def read_opponents(opponents: object, seats: int) -> tuple[Strategy, ...]:
    """A strategy for each other seat, in order of play, from one for all or a list."""
    others = in_order(opponents, seats)
    if len(others) not in (1, seats - 1):
        wanted = in_letters(seats - 1)
        raise SimError(f"Give one strategy for all opponents, or {wanted}, not {len(others)}.")
    return tuple(map(read_strategy, others)) * ((seats - 1) // len(others))


def read_seats(seats: object, size: int) -> tuple[Strategy, ...]:
    """A strategy for each seat, from one for all or a list."""
    given = in_order(seats, size)
    if (
        len(given) == 1
        and isinstance(given[0], str)
        and re.fullmatch(r"([^,=]+,){2,5}[^,=]+", given[0])
    ):
        given = [*given[0].split(",")]
    if len(given) not in (1, size):
        raise SimError(f"Give one strategy for all seats, or {in_letters(size)}, not {len(given)}.")
    read: dict[object, Strategy] = {}
    keys = [each if type(each) is str else id(each) for each in given]
    for key, each in zip(keys, given, strict=True):
        read[key] = read.get(key) or read_strategy(each)
    return tuple(read[key] for key in keys) * (size // len(given))
