"""The net as the guide of `search`: it names the choices worth a trial, and plays them out."""

import functools
import itertools
from typing import Any

from sim.compiler.routines import Routine
from sim.engine.cards import Cards, from_mask, to_mask
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.seating import LineUp
from sim.players.learned.choosing import logits_of
from sim.players.learned.net import Net
from sim.players.learned.observation import Observation
from sim.players.search.player import DOUBT as USUAL_DOUBT
from sim.players.search.player import WORLDS as USUAL_WORLDS
from sim.players.search.player import Search, Trial
from sim.players.search.position import Position
from sim.players.search.rollouts import Rung
from sim.strategies.backends.select import prepare
from sim.strategies.strategy import Param, Strategy
from sim.strategies.view import View

WORLDS = Param(1280, USUAL_WORLDS.low, USUAL_WORLDS.high, USUAL_WORLDS.help)
DOUBT = Param(0.0, USUAL_DOUBT.low, USUAL_DOUBT.high, USUAL_DOUBT.help)
SLIP = Param(0.3, 0.01, 1.0, "weight of a deal for each past card that the net would not play")
_POOL = 3
_MOST_CHOICES = 4
_HOPELESS = 6.0  # How far below the best, in the logarithm of the net's odds.
_TRUST = 2.5  # What one unit of that counts, in a rollout's standard deviations.


def _shortfalls(net: Net, routine: Routine, seen: Observation) -> dict[int, float]:
    """Each candidate as a mask, the best first, and how far it is below that."""
    logits = sorted(logits_of(routine, seen).items(), key=lambda pair: -pair[1])
    scale = float(net.layers.worth.scales[0])
    return {card: (logits[0][1] - logit) / scale for card, logit in logits}


def _passes(net: Net, routine: Routine, view: View) -> dict[int, float]:
    """The net's pass, and its rivals: at each card it tries the best few."""
    seen, passes = Observation.of(view), {0: 0.0}
    legal, passed = seen.legal, seen.passed
    for seen.to_pass in range(view.to_pass, 0, -1):
        longer: dict[int, float] = {}
        for chosen, behind in passes.items():
            seen.legal, seen.passed = legal - from_mask(chosen), passed | from_mask(chosen)
            for card, more in _shortfalls(net, routine, seen).items():
                longer[chosen | card] = min(behind + more, longer.get(chosen | card, behind + more))
        passes = dict(sorted(longer.items(), key=lambda pair: pair[1])[: 2 * _MOST_CHOICES])
    return passes


@functools.lru_cache(maxsize=64)
def _table(guide: Strategy, game: Game, seat: int, doubt: float) -> LineUp:
    me, others = prepare(guide, game), prepare(guide.with_params(mistakes=doubt), game)
    return tuple(me if each == seat else others for each in range(game.seats))


def guided_search(
    view: View,
    guide: Strategy,
    net: Net,
    routine: Routine,
    worlds: Any,
    doubt: Any,
    slip: Any,
) -> Cards:
    if len(view.legal) <= max(view.to_pass, 1):
        return view.legal
    ranked = (
        _passes(net, routine, view)
        if view.passing
        else _shortfalls(net, routine, Observation.of(view))
    )
    best = itertools.islice(ranked.items(), _MOST_CHOICES)
    choices = {choice: behind for choice, behind in best if behind <= _HOPELESS}
    if len(choices) == 1:
        return from_mask(*choices)
    position = Position(view)
    chosen = to_mask(view.passed) if view.passing else 0
    handicaps = {Trial(0, choice | chosen): _TRUST * behind for choice, behind in choices.items()}
    plans = (_table(guide, position.game, position.seat, float(doubt)),)
    search = Search(position, plans, handicaps, float(slip), _POOL)
    return search.best_cards(int(worlds), [Rung(3, 3), Rung(1, 1)])
