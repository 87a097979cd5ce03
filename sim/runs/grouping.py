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
_BATCH = 2**12
_HALF = 17  # Bits. A deal's total has up to 35, and is squared in two halves.
_OF_A_GROUP, _OF_A_MEASURE = 3, 5  # Sums.
# For each group's code: its deals and its records' sums, and then each measure's.
Groups: TypeAlias = dict[int, np.ndarray]


@compiled
def _add_codes(lines: Array, first: int, size: int, least: int, stride: int, codes: Array) -> None:
    for entry in range(len(codes)):
        line, code = lines[first + entry], codes[entry]
        for deal in range(size):
            code[deal] += (line[deal] - least) * stride


@compiled
def _add_deals(
    status: Array, codes: Array, values: Array, size: int, slots: Array, found: Array, sums: Array
) -> bool:
    """False if there are too many groups.

    `slots` is a hash table of places in `found`, which lists the groups' codes after their number.
    """
    entries, measures = len(codes), len(values)
    own = np.zeros((entries, 2 + measures), np.int64)  # This deal's groups: place, count, totals.
    for deal in range(size):
        used = 0
        for entry in range(entries):
            if not status[entry, deal]:
                continue
            code = codes[entry, deal]
            slot = code * 0x1E37_79B9_7F4A_7C15 >> 48 & _SLOTS - 1
            while slots[slot] and found[slots[slot]] != code:
                slot = slot + 1 & _SLOTS - 1
            if not slots[slot]:
                if found[0] == MOST_GROUPS:
                    return False
                found[0] += 1
                slots[slot], found[found[0]] = found[0], code
            group = slots[slot]
            at = sums[group, -1]  # Where it is among this deal's groups, from 1.
            if not at:
                used += 1
                at = sums[group, -1] = used
                own[at - 1, 0] = group
            own[at - 1, 1] += 1
            for measure in range(measures):
                own[at - 1, 2 + measure] += values[measure, entry, deal]
        for at in range(used):
            group, count = own[at, 0], own[at, 1]
            own[at, 1] = sums[group, -1] = 0
            sums[group, 0] += 1
            sums[group, 1] += count
            sums[group, 2] += count * count
            for measure in range(measures):
                total, place = own[at, 2 + measure], _OF_A_GROUP + _OF_A_MEASURE * measure
                upper, lower = total >> _HALF, total & 2**_HALF - 1
                own[at, 2 + measure] = 0
                sums[group, place] += total
                sums[group, place + 1] += total * count
                sums[group, place + 2] += upper * upper
                sums[group, place + 3] += upper * lower
                sums[group, place + 4] += lower * lower
    return True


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
    sheet, batch = job.kind.sheets[-1], min(count, _BATCH)
    keys, measures, entries = keys_of(sheet), len(sheet.question.measures), sheet.entries
    outputs, codes = job.kind.layout.empty(batch), np.zeros((entries, batch), np.int64)
    values = np.empty((measures, entries, batch), np.int32)
    slots, found = np.zeros(_SLOTS, np.int32), np.zeros(MOST_GROUPS + 1, np.int64)
    sums = np.zeros((MOST_GROUPS + 1, _OF_A_GROUP + _OF_A_MEASURE * measures + 1), np.int64)
    for start, size in chunks_of(count, batch, first):
        job.play(start, size, outputs)
        codes[:] = 0
        for at, (key, stride) in enumerate(zip(keys, _strides(keys), strict=True)):
            _add_codes(*outputs.find(f"{at}_0"), size, key.least, stride, codes)
        for at in range(measures):
            values[at] = _lines(outputs, len(keys) + at, entries)
        if not _add_deals(
            _lines(outputs, STATUS, entries), codes, values, size, slots, found, sums
        ):
            raise _too_many()
    used = slice(1, found[0] + 1)
    return dict(zip(found[used].tolist(), sums[used].astype(object), strict=True))


def merge(groups: Groups, more: Groups) -> None:
    groups |= {code: groups.get(code, 0) + sums for code, sums in more.items()}
    if len(groups) > MOST_GROUPS:
        raise _too_many()


def clusters_of(sums: np.ndarray, measure: int) -> Clusters:
    deals, records, squares = sums[:_OF_A_GROUP]
    total, products, uppers, mixed, lowers = sums[_OF_A_GROUP + _OF_A_MEASURE * measure :][:5]
    squared = (uppers << 2 * _HALF) + (mixed << _HALF + 1) + lowers
    return Clusters(Sums(deals, records, squares), Sums(deals, total, squared), products)
