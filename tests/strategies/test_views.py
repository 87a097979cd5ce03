"""What a strategy is told, against the slow implementation's deal."""

import random

from hypothesis import given

import sim
from sim.kit import lowest, strategy
from tests.engine.support import examples, games, house_rules, seeds
from tests.naive.tricks import PACK, SUITS, Deal, in_order, of_suit, rules_of


def winner_of(trick, trump):
    cards = [card for _, card in trick]
    best = in_order(of_suit(cards, trump) or of_suit(cards, cards[0][1]))[-1]
    return trick[cards.index(best)]


def facts_of(deal):
    """The view of the seat to move, in which players are counted from that seat."""
    me, trump, trick = deal.to_move, SUITS.get(deal.rules["trump"]), deal.trick
    seats, played = [(me + at) % 4 for at in range(4)], [card for _, card in deal.history]
    voids = [set(), set(), set(), set()]
    for ply, (seat, card) in enumerate(deal.history):
        if card[1] != (led := played[ply - ply % 4][1]):
            voids[seat] |= {led, trump} - {card[1]} if deal.rules["must_trump"] else {led}
    winner, winning = winner_of(trick, trump) if trick else (me, None)
    beating = [c for c in PACK if c != winning and winner_of([*trick, (me, c)], trump)[1] == c]
    return {
        "seat": me,
        "position": len(trick),
        "trick_number": len(deal.winners) + 1,
        "hand": deal.hands[me],
        "legal": deal.legal(),
        "trick": in_order(card for _, card in trick),
        "led": of_suit(PACK, trick[0][1][1]) if trick else [],
        "winning": [winning] if trick else [],
        "winner": (winner - me) % 4,
        "beating": beating,
        "played": in_order(played),
        "unseen": in_order(card for seat in seats[1:] for card in deal.hands[seat]),
        "voids": [[card for card in PACK if card[1] in voids[seat]] for seat in seats],
        "voids_after": [
            c for c in PACK if any(c[1] in voids[s] for s in seats[1 : 4 - len(trick)])
        ],
        "taken": [in_order(c for c in deal.taken[seat] if deal.worth([c])) for seat in seats],
        "tricks": [deal.winners.count(seat) for seat in seats],
        "scores": [deal.points()[seat] for seat in seats],
        "pass_to": 0 if deal.passing == "none" else (deal.receiver(me) - me) % 4,
        "passed": in_order(set(deal.dealt[me]) - set(deal.held[me])),
        "received": in_order(set(deal.held[me]) - set(deal.dealt[me])),
    }


def as_plain(value):
    if isinstance(value, tuple):
        return list(map(as_plain, value))
    return int(value) if isinstance(value, int) else str(value).split()


@examples(40)
@given(games, house_rules, seeds)
def test_every_fact_in_a_view_is_true(game, rules, seed):
    views = []

    @strategy(compile=False)
    def onlooker(view):
        views.append(view)
        return lowest(view.legal)

    rng = random.Random(seed)
    pack = rng.sample(PACK, 52)
    hands = [pack[seat::4] for seat in range(4)]
    table, deal = sim.Table(game, hands, rules=rules), Deal(rules_of(game, rules), hands)
    if deal.passing != "none":
        for each in (table, deal):
            each.exchange([hand[: deal.rules["pass_cards"]] for hand in hands])
    for _ in range(48):
        table.suggest(onlooker)
        facts = facts_of(deal)
        assert {name: as_plain(getattr(views[-1], name)) for name in facts} == facts
        card = rng.choice(deal.legal())
        table.play(card)
        deal.play(card)
