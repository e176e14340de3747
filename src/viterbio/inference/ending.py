"""Whether a model that is left to run will come to an end."""

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError
from viterbio.model.hmm import HMM

_MOST_STATES_SOLVED = 1000  # Beyond this, working out the mean length takes longer than finding it by trial.


def require_end(model: HMM, most_symbols: int) -> None:
    """Refuse a model that has no end, may never reach it, or on average emits over `most_symbols` first."""
    if not model.has_end:
        raise ModelError(f"{model.name!r} has no end, so it would run for ever: give a length")
    sources, targets, _ = model.edges
    reachable = _closure(model.start > 0, sources, targets)
    for state in np.flatnonzero(reachable & ~_closure(model.end > 0, targets, sources))[:1]:
        raise ModelError(
            f"{model.name!r} may never end, as no path leads from state {model.states[state]!r} to the end: "
            "give a length"
        )
    if reachable.sum() <= _MOST_STATES_SOLVED and _mean_length(model, reachable) > most_symbols:
        raise ModelError(
            f"{model.name!r} runs for over {most_symbols:,} symbols on average before it ends: give a length"
        )


def _closure(
    seeds: NDArray[np.bool_], sources: NDArray[np.int32], targets: NDArray[np.int32]
) -> NDArray[np.bool_]:
    """Return the states to which edges lead from `seeds` in any number of steps."""
    order = np.argsort(sources)
    first_edge, targets = np.searchsorted(sources[order], np.arange(len(seeds) + 1)), targets[order]
    found, waiting = seeds.copy(), np.flatnonzero(seeds).tolist()
    while waiting:
        state = waiting.pop()
        following = targets[first_edge[state] : first_edge[state + 1]]
        waiting += following[~found[following]].tolist()
        found[following] = True
    return found


def _mean_length(model: HMM, reachable: NDArray[np.bool_]) -> float:
    moves = model.transitions[np.ix_(reachable, reachable)]
    leaving = moves.sum(axis=1) + model.end[reachable]
    try:
        remaining = np.linalg.solve(np.eye(len(moves)) - moves / leaving[:, None], ~model.silent[reachable])
    except np.linalg.LinAlgError:  # The end is too unlikely to show beside 1.
        return np.inf
    # Rounding can give a vast mean either sign.
    return abs(float(model.start[reachable] @ remaining))
