"""The first filter: the best ungapped segment in each target, in bytes, with another target in each lane."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.kernels.layout import PADDING
from viterbio.runtime.arrays import Bytes
from viterbio.runtime.jit import Fields, allocating, inline, kernel, returning
from viterbio.runtime.memory import aligned_full
from viterbio.runtime.vector import (
    REGISTER_BYTES,
    Lanes,
    Vector,
    add_saturating,
    load,
    look_up,
    maximum,
    peek,
    poke,
    splat,
    store,
)

NODES_AT_ONCE = 8  # Their scores and their cells stay in registers.
FLOOR = -128  # Stands for a score of zero, so that saturation restarts a segment.

_LANES = REGISTER_BYTES
_BAND = 16  # Rows that share a maximum. Each target starts a band.
_CHUNK = 16 * _BAND  # Rows that stay in the first-level cache while all nodes pass over them.


class Packed(NamedTuple):
    """Targets one after another down the lanes, each followed by at least two rows of padding."""

    rows: Bytes  # (rows, lanes)
    lanes: NDArray[np.int64]  # (targets,)
    first_bands: NDArray[np.int64]  # (targets,)
    n_bands: NDArray[np.int64]  # (targets,)


@returning(Packed)
@kernel
def pack(
    codes: Bytes, starts: NDArray[np.int64], lengths: NDArray[np.int64], order: NDArray[np.intp]
) -> Fields:
    """Give each target in turn to the emptiest lane. `order` should have the longest first."""
    lanes, first_bands, n_bands = np.empty_like(starts), np.empty_like(starts), np.empty_like(starts)
    filled = np.zeros(_LANES, np.int64)
    for target in order:
        least = filled[0] * _LANES
        for lane in range(_LANES):
            least = min(least, peek(filled, lane) * _LANES + lane)
        first_bands[target], lanes[target] = divmod(least, _LANES)
        n_bands[target] = (lengths[target] + 1) // _BAND + 1
        filled[lanes[target]] += n_bands[target]
    rows = aligned_full(filled.max() * _BAND, _LANES, PADDING, np.uint8)
    for target in order:
        start, origin = starts[target], first_bands[target] * _BAND * _LANES + lanes[target]
        for position in range(lengths[target]):
            poke(rows, origin + position * _LANES, peek(codes, start + position))
    return rows, lanes, first_bands, n_bands


@allocating
def best_segments(lanes: Lanes, scores: NDArray[np.int8], packed: Packed) -> NDArray[np.int64]:
    """Return each target's best sum along a diagonal, from 0 to 255.

    `scores` is (nodes, lanes), with a node's score for each code; its rows are a multiple of NODES_AT_ONCE.
    """
    n_rows = len(packed.rows)
    peaks = aligned_full(n_rows // _BAND, _LANES, FLOOR, np.int8)
    cells, edge = aligned_full(len(scores), _LANES, FLOOR, np.int8), aligned_full(_CHUNK, _LANES, 0, np.int8)
    for first in range(0, n_rows, _CHUNK):
        rows = packed.rows[first : first + _CHUNK]
        for row in range(len(rows)):
            store(edge, row * _LANES, splat(lanes, FLOOR))
        for node in range(0, len(scores), NODES_AT_ONCE):
            _pass_over(lanes, scores[node:], rows, cells[node:], edge, peaks[first // _BAND :])
    best = np.empty(len(packed.lanes), np.int64)
    for target in range(len(best)):
        peak, origin = FLOOR, packed.first_bands[target] * _LANES + packed.lanes[target]
        for band in range(packed.n_bands[target]):
            peak = max(peak, peek(peaks, origin + band * _LANES))
        best[target] = peak - FLOOR
    return best


@inline
def _eight(lanes: Lanes, table: NDArray[np.int8]) -> tuple[Vector, ...]:
    a, b, c, d = (
        load(lanes, table, 0),
        load(lanes, table, _LANES),
        load(lanes, table, 2 * _LANES),
        load(lanes, table, 3 * _LANES),
    )
    return (
        a,
        b,
        c,
        d,
        load(lanes, table, 4 * _LANES),
        load(lanes, table, 5 * _LANES),
        load(lanes, table, 6 * _LANES),
        load(lanes, table, 7 * _LANES),
    )


@inline
def _pass_over(
    lanes: Lanes,
    scores: NDArray[np.int8],
    rows: Bytes,
    cells: NDArray[np.int8],
    edge: NDArray[np.int8],
    peaks: NDArray[np.int8],
) -> None:
    """Take eight nodes down the rows. `edge` has the node before them, a row earlier, and gets the last."""
    table = _eight(lanes, scores)
    a, b, c, d, e, f, g, h = _eight(lanes, cells)
    for band in range(len(rows) // _BAND):
        peak = load(lanes, peaks, band * _LANES)
        for row in range(band * _BAND, (band + 1) * _BAND):
            codes, entering = load(lanes, rows, row * _LANES), load(lanes, edge, row * _LANES)
            store(edge, row * _LANES, h)
            h = add_saturating(g, look_up(table[7], codes))
            g = add_saturating(f, look_up(table[6], codes))
            f = add_saturating(e, look_up(table[5], codes))
            e = add_saturating(d, look_up(table[4], codes))
            d = add_saturating(c, look_up(table[3], codes))
            c = add_saturating(b, look_up(table[2], codes))
            b = add_saturating(a, look_up(table[1], codes))
            a = add_saturating(entering, look_up(table[0], codes))
            low, high = maximum(maximum(a, b), maximum(c, d)), maximum(maximum(e, f), maximum(g, h))
            peak = maximum(peak, maximum(low, high))
        store(peaks, band * _LANES, peak)
    for node, cell in enumerate((a, b, c, d, e, f, g, h)):
        store(cells, node * _LANES, cell)
