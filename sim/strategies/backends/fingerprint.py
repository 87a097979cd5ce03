"""Follows a user's function to all that it uses, so that an edit anywhere is noticed."""

import collections
import copyreg
import enum
import functools
import hashlib
import inspect
import numbers
import random
from types import BuiltinFunctionType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from sim.common.errors import SimError
from sim.compiler.jit import unjitted
from sim.engine.cards import Cards
from sim.strategies.backends.bytecode import as_noted, read_code
from sim.strategies.ownership import PURE_MODULES, cell_value, home_of, is_users, package_of
from sim.strategies.sources import codes_in, mend_truth_tests, names_used, quote_line
from sim.strategies.strategy import Param, Strategy, code_of, settings_of

_WORK_IT_OUT = "Work it out from the view each time, as with view.played_by."
_PREPARE_IT = "Work it out beforehand, and keep it as numbers, cards, tuples, dicts or arrays."
_USE_THE_VIEW = "For chance, use view.chance or view.random_card."
# A trace would not notice that these act otherwise than in plain Python.
_IMPURE_NAMES = {
    **dict.fromkeys(["print", "input", "breakpoint"], "`queensim replay` shows a deal."),
    **dict.fromkeys(["open", "eval", "exec", "globals", "__import__"], _PREPARE_IT),
    **dict.fromkeys(
        ["isinstance", "type", "id", "hash"], "Test the value itself, as in x is None."
    ),
    "setattr": _WORK_IT_OUT,
}
# Their state is no setting: it moves with every draw, and libraries seed theirs by chance.
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator
_CHANGEABLE = list, dict, set, collections.deque, np.ndarray
_MAKING = "__init__", "__post_init__"


class Obstacle(NamedTuple):
    """Something that only plain Python can run."""

    what: str = ""
    advice: str = ""
    file: str = ""
    line: int = 0
    method: str = ""  # It counts only if the code calls the method that it is in.


def _is_pythons(name: str) -> bool:
    return name.startswith("_abc_") or (name.startswith("_") and name.endswith("_"))


def _members_of(kind: type) -> list[tuple[str, object]]:
    """From Python 3.14 on, a class's annotations are a function too, which is left out."""
    members = [item for base in filter(is_users, kind.__mro__) for item in vars(base).items()]
    return [
        (name, member)
        for name, member in sorted(members, key=lambda item: item[0])
        if not _is_pythons(name) or (isinstance(member, FunctionType) and "__annotate" not in name)
        if not inspect.isdatadescriptor(member)
        or isinstance(member, property)  # A slot has no value.
    ]


def _state_of(value: Any) -> object:
    """What an object holds. For most, that is what pickle would keep."""
    kind = type(value)
    if isinstance(value, property | functools.cached_property | staticmethod | classmethod):
        return [getattr(value, name, None) for name in ("fget", "func", "__func__")]
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, MappingProxyType):
        return dict(value)
    if isinstance(value, enum.Enum):
        return value.value, {name: each for name, each in vars(value).items() if name[0] != "_"}
    if hasattr(kind, "state_dict"):  # A PyTorch module also keeps its latest results.
        settings = {name: each for name, each in vars(value).items() if np.isscalar(each)}
        return dict(value.state_dict()), settings
    if hasattr(kind, "__array__") and not isinstance(value, np.ndarray):
        if hasattr(kind, "detach"):  # NumPy gets no tensor that is being trained, or is on a GPU.
            return np.asarray(value.detach().cpu().double())
        return np.asarray(value), getattr(value, "axes", None)
    parts: Any = copyreg.dispatch_table.get(kind, lambda each: each.__reduce_ex__(4))(value)
    if isinstance(parts, str):
        return parts, getattr(value, "__wrapped__", None)
    arguments, state, items, pairs = [*parts, None, None, None][1:5]
    if isinstance(state, dict):  # A cached property is filled in by playing.
        cached = functools.cached_property
        state = {n: v for n, v in state.items() if type(getattr(kind, str(n), None)) is not cached}
    return arguments, state, list(items or ()), list(pairs or ())


