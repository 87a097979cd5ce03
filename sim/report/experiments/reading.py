"""Reads an experiment into requests for charts. All of it is checked before anything is played."""

import contextlib
import dataclasses
import functools
import itertools
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import as_file
from pathlib import Path
from typing import Any

from sim.charts.chart import MOST_SERIES
from sim.charts.draw.figure import Size, read_size
from sim.charts.draw.text import OWN_FONT, read_font
from sim.charts.words import Words, message, read_labels, read_language
from sim.common.errors import SimError, fold, match_name, shown
from sim.common.files import own_file
from sim.common.inputs import read_count, read_seed, read_threads, true_or_false, whole_number
from sim.common.memory import check_fits
from sim.games.cards import MOST_SEATS
from sim.games.presets import FIND_QUEEN, GAMES, game_name, option_name, read_rules
from sim.games.rules import Rules
from sim.players.loading import names_a_file, read_strategy
from sim.report.experiments.kinds import KINDS, MOST_IN_A_FRAME, ChartKind, Games
from sim.report.experiments.request import Played, Request
from sim.report.experiments.source_file import Misplaced, SourceFile
from sim.report.folder import homes_of
from sim.runs.setup import USUAL_DEALS
from sim.strategies.strategy import Strategy, from_file

FORMAT = 1
MOST_CHARTS = 100
DEFAULT_FILE = own_file("report/experiments/default.toml")
STARTER_FILE = own_file("report/experiments/starter.toml")
_WORKING_BYTES = 200  # For a deal's row, and the arrays that a chart makes from it.
_KEYS: tuple[str, ...] = ("version", "title", "introduction", "seed", "deals", "games", "rules")
_KEYS += ("strategies", "cross_check", "labels", "font", "language", "chart")
_TEXTS = {"title": 200, "subtitle": 400, "note": 1000}  # With their most characters.
_CHART_KEYS: tuple[str, ...] = ("kind", *_TEXTS, "size", "name", "section", "question", "opening")
_CHART_KEYS += ("games", "rules", "deals")
_ALIASES = {"game": "games", "strategy": "strategies", "charts": "chart"}
_ALIASES |= {"crosscheck": "cross_check", "withoutmoons": "without_moons"}
_ALIASES |= {"dealsplayed": "deals_played"}
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # Windows has no files of these names.


@dataclasses.dataclass(frozen=True)
class Item:
    """One chart of a report."""

    name: str  # Of its files.
    texts: Mapping[str, str | None]  # Its own title, subtitle and note.
    size: Size | None
    section: str
    question: str | None
    opening: str | None
    kind: ChartKind
    request: Request
    place: int | None  # Which [[chart]] of the file it is.


@dataclasses.dataclass(frozen=True)
class Experiment:
    source: SourceFile
    title: str
    introduction: str
    seed: int
    items: list[Item]
    overrides: list[str]  # The command's words that changed the file's values.
    words: Words
    font: str


def _text(most: int) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if not isinstance(value, str):
            raise SimError(f"This must be some text in quotes, not {shown(value)}.")
        if len(value) > most:
            raise SimError(f"This has {len(value):,} characters; shorten it to {most:,}.")
        return unicodedata.normalize("NFC", value.strip())

    return read


def _table(value: Any, example: str) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise SimError(f"This must be a table such as {example}, not {shown(value)}.")
    return value


def _names(value: Any, most: int) -> list[str]:
    names = value if isinstance(value, list) else [value]
    if not 1 <= len(names) <= most or not all(isinstance(name, str) for name in names):
        raise SimError(f"Give a name in quotes, or a list of 1 to {most}, not {shown(value)}.")
    return names


def _games(value: Any) -> list[str]:
    return list(dict.fromkeys(map(game_name, _names(value, 20))))


