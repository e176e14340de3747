"""The best path through each window."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.emissions import fill_feed
from viterbio.kernels.jit import inline, kernel
from viterbio.kernels.layout import EDGE, LEFT, RIGHT, START, Borders, Codes, Emitter, Graph, Windows
from viterbio.kernels.rings import Floats
from viterbio.kernels.step import Pointers
from viterbio.kernels.vector import Lanes, peek, poke, width
from viterbio.kernels.walk import FEED_STEPS, Workspace, copy, length, make_workspace, padded_slots, walk_through


class Crossings(NamedTuple):
    """The slot that the path is in just before each border, (borders,); -1 if unknown."""

    assumed: NDArray[np.int64]  # where the window before the border ends
    computed: NDArray[np.int64]  # where the window beyond it came from


class Trace(NamedTuple):
    exact_weights: Floats  # (edges,): the graph's log weights before rounding
    slot_states: NDArray[np.uint32]  # (emitting slots,): what to write for each
    path: Codes  # (positions,)


@kernel
def best_paths(
    ring: Lanes,
    graph: Graph,
    emitter: Emitter,
    windows: Windows,
    borders: Borders,
    crossings: Crossings,
    trace: Trace,
    log_gains: Floats,
) -> bool:
    """Decode windows into `trace.path`, and set what each adds to the log probability of the path.

    A window ends in its assumed crossing. If it cannot, it ends in its best slot, which becomes the assumed one.
    """
    lanes, steps = width(ring), length(windows, 0) + 1
    work = make_workspace(ring, graph, 2, min(FEED_STEPS, steps))
    pointers = np.empty((steps, padded_slots(ring, graph) * lanes), np.uint16)
    slots = np.empty(lanes, np.int64)
    for first in range(0, len(windows), lanes):
        group = windows[first : first + lanes]
        walk_through(ring, graph, emitter, group, False, borders.assumed, work, pointers)
        for lane in range(len(group)):
            right = group[lane, RIGHT]
            slots[lane] = _last_slot(work.exits[lane], crossings.assumed[right])
            log_gains[first + lane] = 0.0 if slots[lane] >= 0 else -np.inf
            if right != EDGE:
                copy(work.exits[lane], borders.computed[right])
                crossings.assumed[right] = slots[lane]
        _trace_back(ring, graph, emitter, group, pointers, work, slots, trace, log_gains[first:])
        for lane in range(len(group)):
            if group[lane, LEFT] != EDGE:
                crossings.computed[group[lane, LEFT]] = slots[lane]
    return True


@inline
def _last_slot(scores: Floats, wanted: int) -> int:
    if wanted >= 0 and scores[wanted, 0]:
        return wanted
    for slot in range(len(scores)):
        if scores[slot, 0] and scores[slot, 1] == 0.0:
            return slot
    return -1


@inline
def _trace_back(
    ring: Lanes,
    graph: Graph,
    emitter: Emitter,
    group: Windows,
    pointers: Pointers,
    work: Workspace,
    slots: NDArray[np.int64],
    trace: Trace,
    log_gains: Floats,
) -> None:
    """Move `slots` from each window's last position to the one before its first, scoring without rounding."""
    lanes, longest, running = width(ring), length(group, 0), 0
    for first in range((longest - 1) // FEED_STEPS * FEED_STEPS, -1, -FEED_STEPS):
        count = min(FEED_STEPS, longest - first)
        fill_feed(ring, emitter, group, first, count, False, work.feed)
        for step in range(first + count - 1, first - 1, -1):
            while running < len(group) and length(group, running) > step:
                running += 1
            ranks = pointers[step]
            for lane in range(running):  # Innermost, so that the lanes' chains of loads overlap.
                slot = peek(slots, lane)
                if slot < 0:
                    continue
                poke(trace.path, peek(group, lane * group.shape[1] + START) + step, peek(trace.slot_states, slot))
                score = peek(emitter.table, peek(work.feed.offsets, (step - first) * lanes + lane) + slot)
                while True:
                    edge = np.int64(peek(graph.first_edge, slot)) + peek(ranks, slot * lanes + lane)
                    score += peek(trace.exact_weights, edge)
                    slot = peek(graph.sources, edge)
                    if slot < graph.n_emitting:
                        break
                poke(slots, lane, slot)
                poke(log_gains, lane, peek(log_gains, lane) + score)
