"""Exact sums of whole numbers, by group. Threads and chunks therefore cannot change a digit.

A sum of squares can pass 64 bits. It is left to wrap round, and a coarse sum beside it, in units
of 2⁴⁰, tells how often it did.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sim.compiler.jit import compiled, helper
from sim.compiler.record import Array
from sim.compiler.stages import Stage, stage
from sim.stats.estimates import Clusters, Sums

# Within these, the coarse sum neither overflows nor errs by half a wrap.
VALUE_LIMIT, RECORD_LIMIT = 2**40, 2**23
_COARSE_BITS = 40
_NEVER_WRAPS = 2**20  # The squares of smaller values add up within 64 bits.
Integer = int | np.integer
Exact: TypeAlias = NDArray[np.object_]  # Sums as Python's integers. Those of two chunks add.
GROUP, DEAL, PLACE = range(3)  # What is listed of a record.

# What is kept for a group. In each deal it has a count of records and a total of their values.
_DEALS, _TOTALS, _SQUARES, _COUNTS, _COUNT_SQUARES, _PRODUCTS = range(6)
_COARSE_SQUARES, _LATEST_DEAL, _LATEST_COUNT, _LATEST_TOTAL, _FIELDS = range(6, 11)


@helper
def _coarse_product(a: Integer, b: Integer) -> np.int64:
    return np.int64(float(a) * float(b) * 2.0**-_COARSE_BITS)


@helper
def _add_wrapping(total: Integer, a: Integer, b: Integer) -> np.uint64:
    """`total + a * b`. Only without a sign is an overflow sure to wrap round."""
    return np.uint64(total) + np.uint64(a) * np.uint64(b)


@stage
def _add_rows(_first: int, count: int, values: Array, rows: Array, sums: Array) -> None:
    """A square is added in two halves, which cannot overflow, so this runs on vectors."""
    for series in range(len(rows)):
        row, total, lower, upper = rows[series], np.int64(0), np.int64(0), np.int64(0)
        for deal in range(count):
            value = np.int64(values[row, deal])
            total += value
            lower += (value * value) & 0xFFFF_FFFF
            upper += (value * value) >> 32
        own = sums[series, 0]
        own[_DEALS] += count
        own[_TOTALS] += total
        own[_SQUARES] = np.uint64(own[_SQUARES]) + np.uint64(lower) + np.uint64(upper << 32)
        own[_COARSE_SQUARES] += upper >> (_COARSE_BITS - 32)


@stage
def _add_in_turn(first: int, count: int, values: Array, sums: Array) -> None:
    groups = sums.shape[1]
    for series in range(len(values)):
        for start in range(groups):
            part = values[series, start:count:groups]
            total, squares, bits = 0, np.uint64(0), 0
            for value in part:
                total += value
                squares = _add_wrapping(squares, value, value)
                bits |= abs(value)
            coarse = np.int64(squares >> np.uint64(_COARSE_BITS))
            if bits >= _NEVER_WRAPS:
                coarse = np.int64(0)
                for value in part:
                    coarse += _coarse_product(value, value)
            own = sums[series, (first + start) % groups]
            own[_DEALS] += len(part)
            own[_TOTALS] += total
            own[_SQUARES] = np.uint64(own[_SQUARES]) + squares
            own[_COARSE_SQUARES] += coarse


@stage
def _add_records(
    first: int, _count: int, values: Array, starts: Array, records: Array, size: Array, sums: Array
) -> None:
    """Each record raises its deal's count and total, and every sum by what that changes."""
    for series in range(len(starts)):
        for record in range(size[0]):
            own = sums[series, np.uint32(records[record, GROUP])]
            value = np.int64(values[np.uint64(starts[series] + records[record, PLACE])])
            deal = first + records[record, DEAL]
            same_deal = np.int64(own[_LATEST_DEAL] == deal)  # A branch would be mispredicted.
            count = own[_LATEST_COUNT] * same_deal + 1
            total = own[_LATEST_TOTAL] * same_deal + value
            own[_LATEST_DEAL], own[_LATEST_COUNT], own[_LATEST_TOTAL] = deal, count, total
            own[_DEALS] += 1 - same_deal
            own[_COUNTS] += 1
            own[_TOTALS] += value
            own[_COUNT_SQUARES] += 2 * count - 1  # count² − (count − 1)²
            own[_PRODUCTS] += count * total - (count - 1) * (total - value)
            # total² − (total − value)² = value × (2 total − value)
            own[_SQUARES] = _add_wrapping(own[_SQUARES], value, 2 * total - value)
            own[_COARSE_SQUARES] += _coarse_product(value, 2 * total - value)


