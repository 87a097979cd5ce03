"""Strategies by their text: `NAME:key=value,key=value`, with `FILE.py:` in front for a file's."""

import contextlib
import dataclasses
import importlib
import linecache
import os
import re
import sys
import tokenize
import traceback
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from types import ModuleType

from sim.errors import SimError, match_name, shown
from sim.games.cards import SEATS
from sim.games.notation import by_seat
from sim.strategies.interpreted import quote_line
from sim.strategies.reading import is_users
from sim.strategies.strategy import BUILT_IN_NAMES, Strategy, defined

DEFAULT = "expert"
LARGEST_FILE = 1_000_000
_RUNS_WORK = '\nNaming a file runs it: first put that line under `if __name__ == "__main__":`.'
_HOMES = {"random": "baselines", "lowest": "baselines", "highest": "baselines"}


def built_in_named(name: str) -> Strategy:
    return getattr(importlib.import_module(f"sim.strategies.{_HOMES.get(name, name)}"), name)


def _source(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise SimError(f"The strategy file {path} is over 1 MB.")
        if path.read_bytes()[:2] in (b"\xff\xfe", b"\xfe\xff"):
            return path.read_text("utf-16")
        with tokenize.open(path) as file:
            return file.read()
    except OSError as error:
        raise SimError(f"The strategy file {path} cannot be read: {error.strerror}.") from None
    except (UnicodeError, SyntaxError):
        raise SimError(f"The strategy file {path} is not UTF-8 text. Save it as UTF-8.") from None


def _take_neighbours(folder: Path) -> dict[str, ModuleType]:
    """Remove from `sys.modules`, and return, the user's modules and packages in this folder."""
    start, found = f"{folder}{os.sep}", {}
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__dict__", {}).get("__file__"), name.partition(".")[0]
        places = f"{start}{top}.py", f"{start}{top}{os.sep}"
        if isinstance(file, str) and file.startswith(places) and is_users(name):
            found[name] = module
    return {name: sys.modules.pop(name) for name in found}


@contextlib.contextmanager
def _imported_afresh(module: ModuleType, folder: Path) -> Iterator[None]:
    """Its neighbours are read anew and then forgotten, so that no edit is missed."""
    held, known, writes = _take_neighbours(folder), dict(defined), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.modules[module.__name__], sys.dont_write_bytecode = module, True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes
        defined.clear()
        defined.update(known)
        sys.modules.pop(module.__name__, None)
        _take_neighbours(folder)
        sys.modules.update(held)


def _run_file(path: Path) -> dict[str, object]:
    source, module = _source(path), ModuleType("__strategy__")
    linecache.cache[str(path)] = (len(source), None, source.splitlines(True), str(path))
    module.__file__ = str(path)
    try:
        with _imported_afresh(module, path.resolve().parent):
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        place = quote_line(error.filename or str(path), error.lineno or 1)
        raise SimError(f"Syntax error at {place}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = quote_line(str(path), lines[-1] or 1) if lines else str(path)
        advice = _RUNS_WORK if "queensim replay" in str(error) else ""
        raise SimError(f"{place}: {type(error).__name__}: {error}{advice}") from error
    return vars(module)


def strategies_in(file: str) -> dict[str, Strategy]:
    """The strategies that a Python file defines."""
    values = _run_file(Path(file).expanduser()).values()
    found = [each for each in values if isinstance(each, Strategy) and not each._version]
    if not found:
        raise SimError(f"{file} defines no strategy. Put @strategy above a function of a view.")
    # The definition comes first; a later `with_params` copy of it has the same name.
    return {each.name: dataclasses.replace(each, _file=file) for each in reversed(found)}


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


def read_strategy(given: object) -> Strategy:
    """A strategy, or the one that a text or a file's path names."""
    if isinstance(given, Strategy):
        return given
    if not isinstance(given, str | Path):
        hint = " Put @strategy above the function." if callable(given) else ""
        raise SimError(f"{shown(given)} is not a strategy or the name of one.{hint}")
    text = str(given).strip()
    if in_file := re.fullmatch(r"(.+?\.py)\s*(?::(.*))?", text, re.IGNORECASE | re.DOTALL):
        known, rest = strategies_in(in_file[1]), in_file[2] or ""
        name, _, settings = ("", "", rest) if "=" in rest.partition(":")[0] else rest.partition(":")
        if not name and len(known) > 1:
            raise SimError(
                f"{in_file[1]} defines {', '.join(sorted(known))}. "
                f"Name one, as in {in_file[1]}:{min(known)}."
            )
        found = known[match_name(name or min(known), known, f"strategy in {in_file[1]}")]
    else:
        name, _, settings = text.partition(":")
        name = (
            name if name in defined else match_name(name, [*BUILT_IN_NAMES, *defined], "strategy")
        )
        found = defined.get(name) or built_in_named(name)
    return found.with_params(**_settings(settings, text))


def in_order(players: object) -> list[object]:
    """One strategy or several as a list, for places at a table. None is the default."""
    if isinstance(players, str) or not isinstance(players, Iterable):
        return [DEFAULT if players is None else players]
    if isinstance(players, Set) and len(players) > 1:
        raise SimError("A set has no order. Give the strategies as a list, in order of play.")
    return by_seat(players, "strategies") if isinstance(players, Mapping) else list(players)


def read_seats(seats: object) -> tuple[Strategy, ...]:
    """Four strategies, from one for all seats, a list of four, or None for the default."""
    given = in_order(seats)
    if (
        len(given) == 1
        and isinstance(given[0], str)
        and re.fullmatch(r"([^,=]+,){3}[^,=]+", given[0])
    ):
        given = [*given[0].split(",")]
    if len(given) not in (1, SEATS):
        raise SimError(f"Give one strategy for all seats, or four, not {len(given)}.")
    read: dict[object, Strategy] = {}
    keys = [each if isinstance(each, str) else id(each) for each in given]
    for key, each in zip(keys, given, strict=True):
        read[key] = read.get(key) or read_strategy(each)
    return tuple(read[key] for key in keys) * (SEATS // len(given))
