"""What a function's bytecode says, whatever values its names have."""

import dis
import functools
from collections.abc import Callable, Iterator
from types import CodeType
from typing import NamedTuple

# From Python 3.14 on, `any(x for ...)` and the like first test that the name is the built-in's.
_HARMLESS_BEFORE_IS = {("LOAD_CONST", "None")} | {
    ("LOAD_COMMON_CONSTANT", name)
    for each in (None, any, all, tuple, list, set, frozenset)
    for name in (repr(each), getattr(each, "__name__", ""))
}


class Bytecode(NamedTuple):
    text: bytes  # Without comments or layout.
    uses: tuple[tuple[str, str, int], ...]  # Of globals and imports: operation, name and line.
    tests_identity: bool


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the lambdas, comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def names_used(function: Callable[..., object]) -> list[str]:
    """Every global and attribute name in the function."""
    return sorted({name for code in codes_in(function.__code__) for name in code.co_names})


def _in_order(constant: object) -> object:
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


def as_noted(*facts: object) -> bytes:
    return repr(facts).encode()


def read_code(code: CodeType) -> Bytecode:
    """Code cannot change, so it is read once, however often a study seats its strategy."""
    return _read(code, id(code))  # Equal code may stand on other lines.


@functools.lru_cache(maxsize=1024)
def _read(code: CodeType, _identity: int) -> Bytecode:
    text = [as_noted(code.co_name, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])]
    uses, tests_identity, last = [], False, ("", "")
    for step in dis.get_instructions(code):
        tests_identity |= step.opname == "IS_OP" and last not in _HARMLESS_BEFORE_IS
        last = step.opname, step.argrepr
        if step.opname != "NOP":
            value = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
            value = None if isinstance(value, CodeType) else _in_order(value)
            text += as_noted(step.opname), as_noted(value)
        if step.opname in ("LOAD_GLOBAL", "STORE_GLOBAL", "IMPORT_NAME"):
            uses.append((step.opname, step.argval, (step.positions and step.positions.lineno) or 0))
    return Bytecode(b"".join(text), tuple(uses), tests_identity)
