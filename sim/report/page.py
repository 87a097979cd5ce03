"""The report's two pages: one file of HTML with everything in it, and the findings in Markdown."""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jinja2

from sim.charts.chart import Chart
from sim.charts.draw.svg import plain
from sim.charts.rows import as_sentence
from sim.charts.sources import game_words
from sim.charts.wording import described
from sim.charts.words import listed, message, relabelled, say
from sim.common.files import own_file
from sim.games.in_words import changed_options
from sim.games.presets import FIND_QUEEN, TITLES
from sim.report.experiments.reading import Experiment, Item
from sim.report.experiments.request import Request
from sim.version import __version__

_MOST_ANSWERS = 7
_RULES = {
    "fekete-macska": message(
        "Four players pass three cards and play 13 tricks, following suit. Each heart taken costs "
        "a point and the queen of spades 13. Whoever takes them all shoots the moon, and the "
        "others get 26 each. The lowest score wins."
    ),
    "fekete-dama": message(
        "Four players pass three cards and play 13 tricks. Each trick earns 10 points, a heart "
        "costs its rank, from 2 to 14, and the queen of spades 26. Whoever takes all of these "
        "gains their 130 points instead. The highest score wins."
    ),
    "pikk-dama": message(
        "Each trick earns 10 points, a heart costs its rank and the queen of spades 26, as in "
        "Fekete dáma. But nobody passes, and taking every penalty card earns nothing. The highest "
        "score wins."
    ),
    "pikk-dama-trump": message(
        "Hearts are trumps and earn points, up to 20 for the ace. Spades cost as much, and their "
        "queen 50. Nobody passes, and a player who cannot follow suit must trump. The highest "
        "score wins."
    ),
    FIND_QUEEN: message(
        "Players take turns to draw from a shuffled pile, and some cards make them draw more. A "
        "deadly queen knocks a player out, unless a second one follows in the same turn. The last "
        "player left wins. There is nothing to decide, so the odds can be worked out exactly."
    ),
}


class View(NamedTuple):
    """One picture of a chart."""

    stem: str  # Of its files.
    game: str
    chart: Chart
    png: bytes
    wide: str  # As SVG.
    narrow: str  # For a phone.
    tips: Sequence[tuple[str, str]]  # Each mark's name and value.
    letters: str


class Exhibit(NamedTuple):
    item: Item
    views: Sequence[View]  # One, or one for each game.
    table: bytes  # As CSV.


def answers_of(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
    """Those whose finding is a short answer: the ones chosen, or else the first few."""
    if any(each.item.opening for each in exhibits):
        return [each for each in exhibits if each.item.opening == "answer"]
    return list(exhibits[:_MOST_ANSWERS])


def answer(chart: Chart) -> str:
    """The title as a sentence, and the numbers behind it."""
    if chart.title == chart.question:
        return " ".join([chart.sentence, *chart.remarks]).strip() or say("See the chart.")
    return f"{as_sentence(chart.title)} {chart.sentence}"


def shown(text: str) -> str:
    return plain(relabelled(text))


def _markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>&$#|~]", r"\\\g<0>", shown(text))
    return re.sub(r"^(\d*)([-+=]|(?<=\d)[.)](?= ))", r"\1\\\2", escaped)


def _download(table: bytes) -> str:
    return f"data:text/csv;charset=utf-8;base64,{base64.b64encode(table).decode()}"


def _opening(requests: Sequence[Request], games: Sequence[str]) -> Iterator[str]:
    """What was played, by whom, and how much."""
    yield say("We had a computer play {games}.", games=listed(map(game_words, games)))
    tables = ([seats for _, seats in each.cases() if seats] for each in requests)
    if names := [str(player) for seats in next(filter(None, tables), ()) for player in seats]:
        yield say(
            "The players are bots, not people, and unless a chart names others they are {players}.",
            players="; ".join(dict.fromkeys(map(described, names))),
        )
    else:
        yield say("Nobody has a choice to make, so any players would get the same results.")
    most = max(each.deals for each in requests)
    yield say("A chart counts up to {n} deals of a game, and its note says how many.", n=most)


def _rules(requests: Sequence[Request]) -> dict[str, str]:
    """Each game that is played, with its rules in a few lines."""
    played = [rules for each in requests for rules in each.rule_sets]
    caveat, texts = say("Those are the standard rules, and a chart names any that it changes."), {}
    for game in (game for game in TITLES if any(rules.game == game for rules in played)):
        changes = (changed_options(rules).items() for rules in played if rules.game == game)
        named = dict.fromkeys(f"{name}={text}" for each in changes for name, text in each)
        texts[game] = say(_RULES[game]) + f" {caveat[:-1]}: {', '.join(named)}." * bool(named)
    return texts


def render(template: str, experiment: Experiment, exhibits: Sequence[Exhibit]) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: own_file(f"report/{name}").read_text("utf-8")),
        autoescape=".html" in template,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"md": _markdown, "shown": shown, "download": _download}
    sections: dict[str, list[Exhibit]] = {}
    for exhibit in (each for each in exhibits if each.item.opening != "chart"):
        sections.setdefault(exhibit.item.section, []).append(exhibit)
    requests = [item.request for item in experiment.items]
    rules = _rules(requests)
    switched = {view.game for each in exhibits if each.views[1:] for view in each.views}
    page = environment.get_template(template).render(
        say=say,
        answer=answer,
        experiment=experiment,
        summary=" ".join(_opening(requests, list(rules))),
        paragraphs=[part for part in re.split(r"\n\s*\n", experiment.introduction) if part],
        rules=rules,
        titles=TITLES,
        name=game_words,
        games=[game for game in TITLES if game in switched],
        opening=[each for each in exhibits if each.item.opening == "chart"],
        answers=answers_of(exhibits),
        sections=sections,
        method=say(
            "Every title and sentence is worked out from the results. It calls two things "
            "different only if their 95% intervals say so. The results describe the bots that "
            "played, and people may play otherwise."
        ),
        translation=experiment.words.catalog.get("notice", ""),
        made=say(
            "Made by queensim {version} with seed {seed}. To repeat it, put experiment.toml beside "
            "any strategy files that it names, and run:",
            version=__version__,
            seed=str(experiment.seed),
        ),
        command=" ".join(["queensim report experiment.toml", *experiment.overrides]),
        version=__version__,
    )
    return page.encode()
