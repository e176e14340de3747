"""From the symbols of several windows to one emission cell for each slot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import inline, kernel
from viterbio.kernels.layout import START, STOP, Emitter, Windows
from viterbio.kernels.rings import Floats, cell_size, get, put, zero
from viterbio.kernels.vector import TILE, Lanes, gather_tile, load, peek, poke, store, where, width


class Feed(NamedTuple):
    """One block of a group's symbols, turned so that a step's lanes lie side by side."""

    offsets: NDArray[np.uint32]  # (steps × lanes,): where each row starts in the flat table
    labels: Floats  # (steps × lanes,)
    cells: Floats  # the current step's emissions, as a column


@inline
def fill_feed(ring: Lanes, emitter: Emitter, group: Windows, first: int, count: int, reverse: bool, feed: Feed) -> None:
    """Prepare `count` steps from step `first`. Lanes past their window's end get the impossible row."""
    lanes, codes, row_size = width(ring), emitter.codes, emitter.table.shape[1]
    for lane in range(lanes):
        start, stop = (group[lane, START], group[lane, STOP]) if lane < len(group) else (0, 0)
        inside = max(0, min(count, stop - start - first))
        low = stop - first - inside if reverse else start + first
        place, stride = (lane + (inside - 1) * lanes, -lanes) if reverse else (lane, lanes)
        if emitter.order == 0:
            for step in range(inside):
                poke(feed.offsets, place + step * stride, peek(codes, low + step) * row_size)
        elif inside:
            context = 0
            for position in range(max(0, low - emitter.order), low + inside):
                row = context + peek(codes, position)
                context = peek(emitter.next_context, row)
                if position >= low:
                    poke(feed.offsets, place + (position - low) * stride, row * row_size)
        for step in range(inside, count):
            poke(feed.offsets, lane + step * lanes, emitter.table.size - row_size)
        if len(emitter.labels):
            for step in range(inside):
                poke(feed.labels, place + step * stride, peek(emitter.labels, low + step))


@inline
def look_up(ring: Lanes, emitter: Emitter, feed: Feed, step: int) -> None:
    """Set `feed.cells` for a step of the block."""
    lanes, n_emitting = width(ring), len(emitter.slot_labels)
    for column in range(0, n_emitting * cell_size(ring) // lanes, TILE):
        tile = gather_tile(ring, emitter.table, column, feed.offsets, step * lanes)
        for index in range(TILE):
            store(feed.cells, (column + index) * lanes, tile[index])
    if len(emitter.labels):
        wanted = load(ring, feed.labels, step * lanes)
        for slot in range(n_emitting):
            allowed = (wanted == 0.0) | (wanted == peek(emitter.slot_labels, slot))
            value, extra = get(ring, feed.cells, slot)
            put(ring, feed.cells, slot, (where(allowed, value, zero(ring)[0]), extra))


@kernel
def table_offsets(single: Lanes, emitter: Emitter, window: Windows) -> NDArray[np.uint32]:
    """Return where each position of one window finds its row in the flat table. `single` has one lane."""
    count = window[0, STOP] - window[0, START]
    feed = Feed(np.empty(count, np.uint32), np.empty(count if len(emitter.labels) else 0), np.empty(0))
    fill_feed(single, emitter, window, 0, count, False, feed)
    return feed.offsets
