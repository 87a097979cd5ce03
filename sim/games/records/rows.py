"""From a row for each card played to records. The hands follow from who played what."""

import collections
from collections.abc import Iterator

import pandas as pd

from sim.common.errors import SimError
from sim.common.text import counted, in_letters
from sim.games.cards import NAMES, cards_in, mask_of, names_in
from sim.games.deal_files.deal import read_deal
from sim.games.records import turns
from sim.games.records.columns import Row, Sheet, of_deal, read_sheet
from sim.games.records.record import RecordedDeal, direction_of, read_pass, refusal
from sim.games.rules import TrickRules

_GIVE_HANDS = (
    "If play stopped early, add a column hands. In any row of the deal it has the hands as dealt, "
    "from seat 0 on and set apart by |, or as in PBN's Deal tag."
)


def _check_cards(rows: list[Row], rules: TrickRules, *, whole: bool, numbered: bool) -> None:
    shape, times = rules.shape, collections.Counter(row.card for row in rows)
    missing = names_in(shape.pack & ~mask_of(times)) if whole else []
    if twice := [NAMES[card] for card, count in times.items() if count > 1]:
        hint = " Do two deals have this number?" if numbered else " Deals need a column deal."
        never = f", and {' '.join(missing)} never" if missing else ""
        raise SimError(f"{twice[0]} is played twice{never}.{hint * (len(twice) > shape.hand)}")
    if removed := names_in(mask_of(times) & ~shape.pack):
        raise SimError(f"{removed[0]} is played, but the rule remove takes it out of the pack.")
    if missing:
        few = len(missing) <= shape.seats
        hint = " For a smaller pack, set the rule players or remove." * few
        raise SimError(f"Nobody plays {' '.join(missing)}. {_GIVE_HANDS}{hint}")


def _check_seats(rows: list[Row], rules: TrickRules) -> None:
    seats = len({row.seat for row in rows})
    if seats < rules.players and len(rows) > rules.shape.hand * seats:
        raise SimError(
            f"It has {in_letters(seats)} seats, and the rules have {in_letters(rules.players)}. "
            "Set the rule players."
        )


def _tricks(rows: list[Row], seats: int) -> Iterator[tuple[int | None, ...]]:
    first = min(rows[0].trick or 0, 1)
    for number, start in enumerate(range(0, len(rows), seats)):
        trick: dict[int, int] = {}
        for row in rows[start : start + seats]:
            if row.trick not in (None, first + number):
                raise SimError(f"{NAMES[row.card]} is in trick {row.trick}, which is not due.")
            if trick.setdefault(row.seat, row.card) != row.card:
                both = f"{NAMES[trick[row.seat]]} and {NAMES[row.card]}"
                raise SimError(f"Seat {row.seat} plays both {both} in trick {number + 1}.")
        yield tuple(map(trick.get, range(seats)))


def _passing(moved: list[Row], rules: TrickRules) -> str:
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


def _by_dealt_seat(rows: list[Row], seats: int) -> tuple[int, ...]:
    return tuple(mask_of(row.card for row in rows if row.dealt_to == seat) for seat in range(seats))


def _dealt_by_rows(rows: list[Row], rules: TrickRules) -> turns.Dealt:
    """What the cards played say of a whole deal."""
    rows = [row._replace(dealt_to=row.seat) if row.dealt_to is None else row for row in rows]
    moved = [row for row in rows if row.dealt_to != row.seat]
    hands, passes = (_by_dealt_seat(some, rules.players) for some in (rows, moved))
    return turns.Dealt(hands, _passing(moved, rules), passes)


def _dealt_as_given(rows: list[Row], rules: TrickRules) -> turns.Dealt | None:
    """What the columns hands and passes say, if anything."""
    hands, passes = of_deal(rows, "hands"), of_deal(rows, "passes")
    if hands is None:
        if passes is not None:
            raise SimError("Its passes need the hands as dealt, in a column hands.")
        return None
    try:
        dealt = tuple(read_deal(hands, rules.shape))
    except SimError as error:
        raise SimError(f"Its hands cannot be read. {error}") from None
    return turns.Dealt(dealt, *read_pass(passes or "", rules, "The cell of passes"))


def _checked_against(given: turns.Dealt, rows: list[Row], rules: TrickRules) -> turns.Dealt:
    """The given hands, once the rows agree. A whole deal shows its pass by who played what."""
    dealt_to = {card: seat for seat, hand in enumerate(given.hands) for card in cards_in(hand)}
    if given.passing == "none" and len(rows) == rules.shape.plies:
        given = _dealt_by_rows([row._replace(dealt_to=dealt_to[row.card]) for row in rows], rules)
    for row in rows:
        card, dealt = NAMES[row.card], dealt_to[row.card]
        if row.dealt_to not in (None, dealt):
            raise SimError(f"{card} is dealt_to seat {row.dealt_to}, but in seat {dealt}'s hand.")
        if row.seat != (holder := given.holder(row.card, rules)):
            hint = " A pass needs a column passes." * (given.passing == "none" and rules.has_pass)
            raise SimError(f"Seat {row.seat} plays {card}, but seat {holder} holds it.{hint}")
    return given


def _record(rows: list[Row], sheet: Sheet, rules: TrickRules, source: str) -> RecordedDeal:
    number, has_seats, names = rows[0].deal, "seat" in sheet.columns, sheet.seats.labels
    if rows[0].trick is not None:
        rows = sorted(rows, key=lambda row: (row.trick, row.position or 0))
    try:
        if sheet.seats.named:
            rows, names = turns.seated_by_name(rows, sheet.seats, rules.players)
        elif has_seats:
            _check_seats(rows, rules)
        given, leader = _dealt_as_given(rows, rules), turns.first_leader(rows)
        _check_cards(rows, rules, whole=given is None, numbered="deal" in sheet.columns)
        anchored = has_seats or bool(given) or leader is not None or "dealt_to" in sheet.columns
        if not has_seats:
            rows = turns.seated_by_rules(rows, rules, given)
        tricks = tuple(_tricks(rows, rules.players))
        dealt = _checked_against(given, rows, rules) if given else _dealt_by_rows(rows, rules)
        order = turns.order_of_play(rows, rules)
    except SimError as error:
        raise refusal(source, number, str(error), names) from None
    pass_known = of_deal(rows, "passes") is not None if given else "dealt_to" in sheet.columns
    # Without an order, the lowest club opens.
    opener = order[0] if order else min(rows, key=lambda row: row.card).seat
    return RecordedDeal(
        number, *dealt, tricks, opener, order, source, pass_known, names=names, seats_known=anchored
    )


def records(frame: pd.DataFrame, rules: TrickRules, source: str = "") -> list[RecordedDeal]:
    """The deals, in the order of their numbers."""
    name = source or "The record"
    if not len(frame) or not (sheet := read_sheet(frame, rules.players, name)).rows:
        raise SimError(f"{name} has no cards played.")
    deals = collections.defaultdict(list)
    for row in sheet.rows:
        deals[row.deal].append(row)
    if sheet.bare_numbers and all(turns.could_be_in_order(each, rules) for each in deals.values()):
        raise SimError(
            f"{name} has numbered columns, which may be seats or the order of play. Head them "
            "seat1, seat2 and so on, or card1, card2 and so on."
        )
    return [_record(deals[number], sheet, rules, source) for number in sorted(deals)]
