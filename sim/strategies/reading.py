"""Follows a user's function to all that it uses, so that an edit anywhere is noticed."""

import dis
import enum
import hashlib
import numbers
import sys
import sysconfig
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from sim.engine.cards import Cards
from sim.strategies.strategy import Param, Strategy

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
# Their functions give the same answer each time, so compiling them changes nothing.
_PURE_MODULES = {"sim", "math", "numpy", "operator", "_operator", "itertools", "_functools"}
_PURE_MODULES |= {"functools", "builtins"}
_IMPURE_NAMES = {"print", "input", "breakpoint", "open", "eval", "exec", "id", "hash", "next"}
_IMPURE_NAMES |= {"globals", "__import__", "str", "repr", "format", "isinstance", "type"}
_IMPURE_OPS = {"STORE_GLOBAL": "changes the global", "IMPORT_NAME": "imports"}
_IMPURE_OPS |= {"STORE_ATTR": "changes the attribute"}


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own code, and not ours, Python's or an installed library."""
    package = (module or "__main__").partition(".")[0]
    if package in _PURE_MODULES or package in sys.stdlib_module_names - {"__main__"}:
        return False
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return package == "__main__" or not (file and file.startswith(_INSTALLED))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the lambdas, comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_used(function: FunctionType) -> list[str]:
    """Every global and attribute name in the function."""
    return sorted({name for code in codes_in(function.__code__) for name in code.co_names})


def _in_order(constant: object) -> object:
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


