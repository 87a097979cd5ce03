"""The manual's tables say what the code does."""

import re
from pathlib import Path

import sim
from sim.games.in_words import option_text
from sim.games.presets import GAMES, TRICK_GAMES, read_rules

DOCS = Path(__file__).parents[2] / "docs" / "reference"


def test_every_option_is_explained_and_the_presets_are_right():
    text = (DOCS / "games.md").read_text("utf-8")
    for game in GAMES:
        assert all(f"\n| `{name}` |" in text for name in read_rules(game).options())
    presets = [read_rules(game).options() for game in TRICK_GAMES]
    for name in presets[0].keys() - {"card_points"}:
        values = [option_text(preset[name]) for preset in presets]
        if len(set(values)) > 1:
            assert f"| `{name}` | `{'` | `'.join(values)}` |" in text


def test_every_column_and_measure_is_explained():
    text = (DOCS / "results.md").read_text("utf-8")
    frames = [
        run("hearts", 50, seats="random", seed=1) for run in (sim.simulate, sim.matches, sim.plays)
    ]
    frames += [sim.simulate("find-queen", 5), sim.exact("find-queen", rules={"players": 2})]
    summaries = [
        sim.summarize("hearts", 50, seats="random", seed=1),
        sim.summarize("find-queen", 5),
    ]
    names = [name for frame in frames for name in [*frame, *frame.attrs]]
    names += [name for summary in summaries for name in [*summary, *summary.index]]
    stems = {re.sub(r"(?<=_)(\d+|left|right|across)$", "", name) for name in names}
    assert [stem for stem in stems if f"`{stem}" not in text] == []
