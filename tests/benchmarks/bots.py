"""Strategies as people write them: with a few branches, with many, with a score and with loops."""

from sim.kit import (
    CLUBS,
    DIAMONDS,
    HEARTS,
    QS,
    SPADES,
    below,
    cards,
    count,
    highest,
    lowest,
    prefer,
    rank,
    shortest_suit,
    strategy,
    suit_of,
)
from sim.strategies.strategy import code_of

CATCHERS = cards("AS KS")
CONFIG = {"fresh": 7, "suits": [CLUBS, DIAMONDS]}


@strategy
def warming(view):
    return highest(view.legal)


@strategy
def ducker(view):
    """The README's."""
    if QS in view.legal and not view.legal & view.led and not view.leading:
        return QS
    under = view.legal & below(view.winning)
    return highest(under) if under else lowest(view.legal)


def lead(view):
    flush = view.legal & SPADES & below(QS)
    if QS in view.unseen and flush and not view.hand & CATCHERS:
        return highest(flush)
    short = shortest_suit(prefer(view.legal, ~SPADES))
    risky = any(view.voids[player] & suit_of(short) for player in (1, 2, 3))
    return lowest(view.legal) if risky else lowest(short)


def follow(view):
    under, safe = view.legal & below(view.winning), view.legal - QS or view.legal
    if QS in under:
        return QS
    fresh = count(view.unseen & view.led) >= CONFIG["fresh"] and not view.voids_after & view.led
    early = view.trick_number == 1 or (fresh and view.led in CONFIG["suits"])
    if view.points(view.trick) == 0 and (view.last or early):
        return highest(safe)
    if under:
        return highest(under)
    return highest(safe) if view.last else lowest(safe)


@strategy
def tree(view):
    if view.leading:
        return lead(view)
    if view.legal & view.led:
        return follow(view)
    for wanted in (QS, CATCHERS, HEARTS):
        if view.legal & wanted:
            return highest(view.legal & wanted)
    return highest(view.legal)


@strategy
def scorer(view):
    return max(view.legal, key=lambda card: rank(card) - 2 * len(view.hand & suit_of(card)))


@strategy
def looper(view):
    def higher(card):
        return sum(1 for other in view.unseen & suit_of(card) if rank(other) > rank(card))

    return max(view.legal, key=higher)


@strategy
def lister(view):
    hand = sorted(view.legal, key=rank)
    if view.leading:
        return ([card for card in hand if card not in HEARTS | QS] or hand)[0]
    following = [card for card in hand if card in view.led]
    if under := [card for card in following if card.rank < view.winning.rank]:
        return under[-1]
    if following:
        return following[-1 if view.last else 0]
    return QS if QS in hand else ([card for card in hand if card in HEARTS] or hand)[-1]


SUITS_BY_NAME = {"clubs": CLUBS, "diamonds": DIAMONDS, "hearts": HEARTS, "spades": SPADES}


def fear(card, view):
    if card in QS | CATCHERS and QS not in view.played:
        return 90 if len(view.hand & SPADES) < 4 else 20
    name = next(name for name, suit in SUITS_BY_NAME.items() if card in suit)
    lower = sum(1 for other in view.unseen & SUITS_BY_NAME[name] if other.rank < card.rank)
    return 3 * lower + 4 * (name == "hearts") - 3 * len(view.hand & card.suit)


@strategy
def beginner(view):
    """A first bot: dicts, a sorted list of options, and a loop inside a key."""
    if view.legal & view.led:
        return follow(view)
    if not view.leading:
        return max(view.legal, key=lambda card: fear(card, view))
    options = []
    for name, suit in SUITS_BY_NAME.items():
        if held := view.legal & suit:
            risk = 3 * len(view.unseen & below(lowest(held))) + len(held) + 9 * (name == "spades")
            risk += 5 * any(view.voids[player] & suit for player in (1, 2, 3))
            options.append((risk, lowest(held)))
    options.sort(key=lambda option: option[0])
    return options[0][1]


python_ducker = strategy(name="python-ducker", compile=False)(code_of(ducker).play)

DEALS = {
    ducker: 5 * 10**6,
    tree: 3 * 10**6,
    **dict.fromkeys([scorer, looper, lister, beginner], 10**6),
}
