"""Where every card and random choice comes from, in plain integers."""

import hashlib
import math

from tests.naive import find_queen, tricks
from tests.naive.tricks import PACK, RANKS

DEALING, DECISIONS, DITHER, DRAWS = 0, 1, 2, 5
KINDS = ["queen", "8S", "9H", "king", "jack", "joker"]
KINDS += [*"23456789TA", *(rank + suit for suit in "CDHS" for rank in "23456789TJKA"), "blank"]


def philox(counter, key):
    (c0, c1, c2, c3), (k0, k1) = counter, key
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * c0, 2**32)
        high1, low1 = divmod(0xCD9E8D57 * c2, 2**32)
        c0, c1, c2, c3 = high1 ^ c1 ^ k0, low1, high0 ^ c3 ^ k1, low0
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return [c0, c1, c2, c3]


class Source:
    """The random numbers of one deal: the dealer's, or with `players` the players'."""

    def __init__(self, seed, number, round=0, *, players=False):
        digest = hashlib.sha256(f"queensim {seed}".encode()).digest()[8 * players :]
        self.key = int.from_bytes(digest[:4], "little"), int.from_bytes(digest[4:8], "little")
        self.number, self.round = number, round
        self.dither = self.words(DITHER, 0)[0] % 2**16

    def words(self, purpose, index):
        high, low = divmod(self.number, 2**32)
        return philox((low, high, self.round + purpose * 2**16, index), self.key)

    def choose(self, things, purpose, index, half):
        upper = self.words(purpose, index)[half // 2] >> 16 * (half % 2) & 0xFFFF
        return things[(upper * 2**16 + self.dither) * len(things) // 2**32]


def _places(words, cards):
    """A number below each size from that of the pack to 2, or None if a word has to be rejected."""
    order = [*range(12), *reversed(range(12))] * 3
    places = {1: 0}
    for at, word in enumerate(words):
        sizes = [size for size in range(cards, 1, -1) if order[52 - size] == at]
        outcomes = math.prod(sizes)
        outcome, remainder = divmod(word * outcomes, 2**32)
        if remainder < 2**32 % outcomes:
            return None
        for size in reversed(sizes):
            outcome, places[size] = divmod(outcome, size)
    return places


def shuffle(seed, number, round=0, players=4, pack=PACK):
    """The hands, and how many attempts were rejected first."""
    source, attempt, places = Source(seed, number, round), -1, None
    while places is None:
        attempt += 1
        words = [word for at in range(3) for word in source.words(DEALING, 4 * attempt + at)]
        places = _places(words, len(pack))
    hands, free = [[] for _ in range(players)], sorted(at % players for at in range(len(pack)))
    for card in reversed(pack):
        hands[free.pop(places[len(free)])].insert(0, card)
    return hands, attempt


def _choice(player, cards, source, step):
    """Steps 0 to 51 are the cards played, and 52 + 4 × seat + k is a seat's kth card to pass."""
    if player == "random":
        half = step % 52 % 8
        return source.choose(cards, DECISIONS, step - half, half)
    by_rank = sorted(cards, key=lambda card: (RANKS.index(card[0]), card[1]))
    return by_rank[0] if (player == "lowest") == (step < 52) else by_rank[-1]


def play_deal(rules, seats, seed, number, round=None):
    """A finished deal between `random`, `lowest` and `highest`; with `round`, a deal of a match."""
    hands, _ = shuffle(seed, number, round or 0, len(seats), tricks.pack_of(rules))
    source = Source(seed, number, round or 0, players=True)
    if round is None:
        deal = tricks.Deal(rules, hands, number)
    else:
        deal = tricks.Deal(rules, hands, round, first=round % len(seats))
    if deal.passing != "none":
        passes = [[] for _ in seats]
        for seat, chosen in enumerate(passes):
            for k in range(rules["pass_cards"]):
                left = [card for card in hands[seat] if card not in chosen]
                chosen.append(_choice(seats[seat], left, source, 52 + 4 * seat + k))
        deal.exchange(passes)
    for step in range(len(tricks.pack_of(rules))):
        deal.play(_choice(seats[deal.to_move], deal.legal(), source, step))
    return deal


def play_match(rules, seats, seed, number, totals=None):
    return tricks.match(rules, lambda round: play_deal(rules, seats, seed, number, round), totals)


def kind_of(card, draws=()):
    named = {name: name for name in draws} | {"Q": "queen", "K": "king", "J": "jack"}
    return card if card in ("8S", "9H", "joker", *draws) else named.get(card[0], "blank")


def play_find_queen(rules, seed, number):
    source, count = Source(seed, number), iter(range(10**6))

    def draw(pile):
        block, half = divmod(next(count), 8)
        ordered = sorted(pile, key=lambda card: KINDS.index(kind_of(card, rules.get("draws", ()))))
        return source.choose(ordered, DRAWS, block + 1, half)

    return find_queen.play(draw, **rules)
