"""Sets of cards, and the words that rules and strategies are written in.

A set is four numbers, one a suit, with a bit for each rank from the two up. One card is a set
of one. Every word works alike on one deal and on lanes. A set without lanes is also kept as one
mask, on which the commonest words take a short cut: that is most of the speed of plain Python.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, overload

from sim.common.errors import SimError, shown
from sim.compiler.graph import (
    Amount,
    Lanes,
    NotBranchFree,
    TooManyPaths,
    Value,
    count_bits,
    fill_down,
    is_truth,
    larger,
    pick,
    select,
)
from sim.compiler.plain import FALSE, TRUE, Number, plain
from sim.compiler.record import Field, Lasts, Record, Seen
from sim.games.cards import PACK, SUIT_SIZE, WHOLE_SUIT, mask_of, names_in
from sim.games.notation import read_cards

NO_TEXT = 'turns cards or a fraction into text. To test a card, write card == cards("QS")'
NO_ORDER = "cards have no order; compare rank(card), or use lowest and highest"
TWOS = 0x0001_0001_0001_0001  # Times a rank's bit, it is that rank in every suit.
_new = object.__new__


class SetAsNumber(TypeError):
    def __init__(self) -> None:
        super().__init__("a set of cards cannot be combined with a number")


class Cards:
    """A set of cards, as `cards("AS KS")` makes it. A single card is a set of one.

    Combine sets with `&` (both), `|` (either), `-` (without) and `~` (not). `len(cards)`, `card in
    cards`, `if cards:` and `for card in cards:` work too. `card.rank` is `rank(card)`, and
    `card.suit` is `suit_of(card)`.

    >>> cards("2C 9H QS AS") & SPADES - QS
    cards('AS')
    """

    _mask: int | None = None  # As `sim.games.cards` writes it, unless it has lanes.
    _suits: tuple[Value, ...] = ()  # Left out of a set that was made from its mask.
    _single = False  # Known to hold one card at most, which makes some words cheaper.
    _end_of: "tuple[Cards, Value] | None" = None  # The highest, or else lowest, of a set.

    def __init__(self, suits: Iterable[Value], single: bool = False) -> None:
        self._suits, self._single = tuple(suits), single
        if len(self._suits) != 4 or isinstance(self._suits[0], str | Cards):
            raise SimError('Cards is the type of a set. To make one, write cards("QS AH").')
        if all(isinstance(suit, int) for suit in self._suits):
            clubs, diamonds, hearts, spades = map(int, self._suits)
            self._mask = clubs | (diamonds << 16) | (hearts << 32) | (spades << 48)

    @property
    def rank(self) -> Value:
        """The rank of the card, from 2 to 14, as `rank` gives it."""
        return rank(self)

    @property
    def suit(self) -> "Cards":
        """The suit of the card, such as `SPADES`, as `suit_of` gives it."""
        return suit_of(self)

    def _pairs(self, other: "Cards") -> Iterator[tuple[Value, Value]]:
        if isinstance(other, Lanes | int | float):
            raise SetAsNumber
        if not isinstance(other, Cards):
            raise TypeError(f"a set of cards cannot be combined with {_kind_of(other)}")
        return zip(by_suit(self), by_suit(other), strict=True)

    def __and__(self, other: "Cards") -> "Cards":
        if self._mask is not None and type(other) is Cards and other._mask is not None:
            return from_mask(self._mask & other._mask)
        return Cards([a & b for a, b in self._pairs(other)], is_single(self) or is_single(other))

    def __or__(self, other: "Cards") -> "Cards":
        if self._mask is not None and type(other) is Cards and other._mask is not None:
            return from_mask(self._mask | other._mask)
        return Cards([a | b for a, b in self._pairs(other)])

    def __xor__(self, other: "Cards") -> "Cards":
        return Cards([a ^ b for a, b in self._pairs(other)])

    def __sub__(self, other: "Cards") -> "Cards":
        if self._mask is not None and type(other) is Cards and other._mask is not None:
            return from_mask(self._mask & ~other._mask)
        return Cards([a & ~b for a, b in self._pairs(other)], is_single(self))

    def __invert__(self) -> "Cards":
        if self._mask is not None:
            return from_mask(self._mask ^ PACK)
        return Cards([suit ^ WHOLE_SUIT for suit in by_suit(self)])

    def __eq__(self, other: object) -> Any:
        if self._mask is not None and type(other) is Cards and other._mask is not None:
            return TRUE if self._mask == other._mask else FALSE
        return other is not None and none(self ^ other)  # type: ignore[operator]

    def __ne__(self, other: object) -> Any:
        return other is None or some(self ^ other)  # type: ignore[operator]

    def __lt__(self, other: object) -> NoReturn:
        raise TypeError(NO_ORDER)

    __le__ = __gt__ = __ge__ = __lt__

    def __add__(self, other: object = 0) -> Any:
        if isinstance(other, Lanes | int | float):
            raise SetAsNumber
        return NotImplemented

    __radd__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
    __floordiv__ = __mod__ = __pow__ = __neg__ = __abs__ = __round__ = __add__
    __rand__ = __ror__ = __rxor__ = __add__

    def __hash__(self) -> int:
        if self._mask is None and isinstance(ranks(self), Lanes):
            raise NotBranchFree("looks up cards that differ from deal to deal")
        return hash(to_mask(self))

    def __bool__(self) -> bool:
        return bool(some(self) if self._mask is None else self._mask)

    def __len__(self) -> int:
        return count(self) if self._mask is None else self._mask.bit_count()  # type: ignore[return-value]

    def __contains__(self, card: "Cards") -> bool:
        if self._mask is not None and type(card) is Cards and card._mask:
            return (self._mask & card._mask) == card._mask
        return bool(holds(self, card))

    def __iter__(self) -> Iterator["Cards"]:
        if self._mask is None and isinstance(ranks(self), Lanes):
            raise TooManyPaths("loops over cards that differ from deal to deal")
        return _each_card(to_mask(self))

    def __str__(self) -> str:
        if isinstance(ranks(self), Lanes):
            raise NotBranchFree(NO_TEXT)
        return " ".join(names_in(to_mask(self)))

    def __repr__(self) -> str:
        return f"cards({str(self)!r})"


def _each_card(mask: int) -> Iterator[Cards]:
    while mask:
        yield from_mask(mask & -mask)
        mask &= mask - 1


def _ranks_in(mask: int) -> int:
    mask |= mask >> 32
    return (mask | (mask >> 16)) & WHOLE_SUIT


def _kind_of(thing: object) -> str:
    if isinstance(thing, str):
        return f"text; write cards({thing!r})"
    return "a number" if isinstance(thing, Lanes | int | float) else type(thing).__name__


def by_suit(cards: Cards) -> tuple[Value, ...]:
    """The four numbers of a set: clubs, diamonds, hearts, spades."""
    if not isinstance(cards, Cards):
        raise TypeError(f"expected a set of cards, not {_kind_of(cards)}")
    if cards._suits or (mask := cards._mask) is None:
        return cards._suits
    return mask & WHOLE_SUIT, (mask >> 16) & WHOLE_SUIT, (mask >> 32) & WHOLE_SUIT, mask >> 48


def is_single(cards: Cards) -> bool:
    """Whether the set is known, in every deal, to hold one card at most."""
    return cards._single if cards._mask is None else cards._mask.bit_count() <= 1


def from_mask(mask: int) -> Cards:
    """The set that `sim.games.cards` writes as this mask."""
    made = _new(Cards)
    made._mask = mask
    return made


def to_mask(cards: Cards) -> int:
    """One deal's set as a mask."""
    if type(cards) is Cards and cards._mask is not None:
        return cards._mask
    return sum(int(held) << (16 * suit) for suit, held in enumerate(by_suit(cards)))


