"""Small results for every chart, made once, and ways to read a figure."""

import functools
import io

import pandas as pd
from matplotlib.text import Text

import sim
from sim.kit import QS, named, strategy

DEALS = 4000
careful = named("careful")


@strategy(passes=lambda view: careful(view, among=QS))
def queen_passer(view):
    return careful(view)


@strategy(passes=lambda view: careful(view, among=~QS))
def queen_keeper(view):
    return careful(view)


@strategy(passes=lambda view: view.random_card(view.legal))
def random_passer(view):
    return careful(view)


@functools.cache
def deals(seats="careful", game="hearts", size=DEALS):
    return sim.simulate(game, size, seats=seats, seed=5)


@functools.cache
def pile(players=4, revival="last-returns", size=DEALS):
    return sim.simulate("find-queen", size, rules={"players": players, "revival": revival}, seed=5)


def in_seat_0(player, size=DEALS, game="hearts"):
    return sim.simulate(game, size, seats=[player, "careful", "careful", "careful"], seed=5)


@functools.cache
def queen_arms(game="hearts"):
    return tuple(in_seat_0(each, game=game) for each in (queen_passer, queen_keeper))


@functools.cache
def tournament():
    return sim.tournament("hearts", ["careful", "lowest", "random"], deals=400, seed=5)


HAND = "QS 4S AH 9H 3H KD 8D 5D 2D AC 9C 6C 2C"
ARGUMENTS = {
    "elimination": lambda: [[pile(), pile(3)]],
    "revival": lambda: [[pile(), pile(3)]],
    "game_length": lambda: [[pile(), pile(3)]],
    "convergence": lambda: [pile()],
    "queen_capture": lambda: [[deals(), deals("random")]],
    "queen_passing": queen_arms,
    "queen_timing": lambda: [deals()],
    "scores": lambda: [deals()],
    "moons": lambda: [[deals(), deals("random")]],
    "seat_advantage": lambda: [deals()],
    "match_length": lambda: [sim.matches("hearts", 300, seats="careful", seed=5)],
    "card_values": lambda: [sim.plays("hearts", 500, seats="careful", seed=5), deals()],
    "passing_value": lambda: [deals(), in_seat_0(random_passer)],
    "ranking": lambda: [tournament()],
    "matchups": lambda: [tournament()],
    "sweep": lambda: [sim.sweep("hearts", {"mistakes": [0, 0.5]}, "careful", deals=400, seed=5)],
    "luck": lambda: [sim.luck("hearts", "careful", "random", deals=400, seed=5)],
    "estimates": lambda: [
        sim.measure("hearts", "moon", by="pass_to", deals=DEALS, seats="careful", seed=5)
    ],
    "comparison": lambda: [sim.compare("hearts", "careful", "random", deals=400, seed=5)],
    "review": lambda: [sim.review("hearts", "careful", deals=4, worlds=32, seed=5)],
    "learning_curve": lambda: [sim.train("hearts", against="careful", deals=1024, seed=5)],
    "advice": lambda: [
        sim.advise("hearts", HAND, player="careful", opponents="careful", worlds=64, seed=5)
    ],
}


def table(*estimates, error=0.01, key="spades", kind="truth"):
    """What `measure` could have returned, with an estimate for each value of a key, from 1."""
    found = pd.DataFrame({key: range(1, len(estimates) + 1), "measure": "caught"})
    found = found.assign(estimate=estimates, se=error / 2, n=1000, deals=1000)
    found = found.assign(low=found["estimate"] - error, high=found["estimate"] + error)
    found.attrs = deals().attrs | {"deals": DEALS, "per": "seat", "where": None}
    found.attrs |= {"by": [{"name": key}], "measures": [{"name": "caught", "type": kind}]}
    return found


def words(figure):
    """All the text of a figure, on one line."""
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def svg(figure):
    image = io.StringIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return image.getvalue()
