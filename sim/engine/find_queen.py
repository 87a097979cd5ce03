"""Find Queen. The pile is only counted: a draw picks a kind of card by how many are left."""

import itertools
from collections.abc import Sequence

from sim.compiler.graph import Value, count_bits
from sim.compiler.record import FULL_ROW, Flag, Several, Whole
from sim.engine.cards import where
from sim.engine.schedule import REPEAT, Step, Steps
from sim.engine.streams import CARDS_KEY, DITHER, DRAWS, MEASURE_ROWS, Stream, scale
from sim.games.cards import NAMES
from sim.games.pile import (
    MOST_ADDED,
    MOST_DECKS,
    MOST_JOKERS,
    MOST_KINDS,
    MOST_PLAYERS,
    FindQueenRules,
)

# Even the largest pile's numbers fit in one lane, so every pile shares its ranges.
_MOST_CARDS = len(NAMES) * MOST_DECKS + MOST_JOKERS


class Pile(Stream):
    """One game. `alive` and `turn` have a bit for each seat."""

    spare_queens = Whole(0, MOST_PLAYERS - 2)
    joker_seen = Flag()
    alive = Whole(0, (1 << MOST_PLAYERS) - 1)
    turn = Whole(0, 1 << (MOST_PLAYERS - 1))
    owed = Whole(0, _MOST_CARDS * MOST_ADDED)
    doomed = Flag()
    playing = Flag()
    blocks = Whole(0, 0x7FFF)

    turns = Whole(0, 0x7FFF)
    draws = Whole(0, 0x7FFF)
    revivals = Whole(0, 0x7FFF)
    survivors = Whole(0, MOST_PLAYERS)
    eliminated = Several(MOST_PLAYERS, Whole(0, 1))

    # Picture the pile sorted by kind, queens first: ends[k] counts the cards of kinds 0 to k.
    ends = Several(MOST_KINDS, Whole(0, _MOST_CARDS))

    # By seat, and kept only for measures.
    own_turns = Several(MOST_PLAYERS, Whole(0, 0x7FFF))
    own_draws = Several(MOST_PLAYERS, Whole(0, 0x7FFF))
    out_order = Several(MOST_PLAYERS, Whole(0, MOST_PLAYERS - 1))
    measured = Several(MEASURE_ROWS, Whole(*FULL_ROW))


_BY_SEAT = Pile.own_turns, Pile.own_draws, Pile.out_order


def _first(entries: Sequence[Value], values: Sequence[Value]) -> list[Value]:
    """With new first entries. The rest stay as they are, which costs a kernel nothing."""
    return [*values, *entries[len(values) :]]


def open_game(pile: Pile, rules: FindQueenRules) -> None:
    pile.ends = _first(pile.ends, list(itertools.accumulate(rules.pile.values())))
    pile.spare_queens, pile.joker_seen = rules.spare_queens, False
    pile.alive, pile.turn, pile.owed = (1 << rules.players) - 1, 1, 1
    pile.doomed, pile.playing = False, True
    pile.blocks = pile.turns = pile.draws = pile.revivals = 0
    pile.dither = pile.halves(CARDS_KEY, DITHER, 0)[0]


def draw_card(pile: Pile, rules: FindQueenRules, random_bits: Value) -> dict[str, Value]:
    """One draw at random. Says which kind was drawn.

    A game that is over has no queen left, so its draws do no harm, and they are not counted.
    """
    size = pile.ends[len(rules.more_draws) - 1]
    return take_card(pile, rules, scale(random_bits, pile.dither, size)[0])