def card_numbered(number: Value) -> Cards:
    """The card 16 × suit + rank."""
    bit = pick(number & 15, [1 << rank for rank in range(SUIT_SIZE)])
    return Cards([select((number >> 4) == suit, bit, 0) for suit in range(4)], single=True)


def number_of(card: Cards) -> Value:
    """The reverse of `card_numbered`."""
    suit = sum(select(held != 0, 16 * suit, 0) for suit, held in enumerate(by_suit(card)))
    return (suit + count_bits(larger(ranks(card) - 1, 0))) & 63


def cards(text: str) -> Cards:
    """Return the set of the cards that `text` names.

    >>> cards("Q♠ 10h")
    cards('TH QS')
    """
    return from_mask(mask_of(read_cards(text)))


def as_cards(choice: object) -> Cards:
    """A strategy's answer. Plain Python may also answer with text, or with a list of cards."""
    if isinstance(choice, Cards):
        return choice
    if isinstance(choice, str | list | tuple | set):
        each: Iterable[object] = [choice] if isinstance(choice, str) else choice
        return cards(" ".join(map(str, each)))
    raise SimError(f"{shown(choice)} is not a card.")


NO_CARDS = from_mask(0)
SUITS = CLUBS, DIAMONDS, HEARTS, SPADES = tuple(from_mask(WHOLE_SUIT << (16 * s)) for s in range(4))
ALL_CARDS = ~NO_CARDS
QS = cards("QS")


