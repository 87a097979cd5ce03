"""An experiment's TOML, however it was saved, and the places in it that errors point to."""

import contextlib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sim.common.errors import SimError, fold, shown
from sim.common.files import decoded

LARGEST_FILE = 1_000_000
_HEADER = re.compile(r"\s*\[\[?([^\]]*)\]\]?\s*(#.*)?$")
_LINE_END = re.compile(r"(?<!\r)\r*\n|\r")  # Looking behind keeps a run of CRs linear.
_NO_BREAK_SPACE = re.compile("[\u00a0\u2007\u202f]")


class Misplaced(SimError):
    """An error that already names its place."""


def _decoded(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise SimError(
            f"The experiment {path} cannot be read: {error.strerror}. "
            "`queensim report --starter FILE` writes one."
        ) from None
    if len(raw) > LARGEST_FILE:
        raise SimError(f"{path} is over 1 MB, the most for an experiment. Is it the right file?")
    try:
        text = decoded(raw, "strict")
    except UnicodeDecodeError as error:
        # Hungarian and Western code pages disagree on ő and ű, so there is no safe guess.
        line = len(_LINE_END.split(error.object[: error.start].decode(error.encoding)))
        raise SimError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise SimError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return _LINE_END.sub("\n", text).removesuffix("\x1a")


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:  # Text copied from a web page brings its no-break spaces.
        return tomllib.loads(_NO_BREAK_SPACE.sub(" ", text))


def _advice(line: str, problem: str) -> str:
    if re.search("[“”„‘’]", line):
        return 'Use straight quotes, "like this".'
    if line.lstrip().startswith("```"):
        return "Delete the ``` lines around the experiment."
    if "overwrite" in problem or "twice" in problem or "redefine" in problem:
        return "Give each key and table once; every chart starts with [[chart]]."
    if "\\" in line:
        return "Write a path with / or in 'single quotes'."
    if re.search(r"=\s*(True|False|TRUE|FALSE|None)\b", line):
        return 'Write true, false or "none", in small letters.'
    return 'Write key = value, with text in quotes: games = ["hearts"], deals = "1M".'


class SourceFile:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, _decoded(path)
        self._lines = self.text.split("\n")
        try:
            self.content: dict[str, Any] = _parsed(self.text)
        except tomllib.TOMLDecodeError as error:
            found = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
            number = int(found[1]) if found and found[1] else len(self.text.rstrip().split("\n"))
            problem, line = str(error)[: found.start() if found else None], self._lines[number - 1]
            raise SimError(
                f"{path}, line {number}: {problem[:100]}, in {shown(line)}. "
                + _advice(line, problem)
            ) from None
        except (RecursionError, ValueError):
            raise SimError(f"{path} has a value that is nested too deeply or too long.") from None

    def _line_of(self, chart: int | None, keys: tuple[str, ...]) -> int | None:
        """The line that agrees with the longest start of `keys`."""
        wanted = [fold(key) for key in (keys if chart is None else ("chart", *keys))]
        table: list[str] = []
        charts, best, found = -1, 0, None
        for number, line in enumerate(self._lines, 1):
            header = _HEADER.match(line[:300])
            name = header[1] if header else line.partition("=")[0][:300] if "=" in line else "#"
            parts = [fold(part.strip(" \t\"'")) for part in name.split(".")]
            if header:
                table, parts = parts, []
                charts += table == ["chart"]
            path = table + parts
            agreed = min(len(path), len(wanted))
            if path[:agreed] == wanted[:agreed] and agreed > best and chart in (None, charts):
                best, found = agreed, number
        return found

    @contextlib.contextmanager
    def at(self, *keys: str, chart: int | None = None) -> Iterator[None]:
        """Add the place to any `SimError` raised inside."""
        try:
            yield
        except Misplaced:
            raise
        except SimError as error:
            line = self._line_of(chart, keys)
            parts = [str(self.path), f"line {line}" if line else ""]
            parts += ["" if chart is None else f"chart {chart + 1}", ".".join(keys)[:80]]
            raise Misplaced(f"{', '.join(p for p in parts if p)}: {error}") from error.__cause__
