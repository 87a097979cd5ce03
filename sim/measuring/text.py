"""A measure as text: one Python expression, checked against a list and never run as code."""

import ast
import unicodedata
from collections.abc import Callable, Iterable

from sim.common.errors import SimError, match_name, shown
from sim.compiler.graph import Value, larger, smaller
from sim.engine import cards as kit
from sim.games.cards import NUMBERS
from sim.strategies.interpreter.operators import OPERATORS

LONGEST, DEEPEST, LARGEST = 1000, 40, 10**12
SETS = {
    name: getattr(kit, name)
    for name in ("ALL_CARDS", "NO_CARDS", "CLUBS", "DIAMONDS", "HEARTS", "SPADES", "SUITS", "QS")
}
_OF_CARDS = "above below count highest longest_suit lowest none prefer rank shortest_suit some"
WORDS: dict[str, Callable[..., Value]] = {
    name: getattr(kit, name) for name in [*_OF_CARDS.split(), "suit_of", "where", "cards"]
} | {"larger": larger, "smaller": smaller}
_OWN_WORDS = tuple("abs all any best bool int len max min next points range sum".split())  # noqa: SIM905
OF_A_CARD = "rank", "suit"
METHODS = "points", "gain", "chance", "random_card"  # Of a record, if it has them.
_OPERATORS = OPERATORS.keys() - {ast.LShift, ast.RShift, ast.MatMult, ast.Is}
_PLAIN_SYNTAX = (
    *(ast.BoolOp, ast.And, ast.Or, ast.BinOp, ast.UnaryOp, ast.Not, ast.Compare, ast.NotIn),
    *(ast.IfExp, ast.Subscript, ast.Slice, ast.Tuple, ast.List, ast.Load, *_OPERATORS),
)
_KEYS = {"max": ("key", "default"), "min": ("key", "default"), "best": ("key",)}
_TYPED = str.maketrans(
    {"“": '"', "”": '"', "‘": "'", "’": "'", "−": "-", "–": "-", "×": "*", "\ufeff": ""}
    | {"≤": "<=", "≥": ">=", "≠": "!=", "\u200b": ""}
)


class UnknownName(SimError):
    name = ""


