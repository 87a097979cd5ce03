"""A table of the cards played, saved as CSV and its kin, as JSON or as Parquet."""

import csv
import io
import json
import re
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sim.common.errors import SimError, fold
from sim.common.files import reason_of
from sim.common.inputs import Attrs
from sim.games.deal_files.deal import SEPARATORS, BadLine, Heading, LineCounter, heading_in
from sim.games.deal_files.listing import is_blank, is_remark
from sim.games.notation import is_card
from sim.games.records.columns import FORMS, KNOWN, LISTS

# Parquet can pack any number of rows into a small file, so its own size is no limit.
MOST_ROWS, _MOST_UNPACKED = 10_000_000, 2 * 10**9
_START = re.compile(r"\S")
_RULED = re.compile(r"[-=:+|,;\s]+")  # As under the heading of a Markdown table.
_NO_HEADING = f"No heading names a column card, trick or tricks. {FORMS} PBN is read too."
_OF_CARDS = [["card"], ["cards"], ["trick"], ["tricks"]]


def _as_heading(number: int, line: str) -> Iterator[tuple[int, Heading]]:
    """Each way to read the line as a heading, with the number of our columns that it names."""
    alone = fold(line.strip('" ')) in KNOWN  # A table of one column has no separator.
    for separator in SEPARATORS + " ":
        if found := heading_in(number, line + "\t" * alone, _OF_CARDS, separator):
            known = len(KNOWN.intersection(map(fold, found.names)))
            if known > 1 or separator != " " or fold(found.names[0]) == "trick":
                yield known, found  # Among spaces, "Card night" is a title.


def _has_card(line: str) -> bool:
    """In a title, "as" is a word and not the ace of spades."""
    return any(is_card(word) for word in re.findall(r"[\w♠-♧]+", line) if word.lower() != "as")


def _heading(lines: list[str]) -> Heading:
    """Of the lines above the first card, the last that names most columns. Others are titles."""
    ranked: dict[tuple[bool, int, int], Heading] = {}
    for number, line in enumerate(lines, 1):
        plain = not is_remark(line)
        if ranked and plain and _has_card(line):
            break
        if re.search("card|trick", line, re.IGNORECASE):
            for known, found in _as_heading(number, line):
                ranked.setdefault((plain, known, number), found)
    if not ranked:
        raise BadLine(1, "This is not UTF-8 text. " * ("\0" in "".join(lines[:9])) + _NO_HEADING)
    return ranked[max(ranked)]


def _rows(lines: list[str], separator: str, done: int) -> Iterator[tuple[int, list[str]]]:
    """Those after line `done`, each with its first line: a quoted cell may run on."""
    if separator == " ":
        yield from enumerate(map(str.split, lines[done:]), done + 1)
        return
    ended = (f"{line}\n" for line in lines[done:])  # Else a cell's lines would run together.
    reader, top = csv.reader(ended, delimiter=separator, skipinitialspace=True), done
    try:
        for cells in reader:
            yield done + 1, cells
            done = top + reader.line_num
    except csv.Error as error:
        raise BadLine(done + 1, f"This row cannot be read: {error}.") from None


def _table(lines: list[str]) -> pd.DataFrame:
    top, separator, names, _ = _heading(lines)
    names, found = lines[top - 1].split() if separator == " " else names, {}
    ends_in_list = fold(names[-1]) in LISTS
    for number, cells in _rows(lines, separator, top):
        line = lines[number - 1].strip()
        # A whole row that starts with # is no comment: it may be deal #3, or a spreadsheet's #N/A.
        remark = is_remark(line) and not (line.startswith("#") and len(cells) == len(names))
        row = [*cells, *[""] * len(names)][: len(names)]
        if ends_in_list:  # It may lack its quotes.
            row[-1] = separator.join(cells[len(names) - 1 :])
        # Joined files repeat their heading.
        if not (is_blank(line) or _RULED.fullmatch(line) or remark or row == names):
            found[number] = row
    return pd.DataFrame(list(found.values()), pd.Index(found, name="line"), names, dtype=object)


def _values(text: str) -> Iterator[tuple[int, object]]:
    """One JSON value, or several in a row, each with its line."""
    end, decoder, lines = 0, json.JSONDecoder(), LineCounter(text)
    while start := _START.search(text, end):
        line = lines.at(start.start())
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise BadLine(error.lineno, f"This is not JSON: {error.msg}.") from None
        except (ValueError, RecursionError):
            raise BadLine(line, "This JSON is nested too deeply, or has a huge number.") from None
        yield line, value


def _json(text: str) -> pd.DataFrame:
    """What `replay` prints, a list of rows, a row a line, or pandas' mapping of columns."""
    rows: list[object] = []
    noted: Attrs = {}
    for line, value in _values(text):
        if isinstance(value, dict) and "rows" in value:
            its = {name: value[name] for name in ("game", "rules") if name in value}
            if rows and its != noted:
                raise BadLine(line, "This deal has other rules than those before it.")
            value, noted = value["rows"], its
        elif isinstance(value, dict) and all(isinstance(each, dict) for each in value.values()):
            value = pd.DataFrame(value, dtype=object).to_dict("records")
        more = value if isinstance(value, list) else [value]
        if not all(isinstance(row, dict) for row in more):
            raise BadLine(line, 'Write each card as {"deal": 0, "seat": 2, "card": "2C"}.')
        rows += more
    frame = pd.DataFrame(rows, dtype=object)
    frame.attrs = noted
    return frame


def _unpacked_size(metadata: pq.FileMetaData) -> int:
    """Roughly, in bytes. A value takes eight, however well it was encoded."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    return sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)


def parquet_frame(data: bytes, source: str) -> pd.DataFrame:
    """A file that is too large is refused from its metadata, before any row is unpacked."""
    try:
        metadata = pq.read_metadata(io.BytesIO(data))
        if metadata.num_rows > MOST_ROWS:
            problem = f"has {metadata.num_rows:,} rows, and a record may have {MOST_ROWS:,}"
        elif _unpacked_size(metadata) > _MOST_UNPACKED:
            problem = f"holds over {_MOST_UNPACKED // 10**9} GB once it is unpacked"
        else:
            return pd.read_parquet(io.BytesIO(data))
    except (OSError, ValueError, pa.ArrowException) as error:
        raise SimError(f"{source} cannot be read as Parquet: {reason_of(error)}.") from None
    raise SimError(f"{source} {problem}. Split it.")


def frame_of(text: str) -> pd.DataFrame:
    return _json(text) if re.match(r"\s*(\{|\[\s*[\[{\]])", text) else _table(text.split("\n"))
