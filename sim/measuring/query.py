"""What a user asks to have measured, read and checked before any rules are applied to it."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from sim.common.errors import SimError, fold, match_name, shown
from sim.compiler.graph import Value
from sim.engine.cards import Cards
from sim.engine.tricks.scoring import game_of
from sim.games.rules import Rules, TrickRules
from sim.measuring.records import (
    DealRecord,
    Decision,
    DrawerRecord,
    PileRecord,
    SeatRecord,
    Subject,
    TrickRecord,
)
from sim.measuring.text import UnknownName, checked
from sim.strategies.backends.fingerprint import Fingerprint
from sim.strategies.sources import quote_line
from sim.strategies.view import ViewRules

Asked: TypeAlias = str | Callable[..., Value]
Named: TypeAlias = Asked | Mapping[str, Asked] | Iterable[Asked]
Measures: TypeAlias = Mapping[str, Asked] | None
MOST_NAMED = 60
RESULTS = "measure", "estimate", "se", "low", "high", "n", "deals"
GAIN, ARISES = "gain", "arises"  # The first row and the last column of a what-if.
_OF_TRICKS: dict[str, type[Subject]] = {
    "deal": DealRecord,
    "seat": SeatRecord,
    "trick": TrickRecord,
}
_OF_PILES: dict[str, type[Subject]] = {"deal": PileRecord, "seat": DrawerRecord}
RECORD_NAMES = {n for kind in (*_OF_TRICKS.values(), *_OF_PILES.values()) for n in kind.names()}
RECORD_NAMES -= {"total"}  # On the command line, `total=...` names a measure.


@dataclass(frozen=True, eq=False)
class Expression:
    name: str
    body: ast.expr | Callable[..., Value]
    definition: str = ""  # What results record: the text in one spelling, or a hash of the code.
    role: str = "measure"  # Or "where", "by", or "among": the cards to choose among.

    def error(self, problem: object) -> SimError:
        return _error(self.role, self.name, problem)


@dataclass(frozen=True, eq=False)
class Query:
    """One is made for each call, so nothing that is cached for it can go stale."""

    per: str
    measures: tuple[Expression, ...]
    by: tuple[Expression, ...] = ()
    where: Expression | None = None
    grouped: bool = False  # For `measure`. Otherwise its answers are columns beside a run's own.


@dataclass(frozen=True, eq=False)
class Situation(Query):
    """`where` and `by` are of a decision, and the measures are of the seat that made it."""

    passing: bool = False  # Whether the decisions are those of the pass.
    among: Expression | None = None  # What that seat is limited to there.


def _error(role: str, name: str, problem: object) -> SimError:
    what = {"measure": "The measure", "where": "The condition", "by": "The key"}.get(
        role, "The set"
    )
    text = str(problem)
    return SimError(f"{what} {shown(name)} {text}{'' if text.endswith(('.', '?')) else '.'}")


def _subjects(rules: Rules) -> dict[str, type[Subject]]:
    return _OF_TRICKS if isinstance(rules, TrickRules) else _OF_PILES


def _of_a_decision(name: str, text: str, role: str, rules: Rules) -> ast.expr:
    assert isinstance(rules, TrickRules)
    try:
        return checked(text, Decision.names(), vars(ViewRules(game_of(rules))))
    except SimError as error:
        hidden = isinstance(error, UnknownName) and error.name in RECORD_NAMES
        hint = " It sees only a seat's view, and not the finished deal." if hidden else ""
        raise _error(role, name, f"cannot be read. {error}{hint}") from None


def _function(name: str, function: Callable[..., Value], role: str) -> Expression:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise _error(role, name, "must take one argument: the record") from None
    fingerprint = Fingerprint(function)
    for each in fingerprint.obstacles:
        place = quote_line(each.file, each.line)
        raise _error(role, name, f"{each.what} at {place}, which compiled code cannot do")
    if fingerprint.tests_identity:  # A trace makes new objects, so it would never hold.
        raise _error(role, name, "uses `is`. Write == or != instead")
    return Expression(name, function, f"source {fingerprint.digest}", role)


def _expression(name: str | None, asked: object, role: str, rules: Rules, per: str) -> Expression:
    if inspect.isfunction(asked):
        return _function(name or asked.__name__, asked, role)
    if not isinstance(asked, str):
        raise SimError(
            f'{role} must be text such as "score > 0", or a function of one record, not '
            f"{shown(asked)}."
        )
    if per == "decision":
        tree = _of_a_decision(name or asked, asked, role, rules)
        return Expression(name or asked, tree, ast.unparse(tree), role)
    subjects = _subjects(rules)
    attributes = sorted({each for kind in subjects.values() for each in kind.names()})
    try:
        tree = checked(asked, subjects[per].names(), attributes)
    except SimError as error:
        unknown = error.name if isinstance(error, UnknownName) else ""
        homes = [each for each, kind in subjects.items() if unknown in kind.names()]
        if homes[:1] == ["deal"]:
            raise _error(role, name or asked, f"is per {per}, so write deal.{unknown}") from None
        hint = f" That is a name of per={homes[0]!r}, and this is per {per}." if homes else ""
        raise _error(role, name or asked, f"cannot be read. {error}{hint}") from None
    return Expression(name or asked, tree, ast.unparse(tree), role)


def _several(given: object, role: str, rules: Rules, per: str) -> tuple[Expression, ...]:
    pairs: list[tuple[str | None, object]]
    if isinstance(given, Mapping):
        pairs = list(given.items())
        if odd := [name for name in given if not isinstance(name, str) or not name.strip()]:
            raise SimError(f"The names in {role} must be text, not {shown(odd[0])}.")
    else:
        pairs = [(None, each) for each in (given if isinstance(given, list | tuple) else [given])]
    if len(pairs) > MOST_NAMED:
        raise SimError(f"{role} takes up to {MOST_NAMED} at once, not {len(pairs):,}.")
    found = tuple(_expression(name, asked, role, rules, per) for name, asked in pairs)
    names = [each.name for each in found]
    for each in found:
        if names.count(each.name) > 1 or (role == "by" and each.name in RESULTS):
            raise each.error("has a name that is taken by another column. Give it a new name")
    return found


def read_query(rules: Rules, measures: object, per: object, where: object, by: object) -> Query:
    """The arguments of `measure`."""
    unit = per.strip().lower().removesuffix("s") if isinstance(per, str) else per
    unit = match_name(unit, _subjects(rules), f"value for per in {rules.game}")
    if not (found := _several(measures, "measure", rules, unit)):
        raise SimError('Give at least one measure, such as "score".')
    keys = () if by is None else _several(by, "by", rules, unit)
    among = None if where is None else _expression(None, where, "where", rules, unit)
    return Query(unit, found, keys, among, grouped=True)


def _of_a_view(argument: str, asked: object, role: str, rules: Rules) -> Expression:
    if isinstance(asked, Cards) and role == "among":
        asked = f'cards("{asked}")' if asked else "NO_CARDS"
    if not isinstance(asked, str) and not inspect.isfunction(asked):
        example = "~QS" if role == "among" else "QS in hand"
        raise SimError(
            f'{argument} must be text such as "{example}", or a function of a view, not '
            f"{shown(asked)}."
        )
    return _expression(None, asked, role, rules, "decision")


def read_sides(
    rules: TrickRules,
    *,
    during: object,
    when: object,
    choose: object,
    instead: object,
    by: object,
    measures: object,
) -> tuple[Situation, Situation]:
    """The arguments of `what_if`: the side of `choose`, and that of `instead` with the keys."""
    passing = match_name(during, ["play", "pass"], "value for during") == "pass"
    if passing and not rules.has_pass:
        raise SimError(f'during="pass" needs a pass, and {rules.game} has none under these rules.')
    where = _of_a_view("when", "True" if when is None else when, "where", rules)
    keys = () if by is None else _several(by, "by", rules, "decision")
    added = () if measures is None else _several(measures, "measure", rules, "seat")
    for each in (*keys, *added):
        if each.name == (ARISES if each.role == "by" else GAIN):
            raise each.error("has a name that the result uses itself. Give it a new name")
    chosen = _of_a_view("choose", choose, "among", rules)
    other = None if instead is None else _of_a_view("instead", instead, "among", rules)
    return (
        Situation("decision", added, (), where, True, passing, chosen),
        Situation("decision", added, keys, where, True, passing, other),
    )


def read_measures(rules: Rules, measures: object) -> Query | None:
    """The argument `measures` of a run or a study."""
    if measures is not None and not isinstance(measures, Mapping):
        raise SimError(
            f'measures must give each a name, as in {{"queens": "QS in captured"}}, not '
            f"{shown(measures)}."
        )
    found = _several(measures or {}, "measure", rules, "seat")
    for each in found:
        twins = [other for other in found if fold(other.name) == fold(each.name)]
        if twins[1:] or not re.fullmatch(r"[^\W_][\w ♣♦♥♠-]{0,59}", each.name):
            raise each.error(
                "names columns, so it needs a name of its own with up to 60 letters, digits, "
                "spaces, hyphens and underscores"
            )
    return Query("seat", found) if found else None
