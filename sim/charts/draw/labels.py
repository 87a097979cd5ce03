"""A user's own words and font, for whatever is drawn or written while they are in force."""

import contextlib
import contextvars
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from matplotlib import font_manager

from sim.common.errors import SimError, shown

OWN_FONT = "DejaVu Sans"  # Matplotlib brings it along.
_MOST_LABELS, _LONGEST = 2000, 2000
_NUMBER = re.compile(r"(?<![\w{])[+−]?\d+(?:[.,]\d+)*(?![\w♣♦♥♠}])")
_BETWEEN_SENTENCES = re.compile(r"(\n+|(?<=[.?!]) +(?![a-z]))")


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _font_name(font: object) -> str:
    with contextlib.suppress(OSError, RuntimeError, ValueError):
        if Path(str(font)).suffix.lower() in (".ttf", ".otf", ".ttc"):
            file = str(Path(str(font)).expanduser())
            font_manager.fontManager.addfont(file)
            return str(font_manager.get_font(file).family_name)
        if isinstance(font, str):
            wanted = font_manager.FontProperties(family=[font])
            font_manager.findfont(wanted, fallback_to_default=False)
            return font
    raise SimError(
        f"The font {shown(font)} cannot be found or read. Name an installed family, or a .ttf or "
        ".otf file."
    )


class Labels:
    """A label replaces a whole sentence, with {0}, {1}, ... for its numbers, or else a phrase."""

    def __init__(self, labels: object = None, font: object = None) -> None:
        pairs = labels.items() if isinstance(labels, Mapping) else [(labels, None)]
        self.words: dict[str, str] = {}
        for old, new in () if labels is None else pairs:
            if not (isinstance(old, str) and isinstance(new, str) and old.strip()):
                raise SimError(
                    'labels must give words their replacements, as in "Find Queen" = "Ache a '
                    f'Dama", not {shown(old)}. Put words with a full stop in quotes.'
                )
            if len(self.words) == _MOST_LABELS or max(len(old), len(new)) > _LONGEST:
                raise SimError(f"labels takes {_MOST_LABELS:,} texts of {_LONGEST:,} characters.")
            if not {*re.findall(r"\{\d+\}", new)} <= {*re.findall(r"\{\d+\}", old)}:
                raise SimError(f"The label {shown(new)} has a number that {shown(old)} lacks.")
            self.words[_tidy(old)] = new
        changed = sorted((old for old, new in self.words.items() if old != new), key=len)
        phrases = (r"\s+".join(map(re.escape, old.split())) for old in reversed(changed))
        self._phrases = re.compile(rf"(?<!\w)(?:{'|'.join(phrases) or '(?!)'})(?!\w)")
        self.fonts = (OWN_FONT,) if font is None else (_font_name(font), OWN_FONT)
        self.seen: dict[str, None] = {}  # Every sentence, as a label would name it.
        self.letters: set[str] = set()  # Those that were drawn.

    def _sentence(self, text: str) -> str:
        numbers, places = _NUMBER.findall(text), iter(range(len(text)))
        form = _tidy(_NUMBER.sub(lambda _: f"{{{next(places)}}}", text))
        if re.search(r"[^\W\d]{2}", form):
            self.seen[form] = None
        if self.words.get(form, form) != form:
            known = {f"{{{at}}}": number for at, number in enumerate(numbers)}
            return re.sub(r"\{\d+\}", lambda each: known.get(each[0], each[0]), self.words[form])
        return self._phrases.sub(lambda each: self.words[_tidy(each[0])], text)

    def say(self, text: str) -> str:
        if self.words.get(whole := _tidy(text), whole) != whole:
            return self.words[whole]
        return "".join(map(self._sentence, _BETWEEN_SENTENCES.split(text)))

    def lacking(self) -> str:
        """The letters drawn that no font has."""
        files = (font_manager.findfont(font_manager.FontProperties(family=[n])) for n in self.fonts)
        fonts = list(map(font_manager.get_font, files))
        letters = (each for each in sorted(self.letters) if each.isprintable())
        return "".join(c for c in letters if not any(f.get_char_index(ord(c)) for f in fonts))


_in_force: contextvars.ContextVar[Labels | None] = contextvars.ContextVar("labels", default=None)


@contextlib.contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """Matplotlib gives one for each letter, each time that it measures or draws it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


@contextlib.contextmanager
def in_force(labels: Labels) -> Iterator[None]:
    before = _in_force.set(labels)
    try:
        yield
    finally:
        _in_force.reset(before)
    if lacking := labels.lacking():
        warnings.warn(
            f"The font {labels.fonts[0]} lacks {shown(lacking)}, so a PNG shows boxes there. Name "
            'one that has them, as in font = "Noto Sans CJK JP", in the experiment or in the call '
            "of sim.plots. A .ttf or .otf file will do too.",
            stacklevel=5,
        )


def say(text: object) -> str:
    """The text in the user's words."""
    labels = _in_force.get()
    return str(text) if labels is None else labels.say(str(text))


def drawn(text: object) -> str:
    """The same, for a chart, whose font must have its letters."""
    said = say(text)
    if labels := _in_force.get():
        labels.letters.update(said)
    return said


def fonts() -> tuple[str, ...]:
    labels = _in_force.get()
    return (OWN_FONT,) if labels is None else labels.fonts
