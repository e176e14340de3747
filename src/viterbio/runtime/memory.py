"""Tables for vector loads and stores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.jit import allocating
from viterbio.runtime.processor import CACHE_LINE_BYTES


@allocating
def aligned_empty(rows: int, row_size: int, dtype: Any) -> NDArray[Any]:
    """Return a table that starts on a cache line."""
    memory = np.empty(rows * row_size + CACHE_LINE_BYTES, dtype)
    skip = -np.int64(memory.ctypes.data) % CACHE_LINE_BYTES // memory.itemsize
    return memory[skip : skip + rows * row_size].reshape(rows, row_size)


@allocating
def aligned_full(rows: int, row_size: int, value: float, dtype: Any) -> NDArray[Any]:
    table = aligned_empty(rows, row_size, dtype)
    table.ravel()[:] = value
    return table
