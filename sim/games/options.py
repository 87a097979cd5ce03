"""The kinds of value that a rule option takes, each read from Python or from typed text."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BeforeValidator, ValidationInfo

from sim.common.errors import SimError, fold, match_name, shown
from sim.common.inputs import whole_number
from sim.games.cards import NAMES, RANKS, SUIT_NAMES, SUIT_SYMBOLS, SUITS, mask_of, names_in
from sim.games.notation import read_card, read_cards

# Scores are worked out in 16-bit lanes.
MOST_POINTS = 30_000
LONGEST_CYCLE = 24
PASSES = ("none", "left", "right", "across")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def is_off(value: object) -> bool:
    """Whether a value switches an option off."""
    return value is None or (isinstance(value, str) and fold(value) in ("none", "null", "off"))


def one_of(*choices: str) -> BeforeValidator:
    def read(value: object, info: ValidationInfo) -> str:
        spelt = "none" if "none" in choices and is_off(value) else value
        return match_name(spelt, choices, f"value for {info.field_name}")

    return BeforeValidator(read)


def between(low: int, high: int, *, optional: bool = False) -> BeforeValidator:
    def read(value: object, info: ValidationInfo) -> int | None:
        if optional and is_off(value):
            return None
        return whole_number(value, str(info.field_name), low, high)

    return BeforeValidator(read)


def read_switch(value: object, info: ValidationInfo) -> bool:
    typed = "" if isinstance(value, int) and value not in (0, 1) else str(value).strip().lower()
    if typed not in _YES + _NO:
        raise SimError(f"{info.field_name} must be true or false, not {shown(value)}.")
    return typed in _YES


def read_cycle(value: object) -> tuple[str, ...]:
    if is_off(value):
        return ("none",)
    entries: Any = re.findall(r"""[^\s,;/\[\]()"']+""", value) if isinstance(value, str) else value
    ordered = isinstance(entries, Iterable) and not isinstance(entries, Mapping | set | frozenset)
    cycle = list(itertools.islice(entries, LONGEST_CYCLE + 1)) if ordered else []
    if not 1 <= len(cycle) <= LONGEST_CYCLE:
        raise SimError(
            f"passing must list 1 to {LONGEST_CYCLE} of {', '.join(PASSES)}, not {shown(value)}."
        )
    return tuple("none" if is_off(each) else match_name(each, PASSES, "pass") for each in cycle)


def read_removed(value: object) -> tuple[str, ...]:
    return () if is_off(value) else tuple(names_in(mask_of(read_cards(value))))


def card_point_pairs(value: object) -> list[tuple[Any, Any]]:
    """The (card, points) pairs of a mapping, or of text such as "JD:-10, QS:13"."""
    return typed_pairs(value, "card_points must give cards their points, as in JD:-10")


def typed_pairs(value: object, expected: str) -> list[tuple[Any, Any]]:
    if isinstance(value, Mapping):
        return list(value.items())
    if is_off(value):
        return []
    if isinstance(value, str):
        text = re.sub(r"\s*[:=]\s*", ":", re.sub(r"""[{}"']""", "", value))
        entries = [entry.partition(":") for entry in re.findall(r"[^\s,;]+", text)]
        if all(colon for _, colon, _ in entries):
            return [(card, points) for card, _, points in entries]
    raise SimError(f"{expected}, not {shown(value)}.")


def card_or_suit(typed: object) -> str:
    """The name of a card, or of a suit given as "hearts", "heart", "H" or "♥"."""
    word = fold(typed).strip("\ufe0e\ufe0f") if isinstance(typed, str) else ""
    for suit, letter, symbol in zip(SUIT_NAMES, SUITS, SUIT_SYMBOLS, strict=True):
        if word in (suit, suit[:-1], letter.lower(), symbol):
            return suit
    if len(word) > 3 and word.isalpha():
        return match_name(typed, SUIT_NAMES, "suit")
    return NAMES[read_card(typed)]


def named_points(pairs: Iterable[tuple[object, object]]) -> dict[str, int]:
    """The points of each card or suit that is named."""
    points: dict[str, int] = {}
    for typed, worth in pairs:
        if (name := card_or_suit(typed)) in points:
            raise SimError(f"card_points names {name} twice.")
        points[name] = whole_number(worth, f"card_points for {name}", -MOST_POINTS, MOST_POINTS)
    return points


def by_card(points: Mapping[str, int]) -> dict[str, int]:
    """A suit's points go to each of its cards, but those that are named singly."""
    suits = [
        (letter, suit) for letter, suit in zip(SUITS, SUIT_NAMES, strict=True) if suit in points
    ]
    whole = {rank + letter: points[suit] for letter, suit in suits for rank in RANKS}
    return whole | {name: worth for name, worth in points.items() if name not in SUIT_NAMES}
