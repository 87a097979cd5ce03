"""Runs a user's strategy file, so that nothing imported before changes what it defines."""

import contextlib
import importlib
import linecache
import os
import sys
import tokenize
import traceback
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from sim.common.errors import ReplayableError, SimError
from sim.players.defining import definitions_apart
from sim.strategies.ownership import is_users, modules_lock, package_of
from sim.strategies.sources import quote_line
from sim.strategies.strategy import Strategy, code_of, from_file

LARGEST_FILE = 1_000_000
_RUNS_WORK = '\nNaming a file runs it: first put that line under `if __name__ == "__main__":`.'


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


def _provides(folders: list[str], package: str) -> bool:
    """Whether importing it from these folders would find Python code."""
    found = PathFinder.find_spec(package, folders)
    places = found.submodule_search_locations if found else None
    return bool(found and (found.origin or any(any(Path(p).glob("*.py")) for p in places or ())))


def _namesakes(folders: list[str]) -> list[str]:
    """The user's imported modules that have the name of one in these folders."""
    own = [name for name, module in list(sys.modules.items()) if module and is_users(module)]
    taken = {top for top in set(map(package_of, own)) - {"__main__"} if _provides(folders, top)}
    return [name for name in own if package_of(name) in taken]


def _take(names: Iterable[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in names if name in sys.modules}


@contextlib.contextmanager
def _imported_afresh(module: ModuleType, folders: list[str]) -> Iterator[None]:
    """Modules in these folders are read anew and then forgotten, so that no edit is missed.

    If the file puts a folder on the path whose module an imported one hides, it joins `folders`.
    """
    importlib.invalidate_caches()
    held = _take([*_namesakes(folders), module.__name__])
    before, path, writes = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    sys.path.insert(0, folders[0])
    sys.modules[module.__name__], sys.dont_write_bytecode = module, True
    try:
        with definitions_apart():
            yield
    finally:
        added = [os.fspath(each) for each in sys.path if each not in (*path, *folders)]
        hidden = before.intersection(_namesakes(added))
        _take([*set(_namesakes(folders + added)) - before, module.__name__])
        sys.modules.update(held)
        sys.path[:], sys.dont_write_bytecode = path, writes
        folders += added if hidden else []


def _execute(source: str, path: Path) -> ModuleType:
    code = compile(source, str(path), "exec", dont_inherit=True)
    folders = [str(path.resolve().parent)]
    while True:
        module, count = ModuleType("__strategy__"), len(folders)
        module.__file__ = str(path)
        try:
            with modules_lock, _imported_afresh(module, folders):
                exec(code, vars(module))
        except Exception:
            if len(folders) == count:
                raise
        if len(folders) == count:
            return module


def _run_file(path: Path) -> dict[str, object]:
    source = _source(path)
    linecache.cache[str(path)] = (len(source), None, source.splitlines(True), str(path))
    try:
        return vars(_execute(source, path))
    except SyntaxError as error:
        place = quote_line(error.filename or str(path), error.lineno or 1)
        raise SimError(f"Syntax error at {place}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = quote_line(str(path), lines[-1] or 1) if lines else str(path)
        advice = _RUNS_WORK if isinstance(error, ReplayableError) else ""
        raise SimError(f"{place}: {type(error).__name__}: {error}{advice}") from error


def strategies_in(file: str) -> dict[str, Strategy]:
    """The strategies that a Python file defines."""
    values = _run_file(Path(file).expanduser()).values()
    found = [each for each in values if isinstance(each, Strategy) and not code_of(each).built_in]
    if not found:
        raise SimError(f"{file} defines no strategy. Put @strategy above a function of a view.")
    # The definition comes first; a later `with_params` copy of it has the same name.
    return {each.name: from_file(each, file) for each in reversed(found)}
