"""Teaches Numba the kit: sets of cards, the view and the words, for one deal at a time.

No word is written twice. Each call is traced through the word's Python definition, just as for
vectors, and emitted in place for a single lane.
"""

import inspect
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import errors, imputils
from numba.core.base import BaseContext
from numba.core.typing import templates
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, lower_builtin, models, overload, register_model, typeof_impl

from sim.compiler import graph
from sim.compiler.emit import I64, POINTER, Emitter
from sim.compiler.graph import INT64, REAL, TRUTH, WHOLE, Lanes, lift
from sim.compiler.program import flatten
from sim.engine import cards as words
from sim.engine.cards import Cards, by_suit, from_mask, to_mask
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import PASSING, Deal
from sim.games.cards import WHOLE_SUIT
from sim.strategies.branching import traced_choice
from sim.strategies.strategy import Strategy
from sim.strategies.view import View, ViewRules, moment_of, phase_at

Word = Callable[..., Any]


class CardsType(types.SimpleIterableType, types.Hashable):
    """A 64-bit mask."""

    def __init__(self) -> None:
        super().__init__("Cards", None)


class CardsIterator(types.SimpleIteratorType):
    """Points at the mask of the cards still to come."""


class ViewType(types.Type):
    """The address of the deal's lane, that of the constants, the step, and the cards allowed."""

    def __init__(self, game: Game, name: str = "View") -> None:
        self.game = game
        super().__init__(name)

    @property
    def key(self) -> Hashable:
        return self.name, self.game.rules


class RulesType(ViewType):
    """`view.rules`, which is known when compiling."""


CARDS = CardsType()
CARDS._iterator_type = CardsIterator("iter(Cards)", CARDS)
register_model(CardsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, I64))
register_model(CardsIterator)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, I64.as_pointer())
)
for _kind in (ViewType, RulesType):
    register_model(_kind)(
        lambda manager, kind: models.PrimitiveModel(manager, kind, ir.ArrayType(I64, 4))
    )
typeof_impl.register(Cards)(lambda value, context: CARDS)
imputils.lower_constant(CardsType)(lambda context, builder, kind, value: I64(to_mask(value)))


def _bare(kind: types.Type) -> types.Type:
    """A variable that may be None is passed as its value, and raises where it is None."""
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


class _Call:
    """One call of a word, traced on arguments of these Numba types."""

    def __init__(self, word: Word, kinds: Sequence[types.Type], phase: int | None = None) -> None:
        self.deal = Deal.traced()
        self._phase = phase
        try:
            self.result = word(*(self._argument(kind, f"{at}") for at, kind in enumerate(kinds)))
        except (TypeError, AttributeError) as error:
            raise errors.TypingError(f"queensim: {error}") from None

    def _argument(self, kind: types.Type, name: str) -> Any:
        kind = _bare(kind)
        if isinstance(kind, ViewType):
            deal = self.deal.at(kind.game.shape)
            phase = phase_at(deal.step, kind.game.seats) if self._phase is None else self._phase
            view = View(deal, kind.game, phase, self._argument(CARDS, "among"))
            self.view = kind
            return view.rules if isinstance(kind, RulesType) else view
        if kind == CARDS:
            return Cards(Lanes("input", (), 0, WHOLE_SUIT, WHOLE, f"{name}.{s}") for s in range(4))
        if isinstance(kind, types.Float):
            return Lanes("input", (), -1e200, 1e200, REAL, name)
        if isinstance(kind, types.Boolean):
            return Lanes("input", (), 0, 1, WHOLE, name) != 0
        if isinstance(kind, types.Integer):
            return Lanes("input", (), *INT64, WHOLE, name)
        raise TypeError(f"expected cards or a number, not {kind}")

    def type_of(self, result: Any) -> types.Type:
        if isinstance(result, tuple):
            return types.BaseTuple.from_types([self.type_of(each) for each in result])
        if isinstance(result, ViewRules):
            return RulesType(self.view.game, "Rules")
        if isinstance(result, Cards):
            return CARDS
        return {TRUTH: types.boolean, WHOLE: types.int64, REAL: types.float64}[lift(result).kind]

    def emit(
        self,
        context: BaseContext,
        builder: ir.IRBuilder,
        kinds: Sequence[types.Type],
        values: Sequence[ir.Value],
    ) -> ir.Value:
        inputs: dict[str, ir.Value] = {}
        for at, (kind, value) in enumerate(zip(kinds, values, strict=True)):
            if isinstance(kind, ViewType):
                rows, constants, step, among = (builder.extract_value(value, n) for n in range(4))
                inputs |= {f"among.{s}": builder.lshr(among, I64(16 * s)) for s in range(4)}
                inputs["rows"] = builder.inttoptr(rows, POINTER)
                inputs["constants"], inputs["step"] = builder.inttoptr(constants, POINTER), step
            elif kind == CARDS:
                inputs |= {f"{at}.{s}": builder.lshr(value, I64(16 * s)) for s in range(4)}
            elif isinstance(kind, types.Float):
                inputs[f"{at}"] = builder.bitcast(
                    context.cast(builder, value, kind, types.float64), I64
                )
            else:
                inputs[f"{at}"] = context.cast(builder, value, kind, types.int64)
        if isinstance(self.result, ViewRules):
            return values[0]
        program = flatten(self.deal.changes(), [lift(each) for each in _numbers_in(self.result)])
        emitter = Emitter(builder, program, 1, **inputs)
        emitter.run()
        return self._assemble(context, emitter, self.result, iter(program.results))

    def _assemble(
        self, context: BaseContext, emitter: Emitter, result: Any, places: Iterator[int]
    ) -> ir.Value:
        builder, kind = emitter.builder, self.type_of(result)
        if isinstance(result, tuple):
            parts = [self._assemble(context, emitter, each, places) for each in result]
            return context.make_tuple(builder, kind, parts)
        if kind == CARDS:
            mask = I64(0)
            for suit in range(4):
                mask = builder.or_(
                    mask, builder.shl(emitter.number(next(places), 64), I64(16 * suit))
                )
            return mask
        if kind == types.boolean:
            return emitter.holds(next(places))
        return emitter.number(next(places), 64 if kind == types.int64 else 0)


