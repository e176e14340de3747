"""The profile HMM of Compeau and Pevzner's textbook. Unlike HMMER's, it can go from insert to delete.

Its states are S, I0, then Mk, Dk and Ik for each layer k, and E.
"""

from collections.abc import Sequence

import numpy as np

from viterbio.errors import FormatError
from viterbio.model.hmm import HMM
from viterbio.runtime.arrays import Floats

MAX_COLUMNS = 1000


def profile_tables(
    rows: Sequence[str], symbols: Sequence[str], threshold: float, pseudocount: float
) -> tuple[list[str], Floats, Floats]:
    """Return the states, transitions and emissions. A column with `threshold` gaps or more is an insert."""
    codes = {symbol.lower(): code for code, symbol in enumerate(symbols)} | {"-": -1}
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]) or len(row) > MAX_COLUMNS or not set(row.lower()) <= set(codes):
            raise FormatError(
                f"row {number} of the alignment must be as long as the first, at most {MAX_COLUMNS:,}, "
                "and hold only gaps and symbols of the alphabet"
            )
    table = np.array([[codes[letter] for letter in row.lower()] for row in rows])
    is_match = (table < 0).mean(axis=0) < threshold
    layers = is_match.cumsum()
    states = ["S", "I0", *(f"{kind}{layer + 1}" for layer in range(layers[-1]) for kind in "MDI"), "E"]
    transitions, emissions = np.zeros((len(states), len(states))), np.zeros((len(states), len(symbols)))
    for letters in table:
        visited = 3 * layers + np.where(is_match, (letters < 0) - 1, 1)
        path = np.concatenate([[0], visited[is_match | (letters >= 0)], [len(states) - 1]])
        np.add.at(transitions, (path[:-1], path[1:]), 1)
        np.add.at(emissions, (visited[letters >= 0], letters[letters >= 0]), 1)
    numbers = np.arange(len(states))
    # Layer k leads to Ik, Mk+1 and Dk+1. The state after the last layer's insert is E.
    allowed = (numbers[:, None] + 1) // 3 == (numbers - 1) // 3
    emitting = np.array([[state[0] in "MI"] for state in states])
    return states, _smoothed(transitions, pseudocount * allowed), _smoothed(emissions, pseudocount * emitting)


def profile_model(
    states: Sequence[str], symbols: Sequence[str], transitions: Floats, emissions: Floats
) -> HMM:
    """Return the model without S and E, which become its start and its end."""
    moves, end = transitions[1:-1, 1:-1], transitions[1:-1, -1]
    return HMM.from_arrays(
        transitions[0, 1:-1], moves, emissions[1:-1], symbols, states[1:-1], None, end, normalize=False
    )


def _smoothed(counts: Floats, pseudocounts: Floats) -> Floats:
    """The textbook adds its pseudocounts to frequencies, not to counts."""
    return _frequencies(_frequencies(counts) + pseudocounts)


def _frequencies(counts: Floats) -> Floats:
    return counts / np.where(totals := counts.sum(axis=1, keepdims=True), totals, 1)
