"""The exact odds of a position in Find Queen, by backward induction over what is left.

Cards that add the same draws are alike, so a position is a few counts: the blanks, the *mix* of
cards that add draws, the *state* (queens, players, whether the drawer is doomed) and the draws
owed. Its value gives each player's outcomes, counted round the table from the drawer. Every draw
either uses up a card or pays off a draw, so positions can be valued from the empty pile up.

The values of one mix and state lie together, a line for each number owed, where 0 is the end of
the turn. Any card but a queen only shifts those lines, so most of the work is adding long arrays.
"""

import itertools
import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.compiler.jit import compiled, inlined
from sim.engine.find_queen import Pile
from sim.games.pile import FindQueenRules

Values = NDArray[np.float64]
Counts = NDArray[np.int64]

OUTCOMES = ("eliminated", "wins_alone", "won")


class _State(NamedTuple):
    unspent: int  # The queens in the pile, and the one that dooms the drawer: she may yet return.
    doomed: int
    alive: int


# The columns of the table of states, after those of `_State`.
_UNSPENT, _DOOMED, _ALIVE, _WIDTH, _MORE_LINES, _AFTER_QUEEN, _QUEEN_ADDS, _AFTER_TURN = range(8)
_NONE = -1
# Those of the table of kinds: how many there are, the draws that one adds, how many mixes lie
# between two counts of them, and how many of the blanks are as good as one until it is drawn.
_COUNT, _ADDS, _STRIDE, _TWINS = range(4)


@inlined
def _add(total: Values, at: int, size: int, chance: float, values: Values, later: int) -> None:
    # Slices would cost more than the sums, and signed indices keep the loop from using vectors.
    for step in range(size):
        total[np.uint64(at + step)] += chance * values[np.uint64(later + step)]


@inlined
def _end_turn(pile: Values, starts: Counts, states: Counts, state: int) -> None:
    """Value the line on which nothing is owed."""
    alive, doomed, then = states[state, _ALIVE], states[state, _DOOMED], states[state, _AFTER_TURN]
    outcomes, left = states[state, _WIDTH] // alive, alive - doomed
    pile[starts[state]] = doomed  # The drawer is eliminated.
    for player in range(doomed, alive):
        for outcome in range(outcomes):
            if then != _NONE:
                value = pile[starts[then] + (left + (player or alive) - 1) * outcomes + outcome]
            else:
                value = (0.0, 1.0 * (left == 1), 1 / left)[outcome]
            pile[starts[state] + player * outcomes + outcome] = value


@inlined
def _add_queens(pile: Values, starts: Counts, states: Counts, others: int, most: int) -> None:
    """A queen leaves the other cards as they are, so here the order matters."""
    last = 0
    while last < len(states):
        first = last
        while last < len(states) and states[last, _UNSPENT] == states[first, _UNSPENT]:
            if states[last, _DOOMED]:
                _end_turn(pile, starts, states, last)
            last += 1
        for owed in range(1, most + states[first, _MORE_LINES] + 1):
            for state in range(first, last):
                queens = states[state, _UNSPENT] - states[state, _DOOMED]
                width, then = states[state, _WIDTH], states[state, _AFTER_QUEEN]
                at = starts[state] + owed * width
                if queens:
                    later = starts[then] + (owed - 1 + states[state, _QUEEN_ADDS]) * width
                    _add(pile, at, width, queens * (1 / (others + queens)), pile, later)
                elif not others:  # Draws owed to an empty pile lapse.
                    _add(pile, at, width, 1.0, pile, starts[state])
                if owed == 1 and not states[state, _DOOMED]:
                    _end_turn(pile, starts, states, state)


@compiled
def _add_a_blank(
    values: Values, pile: Values, starts: Counts, states: Counts, kinds: Counts, blanks: int
) -> None:
    """Replace the values of every mix with those that it has beside one blank more.

    `starts` says where those of each mix and state begin, and `pile` is room to work in.
    """
    held = np.zeros(len(kinds), np.int64)
    for mix in range(len(starts)):
        others, unseen = blanks, 0
        for kind in range(len(kinds)):
            held[kind] = mix // kinds[kind, _STRIDE] % (kinds[kind, _COUNT] + 1)
            others += held[kind]
            unseen += held[kind] * kinds[kind, _TWINS]
        if blanks < unseen:
            continue
        own = starts[mix] - starts[mix, 0]
        pile[: own[-1]] = 0.0
        for state in range(len(states)):
            cards = others + states[state, _UNSPENT] - states[state, _DOOMED]
            width, each = states[state, _WIDTH], 1 / max(cards, 1)
            at, size = own[state] + width, own[state + 1] - own[state] - width
            _add(pile, at, size, (blanks - unseen) * each, values, starts[mix, state])
            for kind in range(len(kinds)):
                if held[kind]:
                    later = starts[mix - kinds[kind, _STRIDE], state] + kinds[kind, _ADDS] * width
                    chance = held[kind] * (1 + kinds[kind, _TWINS]) * each
                    _add(pile, at, size, chance, values, later)
        most = own[1] // states[0, _WIDTH] - 1 - states[0, _MORE_LINES]
        _add_queens(pile, own, states, others, most)
        kept = values[starts[mix, 0] :]
        for at in range(own[-1]):
            kept[at] = pile[at]


