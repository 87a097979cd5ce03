"""OpenSpiel's Hearts, as the yardstick of speed and as an opponent."""

import time
from typing import NamedTuple

import pyspiel

import sim
from sim.games.cards import RANKS, SUITS

NO_PASS = {"passing": "none"}
GAME = pyspiel.load_game("hearts", {"pass_cards": False, "qs_breaks_hearts": False})


def _action(card: str) -> int:
    return 4 * RANKS.index(card[0]) + SUITS.index(card[1])


def _card(action: int) -> str:
    return RANKS[action // 4] + SUITS[action % 4]


def _state_without_pass():
    state = GAME.new_initial_state()
    state.apply_action(0)  # Its chance node offers passes even when they are off.
    return state


def random_play(deals: int) -> None:
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(4)]
    for deal in range(deals):
        pyspiel.evaluate_bots(_state_without_pass(), bots, deal)


def _ismcts(seed: int):
    """1,000 simulations, exploration 15, one random rollout, the most-visited move."""
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    return pyspiel.ISMCTSBot(seed, rollouts, 15.0, 1000, -1, most_visited, False, False)


class Seating(NamedTuple):
    advantage: float  # Points a seat by which ours did better.
    our_seconds: list[float]  # For each decision that had more than one legal card.
    their_seconds: list[float]


def against_ismcts(strategy: str, hands: list[list[str]], ours: tuple[int, ...], seed: int):
    """One deal with the strategy in these seats, through `Table.suggest`."""
    table, state, bot = (
        sim.Table("hearts", hands, rules=NO_PASS),
        _state_without_pass(),
        _ismcts(seed),
    )
    for place in range(52):
        state.apply_action(_action(hands[place % 4][place // 4]))
    seconds: dict[bool, list[float]] = {True: [], False: []}
    while (seat := table.to_move) is not None:
        legal, start = table.legal(), time.process_time()
        card = legal[0]
        if len(legal) > 1:
            card = table.suggest(strategy, seed) if seat in ours else _card(bot.step(state))
            seconds[seat in ours].append(time.process_time() - start)
        table.play(card)
        state.apply_action(_action(card))
    scores = table.scores()
    assert scores == [26 - points for points in state.returns()]
    advantage = (sum(scores) - 2 * sum(scores[seat] for seat in ours)) / 2
    return Seating(advantage, seconds[True], seconds[False])