def ranks(cards: Cards) -> Value:
    """A bit for each rank in the set. Of two single cards, the higher has the larger number."""
    if type(cards) is Cards and cards._mask is not None:
        return _ranks_in(cards._mask)
    clubs, diamonds, hearts, spades = by_suit(cards)
    return (clubs | diamonds) | (hearts | spades)


def some(cards: Cards) -> Value:
    """Return whether `cards` has a card.

    >>> bool(some(cards("2C 9H") & HEARTS))
    True
    """
    return plain(ranks(cards) != 0)


def none(cards: Cards) -> Value:
    """Return whether `cards` is empty.

    >>> bool(none(cards("2C 9H") & SPADES))
    True
    """
    return plain(ranks(cards) == 0)


def holds(cards: Cards, part: Cards) -> Value:
    """`part in cards`, without a branch. No set holds the empty one."""
    return some(cards & part) & (is_single(part) or none(part - cards))


def count(cards: Cards) -> Value:
    """Return the number of cards in `cards`.

    >>> count(cards("2C 9H KH") & HEARTS)
    2
    """
    if type(cards) is Cards and cards._mask is not None:
        return Number(cards._mask.bit_count())
    suits = by_suit(cards)
    return plain(some(cards) + 0 if is_single(cards) else sum(map(count_bits, suits)))


def is_one(cards: Cards) -> Value:
    """Whether the set has exactly one card."""
    merged = ranks(cards)
    return plain(merged > 0) & ((merged & (merged - 1)) == 0) & (sum(by_suit(cards)) == merged)


@overload
def where(condition: Value | Cards, yes: Cards, no: Cards) -> Cards: ...
@overload
def where(condition: Value | Cards, yes: Amount, no: Amount) -> Amount: ...
def where(condition: Value | Cards, yes: Any, no: Any) -> Any:
    """Return `yes` if `condition` holds, or else `no`. Both are sets, or both are numbers.

    >>> where(count(HEARTS) > 5, QS, NO_CARDS)
    cards('QS')
    """
    if isinstance(condition, Cards):
        condition = some(condition)
    of_sets = type(yes) is type(no) is Cards
    if of_sets and isinstance(condition, int) and None not in (yes._mask, no._mask):
        return yes if condition else no
    if not isinstance(yes, Cards) and not isinstance(no, Cards):
        chosen = plain(select(condition, yes, no))
        # Beside a number, a condition is one too, as it must be on lanes. That matters to `~`.
        return chosen + 0 if is_truth(chosen) and is_truth(yes) != is_truth(no) else chosen
    suits = zip(by_suit(yes), by_suit(no), strict=True)
    return Cards([select(condition, a, b) for a, b in suits], is_single(yes) and is_single(no))


def prefer(cards: Cards, wanted: Cards) -> Cards:
    """Return those of `cards` that are `wanted`, or all of `cards` if none is.

    >>> prefer(cards("2C 9H"), HEARTS), prefer(cards("2C 9H"), SPADES)
    (cards('9H'), cards('2C 9H'))
    """
    found = cards & wanted
    return where(none(found), cards, found)


def _one_of_rank(suits: tuple[Value, ...], bit: Value) -> list[Value]:
    if sum(isinstance(suit, Lanes) or suit != 0 for suit in suits) == 1:  # It is in that suit.
        return [bit if isinstance(suit, Lanes) or suit else 0 for suit in suits]
    picked = []
    for suit in suits:
        picked.append(suit & bit)
        bit = bit & ~suit
    return picked


def lowest(cards: Cards) -> Cards:
    """Return the lowest of `cards`, if any. Ties go to clubs, then diamonds, hearts and spades.

    >>> lowest(cards("KC 3H 3S"))
    cards('3H')
    """
    merged = ranks(cards)
    if type(merged) is int and cards._mask is not None:
        tied = cards._mask & ((merged & -merged) * TWOS)
        return from_mask(tied & -tied)
    return _as_end(Cards(_one_of_rank(by_suit(cards), merged & -merged), True), cards, False)


def highest(cards: Cards) -> Cards:
    """Return the highest of `cards`, if any. Ties go to spades, then hearts, diamonds and clubs.

    >>> highest(cards("KC KH 3S"))
    cards('KH')
    """
    merged = ranks(cards)
    if type(merged) is int and cards._mask is not None:
        tied = cards._mask & ((TWOS << merged.bit_length()) >> 1)
        return from_mask((1 << tied.bit_length()) >> 1)
    filled = fill_down(merged)
    card = Cards(_one_of_rank(by_suit(cards)[::-1], filled ^ (filled >> 1))[::-1], single=True)
    return _as_end(card, cards, True)


