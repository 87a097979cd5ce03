"""Conditions on a deal: cards that a seat is or is not dealt, and bounds on its suit lengths."""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sim.common.errors import SimError, match_name, shown
from sim.common.inputs import whole_number
from sim.games.cards import (
    SUIT_NAMES,
    SUIT_SIZE,
    SUIT_SYMBOLS,
    SUITS,
    WHOLE_SUIT,
    Shape,
    mask_of,
    names_in,
)
from sim.games.notation import LONGEST_TEXT, dashed_suits, read_card, read_hands

_BOUND = re.compile(
    rf"([^\W\d]+|[{SUIT_SYMBOLS}])\ufe0f?\s*(<=|>=|==|=|<|>|≤|≥)\s*(-?\d{{1,9}})"
    r"(?:\s*(?:-|–|\.\.)\s*(\d{1,9})(?![^\s,;]))?(\+)?(?![^\s,;])"
)
_SEAT = re.compile(r"(?:^|[;,\n])\s*(?:seat\s*)?(\d+)\s*:", re.IGNORECASE)
_BARRED = re.compile(r"!\s*([^\s,;!]*)")
_EXAMPLE = "'0: QS 2S 3S spades=3'"
Lengths = list[list[int]]  # By seat, then suit.


@dataclass(frozen=True)
class Conditions:
    shape: Shape
    cards: tuple[int, ...]  # A mask for each seat.
    low: tuple[tuple[int, ...], ...]  # By seat, then suit. The fixed cards count.
    high: tuple[tuple[int, ...], ...]
    barred: tuple[int, ...] = ()  # If any card is kept out of a hand, a mask for each seat.

    def texts(self) -> list[str]:
        """One spelling for one set of conditions, which reads back the same."""
        texts = []
        for seat, cards in enumerate(self.cards):
            bounds = zip(SUIT_NAMES, self.low[seat], self.high[seat], _lengths(cards), strict=True)
            words = names_in(cards)
            words += [f"!{name}" for name in names_in(self.barred[seat] if self.barred else 0)]
            words += [
                f"{suit}={low}" if low == high else f"{suit}={low}-{high}"
                for suit, low, high, fixed in bounds
                if (low, high) != (fixed, SUIT_SIZE)
            ]
            texts += [f"{seat}: {' '.join(words)}"] if words else []
        return texts or ["0:"]


def _lengths(cards: int) -> list[int]:
    return [((cards >> (16 * suit)) & WHOLE_SUIT).bit_count() for suit in range(len(SUITS))]


def _suit(name: str) -> int:
    for letters in (SUITS, SUIT_SYMBOLS):
        if len(name) == 1 and name.upper() in letters:
            return letters.index(name.upper())
    return SUIT_NAMES.index(match_name(name.lower().removesuffix("s") + "s", SUIT_NAMES, "suit"))


def _bound(found: re.Match[str]) -> tuple[int, int, int]:
    name, relation, first, last, or_more = found.groups()
    low, high = (
        whole_number(n, f"A length of {name}", 0, SUIT_SIZE) for n in (first, last or first)
    )
    if relation in ("=", "=="):
        return _suit(name), low, SUIT_SIZE if or_more else high
    if last or or_more:
        raise SimError(f"{shown(found[0])} is not a length. Write a range as {name}=2-4.")
    if relation in (">", ">=", "≥"):
        return _suit(name), low + (relation == ">"), SUIT_SIZE
    return _suit(name), 0, high - (relation == "<")


def _barred_card(text: str) -> int:
    try:
        return read_card(text)
    except SimError as error:
        raise SimError(f"A ! keeps out one card, as in '0: !QS !KS'. {error}") from None


def _by_seat(given: object, seats: int) -> Iterable[tuple[object, object]]:
    if isinstance(given, Mapping):
        return given.items()
    entries = (
        [given] if isinstance(given, str) else list(given) if isinstance(given, Iterable) else []
    )
    if not entries:
        raise SimError(
            f"given must be conditions such as {_EXAMPLE}, or a file, not {shown(given)}."
        )
    if len(entries) == seats and not any(isinstance(e, str) and _SEAT.match(e) for e in entries):
        return enumerate(entries)
    pairs: list[tuple[object, object]] = []
    for entry in entries:
        if not isinstance(entry, str) or not _SEAT.match(entry):
            raise SimError(
                f"{shown(entry)} must start with a seat from 0 to {seats - 1}, as in {_EXAMPLE}."
            )
        parts = _SEAT.split(entry)
        pairs += zip(parts[1::2], parts[2::2], strict=True)
    return pairs