class Reading:
    """`digest` changes with the code or any value that it reads; comments and layout aside."""

    def __init__(self, *roots: object) -> None:
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        self._open: list[object] = []
        self.names: set[str] = set()
        self.files: set[str] = set()
        self.modules: set[str] = set()  # The user's own.
        self.obstacles: list[str] = []  # Why only the interpreter can run it.
        self.recursive = False
        self._own_modules: dict[str, tuple[ModuleType, str]] = {}
        for root in roots:
            self._follow(root, "its function", [])
        known = None
        while known != (known := len(self.names)):  # A module may be handed to another function.
            for module, name in list(self._own_modules.values()):
                self._follow(module, name, sorted(self.names))
        self.digest = self._hash.hexdigest()[:16]

    def _note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def _follow(self, value: Any, name: str, attributes: list[str]) -> None:
        if value is None or isinstance(value, numbers.Number | np.generic | str | bytes | range):
            self._note(value)
        elif isinstance(value, Cards | Param | enum.Enum | slice):
            self._note(repr(value))
        elif id(value) in self._seen and not isinstance(value, ModuleType):
            self.recursive |= any(value is each for each in self._open)
            self._note("again", self._seen[id(value)][0])
        elif not any(value is each for each in self._open):
            if not isinstance(value, tuple | frozenset):  # Python may or may not share equal ones.
                self._seen.setdefault(id(value), (len(self._seen), value))
            self._open.append(value)
            self._follow_object(value, name, attributes)
            self._open.pop()

    def _follow_object(self, value: Any, name: str, attributes: list[str]) -> None:
        self._note(type(value).__name__)
        if isinstance(value, np.ndarray) and value.dtype != object:
            self._note(value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest())
        elif isinstance(value, tuple | list | set | frozenset | dict):
            items = list(value.items() if isinstance(value, dict) else value)
            self._note(len(items), getattr(value, "_fields", None))
            for item in sorted(items, key=repr) if isinstance(value, set | frozenset) else items:
                self._follow(item, name, attributes)
        elif isinstance(value, Strategy):
            self._note(value.name, value._version, dict(value._settings))
            self.names |= {"random_card"} if value._version else set()
            if not value._compile:
                self.obstacles.append(f"calls {value.name}, which is not compiled")
            self._follow((value._play, value._passes), name, [])
        elif isinstance(value, Dispatcher):
            self._follow(value.py_func, name, [])
        elif isinstance(value, ModuleType):
            self._follow_module(value, name, attributes)
        elif isinstance(value, FunctionType) and is_users(value.__module__):
            self._follow_function(value)
        else:
            self._follow_foreign(value, name, attributes)

    def _follow_module(self, module: ModuleType, name: str, attributes: list[str]) -> None:
        self._note(module.__name__)
        if is_users(module.__name__):
            self.modules.add(module.__name__)
            self._own_modules.setdefault(module.__name__, (module, name))
        elif module.__name__.partition(".")[0] not in _PURE_MODULES or "random" in module.__name__:
            self.obstacles.append(f"uses {name}")
            return
        elif module is np and "random" in attributes:
            self.obstacles.append(f"uses {name}.random")
        for attribute in attributes:
            if attribute in vars(module) and is_users(module.__name__):
                self._follow(vars(module)[attribute], f"{name}.{attribute}", attributes)

    def _follow_foreign(self, value: Any, name: str, attributes: list[str]) -> None:
        kind = value if isinstance(value, type) or hasattr(value, "__name__") else type(value)
        home = getattr(kind, "__module__", None) or ("numpy" if isinstance(value, np.ufunc) else "")
        self._note(home if not is_users(home) else "", kind.__name__)
        bound = isinstance(value, BuiltinFunctionType) and not isinstance(
            value.__self__, ModuleType
        )
        if (
            kind is not value
            or bound
            or home.partition(".")[0] not in _PURE_MODULES
            or "random" in home
        ):
            self.obstacles.append(f"uses {name}")
        if home and is_users(home):  # The methods of a user's class count as source; its state not.
            self.modules.add(home)
            members = [
                vars(base) for base in getattr(kind, "__mro__", ()) if is_users(base.__module__)
            ]
            for member in [
                *(m for each in members for m in each.values()),
                getattr(value, "__wrapped__", 0),
            ]:
                if isinstance(function := getattr(member, "__func__", member), FunctionType):
                    self._follow(function, name, attributes)

    def _follow_function(self, function: FunctionType) -> None:
        self.modules.add(function.__module__)
        self.files.add(function.__code__.co_filename)
        used = names_used(function)
        self.names.update(used)
        loaded = []
        for code in codes_in(function.__code__):
            self._note(code.co_name, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
            last = None
            for step in dis.get_instructions(code):
                if step.opname == "IS_OP" and last != ("LOAD_CONST", None):
                    self.obstacles.append("compares with `is`")
                last = step.opname, step.argval
                if step.opname != "NOP":
                    self._note(step.opname)
                    value = (
                        code.co_consts[step.arg or 0]
                        if step.opcode in dis.hasconst
                        else step.argval
                    )
                    self._note(None if isinstance(value, CodeType) else _in_order(value))
                if step.opname in _IMPURE_OPS:
                    self.obstacles.append(f"{_IMPURE_OPS[step.opname]} {step.argval}")
                elif step.opname == "LOAD_GLOBAL":
                    loaded.append(step.argval)
        for name in dict.fromkeys(loaded):
            if name in function.__globals__:
                self._follow(function.__globals__[name], name, used)
            elif name in _IMPURE_NAMES:
                self.obstacles.append(f"calls {name}")
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            self._follow(cell_value(cell), name, used)
        self._follow((function.__defaults__, function.__kwdefaults__), "a default", used)
        self._follow(tuple(vars(function).items()), f"an attribute of {function.__name__}", used)


def cell_value(cell: Any) -> Any:
    """What a closure's variable holds; None if it has no value yet."""
    try:
        return cell.cell_contents
    except ValueError:
        return None


def reading_of(player: Strategy) -> Reading:
    return Reading(player._play, player._passes)


def version_of(player: Strategy) -> str:
    """What results record: a built-in strategy's version, or a hash of a user's code."""
    return str(player._version) if player._version else f"source {reading_of(player).digest}"
