"""Columns as the pandas frames that users get."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.engine.lockstep import Array
from sim.engine.state import NOBODY
from sim.errors import SimError
from sim.games.cards import SEATS
from sim.games.options import PASSES

PASSING = pd.CategoricalDtype(list(PASSES))
# A seat's share of the win, by the winners' bits.
_SHARES = np.array(
    [[(bits >> seat & 1) / max(bits.bit_count(), 1) for bits in range(16)] for seat in range(SEATS)]
)


def _memory() -> int | None:
    """The bytes that this process can hope for, where the system says."""
    limits = []
    with contextlib.suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    with contextlib.suppress(OSError, IndexError):
        info = Path("/proc/meminfo").read_text()
        limits.append(1024 * int(info.split("MemAvailable:")[1].split()[0]))
    return min(limits, default=None)


def check_fits(rows: int, row_bytes: int, advice: str) -> None:
    """Refuse a frame that would not fit in memory."""
    needed = rows * row_bytes
    if needed > 2**26 and (memory := _memory()) is not None and needed > 0.8 * memory:
        raise SimError(
            f"A frame of {rows:,} rows needs {needed / 1e9:,.1f} GB of memory, and "
            f"{memory / 1e9:,.1f} GB is free. {advice}"
        )


@contextlib.contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """For a limit that `check_fits` cannot see, such as one that `ulimit` sets."""
    try:
        yield
    except MemoryError:
        raise SimError(f"The frame does not fit in this process's memory. {advice}") from None


def _trick_columns(columns: Mapping[str, Array]) -> dict[str, Any]:
    passing = pd.Categorical.from_codes(columns["passing"], dtype=PASSING, validate=False)
    shooter = pd.arrays.IntegerArray(columns["shooter"], columns["shooter"] == NOBODY)
    return {"passing": None, **columns} | {"passing": passing, "shooter": shooter}


def _find_queen_columns(columns: Mapping[str, Array]) -> dict[str, Any]:
    seats = {name: line.view(bool) for name, line in columns.items() if "eliminated" in name}
    return seats | {name: columns[name] for name in ("survivors", "turns", "draws", "revivals")}


def _match_columns(columns: Mapping[str, Array]) -> dict[str, Any]:
    return {
        "deals": columns["deals"],
        "finished": columns["finished"].view(bool),
        **{f"total_{seat}": columns[f"total_{seat}"] for seat in range(SEATS)},
        **{f"won_{seat}": _SHARES[seat].take(columns["winners"]) for seat in range(SEATS)},
    }


def to_frame(columns: Mapping[str, Array], first: int, attrs: Mapping[str, Any]) -> pd.DataFrame:
    """The frame of consecutive deals or matches from number `first` on. It shares their memory."""
    numbers = np.arange(first, first + len(next(iter(columns.values()))), dtype=np.int64)
    if "winners" in columns:
        data = {"match": numbers} | _match_columns(columns)
    else:
        data = {"deal": numbers} | (
            _trick_columns if "passing" in columns else _find_queen_columns
        )(columns)
    frame = pd.DataFrame(data, copy=False)
    frame.attrs.update(attrs)
    return frame
