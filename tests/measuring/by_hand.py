"""The records of measures, made in plain Python from the frames of `plays` and `simulate`."""

import functools
from types import SimpleNamespace

import numpy as np
import pandas as pd

import sim
from sim import kit
from sim.kit import NO_CARDS, cards, suit_of

WORDS = {name: getattr(kit, name) for name in kit.__all__}


def _joined(names):
    return cards(" ".join(names))


def _deal(row, played, worth, players):
    deal = SimpleNamespace(moon=not pd.isna(row.shooter), opener=row.opener, seats=[], tricks=[])
    deal.points = lambda some: sum(worth.get(str(card), 0) for card in some)
    moved = [(p.seat - p.dealt_to) % players for p in played if p.seat != p.dealt_to]
    deal.pass_to = moved[0] if moved else 0
    for number in range(players):
        seat = SimpleNamespace(seat=number, deal=deal, points=deal.points)
        seat.dealt = _joined(p.card for p in played if p.dealt_to == number)
        seat.hand = _joined(p.card for p in played if p.seat == number)
        seat.captured = _joined(p.card for p in played if p.winner == number)
        seat.passed, seat.received = seat.dealt - seat.hand, seat.hand - seat.dealt
        seat.score, seat.tricks = (getattr(row, f"{n}_{number}") for n in ("score", "tricks"))
        seat.total, seat.shot = 0, deal.moon and row.shooter == number
        deal.seats.append(seat)
    for seat in deal.seats:
        seat.others = deal.seats[seat.seat + 1 :] + deal.seats[: seat.seat]
    earlier = NO_CARDS
    for at in range(0, len(played), players):
        own = played[at : at + players]
        trick = SimpleNamespace(number=own[0].trick, leader=own[0].seat, winner=own[0].winner)
        trick.deal, trick.points, trick.earlier = deal, deal.points, earlier
        trick.plays, trick.trick = [cards(p.card) for p in own], _joined(p.card for p in own)
        trick.lead, trick.led = trick.plays[0], suit_of(trick.plays[0])
        trick.hands = [deal.seats[p.seat].hand - earlier for p in own]
        deal.tricks.append(trick)
        trick.times_led = sum(bool(each.led == trick.led) for each in deal.tricks)
        earlier |= trick.trick
    return deal


@functools.cache
def deals_of(game, count, players=4):
    run = {"seats": "careful:mistakes=0.3", "rules": {"players": players}, "seed": 5}
    frame, plays = sim.simulate(game, count, **run), sim.plays(game, count, **run)
    rows, size = list(plays.astype(object).itertuples()), len(plays) // count
    worth = frame.attrs["rules"]["card_points"]
    found = [
        _deal(row, rows[at * size :][:size], worth, players)
        for at, row in enumerate(frame.astype(object).itertuples())
    ]
    return found, run | {"deals": count}


def records_of(deal, per):
    return [deal] if per == "deal" else getattr(deal, f"{per}s")


def value(asked, record):
    found = asked(record) if callable(asked) else eval(asked, WORDS | vars(record))
    return bool(found) if isinstance(found, kit.Cards) else found


def table(deals, asked, per, where="True", by="0"):
    """For each group: the mean, its standard error by deals, the records and the deals."""
    rows = [
        (number, value(by, record), float(value(asked, record)))
        for number, deal in enumerate(deals)
        for record in records_of(deal, per)
        if value(where, record)
    ]
    found = {}
    for key, group in pd.DataFrame(rows, columns=["deal", "key", "value"]).groupby("key"):
        sums, mean = group.groupby("deal")["value"].agg(["sum", "size"]), group["value"].mean()
        spread = np.sqrt(((sums["sum"] - mean * sums["size"]) ** 2).sum()) / len(group)
        found[key] = mean, spread, len(group), len(sums)
    return found