class Accumulator:
    """The sums of some series of values in each of some groups, and stages that add to them."""

    def __init__(self, series: int = 1, groups: int = 1) -> None:
        self._sums = np.zeros((series, groups, _FIELDS), np.int64)
        self.clear()

    def clear(self) -> None:
        self._sums.fill(0)
        self._sums[..., _LATEST_DEAL] = -1

    def adding_rows(self, values: Array, rows: Sequence[int]) -> Stage:
        """For one group. Each series is one of these rows of `values`, of up to 32 bits."""
        return _add_rows(values, np.array(rows, np.int64), self._sums)

    def adding_in_turn(self, values: Array) -> Stage:
        """For deals that fall in the groups in turn. `values` has a row for each series."""
        return _add_in_turn(values, self._sums)

    def adding_records(
        self, values: Array, rows: Sequence[int], records: Array, size: Array
    ) -> Stage:
        """For deals that may have several records in a group. `size[0]` records are listed.

        They are in the order of their deals. Each has its `GROUP`, its `DEAL` within the batch, and
        the `PLACE` of its value, counted from the start of a series' first row in `values`.
        """
        starts = np.array(rows, np.int64) * values.shape[1]
        return _add_records(values.reshape(-1), starts, records, size, self._sums)

    def groups_met(self) -> Array:
        return np.flatnonzero(self._sums[0, :, _DEALS])

    def exact(self, groups: Array | slice = slice(None)) -> Exact:
        """The sums by series and group."""
        own = self._sums[:, groups]
        assert own[..., [_DEALS, _COUNTS]].max(initial=0) < RECORD_LIMIT, "Read them out sooner."
        exact = own[..., : _COARSE_SQUARES + 1].astype(object)
        missing = (exact[..., _COARSE_SQUARES] << _COARSE_BITS) - exact[..., _SQUARES]
        exact[..., _SQUARES] += ((missing + 2**63) >> 64) << 64  # The nearest multiple of 2⁶⁴.
        return exact[..., :_COARSE_SQUARES]


def sums_in(exact: Exact) -> Sums:
    """Of the deals' totals, in one series and group."""
    return Sums(exact[_DEALS], exact[_TOTALS], exact[_SQUARES])


def clusters_in(exact: Exact) -> Clusters:
    """The same of deals with records."""
    counts = Sums(exact[_DEALS], exact[_COUNTS], exact[_COUNT_SQUARES])
    return Clusters(counts, sums_in(exact), exact[_PRODUCTS])


def sums_of(values: Array) -> Sums:
    """Of any number of values."""
    sums = Sums()
    for start in range(0, len(values), RECORD_LIMIT - 1):
        accumulator, part = Accumulator(), values[start : start + RECORD_LIMIT - 1]
        accumulator.adding_in_turn(part.astype(np.int64)[None])(0, len(part))
        sums += sums_in(accumulator.exact()[0, 0])
    return sums


def sums_by_row(values: Array) -> list[Sums]:
    """Of values of up to 32 bits."""
    accumulator = Accumulator(len(values))
    accumulator.adding_rows(values.astype(np.int32, "C"), range(len(values)))(0, values.shape[1])
    return list(map(sums_in, accumulator.exact()[:, 0]))


def clusters_of(values: Array, deals: Array) -> Clusters:
    """Of records in the order of their deals."""
    accumulator, records = Accumulator(), np.zeros((len(values), 3), np.int32)
    records[:, DEAL], records[:, PLACE] = deals, range(len(values))
    accumulator.adding_records(values[None], [0], records, np.array([len(values)]))(0, 0)
    return clusters_in(accumulator.exact()[0, 0])


@compiled
def _products(values: Array) -> Array:
    """`values @ values.T`, without BLAS: its waiting threads took a third of the cores' time."""
    products = np.empty((len(values), len(values)), np.int64)
    for a in range(len(values)):
        for b in range(a + 1):
            one, other, total = values[a], values[b], np.int64(0)
            for at in range(len(one)):
                product = np.int64(one[at]) * np.int64(other[at])
                total += np.int32(product) if values.itemsize == 2 else product  # Narrow is quick.
            products[a, b] = products[b, a] = total
    return products


@dataclass(frozen=True)
class PairedSums:
    """Of series that were observed together. The products give the sums of any difference."""

    n: int
    totals: Array
    products: Array

    @staticmethod
    def most_observations(largest: int) -> int:
        """How many values of up to this size keep a difference's squares within 64 bits."""
        return 2**61 // max(largest, 1) ** 2

    @classmethod
    def of(cls, values: Array) -> "PairedSums":
        """`values` has a row for each series."""
        return cls(values.shape[1], values.sum(axis=1, dtype=np.int64), _products(values))

    def __add__(self, other: "PairedSums") -> "PairedSums":
        n, totals = self.n + other.n, self.totals + other.totals
        return PairedSums(n, totals, self.products + other.products)

    def only(self, kept: list[int]) -> "PairedSums":
        return PairedSums(self.n, self.totals[kept], self.products[np.ix_(kept, kept)])

    def differences_from(self, series: int) -> list[Sums]:
        """Of this series less each one."""
        squares = self.products.diagonal()
        totals = (self.totals[series] - self.totals).tolist()
        squared = (squares[series] + squares - 2 * self.products[series]).tolist()
        return [Sums(self.n, *pair) for pair in zip(totals, squared, strict=True)]


@stage
def make_codes(_first: int, count: int, values: Array, digits: Array, codes: Array) -> None:
    """A group's code has a digit for each of its keys. `codes` has a row for each record of a deal.

    `digits` lists each key's first row in `values`, its least value and its stride.
    """
    narrow = codes.dtype.type  # Numba would compute in 64 bits, and so on half the lanes.
    for entry in range(len(codes)):
        for deal in range(count):
            codes[entry, deal] = 0
        for key in range(len(digits)):
            row, least, stride = digits[key, 0] + entry, digits[key, 1], digits[key, 2]
            for deal in range(count):
                codes[entry, deal] += narrow(narrow(values[row, deal] - least) * narrow(stride))