def take_card(pile: Pile, rules: FindQueenRules, place: Value) -> dict[str, Value]:
    """Draw the card at this place, and end the turn if nothing more is owed."""
    more_draws = rules.more_draws
    ends = pile.ends[: len(more_draws)]
    up_to = [place < end for end in ends]
    each = [up_to[0], *(later ^ earlier for earlier, later in itertools.pairwise(up_to))]
    drew: dict[str, Value] = dict(zip(more_draws, each, strict=True))

    spare = drew["queen"] & (rules.spare_queens > 0 and pile.spare_queens > 0)
    deadly = drew["queen"] ^ spare
    second = deadly & pile.doomed
    counts = {"queen": spare, "joker": ~pile.joker_seen}
    added: Value = 0
    for kind, this_or_earlier in reversed(list(zip(more_draws, up_to, strict=True))):
        added = where(this_or_earlier, where(counts.get(kind, True), more_draws[kind], 0), added)
    pile.owed += added - pile.playing
    pile.spare_queens -= spare
    pile.joker_seen |= drew["joker"]
    pile.draws += pile.playing

    returned = second * rules.queens_returned
    ends = [end - gone + returned for end, gone in zip(ends, up_to, strict=True)]
    pile.ends = _first(pile.ends, ends)
    if rules.revival == "none":
        pile.doomed |= deadly
    else:
        pile.doomed ^= deadly
        pile.revivals += second
    _end_turn(pile, pile.playing & ((pile.owed == 0) | (ends[-1] == 0)))
    return drew


def _end_turn(pile: Pile, over: Value) -> None:
    pile.turns += over
    pile.alive ^= where(over & pile.doomed, pile.turn, 0)
    pile.doomed &= ~over
    pile.playing &= ~(over & (pile.ends[0] == 0))
    later = pile.alive & (-2 * pile.turn)
    waiting = where(later == 0, pile.alive, later)
    pile.turn = where(over, waiting & -waiting, pile.turn)
    pile.owed = where(over, 1, pile.owed)


def next_luck(pile: Pile) -> list[Value]:
    """The random numbers of the next eight draws."""
    pile.blocks += 1
    return pile.halves(CARDS_KEY, DRAWS, pile.blocks)


def draw_cards(pile: Pile, rules: FindQueenRules) -> Value:
    """Eight draws. Flags the games that go on."""
    for random_bits in next_luck(pile):
        draw_card(pile, rules, random_bits)
    return pile.playing


def _open_notes(pile: Pile) -> None:
    pile.own_turns = pile.own_draws = pile.out_order = [0] * MOST_PLAYERS


def _draw_and_note(pile: Pile, rules: FindQueenRules, unread: tuple[Several[Value], ...]) -> Value:
    """`draw_cards`, which also counts each seat's part."""
    seats = range(rules.players)
    for random_bits in next_luck(pile):
        mine = [pile.playing & (pile.turn == (1 << seat)) for seat in seats]
        turns, alive = pile.turns, pile.alive
        draw_card(pile, rules, random_bits)
        place = where(pile.alive != alive, rules.players - count_bits(pile.alive), 0)
        for field, more in zip(_BY_SEAT, (pile.turns != turns, 1, place), strict=True):
            before = field.read(pile, field.row)
            after = [before[seat] + where(mine[seat], more, 0) for seat in seats]
            field.write(pile, field.row, _first(before, after))
    pile.discard(*unread)
    return pile.playing


def close_game(pile: Pile, players: int) -> None:
    pile.survivors = count_bits(pile.alive)
    out = [(~pile.alive >> seat) & 1 for seat in range(players)]
    pile.eliminated = _first(pile.eliminated, out)


def whole_game(rules: FindQueenRules, read: frozenset[int] = frozenset()) -> Steps:
    """`read` are the rows that measures read."""
    yield Step(open_game, (rules,))
    if (unread := tuple(each for each in _BY_SEAT if read.isdisjoint(each.rows))) == _BY_SEAT:
        yield Step(draw_cards, (rules,), mode=REPEAT)
    else:
        yield Step(_open_notes)
        yield Step(_draw_and_note, (rules, unread), mode=REPEAT)
    yield Step(close_game, (rules.players,))
