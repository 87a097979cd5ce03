"""Products of small matrices for Numba, in bytes and in floats.

BLAS has none in bytes, and its threads would fight ours. Each product keeps a tile of the result
in registers: a few rows by one or two vectors.
"""

import math

import numpy as np
from numpy.typing import DTypeLike


def empty_aligned(shape: tuple[int, ...], kind: DTypeLike) -> np.ndarray:
    """An array that starts on a cache line."""
    memory = np.empty(math.prod(shape) * np.dtype(kind).itemsize + 64, np.uint8)
    return np.ndarray(shape, kind, memory, -memory.ctypes.data % 64)


def aligned(array: np.ndarray) -> np.ndarray:
    copy = empty_aligned(array.shape, array.dtype)
    copy[...] = array
    return copy
