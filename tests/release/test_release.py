"""What was released keeps working: its names, and its seeded results."""

import json
from pathlib import Path

import pytest

from tests.release.results import CALLS, fingerprint
from tests.release.surface import surface

HERE = Path(__file__).parent
SIGNATURE = json.loads((HERE / "signature.json").read_text("utf-8"))


def broken(was, now, place=""):
    """What is gone, has moved, has another default, or is newly required."""
    if not isinstance(was, dict) or not isinstance(now, dict):
        return [] if was == now else [f"{place}: {was} became {now}"]
    found = [each for key in was for each in broken(was[key], now.get(key), f"{place} {key}")]
    added = {key: now[key] for key in now.keys() - was.keys()}
    return found + [
        f"{place} {key} is new and required"
        for key, each in added.items()
        if each == {"required": True} or (isinstance(each, list) and each[1] is None)
    ]


def test_names_arguments_and_flags():
    """`surface.json` is the last release's. `CHANGELOG.md` has a step for each break."""
    released = json.loads((HERE / "surface.json").read_text("utf-8"))
    assert broken(released, surface()) == [
        " sim.Table suggest strategy: [1, \"'expert'\"] became [1, 'None']",
        " sim.Table suggest_pass strategy: [2, \"'expert'\"] became [2, 'None']",
        " sim.advise player: [None, \"'expert'\"] became [None, 'None']",
        " sim.advise relative: [None, 'False'] became [None, 'None']",
        " sim.compare relative: [None, 'False'] became [None, 'None']",
        " sim.review player: [None, \"'expert'\"] became [None, 'None']",
        " sim.review relative: [None, 'False'] became [None, 'True']",
        " sim.tune relative: [None, 'False'] became [None, 'None']",
    ]


def test_the_check_of_the_surface_sees_breaks():
    was = {"f": {"a": [0, None], "b": [1, "2"]}}
    assert not broken(was, {"f": was["f"] | {"c": [2, "3"]}, "g": {"x": [0, None]}})
    for now in ({"a": [0, None]}, was["f"] | {"b": [2, "2"]}, was["f"] | {"c": [None, None]}):
        assert len(broken(was, {"f": now})) == 1


@pytest.mark.parametrize("name", CALLS)
def test_seeded_results(name):
    assert fingerprint(CALLS[name]()) == SIGNATURE[name]
