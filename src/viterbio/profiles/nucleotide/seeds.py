"""Ungapped seeds along a long target, and the windows round them.

A quick pass marks the blocks of residues in which some diagonal reaches the threshold. Only those are then
read a residue at a time, with every diagonal starting afresh after a seed, as in nhmmer.
"""

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.kernels.diagonals import Circle, circle_of, over_diagonals, row_of
from viterbio.profiles.kernels.tables import FLOOR, ProfileTables, count_nodes
from viterbio.runtime.arrays import Bytes, Floats, Longs
from viterbio.runtime.jit import inline, kernel
from viterbio.runtime.memory import aligned_empty
from viterbio.runtime.processor import VECTOR_BYTES
from viterbio.runtime.vector import any_lane, largest_lane, peek, splat
from viterbio.runtime.vector_type import Lanes

_BLOCK = VECTOR_BYTES
_PATIENCE = 5  # A seed grows until so many residues in a row have not raised its score.


@kernel
def seed_windows(
    lanes: Lanes, tables: ProfileTables, codes: Bytes, edges: Longs, least_units: int, reach: Floats
) -> Longs:
    """Return the start and end of each window of the first profile. None crosses one of `edges`.

    A seed scores `least_units` more than it costs to enter. `reach` (2, nodes) is how far a window runs
    before a seed that starts at each node, and after one that ends there.
    """
    circle, n_nodes = circle_of(tables, edges[0]), count_nodes(tables, 0)
    below = FLOOR + min(max(least_units + circle.entry_units, 1), 255) - 1
    marks, cells = (
        np.zeros(len(codes) // _BLOCK + 1, np.bool_),
        aligned_empty(1, circle.n_vectors * _BLOCK, np.int8)[0],
    )
    over_diagonals(lanes, circle, codes, marks, below)
    windows, count, span, position = np.empty((64, 2), np.int64), 0, -1, 0
    for block in range(len(marks)):
        stop = min((block + 1) * _BLOCK, len(codes)) if marks[block] else 0
        while position < stop:
            if span < 0 or position < block * _BLOCK - n_nodes or position == edges[span + 1]:
                position = max(position, block * _BLOCK - n_nodes)  # No segment is longer than the profile.
                while edges[span + 1] <= position:
                    span += 1
                cells[:] = FLOOR
            position, node = _next_seed(
                lanes, circle, codes, position, min(stop, edges[span + 1]), below, cells
            )
            if node < 0:
                continue
            units = int(cells[(node - position) % len(cells)]) - FLOOR
            back = _steps_back(tables.units, n_nodes, codes, position, node, units)
            on = _steps_on(tables.units, n_nodes, codes[: edges[span + 1]], position, node)
            start = max(int(position - back + 1 - reach[0, node - back]) - 1, edges[span])
            end = min(int(position + on + 2 + reach[1, node + on]), edges[span + 1])
            if count and start < windows[count - 1, 1]:
                count -= 1
                start, end = min(start, windows[count, 0]), max(end, windows[count, 1])
            if count == len(windows):
                windows = np.concatenate((windows, windows))
            windows[count, 0], windows[count, 1] = start, end
            count, position, cells[:] = count + 1, position + on + 1, FLOOR
    return windows[:count]


@inline
def _next_seed(
    lanes: Lanes, circle: Circle, codes: Bytes, start: int, stop: int, below: int, cells: NDArray[np.int8]
) -> tuple[int, int]:
    """Return the first position at which a cell passes `below`, and the best node; or else `stop` and -1."""
    floor, limit, turn = splat(lanes, FLOOR), splat(lanes, below), start // _BLOCK % circle.n_vectors
    for position in range(start, stop):
        turn += position > start and position % _BLOCK == 0
        turn = turn if turn < circle.n_vectors else 0
        peak = row_of(lanes, circle, peek(codes, position), position, turn, floor, floor, cells)
        if any_lane(peak > limit):
            best, diagonal = largest_lane(peak), 0
            while peek(cells, diagonal) != best:
                diagonal += 1
            return position, (diagonal + position) % len(cells)
    return stop, -1


@inline
def _steps_back(
    scores: NDArray[np.int8], n_nodes: int, codes: Bytes, position: int, node: int, units: int
) -> int:
    """Return how many residues before this one its segment has, which scores `units`."""
    for steps in range(min(position, node)):
        units -= peek(scores, np.int64(peek(codes, position - steps)) * n_nodes + node - steps)
        if units <= 0:
            return steps
    return min(position, node)


@inline
def _steps_on(scores: NDArray[np.int8], n_nodes: int, codes: Bytes, position: int, node: int) -> int:
    gain = most = best = 0
    for steps in range(1, min(n_nodes - 1 - node, len(codes) - position)):
        gain += peek(scores, np.int64(peek(codes, position + steps)) * n_nodes + node + steps)
        if gain >= most:
            most, best = gain, steps
        elif steps - best == _PATIENCE:
            break
    return best
