"""Find Queen. The pile is only counted: a draw picks a kind of card by how many are left."""

import itertools

from sim.compiler.graph import Value, count_bits
from sim.compiler.record import Flag, Several, Whole
from sim.engine.cards import where
from sim.engine.schedule import REPEAT, Step, Steps
from sim.engine.streams import CARDS_KEY, DITHER, DRAWS, Stream, scale
from sim.games.pile import MORE_DRAWS, FindQueenRules

KINDS = ("queen", "8S", "9H", "king", "jack", "joker", "blank")


class Pile(Stream):
    """One game. `alive` and `turn` have a bit for each seat."""

    # Picture the pile sorted by kind: ends[k] counts the cards of kinds 0 to k.
    ends = Several(len(KINDS), Whole(0, 56))
    spare_queens = Whole(0, 3)
    joker_seen = Flag()
    alive = Whole(0, 31)
    turn = Whole(0, 16)
    owed = Whole(0, 63)
    doomed = Flag()
    playing = Flag()
    blocks = Whole(0, 0x7FFF)

    turns = Whole(0, 0x7FFF)
    draws = Whole(0, 0x7FFF)
    revivals = Whole(0, 0x7FFF)
    survivors = Whole(0, 5)
    eliminated = Several(5, Whole(0, 1))


def open_game(pile: Pile, rules: FindQueenRules) -> None:
    pile.ends = list(itertools.accumulate(rules.pile[kind] for kind in KINDS))
    pile.spare_queens, pile.joker_seen = rules.spare_queens, False
    pile.alive, pile.turn, pile.owed = (1 << rules.players) - 1, 1, 1
    pile.doomed, pile.playing = False, True
    pile.blocks = pile.turns = pile.draws = pile.revivals = 0
    pile.dither = pile.halves(CARDS_KEY, DITHER, 0)[0]


def draw_card(pile: Pile, rules: FindQueenRules, luck: Value) -> dict[str, Value]:
    """One draw, and the end of the turn if nothing more is owed. Says which kind was drawn."""
    ends = pile.ends
    place = where(pile.playing, scale(luck, pile.dither, ends[-1])[0], 99)
    up_to = [place < end for end in ends[:-1]] + [pile.playing]
    drew = {"queen": up_to[0]} | {KINDS[k]: up_to[k] ^ up_to[k - 1] for k in range(1, len(KINDS))}

    spare = drew["queen"] & (pile.spare_queens > 0)
    deadly = drew["queen"] ^ spare
    second = deadly & pile.doomed
    counts = drew | {"queen": spare, "joker": drew["joker"] & ~pile.joker_seen}
    pile.owed += sum(counts[kind] * more for kind, more in MORE_DRAWS.items()) - pile.playing
    pile.spare_queens -= spare
    pile.joker_seen |= drew["joker"]
    pile.draws += pile.playing

    returned = second * rules.queens_returned
    pile.ends = [end - gone + returned for end, gone in zip(ends, up_to, strict=True)]
    if rules.revival == "none":
        pile.doomed |= deadly
    else:
        pile.doomed ^= deadly
        pile.revivals += second
    _end_turn(pile, pile.playing & ((pile.owed == 0) | (pile.ends[-1] == 0)))
    return drew


def _end_turn(pile: Pile, over: Value) -> None:
    pile.turns += over
    pile.alive ^= where(over & pile.doomed, pile.turn, 0)
    pile.doomed &= ~over
    pile.playing &= ~(over & (pile.ends[0] == 0))
    later = pile.alive & -2 * pile.turn
    waiting = where(later == 0, pile.alive, later)
    pile.turn = where(over, waiting & -waiting, pile.turn)
    pile.owed = where(over, 1, pile.owed)


def next_luck(pile: Pile) -> list[Value]:
    """The random numbers of the next eight draws."""
    pile.blocks += 1
    return pile.halves(CARDS_KEY, DRAWS, pile.blocks)


def draw_cards(pile: Pile, rules: FindQueenRules) -> Value:
    """Eight draws. Flags the games that go on."""
    for luck in next_luck(pile):
        draw_card(pile, rules, luck)
    return pile.playing


def close_game(pile: Pile) -> None:
    pile.survivors = count_bits(pile.alive)
    pile.eliminated = [~pile.alive >> seat & 1 for seat in range(5)]


def whole_game(rules: FindQueenRules) -> Steps:
    yield Step(open_game, (rules,))
    yield Step(draw_cards, (rules,), mode=REPEAT)
    yield Step(close_game)