def _moves(rules: FindQueenRules, state: _State) -> tuple[_State | None, int, _State | None]:
    """The state after a queen, the draws that she adds, and the state when the turn ends."""
    unspent, doomed, alive = state
    queens = unspent - doomed
    if not queens:
        return None, 0, None
    ended = _State(queens, 0, alive - doomed)
    if queens >= rules.players:
        return _State(unspent - 1, 0, alive), rules.more_draws["queen"], ended
    if doomed and rules.revival != "none":
        return _State(queens - 1 + rules.queens_returned, 0, alive), 0, ended
    return _State(unspent, 1, alive), 0, ended


def _states(rules: FindQueenRules, start: _State, outcomes: int) -> tuple[Counts, int]:
    """The table of all that can follow a state, and its own row there."""
    moves, waiting = {}, [start]
    while waiting:
        if (state := waiting.pop()) not in moves:
            moves[state] = _moves(rules, state)
            waiting += filter(None, moves[state][::2])
    order = sorted(moves)
    place: dict[_State | None, int] = {None: _NONE, **{each: at for at, each in enumerate(order)}}
    rows = []
    for state in order:
        queen, added, ended = moves[state]
        spares = max(start.unspent - max(state.unspent, rules.players - 1), 0)
        more = spares * max(rules.more_draws["queen"] - 1, 0)
        rows.append((*state, state.alive * outcomes, more, place[queen], added, place[ended]))
    return np.array(rows, np.int64), place[start]


class Induction:
    """The work of valuing a game in play, for the first so many of `OUTCOMES`."""

    def __init__(self, rules: FindQueenRules, pile: Pile, outcomes: int = len(OUTCOMES)) -> None:
        added = rules.more_draws
        sizes = (int(end - start) for start, end in itertools.pairwise([0, *pile.ends]))
        left = dict(zip(added, sizes, strict=False))
        doomed, alive = int(pile.doomed), int(pile.alive).bit_count()
        start = _State(left.pop("queen") + doomed, doomed, alive)
        self._states, self._start = _states(rules, start, outcomes)
        self._owed, self._outcomes = int(pile.owed), outcomes

        # Any joker is the first until one is drawn; from then on the rest are blanks.
        jokers = left.pop("joker")
        first = bool(jokers and added["joker"] and not pile.joker_seen)
        alike = Counter({0: jokers - first})
        for kind, count in left.items():
            alike[added[kind]] += count
        self._blanks = alike.pop(0)
        self._kinds = [(1, added["joker"], jokers - 1)] * first
        self._kinds += [(count, more, 0) for more, count in alike.items() if count]

    @property
    def held(self) -> int:
        """How many values must be in memory at once."""
        mixes = math.prod(count + 1 for count, _, _ in self._kinds)
        lines = 1 + self._owed + sum(count * (more - 1) for count, more, _ in self._kinds) / 2
        sizes = self._states[:, _WIDTH] * (lines + self._states[:, _MORE_LINES])
        return round(mixes * float(sizes.sum()))

    @property
    def work(self) -> int:
        """How many values must be found."""
        return self.held * (self._blanks + 1)

    def solve(self) -> Values:
        """A row for each player left, from the drawer on."""
        most, kinds = np.array([self._owed]), list[tuple[int, int, int, int]]()
        for count, more, twins in reversed(self._kinds):
            kinds.insert(0, (count, more, len(most), twins))
            most = np.add.outer((count - np.arange(count + 1)) * (more - 1), most).ravel()
        sizes = np.add.outer(most + 1, self._states[:, _MORE_LINES]) * self._states[:, _WIDTH]
        ends = sizes.cumsum().reshape(sizes.shape)
        starts = np.column_stack([ends - sizes, ends[:, -1]])
        values, room = np.zeros(ends[-1, -1]), np.zeros(ends[0, -1])
        table = np.array(kinds, np.int64).reshape(-1, 4)
        for blanks in range(self._blanks + 1):
            _add_a_blank(values, room, starts, self._states, table, blanks)
        width = self._states[self._start, _WIDTH]
        at = starts[-1, self._start] + self._owed * width
        return values[at : at + width].reshape(-1, self._outcomes).copy()
