"""Finds a function's syntax tree, and lets `is True` hold for a `Truth`.

Source text counts only if it compiles to the very code that is loaded, so an edited file misleads
nobody.
"""

import __future__

import ast
import functools
import linecache
import marshal
import sys
import warnings
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple

Definition = ast.FunctionDef | ast.Lambda
_FUTURE = __future__.annotations.compiler_flag
_received: dict[CodeType, str] = {}  # The text of the file of code that came in a pickle.


class _Source(NamedTuple):
    node: Definition
    mended: CodeType


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the lambdas, comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_used(function: Callable[..., object]) -> list[str]:
    """Every global and attribute name in the function."""
    return sorted({name for code in codes_in(function.__code__) for name in code.co_names})


def quote_line(file: str, line: int) -> str:
    """A place in a user's code, with the line's text where it can be had."""
    text = linecache.getline(file, line).strip()
    return f"{file}, line {line}" + (f" (`{text}`)" if text else "")


class _TruthsAsBools(ast.NodeTransformer):
    """Python allows no subclass of bool, so `is True` and `case True` must ask in another way."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match self.generic_visit(node):
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(bool(truth))]):
                shown = ast.JoinedStr([ast.FormattedValue(left, ord("r"))])
                same = ast.Eq() if isinstance(op, ast.Is) else ast.NotEq()
                return ast.copy_location(
                    ast.Compare(shown, [same], [ast.Constant(repr(truth))]), node
                )
        return node

    def visit_MatchSingleton(self, node: ast.MatchSingleton) -> ast.AST:
        if node.value is None:
            return node
        truth = ast.MatchClass(ast.Name("int", ast.Load()), [], ["as_bool"], [node])
        return ast.copy_location(ast.MatchOr([node, truth]), node)


def _holds_all_of(node: ast.Lambda, code: CodeType) -> bool:
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans = (((line, at), (last, to)) for line, last, at, to in code.co_positions() if at != to)
    return all(start <= first and last <= end for first, last in spans)  # type: ignore[operator]


def _node_of(code: CodeType, nodes: list[Definition]) -> Definition | None:
    found: list[Definition] = []
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = (node.decorator_list[0] if node.decorator_list else node).lineno
            found += [node] if first == code.co_firstlineno else []
        elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
            found += (
                [node] if node.lineno == code.co_firstlineno and _holds_all_of(node, code) else []
            )
    # Lambdas within one another all hold the innermost's code, and that one starts last.
    nested = all(node in ast.walk(found[0]) for node in found)
    return max(found, key=lambda node: node.col_offset) if found and nested else None


@functools.lru_cache(maxsize=32)
def _sources(text: str, file: str, flags: int, *, apart: bool) -> dict[CodeType, _Source]:
    """A notebook compiles each statement `apart`, which gives other code than a whole file does."""

    def codes_of(tree: ast.Module) -> list[CodeType]:
        units = [ast.Module([each], []) for each in tree.body] if apart else [tree]
        compiled = (compile(unit, file, "exec", flags, dont_inherit=True) for unit in units)
        return [code for each in compiled for code in codes_in(each)]

    try:
        with warnings.catch_warnings(action="ignore"):  # The author has seen them already.
            tree, other = ast.parse(text), _TruthsAsBools().visit(ast.parse(text))
            pairs = list(
                zip(codes_of(tree), codes_of(ast.fix_missing_locations(other)), strict=True)
            )
    except (SyntaxError, ValueError):
        return {}
    nodes = [node for node in ast.walk(tree) if isinstance(node, Definition)]
    found = {}
    for code, mended in pairs:
        if node := _node_of(code, nodes):
            found[code] = found[mended] = _Source(node, mended)
    return found


def _text_of(code: CodeType, space: dict[str, Any] | None = None) -> str:
    return _received.get(code) or "".join(linecache.getlines(code.co_filename, space))


def _receive(dumped: bytes, text: str) -> CodeType:
    code = marshal.loads(dumped)
    if text:
        _received[code] = text
    return code


def with_source(code: CodeType) -> tuple[Callable[..., CodeType], tuple[bytes, str]]:
    """How to pickle code for a process that lacks its file. One text is pickled only once."""
    return _receive, (marshal.dumps(code), sys.intern(_text_of(code)))


def _source_of(function: Callable[..., Any]) -> _Source | None:
    code = function.__code__
    file, flags = code.co_filename, code.co_flags & _FUTURE

    def search() -> _Source | None:
        text = _text_of(code, function.__globals__)
        found = (_sources(text, file, flags, apart=apart).get(code) for apart in (False, True))
        return next(filter(None, found), None)

    if found := search():
        return found
    linecache.checkcache(file)  # The lines that were read before may be those of an older edit.
    _received.pop(code, None)
    return search()


def tree_of(function: Callable[..., Any]) -> Definition | None:
    source = _source_of(function)
    return source.node if source else None


def mend_truth_tests(function: Callable[..., Any]) -> bool:
    """Give it code in which the view's truths are True and False too. False without its source."""
    if source := _source_of(function):
        if text := _received.get(function.__code__):
            _received[source.mended] = text
        function.__code__ = source.mended
    return source is not None