def _numbers_in(result: Any) -> list[Any]:
    if isinstance(result, tuple):
        return [number for each in result for number in _numbers_in(each)]
    return list(by_suit(result)) if isinstance(result, Cards) else [result]


def _lowering(word: Word) -> Callable[..., ir.Value]:
    def lower(
        context: BaseContext,
        builder: ir.IRBuilder,
        signature: Signature,
        values: Sequence[ir.Value],
    ) -> ir.Value:
        return _Call(word, signature.args).emit(context, builder, signature.args, values)

    return lower


def _signature(word: Word, kinds: Sequence[types.Type], named: dict | None = None) -> Signature:
    if named:
        raise errors.TypingError("queensim: give the kit's words their arguments by position")
    call = _Call(word, kinds)
    return call.type_of(call.result)(*map(_bare, kinds))


def _declare(key: Word, template: type[templates.FunctionTemplate]) -> None:
    template.key = staticmethod(key)
    templates.infer_global(key, types.Function(template))


def teach(key: Word, word: Word | None = None, *operands: types.Type) -> Word:
    """Make `key` callable from compiled code, as `word`; with `operands`, only for those types."""
    meaning = word or key

    class Template(templates.AbstractTemplate):
        def generic(self, args: Sequence[types.Type], kws: dict) -> Signature | None:
            return _signature(meaning, args, kws) if not operands or args == operands else None

    _declare(key, Template)
    lower_builtin(key, *(operands or [types.VarArg(types.Any)]))(_lowering(meaning))
    return key


@intrinsic
def narrowed(_: Any, view: ViewType, among: CardsType) -> tuple[Signature, Word]:
    """The same view, in which only these cards are legal."""
    return view(view, CARDS), lambda context, builder, _, given: builder.insert_value(*given, 3)


_strategies: dict[Hashable, Word | None] = {}


def teach_strategy(player: Strategy, version: str, game: Game, passing: bool) -> Word | None:
    """A stand-in for its play or its pass, if that can be traced: its choice, and if it raised."""
    key = str(player), version, game.rules, passing
    if key not in _strategies:
        try:
            _strategies[key] = _traced(player, game, [PASSING] if passing else range(game.seats))
        except Exception:  # Compiling it says what is wrong, if anything is.
            _strategies[key] = None
    return _strategies[key]


def _traced(player: Strategy, game: Game, phases: Sequence[int]) -> Word:
    def word(view: View) -> tuple[Cards, Any]:
        return traced_choice(moment_of(view).deal, lambda: player(view))[:2]

    calls = [_Call(word, [ViewType(game)], phase) for phase in phases]
    result = types.Tuple([CARDS, types.boolean])

    def lower(
        context: BaseContext,
        builder: ir.IRBuilder,
        signature: Signature,
        values: Sequence[ir.Value],
    ) -> ir.Value:
        phase = _lowering(lambda view: view.position)(context, builder, signature, values)
        end, blocks = builder.append_basic_block(), [builder.append_basic_block() for _ in calls]
        switch, choices = builder.switch(phase, blocks[0]), []
        for at, (call, block) in enumerate(zip(calls, blocks, strict=True)):
            switch.add_case(I64(at), block)
            builder.position_at_end(block)
            choices.append((call.emit(context, builder, signature.args, values), builder.block))
            builder.branch(end)
        builder.position_at_end(end)
        chosen = builder.phi(context.get_value_type(result))
        for choice in choices:
            chosen.add_incoming(*choice)
        return chosen

    class Template(templates.AbstractTemplate):
        def generic(self, args: Sequence[types.Type], kws: dict) -> Signature | None:
            return result(*args)

    _declare(word, Template)
    lower_builtin(word, ViewType)(lower)
    return word


