"""Find Queen. The pile is a list of cards, and `draw(pile)` names the one that is drawn."""

from tests.naive.tricks import PACK


def play(draw, players=4, jokers=2, revival="last-returns", cards=PACK):
    """A game as a row of the frame, and its draws as (seat, card)."""
    pile = [*cards, *["joker"] * jokers]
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
                owed += 0 if joker_seen else 5
                joker_seen = True
            elif card[0] != "Q":
                owed += {"8S": 4, "9H": 3}.get(card, {"K": 2, "J": 1}.get(card[0], 0))
            elif spares < 5 - players:
                spares += 1
                owed += 2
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
