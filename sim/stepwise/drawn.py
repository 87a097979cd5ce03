"""The position in Find Queen after the draws that somebody has seen."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set

from sim.common.errors import SimError, fold, shown
from sim.engine.find_queen import Pile, open_game, take_card
from sim.engine.streams import KEY_WORDS
from sim.games.cards import NAMES
from sim.games.notation import read_card
from sim.games.pile import FindQueenRules


def read_drawn(drawn: object) -> list[str]:
    """The names of the cards in "5H KS joker", or in a list."""
    if isinstance(drawn, str):
        drawn = re.findall(r"""[^\s,;/|.\[\]()"'‘’“”\ufeff]+""", drawn)
    if not isinstance(drawn, Iterable) or isinstance(drawn, Mapping | Set | bytes):
        raise SimError(f'drawn lists cards in order, as in "5H KS joker", not {shown(drawn)}.')
    return [_read_draw(card, number) for number, card in enumerate(drawn, 1)]


def _read_draw(card: object, number: int) -> str:
    if isinstance(card, str) and fold(card) == "joker":
        return "joker"
    try:
        return NAMES[read_card(card)]
    except SimError as error:
        raise SimError(f'Draw {number}: {error} A joker is "joker".') from None


def pile_after(rules: FindQueenRules, drawn: Iterable[str]) -> Pile:
    """The game after these draws, which must be possible."""
    pile, kinds = Pile.numbered(0, [0] * KEY_WORDS), list(rules.more_draws)
    open_game(pile, rules)
    left, queens = Counter(rules.cards), []
    for number, card in enumerate(drawn, 1):
        refusal = f"Draw {number} cannot be {card}"
        if not pile.playing:
            raise SimError(f"{refusal}: the game ended with draw {number - 1}.")
        if not left[card]:
            copies = rules.cards.count(card)
            reason = f"the pile had {copies}, and none is left" if copies else "the pile has none"
            raise SimError(f"{refusal}: {reason}.")
        left[card] -= 1
        kind, before = kinds.index(rules.kind_of(card)), pile.ends[0]
        take_card(pile, rules, pile.ends[kind] - 1)
        if kinds[kind] == "queen":  # Those that go back are the latest.
            queens.append(card)
            left.update(queens.pop() for _ in range(pile.ends[0] - before + 1))
    return pile
