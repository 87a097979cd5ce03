"""Follows a user's function to all that it uses, so that an edit anywhere is noticed.

It takes two rounds. The first takes in code and plain values, and the second what objects and
classes hold, where there are any.
"""

import enum
import hashlib
import numbers
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import NamedTuple

import numpy as np
from numba.extending import is_jitted

from sim.compiler.jit import unjitted
from sim.engine.cards import Cards
from sim.strategies.backends.bytecode import as_noted, codes_in, names_used, read_code
from sim.strategies.backends.contents import ANNOTATIONS, Opaque, state_of
from sim.strategies.ownership import (
    PURE_MODULES,
    cell_value,
    home_of,
    is_users,
    package_of,
)
from sim.strategies.strategy import Param, Strategy, code_of, settings_of

_PLAIN = {type(None), bool, int, float, complex, str, bytes, range, slice, Cards, Param, Strategy}
_PLAIN |= {tuple, list, set, frozenset, dict}
# Neither a trace nor the compiler would notice that these differ from Python.
_IMPURE_NAMES = {"print", "input", "breakpoint", "open", "eval", "exec", "id", "hash", "globals"}
_IMPURE_NAMES |= {"__import__", "isinstance", "type"}
_IMPURE_OPS = {"STORE_GLOBAL": "changes the global", "IMPORT_NAME": "imports"}
_HOLDING = {"types", "collections", "dataclasses"}  # Their objects only hold values.


class Obstacle(NamedTuple):
    """Something that only the interpreter can run."""

    what: str
    file: str = ""
    line: int = 0
    method: str = ""  # It counts only if the code calls the method that it is in.


def _entries(mapping: dict) -> list[tuple[object, object]]:
    """Reading an object leaves `__slotnames__` in its class, whose dict a closure may hold."""
    return [(k, v) for k, v in mapping.items() if not (isinstance(k, str) and k == "__slotnames__")]


def _holds_more(value: object) -> bool:
    """Whether it has state beyond its code and plain values, such as an object's attributes."""
    if type(value) is np.ndarray:
        return value.dtype.kind in "OV"
    if isinstance(value, FunctionType):
        return value.__closure__ is not None and not is_users(value)
    if isinstance(value, BuiltinFunctionType):
        return not isinstance(value.__self__, ModuleType)
    if isinstance(value, type):
        return is_users(value)
    known = ModuleType | np.ufunc | np.number | np.bool_
    return type(value) not in _PLAIN and not isinstance(value, known) and not is_jitted(value)


