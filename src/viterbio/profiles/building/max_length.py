"""The length that hardly any sequence from a profile reaches, by which nhmmer sizes its windows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.profile import MAX_NODES
from viterbio.profiles.transitions import DD, DM, II, IM, MD, MI, MM
from viterbio.runtime.jit import kernel

_TAIL = 1e-7
_NEGLIGIBLE = 1e-30


def find_max_length(transitions: NDArray[np.float64]) -> int:
    nodes = len(transitions) - 1
    return 1 if nodes == 1 else _first_rare_length(transitions, min(20 * nodes, MAX_NODES))


@kernel
def _first_rare_length(moves: Any, limit: int) -> int:
    """Follow the chance of each state emitting the next residue, starting in the first match state."""
    last = len(moves) - 1
    match, insert = np.zeros(last + 1), np.zeros(last + 1)
    match[1], first = 1.0, 1
    for length in range(2, limit):
        alive = deleted = arriving = 0.0
        for node in range(first, last):
            matched, inserted = match[node], insert[node]
            match[node], insert[node] = arriving, matched * moves[node, MI] + inserted * moves[node, II]
            arriving = matched * moves[node, MM] + inserted * moves[node, IM] + deleted * moves[node, DM]
            deleted = matched * moves[node, MD] + deleted * moves[node, DD]
            alive += match[node] + insert[node]
            # Only a band of nodes matters, which keeps a long profile from taking quadratic time.
            if alive < _NEGLIGIBLE and arriving + deleted < _NEGLIGIBLE:
                first = node + 1
            elif node > length and matched + inserted + deleted + arriving < _NEGLIGIBLE:
                break
        if alive + arriving < _TAIL:
            return length
    return limit
