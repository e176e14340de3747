"""Names for the types of arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]
Longs: TypeAlias = NDArray[np.int64]
Indices: TypeAlias = NDArray[np.intp]
Integers: TypeAlias = NDArray[np.integer[Any]]
Codes: TypeAlias = NDArray[np.unsignedinteger[Any]]  # Of symbols, states or labels, as narrow as they allow.
Streams: TypeAlias = NDArray[np.uint64]  # The states of random number generators.
