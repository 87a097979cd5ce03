"""Find Queen. The pile is a list of cards, and `draw(pile)` names the one that is drawn."""

from tests.naive.tricks import PACK


def play(draw, players=4, jokers=2, revival="last-returns", decks=1, draws=(), cards=PACK):
    """A game as a row of the frame, and its draws as (seat, card)."""
    pile = list(cards) * decks + ["joker"] * jokers
    more = {"joker": 5, "8S": 4, "9H": 3, "K": 2, "queen": 2, "J": 1, **dict(draws)}
    out, log = [], []
    seat = turns = revivals = spares = 0
    joker_seen = False
    while any(card[0] == "Q" for card in pile):
        turns += 1
        owed, doom = 1, None
        while owed and pile:
            card = draw(pile)
            pile.remove(card)
            log.append((seat, card))
            owed -= 1
            if card == "joker":
                owed += 0 if joker_seen else more["joker"]
                joker_seen = True
            elif card[0] != "Q":
                owed += more.get(card, more.get(card[0], 0))
            elif spares < 4 * decks + 1 - players:
                spares += 1
                owed += more["queen"]
            elif doom is None:
                doom = card
            else:
                pile.append(card)
                if revival == "both-return":
                    pile.append(doom)
                if revival != "none":
                    doom = None
                    revivals += 1
        if doom is not None:
            out.append(seat)
        seat = (seat + 1) % players
        while seat in out:
            seat = (seat + 1) % players
    row = {f"eliminated_{seat}": seat in out for seat in range(players)}
    row |= {"survivors": players - len(out), "turns": turns, "draws": len(log)}
    return row | {"revivals": revivals}, log
