"""Tells a user's own code, which is read, compiled and sent by value, from a library's."""

import functools
import site
import sys
import sysconfig
import threading
from types import CellType, FunctionType, ModuleType

# Their functions give the same answer each time, so compiling them changes nothing.
PURE_MODULES = {"sim", "math", "numpy", "operator", "_operator", "itertools", "_functools"}
PURE_MODULES |= {"functools", "builtins", "collections", "dataclasses", "enum", "types", "typing"}
_ENVIRONMENT = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_INSTALLED = (*_ENVIRONMENT, *site.getsitepackages(), site.getusersitepackages())
_authors: set[str] = set()  # Packages that hold a strategy.
# Held while a strategy file's neighbours stand in `sys.modules`, and by whoever must not see them.
modules_lock = threading.RLock()


def package_of(module: str | None) -> str:
    return (module or "__main__").partition(".")[0]


def home_of(thing: object) -> str:
    """The name of a module, or of the one that a function or class is from."""
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return name if isinstance(name, str) else ""


def note_author(function: object) -> None:
    """This is part of a strategy, so its package is a user's, wherever it is installed."""
    _authors.add(package_of(home_of(function)))


def _file_of(thing: object) -> str:
    """A strategy file's neighbours are not in `sys.modules`, but a namesake may be."""
    home = home_of(thing)
    if isinstance(thing, FunctionType) and thing.__globals__.get("__name__") == home:
        return thing.__globals__.get("__file__") or ""
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(home)
    return getattr(module, "__dict__", {}).get("__file__") or ""


@functools.lru_cache(maxsize=256)
def _uses_the_kit(package: str, _modules_loaded: int) -> bool:
    return any(
        package_of(home_of(each if type(each) in (FunctionType, ModuleType) else type(each)))
        == "sim"
        for name, module in list(sys.modules.items())
        if package_of(name) == package
        for each in list(getattr(module, "__dict__", {}).values())
    )


def _is_given(package: str) -> bool:
    return package != "__main__" and (package in PURE_MODULES or package in sys.stdlib_module_names)


def is_users(thing: object) -> bool:
    """Whether a module, function or class is a user's, and not ours, Python's or a library's."""
    package = package_of(home_of(thing))
    return not _is_given(package) and (
        package == "__main__"
        or package in _authors
        or not _file_of(thing).startswith(_INSTALLED)
        or _uses_the_kit(package, len(sys.modules))
    )


def cell_value(cell: CellType, unset: object = None) -> object:
    """What a closure's variable holds; `unset` if it has no value yet."""
    try:
        return cell.cell_contents
    except ValueError:
        return unset
