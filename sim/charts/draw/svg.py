"""A figure as SVG that tells each mark's value, and has the same bytes every time."""

import io
import re
from html import escape

from sim.charts.draw.figure import ChartFigure
from sim.charts.draw.forms import Tip
from sim.common.text import printable

_LEAST = 6  # The points that a reader can aim at.


def plain(text: str) -> str:
    """Text on one line, without the characters that XML forbids."""
    return re.sub("[\ufffe\uffff]", "\ufffd", re.sub(r"[^\S\u00a0]+", " ", printable(text)).strip())


def _target(figure: ChartFigure, tip: Tip) -> str:
    corners = tip.ax.transData.transform([tip.box[:2], tip.box[2:]]) * 72 / figure.dpi
    (x, y), (wide, high) = corners.mean(axis=0), abs(corners[1] - corners[0]).clip(_LEAST)
    top = 72 * figure.get_figheight() - y - high / 2
    place = f'x="{x - wide / 2:.1f}" y="{top:.1f}" width="{wide:.1f}" height="{high:.1f}"'
    return f"<rect {place}><title>{escape(plain(f'{tip.name}: {tip.value}'))}</title></rect>\n"


def svg(figure: ChartFigure, prefix: str, description: str) -> str:
    """One `svg` element. Its ids start with `prefix`, so that several can share a page."""
    image = io.StringIO()
    figure.savefig(image, format="svg", metadata=dict.fromkeys(["Creator", "Format", "Type"]))
    text = image.getvalue()
    text = re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg ") + len("<svg ") :])
    # Matplotlib's ids are hashes of floats and of addresses, so they are numbered anew.
    ids: dict[str, str] = {}

    def renumbered(tag: re.Match[str]) -> str:
        return re.sub(
            r'(?:(?<= id=")|(?<=#))(?:[a-z]|C\w+_)[0-9a-f]{10}\b',
            lambda old: ids.setdefault(old[0], f"{prefix}_{len(ids)}"),
            tag[0],
        )

    text = re.sub(r"\n\s+", "\n", re.sub(r"<[^>]*>", renumbered, text))
    targets = "".join(_target(figure, tip) for tip in figure.tips)
    body = text.replace("</svg>", f'<g class="tips" fill-opacity="0">\n{targets}</g>\n</svg>')
    return f'<svg role="img" aria-label="{escape(plain(description))}" {body}'
