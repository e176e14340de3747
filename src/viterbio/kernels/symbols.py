"""Symbols to codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import kernel
from viterbio.kernels.layout import Codes
from viterbio.kernels.vector import peek, poke


@kernel
def translate(symbols: NDArray[np.integer[Any]], code_of: Codes, codes: Codes) -> int:
    """Set `codes` to `code_of[symbols]` and return the largest. A symbol outside `code_of` gets its last entry."""
    last, largest = np.uint64(len(code_of) - 1), 0
    for position in range(len(symbols)):
        poke(codes, position, peek(code_of, min(np.uint64(peek(symbols, position)), last)))
    for position in range(len(symbols)):
        largest = max(largest, peek(codes, position))
    return largest
