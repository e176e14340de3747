"""What diagrams say about a state."""

import numpy as np

from viterbio.model.hmm import HMM


def format_probability(probability: float) -> str:
    """Round to three digits, or as many as keep 0.99998 from reading as 1."""
    digits = 3
    while probability < 1 and float(f"{probability:.{digits}g}") == 1 and digits < 9:
        digits += 1
    return f"{probability:.{digits}g}"


def likeliest_emissions(model: HMM, state: int, most: int) -> list[tuple[str, float]]:
    """Return up to `most` symbols that a state emits where no context is known, in the alphabet's order."""
    row = model.emission_table[state, 0]
    kept = np.sort(np.argsort(-row, kind="stable")[:most])
    return [(model.alphabet.symbols[symbol], float(row[symbol])) for symbol in kept if row[symbol]]


def emission_note(model: HMM, state: int, most: int) -> str:
    """Return what `likeliest_emissions` leaves unsaid."""
    if model.silent[state]:
        return "silent"
    hidden = int(np.count_nonzero(model.emission_table[state, 0])) - most
    notes = [f"{hidden} more"] * (hidden > 0) + [f"order {model.orders[state]}"] * bool(model.orders[state])
    return ", ".join(notes)
