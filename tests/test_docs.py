"""The manual's examples run, and its links lead somewhere.

Each page runs in a folder of its own, from the top. A fenced block with `title="NAME"` is written
to the file NAME; any other `python` block runs, in one namespace for the page; and in an `sh`
block every `queensim` command runs. `<!-- not run: REASON -->` above a block skips it.
The examples in the public docstrings run as doctests, and the API page is made from those.
"""

import doctest
import inspect
import linecache
import re
import sys
import textwrap
import types
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pytest

import sim
import sim.kit
from sim.players.defining import definitions_apart
from tests.cli.command import queensim
from tests.tools import publish_api

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SLOW_PAGES = "README.md", "training.md", "reports.md", "review.md", "advice.md"
SLOW_PAGES += "bots.md", "comparing.md", "cookbook.md", "players.md"
FENCE = re.compile(r"^( *)(`{3,})([^`\n]*)\n(.*?)^\1\2 *$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Block(NamedTuple):
    line: int
    info: str
    text: str


def blocks_to_run(text):
    for found in FENCE.finditer(text):
        above = text[: found.start()]
        if not re.search(r"<!-- not run: \S[^\n]*-->\s*\Z", above):
            yield Block(above.count("\n") + 1, found[3].strip(), textwrap.dedent(found[4]))


def run_commands(text):
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith("queensim "):
            command, _, target = line.partition(" > ")
            code, out, err = queensim(command)
            assert code == 0, f"{line}\n{err}"
            if target:
                Path(target.split()[0]).write_text(out, "utf-8")


def run_page(page, monkeypatch):
    # A real module, with source that can be looked up, as a script or a notebook has.
    module = types.ModuleType(f"manual_{page.stem}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for line, info, text in blocks_to_run(page.read_text("utf-8")):
        if title := re.search(r'title="([^"]+)"', info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(text, "utf-8")
        elif info.split()[:1] == ["python"]:
            name, source = f"<{page.name}:{line}>", "\n" * line + text
            linecache.cache[name] = len(source), None, source.splitlines(True), name
            exec(compile(source, name, "exec"), vars(module))
        elif info.split()[:1] == ["sh"]:
            run_commands(text)


@pytest.fixture
def new_session(tmp_path, monkeypatch):
    """An empty folder to work and import in. What a page defines there is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    with definitions_apart():
        yield tmp_path
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW_PAGES))
        for page in PAGES
    ],
)
def test_the_examples_run(page, new_session, monkeypatch):
    run_page(page, monkeypatch)


@pytest.mark.parametrize(
    ("last", "error"),
    [
        ("```python\nassert one == 2\n```", "^$|1 == 2"),
        ("```sh\nqueensim games \\\n  harts\n```", "harts"),
    ],
)
def test_a_broken_example_fails(last, error, new_session, monkeypatch):
    page = new_session / "page.md"
    page.write_text(
        '```text title="one.txt"\n1\n```\n\n<!-- not run: never -->\n```python\n1 / 0\n```\n\n'
        f"```python\none = int(open('one.txt').read())\n```\n\n{last}\n"
    )
    with pytest.raises(AssertionError, match=error):
        run_page(page, monkeypatch)


PUBLIC = {
    name: thing
    for module in publish_api.MODULES
    for name, thing in publish_api.public(module).items()
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_has_an_example_that_holds(name, new_session):
    names = {"sim": sim} | {word: getattr(sim.kit, word) for word in sim.kit.__all__}
    names["__name__"] = "__main__"
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), names, name, None, 0)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    failed, tried = runner.run(test, out=report.append)
    assert tried
    assert not failed, "".join(report)


def test_a_docstring_names_every_argument():
    shared_by_charts = inspect.getdoc(sim.plots)
    missing = [
        (name, argument.name)
        for name, thing in PUBLIC.items()
        for argument in publish_api.arguments_of(thing)
        if f"`{argument.name}`" not in thing.__doc__ + shared_by_charts * ("sim.plots." in name)
    ]
    assert missing == []


def test_the_api_page_is_current():
    written = publish_api.PAGE.read_text("utf-8")
    assert written == publish_api.page(), "Run python -m tests.tools.publish_api"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if f"]({path})" not in readme] == []


def test_the_pages_that_the_source_names_exist():
    files = [*ROOT.glob("sim/**/*.py"), *ROOT.glob("sim/**/*.toml")]
    named = {
        path for file in files for path in re.findall(r"docs/\S+\.md", file.read_text("utf-8"))
    }
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def prose_of(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors_in(page):
    headings = re.findall(r"^#+ +(.+?) *$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    links = re.findall(r'(?:\]\(|\b(?:src|href)=")([^)"\s]+)', prose)
    broken = []
    for link in (link for link in links if not re.match(r"[a-z]+:", link)):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (
            anchor and target.suffix == ".md" and anchor not in anchors_in(target)
        ):
            broken.append(link)
    assert broken == []
