"""The data that the general recursions work on.

The recursions know no start or end. Instead one more emitting state, the boundary, emits a terminator that
follows every sequence; start probabilities leave it and end probabilities enter it. A column has a slot for
each emitting state, then the boundary, then the silent states. Away from the ends of windows the boundary is
impossible, so a step leaves it out of its `active` slots.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Codes, Floats
from viterbio.runtime.processor import VECTOR_BYTES

LANES = max(VECTOR_BYTES // 4, 8)  # Doubles in at least two registers, which hides the latency of one.
DENSE_TARGETS = 4  # Targets that a dense step does at once. It may do one past the last.

# An argument that LLVM folds in. For a bare number, Numba would compile the function and its helpers again.
constant = cast(Callable[[int], int], np.int64)

# A window is a stretch of symbols that runs in one lane: one row of these fields. LEFT and RIGHT number the
# borders at its ends. Where the emitter has a row a position, ROW_SHIFT plus a position is its row. Kernels
# take windows longest first, and none is empty.
Windows: TypeAlias = NDArray[np.int64]
START, STOP, LEFT, RIGHT, SEQUENCE, ROW_SHIFT, WINDOW_FIELDS = range(7)

# Border numbers: the edge of a sequence, a place about which nothing is known, and then the cuts in order.
EDGE, UNKNOWN, FIRST_CUT = range(3)


class Graph(NamedTuple):
    """The edges into each slot, lowest state first. The backward pass runs on the reversed graph."""

    first_edge: NDArray[np.uint32]  # (slots + 1,)
    sources: NDArray[np.uint32]  # (edges,)
    weights: Floats  # (edges,), and padding if dense
    silent: NDArray[np.uint32]  # the silent slots, each after its sources
    by_source: Floats  # (slots, padded targets) if dense, which lists every pair as an edge; else empty
    n_emitting: int  # with the boundary
    rounder: float  # adding and subtracting this rounds a log to the grid
    rank_unit: float  # what TAGGED subtracts for each rank
    never_grows: bool  # no state passes on more than it has, so a step need not rescale


class Emitter(NamedTuple):
    """Sequences, and what each emitting slot makes of their symbols."""

    codes: Codes  # (positions,); or empty, if the table has a row for each position of the windows
    table: Floats  # (rows, padded slots): the row is context + code, and the last is impossible
    next_context: NDArray[np.uint32]  # (rows,): the context that follows a row
    order: int
    labels: Codes  # (positions,): the one label allowed there, or any from the boundary's up; may be empty
    slot_labels: Floats  # (emitting slots,): the boundary's is the highest


class Borders(NamedTuple):
    """The columns where windows meet, each (borders, emitting slots, 2) and defined up to a factor.

    Sums are stored as mantissa and exponent, and logs as 1 (0 if impossible) and the score.
    """

    assumed: Floats  # what the window beyond the border starts from
    computed: Floats  # what the window before it arrived at
