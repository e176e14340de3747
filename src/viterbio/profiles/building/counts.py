"""The emissions and transitions that an alignment shows, once its match columns are chosen."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.building.residues import Coding
from viterbio.profiles.hits import DELETE, INSERT, MATCH
from viterbio.profiles.transitions import DD, DM, II, IM, MD, MI, MM
from viterbio.runtime.jit import inline, kernel

_MOVES = np.zeros((3, 3), np.intp)  # The column of each transition, by the kinds of its two states.
_MOVES[MATCH, [MATCH, INSERT, DELETE]] = MM, MI, MD
_MOVES[INSERT, [MATCH, INSERT]] = IM, II
_MOVES[DELETE, [MATCH, DELETE]] = DM, DD


class NodeCounts(NamedTuple):
    """Weighted counts, in the shapes of a profile's arrays."""

    match: NDArray[np.float64]
    insert: NDArray[np.float64]
    transitions: NDArray[np.float64]


def count_paths(
    codes: NDArray[np.uint8],
    coding: Coding,
    weights: NDArray[np.float64],
    spans: NDArray[np.int64],
    is_match: NDArray[np.bool_],
) -> NodeCounts:
    """Count each row's path through the profile, within its span of columns."""
    nodes = np.cumsum(is_match)
    emitted, transitions = np.zeros((3, nodes[-1] + 1, len(coding.letters))), np.zeros((nodes[-1] + 1, 7))
    is_gap = np.isin(np.arange(len(coding.letters)), [coding.gap, coding.missing])
    path = np.empty((codes.shape[1] + 2, 3), np.int64)
    _count(codes, is_gap, weights, spans, is_match, nodes, path, emitted, transitions)
    return NodeCounts(emitted[MATCH, 1:] @ coding.shares, emitted[INSERT] @ coding.shares, transitions)


@kernel
def _count(
    codes: Any,
    is_gap: Any,
    weights: Any,
    spans: Any,
    is_match: Any,
    nodes: Any,
    path: Any,
    emitted: Any,
    transitions: Any,
) -> None:
    """A step of `path` is a kind of state, a node and a code. The start and the end pass for matches."""
    for row in range(len(codes)):
        start, stop = spans[row, 0], spans[row, 1]
        steps = _trace(codes[row], start, stop, is_gap, is_match, nodes, path)
        first, last = 0, steps - 1
        # A fragment may begin or end in mid-insertion, so it counts only between its outermost matches.
        if start > 0:
            first = 1
            while first < last and path[first, 0] != MATCH:
                first += 1
        if stop < codes.shape[1]:
            last -= 1
            while last > first and path[last, 0] != MATCH:
                last -= 1
        for step in range(first, last):  # As in HMMER, this leaves out the last residue of a fragment.
            kind, node = path[step, 0], path[step, 1]
            emitted[kind, node, path[step, 2]] += weights[row]
            transitions[node, _MOVES[kind, path[step + 1, 0]]] += weights[row]


@inline
def _trace(codes: Any, start: int, stop: int, is_gap: Any, is_match: Any, nodes: Any, path: Any) -> int:
    """Fill `path` and return its length."""
    path[0, 0], path[0, 1], path[0, 2] = MATCH, 0, 0
    steps = 1
    for column in range(start, stop):
        code = codes[column]
        if is_gap[code] and not is_match[column]:
            continue
        kind = DELETE if is_gap[code] else MATCH if is_match[column] else INSERT
        before = path[steps - 1, 0]
        # No transition joins an insert and a delete state, so the inserted residue fills the deletion.
        if before == DELETE and kind == INSERT:
            path[steps - 1, 0], path[steps - 1, 2] = MATCH, code
        elif before == INSERT and kind == DELETE:
            path[steps - 1, 0], path[steps - 1, 1] = MATCH, nodes[column]
        else:
            path[steps, 0], path[steps, 1], path[steps, 2] = kind, nodes[column], code
            steps += 1
    path[steps, 0] = MATCH
    return steps + 1
