"""The `Deal` tags of Portable Bridge Notation."""

import re
from collections.abc import Iterator

from sim.games.deal_files.deal import BadLine, Found, LineCounter, stray_deal

# The first of these that fits is a tag's value.
_VALUES = (
    r'(?<=")(?:[^"\\\n]|\\.)*+(?="\s*+\])',  # As PBN has it, with \" for a quote.
    r'[^\[\n]*?(?=["“”]\s*+\])',  # With quotes that are curly, or were not escaped.
    r'[^"“”\n]*+',  # In a tag that is not closed.
)
TAG = re.compile(
    rf'\[\s*+(?P<name>\w++)\s*+["“”](?P<value>{"|".join(_VALUES)})(?P<closed>["“”])?\s*+\]?'
)
_PART = re.compile(rf"{TAG.pattern}|\{{|;.*|^%.*", re.MULTILINE)
_DEAL = re.compile(r"\[\s*+deal\b", re.IGNORECASE)
_DEAL_LINE = re.compile(rf"^[^\S\n]*+{_DEAL.pattern}", re.IGNORECASE | re.MULTILINE)
_EMPTY = re.compile(r"([NESW]\s*+:)?[\s.?-]*+", re.IGNORECASE)


def has_deal_tag(text: str) -> bool:
    return bool(re.search(r'\[\s*+deal\s*+["“”]', text, re.IGNORECASE))


def has_tags(text: str) -> bool:
    return bool(re.search(rf"^[^\S\n]*+{TAG.pattern}", text, re.MULTILINE))


def parts(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each tag and comment, with its end. A brace that nothing closes hides nothing."""
    end, last_close = 0, text.rfind("}")
    while part := _PART.search(text, end):
        opens = part[0] == "{" and part.start() < last_close
        end = text.index("}", part.start()) + 1 if opens else part.end()
        yield part, end


def _check_between(text: str, start: int, end: int, lines: LineCounter) -> None:
    """Refuse a deal that stands outside the tags and comments."""
    if tag := _DEAL_LINE.search(text, start, end):
        raise BadLine(lines.at(tag.start()), 'This Deal tag is not of the form [Deal "N:..."].')
    if (place := stray_deal(text, start, end)) is not None:
        raise BadLine(
            lines.at(place), "The file has deals both in PBN tags and outside them. Use one form."
        )


def _hiding(lines: LineCounter, comment: int, tag: int) -> BadLine:
    return BadLine(
        lines.at(comment),
        f"The comment that opens here is not closed before the Deal tag on line {lines.at(tag)}. "
        "Close it with }, or start each line that is to be left out with %.",
    )


def deals(text: str) -> Found:
    lines = LineCounter(text)
    done, tags = 0, 0
    deal: str | None = None
    hidden: tuple[int, int] | None = None
    for part, end in parts(text):
        start = part.start()
        _check_between(text, done, start, lines)
        done = end
        if (part["name"] or "").lower() == "deal":
            tags += 1
            value = part["value"].strip()
            if value != "#":  # PBN's "as before".
                deal = None if part["closed"] and _EMPTY.fullmatch(value) else value
            elif tags == 1:
                raise BadLine(lines.at(start), '"#" repeats the deal before, and there is none.')
            yield lines.at(start), deal
        elif part[0] == "{" and (tag := _DEAL.search(text, start, end)):
            if text.find("{", tag.end(), end) >= 0:  # It ran on into the next comment.
                raise _hiding(lines, start, tag.start())
            if not hidden and (tag := _DEAL_LINE.search(text, start, end)):
                hidden = start, tag.start()
    _check_between(text, done, len(text), lines)
    # Where the boards' own tags start lines, one that does so in a comment may be a lost board.
    if hidden and len(_DEAL_LINE.findall(text)) > tags:
        raise _hiding(LineCounter(text), *hidden)
