"""Branches and helpers as people write them run compiled, and play exactly as in plain Python."""

import collections
import dataclasses
import enum
import re

import numpy as np
import pytest

import sim
from sim.kit import (
    CLUBS,
    DIAMONDS,
    HEARTS,
    QS,
    SPADES,
    SUITS,
    Param,
    above,
    below,
    best,
    cards,
    count,
    highest,
    lowest,
    named,
    rank,
    strategy,
    suit_of,
)
from tests.strategies.speeds import check, speed_of


class Mood(enum.Enum):
    SHY, BOLD = 0, 1


@dataclasses.dataclass(frozen=True)
class Style:
    until: int
    mood: Mood = Mood.BOLD

    def is_early(self, view):
        return 1 < view.trick_number <= self.until

    def report(self):
        print(self)


STYLE = Style(6)
CONFIG = {"fresh": 7, "minors": [CLUBS, DIAMONDS]}
BY_TRICK = np.linspace(0, 1.3, 14, dtype=np.float32)
WORTH = collections.defaultdict(int, {QS: 9, cards("AS"): 5})


def tree(view, late=Param(9, 1, 13)):
    if view.leading:
        if any(view.voids[p] & CLUBS for p in (1, 2, 3)) or view.trick_number > late:
            return lowest(view.legal - CLUBS or view.legal)
        return lowest(next(view.legal & suit for suit in SUITS if view.legal & suit))
    if QS in view.legal and not view.legal & view.led:
        return QS
    fresh = len(view.unseen & view.led) >= CONFIG["fresh"] and view.led in CONFIG["minors"]
    if fresh and all(not view.voids[p] & view.led for p in range(4)):
        return highest(view.legal)
    return highest(view.legal & below(view.winning) or lowest(view.legal))


def objects_and_tables(view):
    if STYLE.is_early(view) and STYLE.mood is Mood.BOLD and BY_TRICK[view.trick_number] >= 0.3:
        return highest(view.legal)
    suit = max(SUITS, key=lambda suit: count(view.legal & suit))
    return lowest(view.legal & suit) if view.taken[view.winner] else highest(view.legal & suit)


def coin(view, cards):
    return view.random_card(cards) if view.chance(0.5) else lowest(cards)


def draws_in_branches(view):
    card = coin(view, view.legal) if view.trick_number % 2 else highest(view.legal)
    if view.chance(0.3) or (len(view.legal) > 3 and view.chance(0.5)):
        return coin(view, view.legal - card or card)
    return card


def bonus(view, suit):
    if not view.hand & suit:
        return 3
    return 1 if len(view.hand & suit) < 3 else -1 if view.voids_after & suit else 0


def many_helpers(view):
    """4⁶ paths, unless each helper's are joined."""
    total = sum(bonus(view, s) for s in (*SUITS, HEARTS | CLUBS, SPADES | CLUBS))
    return highest(view.legal) if max(total, 0) / len(view.hand) > 0.5 else lowest(view.legal)


def ratio(view):
    return count(view.hand) // count(view.trick & HEARTS)


def catches_its_own_errors(view):
    try:
        return highest(view.legal) if ratio(view) > 4 else lowest(view.legal)
    except ZeroDivisionError:
        return view.random_card(view.legal)


def add_to(options, view):
    if view.legal & HEARTS:
        options.append(highest(view.legal & HEARTS))


def a_helper_that_fills_a_list(view):
    options = [lowest(view.legal)]
    add_to(options, view)
    return options[len(options) - 1 if view.position else -1]


def favourite(view):
    return HEARTS if view.legal & HEARTS else CLUBS


def a_joined_value_as_a_key(view):
    return highest(view.legal) if {HEARTS: 1, CLUBS: 0}[favourite(view)] else lowest(view.legal)


def danger(card, view):
    if card == QS:
        return 100 if len(view.hand & SPADES) < 4 else 2.5
    return rank(card) - 2 * count(view.hand & suit_of(card))


def best_by_a_score(view):
    if view.leading:
        return min(view.legal, key=lambda card: (card in HEARTS, count(view.unseen & above(card))))
    card = best(view.legal & view.led, key=lambda card: WORTH.get(card, -rank(card)))
    return card or max(view.legal, key=lambda card: danger(card, view))


def by_who_played_what(view):
    mine, next_one, _, before = view.played_by
    wanted = suit_of(highest(next_one)) | above(lowest(before)) - suit_of(highest(mine))
    return lowest(view.legal & wanted or view.legal)


def keys_that_differ_in_a_default(view):
    ends = [best(view.legal, key=lambda card, *, sign=sign: sign * rank(card)) for sign in (1, -1)]
    return ends[1] if view.trick_number % 2 else ends[0]


@pytest.mark.parametrize(
    "function",
    [
        keys_that_differ_in_a_default,
        *(tree, objects_and_tables, draws_in_branches, many_helpers, catches_its_own_errors),
        *(a_helper_that_fills_a_list, a_joined_value_as_a_key),
        *(best_by_a_score, by_who_played_what),
    ],
)
def test_on_vectors(function):
    check(function, "vector")


