"""The interpreter as a whole: it decides how each function is called, and what it then gives."""

import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any, Self

import numpy as np

from sim.compiler.graph import Lanes, NotBranchFree
from sim.compiler.jit import unjitted
from sim.strategies.branching import Fixed, Outcome, Trace, current_trace
from sim.strategies.interpreter import library
from sim.strategies.interpreter.built_ins import STAND_INS
from sim.strategies.interpreter.containers import Generator, as_generator, in_any_order
from sim.strategies.interpreter.scopes import Function, Scope, defaults_by_name, names_outside
from sim.strategies.interpreter.statements import Statements
from sim.strategies.interpreter.values import (
    Container,
    Interpreted,
    OneOf,
    is_number,
    options_of,
    varies,
)
from sim.strategies.ownership import home_of, is_users, package_of
from sim.strategies.sources import tree_of
from sim.strategies.strategy import ASKING, Strategy, choice_of, code_of
from sim.strategies.view import View

# A key may differ from deal to deal, and a copy may be changed.
_OF_OUTSIDE: dict[tuple[type, str], Callable[..., Any]] = {
    (dict, "get"): library.dict_get,
    (dict, "copy"): library.dict_copy,
    (list, "copy"): library.list_copy,
}
_NEED_THEIR_CALLER = super, locals, vars, dir


@dataclass(eq=False)
class _Method(Interpreted):
    """That of a list or a dict. It is one of the library's, or else the interpreter's own."""

    function: Callable[..., Any]
    owner: Any
    is_own: bool = False


def _may_draw(function: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether one of our own functions may use random numbers."""
    named = getattr(function, "__name__", "") in ("chance", "random_card")
    return named or any(isinstance(each, View) for each in arguments)


class Interpreter(Statements):
    def __init__(self, trace: Trace, steps: float, *, by_turn: bool = False) -> None:
        super().__init__(trace, steps, by_turn=by_turn)
        self._functions: dict[object, Function | None] = {}
        self._facts: dict[tuple[int, str], tuple[object, Any]] = {}

    @classmethod
    def to_explore(
        cls, work: Callable[[Self], Any], steps: float, *, by_turn: bool = False
    ) -> Callable[[], Any]:
        """The work as a function whose paths one trace can follow: a path for each exception, and
        for each option of the result. It is interpreted only on the first."""

        @functools.cache
        def outcome() -> Outcome:
            interpreter = cls(current_trace(), steps, by_turn=by_turn)
            try:
                return interpreter.outcome(functools.partial(work, interpreter))
            except Exception as error:
                obstacle = NotBranchFree.latest.get() or error  # NumPy puts its own over it.
                vars(obstacle)["place"] = interpreter.place
                raise obstacle from None

        def on_one_path() -> Any:
            *options, (_, last) = options_of(current_trace().resume(outcome()))
            return next((value for condition, value in options if condition), last)

        return on_one_path

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, OneOf):
            return self.split(lambda one: self.attribute(one, name), owner)
        if isinstance(owner, Container):
            return self._method(owner, name)
        if method := _OF_OUTSIDE.get((type(owner), name)):
            return _Method(method, owner)
        if isinstance(owner, Interpreted | Lanes) or (
            name.startswith("__") and not name.endswith("__")
        ):
            raise NotBranchFree(f"uses .{name} where that cannot be compiled")
        if isinstance(owner, View | Fixed):
            if (id(owner), name) not in self._facts:
                self._facts[id(owner), name] = owner, self.directly(getattr, owner, name)
            return self._facts[id(owner), name][1]
        if isinstance(member := getattr(type(owner), name, None), property):
            return self.call(member.fget, owner)
        return self.directly(getattr, owner, name)

    def _method(self, container: Container, name: str) -> _Method:
        kind = container.kind
        if kind is not tuple and (name == "clear" or (name == "append" and kind is list)):
            return _Method(getattr(self, name), container, is_own=True)
        for method in library.METHODS[kind]:
            if method.__name__.partition("_")[2] == name:
                return _Method(method, container)
        raise NotBranchFree(f"uses .{name} of a {kind.__name__}, which cannot be compiled")

    def _interpreted(self, function: FunctionType) -> Function | None:
        """None for a library's function, or one whose source is not at hand."""
        if function not in self._functions:
            self._functions[function] = None
            ours = function.__module__ == library.__name__ or function in ASKING
            if (ours or is_users(function)) and (node := tree_of(function)):
                scope = Scope((), names_outside(function))
                scope.file = None if ours else function.__code__.co_filename
                defaults = defaults_by_name(node, function.__defaults__ or ())
                self._functions[function] = Function(
                    node, scope, defaults | (function.__kwdefaults__ or {})
                )
        return self._functions[function]

    def call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        function = unjitted(function)
        match function:
            case Function():
                return self.run(function, arguments, named)
            case OneOf():
                return self.split(lambda one: self.call(one, *arguments, **named), function)
            case _Method(is_own=True):
                return function.function(function.owner, *arguments)
            case _Method() if function.function in library.VIEWS and not arguments:
                read = functools.partial(self.call, function.function, function.owner)
                return Generator(lambda visit: self.each(read(), visit), of_dict=function.owner)
            case _Method(function=library.set_update):
                return self.call(library.set_update, function.owner, *map(in_any_order, arguments))
            case _Method():
                return self.call(function.function, function.owner, *arguments, **named)
            case MethodType(__func__=FunctionType() as method) if self._interpreted(method):
                return self.call(method, function.__self__, *arguments, **named)
            case functools.partial():
                all_named = function.keywords | named
                return self.call(function.func, *function.args, *arguments, **all_named)
            case Strategy() if not code_of(function).built_in:
                return self.call(choice_of, function, *arguments, **named)
            case FunctionType() | BuiltinFunctionType() | type() if function in STAND_INS:
                return self.split(functools.partial(STAND_INS[function], self, **named), *arguments)
            case BuiltinFunctionType() | type() if function in library.FUNCTIONS:
                return self.call(library.FUNCTIONS[function], *arguments, **named)
            case FunctionType() if found := self._interpreted(function):
                return self.run(found, arguments, named)
            case operator.itemgetter() if len(keys := function.__reduce__()[1]) == 1:
                return self.subscript(*arguments, *keys)
        named = {name: self.as_python(value) for name, value in named.items()}
        return self.split(functools.partial(self._call_python, function, named), *arguments)

    def _call_python(self, function: Any, named: dict[str, Any], *arguments: Any) -> Any:
        if any(function is each for each in _NEED_THEIR_CALLER):
            raise NotBranchFree(f"calls {function.__name__}")
        arguments, package = tuple(map(self.as_python, arguments)), package_of(home_of(function))
        if (package == "sim" and not _may_draw(function, arguments)) or function is abs:
            return self.directly(function, *arguments, **named)
        numeric = package == "math" or isinstance(function, np.ufunc) or function is pow
        numeric &= not named and all(map(is_number, arguments)) and varies(arguments)
        if numeric and (found := self.from_table(function, arguments)) is not None:
            return found
        result = self.on_paths(function, *arguments, **named)
        return self.split(_taken_in, result)


def _taken_in(result: Any) -> Any:
    """What a library gave, as the interpreter may keep it."""
    if isinstance(result, np.ndarray) and result.dtype == object:
        raise NotBranchFree("makes an array of what differs from deal to deal", "Use a list.")
    return as_generator(result) if isinstance(result, Iterator) else result
