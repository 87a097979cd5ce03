"""The parts in which a rule set is put into words."""

from typing import NamedTuple


class Topic(NamedTuple):
    """One part of the rules, and the options that decide it."""

    name: str
    text: str
    options: tuple[str, ...]


def topic(name: str, options: str, *sentences: str) -> Topic:
    return Topic(name, " ".join(filter(None, sentences)), tuple(options.split()))


def joined_by(things: list[str], word: str = "and") -> str:
    return f"{', '.join(things[:-1])} {word} {things[-1]}" if len(things) > 1 else things[0]
