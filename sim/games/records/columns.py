"""From a table with a card, a trick or a deal in each row to a row for each card played."""

import functools
import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from sim.common.errors import SimError, fold, shown
from sim.common.inputs import MOST_DEALS, whole_number
from sim.common.text import counted, in_letters
from sim.games.cards import LONGEST_HAND, MOST_SEATS
from sim.games.notation import is_card, read_card
from sim.games.records.seats import Seats

Columns: TypeAlias = dict[str, list[object]]


class Row(NamedTuple):
    """A card that was played. The names are those of the columns, and any other may be missing."""

    deal: int = 0
    card: int = 0
    seat: int = 0
    trick: int | None = None
    position: int | None = None
    dealt_to: int | None = None
    leader: int | None = None
    first_leader: int | None = None
    hands: str | None = None
    passes: str | None = None


class Sheet(NamedTuple):
    rows: list[Row]
    seats: Seats
    columns: set[str]  # Those that the table has.
    bare_numbers: bool  # Whether such numbers head the columns that were taken for seats.


# A column's other name counts only where the table lacks the first.
_OTHER_NAMES = {"deal": "board", "seat": "player"}
LISTS = ("cards", "tricks")
KNOWN = frozenset(map(fold, [*Row._fields, *_OTHER_NAMES.values(), *LISTS]))
OF_A_DEAL = ("first_leader", "hands", "passes")
SEAT_COLUMNS = ("seat", "dealt_to", "leader", "first_leader")
FORMS = (
    "Give a row for each card in a column card, a row for each trick with a column trick and one "
    "for each seat, or a row for each deal with its cards in a column tricks."
)
_IN_ORDER = re.compile(r"lead|led|first|second|third|fourth|fifth|sixth|card\d|\d(st|nd|rd|th)")
_WORD = re.compile(r"""[^\s,;/|()\[\]'"–-]+""")
_ROWS_SAMPLED = 10


def of_deal(rows: list[Row], column: str) -> Any:
    """The one value that a deal's rows have in this column, or None."""
    found = [each for each in dict.fromkeys(getattr(r, column) for r in rows) if each is not None]
    if len(found) > 1:
        raise SimError(f"Its {column} is both {shown(found[0])} and {shown(found[1])}.")
    return found[0] if found else None


def _cells(column: "pd.Series[Any]") -> list[object]:
    values = column.astype(object).where(column.notna(), "").tolist()
    return ["" if isinstance(each, str) and not each.strip() else each for each in values]


def _is_empty(cell: object) -> bool:
    return isinstance(cell, str) and not cell


def _known_columns(frame: pd.DataFrame) -> Columns:
    """However they are spelt. An empty one that is not needed is as good as none."""
    found, names = {}, [fold(str(name)) for name in frame.columns]
    for name in (*Row._fields, *LISTS):
        typed = fold(name) if fold(name) in names else _OTHER_NAMES.get(name)
        if names.count(typed or name) > 1:
            raise SimError(f"has more than one column {typed}.")
        if typed in names:
            values = _cells(frame.iloc[:, names.index(typed)])
            if name in ("card", "tricks") or not all(map(_is_empty, values)):
                found[name] = values
    return found


def _fill_down(columns: Columns, size: int) -> None:
    """A number that is typed once, as in merged cells, holds until the next or the deal's end."""
    deals = columns.get("deal", [0] * size)
    filled = [columns[name] for name in ("trick", *OF_A_DEAL) if name in columns]
    for at in range(1, size):
        if _is_empty(deals[at]) or str(deals[at]) == str(deals[at - 1]):
            for values in (deals, *filled):
                if _is_empty(values[at]):
                    values[at] = values[at - 1]