def _as_end(card: Cards, among: Cards, is_top: Value) -> Cards:
    card._end_of = among, is_top
    return card


def either(choose: Callable[[Value, Value], Value], yes: Cards, no: Cards) -> Cards:
    """Join two branches by `choose`. However many end in `lowest` or `highest`, one search does."""

    def among(a: Cards, b: Cards) -> Cards:
        return Cards(map(choose, by_suit(a), by_suit(b)), is_single(a) and is_single(b))

    end = yes._end_of or no._end_of
    if not (end and is_single(yes) and is_single(no)):
        return among(yes, no)
    # A single card is both ends of itself.
    one, top = yes._end_of or (yes, end[1])
    other, other_top = no._end_of or (no, top)
    both, is_top = among(one, other), choose(top, other_top)
    return _as_end(where(is_top, highest(both), lowest(both)), both, is_top)


def rank(card: Cards) -> Value:
    """Return the rank of `card`, from 2 to 14. A larger set gives its highest, and an empty one 0.

    >>> rank(QS)
    12
    """
    merged = ranks(card)
    if type(merged) is int and card._mask is not None:
        return Number(merged.bit_length() + 1 if merged else 0)
    up_to = larger(2 * merged - 1, 0) if is_single(card) else fill_down(merged)
    return plain(count_bits(up_to) + (merged > 0))


def above(cards: Cards) -> Cards:
    """Return every card that outranks one of `cards` in its own suit.

    >>> above(QS)
    cards('KS AS')
    """
    return Cards([(-suit ^ suit) & WHOLE_SUIT for suit in by_suit(cards)])


def below(cards: Cards) -> Cards:
    """Return every card that one of `cards` outranks in its own suit.

    >>> below(cards("4H"))
    cards('2H 3H')
    """
    if type(cards) is Cards and (mask := cards._mask) is not None and mask.bit_count() <= 1:
        return from_mask(mask and mask - (1 << ((mask.bit_length() - 1) & -16)))
    suits = by_suit(cards)
    return Cards(
        [larger(suit - 1, 0) if is_single(cards) else fill_down(suit) >> 1 for suit in suits]
    )


def suit_of(cards: Cards) -> Cards:
    """Return all thirteen cards of each suit in which `cards` has a card.

    >>> bool(suit_of(QS) == SPADES)
    True
    """
    if type(cards) is Cards and cards._mask is not None:  # Any card carries into its suit's bit 13.
        return from_mask((((cards._mask + PACK) >> SUIT_SIZE) & TWOS) * WHOLE_SUIT)
    return Cards([select(suit != 0, WHOLE_SUIT, 0) for suit in by_suit(cards)])


def _suit_with_least(cards: Cards, measures: list[Value]) -> Cards:
    least, chosen = measures[0], cards & CLUBS
    for suit, measure in zip(SUITS[1:], measures[1:], strict=True):
        better = measure < least
        least, chosen = select(better, measure, least), where(better, cards & suit, chosen)
    return chosen


def shortest_suit(cards: Cards) -> Cards:
    """Return the part of `cards` in its shortest suit, voids aside. Ties go to clubs first.

    >>> shortest_suit(cards("2C 3C 9H"))
    cards('9H')
    """
    return _suit_with_least(cards, [(count_bits(suit) - 1) & 15 for suit in by_suit(cards)])


def longest_suit(cards: Cards) -> Cards:
    """Return the part of `cards` in its longest suit. Ties go to clubs first.

    >>> longest_suit(cards("2C 3C 9H"))
    cards('2C 3C')
    """
    return _suit_with_least(cards, [-count_bits(suit) for suit in by_suit(cards)])


class CardsField(Field[Cards]):
    """A set of cards in each deal of a record."""

    width = 4

    def __init__(self, seen: Seen = Seen.NOBODY, lasts: Lasts = Lasts.DEAL) -> None:
        super().__init__(0, WHOLE_SUIT, seen, lasts)

    def read(self, record: Record, row: int) -> Cards:
        if record.loads is None:
            clubs, diamonds, hearts, spades = record.cells[row : row + 4]
            return from_mask(clubs | (diamonds << 16) | (hearts << 32) | (spades << 48))
        return Cards([record.read(row + suit, 0, WHOLE_SUIT) for suit in range(4)])

    def write(self, record: Record, row: int, value: Cards) -> None:
        for suit, held in enumerate(by_suit(value)):
            record.write(row + suit, held)
