"""Running a model forwards at random: a path, and then the symbols along it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.draws import Streams, draw
from viterbio.kernels.exits import Exits
from viterbio.kernels.jit import kernel
from viterbio.kernels.layout import Codes
from viterbio.kernels.rings import Floats
from viterbio.kernels.trails import Longs
from viterbio.kernels.vector import peek, poke


class Emissions(NamedTuple):
    running_totals: Floats  # (states, contexts, symbols)
    log_probs: Floats  # the same shape
    next_context: Longs  # (contexts, symbols)


@kernel
def total_exits(exits: Exits) -> Floats:
    """Return the running total of the probabilities of each slot's edges."""
    totals = np.empty(len(exits.targets))
    for slot in range(len(exits.slot_states)):
        total = 0.0
        for edge in range(exits.first_edge[slot], exits.first_edge[slot + 1]):
            total += np.exp(exits.log_weights[edge])
            totals[edge] = total
    return totals


@kernel
def wander(
    exits: Exits, totals: Floats, keys: Streams, most: int, with_silent: bool, states: Codes
) -> tuple[Longs, Floats]:
    """Draw a path from each key, until it ends or has emitted `most` symbols. All slots on it need an exit.

    Return the paths' sizes and log probabilities. Unless `states` is empty, write the paths there, each
    followed by a spare place. The same keys give the same paths, so a first call can measure them.
    """
    streams, sizes, log_probs = keys.copy(), np.zeros(len(keys), np.int64), np.zeros(len(keys))
    boundary, origin = exits.n_emitting - 1, 0
    for path in range(len(streams)):
        slot, emitted, size, log_prob = boundary, 0, 0, 0.0
        while emitted < most:
            first: int = np.int64(peek(exits.first_edge, slot))  # type: ignore[assignment]
            edge = draw(totals, first, peek(exits.first_edge, slot + 1) - first, streams, path)
            slot, log_prob = peek(exits.targets, edge), log_prob + peek(exits.log_weights, edge)
            if slot == boundary:
                break
            emitted += slot < boundary
            if with_silent or slot < boundary:
                if len(states):
                    poke(states, origin + size, peek(exits.slot_states, slot))
                size += 1
        sizes[path], log_probs[path], origin = size, log_prob, origin + size + 1
    return sizes, log_probs


@kernel
def draw_symbols(
    emissions: Emissions, states: Codes, bounds: NDArray[np.int64], streams: Streams, codes: Codes
) -> Floats:
    """Write a symbol for each state of the paths within `bounds`, and return each one's ln P(symbols)."""
    n_symbols, per_state = emissions.next_context.shape[1], emissions.next_context.size
    log_probs = np.zeros(len(streams))
    for path in range(len(streams)):
        context, log_prob = 0, 0.0
        for position in range(bounds[path], bounds[path + 1] - 1):
            first = peek(states, position) * per_state + context * n_symbols
            cell = draw(emissions.running_totals, first, n_symbols, streams, path)
            poke(codes, position, cell - first)
            log_prob += peek(emissions.log_probs, cell)
            if per_state > n_symbols:  # At order 0, a draw need not wait for the one before.
                context = peek(emissions.next_context, context * n_symbols + cell - first)
        log_probs[path] = log_prob
    return log_probs