def _is_method(name: str) -> bool:
    return inspect.isfunction(getattr(View, name, None))


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = ViewType

    def generic_resolve(self, owner: ViewType, name: str) -> types.Type:
        if name.startswith("_"):
            raise errors.TypingError(f"queensim: the view has no {name}")
        if isinstance(owner, RulesType) or not _is_method(name):
            return _signature(operator.attrgetter(name), [owner]).return_type

        class Method(templates.AbstractTemplate):
            key = f"View.{name}"

            def generic(self, args: Sequence[types.Type], kws: dict) -> Signature | None:
                found = _signature(getattr(View, name), [owner, *args], kws)
                return templates.signature(found.return_type, *found.args[1:], recvr=owner)

        return types.BoundFunction(Method, owner)


@imputils.lower_getattr_generic(ViewType)
def _read_attribute(
    context: BaseContext, builder: ir.IRBuilder, owner: types.Type, value: ir.Value, name: str
) -> ir.Value:
    return _Call(operator.attrgetter(name), [owner]).emit(context, builder, [owner], [value])


for _name in filter(_is_method, vars(View)):
    lower_builtin(f"View.{_name}", ViewType, types.VarArg(types.Any))(
        _lowering(getattr(View, _name))
    )

for _word in (
    *(words.some, words.none, words.count, words.where, words.prefer, words.lowest),
    *(words.highest, words.rank, words.above, words.below, words.suit_of, words.is_one),
    *(words.shortest_suit, words.longest_suit, graph.larger, graph.smaller),
):
    teach(_word)
teach(operator.invert, None, CARDS)
teach(len, words.count, CARDS)
teach(operator.not_, words.none, CARDS)
teach(
    operator.contains,
    lambda among, card: words.some(among & card) & words.none(card - among),
    CARDS,
    CARDS,
)


def teach_on_masks(
    keys: Iterable[Word],
    result: types.Type,
    operands: Sequence[types.Type],
    build: Callable[..., ir.Value],
) -> None:
    """The commonest operators take one instruction on the whole mask."""
    for key in keys:
        cases = [result(*operands)]
        _declare(key, type("OnMasks", (templates.ConcreteTemplate,), {"cases": cases}))
        lower_builtin(key, *operands)(lambda context, builder, sig, args: build(builder, *args))


_PAIR = (CARDS, CARDS)
teach_on_masks((operator.and_, operator.iand), CARDS, _PAIR, ir.IRBuilder.and_)
teach_on_masks((operator.or_, operator.ior), CARDS, _PAIR, ir.IRBuilder.or_)
teach_on_masks((operator.xor, operator.ixor), CARDS, _PAIR, ir.IRBuilder.xor)
teach_on_masks((operator.sub, operator.isub), CARDS, _PAIR, lambda b, x, y: b.and_(x, b.not_(y)))
teach_on_masks([operator.eq], types.boolean, _PAIR, lambda b, x, y: b.icmp_signed("==", x, y))
teach_on_masks([operator.ne], types.boolean, _PAIR, lambda b, x, y: b.icmp_signed("!=", x, y))
teach_on_masks([bool], types.boolean, [CARDS], lambda b, x: b.icmp_signed("!=", x, I64(0)))


@lower_builtin("getiter", CardsType)
def _start_loop(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
) -> ir.Value:
    with builder.goto_entry_block():
        left = builder.alloca(I64)
    builder.store(values[0], left)
    return left


@lower_builtin("iternext", CardsIterator)
@imputils.iternext_impl(imputils.RefType.BORROWED)
def _next_card(
    context: BaseContext,
    builder: ir.IRBuilder,
    signature: Signature,
    values: Sequence[ir.Value],
    result: imputils._IternextResult,
) -> None:
    left = builder.load(values[0])
    card = builder.and_(left, builder.neg(left))
    result.set_valid(builder.icmp_signed("!=", left, I64(0)))
    result.yield_(card)
    builder.store(builder.xor(left, card), values[0])


@overload(words.cards, prefer_literal=True, strict=False)
def _named_cards(text: types.Type) -> Word:
    if not isinstance(text, types.StringLiteral):
        raise errors.TypingError("queensim: write the text of cards(...) in place")
    named = from_mask(to_mask(words.cards(text.literal_value)))
    return lambda text: named
