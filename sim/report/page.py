"""The report's two pages: one file of HTML with everything in it, and the findings in Markdown."""

import base64
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from sim.charts.chart import Chart
from sim.common.text import printable
from sim.report.experiments.reading import Experiment
from sim.version import __version__


class Exhibit(NamedTuple):
    name: str
    section: str
    chart: Chart
    files: Mapping[str, bytes]  # By their endings.
    narrow: bytes  # The SVG for a phone.


def plain(text: str) -> str:
    """Text on one line, without the characters that XML forbids."""
    return re.sub("[\ufffe\uffff]", "\ufffd", " ".join(printable(text).split()))


def _sentence(text: str) -> str:
    """A number stays on one line with its margin."""
    return plain(text).replace(" ± ", "\u00a0±\u00a0")


def _markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>&$#|~]", r"\\\g<0>", plain(text))
    return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)](?= ))", r"\1\\\2", escaped)


def _embedded(content: bytes, kind: str = "image/svg+xml") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _size(svg: bytes) -> str:
    """Attributes that keep an image's place while the page loads."""
    found = re.search(rb'viewBox="0 0 (\d+)\S* (\d+)', svg)
    assert found
    return f"width={int(found[1]) * 4 // 3} height={int(found[2]) * 4 // 3}"


def render(template: str, experiment: Experiment, exhibits: Sequence[Exhibit]) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=".html" in template,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"md": _markdown, "plain": plain, "embedded": _embedded, "size": _size}
    environment.filters["sentence"] = _sentence
    sections: dict[str, list[Exhibit]] = {}
    for exhibit in exhibits:
        sections.setdefault(exhibit.section, []).append(exhibit)
    paragraphs = [part for part in re.split(r"\n\s*\n", experiment.introduction) if part]
    page = environment.get_template(template).render(
        experiment=experiment,
        sections=sections,
        paragraphs=paragraphs,
        command=" ".join(["queensim report experiment.toml", *experiment.overrides]),
        version=__version__,
    )
    return page.encode()
