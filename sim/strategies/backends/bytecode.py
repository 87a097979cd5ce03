"""What a function's bytecode says, whatever values its names have."""

import dis
import functools
from types import CodeType
from typing import NamedTuple

# From Python 3.14 on, `any(x for ...)` and the like first test that the name is the built-in's.
_HARMLESS_BEFORE_IS = {("LOAD_CONST", "None")} | {
    ("LOAD_COMMON_CONSTANT", name)
    for each in (None, any, all, tuple, list, set, frozenset)
    for name in (repr(each), getattr(each, "__name__", ""))
}
_USES = {"LOAD_GLOBAL", "IMPORT_NAME", "STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}


class Bytecode(NamedTuple):
    text: bytes  # Without comments or layout.
    uses: tuple[tuple[str, str, int], ...]  # Of what lies outside it: operation, name and line.
    tests_identity: bool
    truth_test: int | None  # A line with `is True` or `case False`.


def as_noted(*facts: object) -> bytes:
    return repr(facts).encode()


def read_code(code: CodeType) -> Bytecode:
    """Code cannot change, so it is read once, however often a study seats its strategy."""
    return _read(code, id(code))  # Equal code may stand on other lines.


@functools.lru_cache(maxsize=1024)
def _read(code: CodeType, _identity: int) -> Bytecode:
    text = [as_noted(code.co_name, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])]
    text.append(code.co_exceptiontable)  # What each `try` covers.
    uses, tests_identity, truth_test, last = [], False, None, ("", "")
    for step in dis.get_instructions(code):
        line = (step.positions and step.positions.lineno) or 0
        if step.opname == "IS_OP" and last not in _HARMLESS_BEFORE_IS:
            tests_identity, truth_test = True, line if last[1] in ("True", "False") else truth_test
        last = step.opname, step.argrepr
        if step.opname != "NOP":
            value = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
            value = sorted(map(repr, value)) if isinstance(value, frozenset) else value
            text.append(as_noted(step.opname, None if isinstance(value, CodeType) else value))
        if step.opname in _USES:
            uses.append((step.opname, step.argval, line))
    return Bytecode(b"".join(text), tuple(uses), tests_identity, truth_test)
