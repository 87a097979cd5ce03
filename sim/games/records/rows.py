"""From a row for each card played to records. The hands follow from who played what."""

import collections
import functools
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import pandas as pd

from sim.common.errors import SimError, fold
from sim.common.inputs import MOST_DEALS, whole_number
from sim.common.text import counted, in_letters
from sim.games.cards import LONGEST_HAND, MOST_SEATS, NAMES, USUAL, mask_of, names_in
from sim.games.deal_files.deal import COMPASS
from sim.games.notation import read_card
from sim.games.records.record import RecordedDeal, direction_of, refusal
from sim.games.rules import TrickRules

NEEDED = ("deal", "seat", "card")
_COMPASS = {
    name: seat
    for seat, word in enumerate(("north", "east", "south", "west"))
    for name in (word, COMPASS[seat].lower())
}


class _Row(NamedTuple):
    deal: int
    seat: int
    card: int
    trick: int | None
    position: int | None
    dealt_to: int | None
    first_leader: int | None


def _seat(value: object, name: str, seats: int) -> int:
    if seats == USUAL.seats and isinstance(value, str) and fold(value) in _COMPASS:
        return _COMPASS[fold(value)]
    try:
        return whole_number(value, name, 0, seats - 1)
    except SimError as error:
        hint = " Seats count from 0, and the rule players sets how many there are."
        raise SimError(f"{error}{hint if str(value).strip().isdigit() else ''}") from None


def _readers(seats: int) -> dict[str, Callable[[object], int]]:
    return {
        "deal": lambda value: whole_number(value, "deal", 0, MOST_DEALS),
        "seat": lambda value: _seat(value, "seat", seats),
        "card": read_card,
        "trick": lambda value: whole_number(value, "trick", 0, LONGEST_HAND),
        "position": lambda value: whole_number(value, "position", 0, MOST_SEATS),
        "dealt_to": lambda value: _seat(value, "dealt_to", seats),
        "first_leader": lambda value: _seat(value, "first_leader", seats),
    }