def file_name(text: str, taken: Iterable[str]) -> str:
    """A name of plain letters, digits and hyphens that no other chart has."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", plain))[:60].strip("-") or "chart"
    stem = f"{stem}-chart" if _DEVICES.fullmatch(stem) else stem
    names = (stem if at == 1 else f"{stem}-{at}" for at in range(1, MOST_CHARTS + 2))
    return next(name for name in names if name not in set(taken))


def _fault_of(game: str, rules: Mapping[str, Any]) -> str | None:
    try:
        read_rules(game, rules)
    except SimError as error:
        return str(error)
    return None


class _Section:
    """The top of the file or one chart: its values by their keys' own spelling."""

    def __init__(self, source: SourceFile, given: Mapping[str, Any], chart: int | None) -> None:
        self.source, self.given, self.chart = source, given, chart
        self.typed: dict[str, str] = {}
        for key in given:
            name = _ALIASES.get(fold(key[:200]), fold(key[:200]))
            if self.typed.setdefault(name, key) != key:
                with source.at(key, chart=chart):
                    raise SimError(f"This repeats {shown(self.typed[name])}. Give it once.")

    def at(self, *keys: str) -> Any:
        typed = [self.typed.get(key, key) for key in keys[:1]]
        return self.source.at(*typed, *keys[1:], chart=self.chart)

    def allow(self, keys: Iterable[str], what: str) -> None:
        for name, key in self.typed.items():
            with self.at(name):
                if name not in keys and name in _KEYS:
                    hint = "It belongs at the top of the file, before any [table]."
                    raise SimError(f"{shown(key)} is not a {what}. {hint}")
                if name not in keys:
                    match_name(key, keys, what)

    def get(self, name: str, read: Callable[[Any], Any], default: Any = None) -> Any:
        if name not in self.typed:
            return default
        with self.at(name):
            return read(self.given[self.typed[name]])


