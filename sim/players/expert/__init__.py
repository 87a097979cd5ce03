"""`expert`: counts the cards, gives each sensible choice a worth, and takes the best.

`counting` reads the table. `leading`, `following`, `shedding` (discards and the pass) and `moon`
each make one kind of choice. `params` declares the weights, and `fitted.toml` has each game's.
"""

import tomllib
from types import SimpleNamespace

from sim.common.files import own_file
from sim.engine.cards import NO_CARDS, Cards, lowest, some, where
from sim.players.expert import following, leading, moon, shedding
from sim.players.expert.counting import Counted
from sim.players.expert.params import PARAMS
from sim.strategies.strategy import Code, Strategy
from sim.strategies.view import View


def _or_lowest(card: Cards, among: Cards, view: View) -> Cards:
    """The card; failing that the lowest of the others; failing that, of all that are legal."""
    return where(some(card), card, lowest(where(some(among), among, view.legal)))


def play_expertly(view: View, **params: int) -> Cards:
    """Counts cards, guards and flushes the queen, weighs each trick, shoots and stops moons."""
    seen = Counted(view, SimpleNamespace(**params))
    shooting = moon.is_on(seen)
    if view.leading:
        return _or_lowest(where(shooting, moon.lead(seen), leading.lead(seen)), NO_CARDS, view)
    in_suit = following.follow(seen, shooting)
    card = where(some(in_suit) | shooting, in_suit, shedding.discard(seen))
    return _or_lowest(card, moon.spare_cards(seen), view)


def pass_expertly(view: View, **params: int) -> Cards:
    seen = Counted(view, SimpleNamespace(**params))
    card = where(moon.is_on(seen), NO_CARDS, shedding.card_to_pass(seen))
    return _or_lowest(card, moon.spare_cards(seen), view)


_FITTED = tomllib.loads(own_file("players/expert/fitted.toml").read_text("utf-8"))
expert = Strategy("expert", Code(play_expertly, pass_expertly, PARAMS, version=3, by_game=_FITTED))