def test_a_pass_branches_too():
    def passes(view):
        if QS in view.legal and len(view.hand & SPADES) < 5:
            return QS
        return best(view.legal, lambda card: danger(card, view))

    assert speed_of(check(tree, "vector", passes=passes), part="pass") == "vector"


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_small_numpy_type_wraps_round_as_in_python():
    table = np.array([200, 220, 240, 250], np.uint8)

    def wrapping(view):
        large = table[view.position] + 9 * len(view.hand & HEARTS) > 60
        return highest(view.legal) if large else lowest(view.legal)

    check(wrapping, "vector")


def test_a_path_that_raises_flags_only_its_deals():
    @strategy
    def fussy(view):
        if len(view.hand & SPADES) > 7:
            raise ValueError("too many spades")
        return lowest(view.legal)

    assert speed_of(fussy, "pikk-dama") == "vector"
    with pytest.raises(sim.SimError, match="too many spades") as caught:
        sim.simulate("pikk-dama", 2000, seats=fussy, seed=1)
    sound = int(re.search(r"deal (\d+)", str(caught.value))[1])
    found, expected = (sim.simulate("pikk-dama", sound, seats=s, seed=1) for s in (fussy, "lowest"))
    assert sound > 10
    assert found.equals(expected)


def test_played_by_is_what_the_history_says():
    seen = []

    @strategy(compile=False)
    def checking(view):
        for player, played in enumerate(view.played_by):
            seen.append(set(played) == {card for by, card in view.history if by == player})
        return lowest(view.legal)

    sim.simulate("hearts", 2, seats=checking, seed=1)
    assert len(seen) > 300
    assert all(seen)


def test_played_by_in_rollouts():
    asked = {"played": "2C KC 3C 6C 4D 5D", "passing": "none", "worlds": 16, "seed": 1}
    fast, slow = (
        sim.advise("hearts", "Q32.A94.K762.A86", opponents=player, **asked)
        for player in (strategy(by_who_played_what), strategy(compile=False)(by_who_played_what))
    )
    assert fast.equals(slow)


def looping(view):
    return sorted(view.legal, key=lambda card: rank(card) % 5)[0]


OTHERS = {
    "vector": named("expert"),
    "small": named("careful"),
    "branching": strategy(tree),
    "looping": strategy(passes=looping)(looping),
    "python": strategy(name="in-python", compile=False)(tree),
    "search": named("search:worlds=16"),
}


@pytest.mark.parametrize(
    ("asked", "loop", "speed"),
    [
        ("vector", False, "vector"),
        ("branching", False, "vector"),
        ("small", True, "vector"),
        ("looping", False, "vector"),
        ("python", False, "python"),
        ("search", False, "python"),
    ],
)
@pytest.mark.filterwarnings("ignore:Strategy variant runs as plain Python")
def test_one_strategy_asks_another_among_fewer_cards(asked, loop, speed):
    other = OTHERS[asked]

    def no_spades(view):
        return other(view, among=~SPADES) if view.leading else other(view)

    def with_a_loop(view):
        if view.leading and any(card not in SPADES for card in view.legal):
            return other(view, among=~SPADES)
        return other(view)

    function = with_a_loop if loop else no_spades
    player = strategy(name="variant", passes=function)(function)
    assert speed_of(player) == speed
    found = sim.plays("hearts", 2 if speed == "python" else 8, seats=player, seed=2)
    spade = found["card"].str.endswith("S")
    assert (found["seat"] == found["dealt_to"])[spade].all()
    for _, deal in found.groupby("deal"):
        for lead in deal[spade[deal.index] & (deal["position"] == 0)].itertuples():
            left = deal[(deal["seat"] == lead.seat) & (deal["trick"] >= lead.trick)]["card"]
            assert left.str.endswith(("S", "H")).all()
    if speed != "python":
        slow = strategy(name="slow", passes=function, compile=False)(function)
        assert sim.plays("hearts", 8, seats=slow, seed=2).equals(found)


@pytest.mark.parametrize("game", ["hearts", "fekete-dama", "pikk-dama-trump"])
@pytest.mark.parametrize("name", ["expert", "careful"])
@pytest.mark.slow
def test_built_in_players_keep_to_any_cards_that_they_are_given(game, name):
    other = named(name)

    def erratic(view):
        return other(view, among=~(view.random_card(view.legal) | view.random_card(view.legal)))

    assert len(sim.simulate(game, 5000, seats=strategy(passes=erratic)(erratic), seed=1)) == 5000


def test_a_choice_outside_those_cards_is_an_error():
    stubborn = strategy(name="stubborn")(lambda view: lowest(view.hand))
    player = strategy(name="asker")(lambda view: stubborn(view, among=highest(view.legal)))
    with pytest.raises(sim.SimError, match="stubborn chose none of the cards"):
        sim.simulate("pikk-dama", 10, seats=player)
