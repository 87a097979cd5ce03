"""Batch twins of built-in players, and a bot that notes what it is shown."""

import numpy as np

from sim.kit import Param, strategy

BY_RANK = np.arange(52) % 13 * 4 + np.arange(52) // 13


def lowest_of(legal):
    return np.where(legal, BY_RANK, 99).argmin(axis=1)


def highest_of(legal):
    return np.where(legal, BY_RANK, -1).argmax(axis=1)


@strategy(batch=True, passes=lambda views: highest_of(views.legal))
def lowest_twin(views):
    return lowest_of(views.legal)


def any_card(views):
    return views.random_card(views.legal)


random_twin = strategy(name="random_twin", batch=True, passes=any_card)(any_card)


@strategy(batch=True)
def switcher(views, until=Param(3, 0, 13)):
    assert type(until) is int
    return np.where(views.trick_number <= until, highest_of(views.legal), lowest_of(views.legal))


def onlooker(shown):
    """Plays and passes its lowest card, and keeps its views."""

    def look(views):
        shown.append(views)
        return lowest_of(views.legal)

    return strategy(name="onlooker", batch=True, passes=look)(look)
