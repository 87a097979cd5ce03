"""The report's two pages: one file of HTML with everything in it, and the findings in Markdown."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from sim.charts.chart import Chart
from sim.charts.draw.labels import say
from sim.common.files import own_file
from sim.common.text import printable
from sim.report.experiments.reading import Experiment
from sim.version import __version__

_MOST_ANSWERS = 7
_WORDS = {
    "answers": "What are the short answers?",
    "margins": "Every sentence is computed from the results. ± marks a 95% interval for the "
    "sampling error. Where several competent strategies played, the figure is the first one's, and "
    "“by player” is the range over all of them.",
    "how": "How was this made?",
    "method": "Every interval is a 95% interval for one estimate, with the deal, match or game as "
    "the observation. A sentence calls two things different only if they still are after allowing "
    "for the number of comparisons behind it. “No clear difference” does not mean that there is "
    "none. The results of a trick game describe the strategies that played it, and people may play "
    "otherwise.",
}


class Exhibit(NamedTuple):
    name: str
    section: str
    question: str
    opening: str | None  # "chart" or "answer", if it is among the first things on the page.
    chart: Chart
    files: Mapping[str, bytes]  # By their endings.
    narrow: bytes  # The SVG for a phone.

    @property
    def columns(self) -> list[str]:
        """Of its table. One row is no table: the sentences have said it."""
        rows = self.chart.table.values()
        return list(dict.fromkeys(name for row in rows for name in row)) if len(rows) > 1 else []


def answers_of(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
    """Those whose first finding is a short answer: the ones chosen, or else the first few."""
    if any(each.opening for each in exhibits):
        return [each for each in exhibits if each.opening == "answer" and each.chart.findings]
    return [each for each in exhibits if each.chart.findings][:_MOST_ANSWERS]


def plain(text: str) -> str:
    """Text on one line, without the characters that XML forbids."""
    return re.sub("[\ufffe\uffff]", "\ufffd", " ".join(printable(text).split()))


def _sentence(text: str) -> Markup:
    """A number stays on one line with its margin, and a figure's small print steps back."""
    safe = escape(plain(text).replace(" ± ", "\u00a0±\u00a0").replace("(± ", "(±\u00a0"))
    return Markup(re.sub(r"\(±[^()]*\)", r'<span class="quiet">\g<0></span>', str(safe)))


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
        loader=jinja2.FunctionLoader(lambda name: own_file(f"report/{name}").read_text("utf-8")),
        autoescape=".html" in template,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"md": _markdown, "plain": plain, "embedded": _embedded, "size": _size}
    environment.filters |= {"sentence": _sentence, "say": say}
    sections: dict[str, list[Exhibit]] = {}
    for exhibit in (each for each in exhibits if each.opening != "chart"):
        sections.setdefault(exhibit.section, []).append(exhibit)
    paragraphs = [part for part in re.split(r"\n\s*\n", experiment.introduction) if part]
    page = environment.get_template(template).render(
        experiment=experiment,
        opening=[each for each in exhibits if each.opening == "chart"],
        answers=answers_of(exhibits),
        sections=sections,
        words=_WORDS,
        made=f"Made by queensim {__version__} with seed {experiment.seed}. To repeat it, put "
        "experiment.toml beside any strategy files that it names, and run:",
        paragraphs=paragraphs,
        command=" ".join(["queensim report experiment.toml", *experiment.overrides]),
        version=__version__,
    )
    return page.encode()
