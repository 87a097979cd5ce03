"""Messages and numbers in the reader's language, with a user's own labels over them.

A message is its English text, with named fields. A catalog in `languages/` is a table from
messages to their translations, just as `[labels]` is, so one look-up serves both.
"""

import contextlib
import contextvars
import functools
import math
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sim.common.errors import SimError, shown
from sim.common.files import own_file

LANGUAGES = {"hu": "hu", "pt": "pt-BR"}  # The catalog for each first part of a code.
_ENGLISH = {"decimal": ".", "thousands": ",", "labels": {}}
_MOST_LABELS, _LONGEST = 2000, 2000
_FIELD = re.compile(r"\{(\w+)\}")
_NUMBER = r"([+−]?\d+(?:[.,\u00a0]\d+)*)"


@functools.cache
def catalog(language: str) -> dict[str, Any]:
    name = LANGUAGES.get(language.partition("-")[0].lower())
    if name is None:
        return _ENGLISH
    return tomllib.loads(own_file(f"charts/languages/{name}.toml").read_text("utf-8"))


def read_language(value: object, *, labelled: bool = False) -> str:
    """A language's code. One without a catalog is of use only if the user has `labelled` it."""
    code = str(value).strip().replace("_", "-")
    if not (
        isinstance(value, str) and re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}", code)
    ):
        raise SimError(f'language must be a code such as "hu" or "pt-BR", not {shown(value)}.')
    if not labelled and code.partition("-")[0].lower() not in ("en", *LANGUAGES):
        raise SimError(
            f"There is no translation into {shown(code)}. Choose en, "
            f"{' or '.join(LANGUAGES.values())}, or give your own words as labels."
        )
    return code


def read_labels(labels: object) -> dict[str, str]:
    pairs = labels.items() if isinstance(labels, Mapping) else [(labels, None)]
    found: dict[str, str] = {}
    for old, new in () if labels is None else pairs:
        if not (isinstance(old, str) and isinstance(new, str) and old.strip()):
            raise SimError(
                'labels must give words their replacements, as in "Find Queen" = "Ache a Dama", '
                f"not {shown(old)}. Put words with a full stop in quotes."
            )
        if len(found) == _MOST_LABELS or max(len(old), len(new)) > _LONGEST:
            raise SimError(f"labels takes {_MOST_LABELS:,} texts of {_LONGEST:,} characters.")
        if not set(_FIELD.findall(new.lower())) <= set(_FIELD.findall(old.lower())):
            raise SimError(f"The label {shown(new)} has a number or field that {shown(old)} lacks.")
        found[_tidy(old)] = new
    return found


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _filled(text: str, fields: Mapping[str, str]) -> str:
    return _FIELD.sub(lambda field: fields.get(field[1].lower(), field[0]), text)


def _pattern(phrase: str) -> str:
    """What a label matches in finished text, where {0}, {1}, ... stand for numbers."""
    parts = re.split(r"\{\d+\}", phrase)
    return _NUMBER.join(r"\s+".join(map(re.escape, part.split(" "))) for part in parts)


class Words:
    """A language, and labels that each replace a whole message or else a phrase."""

    def __init__(self, language: str = "en", labels: Mapping[str, str] | None = None) -> None:
        self.language, self.catalog, self.labels = language, catalog(language), dict(labels or {})
        self.seen: dict[str, str] = {}  # Every message that was said, with its translation.

    def translated(self, message: str) -> str:
        key = _tidy(message)
        self.seen[key] = self.labels.get(key, self.catalog["labels"].get(key, message))
        return self.seen[key]

    def relabelled(self, text: str) -> str:
        """Labels go longest first. One that was a message may be in the text already."""
        if not self.labels:
            return text
        # A small word that was a message, such as "no", may mean something else once translated.
        small = {old for old in self.seen if old[:1].islower()}
        changed = [old for old, new in self.labels.items() if old != new and old not in small]
        done = [self.labels[old] for old in changed if old in self.seen and self.labels[old]]
        new = {old: self.labels[old] for old in changed} | {each: each for each in done}
        patterns = {_pattern(old): old for old in sorted(new, key=len, reverse=True)}

        def replaced(found: re.Match[str]) -> str:
            match = next(filter(None, (re.fullmatch(each, found[0]) for each in patterns)))
            old = patterns[match.re.pattern]
            names = re.findall(r"\{(\d+)\}", old)
            return _filled(new[old], dict(zip(names, match.groups(), strict=True)))

        return re.sub(rf"(?<!\w)(?:{'|'.join(patterns) or '(?!)'})(?!\w)", replaced, text)


_in_force = contextvars.ContextVar("words", default=Words())  # noqa: B039


@contextlib.contextmanager
def speaking(words: Words) -> Iterator[None]:
    before = _in_force.set(words)
    try:
        yield
    finally:
        _in_force.reset(before)


def say(message: str, /, **fields: object) -> str:
    """The message in the language in force. A field that is a whole number is formatted."""
    texts = {k: number(v) if isinstance(v, int) else str(v) for k, v in fields.items()}
    return _filled(_in_force.get().translated(message), texts) if message else ""


def message(text: str) -> str:
    """Marks a text that is said later, so that the catalogs' test finds it."""
    return text


def plural(one: str, many: str, n: int) -> str:
    return say(one if n == 1 else many, n=int(n))


def relabelled(text: object) -> str:
    """Finished text, as it is drawn or written."""
    return _in_force.get().relabelled(str(text))


def number(value: float, places: int = 0, *, signed: bool = False) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    value, marks = round(value, places) + 0, _in_force.get().catalog  # No negative zero.
    text = f"{value:{'+' if signed and value else ''},.{places}f}"
    return text.translate({ord("."): marks["decimal"], ord(","): marks["thousands"], ord("-"): "−"})


def listed(words: Iterable[object], joined: str = message("{most} and {last}")) -> str:
    """The distinct words as "a, b and c"."""
    *most, last = dict.fromkeys(map(str, words))
    return say(joined, most=", ".join(most), last=last) if most else last


def quoted(name: object) -> str:
    return say("“{name}”", name=name)


def in_letters(n: int) -> str:
    words = [say("two"), say("three"), say("four"), say("five"), say("six"), say("seven")]
    return words[n - 2] if 2 <= n <= 7 else number(n)


def ordinal(n: int) -> str:
    """For the few seats of a table."""
    return [say("1st"), say("2nd"), say("3rd")][n - 1] if n <= 3 else say("{n}th", n=n)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
