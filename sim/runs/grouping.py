"""Exact sums by group, with the deal as the unit: the tally of `measure`."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from sim.common.errors import SimError
from sim.compiler.jit import compiled
from sim.compiler.record import Array
from sim.measuring.sheet import Answer, Sheet
from sim.runs.job import Job
from sim.runs.kinds.kind import STATUS
from sim.runs.outputs import Outputs
from sim.runs.runners import chunks_of
from sim.stats.estimates import Clusters, Sums

MOST_GROUPS = 10_000
_SLOTS = 2**15  # Of the hash table, which so stays under a third full.
_BATCH = 2**13
_PADDING = 32  # Lines whose length is a power of two would crowd each other out of the cache.
_DEAL, _COUNT, _TOTAL, _DEALS, _RECORDS, _COUNTS_SQUARED, _SUM, _PRODUCTS, _SQUARES = range(9)
# For each group's code, a line for each measure: the sums from `_DEALS` on.
Groups: TypeAlias = dict[int, np.ndarray]


@compiled
def _add_codes(line: Array, size: int, least: int, stride: int, codes: Array) -> None:
    for deal in range(size):
        codes[deal] += (line[deal] - least) * stride


@compiled
def _find_groups(
    status: Array, codes: Array, size: int, slots: Array, found: Array, groups: Array
) -> bool:
    """Give each record its group's number, and clear its code. False if there are too many.

    `slots` is a hash table of places in `found`, which lists the groups' codes after how many they
    are. Records that are not counted get the code −1, which spares a branch.
    """
    for deal in range(size):
        code, codes[deal] = codes[deal] | np.int64(status[deal]) - 1, 0
        slot = np.uint64(code) * np.uint64(0x9E37_79B9_7F4A_7C15) >> np.uint64(49)
        while slots[slot] and found[slots[slot]] != code:
            slot = slot + np.uint64(1) & np.uint64(_SLOTS - 1)
        if not slots[slot]:
            if found[0] > MOST_GROUPS:
                return False
            found[0] += 1
            slots[slot], found[found[0]] = found[0], code
        groups[deal] = slots[slot]
    return True


@compiled
def _add_records(
    groups: Array, values: Array, first: int, size: int, sums: Array, rough: Array
) -> None:
    """A group keeps its count and total in the deal at hand, and each record adds what it changes.

    The squares may pass 64 bits, and wrap round. Their `rough` sum then tells how often they did.
    """
    for deal in range(size):
        for entry in range(len(groups)):
            group, value = groups[entry, deal], np.int64(values[entry, deal])
            again = np.int64(sums[group, _DEAL] == first + deal)
            count, total = sums[group, _COUNT] & -again, sums[group, _TOTAL] & -again
            sums[group, _DEAL] = first + deal
            sums[group, _COUNT], sums[group, _TOTAL] = count + 1, total + value
            sums[group, _DEALS] += 1 - again
            sums[group, _RECORDS] += 1
            sums[group, _COUNTS_SQUARED] += 2 * count + 1
            sums[group, _SUM] += value
            sums[group, _PRODUCTS] += total + value * (count + 1)
            wrapping = np.uint64(value) * np.uint64(2 * total + value)
            sums[group, _SQUARES] = np.uint64(sums[group, _SQUARES]) + wrapping
            rough[group] += float(value) * float(2 * total + value)


def _too_many() -> SimError:
    return SimError(
        f"by gives too many groups; {MOST_GROUPS:,} is the most. Take fewer keys or coarser ones, "
        "such as score // 5."
    )


def keys_of(sheet: Sheet) -> list[Answer]:
    return [sheet.answers[each] for each in sheet.question.by]


def _strides(keys: Sequence[Answer]) -> list[int]:
    """A group's code has a digit for each key, the first key's first."""
    sizes = [key.most - key.least + 1 for key in keys]
    if math.prod(sizes) >= 2**63:
        raise _too_many()
    return [math.prod(sizes[at + 1 :]) for at in range(len(keys))]


def values_in(code: int, keys: Sequence[Answer]) -> list[int]:
    pairs = zip(keys, _strides(keys), strict=True)
    return [code // stride % (key.most - key.least + 1) + key.least for key, stride in pairs]


def _lines(outputs: Outputs, name: object, entries: int) -> Array:
    lines, at = outputs.find(f"{name}_0")
    return lines[at : at + entries]


def group_chunk(job: Job, first: int, count: int) -> Groups:
    """Play these deals, and keep only the sums of the job's question."""
    sheet, room = job.kind.sheets[-1], min(count, _BATCH) + _PADDING
    keys, measures, entries = keys_of(sheet), len(sheet.question.measures), sheet.entries
    outputs = job.kind.layout.empty(room)
    status, *answers = (
        _lines(outputs, name, entries) for name in (STATUS, *range(len(keys) + measures))
    )
    codes, groups = np.zeros(room, np.int64), np.empty((entries, room), np.uint16)
    slots, found = np.zeros(_SLOTS, np.uint16), np.zeros(MOST_GROUPS + 2, np.int64)
    sums = np.zeros((measures, len(found), _SQUARES + 1), np.int64)
    rough, digits = np.zeros(sums.shape[:2]), list(zip(keys, _strides(keys), answers, strict=False))
    for start, size in chunks_of(count, _BATCH, first):
        job.play(start, size, outputs)
        for entry in range(entries):
            for key, stride, lines in digits:
                _add_codes(lines[entry], size, key.least, stride, codes)
            if not _find_groups(status[entry], codes, size, slots, found, groups[entry]):
                raise _too_many()
        for at, lines in enumerate(answers[len(keys) :]):
            _add_records(groups, lines, start + 1, size, sums[at], rough[at])
    used = slice(1, found[0] + 1)
    wraps = np.rint((rough[:, used] - sums[:, used, _SQUARES]) / 2.0**64).astype(np.int64)
    exact = sums[:, used, _DEALS:].astype(object)
    exact[..., -1] += wraps.astype(object) << 64
    return {code: exact[:, at] for at, code in enumerate(found[used].tolist()) if code >= 0}


def merge(groups: Groups, more: Groups) -> None:
    groups |= {code: groups.get(code, 0) + sums for code, sums in more.items()}
    if len(groups) > MOST_GROUPS:
        raise _too_many()


def clusters_of(sums: np.ndarray, measure: int) -> Clusters:
    deals, records, squares, total, products, squared = sums[measure]
    return Clusters(Sums(deals, records, squares), Sums(deals, total, squared), products)