def _explain_lengths(low: Lengths, high: Lengths, shape: Shape) -> None:
    """Refuse lengths that no deal has. By Hoffman's theorem, some seats and suits then show why."""
    everyone, all_suits, sizes = range(shape.seats), range(len(SUITS)), _lengths(shape.pack)
    for seat, suit in itertools.product(everyone, all_suits):
        if low[seat][suit] > high[seat][suit]:
            raise SimError(
                f"No deal fits: seat {seat} needs at least {low[seat][suit]} {SUIT_NAMES[suit]}, "
                f"and at most {high[seat][suit]}."
            )
    groups = (
        [group for size in range(len(whole) + 1) for group in itertools.combinations(whole, size)]
        for whole in (everyone, all_suits)
    )
    for seats, suits in sorted(itertools.product(*groups), key=lambda g: len(g[0] + g[1])):
        rest, other = set(everyone) - set(seats), set(all_suits) - set(suits)
        who = f"seat{'s' * (len(seats) > 1)} {' and '.join(map(str, seats))}"
        what = " and ".join(SUIT_NAMES[suit] for suit in suits)
        cards, places = sum(sizes[suit] for suit in suits), shape.hand * len(seats)
        most = cards - sum(low[s][t] for s in rest for t in suits)
        most += sum(high[s][t] for s in seats for t in other)
        least = cards - sum(high[s][t] for s in rest for t in suits)
        least += sum(low[s][t] for s in seats for t in other)
        if not seats and not least <= 0 <= most:
            needed = f"at least {cards - most}" if most < 0 else f"at most {cards - least}"
            raise SimError(
                f"No deal fits: the seats ask for {needed} {what}, of the pack's {cards}."
            )
        if not least <= places <= most:
            held = f"at most {most}" if most < places else f"at least {least}"
            because = f", given the other seats' {what}" if suits else ""
            raise SimError(f"No deal fits: {who} would hold {held} cards, not {places}{because}.")


def read_conditions(given: object, shape: Shape) -> Conditions:
    """From "SEAT: CARDS !CARD SUIT=N" or a list of such, a mapping by seat, or all the hands."""
    low, high = ([[n] * len(SUITS) for _ in range(shape.seats)] for n in (0, SUIT_SIZE))
    hands: list[object] = [None] * shape.seats
    barred = [0] * shape.seats
    for typed, wanted in _by_seat(given, shape.seats):
        seat = whole_number(typed, "A seat", 0, shape.seats - 1)
        if isinstance(wanted, list | tuple) and all(isinstance(each, str) for each in wanted):
            wanted = " ".join(wanted)
        if isinstance(wanted, str) and len(wanted) <= LONGEST_TEXT:
            barred[seat] |= mask_of(map(_barred_card, _BARRED.findall(wanted))) & shape.pack
            wanted = _BARRED.sub(" ", wanted)
            for suit, least, most in map(_bound, _BOUND.finditer(wanted)):
                low[seat][suit] = max(low[seat][suit], least)
                high[seat][suit] = min(high[seat][suit], most)
            wanted = _BOUND.sub(" ", wanted).strip(" ,;\t\r\n") or None
            for suit in dashed_suits(wanted or ""):
                high[seat][suit] = 0
            if wanted and re.search("[<>=]", wanted):
                raise SimError(f"{shown(wanted)} is not a length such as spades=3, >=7 or =2-4.")
        if wanted is not None:
            hands[seat] = wanted if hands[seat] is None else f"{hands[seat]} {wanted}"
    cards = read_hands(hands, shape, whole=False)
    low = [list(map(max, least, _lengths(own))) for least, own in zip(low, cards, strict=True)]
    _explain_lengths(low, high, shape)
    for seat, (own, out) in enumerate(zip(cards, barred, strict=True)):
        if own & out:
            raise SimError(f"Seat {seat} cannot both have and lack {names_in(own & out)[0]}.")
    kept_out = tuple(out & ~sum(cards) for out in barred)  # Another's card is out already.
    lengths = tuple(map(tuple, low)), tuple(map(tuple, high))
    return Conditions(shape, cards, *lengths, kept_out if any(kept_out) else ())
