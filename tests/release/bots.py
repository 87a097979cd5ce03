"""A user's strategies, one of each speed."""

import math

import numpy as np

from sim.kit import (
    HEARTS,
    QS,
    Param,
    below,
    highest,
    larger,
    lowest,
    named,
    prefer,
    rank,
    some,
    strategy,
    where,
)

CAREFUL, EXPERT = named("careful:risk=2"), named("expert")
WEIGHTS = np.arange(15) / 7


def shed(view):
    return highest(prefer(prefer(view.legal, QS), HEARTS))


@strategy(passes=shed)
def on_vectors(view, late=Param(9, 1, 13)):
    under = view.legal & below(view.winning)
    card = where(some(under), highest(under), view.random_card(view.legal))
    return where(larger(view.trick_number, 2) > late, CAREFUL(view), card)


@strategy
def branching(view):
    if view.chance(0.2):
        return view.random_card(view.legal)
    if QS in view.legal and not view.leading:
        return shed(view)
    return lowest(view.legal)


@strategy
def looping(view):
    return max(view.legal, key=lambda card: math.sin(WEIGHTS[rank(card)] * 3))


class Mood:
    def __init__(self, bold):
        self.bold = bold

    def choose(self, view):
        return EXPERT(view) if len(view.history) < self.bold else lowest(view.legal)


MOOD = Mood(8)


@strategy(compile=False)
def in_python(view):
    return MOOD.choose(view)
