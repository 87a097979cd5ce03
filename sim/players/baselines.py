"""The simplest players: yardsticks, and first examples."""

from sim.engine import cards
from sim.engine.cards import Cards
from sim.strategies.strategy import built_in
from sim.strategies.view import View


def any_card(view: View) -> Cards:
    """Plays and passes any legal card, each as likely as another."""
    return view.random_card(view.legal)


def lowest_card(view: View) -> Cards:
    """Plays its lowest legal card, and passes its highest cards."""
    return cards.lowest(view.legal)


def highest_card(view: View) -> Cards:
    """Plays its highest legal card, and passes its lowest cards."""
    return cards.highest(view.legal)


random = built_in("random", 1, any_card, passes=any_card)
lowest = built_in("lowest", 1, lowest_card, passes=highest_card)
highest = built_in("highest", 1, highest_card, passes=lowest_card)