class _Reader:
    def __init__(self, source: SourceFile, deals: object, seed: object, threads: object) -> None:
        self.source, self.threads = source, read_threads(threads)
        self.most = None if deals is None else read_count(deals, "--deals")
        self.known: dict[str, Strategy] = {}
        self.homes = homes_of(source.path)
        top = self.top = _Section(source, source.content, None)
        top.get("version", self._check_version)
        top.allow(_KEYS, "key")
        own_seed = top.get("seed", read_seed)
        self.seed = read_seed(own_seed if seed is None else seed)
        self.deals = top.get("deals", read_count, USUAL_DEALS)
        self.games = top.get("games", _games, list(GAMES))
        self.players = top.get("strategies", self.strategies, [])
        self.cross_check = top.get("cross_check", self._cross_check, [])
        self.played = Played()
        self.rules: dict[str, dict[str, Any]] = {}
        self.ruled: dict[str, str] = {}  # Those games as they were typed.
        for typed, options in top.get("rules", lambda v: _table(v, "[rules.hearts]"), {}).items():
            with top.at("rules", typed):
                if not isinstance(options, dict):
                    raise SimError("Rules belong to a game: put them under, say, [rules.hearts].")
                if (game := game_name(typed)) in self.rules:
                    raise SimError(f"The rules of {game} are given twice.")
                self.rules[game] = self._overrides(top, game, options, typed)
                self.ruled[game] = typed

    @staticmethod
    def _check_version(value: Any) -> None:
        if (version := whole_number(value, "version", 1, 10**6)) > FORMAT:
            raise SimError(
                f"This queensim reads experiments of version {FORMAT}, not {version}. Upgrade it."
            )

    def _cross_check(self, value: Any) -> list[Strategy]:
        if isinstance(value, list):
            return self.strategies(value)
        return self.players if true_or_false(value, "cross_check") else []

    def _overrides(self, part: _Section, game: str, options: Any, *keys: str) -> dict[str, Any]:
        """Rules may need each other, so a line is blamed only for a fault of the whole set."""
        found, typed = {}, {}
        for key, value in _table(options, '{ passing = "none" }').items():
            with part.at("rules", *keys, key):
                head, dot, rest = key.partition(".")
                if (name := option_name(game, head) + dot + rest) in found:
                    raise SimError(f"The rule {name} is given twice.")
                found[name], typed[name] = value, key
        if fault := _fault_of(game, self.rules.get(game, {}) | found):
            alone = (typed[n] for n, value in found.items() if _fault_of(game, {n: value}) == fault)
            with part.at("rules", *keys, *itertools.islice(alone, 1)):
                raise SimError(fault)
        return found

    def _find(self, file: Path) -> Path:
        places = [home / file for home in self.homes]
        return next(filter(os.path.exists, places), places[0])

    def strategy(self, text: str) -> Strategy:
        """A file is found from the experiment's folder, and labelled as it was typed."""
        if text not in self.known:
            if in_file := names_a_file(text):
                path = self._find(Path(os.path.expanduser(in_file[1].replace("\\", "/"))))
                found = read_strategy(f"{path}:{in_file[2] or ''}")
                self.known[text] = from_file(found, in_file[1])
            else:
                self.known[text] = read_strategy(text)
        return self.known[text]

    def strategies(self, value: Any) -> list[Strategy]:
        players = [self.strategy(text) for text in _names(value, MOST_SERIES)]
        names = list(map(str, players))
        if twice := [name for name in names if names.count(name) > 1]:
            raise SimError(f"{twice[0]} is listed twice. For a mixed table, give a chart `seats`.")
        return players

    def seats(self, value: Any) -> tuple[Strategy, ...]:
        return tuple(map(self.strategy, _names(value, MOST_SEATS)))

    def rule_sets(self, part: _Section, games: Games) -> list[Rules]:
        """The chart's own games must suit it; of the experiment's, it takes those that do."""
        named, found = part.get("games", _games), []
        for game in named or self.games:
            if games.names(game):
                own = part.get("rules", functools.partial(self._overrides, part, game), {})
                with part.at("rules"):
                    rules = read_rules(game, self.rules.get(game, {}) | own)
                if games.suits(rules):
                    found.append(rules)
                    continue
            if named:
                with part.at("games"):
                    raise SimError(f"This chart needs {games.words}, and {game} is not that.")
        if not found:
            raise SimError(f"This chart needs {games.words}, and the experiment's games have none.")
        return found

    def request(self, part: _Section, kind: ChartKind) -> Request:
        if {"seats", "strategies"} <= part.typed.keys():
            raise SimError(
                "Give strategies (a whole table of each) or seats (one table), not both."
            )
        if {"deals", "matches"} <= part.typed.keys():
            raise SimError("Give this chart deals or matches, not both.")
        readers = {"strategies": self.strategies, "field": self.strategies, "seats": self.seats}
        options = {
            key: part.get(key, readers.get(key) or read or (lambda value: value))
            for key, read in kind.options.items()
            if key in part.typed
        }
        unit = "matches" if "matches" in options else kind.unit
        usual = max(self.deals // kind.thrift, min(self.deals, 1000))
        size = part.get("deals", read_count, min(usual, MOST_IN_A_FRAME) if kind.whole else usual)
        if (size := options.pop("matches", size)) < kind.fewest:
            raise SimError(f"This chart needs at least {kind.fewest} deals, not {size}.")
        size, rule_sets = min(size, self.most or size), self.rule_sets(part, kind.games)
        if kind.whole and size > MOST_IN_A_FRAME:
            check_fits(size, _WORKING_BYTES, "This chart needs whole frames: give it fewer deals.")
        # A rule that the file sets is not run through all its values.
        fixed = {*self.rules.get(FIND_QUEEN, ()), *map(fold, part.get("rules", dict, ()))}
        fixed |= {f"{rule}s" for rule in fixed}  # The chart's key `revivals` lists a `revival`.
        options = {key: each for key, each in kind.defaults.items() if key not in fixed} | options
        own = "players" in kind.options or {"strategies", "seats"} & options.keys()
        checks = self.cross_check if "seats" in kind.options and not own else []
        players = options.pop("strategies", self.players[: kind.players])
        shared = self.seed, self.threads, self.played
        request = Request(rule_sets, size, unit, *shared, players, checks, options)
        with part.at("seats"):
            list(request.cases())  # The seats must fit each game's table.
        kind.check(request)
        self.played.hands |= kind.hands
        return request

    def item(self, given: Any, chart: int | None, taken: list[str]) -> Item:
        part = _Section(self.source, _table(given, "[[chart]]"), chart)
        if "kind" not in part.typed:
            others = {key for kind in KINDS.values() for key in kind.options}
            part.allow([*_CHART_KEYS, *sorted(others)], "key of a chart")
            raise SimError(f"A chart needs a kind, one of: {', '.join(KINDS)}.")
        name = part.get("kind", lambda value: match_name(value, KINDS, "kind of chart"))
        kind = KINDS[name]
        part.allow([*_CHART_KEYS, *kind.options], f"key of the chart {name}")
        request = self.request(part, kind)
        if request.deals < kind.fewest:  # No fault of the file's.
            raise Misplaced(
                f"--deals {request.deals} is too few: the chart {name} needs at least "
                f"{kind.fewest}."
            )
        texts = {key: part.get(key, _text(most)) for key, most in _TEXTS.items()}
        return Item(
            file_name(part.get("name", _text(200)) or name, taken),
            texts,
            part.get("size", read_size),
            part.get("section", _text(200)) or kind.section,
            part.get("question", _text(200)) or texts["title"],
            part.get("opening", lambda v: match_name(v, ["chart", "answer"], "opening")),
            kind,
            request,
            chart,
        )

    def font(self, value: Any) -> str:
        name = _text(1000)(value)
        beside = self.source.path.parent / name
        return read_font(beside if os.path.isfile(beside) else name)

    def words(self, language: object) -> Words:
        """The file's language may lack a catalog: `--words` starts its translation."""
        labels = self.top.get("labels", read_labels, {})
        own = self.top.get("language", functools.partial(read_language, labelled=True), "en")
        return Words(
            own if language is None else read_language(language, labelled=bool(labels)), labels
        )

    def items(self) -> list[Item]:
        found: list[Item] = []
        charts = self.top.get("chart", _charts)
        for at, given in enumerate(charts or ()):
            with self.source.at(chart=at):
                found.append(self.item(given, at, [item.name for item in found]))
        for name in (name for name, kind in KINDS.items() if not (charts or kind.needs_choice)):
            with contextlib.suppress(SimError):  # It takes each kind that suits it.
                found.append(self.item({"kind": name}, None, []))
        self._check_rules_are_used(found)
        return found

    def _check_rules_are_used(self, items: list[Item]) -> None:
        played = [rules.game for item in items for rules in item.request.rule_sets]
        named = played + self.top.get("games", _games, [])
        for game, typed in self.ruled.items():
            if game not in named:
                with self.top.at("rules", typed):
                    raise SimError(
                        f"No chart plays {game}, so these rules would change nothing. Add it to "
                        "games, or remove them."
                    )


def _charts(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise SimError("Start each chart with [[chart]], in double brackets.")
    if not 1 <= len(value) <= MOST_CHARTS:
        raise SimError(f"A report has 1 to {MOST_CHARTS} charts, not {len(value):,}.")
    return [{"kind": each} if isinstance(each, str) else each for each in value]


def read_experiment(
    path: Path | None = None,
    *,
    deals: object = None,
    seed: object = None,
    threads: object = None,
    language: object = None,
) -> Experiment:
    """The experiment in this file, or the default. `deals` caps every run."""
    with as_file(DEFAULT_FILE) as default:
        source = SourceFile(default if path is None else Path(os.path.expanduser(path)))
    if not source.content:
        raise SimError(f"{path} is empty. `queensim report --starter FILE` writes a starter.")
    reader = _Reader(source, deals, seed, threads)
    title = reader.top.get("title", _text(200)) or message("A queensim report")
    introduction = reader.top.get("introduction", _text(10_000), "")
    overrides = [] if reader.most is None else ["--deals", str(reader.most)]
    if seed is not None or "seed" not in reader.top.typed:
        overrides += ["--seed", str(reader.seed)]
    words, font = reader.words(language), reader.top.get("font", reader.font, OWN_FONT)
    overrides += [] if language is None else ["--language", words.language]
    return Experiment(
        source, title, introduction, reader.seed, reader.items(), overrides, words, font
    )
