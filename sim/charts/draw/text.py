"""Fonts, and text that is measured and wrapped before it is drawn."""

import contextlib
import functools
import itertools
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.textpath import text_to_path

from sim.charts.words import relabelled
from sim.common.errors import SimError, shown
from sim.common.text import printable

OWN_FONT = "DejaVu Sans"  # Matplotlib brings it along.
LEADING = 1.25


def read_font(font: object) -> str:
    """The family of an installed font, or of a file."""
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


def warn_of_missing(letters: Iterable[str], font: str) -> None:
    """One warning, in place of Matplotlib's for each letter."""
    wanted = (font_manager.FontProperties(family=[name]) for name in (font, OWN_FONT))
    fonts = [font_manager.get_font(font_manager.findfont(each)) for each in wanted]
    visible = (letter for letter in sorted(set(letters)) if letter.isprintable())
    if lacking := "".join(c for c in visible if not any(f.get_char_index(ord(c)) for f in fonts)):
        warnings.warn(
            f"The font {font} lacks {shown(lacking)}, so a PNG shows boxes there. Name one that "
            'has them, as in font = "Noto Sans CJK JP", in the experiment or in the call of '
            "sim.plots. A .ttf or .otf file will do too.",
            stacklevel=3,
        )


@functools.lru_cache(maxsize=4096)
def _advance(letter: str, bold: bool, families: Sequence[str]) -> float:
    """A letter's width in ems. Between two others, a space has one too."""
    weight = "bold" if bold else "normal"
    font = font_manager.FontProperties(family=list(families), size=100, weight=weight)
    measure = text_to_path.get_text_width_height_descent
    return float(measure(f"|{letter}|", font, False)[0] - measure("||", font, False)[0]) / 100


def width_of(text: str, size: float, bold: bool = False) -> float:
    """The inches of its longest line."""
    families = tuple(mpl.rcParams["font.family"])
    ems = (sum(_advance(letter, bold, families) for letter in line) for line in text.split("\n"))
    return max(ems) * size / 72


def height_of(text: str, size: float) -> float:
    return len(text.splitlines()) * size * LEADING / 72


def wrapped(text: object, inches: float, size: float, bold: bool = False, most: int = 99) -> str:
    """The text, with the user's labels, in at `most` so many lines that fit."""
    lines: list[str] = []
    for paragraph in printable(relabelled(text)).replace("\t", " ").split("\n"):
        line = ""
        for word in filter(None, paragraph.split(" ")):
            if line and width_of(f"{line} {word}", size, bold) > inches:
                lines.append(line)
                line = ""
            line = f"{line} {word}" if line else word
            while width_of(line, size, bold) > inches and len(line) > 1:
                ends = itertools.accumulate(width_of(letter, size, bold) for letter in line)
                cut = max(len(list(itertools.takewhile(lambda end: end < inches, ends))), 1)
                lines.append(line[:cut])
                line = line[cut:]
        lines += [line] if line else []
    return "\n".join(lines[:most]) + "…" * (len(lines) > most)
