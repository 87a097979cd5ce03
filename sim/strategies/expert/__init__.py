"""`expert`: counts the cards, gives each sensible choice a worth, and takes the best.

`counting` reads the table. `leading`, `following`, `shedding` (discards and the pass) and `moon`
each make one kind of choice. `params` declares the weights, and `fitted.toml` has each game's.
"""

import tomllib
from pathlib import Path
from types import SimpleNamespace

from sim.engine.cards import Cards, some, where
from sim.strategies.expert import following, leading, moon, shedding
from sim.strategies.expert.counting import Count
from sim.strategies.expert.params import PARAMS
from sim.strategies.strategy import built_in
from sim.strategies.view import View


def play_expertly(view: View, **params: int) -> Cards:
    """Counts cards, guards and flushes the queen, weighs each trick, shoots and stops moons."""
    seen = Count(view, SimpleNamespace(**params))
    if view.leading:
        usual = leading.lead(seen)
    else:
        must_match = some(view.legal & (view.led | view.rules.trump))
        usual = where(must_match, following.follow(seen), shedding.discard(seen))
    return where(moon.is_on(seen), moon.play(seen), usual)


def pass_expertly(view: View, **params: int) -> Cards:
    seen = Count(view, SimpleNamespace(**params))
    return where(moon.is_on(seen), moon.spare_card(seen), shedding.card_to_pass(seen))


expert = built_in(
    "expert",
    1,
    play_expertly,
    passes=pass_expertly,
    _declared=PARAMS,
    _by_game=tomllib.loads(Path(__file__).with_name("fitted.toml").read_text("utf-8")),
)