class Fingerprint:
    """`digest` changes with the code or any value that it reads; comments and layout aside."""

    def __init__(self, *roots: object) -> None:
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        self._open: list[object] = []
        self._holders: dict[int, tuple[object, Obstacle]] = {}  # What the second round looks into.
        self._own_modules: dict[int, tuple[ModuleType, str]] = {}
        self.names: set[str] = set()
        self.files: set[str] = set()
        self._place = Obstacle("")
        self._blamed: Obstacle | None = None  # For what is found inside an object.
        self._obstacles: list[Obstacle] = []
        self.asks_python: str | None = None  # A strategy that it calls, and that is not compiled.
        self.recursive = False
        self.whole = True  # False if it reads something that no digest can see.
        for root in roots:
            self._follow(root, "its function", [])
        self._follow_modules()
        if self._holders or (self._own_modules and self.names & {"getattr", "vars"}):
            recursive, self._place = self.recursive, Obstacle("", method="never")
            self._follow_holders()
            self.recursive = recursive
        self.digest = self._hash.hexdigest()[:16]
        self.whole &= not self.names & {"globals", "open", "eval", "exec"}

    @property
    def obstacles(self) -> list[Obstacle]:
        called = {n for n in self.names if not n.startswith("__")} | {
            "",
            "__call__",
            "__post_init__",
        }
        return list(dict.fromkeys(each for each in self._obstacles if each.method in called))

    def _object_to(self, what: str) -> None:
        self._obstacles.append(self._place._replace(what=what))

    def _follow_modules(self) -> None:
        """A module may be handed to another function, so any name in use may be its attribute."""
        names_followed = None
        while names_followed != len(self.names):  # Following an attribute can bring new names.
            names_followed = len(self.names)
            for module, name in list(self._own_modules.values()):
                self._follow(module, name, sorted(self.names))

    def _follow_holders(self) -> None:
        """Work through the objects that hold state. Each may add others to the list."""
        done = 0
        while True:
            names_before, waiting = len(self.names), list(self._holders.values())[done:]
            done += len(waiting)
            for value, place in waiting:
                self._follow_state(value, place)
            if self.names & {"getattr", "vars"}:  # Then any attribute of a module may be read.
                for module, _ in self._own_modules.values():
                    self.names |= {name for name in vars(module) if not name.startswith("__")}
            self._follow_modules()
            if done == len(self._holders) and names_before == len(self.names):
                return

    def _follow_state(self, value: object, place: Obstacle) -> None:
        try:
            self._blamed = place
            self._follow(state_of(value), "", [])
        except Opaque:
            self.whole = False
            self._obstacles.append(place)

    def _note(self, *facts: object) -> None:
        self._hash.update(as_noted(*facts))

    def _follow(self, value: object, name: str, attributes: list[str]) -> None:
        if _holds_more(value):
            place = self._place._replace(what=f"uses {name}")
            self._holders.setdefault(id(value), (value, self._blamed or place))
        if value is None or isinstance(value, numbers.Number | np.generic | str | bytes | range):
            self._note(value)
        elif isinstance(value, Cards | Param | enum.Enum | slice):
            self._note(repr(value))
        elif id(value) in self._seen and not isinstance(value, ModuleType):
            self.recursive |= not self._place.method and any(value is each for each in self._open)
            self._note("again", self._seen[id(value)][0])
        elif not any(value is each for each in self._open):
            if not isinstance(value, tuple | frozenset):  # Python may or may not share equal ones.
                self._seen.setdefault(id(value), (len(self._seen), value))
            self._open.append(value)
            self._follow_object(value, name, attributes)
            self._open.pop()

    def _follow_object(self, value: object, name: str, attributes: list[str]) -> None:
        self._note(type(value).__name__)
        if isinstance(value, np.ndarray) and value.dtype != object:
            self._note(value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest())
        elif isinstance(value, tuple | list | set | frozenset | dict):
            items = _entries(value) if isinstance(value, dict) else list(value)
            self._note(len(items), getattr(value, "_fields", None))
            for item in sorted(items, key=repr) if isinstance(value, set | frozenset) else items:
                self._follow(item, name, attributes)
        elif isinstance(value, Strategy):
            code = code_of(value)
            self._note(value.name, code.version, dict(settings_of(value)))
            self.names |= {"random_card", "played_by"} if code.built_in else set()
            self.asks_python = self.asks_python if code.compiled else value.name
            self._follow(() if code.trained else code.own_functions, name, [])
        elif is_jitted(value):
            self._follow(unjitted(value), name, [])
        elif isinstance(value, ModuleType):
            self._follow_module(value, name, attributes)
        elif isinstance(value, FunctionType) and is_users(value):
            self._follow_function(value)
        else:
            self._follow_foreign(value, name, attributes)

    def _follow_module(self, module: ModuleType, name: str, attributes: list[str]) -> None:
        self._note(module.__name__)
        if own := is_users(module):
            self._own_modules.setdefault(id(module), (module, name))
        elif package_of(module.__name__) not in PURE_MODULES or "random" in module.__name__:
            self._object_to(f"uses {name}")
            return
        elif module is np and "random" in attributes:
            self._object_to(f"uses {name}.random")
        for attribute in attributes if own else ():
            if attribute in vars(module):
                self._follow(vars(module)[attribute], f"{name}.{attribute}", attributes)

    def _follow_foreign(self, value: object, name: str, attributes: list[str]) -> None:
        kind = value if isinstance(value, type) or hasattr(value, "__name__") else type(value)
        home = home_of(kind) or ("numpy" if isinstance(value, np.ufunc) else "")
        if package_of(home) == "sim":  # Moving one of our functions must not change users' hashes.
            home = "sim"
        own = is_users(kind) and home != "numpy"
        self._note("" if own else home, kind.__name__)
        bound = isinstance(value, BuiltinFunctionType) and _holds_more(value)
        pure = kind is value and not bound and package_of(home) in PURE_MODULES
        holding = isinstance(kind, type) and (own or package_of(home) in _HOLDING)
        if not (pure or holding) or "random" in home:
            self._object_to(f"uses {name}")
        if home and own:
            bases = filter(is_users, getattr(kind, "__mro__", ()))
            members = [
                m for base in bases for key, m in vars(base).items() if key not in ANNOTATIONS
            ]
            for member in [*members, getattr(value, "__wrapped__", 0)]:
                if isinstance(function := getattr(member, "__func__", member), FunctionType):
                    place = self._place
                    self._place = place._replace(method=place.method or function.__name__)
                    self._follow(function, name, attributes)
                    self._place = place

    def _follow_function(self, function: FunctionType) -> None:
        self.files.add(function.__code__.co_filename)
        used = names_used(function)
        self.names.update(used)
        outer = self._place
        loaded: dict[str, Obstacle] = {}
        for code in codes_in(function.__code__):
            read = read_code(code)
            self._hash.update(read.text)
            self.names |= {"is"} if read.tests_identity else set()
            for op, name, line in read.uses:
                self._place = Obstacle("", code.co_filename, line, outer.method)
                self.whole &= op != "IMPORT_NAME"
                if op in _IMPURE_OPS:
                    self._object_to(f"{_IMPURE_OPS[op]} {name}")
                else:
                    loaded.setdefault(name, self._place)
        for name, self._place in loaded.items():
            if name in function.__globals__:
                self._follow(function.__globals__[name], name, used)
            elif name in _IMPURE_NAMES:
                self._object_to(f"calls {name}")
        start = function.__code__.co_filename, function.__code__.co_firstlineno
        self._place = Obstacle("", *start, outer.method)
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            self._follow(cell_value(cell), name, used)
        self._follow((function.__defaults__, function.__kwdefaults__), "a default", used)
        self._follow(tuple(vars(function).items()), f"an attribute of {function.__name__}", used)
        self._place = outer


def fingerprint_of(player: Strategy) -> Fingerprint:
    return Fingerprint(*code_of(player).own_functions, *code_of(player).owners)


def version_of(player: Strategy) -> str:
    """What results record: a built-in strategy's version, or a hash of a user's code."""
    return str(code_of(player).version or f"source {fingerprint_of(player).digest}")
