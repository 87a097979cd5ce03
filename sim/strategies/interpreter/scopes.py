"""Which variable a name means, and functions whose syntax trees are interpreted."""

import ast
import builtins
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from sim.strategies.interpreter.values import UNSET, Interpreted, Variable
from sim.strategies.ownership import cell_value
from sim.strategies.sources import Definition


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and those below them. Inner functions and loop variables of comprehensions have
    scopes of their own, and are left out."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from own_nodes([node.iter, *node.ifs])
        elif not isinstance(node, Definition):
            yield from own_nodes(ast.iter_child_nodes(node))


def assigned_names(nodes: Iterable[ast.AST]) -> set[str]:
    names, outer = set(), set()
    for node in own_nodes(nodes):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.MatchAs(name=str(name)):
                names.add(name)
            case ast.Nonlocal() | ast.Global():
                outer.update(node.names)
    return names - outer


class Scope:
    """The variables of one call, or of one comprehension. `outside` gives every other name."""

    def __init__(self, names: Iterable[str], outside: "Scope | Callable[[str], Any]") -> None:
        self.variables = {name: Variable() for name in names}
        self.outside: Callable[[str], Any]
        self.file: str | None = None  # That of a user's function.
        self.on_yield: Callable[[Any], object] | None = None
        self.loops: list[tuple[object, object]] = []  # The targets of `break` and `continue`.
        if isinstance(outside, Scope):
            self.variables = outside.variables | self.variables
            self.file, outside = outside.file, outside.outside
        self.outside = outside


def names_outside(function: FunctionType) -> Callable[[str], Any]:
    """What a function finds in its closure, its module and the built-ins."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))

    def value_of(name: str) -> Any:
        if name in cells:
            return cell_value(cells[name], UNSET)
        found = function.__globals__.get(name, UNSET)
        return vars(builtins).get(name, UNSET) if found is UNSET else found

    return value_of


@functools.lru_cache(maxsize=1024)
def _facts_of(node: Definition) -> tuple[set[str], bool]:
    body = node.body if isinstance(node.body, list) else [node.body]
    arguments = set(_signature_of(node).parameters)
    yields = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(body))
    return arguments | assigned_names(body), yields


@dataclass(eq=False)
class Function(Interpreted):
    node: Definition
    scope: Scope  # The one in which it was defined.
    defaults: Mapping[str, Any]

    @property
    def names(self) -> set[str]:
        return _facts_of(self.node)[0]

    @property
    def is_generator(self) -> bool:
        return _facts_of(self.node)[1]

    def bind(self, arguments: tuple[Any, ...], named: Mapping[str, Any]) -> Mapping[str, Any]:
        """The value of each of its arguments in a call."""
        bound = _signature_of(self.node).bind_partial(*arguments, **named)
        bound.apply_defaults()  # Only those of *args and **kwargs.
        values = {**self.defaults, **bound.arguments}
        if missing := bound.signature.parameters.keys() - values.keys():
            raise TypeError(f"the argument {min(missing)} is missing")
        return values


@functools.lru_cache(maxsize=1024)
def _signature_of(node: Definition) -> inspect.Signature:
    given, kinds = node.args, inspect.Parameter
    groups = (
        (given.posonlyargs, kinds.POSITIONAL_ONLY),
        (given.args, kinds.POSITIONAL_OR_KEYWORD),
        ([given.vararg], kinds.VAR_POSITIONAL),
        (given.kwonlyargs, kinds.KEYWORD_ONLY),
        ([given.kwarg], kinds.VAR_KEYWORD),
    )
    return inspect.Signature(
        [inspect.Parameter(arg.arg, kind) for args, kind in groups for arg in args if arg]
    )


def defaults_by_name(node: Definition, values: Iterable[Any]) -> dict[str, Any]:
    """The defaults of positional arguments belong to the last of them."""
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
    return dict(zip(reversed(names), reversed(list(values)), strict=False))