def _columns(frame: pd.DataFrame, source: str) -> dict[str, list[object]]:
    """The columns that we read, however they are spelt. An empty one is as good as none."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    flat, found = frame.reset_index(named) if named else frame, {}
    for name in _Row._fields:
        places = [at for at, typed in enumerate(flat.columns) if fold(str(typed)) == fold(name)]
        if len(places) > 1 or (not places and name in NEEDED):
            raise SimError(
                f"{source or 'The record'} has {'more than one' if places else 'no'} column "
                f"{name}. It needs deal, seat and card, with a row for each card played."
            )
        if places:
            column = flat.iloc[:, places[0]].astype(object)
            values = column.where(column.notna(), "").tolist()
            if name in NEEDED or any(str(value).strip() for value in values):
                found[name] = values
    return found


def _rows(frame: pd.DataFrame, seats: int, source: str) -> Iterator[_Row]:
    columns = _columns(frame, source)
    readers = {n: functools.lru_cache(None, typed=True)(r) for n, r in _readers(seats).items()}
    for at, label in enumerate(frame.index):
        row: dict[str, int] = {}
        try:
            for name, values in columns.items():
                if isinstance(value := values[at], str) and not value.strip():
                    raise SimError(f"The column {name} is empty here.")
                row[name] = readers[name](value if isinstance(value, Hashable) else str(value))
        except SimError as error:
            place = f"line {label}" if frame.index.name == "line" else f"row {at} (from 0)"
            deal = f", deal {row['deal']}" if "deal" in row else ""
            card = f", {columns['card'][at]}" if "deal" in row and name != "card" else ""
            raise SimError(f"{source or 'The record'}, {place}{deal}{card}: {error}") from None
        optional = (row.get(name) for name in _Row._fields[len(NEEDED) :])
        yield _Row(row["deal"], row["seat"], row["card"], *optional)


def _check_whole(rows: list[_Row], rules: TrickRules) -> None:
    shape, times = rules.shape, collections.Counter(row.card for row in rows)
    if (seats := len({row.seat for row in rows})) < shape.seats and len(rows) > shape.hand * seats:
        raise SimError(
            f"It has {in_letters(seats)} seats, and the rules have {in_letters(shape.seats)}. "
            "Set the rule players."
        )
    missing = " ".join(names_in(shape.pack & ~mask_of(times)))
    if twice := [NAMES[card] for card, count in times.items() if count > 1]:
        hint = " Do two deals have this number?" if len(twice) > shape.hand else ""
        never = f", and {missing} never" if missing else ""
        raise SimError(f"{twice[0]} is played twice{never}.{hint}")
    if removed := names_in(mask_of(times) & ~shape.pack):
        raise SimError(f"{removed[0]} is played, but the rule remove takes it out of the pack.")
    if missing:
        raise SimError(f"Nobody plays {missing}. The hands are only known from a whole deal.")


def _tricks(rows: list[_Row], seats: int) -> Iterator[tuple[int, ...]]:
    first = rows[0].trick or 0
    for number, start in enumerate(range(0, len(rows), seats)):
        trick: dict[int, int] = {}
        for row in rows[start : start + seats]:
            if row.trick not in (None, first + number):
                raise SimError(f"{NAMES[row.card]} is in trick {row.trick}, which is not due.")
            if trick.setdefault(row.seat, row.card) != row.card:
                both = f"{NAMES[trick[row.seat]]} and {NAMES[row.card]}"
                raise SimError(f"Seat {row.seat} plays both {both} in trick {number + 1}.")
        yield tuple(trick[seat] for seat in range(seats))


def _passing(moved: list[_Row], rules: TrickRules) -> str:
    offsets = [(row.seat - (row.dealt_to or 0)) % rules.players for row in moved]
    if not offsets:
        return "none"
    ((usual, _),) = collections.Counter(offsets).most_common(1)
    direction = direction_of(usual, rules)
    odd = [row for row, offset in zip(moved, offsets, strict=True) if offset != usual]
    if len(moved) < rules.players:
        odd, why = moved, f"but a pass is {counted(rules.pass_cards, 'cards')} from every seat"
    elif direction is None:
        odd, why = moved, f"but these rules have no such pass (passing={','.join(rules.passing)})"
    elif odd:
        why = f"but this deal's pass is {direction}"
    else:
        return direction
    went = "; ".join(
        f"{NAMES[row.card]} is dealt to seat {row.dealt_to} and played by seat {row.seat}"
        for row in odd[:2]
    )
    raise SimError(f"{went}, {why}.")


def _in_order_of_play(listed: tuple[int, ...], seats: int) -> bool:
    """Whether every trick goes round the table. If all start at one seat, they go by seat."""
    tricks = [listed[start : start + seats] for start in range(0, len(listed), seats)]
    in_turn = (seat == (trick[0] + on) % seats for trick in tricks for on, seat in enumerate(trick))
    return all(in_turn) and len(set(tricks)) > 1


def _turns(rows: list[_Row], rules: TrickRules) -> tuple[int, ...]:
    """Who played each card, as far as the rows tell."""
    leader, *others = dict.fromkeys(row.first_leader for row in rows)
    if others:
        raise SimError(f"Its first_leader is both seat {leader} and seat {others[0]}.")
    listed = tuple(row.seat for row in rows)
    if rows[0].position is not None or rows[0].trick is None:
        if leader not in (None, listed[0]):
            raise SimError(f"Its first_leader is seat {leader}, but seat {listed[0]} plays first.")
        return listed
    # With tricks but no positions, the rows of a trick may well be listed by seat.
    if leader is not None:
        return (leader,)
    if rules.opening != "after-dealer":  # The cards say who leads.
        return ()
    if not _in_order_of_play(listed, rules.players):
        raise SimError(
            "Its rows do not show the order of play, so they cannot tell who led the first trick. "
            "Add a column first_leader with that seat, or a column position."
        )
    return listed


def _record(rows: list[_Row], rules: TrickRules, source: str) -> RecordedDeal:
    _check_whole(rows, rules)
    seats = range(rules.players)
    if rows[0].trick is not None:
        rows = sorted(rows, key=lambda row: (row.trick, row.position or 0))
    tricks = tuple(_tricks(rows, len(seats)))
    pass_known = rows[0].dealt_to is not None
    rows = [row._replace(dealt_to=row.seat) if row.dealt_to is None else row for row in rows]
    moved = [row for row in rows if row.dealt_to != row.seat]
    hands, passes = (
        tuple(mask_of(row.card for row in some if row.dealt_to == seat) for seat in seats)
        for some in (rows, moved)
    )
    passing, turns = _passing(moved, rules), _turns(rows, rules)
    opener = turns[0] if turns else rows[0].seat
    return RecordedDeal(
        rows[0].deal, hands, passing, passes, tricks, opener, turns, source, pass_known
    )


def records(frame: pd.DataFrame, rules: TrickRules, source: str = "") -> list[RecordedDeal]:
    """The deals, in the order of their numbers."""
    if not len(frame):
        raise SimError(f"{source or 'The record'} has no cards played.")
    deals = collections.defaultdict(list)
    for row in _rows(frame, rules.players, source):
        deals[row.deal].append(row)
    found = []
    for number in sorted(deals):
        try:
            found.append(_record(deals[number], rules, source))
        except SimError as error:
            raise refusal(source, number, str(error)) from None
    return found
