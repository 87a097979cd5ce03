"""The catalogs have every message, and a chart speaks their language."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

import sim
from sim.charts.words import LANGUAGES, catalog
from sim.games.presets import TITLES
from sim.report.experiments.reading import DEFAULT_FILE
from tests.report.support import deals, pile, svg, words

SIM = Path(sim.__file__).parent


def messages():
    """Every text that the charts and the page can say, in the order of the source."""
    found = [*TITLES.values(), tomllib.loads(DEFAULT_FILE.read_text("utf-8"))["title"]]
    for file in sorted([*SIM.glob("charts/**/*.py"), *SIM.glob("report/**/*.py")]):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if getattr(getattr(node, "func", None), "id", "") in ("say", "plural", "message"):
                texts = (getattr(each, "value", None) for each in node.args)
                found += [text for text in texts if isinstance(text, str)]
    for file in sorted(SIM.glob("report/*.jinja")):
        found += re.findall(r'say\("([^"]*)"', file.read_text("utf-8"))
    return list(dict.fromkeys(filter(None, found)))


@pytest.mark.parametrize("language", LANGUAGES.values())
def test_a_catalog_has_every_message_with_its_fields(language):
    labels = catalog(language)["labels"]
    assert sorted(labels) == sorted(messages())
    for english, own in labels.items():
        assert set(re.findall(r"\{\w*\}", own)) == set(re.findall(r"\{\w*\}", english)), english


@pytest.mark.parametrize(
    ("language", "thousand", "word"),
    [("hu", "1\u00a0000", "játékos"), ("pt_br", "1.000", "jogadores")],
)
def test_numbers_and_axes_follow_the_language(language, thousand, word):
    drawn = svg(sim.plots.convergence(pile(), language=language))
    assert f">{thousand}<" in drawn and "71,61%" in drawn and word in drawn


def test_a_label_goes_before_the_catalog():
    text = words(sim.plots.queen_timing(deals(), language="hu", labels={"Trick": "Kör"}))
    assert "Kör" in text and "Ütés" not in text and "parti" in text


def test_a_language_without_a_catalog_needs_labels():
    with pytest.raises(sim.SimError, match="no translation into 'de'"):
        sim.plots.moons(deals(), language="de")
    assert "Herz" in words(sim.plots.moons(deals(), language="de", labels={"Hearts": "Herz"}))
