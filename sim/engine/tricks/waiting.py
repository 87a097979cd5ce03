"""The order of play, cut at the choices of one seat, which are made outside the engine.

That seat is left out of `live`, so its turn is nobody's. Its place in a trick differs from lane to
lane, so a trick's steps are taken twice: by each lane up to that turn, and then from it on. Every
other player is still asked once for each card.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from sim.compiler.graph import Value
from sim.engine.cards import where
from sim.engine.schedule import Ask, Step
from sim.engine.tricks.order import Needs, whole_deal
from sim.engine.tricks.play import seat_bit
from sim.engine.tricks.scoring import Game
from sim.engine.tricks.state import FIRST_PASS, PASSING, Deal, round_the_table


class Stage(NamedTuple):
    """Steps after which every lane waits for the seat."""

    steps: list[Step | Ask]
    at: int | None  # The step of its pass, or the first of the trick. None when the deal is over.


def _waits_at(deal: Deal, position: int) -> Value:
    seats = deal.shape.seats
    return (seat_bit(round_the_table(deal.leader + position, seats), seats) & deal.live) == 0


def waiting_phase(deal: Deal) -> Value:
    """At the end of a stage: the waiting seat's position in the trick, or PASSING."""
    position = sum(where(_waits_at(deal, at), at, 0) for at in range(1, deal.shape.seats))
    return where(deal.step >= FIRST_PASS, PASSING, position)


def _unless_waiting(
    deal: Deal, freed: int | None, function: Callable[..., Value], *fixed: Hashable
) -> None:
    """Take a step in the lanes that do not wait, and in those that wait at position `freed`."""
    moves = (deal.turn != 0) | (freed is not None and _waits_at(deal, freed))
    function(deal, *fixed)
    deal.undo_unless(moves)


def _gated(steps: Iterable[Step], freed: int | None) -> Iterator[Step]:
    return (Step(_unless_waiting, (freed, each.function, *each.fixed), each.at) for each in steps)


def _flag_faults(deal: Deal) -> Value:
    return deal.fault & (deal.live != 0)


def stages(game: Game, needs: Needs, seat: int) -> list[Stage]:
    """A whole deal. Between stages, the seat's choice is put in `card`."""
    steps: list[Step | Ask] = []
    turns: list[tuple[Ask, list[Step]]] = []  # Each question, with the steps up to the next.
    # A choice is checked as it is made, so that the seat is never shown a broken deal.
    for step in whole_deal(game, needs | Needs.COUNTING):
        if isinstance(step, Ask):
            turns.append((step, []))
        else:
            (turns[-1][1] if turns else steps).append(step)

    found: list[Stage] = []

    def wait(at: int | None) -> None:
        found.append(Stage([*steps, Step(_flag_faults)], at))
        steps.clear()

    for place, (ask, then) in enumerate(turns):
        if ask.phase == PASSING and ask.seats == (1 << seat):
            wait(ask.at)
        elif ask.phase == 0:
            for early, after in turns[place : place + game.seats - 1]:
                steps += [early, *_gated(after, None)]
            wait(ask.at)
        else:
            steps.append(ask)
        steps += _gated(then, ask.phase) if ask.phase < game.seats - 1 else then
    wait(None)
    return found
