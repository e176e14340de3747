"""A profile's probabilities from one sequence and a substitution matrix, as phmmer and nhmmer make them."""

from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ViterbioError
from viterbio.profiles.building.residues import Coding, coding
from viterbio.profiles.building.roots import bisect
from viterbio.profiles.profile import background, normalize_rows
from viterbio.profiles.transitions import DD, DM, MD, MM
from viterbio.sequences.alphabet import PROTEIN

# HMMER's matrix DNA1, and its chances of opening and of extending a gap.
_DNA1 = ((41, -32, -26, -26), (-32, 39, -38, -17), (-26, -38, 46, -31), (-26, -17, -31, 39))
_PROTEIN_GAPS, _NUCLEOTIDE_GAPS = (0.02, 0.4), (0.03125, 0.75)


def check_gaps(popen: float | None, pextend: float | None) -> None:
    for name, chance, limit in (("popen", popen, 0.5), ("pextend", pextend, 1)):
        if chance is not None and not (isinstance(chance, Real) and 0 <= float(chance) < limit):
            raise ViterbioError(f"{name} must be at least 0 and below {limit}, not {chance!r}")


def substitute(
    codes: NDArray[np.uint8], coding: Coding, popen: float | None = None, pextend: float | None = None
) -> dict[str, Any]:
    """Return a profile's three arrays, by name."""
    opening, extending = _PROTEIN_GAPS if coding.alphabet == PROTEIN else _NUCLEOTIDE_GAPS
    opening, extending = opening if popen is None else popen, extending if pextend is None else pextend
    moves = (1 - 2 * opening, opening, opening, 1 - extending, extending, 1 - extending, extending)
    transitions = np.tile(moves, (len(codes) + 1, 1))
    transitions[-1, [MM, MD, DM, DD]] = 1 - opening, 0, 1, 0
    return {
        "match": substitutions(coding.name)[codes],
        "insert": np.tile(background(coding.alphabet), (len(codes) + 1, 1)),
        "transitions": transitions,
    }


@cache
def substitutions(name: str) -> NDArray[np.float64]:
    """Return (codes, symbols): the chance of each symbol opposite each letter."""
    alphabet, shares = coding(name).alphabet, coding(name).shares
    scores = np.array(_DNA1)
    if alphabet == PROTEIN:
        from Bio.Align import substitution_matrices

        blosum = substitution_matrices.load("BLOSUM62")
        scores = np.array([[blosum[one, other] for other in alphabet.symbols] for one in alphabet.symbols])
    independent = np.outer(background(alphabet), background(alphabet))
    # The scores are log odds in the one unit at which the pairs' probabilities sum to 1.
    unit = bisect(lambda unit: (independent * np.exp(unit * scores)).sum() - 1, 1e-3, 1)
    members = np.where(shares.any(axis=1, keepdims=True), shares, 1)  # A stop stands for anything.
    return normalize_rows(members @ (independent * np.exp(unit * scores)))