class Fingerprint:
    """`digest` changes with the code or any value that it reads; comments and layout aside."""

    def __init__(self, *roots: object) -> None:
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        self._modules: list[tuple[ModuleType, str, Obstacle]] = []
        self._place = Obstacle()
        self._obstacles: list[Obstacle] = []
        self.names: set[str] = set()  # Of the globals and attributes that the code uses.
        self.functions: list[FunctionType] = []
        self.orders: list[str] = []  # Of its sets. Another process may have others.
        self.changeable: list[Any] = []
        self.tests_identity = False
        self.whole = True  # False if it reads something that no digest can see.
        try:
            for root in roots:
                self._follow(root, "its function")
            self._follow_modules()
        except Exception:  # No object, however odd or deep, may cost a run its result.
            self._is_opaque("what cannot be looked into")
        self.digest = self._hash.hexdigest()[:16]
        self.whole &= not self.names & {"globals", "open", "eval", "exec"}

    @property
    def files(self) -> set[str]:
        return {function.__code__.co_filename for function in self.functions}

    @property
    def obstacles(self) -> list[Obstacle]:
        called = {"", "__call__", *_MAKING, *(name for name in self.names if name[:2] != "__")}
        return list(dict.fromkeys(each for each in self._obstacles if each.method in called))

    def _object_to(self, what: str, advice: str = _PREPARE_IT) -> None:
        self._obstacles.append(self._place._replace(what=what, advice=advice))

    def _is_opaque(self, name: str, advice: str = _PREPARE_IT) -> None:
        self.whole = False
        self._object_to(f"uses {name}", advice)

    def _note(self, *facts: object) -> None:
        self._hash.update(as_noted(*facts))

    def _follow_modules(self) -> None:
        """A module may be handed to another function, so any name in use may be its attribute."""
        followed: set[tuple[int, str]] = set()
        while True:
            any_name = bool(self.names & {"getattr", "vars"})
            waiting = [
                (module, name, place, attribute)
                for module, name, place in self._modules
                for attribute in sorted(vars(module))
                if attribute in self.names or (any_name and attribute[:2] != "__")
                if (id(module), attribute) not in followed
            ]
            if not waiting:
                return
            for module, name, self._place, attribute in waiting:
                followed.add((id(module), attribute))
                self._follow(vars(module)[attribute], f"{name}.{attribute}")

    def _follow(self, value: object, name: str) -> None:
        value = unjitted(value)
        plain = numbers.Number | np.generic | str | bytes | range | slice | Cards | Param
        if value is None or (isinstance(value, plain) and not isinstance(value, enum.Enum)):
            self._note(value)
        elif id(value) in self._seen and not isinstance(value, ModuleType):
            self._note("again", self._seen[id(value)][0])
        else:
            if not isinstance(value, tuple | frozenset):  # Python may or may not share equal ones.
                self._seen.setdefault(id(value), (len(self._seen), value))
            self._note(type(value).__name__)
            self.changeable += [value] if isinstance(value, _CHANGEABLE) else []
            self._follow_object(value, name)

    def _follow_object(self, value: Any, name: str) -> None:
        if type(value) is np.ndarray and value.dtype != object:
            self._note(value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest())
        elif type(value) in (tuple, list, set, frozenset, dict):
            items = list(value.items() if isinstance(value, dict) else value)
            self._note(len(items))
            self.orders += [repr(items)] if isinstance(value, set | frozenset) else []
            for item in sorted(items, key=repr) if isinstance(value, set | frozenset) else items:
                self._follow(item, name)
        elif isinstance(value, Strategy):
            code = code_of(value)
            self._note(value.name, code.version, dict(settings_of(value)))
            if not code.compiled:
                self._object_to(f"asks {value.name}, which is not compiled", "")
            self._follow(() if code.built_in else code.own_functions, name)
        elif isinstance(value, ModuleType):
            self._follow_module(value, name)
        elif isinstance(value, FunctionType) and is_users(value):
            self._follow_function(value)
        elif isinstance(value, type) and is_users(value):
            self._follow_class(value)
        elif isinstance(value, _GENERATORS):
            self._is_opaque(name, _USE_THE_VIEW)
        elif isinstance(value, type | FunctionType | BuiltinFunctionType | np.ufunc):
            self._follow_library(value, name)
        else:
            self._follow_instance(value, name)

    def _follow_module(self, module: ModuleType, name: str) -> None:
        self._note(module.__name__)
        if is_users(module):
            self._modules.append((module, name, self._place))
        elif "random" in module.__name__ or (module is np and "random" in self.names):
            self._object_to(f"uses {name}" + ".random" * (module is np), _USE_THE_VIEW)
        elif package_of(module.__name__) not in PURE_MODULES:
            self._object_to(f"uses {name}")

    def _follow_library(self, value: Any, name: str) -> None:
        """A library's function or class goes by its name, and by the object that it is bound to."""
        owner = getattr(value, "__self__", None)
        home = "numpy" if isinstance(value, np.ufunc) else home_of(value)
        self._note(package_of(home), value.__name__)  # We may move ours to another module.
        if owner is not None and not isinstance(owner, ModuleType):
            self._follow(owner, name)
        elif "random" in home or package_of(home) not in PURE_MODULES:
            self._object_to(f"uses {name}", _USE_THE_VIEW if "random" in home else _PREPARE_IT)
            self._follow(getattr(value, "__wrapped__", None), name)

    def _follow_instance(self, value: object, name: str) -> None:
        kind = type(value)
        self._follow(kind, name)
        if hasattr(kind, "__next__") or hasattr(kind, "cache_clear"):  # Using it changes it.
            self._object_to(f"uses {name}")
        try:
            state = _state_of(value)
        except Exception:  # Objects refuse in ways of their own.
            self._is_opaque(name)
        else:
            self._follow(state, name)

    def _follow_class(self, kind: type) -> None:
        outer = self._place
        for name, member in _members_of(kind):
            self._place = outer._replace(method=outer.method or name)
            self._follow((name, member), name)
        self._place = outer
        self._follow(dict(kind.__members__) if isinstance(kind, enum.EnumType) else None, "")

    def _follow_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        self.names.update(names_used(function))
        outer, own = self._place, function.__code__
        loaded: dict[str, Obstacle] = {}
        for code in codes_in(own):
            read = read_code(code)
            self._hash.update(read.text)
            self.tests_identity |= read.tests_identity
            for op, name, line in read.uses:
                self._place = Obstacle(file=code.co_filename, line=line, method=outer.method)
                if op == "LOAD_GLOBAL":
                    loaded.setdefault(name, self._place)
                elif op == "IMPORT_NAME":
                    self.whole = False
                    self._object_to(f"imports {name}", "Import it at the top of the file.")
                elif op == "STORE_ATTR" and code.co_name not in _MAKING:
                    self._object_to(f"changes .{name} of an object", _WORK_IT_OUT)
                elif op == "STORE_GLOBAL" or (op == "STORE_DEREF" and name in own.co_freevars):
                    self._object_to(f"changes {name}, which lies outside it", _WORK_IT_OUT)
        for name, self._place in loaded.items():
            if name in function.__globals__:
                self._follow(function.__globals__[name], name)
            elif name in _IMPURE_NAMES:
                self._object_to(f"calls {name}", _IMPURE_NAMES[name])
        self._place = Obstacle(file=own.co_filename, line=own.co_firstlineno, method=outer.method)
        for name, cell in zip(own.co_freevars, function.__closure__ or (), strict=True):
            self._follow(cell_value(cell), name)
        self._follow((function.__defaults__, function.__kwdefaults__), "a default")
        self._follow(vars(function), f"an attribute of {function.__name__}")
        self._place = outer


def fingerprint_of(player: Strategy) -> Fingerprint:
    """It also makes `is True` hold in the strategy's functions, which changes their code once."""
    code = code_of(player)
    found = Fingerprint(*code.own_functions)
    before = [function.__code__ for function in found.functions]
    for function in () if code.batched else found.functions:
        lines = [read_code(each).truth_test for each in codes_in(function.__code__)]
        if any(lines) and not mend_truth_tests(function):
            place = quote_line(function.__code__.co_filename, max(filter(None, lines)))
            raise SimError(
                f"Strategy {player.name} tests for True or False at {place}. The view's truths "
                "pass that test only in a function whose source can be read. Test the value "
                "itself, as in `if view.last:`."
            )
    unchanged = all(each.__code__ is old for each, old in zip(found.functions, before, strict=True))
    return found if unchanged else Fingerprint(*code.own_functions)


def version_of(player: Strategy) -> str:
    """What results record: a built-in strategy's version, or a hash of a user's code."""
    return str(code_of(player).version or f"source {fingerprint_of(player).digest}")