def _card_columns(frame: pd.DataFrame, seats: int) -> list[tuple[str, list[object]]]:
    """The heading and the cells of each column of a table with a trick in each row."""
    others = [(str(name), cells) for name, cells in frame.items() if fold(str(name)) not in KNOWN]
    cards = [sum(map(is_card, cells.head(_ROWS_SAMPLED))) for _, cells in others]
    # A card may be mistyped, and a note may name one.
    found = [
        (name, _cells(cells))
        for (name, cells), count in zip(others, cards, strict=True)
        if count and 2 * count >= max(cards)
    ]
    if not found:
        raise SimError(f"has no column with cards. {FORMS}")
    if len(found) != seats:
        raise SimError(
            f"has {counted(len(found), 'columns')} of cards ({', '.join(dict(found))}), and the "
            f"rules have {in_letters(seats)} seats. Check the columns, or set the rule players."
        )
    return found


def _spread(frame: pd.DataFrame, columns: Columns, seats: int) -> tuple[list[int], Columns]:
    """The table's row that each card stands in, and the columns that differ from card to card."""
    lines = range(len(frame))
    if "card" in columns:
        columns.pop("leader", None)  # Here it may well mean whether this card was led.
        return list(lines), {}
    if lists := columns.get("cards") or columns.get("tricks"):
        nothing = [] if "trick" in columns else [""]  # A deal without cards is refused.
        words = [(at, word) for at in lines for word in _WORD.findall(str(lists[at])) or nothing]
        return [at for at, _ in words], {"card": [word for _, word in words]}
    if "trick" not in columns:
        raise SimError(f"has no column card, trick or tricks. {FORMS}")
    wide = _card_columns(frame, seats)
    cells = [
        (at, name, cards[at])
        for at in lines
        for name, cards in wide
        if _WORD.search(str(cards[at]))  # A dash is a card that was not played.
    ]
    own: Columns = {"card": [card for *_, card in cells]}
    if not all(_IN_ORDER.fullmatch(fold(name)) for name, _ in wide):
        own["seat"] = [name for _, name, _ in cells]
    return [at for at, *_ in cells], own


def _readers(seats: Seats) -> dict[str, Callable[[object], Any]]:
    return {
        "deal": lambda value: whole_number(value, "deal", 0, MOST_DEALS),
        "card": read_card,
        **{name: functools.partial(seats.read, column=name) for name in SEAT_COLUMNS},
        "trick": lambda value: whole_number(value, "trick", 0, LONGEST_HAND),
        "position": lambda value: whole_number(value, "position", 0, MOST_SEATS),
        **dict.fromkeys(("hands", "passes"), lambda value: " ".join(str(value).split())),
    }


def read_sheet(frame: pd.DataFrame, players: int, source: str) -> Sheet:
    """A file's frame has its lines as the index."""
    named = [name for name in frame.index.names if name not in (None, "line", *frame)]
    flat = frame.reset_index(named) if named else frame
    try:
        columns = _known_columns(flat)
        if not columns.keys() & {"deal", "trick", "card"}:  # A deal in each row.
            columns["deal"] = list(range(len(flat)))
        _fill_down(columns, len(flat))
        lines, own = _spread(flat, columns, players)
    except SimError as error:
        raise SimError(f"{source} {error}") from None
    columns = {name: [values[at] for at in lines] for name, values in columns.items()} | own
    typed = {str(each) for name in SEAT_COLUMNS for each in columns.get(name, ())}
    seats = Seats(columns.get("seat", [])[:players], typed, players)
    readers = {
        name: functools.lru_cache(None, typed=True)(reader)
        for name, reader in _readers(seats).items()
        if name in columns
    }
    rows = []
    for at, line in enumerate(lines):
        row: dict[str, Any] = {}
        try:
            for name, read in readers.items():
                if not _is_empty(value := columns[name][at]):
                    row[name] = read(value if isinstance(value, Hashable) else str(value))
                elif name not in ("leader", *OF_A_DEAL):
                    raise SimError(f"This row has no {name}.")
        except SimError as error:
            in_file = frame.index.name == "line"
            place = f"line {frame.index[line]}" if in_file else f"row {line} (from 0)"
            deal = f", deal {row['deal']}" if "deal" in row else ""
            card = f", {columns['card'][at]}" if "card" in row else ""
            raise SimError(f"{source}, {place}{deal}{card}: {error}") from None
        rows.append(Row(**row))
    bare = "seat" in own and all(str(name).strip().isdigit() for name in own["seat"][:players])
    return Sheet(rows, seats, set(readers), bare)
