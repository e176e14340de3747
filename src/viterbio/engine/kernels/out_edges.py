"""The graph as seen by algorithms that move forwards from a few slots."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Floats


class OutEdges(NamedTuple):
    """The possible edges out of each slot."""

    first_edge: NDArray[np.int32]  # (slots + 1,)
    targets: NDArray[np.int32]  # (edges,)
    log_weights: Floats  # (edges,)
    slot_states: NDArray[np.uint32]  # (slots,)
    n_emitting: int  # with the boundary
