"""Exact sums of whole numbers, by group. Threads and chunks therefore cannot change a digit.

A sum of squares can pass 64 bits. It is left to wrap round, and a coarse sum beside it, in units
of 2⁴⁰, tells how often it did.
"""

from dataclasses import dataclass

import numpy as np

from sim.compiler.jit import compiled, inlined
from sim.compiler.record import Array
from sim.stats.estimates import Clusters, Sums

# Within these, the coarse sum neither overflows nor errs by half a wrap.
VALUE_LIMIT, RECORD_LIMIT = 2**40, 2**23
_COARSE_BITS = 40
_NEVER_WRAPS = 2**20  # The squares of smaller values add up within 64 bits.
Integer = int | np.integer

# What is kept for a group. In each deal it has a count of records and a total of their values.
_DEALS, _COUNTS, _COUNT_SQUARES, _TOTALS, _SQUARES, _COARSE_SQUARES, _PRODUCTS = range(7)
_LATEST_DEAL, _LATEST_COUNT, _LATEST_TOTAL, _FIELDS = range(7, 11)


@inlined
def _coarse_product(a: Integer, b: Integer) -> np.int64:
    return np.int64(float(a) * float(b) * 2.0**-_COARSE_BITS)


@inlined
def _add_wrapping(total: Integer, a: Integer, b: Integer) -> np.uint64:
    """`total + a * b`. Only without a sign is an overflow sure to wrap round."""
    return np.uint64(total) + np.uint64(a) * np.uint64(b)


@compiled
def _add_in_turn(values: Array, size: int, first: int, sums: Array) -> None:
    groups = sums.shape[1]
    for series in range(len(values)):
        for start in range(groups):
            part = values[series, start:size:groups]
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


@compiled
def _add_records(values: Array, groups: Array, places: Array, deals: Array, sums: Array) -> None:
    """Each record raises its deal's count and total, and every sum by what that changes."""
    for record in range(len(places)):
        own = sums[groups[places[record]]]
        value, deal = np.int64(values[places[record]]), deals[record]
        same_deal = np.int64(own[_LATEST_DEAL] == deal)  # A branch here would be mispredicted.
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
    """The sums of some series of values, in each of some groups."""

    def __init__(self, series: int = 1, groups: int = 1) -> None:
        self._sums = np.zeros((series, groups, _FIELDS), np.int64)
        self._records = 0

    def _count(self, records: int) -> None:
        self._records += records
        assert self._records < RECORD_LIMIT, "Read the sums out, and start another."

    def add(self, values: Array, size: int, first: int = 0) -> None:
        """Add `size` deals from number `first` on, which fall in the groups in turn.

        `values` has a row for each series, and a column for each deal.
        """
        self._count(size)
        _add_in_turn(values, size, first, self._sums)

    def add_records(self, values: list[Array], groups: Array, places: Array, deals: Array) -> None:
        """Add whole deals, each of which may have several records in a group.

        A record has its place in `groups` and in each series of `values`, and its deal's number.
        The records are in the order of their deals.
        """
        self._count(len(places))
        self._sums[..., _LATEST_DEAL] = -1
        for series, sums in zip(values, self._sums, strict=True):
            _add_records(series, groups, places, deals, sums)

    def groups_met(self) -> list[int]:
        return np.flatnonzero(self._sums[0, :, _DEALS]).tolist()

    def sums(self, series: int = 0, group: int = 0) -> Sums:
        """Of the deals' totals."""
        own = self._sums[series, group].tolist()
        missing = (own[_COARSE_SQUARES] << _COARSE_BITS) - own[_SQUARES]
        return Sums(own[_DEALS], own[_TOTALS], own[_SQUARES] + (round(missing / 2**64) << 64))

    def clusters(self, series: int = 0, group: int = 0) -> Clusters:
        """Of what `add_records` took."""
        own = self._sums[series, group].tolist()
        counts = Sums(own[_DEALS], own[_COUNTS], own[_COUNT_SQUARES])
        return Clusters(counts, self.sums(series, group), own[_PRODUCTS])


@compiled
def _add_up_16_bits(values: Array) -> tuple[np.int64, np.int64]:
    total, squares = np.int64(0), np.int64(0)
    for at in range(len(values)):
        total += values[at]
        squares += np.int32(np.int32(values[at]) * np.int32(values[at]))
    return total, squares


def sums_of(values: Array, *, fit_16_bits: bool = False) -> Sums:
    """Of any number of values. Those that fit in 16 bits add up several times as fast."""
    if fit_16_bits:
        total, squares = _add_up_16_bits(values)
        return Sums(len(values), int(total), int(squares))
    sums = Sums()
    for start in range(0, len(values), RECORD_LIMIT - 1):
        accumulator, part = Accumulator(), values[start : start + RECORD_LIMIT - 1]
        accumulator.add(part.astype(np.int64)[None], len(part))
        sums += accumulator.sums()
    return sums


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


@compiled
def add_digit(digits: Array, least: int, stride: int, codes: Array) -> None:
    """A group's code has a digit for each of its keys. Add one key's to some records' codes."""
    for at in range(len(codes)):
        codes[at] += codes.dtype.type(digits[at] - least) * codes.dtype.type(stride)
