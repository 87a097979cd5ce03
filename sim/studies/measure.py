"""`measure`: the mean of anything that can be said of a deal, a seat or a trick."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.common.inputs import Attrs, Count, Options
from sim.common.text import counted
from sim.games.cards import NAMES, SUIT_NAMES
from sim.measuring.compiled_query import NO_CARD, CompiledQuery, QueryColumn
from sim.measuring.query import RESULTS, Asked, Named
from sim.runs import grouping
from sim.runs.dealers import Given
from sim.runs.grouping import Grouped, Groups
from sim.runs.job import Job, make_job
from sim.runs.playing import Scheduler, each_chunk, open_runner
from sim.runs.simulate import Seats
from sim.stats.estimates import ratio_of

_SUITS = [
    " and ".join(name for at, name in enumerate(SUIT_NAMES) if (flags >> at) & 1) or "none"
    for flags in range(16)
]
_LABELS = {"card": NAMES | {NO_CARD: "none"}, "suit": dict(enumerate(_SUITS))}


def _key_column(key: QueryColumn, values: Sequence[int]) -> np.ndarray | list[str]:
    if key.type in _LABELS:
        return [_LABELS[key.type][value] for value in values]
    numbers = np.array(values, bool if key.type == "truth" else np.int64)
    return numbers / float(key.divisor) if key.type == "fraction" else numbers


def groups_of(job: Job, work: Callable[[Any, int, int], Grouped], count: int) -> Groups:
    """What `work` makes of each chunk, added up."""
    with open_runner(job) as runner:
        chunks = each_chunk(runner, work, job, count, joining=True)
        return functools.reduce(Grouped.add, chunks).groups()


def with_keys(frame: pd.DataFrame, keys: list[QueryColumn], codes: list[int]) -> pd.DataFrame:
    """Put the keys' columns in front. `codes` has the group of each row."""
    values = [grouping.values_in(code, keys) for code in codes]
    for at, key in enumerate(keys):
        frame.insert(at, key.name, _key_column(key, [each[at] for each in values]))
    return frame


def _frame(query: CompiledQuery, groups: Groups, attrs: Attrs) -> pd.DataFrame:
    keys, rows = query.keys, []
    measures = [query.columns[each] for each in query.source.measures]
    for at, each in enumerate(measures):
        for code in sorted(groups):
            sums = groups[code].sums[at]
            found = ratio_of(sums, each.bounds, each.divisor, groups[code].copies)
            rows.append((each.name, *found, sums.records.n))
    types = dict(zip(RESULTS[1:], [float] * 4 + [np.int64] * 2, strict=True))
    frame = pd.DataFrame(rows, columns=RESULTS).astype(types)
    frame = with_keys(frame, keys, sorted(groups) * len(measures))
    where = query.source.where
    frame.attrs = attrs | {"per": query.source.per, "where": where and where.name}
    frame.attrs["by"] = [each.attrs() for each in keys]
    frame.attrs["measures"] = [each.attrs() for each in measures]
    return frame


def measure(
    game: str,
    measures: Named,
    *,
    per: str = "deal",
    where: Asked | None = None,
    by: Named | None = None,
    deals: Count | None = None,
    seats: Seats = None,
    rules: Options = None,
    seed: int | None = None,
    given: Given = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> pd.DataFrame:
    """Estimate the mean of anything about a deal, a seat or a trick, in constant memory.

    - `measures`: a measure, a list of them, or a mapping from names to measures. A measure is one
      Python expression as text, such as "QS in captured", or a function of one record.
    - `per`: whether a record is a "deal", a "seat" or a "trick".
    - `where`: a measure. Only the records for which it holds are counted.
    - `by`: keys, given like the measures, whose values group the records.
    - `game`, `deals`, `seats`, `rules`, `seed`, `given`, `threads`, `scheduler`: as in `simulate`.

    The frame is indexed from 0, with a row for each measure and group that occurred. Its columns
    are the keys, `measure`, `estimate`, its standard error `se`, the 95% interval from `low` to
    `high`, the records counted `n`, and the `deals` that had one. `docs/guides/measures.md` lists
    the names that a measure can use.

    >>> table = sim.measure("hearts", "moon", by="pass_to", deals=1000, seats="careful", seed=1)
    >>> table[["pass_to", "estimate", "n"]]
       pass_to  estimate    n
    0        0     0.032  250
    1        1     0.012  250
    2        2     0.020  250
    3        3     0.020  250
    """
    job = make_job(**locals())
    count = job.count()
    groups = groups_of(job, grouping.group_chunk, count)
    if not groups:
        warnings.warn(f"where never held in {counted(count, 'deals')}.", stacklevel=2)
    attrs = job.attrs(count) | {"deals": count}
    return _frame(job.kind.queries[-1], groups, attrs)