class _Checker:
    def __init__(self, text: str, names: Iterable[str], attributes: Iterable[str]) -> None:
        self._text, self._attributes, names = text, [*attributes, *OF_A_CARD], list(names)
        self.names = [*(name for name in names if name not in METHODS), *SETS]
        self._words = sorted({*WORDS, *_OWN_WORDS, *(name for name in names if name in METHODS)})

    def _refuse(self, node: ast.AST, why: str) -> SimError:
        return SimError(f"{shown(ast.get_source_segment(self._text, node))} {why}")

    @staticmethod
    def _known(name: str, known: list[str], kind: str) -> None:
        if name in known:
            return
        try:
            if name.upper() in NUMBERS and name.upper() != "QS":
                hint = f'For the card, write cards("{name.upper()}").'
            else:
                hint = f"Did you mean {match_name(name, known, kind)!r}?"
            error = UnknownName(f"Unknown {kind} {name!r}. {hint}")
        except SimError as with_choices:
            error = UnknownName(str(with_choices))
        error.name = name if kind == "name" else ""
        raise error from None

    def check(self, node: ast.AST, own: list[str], depth: int = 0) -> None:
        """`own` are the variables of the loops and keys that the node is in."""
        if depth > DEEPEST:
            raise SimError(f"It is nested more than {DEEPEST} deep.")
        inner: Iterable[ast.AST] = ()
        match node:
            case ast.Name(id=name) if name not in own and name in self._words:
                raise self._refuse(node, f"is a function: write {name}(...).")
            case ast.Name(id=name):
                self._known(name, own + self.names, "name")
            case ast.Constant(value=int() | float() as number):
                if not abs(number) <= LARGEST:
                    raise self._refuse(node, f"is over {LARGEST:,}.")
            case ast.Constant(value=str()):
                raise self._refuse(node, 'is text. For cards, write cards("AS KS").')
            case ast.Attribute(value=record, attr=name):
                self._known(name, self._attributes, "name")
                inner = [record]
            case ast.Call():
                inner = self._arguments(node, own, depth)
            case ast.GeneratorExp() | ast.ListComp():
                for loop in node.generators:
                    depth = depth + 1
                    self.check(loop.iter, own, depth)
                    if not isinstance(loop.target, ast.Name) or loop.is_async:
                        raise self._refuse(loop.target, "must be one name, as in `for s in seats`.")
                    own = [*own, loop.target.id]
                    for condition in loop.ifs:
                        self.check(condition, own, depth + 1)
                inner = [node.elt]
            case ast.Compare(ops=ops) if not all(isinstance(op, _PLAIN_SYNTAX) for op in ops):
                raise self._refuse(node, "uses `is`. Write == instead.")
            case ast.BinOp(op=op) if not isinstance(op, _PLAIN_SYNTAX):
                raise self._refuse(node, "has an operator that a measure cannot use.")
            case _ if isinstance(node, _PLAIN_SYNTAX):
                inner = ast.iter_child_nodes(node)
            case _:
                raise self._refuse(node, "is not allowed in the text of a measure.")
        for each in inner:
            self.check(each, own, depth + 1)

    def _arguments(self, call: ast.Call, own: list[str], depth: int) -> list[ast.expr]:
        """Only the words can be called, and by their own names."""
        match call.func:
            case ast.Attribute(value=record, attr="points"):
                self.check(record, own, depth + 1)
                word = "points"
            case ast.Name(id=word) if word not in own:
                self._known(word, self._words, "function")
            case _:
                raise self._refuse(call.func, "is not a function that a measure can call.")
        if word == "cards":
            match call:
                case ast.Call(args=[ast.Constant(value=str(names))], keywords=[]):
                    kit.cards(names)
                    return []
            raise self._refuse(call, 'must name cards in quotes, as in cards("AS KS").')
        if strange := [each for each in call.keywords if each.arg not in _KEYS.get(word, ())]:
            raise self._refuse(strange[0], f"is not an argument of {word}.")
        keywords = [each.arg for each in call.keywords]
        if len(set(keywords)) < len(keywords):
            raise self._refuse(call, "names one argument twice.")
        if "default" in keywords and len(call.args) > 1:
            raise self._refuse(call, "has no use for a default, since its choices are listed.")
        given, key = _arguments_of(call)
        if key is not None:
            match key:
                case ast.Lambda(args=ast.arguments(args=[one], defaults=[])) if (
                    len(list(ast.iter_child_nodes(key.args))) == 1
                ):
                    self.check(key.body, [*own, one.arg], depth + 1)
                case ast.Name(id=name) if name in WORDS and name not in (*own, "cards"):
                    pass
                case _:
                    raise self._refuse(key, "is not a key such as `lambda s: s.score`, or `rank`.")
        return [*given, *(each.value for each in call.keywords if each.arg != "key")]


def _arguments_of(call: ast.Call) -> tuple[list[ast.expr], ast.expr | None]:
    """A call's plain arguments, and its key."""
    key = next((each.value for each in call.keywords if each.arg == "key"), None)
    if key is None and getattr(call.func, "id", "") == "best" and len(call.args) == 2:
        return call.args[:1], call.args[1]
    return call.args, key


def checked(text: str, names: Iterable[str], attributes: Iterable[str]) -> ast.expr:
    """The text's syntax tree. It has only these names of a record, and these after a dot."""
    if len(text) > LONGEST:
        raise SimError(f"It has {len(text):,} characters, and {LONGEST:,} is the most.")
    tidy = " ".join(unicodedata.normalize("NFC", text).translate(_TYPED).split())
    if not tidy or "#" in tidy or "\\" in tidy:
        raise SimError("It must be one expression without a comment, such as `score > 0`.")
    try:
        tree = ast.parse(tidy, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        lone = "=" in tidy.replace("==", "").replace("<=", "").replace(">=", "").replace("!=", "")
        hint = " To compare, write ==." if lone else ""
        reason = getattr(error, "msg", "it is nested too deeply").rstrip(".?")
        raise SimError(f"It is not a Python expression: {reason}.{hint}") from None
    _Checker(tidy, names, attributes).check(tree, [])
    return tree
